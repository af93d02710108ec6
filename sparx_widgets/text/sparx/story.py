"""The story of a SpArX explanation (section 8.2): from the verdict down to what is left out."""

from dataclasses import replace

import numpy as np

from sparx_widgets.graph.arguments import OUTCOME, Node
from sparx_widgets.graph.folding import weights_of
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text import steps
from sparx_widgets.text.names import Debate
from sparx_widgets.text.narrative import Narrative, Verdict, headings
from sparx_widgets.text.reasons import claim_of, features_step
from sparx_widgets.text.sparx.answers import evidence
from sparx_widgets.text.sparx.names import sparx_debate
from sparx_widgets.text.sparx.verdict import trust_values, verdict_of
from sparx_widgets.text.sparx.what_if import what_if_step
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Span, Text, Wording, mention

_MOST_ARGUMENT_STEPS = 8


def narrate_sparx(record: SparxRecord, say: Wording) -> Narrative:
    """Put a SpArX graph into words."""
    whole = sparx_debate(record, say)
    debate, verdict = whole.folded(record.naming.order), verdict_of(record, say)
    story = _story(record, debate, verdict)
    told = {step.about for step in story}
    asides = tuple(steps.node_step(debate, node) for node in debate.nodes() if node.id not in told)
    last = "picture.prediction" if record.regression else "picture.verdict"
    titles = headings(say, len(record.naming.ids), last)
    return Narrative(whole, debate, verdict, story, asides, titles)


def _story(record: SparxRecord, debate: Debate, verdict: Verdict) -> tuple[Step, ...]:
    plain_value = record.regression and record.graph.network.head.link.name == "identity"
    story = [
        _opening(record, debate, verdict),
        steps.sides_step(debate, None if plain_value else verdict.graph),
        *(steps.argument_step(debate, node) for node in _main_arguments(debate)),
    ]
    if len(debate.layers) > 2:
        story += [steps.feature_step(debate, node) for node in _busiest_feature(debate)]
    if record.effects() is not None:
        story.append(_shown(debate, features_step(record, debate.say)))
    elif len(debate.layers) > 2:
        story.append(_features(record, debate))
    if OUTCOME in record.evidence:
        story.append(replace(evidence(record, debate.say, OUTCOME).step, about=None))
    if record.unedited is not None:
        story[0] = replace(what_if_step(record, debate.say), nodes=())
    return (*story, _limits(record, debate, verdict))


def _opening(record: SparxRecord, debate: Debate, verdict: Verdict) -> Step:
    say, graph, answers = debate.say, record.graph, record.answers()
    if answers is None:
        title, sentences = say("verdict.global.title"), [say("verdict.global", claim=debate.claim)]
    else:
        predicted = int(answers[0].argmax())
        if graph.network.head.exclusive:
            key = "same" if predicted == record.target else "other"
        else:
            key = "value" if record.regression else "label"
        first = say(
            f"verdict.{key}",
            claim=debate.claim,
            predicted=claim_of(record, say, predicted),
            name=debate.name(debate.outcome),
            model=verdict.model,
        )
        title, sentences = say("verdict.title"), [first, say("verdict.graph", graph=verdict.graph)]
    neurons, arguments = sum(graph.original.widths), sum(graph.network.widths)
    count = say("verdict.count.one" if arguments == 1 else "verdict.count.many", count=arguments)
    key = "flat" if not neurons else "whole" if neurons == arguments else "grouped"
    sentences += [
        say(f"verdict.{key}", neurons=f"{neurons:,}", arguments=count),
        say("verdict.key"),
    ]
    return replace(step(title, sentences), nodes=())


def _main_arguments(debate: Debate) -> list[Node]:
    """Return the arguments that get a step: from the outcome backwards, the weightiest first."""
    shares, hidden = weights_of(debate), range(len(debate.layers) - 2, 0, -1)
    chosen: list[Node] = []
    for depth in hidden:
        nodes = [debate.layers[depth][i] for i in np.argsort(-shares[depth], kind="stable")]
        room = max(2, _MOST_ARGUMENT_STEPS // len(hidden))
        chosen += [node for node in nodes if node.kind == "argument"][:room]
    return chosen


def _busiest_feature(debate: Debate) -> list[Node]:
    """Return the weightiest feature that acts through several arguments, if there is one."""
    if len(debate.routes) < 2:
        return []
    routes = np.sort(abs(debate.routes), axis=0)
    for index in np.argsort(-routes[-2], kind="stable"):
        node = debate.layers[0][index]
        weighty = routes[:, index].sum() > 0.25 * routes.sum(0).max()
        if node.kind == "feature" and weighty and len(debate.main_routes(node)) > 1:
            return [node]
    return []


def _shown(debate: Debate, told: Step) -> Step:
    """Return a step that points only at nodes that are drawn."""
    drawn = {node.id for node in debate.nodes()}
    spans = Text(span if span.node in drawn else Span(span.text) for span in told.spans)
    between = [node.id for layer in debate.layers[1:-1] for node in layer]
    return step(told.title, [spans], also=between)


def _features(record: SparxRecord, debate: Debate) -> Step:
    """Name the graph's strongest effects, for a file that lacks the model's."""
    say, terms = debate.say, debate.net_effects()
    if not terms:
        return step(say("features.title"), [say("features.cancel", claim=debate.claim)])
    supports, attacks = ([t for t in terms if t.value * sign > 0][:3] for sign in (1, -1))
    sentences = [
        steps.sentence(debate, "features.for", supports, "features.none_for"),
        steps.sentence(debate, "features.against", attacks, "features.none_against"),
    ]
    if debate.local:
        sentences.append(say("features.average" if record.from_average else "features.zero"))
    between = [node.id for layer in debate.layers[1:-1] for node in layer]
    return step(say("features.title"), sentences, also=between)


def _limits(record: SparxRecord, debate: Debate, verdict: Verdict) -> Step:
    say = debate.say
    lumps = [node for node in debate.nodes() if node.kind == "others"]
    sentences: list[Text] = [steps.folded_text(debate, node) for node in lumps]
    measured = "trust.measured.value" if record.regression else "trust.measured"
    sentences = [
        *(sentences or [say("limits.unfolded")]),
        say(measured, **trust_values(record, say)),
    ]
    if record.graph.faithfulness.held_out:
        sentences.append(say("trust.unseen"))
    if record.graph.faithfulness.reasons is not None:
        sentences.append(say("trust.reasons", **trust_values(record, say)))
    sentences += [mention(note, None) for note in (*verdict.warnings, *verdict.notes)]
    return replace(step(say("limits.title"), sentences), nodes=())
