"""The first view: ranked reasons, with its headline and what its columns and colours mean."""

from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import (
    as_told,
    case_notes,
    claim_of,
    cutoff_text,
    is_outlier,
    output_text,
    reasons_notes,
    remarks_on,
)
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Badge, Sides, View
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.reasons.debate import (
    REMAINDER,
    printed_total,
    reasons_debate,
    through_groups,
    with_rows,
)
from sparx_widgets.narration.rules import steps as of_rules
from sparx_widgets.narration.rules.debate import rules_that_matter, through_rules
from sparx_widgets.narration.wording import Text, Wording, joined
from sparx_widgets.qaf.flows import main_flows
from sparx_widgets.qaf.links import flow_links, rule_links
from sparx_widgets.qaf.nodes import FeatureNode


def reasons_view(record: ReasonsRecord, say: Wording, *, rules: bool) -> View:
    """Return the view of the model's own reasons, through ``rules`` or else groups of neurons."""
    record, effects = as_told(record, say), record.require_effects()
    plain, chosen = reasons_debate(record, say), effects.source in ("row", "rows")
    if rules:
        whole = through_rules(plain, record, range(len(record.rule_flows().rules.found)))
        drawn = with_rows(through_rules(plain, record, rules_that_matter(record)), record)
    else:
        whole = through_groups(plain, record)
        drawn = with_rows(whole, record)
    values: dict[str, object] = {
        "claim": drawn.claim,
        "name": drawn.outcome.label,
        "model": drawn.outcome.amount,
        "typical": output_text(record, drawn.outcome.base),
        "total": drawn.unit(printed_total(drawn), named=True),
    }
    if record.case:
        start = say(
            "picture.from_row" if effects.source == "row" else "picture.from_typical", **values
        )
        drawn = replace(
            drawn, layers=(*drawn.layers[:-1], (replace(drawn.outcome, remark=str(start)),))
        )
        kinds = (
            ("side.value.for", "side.value.against")
            if record.regression
            else ("side.class.for", "side.class.against")
        )
        supports, attacks = (str(say(key, **values)) for key in kinds)
    else:
        supports = str(say("side.overall.class.for"))
        attacks = ""
    errors = record.require_effects().errors[OUTPUT]
    error = drawn.unit.margin(float(errors.max(initial=0)), named=True)
    trust = say("head.trust" if errors.any() else "head.exact", error=error)
    last = "ui.local" if record.case else "picture.reference" if chosen else "picture.average"
    key = [drawn.baseline] if record.case or chosen else []
    middle = len(drawn.layers) > 2
    notes = case_notes(record, say) + reasons_notes(record, say, layer=not rules)
    if rules:
        heading = of_rules.heading(record, drawn)
        key.append(of_rules.key(record, drawn))
    else:
        heading = say("picture.groups") if middle else Text()
        if middle:
            key.append(say("head.lines"))
        if medium_of(record.schema).has_rules:
            notes.append(of_rules.account(record, say))
    return View(
        whole=whole,
        drawn=drawn,
        links=rule_links(drawn) if rules and middle else flow_links(drawn, _main_flows(drawn)),
        headline=str(_headline(record, say, values)),
        subline=str(joined(_subline(record, drawn, values))),
        badges=(Badge(str(trust), "", "doubtful" if effects.roughness else "good"),),
        headings=(str(heading), str(say(last))),
        sides=Sides(
            supports,
            attacks,
            str(say("side.rest")),
            "" if record.regression else str(say("side.unit")),
        ),
        key=str(joined(key)),
        notes=(*record.notes, *map(str, notes)),
    )


def _main_flows(drawn: Debate) -> Mask:
    """Return rows × groups. A remainder takes no main flow away from the groups."""
    flows, count = drawn.edges[0].T, sum(node.id != REMAINDER for node in drawn.layers[1])
    main = main_flows(flows)
    main[:, :count] = main_flows(flows[:, :count])
    return main & np.array([isinstance(row, FeatureNode) for row in drawn.layers[0]], bool)[:, None]


def _headline(record: ReasonsRecord, say: Wording, values: dict[str, object]) -> Text:
    unnamed, head = values["name"] == "prediction", record.head
    if record.case is None:
        key = "head.overall.value.unnamed" if unnamed else "head.overall.value"
        headline = say(key if record.regression else "head.overall.class", **values)
    elif (outlier := is_outlier(record)) is not None:
        headline = say("head.outlier" if outlier else "head.normal", **values)
    elif record.regression:
        headline = say("head.value.unnamed" if unnamed else "head.value", **values)
    elif head.exclusive and record.favourite != record.target:
        chance = output_text(record, record.outputs_at()[record.favourite])
        winner = claim_of(record, say, record.favourite)
        headline = say("head.other", predicted=winner, chance=chance, **values)
    else:
        headline = say("head.class" if head.exclusive else "head.label", **values)
    remarks = joined(remarks_on(record, say, brief=True), "; ")
    return say("head.remark", headline=headline, remarks=remarks) if remarks else headline


def _true_outcome(record: ReasonsRecord, say: Wording) -> Text:
    """Say what really happened, if the case has a label."""
    outcome = record.require_case().outcome
    if not len(outcome):
        return Text()
    if record.regression:
        return say("head.true", outcome=output_text(record, outcome[record.target]))
    if not record.head.exclusive:
        claim = claim_of(record, say, record.target)
        told = claim if outcome[record.target] else say("head.true.not", claim=claim)
        return say("head.true", outcome=told)
    true = int(outcome.argmax())
    key = "head.true.right" if true == record.favourite else "head.true.wrong"
    return say(key, outcome=claim_of(record, say, true))


def _subline(record: ReasonsRecord, drawn: Debate, values: dict[str, object]) -> list[Text]:
    say, head = drawn.say, record.head
    if record.case is None:
        key = "head.overall.value.sub" if record.regression else "head.overall.class.sub"
        return [cutoff_text(record, say), say(key)]
    lines = [
        _true_outcome(record, say),
        cutoff_text(record, say),
        say("head.row" if record.require_effects().source == "row" else "head.typical", **values),
    ]
    if record.rewritten:
        lines.append(say("sentence.before", before=output_text(record, record.rewritten[1])))
    chances = record.outputs_at()
    if needed := head.needed(record.target):
        lines.append(say("head.threshold", threshold=percent(needed)))
    elif head.exclusive and record.favourite == record.target and printed_total(drawn) < 0:
        lines.append(say("head.starts_high"))
    if head.exclusive and len(chances) > 2:
        order = [i for i in np.argsort(-chances, kind="stable").tolist() if i != record.target]
        others = [i for i in order[:3] if i != record.favourite and chances[i] > 0.005][:2]
        terms = [
            say("term", name=claim_of(record, say, i), amount=percent(chances[i])) for i in others
        ]
        if terms:
            lines.append(say("head.next", classes=say.listing(terms)))
    return lines
