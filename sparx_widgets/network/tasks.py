"""What a network's outputs mean: classes, labels or quantities."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.head import Head

_RECONSTRUCTED = 0.5
"""The largest squared error of a reconstruction, as a share of the variance of the inputs."""
_TOGETHER = 0.5
"""The correlation from which two neighbouring outputs may be steps of one forecast."""
_DECISIVE = 2.2
"""A trained classifier gives its favourite class at least this many times 1 / classes."""


def read_head(
    outputs: int, link: Activation, normalised: bool, task: str | None
) -> tuple[Head, bool]:
    """Read the outputs as ``task`` asks, or as the last function of the network suggests.

    Return also whether that is a guess, as it is for raw outputs without a ``task``.
    """
    if normalised:
        if task not in (None, "classification") or outputs == 1:
            raise OptionError(
                f"The network ends in a softmax over {outputs} unit(s), which can only be read "
                "as task='classification' with two or more classes."
            )
        return Head("softmax"), False
    if task == "regression" or (task is None and link.name not in ("identity", "logistic")):
        return Head("regression", link), False
    if link.name not in ("identity", "logistic"):
        raise OptionError(
            f"The network ends in {link.name}, which gives no probabilities. Use "
            "task='regression', or pass the network without that last function."
        )
    if link.name == "logistic":
        if task == "classification" and outputs > 1:
            raise OptionError(
                "The network ends in one sigmoid per output, so its classes do not compete. Use "
                "task='multilabel', or pass the network without the sigmoid."
            )
        return Head("binary" if outputs == 1 and task != "multilabel" else "multilabel"), False
    if task == "multilabel":
        return Head("multilabel"), False
    if task == "classification":
        return Head("binary" if outputs == 1 else "softmax"), False
    return Head("regression" if outputs == 1 else "softmax"), True


@dataclass(frozen=True)
class Reading:
    """How raw outputs are read, with the sentence that says so."""

    task: str
    note: str
    guessed: bool = False


@dataclass(frozen=True, eq=False)
class Clues:
    """The user's arguments that hint at what raw outputs mean."""

    labels: np.ndarray | None = None
    """The labels of the data, or of some of its rows, as a matrix."""
    class_names: Any = None
    threshold: bool = False
    sequence: bool = False
    """Whether the rows are windows of steps, from which a network often forecasts several more."""

    def reading(
        self, logits: Array, shape: tuple[int, ...], *, autoencoder: bool = False
    ) -> Reading:
        """Read raw outputs of this ``shape`` by the labels, or else by their own form.

        ``logits`` are those of some rows.
        """
        count = logits.shape[1]
        if count == 1:
            return self._of_one_output()
        raw = f"The model's {count} raw outputs are read as"
        other = "If they are not, pass task='{}' or task='{}'.".format
        if (told := self._told_by_labels(count)) == "multilabel":
            why = "since a row of labels can have several or none"
            return Reading(told, f"{raw} the logits of separate labels, {why}.")
        if told == "regression":
            return Reading(told, f"{raw} quantities, like the labels.")
        classes = f"{raw} class logits. {other('regression', 'multilabel')}"
        if told:
            return Reading(told, classes)
        quantities = other("classification", "multilabel")
        # A classifier that ends in a convolution gives classes × 1 × 1.
        if sum(size > 1 for size in shape) > 1 or shape[-2:] == (count, 1):
            sides = " × ".join(map(str, shape))
            return Reading("regression", f"{raw} quantities, by their shape, {sides}. {quantities}")
        forecast = self.sequence and _move_together(logits)
        if self.class_names is None and (autoencoder or forecast):
            why = f"since it looks like {'a forecast' if forecast else 'an autoencoder'}"
            return Reading("regression", f"{raw} quantities, {why}. {quantities}", guessed=True)
        return Reading("classification", classes, guessed=True)

    def _of_one_output(self) -> Reading:
        raw, names, labels = (
            "The model's single raw output is read as",
            self.class_names,
            self.labels,
        )
        if names is not None:
            two = isinstance(names, Sized) and not isinstance(names, str) and len(names) == 2
        else:
            two = labels is not None and (set(labels.flat) == {0, 1} or len(words_in(labels)) == 2)
        if two or self.threshold:
            way_out = "If it is a quantity, pass task='regression'."
            return Reading("classification", f"{raw} the logit of the second class. {way_out}")
        note = f"{raw} a quantity. If it is a logit, pass task='classification'."
        return Reading("regression", note, guessed=labels is None)

    def _told_by_labels(self, count: int) -> str | None:
        if (labels := self.labels) is None:
            return None
        if labels.dtype.kind not in "biuf":
            return "classification"
        if labels.shape[1] != count:
            return "regression" if (labels % 1).any() else "classification"
        if np.isin(labels, (0, 1)).all():
            return "classification" if (labels.sum(1) == 1).all() else "multilabel"
        shares = labels.min() >= 0 and np.allclose(labels.sum(1), 1, atol=1e-4)
        return "classification" if shares else "regression"


def words_in(labels: np.ndarray | None) -> list[str]:
    """Return the distinct labels if they are strings, in the sorted order that encoders use."""
    one_column = labels is not None and labels.shape[1] == 1
    distinct = pd.unique(labels[:, 0]) if labels is not None and one_column else []
    return sorted(map(str, distinct)) if all(isinstance(each, str) for each in distinct) else []


def _move_together(logits: Array) -> bool:
    """Whether each output rises and falls with the next, as the steps of a forecast do.

    The logits of classes compete, so at least some of them move against each other.
    """
    centred = logits - logits.mean(0)
    sizes = np.linalg.norm(centred, axis=0)
    together = (centred[:, 1:] * centred[:, :-1]).sum(0)
    return len(logits) > 10 and bool((together > _TOGETHER * sizes[1:] * sizes[:-1]).all())


def reconstructs(network: BaseNetwork, rows: Array, logits: Array) -> bool:
    """Whether the network looks like an autoencoder.

    It must have an output for each input, and either reproduce its inputs or have a bottleneck.
    """
    count = network.n_logits
    if count != network.n_inputs or count < 3:
        return False
    narrow = network.layer != "output" and min(network.widths, default=count) < count
    error, variance = ((logits - rows) ** 2).mean(), rows.var(0).mean()
    if len(rows) > 10 and error < variance * (1 if narrow else _RECONSTRUCTED):
        return True
    # A classifier may have as many classes as inputs, but then it favours one for most rows.
    return narrow and np.median(network.head(logits).max(1)) < min(0.6, _DECISIVE / count)
