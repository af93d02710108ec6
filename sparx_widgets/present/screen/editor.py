"""What the front end needs for the what-if panel."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sparx_widgets.models.edits import changed
from sparx_widgets.models.reading import Reading
from sparx_widgets.present.debates.features import code_text, feature_position
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.scenes.scene import Scene
from sparx_widgets.present.screen.payload import Json, portable
from sparx_widgets.present.telling.what_if import counterfactuals
from sparx_widgets.sparx.counterfactuals import MOST_CHANGES

_MOST_FIELDS = 24


def editor_payload(subject: Subject, scene: Scene, reading: Reading) -> Json:
    """Return a field for each feature, or for the weightiest of many, and the row's neighbours."""
    case, features = subject.require_case(), subject.schema.variables
    before = subject.unedited or case
    edits = changed(before.codes, case.codes)
    weighty = [feature_position(term.node or "") for term in scene.whole.outcome.drivers]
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
        payload["more"] = str(subject.say("what_if.more", count=len(usable) - len(fields)))
    if reading.data is not None:
        positions = reading.data.positions
        here = -1 if subject.row is None else int(np.searchsorted(positions, subject.row))
        previous, following = positions[max(here, 0) - 1], positions[(here + 1) % len(positions)]
        payload["rows"] = {
            "previous": int(previous),
            "next": int(following),
            "own": reading.case is not None and subject.row is not None,
        }
    return payload


def changes_payload(subject: Subject, reading: Reading, locked: Iterable[str]) -> Json:
    """Return the changes that would turn the verdict on the case as it was before any edit."""
    unedited = replace(subject, case=subject.unedited or subject.case, unedited=None)
    found = counterfactuals(unedited, reading, locked, None, 3)
    remark = subject.say("changes.checked" if found else "changes.none", count=MOST_CHANGES)
    changes = [{"text": each["text"], "edits": portable(each["changes"])} for each in found]
    return {"changes": changes, "remark": str(remark)}
