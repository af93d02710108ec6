"""The baselines are what they claim to be, and so is the count of planted rules."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import cross_entropy

from benchmarks import hap, rules
from benchmarks.baselines import lime_outputs, lime_unfaithfulness, linear_unfaithfulness
from benchmarks.networks import dense
from sparx_widgets import explain
from tests.builders import random_network


@pytest.fixture
def network():
    torch.manual_seed(0)
    return dense((3, 5, 4, 2)), torch.randn(60, 3), torch.arange(60) % 2


def test_hap_scores_by_the_trace_of_the_exact_hessian(network):
    model, X, y = network
    rows = torch.cat([model[0].weight, model[0].bias[:, None]], dim=1).detach()

    def loss(rows):
        return cross_entropy(model[1:](X @ rows[:, :-1].T + rows[:, -1]), y)

    traces = torch.einsum("ijij->i", torch.autograd.functional.hessian(loss, rows))
    exact = traces / (2 * 4) * rows.square().sum(1)
    assert_allclose(hap.sensitivities(model, X, y, 1500)[0], exact, atol=0.15 * exact.max().item())


def test_the_lowest_neurons_are_pruned_and_stay_so(network):
    model, X, y = network
    scores = [torch.tensor([3.0, 0, 4, 1, 2]), torch.tensor([1.0, 2, 0, 3])]
    cut = hap.pruned(model, scores, 0.4)
    tuned = hap.fine_tuned(cut, X, y, 20)
    assert cross_entropy(tuned(X), y) < cross_entropy(cut(X), y)
    assert tuned[0].weight.any(1).tolist() == [True, False, True, False, True]
    assert tuned[2].weight.any(1).tolist() == [False, True, False, True]
    assert model[0].weight.all()


@pytest.mark.parametrize("discretise", [True, False])
def test_lime_is_scored_on_its_own_linear_model(discretise):
    model, X = random_network(np.random.default_rng(0), [4, 8, 3], "tanh")
    X[:, 0] = X[:, 0] > 0
    explanation = explain(model, X[0], X, clusters=2, method="paper", radius=1.0)
    at_x, found = lime_outputs(explanation, X[:1], discretise=discretise)
    assert_allclose(at_x[0, -1], found.local_pred[0])
    ratio = lime_unfaithfulness(explanation, discretise=discretise) / linear_unfaithfulness(
        explanation
    )
    assert ratio > 1.2 if discretise else 0.9 < ratio < 1.3


def test_a_planted_rule_is_counted_and_a_control_has_none(capsys):
    rules.main(["--quick", "--only", "loans", "--seeds", "0"])
    printed = capsys.readouterr().out
    assert "| subgroup | 1 | 1 | 1 | 1 | 1 | 0 | 0 |" in printed
    assert "| none | 1 | 0 | 0 | 0 | 0 | 0 |" in printed
