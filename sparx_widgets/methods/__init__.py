"""The computations. They return numbers, and no sentence."""
