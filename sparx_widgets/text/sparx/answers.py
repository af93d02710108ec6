"""Answers that need more than the debate: rivals, evidence, members and interventions."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.errors import OptionError
from sparx_widgets.graph.arguments import OUTCOME, Debate, Node, leading
from sparx_widgets.methods.evidence import FEWEST
from sparx_widgets.methods.sparx.contributions import claim_of, sparx_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.text import steps
from sparx_widgets.text.dialogue import Answer
from sparx_widgets.text.numbers import amount, percent
from sparx_widgets.text.sparx.verdict import output_text
from sparx_widgets.text.steps import step
from sparx_widgets.text.wording import mention

_THIN = 30
_MEMBERS_LISTED = 8


def favourite(record: SparxRecord) -> int:
    """Return the class that the model decides for, or across all cases the one argued about."""
    answers = record.answers()
    return record.target if answers is None else int(answers[0].argmax())


def rivals(record: SparxRecord) -> list[int]:
    """Return the other classes: the one that is argued about, and then the likeliest."""
    if not record.graph.network.head.exclusive:
        return []
    answers = record.answers()
    order = np.argsort(-(answers[0] if answers else record.graph.output_mean), kind="stable")
    return [i for i in dict.fromkeys([record.target, *order.tolist()]) if i != favourite(record)]


def why_not(record: SparxRecord, about: str, other: int) -> Answer:
    """Hold the debate between the verdict and one other class."""
    say, winner = record.say, favourite(record)
    if other not in rivals(record):
        raise OptionError(
            f"{record.outputs.names[other]!r} is the verdict itself. Ask about another class."
            if record.graph.network.head.exclusive
            else "This model's outputs do not compete. Ask what speaks against one instead."
        )
    debate = sparx_debate(replace(record, target=winner), rival=other)
    known = {node.id: node for layer in debate.layers for node in layer}
    node, terms, sentences = known.get(about, debate.outcome), debate.incoming(OUTCOME), []
    if answers := record.answers():
        shares = {
            key: output_text(record, answers[0][i])
            for key, i in (("ours", winner), ("theirs", other))
        }
        sentences.append(
            say(
                "answer.rival",
                claim=claim_of(record, winner),
                other=claim_of(record, other),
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
                steps.sentence(debate, "answer.decisive", leading(steps.net_effects(debate), 1))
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


def evidence(record: SparxRecord, about: str) -> Answer:
    """Say what happened to the cases that share what a node rests on."""
    say, target = record.say, record.target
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
        "thin": found.cases < _THIN,
    }
    if found.cases < FEWEST:
        return Answer(step(say("evidence.title"), [say("evidence.none", **values)], about), data)
    data |= {"observed": float(found.observed[target]), "predicted": float(found.predicted[target])}
    write = amount if record.regression else percent
    values |= {key: write(data[key]) for key in ("observed", "overall", "predicted")}
    key = "evidence.mean" if record.regression else "evidence.share"
    sentences = [
        say(key, claim=claim_of(record, target), name=record.outputs.names[target], **values)
    ]
    share = data["overall"]
    spread = found.spread[target] if record.regression else math.sqrt(share * (1 - share))
    if data["thin"]:
        sentences.append(say("evidence.thin"))
    elif abs(data["observed"] - share) < 2 * spread / math.sqrt(found.cases):
        sentences.append(say("evidence.chance"))
    sentences += [say("evidence.model", **values), say("evidence.caveat")]
    return Answer(step(say("evidence.title"), sentences, about), data)


def members(record: SparxRecord, debate: Debate, node: Node) -> Answer:
    """List an argument's neurons, the most active first, with how closely it follows each."""
    say, (layer, row) = record.say, _place(record, node)
    habits, neurons = (
        record.graph.habits[layer],
        np.flatnonzero(record.graph.clusters[layer] == row),
    )
    neurons = neurons[np.argsort(-habits.energy[neurons], kind="stable")]
    energy, error = habits.energy[neurons], habits.error[neurons]
    own = record.graph.original.activations(record.case.encoded)[layer][0] if record.case else None
    listed = [
        {
            "neuron": int(n),
            "match": _match(err, size),
            "activation": None if own is None else float(own[n]),
        }
        for n, err, size in zip(neurons, error, energy, strict=True)
    ]
    match = _match(error.sum(), energy.sum())
    sentences = [
        say(
            "members.count" if len(neurons) > 1 else "members.one",
            id=debate.name(node),
            count=len(neurons),
            match=percent(match),
        )
    ]
    if match < 0.5:
        sentences.append(say("members.loose"))
    if len(neurons) > _MEMBERS_LISTED:
        sentences.append(say("members.listed", count=_MEMBERS_LISTED))
    rows = [tuple(str(say(f"table.{key}")) for key in ("neuron", "match", "activation"))]
    rows += [
        (str(n), percent(_match(err, size)), amount(0 if own is None else own[n]))
        for n, err, size in list(zip(neurons, error, energy, strict=True))[:_MEMBERS_LISTED]
    ]
    data = {"about": node.id, "layer": layer, "match": match, "neurons": listed}
    table = tuple(row[: 2 if own is None else 3] for row in rows)
    return Answer(step(say("members.title", id=node.id), sentences, node.id), data, table)


def silence(record: SparxRecord, debate: Debate, node: Node, rows: Sample | None) -> Answer:
    """Silence an argument in the graph and its neurons in the model: at the case, or on average."""
    say, graph, (layer, row) = record.say, record.graph, _place(record, node)
    rows = observe(graph.original, record.case.encoded[None]) if record.case else rows
    if rows is None:
        raise OptionError("Silencing across all cases needs the data, which a file does not hold.")
    data: dict[str, Any] = {"about": node.id}
    table = [("", str(say("table.before")), str(say("table.after")))]
    for key, network, layers, off in (
        (
            "graph",
            graph.network,
            graph.network.forward(rows.inputs),
            np.arange(graph.network.widths[layer]) == row,
        ),
        ("model", graph.original, rows.layers, graph.clusters[layer] == row),
    ):
        silenced = network.forward(np.where(off, 0, layers[layer + 1]), layer + 1)[-1]
        before, after = (
            float(rows.weights @ network.head(z)[:, record.target]) for z in (layers[-1], silenced)
        )
        data[key] = {"before": before, "after": after}
        table.append(
            (str(say(f"table.{key}")), output_text(record, before), output_text(record, after))
        )
    told, true = (data[key]["after"] - data[key]["before"] for key in ("graph", "model"))
    slight = 0.1 * graph.output_spread[record.target] if record.regression else 0.03
    upshot = (
        "close"
        if abs(told - true) <= max(slight, 0.25 * abs(true))
        else "rough"
        if told * true > 0
        else "wrong"
    )
    sentences = [
        say(
            "silence.local" if record.case else "silence.global",
            id=debate.name(node),
            name=debate.name(debate.outcome),
        ),
        say(f"silence.{upshot}"),
    ]
    return Answer(step(say("silence.title", id=node.id), sentences, node.id), data, tuple(table))


def _place(record: SparxRecord, node: Node) -> tuple[int, int]:
    for layer, ids in enumerate(record.cast.ids):
        if node.id in ids:
            return layer, ids.index(node.id)
    raise OptionError(f"{node.label!r} is no hidden argument. Name one by its id, such as 'A'.")


def _match(error: float, energy: float) -> float:
    """Return the share of the squared activation that the argument accounts for."""
    return float(max(0.0, 1 - error / energy)) if energy > 0 else float(error < 1e-20)
