"""Present the groups of an image as a debate with its story."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, softmax

from sparx_widgets.arrays import Array
from sparx_widgets.graph.arguments import OUTCOME, Debate, Node, Term
from sparx_widgets.inputs.image.pictures import from_uri, masked
from sparx_widgets.methods.image.groups import Group, conflicts
from sparx_widgets.methods.image.relevance import ImageGroups
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.text import steps
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import amount, percent, probability, signed
from sparx_widgets.text.relevance import opening, score_verdict
from sparx_widgets.text.steps import step
from sparx_widgets.text.wording import Text, Wording, mention

_REST = "others-0"


@dataclass(frozen=True, eq=False)
class ImageRecord:
    """Everything that the explanation of an image is made from."""

    grouped: ImageGroups
    photo: str
    logits: Array
    exclusive: bool
    outputs: Outputs
    say: Wording = field(default_factory=Wording)


def stage_image(record: ImageRecord) -> Narrative:
    """Draw each group as a picture, and tell what it does."""
    say, grouped, pixels = record.say, record.grouped, from_uri(record.photo)
    nodes = {
        group: Node(
            f"group-{group.number}",
            "picture",
            str(say(f"image.{grouped.grouping}", number=group.number)),
            strength=group.strength,
            name=str(say(f"image.{grouped.grouping}", number=group.number)),
            picture=masked(pixels, group.mask),
            icon=group.icon,
        )
        for group in grouped.groups
    }
    layer = (
        *nodes.values(),
        Node(_REST, "others", str(say("image.rest")), strength=grouped.remainder),
    )
    edges = np.array([[node.strength for node in layer]], dtype=float)
    terms = sorted(
        (Term(n.id, n.label, n.strength or 0) for n in layer), key=lambda t: -abs(t.value)
    )
    name = record.outputs.names[grouped.target]
    outcome = Node(OUTCOME, "outcome", name, strength=grouped.score, drivers=tuple(terms))
    claim = say("claim.class", name=mention(name, OUTCOME))
    debate = Debate(
        (layer, (outcome,)),
        (edges,),
        np.sign(edges[0]),
        edges,
        claim,
        True,
        say,
    )

    chances = softmax(record.logits) if record.exclusive else expit(record.logits)
    values = {
        "count": len(nodes),
        "sum": amount(grouped.score - grouped.remainder),
        "rest": amount(grouped.remainder),
        "error": percent(grouped.removal_error),
    }
    clashes = [
        say(
            "image.conflict",
            one=debate.name(nodes[one]),
            other=debate.name(nodes[other]),
            claim=claim,
        )
        for one, other in conflicts(grouped.groups)[:1]
    ]
    rebuilt = grouped.reconstruction_error
    notes = [*clashes, *([] if rebuilt is None else [say("image.rebuilt", error=percent(rebuilt))])]
    verdict = score_verdict(
        debate,
        probability(chances[grouped.target]),
        say("image.trust", **values),
        say("image.context", **values),
        faithful=grouped.removal_error < 0.25,
        notes=notes,
    )

    def about(group: Group) -> steps.Step:
        node, side = nodes[group], "support" if group.strength > 0 else "attack"
        told = [
            say(
                f"image.{side}", name=debate.name(node), claim=claim, amount=signed(group.strength)
            ),
            say("image.removed", amount=signed(-group.effect)),
            say("image.icon" if group.icon else "image.mask"),
        ]
        return step(node.label[:1].upper() + node.label[1:], told, node.id)

    predicted = record.outputs.names[int(chances.argmax())] if record.exclusive else None
    first = opening(debate, verdict, predicted, [say(f"image.how.{grouped.grouping}", **values)])
    rest = say(
        f"image.rest.{grouped.grouping}",
        amount=signed(grouped.remainder),
        name=debate.name(layer[-1]),
    )
    tested: list[Text] = [say("image.tested", **values), *notes[len(clashes) :]]
    story = (
        first,
        steps.sides_step(debate, None),
        *(about(group) for group in sorted(nodes, key=lambda group: -abs(group.strength))),
        *(step(say("image.conflict.title"), [clash]) for clash in clashes),
        step(say("limits.title"), [rest, *tested], _REST, [node.id for node in layer]),
    )
    return Narrative(debate, debate, verdict, story, (), ("", ""), record.photo)
