"""What there is to say about each node of a debate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import amount, percent, signed
from sparx_widgets.narration.wording import Text, joined, mention
from sparx_widgets.qaf.graph import leading
from sparx_widgets.qaf.links import Link
from sparx_widgets.qaf.nodes import (
    OUTCOME,
    ArgumentNode,
    FeatureNode,
    GroupNode,
    Node,
    RuleNode,
    Term,
)


@dataclass(frozen=True)
class Step:
    """One step of a story.

    Attributes
    ----------
    title : str
        A heading of a few words.
    spans : Text
        The sentences, cut where words name a node. `text` has them as one string.
    about : str or None
        The id of the node that this step is about.
    nodes : tuple of str
        The ids of the nodes to highlight.
    view : str
        The picture that it speaks of: ``"reasons"``, ``"graph"``, or either if empty.
    """

    title: str
    spans: Text
    about: str | None
    nodes: tuple[str, ...]
    view: str = ""

    @property
    def text(self) -> str:
        """The sentences as plain text."""
        return str(self.spans)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Step({self.title!r}, {self.text!r})"


@dataclass(frozen=True)
class Answer:
    """A step for the screen, and the same as plain data."""

    step: Step
    data: dict[str, Any]
    table: tuple[tuple[str, ...], ...] = ()
    """A header and rows."""

    def plain(self) -> dict[str, Any]:
        """Return the data, with the sentences under ``"text"``."""
        return {**self.data, "text": self.step.text}


def step(
    title: object, sentences: Iterable[Text], about: str | None = None, also: Iterable[str] = ()
) -> Step:
    """Return a step that highlights the nodes that it mentions."""
    spans = joined(sentences)
    named = [about, *(span.node for span in spans), *also]
    return Step(str(title), spans, about, tuple(dict.fromkeys(filter(None, named))))


def terms_text(debate: Debate, terms: Sequence[Term], *, amounts: bool = True) -> Text:
    """Return "arguments A (+1.20) and C (+0.40)", or the like for features."""
    say = debate.say
    nodes = {node.id: node for node in debate.nodes()}

    def name(term: Term) -> Text:
        if (node := nodes.get(term.node)) is None:
            return mention(term.phrase, None)
        if isinstance(node, GroupNode | RuleNode):
            return debate.called(node)
        prose = node.prose if isinstance(node, ArgumentNode) else ""
        return mention(prose or term.phrase, node.id)

    names = [
        say("term", name=name(t), amount=debate.unit(t.value)) if amounts else name(t)
        for t in terms
    ]
    if terms and terms[0].node in nodes and isinstance(nodes[terms[0].node], ArgumentNode):
        return say("argument.one" if len(terms) == 1 else "argument.many", names=say.listing(names))
    return say.listing(names)


def sentence(debate: Debate, key: str, terms: Sequence[Term], otherwise: str | None = None) -> Text:
    """Fill a template with a list of terms. Without any, say ``otherwise`` or nothing."""
    outcome = {"claim": debate.claim, "name": debate.claim}
    if terms:
        return debate.say(key, terms=terms_text(debate, terms), **outcome)
    return debate.say(otherwise, **outcome) if otherwise else Text()


def _slight(edges: Array) -> float:
    """Return the size of a contribution that would vanish in the rounding of the largest."""
    return max(0.002 * float(abs(edges).max(initial=0)), 1e-12)


def sides_step(debate: Debate, result: str | None) -> Step:
    """Add up the outcome's supporters and attackers. ``result`` is what the score stands for."""
    say, terms = debate.say, debate.incoming(OUTCOME)
    slight = _slight(debate.edges[-1])
    supports = [term for term in terms if term.value > slight][:4]
    attacks = [term for term in terms if term.value < -slight][:4]
    sentences = [
        sentence(debate, "answer.supported", supports, "answer.unsupported"),
        sentence(debate, "sides.attacks", attacks, "sides.no_attacks"),
    ]
    if not debate.local:
        return step(say("sides.title"), [*sentences, say("sides.typical")], OUTCOME)
    silent = [term for term in terms if debate.node(term.node).silent]
    if 0 < len(silent) <= 4:
        sentences.append(say("sides.silent", names=terms_text(debate, silent, amounts=False)))
    total = sum(term.value for term in terms)
    if abs(rest := total - sum(term.value for term in supports + attacks)) > slight:
        sentences.append(say("sides.rest", amount=signed(rest)))
    base = debate.outcome.base
    key = (
        "sides.total"
        if result
        else "sides.total.value"
        if abs(base) > 1e-6
        else "sides.total.plain"
    )
    sentences.append(say(key, base=amount(base), total=amount(base + total), graph=result))
    return step(say("sides.title"), sentences, OUTCOME)


def argument_step(debate: Debate, node: Node) -> Step:
    """Say what an argument does and what drives it."""
    title = debate.say("argument.title", id=node.id)
    told = [role(debate, node), _net(debate, node), debate.activities.get(node.id, Text())]
    return step(title, [*told, *basis(debate, node)], node.id)


def _net(debate: Debate, node: Node) -> Text:
    """Say what an argument comes to in the end, unless its own link to the outcome says that."""
    if not node.net or debate.place(node.id)[0] == len(debate.layers) - 2:
        return Text()
    key = "role.net_for" if node.net > 0 else "role.net_against"
    return debate.say(key, claim=debate.claim, amount=signed(node.net))


def role(debate: Debate, node: Node) -> Text:
    """Say what an argument does to the next layer."""
    say, name, terms = debate.say, debate.name(node), debate.outgoing(node.id)
    depth, index = debate.place(node.id)
    last = depth == len(debate.layers) - 2
    if node.silent:
        sign = debate.signs[index] if last else 0
        key = "role.silent_support" if sign > 0 else "role.silent_attack"
        return say(key if sign else "role.silent", id=name, claim=debate.claim)
    if abs(terms[0].value) <= _slight(debate.edges[depth]):
        return say("role.idle", id=name)
    if last:
        value = terms[0].value
        strongest = abs(value) >= (np.sign(value) * debate.edges[-1][0]).max()
        keys = ("role.attack", "role.support")
        keys = ("role.strongest_attack", "role.strongest_support") if strongest else keys
        return say(keys[value > 0], id=name, claim=debate.claim, amount=signed(value))
    supports, attacks = (terms_text(debate, leading(terms, sign)) for sign in (1, -1))
    key = "role.both" if supports and attacks else "role.supports" if supports else "role.attacks"
    return say(key, id=name, supports=supports, attacks=attacks)


def basis(debate: Debate, node: Node) -> list[Text]:
    """Say what an argument's strength comes from."""
    say, terms = debate.say, debate.inputs(node)
    supports, attacks = leading(terms, 1), leading(terms, -1, 2)
    if node.silent:
        second = "basis.outweighs" if attacks and node.base >= 0 else "basis.short"
        sentences = [
            sentence(debate, "basis.held", leading(terms, -1)),
            sentence(debate, second, supports[:2]),
        ]
    elif node.strength is not None and node.strength < 0:
        sentences = [
            say("basis.negative", strength=amount(node.strength)),
            sentence(debate, "basis.held", leading(terms, -1)),
            sentence(debate, "basis.raised", supports[:2]),
        ]
    else:
        default = debate.local and node.base > sum(term.value for term in supports)
        opposed = bool(terms) and terms[0].value < 0
        sentences = [
            say("basis.default", base=amount(node.base)) if default else Text(),
            sentence(debate, "basis.raised" if default or opposed else "basis.rests", supports),
        ]
        sentences.insert(1 if opposed else 2, sentence(debate, "basis.weakened", attacks))
    if debate.place(node.id)[0] > 1:
        traced = [term for term in node.drivers[:2] if abs(term.value) > 1e-12]
        sentences.append(sentence(debate, "basis.traced", traced))
    return sentences if any(sentences) else [say("basis.none")]


def feature_step(debate: Debate, node: Node) -> Step:
    """Follow a feature through the arguments to the outcome."""
    say, through = debate.say, debate.main_routes(node)
    effect = next(term for term in debate.effects if term.node == node.id)
    values = {"name": debate.name(node), "claim": debate.claim, "amount": debate.effect(effect)}
    sentences, matters = [], effect.size > 0.02 * debate.effects[0].size + 1e-12
    if through and len(debate.layers) > 2:
        ids = {term.node for term in through}
        terms = [term for term in debate.outgoing(node.id) if term.node in ids]
        raised = terms_text(debate, [term for term in terms if term.value > 0])
        lowered = terms_text(debate, [term for term in terms if term.value < 0])
        acts = "feature.raises" if raised else "feature.lowers"
        acts = "feature.raises_lowers" if raised and lowered else acts
        sentences = [
            say("feature.several" if len(through) > 1 else "feature.single", **values),
            say(acts, raised=raised, lowered=lowered),
        ]
    upshot = _upshot(debate, node, effect) if through or matters else "feature.idle"
    if debate.compared_otherwise and upshot != "feature.idle":
        # The links and the effect have different baselines, so neither follows from the other.
        sentences += [debate.compared_otherwise, say("feature.compared", **values)]
    else:
        sentences.append(say(upshot, **values))
    if isinstance(node, FeatureNode) and node.extremes and upshot != "feature.idle":
        levels = next(part.levels for part in debate.input.parts if part.id == node.id)
        best, worst = (say("claim.class", name=levels[level]) for level in node.extremes)
        sentences.append(say("feature.levels", best=best, worst=worst, claim=debate.claim))
    title = say("feature.several.title" if len(through) > 1 else "feature.title")
    return step(title, sentences, node.id)


def _upshot(debate: Debate, node: Node, effect: Term) -> str:
    """Return the key of how a feature's ways through the graph bear on its effect."""
    through, helps = debate.main_routes(node), effect.value > 0
    if not effect.sided:
        return "feature.opposed" if len({t.value > 0 for t in through}) > 1 else "feature.unsided"
    if abs(effect.value) < 1e-12:
        return "feature.cancels" if len(through) > 1 else "feature.idle"
    if not through or len(debate.layers) == 2:
        return "feature.direct_for" if helps else "feature.direct_against"
    agree = [term.value * effect.value > 0 for term in through]
    if all(agree) and len(through) > 1:
        return "feature.all_for" if helps else "feature.all_against"
    if all(agree):
        return "feature.for" if helps else "feature.against"
    if not any(agree):
        return "feature.yet_for" if helps else "feature.yet_against"
    routes = debate.routes[:, debate.place(node.id)[1]]
    leads = node.id in [term.node for term in debate.net_effects()[:6]]
    if abs(routes.sum()) < 0.2 * abs(routes).sum() and not leads:
        return "feature.cancels"
    return "feature.net_for" if helps else "feature.net_against"


def folded_text(debate: Debate, node: Node) -> Text:
    """Say how much the nodes that are lumped together weigh."""
    depth, index = debate.place(node.id)
    weights = abs(debate.edges[depth])
    share = weights[:, index].sum() / (weights.sum() or 1.0)
    return debate.say("limits.folded", others=debate.name(node), share=percent(share))


def hidden_links_text(debate: Debate, links: list[Link], share: float) -> str:
    """Count the links that the filter hides."""
    hidden = [link for link in links if not link.shown(share)]
    key = ("picture.all_links", "picture.hidden_link", "picture.hidden_links")[min(len(hidden), 2)]
    if any(link.relation is not None for link in links):
        key = "points.hidden_links" if len(hidden) > 1 else "points.hidden_link"
        return str(debate.say(key, count=len(hidden))) if hidden else ""
    return str(debate.say(key, count=len(hidden), share=percent(sum(h.share for h in hidden))))


def node_step(debate: Debate, node: Node) -> Step:
    """Return the step about any node before the outcome."""
    if isinstance(node, ArgumentNode):
        return argument_step(debate, node)
    if isinstance(node, FeatureNode):
        return feature_step(debate, node)
    names = debate.say.listing([mention(label, None) for label in node.members[:8]])
    sentences = [folded_text(debate, node), debate.say("limits.others", names=names)]
    return step(node.label, sentences, node.id)


def strength_text(debate: Debate, node: Node) -> str:
    """Write an argument's strength, and what it was before the case was edited."""
    if not isinstance(node, ArgumentNode) or node.strength is None:
        return ""
    now = amount(node.strength)
    if node.before is not None and amount(node.before) != now:
        return f"{amount(node.before)} → {now}"
    return str(debate.say("picture.silent")) if node.silent else now


def net_text(debate: Debate, node: Node) -> str:
    """Write what an argument comes to for the outcome, or which side a silent one would take."""
    depth, index = debate.place(node.id)
    if node.net is None:
        return ""
    if abs(node.net) > 1e-12:
        key = "picture.net_for" if node.net > 0 else "picture.net_against"
        return str(debate.say(key, amount=signed(node.net)))
    if node.silent and depth == len(debate.layers) - 2 and (sign := debate.signs[index]):
        return str(debate.say("picture.would_for" if sign > 0 else "picture.would_against"))
    return ""
