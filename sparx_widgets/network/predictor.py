"""The user's rows in, and their own call's outputs out.

Every number that is called the model's comes from here. A network that we have read is a faster
way to the same numbers, and is used only for rows on which it gives them.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.errors import ModelError, SparxError, cause
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.head import Head
from sparx_widgets.network.kinds import Scope
from sparx_widgets.threads import one_thread, quiet

_ROUNDING = 1e-5
"""A relative difference below this is put down to rounding."""
_ROWS_AT_ONCE, _VALUES_AT_ONCE = 2000, 200_000
"""A call is given this many rows at a time, or more if they have no more than this many values."""
NOT_FINITE = (
    "The model gives NaN or infinity for some rows. Explaining mixes the values of several rows, "
    "so it must take any such mix. Pass data= that it has answers for."
)


class AnyRows(Protocol):
    """Some rows, both as the user's model takes them and as its network does."""

    @property
    def encoded(self) -> Array:
        """The rows after any preprocessing."""

    def given(self) -> Any:
        """Return the rows before any preprocessing."""

    def take(self, rows: Indices | slice) -> "AnyRows":
        """Return some of the rows."""


class Prediction(NamedTuple):
    """What the model gives for some rows."""

    logits: Array
    """The logits from which `Predictor.head` makes its outputs."""
    same: Mask
    """For each row, whether the network that we have read gives those outputs too."""


@dataclass(frozen=True)
class Call:
    """A function of the user's, such as ``predict_proba`` or a module's forward pass."""

    function: Callable[[Any], Any]
    epsilon: float
    """The resolution of the floats that it computes in."""
    gives_logits: bool = False
    """Whether a classifier gives logits or log-probabilities, rather than probabilities."""
    whole: bool = False
    """Whether it takes rows before their preprocessing, rather than encoded ones."""
    branches: bool = False
    """Whether it may have special cases for rare rows, which a check on a sample would miss."""
    batched: bool = True
    """Whether it takes many rows at once, and so is cheap enough to run on all of them."""
    checked: int = 64
    """The number of mixed rows on which our network is compared with this call.

    It is zero for a library's own dense layers, which need no check.
    """
    predict: Callable[[Any], Any] | None = None
    """Gives a classifier's own verdicts, where those are not known to follow its probabilities."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """The user's own call, with the network that we have read from their model."""

    network: BaseNetwork
    call: Call | None = None
    """None if running the network is the user's own call."""
    scope: Scope = nullcontext

    @cached_property
    def head(self) -> Head:
        """Turns the logits of a prediction into the model's outputs."""
        return self.network.head.plain

    @cached_property
    def after_preprocessing(self) -> "Predictor":
        """A predictor for encoded rows that may correspond to no row of the user's table."""
        return replace(self, call=None) if self.call and self.call.whole else self

    def logits(self, rows: AnyRows) -> Array:
        """Return the model's logits for some rows."""
        return self.predict(rows).logits

    def outputs(self, rows: AnyRows) -> Array:
        """Return one probability per class, or a regression's outputs, for each row."""
        return self.head(self.logits(rows))

    @one_thread()
    def predict(self, rows: AnyRows) -> Prediction:
        """Run the model, and compare the network with it.

        Where the two agree up to rounding, the network's logits are kept, since the logit cannot be
        recovered from a probability that is rounded to 1.
        """
        call, count = self.call, len(rows.encoded)
        if self.network.hidden_because:
            return Prediction(self.own_logits(rows), np.ones(count, bool))
        ours = self.network_logits(rows)
        if call is None or not count:
            return Prediction(ours, np.ones(count, bool))
        if not call.batched and count > call.checked:
            some = np.linspace(0, count - 1, call.checked).astype(np.intp)
            if self._compared(call, rows.take(some), ours[some]).same.all():
                return Prediction(ours, np.ones(count, bool))
        return self._compared(call, rows, ours)

    def gives(self, rows: AnyRows, logits: Array) -> bool:
        """Whether the model gives these logits for these rows, up to rounding."""
        theirs = self.logits(rows)
        epsilon = self.call.epsilon if self.call else 2.0**-23
        gaps = abs(self.head(theirs) - self.head(logits))
        return bool(
            gaps.max() <= _tolerance(max(epsilon, 2.0**-23)) * max(1, abs(self.head(logits)).max())
        )

    def network_logits(self, rows: AnyRows) -> Array:
        """Return the logits of our network, for rows on which it is known to be right."""
        if self.network.hidden_because:
            return self.own_logits(rows)
        return self.network.head.linked(self.network.many_logits(rows.encoded))

    def own_logits(self, rows: AnyRows) -> Array:
        """Return the logits of the user's call, without running our network."""
        assert self.call is not None
        if not len(rows.encoded):
            return np.empty((0, self.network.n_logits))
        return _as_logits(self._run(self.call, rows), self.call, self.head)

    def own_verdict(self, row: AnyRows) -> Any:
        """Return the class that the model's ``predict`` picks, or None if it need not be asked."""
        if self.call is None or self.call.predict is None:
            return None
        with one_thread(), self.scope(), quiet():
            return np.ravel(self.call.predict(row.given())).tolist()[0]

    def _compared(self, call: Call, rows: AnyRows, ours: Array) -> Prediction:
        theirs, head = self._run(call, rows), self.head
        if call.gives_logits or head.kind == "regression":
            gaps, floor = abs(head.centred(theirs - ours)), np.zeros_like(ours)
            sizes = abs(ours) if head.kind == "regression" else np.ones_like(ours)
            # An output near zero can be a sum of large terms that cancel, so its tolerance follows
            # the size of the other rows' outputs.
            coarse = np.maximum(abs(ours).max(None if head.kind == "regression" else ()), 1.0)
        else:
            chances = head(ours)[:, -theirs.shape[1] :]
            gaps, sizes = abs(theirs - chances), chances * (1 - chances)
            floor = 4 * call.epsilon * chances + 1e-37 + 2e-7 * self.network.head.calibrated
            coarse = sizes * np.maximum(abs(ours).max(1, keepdims=True), 1.0)
        equal: Any = (gaps <= _ROUNDING * sizes + floor).all(1)
        same = equal | (gaps <= _tolerance(call.epsilon) * coarse + floor).all(1)
        return Prediction(np.where(equal[:, None], ours, _as_logits(theirs, call, head)), same)

    def _run(self, call: Call, rows: AnyRows) -> Array:
        """Return what the call gives, with one column for each logit."""
        (count, width), parts = rows.encoded.shape, []
        size = max(_ROWS_AT_ONCE, _VALUES_AT_ONCE // max(width, 10))
        try:
            with one_thread(), self.scope(), quiet(), np.errstate(all="ignore"):
                for start in range(0, count, size):
                    part = rows.take(slice(start, start + size)) if count > 1 else rows
                    given = part.given() if call.whole else part.encoded
                    parts.append(np.asarray(call.function(given), float))
            theirs = np.concatenate([np.atleast_1d(each) for each in parts]).reshape(count, -1)
        except SparxError:
            raise
        except Exception as error:
            raise ModelError(f"The model fails on these rows ({cause(error)}).") from error
        if theirs.shape[1] not in (self.network.n_logits, self.network.n_outputs):
            raise ModelError(
                f"The model gives {theirs.shape[1]} outputs for a row, but its network gives "
                f"{self.network.n_outputs}. Pass the plain network, or a pipeline that ends in it."
            )
        if not np.isfinite(theirs).all():
            raise ModelError(NOT_FINITE)
        return theirs[:, -self.network.n_logits :]


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Rows of which only the network's input is known."""

    encoded: Array

    def given(self) -> Array:
        """Return the rows as they are."""
        return self.encoded

    def take(self, rows: Indices | slice) -> "EncodedRows":
        """Return some of the rows."""
        return EncodedRows(self.encoded[rows])


def _tolerance(epsilon: float) -> float:
    """Return the relative difference that rounding can build up in the layers of a network."""
    return max(_ROUNDING, 2 * epsilon**0.5)


def _as_logits(theirs: Array, call: Call, head: Head) -> Array:
    if call.gives_logits or head.kind == "regression":
        return theirs
    if theirs.min() < -_ROUNDING or theirs.max() > 1 + _ROUNDING:
        raise ModelError(
            "The model gives values outside 0 to 1, so they are no probabilities. If they are "
            "quantities, pass task='regression'. Otherwise pass a model that gives probabilities."
        )
    chances = np.clip(head.smoothed(theirs, theirs.shape[1]), 1e-37, 1 - call.epsilon / 2)
    return np.log(chances) if head.kind == "softmax" else np.log(chances) - np.log1p(-chances)
