"""The bars that sum up the reasons of many rows."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from sparx_widgets.figures.canvas import as_written, new_figure
from sparx_widgets.frontend import palette

_FEATURES = 12
"""The most features in a plot of many rows."""
_GROUPS = 9
"""The most panels in it."""


def draw_summary(summary: pd.DataFrame, claim: str, axis: str) -> Figure:
    """Draw the weightiest features' mean support and attack, with a panel for each large group."""
    panels = [("all rows", summary)]
    if summary.index.nlevels > 1:
        groups = [(str(g), part.droplevel(0)) for g, part in summary.groupby(level=0, dropna=False)]
        panels = sorted(groups, key=lambda panel: -panel[1]["rows"].iloc[0])
    features, left_out = len(panels[0][1]), max(0, len(panels) - _GROUPS)
    shown, panels = min(features, _FEATURES), panels[:_GROUPS]
    across, down = min(3, len(panels)), (len(panels) + 2) // 3
    names = [textwrap.fill(str(name), 30) for name in panels[0][1].index[:shown]]
    plain = as_written([claim, axis, *names, *(name for name, _ in panels)])

    figure = new_figure(3 + 2.6 * across, 0.9 + down * (0.9 + 0.26 * shown))
    grid = list(figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).flat)
    for axes, (name, part) in zip(grid, panels, strict=False):
        axes.barh(range(shown), part["support"][:shown], color=palette.FOR)
        axes.barh(range(shown), part["attack"][:shown], color=palette.AGAINST)
        axes.axvline(0, color=palette.INK, linewidth=0.6)
        axes.set_title(f"{textwrap.fill(name, 26)} (n = {part['rows'].iloc[0]:,})", size=9, **plain)
        axes.set_yticks(range(shown), names, size=9, **plain)
        axes.set_xlabel(textwrap.fill(axis, 36), size=8, **plain)
        axes.tick_params(left=False, labelbottom=True, labelsize=8)
        axes.spines[["top", "right", "left"]].set_visible(False)
    grid[0].invert_yaxis()
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    figure.suptitle(f"Mean attack on (left) and support for (right) {claim}", size=10, **plain)
    if features > shown or left_out:
        note = f"Not shown: {features - shown} lighter features, {left_out} smaller groups"
        figure.supxlabel(note, size=8, color=palette.MUTED)
    return figure
