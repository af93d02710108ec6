"""What the story says of the rules: of all together, and of each one."""

from dataclasses import replace

import numpy as np

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.rules import Condition, Rule, switched
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.rules.conditions import condition_text, conditions_text
from sparx_widgets.narration.rules.debate import rule_of, share_text
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, Wording, joined
from sparx_widgets.qaf.nodes import OUTCOME, DirectNode, Node, RuleNode

_OF_A_CATEGORY = 0.15
"""A condition on a category must matter this much less elsewhere, to be the one switched."""


def cards(drawn: Debate) -> list[RuleNode]:
    """Return the rules that a debate has."""
    return [node for node in drawn.nodes(1) if isinstance(node, RuleNode)]


def heading(record: ReasonsRecord, drawn: Debate) -> Text:
    """Return the words above the rules, or in their place."""
    rules, say = record.rule_flows().rules, drawn.say
    if rules.lack:
        return say("rules.heading.pending" if rules.lack == "pending" else "rules.heading.lack")
    if rules.found:
        return say("rules.heading" if cards(drawn) else "rules.heading.idle")
    return say("rules.heading.adds" if rules.additive else "rules.heading.unclear")


def account(record: ReasonsRecord, say: Wording) -> Text:
    """Say how much single reasons and rules leave unexplained, or why there are no rules."""
    rules = record.rule_flows().rules
    if rules.lack:
        claim = claim_of(record, say, record.target)
        return say(f"rules.lack.{rules.lack}", rows=rules.rows, claim=claim)
    unclear = "rules.adds" if rules.additive else "rules.unclear"
    share = round(rules.explained, 2) if 0.01 < rules.explained < 0.99 else rules.explained
    key = "rules.explained" if rules.found else unclear
    told = say(key, share=percent(share), rest=percent(1 - share))
    return joined([told, say("rules.rare")]) if rules.rare and not rules.found else told


def key(record: ReasonsRecord, drawn: Debate) -> Text:
    """Say how to read the rules in the picture, and what is not in it."""
    say = drawn.say
    flows = record.rule_flows()
    shown = [node.position for node in cards(drawn)]
    told = [say("rules.key" if drawn.local else "rules.key.overall")] if shown else []
    if drawn.local and not all(node.strength for node in cards(drawn)):
        told.append(say("rules.key.unmet"))
    if hidden := [index for index in range(len(flows.rules.found)) if index not in shown]:
        amount = drawn.unit(float(flows.values[:, hidden].sum()), named=True)
        told.append(
            say(
                "rules.hidden" if drawn.local else "rules.hidden.overall",
                count=len(hidden),
                amount=amount,
            )
        )
    return joined([*told, account(record, say)])


def _values(record: ReasonsRecord, debate: Debate, node: RuleNode) -> dict[str, object]:
    return {
        "rule": debate.called(node),
        "conditions": debate.name(node),
        "share": share_text(record, rule_of(record, node)),
        "amount": debate.unit.with_name(node.amount),
        "error": debate.unit.margin(node.error),
    }


def _by_case(record: ReasonsRecord, node: RuleNode, keys: tuple[str, str, str]) -> str:
    """Return the key for a rule that the case meets, that it does not, or across all cases."""
    return keys[2 if record.case is None else not node.strength]


def leading_rule(record: ReasonsRecord, drawn: Debate) -> Text:
    """Name the rule that matters most, if one does."""
    for node in cards(drawn)[:1]:
        keys = "summary.rule", "summary.rule.unmet", "summary.rule.overall"
        told = drawn.say(_by_case(record, node, keys), **_values(record, drawn, node))
        if record.case:
            return told
        return joined([told, switching(record, rule_of(record, node), drawn.say)])
    return Text()


def rules_step(record: ReasonsRecord, drawn: Debate) -> Step:
    """Say which rules there are, and show the leading one by a measurement."""
    say, count, shown = drawn.say, len(record.rule_flows().rules.found), cards(drawn)
    if shown:
        key = "rules.one.named" if count == 1 else "rules.many.named"
        told = [
            say(key, count=count, rule=drawn.called(shown[0])),
            switching(record, rule_of(record, shown[0]), say),
        ]
    else:
        told = [say("rules.one" if count == 1 else "rules.many", count=count)] if count else []
        told.append(account(record, say))
    lit = [term.node for node in shown for term in node.drivers] + [node.id for node in shown]
    found = step(say("rules.title"), told, also=[*lit, OUTCOME])
    return replace(found, view="reasons", nodes=found.nodes if shown else ())


def rule_step(record: ReasonsRecord, debate: Debate, node: RuleNode) -> Step:
    """Tell a rule as a contrast, and then say whom it is about and what it does."""
    say, keys = debate.say, ("rule.met", "rule.unmet", "rule.overall")
    told = [switching(record, rule_of(record, node), say)]
    told.append(say(_by_case(record, node, keys), **_values(record, debate, node)))
    lit = [*(term.node for term in node.drivers), OUTCOME]
    return step(say("rule.title", id=node.id), told, node.id, lit)


def switching(record: ReasonsRecord, rule: Rule, say: Wording) -> Text:
    """Give the model's output with one condition off and on: where the others hold, and elsewhere.

    This contrast is true of the model however the rule is worded. The condition is the one that
    matters least elsewhere.
    """
    outputs = rule.corners[:, record.target]

    def ratio(bit: int) -> float:
        here, elsewhere = (float(np.diff(each)[0]) for each in switched(outputs, bit))
        return elsewhere / here if here else np.inf

    # Of two that are about as telling, a number reads better than a level.
    bit = min(
        range(len(rule.conditions)),
        key=lambda i: abs(ratio(i)) + (_OF_A_CATEGORY if rule.conditions[i].levels else 0),
    )
    others, schema = [c for i, c in enumerate(rule.conditions) if i != bit], record.schema
    here, elsewhere = (
        {"before": output_text(record, a), "after": output_text(record, b)}
        for a, b in switched(outputs, bit)
    )
    where = say("rule.elsewhere")
    if len(others) == 1 and others[0].others:
        opposite = Condition(others[0].position, levels=others[0].others)
        where = say("rule.where", condition=condition_text(opposite, schema, say))
    keys = "rule.switch.opposite", "rule.switch.hardly", "rule.switch.less", "rule.switch.also"
    first = say(
        "rule.switch",
        others=conditions_text(others, schema, say),
        condition=condition_text(rule.conditions[bit], schema, say),
        name=record.outputs.names[record.target],
        **here,
    )
    second = say(
        keys[np.searchsorted([-0.12, 0.12, 0.75], ratio(bit))], elsewhere=where, **elsewhere
    )
    return joined([first, second])


def routes(debate: Debate, row: Node) -> Text:
    """Say how much of a reason flows through rules, if any does."""
    say, flows = debate.say, debate.outgoing(row.id)
    flows = [term for term in flows if term.value]
    nodes = [debate.node(term.node) for term in flows]
    if all(isinstance(node, DirectNode) for node in nodes):
        return Text()
    amounts = debate.unit.adding_up([term.value for term in flows], debate.unit.read(row.amount))
    parts = [
        say(
            "reason.rules.through" if isinstance(node, RuleNode) else "reason.rules.direct",
            amount=amount,
            rule=debate.called(node),
        )
        for node, amount in zip(nodes, amounts, strict=True)
    ]
    return say("reason.rules", parts=say.listing(parts))
