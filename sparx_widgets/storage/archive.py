"""The saved form of an explanation: versioned JSON, described in ``docs/saving.md``."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.data.privacy import for_a_file
from sparx_widgets.errors import FileError, cause, listing
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import SavedReasons
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.fitting import for_outputs
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.narration.image import narrate_image
from sparx_widgets.narration.relevance import narrate_relevance
from sparx_widgets.narration.sparx.story import narrate_sparx
from sparx_widgets.narration.wording import Wording
from sparx_widgets.neurons.network import Network
from sparx_widgets.storage.fields import FieldError, from_plain, to_plain
from sparx_widgets.storage.migration import with_later_fields, with_logits
from sparx_widgets.storage.sizes import check_sizes

FORMAT = "sparx_widgets.explanation"
VERSION = 4
_MOST_OUTPUTS, _CHARTS = 32, 24

_KINDS: dict[str, tuple[type, Callable[[Any, Wording], object]]] = {
    "sparx": (SparxRecord, narrate_sparx),
    "reasons": (ReasonsRecord, narrate_sparx),
    "relevance": (RelevanceRecord, narrate_relevance),
    "image": (ImageRecord, narrate_image),
}
Record = ReasonsRecord | RelevanceRecord | ImageRecord


def to_bytes(record: Record, say: Wording, sparsifier: Sparsifier | None) -> bytes:
    """Return the file for a record and its templates. A graph that is live has a ``sparsifier``."""
    kind = next(name for name, (each, _) in _KINDS.items() if isinstance(record, each))
    if isinstance(record, ReasonsRecord) and sparsifier:
        record = _without_the_model(record, sparsifier)
    if isinstance(record, ReasonsRecord) and record.rewritten:
        record = replace(record, notes=(*record.notes, str(say("note.edited_case"))))
    if isinstance(record, SparxRecord):
        record = replace(record, graph=replace(record.graph, original=_saved_network(record)))
    if not isinstance(record, ImageRecord):
        cases = record.case, getattr(record, "unedited", None)
        record = replace(record, schema=for_a_file(record.schema, cases))
    content = {"kind": kind, "say": to_plain(say)} | to_plain(record)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": _digest(content),
        "content": content,
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode()


def parsed(text: bytes | str, name: str) -> Any:
    """Return the JSON in a file."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{name} is damaged, or no JSON file ({cause(error)}).") from error


def from_document(document: Any, name: str) -> tuple[Record, Wording]:
    """Return the record and the templates in a parsed file, or say what is wrong with it."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(f"{name} is not a saved explanation. Write one with explanation.save().")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FileError(
            f"{name} has format version {version}, but this sparx_widgets reads up to {VERSION}. "
            "Upgrade it to open the file."
        )
    if type(version) is not int or version < 1:
        raise FileError(f"{name} is damaged: the field version must be a whole number from 1.")
    content, whole = (
        document.get("content"),
        document.get("sha256") == _digest(document.get("content")),
    )
    try:
        if not isinstance(content, dict) or content.get("kind") not in list(_KINDS):
            raise FieldError(f"must be one of {listing(_KINDS)}", "kind")
        kind, narrate = _KINDS[content["kind"]]
        content = with_later_fields(content, version)
        record, say = from_plain(kind, content), from_plain(Wording, content.get("say"), "say")
        check_sizes(record, logits=version >= 3)
        record = record if version >= 3 else with_logits(record)
        if not whole:
            raise FileError(
                f"{name} is damaged or was edited: its content does not match the checksum in the "
                "field sha256."
            )
        narrate(record, say)
    except FieldError as error:
        raise FileError(f"{name} is damaged: {error}.") from None
    except FileError:
        raise
    except (ValueError, LookupError, TypeError, StopIteration) as error:
        raise FileError(f"{name} is damaged: its fields do not fit ({cause(error)}).") from error
    return record, say


def _without_the_model(record: ReasonsRecord, sparsifier: Sparsifier) -> ReasonsRecord:
    """Compute all that the screen can show for the outputs that are kept."""
    targets, charted, reasons = _kept(record, sparsifier), set[int](), record.reasons
    assert isinstance(reasons, Attributor)
    for target in targets if medium_of(record.schema).named_features else ():
        charted |= {*reasons.effects(target).strongest_first[:_CHARTS]}
    saved = reasons.saved(targets, record.most_groups, sorted(charted))
    return replace(
        for_outputs(record, sparsifier, targets, list(map(int, saved.rules))), reasons=saved
    )


def _kept(record: ReasonsRecord, sparsifier: Sparsifier) -> list[int]:
    """Return the outputs whose reasons are saved: the target and the likeliest."""
    data, predictor = sparsifier.snapshot.data, sparsifier.snapshot.predictor
    outputs = (
        predictor.head(data.logits(predictor)).mean(0)
        if data and not record.case
        else record.outputs_at()
    )
    order = np.argsort(-outputs, kind="stable")
    return list(dict.fromkeys([record.target, *order[:_MOST_OUTPUTS].tolist()]))


def _saved_network(record: SparxRecord) -> Network:
    """Return a network that can run the case, also with each argument or group silenced."""
    # An older file has its groups set to zero, where a newer one holds their outputs.
    saved = record.reasons
    flows = saved.groups.values() if isinstance(saved, SavedReasons) and not saved.held else ()
    groupings = [*record.graph.clusters, *(each.groups for each in flows)]
    masks = (labels == label for labels in groupings for label in np.unique(labels))
    rows = (case.encoded for case in (record.case, record.unedited) if case)
    return record.neurons.saved(rows, masks)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
