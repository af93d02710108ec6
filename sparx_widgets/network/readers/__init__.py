"""One reader for each framework, and the check of what they read."""
