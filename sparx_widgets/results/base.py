"""What every kind of explanation can do: tell its story, answer questions, and be exported."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from sparx_widgets import options
from sparx_widgets.errors import OptionError
from sparx_widgets.graph.arguments import Node
from sparx_widgets.io.archive import to_bytes
from sparx_widgets.io.exports import page_of, saved
from sparx_widgets.io.files import PathLike, write_atomically
from sparx_widgets.render.figures.cytoscape import cytoscape_widget
from sparx_widgets.render.payload import Json
from sparx_widgets.render.presenter import answer_payload
from sparx_widgets.render.tables.frames import debate_frame
from sparx_widgets.text.dialogue import Answer
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.questions import answer_from_debate, find_node
from sparx_widgets.text.steps import Step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEEP: Any = object()


class Result:
    """The base of explanations. A subclass makes the scene from its subject."""

    _record: Any
    with_options: Callable[..., Any]

    @property
    def _narrative(self) -> Narrative:
        raise NotImplementedError

    def _payload(self, share: float, *, live: bool) -> Json:
        """Return the picture with its controls, for a widget or for an offline page."""
        raise NotImplementedError

    @property
    def _index(self) -> int:
        return self._record.target

    def _summary(self) -> str:
        return self._narrative.verdict.headline

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._summary()})"

    @property
    def target(self) -> Any:
        """The label of the class or output that is argued about."""
        return self._record.outputs.labels[self._index]

    @property
    def story(self) -> tuple[Step, ...]:
        """The steps of the explanation in plain language."""
        return self._narrative.story

    def text(self) -> str:
        """Return the whole story as plain text, a paragraph per step."""
        return "\n\n".join(step.text for step in self.story)

    def why(self, about: str | None = None) -> dict[str, Any]:
        """Return what supports a node, or keeps it silent, as ``terms`` and as ``text``.

        ``about`` is an argument's id or a feature's name. By default it is the outcome.
        """
        return self._ask("why", about)

    def against(self, about: str | None = None) -> dict[str, Any]:
        """Return what attacks a node, as ``terms`` and as ``text``."""
        return self._ask("against", about)

    def arithmetic(self, about: str | None = None) -> dict[str, Any]:
        """Return how a node adds up.

        ``base``, ``supports``, ``attacks`` (negative) and ``remainder`` make the ``total``, from
        which the ``strength`` follows. Across all cases, only typical sizes are given.
        """
        return self._ask("arithmetic", about)

    def to_frame(self, what: str = "links") -> pd.DataFrame:
        """Return a table of the ``"links"``, the ``"arguments"`` or the ``"features"``."""
        return debate_frame(self._narrative.whole, what)

    def plot(
        self, path: PathLike | None = None, *, links: float = options.LINKS.default
    ) -> "Figure":
        """Return the graph as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``."""
        from sparx_widgets.render.figures.figure import draw_graph

        return saved(draw_graph(self._narrative, options.LINKS(links)), path)

    def plot_wordcloud(self, path: PathLike | None = None, *, about: str | None = None) -> "Figure":
        """Return a word cloud for each argument and the outcome, or for the one named.

        It needs the wordcloud package.
        """
        from sparx_widgets.render.figures.cloud_figure import draw_clouds

        only = None if about is None else self._node(about)
        if only and only.kind not in ("argument", "outcome"):
            raise OptionError(f"Only arguments and the outcome have a cloud, unlike {about!r}.")
        return saved(draw_clouds(self._narrative.debate, only), path)

    def to_cytoscape(self, *, links: float = options.LINKS.default) -> Any:
        """Return the graph as an ipycytoscape widget, whose nodes can be dragged."""
        return cytoscape_widget(self._narrative, options.LINKS(links))

    def save(self, path: PathLike) -> None:
        """Write versioned JSON for `load`. It holds an MLP's weights, but no rows of data."""
        write_atomically(path, to_bytes(self._record))

    def save_html(self, path: PathLike, *, links: float = options.LINKS.default) -> None:
        """Write one page that works offline. It holds neither the weights nor rows of data."""
        payload = self._payload(options.LINKS(links), live=False)
        topics = payload["topics"].items()
        answers = self._answers((q, node) for node, topic in topics for q in topic["questions"])
        write_atomically(path, page_of(self._narrative, payload, answers, options.LINKS(links)))

    def _node(self, about: Any) -> Node:
        return find_node(self._narrative, about)

    def _answer(self, question: str, about: Any) -> Answer:
        return answer_from_debate(self._narrative, question, self._node(about))

    def _ask(self, question: str, about: Any) -> dict[str, Any]:
        return self._answer(question, about).plain()

    def _answers(self, asked: Iterable[Sequence[str]]) -> Json:
        return {f"{q} {about}": answer_payload(self._answer(q, about)) for q, about in asked}
