"""Texts, as words that are there or not."""
