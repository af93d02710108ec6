"""The reasons are the real model's Shapley values, and the flows divide them."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import shap
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from benchmarks.shapley import Coded, exact, sampled
from sparx_widgets import SparxError, SparxWidget, explain, explain_many, load
from sparx_widgets.methods.sparx import sparsifier
from sparx_widgets.neurons.rescale import layer_sums, multipliers
from tests.builders import classifier, compas, fit, iris, random_network, regressor
from tests.samples import SAMPLES
from tests.screen import payload

QUICK = {"max_iter": 120, "learning_rate_init": 0.02}


def table(seed=0, rows=200):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return X.assign(town=rng.choice(["Paris", "Lyon", "Nice"], rows))


def encoded(*steps):
    numbers = make_pipeline(*steps, StandardScaler())
    return make_column_transformer((OneHotEncoder(), ["town"]), (numbers, ["a", "b", "c"]))


def trained(kind):
    X = table()
    score = X.a * X.b + X.c + (X.town == "Nice")
    network, y, first = classifier(12, 8, **QUICK), score > 0.3, encoded()
    if kind == "softmax":
        y = np.digitize(score, [-0.3, 0.9])
    elif kind == "multilabel":
        y = np.c_[score > 0.3, X.a > 0, X.b > 0].astype(int)
    elif kind == "regression":
        network, y = regressor(12, **QUICK), score
    elif kind == "log target":
        y = np.exp(score / 2) * 100
        network = TransformedTargetRegressor(
            regressor(12, max_iter=300, learning_rate_init=0.05), func=np.log, inverse_func=np.exp
        )
    elif kind == "pca":
        first = encoded(PCA(2))
    elif kind == "imputer":
        X.loc[::4, "b"], first = np.nan, encoded(KNNImputer())
    return fit(make_pipeline(first, network), X, y), X


def true_values(model, X, x, target, reference=None, link=lambda output: output):
    coded = Coded(X)
    classes = [int(label) for label in getattr(model, "classes_", [])]
    predict = coded.predictor(model, classes.index(target) if classes else None)
    rows = coded.codes(X if reference is None else reference)
    return pd.Series(exact(lambda r: link(predict(r)), coded.codes(x)[0], rows), X.columns)


def assert_close(ours, true, share=0.08):
    assert np.linalg.norm(ours[true.index] - true) <= share * np.linalg.norm(true)


def test_the_oracles_follow_the_definition():
    rng = np.random.default_rng(0)
    x, rows = rng.normal(size=3), rng.normal(size=(5, 3))

    def f(z):
        return np.tanh(z[:, 0] * z[:, 1] * z[:, 2] + z[:, 2])

    values = np.zeros(3)
    for order in itertools.permutations(range(3)):
        mixed = rows.copy()
        for player in order:
            before, mixed[:, player] = f(mixed).mean(), x[player]
            values[player] += (f(mixed).mean() - before) / math.factorial(3)
    assert_allclose(exact(f, x, rows), values)
    assert_allclose(sampled(f, x[None], rows, 5000, 0)[0], values, atol=0.01)


KINDS = ["binary", "softmax", "multilabel", "regression", "log target", "pca", "imputer"]


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_are_the_pipelines_shapley_values_and_add_up(kind):
    model, X = trained(kind)
    for row in (0, 1):
        explanation = explain(model, X.iloc[row], X)
        reasons, flows = explanation.reasons(), explanation.flows()
        assert_close(reasons["effect"], true_values(model, X, X[row : row + 1], explanation.target))
        output = explanation.model_output[int(explanation.target)]
        assert explanation.typical + reasons["effect"].sum() == pytest.approx(output, rel=1e-9)
        assert reasons["effect"].abs().is_monotonic_decreasing
        assert reasons["value"]["town"] == X.town[row] and reasons["value"]["a"] == X.a[row]
        assert_allclose(flows.sum(axis=1), reasons["effect"], rtol=1e-9, atol=1e-12)
        assert list(flows.index) == list(reasons.index) and flows.columns[0] == "G1"


def test_log_odds_are_the_values_of_another_game_and_tables_hold_them():
    model, X = trained("softmax")
    explanation = explain(model, X.iloc[2], X, target=1, clusters=2)
    odds = explanation.reasons("log-odds")["effect"]
    assert_close(odds, true_values(model, X, X[2:3], 1, link=logit))
    features = explanation.to_frame("features")
    assert_array_equal(features["effect"], odds)
    assert features.attrs["source"] == "model" and f"town = {X.town[2]}" in features.index
    assert explanation.to_frame("links").attrs["source"] == explanation.why()["source"] == "graph"
    with pytest.raises(SparxError, match="Unknown scale"):
        explanation.reasons("odds")
    model, X = trained("regression")
    with pytest.raises(SparxError, match="regression has no log-odds"):
        explain(model, X.iloc[0], X).reasons("log-odds")


def test_the_stated_error_covers_the_exact_value_19_times_in_20():
    covered = []
    for seed in range(40):
        model, X = random_network(np.random.default_rng(seed), [6, 10, 8, 3])
        explanation = explain(model, X[0], X, samples=10, seed=seed)
        found = explanation.reasons().sort_index()
        true = exact(Coded(pd.DataFrame(X)).predictor(model, explanation.target), X[0], X)
        covered += list(abs(found["effect"] - true) <= found["error"])
    assert 0.9 <= np.mean(covered) <= 0.99


def test_no_graph_is_fitted_and_neither_size_nor_order_changes_a_number(monkeypatch):
    model, X, y = iris()
    fitted = explain(model, X.iloc[60], X, labels=y, clusters=2)
    text = fitted.with_options(target="setosa").text()
    with monkeypatch.context() as patch:
        patch.delattr(sparsifier.Sparsifier, "_fit")
        lazy = explain(model, X.iloc[60], X, labels=y, clusters=2)
        other = explain(model, X.iloc[60], X, method="paper")
        assert lazy.reasons().equals(fitted.reasons()) and other.reasons().equals(lazy.reasons())
        assert lazy.flows().equals(fitted.flows()) and lazy.flows().shape[1] <= 2
        turned = lazy.with_options(target="setosa", edits={}, reference=None)
        assert turned.typical == pytest.approx(model.predict_proba(X)[:, 0].mean())
        assert explain(model, data=X).flows().shape[0] == 4
    assert turned.text() == text
    assert not explain(model, X.iloc[60], X, seed=1).reasons().equals(fitted.reasons())


def test_what_is_for_one_of_two_classes_is_as_much_against_the_other():
    model, X, _ = compas()
    first, second = (explain(model, X.iloc[3], X, target=target) for target in (0, 1))
    assert first.reasons()["effect"].equals(-second.reasons()["effect"])
    assert first.flows().equals(-second.flows())
    assert first.typical == pytest.approx(model.predict_proba(X)[:, 0].mean())


def test_an_edit_or_another_row_has_its_own_reasons():
    model, X = trained("binary")
    first = explain(model, X.iloc[0], X, target=True, clusters=2, samples=100)
    for moved, row in [
        (first.with_options(edits={"a": 2.0}), X[:1].assign(a=2.0)),
        (first.with_options(row=5, target=True), X[5:6]),
    ]:
        assert_close(moved.reasons()["effect"], true_values(model, X, row, True))


@pytest.mark.parametrize("head", [1, 4])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_rescale_rule_divides_each_step_with_nothing_left(head, activation):
    model, X = random_network(np.random.default_rng(0), [4, 7, 6, 5, head], activation)
    network = explain(model, X[0], samples=10).original
    sums = layer_sums(network, 3 * X.reshape(12, 10, 4))
    slopes, squash = multipliers(network, sums, 1)
    scores = (slopes * np.diff(sums[0], axis=1)).sum(2)
    assert_allclose([scores * squash, scores], np.diff(network.head.scales(sums[-1], 1)), atol=1e-9)


def separate_parts():
    """Neurons 0 and 1 read a, and neurons 2 and 3 read b. The output is their sum."""
    model, X = random_network(np.random.default_rng(0), [3, 4, 1], regression=True)
    model.coefs_ = [np.array([[1.0, -1, 0, 0], [0, 0, 1, 2], [0, 0, 0, 0]]), np.ones((4, 1))]
    return model, X


def test_flows_are_what_each_groups_own_neurons_do():
    model, X = separate_parts()
    explanation = explain(model, [2.5, -1.0, 1.0], X)
    flows, hidden = explanation.flows(), explanation.original.activations
    assert sorted(flows.attrs["neurons"].values()) == [[0, 1], [2, 3]]
    changes = hidden(explanation.encoded)[0][0] - hidden(X)[0].mean(0)
    for group, neurons in flows.attrs["neurons"].items():
        assert flows[group].sum() == pytest.approx(changes[neurons].sum(), abs=0.03)
        assert np.count_nonzero(flows[group]) == 1
    assert explanation.reasons().loc["x2", ["effect", "error"]].tolist() == [0, 0]


def test_neurons_that_read_the_same_are_one_group():
    model, X = separate_parts()
    model.coefs_[0] = np.outer([1.0, 1, 1], [1, -1, 2, 0.5])
    assert list(explain(model, X[0], X).flows()) == ["G1"]
    model, X = random_network(np.random.default_rng(0), [3, 1])
    assert list(explain(model, X[0], X).flows()) == ["direct"]


@pytest.mark.parametrize("seed", range(5))
def test_groups_lead_with_different_features(seed):
    model, X = random_network(np.random.default_rng(seed), [8, 30, 10, 3])
    flows = explain(model, X[0], X, samples=10).flows()
    assert flows.abs().idxmax().is_unique and flows.shape[1] <= 5
    assert sorted(itertools.chain(*flows.attrs["neurons"].values())) == list(range(30))


@pytest.fixture(scope="module")
def shaped():
    X = table(rows=600).assign(d=np.random.default_rng(1).normal(size=600))
    y = 3 * X.a**2 + X.b - 0.6 * X.c - X.d**2 + X.town.map({"Paris": 0, "Lyon": -1, "Nice": 1})
    first = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = fit(make_pipeline(first, regressor(30, **QUICK)), X, y)
    return model, X, explain(model, data=X, clusters=3)


def test_across_all_cases_each_feature_has_a_mean_size_and_a_trend(shaped):
    model, X, explanation = shaped
    reasons, coded = explanation.reasons(), Coded(X)
    rows = coded.codes(X)
    true = abs(sampled(coded.predictor(model, None), rows, rows, 40, 0)).mean(0)
    assert_close(reasons["effect"], pd.Series(true, X.columns))
    assert reasons["trend"].to_dict() == {
        **{"a": "U-shaped", "b": "rises", "c": "falls", "d": "peaks"},
        "town": "highest at Nice, lowest at Lyon",
    }
    assert_allclose(explanation.flows().sum(axis=1), reasons["effect"])
    signed = explanation.to_frame("features")["effect"]
    assert signed.index[0] == "higher a" and signed.iloc[0] == reasons["effect"]["a"]
    assert signed["higher c"] == -reasons["effect"]["c"] and signed["higher d"] > 0
    assert signed["town"] == reasons["effect"]["town"]
    assert "U-shaped" in explanation.summary()
    assert "U-shaped" in explanation.why("a", view="reasons")["text"]


def test_an_average_value_can_matter(shaped):
    model, X, _ = shaped
    explanation = explain(model, X[:1].assign(a=0.0), X, clusters=3)
    assert -3.6 < explanation.to_frame("features")["effect"]["a = 0"] < -2.3


def test_a_reference_is_a_row_or_rows_in_any_form_and_the_words_follow_it():
    model, X = trained("binary")
    other, some = X[X.town != X.town[0]][:1], X[X.c > 0.5]
    first = explain(model, X.iloc[0], X, clusters=2, samples=100)
    for reference, forms in [
        (other, [other.iloc[0], other.iloc[0].to_dict(), other[other.columns[::-1]]]),
        (some, [some.to_dict("records"), some.to_dict("list")]),
    ]:
        compared = explain(model, X.iloc[0], X, clusters=2, samples=100, reference=reference)
        true = true_values(model, X, X[:1], first.target, reference)
        assert_close(compared.reasons()["effect"], true)
        assert compared.faithfulness == first.faithfulness
        for form in forms:
            assert first.with_options(reference=form).reasons().equals(compared.reasons())
        assert compared.with_options(reference=None).text() == first.text()
    assert f"{len(some)} chosen cases" in compared.text()
    one = first.with_options(reference=other).with_options(clusters=3)
    rows = {
        row["label"]: row["remark"]
        for row in payload(SparxWidget(one))["views"]["reasons"]["layers"][0]
    }
    assert rows[f"town = {X.town[0]}"] == f"instead of {other.town.iloc[0]}"
    assert " instead of " in one.summary()
    same = first.with_options(reference=X[:1])
    assert not same.reasons()["effect"].any() and "nan" not in same.text()


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda X: X.drop(columns="a"), "reference lacks the column 'a'"),
        (lambda X: X[:0], "reference has no rows"),
        (lambda X: X.a > 0, "not a mask"),
        (lambda X: X.assign(town="Rome"), "reference.*Rome|Rome.*reference"),
        (lambda X: X.assign(a=np.nan), "reference"),
        (lambda X: "approved", "reference must be"),
    ],
)
def test_a_bad_reference_is_refused_by_the_call_and_a_widget_keeps_its_state(reference, message):
    model, X = trained("binary")
    with pytest.raises(SparxError, match=message):
        explain(model, X.iloc[0], X, reference=reference(X))
    with pytest.raises(SparxError, match=message):
        explain_many(model, X[:2], X, reference=reference(X), progress=False)
    widget = SparxWidget(model, X.iloc[0], X, clusters=2, samples=100, reference=(some := X[:9]))
    text = widget.explanation.text()
    with pytest.raises(SparxError, match=message):
        widget.reference = reference(X)
    assert widget.reference is some and widget.explanation.text() == text


def test_the_trait_outlives_other_changes_and_is_never_sent():
    model, X = trained("binary")
    widget, some = SparxWidget(model, X.iloc[0], X, clusters=2, samples=100), X[:9].copy()
    widget.reference = some
    some["a"] = 99.0
    widget.clusters, widget.row, widget.target = 3, 4, True
    assert widget.reference is some and "reference" not in widget.get_state()
    assert widget.explanation.typical == pytest.approx(model.predict_proba(X[:9])[:, 1].mean())
    many = explain_many(model, X[4:6], X, target=True, reference=X[:9], samples=100, progress=False)
    assert many[0].reasons().equals(widget.explanation.reasons())
    assert many.to_shap().values.shape == (2, 4)


def test_a_mix_without_an_answer_is_skipped_and_said():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(200, 2)), columns=["low", "c"])
    X["high"] = X.low + rng.uniform(0.01, 0.3, 200)
    gap = FunctionTransformer(lambda t: np.c_[np.log(t.high - t.low), t.c])
    model = fit(make_pipeline(gap, regressor(6)), X, X.c)
    explanation = explain(model, X.iloc[0], X, clusters=2, samples=300)
    reasons = explanation.reasons()
    assert np.isfinite(reasons).all(axis=None) and "has no answer for" in explanation.text()
    assert explanation.typical + reasons["effect"].sum() == pytest.approx(model.predict(X[:1])[0])


def test_components_stay_in_the_graphs_tables():
    model, X = trained("pca")
    explanation = explain(model, X.iloc[0], X, clusters=2, samples=100)
    features, odds = explanation.to_frame("features"), explanation.reasons("log-odds")
    assert len(features) == 3 and set(odds.index) == set(X)
    assert features["effect"].sum() == pytest.approx(odds["effect"].sum())


def test_hundreds_of_columns_share_steps_and_say_so():
    model, X = random_network(np.random.default_rng(0), [150, 12, 1])
    explanation = explain(model, X[0], X, target=1, method="paper", clusters=2, samples=100)
    true = sampled(lambda rows: model.predict_proba(rows)[:, 1], X[:1], X, 1200, 0)[0]
    assert_close(explanation.reasons()["effect"], pd.Series(true).rename("x{}".format), 0.1)
    assert "several are changed at once" in explanation.text()


def test_without_data_the_reference_is_what_the_pipeline_knows():
    model, X = trained("binary")
    explanation = explain(model, X.iloc[0], clusters=2, samples=100)
    assert_close(
        explanation.reasons()["effect"], true_values(model, X, X[:1], explanation.target), 0.4
    )
    assert "drawn from what the pipeline knows" in explanation.text()
    with pytest.raises(SparxError, match="needs rows"):
        explanation.plot_feature("a")


def test_the_graphs_distance_is_that_of_its_exact_values_and_decides_the_badge():
    model, X = random_network(np.random.default_rng(1), [6, 20, 10, 1], regression=True)
    true = exact(model.predict, X[0], X)
    graphs = [explain(model, X[0], X, clusters=3, method=m) for m in ("paper", "refined")]
    for each in graphs:
        theirs = exact(lambda rows, e=each: e.network.predict(rows)[:, 0], X[0], X)
        distance = np.linalg.norm(theirs - true) / np.linalg.norm(true)
        assert each.faithfulness.reasons == pytest.approx(distance, abs=0.04)
    assert graphs[1].faithfulness.reasons < 0.15 < graphs[0].faithfulness.reasons
    measured = explain(model, X[0], X, clusters=20).faithfulness
    assert measured.faithful and measured.reasons == 0
    assert not type(measured)(**vars(measured) | {"reasons": 0.3}).faithful


@pytest.mark.parametrize("kind", ["softmax", "pca"])
@pytest.mark.parametrize("local", [True, False])
def test_a_file_has_the_reasons_and_flows_of_each_class(kind, local, tmp_path):
    model, X = trained(kind)
    explanation = explain(model, X[:1] if local else None, X, clusters=2, reference=X[5:6])
    explanation.save(tmp_path / "saved.json")
    for target in model.classes_:
        then, now = (
            e.with_options(target=target) for e in (explanation, load(tmp_path / "saved.json"))
        )
        assert now.reasons().equals(then.reasons()) and now.flows().equals(then.flows())
        assert now.to_frame("features").equals(then.to_frame("features"))
        assert (now.typical, now.text()) == (then.typical, then.text())
    with pytest.raises(SparxError, match="loaded from a file"):
        now.with_options(reference=None)


def test_a_file_of_version_1_says_that_its_effects_are_the_graphs():
    loaded = load(SAMPLES / "format-1.json")
    assert "effects are the graph’s" in loaded.text() and loaded.faithfulness.reasons is None
    assert loaded.to_frame("features").attrs["source"] == "graph"
    with pytest.raises(SparxError, match="holds no reasons"):
        loaded.reasons()


def test_shap_draws_our_values_and_its_exact_explainer_agrees(shaped):
    import matplotlib.pyplot as plt

    model, X = random_network(np.random.default_rng(0), [5, 10, 3])
    ours = explain(model, X[0], X[:100], target=2).to_shap()
    theirs = shap.explainers.Exact(lambda r: model.predict_proba(r)[:, 2], X[:100])(X[:1])[0]
    assert_close(pd.Series(ours.values), pd.Series(theirs.values))
    assert ours.base_values == pytest.approx(theirs.base_values)
    assert_array_equal(ours.data, theirs.data)
    model, X, overall = shaped
    one, rows = explain(model, X.iloc[0], X).to_shap(), overall.to_shap()
    assert_allclose(sorted(rows.abs.mean(0).values), sorted(overall.reasons()["effect"]))
    plots = shap.plots
    for plot, values in [
        *((plot, one) for plot in (plots.waterfall, plots.bar)),
        *((plot, rows) for plot in (plots.bar, plots.beeswarm)),
        *((plots.scatter, rows[:, name]) for name in ("a", "town")),
    ]:
        plot(values, show=False)
        assert plt.gcf().axes[0].has_data()
        plt.close("all")


def test_the_figures_draw_the_tables_numbers(shaped, tmp_path):
    model, X, overall = shaped
    one = explain(model, X.iloc[0], X)
    bars = one.plot_reasons(tmp_path / "waterfall.svg").axes[0].patches
    assert_allclose([bar.get_width() for bar in bars], one.reasons()["effect"])
    assert bars[0].get_x() == pytest.approx(one.typical) and (tmp_path / "waterfall.svg").exists()
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(model.predict(X[:1])[0])
    bars = overall.plot_reasons().axes[0].patches
    assert_allclose([bar.get_width() for bar in bars], overall.reasons()["effect"])
    curve, case, _ = one.plot_feature("a").axes[0].lines
    values, effects = curve.get_data()
    assert_allclose(effects, 3 * values**2 - 3 * (X.a**2).mean(), atol=1)
    assert_allclose(case.get_xydata()[0], [X.a[0], one.reasons()["effect"]["a"]])
    levels = overall.plot_feature("town").axes[0].get_xticklabels()
    assert [level.get_text() for level in levels] == ["Nice", "Paris", "Lyon"]
    with pytest.raises(SparxError, match="no feature 'z'"):
        overall.plot_feature("z")
