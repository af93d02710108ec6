"""Derive one subject from another: edited, renamed or reworded. None of these fits anything."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.models.edits import changed, edited
from sparx_widgets.models.reading import Reading
from sparx_widgets.present.debates.casting import with_evidence
from sparx_widgets.present.debates.subject import Subject


def with_edits(subject: Subject, reading: Reading, edits: Any) -> Subject:
    """Return the same graph on the case with these edits, in place of any earlier ones."""
    if subject.case is None and edits == {}:
        return subject
    before = subject.unedited or subject.require_case()
    after = edited(reading, before, edits)
    unedited = before if changed(before.codes, after.codes) else None
    return with_evidence(replace(subject, case=after, unedited=unedited), reading)


def with_names(subject: Subject, names: Any) -> Subject:
    """Return the subject with these names for its arguments. An empty name is no name."""
    ids = [name for layer in subject.cast.order for name in layer]
    if not isinstance(names, Mapping) or not all(isinstance(n, str) for n in names.values()):
        raise OptionError(f"names must map ids to text, like {{'A': 'record'}}, not {names!r}.")
    if unknown := [key for key in names if key not in ids]:
        raise OptionError(f"There is no argument {listing(unknown)}. There are {listing(ids)}.")
    given = {key: name.strip() for key, name in names.items() if name.strip()}
    return replace(subject, cast=replace(subject.cast, names=given))
