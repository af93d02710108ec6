"""A shaded text, strips over time or a heat map, at the top of the first view's figure."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sparx_widgets.figures.canvas import as_written
from sparx_widgets.figures.placement import wrap
from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.shading import from_uri

_SIZE = 11.0
"""The size of a shaded text. All lengths here are in points."""
_LINE = 19.0
"""The height of one of its lines."""
_SIDE = 96.0
"""The side of a heat map."""
_MOST_LINES = 24
_STRIP = 28.0
"""The height of the strip of one variable."""
_NAMES = 92.0
"""The room for the variables' names."""


def draw_source(
    axes: Axes, write: Any, source: out.SourcePayload, width: float, bottom: float
) -> float:
    """Draw above ``bottom``, and return the top."""
    if source["tokens"]:
        return _text(axes, write, source["tokens"], width, bottom)
    if source["strips"]:
        return _strips(axes, write, source, width, bottom)
    top, left = bottom - _SIDE - 24, 0.0
    for uri, caption in source["pictures"]:
        draw_picture(axes, uri, left, top, _SIDE)
        write(left + _SIDE / 2, bottom - 15, caption, size=7.5, color=palette.MUTED, ha="center")
        left += _SIDE + 14
    for row, line in enumerate(wrap(source["key"], 44)):
        write(left + 4, top + 10 + 12 * row, line, size=8.5, color=palette.MUTED)
    return top - 4


def draw_picture(axes: Axes, uri: str, left: float, top: float, side: float) -> None:
    """Draw a small picture within a square."""
    pixels = from_uri(uri)
    down, across = (side * each / max(pixels.shape[:2]) for each in pixels.shape[:2])
    extent = left, left + across, top + down, top
    axes.imshow(pixels, extent=extent, interpolation="nearest", aspect="auto", zorder=2)
    frame: dict[str, Any] = {"fill": False, "edgecolor": "#d0d0d0", "lw": 0.5, "zorder": 3}
    axes.add_patch(Rectangle((left, top), across, down, **frame))


def _strips(
    axes: Axes, write: Any, source: out.SourcePayload, width: float, bottom: float
) -> float:
    strips, key = source["strips"], wrap(source["key"], int(width / 4.4))
    top = bottom - len(strips) * _STRIP - 22 - 11 * len(key)
    plain = as_written(s["name"] for s in strips)
    for row, strip in enumerate(strips):
        edges, upper = np.linspace(_NAMES, width, len(strip["effects"]) + 1), top + row * _STRIP
        write(
            _NAMES - 8,
            upper + _STRIP / 2 - 2,
            "\n".join(wrap(strip["name"], 17)[:2]),
            size=9,
            ha="right",
            va="center",
            **plain,
        )
        for left, effect in zip(edges, strip["effects"], strict=False):
            colour = (
                palette.AGAINST
                if effect < 0
                else palette.FOR
                if source["sided"]
                else palette.NEUTRAL
            )
            box = (left, upper), edges[1] - edges[0], _STRIP - 4
            axes.add_patch(Rectangle(*box, color=colour, alpha=0.6 * abs(effect), lw=0))
        axes.add_patch(
            Rectangle((_NAMES, upper), width - _NAMES, _STRIP - 4, fill=False, ec="#d0d0d0", lw=0.5)
        )
        for heights, style in ((strip["usual"], ":"), (strip["heights"], "-")):
            line = upper + 3 + (_STRIP - 10) * (1 - np.array(heights))
            axes.plot((edges[1:] + edges[:-1]) / 2, line, style, color=palette.INK, lw=0.9)
    below, muted = top + len(strips) * _STRIP + 4, {"size": 7.5, "color": palette.MUTED}
    write(_NAMES, below, source["axis"][0], **muted)
    write(width, below, source["axis"][1], ha="right", **muted)
    for row, words in enumerate(key):
        write(0, below + 12 + 11 * row, words, **muted)
    return top - 6


def _text(axes: Axes, write: Any, tokens: list[out.Token], width: float, bottom: float) -> float:
    plain, placed = as_written(token["text"] for token in tokens), list[Any]()
    points, x, line = 72 / axes.figure.dpi, 0.0, 0
    for token in tokens:
        if token.get("heading"):
            line += bool(placed)
            placed.append(
                (
                    write(
                        0, 0, token["text"], size=7.5, color=palette.MUTED, va="baseline", **plain
                    ),
                    0.0,
                    line + 0.2,
                    0.0,
                    None,
                )
            )
            x, line = 0.0, line + 1
            continue
        pieces = [token["text"]] if "effect" in token else re.findall(r"\S+|\s+", token["text"])
        for piece in pieces:
            if piece.isspace():
                x += 0.4 * _SIZE
                continue
            colour = palette.MUTED if token.get("unread") else palette.INK
            text = write(0, 0, piece[:60], size=_SIZE, color=colour, va="baseline", **plain)
            size = text.get_window_extent().width * points + 2
            x, line = (0.0, line + 1) if x and x + size > width else (x, line)
            placed.append((text, x, line, size, token.get("effect")))
            x += size
        if line >= _MOST_LINES:
            placed[-1][0].set_text("…")
            break
    top = bottom - (line + 1) * _LINE - 10
    for text, x, line, size, effect in placed:
        text.set_position((x + 1, top + (line + 0.68) * _LINE))
        if effect and effect["supports"] is not None:
            colour, alpha = palette.FOR if effect["supports"] else palette.AGAINST, effect["size"]
            box = (x, top + line * _LINE + 1), size, _LINE - 2
            axes.add_patch(Rectangle(*box, color=colour, alpha=0.55 * alpha, lw=0))
    return top - 2
