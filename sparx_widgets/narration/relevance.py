"""An MLP's relevance in words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sparx_widgets.data.parts import row_input
from sparx_widgets.methods.lrp.contributions import (
    CONSTANT,
    RelevanceRecord,
    bias_share,
    lifted_by_biases,
    relevance_graph,
)
from sparx_widgets.narration import steps
from sparx_widgets.narration.effects import head_notes, output_remarks
from sparx_widgets.narration.names import Debate, claim_for, in_words
from sparx_widgets.narration.narrative import Badge, Narrative, View, headings, warnings_of
from sparx_widgets.narration.numbers import amount, probability, signed
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.graph import leading
from sparx_widgets.qaf.links import links_of
from sparx_widgets.qaf.nodes import OUTCOME, ArgumentNode, Node, OthersNode, Term


def _fires(record: RelevanceRecord, depth: int, node: Node) -> bool:
    """Say whether any neuron of an argument has an activation other than zero."""
    return bool(record.propagation.rules[depth].inputs[list(map(int, node.members))].any())


def _debate(record: RelevanceRecord, say: Wording) -> Debate:
    graph, name = relevance_graph(record), record.outputs.names[record.target]
    labels = {OUTCOME: name, CONSTANT: str(say("relevance.constant"))}
    for node in graph.nodes(1):
        if isinstance(node, OthersNode):
            count = len(node.members)
            labels[node.id] = str(
                say("others.neurons" if count > 1 else "others.neuron", count=count)
            )
    for depth, layer in enumerate(graph.layers[1:-1], 1):
        for node in layer:
            # Without relevance, an argument has no feature to be named after.
            if (
                isinstance(node, ArgumentNode)
                and not node.strength
                and not _fires(record, depth, node)
            ):
                labels[node.id] = str(say("relevance.silent.name"))
    claim = claim_for(say, name, regression=record.mlp.head.kind == "regression")
    return in_words(graph, row_input(record.schema, record.case), say, claim, labels)


def score_view(
    whole: Debate, drawn: Debate, model: str, badge: Badge, notes: Iterable[object]
) -> View:
    """Return the view of a debate that shares out a score. ``model`` is the model's output."""
    say, score = whole.say, amount(whole.outcome.strength or 0)
    whole, drawn = whole.with_value(score), drawn.with_value(score)
    return View(
        whole=whole,
        drawn=drawn,
        links=links_of(drawn),
        headline=f"{whole.outcome.label}: {model}",
        aside=str(say("relevance.score", score=score)),
        badges=(badge,),
        headings=headings(say, len(whole.layers) - 2, "picture.score"),
        notes=tuple(map(str, notes)),
    )


def opening(
    debate: Debate, model: str, predicted: str | None, how: list[Text], *, regression: bool
) -> Step:
    """Give the model's output, and the score behind it. It decides for ``predicted``."""
    say, same = debate.say, predicted == debate.outcome.label
    values = {"claim": debate.claim, "model": model, "name": debate.name(debate.outcome)}
    if predicted is None:
        key = "verdict.value" if regression else "verdict.label"
    else:
        key = "verdict.same" if same else "verdict.other"
    sentences = [
        say(key, predicted=say("claim.class", name=predicted), **values),
        say("relevance.logit", score=amount(debate.outcome.strength or 0))
        if not regression
        else Text(),
        say("relevance.negative") if same and (debate.outcome.strength or 0) < 0 else Text(),
        *how,
        say("verdict.key"),
    ]
    return replace(step(say("verdict.title"), sentences), nodes=())


def narrate_relevance(record: RelevanceRecord, say: Wording) -> Narrative:
    """Put the relevance of one case into words."""
    flow, head = record.propagation, record.mlp.head
    whole = _debate(record, say)
    debate, outputs = whole.folded(), head.plain(record.case.logits[None])[0]
    regression, unstable = head.kind == "regression", flow.unstable()
    reached = float(flow.relevance[0].sum())
    kept, epsilon = bias_share(flow.score - reached), record.rule == "epsilon"
    sums = {"score": amount(flow.score), "inputs": amount(reached), "biases": amount(kept)}
    account = "unbiased" if epsilon and not kept else record.rule
    model = (amount if regression else probability)(outputs[record.target])
    trust = (
        str(say("relevance.trust", **sums)),
        str(say(f"relevance.context.{account}", **sums)),
    )
    notes = [*record.notes, *head_notes(head, say, record.outputs.names)]
    view = score_view(
        whole, debate, model, Badge(*trust, "doubtful" if unstable else "good"), notes
    )
    warnings = warnings_of(record.findings, say)
    if unstable:
        key = "relevance.unstable.epsilon" if epsilon else "relevance.unstable"
        warnings.append(str(say(key, count=unstable)))
    if lifted := lifted_by_biases(record):
        warnings.append(str(say("check.bias", name=lifted)))
    predicted = record.outputs.names[head.verdict(outputs)] if head.exclusive else None
    raw = record.case.logits[record.target] if record.outputs.guessed else None
    how = output_remarks(record.outputs, say, head, raw, brief=False)
    how.append(say("relevance.how" if flow.score else "relevance.zero"))
    told = {
        node.id: _node_step(record, debate, node) for layer in debate.layers[:-1] for node in layer
    }
    main = [
        node.id
        for layer in debate.layers[-2:0:-1]
        for node in sorted(layer, key=lambda node: -abs(node.strength or 0))[:4]
        if isinstance(node, ArgumentNode)
    ]
    drivers = debate.outcome.drivers
    features = [
        steps.sentence(debate, "features.for", _side(drivers, 1), "features.none_for"),
        steps.sentence(debate, "features.against", _side(drivers, -1), "features.none_against"),
        say("features.zero"),
    ]
    lumps = [told[node.id].spans for node in debate.nodes() if isinstance(node, OthersNode)]
    limits = [*lumps, say(f"relevance.limits.{account}", **sums)]
    story = (
        opening(debate, model, predicted, how, regression=regression),
        _sides_step(debate),
        *(told.pop(name) for name in main),
        step(
            say("features.title"),
            features,
            also=[n.id for n in debate.nodes(1)],
        ),
        replace(step(say("limits.title"), limits), nodes=()),
    )
    return Narrative({"graph": view}, story, told.values, tuple(warnings))


def _side(terms: Sequence[Term], sign: int) -> list[Term]:
    """Return the leading terms of one sign, or the strongest of them if all are slight."""
    return leading(terms, sign) or [term for term in terms if term.value * sign > 1e-12][:1]


def _sides_step(debate: Debate) -> Step:
    """Add up the score, and say where the number that it starts from comes from."""
    sides = steps.sides_step(debate, None)
    start = debate.say("relevance.start") if abs(debate.outcome.base) > 1e-6 else Text()
    return replace(sides, spans=joined([sides.spans, start]))


def _node_step(record: RelevanceRecord, debate: Debate, node: Node) -> Step:
    say, (depth, _) = debate.say, debate.place(node.id)
    total = sum(term.value for term in debate.outgoing(node.id))
    values = {"name": debate.name(node), "amount": signed(total), "claim": debate.claim}
    sentences = [say(f"relevance.{node.kind}", **values)]
    if isinstance(node, ArgumentNode):
        terms = debate.inputs(node)
        gains, loses = leading(terms, 1), leading(terms, -1)
        rest = sum(term.value for term in terms) - sum(term.value for term in gains + loses)
        slight = max(0.002 * abs(total), 1e-6)
        sentences += [
            steps.sentence(debate, "relevance.gains", gains),
            steps.sentence(debate, "sides.attacks", loses),
            say("sides.rest", amount=signed(rest)) if abs(rest) > slight else Text(),
            say("relevance.bias", amount=signed(node.base)) if abs(node.base) > 1e-6 else Text(),
        ]
        if not _fires(record, depth, node):
            sentences.append(say("relevance.dead" if total else "relevance.silent"))
    title = say("argument.title", id=node.id) if isinstance(node, ArgumentNode) else node.label
    return step(title, sentences, node.id)


def difference(sparx: Debate, relevance: Debate) -> str:
    """Say where two accounts of the same case differ in the features that they credit."""
    say = sparx.say
    ours, theirs = ({t.node: t for t in debate.effects} for debate in (sparx, relevance))
    main = [[t for t in d.effects[:4] if abs(t.value) > 1e-12] for d in (sparx, relevance)]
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
