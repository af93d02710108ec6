"""Which features support and attack across many explanations."""

import textwrap
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from sparx_widgets.frontend import palette
from sparx_widgets.methods.reasons.record import ReasonsRecord

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEATURES, _GROUPS = 12, 9


def effects_table(records: Mapping[int, ReasonsRecord], target: int, scale: int) -> pd.DataFrame:
    """Return each feature's effect on the target, with a row for each record."""
    # A rare indicator column has its name in all rows, if any of them shows it.
    shown = {feature.name for record in records.values() for feature in record.schema.features}
    rows = []
    for record in records.values():
        effects = replace(record, target=target).require_effects()
        features = (record.schema.features[position] for position in effects.features)
        names = (f.private_name if f.private_name in shown else f.name for f in features)
        rows.append(dict(zip(names, effects.values[scale].tolist(), strict=True)))
    return pd.DataFrame(rows, pd.Index(list(records), name="row")).fillna(0.0)


def summarise(effects: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
    """Return means and shares by feature, or by group and feature."""
    effects = effects[effects.abs().mean().sort_values(ascending=False, kind="stable").index]

    def of(part: pd.DataFrame) -> pd.DataFrame:
        columns = {
            "effect": part.mean(),
            "support": part.clip(lower=0).mean(),
            "attack": part.clip(upper=0).mean(),
            "supports": (part > 0).mean(),
            "attacks": (part < 0).mean(),
            "rows": len(part),
        }
        return pd.DataFrame(columns).rename_axis("feature")

    if groups is None:
        return of(effects)
    parts = effects.groupby(groups, dropna=False, observed=True)
    return pd.concat({group: of(part) for group, part in parts}, names=[groups.name])


def draw_summary(summary: pd.DataFrame, claim: str) -> "Figure":
    """Draw the weightiest features' mean support and attack, with a panel for each large group."""
    from sparx_widgets.figures.canvas import new_figure
    from sparx_widgets.figures.fonts import as_written

    panels = [("all rows", summary)]
    if summary.index.nlevels > 1:
        groups = [(str(g), part.droplevel(0)) for g, part in summary.groupby(level=0, dropna=False)]
        panels = sorted(groups, key=lambda panel: -panel[1]["rows"].iloc[0])
    features, left_out = len(panels[0][1]), max(0, len(panels) - _GROUPS)
    shown, panels = min(features, _FEATURES), panels[:_GROUPS]
    across, down = min(3, len(panels)), (len(panels) + 2) // 3
    names = [textwrap.fill(str(name), 30) for name in panels[0][1].index[:shown]]
    plain = as_written([claim, *names, *(name for name, _ in panels)])

    figure = new_figure(3 + 2.6 * across, 0.9 + down * (0.6 + 0.26 * shown))
    grid = list(figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).flat)
    for axes, (name, part) in zip(grid, panels, strict=False):
        axes.barh(range(shown), part["support"][:shown], color=palette.FOR)
        axes.barh(range(shown), part["attack"][:shown], color=palette.AGAINST)
        axes.axvline(0, color=palette.INK, linewidth=0.6)
        axes.set_title(f"{textwrap.fill(name, 26)} (n = {part['rows'].iloc[0]:,})", size=9, **plain)
        axes.set_yticks(range(shown), names, size=9, **plain)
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
