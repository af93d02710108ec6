"""A narrative as JSON for the front end."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.picture import picture_of
from sparx_widgets.narration.details import Chart, Details
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.steps import Answer, Step
from sparx_widgets.narration.templates import TEMPLATES


def payload_of(
    narrative: Narrative,
    share: float,
    controls: out.Controls,
    asked: Mapping[str, Mapping[str, Mapping[str, str]]],
) -> out.Payload:
    """Return all that is drawn. ``asked`` has the words of the questions, by view and node."""
    say, story = narrative.say, narrative.story
    words = [key for key, text in TEMPLATES.items() if key.startswith("ui.") and "{" not in text]
    views = {
        name: picture_of(view, share, asked[name], warned=bool(narrative.warnings))
        for name, view in narrative.views.items()
    }
    return out.Payload(
        answered={},
        language=str(say("language")),
        warnings=list(narrative.warnings),
        views=views,
        story=[
            _step(step) | {"counter": str(say("story.counter", number=number, count=len(story)))}
            for number, step in enumerate(story, 1)
        ],
        asides=list(map(_step, narrative.asides)),
        controls=controls,
        labels={key.removeprefix("ui."): str(say(key)) for key in words}
        | {"key": str(say("verdict.key"))},
        questions={
            k: text
            for nodes in asked.values()
            for each in nodes.values()
            for k, text in each.items()
        },
    )


def answer_payload(answer: Answer) -> out.AnswerPayload:
    """Return an answer's sentences and table."""
    return out.AnswerPayload(step=_step(answer.step), table=list(map(list, answer.table)))


def details_payload(details: Details) -> out.DetailsPayload:
    """Return what a click shows."""
    return {
        "facts": list(map(list, details.facts)),
        "chart": _chart(details.chart) if details.chart else None,
    }


def to_text(payload: out.Payload) -> str:
    """Return a payload as compressed text, since a notebook stores it with every widget."""
    text = json.dumps(payload, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode(errors="replace"))).decode()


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


def _step(step: Step) -> out.StepPayload:
    """Return a step, with neighbouring plain spans merged."""
    spans: list[list[str]] = []
    for text, node in step.spans:
        if node is None and spans and len(spans[-1]) == 1:
            spans[-1][0] += text
        else:
            spans.append([text] if node is None else [text, node])
    return out.StepPayload(
        title=step.title, spans=spans, about=step.about, nodes=list(step.nodes), view=step.view
    )


def _chart(chart: Chart) -> out.ChartPayload:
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
