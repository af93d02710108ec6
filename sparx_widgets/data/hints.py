"""What a fitted pipeline remembers about the columns that it was trained on."""

from collections import UserList
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.models.wrappers import PipelineStep

Lineage = list[Hashable | None]
"""For each column at some stage of the pipeline, the user's column that it still is, or None."""


@dataclass
class Hints:
    """What the fitted steps know about each of the user's columns."""

    levels: dict[Hashable, list[Any]] = field(default_factory=dict)
    scales: dict[Hashable, tuple[float, float, float, float]] = field(default_factory=dict)
    """Mean, spread, lowest and highest value."""
    dropped: set[Hashable] = field(default_factory=set)
    placeholders: dict[Hashable, Any] = field(default_factory=dict)
    """The value that an imputer takes for missing."""
    shape: tuple[int, ...] = ()
    """The shape of the picture or the sequence that the columns form, if any."""
    series: tuple[int, list[str]] | None = None
    """The axis and the names of a sequence's variables."""
    texts: set[Hashable] = field(default_factory=set)
    """The columns that a vectoriser reads."""
    codes: set[Hashable] = field(default_factory=set)
    """The columns of numbers that are indices into an embedding, and so are categories."""
    declared: dict[Hashable, list[Any]] = field(default_factory=dict)
    """The columns that the model itself takes for categories, with any levels that it knows."""
    together: dict[str, tuple[Hashable, ...]] = field(default_factory=dict)
    """The columns that the user has joined, by the name of their feature."""

    def fitting(self, table: Mapping[Hashable, pd.Series]) -> "Hints":
        """Return the hints with the model's own levels, for the columns that are written in them.

        A model that was trained on named levels may also be given their codes.
        """
        levels = {}
        for column, known in self.declared.items():
            values = table[column].dropna()
            texts = all(isinstance(each, str) for each in (*known[:1], *values[:1]))
            if known and (texts or values.isin(known).any()):
                levels[column] = known
        return replace(self, levels=levels | self.levels)


def gather_hints(
    steps: Sequence[PipelineStep], columns: Sequence[Hashable], core: KnownColumns
) -> Hints:
    """Follow each column until a step changes its values, and note what that step learned.

    ``core`` is what the model after the steps knows of the columns that reach it.
    """
    hints = Hints()
    lineage = _chain([step for _, step in steps], list(columns), hints)
    if len(lineage) == core.width:
        for position, levels in core.categories.items():
            if lineage[position] is not None:
                hints.declared[lineage[position]] = list(levels)
    return hints


def _chain(steps: Sequence[Any], lineage: Lineage, hints: Hints) -> Lineage:
    for step in steps:
        after = _follow(step, lineage, hints)
        if step is not steps[-1] and not after:
            _categories_by_name(steps[steps.index(step) + 1 :], lineage, hints)
            return []
        lineage = after
    return lineage


def _categories_by_name(steps: Sequence[Any], lineage: Lineage, hints: Hints) -> None:
    """Collect levels from the steps after one whose effect on the columns is unknown.

    Only an encoder's levels are trusted there, and only for a column that has kept its name.
    """
    for step in steps:
        later = Hints()
        names = getattr(step, "feature_names_in_", [])
        _follow(step, [name if name in lineage else None for name in names], later)
        for column, levels in later.levels.items():
            if any(isinstance(level, str) for level in levels):
                hints.levels.setdefault(column, levels)


def _follow(step: Any, lineage: Lineage, hints: Hints) -> Lineage:
    """Return the lineage of the step's output, or an empty one if it changes the values."""
    if step is None or step == "passthrough" or getattr(step, "func", ...) is None:
        return lineage
    if hasattr(step, "steps"):
        return _chain([inner for _, inner in step.steps], lineage, hints)
    if hasattr(step, "transformer_list"):
        for _, inner in step.transformer_list:
            _follow(inner, lineage, hints)
        return []
    if hasattr(step, "build_analyzer"):
        hints.texts |= set(lineage)
    if getattr(step, "n_features_in_", None) != len(lineage):
        return []
    if hasattr(step, "transformers_"):
        return _split(step, lineage, hints)
    if hasattr(step, "get_support"):
        return [lineage[i] for i in step.get_support(indices=True)]
    if hasattr(step, "add_indicator"):
        hints.placeholders.update(dict.fromkeys(lineage, step.missing_values))
        extra = len(step.get_feature_names_out()) - len(lineage)
        return [*lineage, *[None] * extra] if extra >= 0 else []
    for column, levels in zip(lineage, getattr(step, "categories_", []), strict=False):
        hints.levels.setdefault(column, list(levels))
    for column, scale in zip(lineage, _scales(step), strict=False):
        hints.scales.setdefault(column, scale)
    return []


def _split(step: Any, lineage: Lineage, hints: Hints) -> Lineage:
    names = getattr(step, "feature_names_in_", None)
    positions = pd.Series(range(len(lineage)), index=names)
    after: Lineage = []
    unused = set(lineage)
    for name, inner, chosen in step.transformers_:
        width = step.output_indices_[name].stop - step.output_indices_[name].start
        if width == 0:
            continue
        # scikit-learn 1.5 and 1.6 warn whoever reads their list of the remaining columns.
        chosen = chosen.data if isinstance(chosen, UserList) else chosen
        keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.ravel(chosen)
        by_name = any(isinstance(key, str) for key in keys)
        picked = np.ravel(positions.loc[chosen] if by_name else positions.to_numpy()[chosen])
        part = [lineage[i] for i in picked]
        unused -= set(part)
        out = _follow(inner, part, hints)
        after += out if len(out) == width else [None] * width
    hints.dropped |= unused
    return after


def _normal_width(step: Any) -> float:
    """Return how many standard deviations a RobustScaler's quantiles would span in normal data."""
    if getattr(step, "unit_variance", False):
        return 1.0
    quantiles = np.clip(getattr(step, "quantile_range", (25, 75)), 0.5, 99.5) / 100
    return float(np.ptp(ndtri(quantiles)))


def _scales(step: Any) -> list[tuple[float, float, float, float]]:
    def learned(name: str) -> Any:
        return getattr(step, name, None)

    low, high = -np.inf, np.inf
    if learned("var_") is not None:
        mean, spread = step.mean_, np.sqrt(step.var_)
    elif learned("center_") is not None and learned("scale_") is not None:
        mean, spread = step.center_, step.scale_ / _normal_width(step)
    elif learned("quantiles_") is not None:
        marks = step.quantiles_
        mean, spread, low, high = marks.mean(0), marks.std(0), marks[0], marks[-1]
    else:
        if learned("data_min_") is not None:
            low, high = step.data_min_, step.data_max_
        elif learned("max_abs_") is not None:
            low, high = -step.max_abs_, step.max_abs_
        elif learned("bin_edges_") is not None:
            low, high = np.array([(edges[0], edges[-1]) for edges in step.bin_edges_]).T
        else:
            return []
        with np.errstate(invalid="ignore"):
            mean, spread = (low + high) / 2, (high - low) / 4
    rows = np.column_stack(np.broadcast_arrays(mean, spread, low, high))
    return [
        (m, s, lo, hi) if np.isfinite(m + s) else (0, 0, -np.inf, np.inf)
        for m, s, lo, hi in rows.tolist()
    ]
