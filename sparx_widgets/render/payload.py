"""A narrative as JSON for the front end."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from sparx_widgets.graph.arguments import Node, Term
from sparx_widgets.graph.links import STOPS, Link, links_of
from sparx_widgets.render import protocol as out
from sparx_widgets.render.reasons_payload import cloud_payload, reasons_payload
from sparx_widgets.text.clouds import cloud_of, feature_cloud
from sparx_widgets.text.names import Debate
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import amount, signed
from sparx_widgets.text.steps import Answer, Step, hidden_links_text, net_text, strength_text
from sparx_widgets.text.templates import TEMPLATES

_PLAIN_BYTES = 50_000


def payload_of(
    narrative: Narrative,
    share: float,
    controls: out.Controls,
    asked: Mapping[str, Mapping[str, str]],
) -> out.Payload:
    """Return all that is drawn, for every setting of the link filter and ``share`` as well.

    ``asked`` has, for each node, the questions to offer with the words of each.
    """
    debate, say, verdict = narrative.debate, narrative.debate.say, narrative.verdict
    links, stops, view = links_of(debate), sorted({*STOPS, share}), narrative.overview
    lead = narrative.lead or len(narrative.story)
    parts = {"story.counter": narrative.story[:lead], "story.later": narrative.story[lead:]}
    by_feature = str(say("picture.by_feature", name=debate.outcome.label))
    words = [key for key, text in TEMPLATES.items() if key.startswith("ui.") and "{" not in text]
    return out.Payload(
        answered={},
        language=str(say("language")),
        warnings=list(narrative.warnings),
        verdict=out.Verdict(
            name=verdict.name,
            model=verdict.model,
            aside=verdict.aside,
            trust=verdict.trust,
            context=verdict.context,
            faithful=verdict.faithful and not narrative.warnings,
            warnings=list(verdict.warnings),
            notes=list(verdict.notes),
        ),
        reasons=reasons_payload(view, verdict) if view else None,
        key=narrative.key,
        lead=lead,
        headings=list(narrative.headings),
        layers=[[_node(narrative, node) for node in layer] for layer in debate.layers],
        links=[_link(debate, link, stops) for link in links],
        stops=[_stop(debate, links, stop) for stop in stops],
        featureCloud=cloud_payload(feature_cloud(debate)) | {"title": by_feature},
        story=[
            _step(step) | {"counter": str(say(key, number=number, count=len(part)))}
            for key, part in parts.items()
            for number, step in enumerate(part, 1)
        ],
        asides=list(map(_step, narrative.asides)),
        photo=debate.input.picture,
        controls=controls,
        labels={key.removeprefix("ui."): str(say(key)) for key in words},
        questions={key: text for each in asked.values() for key, text in each.items()},
        topics={
            node: out.Topic(
                title=str(say("dialogue.about", name=narrative.called(node))),
                questions=list(questions),
            )
            for node, questions in asked.items()
        },
    )


def answer_payload(answer: Answer) -> out.Answer:
    """Return an answer's sentences and table."""
    return out.Answer(step=_step(answer.step), table=list(map(list, answer.table)))


def to_text(payload: out.Payload) -> str:
    """Return a payload as one string: a notebook would indent nested JSON to thrice its size.

    That of a large graph is compressed, since notebooks store it with every widget.
    """
    text = json.dumps(payload, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    content = text.encode(errors="replace")
    return (
        text if len(content) < _PLAIN_BYTES else base64.b64encode(zlib.compress(content)).decode()
    )


def portable(value: Any) -> Any:
    """Return a value that survives JSON and JavaScript, as text if it must."""
    if isinstance(value, dict):
        return {str(key): portable(each) for key, each in value.items()}
    if isinstance(value, float) and np.isnan(value):
        return None
    exact = not isinstance(value, int) or abs(value) <= 2**53
    return (
        value if exact and isinstance(value, bool | int | float | str | list | None) else str(value)
    )


def picture_size(debate: Debate, node: Node) -> float:
    """Return a picture's side as a share of the largest. Its area follows its strength."""
    largest = max(abs(each.strength or 0) for each in debate.layers[0] if each.picture) or 1.0
    return round(min(1.0, max(0.4, (abs(node.strength or 0) / largest) ** 0.5)), 3)


def _step(step: Step) -> out.Step:
    """Return a step, with neighbouring plain spans merged."""
    spans: list[list[str]] = []
    for text, node in step.spans:
        if node is None and spans and len(spans[-1]) == 1:
            spans[-1][0] += text
        else:
            spans.append([text] if node is None else [text, node])
    return out.Step(
        title=step.title, spans=spans, about=step.about, nodes=list(step.nodes), view=step.view
    )


def _node(narrative: Narrative, node: Node) -> out.GraphNode:
    debate, say = narrative.debate, narrative.debate.say
    drawn = out.GraphNode(id=node.id, kind=node.kind, label=node.label, title=node.label)
    if node.kind == "outcome":
        drawn |= {"value": narrative.verdict.graph, "cloud": cloud_payload(cloud_of(debate, node))}
    elif debate.input.picture:
        value, size = signed(node.strength or 0), picture_size(debate, node)
        drawn |= {"title": f"{node.label}: {value}", "value": value, "size": size}
        drawn |= {"picture": node.picture, "icon": node.icon, "supports": (node.strength or 0) > 0}
    elif node.kind == "feature":
        drawn["emphasis"] = node.emphasis
        if debate.reasons:
            term = next(term for term in debate.reasons if term.node == node.id)
            size = abs(term.value) / (abs(debate.reasons[0].value) or 1.0)
            side = term.value > 0 if term.sided and term.value else None
            written = debate.effect(term, unit=False)
            drawn["effect"] = {"amount": written, "supports": side, "size": round(size, 3)}
            drawn["title"] = f"{node.label}: {debate.effect(term)}"
    elif node.id == "others-0" and debate.reasons:
        named = {each.id for each in debate.layers[0]}
        terms = [term for term in debate.reasons if term.node not in named]
        total = sum(term.value if debate.local else abs(term.value) for term in terms)
        written = debate.effect(Term(node.id, total, sided=debate.local), unit=False)
        drawn["effect"] = {"amount": written, "supports": None, "size": 0}
    elif node.kind == "argument":
        peers = narrative.whole.layers[debate.place(node.id)[0]]
        counts = {"count": len(node.members), "neurons": sum(len(peer.members) for peer in peers)}
        title = str(say("picture.members", id=node.id, name=node.label, **counts))
        lesser = {term.node for term in node.drivers[:5]} - set(node.named_after)
        if node.strength is not None:
            title += f" {say('picture.strength', strength=amount(node.strength))}"
        drawn |= {
            "title": title,
            "value": strength_text(debate, node),
            "silent": node.silent,
            "cloud": cloud_payload(cloud_of(debate, node), lesser),
        }
        if net := net_text(debate, node):
            drawn["effect"] = {"amount": net, "supports": (node.net or 0) > 0, "size": 1}
            drawn["title"] = f"{title} {net}"
    return drawn


def _link(debate: Debate, link: Link, stops: list[float]) -> out.Link:
    title = debate.say(
        "picture.support" if link.value > 0 else "picture.attack",
        source=link.source.short,
        target=debate.claim if link.target.kind == "outcome" else link.target.short,
        amount=signed(link.value),
    )
    return {
        "source": link.source.id,
        "target": link.target.id,
        "supports": link.value > 0,
        "width": round(link.width, 3),
        "stop": next(index for index, share in enumerate(stops) if link.shown(share)),
        "title": str(title),
    }


def _stop(debate: Debate, links: list[Link], share: float) -> out.Stop:
    # In the clouds, features are words and have no links.
    later = [link for link in links if link.source not in debate.layers[0]]
    graph, clouds = (hidden_links_text(debate, each, share) for each in (links, later))
    return out.Stop(share=share, graph=graph, clouds=clouds)
