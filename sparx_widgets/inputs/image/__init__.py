"""A photo, as the model takes it and as the reader sees it."""
