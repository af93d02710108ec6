"""Give a graph's nodes their words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.graph.arguments import OUTCOME, ArgumentGraph, Node, Term, leading
from sparx_widgets.graph.folding import fold
from sparx_widgets.inputs.base import Input, Part
from sparx_widgets.inputs.tabular.schema import MISSING, Schema
from sparx_widgets.text.wording import Text, Wording, mention


@dataclass(frozen=True, eq=False)
class Debate(ArgumentGraph):
    """An argument graph whose nodes have their words."""

    claim: Text
    """What a support for the outcome is a support for."""
    input: Input
    say: Wording

    def name(self, node: Node) -> Text:
        """Return the node's short name as words that point at it."""
        return mention(node.short, node.id)

    def called(self, node: Node) -> Text:
        """Return "argument A", the claim, or a feature's label."""
        if node.kind == "argument":
            return self.say("argument.one", names=self.name(node))
        return self.claim if node.kind == "outcome" else self.name(node)

    def folded(self, order: Sequence[Sequence[str]] | None = None) -> "Debate":
        """Return what is drawn: minor nodes are lumped together, and counted."""

        def counted(node: Node, depth: int) -> Node:
            key = ("others.argument" if depth else "others.feature") + "s" * (len(node.members) > 1)
            label = str(self.say(key, count=len(node.members)))
            return replace(node, label=label, short=label)

        drawn = fold(self, order)
        layers = tuple(
            tuple(counted(n, depth) if n.id == f"others-{depth}" else n for n in layer)
            for depth, layer in enumerate(drawn.layers)
        )
        return replace(drawn, layers=layers)


def in_words(
    graph: ArgumentGraph, shown: Input, say: Wording, claim: Text, labels: Mapping[str, str]
) -> Debate:
    """Name the input's parts, and each argument after what drives it.

    ``labels`` has the outcome's name, those of other special nodes, and the user's own.
    """
    parts = {part.id: part for part in shown.parts}

    def named(node: Node) -> Node:
        if node.id in parts:
            return _of_part(node, parts[node.id], say)
        label = labels.get(node.id, "")
        if node.kind != "argument":
            return replace(node, label=label, short=label)
        short = str(say("argument.renamed", id=node.id, name=label)) if label else node.id
        return replace(node, label=label, short=short, name=label)

    first = {node.id: named(node) for node in graph.layers[0]}

    def phrased(term: Term) -> Term:
        node = first[term.node]
        if term.level != node.level:
            node = _of_part(replace(node, level=term.level), parts[node.id], say)
        return Term(term.node, term.value, term.level, node.label)

    def driven(node: Node) -> Node:
        drivers = tuple(map(phrased, node.drivers))
        return replace(node, drivers=drivers, label=node.label or _after(drivers[:2], say))

    later = (tuple(driven(named(node)) for node in layer) for layer in graph.layers[1:])
    layers = (tuple(first.values()), *later)
    return Debate(layers, graph.edges, graph.signs, graph.routes, graph.local, claim, shown, say)


def claim_for(say: Wording, name: str, *, regression: bool, drawn: bool = True) -> Text:
    """Return what a support for an output is a support for. It points at one that is ``drawn``."""
    key = "claim.value" if regression else "claim.class"
    return say(key, name=mention(name, OUTCOME if drawn else None))


def _of_part(node: Node, part: Part, say: Wording) -> Node:
    value = part.value if node.level is None else part.levels[node.level]
    if part.value == MISSING:
        value = str(say("feature.filled" if part.filled else "feature.missing", value=part.filled))
    if value is not None:
        label = str(say("feature.value", name=part.name, value=value))
    else:
        label = str(say("feature.higher", name=part.name)) if part.ordered else part.name
    emphasis = value if value and label.endswith(value) else ""
    return replace(
        node, label=label, short=label, name=part.name, emphasis=emphasis, picture=part.picture
    )


def _after(drivers: Sequence[Term], say: Wording) -> str:
    sides = {
        side: say.listing([mention(term.phrase, None) for term in leading(drivers, sign)])
        for side, sign in (("supports", 1), ("attacks", -1))
    }
    keys = {(True, False): "for", (True, True): "mixed", (False, True): "against"}
    key = keys.get((bool(sides["supports"]), bool(sides["attacks"])), "none")
    return str(say(f"name.{key}", **sides))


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
