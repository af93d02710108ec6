"""The finished scene of each method, and what can be asked of it."""
