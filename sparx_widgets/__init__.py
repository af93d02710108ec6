"""See why a neural network decided, as a debate small enough to read."""

from sparx_widgets.api import explain
from sparx_widgets.errors import DataError, LimitError, ModelError, OptionError, SparxError
from sparx_widgets.explanation import Explanation
from sparx_widgets.widgets.sparx import SparxWidget

__all__ = [
    "DataError",
    "Explanation",
    "LimitError",
    "ModelError",
    "OptionError",
    "SparxError",
    "SparxWidget",
    "explain",
]
