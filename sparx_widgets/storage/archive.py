"""Write an explanation as versioned JSON, and read it back. ``docs/saving.md`` has the format."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import inspect

from sparx_widgets.arrays import Indices, frozen, plain
from sparx_widgets.data.privacy import for_a_file
from sparx_widgets.errors import FileError, cause
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.effects import Reasons, StoredReasons
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.fitting import without_the_model
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.narration.image import narrate_image
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.relevance import narrate_relevance
from sparx_widgets.narration.sparx.story import narrate_sparx
from sparx_widgets.narration.wording import Wording
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.neurons.recording import Recording
from sparx_widgets.qaf.building import from_plain
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.storage import migration, schema

FORMAT = "sparx_widgets.explanation"
VERSION = 4
SavableRecord = ReasonsRecord | RelevanceRecord | ImageRecord


class _FileKind(NamedTuple):
    name: str
    record: type
    content: type
    narrate: Callable[[Any, Wording], Narrative]


_KINDS = (
    _FileKind("sparx", SparxRecord, schema.SparxContent, narrate_sparx),
    _FileKind("reasons", ReasonsRecord, schema.ReasonsContent, narrate_sparx),
    _FileKind("relevance", RelevanceRecord, schema.RelevanceContent, narrate_relevance),
    _FileKind("image", ImageRecord, schema.ImageContent, narrate_image),
)


def to_bytes(record: SavableRecord, say: Wording, sparsifier: Sparsifier | None) -> bytes:
    """Return the file for a record and its templates. A graph that is live has a ``sparsifier``."""
    kind = next(each for each in _KINDS if isinstance(record, each.record))
    if isinstance(record, ReasonsRecord) and sparsifier:
        record = without_the_model(record, sparsifier)
    if isinstance(record, ReasonsRecord) and record.rewritten:
        record = replace(record, notes=(*record.notes, str(say("note.edited_case"))))
    if not isinstance(record, ImageRecord):
        cases = record.case, getattr(record, "unedited", None)
        record = replace(record, schema=for_a_file(record.schema, cases))
    fields = vars(record) | {"templates": say.overrides}
    if isinstance(record, SparxRecord):
        fields["graph"] = _graph_fields(record)
    content = {"kind": kind.name} | _written(fields, inspect.type_info(kind.content))
    document = {"format": FORMAT, "version": VERSION, "sha256": digest(content), "content": content}
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode()


def _graph_fields(record: SparxRecord) -> dict[str, Any]:
    """The model is kept in a form that can run the case, also with each argument silenced."""
    masks = (labels == label for labels in record.graph.clusters for label in np.unique(labels))
    rows = (case.encoded for case in (record.case, record.unedited) if case)
    original = record.neurons.saved(rows, masks)
    name = "recording" if isinstance(original, Recording) else "mlp"
    return vars(record.graph) | {"mlp": None, "recording": None, name: original}


def _written(value: Any, kind: inspect.Type) -> Any:
    """Return those parts of a value that the schema declares, in JSON's types."""
    match kind:
        case _ if value is None:
            return None
        case inspect.UnionType():
            return _written(value, kind.types[0])
        case inspect.StructType():
            read = dict.__getitem__ if isinstance(value, dict) else getattr
            return {f.encode_name: _written(read(value, f.name), f.type) for f in kind.fields}
        case inspect.TypedDictType():
            return value
        case inspect.ListType():
            return [_written(each, kind.item_type) for each in value]
        case inspect.DictType():
            return {key: _written(each, kind.value_type) for key, each in value.items()}
    return _leaf(value)


def _leaf(value: Any) -> Any:
    """JSON has no NaN or infinity, so they are written as text, like labels of other types."""
    if isinstance(value, np.ndarray) and np.isfinite(value).all():
        return value.tolist()
    value = value.tolist() if isinstance(value, np.ndarray) else plain(value)
    if isinstance(value, list | tuple):
        return list(map(_leaf, value))
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, bool | int | str) else str(value)


def digest(content: Any) -> str:
    """Return the checksum that a file has of its content."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def parsed(text: bytes | str, name: str) -> Any:
    """Return the JSON in a file."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{name} is damaged, or no JSON file ({cause(error)}).") from error


def from_document(document: Any, name: str) -> tuple[SavableRecord, Wording]:
    """Return the record and the templates in a parsed file, or say what is wrong with it."""
    version, fields = _version(document, name), document.get("content")
    whole = document.get("sha256") == digest(fields)
    if version < 4 and isinstance(fields, dict):
        fields = migration.content_of_version_4(fields)
    try:
        # Only a lax conversion takes "nan" and "inf" for numbers.
        content: Any = msgspec.convert(fields, schema.AnyContent, strict=False, dec_hook=_array)
    except msgspec.ValidationError as error:
        raise FileError(f"{name} is damaged: {error}.") from None
    if not whole:
        raise FileError(
            f"{name} is damaged or was edited: its content does not match the checksum in the "
            "field sha256."
        )
    kind = next(each for each in _KINDS if isinstance(content, each.content))
    try:
        if version < 4:
            migration.word_retired_warnings(content)
        record, say = _unpacked(content, kind.record), Wording(content.templates)
        if version < 3:
            record = migration.record_of_version_3(record)
        kind.narrate(record, say).asides  # noqa: B018
        if isinstance(record, SparxRecord) and record.debate:
            from_plain(Framework, record.debate).evaluate()
    except (ValueError, LookupError, TypeError, StopIteration) as error:
        raise FileError(f"{name} is damaged: its fields do not fit ({cause(error)}).") from error
    return record, say


def _version(document: Any, name: str) -> int:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(f"{name} is not a saved explanation. Write one with explanation.save().")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FileError(f"{name} is damaged: the field version must be a whole number from 1.")
    if version > VERSION:
        raise FileError(
            f"{name} has format version {version}, but this sparx_widgets reads up to {VERSION}. "
            "Upgrade it to open the file."
        )
    return version


def _array(kind: Any, value: Any) -> Any:
    kinds = "i" if kind == Indices else "ifU"
    if (array := np.asarray(value)).size and array.dtype.kind not in kinds:
        raise TypeError("Expected an array of numbers")
    return frozen(value, np.intp if kind == Indices else np.float64)


def _unpacked(saved: Any, kind: Any) -> Any:
    """Return the object of this kind that a part of a file stands for."""
    return msgspec.convert(saved, kind, from_attributes=True, dec_hook=_implementation)


def _implementation(kind: Any, saved: Any) -> Any:
    """Choose the class where a record asks only for an interface."""
    if kind is Network:
        return _unpacked(saved, MLP if isinstance(saved, schema.SavedMLP) else Recording)
    if kind is Reasons:
        return saved and _unpacked(saved, StoredReasons)
    return saved
