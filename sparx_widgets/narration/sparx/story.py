"""The story of an explanation: at most six steps, from the verdict to what is left out.

All else is a click or a question away. Where the debate leads, the steps after the verdict walk
it. Otherwise the reasons come first, and the debate gets the steps that are left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.opening import opens_on_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration import steps
from sparx_widgets.narration.effects import as_told
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Narrative, View, warnings_of
from sparx_widgets.narration.points.debate import PointsDebate, uncaptured
from sparx_widgets.narration.points.steps import step_about, told_cards
from sparx_widgets.narration.reasons import steps as reasons
from sparx_widgets.narration.reasons.view import reasons_view
from sparx_widgets.narration.rules.debate import shows_rules
from sparx_widgets.narration.rules.steps import cards
from sparx_widgets.narration.sparx.carriers import carriers_step, with_carriers
from sparx_widgets.narration.sparx.turn import turn_steps
from sparx_widgets.narration.sparx.view import (
    graph_view,
    points_view,
    trust_values,
    with_note_on_graph,
)
from sparx_widgets.narration.sparx.what_if import edit_sentence
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.folding import weights_of
from sparx_widgets.qaf.nodes import OUTCOME, ArgumentNode, FeatureNode, Node, OthersNode

_MOST_STEPS = 6
_ARGUMENTS_TOLD = 2


def narrate_sparx(record: ReasonsRecord, say: Wording) -> Narrative:
    """Put the reasons, the groups and the graph into words, as far as the record has them."""
    views, groups = dict[str, View](), None
    if record.effects():
        if (rules := shows_rules(record)) and record.neurons:
            groups = partial(reasons_view, record, say, rules=False)
        views["reasons"] = with_note_on_graph(reasons_view(record, say, rules=rules), record)
    view = views.get("reasons")
    if isinstance(record, SparxRecord):
        views["graph"] = _graph_view(record, say, view)
        story = _story(record, views["graph"], view)
    else:
        story = (*_first_steps(record, views["reasons"]), _without_graph(record, say))
    asides = partial(_asides, record, views, story)
    warnings = tuple(warnings_of(record.all_findings(), say))
    return Narrative(views, story, asides, warnings, groups, record.no_neurons_note)


def _graph_view(record: SparxRecord, say: Wording, view: View | None) -> View:
    if view is None:
        return graph_view(record, say, Text(), [])
    # The paper's graph keeps the paper's numbers.
    if record.own_argument_effects and record.graph.method != "paper":
        return points_view(record, view, cards(view.whole))
    mains = reasons.main_reasons(as_told(record, say), view.drawn, full=False)
    return graph_view(record, say, joined(mains), cards(view.whole))


def _asides(record: ReasonsRecord, views: Mapping[str, View], story: Sequence[Step]) -> list[Step]:
    view = views.get("reasons")
    asides = reasons.asides(as_told(record, view.drawn.say), view) if view else []
    if not isinstance(record, SparxRecord):
        return asides
    graph, passed = views["graph"], {OUTCOME, *(step.about for step in story)}
    return [
        *(_node_step(graph, node) for node in graph.drawn.nodes() if node.id not in passed),
        *(carriers_step(record, graph, r) for r in graph.rules if r.id not in passed),
        *(with_carriers(record, graph, each) for each in asides),
    ]


def _story(record: SparxRecord, graph: View, view: View | None) -> tuple[Step, ...]:
    first = _first_steps(record, view) if view else [_verdict(record, graph.drawn)]
    middle = [] if record.faithfulness.grade == "none" else _of_the_debate(record, graph, view)
    told = *middle[: _MOST_STEPS - len(first) - 1], _limits(record, graph)
    return *first, *map(_of_graph, told)


def _first_steps(record: ReasonsRecord, view: View) -> list[Step]:
    """Return the answer, and unless the debate follows at once, the steps on the reasons."""
    say, told = view.drawn.say, as_told(record, view.drawn.say)
    paper = isinstance(record, SparxRecord) and record.graph.method == "paper"
    # In a debate, the leading rule has a step of its own.
    answer = reasons.answer_step(told, view.drawn, with_rule=paper or not opens_on_debate(record))
    if record.unedited is not None:
        change, title = edit_sentence(record, say), str(say("ui.what_if"))
        answer = reasons.after_edit(told, view.drawn, answer, title, change)
    if paper or opens_on_debate(record):
        return [replace(answer, view="")]
    return [answer, *reasons.later_steps(told, view.drawn)]


def _without_graph(record: ReasonsRecord, say: Wording) -> Step:
    """Say that the graph is still to come, or why there is none."""
    if record.neurons:
        return _of_graph(step(say("verdict.debate"), [say("verdict.pending")]))
    why = say("verdict.no_graph", because=record.no_neurons_note)
    return step(say("verdict.no_graph.title"), [why, *(mention(n, None) for n in record.notes)])


def _verdict(record: SparxRecord, debate: Debate) -> Step:
    """Return the first step for a file that holds no reasons."""
    say = debate.say
    if record.case is None:
        title, told = say("verdict.global.title"), [say("verdict.global", claim=debate.claim)]
    else:
        title, told = say("verdict.title"), [reasons.verdict_sentence(record, say)]
        told.append(say("verdict.graph", graph=debate.outcome.amount))
    if record.unedited is not None:
        title, told = say("ui.what_if"), [edit_sentence(record, say), *told]
    return _of_graph(replace(step(title, told), nodes=()))


def _node_step(graph: View, node: Node) -> Step:
    if isinstance(graph.whole, PointsDebate):
        return step_about(graph, node)
    return _of_graph(steps.node_step(graph.drawn, node))


def _of_the_debate(record: SparxRecord, graph: View, view: View | None) -> list[Step]:
    """Return the steps that walk the debate. Those that matter least come last."""
    if isinstance(debate := graph.drawn, PointsDebate):
        assert view is not None
        rules = [rule for rule in cards(view.drawn)[:1] if rule.id in graph.ids]
        lost = debate.local and record.head.exclusive and record.favourite != record.target
        return [
            *(step_about(graph, card) for card in told_cards(debate, lost=lost)),
            *(carriers_step(record, graph, rule) for rule in rules),
            *turn_steps(record, debate),
        ]
    plain_value = record.regression and record.graph.network.head.link.name == "identity"
    told = [
        steps.sides_step(debate, None if plain_value else debate.outcome.amount),
        *(steps.argument_step(debate, node) for node in _main_arguments(debate)),
    ]
    if len(debate.layers) > 2:
        told += [] if view else [_features(record, debate)]
        told += [steps.feature_step(debate, node) for node in _busiest_feature(debate)]
    return told


def _of_graph(told: Step) -> Step:
    return replace(told, view="graph")


def _main_arguments(debate: Debate) -> list[ArgumentNode]:
    """Return the weightiest of the arguments that have a link to the outcome."""
    order = np.argsort(-weights_of(debate)[-2], kind="stable")
    nodes = (debate.layers[-2][index] for index in order)
    return [node for node in nodes if isinstance(node, ArgumentNode)][:_ARGUMENTS_TOLD]


def _busiest_feature(debate: Debate) -> list[Node]:
    """Return the weightiest feature that acts through several arguments, if there is one."""
    if len(debate.routes) < 2:
        return []
    routes = np.sort(abs(debate.routes), axis=0)
    for index in np.argsort(-routes[-2], kind="stable"):
        node = debate.layers[0][index]
        weighty = routes[:, index].sum() > 0.25 * routes.sum(0).max()
        if isinstance(node, FeatureNode) and weighty and len(debate.main_routes(node)) > 1:
            return [node]
    return []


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


def _made_of(record: SparxRecord, say: Wording) -> Text:
    """Say how the graph stands for the network."""
    widths = record.graph.original.widths
    neurons, arguments = sum(widths[: len(record.sizes)]), sum(record.sizes)
    count = say("verdict.count.one" if arguments == 1 else "verdict.count.many", count=arguments)
    made = "verdict.whole" if neurons == arguments else "verdict.grouped"
    made = "verdict.traced" if record.layer else made if neurons else "verdict.flat"
    made = "verdict.first_layer" if len(record.sizes) < len(widths) else made
    return say(made, neurons=f"{neurons:,}", arguments=count, layer=record.layer, depth=len(widths))


def _limits(record: SparxRecord, view: View) -> Step:
    """Say what the graph is, what it leaves out, and how far it can be trusted."""
    debate, say, measured = view.drawn, view.drawn.say, record.faithfulness
    sentences = [say("verdict.useless") if measured.grade == "none" else _made_of(record, say)]
    key = "trust.measured.value" if record.regression else "trust.measured"
    sentences.append(say(key, **trust_values(record, say)))
    if measured.held_out:
        sentences.append(say("trust.unseen"))
    if measured.reasons is not None:
        sentences.append(say("trust.reasons", **trust_values(record, say)))
    if not isinstance(debate, PointsDebate):
        lumps = (node for node in debate.nodes() if isinstance(node, OthersNode))
        sentences += [steps.folded_text(debate, node) for node in lumps]
    elif record.case and (rest := uncaptured(debate)):
        sentences.append(say("points.limits", amount=debate.unit(rest, named=True)))
    if opens_on_debate(record) and record.require_effects().source != "data":
        sentences.append(debate.baseline)
    if record.case and record.graph.fit == "own":
        sentences.append(say("limits.alone"))
    sentences += [mention(note, None) for note in (*view.warnings, *view.notes)]
    return replace(step(say("limits.title"), sentences), nodes=())
