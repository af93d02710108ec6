"""What there is to say of the arguments that carry a rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sparx_widgets.data.parts import feature_id
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.carriers import MOST, Carriers
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import View
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.rules.debate import rule_of
from sparx_widgets.narration.rules.steps import switching
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, joined, mention
from sparx_widgets.qaf.nodes import OUTCOME, RuleNode


def carriers_of(record: ReasonsRecord, rule: RuleNode) -> Carriers | None:
    """Return what is known of a rule in the graph, if there is a graph worth speaking of."""
    if not isinstance(record, SparxRecord) or record.faithfulness.grade == "none":
        return None
    found = record.carriers.get(str(record.target), ())
    return found[rule.position] if rule.position < len(found) else None


def carrying(record: ReasonsRecord, rule: RuleNode) -> tuple[str, ...]:
    """Return the ids of the arguments that carry a rule in the graph and in the model alike."""
    found = carriers_of(record, rule)
    return found.arguments if found and found.confirmed else ()


def carriers_text(record: ReasonsRecord, view: View, rule: RuleNode) -> Text:
    """Name the arguments, and say what holding their neurons does to the rule in the model."""
    graph, say, found = view.whole, view.whole.say, carriers_of(record, rule)
    if found is None:
        return Text()
    name = mention(rule.label, rule.id)
    if not found.arguments:
        assert isinstance(record, SparxRecord)
        nearby = record.case and record.graph.fit != "shared"
        return say("carriers.none.nearby" if nearby else "carriers.none", rule=name)
    nodes = list(map(graph.node, found.arguments))
    layer = graph.layers[graph.place(nodes[0].id)[0]]
    values = {
        "rule": name,
        # Arguments that the model does not bear out are named, but not lit.
        "arguments": _named(view, found.arguments, lit=found.confirmed),
        "count": sum(len(node.members) for node in nodes),
        "total": sum(len(node.members) for node in layer),
        "removed": _share(found.removed, graph),
        "others": _share(found.others, graph),
    }
    if not found.confirmed:
        return say("carriers.unconfirmed", **values)
    keys = ["carriers.most" if found.removed >= MOST else "carriers.part", "carriers.check"]
    if len(nodes) < len(layer):
        keys.append("carriers.others")
    return joined(say(key, **values) for key in keys)


def _named(view: View, ids: Sequence[str], *, lit: bool = True) -> Text:
    """Name the arguments that are drawn, and count the others."""
    graph, drawn = view.whole, [key for key in ids if key in view.ids]
    names = [graph.name(graph.node(key)) if lit else mention(key, None) for key in drawn]
    say, parts = graph.say, []
    if names:
        key = "argument.one" if len(names) == 1 else "argument.many"
        parts.append(say(key, names=say.listing(names)))
    if hidden := len(ids) - len(drawn):
        parts.append(say("carriers.minor" if hidden > 1 else "carriers.minor.one", count=hidden))
    return say.listing(parts)


def _share(removed: float, graph: Debate) -> str:
    if 0.005 < removed < 0.995:
        return percent(removed)
    return str(graph.say("carriers.all" if removed > 0.5 else "carriers.nothing"))


def carriers_step(record: SparxRecord, view: View, rule: RuleNode) -> Step:
    """Light the way from a rule's features through its arguments to the outcome."""
    lit = [feature_id(each.position) for each in rule_of(record, rule).conditions]
    lit += [*carrying(record, rule), OUTCOME] if carrying(record, rule) else []
    say = view.whole.say
    title = say("carriers.title", id=rule.id)
    told = [switching(record, rule_of(record, rule), say), carriers_text(record, view, rule)]
    return replace(step(title, told, rule.id, lit), view="graph")


def with_carriers(record: SparxRecord, graph: View, told: Step) -> Step:
    """Add to a step on a rule where that rule lives."""
    own = [key for rule in graph.rules if rule.id == told.about for key in carrying(record, rule)]
    if not own:
        return told
    brief = graph.whole.say("carriers.brief", arguments=_named(graph, own))
    return replace(told, spans=joined([told.spans, brief]))


def carriers_data(record: ReasonsRecord, graph: Debate, rule: RuleNode) -> dict[str, Any]:
    """Return the same as plain data. ``layer`` is that of the neurons, from 0."""
    found, ids = carriers_of(record, rule), carrying(record, rule)
    return {
        "arguments": list(ids),
        "layer": graph.place(ids[0])[0] - 1 if ids else None,
        "neurons": sorted(int(neuron) for key in ids for neuron in graph.node(key).members),
        "removed": found.removed if found and found.arguments else None,
    }
