"""What the calls return: thin facades that never change."""
