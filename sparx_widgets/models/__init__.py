"""Call the user's model as its owner does, and read what its outputs mean."""
