"""Present an MLP's relevance as a debate of a readable size, with its own story."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.graph.arguments import OUTCOME, Debate, Node, Term, leading
from sparx_widgets.graph.folding import fold
from sparx_widgets.inputs.tabular.schema import Case, Schema
from sparx_widgets.methods.lrp.rules import Propagation, propagate
from sparx_widgets.methods.sparx.cluster import membership
from sparx_widgets.methods.sparx.contributions import argument_name
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.text import steps
from sparx_widgets.text.names import local_voices
from sparx_widgets.text.narrative import Narrative, headings
from sparx_widgets.text.numbers import amount, probability, signed
from sparx_widgets.text.sparx.verdict import Verdict
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Text, Wording, mention


@dataclass(frozen=True, eq=False)
class RelevanceRecord:
    """Everything that a relevance explanation is made from."""

    mlp: MLP
    schema: Schema
    outputs: Outputs
    case: Case
    target: int
    rule: str
    size: int
    """How many neurons of each layer are shown, if there are no clusters."""
    clusters: tuple[Indices, ...] | None = None
    ids: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    say: Wording = field(default_factory=Wording)

    @cached_property
    def propagation(self) -> Propagation:
        """The relevance of every neuron."""
        return propagate(self.mlp, self.case.encoded, self.target, self.rule)


def neuron_id(layer: int, index: int) -> str:
    """Name a neuron by its hidden layer, from 1, and its index there, from 0."""
    return f"n{layer + 1}.{index}"


def relevance_debate(record: RelevanceRecord) -> Debate:
    """Sum the edges' relevance between groups of neurons, which conserves it."""
    flow, say, schema = record.propagation, record.say, record.schema
    voices = local_voices(schema, record.case, record.case.encoded, [], say)
    inputs = np.array(
        [np.isin(np.arange(record.mlp.n_inputs), f.encoded) for f in schema.inputs], float
    )
    features = [voice.node for voice in voices]
    if (loose := 1 - inputs.sum(0)).any():
        inputs = np.vstack([inputs, loose])
        features.append(Node("constant", "feature", str(say("relevance.constant"))))
    totals = inputs @ flow.relevance[0]
    layers = [tuple(replace(n, strength=float(r)) for n, r in zip(features, totals, strict=True))]
    members, edges = [inputs], []
    for layer in range(len(flow.layer_rules)):
        groups, nodes = _groups(record, layer)
        own = groups * flow.relevance[layer + 1]
        traced: Array = own
        for split in flow.layer_rules[layer::-1]:
            traced = split.back(traced)
        for row, effects in enumerate(traced @ inputs.T):
            terms = [Term(n.id, n.label, float(v)) for n, v in zip(features, effects, strict=True)]
            drivers = tuple(sorted(terms, key=lambda term: -abs(term.value)))
            nodes[row] = replace(
                nodes[row],
                label=nodes[row].label or argument_name(drivers, say),
                strength=float(own[row].sum()),
                base=float(groups[row] @ flow.kept(layer)),
                drivers=drivers,
            )
        edges.append(groups @ flow.edges(layer) @ members[-1].T)
        members.append(groups)
        layers.append(tuple(nodes))
    name = mention(record.outputs.names[record.target], OUTCOME)
    claim = say("claim.value" if record.mlp.head.kind == "regression" else "claim.class", name=name)
    return Debate(
        tuple(layers),
        tuple(edges),
        np.sign(edges[-1][0]),
        edges[0],
        claim,
        True,
        say,
    )


def _groups(record: RelevanceRecord, layer: int) -> tuple[Array, list[Node]]:
    """Return the groups × neurons matrix of a layer after the inputs, and a node for each group."""
    relevance = record.propagation.relevance[layer + 1]
    if layer == len(record.mlp.widths):
        return np.ones((1, 1)), [Node(OUTCOME, "outcome", record.outputs.names[record.target])]
    if record.clusters is not None:
        groups = membership(record.clusters[layer])
        nodes = [Node(name, "argument", "") for name in record.ids[layer]]
    else:
        ranked = np.argsort(-abs(relevance), kind="stable")
        groups = membership(np.minimum(np.argsort(ranked), record.size))
        nodes = [Node(neuron_id(layer, index), "argument", "") for index in ranked[: record.size]]
        if rest := len(ranked[record.size :]):
            label = record.say("others.neuron" + "s" * (rest > 1), count=rest)
            nodes.append(Node(f"rest-{layer + 1}", "others", str(label)))
    neurons = [tuple(map(str, np.flatnonzero(group))) for group in groups]
    return groups, [replace(node, members=each) for node, each in zip(nodes, neurons, strict=True)]


def score_verdict(
    debate: Debate,
    model: str,
    trust: Text,
    context: Text,
    *,
    faithful: bool,
    notes: Iterable[object],
    warnings: Iterable[object] = (),
) -> Verdict:
    """Return the head of the screen for a debate that shares out a score."""
    score = amount(debate.outcome.strength or 0)
    aside = str(debate.say("relevance.score", score=score))
    remarks = tuple(map(str, warnings)), tuple(map(str, notes))
    return Verdict(
        debate.outcome.label, model, score, aside, str(trust), str(context), faithful, *remarks
    )


def opening(
    debate: Debate, verdict: Verdict, predicted: str | None, how: list[Text], key: str = "label"
) -> Step:
    """Give the model's output, and the score behind it. It decides for ``predicted``."""
    say, same = debate.say, predicted == debate.outcome.label
    values = {"claim": debate.claim, "model": verdict.model, "name": debate.name(debate.outcome)}
    key = key if predicted is None else "same" if same else "other"
    sentences = [
        say(f"verdict.{key}", predicted=say("claim.class", name=predicted), **values),
        say("relevance.logit", score=verdict.graph) if key != "value" else Text(),
        say("relevance.negative") if same and (debate.outcome.strength or 0) < 0 else Text(),
        *how,
        say("verdict.key"),
    ]
    return replace(step(say("verdict.title"), sentences), nodes=())


def stage_relevance(record: RelevanceRecord) -> Narrative:
    """Lay out and narrate the relevance of one case."""
    say, flow, head = record.say, record.propagation, record.mlp.head
    whole = relevance_debate(record)
    debate, outputs = fold(whole), record.mlp.predict(record.case.encoded)[0]
    regression, unstable = head.kind == "regression", flow.unstable()
    reached = float(flow.relevance[0].sum())
    sums = {
        "score": amount(flow.score),
        "inputs": amount(reached),
        "biases": amount(flow.score - reached),
    }
    verdict = score_verdict(
        debate,
        (amount if regression else probability)(outputs[record.target]),
        say(f"relevance.trust.{record.rule}", **sums),
        say(f"relevance.context.{record.rule}", **sums),
        faithful=not unstable,
        notes=record.notes,
        warnings=[say("relevance.unstable", count=unstable)] if unstable else [],
    )
    predicted = record.outputs.names[int(outputs.argmax())] if head.exclusive else None
    how = [say("relevance.how" if flow.score else "relevance.zero")]
    told = {
        node.id: _node_step(record, debate, node) for layer in debate.layers[:-1] for node in layer
    }
    main = [
        node.id
        for layer in debate.layers[-2:0:-1]
        for node in sorted(layer, key=lambda node: -abs(node.strength or 0))[:4]
        if node.kind == "argument"
    ]
    drivers = debate.outcome.drivers
    features = [
        steps.sentence(debate, "features.for", leading(drivers, 1), "features.none_for"),
        steps.sentence(debate, "features.against", leading(drivers, -1), "features.none_against"),
        say("features.zero"),
    ]
    lumps = [
        told[node.id].spans for layer in debate.layers for node in layer if node.kind == "others"
    ]
    limits = [
        *lumps,
        say(f"relevance.limits.{record.rule}", **sums),
        *(mention(w, None) for w in verdict.warnings),
    ]
    story = (
        opening(debate, verdict, predicted, how, "value" if regression else "label"),
        steps.sides_step(debate, None),
        *(told.pop(name) for name in main),
        step(
            say("features.title"),
            features,
            also=[n.id for layer in debate.layers[1:] for n in layer],
        ),
        replace(step(say("limits.title"), limits), nodes=()),
    )
    titles = headings(say, len(record.mlp.widths), "picture.score")
    return Narrative(whole, debate, verdict, story, tuple(told.values()), titles)


def _node_step(record: RelevanceRecord, debate: Debate, node: Node) -> Step:
    say, (depth, _) = record.say, debate.place(node.id)
    total = sum(term.value for term in debate.outgoing(node.id))
    values = {"name": debate.name(node), "amount": signed(total), "claim": debate.claim}
    sentences = [say(f"relevance.{node.kind}", **values)]
    if node.kind == "argument":
        terms = steps.inputs_of(debate, node)
        sentences += [
            steps.sentence(debate, "relevance.gains", leading(terms, 1)),
            steps.sentence(debate, "relevance.loses", leading(terms, -1)),
            say("relevance.bias", amount=signed(node.base)) if abs(node.base) > 1e-6 else Text(),
        ]
        activations = record.propagation.layer_rules[depth].inputs[list(map(int, node.members))]
        if total and not activations.any():
            sentences.append(say("relevance.dead"))
    title = say("argument.title", id=node.id) if node.kind == "argument" else node.label
    return step(title, sentences, node.id)


def difference(sparx: Debate, relevance: Debate) -> str:
    """Say where two accounts of the same case differ in the features that they credit."""
    say = sparx.say
    ours, theirs = ({t.node: t for t in debate.outcome.drivers} for debate in (sparx, relevance))
    main = [[t for t in d.outcome.drivers[:4] if abs(t.value) > 1e-12] for d in (sparx, relevance)]
    if not all(main):
        return str(say("compare.nothing"))
    first, second = main[0][0], main[1][0]
    sentences = [
        say(
            "compare.same" if first.node == second.node else "compare.top",
            sparx=first.phrase,
            lrp=second.phrase,
        )
    ]
    shared = dict.fromkeys(
        t.node for terms in main for t in terms if t.node in ours and t.node in theirs
    )
    opposed = [mention(ours[n].phrase, n) for n in shared if ours[n].value * theirs[n].value < 0]
    sentences.append(
        say("compare.opposed", names=say.listing(opposed)) if opposed else say("compare.aligned")
    )
    return " ".join(map(str, [*sentences, say("compare.why")]))
