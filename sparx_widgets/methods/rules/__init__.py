"""Rules: the few conditions that count together in a model. They need only its predictions."""
