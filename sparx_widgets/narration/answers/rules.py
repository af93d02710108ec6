"""The answers about a rule, and what a click on one shows."""

from dataclasses import replace

import numpy as np

from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.reasons.evidence import THIN
from sparx_widgets.narration.answers.base import Answers, Keys
from sparx_widgets.narration.details import Chart, Details
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import (
    condition_text,
    conditions_data,
    conditions_text,
)
from sparx_widgets.narration.rules.debate import conditions_met, rule_of
from sparx_widgets.narration.rules.steps import rule_step
from sparx_widgets.narration.sparx.carriers import carriers_data, carriers_text
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.nodes import RuleNode

_ONE_SIDED = 1.64
"""So many standard errors make a difference in one direction 95% sure."""
_EVIDENCE = {True: "rule.evidence.holds", False: "rule.evidence.fails", None: "rule.evidence.open"}


class RuleAnswers(Answers):
    """About a rule."""

    node: RuleNode

    def offers(self, question: str) -> bool:
        return question != "evidence" or bool(len(rule_of(self.record, self.node).observed))

    def offers_rival(self, other: int) -> bool:
        return True

    def why(self) -> Answer:
        """Show the rule by a measurement."""
        record, debate, node = self.record, self.debate, self.node
        told = replace(rule_step(record, debate, node), title=str(debate.say("ui.why")))
        return Answer(told, {"about": node.id, "terms": {t.phrase: t.value for t in node.drivers}})

    def why_not(self, other: int) -> Answer:
        """Say what the rule's conditions do to another class."""
        record, debate, node = self.record, self.debate, self.node
        say, labels = debate.say, record.outputs.labels
        before, after = rule_of(record, node).corners[[0, -1], other].tolist()
        written = {"before": output_text(record, before), "after": output_text(record, after)}
        told = say(
            "rule.other", rule=debate.called(node), claim=claim_of(record, say, other), **written
        )
        terms = {node.label: after - before}
        data: dict[str, object] = {
            "about": node.id,
            "other": labels[other],
            "verdict": labels[record.favourite],
        }
        data |= {"base": before, "terms": terms, "features": terms}
        return Answer(
            step(say("ui.why_not", name=record.outputs.names[other]), [told], node.id), data
        )

    def arithmetic(self) -> Answer:
        """Work out a rule's effect across all cases, from the output of those who meet it."""
        if self.debate.local:
            return super().arithmetic()
        record, debate, node = self.record, self.debate, self.node
        say, rule = debate.say, rule_of(record, node)
        without = rule.output - rule.effect
        table = (
            (str(say("table.term")), record.outputs.names[record.target]),
            (str(say("rule.sum.with")), output_text(record, rule.output)),
            (str(say("rule.sum.without")), output_text(record, without)),
            (str(say("table.total")), debate.unit.with_name(node.amount)),
        )
        told = step(say("answer.arithmetic"), [say("rule.sum", rule=debate.called(node))], node.id)
        data = {"about": node.id, "base": without, "total": rule.effect, "strength": rule.output}
        return Answer(told, data | {"supports": {}, "attacks": {}}, table)

    def members(self) -> Answer:
        """List the rule's conditions, and say which of them the case meets."""
        record, debate, node = self.record, self.debate, self.node
        say, schema, rule = debate.say, record.schema, rule_of(record, node)
        told = [
            say(
                "rule.members", conditions=conditions_text(rule.conditions, schema, say, whole=True)
            )
        ]
        met = conditions_met(record, rule) if record.case else [None] * len(rule.conditions)
        for key, wanted in (("rule.members.met", True), ("rule.members.unmet", False)):
            if some := [c for c, own in zip(rule.conditions, met, strict=True) if own is wanted]:
                told.append(say(key, conditions=conditions_text(some, schema, say)))
        data: dict[str, object] = {
            "about": node.id,
            "conditions": conditions_data(rule.conditions, schema, record.case),
        }
        if graph := self.narrative.views.get("graph"):
            told.append(carriers_text(record, graph, node))
            data |= carriers_data(record, graph.whole, node)
        return Answer(step(say("rule.title", id=node.id), told, node.id), data)

    def silence(self) -> Answer:
        """Estimate the output without a rule. Only ``before`` is the model's own number."""
        record, debate, node = self.record, self.debate, self.node
        rule = rule_of(record, node)
        key = "rule.silenced.overall"
        before = rule.output
        after = rule.output - rule.effect
        if record.case:
            met = all(conditions_met(record, rule))
            logits = record.case.logits - np.array([[0], [met]]) * rule.weights
            before, after = record.head.plain(logits)[:, record.target]
            key = "rule.silenced" if met else "rule.silenced.unmet"
        outputs = {"before": float(before), "after": float(after)}
        written = {when: output_text(record, value) for when, value in outputs.items()}
        told = debate.say(key, name=record.outputs.names[record.target], **written)
        return Answer(
            step(debate.say("rule.title", id=node.id), [told], node.id),
            {"about": node.id, "estimate": outputs},
        )

    def evidence(self, *, brief: bool = False) -> Answer:
        """Compare the outcomes of those who meet the rule with the model, with it and without."""
        record, debate, node = self.record, self.debate, self.node
        say, rule, rules = debate.say, rule_of(record, node), record.rule_flows().rules
        if not len(rule.observed):
            raise OptionError(
                f"Evidence needs the true outcomes of at least {FEWEST} rows that meet the rule. "
                "Pass data= and labels= to explain."
            )
        (observed, error, overall), without = rule.observed.tolist(), rule.output - rule.effect
        if not record.regression:
            # A share of 0 or 1 has no spread of its own, so it gets that of one case in its number.
            error = max(error, 1 / rule.cases)
        # Positive where the outcomes are nearer to the model with the rule than without it.
        lead = np.sign(rule.effect) * (observed - (rule.output + without) / 2)
        holds = None if abs(lead) < _ONE_SIDED * error else bool(lead > 0)
        data = {
            "observed": observed,
            "overall": overall,
            "predicted": rule.output,
            "without": without,
        }
        write = amount if record.regression else percent
        values = {key: write(value) for key, value in data.items()}
        told = [
            say(
                "evidence.mean" if record.regression else "evidence.share",
                count=f"{rule.cases:,}",
                conditions=debate.name(node),
                claim=debate.claim,
                **values,
            ),
            say("rule.evidence", **values),
            say(_EVIDENCE[holds]),
            say("rule.evidence.caveat") if holds and not brief else Text(),
        ]
        more = {
            "about": node.id,
            "conditions": [
                str(condition_text(each, record.schema, say)) for each in rule.conditions
            ],
            "cases": rule.cases,
            "total": rules.rows,
            "thin": rule.cases < THIN,
            "borne_out": holds,
        }
        return Answer(step(say("evidence.title"), told, node.id), more | data)

    def details(self, snapshot: Snapshot | None) -> Details:
        """Chart the model's output with the conditions on and off, and add any evidence."""
        record, debate, node = self.record, self.debate, self.node
        say, rule = debate.say, rule_of(record, node)
        names = [condition_text(each, record.schema, say) for each in rule.conditions]
        last = 2 ** len(names) - 1
        if len(names) == 2:
            marks = {
                last: say("rule.chart.both"),
                **{2**i: say("rule.chart.only", condition=n) for i, n in enumerate(names)},
                0: say("rule.chart.neither"),
            }
        else:
            marks = {
                last: say("rule.chart.all"),
                **{
                    last - 2**i: say("rule.chart.without", condition=n) for i, n in enumerate(names)
                },
                0: say("rule.chart.none"),
            }
        corners, own = list(marks), None
        if record.case:
            corner = sum(met << bit for bit, met in enumerate(conditions_met(record, rule)))
            own = corners.index(corner) if corner in marks else None
        heights = rule.corners[corners, record.target]
        title = str(say("rule.chart", name=record.outputs.names[record.target]))
        amounts = tuple(output_text(record, height) for height in heights)
        chart = Chart(title, None, tuple(map(str, marks.values())), heights, amounts, own, 0.0)
        found = [self.evidence(brief=True).step] if len(rule.observed) else []
        return Details(tuple((each.title, each.text) for each in found), chart)

    @property
    def _leaning(self) -> int:
        return -1 if (self.node.net or 0) < 0 else 1

    @property
    def _against_keys(self) -> Keys:
        return "rule.held", "rule.held.none"
