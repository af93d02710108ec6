"""Every number that is called the model's is what the user's own call gives."""

import io
import threading

import numpy as np
import pytest
import skorch
import torch
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn
from torch.nn.utils import parametrizations, prune

from benchmarks.shapley import exact
from sparx_widgets import Explainer, ModelError, SparxWidget, explain, explain_relevance, load
from tests.builders import fit
from tests.inputs.people import QUICK
from tests.screen import payload

ROWS = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
LABELS = (ROWS[:, 0] + ROWS[:, 1] > 0).astype(int)
LEARN = {"max_iter": 30, "learning_rate_init": 0.02, "random_state": 0}


def assigned(x):
    x = x.clone()
    x[x == -999] = 0
    return x


ODDITIES = {
    "assignment": assigned,
    "where": lambda x: torch.where(x < -500, 1.0, x),
    "clamp": lambda x: x.clamp(min=-50),
    "masked_fill": lambda x: x.masked_fill(x.abs() > 500, 0),
    "product": lambda x: x * (x != -999),
    "python": lambda x: assigned(x) if (x == -999).any() else x,
}


class Odd(nn.Module):
    def __init__(self, name="assignment"):
        super().__init__()
        torch.manual_seed(0)
        self.name, self.first, self.last = name, nn.Linear(4, 8), nn.Linear(8, 2)

    def forward(self, x):
        return self.last(self.first(ODDITIES[self.name](x)).relu()).softmax(1)


class Overruled(MLPClassifier):
    def predict_proba(self, X):
        return super().predict_proba(np.where(np.asarray(X) == -999, 0, X))

    def predict(self, X):
        return self.predict_proba(X).argmax(1)


class Cleaning(Pipeline):
    def predict_proba(self, X):
        return super().predict_proba(np.where(np.asarray(X) == -999, 0, X))

    def predict(self, X):
        return self.predict_proba(X).argmax(1)


def copy_of_the_next(rows):
    return np.where(rows == -999, np.roll(rows, -1, axis=1), rows)


def model_and_call(name):
    if name in ODDITIES:
        module = Odd(name)
        return module, lambda rows: module(torch.tensor(rows).float())[:, 1].detach().numpy()
    if name == "skorch":
        model = skorch.NeuralNetClassifier(Odd, classes=[0, 1]).initialize()
        return model, lambda rows: model.predict_proba(np.float32(rows))[:, 1]
    model = {
        "subclass": Overruled([8], **LEARN),
        "pipeline subclass": Cleaning([("network", MLPClassifier([8], **LEARN))]),
        "step": make_pipeline(FunctionTransformer(copy_of_the_next), MLPClassifier([8], **LEARN)),
    }[name]
    fit(model, ROWS, LABELS)
    return model, lambda rows: model.predict_proba(rows)[:, 1]


@pytest.mark.parametrize("where", ["data", "reference", "case", "edit"])
@pytest.mark.parametrize("name", [*ODDITIES, "skorch", "subclass", "pipeline subclass", "step"])
def test_rows_that_the_model_treats_in_its_own_way(name, where):
    model, call = model_and_call(name)
    x, rows = ROWS[0].copy(), ROWS.copy()
    if where in ("data", "reference"):
        rows[550:, 0] = -999
    x[0] = -999 if where in ("case", "edit") else x[0]
    explanation = explain(
        model,
        ROWS[0] if where == "edit" else x,
        rows if where == "data" else ROWS,
        reference=rows if where == "reference" else None,
        target=1,
        **QUICK,
    )
    if where == "edit":
        assert_allclose(explanation.what_if({"x0": -999})["model"]["after"], call(x[None]), 1e-4)
        explanation = explanation.with_options(edits={"x0": -999})
    assert_allclose(explanation.typical, call(rows).mean(), atol=1e-5)
    reasons = explanation.reasons().sort_index()
    assert (abs(reasons.effect - exact(call, x, rows)) <= 2 * reasons.error + 1e-4).all()
    explanation.save(file := io.BytesIO())
    for each in (explanation, load(io.BytesIO(file.getvalue()))):
        assert_allclose(each.model_output[1], call(x[None]), atol=1e-5)


class Capped(MLPRegressor):
    def predict(self, X):
        return np.minimum(super().predict(X), 1.0)


def test_the_layers_are_not_asked_where_they_differ_from_the_model():
    model = fit(Capped(hidden_layer_sizes=[8], **LEARN), ROWS, ROWS[:, 0])
    high = ROWS[ROWS[:, 0].argmax()]
    explanation = explain(model, high, ROWS, **QUICK)
    assert explanation.model_output == [1.0] and "more than its layers" in explanation.warnings[0]
    assert (
        "silence"
        not in payload(SparxWidget(explanation, view="graph"))["views"]["graph"]["topics"]["A"][
            "questions"
        ]
    )
    for refused in (
        lambda: explanation.silence("A"),
        explanation.to_relevance,
        lambda: explain_relevance(model, high),
    ):
        with pytest.raises(ModelError, match="changes what those say"):
            refused()
    (change, *_) = explanation.counterfactuals(to=0.0)
    changed = [change["changes"].get(f"x{i}", value) for i, value in enumerate(high)]
    assert_allclose(change["model_output"], model.predict(np.float32([changed])), atol=1e-5)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.3),
        parametrizations.weight_norm,
        nn.utils.spectral_norm,
        lambda layer: setattr(layer, "lock", threading.Lock()) or layer,
    ],
)
@pytest.mark.parametrize("middle", [nn.ReLU(), nn.LayerNorm(8)])
def test_later_training_does_not_reach_an_explainer(wrap, middle):
    module = nn.Sequential(wrap(nn.Linear(4, 8)), middle, nn.Linear(8, 2))
    module(torch.tensor(ROWS))
    explainer = Explainer(module, ROWS)
    before = explainer.explain(ROWS[0]).reasons()
    with torch.no_grad():
        for weights in module.parameters():
            weights.mul_(-3)
    assert explainer.explain(ROWS[0]).reasons().equals(before)
