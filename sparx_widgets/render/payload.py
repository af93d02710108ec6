"""A scene as JSON for the front end. ``js/src/protocol.ts`` describes the same shapes."""

import base64
import json
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np

from sparx_widgets.graph.arguments import Debate, Node
from sparx_widgets.graph.links import STOPS, Link, links_of, remainder_text
from sparx_widgets.text.clouds import Cloud, Word, cloud_of, feature_cloud
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import amount, signed
from sparx_widgets.text.steps import Step, is_silent, strength_text

Json = dict[str, Any]
_PLAIN_BYTES = 50_000


def scene_payload(narrative: Narrative, share: float) -> Json:
    """Return all that is drawn, for every setting of the link filter and ``share`` as well."""
    debate, links = narrative.debate, links_of(narrative.debate)
    stops = sorted({*STOPS, share})
    by_feature = debate.say("picture.by_feature", name=debate.outcome.label)
    return {
        "verdict": asdict(narrative.verdict),
        "headings": narrative.headings,
        "layers": [[_node(narrative, node) for node in layer] for layer in debate.layers],
        "links": [_link(debate, link, stops) for link in links],
        "stops": [_stop(debate, links, stop) for stop in stops],
        "featureCloud": {"title": str(by_feature), **_cloud(feature_cloud(debate))},
        "story": [
            step_payload(step)
            | {"counter": str(debate.say("story.counter", number=n, count=len(narrative.story)))}
            for n, step in enumerate(narrative.story, 1)
        ],
        "asides": [step_payload(step) for step in narrative.asides],
        "photo": narrative.photo,
    }


def to_text(payload: Json) -> str:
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


def step_payload(step: Step) -> Json:
    """Return a step, with neighbouring plain spans merged."""
    spans: list[list[str]] = []
    for text, node in step.spans:
        if node is None and spans and len(spans[-1]) == 1:
            spans[-1][0] += text
        else:
            spans.append([text] if node is None else [text, node])
    return {"title": step.title, "spans": spans, "about": step.about, "nodes": step.nodes}


def _node(narrative: Narrative, node: Node) -> Json:
    debate, say = narrative.debate, narrative.debate.say
    drawn: Json = {"id": node.id, "kind": node.kind, "label": node.label, "title": node.label}
    if narrative.photo and node.kind != "outcome":
        value = signed(node.strength or 0)
        drawn |= {
            "title": f"{node.label}: {value}",
            "value": value,
            "size": picture_size(debate, node),
        }
        drawn |= {"picture": node.picture, "icon": node.icon, "supports": (node.strength or 0) > 0}
    elif node.kind == "feature":
        drawn["emphasis"] = node.emphasis
    elif node.kind == "outcome":
        drawn |= {"value": narrative.verdict.graph, "cloud": _cloud(cloud_of(debate, node))}
    elif node.kind == "argument":
        layer = narrative.whole.layers[debate.place(node.id)[0]]
        neurons = sum(len(peer.members) for peer in layer)
        title = say(
            "picture.members", id=node.id, name=node.label, count=len(node.members), neurons=neurons
        )
        value = "" if node.strength is None else amount(node.strength)
        drawn |= {
            "title": f"{title} {say('picture.strength', strength=value)}" if value else str(title),
            "value": strength_text(debate, node),
            "silent": is_silent(node),
            "drivers": [{"text": t.phrase, "supports": t.value > 0} for t in node.named_after],
            "cloud": _cloud(cloud_of(debate, node)),
        }
    return drawn


def picture_size(debate: Debate, node: Node) -> float:
    """Return a picture's side as a share of the largest. Its area follows its strength."""
    largest = max(abs(each.strength or 0) for each in debate.layers[0] if each.picture) or 1.0
    return round(min(1.0, max(0.4, (abs(node.strength or 0) / largest) ** 0.5)), 3)


def _link(debate: Debate, link: Link, stops: list[float]) -> Json:
    title = debate.say(
        "picture.support" if link.value > 0 else "picture.attack",
        source=debate.short(link.source),
        target=debate.claim if link.target.kind == "outcome" else debate.short(link.target),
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


def _stop(debate: Debate, links: list[Link], share: float) -> Json:
    # In the clouds, features are words and have no links.
    later = [link for link in links if link.source not in debate.layers[0]]
    views = {"graph": links, "clouds": later}
    return {"share": share} | {v: remainder_text(debate, ls, share) for v, ls in views.items()}


def _cloud(cloud: Cloud) -> Json:
    return {"words": [_word(word) for word in cloud.words], "rest": cloud.rest}


def _word(word: Word) -> Json:
    return {
        "text": word.term.phrase,
        "amount": signed(word.term.value),
        "supports": word.term.value > 0,
        "size": round(word.size, 3),
        "inner": [_word(inner) for inner in word.inner],
    }
