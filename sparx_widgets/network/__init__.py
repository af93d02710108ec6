"""Read the user's model: call it, and find the network inside it."""
