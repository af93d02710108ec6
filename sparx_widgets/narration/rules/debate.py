"""The reasons as a debate in which they flow through rules, or straight to the outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.rules import Rule, each_met, rule_id
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.rules.conditions import conditions_text
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.graph import ranked
from sparx_widgets.qaf.nodes import DirectNode, Node, RuleNode, Term

DIRECT = "direct"
_MOST_CARDS = 4
_LEAST = 0.1
"""A rule gets a card from this share of the largest reason, and as much again for each of its
conditions that the case fails."""


def shows_rules(record: ReasonsRecord) -> bool:
    """Whether the first view has rules. Without them, it has groups of neurons."""
    return medium_of(record.schema).has_rules and record.rule_flows().rules.lack != "file"


def rule_of(record: ReasonsRecord, node: RuleNode) -> Rule:
    """Return the rule that a node stands for."""
    return record.rule_flows().rules.found[node.position]


def conditions_met(record: ReasonsRecord, rule: Rule) -> list[bool]:
    """Return whether the case meets each of a rule's conditions."""
    met: list[bool] = each_met(
        rule.conditions, record.schema.features, record.require_case().codes[None]
    )[0].tolist()
    return met


def share_text(record: ReasonsRecord, rule: Rule) -> str:
    """Write the share of the data that meets a rule."""
    return percent(rule.cases / record.rule_flows().rules.rows)


def rules_that_matter(record: ReasonsRecord) -> list[int]:
    """Return the positions of the rules that get a card, those that matter most first."""
    flows = record.rule_flows()
    if not flows.rules.found or record.case is None:
        return list(range(len(flows.rules.found)))[:_MOST_CARDS]
    largest = abs(record.require_effects().values[OUTPUT]).max()
    sizes = np.maximum(abs(flows.values).max(0), abs(flows.values.sum(0)))
    order = np.argsort(-abs(flows.values.sum(0)), kind="stable").tolist()
    failed = [conditions_met(record, rule).count(False) for rule in flows.rules.found]
    matters = sizes > _LEAST * largest * (1 + np.array(failed))
    # No rule is left out while one with a smaller effect is drawn.
    while order and not matters[order[-1]]:
        order.pop()
    return order[:_MOST_CARDS]


def through_rules(whole: Debate, record: ReasonsRecord, shown: Sequence[int]) -> Debate:
    """Put these rules between the features and the outcome, and after them the straight way."""
    if not shown:
        return whole
    flows, features, say = record.rule_flows(), whole.features, whole.say
    players = {position: i for i, position in enumerate(record.require_effects().features)}
    values = flows.values[[players[node.position] for node in features]].T[list(shown)]
    values = np.vstack([values, whole.edges[0][0] - values.sum(0)])
    label = str(say("rule.direct"))
    nodes: list[Node] = [
        *(_node(record, index, say) for index in shown),
        DirectNode(DIRECT, label=label, short=label),
    ]
    for row, (node, own) in enumerate(zip(nodes, values.tolist(), strict=True)):
        pairs = zip(features, own, strict=True)
        terms = ranked(Term(n.id, value, None, n.label, whole.local) for n, value in pairs if value)
        # Across all cases, a rule's one figure is how far it moves those who meet it.
        overall = isinstance(node, RuleNode) and not whole.local
        amount = whole.unit(node.strength or 0, sided=True) if overall else whole.unit(sum(own))
        nodes[row] = replace(node, drivers=tuple(terms), net=sum(own), amount=amount)
    layers, totals = (whole.layers[0], tuple(nodes), whole.layers[-1]), values.sum(1)
    return replace(
        whole, layers=layers, edges=(values, totals[None]), signs=np.sign(totals), routes=values
    )


def _node(record: ReasonsRecord, index: int, say: Wording) -> RuleNode:
    flows = record.rule_flows()
    rule = flows.rules.found[index]
    if record.case is None:
        key, strength, error = "rule.met_by", rule.effect, rule.error
    else:
        met = all(conditions_met(record, rule))
        key = "rule.applies" if met else "rule.applies_not"
        strength, error = float(met), float(flows.errors[index])
    label = str(conditions_text(rule.conditions, record.schema, say))
    node = RuleNode(rule_id(index), strength, position=index, error=error, label=label, short=label)
    return replace(node, remark=str(say(key, share=share_text(record, rule))))
