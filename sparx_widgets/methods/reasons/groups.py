"""Group the first layer's neurons by the features that they read, whatever the sign.

Opposed neurons then cancel inside a group, and no feature is both large for and large against.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.qaf.flows import group_heights, main_flows, shown_reasons

MOST_GROUPS = 5
VISIBLE = 0.02
"""The share from which a remainder gets a card."""
LARGE = 0.25
"""The share from which it gets a warning."""
_ALIKE = 0.75
"""Two groups whose flows have a higher cosine tell the same story."""
_SLIGHT = 0.07
"""Each group must carry more than this share of all flows."""
_GROSS = 1.6
"""Flows that are this many times as large as the effects mostly cancel each other."""
_FIRSTS = 6
"""How many of the leading features may each start a group."""
_STEPS = 12
"""How many rounds k-means gets."""


@dataclass(frozen=True, eq=False)
class Flows:
    """Each feature's effect, divided among groups of neurons. They are in drawing order."""

    values: Array
    """Features × groups."""
    groups: Indices
    """The group of each neuron of the first hidden layer, or of the traced one."""
    remainder: Array = field(default_factory=lambda: frozen([]))
    """What no group carries of each effect. Empty for an MLP, whose layers carry all."""

    @property
    def unrouted(self) -> float:
        """The remainder, as a share of all that flows."""
        rest = abs(self.remainder).sum()
        return float(rest / (rest + abs(self.values.sum(1)).sum())) if rest > 1e-12 else 0.0


def group_id(index: int) -> str:
    """Return the id of a group, which differs from those of the graph's arguments."""
    return f"G{index + 1}"


def group_flows(
    flows: Array, effects: Array, most: int, *, remainder: bool = False, rows: Array | None = None
) -> Flows:
    """Return as many groups as tell different things, given features × neurons.

    With a ``remainder``, that is the last column. ``rows`` sums features that are drawn as one.
    """
    # The flows come from fewer walks than the effects. What they miss goes where they are large.
    sizes = abs(flows) + (abs(flows).sum(1, keepdims=True) == 0)
    flows = flows + (effects - flows.sum(1))[:, None] * sizes / sizes.sum(1, keepdims=True)
    flows, rest = (flows[:, :-1], flows[:, -1]) if remainder else (flows, frozen([]))
    if Flows(flows, frozen([]), rest).unrouted >= VISIBLE:
        most = min(most, MOST_GROUPS - 1)
    whole, flows = flows, flows if rows is None else rows @ flows
    leading = np.argsort(-abs(flows).sum(1), kind="stable")[:_FIRSTS]
    shown = shown_reasons(flows.sum(1))
    best = np.zeros(flows.shape[1], dtype=np.intp)
    for count in range(min(most, MOST_GROUPS, len(leading)), 1, -1):
        tries = [_k_means(abs(flows), list(firsts)) for firsts in combinations(leading, count)]
        distinct = {labels.tobytes(): labels for labels in tries}.values()
        scored = [(_distinctness(_summed(flows, each, count), shown), each) for each in distinct]
        score, labels = max(scored, key=lambda pair: pair[0])
        if score > 0:
            best = labels
            break
    order = np.argsort(group_heights(_summed(flows, best, best.max() + 1)), kind="stable")
    values = _summed(whole, best, best.max() + 1)
    return Flows(frozen(values[:, order]), frozen(np.argsort(order)[best], np.intp), frozen(rest))


def _summed(flows: Array, labels: Indices, count: int) -> Array:
    return flows @ (labels[:, None] == np.arange(count))


def _k_means(sizes: Array, firsts: list[int]) -> Indices:
    """Cluster neurons by direction, weighted by size, from one feature for each cluster."""
    labels = sizes[firsts].argmax(0)
    for _ in range(_STEPS):
        centres = _summed(sizes, labels, len(firsts))
        centres /= np.maximum(np.linalg.norm(centres, axis=0), 1e-300)
        labels, before = (centres.T @ sizes).argmax(0), labels
        if np.array_equal(labels, before):
            break
    return labels


def _distinctness(values: Array, shown: Indices) -> float:
    """Return how well these groups tell different things, or 0 if they would be no honest debate.

    Each must matter and lead with a feature of its own, also among the flows that are drawn. They
    must not mostly cancel each other, and should not cancel within.
    """
    sizes, count, effects = abs(values), values.shape[1], values.sum(1)
    gross = sizes.sum(0)
    if gross.min() <= _SLIGHT * gross.sum() or gross.sum() > _GROSS * abs(effects).sum():
        return 0.0
    drawn = values[shown] * main_flows(values[shown])
    if not drawn.any(0).all() or any(
        len(set(each.argmax(0))) < count for each in (sizes, abs(drawn))
    ):
        return 0.0
    directions = sizes / np.linalg.norm(sizes, axis=0)
    alike = (directions.T @ directions)[np.triu_indices(count, 1)].max()
    # A group's drawn flows must point the way that it does, or its name would mislead.
    if alike > _ALIKE or (drawn.sum(0) * values.sum(0) < 0).any():
        return 0.0
    return float((1 - alike) * (0.2 + abs(values.sum(0)).sum() / gross.sum()))
