"""Answers that need more than the debate: rivals, evidence, members and interventions."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.errors import OptionError
from sparx_widgets.present.debates.debate import OUTCOME, Debate, Node, leading
from sparx_widgets.present.debates.evidence import FEWEST
from sparx_widgets.present.debates.sparx_debate import claim_of, sparx_debate
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.telling import steps
from sparx_widgets.present.telling.dialogue import Answer
from sparx_widgets.present.telling.steps import step
from sparx_widgets.present.telling.verdict import output_text
from sparx_widgets.present.words.numbers import amount, percent
from sparx_widgets.present.words.wording import mention
from sparx_widgets.sparx.sample import Sample, observe

_THIN = 30
_MEMBERS_LISTED = 8


def favourite(subject: Subject) -> int:
    """Return the class that the model decides for, or across all cases the one argued about."""
    answers = subject.answers()
    return subject.target if answers is None else int(answers[0].argmax())


def rivals(subject: Subject) -> list[int]:
    """Return the other classes: the one that is argued about, and then the likeliest."""
    if not subject.graph.network.head.exclusive:
        return []
    answers = subject.answers()
    order = np.argsort(-(answers[0] if answers else subject.graph.output_mean), kind="stable")
    return [i for i in dict.fromkeys([subject.target, *order.tolist()]) if i != favourite(subject)]


def why_not(subject: Subject, about: str, other: int) -> Answer:
    """Hold the debate between the verdict and one other class."""
    say, winner = subject.say, favourite(subject)
    if other not in rivals(subject):
        raise OptionError(
            f"{subject.outputs.names[other]!r} is the verdict itself. Ask about another class."
            if subject.graph.network.head.exclusive
            else "This model's outputs do not compete. Ask what speaks against one instead."
        )
    debate = sparx_debate(replace(subject, target=winner), rival=other)
    known = {node.id: node for layer in debate.layers for node in layer}
    node, terms, sentences = known.get(about, debate.outcome), debate.incoming(OUTCOME), []
    if answers := subject.answers():
        shares = {
            key: output_text(subject, answers[0][i])
            for key, i in (("ours", winner), ("theirs", other))
        }
        sentences.append(
            say(
                "answer.rival",
                claim=claim_of(subject, winner),
                other=claim_of(subject, other),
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
        "verdict": subject.outputs.labels[winner],
        "other": subject.outputs.labels[other],
        "terms": {term.phrase: term.value for term in terms},
        "base": debate.outcome.base,
        "features": {term.phrase: term.value for term in debate.outcome.drivers},
    }
    return Answer(
        step(say("ui.why_not", name=subject.outputs.names[other]), sentences, node.id), data
    )


def evidence(subject: Subject, about: str) -> Answer:
    """Say what happened to the cases that share what a node rests on."""
    say, target = subject.say, subject.target
    if about not in subject.evidence:
        raise OptionError(
            "There is no evidence on this node: it rests on no column of the data."
            if subject.evidence
            else "Evidence needs the true outcomes. Pass data= and labels= to explain."
        )
    found = subject.evidence[about]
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
    write = amount if subject.regression else percent
    values |= {key: write(data[key]) for key in ("observed", "overall", "predicted")}
    key = "evidence.mean" if subject.regression else "evidence.share"
    sentences = [
        say(key, claim=claim_of(subject, target), name=subject.outputs.names[target], **values)
    ]
    share = data["overall"]
    spread = found.spread[target] if subject.regression else math.sqrt(share * (1 - share))
    if data["thin"]:
        sentences.append(say("evidence.thin"))
    elif abs(data["observed"] - share) < 2 * spread / math.sqrt(found.cases):
        sentences.append(say("evidence.chance"))
    sentences += [say("evidence.model", **values), say("evidence.caveat")]
    return Answer(step(say("evidence.title"), sentences, about), data)


def members(subject: Subject, debate: Debate, node: Node) -> Answer:
    """List an argument's neurons, the most active first, with how closely it follows each."""
    say, (layer, row) = subject.say, _place(subject, node)
    habits, neurons = (
        subject.graph.habits[layer],
        np.flatnonzero(subject.graph.clusters[layer] == row),
    )
    neurons = neurons[np.argsort(-habits.energy[neurons], kind="stable")]
    energy, error = habits.energy[neurons], habits.error[neurons]
    own = (
        subject.graph.original.activations(subject.case.encoded)[layer][0] if subject.case else None
    )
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


def silence(subject: Subject, debate: Debate, node: Node, rows: Sample | None) -> Answer:
    """Silence an argument in the graph and its neurons in the model: at the case, or on average."""
    say, graph, (layer, row) = subject.say, subject.graph, _place(subject, node)
    rows = observe(graph.original, subject.case.encoded[None]) if subject.case else rows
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
            float(rows.weights @ network.head(z)[:, subject.target]) for z in (layers[-1], silenced)
        )
        data[key] = {"before": before, "after": after}
        table.append(
            (str(say(f"table.{key}")), output_text(subject, before), output_text(subject, after))
        )
    told, true = (data[key]["after"] - data[key]["before"] for key in ("graph", "model"))
    slight = 0.1 * graph.output_spread[subject.target] if subject.regression else 0.03
    upshot = (
        "close"
        if abs(told - true) <= max(slight, 0.25 * abs(true))
        else "rough"
        if told * true > 0
        else "wrong"
    )
    sentences = [
        say(
            "silence.local" if subject.case else "silence.global",
            id=debate.name(node),
            name=debate.name(debate.outcome),
        ),
        say(f"silence.{upshot}"),
    ]
    return Answer(step(say("silence.title", id=node.id), sentences, node.id), data, tuple(table))


def _place(subject: Subject, node: Node) -> tuple[int, int]:
    for layer, ids in enumerate(subject.cast.ids):
        if node.id in ids:
            return layer, ids.index(node.id)
    raise OptionError(f"{node.label!r} is no hidden argument. Name one by its id, such as 'A'.")


def _match(error: float, energy: float) -> float:
    """Return the share of the squared activation that the argument accounts for."""
    return float(max(0.0, 1 - error / energy)) if energy > 0 else float(error < 1e-20)
