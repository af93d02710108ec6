"""The function that turns an argument's sum into its strength, and the way back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError, guess, listing, quoted
from sparx_widgets.neurons.activations import FAMILIES, Activation

SOFTMAX = "softmax"
"""The arguments with this influence share a strength of 1, as the classes of a network do."""
CALIBRATED = ("platt", "isotonic")
"""A calibrated class. Its first parameter is 1, or −1 if it is the first of the two classes."""
WITH_PARAMETER = ("leaky_relu", "elu", "softplus", "capped_relu", "hardtanh")
_DEFAULTS = {"leaky_relu": 0.01, "capped_relu": 6.0}
_FAR_OUT = 1e30
"""The ends of a function are read off at sums of this size."""
_UNBOUNDED = 1e20
"""A function that passes this there has no end."""
_LARGEST_SUM = 1e15
"""How far the search for the sum behind a strength goes."""
_LOWEST = {"gelu": -0.7517915, "gelu_tanh": -0.7524614, "silu": -1.2784645, "mish": -1.1924312}
"""The sum at which a function that dips below zero is lowest. Its inverse ends there."""
_REACHES_ITS_ENDS = ("relu", "capped_relu", "hardtanh")


class Influence(NamedTuple):
    """The name of an activation function, and its parameters."""

    name: str
    parameters: tuple[float, ...] = (1.0,)

    def __call__(self, sums: Array) -> Array:
        """Return the strengths of arguments that all have this influence, along the last axis."""
        if self.name == SOFTMAX:
            return softmax(sums, axis=-1)
        if self.name in CALIBRATED:
            return expit(self.parameters[0] * self._function(self.parameters[0] * sums))
        return self._function(sums)

    def backward(self, sums: Array, slopes: Array) -> Array:
        """Turn a gradient by the strengths into one by the sums."""
        strengths = self(sums)
        if self.name == SOFTMAX:
            return strengths * (slopes - slopes @ strengths)
        if self.name in CALIBRATED:
            return (
                slopes
                * strengths
                * (1 - strengths)
                * self._function.slope(self.parameters[0] * sums)
            )
        return slopes * self._function.slope(sums)

    @property
    def _function(self) -> Activation:
        first, *rest = self.parameters
        if self.name in CALIBRATED:
            return Activation(
                self.name, frozen(np.reshape(rest, (2, -1) if self.name == "isotonic" else -1))
            )
        return Activation(self.name, frozen(first))

    def ends(self) -> tuple[float, float]:
        """Return the lowest and the highest strength that it comes near to."""
        if self.name == SOFTMAX:
            return 0.0, 1.0
        with np.errstate(over="ignore"):
            ends = self(np.array([_LOWEST.get(self.name, -_FAR_OUT), _FAR_OUT]))
        low, high = np.where(abs(ends) > _UNBOUNDED, np.copysign(np.inf, ends), ends).tolist()
        return low + 0.0, high

    def inverse(self, strength: float) -> float | None:
        """Return the sum nearest to zero that gives a strength, or None if there is none.

        For ReLU that makes a strength of 0 a sum of 0, as in section 4 of the paper.
        """
        if (at_zero := float(self(np.zeros(1))[0])) == strength:
            return 0.0
        way = 1.0 if strength > at_zero else -1.0

        def beyond(size: float) -> float:
            return way * (float(self(np.array([way * size]))[0]) - strength)

        most = -_LOWEST.get(self.name, -_LARGEST_SUM) if way < 0 else _LARGEST_SUM
        near, far = 0.0, min(1.0, most)
        # A smooth function only seems to reach its end, through rounding.
        while beyond(far) < 0 or (beyond(far) == 0 and self.name not in _REACHES_ITS_ENDS):
            if far == most:
                return None
            far = min(2 * far, most)
        while near < (middle := (near + far) / 2) < far:
            near, far = (middle, far) if beyond(middle) < 0 else (near, middle)
        return way * far

    def refusal(self, what: str, value: float, argument: str) -> OptionError:
        """Return the error for a strength or a base score that it cannot give."""
        low, high = self.ends()
        span = (
            "from {:.3g} to {:.3g}"
            if self.name in _REACHES_ITS_ENDS
            else "strictly between {:.3g} and {:.3g}"
        )
        return OptionError(
            f"The {what} {value:g} of {argument!r} is outside the range of the {self.name} "
            f"function, whose values are {span.format(low, high)}."
        )


def influence_of(activation: Any) -> Influence:
    """Return the influence for a name such as ``"tanh"``, or a pair such as ``("elu", 0.5)``."""
    pair = (
        isinstance(activation, Sequence)
        and not isinstance(activation, str)
        and len(activation) == 2
    )
    name, parameter = activation if pair else (activation, None)
    name = "logistic" if name == "sigmoid" else name
    if not isinstance(name, str) or name not in FAMILIES:
        raise OptionError(
            f"Unknown activation {quoted(name)}. {guess(name, FAMILIES)}The choices are "
            f"{listing(FAMILIES, 20)}."
        )
    parameter = _DEFAULTS.get(name, 1.0) if parameter is None else parameter
    if not (isinstance(parameter, int | float) and 0 < parameter < np.inf):
        raise OptionError(
            f"The parameter of {name} must be a positive number, not {quoted(parameter)}."
        )
    return Influence(name, (float(parameter),))
