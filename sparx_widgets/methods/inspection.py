"""The real model from close by: one feature varied, or the cases that excite some neurons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.schema import Case, Feature
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.neurons.network import Network

_POINTS = 17
"""How many values of a number a chart has."""
_LEVELS = 8
"""How many common levels of a category it has."""
_REACH = 2.5
"""How many standard deviations it reaches to either side of the mean."""
_WORK = 2e8
"""The multiplications to spend on running rows of the data, so that a click is answered at once."""
_FEWEST_ROWS = 200
_MOST_ROWS = 2000
_FEWEST_CASES = 10
"""The cases that excite some neurons most are at least so many."""
_MARKED = 0.4
"""How far those cases must stand out in a feature, for it to be named."""


class Trait(NamedTuple):
    """A feature's mean, or the share of one of its levels, in some cases and in all."""

    position: int
    level: int | None
    theirs: float
    overall: float


@dataclass(frozen=True, eq=False)
class Response:
    """Some codes of one feature, the case's among them, and the model's outputs at each."""

    codes: Array
    outputs: Array


def response(snapshot: Snapshot, case: Case, position: int) -> Response:
    """Run the model as one feature of the case varies."""
    values = some_values(snapshot.schema.features[position], case.codes[position])
    codes = np.tile(case.codes, (len(values), 1))
    codes[:, position] = values
    valid, _, logits = snapshot.run(codes)
    return Response(values[valid], snapshot.predictor.head(logits))


def some_rows(network: Network, count: int, limit: float = _MOST_ROWS) -> slice:
    """Return evenly spaced rows of so many: as many as a click can wait for, up to a limit."""
    most = np.clip(_WORK / network.n_weights, _FEWEST_ROWS, limit)
    return slice(None, None, int(np.ceil(count / most)))


def pushes(model: Network, rows: Array, neurons: Mask, target: int) -> Array:
    """Return how far some first neurons move each row's output, against being at their mean."""
    layers = model.forward(rows)
    held = model.held(layers, 0, neurons, layers[1].mean(0))
    return (model.head(layers[-1]) - model.head(held))[:, target]


def typical_cases(snapshot: Snapshot, codes: Array, scores: Array) -> list[Trait]:
    """Return what most sets the tenth of the rows with the highest scores apart from all."""
    if len(codes) < 2 * _FEWEST_CASES or np.ptp(scores) == 0:
        return []
    top = np.argsort(-scores, kind="stable")[: max(len(codes) // 10, _FEWEST_CASES)]
    found: list[tuple[float, Trait]] = []
    for position, feature in enumerate(snapshot.schema.variables):
        column, own = codes[:, position], []
        levels: list[int | None] = [*feature.common_levels] if feature.levels else [None]
        for level in levels if feature.used and not feature.identifier else []:
            values = column if level is None else (column == level).astype(float)
            if np.isfinite(values[top]).sum() >= _FEWEST_CASES and np.nanstd(values) > 0:
                theirs, overall = float(np.nanmean(values[top])), float(np.nanmean(values))
                gap = (theirs - overall) / float(np.nanstd(values))
                own.append(
                    (abs(gap) if level is None else gap, Trait(position, level, theirs, overall))
                )
        found += sorted(own, key=lambda pair: -pair[0])[:1]
    return [trait for gap, trait in sorted(found, key=lambda pair: -pair[0])[:2] if gap > _MARKED]


def some_values(feature: Feature, own: float) -> Array:
    """Return the codes at which a feature is charted, with the case's ``own`` if that is known."""
    known = [] if np.isnan(own) else [own]
    if feature.kind == "category":
        common = sorted(feature.common_levels, key=lambda level: -feature.frequencies[level])
        return np.unique([*common[:_LEVELS], *known])
    usual = feature.mean + _REACH * feature.spread * np.array([-1, 1])
    ends = [*np.clip(usual, *feature.shown), *known]
    grid = np.linspace(min(ends), max(ends), _POINTS)
    return np.unique([*(grid.round() if feature.integer else grid), *known])
