"""An audit's findings, and below them the case that the reader has opened."""

from typing import IO, Any

import ipywidgets
import traitlets

from sparx_widgets import api
from sparx_widgets.errors import OptionError
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.narration.wording import Wording
from sparx_widgets.progress import without_bars
from sparx_widgets.results.audit import Audit
from sparx_widgets.widgets.base import BaseWidget
from sparx_widgets.widgets.display import display_with_stills
from sparx_widgets.widgets.lifetime import hold_weakly
from sparx_widgets.widgets.sparx import SparxWidget
from sparx_widgets.widgets.still import StillContents
from sparx_widgets.widgets.traits import checks, synced


class _Findings(BaseWidget):
    """The findings alone. Unless it is ``live``, nothing in it opens a case."""

    selected = synced()
    pair = synced()
    """The names of the two groups whose gap is taken apart, or None for the widest."""
    _audit = synced()

    def __init__(self, audit: Audit, *, live: bool) -> None:
        self.audit, self._presenter, self._live = audit, audit.presenter, live
        super().__init__()
        self._draw()
        self._open()

    @property
    def _say(self) -> Wording:
        return self._presenter.words.say

    @traitlets.observe("pair")
    def _draw(self, change: Any = None) -> None:
        self._audit = self._presenter.payload(self.pair, live=self._live)

    @checks("pair")
    def _check_pair(self, pair: Any) -> Any:
        if not (pair is None or (isinstance(pair, list) and len(pair) == 2)):
            raise OptionError("pair must be a list of two groups.")
        names = self._presenter.words.group_names
        return pair and [names[each] for each in self._presenter.pair(pair)]

    @checks("selected")
    def _check_selected(self, about: Any) -> Any:
        return None if about is None else self._presenter.finding(about).id

    def _take_changes(self, changes: dict[str, Any]) -> None:
        self.error = ""
        try:
            with without_bars():
                super()._take_changes(changes)
        except Exception as error:
            self._fail(error)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        write_atomically(path, self._presenter.page(self.pair).encode(errors="replace"))

    def _still_contents(self, drawn: bool) -> StillContents:
        summary = self.audit.summary()
        return StillContents(summary, summary)


class AuditWidget(ipywidgets.VBox):
    """Show an `Audit`. A click on a finding opens a typical case of it below.

    Parameters
    ----------
    model : Audit or model
        What `audit` returns, or else a model with the other arguments of that function.

    Attributes
    ----------
    selected : str or None
        The finding whose case is open. It may be set to what `Audit.explain` takes.
    cases : list of SparxWidget
        That case. For a disagreement, there is a widget for each model.
    """

    def __init__(self, model: Any, data: Any = None, labels: Any = None, **options: Any) -> None:
        if not isinstance(model, Audit):
            model = api.audit(model, data, labels, **options)
        elif data is not None or labels is not None or options:
            raise OptionError("An Audit is finished. Pass data, labels and options to audit.")
        self._findings = _Findings(model, live=True)
        super().__init__([self._findings], layout={"grid_gap": "8px"})
        self._findings.observe(self._open_case, "selected")
        hold_weakly(self)

    def __repr__(self) -> str:
        return f"AuditWidget({self._findings.audit.presenter.words.headline})"

    @property
    def selected(self) -> Any:
        """The finding whose case is open."""
        return self._findings.selected

    @selected.setter
    def selected(self, about: Any) -> None:
        self._findings.selected = about

    @property
    def cases(self) -> list[SparxWidget]:
        """The widgets of the case that is open."""
        return list(self.children[1:])

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write the findings as one page that works offline. It holds no row of the data."""
        self._findings.save_html(path)

    def _open_case(self, change: Any) -> None:
        audit, cases, earlier = self._findings.audit, [], self.cases
        if change.new is not None:
            opening, say = audit.presenter.finding(change.new), audit.presenter.words.say
            # Two models are compared by their reasons, which any model has.
            options = {} if opening.compared is None else {"view": "reasons"}
            title = str(say("audit.case", name=opening.name))
            cases.append(SparxWidget(audit.explain(opening.id), title=title, **options))
            if opening.compared is not None:
                theirs = audit.explain(opening.id, against=True)
                cases.append(SparxWidget(theirs, title=str(say("audit.case.theirs")), **options))
        self.children = [self._findings, *cases]
        for each in earlier:
            each.close()

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self._findings])

    def _display_(self) -> Any:
        """marimo, which looks for this name, cannot show ipywidgets' boxes. It gets no cases."""
        return _Findings(self._findings.audit, live=False)

    def close(self) -> None:
        """Close the findings and the case too."""
        for child in self.children:
            child.close()
        super().close()
