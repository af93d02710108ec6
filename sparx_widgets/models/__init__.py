"""The user's model and table, read into our MLP and feature schema."""
