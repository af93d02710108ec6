"""Invariants over seeded random pipelines and architectures."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from sparx_widgets import explain
from tests.builders import classifier, fit, regressor
from tests.screen import scores

NUMERIC = [
    lambda: pre.StandardScaler(copy=False),
    pre.MinMaxScaler,
    pre.RobustScaler,
    lambda: pre.SplineTransformer(3, 2),
    lambda: "passthrough",
]
CATEGORICAL = [pre.OneHotEncoder, pre.OrdinalEncoder, lambda: pre.OneHotEncoder(drop="first")]


@pytest.fixture(params=range(16))
def problem(request):
    rng = np.random.default_rng(request.param)
    X, steps = pd.DataFrame(index=range(90)), []
    for name in "abcdefg"[: rng.integers(2, 8)]:
        numeric = rng.random() < 0.6
        X[name] = rng.normal(size=90) * 3 + 2 if numeric else rng.choice(list("uvwx"), 90)
        steps.append((rng.choice(NUMERIC if numeric else CATEGORICAL)(), [name]))
    encode = make_column_transformer(
        *(steps[i] for i in rng.permutation(len(steps))), sparse_threshold=0
    )
    hidden = rng.integers(2, 9, size=rng.integers(0, 4)).tolist()
    options = {
        "activation": str(rng.choice(["relu", "tanh", "logistic", "identity"])),
        "max_iter": 3,
    }
    regression = rng.random() < 0.3
    network = (regressor if regression else classifier)(*hidden, **options)
    y = rng.normal(size=90) if regression else np.arange(90) % rng.integers(2, 5)
    model = fit(make_pipeline(encode, PCA(2) if rng.random() < 0.2 else None, network), X, y)
    settings = {"samples": 100, "method": ["refined", "paper"][request.param % 2]}
    return model, X, settings, model.predict if regression else model.predict_proba


def test_with_no_compression_the_graph_is_the_model(problem):
    model, X, settings, run = problem
    for x in (X.iloc[0], None):
        explanation = explain(model, x, X, compression=0, **settings)
        outputs = explanation.qaf.strengths(model[:-1].transform(X.copy()))[-1]
        assert_allclose(outputs, run(X.copy()).reshape(90, -1), atol=1e-12)
        assert explanation.faithfulness.structural == explanation.faithfulness.intervention == 0


def test_contributions_add_up(problem):
    model, X, settings, _ = problem
    explanation = explain(model, X.iloc[1], X, clusters=2, **settings)
    debate, network = scores(explanation), explanation.network
    values = network.forward(explanation.encoded[None])
    for layer, ids in enumerate(explanation.ids):
        sums = values[layer][0] @ network.weights[layer].T + network.biases[layer]
        drawn = [debate.node(a).base + sum(term.value for term in debate.incoming(a)) for a in ids]
        assert_allclose(drawn, sums, atol=1e-9)
    score = debate.outcome.base + debate.edges[-1].sum()
    output = score if network.head.kind == "regression" else 1 / (1 + np.exp(-score))
    assert_allclose(
        output, explanation.graph_output[explanation.presenter.record.target], atol=1e-9
    )


def test_the_form_and_order_of_a_row_change_nothing_and_nothing_is_changed(problem):
    model, X, settings, _ = problem
    x, rng = X.iloc[2], np.random.default_rng(0)

    def state():
        generators = random.getstate(), np.random.get_state()  # noqa: NPY002
        return pickle.dumps((model, X.to_dict(), x.to_dict(), generators))

    before = state()
    shuffled = rng.permutation(X.columns)
    forms = [(x, X), (x[shuffled].to_dict(), X[shuffled]), (x.tolist(), X.to_numpy())]
    first, *others = (explain(model, row, data, clusters=2, **settings) for row, data in forms)
    for other in others:
        assert other.text() == first.text()
        assert all(map(np.array_equal, other.network.weights, first.network.weights))
    assert state() == before
    with pytest.raises(ValueError, match="read-only"):
        first.original.weights[0][0] = 0
