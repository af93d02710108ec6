"""One object reads the model and its data once, and keeps them as they were."""

import gc
import threading
import tracemalloc

import keras
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from torch import nn

import sparx_widgets as sx
from sparx_widgets import Explainer, SparxError, SparxWidget
from tests.builders import classifier, fit, iris, random_network
from tests.inputs.people import QUICK, labels, people, trained


@pytest.mark.parametrize("with_data", [True, False])
def test_the_functions_give_the_same_whatever_was_explained_before(with_data):
    model, X = trained()
    data = X if with_data else None
    explainer, usual = Explainer(model, data, seed=3), X.iloc[0].to_dict()
    odd = [{"city": "Quito"}, {"age": 140.5}, {"age": None}, {"income": -5.0}]
    for x in [*(usual | change for change in odd), usual]:
        alone = sx.explain(model, x, data, seed=3, **QUICK)
        assert explainer.explain(x, **QUICK).text() == alone.text()
        assert SparxWidget(explainer, x, **QUICK).explanation.text() == alone.text()
        assert_allclose(alone.model_output, model.predict_proba(pd.DataFrame([x]))[0])
    assert explainer.relevance(usual).text() == sx.explain_relevance(model, usual, data).text()
    assert (
        sx.RelevanceWidget(explainer, usual).explanation.score == explainer.relevance(usual).score
    )
    assert explainer.explain_many(X[:2], progress=False, **QUICK)[0].text() == alone.text()


def test_a_new_case_runs_no_row_of_the_data_through_the_pipeline_again():
    counts = []
    X, y = people()
    count = FunctionTransformer(lambda rows: counts.append(len(rows)) or rows / 50)
    model, X = trained(count, X=X[["age"]], y=y)
    explainer = Explainer(model, X)
    counts.clear()
    explainer.relevance({"age": 99})
    assert set(counts) == {1}


def scikit_learn(X):
    model = fit(make_pipeline(StandardScaler(), classifier(5)), X, X[:, 0] > 0)
    return model, lambda: (model[0].fit(X * 9), model[1].coefs_[0].fill(1))


def torch_module(X):
    model = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2))
    return model, lambda: model[0].weight.data.fill_(1)


def keras_model(X):
    layers = [keras.layers.Dense(5, "tanh"), keras.layers.Dense(2, "softmax")]
    model = keras.Sequential([keras.Input((3,)), *layers])
    return model, lambda: model.set_weights([w * 0 + 1 for w in model.get_weights()])


@pytest.mark.parametrize("with_data", [True, False])
@pytest.mark.parametrize("build", [scikit_learn, torch_module, keras_model])
def test_later_changes_to_the_model_data_and_names_do_not_reach_it(build, with_data):
    X = np.random.default_rng(0).normal(size=(80, 3))
    (model, spoil), x, names = build(X), X[0].copy(), ["a", "b", "c"]
    data = pd.DataFrame(X, copy=False) if with_data else None
    expected = sx.explain(model, x, data, feature_names=names, **QUICK)
    explainer = Explainer(model, data, feature_names=names)
    spoil()
    X *= -3
    names.reverse()
    found = explainer.explain(x, **QUICK)
    assert found.text() == expected.text() != sx.explain(model, x, data, **QUICK).text()
    assert found.what_if({"a": 2}) == expected.what_if({"a": 2})


def test_one_step_that_cannot_be_copied_does_not_expose_the_others():
    model, X, y = iris()
    locked = FunctionTransformer()
    model = fit(make_pipeline(locked, *(clone(step) for step in model)), X, y)
    locked.lock = threading.Lock()
    explainer, expected = Explainer(model, X), model.predict_proba(X[:1])[0]
    model[1].fit(X * 9)
    assert_allclose(explainer.explain(X[:1], **QUICK).model_output, expected)


def test_a_case_on_which_the_model_was_misread_is_traced():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(2, 8), nn.Hardtanh(0, 100), nn.Linear(8, 2))
    explainer = Explainer(model, np.random.default_rng(0).normal(size=(50, 2)))
    with pytest.raises(SparxError, match="outputs differ"):
        explainer.explain([-5000, 5000], method="refined")
    far, true = explainer.explain([-5000, 5000]), model(torch.tensor([-5e3, 5e3])).detach()
    assert far.method == "traced"
    assert_allclose(far.original.logits(far.encoded)[0], true, 1e-5)
    assert explainer.explain([1, 1], **QUICK).scope == "local"


def test_an_input_that_only_the_case_moves_belongs_to_its_feature():
    X, y = people()
    X = X[["age", "income"]].astype(float)
    model, _ = trained(
        SimpleImputer(add_indicator=True), X=X.mask(X.index.to_series() < 9, axis=0), y=y
    )
    found = Explainer(model, X).relevance({"age": None, "income": 9.0})
    own = found.relevance[0][[0, 2]].sum()
    assert found.to_frame("features")["effect"].filter(like="age").item() == pytest.approx(own)


def test_a_named_case_names_the_columns_of_an_array():
    model, X = random_network(np.random.default_rng(0), [2, 4, 1])
    explainer = Explainer(model, X)
    assert labels(explainer.explain({"a": 1, "b": 2}, **QUICK)) == ["a = 1", "b = 2"]
    assert labels(explainer.explain([1, 2], **QUICK)) == ["x0 = 1", "x1 = 2"]


def test_bad_input_is_refused_when_it_is_given():
    model, X, y = iris()
    with pytest.raises(SparxError, match="data lacks the column"):
        Explainer(model, X.iloc[:, 1:])
    with pytest.raises(SparxError, match="not fitted"):
        Explainer(classifier(3))
    with pytest.raises(SparxError, match="'data', 'labels' cannot change"):
        SparxWidget(Explainer(model, X), X[:1], X, labels=y)
    with pytest.raises(TypeError, match="seed"):
        Explainer(model, X).explain_many(X[:2], seed=1)


def test_a_reused_buffer_changes_no_explanation_of_many():
    model, X = random_network(np.random.default_rng(0), [3, 8, 1])
    rows, expected = X[:2].copy(), model.predict_proba(X[:1])[0]
    many = sx.explain_many(model, rows, X, progress=False, **QUICK)
    rows *= -1
    model.coefs_[0] *= -1
    assert_allclose(many[0].with_options(clusters=3).model_output, expected)


def test_many_rows_share_the_network_and_the_data():
    """Rows come back from workers with their own copies, so that is the harder case."""
    model, X = random_network(np.random.default_rng(0), [20, 700, 700, 3])
    explainer = Explainer(model, X)
    options = {"n_jobs": 2, "progress": False, "method": "paper", **QUICK}
    explainer.explain_many(X[:1], **options)[0].text()
    tracemalloc.start()
    many = explainer.explain_many(X[:4], **options)
    assert all(each.text() for each in many)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held / len(many) < 500_000
