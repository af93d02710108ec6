"""SpArX and LRP side by side."""

from html import escape
from typing import Any

import ipywidgets

from sparx_widgets.errors import OptionError
from sparx_widgets.render.payload import Json
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.text.relevance import RelevanceRecord, difference
from sparx_widgets.widgets.display import Beside, display_with_stills
from sparx_widgets.widgets.relevance import RelevanceWidget
from sparx_widgets.widgets.sparx import SparxWidget


class _Leader(SparxWidget):
    def _revised(self, asked: Json) -> Explanation:
        explanation = super()._revised(asked)
        if explanation.scope != "local":
            raise OptionError("LRP explains one case, so a comparison cannot be about all cases.")
        return explanation


class _Follower(RelevanceWidget):
    def _revised(self, asked: Json) -> RelevanceExplanation:
        if asked.keys() & {"target", "clusters", "grouping"}:
            raise OptionError("In a comparison, the SpArX side sets the class and the clusters.")
        return super()._revised(asked)


class ComparisonWidget(ipywidgets.VBox):
    """Explain one row by SpArX and by LRP, with linked selection and a note on where they differ.

    It takes the arguments of `SparxWidget`, and ``rule``. LRP's neurons are grouped by the same
    clusters, so an argument has the same id on both sides.

    Attributes
    ----------
    sparx : SparxWidget
        Its size, class and case steer both.
    relevance : RelevanceWidget
    difference : str
        The note.
    """

    def __init__(
        self, model: Any, x: Any = None, data: Any = None, *, rule: str = "paper", **options: Any
    ) -> None:
        parts = ["verdict", "size", "target", "story", "what_if"]
        self.sparx = _Leader(model, x, data, **{"show": parts, **options})
        self.relevance = _Follower(
            self._matching().with_options(rule=rule), show=["verdict", "story"]
        )
        self._note, self._mirroring = ipywidgets.HTML(), False
        super().__init__([self._note, Beside([self.sparx, self.relevance], 440)])
        self._follow()
        self.sparx.observe(self._follow, "_payload")
        self.relevance.observe(self._describe, "_payload")
        for widget in (self.sparx, self.relevance):
            widget.observe(self._mirror, "selected")

    def __repr__(self) -> str:
        return f"ComparisonWidget({self.sparx.explanation._summary()})"

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self.sparx, self.relevance])

    def _matching(self) -> RelevanceExplanation:
        record = self.sparx.explanation._record
        graph = record.graph
        return RelevanceExplanation(
            RelevanceRecord(
                graph.original,
                record.schema,
                record.outputs,
                record.require_case(),
                record.target,
                "paper",
                max(graph.network.widths, default=1),
                graph.clusters,
                record.cast.ids,
                record.notes,
                record.say,
            )
        )

    def _follow(self, change: Any = None) -> None:
        self.relevance._replace(self._matching().with_options(rule=self.relevance.rule))
        self._describe()

    def _describe(self, change: Any = None) -> None:
        self.difference = difference(self.sparx._narrative.whole, self.relevance._narrative.whole)
        style = "line-height: 1.5; max-width: 70em; margin: 0 0 6px"
        self._note.value = f'<p style="{style}">{escape(self.difference)}</p>'

    def _mirror(self, change: Any) -> None:
        other = self.relevance if change.owner is self.sparx else self.sparx
        if not self._mirroring:
            self._mirroring = True
            try:
                other.selected = change.new if change.new in other._payload["topics"] else None
            finally:
                self._mirroring = False
