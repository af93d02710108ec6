"""The formats of saved files, and their migrations."""
