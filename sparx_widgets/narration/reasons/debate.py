"""The model's reasons as a debate: features, the groups that they flow through, and the outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import Input
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.groups import VISIBLE, group_id
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import (
    claim_of,
    compared,
    direction_of,
    output_text,
    reasons_of,
    unit_of,
)
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.flows import shown_reasons
from sparx_widgets.qaf.graph import ranked
from sparx_widgets.qaf.nodes import (
    OUTCOME,
    FeatureNode,
    GroupNode,
    Node,
    OthersNode,
    OutcomeNode,
    Term,
)

REST = "others-reasons"
REMAINDER = "remainder"


def reasons_debate(record: ReasonsRecord, say: Wording) -> Debate:
    """Return every feature, leading straight to the outcome. That needs no flows."""
    unit, local = unit_of(record, say), record.case is not None
    features = tuple(replace(n, amount=unit(n.net or 0)) for n in reasons_of(record, say))
    terms = tuple(Term(node.id, node.net or 0, None, node.label, local) for node in features)
    typical, name = record.require_effects().typical[OUTPUT], record.outputs.names[record.target]
    own = float(record.outputs_at()[record.target]) if local else None
    value = output_text(record, typical if own is None else own)
    outcome = OutcomeNode(
        OUTCOME, own, base=float(typical), drivers=terms, label=name, short=name, amount=value
    )
    effects = np.array([[term.value for term in terms]]).reshape(1, -1)
    return Debate(
        layers=(features, (outcome,)),
        edges=(effects,),
        signs=np.sign(effects[0]),
        routes=effects,
        local=local,
        reasons=terms,
        claim=claim_of(record, say, record.target),
        input=Input(()),
        say=say,
        unit=unit,
        effect_unit=unit,
        baseline=compared(record, say),
        source="model",
        direction=direction_of(record),
    )


def with_rows(whole: Debate, record: ReasonsRecord) -> Debate:
    """Return what is drawn of a debate: the strongest features, and the others as one row."""
    features = whole.features
    named = [n for n in features if n.position != record.schema.lumped]
    rows: list[Node] = [named[i] for i in shown_reasons(np.array([node.net for node in named]))]
    members = np.array([[node is row for node in features] for row in rows], float)
    if minor := [node for node in features if all(node is not row for row in rows)]:
        label, net = str(whole.say("others.features", count=len(minor))), _sum(minor)
        # The rest takes up the rounding, so that the rows add up as they are printed.
        unit = whole.unit
        printed = unit.rounded(_sum(features)) - sum(unit.rounded(row.net or 0) for row in rows)
        rest = OthersNode(REST, net=net, label=label, short=label)
        rows.append(replace(rest, amount=unit(printed), members=tuple(n.id for n in minor)))
        members = np.vstack(
            [members.reshape(-1, len(features)), 1 - members.sum(0) * np.ones(len(features))]
        )
    first = whole.edges[0] @ members.reshape(len(rows), len(features)).T
    layers, edges = (tuple(rows), *whole.layers[1:]), (first, *whole.edges[1:])
    return replace(whole, layers=layers, edges=edges, routes=first)


def printed_total(drawn: Debate) -> float:
    """Return the sum of the rows as they are printed."""
    rows, unit = drawn.layers[0], drawn.unit
    lumped = any(isinstance(row, OthersNode) for row in rows)
    return unit.rounded(_sum(rows)) if lumped else sum(unit.rounded(row.net or 0) for row in rows)


def through_groups(whole: Debate, record: ReasonsRecord) -> Debate:
    """Return the debate with the groups of neurons between the features and the outcome."""
    flows, features = record.flows(), whole.features
    if not len(flows.groups):
        return whole
    players = {position: i for i, position in enumerate(record.require_effects().features)}
    values = flows.values
    if flows.unrouted >= VISIBLE:
        values = np.column_stack([values, flows.remainder])
    values = values[[players[node.position] for node in features]].T
    drawn, totals, groups = with_rows(whole, record), values.sum(1), list[Node]()
    for index, amount in enumerate(whole.unit.adding_up(totals.tolist(), printed_total(drawn))):
        pairs = zip(features, values[index].tolist(), strict=True)
        terms = tuple(ranked(Term(n.id, v, None, n.name, whole.local) for n, v in pairs))
        key, (label, after) = group_id(index), _name(drawn, values[index], features, groups)
        if index == flows.values.shape[1]:
            key, label, after = REMAINDER, str(whole.say("remainder.name")), ()
        neurons = tuple(map(str, np.flatnonzero(flows.groups == index)))
        group = GroupNode(key, drivers=terms, members=neurons, net=float(totals[index]))
        groups.append(replace(group, label=label, short=label, named_after=after, amount=amount))
    layers = whole.layers[0], tuple(groups), whole.layers[-1]
    return replace(
        whole, layers=layers, edges=(values, totals[None]), signs=np.sign(totals), routes=values
    )


def _name(
    drawn: Debate, flows: Array, features: Sequence[FeatureNode], earlier: Sequence[Node]
) -> tuple[str, tuple[str, ...]]:
    """Name a group after the one or two rows that make up most of its total, or call it mixed."""
    say, rows = drawn.say, {row.id for row in drawn.layers[0]}
    along = flows * (-1 if flows.sum() < 0 else 1)
    leading = [
        i for i in np.argsort(-along, kind="stable") if features[i].id in rows and along[i] > 0
    ]
    names = [say("name.term", name=features[i].brief) for i in leading[:2]]
    for count in range(1, len(names) + 1):
        name = str(say("name.for", supports=say.listing(names[:count])))
        most = along[leading[:count]].sum() > abs(flows.sum()) / 2
        if most and all(name != group.label for group in earlier):
            return name, tuple(features[i].id for i in leading[:count])
    return str(say("name.several" if flows.any() else "name.none")), ()


def _sum(nodes: Sequence[Node]) -> float:
    return sum(node.net or 0 for node in nodes)
