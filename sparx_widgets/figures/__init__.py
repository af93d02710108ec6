"""The same pictures, drawn with matplotlib."""
