"""Edits of the case: what they change, and which would change the verdict."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import log_softmax

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.edits import changed, position_of, value_of
from sparx_widgets.inputs.tabular.probing import read_case
from sparx_widgets.inputs.tabular.schema import Case
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.counterfactuals import Goal, search
from sparx_widgets.methods.sparx.contributions import claim_of
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.names import code_text, feature_id
from sparx_widgets.text.numbers import amount
from sparx_widgets.text.sparx.answers import favourite
from sparx_widgets.text.sparx.verdict import output_text
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Text, mention

_CLEAR = 0.05
"""The log-odds by which a verdict must have turned, so that no rounding can turn it back."""


def edits_of(record: SparxRecord, snapshot: Snapshot) -> dict[str, Any]:
    """Return the edited features with their new values."""
    if record.case is None or record.unedited is None:
        return {}
    return _values(snapshot, record.unedited, record.case)


def comparison(record: SparxRecord) -> dict[str, Any]:
    """Return the outputs and each argument's strength, before and after the edits."""
    after = record.require_case()
    graph, cases = record.graph, {"before": record.unedited or after, "after": after}
    strengths = {when: graph.network.activations(case.encoded) for when, case in cases.items()}
    data: dict[str, Any] = {
        key: {
            when: float(net.predict(case.encoded)[0, record.target]) for when, case in cases.items()
        }
        for key, net in (("model", graph.original), ("graph", graph.network))
    }
    data["arguments"] = {
        name: {when: float(layers[layer][0, row]) for when, layers in strengths.items()}
        for layer, ids in enumerate(record.cast.ids)
        for row, name in enumerate(ids)
    }
    return data


def what_if_step(record: SparxRecord) -> Step:
    """Tell what the edits did to the model, the graph and the arguments."""
    say, data, case = record.say, comparison(record), record.require_case()
    outputs = {
        f"{key}_{when}": output_text(record, v)
        for key in ("model", "graph")
        for when, v in data[key].items()
    }
    name = record.outputs.names[record.target]
    sentences = [
        say(
            "what_if.edits"
            if outputs["model_before"] != outputs["model_after"]
            else "what_if.stays",
            edits=_changes_text(record, record.unedited or case, case),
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
    record: SparxRecord, snapshot: Snapshot, locked: Iterable[Any], to: Any, count: int
) -> list[dict[str, Any]]:
    """Return small changes that make the model decide otherwise, each with its output."""
    case, say = record.require_case(), record.say
    names = [locked] if isinstance(locked, str) else locked
    positions = {position_of(snapshot.schema, name) for name in names}
    found = []
    for codes in search(snapshot, case, _goal(record, to), positions, count):
        after = read_case(snapshot.encoder, snapshot.schema, codes)
        outputs = snapshot.mlp.predict(after.encoded)[0]
        exclusive = snapshot.mlp.head.exclusive
        shown = int(outputs.argmax()) if exclusive else record.target
        text = say(
            "changes.class" if exclusive else "changes.value",
            edits=_changes_text(record, case, after),
            claim=claim_of(record, shown),
            name=record.outputs.names[shown],
            model=output_text(record, outputs[shown]),
        )
        result = {"changes": _values(snapshot, case, after), "model_output": outputs.tolist()}
        found.append(result | {"verdict": record.outputs.labels[shown], "text": str(text)})
    return found


def _goal(record: SparxRecord, to: Any) -> Goal:
    """Return the test for another class, a flipped label, or a value at or beyond ``to``."""
    model, target = record.graph.original, record.target
    logits = model.logits(record.require_case().encoded)
    if record.regression:
        now, spread = model.head(logits)[0, target], record.graph.output_spread[target]
        if to is None:
            to = now + (spread if now < record.graph.output_mean[target] else -spread)
        if not isinstance(to, numbers.Real) or not np.isfinite(float(to)):
            raise OptionError(f"For a regression, to is the value to reach, not {to!r}.")
        value = float(to)
        return lambda z: (model.head(z)[:, target] - value) * np.sign(value - now)
    if not model.head.exclusive:
        if to is not None:
            raise OptionError("For a multi-label model, choose the label with target, not to.")
        return lambda z: z[:, target] * (-1 if logits[0, target] > 0 else 1) - _CLEAR
    winner = favourite(record)
    wanted = target if to is None else record.outputs.index(to)
    if to is not None and wanted == winner:
        raise OptionError(f"{to!r} is already the verdict. Ask for another class.")

    def lead(z: Array) -> Array:
        scores = log_softmax(np.hstack([0 * z, z]) if model.head.kind == "binary" else z, axis=1)
        margin = scores[:, wanted] - np.delete(scores, wanted, axis=1).max(1)
        return (-margin if wanted == winner else margin) - _CLEAR

    return lead


def _values(snapshot: Snapshot, before: Case, after: Case) -> dict[str, Any]:
    features = snapshot.schema.variables
    return {
        features[i].name: value_of(snapshot, i, after.codes[i])
        for i in changed(before.codes, after.codes)
    }


def _changes_text(record: SparxRecord, before: Case, after: Case) -> Text:
    say, parts = record.say, []
    for position in changed(before.codes, after.codes):
        feature = record.schema.features[position]
        old, new = (code_text(feature, case.codes[position]) for case in (before, after))
        now = mention(say("feature.value", name=feature.name, value=new), feature_id(position))
        parts.append(say("what_if.change", feature=now, before=old))
    return say.listing(parts)
