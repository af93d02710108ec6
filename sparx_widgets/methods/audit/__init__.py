"""Find where a model is wrong, how it treats groups, and where it differs from another."""
