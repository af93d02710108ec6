"""The sentences about a SpArX graph."""
