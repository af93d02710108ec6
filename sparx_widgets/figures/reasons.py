"""Figures of the reasons: a waterfall, mean sizes, and one feature's effect against its value."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from sparx_widgets.data.parts import in_order
from sparx_widgets.figures.canvas import as_written, new_figure
from sparx_widgets.frontend import palette
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.methods.rules.dependence import Dependence
from sparx_widgets.narration.effects import as_told, claim_of, output_text, reasons_of, trend_text
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.rules.conditions import condition_text
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.nodes import Node

_BARS = 10
"""How many features get a bar of their own."""
_LEVELS = 20
"""How many levels of a category are plotted."""


def draw_reasons(record: ReasonsRecord, say: Wording, scale: int) -> Figure:
    """Draw the way from the typical output to this case's, or each feature's mean size."""
    record = as_told(record, say)
    reasons, units = reasons_of(record, say, scale), record.regression or scale != OUTPUT
    if len(reasons) > _BARS + 1:
        rest, label = reasons[_BARS:], str(say("others.features", count=len(reasons) - _BARS))
        total = sum((reason.net or 0) for reason in rest)
        reasons[_BARS:] = [replace(rest[0], label=label, net=total, error=0.0, trend="", remark="")]
    compared = bool(record.case and record.require_effects().against)
    labels = [textwrap.fill(f"{r.label} {r.remark * compared}", 38) for r in reasons]
    largest = abs(reasons[0].net or 0) if reasons else 0.0
    unit = Unit(say, "value" if units else "points", largest, bool(record.case))
    notes = [
        unit(r.net or 0, named=True) + (f"  ({textwrap.fill(r.trend, 40)})" if r.trend else "")
        for r in reasons
    ]
    key = "plot.log_odds" if scale != OUTPUT else "plot.value" if units else "plot.probability"
    name = record.outputs.names[record.target]
    measure = str(say(key, claim=claim_of(record, say, record.target), name=name))
    measure = measure if record.case else str(say("plot.mean_size", measure=measure))
    plain = as_written([measure, *labels, *notes])
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    figure = new_figure(8, 1.3 + (0.2 + 0.14 * lines) * len(reasons))
    axes = _bare(figure)
    if record.case:
        typical = float(record.require_effects().typical[scale])
        ends = _waterfall(axes, reasons, typical)
        write = amount if units else lambda value: output_text(record, value)
        marks = (
            ("picture.from_typical", typical, -0.55, "bottom"),
            ("plot.end", ends[-1], len(reasons) - 0.45, "top"),
        )
        for which, value, height, side in marks:
            text = str(say(which, typical=write(value), value=write(value)))
            axes.text(value, height, text, ha="center", va=side, size=9, weight="bold", **plain)
        axes.set_ylim(len(reasons) + 0.2, -1.2)
        rights = np.maximum(ends[:-1], ends[1:])
    else:
        sizes, errors = np.array([(r.net, r.error) for r in reasons]).reshape(-1, 2).T
        axes.barh(range(len(sizes)), sizes, 0.6, xerr=errors, color=palette.NEUTRAL)
        axes.invert_yaxis()
        rights = sizes + errors
    for row, (right, note) in enumerate(zip(rights, notes, strict=True)):
        where: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(note, (right, row), size=9, **where, **plain)
    axes.set_yticks(range(len(labels)), labels, size=9, **plain)
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(measure, size=9, **plain)
    if not units:
        axes.xaxis.set_major_formatter(PercentFormatter(1, symbol="%" if record.case else ""))
    return figure


def draw_feature(record: ReasonsRecord, say: Wording, position: int, trend: Trend) -> Figure:
    """Draw a feature's mean effect by its value, with its spread over the rows, and the case."""
    feature, figure = record.schema.features[position], new_figure(6.4, 3.6)
    axes, claim = _bare(figure), claim_of(record, say, record.target)
    name = record.outputs.names[record.target]
    measure = str(
        say("plot.effect.value" if record.regression else "plot.effect", claim=claim, name=name)
    )
    title = textwrap.fill(f"{feature.name}: {trend_text(feature, trend, say)}", 70)
    plain = as_written([title, measure, *feature.levels[:100]])
    own = float(record.schema.with_means(record.case.codes)[position]) if record.case else None
    if feature.kind == "category":
        named = np.isin(trend.values, trend.extremes) if trend.shape == "levels" else False
        shown = np.sort(np.argsort(-trend.shares - named, kind="stable")[:_LEVELS])
        shown = shown[np.argsort(-trend.means[shown], kind="stable")]
        codes = trend.values[shown].tolist()
        means, spreads = trend.means[shown], trend.spreads[shown]
        axes.errorbar(range(len(shown)), means, spreads, fmt="o", color=palette.NEUTRAL)
        codes += [] if own is None or own in codes else [own]
        levels = [textwrap.fill(feature.levels[int(code)], 18) for code in codes]
        turned: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(levels) > 5 else {}
        axes.set_xticks(range(len(levels)), levels, **turned, **plain)
        axes.set_xlim(-0.5, len(levels) - 0.5)
        own = None if own is None else codes.index(own)
    else:
        low, high = trend.means - trend.spreads, trend.means + trend.spreads
        axes.fill_between(trend.values, low, high, color=palette.NEUTRAL, alpha=0.2, linewidth=0)
        axes.plot(trend.values, trend.means, "o-", color=palette.NEUTRAL, markersize=4)
        if feature.date:
            _as_dates(axes)
    if own is not None and np.isfinite(own):
        effect = next(r.net or 0 for r in reasons_of(record, say) if r.position == position)
        axes.plot(own, effect, "D", color=palette.INK, label=str(say("ui.local")), zorder=3)
        axes.legend(frameon=False, fontsize=9)
    axes.axhline(0, color=palette.MUTED, linewidth=0.6)
    axes.set_title(title, size=10, **plain)
    axes.set_xlabel(str(say("plot.axis", name=feature.name)), size=9, **plain)
    axes.set_ylabel(textwrap.fill(measure, 40), size=9, **plain)
    if not record.regression:
        axes.yaxis.set_major_formatter(FuncFormatter(lambda v, _: f"{v * 100:+.3g}" if v else "0"))
    return figure


def draw_dependence(
    record: ReasonsRecord, say: Wording, position: int, found: Dependence
) -> Figure:
    """Draw the model's mean output along a feature, with a curve for each band of another."""
    feature, figure = record.schema.features[position], new_figure(6.4, 3.6)
    axes, order = _bare(figure), in_order(feature, found.codes)
    values = {
        "claim": claim_of(record, say, record.target),
        "name": record.outputs.names[record.target],
    }
    measure = str(say("plot.by.value" if record.regression else "plot.by", **values))
    names = [
        textwrap.fill(str(condition_text(band, record.schema, say)), 26) for band in found.bands
    ]
    levels = [
        textwrap.fill(feature.levels[int(c)], 18) for c in found.codes[order] if feature.levels
    ]
    plain = as_written([measure, feature.name, *names, *levels])
    places = np.arange(len(order)) if levels else found.codes[order]
    # Colours alone would not tell the curves apart for every reader.
    curves = [
        axes.plot(places, outputs[order], marker=marker, color=colour, markersize=4)[0]
        for outputs, marker, colour in zip(found.outputs, cycle("os^Dv*"), cycle(palette.SERIES))
    ]
    legend = axes.legend(curves, names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    for text in legend.get_texts():
        text.set(size=9, **plain)
    if levels:
        turned: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(levels) > 4 else {}
        axes.set_xticks(places, levels, **turned, **plain)
        axes.set_xlim(-0.5, len(levels) - 0.5)
    elif feature.date:
        _as_dates(axes)
    axes.set_xlabel(feature.name, size=9, **plain)
    axes.set_ylabel(textwrap.fill(measure, 40), size=9, **plain)
    if not record.regression:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(bottom=0)
    return figure


def _as_dates(axes: Axes) -> None:
    """Label the horizontal axis with dates. matplotlib counts days from 1970 too."""
    axes.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def _bare(figure: Figure) -> Axes:
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def _waterfall(axes: Axes, reasons: Sequence[Node], typical: float) -> np.ndarray:
    """Draw each bar from where the last one ends, and return those places."""
    effects, rows = np.array([(reason.net or 0) for reason in reasons]), np.arange(len(reasons))
    ends = typical + np.cumsum([0, *effects])
    colours = np.where(effects > 0, palette.FOR, palette.AGAINST).tolist()
    axes.use_sticky_edges = False
    axes.barh(rows, effects, 0.6, ends[:-1], color=colours or None)
    tops = np.arange(len(ends)) - 1.0
    axes.vlines(
        ends, np.maximum(tops, -0.5), np.minimum(tops + 1, len(rows) - 0.5), palette.MUTED, lw=0.6
    )
    axes.margins(x=0.12)
    return ends
