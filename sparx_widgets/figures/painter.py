"""Paint any view of the payload with matplotlib: the reasons, the graph or the clouds."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path

from sparx_widgets.figures.canvas import as_written, new_figure
from sparx_widgets.figures.placement import (
    FILLS,
    GAP,
    GAUGE,
    INKS,
    PAD,
    PICTURE,
    SIZE,
    THICKEST,
    Box,
    boxes_of,
    card_box,
    free_place,
    natural_width,
    place,
    place_between,
    stop_of,
    text_width,
    ways_below,
    wrap,
)
from sparx_widgets.figures.shading import draw_picture, draw_source
from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.qaf.nodes import OUTCOME

_MARGIN = 12.0
"""The blank edge of a figure, in points."""
_BARS = 120.0
"""The room for the bars of both sides together, in points."""
_DIM = 0.35
"""The opacity of what a step of the story does not speak of."""
_FEW_LINKS = 10
_TIP = 6.0
"""The length of the end of a link that shows whether it supports, in points."""


def paint(
    views: Mapping[str, out.Picture],
    labels: Mapping[str, str],
    state: ViewState,
    step: out.StepPayload | None,
) -> Figure:
    """Return the picture of a view. What the ``step`` does not speak of is dimmed."""
    clouds = state.view == "clouds"
    picture = views[state.picture]
    figure = new_figure(1, 1)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    titles = [
        node["title"] for view in views.values() for layer in view["layers"] for node in layer
    ]
    plain = as_written([picture["headline"], picture["subline"], picture["key"], *titles])
    write: Any = partial(axes.text, size=SIZE, color=palette.INK, va="center", **plain)

    layers, headings = list(picture["layers"]), list(picture["headings"])
    in_effects = "uncaptured" in picture
    if clouds:
        # The features are words in the clouds, and any groups of neurons take their column.
        middle = views["reasons"]["layers"][1:-1] if "reasons" in views else []
        groups = [layer for layer in middle if any(node["kind"] == "group" for node in layer)]
        layers[:1], headings[:1] = groups, [views["reasons"]["headings"][0] for _ in groups]
    if clouds and in_effects:
        del layers[-1], headings[-1]
    columns = boxes_of(layers, cloud=clouds or picture["clouds"])
    if clouds and len(picture["layers"]) > 2 and "featureCloud" in picture:
        cloud = picture["featureCloud"]
        node = out.GraphNode(id="", kind="others", label=cloud["title"], title="", cloud=cloud)
        columns[-1].append(card_box(node, cloud=True))
    lit = set(step["nodes"]) if step and not state.at_start else set()
    lanes: dict[tuple[str, str], tuple[float, float, float]] = {}
    if picture["sides"]:
        right, bottom = _ranked_rows(axes, write, picture["sides"], columns[0], lit)
        cards = columns[1] if len(columns) > 2 else []
        # Without cards, their column is as wide as the heading that says why.
        room = 0.0 if cards or not headings[0] else 0.85 * text_width(headings[0])
        place(columns[1:], right + GAP + room, bottom)
        write(right + (GAP + room) / 2, -10, "" if cards else headings[0], size=7.5, ha="center")
        if cards and cards[0].node["kind"] == "rule":
            heights = place_between(columns[0], cards, picture["links"])
            lanes = {
                (key, OUTCOME): (cards[0].left, cards[0].left + cards[0].width, y)
                for key, y in heights.items()
            }
        headings = ["", *headings[-len(columns) + 1 :]]
    else:
        place(columns)
        lanes = ways_below(columns, picture["links"])
    for depth, (heading, boxes) in enumerate(zip(headings, columns, strict=True)):
        for box in boxes[:1]:
            x, align = (box.left + box.width / 2, "center") if depth or clouds else (0, "left")
            write(x, -10, heading, size=7.5, color=palette.MUTED, ha=align)
    if not (clouds or picture["sides"] or in_effects) and "effect" in columns[0][0].node:
        write(columns[0][0].width, -10, labels["effect"], size=7.5, color=palette.MUTED, ha="right")
    for depth, boxes in enumerate(columns):
        for box in boxes:
            alpha = _DIM if lit and box.node["id"] not in lit else 1.0
            if depth or clouds:
                _card(
                    axes, partial(write, alpha=alpha), box, picked=box.node["id"] == state.selected
                )
            elif not picture["sides"]:
                _label(partial(write, alpha=alpha), box)
    stop, about = stop_of(picture, state.links), step and step["about"]
    at = {box.node["id"]: box for boxes in columns for box in boxes}
    links = [
        link
        for link in picture["links"]
        if {link["source"], link["target"]} <= at.keys()
        and (
            link["stop"] <= stop or (about in (link["source"], link["target"]) and picture["sides"])
        )
    ]
    _weights(write, links, at, lanes, about)
    _curves(axes, links, at, lanes, lit, flows=bool(picture["sides"]))
    width = max(430.0, *(box.left + box.width for box in at.values()))
    key = []
    if clouds and in_effects:
        key.append(labels["clouds_key"])
    elif picture["stops"]:
        hidden = picture["stops"][stop]["clouds" if clouds else "graph"]
        key.append(f"{labels['effects_key' if in_effects else 'key']} {hidden}")
    key += [f"{rule['id']}: {rule['label']}" for rule in picture["rules"]]
    top = _head(
        write,
        picture,
        width,
        draw_source(axes, write, picture["source"], width, -16) if picture["source"] else -18,
    )
    lowest = max([*(box.top + box.height for box in at.values()), *(y for *_, y in lanes.values())])
    if not clouds and (rest := picture.get("uncaptured")):
        lowest += 14
        write(columns[-2][0].left, lowest - 2, rest, size=8, color=palette.MUTED)
    bottom = _foot(write, picture, key, width, lowest)
    axes.set(xlim=(-_MARGIN, width + _MARGIN), ylim=(bottom + _MARGIN, top - 1.5 * _MARGIN))
    figure.set_size_inches((width + 2 * _MARGIN) / 72, (bottom - top + 2.5 * _MARGIN) / 72)
    return figure


def _head(write: Any, picture: out.Picture, width: float, top: float) -> float:
    """Write the verdict above ``top``, and return the new top."""
    aside = f" ({picture['aside']})" if picture["aside"] else ""
    trust = [part for badge in picture["badges"] for part in (badge["text"], badge["detail"])]
    for text, size, style in (
        ("; ".join(filter(None, trust)), 7.5, {"color": palette.MUTED}),
        (picture["subline"], 8.5, {"color": palette.MUTED}),
        (picture["headline"] + aside, 13, {"weight": "bold"}),
    ):
        for line in filter(
            None, wrap(text, int(width / size / (0.7 if size > 10 else 0.58)))[::-1]
        ):
            top -= size * 1.5
            write(0, top, line, size=size, gid="verdict", **style)
    return top


def _foot(write: Any, picture: out.Picture, key: list[str], width: float, bottom: float) -> float:
    """Write the warnings, the key and the notes below ``bottom``, and return the new bottom."""
    remarks = [(text, palette.ATTACK_TEXT) for text in picture["warnings"]]
    remarks += [(text, palette.MUTED) for text in (*key, picture["key"], *picture["notes"]) if text]
    bottom += 8
    for text, colour in remarks:
        for line in wrap(text, int(width / 4.2), 40):
            bottom += 10
            write(0, bottom, line, size=7, color=colour)
    return bottom


def _ranked_rows(
    axes: Axes, write: Any, sides: out.SidesPayload, rows: Sequence[Box], lit: set[str]
) -> tuple[float, float]:
    """Draw rows with bars under the heading of each side, and return their right and bottom."""
    effects = [row.node["effect"] for row in rows]
    number = max((text_width(effect["amount"]) for effect in effects), default=0) + 8
    bars = [row.node["effect"] for row in rows if row.node["kind"] == "feature"]
    against, towards = (
        max((bar["size"] for bar in bars if (bar["supports"] is False) == side), default=0)
        for side in (True, False)
    )
    unit = _BARS / (against + towards or 1)
    axis = max(natural_width(rows), 90) + max(against * unit, number)
    right, y = axis + max(towards * unit, number) + 4, -19.0
    by_side: dict[str, list[Box]] = {}
    for row, effect in zip(rows, effects, strict=True):
        plain = row.node["kind"] == "others" or (sides["attacks"] and effect["supports"] is None)
        title = sides["attacks"] if effect["supports"] is False else sides["supports"]
        by_side.setdefault(sides["rest"] if plain else title, []).append(row)
    write(right, -10, sides["unit"], size=7.5, color=palette.MUTED, ha="right")
    for title, own in by_side.items():
        side = None if title == sides["rest"] else own[0].node["effect"]["supports"]
        write(0, y + 9, title, weight="bold", color=INKS[side])
        y += 19
        for row in own:
            row.top, row.width, effect = y, right, row.node["effect"]
            alpha = _DIM if lit and row.node["id"] not in lit else 1.0
            sign = -1 if effect["supports"] is False else 1
            _lines(partial(write, alpha=alpha), row, 0, row.top + 2)
            style = {"color": INKS[effect["supports"]], "ha": "left" if sign < 0 else "right"}
            write(
                axis - 4 * sign, row.middle, effect["amount"], weight="bold", alpha=alpha, **style
            )
            if row.node["kind"] == "feature":
                length, colour = sign * max(effect["size"] * unit, 0.8), FILLS[effect["supports"]]
                axes.add_patch(
                    Rectangle((axis, row.middle - 5.5), length, 11, color=colour, lw=0, alpha=alpha)
                )
            y += row.height + 3
    axes.vlines(axis, 0, y, palette.MUTED, lw=0.5)
    return right, y


def _lines(write: Any, box: Box, x: float, y: float, align: str = "left") -> float:
    """Write a box's lines from the height ``y`` down, and return where they end."""
    for line in box.lines:
        weight, middle = "bold" if line.bold else "normal", y + line.height / 2
        write(x, middle, line.text, size=line.size, color=line.colour, weight=weight, ha=align)
        if line.right:
            side = (
                box.node["effect"]["supports"]
                if box.node["kind"] in ("group", "rule") or "card" in box.node
                else None
            )
            write(
                box.left + box.width - PAD,
                middle,
                line.right,
                size=8.5,
                color=INKS[side],
                ha="right",
            )
        y += line.height
    return y


def _label(write: Any, box: Box) -> None:
    """Draw a feature of a graph: its label, and its effect beside the start of its links."""
    if effect := box.node.get("effect"):
        style = {"color": INKS[effect["supports"]], "weight": "bold", "ha": "right"}
        write(box.width - 4, box.middle, effect["amount"], **style)
    _lines(write, box, 0, box.top + 2)


def _card(axes: Axes, write: Any, box: Box, *, picked: bool) -> None:
    node, kind = box.node, box.node["kind"]
    faint = node.get("silent") or kind == "others"
    edge = FILLS[node["effect"]["supports"]] if kind in ("group", "rule") else "#b8b8b8"
    style: dict[str, Any] = {
        "facecolor": "#e9e9e9" if kind == "outcome" else "white" if faint else "#f7f7f7",
        "edgecolor": palette.ACCENT if picked else edge,
        "linewidth": 2 if picked else 0.8,
        "linestyle": "--" if faint else "-",
    }
    corners = "round,pad=0,rounding_size=6"
    axes.add_patch(FancyBboxPatch((box.left, box.top), box.width, box.height, corners, **style))
    left = kind in ("group", "rule", "argument")
    x = box.left + (PAD if left else box.width / 2)
    end = _lines(write, box, x, box.top + 0.75 * PAD, "left" if left else "center")
    if "picture" in node:
        draw_picture(axes, node["picture"], box.left + PAD, end + 2, PICTURE)
        end += PICTURE + 4
    if box.has_gauge:
        (own, usual), width = node["card"]["gauge"], box.width - 2 * PAD
        for share, colour in ((1, "#dedede"), (own, palette.MUTED)):
            axes.add_patch(Rectangle((x, end + 3), share * width, 3.5, color=colour, lw=0))
        axes.vlines(x + usual * width, end + 0.5, end + GAUGE, palette.INK, lw=1.1)


def _weights(
    write: Any,
    links: list[out.LinkPayload],
    at: dict[str, Box],
    lanes: dict[tuple[str, str], tuple[float, float, float]],
    about: str | None,
) -> None:
    """Write the weights of the picked node's links, or else of those that have room."""
    taken: list[tuple[float, float]] = []
    for link in (each for each in links if "label" in each):
        source, target = at[link["source"]], at[link["target"]]
        few = sum(at[other["source"]].left == source.left for other in links) <= _FEW_LINKS
        if about in (link["source"], link["target"]) or (few and not about):
            way = lanes.get((link["source"], link["target"]))
            taken.append(
                ((way[0] + way[1]) / 2, way[2]) if way else free_place(source, target, taken)
            )
            ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
            write(*taken[-1], link["label"], size=7.5, ha="center", bbox=ground)


def _curves(
    axes: Axes,
    links: list[out.LinkPayload],
    at: dict[str, Box],
    lanes: dict[tuple[str, str], tuple[float, float, float]],
    lit: set[str],
    *,
    flows: bool,
) -> None:
    """Draw links. A flow has its side for the verdict, and any other its side for the next node.

    ``lanes`` has the left end, the right end and the height of a link's way past a column.
    """

    def lane(link: out.LinkPayload) -> tuple[float, float, float] | None:
        return lanes.get((link["source"], link["target"]))

    def height(link: out.LinkPayload) -> float:
        return way[2] if (way := lane(link)) else at[link["source"]].middle

    widest = THICKEST if flows else 2.5 if len(links) > 60 else 4.5
    for link in links:
        source, target, side = at[link["source"]], at[link["target"]], link["supports"]
        peers = sorted(height(other) for other in links if other["target"] == link["target"])
        pitch = min(13.0 if "state" in link else 5.0, (target.height - 12) / len(peers))
        end = target.middle + pitch * (peers.index(height(link)) - (len(peers) - 1) / 2)
        tip = _TIP if "state" in link and side is not None else 0
        stops = [(source.left + source.width, source.middle), (target.left - tip, end)]
        if way := lane(link):
            stops[1:1] = [(way[0], way[2]), (way[1], way[2])]
        points = stops[:1]
        stroke = max(
            0.6,
            (THICKEST if "state" in link else widest)
            * min(link["width"], 1.5 if lanes and flows else 1),
        )
        for (left, start), (right, stop) in pairwise(stops):
            points += [((left + right) / 2, start), ((left + right) / 2, stop), (right, stop)]
        dim = lit and not {link["source"], link["target"]} <= lit
        style: dict[str, Any] = {
            "edgecolor": FILLS[side] if flows else palette.SUPPORT if side else palette.ATTACK,
            "linewidth": stroke * (0.6 if flows and source.node["kind"] == "group" else 1),
            "linestyle": "-" if flows or side else (0, (1 + 3 / stroke, 0.2 + 1.5 / stroke)),
            "alpha": (0.45 if flows else 0.5 + 0.4 * link["width"]) * (_DIM if dim else 1),
        }
        if "state" in link:
            style |= _effect_style(link, style["alpha"])
            _ends(axes, link, stops, stroke, style)
        curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
        axes.add_patch(PathPatch(curve, fill=False, zorder=0.5, capstyle="butt", **style))


def _effect_style(link: out.LinkPayload, alpha: float) -> dict[str, Any]:
    """A link from an argument that is weaker than usual is pale."""
    colour = {True: palette.SUPPORT, False: palette.ATTACK, None: palette.NEUTRAL}[link["supports"]]
    faded = alpha if link["state"] == "full" else _DIM * alpha
    return {"edgecolor": colour, "linestyle": "-", "alpha": faded}


def _ends(
    axes: Axes,
    link: out.LinkPayload,
    stops: list[tuple[float, float]],
    stroke: float,
    style: dict[str, Any],
) -> None:
    """End a support in an arrow and an attack in a bar, and cross out one that is defeated."""
    (x, y), half, colour = stops[-1], stroke / 2 + 2.5, style["edgecolor"]
    if link["supports"]:
        corners = [(x, y - half), (x + _TIP, y), (x, y + half)]
        axes.add_patch(Polygon(corners, color=colour, lw=0, alpha=style["alpha"]))
    elif link["supports"] is False:
        bar = Rectangle(
            (x + 1.5, y - half), 2.5, 2 * half, color=colour, lw=0, alpha=style["alpha"]
        )
        axes.add_patch(bar)
    if link["state"] == "defeated":
        middle = (stops[0][0] + x) / 2, (stops[0][1] + y) / 2
        axes.plot(*middle, "o", markersize=10, color="white", markeredgecolor=colour)
        axes.plot(*middle, "x", markersize=4.5, color=colour)
