"""Traits, the state of the view, and recomputing. The only home of anywidget."""

from typing import Any

from sparx_widgets.widgets.audit import Audit, AuditWidget
from sparx_widgets.widgets.image import ImageExplanation, ImageWidget
from sparx_widgets.widgets.relevance import RelevanceExplanation, RelevanceWidget
from sparx_widgets.widgets.sparx import Explanation, SparxWidget

WIDGETS: dict[type, Any] = {
    Audit: AuditWidget,
    Explanation: SparxWidget,
    RelevanceExplanation: RelevanceWidget,
    ImageExplanation: ImageWidget,
}
