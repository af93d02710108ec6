"""Boxes in points for the pictures that Python draws: the figures and the ipycytoscape view."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out

SIZE = 9.0
"""The size of text. All lengths here are in points."""
LINE = 12.0
"""The height of a line of that text."""
PAD = 7.0
"""The room between a box and its text."""
PICTURE = 44.0
"""The side of a small picture in a box."""
GAP = 68.0
"""The room between two columns."""
EFFECT = 40.0
"""The room for a feature's effect."""
GAUGE = 9.0
"""The room for the bar of an argument's strength."""
THICKEST = 10.0
FILLS = {True: palette.FOR, False: palette.AGAINST, None: palette.NEUTRAL}
INKS = {True: palette.FOR, False: palette.AGAINST_TEXT, None: palette.INK}
_LOCAL_INKS = {True: palette.SUPPORT_TEXT, False: palette.ATTACK_TEXT, None: palette.MUTED}
_TICKS = {True: "✓", False: "✗", None: "•"}
_SIGNS = {True: "+", False: "−", None: ""}


class Line(NamedTuple):
    """One line of a box. ``right`` is written at its other end."""

    text: str
    size: float = SIZE
    colour: str = palette.INK
    bold: bool = False
    right: str = ""

    @property
    def height(self) -> float:
        """The room that it takes."""
        return self.size * LINE / SIZE


@dataclass
class Box:
    """A node with its lines of text, and its place. Heights grow downwards."""

    node: out.GraphNode
    lines: list[Line]
    height: float
    left: float = 0.0
    top: float = 0.0
    width: float = 0.0
    has_gauge: bool = False

    @property
    def middle(self) -> float:
        """The height of its centre."""
        return self.top + self.height / 2


def text_width(text: str) -> float:
    """Return a width that the text will not exceed in the figures' font."""
    wide = [unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%=…" for c in text]
    ems = (
        1.0 if w else 0.72 if c.isupper() else 0.33 if c in " .,:()ilj" else 0.62
        for c, w in zip(text, wide, strict=True)
    )
    return SIZE * sum(ems)


def label_box(node: out.GraphNode) -> Box:
    """Return a feature as its label, with any remark beneath."""
    lines = [Line(text) for text in wrap(node["label"], 34)]
    lines += [Line(text, 7.5, palette.MUTED) for text in wrap(node.get("remark", ""), 42) if text]
    return Box(node, lines, sum(line.height for line in lines) + 4)


def card_box(node: out.GraphNode, *, cloud: bool) -> Box:
    """Return a group, an argument or the outcome as a card, with its ``cloud`` if asked."""
    kind, effect = node["kind"], node.get("effect")
    if "card" in node:
        return _checklist_box(node, cloud=cloud)
    lines = [
        Line(text, bold=kind != "others")
        for text in wrap(node["label"], 18 if kind == "outcome" else 26)
    ]
    if kind in ("group", "rule", "argument"):
        value = effect["amount"] if effect and kind != "argument" else node.get("value", "")
        lines.insert(0, Line(node.get("badge", node["id"]), 8, palette.MUTED, right=value))
    if kind == "outcome":
        lines += [Line(text, 13, bold=True) for text in wrap(node.get("value", ""), 14) if text]
    remark = wrap(node.get("remark", ""), 24 if kind == "outcome" else 36)
    lines += [Line(text, 7.5, palette.MUTED) for text in remark if text]
    inks = _LOCAL_INKS if kind in ("argument", "outcome") else INKS
    if cloud and "cloud" in node:
        lines += _cloud_lines(node["cloud"], inks)
    elif kind in ("group", "argument") and "cloud" in node and "picture" not in node:
        lesser = [word for word in node["cloud"]["words"] if word["onCard"] and word["size"] >= 0.2]
        lines += [line for word in lesser[:3] for line in _word_lines(word, 7.5, inks)]
    if effect and kind in ("argument", "others"):
        lines.append(Line(effect["amount"], colour=INKS[effect["supports"]]))
    height = sum(line.height for line in lines) + 1.5 * PAD + (PICTURE + 4) * ("picture" in node)
    return Box(node, lines, height)


def _checklist_box(node: out.GraphNode, *, cloud: bool) -> Box:
    """Return an argument with its side, effect and conditions, and its cloud or else its gauge."""
    card = node["card"]
    head = f"{node['id']}   {node['value']}"
    lines = [Line(head, 8, palette.MUTED, right=node["effect"]["amount"])]
    lines += [Line(text, bold=True) for text in wrap(card["name"], 30) if text]
    for check in card["checklist"]:
        colour = palette.MUTED if check["met"] is False else palette.INK
        first, *rest = wrap(check["text"], 30)
        texts = [f"{_TICKS[check['met']]} {first}", *(f"    {text}" for text in rest)]
        lines += [Line(text, colour=colour, bold=check["met"] is not False) for text in texts]
    if cloud:
        lines += _cloud_lines(node["cloud"], _LOCAL_INKS)
    elif "picture" not in node:
        for word in [word for word in node["cloud"]["words"] if word["onCard"]][:4]:
            lines += _word_lines(word, 7.5 + 2.5 * word["size"], _LOCAL_INKS)
    lines += [Line(text, 7.5, palette.MUTED) for text in wrap(node["remark"], 36) if text]
    gauge = bool(card["gauge"]) and not cloud
    room = (GAUGE if gauge else 0) + (PICTURE + 4 if "picture" in node else 0)
    return Box(node, lines, sum(line.height for line in lines) + 1.5 * PAD + room, has_gauge=gauge)


def _cloud_lines(cloud: out.CloudPayload, inks: Mapping[bool | None, str]) -> list[Line]:
    lines = []
    for word in cloud["words"]:
        lines += _word_lines(word, 7 + 5 * word["size"], inks)
        inner = (line for each in word["inner"] for line in _word_lines(each, 7.5, inks))
        lines += [line._replace(text=f"    {line.text}") for line in inner]
    return lines + [Line(text, 7, palette.MUTED) for text in wrap(cloud["rest"], 34) if text]


def _word_lines(word: out.WordPayload, size: float, inks: Mapping[bool | None, str]) -> list[Line]:
    texts = wrap(_SIGNS[word["supports"]] + word["text"], 28)
    return [Line(text, size, inks[word["supports"]]) for text in texts]


def boxes_of(layers: Sequence[Sequence[out.GraphNode]], *, cloud: bool = False) -> list[list[Box]]:
    """Return a box for each node. Features are labels, and all else is cards."""
    labels = any(node["kind"] == "feature" for node in layers[0])
    return [
        [label_box(node) if labels and not depth else card_box(node, cloud=cloud) for node in layer]
        for depth, layer in enumerate(layers)
    ]


def natural_width(boxes: Sequence[Box]) -> float:
    """Return the width that a column needs for its text."""
    lines = (line for box in boxes for line in box.lines)
    widths = (
        text_width(f"{n.text}  {n.right}") * n.size / SIZE * (1.12 if n.bold else 1) for n in lines
    )
    return max(50.0, *widths, 0) + 2 * PAD


def place(columns: Sequence[Sequence[Box]], left: float = 0.0, least: float = 120.0) -> None:
    """Put columns side by side from ``left`` on, each centred within a height of at ``least``."""
    tallest = max(least, *(sum(box.height + 8 for box in boxes) for boxes in columns))
    for boxes in columns:
        width, filled = natural_width(boxes), sum(box.height for box in boxes)
        width += EFFECT * any(
            box.node["kind"] == "feature" and "effect" in box.node for box in boxes
        )
        spacing = min(32.0, (tallest - filled) / max(1, len(boxes)))
        top = (tallest - filled - spacing * (len(boxes) - 1)) / 2
        for box in boxes:
            box.left, box.top, box.width = left, top, width
            top += box.height + spacing
        left += width + GAP


def place_between(
    rows: Sequence[Box], cards: Sequence[Box], links: Sequence[out.LinkPayload]
) -> dict[str, float]:
    """Move each rule to the rows that feed it, and let other lines pass between the rules.

    Return the height at which each of those lines passes, by its row's id.
    """
    middles, ids = {row.node["id"]: row.middle for row in rows}, [c.node["id"] for c in cards]
    wishes: list[tuple[float, float, Box | str]] = []
    for card, key in zip(cards, ids, strict=True):
        pulls = [(middles[k["source"]], k["width"] + 1e-3) for k in links if k["target"] == key]
        wanted = sum(y * weight for y, weight in pulls) / (sum(w for _, w in pulls) or 1)
        wishes.append((wanted, card.height, card))
    for link in (k for k in links if k["source"] in middles and k["target"] not in ids):
        wishes.append((middles[link["source"]], THICKEST * min(link["width"], 1.5), link["source"]))
    top, lanes = 8.0, {}
    for wanted, height, item in sorted(wishes, key=lambda wish: wish[0]):
        top = max(top, wanted - height / 2)
        if isinstance(item, Box):
            item.top = top
        else:
            lanes[item] = top + height / 2
        top += height + 4
    return lanes


def ways_below(
    columns: Sequence[Sequence[Box]], links: Sequence[out.LinkPayload]
) -> dict[tuple[str, str], tuple[float, float, float]]:
    """Return the left end, the right end and the height of each link's way past some columns."""
    depths = {box.node["id"]: depth for depth, boxes in enumerate(columns) for box in boxes}
    ways = dict[tuple[str, str], tuple[float, float, float]]()
    for link in (each for each in links if {each["source"], each["target"]} <= depths.keys()):
        if passed := [
            box
            for boxes in columns[depths[link["source"]] + 1 : depths[link["target"]]]
            for box in boxes
        ]:
            height = max(box.top + box.height for box in passed) + 11 * (len(ways) + 1)
            ways[link["source"], link["target"]] = (
                passed[0].left,
                passed[-1].left + passed[-1].width,
                height,
            )
    return ways


def free_place(
    source: Box, target: Box, taken: Sequence[tuple[float, float]]
) -> tuple[float, float]:
    """Return a point on or near the link between two boxes, where a weight covers no other."""
    left = source.left + source.width
    on_link = [
        (
            left + along * (target.left - left),
            source.middle + rise * (target.middle - source.middle),
        )
        for along, rise in ((0.5, 0.5), (0.76, 0.9), (0.24, 0.1))
    ]
    places = ((x, y + row * (-1) ** row * 2) for row in itertools.count() for x, y in on_link)
    return next(
        (x, y) for x, y in places if all(abs(x - a) > 26 or abs(y - b) > 9 for a, b in taken)
    )


def stop_of(picture: out.Picture, share: float) -> int:
    """Return the setting of the link filter that shows ``share`` of the weight."""
    return next((i for i, stop in enumerate(picture["stops"]) if stop["share"] >= share), 0)


def wrap(text: str, width: int, most: int = 6) -> list[str]:
    """Break text into lines, but no number. Of too many, those before the last are left out."""
    words = [
        w if len(w) <= width or not re.search("[^\\W\\d]", w) else " ".join(textwrap.wrap(w, width))
        for w in text.split()
    ]
    lines = textwrap.wrap(" ".join(words), width, break_long_words=False) or [""]
    return lines if len(lines) <= most else [*lines[: most - 2], "…", lines[-1]]
