"""Decide what a model's outputs mean: classes, labels or quantities.

`read_outputs` does that for every kind of model. It goes by evidence alone: what the user says,
what the model's library declares, and what the outputs can be seen to be. Without evidence, the
outputs are shown as they are.
"""

from collections.abc import Hashable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, OptionError, listing
from sparx_widgets.models.outputs import Cutoff
from sparx_widgets.models.returned import Returned
from sparx_widgets.neurons.activations import IDENTITY, Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.readers.base import Ending

Gives = Literal[
    "unknown",
    "prediction",
    "scores",
    "quantities",
    "probabilities",
    "one against all",
    "classes",
    Ending,
]
"""What a call is known to return, or else how a network ends.

A "prediction" comes from the ``predict`` of an estimator of no known kind. "scores" only put cases
in order, as those of a ranker do, and so are not in the units of any label. "one against all"
are probabilities of which the highest wins, although they do not add up to 1.
"""
Form = Literal["quantities", "logits", "probabilities", "classes"]

_SMOOTHING = 0.02
"""The share of even odds that is mixed into probabilities that can be exactly 0 or 1."""
_UNDERFLOW = 1e-7
"""Beside probabilities this small, an exact 0 is put down to rounding."""
_LARGEST_LOGIT = 50
"""A single output that is usually larger than this is no logit."""
_AS_THEY_ARE = (
    "Nothing tells what the model’s outputs mean, so they are shown as they are. If they stand for "
    "classes, pass task='classification'."
)
_SEPARATE = (
    "The model gives each class a probability of its own, and picks the highest. They need not add "
    "up to 1, so they are shown as they are."
)
_VERDICTS = "The model gives a class and no probability, so its answer counts as 100% or 0%."
_SMOOTHED = "The model can give exactly 0% or 100%, so log-odds are those of 1% to 99%."


@dataclass(frozen=True)
class Declared:
    """What is known of a model's outputs before it has run."""

    gives: Gives = "unknown"
    task: str | None = None
    classes: tuple[Hashable, ...] | None = None
    names: tuple[str, ...] | None = None
    """What the model or its library calls the outputs."""
    threshold: float | None = None
    """The probability of the second class from which that is the verdict."""
    cutoff: Cutoff | None = None
    link: Activation = IDENTITY
    """The last function of a network."""
    head_name: str = ""
    """What the model's result calls these outputs, such as "logits"."""


@dataclass(frozen=True, eq=False)
class Clues:
    """The user's arguments that tell what outputs mean."""

    task: str | None = None
    labels: np.ndarray | None = None
    """The labels of the data, or of some of its rows, as a matrix."""
    class_names: Any = None
    threshold: float | None = None


@dataclass(frozen=True)
class Reading:
    """How a model's outputs are read."""

    head: Head
    form: Form
    """What the user's own call returns."""
    n_logits: int
    classes: tuple[Hashable, ...] | None
    names: tuple[str, ...] | None
    notes: tuple[str, ...] = ()
    """What the screen must say of this reading."""
    raw: bool = False
    """Whether nothing told what the outputs mean."""
    scores: bool = False
    """Whether they are in units of their own, and so cannot be compared with labels."""
    cutoff: Cutoff | None = None


def read_outputs(seen: Returned, declared: Declared, clues: Clues) -> Reading:
    """Read the outputs that a model was ``seen`` to give for some rows."""
    limits.check_layers([seen.values.shape[1]])
    classes = declared.classes or seen.names
    task, note = _task(seen, declared, clues)
    form = _form(seen, declared.gives, task)
    if form == "classes":
        known = classes is not None and len(classes) > 1
        classes, note = classes if known else _classes_seen(seen, clues), _VERDICTS
    values = seen.numbers(classes if form == "classes" else None)
    head = _head(task or "regression", form, values, declared)
    n_logits = 1 if head.kind == "binary" else values.shape[1]
    outputs = head.n_outputs(n_logits)
    notes = [note] if note else []
    if head.smoothing and form != "classes":
        notes.append(_SMOOTHED)
    as_given = form == "quantities"
    # The name of a score does not fit the classes that a user may make of it.
    names = None if declared.gives == "scores" and not as_given else declared.names
    scores = as_given and declared.gives in ("scores", "one against all")
    if scores and classes and len(classes) == outputs:
        names = tuple(f"score for {each}" for each in classes)
    return Reading(
        _with_threshold(head, outputs, None if form == "classes" else declared.threshold, clues),
        form,
        n_logits,
        classes if classes and len(classes) == outputs else None,
        _names(names, outputs),
        tuple(notes),
        raw=task is None,
        scores=scores,
        cutoff=declared.cutoff if as_given else None,
    )


def _task(seen: Returned, declared: Declared, clues: Clues) -> tuple[str | None, str]:
    """Return what the model does, or None if nothing tells, and a note on any assumption."""
    gives, count = declared.gives, seen.values.shape[1]
    if count == 1 and not seen.numeric:
        return "classification", ""
    if clues.task:
        return clues.task, ""
    values = seen.numbers()
    if declared.task == "regression":
        return "regression", ""
    if gives == "one against all":
        return None, _SEPARATE
    if gives in ("softmax", "log_softmax") or (gives == "classes" and count == 1):
        return "classification", ""
    if gives in ("sigmoid", "classes") or (gives == "probabilities" and _are_bounded(values)):
        compete = count == 1 or (gives == "probabilities" and _add_up(values))
        return "classification" if compete else "multilabel", ""
    if declared.task:
        return "classification" if count == 1 else declared.task, ""
    if gives in ("quantities", "activated") or (gives == "scores" and count == 1):
        return "regression", ""
    # A classifier with an objective of its own may return raw scores as its probabilities.
    if gives in ("scores", "probabilities"):
        return None, _AS_THEY_ARE
    if gives != "linear" and (_add_up(values) or _add_up(np.exp(values.clip(max=1)))):
        return "classification", ""
    told = (
        _told_of_one(seen, gives, clues) if count == 1 else _told_of_several(seen, declared, clues)
    )
    return told or (None, _AS_THEY_ARE)


def _told_of_one(seen: Returned, gives: Gives, clues: Clues) -> tuple[str, str] | None:
    """Return what the user's arguments say of a single raw output, if they say anything."""
    labels, names, values = clues.labels, clues.class_names, seen.numbers()
    picks = gives != "linear" and _are_whole(values)
    count = len(names) if isinstance(names, Sized) and not isinstance(names, str) else 1
    if names is not None:
        classes = count == 2 or (picks and (count > 2 or isinstance(names, Mapping)))
    elif labels is None:
        classes = False
    elif picks:
        classes = {*values.flat} <= {*labels.flat} and len({*labels.flat}) == 2
    else:
        two = {*labels.flat} == {0, 1} or len(words_in(labels)) == 2
        classes = two and gives != "prediction"
    if classes or clues.threshold is not None:
        what = "probability" if gives != "linear" and _are_bounded(values) else "logit"
        return "classification", (
            f"The model's single raw output is read as the {what} of the second class. If it is a "
            "quantity, pass task='regression'."
        )
    large = np.median(abs(values)) > _LARGEST_LOGIT
    return ("regression", "") if large or names is not None or labels is not None else None


def _told_of_several(seen: Returned, declared: Declared, clues: Clues) -> tuple[str, str] | None:
    """Return what the user's arguments, their shape or their name say of several raw outputs."""
    count = seen.values.shape[1]
    raw = f"The model's {count} raw outputs are read as"
    classes = f"{raw} classes. If they are not, pass task='regression' or task='multilabel'."
    if clues.labels is not None and declared.gives != "prediction":
        task = _task_of_labels(clues.labels, count)
        separate = f"{raw} separate labels, since a row of labels can have several or none."
        notes = {"multilabel": separate, "regression": f"{raw} quantities, like the labels."}
        return task, notes.get(task, classes)
    # A classifier that ends in a convolution gives classes × 1 × 1.
    if sum(size > 1 for size in seen.shape) > 1 or seen.shape[-2:] == (count, 1):
        return "regression", (
            f"{raw} quantities, by their shape, {' × '.join(map(str, seen.shape))}. If they are "
            "not, pass task='classification' or task='multilabel'."
        )
    named = clues.class_names is not None or declared.head_name == "logits"
    if named or (clues.threshold is not None and count == 2):
        return "classification", classes
    return None


def _task_of_labels(labels: np.ndarray, outputs: int) -> str:
    if labels.dtype.kind not in "biuf":
        return "classification"
    if labels.shape[1] != outputs:
        return "classification" if _are_whole(labels) else "regression"
    if np.isin(labels, (0, 1)).all():
        return "classification" if (labels.sum(1) == 1).all() else "multilabel"
    return "classification" if _add_up(labels) else "regression"


def _form(seen: Returned, gives: Gives, task: str | None) -> Form:
    """Return what the call's values are, now that the task is known."""
    if task in (None, "regression"):
        return "quantities"
    if gives in get_args(Ending):
        return "probabilities" if gives in ("sigmoid", "softmax") else "logits"
    single = seen.values.shape[1] == 1
    if single and task == "classification":
        picked = gives != "probabilities" and (not seen.numeric or _are_whole(seen.numbers()))
        if gives == "classes" or picked:
            return "classes"
    values = seen.numbers()
    if single or task == "multilabel":
        return "probabilities" if _are_bounded(values) else "logits"
    chances = gives in ("probabilities", "one against all") and _are_bounded(values)
    if chances and not _add_up(values):
        raise OptionError(
            "The model's probabilities do not add up to 1, so its classes do not compete. Use "
            "task='multilabel'."
        )
    return "probabilities" if _add_up(values) else "logits"


def _head(task: str, form: Form, values: Array, declared: Declared) -> Head:
    """Return the function that gives the outputs, or say why the model cannot do this task."""
    count, gives, link = values.shape[1], declared.gives, declared.link
    if gives in ("softmax", "log_softmax"):
        if task != "classification" or count == 1:
            raise OptionError(
                f"The network ends in a softmax over {count} unit(s), which can only be read "
                "as task='classification' with two or more classes."
            )
        return Head("softmax")
    if task == "regression":
        return Head("regression", link)
    if link.name not in ("identity", "logistic"):
        raise OptionError(
            f"The network ends in {link.name}, which gives no probabilities. Use "
            "task='regression', or pass the network without that last function."
        )
    if gives == "sigmoid" and task == "classification" and count > 1:
        raise OptionError(
            "The network ends in one sigmoid per output, so its classes do not compete. Use "
            "task='multilabel', or pass the network without the sigmoid."
        )
    certain = form != "logits" and gives != "sigmoid" and _can_be_certain(values)
    smoothing = _SMOOTHING if certain else 0.0
    if task == "multilabel":
        return Head("multilabel", smoothing=smoothing)
    two = count == 1 or (count == 2 and form != "logits")
    return Head("binary" if two else "softmax", smoothing=smoothing)


def _can_be_certain(chances: Array) -> bool:
    doubts = np.minimum(chances, 1 - chances)
    certain = doubts.min() <= 0 and doubts[doubts > 0].min(initial=1) > _UNDERFLOW
    # Round shares are those of votes, which may be unanimous for other rows than these.
    return bool(certain or abs(chances - chances.round(3)).max() < 1e-12)


def _with_threshold(head: Head, outputs: int, own: float | None, clues: Clues) -> Head:
    """Return the head with the user's threshold, or else the model's ``own``."""
    applies = head.kind == "multilabel" or (head.exclusive and outputs == 2)
    if clues.threshold is not None and not applies:
        what = f"{outputs} classes" if head.exclusive else "a regression"
        raise OptionError(f"threshold is for two classes or for labels, not for {what}.")
    threshold = own if clues.threshold is None else clues.threshold
    return head.with_threshold(threshold) if applies and threshold is not None else head


def _names(names: tuple[str, ...] | None, outputs: int) -> tuple[str, ...] | None:
    """Return the model's own names if they fit. One name for two classes also gets "not …"."""
    if names is not None and len(names) == 1 and outputs == 2:
        return f"not {names[0]}", names[0]
    return names if names is not None and len(names) == outputs else None


def _classes_seen(seen: Returned, clues: Clues) -> tuple[Hashable, ...]:
    """Return the classes that a model was seen to pick, and those that the user knows of."""
    if seen.values.dtype.kind == "b":
        return False, True
    picked = seen.values[:, 0].astype(int) if seen.numeric else seen.values[:, 0]
    found, names = set(picked.tolist()), clues.class_names
    if isinstance(names, dict) or (np.ndim(names) and found <= set(names)):
        found |= set(names)
    elif np.ndim(names) and found <= set(range(len(names))):
        found = set(range(len(names)))
    elif clues.labels is not None and found & set(clues.labels[:, 0].tolist()):
        found |= set(clues.labels[:, 0].tolist())
    if found <= {0, 1}:
        found = {0, 1}
    if len(found) < 2:
        raise ModelError(
            f"The model answers {listing(found)} for every row, so its other classes are unknown. "
            "Name all of them with class_names, or pass data= on which it gives others too."
        )
    limits.check_layers([len(found)])
    return tuple(sorted(found, key=lambda each: (isinstance(each, str), each)))


def words_in(labels: np.ndarray | None) -> list[str]:
    """Return the distinct labels if they are strings, in the sorted order that encoders use."""
    one_column = labels is not None and labels.shape[1] == 1
    distinct = pd.unique(labels[:, 0]) if labels is not None and one_column else []
    return sorted(map(str, distinct)) if all(isinstance(each, str) for each in distinct) else []


def _are_bounded(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1 + 1e-6)


def _are_whole(values: Array) -> bool:
    return not (values % 1).any()


def _add_up(values: Array) -> bool:
    """Whether each row is the probabilities of several classes."""
    several = values.shape[1] > 1
    return several and _are_bounded(values) and np.allclose(values.sum(1), 1, atol=1e-3)
