"""Edits of the case: what they change, and which would change the verdict."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import log_softmax

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError
from sparx_widgets.models.columns.wiring import read_case
from sparx_widgets.models.edits import changed, position_of, value_of
from sparx_widgets.models.reading import Reading
from sparx_widgets.models.schema import Case
from sparx_widgets.present.debates.features import code_text, feature_id
from sparx_widgets.present.debates.sparx_debate import claim_of
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.telling.probes import favourite
from sparx_widgets.present.telling.steps import Step, step
from sparx_widgets.present.telling.verdict import output_text
from sparx_widgets.present.words.numbers import amount
from sparx_widgets.present.words.wording import Text, mention
from sparx_widgets.sparx.counterfactuals import Goal, search

_CLEAR = 0.05
"""The log-odds by which a verdict must have turned, so that no rounding can turn it back."""


def edits_of(subject: Subject, reading: Reading) -> dict[str, Any]:
    """Return the edited features with their new values."""
    if subject.case is None or subject.unedited is None:
        return {}
    return _values(reading, subject.unedited, subject.case)


def comparison(subject: Subject) -> dict[str, Any]:
    """Return the outputs and each argument's strength, before and after the edits."""
    after = subject.require_case()
    graph, cases = subject.graph, {"before": subject.unedited or after, "after": after}
    strengths = {when: graph.network.activations(case.encoded) for when, case in cases.items()}
    data: dict[str, Any] = {
        key: {
            when: float(net.predict(case.encoded)[0, subject.target])
            for when, case in cases.items()
        }
        for key, net in (("model", graph.original), ("graph", graph.network))
    }
    data["arguments"] = {
        name: {when: float(layers[layer][0, row]) for when, layers in strengths.items()}
        for layer, ids in enumerate(subject.cast.ids)
        for row, name in enumerate(ids)
    }
    return data


def what_if_step(subject: Subject) -> Step:
    """Tell what the edits did to the model, the graph and the arguments."""
    say, data, case = subject.say, comparison(subject), subject.require_case()
    outputs = {
        f"{key}_{when}": output_text(subject, v)
        for key in ("model", "graph")
        for when, v in data[key].items()
    }
    name = subject.outputs.names[subject.target]
    sentences = [
        say(
            "what_if.edits"
            if outputs["model_before"] != outputs["model_after"]
            else "what_if.stays",
            edits=_changes_text(subject, subject.unedited or case, case),
            name=name,
            **outputs,
        )
    ]
    moves = sorted(
        data["arguments"].items(), key=lambda item: -abs(item[1]["after"] - item[1]["before"])
    )
    moved = [
        say(
            "what_if.move",
            id=mention(key, key),
            before=amount(each["before"]),
            after=amount(each["after"]),
        )
        for key, each in moves[:4]
        if amount(each["before"]) != amount(each["after"])
    ]
    sentences.append(
        say("what_if.moves", moves=say.listing(moved)) if moved else say("what_if.still")
    )
    return step(say("ui.what_if"), sentences, also=["outcome"])


def counterfactuals(
    subject: Subject, reading: Reading, locked: Iterable[Any], to: Any, count: int
) -> list[dict[str, Any]]:
    """Return small changes that make the model decide otherwise, each with its output."""
    case, say = subject.require_case(), subject.say
    names = [locked] if isinstance(locked, str) else locked
    positions = {position_of(reading.schema, name) for name in names}
    found = []
    for codes in search(reading, case, _goal(subject, to), positions, count):
        after = read_case(reading.encoder, reading.schema, codes)
        outputs = reading.mlp.predict(after.encoded)[0]
        exclusive = reading.mlp.head.exclusive
        shown = int(outputs.argmax()) if exclusive else subject.target
        text = say(
            "changes.class" if exclusive else "changes.value",
            edits=_changes_text(subject, case, after),
            claim=claim_of(subject, shown),
            name=subject.outputs.names[shown],
            model=output_text(subject, outputs[shown]),
        )
        result = {"changes": _values(reading, case, after), "model_output": outputs.tolist()}
        found.append(result | {"verdict": subject.outputs.labels[shown], "text": str(text)})
    return found


def _goal(subject: Subject, to: Any) -> Goal:
    """Return the test for another class, a flipped label, or a value at or beyond ``to``."""
    model, target = subject.graph.original, subject.target
    logits = model.logits(subject.require_case().encoded)
    if subject.regression:
        now, spread = model.head(logits)[0, target], subject.graph.output_spread[target]
        if to is None:
            to = now + (spread if now < subject.graph.output_mean[target] else -spread)
        if not isinstance(to, numbers.Real) or not np.isfinite(float(to)):
            raise OptionError(f"For a regression, to is the value to reach, not {to!r}.")
        value = float(to)
        return lambda z: (model.head(z)[:, target] - value) * np.sign(value - now)
    if not model.head.exclusive:
        if to is not None:
            raise OptionError("For a multi-label model, choose the label with target, not to.")
        return lambda z: z[:, target] * (-1 if logits[0, target] > 0 else 1) - _CLEAR
    winner = favourite(subject)
    wanted = target if to is None else subject.outputs.index(to)
    if to is not None and wanted == winner:
        raise OptionError(f"{to!r} is already the verdict. Ask for another class.")

    def lead(z: Array) -> Array:
        scores = log_softmax(np.hstack([0 * z, z]) if model.head.kind == "binary" else z, axis=1)
        margin = scores[:, wanted] - np.delete(scores, wanted, axis=1).max(1)
        return (-margin if wanted == winner else margin) - _CLEAR

    return lead


def _values(reading: Reading, before: Case, after: Case) -> dict[str, Any]:
    features = reading.schema.variables
    return {
        features[i].name: value_of(reading, i, after.codes[i])
        for i in changed(before.codes, after.codes)
    }


def _changes_text(subject: Subject, before: Case, after: Case) -> Text:
    say, parts = subject.say, []
    for position in changed(before.codes, after.codes):
        feature = subject.schema.features[position]
        old, new = (code_text(feature, case.codes[position]) for case in (before, after))
        now = mention(say("feature.value", name=feature.name, value=new), feature_id(position))
        parts.append(say("what_if.change", feature=now, before=old))
    return say.listing(parts)
