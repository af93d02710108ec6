"""The model's own reasons: Shapley values of the user's columns, and their flows."""
