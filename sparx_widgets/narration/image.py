"""The groups of an image in words."""

from sparx_widgets.media.data_uris import photo_input
from sparx_widgets.methods.image.contributions import REST, ImageRecord, image_graph
from sparx_widgets.methods.image.groups import Group, conflicts
from sparx_widgets.narration import steps
from sparx_widgets.narration.names import claim_for, in_words
from sparx_widgets.narration.narrative import Badge, Narrative
from sparx_widgets.narration.numbers import amount, percent, probability, signed
from sparx_widgets.narration.relevance import opening, score_view
from sparx_widgets.narration.steps import step
from sparx_widgets.narration.wording import Text, Wording
from sparx_widgets.qaf.nodes import OUTCOME


def narrate_image(record: ImageRecord, say: Wording) -> Narrative:
    """Show each group as a picture, and tell what it does."""
    grouped = record.grouped
    name = record.outputs.names[record.target]
    chances = record.predictions
    graph, claim = image_graph(grouped), claim_for(say, name, regression=record.regression)
    regions = [
        (node.id, str(say(f"image.{grouped.grouping}", number=group.number)), group.mask)
        for node, group in zip(graph.layers[0], grouped.groups, strict=False)
    ]
    labels = {OUTCOME: name, REST: str(say("image.rest"))}
    debate = in_words(graph, photo_input(record.photo, regions), say, claim, labels)
    layer = debate.layers[0]
    nodes = dict(zip(grouped.groups, layer, strict=False))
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
    notes = clashes + ([say("image.by_removal")] if grouped.rule_error is not None else [])
    if record.guessed:
        notes.append(say("image.raw" if record.regression else "image.guessed"))
    wrong = say.listing([debate.name(nodes[group]) for group in grouped.contradicted])
    warnings = [say(f"check.removal.{grouped.rule}", names=wrong)] if wrong else []
    model = (amount if record.regression else probability)(chances[grouped.target])
    trust = str(say("image.trust", **values)), str(say("image.context", **values))
    badge = Badge(*trust, "good" if grouped.removal_error < 0.25 else "doubtful")
    view = score_view(debate, debate, model, badge, [*notes, say("image.crop")])

    def about(group: Group) -> steps.Step:
        node, key = nodes[group], "image.support" if group.strength > 0 else "image.attack"
        told = [
            say(key, name=debate.name(node), claim=claim, amount=signed(group.strength)),
            say("image.removed", amount=signed(-group.effect)),
            say("image.icon" if group.icon else "image.mask"),
        ]
        return step(node.label[:1].upper() + node.label[1:], told, node.id)

    predicted = record.outputs.names[int(chances.argmax())] if record.exclusive else None
    how = [say(f"image.how.{grouped.grouping}", **values)]
    if grouped.reconstruction_error is not None:
        how.append(say("image.rebuilt", error=percent(grouped.reconstruction_error)))
    first = opening(debate, model, predicted, how, regression=record.regression)
    rest = say(
        f"image.rest.{grouped.grouping}" if grouped.rule_error is None else "image.rest.removal",
        amount=signed(grouped.remainder),
        name=debate.name(layer[-1]),
    )
    tested: list[Text] = [say("image.tested", **values), *notes[len(clashes) :]]
    story = (
        first,
        steps.sides_step(debate, None),
        *(about(group) for group in sorted(nodes, key=lambda group: -abs(group.strength))),
        *(step(say("image.conflict.title"), [clash]) for clash in clashes),
        step(say("limits.title"), [rest, *tested], REST, [node.id for node in layer]),
    )
    return Narrative({"graph": view}, story, list, tuple(map(str, warnings)))
