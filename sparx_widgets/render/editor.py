"""What the front end needs for the what-if panel."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sparx_widgets.inputs.tabular.edits import changed
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.counterfactuals import MOST_CHANGES
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.render.payload import Json, portable
from sparx_widgets.text.names import code_text, feature_position
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.sparx.what_if import counterfactuals

_MOST_FIELDS = 24


def editor_payload(record: SparxRecord, narrative: Narrative, snapshot: Snapshot) -> Json:
    """Return a field for each feature, or for the weightiest of many, and the row's neighbours."""
    case, features = record.require_case(), record.schema.variables
    before = record.unedited or case
    edits = changed(before.codes, case.codes)
    weighty = [feature_position(term.node or "") for term in narrative.whole.outcome.drivers]
    usable = [
        i
        for i in dict.fromkeys([*edits, *weighty, *range(len(features))])
        if i < len(features) and features[i].used
    ]
    fields = []
    for position in sorted(usable[: max(_MOST_FIELDS, len(edits))]):
        feature, code = features[position], case.codes[position]
        field: Json = {
            "name": feature.name,
            "was": code_text(feature, before.codes[position]),
            "edited": position in edits,
        }
        if feature.kind == "category":
            levels = sorted({*feature.common_levels, int(code), int(before.codes[position])})
            field |= {
                "value": feature.levels[int(code)],
                "options": [feature.levels[i] for i in levels],
            }
        else:
            field["value"] = portable(float(code))
        fields.append(field)
    payload: Json = {"fields": fields, "rows": None, "more": ""}
    if len(usable) > len(fields):
        payload["more"] = str(record.say("what_if.more", count=len(usable) - len(fields)))
    if snapshot.data is not None:
        positions = snapshot.data.positions
        here = -1 if record.row is None else int(np.searchsorted(positions, record.row))
        previous, following = positions[max(here, 0) - 1], positions[(here + 1) % len(positions)]
        payload["rows"] = {
            "previous": int(previous),
            "next": int(following),
            "own": snapshot.case is not None and record.row is not None,
        }
    return payload


def changes_payload(record: SparxRecord, snapshot: Snapshot, locked: Iterable[str]) -> Json:
    """Return the changes that would turn the verdict on the case as it was before any edit."""
    unedited = replace(record, case=record.unedited or record.case, unedited=None)
    found = counterfactuals(unedited, snapshot, locked, None, 3)
    remark = record.say("changes.checked" if found else "changes.none", count=MOST_CHANGES)
    changes = [{"text": each["text"], "edits": portable(each["changes"])} for each in found]
    return {"changes": changes, "remark": str(remark)}
