"""Readers that find the neurons in each library's networks."""
