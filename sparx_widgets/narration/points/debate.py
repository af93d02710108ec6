"""Give a graph's arguments and links their effects, and decide which of them are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import chain

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.edits import changed
from sparx_widgets.methods.reasons.rules import each_met
from sparx_widgets.methods.sparx.activity import Activity
from sparx_widgets.methods.sparx.effects import LayerEffects
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.effects import as_told
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.rules.conditions import condition_text, conditions_text
from sparx_widgets.qaf.flows import MOST_REASONS, shown_reasons
from sparx_widgets.qaf.graph import ranked, terms_of
from sparx_widgets.qaf.links import Link, links_of
from sparx_widgets.qaf.nodes import CardNode, Node, OthersNode, State, Term

MOST_CARDS = 5
"""How many arguments of a layer are drawn."""
DIRECTIONS: dict[State | None, int] = {"stronger": 1, "weaker": -1, "defeated": -1}
"""Which way an argument in each of these states has moved from its usual strength."""
_AS_USUAL = 0.25
"""An argument is as usual within this many standard deviations of its mean strength."""
_WEIGHTY = 0.15
"""One with this share of its layer's effects is never said to be as usual."""
_SLIGHT = 0.02
"""This share of that strength is allowed too, since a reference of one row has no spread."""
_DEFEATED = 0.05
"""It is defeated if it has under this share of its mean strength."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PointsDebate(Debate):
    """A debate whose edges are effects on the model's output. So an attack's may be positive."""

    relations: tuple[Array, ...]
    """For each edge, 1 for a support and −1 for an attack. Those of a lump have 0."""
    pushes: tuple[Array, ...]
    """For each edge into an argument, how far it moves that from its usual sum."""
    scores: Debate
    """The same graph with weight × strength on its edges."""

    def leading_reasons(self) -> list[str]:
        drawn = {node.id for node in self.features}
        return [term.node for term in self.effects if term.size > 1e-12 and term.node in drawn]

    def sources(self, node: Node, sign: int) -> list[Term]:
        """Return what makes an argument stronger than usual, or with −1 weaker.

        Across all cases, it is what supports or attacks it.
        """
        depth, index = self.place(node.id)
        signs = (self.pushes if self.local else self.relations)[depth - 1][index] * sign
        own = zip(self.layers[depth - 1], self.edges[depth - 1][index], signs, strict=True)
        return ranked(Term(n.id, float(v), None, n.short) for n, v, s in own if s > 1e-12)

    def causes(self, card: Node) -> list[Term]:
        """Return what puts an argument in its state, if that is not the usual one."""
        known = isinstance(card, CardNode) and DIRECTIONS.get(card.state)
        return self.sources(card, known) if known else []

    def needed_links(self) -> Iterator[tuple[str, str]]:
        last = [(node.id, self.outcome.id) for node in self.layers[-2]]
        causes = ((term.node, n.id) for n in self.nodes(1) for term in self.causes(n)[:1])
        return chain(last, causes)

    def targets(self, node: Node, sign: int) -> list[Term]:
        """Return the arguments that a node supports, or with −1 attacks."""
        depth, index = self.place(node.id)
        signs = self.relations[depth][:, index] * sign
        own = zip(self.layers[depth + 1], self.edges[depth][:, index], signs, strict=True)
        return ranked(Term(n.id, float(v), None, n.short) for n, v, s in own if s > 0)

    @property
    def cards(self) -> list[CardNode]:
        """The arguments that have a link to the outcome."""
        return [node for node in self.layers[-2] if isinstance(node, CardNode)]

    @property
    def change(self) -> float:
        """How far the model's output for the case is from the typical one."""
        return (self.outcome.strength or 0) - self.outcome.base


def in_points(scores: Debate, record: SparxRecord, reasons: Debate) -> PointsDebate:
    """Return a graph's whole debate in the unit of the ``reasons``, and with their outcome."""
    effects, unit, network = record.own_argument_effects, reasons.unit, record.graph.network
    assert effects is not None
    hidden = [
        tuple(_card(record, reasons, scores, node, own) for node in layer)
        for layer, own in zip(scores.layers[1:-1], effects.layers, strict=True)
    ]
    links, pushes = [e.links for e in effects.layers], [e.pushes for e in effects.layers]
    if (told := as_told(record, scores.say)) is not record:
        firsts = [feature.encoded[0] for feature in record.schema.inputs]
        regions = np.array([np.isin(firsts, each.encoded) for each in told.schema.inputs]).T
        links[0], pushes[0] = links[0] @ regions, pushes[0] @ regions
    edges = (*links, effects.layers[-1].effects[None])
    first = pushes[0] if scores.local else scores.edges[0]
    sides = np.array([card.side for card in hidden[-1]], float)
    relations = (np.sign(first), *map(np.sign, network.weights[1:-1]), sides[None])
    if scores.local:
        # In a cloud, a feature is as large as its link is wide.
        rows = zip(hidden[0], np.copysign(edges[0], first), strict=True)
        hidden[0] = tuple(
            replace(card, drivers=tuple(terms_of(scores.layers[0], row))) for card, row in rows
        )
    same = {each.name: getattr(scores, each.name) for each in fields(scores)}
    same |= {
        "layers": (scores.layers[0], *hidden, (reasons.outcome,)),
        "edges": edges,
        "routes": edges[0],
        "unit": unit,
        "baseline": reasons.baseline,
        "direction": reasons.direction,
    }
    if not scores.local:
        # A feature has the mean size that it has among the reasons, whichever level is drawn.
        sizes = (Term(t.node, t.size, None, t.phrase, sided=False) for t in scores.effects)
        same["reasons"] = tuple(sizes)
    return PointsDebate(**same, relations=relations, pushes=tuple(pushes), scores=scores)


def _card(
    record: SparxRecord, reasons: Debate, scores: Debate, node: Node, own: LayerEffects
) -> CardNode:
    depth, row = scores.place(node.id)
    conditions, say = record.activities.get(node.id, Activity()).conditions, scores.say
    met = [None] * len(conditions)
    if record.case and conditions:
        met = each_met(conditions, record.schema.features, record.case.codes[None])[0].tolist()
    lines = (str(condition_text(each, record.schema, say)) for each in conditions)
    same = {each.name: getattr(node, each.name) for each in fields(node)}
    effect = float(own.effects[row])
    side = int(scores.signs[row]) if depth == len(scores.layers) - 2 else 0
    state = None if node.strength is None else _state(node.strength, own, row)
    rounded = reasons.unit.rounded(effect)
    weighty = abs(effect) >= _WEIGHTY * abs(own.effects).sum() or not own.spread[row]
    if state == "usual" and rounded and weighty:
        # A reader cannot square "as usual" with a large effect, so a small move counts here.
        assert node.strength is not None
        state = _state(node.strength, own, row, within=0)
        if state == "usual" or side * DIRECTIONS[state] * rounded < 0:
            state = "unclear"
    opposed = side * DIRECTIONS.get(state, 0) * rounded < 0
    if opposed and record.head.exclusive and record.n_outputs > 2:
        # Among several classes, a side depends on the rival, and the effect has met them all.
        side = -side
    elif opposed:
        state = "unclear"
    # The checklist shows what is not met, and a sentence says the name once and then the id.
    same |= {"net": effect, "amount": reasons.unit(effect), "remark": "", "prose": ""}
    return CardNode(
        **same,
        side=side,
        state=state,
        gauge=None if node.strength is None else _gauge(node.strength, own, row),
        checklist=tuple(zip(lines, met, strict=True)),
        conditions=str(conditions_text(conditions, record.schema, say, whole=True)),
    )


def _state(strength: float, own: LayerEffects, row: int, within: float = _AS_USUAL) -> State:
    usual = float(own.usual[row])
    if own.low[row] >= 0 and 0 <= strength < _DEFEATED * usual:
        return "defeated"
    if abs(strength - usual) <= within * own.spread[row] + _SLIGHT * abs(usual):
        return "usual"
    return "stronger" if strength > usual else "weaker"


def _gauge(strength: float, own: LayerEffects, row: int) -> tuple[float, float]:
    usual = float(own.usual[row])
    ends = 0.0, strength, usual, float(own.low[row]), float(own.high[row])
    low, span = min(ends), max(ends) - min(ends) or 1.0
    return (strength - low) / span, (usual - low) / span


def drawn_part(whole: PointsDebate, record: SparxRecord) -> PointsDebate:
    """Return the main features and arguments, strongest first, with the others of each lumped."""
    shown = []
    for layer in whole.layers[1:]:
        effects = np.array([abs(node.net or 0) for node in layer])
        shown.append(np.argsort(-effects, kind="stable")[:MOST_CARDS])
    shown.insert(0, _rows(whole, record, [whole.layers[1][index] for index in shown[0]]))
    layers, members = zip(*(_lumped(whole, d, own) for d, own in enumerate(shown)), strict=True)
    # Features are lumped to keep their many links out of the picture.
    members[0][len(shown[0]) :] = 0

    def merged(matrices: tuple[Array, ...], *, lumps: bool) -> tuple[Array, ...]:
        rows = [
            m if lumps else m * (np.arange(len(m)) < len(s))[:, None]
            for m, s in zip(members, shown, strict=True)
        ]
        return tuple(rows[d + 1] @ each @ rows[d].T for d, each in enumerate(matrices))

    edges, relations = merged(whole.edges, lumps=True), merged(whole.relations, lumps=False)
    return replace(
        whole,
        layers=layers,
        edges=edges,
        routes=edges[0],
        signs=relations[-1][0],
        relations=relations,
        pushes=merged(whole.pushes, lumps=False),
    )


def _rows(whole: PointsDebate, record: SparxRecord, cards: list[Node]) -> Indices:
    """Return the main reasons, any edited feature, and that which puts each card in its state."""
    values = {term.node: term.value for term in whole.effects}
    effects = np.array([values[node.id] for node in whole.layers[0]])
    positions = np.array([node.position for node in whole.features])
    named = np.flatnonzero(positions != record.schema.lumped)
    main = named[shown_reasons(effects[named])].tolist()
    more = {whole.place(term.node)[1] for card in cards for term in whole.causes(card)[:1]}
    if record.case and record.unedited:
        edits = changed(record.unedited.codes, record.case.codes)[:MOST_REASONS]
        more |= set(np.flatnonzero(np.isin(positions, edits)).tolist())
    rest = [i for i in np.argsort(-abs(effects), kind="stable") if i in named and i not in main]
    # A lump of one feature would save nothing.
    whole_rest = len(effects) - len(more.union(main)) <= 1
    # The main reasons are drawn before the graph is fitted, and must keep their places.
    return np.array([*main, *(index for index in rest if whole_rest or index in more)], np.intp)


def _lumped(whole: PointsDebate, depth: int, shown: Indices) -> tuple[tuple[Node, ...], Array]:
    """Return the nodes to draw of one layer, and which of all its nodes each stands for."""
    layer, unit = whole.layers[depth], whole.unit
    nodes, members = [layer[index] for index in shown], np.eye(len(layer))[shown]
    if not (minor := [node for index, node in enumerate(layer) if index not in shown]):
        return tuple(nodes), members
    label = whole.lump_label(depth, len(minor))
    lump = OthersNode(
        f"others-{depth}", label=label, short=label, members=tuple(n.id for n in minor)
    )
    if whole.local:
        effects = {term.node: term.value for term in whole.effects}
        values = np.array([effects.get(node.id, node.net or 0) for node in layer])
        net = float(values.sum() - values[shown].sum())
        # The features add up to the whole change as they are printed, as among the reasons.
        rest = unit.rounded(values.sum()) - sum(map(unit.rounded, values[shown]))
        lump = replace(lump, net=net, amount=unit(net if depth else rest))
    return (*nodes, lump), np.vstack([members, 1 - members.sum(0)])


def uncaptured(drawn: PointsDebate) -> float:
    """Return what the last arguments, as they are printed, lack of the model's whole change."""
    unit = drawn.unit
    return unit.rounded(drawn.change) - sum(unit.rounded(n.net or 0) for n in drawn.layers[-2])


def links_in_points(drawn: PointsDebate) -> list[Link]:
    """Return the links, with widths on one scale."""
    largest = max(float(abs(each).max()) for each in drawn.edges) or 1.0

    def scaled(link: Link) -> Link:
        depth, column = drawn.place(link.source.id)
        relation = float(drawn.relations[depth][drawn.place(link.target.id)[1], column])
        return replace(link, width=abs(link.value) / largest, relation=relation)

    return sorted(map(scaled, links_of(drawn)), key=lambda link: link.width)
