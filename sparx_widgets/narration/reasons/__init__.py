"""The model's own reasons and groups in words. None of this needs a graph."""
