"""Files: the saved format, and atomic writes."""
