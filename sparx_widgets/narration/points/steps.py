"""What there is to say of each fact and each argument, and which arguments the story tells."""

from collections.abc import Sequence
from dataclasses import replace

from sparx_widgets.narration.narrative import View
from sparx_widgets.narration.points.debate import DIRECTIONS, PointsDebate
from sparx_widgets.narration.steps import Step, step, terms_text
from sparx_widgets.narration.wording import Text, joined, mention
from sparx_widgets.qaf.nodes import OUTCOME, CardNode, FeatureNode, Node, Term

_NAMED = 2
"""How many causes of an argument's state are named."""
_MINOR = 0.2
"""A link is passed over if it has under this share of the strongest of its kind."""
_TITLES = {
    (-1, "defeated"): "card.title.defeated",
    (-1, "weaker"): "card.title.weak_objection",
    (-1, "stronger"): "card.title.strong_objection",
    (1, "defeated"): "card.title.missing",
    (1, "weaker"): "card.title.weak_support",
    (1, "stronger"): "card.title.strong_support",
}
_STATES = {
    "defeated": ("card.defeated", "card.defeated.plain"),
    "weaker": ("card.weaker", "card.weaker.plain"),
    "stronger": ("card.stronger", "card.stronger.plain"),
}
"""The keys for each state with its causes, and without any."""


def stance(debate: PointsDebate, card: CardNode) -> str:
    """Return an argument's side and its state, such as "attacks · defeated"."""
    side = debate.say("ui.supports" if card.side > 0 else "ui.attacks") if card.side else Text()
    state = Text() if card.state in (None, "unclear") else debate.say(f"state.{card.state}")
    return str(joined([side, state], " · "))


def told_cards(drawn: PointsDebate, *, lost: bool) -> list[CardNode]:
    """Return the decisive argument, and then the strongest objection or else the next argument.

    If the class in question has ``lost`` to another, the decisive argument is one that lowers it.
    """
    cards = [card for card in drawn.cards if drawn.unit.rounded(card.net or 0)]
    direction = drawn.direction if drawn.local else 1
    if lost:
        direction = -1
    decisive = [card for card in cards if (card.net or 0) * direction > 0][:1] or cards[:1]
    others = [card for card in cards if card not in decisive]
    objections = [c for c in others if (c.net or 0) * direction < 0]
    objections = objections or [c for c in others if c.side * direction < 0]
    return [*decisive, *(objections or others)[:1]]


def _card_step(debate: PointsDebate, card: CardNode) -> Step:
    """Say what an argument stands for, what became of it, and what that is worth."""
    say, name = debate.say, debate.name(card)
    side = {1: "supports", -1: "attacks", 0: "inner"}[card.side]
    kind = "named" if card.conditions else "mixed" if card.id in debate.activities else "plain"
    conditions = mention(card.conditions, card.id)
    sentences = [say(f"card.{side}.{kind}", id=name, claim=debate.claim, conditions=conditions)]
    sentences += _state(debate, card) if debate.local else _drivers(debate, card)
    if not card.side:
        sentences += _onward(debate, card, amounts=False)
    layer = debate.layers[debate.place(card.id)[0]]
    peers = [abs(n.net or 0) for n in layer if isinstance(n, CardNode) and n.id != card.id]
    leads = bool(peers) and abs(card.net or 0) > max(peers)
    key = "card.worth" if debate.local else "card.moves"
    sentences.append(
        say(f"{key}.most" if leads else key, amount=debate.unit.with_name(card.amount))
    )
    title = say(_TITLES.get((card.side, card.state or ""), "argument.title"), id=card.id)
    return step(title, sentences, card.id, [OUTCOME])


def main_terms(terms: Sequence[Term], most: int = _NAMED) -> list[Term]:
    """Return the strongest of some ranked terms."""
    return [term for term in terms[:most] if term.size >= _MINOR * terms[0].size]


def _state(debate: PointsDebate, card: CardNode) -> list[Text]:
    say = debate.say
    if card.state not in _STATES:
        return [say("card.unclear" if card.state == "unclear" else "card.usual")]
    sign = DIRECTIONS[card.state]
    causes, (caused, plain) = main_terms(debate.sources(card, sign)), _STATES[card.state]
    if not causes:
        return [say(plain)]
    sentences = [say(caused, terms=terms_text(debate, causes, amounts=False))]
    if against := [t for t in debate.sources(card, -sign)[:1] if t.size > _MINOR * causes[0].size]:
        sentences.append(say("card.outweighs", terms=terms_text(debate, against, amounts=False)))
    return sentences


def _drivers(debate: PointsDebate, card: CardNode) -> list[Text]:
    main = {term.node for term in main_terms(debate.incoming(card.id), 2 * _NAMED)}
    sentences = []
    for sign, key in ((1, "basis.raised"), (-1, "basis.weakened")):
        if terms := [term for term in debate.sources(card, sign) if term.node in main]:
            sentences.append(debate.say(key, terms=terms_text(debate, terms, amounts=False)))
    return sentences


def _onward(debate: PointsDebate, node: Node, *, amounts: bool) -> list[Text]:
    """Name the main arguments that a node supports, and those that it attacks."""
    main = {t.node for t in main_terms(debate.outgoing(node.id), 2 * _NAMED) if t.size > 1e-12}
    sentences, keys = [], ("fact.supports", "fact.attacks")
    if isinstance(node, FeatureNode) and not debate.local:
        keys = "fact.supports.overall", "fact.attacks.overall"
    for sign, key in zip((1, -1), keys, strict=True):
        if terms := [term for term in debate.targets(node, sign) if term.node in main]:
            named = terms_text(debate, terms, amounts=amounts)
            sentences.append(debate.say(key, terms=named, label=node.label))
    return sentences


def _fact_step(debate: PointsDebate, fact: FeatureNode) -> Step:
    """Say what a feature does to the answer, and through which arguments."""
    say, effect = debate.say, next(term for term in debate.effects if term.node == fact.id)
    if not debate.unit.rounded(effect.value):
        return step(fact.name, [say("feature.idle", name=debate.name(fact))], fact.id)
    key = "fact.moves" if not debate.local else "fact.for" if effect.value > 0 else "fact.against"
    name = debate.name(fact) if debate.local else mention(fact.name, fact.id)
    sentences = [say(key, name=name, claim=debate.claim, amount=debate.effect(effect))]
    sentences += _onward(debate, fact, amounts=debate.local)
    if debate.local:
        missed = effect.value - sum(term.value for term in debate.outgoing(fact.id))
        if abs(missed) > _MINOR * abs(effect.value) and debate.unit.rounded(missed):
            sentences.append(say("fact.missed", amount=debate.unit(missed)))
    return step(fact.name, sentences, fact.id)


def step_about(view: View, node: Node) -> Step:
    """Return the step about a feature, an argument, or a lump. A drawn one names no hidden one."""
    whole, debate = view.whole, view.drawn if node.id in view.ids else view.whole
    assert isinstance(whole, PointsDebate) and isinstance(debate, PointsDebate)
    if isinstance(node, CardNode):
        told = _card_step(debate, node)
    elif isinstance(node, FeatureNode):
        told = _fact_step(debate, node)
    else:
        told = _lump_step(whole, node)
    return replace(told, view="graph")


def _lump_step(whole: PointsDebate, lump: Node) -> Step:
    say, minor = whole.say, list(map(whole.node, lump.members))
    if cards := [node for node in minor if isinstance(node, CardNode)]:
        cards.sort(key=lambda card: -abs(card.net or 0))
        named = [(say("argument.named", id=c.id, name=c.label), c.amount) for c in cards]
    else:
        terms = [term for term in whole.effects if term.node in lump.members]
        named = [(mention(t.phrase, None), whole.effect(t, named=False)) for t in terms]
    listed = say.listing([say("term", name=name, amount=amount) for name, amount in named[:8]])
    return step(lump.label, [say("limits.others", names=listed)], lump.id)
