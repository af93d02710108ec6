"""A scene as a page or a figure file."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from sparx_widgets import options
from sparx_widgets.errors import OptionError
from sparx_widgets.io.files import PathLike, write_atomically
from sparx_widgets.render.page import offline_page
from sparx_widgets.render.payload import Json, to_text
from sparx_widgets.text.narrative import Narrative

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def page_of(narrative: Narrative, payload: Json, answers: Json, share: float) -> bytes:
    """Return the offline page, given the answer to every question that it offers."""
    nodes = [node for layer in narrative.debate.layers for node in layer]
    traits = {
        "_payload": to_text(payload),
        "_answers": answers,
        "scope": payload["controls"]["scope"],
        "links": share,
        "view": "graph",
        "step": 0,
        "dialogue": [],
        "names": {node.id: node.label for node in nodes if node.renamed},
        "show": options.SHOW.default,
    }
    text = "\n\n".join(step.text for step in narrative.story)
    return offline_page(narrative.verdict.headline, text, traits).encode(errors="replace")


def saved(figure: "Figure", path: PathLike | None) -> "Figure":
    """Write the figure if a path is given, in the format of its suffix."""
    if path is not None:
        kind, content = Path(path).suffix.lower().removeprefix("."), io.BytesIO()
        if kind not in ("svg", "pdf", "png"):
            raise OptionError(f"The file name must end in .svg, .pdf or .png, unlike {path}.")
        figure.savefig(content, format=kind, dpi=300)
        write_atomically(path, content.getvalue())
    return figure
