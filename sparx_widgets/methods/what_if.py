"""Derive one subject from another: edited, renamed or reworded. None of these fits anything."""

from dataclasses import replace
from typing import Any

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.inputs.tabular.edits import changed, edited
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.sparx.fitting import with_evidence
from sparx_widgets.methods.sparx.record import SparxRecord


def with_edits(record: SparxRecord, snapshot: Snapshot, edits: Any) -> SparxRecord:
    """Return the same graph on the case with these edits, in place of any earlier ones."""
    if record.case is None and edits == {}:
        return record
    before = record.unedited or record.require_case()
    after = edited(snapshot, before, edits)
    unedited = before if changed(before.codes, after.codes) else None
    return with_evidence(replace(record, case=after, unedited=unedited), snapshot)


def with_names(record: SparxRecord, names: Any) -> SparxRecord:
    """Return the subject with these names for its arguments. An empty name is no name."""
    ids = [name for layer in record.cast.order for name in layer]
    if unknown := [key for key in names if key not in ids]:
        raise OptionError(f"There is no argument {listing(unknown)}. There are {listing(ids)}.")
    given = {key: name.strip() for key, name in names.items() if name.strip()}
    return replace(record, cast=replace(record.cast, names=given))
