"""What the front end needs for the what-if panel."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparx_widgets.inputs.tabular.edits import changed
from sparx_widgets.inputs.tabular.parts import code_text, in_order
from sparx_widgets.inputs.tabular.privacy import shown_levels
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.inputs.text.snapshot import TEXT
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.counterfactuals.goals import goal_of
from sparx_widgets.methods.counterfactuals.search import MOST_CHANGES, counterfactuals
from sparx_widgets.methods.media import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.render import protocol as out
from sparx_widgets.render.payload import portable
from sparx_widgets.text.effects import output_text
from sparx_widgets.text.sparx.what_if import goal_text, suggestion
from sparx_widgets.text.wording import Wording

_MOST_FIELDS = 24


def editor_payload(
    record: ReasonsRecord,
    say: Wording,
    reasons: Attributor,
    panel: out.Panel,
    locked: Sequence[str],
    to: Any,
    refused: Mapping[str, str],
) -> out.Editor:
    """Return a field for each feature, or for the weightiest of many, and the suggested changes.

    The fields go by the ``reasons`` of the case before any edit, so that none leaves while one is
    typed in. Suggestions start from the case as it is edited, but unless the reader chose ``to``,
    their goal is the one from before the edits. So taking a suggestion does not turn it around.
    """
    case, features, snapshot = record.require_case(), record.schema.variables, reasons.snapshot
    edits = changed((record.unedited or case).codes, case.codes)
    usable = [i for i, feature in enumerate(features) if feature.used]
    medium = medium_of(record.schema)
    if len(usable) > _MOST_FIELDS and medium.has_fields:
        usable = reasons.effects(record.target).strongest_first
    shown = sorted({*usable[: _MOST_FIELDS * medium.has_fields], *edits})
    told, remark, goals, aim = [], "", list[out.Target](), None
    if panel == "changes" and isinstance(record, SparxRecord):
        goal = goal_of(record, to, start=reasons.case)
        found = counterfactuals(snapshot, case, goal, locked, {}, 3)
        told = [suggestion(record, say, snapshot, goal, after) for after in found]
        if goal.progress(case.logits[None])[0] > 0:
            checked = say("changes.reached")
        else:
            checked = say("changes.checked" if found else "changes.none", count=MOST_CHANGES)
        remark = f"{goal_text(record, say, goal)} {checked}"
        goals, aim = _goals(record, say), goal.value if record.regression else None
    more = len(usable) - len(shown)
    fields = [_field(record, say, i, i in edits, refused.get(features[i].name)) for i in shown]
    if (text := medium.text(record.schema)) is not None:
        fields, more = [_text_field(record, say, text, refused.get(TEXT, ""))], 0
    return out.Editor(
        panel=panel,
        locked=list(locked),
        goal=portable(to),
        goals=goals,
        aim=aim,
        result=_result(record, say),
        fields=fields,
        more=str(say("what_if.more", count=more)) if more else "",
        rows=_rows(snapshot, record.row),
        changes=[
            {
                "text": each["text"].removesuffix(f" {each['goal']}"),
                "edits": portable(each["changes"]),
            }
            for each in told
        ],
        remark=remark,
    )


def _goals(record: ReasonsRecord, say: Wording) -> list[out.Target]:
    """Return the classes to choose a goal from, where there is a choice."""
    names = record.outputs.names
    if not record.model.head.exclusive or len(names) < 3:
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
    cases, feature = (
        (record.unedited or record.require_case(), record.require_case()),
        record.schema.features[position],
    )
    before, code = (case.codes[position] for case in cases)
    value, levels, flag = portable(float(code)), None, ""
    if feature.kind == "category":
        value = feature.levels[int(code)]
        shown = list(shown_levels(feature, position, cases))
        levels = [feature.levels[shown[i]] for i in in_order(feature, shown)]
    elif edited and record.schema.source == "data" and (code < feature.low or code > feature.high):
        low, high = (code_text(feature, end) for end in feature.shown)
        flag = "" if feature.identifier else str(say("what_if.outside", low=low, high=high))
    if feature.date:
        value = None if np.isnan(code) else code_text(feature, code)
    return out.Field(
        name=feature.name,
        edited=edited,
        flag=refusal or flag,
        value=value,
        was=code_text(feature, before),
        options=levels,
        date=feature.date,
    )


def _text_field(record: ReasonsRecord, say: Wording, text: str, refusal: str) -> out.Field:
    return out.Field(
        name=TEXT,
        edited=bool(record.rewritten),
        flag=refusal,
        value=text,
        was=record.rewritten[0] if record.rewritten else "",
        options=None,
        date=False,
        prose=str(say("sentence.field")),
    )


def _rows(snapshot: Snapshot, row: int | None) -> out.Rows | None:
    if (positions := snapshot.positions) is None:
        return None
    here = -1 if row is None else int(np.searchsorted(positions, row))
    previous, following = positions[max(here, 0) - 1], positions[(here + 1) % len(positions)]
    own = snapshot.case is not None and row is not None
    return out.Rows(previous=int(previous), next=int(following), own=own)
