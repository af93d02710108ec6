"""A table's graph as a debate in which every number is an effect, in the unit of the reasons."""
