"""Element-wise activation functions and their slopes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from sparx_widgets.arrays import Array, Indices, frozen

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772
_ROOT_2_OVER_PI = float(np.sqrt(2 / np.pi))


class _Family(NamedTuple):
    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]


def _elu(z: Array, alpha: Array | float) -> Array:
    return np.maximum(z, 0) + alpha * np.expm1(np.minimum(z, 0))


def _elu_slope(z: Array, alpha: Array | float) -> Array:
    return np.where(z > 0, 1, alpha * np.exp(np.minimum(z, 0)))


def _gelu_gate(z: Array) -> Array:
    return np.tanh(_ROOT_2_OVER_PI * (z + 0.044715 * z**3))


def _gelu_tanh_slope(z: Array, _: Array) -> Array:
    gate = _gelu_gate(z)
    return (1 + gate + z * (1 - gate**2) * _ROOT_2_OVER_PI * (1 + 0.134145 * z**2)) / 2


def _mish_slope(z: Array, _: Array) -> Array:
    gate = np.tanh(np.logaddexp(0, z))
    return gate + z * (1 - gate**2) * expit(z)


def _exp(z: Array, _: Array) -> Array:
    # The cap is far beyond any real output. It keeps a wild trial step of a fit finite.
    return np.exp(np.minimum(z, 60))


def _isotonic(z: Array, knots: Array) -> Array:
    return logit(np.clip(np.interp(expit(z), *knots), 1e-7, 1 - 1e-7))


FAMILIES: dict[str, _Family] = {
    "identity": _Family(lambda z, p: z.copy(), lambda z, p: np.ones_like(z)),
    "relu": _Family(lambda z, p: np.maximum(z, 0), lambda z, p: (z > 0).astype(z.dtype)),
    "leaky_relu": _Family(
        lambda z, p: np.where(z > 0, z, p * z), lambda z, p: np.where(z > 0, 1, p)
    ),
    "logistic": _Family(lambda z, p: expit(z), lambda z, p: expit(z) * expit(-z)),
    "tanh": _Family(lambda z, p: np.tanh(z), lambda z, p: 1 - np.tanh(z) ** 2),
    "elu": _Family(_elu, _elu_slope),
    "selu": _Family(
        lambda z, p: _SELU_SCALE * _elu(z, _SELU_ALPHA),
        lambda z, p: _SELU_SCALE * _elu_slope(z, _SELU_ALPHA),
    ),
    "softplus": _Family(lambda z, p: np.logaddexp(0, p * z) / p, lambda z, p: expit(p * z)),
    "softsign": _Family(lambda z, p: z / (1 + abs(z)), lambda z, p: 1 / (1 + abs(z)) ** 2),
    "capped_relu": _Family(
        lambda z, p: np.clip(z, 0, p), lambda z, p: ((z > 0) & (z < p)).astype(z.dtype)
    ),
    "hardtanh": _Family(lambda z, p: np.clip(z, -p, p), lambda z, p: (abs(z) < p).astype(z.dtype)),
    "gelu": _Family(
        lambda z, p: z * ndtr(z),
        lambda z, p: ndtr(z) + z * np.exp(-(z**2) / 2) * _ROOT_2_OVER_PI / 2,
    ),
    "gelu_tanh": _Family(lambda z, p: z * (1 + _gelu_gate(z)) / 2, _gelu_tanh_slope),
    "silu": _Family(lambda z, p: z * expit(z), lambda z, p: expit(z) * (1 + z * expit(-z))),
    "mish": _Family(lambda z, p: z * np.tanh(np.logaddexp(0, z)), _mish_slope),
    "exp": _Family(_exp, _exp),
    "expm1": _Family(lambda z, p: _exp(z, p) - 1, _exp),
}
_CALIBRATIONS: dict[str, _Family] = {
    "platt": _Family(lambda z, p: p[0] * expit(z) + p[1], lambda z, p: p[0] * expit(z) * expit(-z)),
    "isotonic": _Family(
        _isotonic, lambda z, p: (_isotonic(z + 1e-4, p) - _isotonic(z - 1e-4, p)) / 2e-4
    ),
}
"""Functions from a binary classifier's logit to the logit of its calibrated probability."""
FUNCTIONS = FAMILIES | _CALIBRATIONS


@dataclass(frozen=True, eq=False)
class Activation:
    """The paper's φ: a named function, with its one parameter per layer or per neuron."""

    name: str
    parameter: Array = field(default_factory=lambda: frozen(1.0))

    def __call__(self, z: Array) -> Array:
        return FUNCTIONS[self.name].value(z, self.parameter.astype(z.dtype, copy=False))

    def write(self, z: Array, out: Array) -> Array:
        """Put the values into ``out``, which may be ``z``, and return that."""
        if self.name == "relu":
            # ``np.maximum`` is four times as fast with a row of zeros as with the scalar zero.
            return np.maximum(z, np.zeros(z.shape[-1:], z.dtype), out=out)
        out[:] = self(z)
        return out

    def slope(self, z: Array) -> Array:
        """Return the derivative at ``z``."""
        return FUNCTIONS[self.name].slope(z, self.parameter.astype(z.dtype, copy=False))

    def secant(self, sums: Array) -> Array:
        """Return the slope of the secant from each row to the next, given sums as walks × rows."""
        if self.name == "relu":
            # For ReLU, that slope is the share of the step that lies above zero. Unlike the general
            # formula below, this is exact for the smallest steps too.
            sizes, above = abs(sums), self.write(sums, np.empty_like(sums))
            spans = sizes[:, 1:] + sizes[:, :-1] + np.finfo(sums.dtype).tiny
            return np.divide(above[:, 1:] + above[:, :-1], spans, out=spans)
        run = np.diff(sums, axis=1)
        far = abs(run) > np.finfo(sums.dtype).eps ** 0.5
        slope = self.slope(sums[:, 1:]).astype(sums.dtype, copy=False)
        return np.divide(np.diff(self(sums), axis=1), run, out=slope, where=far)

    @property
    def monotone(self) -> bool:
        """Whether more support never lowers the strength."""
        if self.name == "leaky_relu":
            return bool(np.all(self.parameter >= 0))
        return self.name not in {"gelu", "gelu_tanh", "silu", "mish"}

    def merged(self, clusters: Indices) -> "Activation":
        """Return the function of cluster-neurons: per-neuron parameters are averaged."""
        if self.parameter.ndim == 0:
            return self
        means = np.bincount(clusters, self.parameter) / np.bincount(clusters)
        return Activation(self.name, frozen(means))


IDENTITY = Activation("identity")
LOGISTIC = Activation("logistic")
