"""See why a neural network decided, as a debate small enough to read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparx_widgets.api import audit, explain, explain_image, explain_many, explain_relevance, load
from sparx_widgets.errors import (
    DataError,
    FileError,
    LimitError,
    ModelError,
    OptionError,
    SparxError,
)
from sparx_widgets.explainer import Explainer
from sparx_widgets.narration.templates import TEMPLATES
from sparx_widgets.results.audit import Audit
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.results.many import Explanations
from sparx_widgets.results.qaf import QAF
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.results.repair import Repair

if TYPE_CHECKING:
    from sparx_widgets.widgets.audit import AuditWidget
    from sparx_widgets.widgets.comparison import ComparisonWidget
    from sparx_widgets.widgets.image import ImageWidget
    from sparx_widgets.widgets.qaf import QAFWidget
    from sparx_widgets.widgets.relevance import RelevanceWidget
    from sparx_widgets.widgets.sparx import SparxWidget

__all__ = [
    "QAF",
    "TEMPLATES",
    "Audit",
    "AuditWidget",
    "ComparisonWidget",
    "DataError",
    "Explainer",
    "Explanation",
    "Explanations",
    "FileError",
    "ImageExplanation",
    "ImageWidget",
    "LimitError",
    "ModelError",
    "OptionError",
    "QAFWidget",
    "RelevanceExplanation",
    "RelevanceWidget",
    "Repair",
    "SparxError",
    "SparxWidget",
    "audit",
    "explain",
    "explain_image",
    "explain_many",
    "explain_relevance",
    "load",
]


def __getattr__(name: str) -> Any:
    """Import the widgets, and with them IPython, when one is first asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.widgets.{name.removesuffix('Widget').lower()}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
