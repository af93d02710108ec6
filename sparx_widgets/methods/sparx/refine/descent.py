"""Lower a loss with L-BFGS, in coordinates in which a step of one size suits every weight.

A layer is one matrix here, with the biases as its last column, for inputs that end in a 1. The
first layer's inputs are the whitened ones.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.refine.rows import Training
from sparx_widgets.neurons.mlp import MLP

_INPUT_DAMPING = 0.05
"""This keeps steps short along inputs that hardly vary."""
_SLOPE_DAMPING = 0.3
"""This does the same along sums that the loss hardly depends on."""
_MOST_WHITENED = 200
"""More units than this are only scaled, since whitening takes time that grows with their cube."""
_FIRST_STEP = 0.3
"""The length of the optimiser's first step, in coordinates in which 1 is a large change."""
_MEMORY = 30
"""How many steps L-BFGS remembers. With scipy's usual 10, a few graphs ended much worse."""
_WINDOW = 10
"""A run has stalled if this many evaluations in a row gain little."""


def to_layers(training: Training, network: MLP) -> list[Array]:
    """Return a clustered MLP's layers."""
    layers = [np.column_stack(pair) for pair in zip(network.weights, network.biases, strict=True)]
    seen, weights = training.with_inputs, network.weights[0]
    first = weights @ seen / (seen * training.whitening).sum(0)
    return [np.column_stack([first, network.biases[0] + weights @ training.centre]), *layers[1:]]


def to_network(training: Training, layers: Sequence[Array], clusters: Sequence[Indices]) -> MLP:
    """Return the clustered MLP with these layers."""
    model = training.sample.mlp
    weights, biases = [layer[:, :-1] for layer in layers], [layer[:, -1] for layer in layers]
    weights[0] = weights[0] @ training.whitening.T
    biases[0] = biases[0] - weights[0] @ training.centre
    functions = tuple(f.merged(c) for f, c in zip(model.functions, clusters, strict=True))
    return MLP(weights, biases, functions, model.head)


class Coordinates:
    """A preconditioner: coordinates around some layers in which the loss has about equal curvature.

    As in K-FAC (Martens and Grosse, 2015), each layer's curvature is approximated by the product of
    two second moments: that of its inputs, and that of the gradients at its sums. The coordinates
    whiten both.
    """

    def __init__(
        self, origin: Sequence[Array], inputs: Sequence[Array], slopes: Sequence[Array]
    ) -> None:
        """``slopes`` and ``inputs`` are those second moments. ``inputs`` omits the first layer.

        The first layer's inputs are whitened already, with a ridge. The ridge keeps a fit from
        giving a huge weight to a rare value, which would make an argument seem to rest on that
        value alone.
        """
        self._origin = origin
        self._ins = [
            np.eye(origin[0].shape[1]),
            *(_whitening_matrix(each, _INPUT_DAMPING) for each in inputs),
        ]
        self._outs = [_whitening_matrix(moments, _SLOPE_DAMPING).T for moments in slopes]
        self._ends = np.cumsum([layer.size for layer in origin]).tolist()
        self.size = self._ends[-1]

    def layers(self, vector: Array) -> list[Array]:
        """Return the layers that a vector stands for."""
        parts = zip(self._origin, self._outs, self._ins, self._ends, strict=True)
        return [
            origin + out @ vector[end - origin.size : end].reshape(origin.shape) @ into
            for origin, out, into, end in parts
        ]

    def gradient(self, slopes: Sequence[Array]) -> Array:
        """Turn a gradient with respect to the layers into one with respect to the vector."""
        parts = zip(slopes, self._outs, self._ins, strict=True)
        return np.concatenate([(out.T @ slope @ into.T).ravel() for slope, out, into in parts])


def _whitening_matrix(moments: Array, damping: float) -> Array:
    """Return B such that B·moments·Bᵀ is about the identity, damped where little varies."""
    if not np.isfinite(moments).all():
        # A start can overflow, as Definition 6's weights may. Its fit is then dropped.
        return np.eye(len(moments))
    sizes = np.sqrt(np.diag(moments))
    sizes = np.maximum(sizes, 0.1 * sizes.max()) if sizes.max() > 1e-15 else np.ones(len(sizes))
    if len(moments) > _MOST_WHITENED:
        return np.diag(1 / sizes)
    values, vectors = np.linalg.eigh(moments / sizes / sizes[:, None])
    return (vectors / np.sqrt(np.maximum(values, 0) + damping)).T / sizes


def minimise(
    function: Callable[[Array], tuple[float, Array]], size: int, evaluations: int, stall: float
) -> tuple[Array, float]:
    """Run L-BFGS from the zero vector, and return the best point and its loss.

    scipy counts evaluations only between its steps, and a loss with kinks can make one step take
    many. So we stop it ourselves, also once it gains less than ``stall`` in `_WINDOW` of them.
    """
    from scipy.optimize import minimize

    best, least = np.zeros(size), [np.inf]

    def watched(vector: Array) -> tuple[float, Array]:
        loss, slope = function(_FIRST_STEP * vector)
        if loss < least[-1]:
            best[:] = _FIRST_STEP * vector
        least.append(float(np.fmin(loss, least[-1])))
        stalled = len(least) > _WINDOW and least[-_WINDOW - 1] - least[-1] < stall
        if stalled or len(least) > evaluations:
            raise StopIteration
        return loss, _FIRST_STEP * slope

    with suppress(StopIteration):
        minimize(watched, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxcor": _MEMORY})
    return best, least[-1]
