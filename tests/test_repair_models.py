"""Repairs of models that are hard to train without harm: several heads, unscaled inputs, and
whatever a framework keeps beside the weights.
"""

import copy
import pickle

import keras
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.neural_network import MLPClassifier
from skorch import NeuralNetClassifier
from torch import nn

from sparx_widgets import explain
from tests.builders import classifier, fit

ROWS = np.random.default_rng(0).normal(size=(1000, 3))
SCORES = 2 * ROWS[:, 0] - 5 * (ROWS[:, 1:] > 0).all(1)
LABELS = (SCORES > 0).astype("int64")


def trained(labels):
    network = MLPClassifier((24,), max_iter=400, learning_rate_init=0.02, tol=2e-3, random_state=0)
    return network.fit(ROWS, labels)


class TwoHeads(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 24), nn.ReLU())
        self.verdict, self.score = nn.Linear(24, 2), nn.Linear(24, 1)

    def forward(self, rows):
        hidden = self.body(rows)
        return {"verdict": self.verdict(hidden), "score": self.score(hidden)}


def test_the_other_head_stays_as_it_is():
    torch.manual_seed(0)
    model, rows, scores = TwoHeads(), torch.tensor(ROWS).float(), torch.tensor(SCORES).float()
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(150):
        optimiser.zero_grad()
        verdict, score = model(rows).values()
        loss = nn.functional.cross_entropy(verdict, (scores > 0).long())
        (loss + (score[:, 0] - scores).square().mean()).backward()
        optimiser.step()
    repair = explain(model, data=rows, target="verdict").reject("x1")
    before, after = (each(rows)["score"].detach() for each in (model, repair.model))
    assert repair.succeeded and (after - before).abs().mean() < 0.05 * before.std()
    assert "The head “score” was trained to stay" in repair.summary()


def test_an_unscaled_input_does_not_stop_the_training():
    model, units = copy.deepcopy(trained(SCORES > 0)), np.array([1e4, 1, 1e-3])
    model.coefs_[0] /= units[:, None]
    assert explain(model, data=ROWS * units).reject("x1").succeeded


def test_a_label_is_judged_alone_and_a_feature_once_from_the_original():
    labels = np.c_[SCORES > 0, ROWS[:, 2] > 0].astype(int)
    model = trained(labels)
    first = explain(model, data=ROWS, target=0).reject("x1")
    accuracy = first.compare(ROWS, labels).before["accuracy, all cases"]
    assert accuracy == (model.predict(ROWS) == labels)[:, 0].mean()
    again = first.reject("x1").compare()
    assert again.index.is_unique
    assert again.before["effect of x1"] == first.compare().before["effect of x1"]


def test_an_id_goes_before_a_column_of_that_name_and_a_worded_explanation_pickles():
    rows = pd.DataFrame(ROWS, columns=["R1", "b", "c"])
    explanation = explain(trained(SCORES > 0), rows.iloc[0], rows, clusters=2, samples=150)
    assert "conditions" in explanation.members("R1") and "neurons" in explanation.members("R1")
    assert explanation.text() == pickle.loads(pickle.dumps(explanation)).text()


def use_of_first(predict):
    """Return how far some outputs move when the first column is turned around."""
    rows = ROWS.astype("float32")
    return float(abs(predict(rows) - predict(rows * np.float32([-1, 1, 1]))).mean())


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_warm_start_goes_on_from_the_corrected_weights(early_stopping):
    model = fit(classifier(8, learning_rate_init=0.02, early_stopping=early_stopping), ROWS, LABELS)
    corrected = explain(model, data=ROWS).reject("x0").model
    fit(corrected.set_params(warm_start=True, max_iter=2, learning_rate_init=1e-8), ROWS, LABELS)
    assert use_of_first(corrected.predict_proba) < 0.1 * use_of_first(model.predict_proba)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_corrected_skorch_net_trains_on_from_its_own_weights(method):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 2), nn.Softmax(1))
    rows, options = ROWS.astype("float32"), {"train_split": None, "verbose": 0}
    model = NeuralNetClassifier(module, lr=0.3, max_epochs=8, **options).fit(rows, LABELS)
    corrected = explain(model, data=rows).reject("x0").model
    before, others = corrected.predict_proba(rows), (ROWS[:, 1] > 1).astype("int64")
    getattr(corrected, method)(rows, others, epochs=1)
    assert use_of_first(corrected.predict_proba) < 0.2 * use_of_first(model.predict_proba)
    assert abs(corrected.predict_proba(rows) - before).mean() > 0.05


@pytest.mark.parametrize("traced", [False, True])
def test_the_constraints_of_keras_weights_are_kept(traced):
    keras.utils.set_random_seed(0)
    options = {"kernel_constraint": keras.constraints.MaxNorm(1), "kernel_initializer": "he_normal"}
    first, last = keras.layers.Dense(3, "tanh", **options), keras.layers.Dense(1, "sigmoid")
    rows = keras.Input((3,))
    model = keras.Model(rows, last(first(rows) + rows if traced else first(rows)))
    first.kernel.assign(first.kernel_constraint(first.kernel))
    corrected = explain(model, data=ROWS[:200]).reject("x0").model
    kernel = corrected.layers[1].kernel.numpy()
    assert np.linalg.norm(kernel, axis=0).max() < 1.001
    assert abs(kernel - first.kernel.numpy()).max() > 0.1


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_a_scripted_module_that_has_been_run_is_corrected_and_stays_as_it_is():
    torch.manual_seed(0)
    model = torch.jit.script(nn.Sequential(nn.Linear(3, 6), nn.Tanh(), nn.Linear(6, 1)))

    def called(module):
        return lambda rows: module(torch.tensor(rows)).detach()

    before = use_of_first(called(model))
    corrected = explain(model, data=ROWS[:200], task="regression").reject("x0").model
    assert use_of_first(called(corrected)) < 0.15 * before
    assert use_of_first(called(model)) == before
    assert all(each.grad is None for each in model.parameters())
