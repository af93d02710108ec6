"""Train a copy of a model on what the user rejects or teaches, and measure the result."""
