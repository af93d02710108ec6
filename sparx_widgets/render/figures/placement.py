"""Boxes in points for the pictures that Python draws: the figure and the ipycytoscape view."""

import textwrap
import unicodedata
from dataclasses import dataclass

from sparx_widgets.graph.arguments import Node
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.steps import strength_text

SIZE = 9.0
LINE = 12.0
PAD = 7.0
_GAP = 72.0


@dataclass(frozen=True)
class Box:
    """A node's lines of text, each with the sign that it starts with, and its place."""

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
        [(node, _lines(narrative, node, len(nodes))) for node in nodes]
        for nodes in narrative.debate.layers
    ]
    heights = [
        [len(lines) * LINE + (PAD * 1.5 if depth else 2) for _, lines in layer]
        for depth, layer in enumerate(layers)
    ]
    tallest = max(120.0, *(sum(each) + 8 * len(each) for each in heights))
    columns, left = [], 0.0
    for layer, sizes, heading in zip(layers, heights, narrative.headings, strict=True):
        widths = [text_width(text) + 10 * bool(sign) for _, lines in layer for sign, text in lines]
        widths += [
            text_width(f"{n.id}  {strength_text(narrative.debate, n)}")
            for n, _ in layer
            if n.kind == "argument"
        ]
        width = max(text_width(heading) * 0.7, *widths, 50) + 2 * PAD
        spacing = min(32.0, (tallest - sum(sizes)) / max(1, len(sizes)))
        top, boxes = (tallest - sum(sizes) - spacing * (len(sizes) - 1)) / 2, []
        for (node, lines), height in zip(layer, sizes, strict=True):
            boxes.append(Box(node, lines, left, top, width, height))
            top += height + spacing
        columns.append(boxes)
        left += width + _GAP
    return columns


def _lines(narrative: Narrative, node: Node, peers: int) -> tuple[tuple[str, str], ...]:
    def wrapped(text: str, width: int, sign: str = "") -> list[tuple[str, str]]:
        lines = textwrap.wrap(text, width) or [""]
        lines = lines if len(lines) <= 4 else [*lines[:2], "…", lines[-1]]
        return [(sign if row == 0 or not sign else " ", line) for row, line in enumerate(lines)]

    if node.kind != "argument":
        value = (
            [("", narrative.verdict.graph)]
            if node.kind == "outcome" and narrative.verdict.graph
            else []
        )
        return (*wrapped(node.label, 18 if node.kind == "outcome" else 34), *value)
    drivers = node.named_after[: 2 if peers <= 8 else 1]
    lines = [line for t in drivers for line in wrapped(t.phrase, 28, "+" if t.value > 0 else "−")]
    return (("", node.id), *(lines or wrapped(node.label, 28)))
