"""What every kind of explanation can do: tell its story, answer questions, and be exported."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

import pandas as pd

from sparx_widgets.errors import guess, listing, needs_neurons
from sparx_widgets.figures.cytoscape import cytoscape_widget
from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.narration.steps import Step
from sparx_widgets.narration.wording import Wording
from sparx_widgets.options import LINKS
from sparx_widgets.results.frames import debate_frame
from sparx_widgets.storage.archive import to_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Displayed:
    """What displays as its widget."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._display_())

    def _display_(self) -> Any:
        """Return the widget. marimo looks for this name."""
        from sparx_widgets.widgets import WIDGETS

        return WIDGETS[type(self)](self)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    """The base of explanations: a record of numbers, and the templates to word it with."""

    _record: Any
    _say: Wording = field(default_factory=Wording, kw_only=True)

    @property
    def presenter(self) -> Presenter[Any]:
        """What widgets and exports draw from. Its members may change between releases."""
        raise NotImplementedError

    @property
    def options(self) -> dict[str, Any]:
        """The present values of the options that a widget has traits for."""
        return {"target": self.target, "templates": dict(self._say.overrides)}

    def _options_with(self, changes: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options as they are ``now`` with some changes, which must be among them."""
        if unknown := [name for name in changes if name not in now]:
            raise TypeError(
                f"with_options got the unknown keyword {listing(unknown)}. "
                f"{guess(unknown[0], now)}It takes {listing(now)}."
            )
        return {**now, **changes}

    def _wording(self, changes: Mapping[str, Any]) -> Wording:
        return Wording(changes["templates"]) if "templates" in changes else self._say

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.presenter.summary})"

    @property
    def target(self) -> Any:
        """The label of the class or output that is argued about."""
        return self._record.outputs.labels[self._record.target]

    @property
    def story(self) -> tuple[Step, ...]:
        """The steps of the explanation in plain language."""
        return self.presenter.narrative.story

    @property
    def warnings(self) -> list[str]:
        """What the reader should know before trusting this, each with its cause and way out."""
        return list(self.presenter.narrative.warnings)

    def text(self) -> str:
        """Return any warnings and the whole story as plain text, a paragraph per step."""
        return self.presenter.narrative.text()

    def why(self, about: str | None = None, *, view: str | None = None) -> dict[str, Any]:
        """Return what supports a node, or keeps it silent, as ``terms`` and as ``text``.

        ``about`` is the id of an argument, a rule or a group, or a feature's name. By default it is
        the outcome. ``view`` is the view whose numbers the answer uses, as its button there does:
        ``"reasons"`` for the model's own, and by default the graph's if that has the node.
        """
        return self._ask("why", about, view)

    def against(self, about: str | None = None, *, view: str | None = None) -> dict[str, Any]:
        """Return what attacks a node, as ``terms`` and as ``text``."""
        return self._ask("against", about, view)

    def arithmetic(self, about: str | None = None, *, view: str | None = None) -> dict[str, Any]:
        """Return how a node adds up.

        ``base``, ``supports``, ``attacks`` (negative) and ``remainder`` make the ``total``, from
        which the ``strength`` follows. Across all cases, only typical sizes are given.
        """
        return self._ask("arithmetic", about, view)

    def to_frame(self, what: str = "links") -> pd.DataFrame:
        """Return a table of the ``"links"``, the ``"arguments"`` or the ``"features"``."""
        return self._noted(debate_frame(self.presenter.narrative.graph.whole, what))

    def plot(
        self, path: PathLike | None = None, *, links: float | None = None, view: str | None = None
    ) -> "Figure":
        """Return a view as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``.

        By default it is the view that the widget opens on. Giving ``links`` asks for the graph.
        """
        from sparx_widgets.figures.views import draw_view

        state, narrative = self._view(view, links), self.presenter.narrative
        if state.view != "reasons" and "graph" not in narrative.views:
            raise needs_neurons(narrative.no_neurons_note, "The graph")
        return saved(draw_view(self.presenter, state), path)

    def plot_wordcloud(
        self,
        path: PathLike | None = None,
        *,
        about: str | None = None,
        font: PathLike | None = None,
    ) -> "Figure":
        """Return a word cloud for each argument and the outcome, or for the one named.

        It needs the wordcloud package. ``font`` is the path of a font file.
        """
        from sparx_widgets.figures.clouds import draw_clouds

        return self._saved(
            draw_clouds(self.presenter.narrative, about, None if font is None else str(font)), path
        )

    def to_cytoscape(self, *, links: float | None = None) -> Any:
        """Return the graph as an ipycytoscape widget, whose nodes can be dragged."""
        share = LINKS.or_default(links)
        return cytoscape_widget(
            self.presenter.payload(share), share, self.presenter.narrative.graph.links
        )

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write versioned JSON for `load`. It holds an MLP's weights, but no rows of data."""
        write_atomically(
            path, to_bytes(self.presenter.record, self._say, self.presenter.sparsifier)
        )

    def save_html(
        self, path: PathLike | IO[bytes], *, links: float | None = None, view: str | None = None
    ) -> None:
        """Write one page that works offline. It holds neither the weights nor rows of data."""
        page = self.presenter.page(self._view(view, links))
        write_atomically(path, page.encode(errors="replace"))

    def _noted(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs["warnings"] = self.warnings
        return frame

    def _saved(self, figure: "Figure", path: PathLike | None) -> "Figure":
        from sparx_widgets.figures.canvas import with_warnings

        return saved(with_warnings(figure, self.warnings), path)

    def _view(self, view: Any, links: float | None) -> ViewState:
        view = self.presenter.first_view(links) if view is None else self.presenter.view(view)
        return ViewState(view, LINKS.or_default(links), debate=self.presenter.saved_debate)

    def _ask(self, question: str, about: Any, view: str | None) -> dict[str, Any]:
        return self.presenter.answer(question, about, view).plain()
