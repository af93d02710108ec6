"""Figures that display once in a notebook and leave pyplot's state alone."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from sparx_widgets.figures.placement import SIZE, text_width
from sparx_widgets.frontend import palette
from sparx_widgets.threads import quiet

DEFAULT = "DejaVu Sans"


class NotebookFigure(Figure):
    """A figure that displays even where pyplot was never imported."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Embed fonts as TrueType, which publishers ask for."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of this size in inches."""
    return NotebookFigure((width, height), dpi=100, layout="constrained", facecolor="white")


def with_warnings(figure: Figure, warnings: Sequence[str]) -> Figure:
    """Write the warnings in a band above the figure."""
    return with_band(figure, warnings, above=True, ground=palette.CAUTION)


def with_band(
    figure: Figure, texts: Sequence[str], *, above: bool, ground: str = "white", size: float = 8
) -> Figure:
    """Add a band of text above or below the figure, which keeps its layout."""
    width = figure.get_size_inches()[0]
    lines = [line for text in texts for line in textwrap.wrap(text, int(width * 120 / size))]
    if lines:
        axes = _band(figure, size / 54 * len(lines) + 0.14, ground, above=above)
        axes.text(0.16, 0.5, "\n".join(lines), **_style(lines, size))
    return figure


def with_table(figure: Figure, rows: Sequence[Sequence[str]], size: float = 9) -> Figure:
    """Add a table below the figure. Its first column has words, and the others numbers."""
    if not rows:
        return figure
    cells = [[textwrap.shorten(cell, 60, placeholder="…") for cell in row] for row in rows]
    axes = _band(figure, size / 54 * len(rows) + 0.14, "white", above=False)
    style = _style([c for row in cells for c in row], size)
    axes.set_ylim(len(rows) - 0.1, -0.9)
    edge = 0.16
    for index, column in enumerate(zip(*cells, strict=True)):
        start, edge = edge, edge + max(map(text_width, column)) * size / SIZE / 72 + 0.2
        for row, cell in enumerate(column):
            axes.text(edge if index else start, row, cell, ha="right" if index else "left", **style)
    return figure


def _style(texts: Sequence[str], size: float) -> dict[str, Any]:
    return {"size": size, "va": "center", "color": palette.INK} | as_written(texts)


def _band(figure: Figure, inches: float, ground: str, *, above: bool) -> Axes:
    """Make the figure taller, and return the axes of the new part. They count inches across."""
    if figure.get_layout_engine() is not None:
        with quiet():
            figure.draw_without_rendering()
        figure.set_layout_engine("none")
    width, height = figure.get_size_inches()
    kept = height / (height + inches)
    start, band = (0.0, kept) if above else (1 - kept, 0.0)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position(original=True).bounds
        axes.set_position((left, start + bottom * kept, across, up * kept))
    figure.set_size_inches(width, height / kept)
    # Each band is a pair of axes, so that a later one moves it with the rest.
    axes = figure.add_axes((0, band, 1, 1 - kept), facecolor=ground, xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    axes.set_xlim(0, width)
    return axes


def families_for(texts: Iterable[str]) -> list[str]:
    """Return font families that together cover as much of the texts as can be."""
    letters = {letter for text in texts for letter in text if letter.isprintable()}
    return [DEFAULT, *sorted({_family_of(letter) for letter in letters} - {DEFAULT})]


def as_written(texts: Iterable[str]) -> dict[str, Any]:
    """Return the properties with which matplotlib draws these texts, and reads no TeX in them."""
    return {"parse_math": False, "usetex": False, "family": families_for(texts)}


def file_for(texts: Iterable[str]) -> str:
    """Return the one font file that covers most of the texts."""
    letters = set("".join(texts))
    files = [
        font_manager.findfont(font_manager.FontProperties(family=[name]))
        for name in families_for(letters)
    ]
    return max(files, key=lambda file: -len(missing_from(file, letters)))


def missing_from(file: str, texts: Iterable[str]) -> str:
    """Return the letters of the texts that a font file would draw as boxes."""
    letters = dict.fromkeys(c for text in texts for c in text if c.isprintable())
    return "".join(c for c in letters if not _open(file).get_char_index(ord(c)))


@cache
def _open(file: str) -> FT2Font:
    return FT2Font(file)


@cache
def _family_of(letter: str) -> str:
    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    # Last Resort has a box for every letter, and matplotlib falls back on it by itself.
    fonts = [font for font in upright if "Last Resort" not in font.name]
    for font in sorted(fonts, key=lambda f: (f.name != DEFAULT, "Sans" not in f.name, f.name)):
        try:
            if _open(str(font.fname)).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):
            continue
    return DEFAULT
