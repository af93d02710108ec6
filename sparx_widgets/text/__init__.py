"""Numbers become names and sentences."""
