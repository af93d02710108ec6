"""Argumentation frameworks, and the graph of arguments in which every method is drawn."""
