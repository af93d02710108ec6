"""One view as JSON. The front end and the figures both draw from this."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import cast

from sparx_widgets.frontend import protocol as out
from sparx_widgets.narration.clouds import Cloud, Word, cloud_of, feature_cloud
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import View
from sparx_widgets.narration.numbers import amount, signed
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.narration.points.steps import stance
from sparx_widgets.narration.reasons.steps import group_title
from sparx_widgets.narration.steps import hidden_links_text, net_text, strength_text
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.links import STOPS, Link
from sparx_widgets.qaf.nodes import (
    ArgumentNode,
    CardNode,
    FeatureNode,
    GroupNode,
    Node,
    OthersNode,
    OutcomeNode,
    PictureNode,
    RuleNode,
    Term,
)

_FEW = 4
"""With up to this many arguments in a layer, their cards have room for more words."""
_SMALLEST_PICTURE = 0.4
"""The least side of a part of a photo, as a share of the largest one's."""


def picture_of(
    view: View, share: float, asked: Mapping[str, Collection[str]], *, warned: bool
) -> out.Picture:
    """Return a view for every setting of the link filter, and for ``share`` as well.

    ``asked`` has the questions to offer about each node. If the reader is ``warned``, no badge is
    shown as good.
    """
    debate, say = view.drawn, view.drawn.say
    stops = [0.0, 1.0] if view.sides else sorted({*STOPS, share})
    picture = out.Picture(
        headline=view.headline,
        aside=view.aside,
        subline=view.subline,
        badges=[
            out.BadgePayload(
                text=text, detail=detail, state="doubtful" if warned and state == "good" else state
            )
            for text, detail, state in view.badges
        ],
        warnings=list(view.warnings),
        notes=list(view.notes),
        key=view.key,
        headings=list(view.headings),
        rules=[
            out.GraphNode(id=n.id, kind="rule", label=n.label, title=n.remark) for n in view.rules
        ],
        sides=cast(out.SidesPayload, view.sides._asdict()) if view.sides else None,
        layers=[
            [_node(view, node) for node in layer if node.id in view.ids] for layer in debate.layers
        ],
        links=[_link(debate, link, stops) for link in view.links],
        stops=[] if view.sides else [_stop(view, stop) for stop in stops],
        source=None,
        clouds=False,
        photo=debate.input.picture,
        topics={
            node.id: out.Topic(
                title=str(say("dialogue.about", name=_subject(debate, node))),
                questions=list(asked[node.id]),
            )
            for node in (*(node for _, node in filter(None, map(view.find, view.ids))), *view.rules)
        },
    )
    if isinstance(debate, PointsDebate):
        picture["uncaptured"] = view.uncaptured
    elif not view.sides:
        title = str(say("picture.by_feature", name=debate.outcome.label))
        picture["featureCloud"] = _cloud(feature_cloud(debate)) | {"title": title}
    return picture


def _subject(debate: Debate, node: Node) -> Text:
    """Return what questions are about. A value that went down is not "a higher prediction"."""
    lowered = isinstance(node, OutcomeNode) and debate.direction < 0
    return debate.say("claim.class", name=node.label) if lowered else debate.called(node)


def _node(view: View, node: Node) -> out.GraphNode:
    debate = view.drawn
    drawn = out.GraphNode(id=node.id, kind=node.kind, label=node.label, title=node.label)
    if isinstance(node, OutcomeNode):
        drawn |= {"value": node.amount, "remark": node.remark}
        plain = view.sides or isinstance(debate, PointsDebate)
        return drawn if plain else drawn | {"cloud": _cloud(cloud_of(debate, node))}
    if debate.input.picture:
        return _part_of_a_photo(debate, node, drawn)
    if isinstance(node, CardNode):
        return _card(view, node, drawn)
    if isinstance(node, ArgumentNode):
        return _argument(view, node, drawn)
    drawn |= {"emphasis": node.emphasis if isinstance(node, FeatureNode) else ""}
    drawn |= {"remark": node.remark}
    term = _effect(debate, node)
    return drawn if term is None else _with_effect(view, node, term, drawn)


def _part_of_a_photo(debate: Debate, node: Node, drawn: out.GraphNode) -> out.GraphNode:
    """The area of a picture follows its strength."""
    strength = node.strength or 0
    pictures = [n for n in debate.nodes() if isinstance(n, PictureNode)]
    largest = max(abs(each.strength or 0) for each in pictures) or 1.0
    side = min(1.0, max(_SMALLEST_PICTURE, (abs(strength) / largest) ** 0.5))
    picture, icon = (node.picture, node.icon) if isinstance(node, PictureNode) else ("", "")
    return drawn | {
        "title": f"{node.label}: {signed(strength)}",
        "value": signed(strength),
        "size": round(side, 3),
        "picture": picture,
        "icon": icon,
        "supports": strength > 0,
    }


def _with_effect(view: View, node: Node, term: Term, drawn: out.GraphNode) -> out.GraphNode:
    """Add the figure and the bar of a feature, a rule, a group or a lump of features."""
    debate = view.drawn
    written = node.amount or debate.effect(term, named=False)
    if not (term.sided or view.sides or isinstance(debate, PointsDebate)):
        # Beside a value, a bare number would be read as the effect of that value.
        written = f"±{written}"
    side = term.value > 0 if term.sided and written != "0" else None
    drawn_effects = (abs(each.value) for each in debate.effects if each.node in view.ids)
    size = abs(term.value) / (max(drawn_effects, default=0) or 1.0)
    if isinstance(node, OthersNode) and not view.sides:
        side, size = None, 0
    if isinstance(node, RuleNode):
        side = debate.unit.read(written) > 0 if debate.unit.read(written) else None
        drawn |= {"cloud": _cloud(cloud_of(debate, node)), "silent": not node.strength}
    drawn["effect"] = {"amount": written, "supports": side, "size": round(size, 3)}
    name = f"{node.label} ({node.remark})" if node.remark else node.label
    if isinstance(node, GroupNode):
        main = {
            link.source.id for link in view.links if link.target.id == node.id and link.shown(0)
        }
        drawn["cloud"] = _cloud(cloud_of(debate, node), main - set(node.named_after))
        name = f"{group_title(debate.say, node)}: {name}"
    return drawn | {"title": f"{name}: {debate.effect_unit.with_name(written)}"}


def _effect(debate: Debate, node: Node) -> Term | None:
    """Return what a feature, a group or the lump of minor features does to the model's output."""
    if node.net is not None:
        return Term(node.id, node.net, sided=debate.local)
    if not debate.reasons or debate.place(node.id)[0]:
        return None
    if isinstance(node, FeatureNode):
        return next(term for term in debate.reasons if term.node == node.id)
    named = {each.id for each in debate.layers[0]}
    minor = [term.value for term in debate.reasons if term.node not in named]
    # Across all cases, the effects of levels and the sizes of numbers have no common sum.
    return Term(node.id, sum(minor)) if debate.local else None


def _members_text(view: View, node: ArgumentNode, name: str) -> str:
    """Say how many of its layer's neurons an argument stands for."""
    peers = view.whole.layers[view.drawn.place(node.id)[0]]
    counts = {"count": len(node.members), "neurons": sum(len(peer.members) for peer in peers)}
    return str(view.drawn.say("picture.members", id=node.id, name=name, **counts))


def _argument(view: View, node: ArgumentNode, drawn: out.GraphNode) -> out.GraphNode:
    debate, say = view.drawn, view.drawn.say
    peers = view.whole.layers[debate.place(node.id)[0]]
    title = _members_text(view, node, node.label)
    if node.strength is not None:
        title += f" {say('picture.strength', strength=amount(node.strength))}"
    # A name that was checked says enough. Without any name, the cloud is all that there is to see.
    unnamed = not (node.prose or node.name)
    roomy = len(peers) <= _FEW and node.id not in debate.activities
    lesser = {term.node for term in node.drivers[:5] if unnamed or roomy} - set(node.named_after)
    drawn |= {
        "title": title,
        "value": strength_text(debate, node),
        "silent": node.silent,
        "remark": node.remark,
    }
    drawn["cloud"] = _cloud(cloud_of(debate, node), lesser)
    if net := net_text(debate, node):
        drawn["effect"] = {"amount": net, "supports": node.net > 0 if node.net else None, "size": 1}
        drawn["title"] = f"{title} {net}"
    return drawn


def _card(view: View, node: CardNode, drawn: out.GraphNode) -> out.GraphNode:
    debate = view.drawn
    assert isinstance(debate, PointsDebate)
    title = _members_text(view, node, node.conditions or node.label)
    rounded = debate.unit.rounded(node.net or 0)
    side = rounded > 0 if rounded and debate.local else None
    cloud = cloud_of(debate, node)
    # Without conditions, the cloud is all that there is to see.
    words = set() if node.checklist else {word.term.node for word in cloud.words}
    return drawn | {
        "title": f"{title} {debate.unit.with_name(node.amount)}",
        "value": stance(debate, node),
        "silent": node.state == "defeated",
        "remark": node.remark,
        "effect": {"amount": node.amount, "supports": side, "size": 1},
        "cloud": _cloud(cloud, words),
        "card": {
            "name": node.name,
            "checklist": [{"text": text, "met": met} for text, met in node.checklist],
            "gauge": [round(each, 3) for each in node.gauge or ()],
        },
    }


def _link(debate: Debate, link: Link, stops: list[float]) -> out.LinkPayload:
    sided = debate.unit.sided
    if isinstance(link.source, RuleNode) and not debate.local:
        # Across all cases, a rule has the side of what it does to those who meet it.
        link, sided = replace(link, value=link.source.strength or 0), True
    key = "picture.support" if link.value > 0 else "picture.attack"
    if isinstance(debate, PointsDebate):
        key = {True: "points.supports", False: "points.attacks", None: "points.links"}[
            link.supports
        ]
    title = debate.say(
        "picture.flow" if isinstance(link.target, GroupNode | RuleNode) else key,
        source=link.source.short,
        target=debate.claim if isinstance(link.target, OutcomeNode) else link.target.short,
        amount=debate.unit(link.value, named=True, sided=sided or link.value < 0),
    )
    drawn: out.LinkPayload = {
        "source": link.source.id,
        "target": link.target.id,
        "supports": link.supports if sided or link.relation is not None else None,
        "width": round(link.width, 3),
        "stop": next(index for index, share in enumerate(stops) if link.shown(share)),
        "title": str(title),
    }
    if isinstance(debate, PointsDebate):
        state = link.source.state if isinstance(link.source, CardNode) else None
        drawn["state"] = state if state == "defeated" else "weak" if state == "weaker" else "full"
    return drawn


def _stop(view: View, share: float) -> out.Stop:
    # In the clouds, features are words and have no links.
    later = [link for link in view.links if link.source not in view.drawn.layers[0]]
    graph, clouds = (
        hidden_links_text(view.drawn, list(each), share) for each in (view.links, later)
    )
    return out.Stop(share=share, graph=graph, clouds=clouds)


def _cloud(cloud: Cloud, on_card: Collection[str] = ()) -> out.CloudPayload:
    """Return a cloud's words, of which a card shows some, and a count of the rest."""
    words = [_word(word) | {"onCard": word.term.node in on_card} for word in cloud.words]
    return {"words": words, "rest": cloud.rest}


def _word(word: Word) -> out.WordPayload:
    return {
        "text": word.term.phrase,
        "amount": word.amount,
        "supports": word.term.value > 0 if word.term.sided else None,
        "size": round(word.size, 3),
        "onCard": False,
        "inner": [_word(inner) for inner in word.inner],
    }
