"""The Weights view: the graph as the paper draws it, from which each strength can be calculated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.graph.arguments import OUTCOME, Node
from sparx_widgets.graph.links import links_of
from sparx_widgets.inputs.tabular.parts import feature_id
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.names import Debate, input_names
from sparx_widgets.text.narrative import View
from sparx_widgets.text.numbers import amount, signed
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Text, joined, mention

_MOST_INPUTS, _LISTED_CLASSES = 12, 6


def weights_view(record: SparxRecord, graph: View) -> tuple[View, list[Step]]:
    """Return the view, with a step on how to read it and one for each node."""
    say, network = graph.drawn.say, record.graph.network
    weights, biases = list(network.weights), list(network.biases)
    if network.head.kind == "binary":
        weights[-1], biases[-1] = (
            np.concatenate([-each[-1], each[-1]]) for each in (weights, biases)
        )
    shown, inputs, hidden = _inputs(record, graph.whole)
    layers, rows = [inputs], [shown]
    for depth, drawn in enumerate(graph.drawn.layers[1:-1]):
        own = [node for node in drawn if node.kind == "argument"]
        rows.append([record.naming.place(node.id)[1] for node in own])
        scores = network.functions[depth](biases[depth])
        layers.append(
            [
                replace(
                    node,
                    base=float(biases[depth][row]),
                    net=None,
                    remark=str(
                        say(
                            "weights.base",
                            score=amount(scores[row]),
                            bias=amount(biases[depth][row]),
                        )
                    ),
                )
                for node, row in zip(own, rows[-1], strict=True)
            ]
        )
        hidden += network.widths[depth] - len(own)
    bias = float(biases[-1][record.target])
    layers.append(
        [
            replace(
                graph.drawn.outcome, base=bias, remark=str(say("weights.bias", bias=amount(bias)))
            )
        ]
    )
    rows.append([record.target])
    edges = tuple(w[np.ix_(rows[d + 1], rows[d])] for d, w in enumerate(weights))
    debate = replace(
        graph.drawn,
        layers=tuple(map(tuple, layers)),
        edges=edges,
        routes=edges[0],
        reasons=None,
        source="weights",
    )
    key = [say("weights.key"), *[say("weights.hidden", count=hidden)] * bool(hidden)]
    view = replace(
        graph, whole=debate, drawn=debate, links=links_of(debate), key=str(joined(key)), rules=()
    )
    how = [say("weights.how"), say("weights.how.local" if debate.local else "weights.how.global")]
    told = [
        replace(step(say("weights.title"), how), nodes=()),
        *(_input_step(debate, node) for node in inputs),
    ]
    values = record.case and network.forward(record.case.encoded[None])
    for depth, (nodes, own_rows) in enumerate(zip(layers[1:], rows[1:], strict=True)):
        sums = weights[depth] @ values[depth][0] + biases[depth] if values else None
        told += [
            _calculation(record, debate, node, sums, row)
            for node, row in zip(nodes, own_rows, strict=True)
        ]
    return view, [replace(each, view="weights") for each in told]


def _inputs(record: SparxRecord, graph: Debate) -> tuple[list[int], list[Node], int]:
    """Return the encoded inputs that are drawn, their nodes, and a count of the others.

    For one case, the levels that it does not have are left out, since their strength is 0.
    """
    schema, case = record.schema, record.case
    names, nodes, sizes = (
        input_names(schema, case, graph.say),
        dict[int, Node](),
        dict[int, float](),
    )
    reach = np.linalg.norm(record.graph.network.weights[0], axis=0)
    features = {node.position: node for node in graph.layers[0]}
    for position, feature in enumerate(schema.features):
        own = [
            i
            for i in feature.encoded
            if case is None or case.encoded[i] or len(feature.encoded) == 1
        ]
        for index in own:
            node = Node(
                feature_id(position) if len(own) == 1 else f"input-{index}",
                "feature",
                position=position,
            )
            if case:
                known = features[position]
                label, emphasis = (
                    (known.label, known.emphasis) if len(own) == 1 else (names[index], "")
                )
                node = replace(
                    node, strength=float(case.encoded[index]), label=label, emphasis=emphasis
                )
                sizes[index] = abs(case.encoded[index]) * reach[index]
            else:
                column = feature.profile[:, feature.encoded.index(index)]
                node, sizes[index] = (
                    replace(node, label=names[index]),
                    np.sqrt(feature.shares @ column**2) * reach[index],
                )
            nodes[index] = replace(node, short=node.label)
    shown = sorted(sorted(nodes, key=lambda index: -sizes[index])[:_MOST_INPUTS])
    return shown, [nodes[index] for index in shown], len(nodes) - len(shown)


def _input_step(debate: Debate, node: Node) -> Step:
    say = debate.say
    weights = [
        say(
            "term",
            name=mention(t.node, t.node) if t.node != OUTCOME else debate.claim,
            amount=signed(t.value),
        )
        for t in debate.outgoing(node.id)
    ]
    own = (
        say("weights.input", name=debate.name(node), strength=amount(node.strength or 0))
        if debate.local
        else Text()
    )
    return step(node.label, [own, say("weights.outgoing", terms=say.listing(weights))], node.id)


def _calculation(
    record: SparxRecord, debate: Debate, node: Node, sums: Array | None, row: int
) -> Step:
    """Write out a node's sum and its strength. ``sums`` are those of its layer, at the case."""
    say, terms = debate.say, debate.incoming(node.id)
    title = say("argument.title", id=node.id) if node.kind == "argument" else node.label
    sources = [debate.node(term.node) for term in terms]
    if sums is None:
        weights = [
            say("term", name=mention(s.short, s.id), amount=signed(t.value))
            for s, t in zip(sources, terms, strict=True)
        ]
        return step(
            title,
            [say("weights.incoming", bias=amount(node.base), terms=say.listing(weights))],
            node.id,
        )
    parts = [
        say(
            "weights.product",
            weight=signed(t.value),
            strength=amount(s.strength or 0),
            name=mention(s.short, s.id),
        )
        for s, t in zip(sources, terms, strict=True)
    ]
    rest = (
        sums[row]
        - node.base
        - sum(t.value * (s.strength or 0) for s, t in zip(sources, terms, strict=True))
    )
    parts += [say("weights.rest", amount=signed(rest))] * bool(abs(rest) > 1e-9)
    lines = [
        say("weights.start", bias=amount(node.base)),
        *parts,
        say("weights.sum", total=amount(sums[row])),
    ]
    return step(
        title, [joined(lines, "\n"), _influence(record, debate, node, sums.tolist())], node.id
    )


def _influence(record: SparxRecord, debate: Debate, node: Node, sums: Sequence[float]) -> Text:
    say, network = debate.say, record.graph.network
    if node.kind == "argument":
        function = network.functions[debate.place(node.id)[0] - 1].name
        return say("weights.strength", function=function, strength=amount(node.strength or 0))
    if network.head.kind != "softmax":
        plain = not network.head.calibrated and not record.regression
        return say("weights.logistic" if plain else "weights.output", output=node.amount)
    others = [i for i in np.argsort(sums)[::-1] if i != record.target][:_LISTED_CLASSES]
    terms = [say("term", name=record.outputs.names[i], amount=amount(sums[i])) for i in others]
    return say("weights.softmax", terms=say.listing(terms), output=node.amount)
