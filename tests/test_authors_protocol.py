"""The authors' protocol for Table 4 agrees with the definitions, lime and our paper method."""

import math

import numpy as np
import pandas as pd
import pytest
from lime.lime_tabular import LimeTabularExplainer
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks import networks, problems
from benchmarks.authors_protocol import FOR_LIME, FOR_SPARX, draw, main, scores, sparsified
from benchmarks.networks import Network, dense
from sparx_widgets import explain
from sparx_widgets.methods.sparx.sample import observe
from tests import literal
from tests.builders import random_network


@pytest.fixture(scope="module")
def case():
    model, X = random_network(np.random.default_rng(0), [12, 15, 10, 3], "relu")
    sparsifier = explain(model, X[0], X, compression=0.8, method="paper", samples=200)._sparsifier
    return sparsifier.snapshot.predictor.neurons, X, sparsifier


def test_sparx_is_scored_on_ten_bin_vectors_under_a_narrow_kernel(case):
    model, X, _ = case
    near = draw(LimeTabularExplainer(X, random_state=0), X[0], FOR_SPARX)
    rows, sigma = near.inputs, 0.1 * math.sqrt(12)
    assert rows.shape == (10, 12) and set(rows.flat) == {0, 1} and rows[0].all()
    kernel = [math.sqrt(math.exp(-(math.dist(row, rows[0]) ** 2) / sigma**2)) for row in rows]
    assert_allclose(near.kernel, kernel)

    graph, found = sparsified(observe(model, rows, near.kernel), 0), scores(model, near, 0)
    assert_allclose(found["paper"], literal.unfaithfulness(model, graph, [], rows, kernel)[0])
    outputs = [literal.softmax(literal.run(model, row)[-1]) for row in rows]
    gaps = [math.dist(output, outputs[0]) ** 2 for output in outputs]
    assert_allclose(found["Constant"], np.average(gaps, weights=kernel))


def test_lime_scores_as_the_packages_own_linear_models_do(case):
    model, X, _ = case
    near = draw(LimeTabularExplainer(X, random_state=0), X[0], FOR_LIME)
    asked = []
    found = LimeTabularExplainer(X, random_state=0).explain_instance(
        X[0],
        lambda rows: asked.append(rows) or model.predict(rows),
        labels=range(3),
        num_features=12,
        num_samples=100,
    )
    assert_array_equal(near.inputs, asked[0])
    weights = np.array([[w for _, w in sorted(found.local_exp[c])] for c in range(3)])
    lines = near.bins @ weights.T + [found.intercept[c] for c in range(3)]
    gaps = ((lines - model.predict(asked[0])) ** 2).sum(1)
    assert_allclose(scores(model, near, 0)["LIME"], np.average(gaps, weights=near.kernel))


def test_on_our_own_samples_the_graph_is_that_of_explain(case):
    *_, sparsifier = case
    ours, theirs = sparsified(sparsifier.fitted, 0), sparsifier.graph((3, 2))
    error = sparsifier.unseen.error(ours.predict(sparsifier.unseen.inputs))
    assert ours.widths == (3, 2)
    assert_allclose(error, theirs.faithfulness.input_output)


def test_the_command_prints_its_tables(capsys, monkeypatch):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3))).add_prefix("x")
    untrained = Network(dense((3, 100, 2)), rows[2:], np.zeros(28), rows[:2], 0.0)
    monkeypatch.setattr(networks, "trained", lambda *_: untrained)
    monkeypatch.setattr(problems, "load", lambda *_: (rows, None))
    main(["--quick"])
    printed = capsys.readouterr().out
    assert "| 1 × 100 |" in printed and "| LIME's setting |" in printed
