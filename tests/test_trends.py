"""The word for a trend agrees with its chart."""

import numpy as np
import pytest

from sparx_widgets.data.schema import Feature
from sparx_widgets.methods.reasons.trends import trend_of

COURSES = {
    "rises": [
        lambda x: x,
        lambda x: np.tanh(4 * x),
        lambda x: np.maximum(x - 1, 0),
        lambda x: np.tanh(4 * x) - 0.45 * x * (x < 0),
    ],
    "falls": [lambda x: -x, lambda x: np.exp(-x), lambda x: -np.tanh(3 * x) + 0.4 * x * (x > 0)],
    "u_shaped": [lambda x: x**2, lambda x: abs(x - 0.2)],
    "peaks": [lambda x: -(x**2), lambda x: np.exp(-2 * x**2)],
    "none": [lambda x: 0 * x, lambda x: np.sin(4 * x)],
}


def shape_of(x, effects):
    return trend_of(Feature("x", "number"), x, effects, np.ones(len(x))).shape


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", COURSES)
def test_each_course_has_its_word(shape, seed):
    rng = np.random.default_rng(seed)
    for course in COURSES[shape]:
        x = rng.normal(size=500)
        assert shape_of(x, course(x) + rng.normal(size=500) / 10) == shape


@pytest.mark.parametrize("seed", range(5))
def test_a_steady_fall_is_seen_through_what_other_features_do_to_it(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=500)
    assert shape_of(x, -x * rng.exponential(size=500) ** 2) == "falls"


def test_no_band_is_one_rows_own():
    x = np.r_[np.zeros(200), np.ones(100), 987.0]
    assert trend_of(Feature("x", "number"), x, x, np.ones(301)).values.max() < 20


@pytest.mark.parametrize("seed", range(5))
def test_a_rise_in_the_last_band_is_seen_although_few_rows_weigh_much_there(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=500)
    effects, weights = np.exp(3 * x) * rng.exponential(size=500), rng.pareto(1, 500) + 1
    assert trend_of(Feature("x", "number"), x, effects, weights).shape == "rises"
