"""Learn what a model's outputs mean by calling it, and check that it has one answer for a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import ModelError, OptionError, SparxError, cause, listing
from sparx_widgets.network import limits
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.cost import counting_products
from sparx_widgets.network.head import Head
from sparx_widgets.network.opaque import Opaque
from sparx_widgets.network.outputs import plain
from sparx_widgets.network.predictor import NOT_FINITE, Call
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.returned import Returned, heads_of
from sparx_widgets.network.tasks import Clues
from sparx_widgets.threads import framework_threads

_ROWS = 1009
"""How many rows the outputs are judged on. It is a prime, so no other axis has that length."""
_COST = 100_000
"""A guess at what a row costs in multiplications, beside any torch layers. It suits a forest."""
_SMOOTHING, _UNDERFLOW = 0.02, 1e-7
"""Probabilities are smoothed if some are 0, unless others are so small that those were rounded."""
_AS_THEY_ARE = (
    "The model’s outputs are explained as they are. If they are classes, or their probabilities or "
    "logits, pass task='classification'."
)
_VERDICTS = "The model gives a class and no probability, so its answer counts as 100% or 0%."
_SMOOTHED = "The model can give exactly 0% or 100%, so log-odds are those of 1% to 99%."


@dataclass(frozen=True)
class OwnFunction:
    """The user's call of a model, with what is known of its outputs before it has run."""

    call: Callable[[Any], Any]
    classes: Sequence[Any] | None = None
    gives: str = ""
    """One of "probabilities", "classes" and "quantities", or nothing if that is not known."""
    network: bool = False
    """Whether it is a neural network, whose raw outputs are more often logits than not."""
    predict: Callable[[Any], Any] | None = None
    """Gives a classifier's own verdicts, which need not follow its probabilities."""
    stepwise: bool = False
    """Whether it calls the last step alone, so that a pipeline's other steps must run first."""
    sigmoids: tuple[str, ...] = ()
    """The names of a network's heads that are known to be probabilities."""
    label: str = ""
    """The name of the head that has a classifier's verdicts, beside the head of its scores."""


def read_call(
    own: OwnFunction,
    rows: Callable[[Indices], Any],
    count: int,
    task: str | None,
    clues: Clues,
    choice: HeadChoice,
) -> Network:
    """Read a model on some of ``count`` rows, which ``rows`` gives in the user's own form."""
    some = np.unique(np.linspace(0, count - 1, min(count, _ROWS)).astype(np.intp))
    outputs = _Outputs(own.call, choice, own.label)
    with counting_products() as products:
        seen = outputs.returned(rows(some), len(some))
    if own.label and not choice.chosen and not np.allclose(seen.values.sum(1), 1, atol=1e-3):
        # Scores that are no probabilities need not be highest for the class that is picked.
        own, choice.default = replace(own, classes=seen.names, gives="classes"), own.label
        choice.names = choice.separate = (own.label, *choice.names)
        seen = outputs.returned(rows(some), len(some))
    # torch does large products about four times as fast as numpy, whose time is the unit.
    cost = _COST + sum(products) // len(some) // 4
    _check_deterministic(outputs, rows, some, seen)
    if (choice.chosen or choice.default) in own.sigmoids:
        own = replace(own, gives="probabilities")
    limits.check_layers([seen.values.shape[1]])
    classes, notes, guessed = own.classes or seen.names, list[str](), False
    if _picks_classes(own, seen, task, clues):
        classes = own.classes or _classes(seen, clues)
        outputs, task = replace(outputs, classes=tuple(classes)), "classification"
        notes.append(_VERDICTS)
    values = outputs.numbers(seen)
    width, bounded = values.shape[1], values.min() >= 0 and values.max() <= 1 + 1e-6
    shares = width > 1 and bounded and np.allclose(values.sum(1), 1, atol=1e-3)
    logs = width > 1 and values.max() <= 0 and np.allclose(np.exp(values).sum(1), 1, atol=1e-3)
    if task is None and own.gives == "quantities":
        task = "regression"
    elif task is None and (shares or logs or own.gives == "probabilities"):
        task = "classification" if shares or logs or width == 1 else "multilabel"
    elif task is None:
        reading = clues.reading(values, seen.shape)
        if own.network or not reading.guessed:
            task, guessed, notes = reading.task, reading.guessed, [reading.note]
        else:
            task, notes = "regression", [_AS_THEY_ARE]
    if task == "classification" and own.gives == "probabilities" and width > 1 and not shares:
        raise OptionError(
            "The model's probabilities do not add up to 1, so its classes do not compete. Use "
            "task='multilabel'."
        )
    raw = not (shares if task == "classification" and width > 1 else bounded)
    head = _head(task, values, raw=raw)
    notes += [_SMOOTHED] * bool(head.smoothing and not outputs.classes)
    epsilon = float(np.finfo(seen.values.dtype if seen.values.dtype.kind == "f" else float).eps)
    call = Call(replace(outputs, width=width), epsilon, raw, True, True, checked=0)
    opaque = Opaque(head, 0, 1 if head.kind == "binary" else width, cost, "")
    if classes is not None and len(classes) != opaque.n_outputs:
        classes = None
    if head.exclusive and own.predict and classes is not None:
        call = replace(call, predict=own.predict)
    return Network(opaque, call, classes, guessed, notes=tuple(notes))


def _head(task: str, values: Array, *, raw: bool) -> Head:
    if task == "regression":
        return Head("regression")
    doubts = np.minimum(values, 1 - values)
    certain = doubts.min() <= 0 and doubts[doubts > 0].min(initial=1) > _UNDERFLOW
    # Round shares are those of votes, which may be unanimous for other rows than these.
    votes = abs(values - values.round(3)).max() < 1e-12
    smoothing = _SMOOTHING * bool(not raw and (certain or votes))
    if task == "multilabel":
        return Head("multilabel", smoothing=smoothing)
    two = values.shape[1] == 1 or (values.shape[1] == 2 and not raw)
    return Head("binary" if two else "softmax", smoothing=smoothing)


@dataclass(frozen=True, eq=False)
class _Outputs:
    """Calls a model, and gives the chosen head as rows of numbers."""

    call: Callable[[Any], Any]
    choice: HeadChoice
    label: str = ""
    classes: tuple[Any, ...] = ()
    """The classes, if the model picks one. Each then gets a column of 0 and 1."""
    width: int = 0

    def __call__(self, given: Any) -> Array:
        parts = given.values() if isinstance(given, dict) else given
        count = len(next(iter(parts)) if isinstance(given, dict | tuple) else given)
        values = self.numbers(self.returned(given, count))
        if values.shape[1] != self.width:
            raise ModelError(
                f"The model returns {values.shape[1]} outputs for each of some rows, and "
                f"{self.width} for others. It must always return the same outputs."
            )
        return values

    def returned(self, given: Any, count: int) -> Returned:
        """Return the chosen head as the model gives it."""
        try:
            with framework_threads():
                heads = heads_of(self.call(given), count)
        except SparxError:
            raise
        except Exception as error:
            if type(error).__name__ == "NotFittedError":
                raise ModelError("The model is not fitted. Call its fit method first.") from error
            raise ModelError(f"The model fails on these rows ({cause(error)}).") from error
        choice = self.choice
        if not choice.names:
            scores = [name for name in heads if name != self.label and _is_score(name, heads)]
            choice.names = choice.separate = tuple(scores or heads)
            choice.default = "logits" if "logits" in choice.names else choice.names[0]
        found = heads[choice.chosen or choice.default]
        if not np.isfinite(found.values).all() if found.numeric else pd.isna(found.values).any():
            raise ModelError(NOT_FINITE)
        return found

    def numbers(self, found: Returned) -> Array:
        """Return a head's numbers, or for each class whether it was picked."""
        if not self.classes:
            if found.values.dtype.kind not in "fiub":
                raise ModelError(
                    f"The model returns {found.values.shape[1]} values for each row that are no "
                    "numbers. Pass a function that returns one of them."
                )
            return found.values.astype(float)
        places = pd.Index(self.classes, dtype=object).get_indexer(found.values[:, 0].astype(object))
        if places.min() < 0:
            raise ModelError(
                f"The model answers {plain(found.values[places.argmin(), 0])!r} for some rows, but "
                f"only {listing(self.classes)} for the data. Name all of its classes with "
                "class_names."
            )
        return np.eye(len(self.classes))[places]


def _is_score(name: str, heads: dict[str, Returned]) -> bool:
    """Whether a head has numbers of its own, and not just the place of another head's highest."""
    own = heads[name].values
    wide = (each.values for each in heads.values() if each.numeric and each.values.shape[1] > 1)
    return heads[name].numeric and not any(np.array_equal(own.T, [v.argmax(1)]) for v in wide)


def _picks_classes(own: OwnFunction, seen: Returned, task: str | None, clues: Clues) -> bool:
    if seen.values.shape[1] > 1 or (task == "regression" and seen.numeric):
        return False
    if own.gives == "classes" or not seen.numeric:
        return True
    named = np.ndim(clues.class_names) > 0 and len(clues.class_names) > 1
    told = task == "classification" or named or isinstance(clues.class_names, dict)
    return told and seen.values.dtype.kind != "f"


def _classes(seen: Returned, clues: Clues) -> list[Any]:
    """Return the classes that a function was seen to pick, and those that the user knows of."""
    found, names = set(seen.values[:, 0].tolist()), clues.class_names
    if seen.values.dtype.kind == "b":
        return [False, True]
    if isinstance(names, dict) or (np.ndim(names) and found <= set(names)):
        found |= set(names)
    elif np.ndim(names) and found <= set(range(len(names))):
        found = set(range(len(names)))
    elif clues.labels is not None and found & set(clues.labels[:, 0].tolist()):
        found |= set(clues.labels[:, 0].tolist())
    found |= {0, 1} if found <= {0, 1} else set()
    if len(found) < 2:
        raise ModelError(
            f"The model answers {listing(found)} for every row, so its other classes are unknown. "
            "Name all of them with class_names, or pass data= on which it gives others too."
        )
    limits.check_layers([len(found)])
    return sorted(found, key=lambda each: (isinstance(each, str), each))


def _check_deterministic(
    outputs: _Outputs, rows: Callable[[Indices], Any], some: Indices, seen: Returned
) -> None:
    """Refuse a model that is random, or whose answer for a row depends on the other rows."""

    def differs(places: Indices) -> bool:
        first, again = seen.values[places], outputs.returned(rows(some[places]), len(places)).values
        if first.shape != again.shape:
            raise ModelError(
                f"The model returns {first.shape[1]} outputs for each of {len(some):,} rows, but "
                f"{again.shape[1]} for each of {len(places)}. Its first axis must be the rows."
            )
        if first.dtype.kind != "f":
            return bool((first != again).any())
        # A call often computes in single precision, whatever type it returns.
        rounding = max(np.finfo(first.dtype).eps, 2.0**-23) ** 0.5
        tolerance = rounding * np.ptp(seen.values) + rounding**2 * 64 * abs(first).max()
        return bool(abs(first - again).max() > tolerance)

    if differs(np.arange(len(some))):
        raise ModelError(
            "The model is random: it gives the same rows other outputs each time, so it has no "
            "one answer to explain. Switch off its dropout, noise or sampling, or fix its seed."
        )
    if differs(np.arange(len(some))[::-1][:3]):
        raise ModelError(
            "The model's output for a row depends on the other rows that it is given, as with "
            "fit_transform or subtracting rows.mean(), so one row has no answer of its own. Use "
            "the statistics that were learned in training."
        )
