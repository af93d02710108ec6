"""The search for the subgroups in which some quantity is lowest and highest."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from sparx_widgets import explain
from sparx_widgets.methods.reasons.rules import all_met
from sparx_widgets.methods.subgroups import Subgroups

FEWEST = 40


def search(rows, values):
    """Return the subgroups, after checking that their conditions give their rows and means."""
    snapshot = explain(lambda some: some.size_.to_numpy(), data=rows)._sparsifier.snapshot
    codes = snapshot.data.codes
    found = Subgroups(snapshot, codes, FEWEST).extremes(np.asarray(values, float))
    for each in found:
        assert (all_met(each.conditions, snapshot.schema.features, codes) == each.rows).all()
        assert each.rows.sum() >= FEWEST and each.mean == pytest.approx(values[each.rows].mean())
    return found


def table(rng):
    rows = pd.DataFrame({name: rng.choice(["on", "off"], 2000) for name in "abcde"})
    return rows.assign(size_=rng.integers(2, size=2000))


@pytest.mark.parametrize("seed", range(5))
def test_the_search_comes_near_the_best_of_all_subgroups(seed):
    rng = np.random.default_rng(seed)
    rows = table(rng)
    on = rows.isin(["on", 1]).to_numpy()
    values = on @ rng.normal(size=6) + 3 * on[:, 0] * on[:, 3] + rng.normal(size=2000)
    values -= values.mean()
    means = [
        values[(on[:, columns] == sides).all(1)].mean()
        for columns in combinations(range(6), 3)
        for sides in product([False, True], repeat=3)
    ]
    low, high = search(rows, values)
    assert low.mean <= 0.9 * min(means) and high.mean >= 0.9 * max(means)


def test_a_small_group_in_a_band_is_found_in_noise():
    rng = np.random.default_rng(0)
    rows = table(rng).assign(age=rng.integers(18, 81, 2000))
    planted = (rows.age.between(50, 59) & (rows.c == "on")).to_numpy()
    low = search(rows, rng.normal(size=2000) - 3 * planted)[0]
    assert low.mean < -2.7 and planted[low.rows].mean() > 0.9


def test_a_quantity_that_is_never_below_zero_has_no_lowest_subgroup():
    rows = table(np.random.default_rng(0))
    (high,) = search(rows, (rows.a == "on").to_numpy().astype(float))
    assert len(high.conditions) == 1 and high.mean == 1
    assert search(rows, np.zeros(2000)) == []
