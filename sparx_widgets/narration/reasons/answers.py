"""Answers on the model's own reasons that need more than their debate."""

from dataclasses import replace

from sparx_widgets.data.checks import require_layers
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import as_told, output_text
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.reasons import steps
from sparx_widgets.narration.reasons.debate import reasons_debate, with_rows
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Span, Text, Wording, joined, mention
from sparx_widgets.qaf.graph import Node

_LISTED = 12


def why_not(record: ReasonsRecord, say: Wording, about: Node, other: int) -> Answer:
    """Say what speaks against another class and for it, or what one feature does to it."""
    record = as_told(replace(record, target=other), say)
    whole = reasons_debate(record, say)
    drawn = with_rows(whole, record)
    if record.case is None:
        told = [steps.summary(record, drawn)]
    else:
        told = [say("verdict.label", claim=drawn.claim, model=drawn.outcome.amount)]
        if about.kind == "feature":
            told.append(steps.row_step(whole, whole, whole.node(about.id)).spans)
        else:
            told += [steps.sides(drawn, -1, 3), steps.sides(drawn, 1, 2)]
        told.append(drawn.baseline)
    terms = {term.phrase: term.value for term in whole.effects}
    labels = record.outputs.labels
    data = {"about": about.id, "other": labels[other], "terms": terms, "features": terms}
    data |= {"verdict": labels[record.favourite], "base": whole.outcome.base}
    # The picture is about another class, so nothing in it is pointed at.
    spans = Text(Span(span.text) for span in joined(told))
    title = say("ui.why_not", name=record.outputs.names[other])
    return Answer(replace(step(title, [spans], about.id), nodes=()), data)


def members(record: ReasonsRecord, narrative: Narrative, debate: Debate, group: Node) -> Answer:
    """List a group's neurons."""
    data = {"about": group.id, "layer": 0, "neurons": [{"neuron": int(n)} for n in group.members]}
    name = debate.called(group)
    return Answer(step(name, [neurons_text(record, narrative, 0, group)], group.id), data)


def neurons_text(record: ReasonsRecord, narrative: Narrative, layer: int, node: Node) -> Text:
    """List the neurons of a group or an argument, and say where they lie in the other view."""
    say, own = narrative.say, set(node.members)
    listed = ", ".join(node.members[:_LISTED]) + ", …" * (len(own) > _LISTED)
    key, where = ("facts.traced", record.layer) if record.layer else ("facts.count", layer + 1)
    first = say(key, count=len(own), total=record.widths[layer], layer=where, listed=listed)
    other = narrative.views.get("graph" if node.kind == "group" else "reasons")
    if layer or not other or not any(each.members for each in other.whole.nodes(1)):
        return first
    debate, shared = other.whole, {n: len(own & {*n.members}) for n in other.whole.layers[1]}
    terms = [
        say(
            "term",
            name=debate.called(n) if n.kind == "group" else debate.name(n),
            amount=mention(shared[n], None),
        )
        for n in sorted(shared, key=lambda n: -shared[n])[:2]
        if shared[n]
    ]
    key = "facts.in_graph" if node.kind == "group" else "facts.in_groups"
    return joined([first, say(key, names=say.listing(terms))])


def silence(record: ReasonsRecord, debate: Debate, group: Node) -> Answer:
    """Hold a group's neurons where they are in the reference, which its total is measured from."""
    require_layers(record.findings, "Silencing", overall=record.case is None)
    say, index = debate.say, debate.place(group.id)[1]
    if not (record.reasons and len(held := record.silenced())):
        raise OptionError("Silencing across all cases needs the data, which a file does not hold.")
    outputs = {"before": held[0], "after": held[index + 1]}
    baseline = say("facts.held" if record.reasons.held_at == "mean" else "facts.zeroed")
    told = [silenced_text(record, say, outputs), baseline]
    data = {"about": group.id, "model": {when: float(value) for when, value in outputs.items()}}
    return Answer(step(debate.called(group), told, group.id), data)


def silenced_text(record: ReasonsRecord, say: Wording, outputs: dict[str, float]) -> Text:
    """Say how the target's output goes from ``before`` to ``after``."""
    values = {when: output_text(record, value) for when, value in outputs.items()}
    keys = (
        ("facts.stays", "facts.moves")
        if record.case
        else ("facts.stays.overall", "facts.moves.overall")
    )
    return say(
        keys[values["before"] != values["after"]],
        name=record.outputs.names[record.target],
        **values,
    )
