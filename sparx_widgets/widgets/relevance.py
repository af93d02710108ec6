"""The relevance widget."""

from typing import Any

from sparx_widgets.api import explain_relevance
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.widgets.explanation import ExplanationWidget
from sparx_widgets.widgets.traits import synced


class RelevanceWidget(ExplanationWidget[RelevanceExplanation]):
    """Show how LRP hands one output's logit back to the features, as a debate.

    It takes the arguments of `explain_relevance`, or a `RelevanceExplanation`. The options
    ``rule``, ``target``, ``grouping`` and ``clusters`` are traits, and so are ``links``, ``view``,
    ``step``, ``selected``, ``dialogue``, ``show`` and ``templates``, as on `SparxWidget`.
    """

    _REQUEST = ("rule", "target", "grouping", "clusters", "templates")
    rule, grouping, clusters = synced(), synced(), synced()

    def __init__(self, model: Any, x: Any = None, data: Any = None, **options: Any) -> None:
        super().__init__(RelevanceExplanation, explain_relevance, (model, x, data), options)
