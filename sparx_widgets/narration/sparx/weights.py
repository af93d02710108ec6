"""The graph as the paper draws it: a framework with weights and base scores."""

from dataclasses import replace

import numpy as np

from sparx_widgets import limits
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.names import Debate, input_names
from sparx_widgets.narration.wording import Text, joined
from sparx_widgets.qaf.building import Built, from_network
from sparx_widgets.qaf.excerpt import excerpt
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.qaf.nodes import ArgumentNode

_MOST_INPUTS = 12
_MOST_CLASSES = 4


def whole_framework(kind: type[Built], record: SparxRecord, graph: Debate) -> Built:
    """Return the framework that is equivalent to the graph's network."""
    ids = [
        input_names(record.schema, record.case, graph.say),
        *record.naming.ids,
        record.outputs.names,
    ]
    labels = {node.id: node.label for node in graph.nodes(1) if isinstance(node, ArgumentNode)}
    return from_network(kind, record.graph.network, ids, labels)


def drawn_framework(record: SparxRecord, graph: Debate) -> tuple[Framework, Text] | None:
    """Return the part of that framework which is drawn, with a note, unless it is too large.

    For one case, the levels that it does not have are left out, since their strength is 0.
    """
    say = graph.say
    network = record.graph.network
    schema = record.schema
    case = record.case
    values = case.encoded if case else schema.reference
    sizes = {}
    labels = dict[int, str]()
    reach = np.linalg.norm(network.weights[0], axis=0)
    drawn = {n.position: n for n in graph.features}
    for position, feature in enumerate(schema.features):
        for part, index in enumerate(feature.encoded):
            if case is None:
                sizes[index] = (
                    np.sqrt(feature.shares @ feature.profile[:, part] ** 2) * reach[index]
                )
            elif values[index] or len(feature.encoded) == 1:
                sizes[index] = abs(values[index]) * reach[index]
                labels |= {index: drawn[position].label} if len(feature.encoded) == 1 else {}
    inputs = sorted(sizes, key=lambda index: -sizes[index])[:_MOST_INPUTS] or [0]
    first_output, outputs = network.n_inputs + sum(network.widths), [record.target]
    if network.head.kind == "softmax":
        likeliest = np.argsort(-network.predict(values)[0], kind="stable").tolist()
        outputs = list(dict.fromkeys([*outputs, *likeliest]))[:_MOST_CLASSES]
    widths = np.array([len(inputs), *network.widths, len(outputs) + 1])
    if widths.sum() > limits.DRAWN_ARGUMENTS or widths[1:] @ widths[:-1] > limits.DRAWN_RELATIONS:
        return None
    whole = whole_framework(Framework, record, graph)
    whole = replace(
        whole, _labels={**whole._labels, **{whole.ids[i]: text for i, text in labels.items()}}
    )
    kept = [
        *inputs,
        *range(network.n_inputs, first_output),
        *(first_output + each for each in outputs),
    ]
    notes = [say("debate.inputs.local" if case else "debate.inputs.global")]
    if len(sizes) > len(inputs):
        notes.append(say("debate.inputs.hidden", count=len(sizes) - len(inputs)))
    return excerpt(whole, values, kept, str(say("debate.other_classes"))), joined(notes)
