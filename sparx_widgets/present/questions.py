"""Which questions can be asked about a node, and who answers each."""

from typing import Any

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.present import dialogue, probes
from sparx_widgets.present.debate import OUTCOME, Node
from sparx_widgets.present.dialogue import Answer
from sparx_widgets.present.features import feature_id
from sparx_widgets.present.numbers import amount
from sparx_widgets.present.scene import Scene
from sparx_widgets.present.subject import Subject
from sparx_widgets.sparx.sample import Sample

_RIVALS_OFFERED = 2


def find_node(subject: Subject, scene: Scene, about: Any) -> Node:
    """Return the node with this id, feature name or given name. None means the outcome."""
    nodes = {
        n.id: n for debate in (scene.whole, scene.debate) for layer in debate.layers for n in layer
    }
    features = {f.name: feature_id(i) for i, f in enumerate(subject.schema.features) if f.encoded}
    names = {name: key for key, name in subject.cast.names.items()} | features
    key = OUTCOME if about is None else str(about)
    if (found := nodes.get(key) or nodes.get(names.get(key, ""))) is None:
        arguments = [name for layer in subject.cast.order for name in layer]
        raise OptionError(
            f"Nothing is called {about!r}. The arguments are {listing(arguments)}, and the "
            f"features {listing(features)}."
        )
    return found


def offered(subject: Subject, node: Node, *, has_rows: bool) -> list[str]:
    """Return the questions to offer about a node."""
    questions = [
        "why",
        "against",
        *(f"why_not:{i}" for i in probes.rivals(subject)[:_RIVALS_OFFERED]),
    ]
    questions += ["arithmetic", *(["evidence"] if node.id in subject.evidence else [])]
    if node.kind == "argument":
        questions += ["members", *(["silence"] if subject.case or has_rows else [])]
    return questions


def question_text(subject: Subject, question: str) -> str:
    """Return the words on a question's button."""
    kind, _, other = question.partition(":")
    return str(subject.say(f"ui.{kind}", name=subject.outputs.names[int(other or 0)]))


def answer(
    subject: Subject, scene: Scene, question: str, node: Node, rows: Sample | None
) -> Answer:
    """Answer one question. ``rows`` are those of a global explanation, if it still has them."""
    drawn = any(node.id == each.id for layer in scene.debate.layers for each in layer)
    debate = scene.debate if drawn else scene.whole
    match question.split(":"):
        case ["why"]:
            return dialogue.why(debate, node)
        case ["against"]:
            return dialogue.against(debate, node)
        case ["arithmetic"]:
            result = scene.verdict.graph if node.kind == "outcome" else amount(node.strength or 0)
            return dialogue.arithmetic(debate, node, result)
        case ["why_not", other] if other.isdecimal() and int(other) < len(subject.outputs.names):
            return probes.why_not(subject, node.id, int(other))
        case ["evidence"]:
            return probes.evidence(subject, node.id)
        case ["members"]:
            return probes.members(subject, debate, node)
        case ["silence"]:
            return probes.silence(subject, debate, node, rows)
    choices = offered(subject, node, has_rows=rows is not None)
    raise OptionError(f"Unknown question {question!r}. The choices are {listing(choices)}.")
