"""The screen as it leaves a widget: as a figure, a page, or the still in a saved notebook."""

import io
from dataclasses import fields
from typing import IO, TYPE_CHECKING, Any

from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.results.base import Result
from sparx_widgets.threads import quiet
from sparx_widgets.widgets.place import PlaceWidget
from sparx_widgets.widgets.stills import Still

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VIEW_TRAITS = tuple(field.name for field in fields(ViewState) if not field.kw_only)


class SharedWidget(PlaceWidget):
    """The exports of a widget that has an explanation, and the traits of a `ViewState`."""

    _explanation: Any
    _debate: Any = None

    @property
    def _state(self) -> ViewState:
        return ViewState(**{name: getattr(self, name) for name in VIEW_TRAITS}, debate=self._debate)

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Return the screen as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``."""
        from sparx_widgets.figures.views import draw_view

        with self._as_itself():
            self._finish()
            return saved(draw_view(self._presenter, self._state), path)

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the explanation on the screen as versioned JSON, for `load`."""
        with self._as_itself():
            self._finish()
            self._explanation.save(path)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline, and opens as the screen is now."""
        with self._as_itself():
            self._finish(graph=True)
            page = self._presenter.page(self._state)
        write_atomically(path, page.encode(errors="replace"))

    def plot_wordcloud(
        self, path: PathLike | None = None, *, font: PathLike | None = None
    ) -> "Figure":
        """Return the word clouds of the explanation on the screen."""
        return Result.plot_wordcloud(self._explanation, path, font=font)

    def to_cytoscape(self) -> Any:
        """Return the graph, with the links on the screen, as an ipycytoscape widget."""
        return self._explanation.to_cytoscape(links=self._state.links)

    def _download(self, kind: str) -> None:
        """Send the browser the picture or the page, for it to save."""
        content = io.BytesIO()
        if kind == "page":
            self.save_html(content)
        else:
            with quiet():
                self.plot().savefig(content, format="png", dpi=200)
        self.send({"download": kind}, [content.getvalue()])

    def _contents(self, *, drawn: bool) -> Still:
        presenter, state = self._presenter, self._state
        narrative, picture = presenter.narrative, None
        if drawn and state.picture in narrative.views:
            from sparx_widgets.figures.views import still_picture

            picture = still_picture(presenter, state)
        words = [*narrative.warnings, narrative.story[0].text] * (
            not drawn or "story" in state.show
        )
        return Still(" ".join([*words, presenter.subject]), picture, narrative.headline)
