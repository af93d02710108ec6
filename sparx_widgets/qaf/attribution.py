"""What each argument and relation does to one argument's strength.

The two measures follow Yin, Potyka and Toni: *Argument Attribution Explanations in Quantitative
Bipolar Argumentation Frameworks* (ECAI 2023), and *Explaining Arguments' Strength: Unveiling the
Role of Attacks and Supports* (IJCAI 2024).
"""

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.qaf.framework import Framework

_VALUES_AT_ONCE = 2_000_000


def by_removal(framework: Framework, values: Array, about: int) -> Array:
    """Return how much of a strength is lost without each argument, and then without each relation.

    To remove an argument is to remove the relations that leave it.
    """
    strengths, (sources, targets) = framework._forward(values)[1], framework._ends
    count, carried = len(strengths), framework._weights * strengths[sources]
    total, changed = count + len(sources), []
    for part in np.array_split(np.arange(total), total * total // _VALUES_AT_ONCE + 1):
        # No cycle leads back to a source, so what it carries is the same without its relations.
        gone = (part[:, None] == sources) | (part[:, None] == count + np.arange(len(sources)))
        rows, relations = np.nonzero(gone)
        shifts = np.zeros((len(part), count))
        shifts[rows, targets[relations]] = -carried[relations]
        changed.append(framework._forward(np.tile(values, (len(part), 1)), shifts)[1][:, about])
    return strengths[about] - np.concatenate(changed)


def by_gradient(framework: Framework, values: Array, about: int) -> Array:
    """Return a strength's gradient by each base score, and then by each weight."""
    sums, strengths = framework._forward(values)
    start = np.eye(1, len(sums), about)[0]
    by_scores, by_sums = framework._backward(sums, start, 0 * start)
    for influence, own in framework._groups:
        slopes = np.diag(
            [influence.backward(framework._biases[own], each) for each in np.eye(len(own))]
        )
        # Where the function is flat at the bias, as ReLU is below zero, the bias stands in.
        by_scores[own] = by_sums[own] / np.where(slopes == 0, 1, slopes)
    sources, targets = framework._ends
    return np.concatenate([by_scores, by_sums[targets] * strengths[sources]])
