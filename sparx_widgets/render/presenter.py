"""What the front end needs for the controls and the dialogue."""

from collections.abc import Sequence

from sparx_widgets.graph.arguments import Node
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.render.payload import Json, portable, scene_payload, step_payload
from sparx_widgets.text import questions
from sparx_widgets.text.dialogue import Answer, called
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.templates import TEMPLATES
from sparx_widgets.text.wording import Wording


def sparx_payload(
    record: SparxRecord,
    narrative: Narrative,
    share: float,
    snapshot: Snapshot | None,
    *,
    live: bool,
    has_rows: bool,
) -> Json:
    """Return the picture with its controls. Without a ``reading`` nothing can be fitted again."""
    say, sizes = record.say, record.graph.network.widths
    size = max(sizes, default=0)
    fixed = "" if snapshot else str(say("ui.needs_model" if live else "ui.needs_python"))
    has_case = snapshot and (snapshot.case or record.row is not None)
    controls = {
        "size": size,
        "sizeLabel": str(size) if len(set(sizes)) < 2 else "+".join(map(str, sizes)),
        "largest": max(size, min(READABLE, max(record.graph.original.widths, default=0))),
        "scope": "local" if record.case else "global",
        "missing": {
            "local": fixed or ("" if has_case else str(say("ui.needs_x"))),
            "global": fixed or ("" if snapshot and snapshot.data else str(say("ui.needs_data"))),
            "model": fixed,
            "python": "" if live else fixed,
        },
    }
    nodes = [node for layer in narrative.debate.layers for node in layer]
    asked = {node: questions.offered(record, node, has_rows=has_rows) for node in nodes}
    return _with_controls(narrative, share, record.outputs, record.target, controls, asked)


def plain_payload(
    narrative: Narrative, share: float, outputs: Outputs, target: int, controls: Json, fixed: str
) -> Json:
    """Return a relevance debate with its controls. ``fixed`` is the key of why none can be used."""
    reason = str(narrative.debate.say(fixed)) if fixed else ""
    controls = controls | {"missing": dict.fromkeys(("local", "global", "model", "python"), reason)}
    later = [
        node for layer in narrative.debate.layers[1:] for node in layer if node.kind != "others"
    ]
    asked: dict[Node, list[str]] = {node: [] for layer in narrative.debate.layers for node in layer}
    asked |= {node: ["why", "against", "arithmetic"] for node in later}
    return _with_controls(narrative, share, outputs, target, controls, asked)


def choice(say: Wording, trait: str, value: str, options: Sequence[str]) -> Json:
    """Describe a row of buttons that sets a trait."""
    labels = {option: str(say(f"ui.{trait}.{option}")) for option in options}
    return {"trait": trait, "name": str(say(f"ui.{trait}")), "value": value, "options": labels}


def _with_controls(
    narrative: Narrative,
    share: float,
    outputs: Outputs,
    target: int,
    controls: Json,
    asked: dict[Node, list[str]],
) -> Json:
    say = narrative.debate.say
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
    return scene_payload(narrative, share) | {
        "controls": usual | controls | {"targets": targets, "target": target},
        "labels": {key.removeprefix("ui."): str(say(key)) for key in words},
        "questions": {
            q: questions.question_text(say, outputs, q) for each in asked.values() for q in each
        },
        "topics": {
            node.id: {
                "title": str(say("dialogue.about", name=called(narrative.debate, node))),
                "questions": each,
            }
            for node, each in asked.items()
        },
    }


def answer_payload(answer: Answer) -> Json:
    """Return an answer, with the node that the next question is about."""
    extras = {"table": answer.table, "leadsTo": answer.leads_to or answer.step.about}
    return step_payload(answer.step) | extras
