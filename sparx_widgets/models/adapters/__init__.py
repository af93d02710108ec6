"""An adapter for each library. It gives a model's call, its columns and its classes."""
