"""LRP through an image classifier, with its activation in groups."""
