"""Say how the cases turned out that share what a node rests on."""

from typing import Any, cast

from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.reasons.evidence import THIN, Evidence
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.effects import claim_of
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import condition_text
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Wording, mention


def evidence(record: ReasonsRecord, say: Wording, about: str) -> Answer:
    """Say what happened to the cases that share what a node rests on."""
    target = record.target
    if about not in record.evidence:
        raise OptionError(
            "There is no evidence on this node: it rests on no column of the data."
            if record.evidence
            else "Evidence needs the true outcomes. Pass data= and labels= to explain."
        )
    found = record.evidence[about]
    parts = [
        mention(say(f"condition.{c.relation}", name=c.name, value=c.value), c.node)
        for c in found.conditions
    ] or [
        condition_text(c, record.schema, say)
        for c in cast(SparxRecord, record).activities[about].conditions
    ]
    values: dict[str, Any] = {
        "conditions": say.listing(parts),
        "count": f"{found.cases:,}",
        "fewest": FEWEST,
    }
    data: dict[str, Any] = {
        "about": about,
        "conditions": list(map(str, parts)),
        "cases": found.cases,
        "total": found.total,
        "overall": float(found.overall[target]),
        "observed": None,
        "predicted": None,
        "thin": found.cases < THIN,
    }
    if found.cases < FEWEST:
        return Answer(step(say("evidence.title"), [say("evidence.none", **values)], about), data)
    data |= {"observed": float(found.observed[target]), "predicted": float(found.predicted[target])}
    write = amount if record.regression else percent
    values |= {key: write(data[key]) for key in ("observed", "overall", "predicted")}
    key = "evidence.mean" if record.regression else "evidence.share"
    sentences = [
        say(key, claim=claim_of(record, say, target), name=record.outputs.names[target], **values)
    ]
    if record.rows and record.rows[0] < record.rows[1]:
        used, total = (f"{count:,}" for count in record.rows)
        sentences.append(say("evidence.sample", used=used, total=total))
    if data["thin"]:
        sentences.append(say("evidence.thin"))
    elif found.by_chance(target, regression=record.regression):
        sentences.append(say("evidence.chance"))
    sentences += [say("evidence.model", **values), say("evidence.caveat")]
    table = _by_level(record, say, found, data)
    return Answer(step(say("evidence.title"), sentences, about), data, table)


def _by_level(
    record: ReasonsRecord, say: Wording, found: Evidence, data: dict[str, Any]
) -> tuple[tuple[str, ...], ...]:
    """Return a table with a row for each level of a category, and add the same to ``data``."""
    levels = {
        each.conditions[0].value: {
            "cases": each.cases,
            "observed": float(each.observed[record.target]),
            "predicted": float(each.predicted[record.target]),
        }
        for each in found.levels
        if each.conditions and each.cases >= FEWEST
    }
    if not levels:
        return ()
    data["levels"], write = levels, amount if record.regression else percent
    keys = "cases.global", "evidence.observed", "table.model"
    return (
        (found.conditions[0].name, *(str(say(key)) for key in keys)),
        *(
            (name, f"{own['cases']:,}", write(own["observed"]), write(own["predicted"]))
            for name, own in levels.items()
        ),
    )
