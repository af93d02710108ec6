"""The story of a SpArX explanation (section 8.2): from the verdict down to what is left out."""

from dataclasses import replace
from functools import partial

import numpy as np

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration import steps
from sparx_widgets.narration.effects import as_told
from sparx_widgets.narration.evidence import evidence
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Narrative, View, warnings_of
from sparx_widgets.narration.points.debate import PointsDebate, uncaptured
from sparx_widgets.narration.points.steps import step_about, told_cards
from sparx_widgets.narration.reasons import steps as reasons
from sparx_widgets.narration.reasons.steps import verdict_sentence
from sparx_widgets.narration.reasons.view import reasons_view
from sparx_widgets.narration.rules.debate import shows_rules
from sparx_widgets.narration.rules.steps import cards, rules_step
from sparx_widgets.narration.sparx.carriers import carriers_step, carrying, with_carriers
from sparx_widgets.narration.sparx.view import graph_view, points_view, trust_values
from sparx_widgets.narration.sparx.what_if import edit_sentence, what_if_step
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.folding import weights_of
from sparx_widgets.qaf.nodes import (
    OUTCOME,
    ArgumentNode,
    FeatureNode,
    Node,
    OthersNode,
    OutcomeNode,
)

_MOST_ARGUMENT_STEPS = 8


def narrate_sparx(record: ReasonsRecord, say: Wording) -> Narrative:
    """Put the reasons, the groups and the graph into words, as far as the record has them."""
    views, asides, mains = dict[str, View](), list[Step](), Text()
    groups = None
    if record.effects():
        told, rules = as_told(record, say), shows_rules(record)
        if rules and record.neurons:
            groups = partial(reasons_view, record, say, rules=False)
        views["reasons"] = view = reasons_view(record, say, rules=rules)
        asides = reasons.asides(told, view)
        mains = joined(reasons.main_reasons(told, view.drawn, full=False))
    warnings = tuple(warnings_of(record.all_findings(), say))
    if not isinstance(record, SparxRecord):
        first, because = reasons.first_steps(told, view.drawn), record.no_neurons_note
        if record.unedited is not None:
            change, title = edit_sentence(record, say), str(say("ui.what_if"))
            first[0] = reasons.after_edit(told, view.drawn, first[0], title, change)
        last = _of_graph(step(say("verdict.debate"), [say("verdict.pending")]))
        if record.neurons is None:
            notes = [mention(note, None) for note in record.notes]
            why = say("verdict.no_graph", because=because)
            last = step(say("verdict.no_graph.title"), [why, *notes])
        return Narrative(views, (*first, last), tuple(asides), warnings, None, groups, because)
    found = cards(views["reasons"].whole) if "reasons" in views else []
    # The paper's graph keeps the paper's numbers.
    if record.own_argument_effects and record.graph.method != "paper":
        views["graph"] = graph = points_view(record, views["reasons"], found)
    else:
        views["graph"] = graph = graph_view(record, say, mains, found)
    asides = [with_carriers(record, graph, each) for each in asides]
    first, later = _story(record, graph, views.get("reasons"))
    passed = {step.about for step in (*first, *later)}
    own = [
        _node_step(graph, n)
        for n in graph.drawn.nodes()
        if n.id not in passed and not isinstance(n, OutcomeNode)
    ]
    own += [
        carriers_step(record, graph.whole, rule) for rule in graph.rules if rule.id not in passed
    ]
    return Narrative(views, (*first, *later), (*own, *asides), warnings, len(first), groups)


def _node_step(graph: View, node: Node) -> Step:
    if isinstance(graph.whole, PointsDebate):
        return step_about(graph, node)
    return _of_graph(steps.node_step(graph.drawn, node))


def _story(record: SparxRecord, graph: View, view: View | None) -> tuple[list[Step], list[Step]]:
    """Return the steps that lead from the answer into the graph, and the later ones."""
    debate, told = graph.drawn, as_told(record, graph.drawn.say)
    opening, later = _of_graph(_opening(record, debate, view)), _of_the_debate(record, graph, view)
    if OUTCOME in record.evidence:
        later.append(replace(evidence(record, debate.say, OUTCOME).step, about=None))
    later.append(_of_graph(_limits(record, graph)))
    if view is None:
        first, later = [opening, *later], []
    elif record.graph.method == "paper":
        # The paper's walkthroughs stay on its picture.
        both = reasons.answer_step(told, view.drawn), reasons.features_step(view.drawn)
        answer, features = (replace(each, view="") for each in both)
        rules = [replace(rules_step(told, view.drawn), view="", nodes=())]
        rules = rules if shows_rules(record) else []
        first = [answer, opening, *later[:-1][:1]]
        later = [*later[1:-1], features, *rules, later[-1]]
    else:
        carried = [rule for rule in cards(view.drawn)[:1] if carrying(record, rule)]
        inside = [carriers_step(record, graph.whole, rule) for rule in carried]
        first = [*reasons.first_steps(told, view.drawn), opening]
        if isinstance(debate, PointsDebate):
            # The arguments' steps are the point of this story, so they are not folded away.
            arguments = [each for each in later if each.about]
            first, later = [*first, *arguments], [*inside, *later[len(arguments) :]]
        else:
            first += inside
    if record.unedited is not None:
        edited = replace(what_if_step(record, debate), nodes=())
        if view:
            change = edit_sentence(record, debate.say)
            first[0] = reasons.after_edit(told, view.drawn, first[0], edited.title, change)
            later = [_of_graph(edited), *later]
        else:
            first[0] = edited
    return first, later


def _of_the_debate(record: SparxRecord, graph: View, view: View | None) -> list[Step]:
    """Return the steps on the arguments and features. A graph that explains nothing gets none."""
    if record.faithfulness.grade == "none":
        return []
    if isinstance(debate := graph.drawn, PointsDebate):
        return [_node_step(graph, card) for card in told_cards(debate)]
    plain_value = record.regression and record.graph.network.head.link.name == "identity"
    told = [
        steps.sides_step(debate, None if plain_value else debate.outcome.amount),
        *(steps.argument_step(debate, node) for node in _main_arguments(debate)),
    ]
    if len(debate.layers) > 2:
        told += [steps.feature_step(debate, node) for node in _busiest_feature(debate)]
        told += [] if view else [_features(record, debate)]
    return list(map(_of_graph, told))


def _of_graph(told: Step) -> Step:
    return replace(told, view="graph")


def _opening(record: SparxRecord, debate: Debate, view: View | None) -> Step:
    """Introduce the graph. Without reasons this is the first step, and gives the verdict."""
    say, graph = debate.say, record.graph
    if record.case is None:
        title, sentences = say("verdict.global.title"), [say("verdict.global", claim=debate.claim)]
    else:
        title, sentences = say("verdict.title"), [say("verdict.graph", graph=debate.outcome.amount)]
        sentences.insert(0, Text() if view else verdict_sentence(record, say))
    key = "verdict.key"
    if isinstance(debate, PointsDebate):
        sentences = [say("points.opening")]
        key = "points.key" if record.case else "points.key.overall"
    if record.faithfulness.grade == "none":
        sentences = [
            Text() if view or not record.case else verdict_sentence(record, say),
            say("verdict.useless"),
        ]
        return replace(step(say("verdict.debate"), sentences), nodes=())
    widths = graph.original.widths
    neurons, arguments = sum(widths[: len(record.sizes)]), sum(record.sizes)
    count = say("verdict.count.one" if arguments == 1 else "verdict.count.many", count=arguments)
    made = "verdict.whole" if neurons == arguments else "verdict.grouped"
    made = "verdict.traced" if record.layer else made if neurons else "verdict.flat"
    made = "verdict.first_layer" if len(record.sizes) < len(widths) else made
    sentences += [
        say(made, neurons=f"{neurons:,}", arguments=count, layer=record.layer, depth=len(widths)),
        say(key),
    ]
    return replace(step(say("verdict.debate") if view else title, sentences), nodes=())


def _main_arguments(debate: Debate) -> list[Node]:
    """Return the arguments that get a step: from the outcome backwards, the weightiest first."""
    shares, hidden = weights_of(debate), range(len(debate.layers) - 2, 0, -1)
    chosen: list[Node] = []
    for depth in hidden:
        nodes = [debate.layers[depth][i] for i in np.argsort(-shares[depth], kind="stable")]
        room = max(2, _MOST_ARGUMENT_STEPS // len(hidden))
        chosen += [node for node in nodes if isinstance(node, ArgumentNode)][:room]
    return chosen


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


def _limits(record: SparxRecord, view: View) -> Step:
    debate, say = view.drawn, view.drawn.say
    lumps = [node for node in debate.nodes() if isinstance(node, OthersNode)]
    sentences: list[Text] = [steps.folded_text(debate, node) for node in lumps]
    measured = "trust.measured.value" if record.regression else "trust.measured"
    if isinstance(debate, PointsDebate):
        rest = debate.unit(uncaptured(debate), named=True)
        sentences = [say("points.limits", amount=rest) if record.case else Text()]
    sentences = [
        *(sentences or [say("limits.unfolded")]),
        say(measured, **trust_values(record, say)),
    ]
    if record.case and record.graph.fit == "own":
        sentences.append(say("limits.alone"))
    if record.faithfulness.held_out:
        sentences.append(say("trust.unseen"))
    if record.faithfulness.reasons is not None:
        sentences.append(say("trust.reasons", **trust_values(record, say)))
    sentences += [mention(note, None) for note in (*view.warnings, *view.notes)]
    return replace(step(say("limits.title"), sentences), nodes=())
