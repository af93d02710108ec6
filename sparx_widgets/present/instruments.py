"""What the front end needs for the controls, the dialogue and the what-if panel."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.models.edits import changed
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.models.reading import Reading
from sparx_widgets.present import questions
from sparx_widgets.present.debate import Node
from sparx_widgets.present.dialogue import Answer, called
from sparx_widgets.present.features import code_text, feature_position
from sparx_widgets.present.payload import Json, scene_payload, step_payload
from sparx_widgets.present.scene import Scene
from sparx_widgets.present.subject import Subject
from sparx_widgets.present.templates import TEMPLATES
from sparx_widgets.present.what_if import counterfactuals
from sparx_widgets.present.wording import Wording
from sparx_widgets.sparx.counterfactuals import MOST_CHANGES
from sparx_widgets.sparx.size import READABLE

PARTS = (
    "verdict",
    "scope",
    "size",
    "links",
    "target",
    "view",
    "story",
    "questions",
    "what_if",
    "zoom",
    "method",
)
_MOST_FIELDS = 24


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


def sparx_payload(
    subject: Subject,
    scene: Scene,
    share: float,
    reading: Reading | None,
    *,
    live: bool,
    has_rows: bool,
) -> Json:
    """Return the picture with its controls. Without a ``reading`` nothing can be fitted again."""
    say, sizes = subject.say, subject.graph.network.widths
    size = max(sizes, default=0)
    fixed = "" if reading else str(say("ui.needs_model" if live else "ui.needs_python"))
    has_case = reading and (reading.case or subject.row is not None)
    controls = {
        "size": size,
        "sizeLabel": str(size) if len(set(sizes)) < 2 else "+".join(map(str, sizes)),
        "largest": max(size, min(READABLE, max(subject.graph.original.widths, default=0))),
        "scope": "local" if subject.case else "global",
        "missing": {
            "local": fixed or ("" if has_case else str(say("ui.needs_x"))),
            "global": fixed or ("" if reading and reading.data else str(say("ui.needs_data"))),
            "model": fixed,
            "python": "" if live else fixed,
        },
    }
    nodes = [node for layer in scene.debate.layers for node in layer]
    asked = {node: questions.offered(subject, node, has_rows=has_rows) for node in nodes}
    return _with_controls(scene, share, subject.outputs, subject.target, controls, asked)


def plain_payload(
    scene: Scene, share: float, outputs: Outputs, target: int, controls: Json, fixed: str
) -> Json:
    """Return a relevance debate with its controls. ``fixed`` is the key of why none can be used."""
    reason = str(scene.debate.say(fixed)) if fixed else ""
    controls = controls | {"missing": dict.fromkeys(("local", "global", "model", "python"), reason)}
    later = [node for layer in scene.debate.layers[1:] for node in layer if node.kind != "others"]
    asked: dict[Node, list[str]] = {node: [] for layer in scene.debate.layers for node in layer}
    asked |= {node: ["why", "against", "arithmetic"] for node in later}
    return _with_controls(scene, share, outputs, target, controls, asked)


def choice(say: Wording, trait: str, value: str, options: Sequence[str]) -> Json:
    """Describe a row of buttons that sets a trait."""
    labels = {option: str(say(f"ui.{trait}.{option}")) for option in options}
    return {"trait": trait, "name": str(say(f"ui.{trait}")), "value": value, "options": labels}


def _with_controls(
    scene: Scene,
    share: float,
    outputs: Outputs,
    target: int,
    controls: Json,
    asked: dict[Node, list[str]],
) -> Json:
    say = scene.debate.say
    targets = [
        {"value": label if portable(label) is label else name, "name": name}
        for label, name in zip(outputs.labels, outputs.names, strict=True)
    ]
    usual: Json = {
        "answered": {},
        "sizeLabel": str(controls["size"]),
        "sizeTrait": "clusters",
        "scope": None,
        "choices": [],
    }
    words = [key for key, text in TEMPLATES.items() if key.startswith("ui.") and "{" not in text]
    return scene_payload(scene, share) | {
        "controls": usual | controls | {"targets": targets, "target": target},
        "labels": {key.removeprefix("ui."): str(say(key)) for key in words},
        "questions": {
            q: questions.question_text(say, outputs, q) for each in asked.values() for q in each
        },
        "topics": {
            node.id: {
                "title": str(say("dialogue.about", name=called(scene.debate, node))),
                "questions": each,
            }
            for node, each in asked.items()
        },
    }


def answer_payload(answer: Answer) -> Json:
    """Return an answer, with the node that the next question is about."""
    extras = {"table": answer.table, "leadsTo": answer.leads_to or answer.step.about}
    return step_payload(answer.step) | extras


def editor_payload(subject: Subject, scene: Scene, reading: Reading) -> Json:
    """Return a field for each feature, or for the weightiest of many, and the row's neighbours."""
    case, features = subject.require_case(), subject.schema.variables
    before = subject.unedited or case
    edits = changed(before.codes, case.codes)
    weighty = [feature_position(term.node or "") for term in scene.whole.outcome.drivers]
    usable = [
        i
        for i in dict.fromkeys([*edits, *weighty, *range(len(features))])
        if i < len(features) and features[i].used
    ]
    fields = []
    for position in sorted(usable[: max(_MOST_FIELDS, len(edits))]):
        feature, code = features[position], case.codes[position]
        field: Json = {
            "name": feature.name,
            "was": code_text(feature, before.codes[position]),
            "edited": position in edits,
        }
        if feature.kind == "category":
            levels = sorted({*feature.common_levels, int(code), int(before.codes[position])})
            field |= {
                "value": feature.levels[int(code)],
                "options": [feature.levels[i] for i in levels],
            }
        else:
            field["value"] = portable(float(code))
        fields.append(field)
    payload: Json = {"fields": fields, "rows": None, "more": ""}
    if len(usable) > len(fields):
        payload["more"] = str(subject.say("what_if.more", count=len(usable) - len(fields)))
    if reading.data is not None:
        positions = reading.data.positions
        here = -1 if subject.row is None else int(np.searchsorted(positions, subject.row))
        previous, following = positions[max(here, 0) - 1], positions[(here + 1) % len(positions)]
        payload["rows"] = {
            "previous": int(previous),
            "next": int(following),
            "own": reading.case is not None and subject.row is not None,
        }
    return payload


def changes_payload(subject: Subject, reading: Reading, locked: Iterable[str]) -> Json:
    """Return the changes that would turn the verdict on the case as it was before any edit."""
    unedited = replace(subject, case=subject.unedited or subject.case, unedited=None)
    found = counterfactuals(unedited, reading, locked, None, 3)
    remark = subject.say("changes.checked" if found else "changes.none", count=MOST_CHANGES)
    changes = [{"text": each["text"], "edits": portable(each["changes"])} for each in found]
    return {"changes": changes, "remark": str(remark)}
