"""Small changes that turn the model's verdict. The graph has no say."""
