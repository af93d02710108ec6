"""Answers that need more than the debate: rivals, evidence, members and interventions."""

from dataclasses import replace
from typing import Any, cast

from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.reasons.evidence import THIN, Evidence
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx import questions
from sparx_widgets.methods.sparx.activity import Activity
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.narration import steps
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import condition_text, conditions_data
from sparx_widgets.narration.sparx.names import sparx_debate
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Text, Wording, mention
from sparx_widgets.qaf.graph import OUTCOME, Node, leading

_LISTED = 8


def why_not(record: SparxRecord, say: Wording, about: str, other: int) -> Answer:
    """Hold the debate between the verdict and one other class."""
    winner = record.favourite
    debate = sparx_debate(replace(record, target=winner), say, rival=other)
    known = {node.id: node for node in debate.nodes()}
    node, terms, sentences = known.get(about, debate.outcome), debate.incoming(OUTCOME), []
    if answers := record.answers():
        shares = {
            key: output_text(record, answers[0][i])
            for key, i in (("ours", winner), ("theirs", other))
        }
        sentences.append(
            say(
                "answer.rival",
                claim=claim_of(record, say, winner),
                other=claim_of(record, say, other),
                **shares,
            )
        )
    if node.kind == "outcome":
        sentences += [
            steps.sentence(debate, "sides.supports", leading(terms, 1), "sides.no_supports"),
            steps.sentence(debate, "sides.attacks", leading(terms, -1), "sides.no_attacks"),
        ]
        if len(debate.layers) > 2:
            sentences.append(
                steps.sentence(debate, "answer.decisive", leading(debate.net_effects(), 1))
            )
    else:
        sentences.append(
            steps.role(debate, node)
            if node.kind == "argument"
            else steps.feature_step(debate, node).spans
        )
    data = {
        "about": node.id,
        "verdict": record.outputs.labels[winner],
        "other": record.outputs.labels[other],
        "terms": {term.phrase: term.value for term in terms},
        "base": debate.outcome.base,
        "features": {term.phrase: term.value for term in debate.outcome.drivers},
    }
    return Answer(
        step(say("ui.why_not", name=record.outputs.names[other]), sentences, node.id), data
    )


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
    keys = "evidence.cases", "evidence.observed", "evidence.predicted"
    return (
        (found.conditions[0].name, *(str(say(key)) for key in keys)),
        *(
            (name, f"{own['cases']:,}", write(own["observed"]), write(own["predicted"]))
            for name, own in levels.items()
        ),
    )


def members(record: SparxRecord, debate: Debate, node: Node) -> Answer:
    """List an argument's neurons, with how closely it follows each."""
    say, data = debate.say, questions.members(record, node.id)
    activity = record.activities.get(node.id, Activity())
    data["conditions"] = conditions_data(activity.conditions, record.schema, record.case)
    data["accounted"] = activity.accounted if activity.conditions else None
    neurons, match = data["neurons"], data["match"]
    key = "members.count" if len(neurons) > 1 else "members.one"
    sentences = [
        say(key, id=debate.name(node), count=len(neurons), match=percent(match)),
        say("members.loose") if match < 0.5 else Text(),
        say("members.listed", count=_LISTED) if len(neurons) > _LISTED else Text(),
    ]
    rows = [tuple(str(say(key)) for key in ("table.neuron", "table.match", "table.activation"))]
    rows += [
        (str(each["neuron"]), percent(each["match"]), amount(each["activation"] or 0))
        for each in neurons[:_LISTED]
    ]
    table = tuple(row[: 3 if debate.local else 2] for row in rows)
    return Answer(step(say("members.title", id=node.id), sentences, node.id), data, table)


def silence(record: SparxRecord, debate: Debate, node: Node, rows: Sample | None) -> Answer:
    """Set an argument to zero in the graph, and its neurons in the model."""
    say, (data, upshot) = debate.say, questions.silence(record, node.id, rows)
    table: list[tuple[str, ...]] = [("", str(say("table.before")), str(say("table.after")))]
    table += [
        (str(say(key)), *(output_text(record, value) for value in data[whose].values()))
        for key, whose in (("table.graph", "graph"), ("table.model", "model"))
    ]
    key = "silence.local" if debate.local else "silence.global"
    names = {"id": debate.name(node), "name": debate.name(debate.outcome)}
    sentences = [say(key, **names), say(f"silence.{upshot}")]
    return Answer(step(say("silence.title", id=node.id), sentences, node.id), data, tuple(table))
