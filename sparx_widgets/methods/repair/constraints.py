"""What a copy must meet beside its goals: a direction in a feature, or the labels of some cases.

Each is a penalty on some extra rows, whose weight grows for as long as it is not met. The copy is
thus pushed no harder than it must be.
"""

from typing import Protocol

import numpy as np
from scipy.special import huber, logit

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.repair.comparison import MOVED
from sparx_widgets.methods.repair.directions import NOTICED
from sparx_widgets.methods.repair.rejections import Direction
from sparx_widgets.neurons.head import Head

_CURVES_PER_STEP = 32
_CURVES_CHECKED = 256
_CURVE_WEIGHTS = 0.3, 30.0
"""The first weight of a direction, and the highest."""
_STILL_AGAINST = 0.002
"""A direction's weight grows while over this share of the curves go noticeably against it."""
_CASES_PER_STEP = 128
_CASE_WEIGHTS = 2e-4, 0.05
"""The same for one case. All the rows that should stay as they are weigh 1 together."""
_GROWTH = 1.4
_MARGIN = 0.7
"""A case is pushed until its label leads by this much, in log-odds."""
_LARGEST_PUSH = 2.0


class Constraint(Protocol):
    """A penalty. It takes logits as the user's own call gives them."""

    checked: Indices
    """The rows on which it is checked."""

    def draw(self, rng: np.random.Generator) -> Indices:
        """Return the rows of one step of training."""

    def slopes(self, rows: Indices, logits: Array) -> Array:
        """Return the gradient of the weighted penalty by the logits of those rows."""

    def penalty(self, logits: Array) -> float:
        """Return the weighted penalty, given the logits of the checked rows."""

    def is_met(self, logits: Array) -> bool:
        """Whether those logits leave nothing to do."""

    def tighten(self) -> None:
        """Raise the weight where the latest steps did not meet it."""


class KeepsDirection:
    """Penalises every step of a curve that goes the wrong way, by its size."""

    def __init__(self, direction: Direction, curves: Indices, head: Head, unit: float) -> None:
        """``curves`` has a line of rows for each case, in which the feature rises."""
        self._direction, self._curves, self._head, self._unit = direction, curves, head, unit
        self._weight, self._against = _CURVE_WEIGHTS[0], list[float]()
        self.checked = curves[:: len(curves) // _CURVES_CHECKED + 1].ravel()

    def draw(self, rng: np.random.Generator) -> Indices:
        return self._curves[rng.integers(len(self._curves), size=_CURVES_PER_STEP)].ravel()

    def _losses(self, logits: Array) -> Array:
        outputs = self._head(logits)[:, self._direction.target].reshape(-1, self._curves.shape[1])
        return np.maximum(-self._direction.sign * np.diff(outputs, axis=1), 0) / self._unit

    def slopes(self, rows: Indices, logits: Array) -> Array:
        losses = self._losses(logits)
        self._against.append(float((losses.sum(1) > NOTICED / 2).mean()))
        # A step that goes the wrong way is mended from both of its ends.
        by_output = np.diff(np.pad((losses > 0).astype(float), ((0, 0), (1, 1))), axis=1)
        by_output *= self._direction.sign * self._weight / len(losses)
        return by_output.reshape(-1, 1) * _output_slopes(self._head, logits, self._direction.target)

    def penalty(self, logits: Array) -> float:
        return self._weight * float(self._losses(logits).sum(1).mean())

    def is_met(self, logits: Array) -> bool:
        return bool(self._losses(logits).sum(1).max() <= NOTICED)

    def tighten(self) -> None:
        if np.mean(self._against) > _STILL_AGAINST:
            self._weight = min(self._weight * _GROWTH, _CURVE_WEIGHTS[1])
        self._against.clear()


def _output_slopes(head: Head, logits: Array, target: int) -> Array:
    """Return the slope of one output by each logit."""
    if head.kind == "regression":
        return np.eye(1, logits.shape[1], target)
    chances = head(logits)
    own = chances[:, [target]]
    if head.kind == "binary":
        return own * (1 - own) * (1 if target else -1)
    chosen = np.eye(1, logits.shape[1], target)
    return own * (chosen - chances) if head.kind == "softmax" else own * (1 - own) * chosen


class GivesLabels:
    """Penalises each case by the square of what its label lacks to be clearly the verdict."""

    def __init__(self, rows: Indices, outcomes: Array, head: Head, units: Array) -> None:
        """The ``rows`` follow each other, and should get these ``outcomes``."""
        self.checked, self._outcomes, self._head, self._units = rows, outcomes, head, units
        self._weights = np.full(len(rows), _CASE_WEIGHTS[0])
        self._unmet = np.zeros(len(rows), bool)

    def draw(self, rng: np.random.Generator) -> Indices:
        return rng.permutation(self.checked)[:_CASES_PER_STEP]

    def _gaps(self, places: Indices, logits: Array) -> Array:
        """Return how far each logit is too high. Among classes, only the label's rivals can be."""
        outcomes, head = self._outcomes[places], self._head
        if head.kind == "regression":
            return (logits - outcomes) / (MOVED * self._units) * _MARGIN / 2
        if head.kind != "softmax":
            sides = 2 * outcomes[:, int(head.exclusive) :] - 1
            return -sides * np.maximum(_MARGIN - sides * (logits - logit(head.threshold)), 0)
        if logits.shape[1] == 2:
            logits = logits - [0, logit(head.threshold)]
        own = (logits * outcomes).sum(1, keepdims=True)
        return np.maximum(logits - own + _MARGIN, 0) * (1 - outcomes)

    def slopes(self, rows: Indices, logits: Array) -> Array:
        places = rows - self.checked[0]
        pushes = self._gaps(places, logits).clip(-_LARGEST_PUSH, _LARGEST_PUSH)
        self._unmet[places] = abs(pushes).max(1) > _MARGIN / 2
        if self._head.kind == "softmax":
            pushes -= self._outcomes[places] * pushes.sum(1, keepdims=True)
        return self._weights[places, None] * len(self.checked) / len(rows) * pushes

    def penalty(self, logits: Array) -> float:
        gaps = self._gaps(np.arange(len(logits)), logits)
        return float(self._weights @ huber(_LARGEST_PUSH, gaps).sum(1))

    def is_met(self, logits: Array) -> bool:
        return bool(abs(self._gaps(np.arange(len(logits)), logits)).max() <= _MARGIN / 2)

    def tighten(self) -> None:
        grown = np.minimum(self._weights * _GROWTH, _CASE_WEIGHTS[1])
        self._weights = np.where(self._unmet, grown, self._weights)
