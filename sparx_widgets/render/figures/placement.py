"""Boxes in points for the pictures that Python draws: the figure and the ipycytoscape view."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass

from sparx_widgets.graph.arguments import Node
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.steps import net_text, strength_text

SIZE = 9.0
LINE = 12.0
PAD = 7.0
_GAP = 72.0
EFFECT = 40.0
"""The room for a feature's net effect."""


@dataclass(frozen=True)
class Box:
    """A node's lines of text, each with the side that it takes, if any, and its place."""

    node: Node
    lines: tuple[tuple[str, str], ...]
    left: float
    top: float
    width: float
    height: float

    @property
    def middle(self) -> float:
        """The height of its centre. Heights grow downwards."""
        return self.top + self.height / 2


def text_width(text: str) -> float:
    """Return a width that the text will not exceed in the figures' font."""
    wide = [unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%=…" for c in text]
    ems = (
        1.0 if w else 0.72 if c.isupper() else 0.33 if c in " .,:()ilj" else 0.62
        for c, w in zip(text, wide, strict=True)
    )
    return SIZE * sum(ems)


def place(narrative: Narrative) -> list[list[Box]]:
    """Return the boxes of each layer, from top to bottom."""
    layers = [
        [(node, _lines(narrative, node)) for node in nodes] for nodes in narrative.debate.layers
    ]
    heights = [
        [len(lines) * LINE + (PAD * 1.5 if depth else 2) for _, lines in layer]
        for depth, layer in enumerate(layers)
    ]
    tallest = max(120.0, *(sum(each) + 8 * len(each) for each in heights))
    columns, left = list[list[Box]](), 0.0
    for layer, sizes, heading in zip(layers, heights, narrative.headings, strict=True):
        widths = [text_width(text) for _, lines in layer for _, text in lines]
        widths += [
            text_width(f"{n.id}  {strength_text(narrative.debate, n)}")
            for n, _ in layer
            if n.kind == "argument"
        ]
        width = max(text_width(heading) * 0.7, *widths, 50) + 2 * PAD
        width += EFFECT * bool(narrative.debate.reasons and not columns)
        spacing = min(32.0, (tallest - sum(sizes)) / max(1, len(sizes)))
        top, boxes = (tallest - sum(sizes) - spacing * (len(sizes) - 1)) / 2, []
        for (node, lines), height in zip(layer, sizes, strict=True):
            boxes.append(Box(node, lines, left, top, width, height))
            top += height + spacing
        columns.append(boxes)
        left += width + _GAP
    return columns


def _lines(narrative: Narrative, node: Node) -> tuple[tuple[str, str], ...]:
    def wrapped(text: str, width: int, sign: str = "") -> list[tuple[str, str]]:
        return [(sign, line) for line in wrap(text, width)]

    if node.kind == "argument":
        net = net_text(narrative.debate, node)
        sign = "+" if (node.net or 0) > 0 else "−"
        return (("", node.id), *wrapped(node.label, 26), *([(sign, net)] if net else []))
    value = narrative.verdict.graph if node.kind == "outcome" else ""
    return (
        *wrapped(node.label, 18 if node.kind == "outcome" else 34),
        *([("", value)] if value else []),
    )


def wrap(text: str, width: int, most: int = 6) -> list[str]:
    """Break text into lines, but no number. Of too many, those before the last are left out."""
    words = [
        w if len(w) <= width or not re.search("[^\\W\\d]", w) else " ".join(textwrap.wrap(w, width))
        for w in text.split()
    ]
    lines = textwrap.wrap(" ".join(words), width, break_long_words=False) or [""]
    return lines if len(lines) <= most else [*lines[: most - 2], "…", lines[-1]]
