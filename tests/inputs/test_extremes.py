"""Degenerate and very large problems, and the limits."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from sparx_widgets import LimitError, SparxError, SparxWidget, explain
from tests.builders import classifier, fit, random_network, regressor
from tests.inputs.people import QUICK, people, shown, trained
from tests.screen import payload


def degenerate(name):
    sizes = {"no hidden layer": [3, 3], "one neuron": [3, 1, 1], "one input": [1, 4, 1]}
    model, X = random_network(np.random.default_rng(0), sizes.get(name, [3, 6, 5, 3]))
    if name == "dead layer":
        model.intercepts_[0] -= 1e3
    elif name == "duplicates":
        model.coefs_[0][:], model.intercepts_[0][:] = model.coefs_[0][:, :1], 0.5
    elif name == "all zero":
        model.coefs_, model.intercepts_ = (
            [0 * a for a in p] for p in (model.coefs_, model.intercepts_)
        )
    elif name == "saturated":
        model.coefs_[-1] *= 1e5
    elif name == "constant column":
        X[:, 0] = 0.1
    elif name in ("huge values", "tiny values"):
        X *= 1e9 if name == "huge values" else 1e-9
    rows = {"one row": [0], "two rows": [0, 1], "equal rows": [0] * 60}
    return model, X[rows.get(name, slice(None))]


@pytest.mark.parametrize("method", ["refined", "paper"])
@pytest.mark.parametrize(
    "name",
    [
        *("no hidden layer", "one neuron", "one input", "dead layer", "duplicates", "all zero"),
        *("saturated", "constant column", "one row", "two rows", "equal rows"),
        *("huge values", "tiny values"),
    ],
)
def test_degenerate_problems_get_a_sensible_explanation(name, method):
    model, X = degenerate(name)
    local = shown(model, X[0], X, model.predict_proba(X[:1]), method=method, clusters=3)
    overall = shown(model, data=X, method=method, clusters=None if len(X) < 3 else 3)
    assert local.network.widths == tuple(min(3, width) for width in local.original.widths)
    for explanation in (local, overall):
        assert np.isfinite(np.hstack([*vars(explanation.faithfulness).values()])).all()
    if method == "refined":
        assert_allclose(local.graph_output, local.model_output, atol=0.005)


def test_more_clusters_than_neurons_is_the_network_itself():
    model, X = degenerate("plain")
    assert shown(model, X[0], X, clusters=50).network.widths == (6, 5)


def test_784_inputs_and_100_classes_show_the_strongest_few():
    rng = np.random.default_rng(0)
    X = rng.random((300, 784))
    model = fit(classifier(32, max_iter=2), X, np.arange(300) % 100)
    widget = SparxWidget(model, X[0], X, clusters=3, samples=1000, view="graph")
    features = payload(widget)["views"]["graph"]["layers"][0]
    assert len(features) <= 12 and features[-1]["label"] == f"{785 - len(features)} other features"
    assert len(payload(widget)["controls"]["targets"]) == 100
    assert_allclose(widget.explanation.graph_output, model.predict_proba(X[:1])[0], atol=0.005)


def test_five_layers_of_500_neurons():
    model, X = random_network(np.random.default_rng(0), [10, *[500] * 5, 3])
    explanation = shown(model, X[0], X, model.predict_proba(X[:1]), clusters=100, samples=500)
    assert explanation.faithfulness.complexity == 100**5
    assert explanation.presenter.narrative.graph.drawn.layers[1][-1].label == "84 other arguments"


def test_memory_does_not_grow_with_the_rows():
    model, X = trained()
    peaks = []
    for rows in (50_000, 1_000_000):
        table = X.sample(rows, replace=True, random_state=0)
        tracemalloc.start()
        explanation = explain(model, data=table, clusters=2, method="paper")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert "a random 10,000 of the 1,000,000 rows" in explanation.text()
    assert peaks[1] < 1.2 * peaks[0]


def deep(layers, width):
    return nn.Sequential(nn.Linear(2, width), *[nn.Tanh(), nn.Linear(width, width)] * layers)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: explain(deep(17, 2), [0, 0]), "17 hidden layers is beyond the limit of 16"),
        (
            lambda: explain(
                nn.Sequential(nn.Linear(2, 5000), nn.ReLU(), nn.Linear(5000, 2)), [0, 0]
            ),
            "5,000 neurons",
        ),
        (lambda: explain(nn.Linear(5000, 2), np.zeros(5000)), "5,000 inputs"),
        (
            lambda: explain(nn.Linear(2, 2), data=np.broadcast_to(0.0, (10**6, 10**5))),
            "100,000 inputs",
        ),
        (lambda: explain(nn.Linear(2, 1001), [0, 0]), "1,001 outputs"),
        (lambda: explain(deep(1, 2), [0, 0], samples=10**9), "samples"),
        (lambda: explain(deep(5, 500), [0, 0], samples=10**5), "fewer samples"),
    ],
)
def test_limits(call, message):
    with pytest.raises(LimitError, match=message):
        call()


def test_the_same_call_gives_the_same_text_in_a_new_process():
    code = (
        "from tests.inputs.people import *; model, X = trained();"
        "print(ascii(explain(model, X.iloc[0], X, **QUICK).text()))"
    )
    model, X = trained()
    text = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert text == ascii(explain(model, X.iloc[0], X, **QUICK).text())
    assert text != ascii(explain(model, X.iloc[0], X, seed=1, **QUICK).text())


def test_a_dropped_column_never_reaches_the_screen():
    model, _ = trained()
    X = pd.concat([people()[0]] * 2)
    assert "person-" not in str(SparxWidget(model, X.iloc[0], X, **QUICK).get_state())


@pytest.mark.parametrize("dtype", ["uint8", "Int8"])
@pytest.mark.parametrize("bare", [True, False])
def test_a_value_beyond_the_datas_integer_type_is_not_wrapped(dtype, bare):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (200, 2)), columns=["a", "b"])
    network = classifier(8) if bare else make_pipeline(StandardScaler(), classifier(8))
    model, x = fit(network, X, X["a"] > X["b"]), {"a": 260, "b": -3}
    explanation = explain(model, x, X.astype(dtype), clusters=2, method="paper", samples=100)
    assert_allclose(explanation.model_output, model.predict_proba(pd.DataFrame([x]))[0], atol=1e-12)


def test_a_large_misread_network_is_refused_for_rows_late_in_the_table():
    torch.manual_seed(0)
    layers = [nn.Linear(4, 600), nn.Hardtanh(0, 100), nn.Linear(600, 600), nn.Linear(600, 600)]
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[150:165] *= 1000
    with pytest.raises(SparxError, match="outputs differ"):
        explain(nn.Sequential(*layers, nn.ReLU(), nn.Linear(600, 2)), data=X, method="refined")


def test_probabilities_that_barely_vary_are_still_followed():
    model, X = random_network(np.random.default_rng(0), [4, 30, 3], "tanh")
    model.coefs_ = [weights / 25 for weights in model.coefs_]
    assert model.predict_proba(X).std(0).max() < 2e-3
    assert explain(model, data=X, clusters=3).faithfulness.explained > 0.95


def test_a_target_transformer_may_work_in_place():
    X = np.random.default_rng(0).normal(size=(100, 3))
    wrapped = TransformedTargetRegressor(regressor(5), transformer=StandardScaler(copy=False))
    model = fit(wrapped, X, 10 * X[:, 0] + 3)
    assert_allclose(explain(model, X[0], clusters=2).model_output, model.predict(X[:1]))
