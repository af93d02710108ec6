"""The graph as a matplotlib figure, for print."""

import textwrap
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from sparx_widgets.graph.links import Link, links_of
from sparx_widgets.render import palette
from sparx_widgets.render.figures.canvas import new_figure
from sparx_widgets.render.figures.fonts import as_written
from sparx_widgets.render.figures.image_figure import draw_pictures
from sparx_widgets.render.figures.placement import EFFECT, LINE, PAD, SIZE, Box, place
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.steps import hidden_links_text, strength_text

_SIDES = {"+": palette.FOR, "−": palette.AGAINST_TEXT, "": palette.INK}
_MARGIN, _HEADER = 12.0, 62.0


def draw_graph(narrative: Narrative, share: float) -> Figure:
    """Return the graph with the links that carry ``share`` of the weight."""
    if narrative.debate.input.picture:
        return draw_pictures(narrative)
    verdict, debate, columns = narrative.verdict, narrative.debate, place(narrative)
    boxes = {box.node.id: box for column in columns for box in column}
    links = links_of(debate)
    width = max(430.0, *(box.left + box.width for box in boxes.values()))
    bottom = max(box.top + box.height for box in boxes.values())
    key = f"{debate.say('verdict.key')} {narrative.key} {hidden_links_text(debate, links, share)}"
    remarks = [(text, palette.ATTACK_TEXT) for text in verdict.warnings]
    remarks += [(text, palette.MUTED) for text in (key, *verdict.notes)]
    footer = [
        (line, colour) for text, colour in remarks for line in textwrap.wrap(text, int(width / 4.2))
    ]
    subline = textwrap.wrap(f"{verdict.trust}; {verdict.context}", int(width / 4.2))
    top, end = _HEADER + 10 * (len(subline) - 1), bottom + 14 + 10 * len(footer)

    figure = new_figure((width + 2 * _MARGIN) / 72, (end + top + _MARGIN) / 72)
    figure.set_layout_engine("none")
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-_MARGIN, width + _MARGIN), ylim=(end + _MARGIN, -top)
    )
    axes.set_axis_off()
    words = [text for box in boxes.values() for _, text in box.lines] + [verdict.trust, key]
    write: Any = partial(axes.text, size=SIZE, color=palette.INK, va="center", **as_written(words))
    headline = textwrap.shorten(verdict.headline, int(width / 7.5), placeholder="…")
    write(0, 16 - top, headline, size=12, weight="bold", gid="verdict")
    for row, line in enumerate(subline):
        write(0, 31 - top + 10 * row, line, size=7.5, color=palette.MUTED, gid="verdict")
    for depth, (heading, column) in enumerate(zip(narrative.headings, columns, strict=True)):
        for box in column[:1]:
            x, align = (box.left + box.width / 2, "center") if depth else (box.width - PAD, "right")
            write(x, -10, heading, size=7.5, color=palette.MUTED, ha=align)
        for box in column:
            if depth:
                _card(axes, write, box, strength_text(debate, box.node))
            else:
                axes.plot(box.width, box.middle, "o", color=palette.MUTED, markersize=3)
                right = box.width - PAD - EFFECT * bool(debate.reasons)
                for term in (t for t in debate.reasons or () if t.node == box.node.id):
                    size = debate.effect(term, unit=False)
                    colour = _SIDES.get(size[0], palette.MUTED)
                    write(
                        box.width - PAD, box.middle, size, ha="right", color=colour, weight="bold"
                    )
                for row, (_, text) in enumerate(box.lines):
                    write(right, box.top + 1 + (row + 0.5) * LINE, text, ha="right")
    _curves(axes, [link for link in links if link.shown(share)], boxes)
    for row, (line, colour) in enumerate(footer):
        write(0, bottom + 18 + 10 * row, line, size=7, color=colour)
    return figure


def _card(axes: Axes, write: Any, box: Box, strength: str) -> None:
    kind, faint = box.node.kind, box.node.silent or box.node.kind == "others"
    face, edge = (
        ("#edf1fd", palette.ACCENT)
        if kind == "outcome"
        else ("white" if faint else "#f7f7f7", "#b8b8b8")
    )
    style: dict[str, Any] = {
        "facecolor": face,
        "edgecolor": edge,
        "linewidth": 0.8,
        "linestyle": "--" if faint else "-",
    }
    axes.add_patch(
        FancyBboxPatch(
            (box.left, box.top), box.width, box.height, "round,pad=0,rounding_size=6", **style
        )
    )
    for row, (sign, text) in enumerate(box.lines):
        y = box.top + 0.75 * PAD + (row + 0.5) * LINE
        if kind != "argument":
            write(
                box.left + box.width / 2,
                y,
                text,
                ha="center",
                weight="bold" if kind == "outcome" else "normal",
            )
        elif row == 0:
            write(box.left + PAD, y, text, weight="bold")
            write(box.left + box.width - PAD, y, strength, ha="right", size=8, color=palette.MUTED)
        else:
            write(box.left + PAD, y, text, color=_SIDES[sign])


def _curves(axes: Axes, links: list[Link], boxes: dict[str, Box]) -> None:
    widest = 2.5 if len(links) > 60 else 4.5
    for link in links:
        source, target = boxes[link.source.id], boxes[link.target.id]
        peers = sorted(boxes[other.source.id].top for other in links if other.target is link.target)
        pitch = min(5.0, (target.height - 12) / len(peers))
        end = target.middle + pitch * (peers.index(source.top) - (len(peers) - 1) / 2)
        left, right, start = source.left + source.width, target.left, source.middle
        bend, stroke = (left + right) / 2, max(0.5, widest * link.width)
        curve = Path(
            [(left, start), (bend, start), (bend, end), (right, end)],
            [Path.MOVETO, *[Path.CURVE4] * 3],
        )
        axes.add_patch(
            PathPatch(
                curve,
                fill=False,
                edgecolor=palette.SUPPORT if link.value > 0 else palette.ATTACK,
                linewidth=stroke,
                linestyle="-" if link.value > 0 else (0, (1 + 3 / stroke, 0.2 + 1.5 / stroke)),
                alpha=0.5 + 0.4 * link.width,
                zorder=0.5,
            )
        )
