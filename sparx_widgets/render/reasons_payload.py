"""The first view, and the details of its nodes, as JSON for the front end."""

from collections.abc import Collection

import numpy as np

from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.render import protocol as out
from sparx_widgets.render.source import overview_pictures, source_payload
from sparx_widgets.text.clouds import Cloud, Word, group_cloud
from sparx_widgets.text.details import Chart, Details
from sparx_widgets.text.narrative import Verdict
from sparx_widgets.text.reasons.headings import headings_of
from sparx_widgets.text.reasons.overview import REST, Group, Overview
from sparx_widgets.text.reasons.steps import group_title, main_reasons
from sparx_widgets.text.reasons.words import Reason


def reasons_payload(view: Overview, verdict: Verdict) -> out.Reasons:
    """Return the first view. The ``verdict`` tells how far to trust the graph behind it."""
    say, words, (typical, own) = view.say, headings_of(view), view.ends
    name = view.record.outputs.names[view.record.target]
    outcome = out.GraphNode(id=OUTCOME, kind="outcome", label=name, title=words.headline)
    outcome |= {"value": own or typical, "remark": words.start}
    rows, groups = [_row(view, row) for row in view.rows], [_group(view, g) for g in view.groups]
    pictures = overview_pictures(view)
    for node in (node for node in (*rows, *groups) if node["id"] in pictures):
        node["picture"] = pictures[node["id"]]
    return out.Reasons(
        source=source_payload(view),
        clouds=view.record.schema.medium == "words",
        headline=words.headline,
        subline=words.subline,
        trust=words.trust,
        precise=not view.record.require_effects().roughness,
        faithful=verdict.faithful,
        graphTrust=str(say("head.graph" if verdict.faithful else "head.graph.rough")),
        mains=" ".join(map(str, main_reasons(view, full=False))),
        supports=words.supports,
        attacks=words.attacks,
        rest=str(say("side.rest")),
        unit="" if view.record.regression else str(say("side.unit")),
        headings=[words.groups, words.verdict],
        rows=rows,
        groups=groups,
        outcome=outcome,
        links=_links(view, name),
        key=words.key,
        notes=list(words.notes),
    )


def cloud_payload(cloud: Cloud, on_card: Collection[str] = ()) -> out.Cloud:
    """Return a cloud's words, of which a card shows some, and a count of the rest."""
    words = [_word(word) | {"onCard": word.term.node in on_card} for word in cloud.words]
    return {"words": words, "rest": cloud.rest}


def details_payload(details: Details) -> out.Details:
    """Return what a click shows."""
    return {
        "facts": list(map(list, details.facts)),
        "chart": _chart(details.chart) if details.chart else None,
    }


def _effect(view: Overview, value: float) -> out.Effect:
    largest = max(abs(row.effect) for row in view.shown) if view.shown else 0
    size = round(abs(value) / largest, 3) if largest else 0.0
    return {"amount": view.size(value, unit=False), "supports": view.side(value), "size": size}


def _row(view: Overview, row: Reason) -> out.GraphNode:
    remark = f" ({row.remark})" if row.remark else ""
    node = out.GraphNode(
        id=row.id,
        kind="others" if row.id == REST else "feature",
        label=row.label,
        title=f"{row.label}{remark}: {view.size(row.effect)}",
    )
    return node | {"emphasis": row.value, "remark": row.remark, "effect": _effect(view, row.effect)}


def _group(view: Overview, group: Group) -> out.GraphNode:
    title = f"{group_title(view.say, group)}: {group.name}: {view.size(group.effect)}"
    cloud = cloud_payload(group_cloud(view, group), group.main - set(group.named_after))
    node = out.GraphNode(id=group.id, kind="group", label=group.name, title=title)
    return node | {"effect": _effect(view, group.effect), "cloud": cloud}


def _links(view: Overview, outcome: str) -> list[out.Link]:
    def link(source: Reason | Group, target: Group | None, value: float, *, main: bool) -> out.Link:
        names = {"source": source.name, "target": target.name if target else outcome}
        key = "picture.flow" if target else "picture.support" if value > 0 else "picture.attack"
        return {
            "source": source.id,
            "target": target.id if target else OUTCOME,
            "supports": view.side(value),
            "width": _effect(view, value)["size"],
            "stop": int(not main),
            "title": str(view.say(key, amount=view.size(value), **names)),
        }

    sources: tuple[Reason | Group, ...] = view.groups or view.shown
    links = [link(source, None, source.effect, main=True) for source in sources]
    for row in view.rows:
        own = [link(row, g, value, main=row.id in g.main) for g, value in view.flows(row)]
        # A reason's main lines are together as thick as the reason is large.
        drawn = [each for each in own if not each["stop"]]
        scale = _effect(view, row.effect)["size"] / (sum(each["width"] for each in drawn) or 1)
        for each in drawn:
            each["width"] = round(each["width"] * scale, 3)
        links += own
    return [each for each in links if each["width"] or not each["stop"]]


def _word(word: Word) -> out.Word:
    return {
        "text": word.term.phrase,
        "amount": word.amount,
        "supports": word.term.value > 0 if word.term.sided else None,
        "size": round(word.size, 3),
        "onCard": False,
        "inner": [_word(inner) for inner in word.inner],
    }


def _chart(chart: Chart) -> out.Chart:
    def scaled(values: np.ndarray, least: float = 0.0) -> list[float]:
        span = max(float(np.ptp(values)), least) or 1.0
        return (0.5 + (values - (values.min() + values.max()) / 2) / span).round(3).tolist()

    places = np.arange(len(chart.labels)) if chart.places is None else chart.places
    parts = scaled(places), scaled(chart.heights, chart.least), chart.labels, chart.amounts
    marks = [
        out.Mark(x=x, y=y, label=label, amount=amount, own=index == chart.own)
        for index, (x, y, label, amount) in enumerate(zip(*parts, strict=True))
    ]
    return {"title": chart.title, "ordered": chart.places is not None, "marks": marks}
