"""Give a graph's nodes their words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sparx_widgets.data.parts import Input, Part
from sparx_widgets.data.privacy import shown_levels
from sparx_widgets.data.schema import MISSING, Case, Schema
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Text, Wording, mention
from sparx_widgets.qaf.folding import fold
from sparx_widgets.qaf.graph import ArgumentGraph, leading
from sparx_widgets.qaf.nodes import (
    OUTCOME,
    ArgumentNode,
    FeatureNode,
    GroupNode,
    Node,
    OutcomeNode,
    PictureNode,
    RuleNode,
    Term,
)


@dataclass(frozen=True, eq=False)
class Debate(ArgumentGraph):
    """An argument graph whose nodes have their words."""

    claim: Text
    """What a support for the outcome is a support for."""
    input: Input
    say: Wording
    unit: Unit
    """That of its edges."""
    effect_unit: Unit
    """That of its `effects`, which may be the model's own where the edges are not."""
    baseline: Text = field(default_factory=Text)
    """Says what its numbers are measured from, or whose they are."""
    source: str = ""
    """Whose numbers the edges are, where there is a choice: the "model"'s or the "graph"'s."""
    direction: int = 1
    """−1 where the outcome is a value that went down, whose reasons are those that lower it."""
    compared_otherwise: Text = field(default_factory=Text)
    """Names the baseline of the `effects`, if the user chose one that the edges do not have."""
    activities: Mapping[str, Text] = field(default_factory=dict)
    """Says when each argument is active, by its id, if that was searched for."""

    def effect(self, term: Term, *, named: bool = True) -> str:
        """Write one of the `effects`."""
        return self.effect_unit(term.value, named=named, sided=term.sided or term.value < 0)

    def name(self, node: Node) -> Text:
        """Return the node's name as words that point at it."""
        return mention(node.in_a_sentence, node.id)

    def called(self, node: Node) -> Text:
        """Return "argument A", the claim, or a feature's label."""
        if isinstance(node, ArgumentNode):
            return self.say("argument.one", names=self.name(node))
        if isinstance(node, RuleNode):
            return self.say("rule.named", name=self.name(node))
        if isinstance(node, GroupNode):
            return self.say("group.named", name=self.name(node), id=node.id)
        return self.claim if isinstance(node, OutcomeNode) else self.name(node)

    def with_value(self, value: str) -> "Debate":
        """Return the debate with its outcome's value in words."""
        return replace(self, layers=(*self.layers[:-1], (replace(self.outcome, amount=value),)))

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        """Return the debate with a change made to each node."""
        return replace(self, layers=tuple(tuple(map(change, layer)) for layer in self.layers))

    def lump_label(self, depth: int, count: int) -> str:
        """Return what so many minor nodes of a layer are called together."""
        keys = ("others.feature", "others.features")
        keys = ("others.argument", "others.arguments") if depth else keys
        return str(self.say(keys[count > 1], count=count))

    def folded(self, order: Sequence[Sequence[str]] | None = None) -> "Debate":
        """Return what is drawn: minor nodes are lumped together, and counted."""

        def counted(node: Node, depth: int) -> Node:
            label = self.lump_label(depth, len(node.members))
            return replace(node, label=label, short=label)

        drawn = fold(self, order)
        layers = tuple(
            tuple(counted(n, depth) if n.id == f"others-{depth}" else n for n in layer)
            for depth, layer in enumerate(drawn.layers)
        )
        return replace(drawn, layers=layers)


def in_words(
    graph: ArgumentGraph,
    shown: Input,
    say: Wording,
    claim: Text,
    labels: Mapping[str, str],
    checked: Mapping[str, str] = {},
) -> Debate:
    """Name the input's parts, and each argument after its conditions or else its supporters.

    ``labels`` has the outcome's name, those of other special nodes, and the user's own. ``checked``
    has the conditions under which an argument is active, or nothing if none were found.
    """
    parts = {part.id: part for part in shown.parts}

    def named(node: Node) -> Node:
        if node.id in parts:
            return _of_part(node, parts[node.id], say)
        label = labels.get(node.id, "")
        if not isinstance(node, ArgumentNode):
            return replace(node, label=label, short=label)
        short = str(say("argument.renamed", id=node.id, name=label)) if label else node.id
        return replace(node, label=label, short=short, name=label)

    first = {node.id: named(node) for node in graph.layers[0]}

    def phrased(term: Term) -> Term:
        node = first[term.node]
        if isinstance(node, FeatureNode) and term.level != node.level:
            node = _of_part(replace(node, level=term.level), parts[node.id], say)
        return term._replace(phrase=node.label if term.sided else node.name)

    def brief(term: Term) -> Term:
        name = first[term.node].name
        if graph.local:
            # The picture has each feature's value beside it, so a name can do without.
            return term._replace(phrase=name or term.phrase)
        if term.value < 0 and term.node in parts and parts[term.node].ordered:
            key = "feature.earlier" if parts[term.node].date else "feature.lower"
            return Term(term.node, -term.value, None, str(say(key, name=name)))
        return term._replace(phrase=str(say("name.overall", label=term.phrase, name=name)))

    def driven(node: Node) -> Node:
        node = replace(node, drivers=tuple(map(phrased, node.drivers)))
        if node.label or not isinstance(node, ArgumentNode):
            return node
        if label := checked.get(node.id, ""):
            return _with_name(node, label, say)
        if node.id not in checked:
            supporters = leading(list(map(brief, node.drivers[:3])), 1, 2)
        else:
            # The features were searched in vain. In a later layer, earlier arguments may still do.
            later = graph.place(node.id)[0] > 1
            supporters = leading(graph.incoming(node.id), 1, 2) if later else []
            supporters = [term._replace(phrase=term.node) for term in supporters]
        if not supporters:
            varies = any(abs(term.value) > 1e-12 for term in node.drivers)
            return replace(node, label=str(say("name.several" if varies else "name.none")))
        names = say.listing([say("name.term", name=term.phrase) for term in supporters])
        node = replace(node, named_after=tuple(term.node for term in supporters))
        return _with_name(node, str(say("name.raised", supports=names)), say)

    later = [tuple(driven(named(node)) for node in layer) for layer in graph.layers[1:]]
    layers = (tuple(first.values()), *later)
    reasons = None if graph.reasons is None else tuple(map(phrased, graph.reasons))
    numbers = graph.edges, graph.signs, graph.routes, graph.local
    return Debate(layers, *numbers, claim, shown, say, Unit(say), Unit(say), reasons=reasons)


def _with_name(node: ArgumentNode, label: str, say: Wording) -> Node:
    return replace(node, label=label, prose=str(say("argument.named", id=node.id, name=label)))


def claim_for(say: Wording, name: str, *, regression: bool, drawn: bool = True) -> Text:
    """Return what a support for an output is a support for. It points at one that is ``drawn``."""
    key = "claim.value" if regression else "claim.class"
    return say(key, name=mention(name, OUTCOME if drawn else None))


def part_label(part: Part, say: Wording, level: int | None = None) -> str:
    """Return "age = 28", or across all cases "higher age" or the name with a ``level``."""
    if (value := _value(part, say, level)) is not None:
        return str(say("feature.value", name=part.name, value=value))
    if part.region and not part.ordered:
        return str(say("feature.region", name=part.name))
    key = "feature.later" if part.date else "feature.higher"
    return str(say(key, name=part.name)) if part.ordered else part.name


def _value(part: Part, say: Wording, level: int | None) -> str | None:
    if part.value == MISSING:
        return str(say("feature.filled" if part.filled else "feature.missing", value=part.filled))
    return part.value if level is None else part.levels[level]


def _of_part(node: Node, part: Part, say: Wording) -> Node:
    level = node.level if isinstance(node, FeatureNode) else None
    label, value = part_label(part, say, level), _value(part, say, level)
    node = replace(node, label=label, short=label, name=part.name)
    if isinstance(node, PictureNode):
        return replace(node, picture=part.picture)
    assert isinstance(node, FeatureNode)
    return replace(node, emphasis=value if value and label.endswith(value) else "")


def input_names(schema: Schema, case: Case | None, say: Wording) -> list[str]:
    """Name each encoded input after its feature, and after its level if it stands for one."""
    names = [f"input {index}" for index in range(len(schema.reference))]
    for position, feature in enumerate(schema.features):
        shown = shown_levels(feature, position, [case])
        for part, index in enumerate(feature.encoded):
            names[index] = feature.name
            if len(feature.encoded) > 1:
                # A level that the data lacks has only zeros, which say nothing of its input.
                column, seen = feature.profile[:, part], abs(feature.profile).max(1) > 1e-9
                on = np.flatnonzero(seen & (column > column[seen].min(initial=np.inf) + 1e-9))
                names[index] = (
                    str(say("feature.value", name=feature.name, value=feature.levels[on[0]]))
                    if len(on) == 1 and on[0] in shown
                    else f"{feature.name} [{part}]"
                )
    return names
