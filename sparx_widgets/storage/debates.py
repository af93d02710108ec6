"""The saved form of a debate: versioned JSON that can be edited by hand."""

import json
import warnings
from typing import Any

import msgspec

from sparx_widgets.errors import FileError, OptionError, SparxError, guess, listing
from sparx_widgets.neurons.activations import FAMILIES
from sparx_widgets.qaf.building import (
    Built,
    PlainArgument,
    PlainDebate,
    PlainRelation,
    from_plain,
    to_plain,
)
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.qaf.influences import WITH_PARAMETER

FORMAT = "sparx_widgets.debate"
VERSION = 1


def debate_bytes(framework: Framework) -> bytes:
    """Return the file for a debate."""
    document = {"format": FORMAT, "version": VERSION, **to_plain(framework)}
    return json.dumps(document, allow_nan=False, indent=1).encode()


def debate_from(kind: type[Built], document: dict[str, Any], name: str) -> Built:
    """Return the debate in a parsed file, or say what is wrong with it."""
    if document.get("version") != VERSION:
        raise FileError(
            f"{name} has the version {document.get('version')!r} of the format for debates, but "
            f"this sparx_widgets reads {VERSION}. Upgrade it to open the file."
        )
    try:
        plain = msgspec.convert(document, PlainDebate)
        _check_edits(document)
        return from_plain(kind, plain)
    except (msgspec.ValidationError, SparxError) as error:
        raise FileError(f"{name} is damaged: {error}") from None


def _check_edits(document: dict[str, Any]) -> None:
    """Refuse an edit of a file that would have no effect."""
    _check_fields(document, ["format", "version", *PlainDebate.__annotations__], "The file")
    for relation in document["relations"]:
        what = f"The relation from {relation['source']!r} to {relation['target']!r}"
        _check_fields(relation, list(PlainRelation.__annotations__), what)
    targets = {relation["target"] for relation in document["relations"]}
    for argument in document["arguments"]:
        what = f"The argument {argument['id']!r}"
        value = argument["value"]
        function = argument["influence"]
        _check_fields(argument, list(PlainArgument.__annotations__), what)
        if argument["id"] in targets and value is not None:
            raise OptionError(f"{what} is no input, so it takes no value. Change its bias instead.")
        if argument["id"] not in targets and value is None and argument["bias"]:
            raise OptionError(f"{what} is an input, so it takes no bias. Give it a value instead.")
        if (
            function in FAMILIES
            and function not in WITH_PARAMETER
            and argument["parameters"] != [1]
        ):
            # A debate can be built and saved with such a parameter, so its file must open.
            warnings.warn(f"{what} has a parameter, which {function} does not use.", stacklevel=4)


def _check_fields(part: dict[str, Any], known: list[str], what: str) -> None:
    if unknown := [key for key in part if key not in known]:
        raise OptionError(
            f"{what} has the unknown field {unknown[0]!r}. {guess(unknown[0], known)}Its fields "
            f"are {listing(known)}."
        )
