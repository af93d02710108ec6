"""A debate to edit and step through. The browser evaluates it, so it needs no kernel."""

from collections.abc import Mapping
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

import msgspec
import numpy as np
import traitlets

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import OptionError, cause, listing, quoted
from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.page import offline_page
from sparx_widgets.frontend.weights import check_drawn, sheet_of
from sparx_widgets.narration.wording import Wording
from sparx_widgets.options import is_count
from sparx_widgets.qaf.building import PlainDebate, from_plain, to_plain
from sparx_widgets.results.qaf import QAF
from sparx_widgets.widgets.base import BaseWidget
from sparx_widgets.widgets.still import StillContents
from sparx_widgets.widgets.traits import Checked, checks, synced

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def read_sent(sent: Any, kind: Any, what: str) -> Any:
    """Return what a browser has sent, if it is of this ``kind``."""
    try:
        return msgspec.convert(sent, kind)
    except msgspec.ValidationError as error:
        raise OptionError(f"That is no {what} ({cause(error)}).") from None


def read_debate(sent: Any) -> QAF:
    """Return the debate that a browser has sent, or refuse it."""
    qaf = from_plain(QAF, read_sent(sent, PlainDebate, "debate"))
    check_drawn(qaf)
    qaf.evaluate()
    return qaf


def _inputs(qaf: QAF, x: Any) -> dict[str, float]:
    strengths = qaf.evaluate(x)
    return {key: strengths[key] for key in qaf.inputs}


class QAFWidget(BaseWidget):
    """Draw a debate with its weights, base scores and strengths, to edit and to step through.

    Parameters
    ----------
    qaf : QAF
        From `QAF.from_relations`, or an explanation's ``qaf``.
    x : mapping or sequence, optional
        The strengths of the inputs, as for `QAF.evaluate`. Without it, an input has its base
        score, or else 1.
    selected, step, title
        A first value for these traits.
    templates : mapping, optional
        New text for keys of ``sparx_widgets.TEMPLATES``.

    Attributes
    ----------
    qaf : QAF
        The debate on the screen. Set another, such as the result of `QAF.contest`, and the weights
        that differ are marked.
    x : dict
        The strengths of its inputs.
    selected : str or None
        The id of the argument whose update is written out.
    step : int or None
        How many updates have been made, from 0. None shows the final strengths.
    title : str
        A heading above the widget.
    error : str
        Why the last change from the browser was refused by Python, or an empty string.
    """

    qaf: Any = Checked()
    x: Any = Checked()
    selected = synced()
    step = synced()
    _debate = synced()
    _sheet = synced()
    _following = False
    """True while the widget itself brings its traits in line with each other."""

    def __init__(
        self,
        qaf: QAF,
        x: Any = None,
        *,
        selected: str | None = None,
        step: int | None = None,
        title: str = "",
        templates: Mapping[str, str] | None = None,
    ) -> None:
        self._wording = Wording({} if templates is None else templates)
        super().__init__()
        self.qaf, self._sheet = qaf, sheet_of(self._say)
        self.x = self.x if x is None else _inputs(qaf, x)
        self.selected, self.step, self.title = selected, step, title
        self._open()

    @property
    def _say(self) -> Wording:
        return self._wording

    def __repr__(self) -> str:
        return f"QAFWidget({self.qaf!r})"

    @property
    def strengths(self) -> dict[str, float]:
        """The final strength of each argument, by its id."""
        found: dict[str, float] = self.qaf.evaluate(self.x)
        return found

    @property
    def _shown(self) -> QAF:
        """The debate with the inputs' strengths as their base scores."""
        shown: QAF = replace(self.qaf, _values=frozen([self.x[key] for key in self.qaf.inputs]))
        return shown

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the debate and its inputs as JSON, for `load`."""
        self._shown.save(path)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline, in which all of this can still be edited."""
        traits = {
            name: getattr(self, name) for name in ("_debate", "_sheet", "selected", "step", "title")
        }
        heading, say = self.title or str(self._say("debate.picture")), self._say
        page = offline_page(heading, str(say("language")), [], [(heading, self._words)], traits)
        write_atomically(path, page.encode(errors="replace"))

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Return the screen as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``."""
        from sparx_widgets.figures.views import draw_debate

        return saved(draw_debate(self._shown, self._say, self.selected, update=self.step), path)

    @property
    def _words(self) -> str:
        counts = {"arguments": len(self.qaf.ids), "relations": len(self.qaf.relations)}
        return str(self._say("debate.still", **counts))

    def _still_contents(self, drawn: bool) -> StillContents:
        if not drawn:
            return StillContents(repr(self), self._words)
        from sparx_widgets.figures.views import still_of

        with self._as_itself():
            return StillContents(repr(self), self._words, still_of(self.plot), self._words)

    def _take_changes(self, changes: dict[str, Any]) -> None:
        self.error = ""
        super()._take_changes(changes)

    @checks("qaf")
    def _check_qaf(self, qaf: Any) -> QAF:
        if not isinstance(qaf, QAF):
            raise OptionError(
                f"Pass a QAF, not a {type(qaf).__name__}: one from QAF.from_relations, or an "
                "explanation's qaf."
            )
        check_drawn(qaf)
        return qaf

    @checks("x")
    def _check_x(self, x: Any) -> dict[str, float]:
        x = {**self.x, **x} if isinstance(x, Mapping) and not self._following else x
        return _inputs(self.qaf, x)

    @checks("_debate")
    def _check_debate(self, sent: Any) -> Any:
        if not self._following:
            read_debate(sent)
        return sent

    @checks("selected")
    def _check_selected(self, key: Any) -> Any:
        ids = [each["id"] for each in self._debate["arguments"]]
        if key is not None and key not in ids:
            raise OptionError(f"There is no argument {quoted(key)}. There are {listing(ids, 40)}.")
        return key

    @checks("step")
    def _check_step(self, step: Any) -> Any:
        if step is not None and not (is_count(step, 0) and step <= len(self.qaf.layers)):
            raise OptionError(
                f"step must be None, or from 0 to {len(self.qaf.layers)}, not {quoted(step)}."
            )
        return None if step is None else int(step)

    @traitlets.observe("qaf", "x", "_debate")
    def _follow(self, change: Any) -> None:
        """Whichever of the three has changed, the other two follow."""
        if self._following:
            return
        self._following = True
        try:
            # Observers must never see a debate beside the inputs of another.
            with self.hold_sync(), self.hold_trait_notifications():
                if change.name == "_debate":
                    self.qaf = read_debate(self._debate)
                if change.name != "x":
                    own = {
                        a.id: a.base_score
                        for a in self.qaf.arguments
                        if not a.layer and a.base_score is not None
                    }
                    kept = own if change.name == "_debate" else own | (self.x or {})
                    self.x = {key: kept.get(key, 1.0) for key in self.qaf.inputs}
                if change.name != "_debate":
                    self._debate = to_plain(self.qaf, np.array(list(self.x.values())))
                self.selected = self.selected if self.selected in self.qaf.ids else None
                self.step = None if (self.step or 0) > len(self.qaf.layers) else self.step
        finally:
            self._following = False
        self._outdate_still()

    @traitlets.observe("selected", "step")
    def _follow_place(self, change: Any) -> None:
        self._outdate_still()
