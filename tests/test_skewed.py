"""Outputs that a few rows carry: rare events, and amounts with heavy tails."""

from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import coverage, skewed
from benchmarks.shapley import exact
from sparx_widgets import Explainer, explain, limits
from sparx_widgets.sampling import Sampler, chances_by

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
MAKERS = {
    "clusters": partial(skewed.clusters, 0.002, 4000),
    "together": partial(skewed.together, 0.002, 4000),
    "claims": partial(skewed.claims, 2000),
}


@cache
def problem(name):
    X, y = MAKERS[name](np.random.default_rng(0))
    model = skewed.trained(X, y, 0)
    if y.dtype == bool:
        return model, X, True, lambda rows: model.predict_proba(rows)[:, 1]
    return model, X, None, model.predict


@pytest.mark.parametrize("name", MAKERS)
def test_reasons_are_close_to_exact_and_their_errors_cover_that(name):
    model, X, target, predict = problem(name)
    explainer = Explainer(model, X)
    distances, covered = np.transpose(
        [
            skewed.errors_of(explainer.explain(x, target=target).reasons(), exact(predict, x, X))
            for x in X[:12]
        ]
    )
    assert np.median(distances) < 0.06 and distances.max() < 0.15 and covered.mean() >= 0.9


def test_mean_sizes_count_the_rare_cases_in_tables_flows_and_shap():
    model, X, target, _ = problem("clusters")
    explanation = explain(model, data=X[:2500], target=target)
    reasons = explanation.reasons().sort_index()
    assert skewed.errors_of(reasons, skewed.true_sizes(model, X[:2500]))[0] < 0.1
    assert_allclose(explanation.flows().sum(axis=1).sort_index(), reasons.effect)
    assert_allclose(abs(explanation.to_shap().values).mean(0), reasons.effect, rtol=0.1)


@pytest.mark.parametrize("given", ["data", "reference"])
def test_the_rare_rows_of_a_long_table_are_all_found(given, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 500)
    model, X, target, predict = problem("clusters")
    explanation = explain(model, X[1], **{"data": X[:100], given: X}, target=target)
    assert explanation.typical == pytest.approx(predict(X).mean(), rel=0.02)
    assert skewed.errors_of(explanation.reasons(), exact(predict, X[1], X))[0] < 0.1


def test_rare_rows_with_far_values_stay_in_the_data():
    rng = np.random.default_rng(0)
    X, fraud = rng.uniform([5, 0], [100, 24], (2000, 2)), np.arange(2000) < 60
    X[fraud, 0] = rng.uniform(3000, 9000, 60)
    model = skewed.trained(X / [1000, 10], fraud, 0)
    explanation = explain(model, data=X / [1000, 10])
    assert explanation.typical == pytest.approx(0.03, abs=0.002)
    assert explanation.reasons().index[0] == "x0"


@pytest.mark.parametrize("seed", range(3))
def test_weighted_draws_are_right_on_average(seed):
    rng = np.random.default_rng(seed)
    values, shares = rng.pareto(1, 50), rng.dirichlet(np.ones(50))
    sampler = Sampler(rng.permutation(50), shares, chances_by(values[None], shares))
    drawn = sampler.draw((2000, 8), rng)
    assert (values * sampler.weights)[drawn].mean() == pytest.approx(shares @ values, rel=0.02)
    picks = [sampler.distinct(10, rng) for _ in range(2000)]
    assert all(len(set(rows)) == 10 for rows, _ in picks)
    means = [(shares * values)[rows] @ (1 / odds) for rows, odds in picks]
    assert np.mean(means) == pytest.approx(shares @ values, rel=0.02)


@pytest.mark.parametrize("idle", [0, 70])
def test_the_error_covers_an_added_column_beside_a_rare_event(idle):
    found = np.array(
        [coverage.multiples(coverage.beside_a_rare_event(seed, idle)) for seed in range(12)]
    )
    assert found.max() < 3 and (found <= 1).mean() > 0.85


def test_the_error_covers_shared_steps():
    found = coverage.multiples(coverage.wide_traced(0, pairs=2000))
    assert (found <= 1).mean() > 0.9 and found[:5].max() <= 1


def test_the_variance_of_a_stratified_mean_is_that_of_many_draws():
    rng = np.random.default_rng(0)
    values, shares = rng.exponential(size=(1, 50)), np.full(50, 0.02)
    sampler = Sampler(np.argsort(values[0]), shares, chances_by(values, shares))
    means = values[0, sampler.draw((40_000, 8), rng)].mean(1)
    assert_allclose(sampler.variance(values, 8), means.var(), rtol=0.03)
