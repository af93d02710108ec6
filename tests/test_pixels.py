"""Columns that are pixels: heat maps and regions."""

import io
import re
from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from torch import nn

from benchmarks.shapley import sampled
from sparx_widgets import OptionError, SparxWidget, explain, load
from sparx_widgets.frontend.shading import from_uri
from tests.builders import digits, fit
from tests.screen import payload

QUICK = {"clusters": 3, "samples": 300}


@cache
def cnn():
    _, X, y = digits()
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 6, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(54, 16)
    model = nn.Sequential(*layers, nn.ReLU(), nn.Linear(16, 10))
    optimiser, pictures = torch.optim.Adam(model.parameters(), 0.02), torch.tensor(X).float()
    for _ in range(40):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(pictures.view(-1, 1, 8, 8)), torch.tensor(y)).backward()
        optimiser.step()
    return model


def test_pixels_are_told_as_regions_and_still_add_up():
    model, X, y = digits()
    widget = SparxWidget(model, X[3], X, shape=(8, 8), labels=y, target=9, **QUICK)
    explanation, shown = widget.explanation, payload(widget)["views"]["reasons"]
    effects = explanation.reasons().effect
    assert len(effects) == 64 and not explanation.warnings
    assert_allclose(explanation.typical + effects.sum(), model.predict_proba(X[3:4])[0, 9])
    assert_allclose(
        effects.sum(),
        sum(row.net for row in explanation.presenter.narrative.views["reasons"].drawn.layers[0]),
    )
    assert "stroke" in str(shown["layers"][0]) and not re.search(
        r"x\d|pixel \d", explanation.text()
    )
    widget.view = "graph"
    assert all(
        "picture" in node
        for node in (*shown["layers"][1], *payload(widget)["views"]["graph"]["layers"][1])
    )
    heat = from_uri(shown["source"]["pictures"][1][0])
    for name, blue in ((effects.idxmax(), True), (effects.idxmin(), False)):
        red, _, own = heat[tuple(map(int, re.findall(r"\d", name)))]
        assert (own > red) == blue
    explanation.save(file := io.BytesIO())
    assert payload(SparxWidget(load(io.BytesIO(file.getvalue()))))["views"]["reasons"] == shown
    widget.save_html(io.BytesIO())
    widget.panel, widget.row = "what_if", 5
    for widget.scope in ("local", "global"):
        for widget.view in ("reasons", "graph"):
            assert "image/png" in widget._still.output(drawn=True)[0] and not widget.error
    assert not re.search(r"x\d|pixel \d", widget.explanation.text())


@pytest.mark.parametrize(("row", "column", "name"), [(1, 1, "upper left"), (10, 6, "bottom")])
@pytest.mark.parametrize("shape", [(12, 12), (3, 12, 12), (12, 12, 3)])
def test_a_region_is_named_for_where_it_is(shape, row, column, name):
    picture, weights = np.zeros((2, 12, 12), np.float32)
    picture[1, 1:11] = picture[10, 1:11] = picture[1:11, 1] = weights[row, column] = 1
    x, weights = (
        a if len(shape) == 2 else np.stack([a] * 3, shape.index(3)) for a in (picture, weights)
    )
    model = nn.Sequential(nn.Flatten(), nn.Linear(x.size, 1))
    model[1].weight.data = torch.tensor(weights).view(1, -1)
    assert f"raises it most is the {name} stroke" in explain(model, x).summary()


def test_a_convolutional_network_is_traced():
    _, X, _ = digits()
    pictures = torch.tensor(X[:200]).float().view(-1, 1, 8, 8)

    def predict(rows):
        return cnn()(torch.tensor(rows).float().view(-1, 1, 8, 8)).softmax(1)[:, 3].detach().numpy()

    true = sampled(predict, X[3:4], X[:200], 1500, seed=0)[0]
    for x, data, options in ((pictures[3], pictures, {}), (X[3], X[:200], {"shape": (8, 8)})):
        explanation = explain(
            cnn(), x, data, target=3, task="classification", layer="1", **QUICK, **options
        )
        effects = explanation.reasons().effect.sort_index()
        assert np.linalg.norm(effects - true) < 0.12 * np.linalg.norm(true)
    assert explanation.original.widths == (6,) and "stroke" in explanation.text()


def test_pixels_that_a_pipeline_mixes_are_still_told_as_regions():
    _, X, y = digits()
    model = fit(make_pipeline(PCA(6), MLPClassifier([8], max_iter=30, random_state=0)), X, y)
    widget = SparxWidget(model, X[0].reshape(8, 8), X[:100], **QUICK)
    assert re.search("stroke|blank", widget.explanation.summary())


@pytest.mark.parametrize(
    ("shape", "message"),
    [((28, 28), "784 values, but a row has 64"), ((8, 4, 2), "channels"), (64, "height and width")],
)
def test_a_wrong_shape_is_refused(shape, message):
    model, X, _ = digits()
    with pytest.raises(OptionError, match=message):
        explain(model, X[0], X, shape=shape)
