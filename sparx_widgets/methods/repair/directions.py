"""Vary one feature of many rows from low to high, and see which way the output goes."""

from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.curves import nearest_places
from sparx_widgets.data.schema import Feature
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.repair.rejections import Direction, shuffled
from sparx_widgets.methods.repair.tables import TableCases
from sparx_widgets.threads import one_thread

NOTICED = 0.01
"""A move in the wrong direction counts if it is larger than this, in probability."""
_MEASURED_VALUES = 21
"""A feature is measured at so many quantiles, and near as many evenly spaced values."""
_MOST_ROWS = 500
_FEWEST_ROWS = 100
_FEWEST_CASES = 20
"""A smaller table gets no share of cases on its charts."""
_WORK = 2e8
"""The multiplications to spend on one measurement, so that a click is answered at once."""
_TRAINED_VALUES = 8
"""How many values each row is trained on."""


class Reversals(NamedTuple):
    """How some rows' outputs move as one feature goes from its lowest value to its highest."""

    falls: Array
    """For each row, the most that it loses between any lower value and any higher one."""
    rises: Array

    def share_against(self, sign: int, unit: float) -> float:
        """Return the share of the rows that go noticeably against a direction somewhere."""
        return float(((self.falls if sign > 0 else self.rises) > NOTICED * unit).mean())

    @property
    def trend(self) -> int:
        """The direction in which the rows move further."""
        return 1 if self.rises.sum() >= self.falls.sum() else -1


def _level_order(feature: Feature) -> tuple[int, ...]:
    """Return the place of each level if they have an order, with True above False."""
    places = {"False": 0, "True": 1}
    if {"False", "True"} <= set(feature.levels):
        return tuple(places.get(level, -1) for level in feature.levels)
    return feature.ranks


def has_order(feature: Feature) -> bool:
    """Whether a feature can be higher or lower."""
    return feature.kind == "number" or (feature.kind == "category" and bool(_level_order(feature)))


def can_rise(snapshot: Snapshot, position: int) -> bool:
    """Whether a feature has an order, and at least two values in the data."""
    assert snapshot.data is not None
    feature = snapshot.data.encoder.codebook.features[position]
    if not has_order(feature):
        return False
    places = places_of(feature, snapshot.data.codes[:, position])
    return bool(np.fmax.reduce(places) > np.fmin.reduce(places))


def places_of(feature: Feature, codes: Array) -> Array:
    """Return numbers that are in the order of some codes, with NaN for those that have none."""
    if feature.kind != "category":
        return codes
    places = np.array(_level_order(feature), float)[codes.astype(int)]
    return np.where(places < 0, np.nan, places)


def _sorted_values(cases: TableCases, position: int) -> tuple[Indices, Array]:
    """Return the rows of the data that have a value, from low to high, and those values."""
    mixes = cases.mixes
    values = places_of(mixes.features[position], mixes.mixer.codes[:, position])
    order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
    return mixes.first_case + order, values[order]


def reversals(cases: TableCases, position: int, target: int) -> Reversals:
    """Run the model on some of the cases, with values of a feature from the data's whole range."""
    rows, values = _sorted_values(cases, position)
    shares = np.linspace(0, 1, _MEASURED_VALUES)
    # Quantiles alone would leave a wide gap in a long tail.
    wanted = np.r_[np.quantile(values, shares), values[0] + shares * (values[-1] - values[0])]
    picks = nearest_places(values, wanted)
    picks = picks[np.unique(values[picks], return_index=True)[1]]
    predictor = cases.mixes.predictor
    count = int(np.clip(_WORK / (predictor.cost * len(picks)), _FEWEST_ROWS, _MOST_ROWS))
    some = cases.take(np.arange(min(count, len(cases))))
    logits = some.varied(position, np.tile(rows[picks], (len(some), 1))).logits()
    outputs = predictor.head(logits)[:, target].reshape(len(some), -1)
    falls = np.fmax.accumulate(outputs, axis=1) - outputs
    rises = outputs - np.fmin.accumulate(outputs, axis=1)
    return Reversals(*(np.nan_to_num(each).max(1) for each in (falls, rises)))


@one_thread()
def own_direction(
    snapshot: Snapshot, position: int, target: int, seed: int
) -> tuple[Direction, float, float] | None:
    """Return the way that a feature mostly goes, the share of cases against it, and the unit.

    It is measured on the rows that a repair is measured on, so that the two give the same share.
    """
    data, schema = snapshot.data, snapshot.schema
    if data is None or schema.medium != "columns" or len(data.codes) < _FEWEST_CASES:
        return None
    cases, head = TableCases.of_data(snapshot), snapshot.predictor.head
    if position not in cases.mixes.mixer.players or not can_rise(cases.snapshot, position):
        return None
    order, cut, _ = shuffled(len(cases), seed)
    unseen = order[: cut or None]
    found = reversals(cases.take(unseen), position, target)
    unit = head.unit(head(data.logits(snapshot.predictor))[unseen, target])
    if not found.share_against(-found.trend, unit):
        return None
    return Direction(position, found.trend, target), found.share_against(found.trend, unit), unit


def training_curves(
    cases: TableCases, position: int, count: int, rng: np.random.Generator
) -> Array:
    """Return curves × values × inputs: encoded rows whose feature takes random, rising values."""
    rows, values = _sorted_values(cases, position)
    shape = count, _TRAINED_VALUES
    # Some draws fall beyond the range, so that its two ends are often among the values.
    by_value = values[0] + rng.uniform(-0.1, 1.1, shape) * (values[-1] - values[0])
    by_rank = rng.integers(len(values), size=shape)
    picks = np.where(rng.random(shape) < 0.5, by_rank, nearest_places(values, by_value))
    # No real row comes twice, so in a small table most curves are those of mixed rows.
    real = min(len(cases), count // 2)
    some = cases.drawn(real, count - real, rng)
    curves = some.varied(position, rows[np.sort(picks, axis=1)])
    encoded = curves.inputs().reshape(*shape, -1)
    return encoded[np.isfinite(encoded).all((1, 2))]
