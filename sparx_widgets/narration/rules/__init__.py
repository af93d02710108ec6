"""The model's rules in words."""
