"""Figures that display once in a notebook and leave pyplot's state alone."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sparx_widgets.render.figures import palette
from sparx_widgets.render.figures.fonts import as_written
from sparx_widgets.threads import quiet


class NotebookFigure(Figure):
    """A figure that displays even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of this size in inches."""
    return NotebookFigure((width, height), dpi=100, layout="constrained", facecolor="white")


def with_warnings(figure: Figure, warnings: Sequence[str]) -> Figure:
    """Add a band above the figure, which keeps its layout, and write the warnings there."""
    width, height = figure.get_size_inches()
    lines = [line for warning in warnings for line in textwrap.wrap(warning, int(width * 15))]
    if not lines:
        return figure
    with quiet():
        figure.draw_without_rendering()
    figure.set_layout_engine("none")
    kept = height / (height + 0.15 * len(lines) + 0.14)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position(original=True).bounds
        axes.set_position((left, bottom * kept, across, up * kept))
    figure.set_size_inches(width, height / kept)
    figure.add_artist(Rectangle((0, kept), 1, 1 - kept, color=palette.CAUTION, linewidth=0))
    style: dict[str, Any] = {"size": 8, "va": "center", "color": palette.INK} | as_written(lines)
    figure.text(0.15 / width, (1 + kept) / 2, "\n".join(lines), **style)
    return figure
