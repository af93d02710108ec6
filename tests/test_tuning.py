"""A model has one set of arguments, which is fitted once and tuned for each case."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from sparx_widgets import Explainer, SparxWidget, explain, load
from sparx_widgets.methods.sparx.refine import fit as refined
from sparx_widgets.methods.sparx.refine.terms import Drift, GrossEffect
from sparx_widgets.neurons.head import Head
from tests.builders import classifier, compas, fit, iris, loans
from tests.screen import payload

ALONE = "fitted for it alone"


class Skipping(torch.nn.Module):
    """A network that must be traced."""

    def __init__(self):
        super().__init__()
        self.first, self.last = torch.nn.Linear(4, 12), torch.nn.Linear(12, 1)
        self.middle = torch.nn.Linear(12, 12)

    def forward(self, rows):
        hidden = self.first(rows)
        return self.last(torch.relu(hidden + self.middle(torch.tanh(hidden))))


@cache
def setting(kind):
    if kind == "traced":
        with torch.random.fork_rng():
            torch.manual_seed(0)
            X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
            return Explainer(Skipping().eval(), X, task="regression"), X, {"clusters": 4}
    model, X, _ = iris(12, 8) if kind != "shallow" else iris()
    clusters = {"shallow": None, "one layer": [3, 0], "all layers": 3}[kind]
    return Explainer(model, X), X, {"clusters": clusters}


def names(explanation):
    return explanation.to_frame("arguments")["name"].iloc[:-1].to_dict()


@pytest.mark.parametrize("kind", ["shallow", "one layer", "all layers", "traced"])
def test_every_case_has_the_ids_names_and_neurons_of_all_cases(kind):
    explainer, X, options = setting(kind)
    overall = explainer.explain(**options)
    for row in (3, 70, 140):
        own = explainer.explain(X.iloc[row], **options)
        assert own.ids == overall.ids and names(own) == names(overall)
        for ours, theirs in zip(own.clusters, overall.clusters, strict=True):
            assert_array_equal(ours, theirs)
        assert_allclose(own.graph_output, own.model_output, atol=0.005)
        assert own.faithfulness.grade in ("faithful", "sketch")


def test_the_graph_of_all_cases_is_searched_for_once(monkeypatch):
    model, X, _ = iris()
    explainer, searches, search = Explainer(model, X), [], refined.search
    monkeypatch.setattr(refined, "search", lambda *given: searches.append(1) or search(*given))
    explainer.explain(X.iloc[0], clusters=3).text()
    for each in explainer.explain_many(X.iloc[[60, 120]], clusters=3, progress=False):
        each.text()
    explainer.explain(clusters=3).text()
    assert len(searches) == 1


def test_a_graph_does_not_depend_on_the_cases_before_it():
    model, X, _ = compas()
    explainer = Explainer(model, X)
    explainer.explain(X.iloc[0]).text()
    assert explainer.explain(X.iloc[5]).text() == explain(model, X.iloc[5], X).text()


def test_tuning_brings_the_graph_closer_to_the_model_and_keeps_its_arguments():
    model, X, _ = loans()
    explainer, gains = Explainer(model, X), []
    overall = explainer.explain(clusters=3).network
    rows, rng = model[0].transform(X[:300]), np.random.default_rng(0)
    for row in range(6):
        own = explainer.explain(X.iloc[row], clusters=3)
        near = model[0].transform(X[:300].where(rng.random((300, 6)) < 0.5, X.iloc[row], axis=1))
        truth = own.original.predict(near)
        before, after = (np.mean((n.predict(near) - truth) ** 2) for n in (overall, own.network))
        gains.append(after / before)
        pairs = zip(*(n.activations(rows)[0].T for n in (overall, own.network)), strict=True)
        assert min(np.corrcoef(*pair)[0, 1] for pair in pairs) > 0.85
    assert np.median(gains) < 0.8


def test_a_name_stays_from_row_to_row_and_across_all_cases():
    model, X, _ = iris()
    widget = SparxWidget(model, X.iloc[3], X, clusters=3, names={"A": "small"}, view="graph")
    for trait, value in (("row", 120), ("scope", "global")):
        setattr(widget, trait, value)
        assert widget.names == {"A": "small"} and names(widget.explanation)["A"] == "small"


@pytest.mark.parametrize("options", [{"method": "refined"}, {"method": "paper"}, {"radius": 0.3}])
def test_a_method_or_a_radius_gives_a_case_its_own_arguments(options):
    model, X, _ = iris()
    explainer = Explainer(model, X)
    first, second = (explainer.explain(X.iloc[i], clusters=3, **options) for i in (3, 140))
    assert not np.array_equal(first.clusters[0], second.clusters[0])
    assert ALONE in first.text()


def test_a_case_that_the_usual_arguments_miss_is_fitted_afresh_and_says_so_in_its_file_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    y = (np.arctan2(*X.T) / (2 * np.pi) * 9 % 9).astype(int)
    model = fit(classifier(24, learning_rate_init=0.03), X, y)
    own = explain(model, X[0], X, clusters=2)
    own.save(file := io.BytesIO())
    for each in (own, load(io.BytesIO(file.getvalue()))):
        notes = payload(SparxWidget(each, view="graph"))["views"]["graph"]["notes"]
        assert any("usual arguments describe this case poorly" in note for note in notes)
    assert ALONE not in explain(*iris()[:1], iris()[1].iloc[0], iris()[1]).text()


@pytest.mark.parametrize("clusters", [4, 8])
@pytest.mark.parametrize("builder", [loans, compas])
def test_names_differ_and_each_level_in_one_makes_its_argument_stronger(builder, clusters):
    model, X, _ = builder()
    overall = explain(model, data=X, clusters=clusters)
    found = [overall.members(key)["conditions"] for key in overall.ids[0]]
    named = [str(each) for each in found if each]
    assert len(named) == len(set(named)) > 1

    def strength(row, feature, value):
        rows = model[:-1].transform(X[:200].assign(**{feature: value}))
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        return overall.network.activations(rows)[0][:, row].mean()

    for row, conditions in enumerate(found):
        for name, when in ((each["feature"], each["when"]) for each in conditions):
            counts = X[name].value_counts()
            if isinstance(when, list):
                met = {value: value in when for value in counts.index[counts > 0.02 * len(X)]}
            else:
                low, high = (-np.inf if when[0] is None else when[0]), when[1] or np.inf
                met = {value: low <= value <= high for value in X[name].quantile([0, 0.5, 1])}
            means = {value: strength(row, name, value) for value in met}
            inside, outside = ([means[v] for v in met if met[v] == side] for side in (True, False))
            assert min(inside) >= max(outside) - 0.1 * np.ptp(list(means.values()))


def slopes_of(function, values):
    steps = 1e-6 * np.eye(values.size).reshape(-1, *values.shape)
    found = [(function(values + step) - function(values - step)) / 2e-6 for step in steps]
    return np.reshape(found, values.shape)


def test_the_terms_for_shared_arguments_are_their_formulas_and_have_their_gradients():
    rng = np.random.default_rng(0)
    (now, before), weights = rng.random((2, 3, 7)), rng.dirichlet(np.ones(7))
    spreads, last, logits = rng.random(3) + 0.5, rng.normal(size=(2, 3)), rng.normal(size=(7, 2))

    drift = Drift([before], [spreads], weights)
    value, (half,) = drift([now])
    assert_allclose(value, np.mean(((now - before) / spreads[:, None]) ** 2 @ weights))
    assert_allclose(2 * half, slopes_of(lambda each: drift([each])[0], now), atol=1e-6)

    def spread(values):
        return np.sqrt(np.trace(np.cov(values.T, aweights=weights, ddof=0)))

    gross = GrossEffect(Head("regression"), logits, weights)
    value, by_weight, by_strength = gross(last, now)
    ratio = sum(spread(np.outer(now[j], last[:, j])) for j in range(3)) / spread(logits)
    assert_allclose(value, np.log(np.hypot(1, ratio)))
    assert_allclose(by_weight, slopes_of(lambda each: gross(each, now)[0], last), atol=1e-6)
    assert_allclose(by_strength, slopes_of(lambda each: gross(last, each)[0], now), atol=1e-6)
