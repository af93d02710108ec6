"""The user's rows in, and their own call's outputs out.

Every number that is called the model's comes from here. A network that we have read is a faster
way to the same numbers, and is used only for rows on which it gives them.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.errors import NOT_FINITE, ModelError, SparxError, cause
from sparx_widgets.libraries import ContextMaker
from sparx_widgets.models.returned import places_among
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import one_thread, quiet

_ROUNDING = 1e-5
"""A relative difference below this is put down to rounding."""
_ROWS_AT_ONCE = 2000
"""A call is given this many rows at a time."""
_VALUES_AT_ONCE = 200_000
"""It gets more if they have no more than this many values."""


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """The user's own call, with the model's neurons if it has any."""

    head: Head
    """Turns the logits of a prediction into the model's outputs."""
    n_inputs: int
    """The width of an encoded row."""
    n_logits: int
    cost: int
    """What one row costs, in multiplications. It sets how many rows are affordable."""
    neurons: Network | None
    call: Call | None
    """None if running the neurons is the user's own call."""
    predict: Callable[[AnyRows], Any] | None = None
    """Gives the model's own verdicts, unless those are known to follow from its outputs."""
    classes: tuple[Hashable, ...] | None = None
    """What those verdicts call each class, if that is not its position."""
    scope: ContextMaker = nullcontext

    @classmethod
    def of(cls, neurons: Network, call: Call | None) -> "Predictor":
        """Return the predictor of a network."""
        return cls(
            head=neurons.head.plain,
            n_inputs=neurons.n_inputs,
            n_logits=neurons.n_logits,
            cost=neurons.n_weights,
            neurons=neurons,
            call=call,
        )

    def with_neurons(self, neurons: Network) -> "Predictor":
        """Return the same calls, with a variant of the network."""
        other = self.of(neurons, self.call)
        return replace(other, predict=self.predict, classes=self.classes, scope=self.scope)

    def with_threshold(self, threshold: float) -> "Predictor":
        """Return the predictor whose verdict turns at this probability."""
        if self.neurons is None:
            return replace(self, head=self.head.with_threshold(threshold))
        head = self.neurons.head.with_threshold(threshold)
        return self.with_neurons(self.neurons.with_head(head))

    @property
    def n_outputs(self) -> int:
        """The number of classes, labels or quantities."""
        return self.head.n_outputs(self.n_logits)

    @property
    def has_two_classes(self) -> bool:
        """Whether it picks one of two classes, so that what speaks for one is against the other."""
        return self.head.exclusive and self.n_outputs == 2

    @property
    def walking_cost(self) -> float:
        """What one row of a walk costs, in multiplications."""
        return self.neurons.walking_cost if self.neurons else self.cost + 100 * self.n_outputs

    @cached_property
    def after_preprocessing(self) -> "Predictor":
        """A predictor for encoded rows that may correspond to no row of the user's table."""
        return replace(self, call=None) if self.neurons and self.call and self.call.whole else self

    def logits(self, rows: AnyRows) -> Array:
        """Return the model's logits for some rows."""
        return self.run(rows).logits

    def outputs(self, rows: AnyRows) -> Array:
        """Return one probability per class, or a regression's outputs, for each row."""
        return self.head(self.logits(rows))

    @one_thread()
    def run(self, rows: AnyRows) -> Prediction:
        """Run the model, and compare its neurons with it.

        Where the two agree up to rounding, the neurons' logits are kept, since the logit cannot be
        recovered from a probability that is rounded to 1.
        """
        call, count, ours = self.call, len(rows.encoded), self.fast_logits(rows)
        if self.neurons is None or call is None or not count:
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

    def fast_logits(self, rows: AnyRows) -> Array:
        """Return the logits of the neurons unchecked, or those of the call if there are none."""
        if self.neurons is None:
            return self.own_logits(rows)
        return self.neurons.head.linked(self.neurons.many_logits(rows.encoded))

    def own_logits(self, rows: AnyRows) -> Array:
        """Return the logits of the user's call, without running our network."""
        assert self.call is not None
        if not len(rows.encoded):
            return np.empty((0, self.n_logits))
        return _as_logits(self._run(self.call, rows), self.call, self.head)

    def own_verdicts(self, rows: AnyRows) -> np.ndarray:
        """Return what the model's ``predict`` gives, with a row for each row."""
        assert self.predict is not None
        with self._calling():
            return np.asarray(self.predict(rows)).reshape(len(rows.encoded), -1)

    def own_decisions(self, rows: AnyRows) -> Indices:
        """Return those verdicts as `Head.decisions` does, with −1 for an unknown class."""
        said = self.own_verdicts(rows)
        if not self.head.exclusive:
            return (said > 0).astype(np.intp)
        by_label, by_position = (
            places_among(classes, said[:, 0])
            for classes in (self.classes or (), tuple(range(self.n_outputs)))
        )
        # skorch picks the position of a class, whatever the classes are called.
        return np.where(by_label < 0, by_position, by_label)[:, None]

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with one_thread(), self.scope(), quiet(), np.errstate(all="ignore"):
                yield
        except SparxError:
            raise
        except Exception as error:
            raise ModelError(f"The model fails on these rows ({cause(error)}).") from error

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
            calibrated = self.neurons is not None and self.neurons.head.calibrated
            floor = 4 * call.epsilon * chances + (2e-7 if calibrated else 1e-37)
            coarse = sizes * np.maximum(abs(ours).max(1, keepdims=True), 1.0)
        equal: Any = (gaps <= _ROUNDING * sizes + floor).all(1)
        same = equal | (gaps <= _tolerance(call.epsilon) * coarse + floor).all(1)
        return Prediction(np.where(equal[:, None], ours, _as_logits(theirs, call, head)), same)

    def _run(self, call: Call, rows: AnyRows) -> Array:
        """Return what the call gives, with one column for each logit."""
        (count, width), parts = rows.encoded.shape, []
        size = max(_ROWS_AT_ONCE, _VALUES_AT_ONCE // max(width, 10))
        with self._calling():
            for start in range(0, count, size):
                part = rows.take(slice(start, start + size)) if count > 1 else rows
                given = part.given() if call.whole else part.encoded
                parts.append(np.asarray(call.function(given), float))
            theirs = np.concatenate([np.atleast_1d(each) for each in parts]).reshape(count, -1)
        if theirs.shape[1] not in (self.n_logits, self.n_outputs):
            raise ModelError(
                f"The model gives {theirs.shape[1]} outputs for a row, but its network gives "
                f"{self.n_outputs}. Pass the plain network, or a pipeline that ends in it."
            )
        if not np.isfinite(theirs).all():
            raise ModelError(NOT_FINITE)
        return theirs[:, -self.n_logits :]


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


@dataclass(frozen=True, eq=False)
class GivenRows:
    """Rows that are already in the form that the user's model takes."""

    rows: Any
    encoded: Array

    def given(self) -> Any:
        """Return the rows."""
        return self.rows

    def take(self, rows: Indices | slice) -> "GivenRows":
        """Return some of the rows."""
        return GivenRows(self.rows[rows], self.encoded[rows])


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
