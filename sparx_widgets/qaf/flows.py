"""Decide which reasons and flows the first view draws. The rest are counted as remainders."""

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask

MOST_REASONS = 7
_SLIGHT = 0.04
"""A reason below this share of the strongest needs no row."""
_MAIN = 0.3
"""A flow is drawn if it has this share of those that go the reason's way."""


def main_sides(effects: Array) -> list[int]:
    """Return the strongest feature for the verdict and the strongest against, if there are such."""
    return [int((effects * side).argmax()) for side in (1, -1) if (effects * side > 1e-12).any()]


def shown_reasons(effects: Array) -> Indices:
    """Return the features that get a row, strongest first. Each side's strongest is among them."""
    order = np.argsort(-abs(effects), kind="stable")
    strong = int(np.sum(abs(effects) > _SLIGHT * abs(effects).max(initial=0)))
    shown = order[: np.clip(strong, 4, MOST_REASONS)].tolist()
    shown += [index for index in main_sides(effects) if index not in shown]
    # A remainder of one feature would save nothing.
    return order if len(order) <= len(shown) + 1 else order[np.isin(order, shown)]


def main_flows(flows: Array) -> Mask:
    """Return which of features × groups are drawn: each effect's main ways, in its direction."""
    along = np.maximum(flows * np.sign(flows.sum(1, keepdims=True)), 0)
    largest = along == along.max(1, keepdims=True)
    return (along > 0) & (largest | (along >= _MAIN * along.sum(1, keepdims=True)))


def group_heights(flows: Array) -> Array:
    """Return how far down each group's lines start. The strongest reason's side is on top."""
    effects = flows.sum(1)
    shown = shown_reasons(effects)
    rows = shown[np.argsort(effects[shown] * effects[shown[0]] < 0, kind="stable")]
    lines = (abs(flows) * main_flows(flows))[rows] ** 2
    return np.arange(len(rows)) @ lines / np.maximum(lines.sum(0), 1e-300)
