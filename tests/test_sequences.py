"""Windows of steps × variables get reasons by variable, and by time."""

import io
import itertools
import math

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from sparx_widgets import DataError, OptionError, SparxWidget, explain, load
from sparx_widgets.methods.reasons.times import edges_of
from tests.screen import payload, sent

NAMES = ["heat", "wind", "rain"]
QUICK = {"clusters": 2, "samples": 100}


def windows(*shape):
    return np.random.default_rng(0).normal(size=(60, *shape)).astype("float32")


class Net(nn.Module):
    """A layer that reads sequences, and then a dense one on its mean or its last step."""

    def __init__(self, kind, variables=3, outputs=1, turn=False):
        super().__init__()
        torch.manual_seed(0)
        self.kind, self.turn = kind, turn
        if kind == "attention":
            layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
            self.body = nn.Sequential(nn.Linear(variables, 8), layer)
        elif kind == "Conv1d":
            self.body = nn.Sequential(nn.Conv1d(variables, 8, 3), nn.ReLU())
        else:
            self.body = getattr(nn, kind)(variables, 8, batch_first=True)
        self.out = nn.Linear(8, outputs)

    def forward(self, rows):
        hidden = self.body(rows.transpose(1, 2) if self.turn else rows)
        if isinstance(hidden, tuple):
            return self.out(hidden[0][:, -1])
        return self.out(hidden.mean(2 if self.kind == "Conv1d" else 1))


def shapley_by_variable(predict, x, rows, axis):
    count = x.shape[axis]

    def worth(members):
        kept = np.expand_dims(np.isin(np.arange(count), members), 1 - axis)
        return predict(np.where(kept, x, rows)).mean()

    return [
        sum(
            (worth((*others, own)) - worth(others)) / count / math.comb(count - 1, size)
            for size in range(count)
            for others in itertools.combinations(set(range(count)) - {own}, size)
        )
        for own in range(count)
    ]


@pytest.mark.parametrize(
    ("model", "shape", "axis"),
    [
        (Net("LSTM"), (5, 3), 1),
        (Net("GRU"), (20, 3), 1),
        (Net("attention"), (6, 3), 1),
        (Net("Conv1d"), (3, 7), 0),
        (Net("Conv1d", turn=True), (7, 3), 1),
        (Net("Conv1d"), (3, 3), 0),
        (Net("Conv1d", turn=True), (3, 3), 1),
        (
            nn.Sequential(nn.Flatten(), Net("attention", 12).body[0], nn.Tanh(), Net("GRU").out),
            (4, 3),
            1,
        ),
    ],
)
def test_reasons_are_the_shapley_values_of_the_variables(model, shape, axis):
    rows = windows(*shape)
    explanation = explain(model, rows[0], rows, feature_names=NAMES, **QUICK)

    def predict(mixes):
        return model.eval()(torch.tensor(mixes)).detach().numpy()

    true, reasons = shapley_by_variable(predict, rows[0], rows, axis), explanation.reasons()
    assert np.linalg.norm(reasons["effect"][NAMES] - true) < 0.1 * np.linalg.norm(true)
    assert_allclose(reasons["value"][NAMES], rows[0].mean(1 - axis), atol=1e-6)
    assert_allclose(explanation._record.effects().times.sum(1), reasons["effect"][NAMES])
    assert_allclose(explanation.flows().sum(axis=1), reasons["effect"])
    assert len(explanation.to_frame("features")) == 3


def gusts(rows):
    return rows[:, -3:, 1].sum(1) + rows[:, 0, 0] + rows[:, :, 2].mean(1)


def test_the_words_and_the_strip_say_when_a_variable_matters():
    rows = windows(24, 3)
    x = np.full((24, 3), 2, "float32")
    widget = SparxWidget(gusts, x, rows, feature_names=NAMES)
    picture = payload(widget)["views"]["reasons"]
    assert {row["label"] for row in picture["layers"][0]} == {
        "wind, in the last three steps",
        "heat, in the first two steps",
        "rain, throughout",
    }
    assert "wind, in the last three steps" in widget.explanation.summary()
    strip = picture["source"]["strips"][0]
    assert strip["name"] == "wind" and min(strip["effects"][-3:]) > 0.7
    assert not any(strip["effects"][:-3]) and widget.plot().axes
    # The parts of a model that adds its steps up are known exactly.
    true = np.add.reduceat((x - rows.mean(0))[:, 2] / 24, edges_of(24)[:-1])
    found = np.add.reduceat(widget.explanation._record.effects().times[2], edges_of(24)[:-1])
    assert_allclose(found, true, atol=0.02)


def test_a_sequence_can_be_edited_saved_and_summed_up():
    rows, model = windows(6, 3), Net("GRU", outputs=2)
    options = {"feature_names": NAMES, "task": "classification", **QUICK}
    widget = SparxWidget(model, rows[0], rows, panel="what_if", **options)
    explanation, changed = widget.explanation, rows[:1].copy()
    assert [each["name"] for each in sent(widget, "editor")["fields"]][:2] == [
        "heat, step 1",
        "heat, step 2",
    ]
    changed[0, :, 1], changed[0, :, 2], changed[0, 5, 0] = range(6), 1, 3
    edits = {"wind": list(range(6)), "rain": 1, "heat, step 6": 3}
    true = model(torch.tensor(changed)).softmax(1)[0, explanation.target].item()
    assert explanation.what_if(edits)["model"]["after"] == pytest.approx(true, abs=1e-6)
    with pytest.raises(DataError, match="each of its 6 steps"):
        explanation.what_if({"wind": [1, 2]})
    assert not explanation.counterfactuals(locked=NAMES)
    assert (
        explanation.plot_feature("wind").axes and list(explanation.to_shap().feature_names) == NAMES
    )
    for shown in (
        explanation,
        explanation.with_options(scope="global"),
        explanation.with_options(reference=rows[1]),
    ):
        shown.save(file := io.BytesIO())
        again = load(io.BytesIO(file.getvalue()))
        assert again.text() == shown.text() and again.reasons().equals(shown.reasons())
        strips = (e.presenter.payload(1)["views"]["reasons"]["source"] for e in (again, shown))
        assert next(strips) == next(strips)


def test_preprocessing_of_windows_is_followed():
    rows, model = windows(5, 3), Net("GRU")

    def changes(given):
        return np.diff(given, axis=1)

    explanation = explain(model, rows[0], rows, feature_names=NAMES, preprocess=changes, **QUICK)
    true = shapley_by_variable(
        lambda r: model(torch.tensor(changes(r))).detach().numpy(), rows[0], rows, 1
    )
    assert np.linalg.norm(explanation.reasons()["effect"][NAMES] - true) < 0.1 * np.linalg.norm(
        true
    )
    assert explanation.text()


def test_the_model_tells_a_sequence_from_a_picture():
    rows = windows(8, 8)

    def first(model, **options):
        return explain(model, rows[0], rows, **options)._record.schema.medium

    dense = nn.Sequential(nn.Flatten(), nn.Linear(64, 1))
    assert first(Net("LSTM", 8)) == first(dense, feature_names=list("abcdefgh")) == "sequence"
    assert first(Net("LSTM", 8), shape=(8, 8)) == first(dense) == "pixels"
    assert first(dense, feature_names=range(64)) == "columns"
    with pytest.raises(OptionError, match="8 different names, one for each variable"):
        first(Net("LSTM", 8), feature_names=NAMES)


def test_the_steps_of_a_forecast_are_no_classes():
    rows, model = windows(5, 3), Net("GRU", outputs=4)
    explanation = explain(model, rows[0], rows)
    assert_allclose(explanation.model_output, model(torch.tensor(rows[:1])).detach()[0], atol=1e-6)


def test_a_trend_is_of_the_steps_that_matter_and_a_window_may_be_a_frame():
    def last_wind(rows):
        return rows[:, -1, 1]

    rows = windows(24, 3)
    assert explain(last_wind, data=rows, feature_names=NAMES).reasons()["trend"]["wind"] == "rises"
    frame = pd.DataFrame(rows[0], columns=NAMES)[["wind", "rain", "heat"]]
    explanation = explain(last_wind, frame, rows, feature_names=NAMES)
    assert explanation.model_output == [rows[0, -1, 1]]
    assert explanation.what_if({"wind": 0})["text"].startswith("With wind changed at 24 steps,")
