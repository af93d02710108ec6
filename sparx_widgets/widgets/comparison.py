"""SpArX and LRP side by side."""

import sys
from collections.abc import Mapping
from html import escape
from typing import Any

import ipywidgets

from sparx_widgets.errors import OptionError
from sparx_widgets.narration.relevance import difference
from sparx_widgets.options import RULE
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.widgets.display import Beside, display_with_stills
from sparx_widgets.widgets.lifetime import hold_weakly
from sparx_widgets.widgets.relevance import RelevanceWidget
from sparx_widgets.widgets.sparx import SparxWidget


class _Leader(SparxWidget):
    def _revised(self, asked: Mapping[str, Any]) -> Explanation:
        explanation = super()._revised(asked)
        if explanation.scope != "local":
            raise OptionError("LRP explains one case, so a comparison cannot be about all cases.")
        return explanation


class _Follower(RelevanceWidget):
    def follow(self, sparx: Explanation) -> None:
        with self._as_itself():
            self._show(sparx.to_relevance(self.rule), {})

    def _revised(self, asked: Mapping[str, Any]) -> RelevanceExplanation:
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
        self,
        model: Any,
        x: Any = None,
        data: Any = None,
        *,
        rule: str = RULE.default,
        **options: Any,
    ) -> None:
        parts = ["verdict", "size", "target", "story", "what_if"]
        self.sparx = _Leader(model, x, data, **{"show": parts, "view": "graph", **options})
        first = self.sparx.explanation.to_relevance(rule)
        self.relevance = _Follower(first, show=["verdict", "story"])
        say = self.sparx.explanation.presenter.say
        titles = [str(say(key)) for key in ("compare.sparx", "compare.lrp")]
        self._note, self._mirroring = ipywidgets.HTML(), False
        super().__init__([self._note, Beside([self.sparx, self.relevance], 440, titles)])
        self._describe()
        self.sparx.observe(self._follow, "_payload")
        for widget in (self.sparx, self.relevance):
            widget.observe(self._describe, "_payload")
            widget.observe(self._mirror, ["selected", "step"])
        hold_weakly(self)

    def __repr__(self) -> str:
        return f"ComparisonWidget({self.sparx.explanation.presenter.summary})"

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self.sparx, self.relevance])

    def _display_(self) -> Any:
        """marimo, which looks for this name, cannot show ipywidgets' boxes."""
        marimo = sys.modules["marimo"]
        return marimo.vstack([marimo.Html(self._note.value), self.children[1]])

    def close(self) -> None:
        """Close both sides too."""
        for child in self.children:
            for each in (*getattr(child, "children", ()), child):
                each.close()
        super().close()

    def _follow(self, change: Any) -> None:
        self.relevance.follow(self.sparx.explanation)

    def _describe(self, change: Any = None) -> None:
        sides = (side.explanation.presenter.narrative for side in (self.sparx, self.relevance))
        self.difference = difference(*(narrative.graph.whole for narrative in sides))
        style = "line-height: 1.5; max-width: 70em; margin: 0 0 6px"
        self._note.value = f'<p style="{style}">{escape(self.difference)}</p>'

    def _mirror(self, change: Any) -> None:
        """Put the other side on the node that this one is on, or on none."""
        own = change.owner
        other = self.relevance if own is self.sparx else self.sparx
        if self._mirroring:
            return
        self._mirroring = True
        try:
            ours, theirs = (side.explanation.presenter.narrative for side in (own, other))
            node = own.selected or (ours.story[own.step].about if change.name == "step" else None)
            other.selected = node if node in theirs.ids else None
            if other.selected is None and theirs.story[other.step].about:
                other.step = 0
        finally:
            self._mirroring = False
