"""The last function of a model, and the two scales on which its outputs are explained.

One scale is the output itself, such as a probability. The other is the *score*: the log-odds of
that probability, or a regression's value.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit, exprel, softmax

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.neurons.activations import IDENTITY, LOGISTIC, Activation

HeadKind = Literal["softmax", "binary", "multilabel", "regression"]
_USUAL_SPREAD = 0.3
"""A regression is judged like a probability that has this standard deviation."""


@dataclass(frozen=True, eq=False)
class Head:
    """How the last layer's sums, the logits, become the model's outputs."""

    kind: HeadKind
    link: Activation = IDENTITY
    """The function on the outputs of a regression, or the calibration of one logit."""
    threshold: float = 0.5
    """The probability above which a label, or the second of two classes, is the verdict."""
    smoothing: float = 0.0
    """The share of even odds that is mixed into the probabilities before logits are taken.

    A forest can give exactly 0 or 1, which has no logit. The outputs have it taken out again.
    """

    def __call__(self, logits: Array) -> Array:
        """Return one probability per class or label, or the regression's values."""
        if self.kind == "regression":
            return self.link(logits)
        if self.kind == "softmax":
            # numpy is several times faster along a long axis than across a short one.
            chances = softmax(np.ascontiguousarray(logits.T), axis=0).T
        elif self.kind == "binary":
            logits = self.link(logits)
            chances = expit(np.concatenate([-logits, logits], axis=-1))
        else:
            chances = expit(logits)
        return self._unsmoothed(chances, logits.shape[-1])

    def smoothed(self, chances: Any, logits: int) -> Any:
        """Return the probabilities that the logits stand for, given how many logits there are."""
        return (1 - self.smoothing) * chances + self._floor(logits)

    def _unsmoothed(self, chances: Array, logits: int) -> Array:
        if not self.smoothing:
            return chances
        # Rounding gives back a tied vote as a tie.
        return ((chances - self._floor(logits)) / (1 - self.smoothing)).round(13).clip(0, 1)

    def _floor(self, logits: int) -> float:
        return self.smoothing / (logits if self.kind == "softmax" else 2)

    def n_outputs(self, logits: int) -> int:
        """Return how many outputs this many logits give."""
        return 2 if self.kind == "binary" else logits

    def unit(self, outputs: Array) -> float:
        """Return what counts as much in some values of an output as 1 does in a probability."""
        return float(outputs.std() / _USUAL_SPREAD or 1.0) if self.kind == "regression" else 1.0

    def with_threshold(self, threshold: float) -> "Head":
        """Return the head whose verdict turns at this probability."""
        return replace(self, threshold=float(threshold))

    def decisions(self, outputs: Array) -> Indices:
        """Return a classifier's answer for each row: its class, or whether each label applies."""
        if self.exclusive and outputs.shape[1] > 2:
            return outputs.argmax(1)[:, None]
        return (outputs[:, int(self.exclusive) :] > self.threshold).astype(np.intp)

    def verdict(self, outputs: Array) -> int:
        """Return the class that one row's outputs decide for, or else the largest output."""
        return int(self.decisions(outputs[None]).item() if self.exclusive else outputs.argmax())

    def needed(self, target: int) -> float | None:
        """Return the probability at which an output becomes the verdict, or None if that is 0.5."""
        if abs(self.threshold - 0.5) < 1e-6:
            return None
        return 1 - self.threshold if self.exclusive and target == 0 else self.threshold

    @property
    def calibrated(self) -> bool:
        """Whether a calibration is applied to the logit before the sigmoid."""
        return self.kind == "binary" and self.link.name != "identity"

    @property
    def exclusive(self) -> bool:
        """Whether the outputs are classes of which exactly one is picked."""
        return self.kind in ("softmax", "binary")

    def centred(self, logits: Array) -> Array:
        """Remove the common shift that a softmax ignores."""
        if self.kind != "softmax":
            return logits
        return logits - (logits @ np.full(logits.shape[-1], 1 / logits.shape[-1]))[..., None]

    @property
    def plain(self) -> "Head":
        """The head that gives the same outputs from logits that are already `linked`."""
        return replace(self, link=IDENTITY)

    def linked(self, logits: Array) -> Array:
        """Return the logits after any calibration, or a regression's values."""
        return logits if self.link.name == "identity" else self.link(logits)

    def scales(self, logits: Array, target: int) -> Array:
        """Return the target's output, and its score: the log-odds, or a regression's value."""
        logits = self.linked(logits.astype(float))
        if self.kind == "binary":
            score = logits[..., 0] * (1 if target else -1)
        elif self.kind == "softmax":
            score = logits[..., target] - _log_sum(np.delete(logits, target, axis=-1))
        else:
            score = logits[..., target]
        if self.kind == "regression":
            return np.stack([score, score])
        return np.stack([self._unsmoothed(expit(score), logits.shape[-1]), score])

    def slopes(self, logits: Array, target: int) -> tuple[Array, Array]:
        """Return each step's slope of the score by each logit, and of the output by the score.

        The logits are walks × rows × units, and a step leads from one row to the next.
        """
        slopes = np.zeros_like(logits[:, 1:])
        if self.kind == "binary":
            slopes += self.link.secant(logits) * (1 if target else -1)
        elif self.kind == "regression":
            slopes[..., target] = self.link.secant(logits)[..., target]
            return slopes, np.ones(slopes.shape[:2])
        else:
            if self.kind == "softmax":
                # The change in a log-sum-exp splits exactly among its terms, if each is weighted by
                # its logarithmic mean over the step.
                others = np.delete(logits, target, axis=-1)
                shares = np.exp(_log_mean(others) - _log_mean(_log_sum(others))[..., None])
                slopes -= np.insert(shares, target, 0, axis=-1)
            slopes[..., target] = 1
        return slopes, LOGISTIC.secant(self.scales(logits, target)[1]) / (1 - self.smoothing)


def _log_sum(logits: Array) -> Array:
    # numpy is several times faster along a long axis than across a short one.
    logits = np.ascontiguousarray(np.moveaxis(logits, -1, 0))
    top = logits.max(0)
    return top + np.log(np.exp(logits - top).sum(0))


def _log_mean(logs: Array) -> Array:
    """Return the logarithm of (u − v) / (ln u − ln v) for each two rows, given ln u and ln v."""
    before, after = logs[:, :-1], logs[:, 1:]
    return np.maximum(before, after) + np.log(exprel(-abs(after - before)))
