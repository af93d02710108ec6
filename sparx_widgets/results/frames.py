"""Reasons, rules, flows and whole debates as pandas tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparx_widgets.errors import OptionError, quoted
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.groups import group_id
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.rules import rule_id
from sparx_widgets.methods.sparx.effects import MOST_ARGUMENTS
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.effects import reasons_of
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.narration.rules.conditions import as_when, conditions_text
from sparx_widgets.narration.rules.debate import conditions_met
from sparx_widgets.narration.rules.steps import account
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.nodes import OutcomeNode, Term


def debate_frame(debate: Debate, what: str, effects: Sequence[Term] | None = None) -> pd.DataFrame:
    """Return a row for each link, argument or feature. Features may have better ``effects``."""
    if isinstance(debate, PointsDebate):
        frame = debate_frame(debate.scores, what, effects)
        return frame.assign(effect=_link_effects(debate)) if what == "links" else frame
    later = [(depth, node) for depth, layer in enumerate(debate.layers) for node in layer if depth]
    if what == "links":
        links = [
            (
                depth,
                term.phrase if depth == 1 else term.node,
                node.label if isinstance(node, OutcomeNode) else node.id,
                "support" if term.value > 0 else "attack" if term.value < 0 else "none",
                term.value,
            )
            for depth, node in later
            for term in debate.incoming(node.id)
        ]
        frame = pd.DataFrame(
            links, columns=["layer", "source", "target", "relation", "contribution"]
        )
        frame.attrs["support"] = "a positive contribution"
        return frame
    if what == "arguments":
        rows = [(n.id, depth, n.label, len(n.members), n.base, n.strength) for depth, n in later]
        columns = ["argument", "layer", "name", "neurons", "base", "strength"]
        return pd.DataFrame(rows, columns=columns).astype({"strength": float}).set_index("argument")
    if what == "features":
        labels = {term.node: term.phrase for term in debate.outcome.drivers}
        if effects and not debate.local:
            # A category's number is the column's mean size, which is no one level's effect.
            labels |= {part.id: part.name for part in debate.input.parts if part.levels}
        pairs = [(labels[term.node], term.value) for term in effects or debate.outcome.drivers]
        return pd.DataFrame(pairs, columns=["feature", "effect"]).set_index("feature")
    raise OptionError(
        f"what must be 'links', 'weights', 'arguments' or 'features', not {quoted(what)}."
    )


def _link_effects(debate: PointsDebate) -> list[float]:
    """Return the effect of each link, in the order of the table of their contributions."""
    effects = []
    for node in debate.nodes(1):
        own = {term.node: term.value for term in debate.incoming(node.id)}
        effects += [own[term.node] for term in debate.scores.incoming(node.id)]
    return effects


def effects_of_arguments(record: SparxRecord) -> pd.Series:
    """Return each argument's effect by its id. It is empty if they are not known."""
    layers = record.own_argument_effects.layers if record.own_argument_effects else ()
    pairs = (
        zip(ids, own.effects, strict=True)
        for ids, own in zip(record.naming.ids, layers, strict=False)
    )
    return pd.Series({key: effect for own in pairs for key, effect in own}, dtype=float)


def argument_flows_frame(record: SparxRecord, say: Wording) -> pd.DataFrame:
    """Return features × the first arguments and ``other``, in the order of the reasons."""
    if (found := record.own_argument_effects) is None or record.schema.has_components:
        raise OptionError(
            f"Only a graph of up to {MOST_ARGUMENTS} arguments a layer has flows through "
            "arguments, if its preprocessing mixes no columns. A file of an earlier release has "
            "none. Use through='groups'."
        )
    effects = record.require_effects()
    names = pd.Index([record.schema.features[i].name for i in effects.features], name="feature")
    inputs, ids = [f.name for f in record.schema.inputs], record.naming.ids[0]
    frame = pd.DataFrame(found.flows, inputs, pd.Index(ids, name="argument"))
    frame = frame.reindex(names, fill_value=0.0)
    frame = frame[sorted(frame, key=lambda key: (len(key), key))]
    frame["other"] = effects.values[OUTPUT] - frame.sum(axis=1)
    return frame.loc[[reason.name for reason in reasons_of(record, say)]]


def reasons_frame(record: ReasonsRecord, say: Wording, scale: int) -> pd.DataFrame:
    """Return a row for each of the user's columns, strongest first."""
    reasons = reasons_of(record, say, scale)
    index = pd.Index([reason.name for reason in reasons], name="feature")
    frame = pd.DataFrame([(r.net, r.error) for r in reasons], index, ["effect", "error"], float)
    if record.case is None:
        return frame.assign(trend=[reason.trend for reason in reasons])
    assert record.reasons is not None
    values = record.reasons.values
    own = [values[reason.position] for reason in reasons]
    # Beside text, numbers keep their own types.
    numbers = all(type(value) in (int, float) for value in own)
    frame.insert(0, "value", pd.Series(own, index, None if numbers else object))
    return frame


def flows_frame(record: ReasonsRecord, say: Wording) -> pd.DataFrame:
    """Return features × groups, in the order of the reasons."""
    flows, features = record.flows(), record.schema.features
    names = pd.Index([features[i].name for i in record.require_effects().features], name="feature")
    ids = [group_id(i) for i in range(flows.values.shape[1])] if len(flows.groups) else ["direct"]
    frame = pd.DataFrame(flows.values, names, pd.Index(ids, name="group"), copy=True)
    frame.attrs["neurons"] = {
        key: (flows.groups == index).nonzero()[0].tolist() for index, key in enumerate(ids)
    }
    if record.layer:
        frame["remainder"] = flows.remainder
    return frame.loc[[reason.name for reason in reasons_of(record, say)]]


def rules_frame(record: ReasonsRecord, say: Wording) -> pd.DataFrame:
    """Return a row for each rule. ``attrs`` says what they leave, or why there are none."""
    flows = record.rule_flows()
    rules, rows = flows.rules, []
    for index, rule in enumerate(rules.found):
        when = as_when(rule.conditions, record.schema)
        own = flows.values[:, index].sum(), flows.errors[index]
        words = str(conditions_text(rule.conditions, record.schema, say))
        rows.append(
            [
                words,
                when,
                rule.cases / rules.rows,
                *(own if record.case else (rule.effect, rule.error)),
            ]
        )
    ids = pd.Index(map(rule_id, range(len(rows))), str, name="id")
    frame = pd.DataFrame(rows, ids, ["rule", "when", "cases", "effect", "error"])
    frame = frame.astype(dict.fromkeys(["cases", "effect", "error"], float))
    if record.case:
        frame["applies"] = np.array([all(conditions_met(record, r)) for r in rules.found], bool)
    frame.attrs = {
        "note": str(account(record, say)),
        "explained": None if rules.lack else rules.explained,
    }
    return frame


def rule_flows_frame(record: ReasonsRecord, say: Wording) -> pd.DataFrame:
    """Return features × rules and ``direct``, in the order of the reasons."""
    flows, effects = record.rule_flows(), record.require_effects()
    names = pd.Index([record.schema.features[i].name for i in effects.features], name="feature")
    values = flows.values.reshape(len(names), len(flows.rules.found))
    ids = pd.Index([*map(rule_id, range(values.shape[1])), "direct"], name="rule")
    frame = pd.DataFrame(np.c_[values, effects.values[OUTPUT] - values.sum(1)], names, ids)
    return frame.loc[[reason.name for reason in reasons_of(record, say)]]
