"""What a change should achieve."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import log_softmax, logit

from sparx_widgets.arrays import Array
from sparx_widgets.data.schema import Case
from sparx_widgets.errors import OptionError, quoted
from sparx_widgets.methods.reasons.record import ReasonsRecord

Nearby = Callable[[], tuple[Array, Array]]
"""Gives the mean and the standard deviation of each output around the case."""
_CLEAR = 0.001
"""The log-odds by which a verdict must have turned, so that no rounding can turn it back."""
_MARGIN = 0.41
"""The log-odds by which a suggestion should pass the threshold. From even odds, that is 60%."""
_SCORE_MARGIN = 0.1
"""The same for a detector's score, in standard deviations."""


@dataclass(frozen=True)
class Goal:
    """An output that is to win or lose, or to get above or below a ``value``."""

    kind: Literal["win", "lose", "above", "below"]
    output: int
    progress: Callable[[Array], Array]
    """From rows of logits to how far each is beyond the goal: positive where it is reached."""
    value: float = 0.0
    margin: float = 0.0
    """The progress that makes a suggestion more than a close call."""

    def reached(self, case: Case) -> bool:
        """Whether a case meets the goal, going by the model's own verdict."""
        if case.verdict is not None:
            return (case.verdict == self.output) == (self.kind == "win")
        return bool(self.progress(case.logits[None])[0] > 0)


def check_goal(record: ReasonsRecord, to: Any) -> None:
    """Refuse a class or a value that the model cannot aim for."""
    if to is None:
        return
    if record.head.exclusive:
        record.outputs.index(to)
    elif not record.regression:
        raise OptionError("For a multi-label model, choose the label with target, not to.")
    elif not isinstance(to, numbers.Real) or not np.isfinite(float(to)):
        raise OptionError(f"For a regression, to is the value to reach, not {quoted(to)}.")


def goal_of(record: ReasonsRecord, to: Any, nearby: Nearby, start: Case | None = None) -> Goal:
    """Return the goal of another class, a flipped label, or a value at or beyond ``to``.

    It is seen from the record's case, or from an earlier ``start`` of which that is an edit.
    """
    check_goal(record, to)
    if record.regression:
        return _value_goal(record, record.outputs_at(start)[record.target], to, nearby)
    return other_verdict(record, to, start)


def other_verdict(record: ReasonsRecord, to: Any = None, start: Case | None = None) -> Goal:
    """Return the goal of `goal_of` for a classifier."""
    target, head = record.target, record.head.plain
    now = record.outputs_at(start)[target]
    wanted = target if to is None else record.outputs.index(to)
    wins = (
        wanted == (start or record.require_case()).decision(head)
        if head.exclusive
        else now > head.threshold
    )
    if to is not None and wins and start is None:
        raise OptionError(f"{to!r} is already the verdict. Ask for another class.")
    wins = wins and to is None

    def lead(z: Array) -> Array:
        if head.exclusive and record.n_outputs > 2:
            scores = log_softmax(z, axis=1)
            margin = scores[:, wanted] - np.delete(scores, wanted, axis=1).max(1)
        else:
            needed = head.smoothed(head.needed(wanted) or 0.5, record.n_logits)
            margin = head.scales(z, wanted)[1] - logit(needed)
        return (-margin if wins else margin) - _CLEAR

    return Goal("lose" if wins else "win", wanted, lead, margin=_MARGIN - _CLEAR)


def _value_goal(record: ReasonsRecord, now: float, to: Any, nearby: Nearby) -> Goal:
    head, target = record.head.plain, record.target
    margin = 0.0
    if to is None and (cutoff := record.outputs.cutoff):
        to, margin = cutoff.value, _SCORE_MARGIN * float(nearby()[1][target])
    elif to is None:
        mean, spread = (float(each[target]) for each in nearby())
        to = now + (spread if now < mean else -spread)
        # A round figure, so that the goal that is stated is the one that is met.
        to = round(to, 1 - int(np.floor(np.log10(spread or 1.0))))
    value, sign = float(to), np.sign(float(to) - now)
    return Goal(
        "above" if sign > 0 else "below",
        target,
        lambda z: (head(z)[:, target] - value) * sign,
        value,
        margin,
    )
