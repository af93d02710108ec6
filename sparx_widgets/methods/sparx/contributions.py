"""Present a SpArX graph as a debate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.graph.arguments import OUTCOME, Debate, Node, Term, leading
from sparx_widgets.methods.sparx.linearisation import Linearisation, global_flow, local_flow
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.names import Voice, global_voices, local_voices
from sparx_widgets.text.wording import Text, Wording, mention


def from_average(record: SparxRecord) -> bool:
    """Whether inputs are measured from an average case. The paper measures them from zero."""
    return record.graph.method != "paper" and bool(record.schema.reference.any())


class Sums(NamedTuple):
    """The numbers of a debate, which are much cheaper than its nodes and their words."""

    flow: Linearisation
    voices: list[Voice]
    edges: tuple[Array, ...]
    signs: Array


def sums_of(record: SparxRecord, rival: int | None = None) -> Sums:
    """Return what each link contributes."""
    graph, schema, case, say = record.graph, record.schema, record.case, record.say
    if case is None:
        flow = global_flow(graph, record.target, rival)
        voices = global_voices(schema, flow.reach(), flow.leverage(), say)
    else:
        reference = schema.reference.copy() if from_average(record) else np.zeros(len(case.encoded))
        # An input that belongs to no feature never varies, so it is part of the base.
        fixed = np.setdiff1d(
            np.arange(len(reference)), [i for f in schema.inputs for i in f.encoded]
        )
        reference[fixed] = case.encoded[fixed]
        flow = local_flow(graph.network, case.encoded, reference, record.target, rival)
        voices = local_voices(schema, case, reference, flow.reach(), say)
    first = (
        np.array([voice.effects[0] for voice in voices]).reshape(len(voices), len(flow.bases[0])).T
    )
    later = [w * sizes for w, sizes in zip(flow.weights[1:], flow.sizes, strict=True)]
    return Sums(flow, voices, (first, *later), np.sign(flow.weights[-1][0] if later else first[0]))


def sparx_debate(record: SparxRecord, rival: int | None = None) -> Debate:
    """Return the whole debate, with arguments in the order of the clustered MLP's rows.

    With a ``rival``, it is about the target against that one class.
    """
    graph, case, say = record.graph, record.case, record.say
    flow, voices, edges, signs = sums_of(record, rival)

    def drivers(layer: int, row: int) -> tuple[Term, ...]:
        terms = (voice.term(layer, row) for voice in voices)
        return tuple(sorted(terms, key=lambda term: -abs(term.value)))

    before = graph.network.activations(record.unedited.encoded) if record.unedited else None
    layers = [tuple(voice.node for voice in voices)]
    for layer, ids in enumerate(record.cast.ids):
        nodes = []
        for row, name in enumerate(ids):
            terms, given = drivers(layer, row), record.cast.names.get(name)
            nodes.append(
                Node(
                    name,
                    "argument",
                    given or argument_name(terms, say),
                    strength=None if case is None else float(flow.sizes[layer][row]),
                    base=float(flow.bases[layer][row]),
                    drivers=terms,
                    members=tuple(map(str, np.flatnonzero(graph.clusters[layer] == row))),
                    renamed=given is not None,
                    before=None if before is None else float(before[layer][0, row]),
                )
            )
        layers.append(tuple(nodes))
    answers, name = record.answers(), record.outputs.names[record.target]
    outcome = Node(
        OUTCOME,
        "outcome",
        name,
        strength=None if answers is None else float(answers[1][record.target]),
        base=float(flow.bases[-1][0]),
        drivers=drivers(len(layers) - 1, 0),
    )
    claim = claim_of(record, record.target)
    return Debate(
        layers=(*layers, (outcome,)),
        edges=edges,
        signs=signs,
        routes=flow.leverage()[:, None] * edges[0],
        claim=claim
        if rival is None
        else say("claim.rather", claim=claim, other=claim_of(record, rival)),
        local=case is not None,
        say=say,
    )


def claim_of(record: SparxRecord, output: int) -> Text:
    """Return what a support for this output is a support for."""
    name = mention(record.outputs.names[output], OUTCOME if output == record.target else None)
    return record.say("claim.value" if record.regression else "claim.class", name=name)


def argument_name(drivers: Sequence[Term], say: Wording) -> str:
    """Name an argument after the two features that drive it most."""
    sides = {
        side: say.listing([mention(term.phrase, None) for term in leading(list(drivers[:2]), sign)])
        for side, sign in (("supports", 1), ("attacks", -1))
    }
    keys = {(True, False): "for", (True, True): "mixed", (False, True): "against"}
    key = keys.get((bool(sides["supports"]), bool(sides["attacks"])), "none")
    return str(say(f"name.{key}", **sides))
