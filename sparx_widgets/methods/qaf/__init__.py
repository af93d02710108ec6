"""Quantitative argumentation frameworks: their semantics, and questions about them."""
