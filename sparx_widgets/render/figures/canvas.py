"""Figures that display once in a notebook and leave pyplot's state alone."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A figure that displays even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of this size in inches."""
    return NotebookFigure((width, height), dpi=100, layout="constrained", facecolor="white")
