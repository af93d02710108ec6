"""Repairs of models that are hard to train without harm: several heads, and unscaled inputs."""

import copy
import pickle

import numpy as np
import pandas as pd
import torch
from sklearn.neural_network import MLPClassifier
from torch import nn

from sparx_widgets import explain

ROWS = np.random.default_rng(0).normal(size=(1000, 3))
SCORES = 2 * ROWS[:, 0] - 5 * (ROWS[:, 1:] > 0).all(1)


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
