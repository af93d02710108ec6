"""Least squares with one curve for each column, which is all that a model without rules does."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from sparx_widgets.arrays import Array

_RIDGE = 1e-4
"""The terms depend on each other, so a little is added to the diagonal."""


class Curves:
    """Fits any values by the `Sample.terms` of one sample."""

    def __init__(self, terms: Array) -> None:
        self.terms = terms
        gram = (terms.T @ terms).astype(float)
        self._factor = cho_factor(gram + _RIDGE * np.diag(gram.diagonal() + 1), check_finite=False)

    def coefficients(self, values: Array) -> Array:
        """Return the terms' weights for a vector of values, or for each column of a matrix."""
        sums = self.terms.T @ values.astype(np.float32)
        return cho_solve(self._factor, sums.astype(float), check_finite=False)

    def residual(self, values: Array) -> Array:
        """Return what the curves leave of those values."""
        return values - self.terms @ self.coefficients(values).astype(np.float32)
