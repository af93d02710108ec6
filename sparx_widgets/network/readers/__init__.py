"""Readers that turn each framework's models into networks."""
