"""What the user's model is."""
