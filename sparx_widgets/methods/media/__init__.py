"""One object for each kind of input: a table, a sequence, words or pixels.

To add a kind, subclass `Medium`, list it here, and let its reader put its name into the schema.
"""

from sparx_widgets.data.schema import Schema
from sparx_widgets.methods.media.base import Medium
from sparx_widgets.methods.media.pixels import Pixels
from sparx_widgets.methods.media.sequence import Sequences
from sparx_widgets.methods.media.words import Words

_MEDIA = {"columns": Medium(), "sequence": Sequences(), "words": Words(), "pixels": Pixels()}


def medium_of(schema: Schema) -> Medium:
    """Return what knows the kind of input that a schema describes."""
    return _MEDIA[schema.medium]
