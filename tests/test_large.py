"""The ways in which large problems are kept quick and small still give the right numbers."""

import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from benchmarks.shapley import exact
from sparx_widgets import Explainer, explain, limits
from sparx_widgets.methods.reasons.kernel_shap import KernelShap, draw_subsets
from sparx_widgets.methods.sparx.refine import fit as refined
from sparx_widgets.models.calling import counting_products
from sparx_widgets.neurons import mlp
from tests.builders import classifier, fit


def game(rng, players):
    into, out = rng.normal(size=(players, 5)), rng.normal(size=5)
    return lambda members: np.tanh(np.asarray(members, float) @ into) @ out


def regressed(worth, subsets):
    ends = worth(np.array([[True], [False]]).repeat(subsets.shape[1], 1))
    gaps = (worth(subsets) - worth(~subsets))[None]
    values, errors = KernelShap(subsets).estimate(gaps, ends[:1] - ends[1:])
    return values[0], errors[0]


def test_the_regression_is_exact_when_each_size_of_subset_is_equally_common():
    worth, players = game(np.random.default_rng(0), 4), 4
    every = np.array(list(itertools.product([False, True], repeat=players))[1:-1])
    subsets = every.repeat(np.where(every.sum(1) == 2, 2, 3), 0)
    true = exact(worth, np.ones(players), np.zeros((1, players)))
    assert_allclose(regressed(worth, subsets)[0], true, atol=1e-9)


def test_the_regressions_errors_cover_the_exact_values():
    rng, covered = np.random.default_rng(0), []
    for _ in range(30):
        worth = game(rng, 10)
        values, errors = regressed(worth, draw_subsets(10, 130, rng))
        true = exact(worth, np.ones(10), np.zeros((1, 10)))
        assert values.sum() == pytest.approx(true.sum())
        covered += list(abs(values - true) <= errors)
    assert 0.9 < np.mean(covered) < 1


def test_a_graph_of_the_likely_classes_is_about_as_faithful_as_one_of_all(monkeypatch):
    rng = np.random.default_rng(0)
    X, directions = rng.normal(size=(1500, 6)), rng.normal(size=(3, 40))
    y = (X[:, :3] @ (directions / np.linalg.norm(directions, axis=0))).argmax(1)
    model = fit(classifier(16, learning_rate_init=0.02), X, y)
    every = explain(model, X[0], X, clusters=5, samples=1500, method="refined").faithfulness
    monkeypatch.setattr(refined, "MOST_CLASSES", 32)
    few = explain(model, X[0], X, clusters=5, samples=1500, method="refined")
    assert_allclose(few.graph_output, model.predict_proba(X[:1])[0], atol=0.005)
    assert few.faithfulness != every and few.faithfulness.agreement > every.agreement - 0.1


@pytest.mark.parametrize("library", ["torch", "sklearn"])
def test_a_huge_network_has_the_same_reasons_and_is_safe_from_later_training(monkeypatch, library):
    X = np.random.default_rng(0).normal(size=(60, 4)).astype("float32")
    torch.manual_seed(0)
    if library == "torch":
        model = nn.Sequential(nn.Linear(4, 9), nn.ReLU(), nn.Linear(9, 2), nn.Softmax(1))
        weights = model[0].weight.detach().numpy()
    else:
        model = fit(classifier(9), X, X[:, 0] > 0)
        weights = model.coefs_[0]
    usual = explain(model, X[0], X).reasons()
    monkeypatch.setattr(mlp, "_HUGE", 0)
    explainer = Explainer(model, X)
    weights *= -1
    assert_allclose(explainer.explain(X[0]).reasons(), usual, atol=1e-5)


def test_fewer_rows_of_a_wide_table_are_used_and_the_story_says_so(monkeypatch):
    X = np.random.default_rng(0).normal(size=(400, 5))
    monkeypatch.setattr(limits, "CELLS", 5 * 150)
    said = explain(fit(classifier(4), X, X[:, 0] > 0), X[0], X, clusters=2, samples=100).text()
    assert "150" in said and "400" in said


def test_the_cost_of_a_function_is_counted_from_its_layers():
    model = nn.Sequential(nn.Conv1d(2, 3, 4), nn.Flatten(), nn.Linear(3 * 7, 5))
    with counting_products() as counts:
        model(torch.zeros(1, 2, 10))
    model(torch.zeros(1, 2, 10))
    assert counts == [3 * 7 * 2 * 4, 21 * 5]
