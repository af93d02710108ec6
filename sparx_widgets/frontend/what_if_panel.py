"""What the front end needs for the what-if panel."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.data.edits import changed
from sparx_widgets.data.parts import code_text, in_order
from sparx_widgets.data.privacy import shown_levels
from sparx_widgets.data.schema import MISSING, Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.payload import portable
from sparx_widgets.media.text_snapshot import as_edits
from sparx_widgets.methods.counterfactuals.goals import goal_of
from sparx_widgets.methods.counterfactuals.moves import usual_range
from sparx_widgets.methods.counterfactuals.search import counterfactuals
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.narration.effects import output_text
from sparx_widgets.narration.sparx.what_if import outcome_of, suggestion
from sparx_widgets.narration.wording import Wording

_MOST_FIELDS = 24


class PanelState(NamedTuple):
    """What the reader has done in the panel, beside editing the case."""

    panel: out.Panel
    locked: Sequence[str]
    goal: Any
    fields: Sequence[str]
    """The features that get a field although they are not among the weightiest."""
    refused: Mapping[str, str]
    """Why the last edit of each of these features was undone."""


def editor_payload(
    record: ReasonsRecord,
    say: Wording,
    sparsifier: Sparsifier,
    snapshot: Snapshot,
    state: PanelState,
) -> out.Editor:
    """Return a field for each feature, or for the weightiest of many, and the suggested changes.

    The fields go by the reasons of the case before any edit, so that none leaves while one is
    typed in. Suggestions start from the ``snapshot`` of the edited case, but unless the reader
    chose one, their goal is the one from before the edits. So taking a suggestion does not turn
    it around.
    """
    panel, locked, to, asked, refused = state
    case = record.require_case()
    features = record.schema.variables
    reasons = sparsifier.attributor
    edits = changed((record.unedited or case).codes, case.codes)
    medium = medium_of(record.schema)
    chosen = medium.fields(record.schema, partial(reasons.effects, record.target), _MOST_FIELDS)
    order = _by_series(record.schema)
    usable = sorted((i for i, feature in enumerate(features) if feature.used), key=order)
    shown = [i for i in usable if i in chosen or i in edits or features[i].name in asked]
    told, remark, goals, aim = [], "", list[out.Target](), None
    if panel == "changes":
        goal = goal_of(record, to, sparsifier.nearby_outputs, reasons.case)
        found = counterfactuals(snapshot, case, goal, locked, {}, 3)
        told = [suggestion(record, say, snapshot, goal, after) for after in found.cases]
        remark = str(outcome_of(record, say, goal, found))
        goals = _goals(record, say)
        # A detector's usual goal is its other verdict, and not a value.
        if record.regression and not (record.outputs.cutoff and to is None):
            aim = float(f"{goal.value:.6g}")
    others = [features[i].name for i in usable if i not in shown]
    fields = [
        _field(record, say, i, i in edits, refused.get(features[i].name))
        | _slider(sparsifier.snapshot, i)
        for i in shown
    ]
    if (text := medium.text(record.schema)) is not None:
        fields, others = _text_fields(record, say, text, refused), []
    return out.Editor(
        panel=panel,
        locked=list(locked),
        goal=portable(to),
        goals=goals,
        aim=aim,
        result=_result(record, say),
        fields=fields,
        others=others,
        rows=_rows(reasons.snapshot, record.row),
        changes=[
            {
                "text": each["text"].removesuffix(f" {each['goal']}"),
                "edits": portable(each["changes"]),
            }
            for each in told
        ],
        remark=remark,
    )


def _by_series(schema: Schema) -> Callable[[int], tuple[int, int]]:
    """Return a key that keeps the steps of one variable together."""
    owners = {int(step): owner for owner, steps in schema.series.items() for step in steps}
    return lambda position: (owners.get(position, 0), position)


def _goals(record: ReasonsRecord, say: Wording) -> list[out.Target]:
    """Return the classes to choose a goal from, where there is a choice."""
    names = record.outputs.names
    if not record.head.exclusive or len(names) < 3:
        return []
    return [
        out.Target(value=None, name=str(say("goal.usual"))),
        *(out.Target(value=name, name=name) for name in names),
    ]


def _result(record: ReasonsRecord, say: Wording) -> str:
    """Say what the edits do together."""
    if record.rewritten:
        before = record.rewritten[1]
    elif record.unedited:
        before = record.outputs_at(record.unedited)[record.target]
    else:
        return ""
    old, new = (output_text(record, v) for v in (before, record.outputs_at()[record.target]))
    return str(
        say("what_if.result", name=record.outputs.names[record.target], before=old, after=new)
    )


def _field(
    record: ReasonsRecord, say: Wording, position: int, edited: bool, refusal: str | None
) -> out.Field:
    cases = (record.unedited or record.require_case(), record.require_case())
    feature = record.schema.features[position]
    before, code = (case.codes[position] for case in cases)
    # A number in single precision is written with the digits that it has there.
    single = abs(code) < np.finfo(np.float32).max and code % 1 and np.float32(code) == code
    value = portable(float(str(np.float32(code)) if single else code))
    levels = None
    flag = ""
    if feature.kind == "category":
        value = feature.levels[int(code)]
        shown = list(shown_levels(feature, position, cases))
        # Without data no other level may be named, so the reader types one.
        if feature.common_levels or record.schema.source == "data":
            levels = [feature.levels[shown[i]] for i in in_order(feature, shown)]
    elif edited and record.schema.source == "data" and (code < feature.low or code > feature.high):
        low, high = (code_text(feature, end) for end in feature.shown)
        flag = "" if feature.identifier else str(say("what_if.outside", low=low, high=high))
    if feature.date:
        value = None if np.isnan(code) else code_text(feature, code)
    field = out.Field(
        name=feature.name,
        edited=edited,
        flag=refusal or flag,
        value=value,
        was=code_text(feature, before),
        options=levels,
        text=feature.date or feature.kind == "category",
        lockable=True,
    )
    if not feature.prose:
        return field
    return field | {
        "prose": feature.name,
        "options": None,
        "value": "" if value == MISSING else value,
    }


def _slider(unedited: Snapshot, position: int) -> Any:
    """Return the slider of a number's field. It is the same whatever the edits, so it stays put."""
    feature, case = unedited.schema.features[position], unedited.case
    if feature.kind != "number" or feature.date or feature.identifier or case is None:
        return {}
    usual, own = usual_range(unedited, position, case.filled[position]), case.filled[position]
    step = 10.0**-usual.digits
    low = np.floor(np.fmin(usual.low, own) / step + 1e-9) * step
    high = np.ceil(np.fmax(usual.high, own) / step - 1e-9) * step
    ends = [round(float(end), usual.digits) for end in (low, high)]
    return {"slider": [*ends, step]} if high > low else {}


def _text_fields(
    record: ReasonsRecord, say: Wording, text: str, refused: Mapping[str, str]
) -> list[out.Field]:
    now, before = (
        as_edits(each) for each in (text, record.rewritten[0] if record.rewritten else text)
    )
    keys = ("sentence.first", "sentence.second") if len(now) > 1 else ("sentence.field",)
    return [
        out.Field(
            name=name,
            edited=value != before[name],
            flag=refused.get(name, ""),
            value=value,
            was=before[name],
            options=None,
            text=True,
            prose=str(say(key)),
            lockable=False,
        )
        for (name, value), key in zip(now.items(), keys, strict=True)
    ]


def _rows(snapshot: Snapshot, row: int | None) -> out.Neighbours | None:
    if (positions := snapshot.positions) is None:
        return None
    here = -1 if row is None else int(np.searchsorted(positions, row))
    previous, following = positions[max(here, 0) - 1], positions[(here + 1) % len(positions)]
    own = snapshot.case is not None and row is not None
    return out.Neighbours(previous=int(previous), next=int(following), own=own)
