"""The saved form of a debate: versioned JSON that can be edited by hand."""

import json
from typing import Any

import msgspec

from sparx_widgets.errors import FileError, SparxError
from sparx_widgets.methods.qaf.building import Built, PlainDebate, from_plain, to_plain
from sparx_widgets.methods.qaf.framework import Framework

FORMAT, VERSION = "sparx_widgets.debate", 1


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
        return from_plain(kind, msgspec.convert(document, PlainDebate))
    except (msgspec.ValidationError, SparxError) as error:
        raise FileError(f"{name} is damaged: {error}") from None
