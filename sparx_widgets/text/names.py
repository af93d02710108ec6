"""Features as nodes: their labels, and what they add to the sums of arguments."""

from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.graph.arguments import Node, Term
from sparx_widgets.inputs.tabular.schema import MISSING, Case, Feature, Schema
from sparx_widgets.text.numbers import quantity
from sparx_widgets.text.wording import Wording


@dataclass(frozen=True, eq=False)
class Voice:
    """One feature in a debate."""

    node: Node
    effects: list[Array]
    """Its effect on each sum of each later layer."""
    terms: list[dict[int, Term]]
    """By later layer and row: a term to use where another level says more than the node's."""

    def term(self, layer: int, row: int) -> Term:
        """Return how this feature drives one argument."""
        usual = Term(
            self.node.id, self.node.label, float(self.effects[layer][row]), self.node.level
        )
        return self.terms[layer].get(row, usual)


def feature_id(position: int) -> str:
    """Return the node id of the feature at this position of the schema."""
    return f"feature-{position}"


def feature_position(node: str) -> int:
    """Return the position in the schema of the feature with this node id."""
    return int(node.removeprefix("feature-"))


def value_text(schema: Schema, case: Case, position: int, say: Wording) -> str:
    """Write a feature's value at the case in the user's units."""
    feature = schema.features[position]
    if feature.kind == "component":
        return quantity(case.encoded[feature.encoded[0]], feature.spread)
    own, filled = (
        code_text(feature, case.codes[position]),
        code_text(feature, case.filled[position]),
    )
    if own != MISSING:
        return own
    return str(say("feature.missing") if filled == MISSING else say("feature.filled", value=filled))


def code_text(feature: Feature, code: float) -> str:
    """Write the value that a code stands for."""
    if feature.kind == "category":
        return feature.levels[int(code)]
    return MISSING if np.isnan(code) else quantity(float(code), feature.spread)


def local_voices(
    schema: Schema, case: Case, reference: Array, reach: list[Array], say: Wording
) -> list[Voice]:
    """Give each feature its contribution at the case, measured from ``reference``."""
    shares = [effects * (case.encoded - reference) for effects in reach]
    voices = []
    for position, feature in enumerate(schema.features):
        if feature.encoded:
            node = _valued(position, feature, value_text(schema, case, position, say), say)
            effects = [share[:, feature.encoded].sum(1) for share in shares]
            voices.append(Voice(node, effects, [{} for _ in reach]))
    return voices


def global_voices(
    schema: Schema, reach: list[Array], importance: Array, say: Wording
) -> list[Voice]:
    """Give each feature the standard deviation of its contribution.

    The sign is that of a higher number, or of a category's most telling level.
    """
    voices = []
    for position, feature in enumerate(schema.features):
        if not feature.encoded:
            continue
        edges: list[Array] = [feature.profile @ effects[:, feature.encoded].T for effects in reach]
        edges = [push - feature.shares @ push for push in edges]
        sizes = [np.sqrt(feature.shares @ push**2) for push in edges]
        if feature.kind == "category":
            voices.append(_category_voice(position, feature, edges, sizes, importance, say))
        else:
            node = Node(
                feature_id(position),
                "feature",
                str(say("feature.higher", name=feature.name)),
                name=feature.name,
            )
            effects = [np.copysign(s, p[-1] - p[0]) for s, p in zip(sizes, edges, strict=True)]
            voices.append(Voice(node, effects, [{} for _ in reach]))
    return voices


def _category_voice(
    position: int,
    feature: Feature,
    edges: list[Array],
    sizes: list[Array],
    importance: Array,
    say: Wording,
) -> Voice:
    seen = np.intersect1d(np.flatnonzero(feature.shares), feature.common_levels).astype(int)
    if not len(seen):
        # No value is common enough to name, so the links show only how much the column matters.
        return Voice(
            Node(feature_id(position), "feature", feature.name, name=feature.name),
            sizes,
            [{} for _ in sizes],
        )
    odds = (
        feature.shares
        / np.maximum(1 - feature.shares, 1e-12)
        * np.isin(np.arange(len(feature.shares)), seen)
    )
    telling = [odds[:, None] * push**2 for push in edges]
    # Of two levels either tells as much; the later is "yes", 1 or True.
    level = int(seen[-1] if len(seen) <= 2 else seen[np.argmax(telling[0][seen] @ importance**2)])
    overall = edges[-1][seen, 0]
    best, worst = (feature.levels[seen[i]] for i in (overall.argmax(), overall.argmin()))
    node = _valued(position, feature, feature.levels[level], say)
    node = replace(node, level=level, extremes=(best, worst) if len(seen) > 2 else None)
    terms: list[dict[int, Term]] = []
    for push, size, told in zip(edges, sizes, telling, strict=True):
        terms.append({})
        for row in np.flatnonzero(told[level] < told.max(0) / 3).tolist():
            other = int(told[:, row].argmax())
            phrase = str(say("feature.value", name=feature.name, value=feature.levels[other]))
            terms[-1][row] = Term(
                node.id, phrase, float(np.copysign(size[row], push[other, row])), other
            )
    effects = [np.copysign(size, push[level]) for size, push in zip(sizes, edges, strict=True)]
    return Voice(node, effects, terms)


def _valued(position: int, feature: Feature, value: str, say: Wording) -> Node:
    label = str(say("feature.value", name=feature.name, value=value))
    emphasis = value if label.endswith(value) else ""
    return Node(feature_id(position), "feature", label, emphasis, name=feature.name)


def input_names(schema: Schema, say: Wording) -> list[str]:
    """Name each encoded input after its feature, and after its level if it stands for one."""
    names = [f"input {index}" for index in range(len(schema.reference))]
    for feature in schema.inputs:
        for part, index in enumerate(feature.encoded):
            names[index] = feature.name
            if len(feature.encoded) > 1:
                column = feature.profile[:, part]
                on = np.flatnonzero(column > column.min() + 1e-9)
                names[index] = (
                    str(say("feature.value", name=feature.name, value=feature.levels[on[0]]))
                    if len(on) == 1 and feature.levels
                    else f"{feature.name} [{part}]"
                )
    return names
