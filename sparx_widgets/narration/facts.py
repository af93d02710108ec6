"""The facts that a click shows on a feature, a rule, a group of neurons or an argument."""

import numpy as np

from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods import inspection
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.sparx.questions import silenced
from sparx_widgets.narration.details import Details, feature_chart, traits_text
from sparx_widgets.narration.questions import QUESTIONS, Asked
from sparx_widgets.narration.reasons.answers import neurons_text, silenced_text
from sparx_widgets.narration.rules import answers as of_rules


def details(asked: Asked, snapshot: Snapshot | None) -> Details:
    """Return the details of a node. Without a ``snapshot``, only those that need no pipeline."""
    record, node, say = asked.record, asked.node, asked.debate.say
    if node.kind == "feature" and node.position < len(record.schema.features):
        return Details(chart=feature_chart(record, say, node.position))
    if node.kind == "rule":
        return of_rules.details(record, asked.debate, node)
    if not QUESTIONS["members"].offered(asked):
        return Details()
    layer = asked.debate.place(node.id)[0] - 1
    neurons = np.isin(np.arange(record.widths[layer]), list(map(int, node.members)))
    facts = [(say("facts.neurons"), neurons_text(record, asked.narrative, layer, node))]
    if snapshot and snapshot.data and medium_of(record.schema).named_features:
        network = record.neurons_for("Opening an argument")
        some, key = inspection.some_rows(network, len(snapshot.data.codes)), "facts.active"
        encoded = snapshot.data.encoded[some]
        if node.kind == "group":
            sign = -1 if record.case and (node.net or 0) < 0 else 1
            scores = sign * inspection.pushes(network, encoded, neurons, record.target)
            key = "facts.for" if sign > 0 else "facts.against"
        else:
            scores = network.activations(encoded)[layer][:, neurons].mean(1)
        traits = inspection.typical_cases(snapshot, snapshot.data.codes[some], scores)
        facts.append((say(key, claim=asked.debate.claim), traits_text(record, say, traits)))
    if QUESTIONS["silence"].offered(asked):
        if node.kind == "group":
            told = QUESTIONS["silence"].answer(asked).step.spans
        else:
            told = silenced_text(record, say, silenced(record, layer, neurons, asked.rows()))
        facts.append((say("facts.silenced"), told))
    return Details(tuple((str(heading), str(text)) for heading, text in facts))
