"""The pruned graph as an ipycytoscape widget, whose nodes can be dragged."""

import textwrap
from collections.abc import Iterable
from typing import Any

from sparx_widgets.errors import require
from sparx_widgets.figures.placement import LINE, SIZE, boxes_of, place
from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out
from sparx_widgets.qaf.links import Link

_STYLES: dict[str, dict[str, Any]] = {
    "node": {
        "label": "data(label)",
        "shape": "round-rectangle",
        "width": "data(width)",
        "height": "data(height)",
        "font-size": SIZE,
        "text-wrap": "wrap",
        "text-valign": "center",
        "color": palette.INK,
        "background-color": "#f3f3f3",
    },
    "node[kind = 'argument']": {"border-width": 1, "border-color": "#b8b8b8"},
    "node[kind = 'outcome']": {
        "border-width": 1,
        "border-color": palette.ACCENT,
        "background-color": "#edf1fd",
    },
    "node[kind = 'warning']": {"background-color": palette.CAUTION},
    "edge": {
        "width": "data(width)",
        "line-color": palette.SUPPORT,
        "curve-style": "straight",
        "source-endpoint": "50% 0",
        "target-endpoint": "-50% 0",
    },
    "edge[relation = 'attack']": {"line-color": palette.ATTACK, "line-style": "dashed"},
}


def cytoscape_widget(payload: out.Payload, share: float, links: Iterable[Link]) -> Any:
    """Return the graph with the links that carry ``share`` of the weight."""
    widget = require("ipycytoscape", "to_cytoscape()").CytoscapeWidget(user_zooming_enabled=False)
    picture = payload["views"]["graph"]
    place(columns := boxes_of(picture["layers"]))
    nodes: list[dict[str, Any]] = [
        {
            "data": {
                "id": box.node["id"],
                "kind": box.node["kind"],
                "label": "\n".join(line.text for line in box.lines),
                "width": box.width,
                "height": box.height,
            },
            "position": {"x": box.left + box.width / 2, "y": box.middle},
        }
        for column in columns
        for box in column
    ]
    if remarks := [*payload["warnings"], *picture["warnings"], *picture["notes"]]:
        width = max(430.0, *(node["position"]["x"] + node["data"]["width"] / 2 for node in nodes))
        lines = [line for remark in remarks for line in textwrap.wrap(remark, int(width / 5.5))]
        kind, height = "warning" if payload["warnings"] else "note", LINE * (len(lines) + 1)
        data = {"id": "remarks", "kind": kind, "label": "\n".join(lines)}
        size = {"width": width, "height": height}
        nodes.append({"data": data | size, "position": {"x": width / 2, "y": -height / 2 - LINE}})
    edges = [
        {
            "data": {
                "source": link.source.id,
                "target": link.target.id,
                "relation": "support" if link.supports else "attack",
                "contribution": link.value,
                "width": max(0.5, 4.5 * link.width),
            }
        }
        for link in links
        if link.shown(share)
    ]
    widget.graph.add_graph_from_json({"nodes": nodes, "edges": edges}, directed=True)
    widget.set_layout(name="preset")
    widget.set_style(
        [{"selector": selector, "style": style} for selector, style in _STYLES.items()]
    )
    return widget
