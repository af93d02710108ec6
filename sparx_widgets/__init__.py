"""See why a neural network decided, as a debate small enough to read."""

from sparx_widgets.api import explain, load
from sparx_widgets.errors import (
    DataError,
    FileError,
    LimitError,
    ModelError,
    OptionError,
    SparxError,
)
from sparx_widgets.explanation import Explanation
from sparx_widgets.present.templates import TEMPLATES
from sparx_widgets.widgets.sparx import SparxWidget

__all__ = [
    "TEMPLATES",
    "DataError",
    "Explanation",
    "FileError",
    "LimitError",
    "ModelError",
    "OptionError",
    "SparxError",
    "SparxWidget",
    "explain",
    "load",
]
