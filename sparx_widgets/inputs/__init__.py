"""What the user's rows and photos are."""
