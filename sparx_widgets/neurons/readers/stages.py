"""Turn a chain of opaque functions into an MLP by how each of them behaves.

A framework's reader only cuts the forward pass into stages. Whether a stage is a dense layer,
a normalisation, a reshape or an activation is then measured, not looked up, so every way to
write the same mathematics is read alike, and anything else is refused by name.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import log_softmax, softmax

from sparx_widgets import limits
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import ModelError
from sparx_widgets.neurons.activations import FAMILIES, IDENTITY, Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.readers.base import Ending

RowFunction = Callable[[Array], Array]

_TOLERANCE = 2e-5
# Weights are measured by passing in unit vectors times this. Dividing by a power of two is exact,
# and a large one makes the rounding of the bias negligible.
_PROBE = 1024.0


@dataclass(frozen=True)
class Stage:
    """A piece of a forward pass, as a function from rows to rows."""

    name: str
    function: RowFunction


@dataclass(frozen=True, eq=False)
class Dense:
    """A stage's function whose ``(out, in)`` weights are known, which saves measuring them."""

    weights: Array
    bias: Array

    def __call__(self, rows: Array) -> Array:
        return rows @ self.weights.T + self.bias


def assemble(stages: Sequence[Stage], n_inputs: int) -> tuple[MLP, Ending]:
    """Return the network that computes the same as these stages, and how it ends."""
    runs: list[tuple[int, list[RowFunction]]] = [(n_inputs, [])]
    functions: list[Activation] = []
    width, normalised, logged = n_inputs, None, False
    for stage in stages:
        if isinstance(stage.function, Dense) and not normalised:
            runs[-1][1].append(stage.function)
            width = len(stage.function.bias)
            limits.check_layers([width, 1])
            continue
        rows = _test_rows(width)
        result, affine = _probe(stage.function, rows)
        if normalised:
            # What follows a softmax may only restate it: a reshape, a log or an exp.
            if affine and _close(result, rows):
                continue
            if _is_log_or_exp(stage.function, rows):
                logged = not logged
                continue
            if _is_softmax(rows, result):
                if not logged:
                    raise ModelError(
                        f"Cannot explain {stage.name}, a second softmax after {normalised}. "
                        "Remove one of the two."
                    )
                logged = result.min() < 0
                continue
            raise ModelError(f"{normalised} is a softmax inside the network.")
        if affine:
            runs[-1][1].append(stage.function)
            width = result.shape[1]
            limits.check_layers([width, 1])
        elif activation := identify(stage.function, width, result):
            functions.append(activation)
            runs.append((width, []))
        elif _is_softmax(rows, result):
            normalised, logged = stage.name, result.min() < 0
        else:
            raise ModelError(f"Cannot explain {stage.name}.")
    limits.check_layers([size for size, _ in runs[1:]] + [min(width, limits.OUTPUTS)])
    layers = [affine_parts(run, size) for size, run in runs]
    link = IDENTITY
    if functions and not normalised and _is_identity(*layers[-1]):
        link = functions.pop()
        layers.pop()
    head = Head("softmax") if normalised else Head("regression", link)
    mlp = MLP([w for w, _ in layers], [b for _, b in layers], tuple(functions), head)
    if normalised:
        return mlp, "log_softmax" if logged else "softmax"
    return mlp, ending_of(link)


def ending_of(link: Activation) -> Ending:
    """Return how a network ends whose last function is this one."""
    if link.name == "identity":
        return "linear"
    return "sigmoid" if link.name == "logistic" else "activated"


def is_affine(function: RowFunction, rows: Array) -> bool:
    """Whether a function is affine: a blend of two rows gives the same blend of their results."""
    return _probe(function, rows)[1]


def _probe(function: RowFunction, rows: Array) -> tuple[Array, bool]:
    with np.errstate(all="ignore"):
        result = function(rows)
        mixed = function(0.25 * rows + 0.75 * np.roll(rows, 1, axis=0))
        return result, _close(mixed, 0.25 * result + 0.75 * np.roll(result, 1, axis=0))


def affine_parts(functions: Sequence[RowFunction], width: int) -> tuple[Array, Array]:
    """Return the ``(out, in)`` weights and the bias of consecutive affine functions."""
    if len(functions) == 1 and isinstance(functions[0], Dense):
        return functions[0].weights, functions[0].bias
    values: Array = np.eye(width + 1, width) * _PROBE
    for function in functions:
        values = function(values)
    return (values[:-1] - values[-1]).T / _PROBE, values[-1]


def identify(function: RowFunction, width: int, result: Array | None = None) -> Activation | None:
    """Return the known activation that gives the same values, if there is one."""
    rows = _test_rows(width)
    with np.errstate(all="ignore"):
        result = function(rows) if result is None else result
        return next((a for a in _candidates(function, width) if _close(a(rows), result)), None)


def _candidates(function: RowFunction, width: int) -> Iterator[Activation]:
    yield from (Activation(name) for name in FAMILIES)
    points = function(np.repeat([[-1.0], [0.0], [1e4]], width, axis=1))
    if points.shape == (3, width):
        below, zero, far = points
        for name, parameter in (
            ("leaky_relu", -below),
            ("elu", below / np.expm1(-1)),
            ("softplus", np.log(2) / zero),
            ("capped_relu", far),
            ("hardtanh", far),
        ):
            yield Activation(name, frozen(parameter if np.ptp(parameter) else parameter[0]))


@lru_cache(maxsize=8)
def _test_rows(width: int) -> Array:
    """Return rows on several scales and of both signs, so that any nonlinearity shows."""
    scales = np.repeat([0.3, 1.0, 3.0, 10.0], 8)[:, None]
    return frozen(np.random.default_rng(0).standard_normal((len(scales), width)) * scales)


def _close(a: Array, b: Array) -> bool:
    if a.shape != b.shape or not (np.isfinite(a).all() and np.isfinite(b).all()):
        return False
    return np.array_equal(a, b) or bool(
        np.all(abs(a - b) <= _TOLERANCE * (abs(b) + np.median(abs(b).max(1)) + 1e-9))
    )


def _is_softmax(rows: Array, result: Array) -> bool:
    return _close(result, softmax(rows, axis=1)) or _close(result, log_softmax(rows, axis=1))


def _is_log_or_exp(function: RowFunction, rows: Array) -> bool:
    shares = softmax(np.tanh(rows), axis=1)
    result = function(shares)
    return _close(result, np.log(shares)) or _close(result, np.exp(shares))


def _is_identity(weights: Array, bias: Array) -> bool:
    return not bias.any() and np.array_equal(weights, np.eye(len(bias)))
