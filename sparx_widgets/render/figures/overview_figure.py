"""The first view as a matplotlib figure, from the same payload as the screen."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Rectangle
from matplotlib.path import Path

from sparx_widgets.render import palette
from sparx_widgets.render import protocol as out
from sparx_widgets.render.figures.canvas import new_figure
from sparx_widgets.render.figures.fonts import as_written
from sparx_widgets.render.figures.placement import LINE, PAD, SIZE, text_width, wrap
from sparx_widgets.render.figures.source_figure import draw_picture, draw_source
from sparx_widgets.render.reasons_payload import reasons_payload
from sparx_widgets.text.narrative import Verdict
from sparx_widgets.text.reasons.overview import Overview

_FILLS = {True: palette.FOR, False: palette.AGAINST, None: palette.NEUTRAL}
_INKS = {True: palette.FOR, False: palette.AGAINST_TEXT, None: palette.INK}
_MARGIN, _BARS, _GAP, _CARD, _OUTCOME, _THICKEST = 12.0, 120.0, 70.0, 140.0, 96.0, 10.0
_STUB, _PICTURE = 10.0, 44.0
Ends = dict[str, tuple[float, float, float]]
"""The left, the right and the middle height of each node."""


def draw_overview(view: Overview, verdict: Verdict) -> Figure:
    """Return the ranked reasons, their groups and the verdict."""
    shown, figure = reasons_payload(view, verdict), new_figure(1, 1)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    nodes = [*shown["rows"], *shown["groups"], shown["outcome"]]
    plain = as_written([shown["headline"], shown["key"], *(node["title"] for node in nodes)])
    write: Any = partial(axes.text, size=SIZE, color=palette.INK, va="center", **plain)

    ends: Ends = {}
    right, bottom = _rows(axes, write, shown, ends)
    if shown["groups"]:
        bottom = max(bottom, _cards(axes, write, shown, ends, right + _GAP, bottom))
        right += _GAP + _CARD
    _outcome(axes, write, shown["outcome"], ends, right + _GAP / 2, bottom / 2)
    for link in shown["links"]:
        if not link["stop"]:
            _line(axes, link, ends)
    width, top = right + _GAP / 2 + _OUTCOME, -4.0
    if shown["source"]:
        top = draw_source(axes, write, shown["source"], width)
    for text, size, style in (
        (shown["subline"], 8.5, {"color": palette.MUTED}),
        (shown["headline"], 13, {"weight": "bold"}),
    ):
        for line in wrap(text, int(width / size / 0.62))[::-1]:
            top -= size * 1.5
            write(0, top, line, size=size, gid="verdict", **style)
    for text in dict.fromkeys([f"{shown['trust']}. {shown['key']}", *shown["notes"]]):
        for line in wrap(text, int(width / 4.2)):
            bottom += 10
            write(0, bottom + 6, line, size=7, color=palette.MUTED)
    axes.set(xlim=(-_MARGIN, width + _MARGIN), ylim=(bottom + 2 * _MARGIN, top - 1.5 * _MARGIN))
    figure.set_size_inches((width + 2 * _MARGIN) / 72, (bottom - top + 3.5 * _MARGIN) / 72)
    return figure


def _sides(shown: out.Reasons) -> list[tuple[str, list[out.GraphNode]]]:
    """Return the rows under their headings: the side of the strongest first, and the rest last."""
    titles = {True: shown["supports"], None: shown["supports"], False: shown["attacks"]}
    sides: dict[str, list[out.GraphNode]] = {}
    for row in shown["rows"]:
        plain = row["kind"] == "others" or (shown["attacks"] and row["effect"]["supports"] is None)
        sides.setdefault(shown["rest"] if plain else titles[row["effect"]["supports"]], []).append(
            row
        )
    return list(sides.items())


def _rows(axes: Axes, write: Any, shown: out.Reasons, ends: Ends) -> tuple[float, float]:
    rows, y = shown["rows"], 0.0
    lines = {
        row["id"]: (wrap(row["label"], 34), wrap(row["remark"], 42) if row["remark"] else [])
        for row in rows
    }
    widths = [
        text_width(t) * k
        for pair in lines.values()
        for part, k in zip(pair, (1, 0.85), strict=True)
        for t in part
    ]
    left, number = (
        max([*widths, 90]) + PAD,
        max((text_width(r["effect"]["amount"]) for r in rows), default=0) + 8,
    )
    bars = [row["effect"] for row in rows if row["kind"] == "feature"]
    against, towards = (
        max((bar["size"] for bar in bars if (bar["supports"] is False) == side), default=0)
        for side in (True, False)
    )
    unit = _BARS / (against + towards or 1)
    axis = left + max(against * unit, number)
    right = axis + max(towards * unit, number) + 4
    for title, own in _sides(shown):
        side = None if title == shown["rest"] else own[0]["effect"]["supports"]
        write(0, y + 10, title, weight="bold", color=_INKS[side])
        write(right, 10, "" if y else shown["unit"], size=7.5, color=palette.MUTED, ha="right")
        y += 19
        for row in own:
            effect, (label, remark) = row["effect"], lines[row["id"]]
            height, sign = (
                (len(label) + len(remark)) * (LINE - 1) + 7,
                -1 if effect["supports"] is False else 1,
            )
            middle = y + height / 2
            for index, line in enumerate(label + remark):
                style = {} if index < len(label) else {"size": 7.5, "color": palette.MUTED}
                write(0, y + 3.5 + (index + 0.5) * (LINE - 1), line, **style)
            length = sign * max(min(effect["size"], 1) * unit, 0.8)
            style = {"color": _INKS[effect["supports"]], "ha": "left" if sign < 0 else "right"}
            write(axis - 4 * sign, middle, effect["amount"], weight="bold", **style)
            ends[row["id"]], y = (0, right + _STUB, middle), y + height
            if row["kind"] == "feature":
                colour = _FILLS[effect["supports"]]
                axes.add_patch(Rectangle((axis, middle - 5.5), length, 11, color=colour, lw=0))
                thick = max(0.7, _THICKEST * effect["size"])
                fill: dict[str, Any] = {"color": colour, "alpha": 0.45, "lw": 0}
                axes.add_patch(Rectangle((right, middle - thick / 2), _STUB, thick, **fill))
    axes.vlines(axis, 19, y, palette.MUTED, lw=0.5)
    return right, y


def _cards(
    axes: Axes, write: Any, shown: out.Reasons, ends: Ends, left: float, room: float
) -> float:
    groups = shown["groups"]
    names = [wrap(group["label"], 22) for group in groups]
    heights = [
        (len(name) + 1) * LINE + 1.5 * PAD + (_PICTURE + 4) * ("picture" in group)
        for group, name in zip(groups, names, strict=True)
    ]
    spacing = float(np.clip((room - 19 - sum(heights)) / len(groups), 8, 40))
    y = 19 + max(0, (room - 19 - sum(heights) - spacing * (len(groups) - 1)) / 2)
    write(left + _CARD / 2, 10, shown["headings"][0], size=7.5, color=palette.MUTED, ha="center")
    for group, name, height in zip(groups, names, heights, strict=True):
        side, first = group["effect"]["supports"], y + 0.75 * PAD + LINE / 2
        _frame(axes, left, y, _CARD, height, facecolor="white", edgecolor=_FILLS[side])
        write(left + PAD, first, group["id"], size=7.5, color=palette.MUTED)
        write(
            left + _CARD - PAD,
            first,
            group["effect"]["amount"],
            weight="bold",
            color=_INKS[side],
            ha="right",
        )
        for index, line in enumerate(name, 1):
            write(left + PAD, first + index * LINE, line, weight="bold")
        if "picture" in group:
            draw_picture(axes, group["picture"], left + PAD, y + height - _PICTURE - 6, _PICTURE)
        ends[group["id"]], y = (left, left + _CARD, y + height / 2), y + height + spacing
    return y - spacing


def _outcome(
    axes: Axes, write: Any, node: out.GraphNode, ends: Ends, left: float, middle: float
) -> None:
    lines = [(line, SIZE) for line in wrap(node["label"], 15)] + [(node["value"], 14.0)]
    lines += [(line, 7.5) for line in wrap(node["remark"], 20) if line]
    height = sum(size * 1.4 for _, size in lines) + 2 * PAD
    y = max(19.0, middle + 10 - height / 2)
    _frame(axes, left, y, _OUTCOME, height, color="#252b33")
    ends[node["id"]], y = (left, left + _OUTCOME, y + height / 2), y + PAD
    for line, size in lines:
        style = {
            "size": size,
            "color": "white",
            "ha": "center",
            "weight": "bold" if size > 10 else "normal",
        }
        write(left + _OUTCOME / 2, y + size * 0.7, line, **style)
        y += size * 1.4


def _frame(axes: Axes, left: float, top: float, width: float, height: float, **style: Any) -> None:
    axes.add_patch(
        FancyBboxPatch((left, top), width, height, "round,pad=0,rounding_size=6", **style)
    )


def _line(axes: Axes, link: out.Link, ends: Ends) -> None:
    (_, left, start), (right, _, end) = ends[link["source"]], ends[link["target"]]
    bend, width = (left + right) / 2, link["width"]
    points = [(left, start), (bend, start), (bend, end), (right, end)]
    stroke = max(0.7, _THICKEST * min(width, 1) * (0.6 if link["target"] == "outcome" else 1))
    style: dict[str, Any] = {"fill": False, "alpha": 0.45, "zorder": 0.5, "capstyle": "butt"}
    curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
    axes.add_patch(PathPatch(curve, edgecolor=_FILLS[link["supports"]], linewidth=stroke, **style))
