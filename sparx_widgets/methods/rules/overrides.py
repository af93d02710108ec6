"""Tell a rule that overrides another column from a rule that needs it.

If all women over 55 are refused, their income no longer helps them. The score is then best fitted
by "over 55, female and a high income". But a high income is no condition: with a low one they are
refused just the same.
"""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.rules.sample import Parts, Sample, Term

_IDLE = 0.15
"""A condition is idle if it moves the output by under this share of what the others do."""


def without_idle_conditions(terms: Sequence[Term], sample: Sample, outputs: Array) -> list[Term]:
    """Drop a third condition where the mixes that fail only that one get the same output."""
    kept: list[Term] = []
    for term in terms:
        own = (_needed(term[0], sample, outputs),) if len(term[0]) > 2 else term
        columns, met = {part.column for part in own[0]}, sample.met(own[0])
        earlier = (other[0] for other in kept if {part.column for part in other[0]} == columns)
        if all(sample.met(parts)[met].mean() < 0.5 for parts in earlier if met.any()):
            kept.append(own)
    return kept


def _needed(parts: Parts, sample: Sample, outputs: Array) -> Parts:
    met, pairs = sample.met(parts), [parts[:i] + parts[i + 1 :] for i in range(len(parts))]
    near = [sample.met(pair) & ~met for pair in pairs]
    if not all(rows.any() for rows in (met, *near)):
        return parts
    moves = np.array([abs(outputs[met].mean() - outputs[rows].mean()) for rows in near])
    return pairs[moves.argmin()] if moves.min() < _IDLE * np.median(moves) else parts
