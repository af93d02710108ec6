"""The facts that a click shows on a group of neurons, or on an argument of the graph."""

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.graph.arguments import Node
from sparx_widgets.inputs.tabular.checks import layers_hold
from sparx_widgets.inputs.tabular.parts import feature_position
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods import inspection
from sparx_widgets.methods.sparx import questions
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.text.details import Details, feature_chart, traits_text
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.reasons.overview import Group
from sparx_widgets.text.reasons.steps import quoted
from sparx_widgets.text.reasons.words import claim_of, output_text
from sparx_widgets.text.steps import Answer, step
from sparx_widgets.text.wording import Text, Wording, joined, mention

_LISTED = 12


def details(
    record: SparxRecord,
    narrative: Narrative,
    about: str,
    snapshot: Snapshot | None,
    rows: Sample | None,
) -> Details:
    """Return the details of a node. Without a ``snapshot``, only those that need no pipeline."""
    say, view = narrative.debate.say, narrative.overview
    if about.startswith("feature-"):
        position = feature_position(about)
        region = position >= len(record.schema.features)
        return Details(chart=None if region else feature_chart(record, say, snapshot, position))
    found = (view and view.find(about)) or next(
        (n for n in narrative.whole.nodes() if n.id == about), None
    )
    if isinstance(found, Group) and found.neurons.any():
        layer, neurons = 0, found.neurons
    elif isinstance(found, Node) and found.kind == "argument":
        layer, row = record.naming.place(about)
        neurons = record.graph.clusters[layer] == row
    else:
        return Details()
    facts = [(say("facts.neurons"), _neurons(record, narrative, layer, neurons, about))]
    if snapshot and snapshot.data and not record.schema.shape:
        some, key = inspection.some_rows(snapshot), "facts.active"
        encoded = snapshot.data.encoded[some]
        if isinstance(found, Group):
            sign = -1 if record.case and found.effect < 0 else 1
            scores = sign * inspection.pushes(record.model, encoded, neurons, record.target)
            key = "facts.for" if sign > 0 else "facts.against"
        else:
            scores = record.model.activations(encoded)[layer][:, neurons].mean(1)
        traits = inspection.typical_cases(snapshot, snapshot.data.codes[some], scores)
        heading = say(key, claim=claim_of(record, say, record.target))
        facts.append((heading, traits_text(record, say, traits)))
    if (record.case or rows) and layers_hold(record.findings, overall=record.case is None):
        facts.append(
            (
                say("facts.silenced"),
                _silenced(record, say, questions.silenced(record, layer, neurons, rows)),
            )
        )
    return Details(tuple((str(heading), str(text)) for heading, text in facts))


def about_group(
    record: SparxRecord, narrative: Narrative, question: str, group: Group, rows: Sample | None
) -> Answer:
    """Answer "members" or "silence" on a group."""
    say, data = narrative.debate.say, dict[str, object](about=group.id)
    if question == "members":
        data |= {
            "layer": 0,
            "neurons": [{"neuron": n} for n in np.flatnonzero(group.neurons).tolist()],
        }
        told = _neurons(record, narrative, 0, group.neurons, group.id)
    else:
        data["model"] = outputs = questions.silenced(record, 0, group.neurons, rows)
        told = _silenced(record, say, outputs)
    return Answer(step(quoted(say, group), [told], group.id), data)


def _neurons(
    record: SparxRecord, narrative: Narrative, layer: int, neurons: Mask, about: str
) -> Text:
    """List the neurons, and say where they lie in the other of the two pictures."""
    say, view, numbers = narrative.debate.say, narrative.overview, np.flatnonzero(neurons).tolist()
    listed = ", ".join(map(str, numbers[:_LISTED])) + ", …" * (len(numbers) > _LISTED)
    key, where = ("facts.traced", record.layer) if record.layer else ("facts.count", layer + 1)
    first = say(key, count=len(numbers), total=len(neurons), layer=where, listed=listed)
    if layer or not view or not view.groups:
        return first
    if about in record.naming.ids[0]:
        key, others = (
            "facts.in_groups",
            [(quoted(say, group), group.neurons) for group in view.groups],
        )
    else:
        nodes, key = narrative.whole.layers[1], "facts.in_graph"
        others = [
            (narrative.whole.name(n), record.graph.clusters[0] == i) for i, n in enumerate(nodes)
        ]
    shared = sorted(
        ((int((mask & neurons).sum()), name) for name, mask in others), key=lambda p: -p[0]
    )
    terms = [
        say("term", name=name, amount=mention(count, None)) for count, name in shared[:2] if count
    ]
    return joined([first, say(key, names=say.listing(terms))])


def _silenced(record: SparxRecord, say: Wording, outputs: dict[str, float]) -> Text:
    values = {when: output_text(record, value) for when, value in outputs.items()}
    key = "facts.moves" if values["before"] != values["after"] else "facts.stays"
    return say(
        key + ("" if record.case else ".overall"),
        name=record.outputs.names[record.target],
        **values,
    )
