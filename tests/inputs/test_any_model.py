"""Whatever predicts gets reasons, rules, what-if, suggestions, figures and files."""

import io
import subprocess
import sys
from functools import cache

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    IsolationForest,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from benchmarks.shapley import exact
from sparx_widgets import DataError, ModelError, SparxWidget, explain, explain_many, load
from tests.builders import classifier, fit, loans, regressor, reviews
from tests.screen import payload, sent

X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4)), columns=list("abcd"))
TWO = np.where(X.a * X.b + X.c > 0, "yes", "no")
THREE = np.digitize(X.a + X.b * X.c, [-0.5, 0.5])
LABELS, AMOUNTS = (X[["a", "b", "c"]] > 0).astype(int), np.c_[X.a * X.b, X.c + X.d]
NET = classifier(6, learning_rate_init=0.05)


def trees(**options):
    return RandomForestClassifier(12, random_state=0, **options)


def probabilities(model, rows):
    return model.predict_proba(rows)


def predictions(model, rows):
    return model.predict(rows).reshape(len(rows), -1)


def verdicts(model, rows):
    return model.predict(rows)[:, None] == getattr(model, "classes_", np.arange(3))


def each_label(model, rows):
    return np.column_stack([each[:, 1] for each in model.predict_proba(rows)])


ESTIMATORS = {
    "forest": (trees(), TWO, probabilities),
    "forest of three classes": (trees(), THREE, probabilities),
    "forest of labels": (trees(), LABELS, each_label),
    "soft vote": (
        VotingClassifier([("n", NET), ("t", trees())], voting="soft"),
        TWO,
        probabilities,
    ),
    "hard vote": (VotingClassifier([("n", NET), ("t", trees())]), THREE, verdicts),
    "bagging": (BaggingClassifier(NET, 2, random_state=0), TWO, probabilities),
    "calibrated": (CalibratedClassifierCV(NET, cv=2), THREE, probabilities),
    "a network for each label": (MultiOutputClassifier(NET), LABELS, each_label),
    "a network for each amount": (MultiOutputRegressor(regressor(6)), AMOUNTS, predictions),
    "no probabilities": (make_pipeline(StandardScaler(), LinearSVC()), TWO, verdicts),
    "a target in quantiles": (
        TransformedTargetRegressor(regressor(6), transformer=QuantileTransformer(n_quantiles=20)),
        AMOUNTS[:, 0],
        predictions,
    ),
    "clusters": (KMeans(3, random_state=0), None, verdicts),
    "outliers": (
        IsolationForest(n_estimators=10, random_state=0),
        None,
        lambda model, rows: model.decision_function(rows)[:, None],
    ),
}


def assert_true_reasons(explanation, outputs, x, rows):
    """The outputs are the model's own, and the effects are near their exact Shapley values."""
    assert_allclose(explanation.model_output, outputs(x[None])[0], atol=1e-6)
    index = explanation._record.target
    true = exact(lambda mixes: outputs(mixes)[:, index].astype(float), x, rows)
    found = explanation._record.effects().values[0]
    assert np.linalg.norm(found - true) < 0.1 * np.linalg.norm(true)
    assert explanation.typical + found.sum() == pytest.approx(explanation.model_output[index])


def reopened(explanation):
    explanation.save(file := io.BytesIO())
    return load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_any_estimator_gets_its_true_reasons(name):
    model, y, own = ESTIMATORS[name]
    explanation = explain(fit(model, X, y), X.iloc[0], X)

    def outputs(rows):
        return own(model, pd.DataFrame(rows, columns=X.columns))

    assert_true_reasons(explanation, outputs, X.iloc[0].to_numpy(), X.to_numpy())
    assert not explanation.warnings
    assert reopened(explanation).text() == explanation.text()


def bent(rows):
    return np.asarray(rows[:, 0] * rows[:, 1] + rows[:, 2])


def chances(rows):
    return 1 / (1 + np.exp(bent(rows)[:, None] * [1, -1]))


@pytest.mark.parametrize(
    ("function", "options", "outputs"),
    [
        (bent, {}, lambda rows: bent(rows)[:, None]),
        (chances, {}, chances),
        (lambda rows: chances(rows)[:, 1], {}, lambda rows: chances(rows)[:, 1:]),
        (lambda rows: chances(rows)[:, 1], {"class_names": ["no", "yes"]}, chances),
        (bent, {"task": "classification"}, chances),
        (lambda rows: np.log(chances(rows)), {}, chances),
        (lambda rows: torch.tensor(chances(rows)), {}, chances),
        (lambda rows: [dict(zip("ab", row, strict=True)) for row in chances(rows)], {}, chances),
        (
            lambda rows: {"p": chances(rows), "q": bent(rows)},
            {"target": "q"},
            lambda rows: bent(rows)[:, None],
        ),
        (lambda rows: 3 * rows[:, :2], {}, lambda rows: 3 * rows[:, :2]),
        (lambda rows: np.where(bent(rows) > 0, "up", "down"), {}, lambda rows: chances(rows) > 0.5),
        (lambda rows: bent(rows) > 0, {}, lambda rows: chances(rows) > 0.5),
    ],
)
def test_a_function_gets_its_true_reasons(function, options, outputs):
    rows = X.to_numpy()
    assert_true_reasons(explain(function, rows[1], rows, **options), outputs, rows[1], rows)


def test_a_function_is_given_the_table_as_the_user_has_it_and_cannot_change_it():
    rows = X.assign(town=np.resize(["Bath", "York"], 120), day=pd.date_range("2024", periods=120))
    rows.loc[::7, "a"] = np.nan
    before = rows.copy()

    def price(given):
        assert list(given.dtypes) == list(before.dtypes)
        given["a"] = given.a.fillna(9)
        return given.a + 2 * (given.town == "York") + given.day.dt.month

    explanation = explain(price, rows.iloc[7], rows)
    effects = explanation.reasons()["effect"]
    assert effects["town"] == pytest.approx(1, abs=0.1) and effects["b"] == 0
    assert "a = missing" in explanation.summary() and explanation.model_output == [12]
    pd.testing.assert_frame_equal(rows, before)


@cache
def forest_of_loans():
    _, rows, y = loans()
    encode = make_column_transformer((OneHotEncoder(), list(rows)[3:]), remainder="passthrough")
    return make_pipeline(encode, trees(min_samples_leaf=8)).fit(rows, y), rows, y


def test_a_forest_has_all_but_the_graph(tmp_path):
    model, rows, y = forest_of_loans()
    x = rows[(rows.age > 65) & (rows.sex == "female") & (rows.income > 60)].iloc[:1]
    explanation = explain(model, x, rows, labels=y)
    when = explanation.rules()["when"].iloc[0]
    assert when["sex"] == ["female"] and abs(when["age"][0] - 56) <= 2
    moved = explanation.what_if({"sex": "male"})
    assert moved["model"]["after"] == pytest.approx(model.predict_proba(x.assign(sex="male"))[0, 0])
    assert not moved["graph"] and "graph" not in moved["text"]
    for found in (suggestions := explanation.counterfactuals()):
        assert model.predict(x.assign(**found["changes"])) == ["yes"]
    assert suggestions and explanation.evidence()["cases"] > 0
    for draw in (explanation.plot, explanation.plot_reasons, explanation.plot_wordcloud):
        assert draw().axes
    explanation.save_html(tmp_path / "page.html")
    again = reopened(explanation).with_options(target="yes")
    assert again.text() == explanation.with_options(target="yes").text()
    assert again.evidence() == explanation.with_options(target="yes").evidence()
    assert "RandomForestClassifier is no single network" in again.story[-1].text
    for needs_neurons in (
        lambda: explanation.network,
        lambda: again.qaf,
        lambda: explanation.plot(view="graph"),
        lambda: explanation.with_options(clusters=3),
        lambda: explanation.reject("R1"),
        explanation.to_relevance,
        lambda: explain(model, x, rows, method="traced"),
    ):
        with pytest.raises(ModelError, match=r"no single network.* needs a network's neurons"):
            needs_neurons()


def test_a_forest_works_in_the_widget_and_across_rows():
    model, rows, y = forest_of_loans()
    widget = SparxWidget(model, rows.iloc[0], rows[:300], labels=y[:300], view="graph")
    assert "no single network" in payload(widget)["controls"]["missing"]["graph"]
    assert widget.clusters is None and sent(widget, "progress") is None and widget.plot().axes
    widget.panel, widget.edits = "changes", {"income": 90}
    assert sent(widget, "editor")["result"] and "instead of" in widget.explanation.story[0].text
    widget.scope = "global"
    assert widget.explanation.reasons().index[0] == "income" and not widget.error
    assert reopened(widget.explanation).text() == widget.explanation.text()
    many = explain_many(model, rows[:2].assign(region=["N", "moon"]), rows[:300], progress=False)
    assert (
        many[0].reasons().equals(explain(model, rows[:1].assign(region="N"), rows[:300]).reasons())
    )
    assert "'moon' in the column 'region'" in str(many.errors[1])


def test_a_model_that_adds_its_reasons_up_gets_no_rules():
    model = LogisticRegression().fit(X, X.a + X.b > 0)
    assert explain(model, X.iloc[0], X).rules().empty


def test_a_model_that_takes_missing_values_is_given_them():
    rows = X.assign(a=X.a.where(X.a < 0.5))
    x = rows[rows.a.isna()][:1]
    model = HistGradientBoostingClassifier(max_iter=10).fit(rows, rows.a.isna())
    explanation = explain(model, x, rows)
    assert_allclose(explanation.model_output, model.predict_proba(x)[0])
    assert explanation.reasons().index[0] == "a" and "filled" not in explanation.summary()
    with pytest.raises(DataError, match="column 'a' of data has a missing value"):
        explain(LogisticRegression().fit(X, TWO), x, rows)


def test_the_verdict_is_the_models_own():
    model = FixedThresholdClassifier(trees(), threshold=0.95).fit(X, TWO)
    x = X[(model.predict_proba(X)[:, 1] > 0.5) & (model.predict(X) == "no")][:1]
    explanation = explain(model, x, X)
    assert explanation.target == "no" and not explanation.warnings

    class Contrary(LogisticRegression):
        def predict(self, rows):
            return np.full(len(rows), "no")

    x = X[X.c > 1.5][:1]
    assert "predict says “no”" in explain(Contrary().fit(X, TWO), x, X).warnings[0]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda rows: rows.a + np.random.default_rng().normal(size=len(rows)), "is random"),
        (lambda rows: rows.a - rows.a.mean(), "depends on the other rows"),
        (lambda rows: rows.sum(), r"shape \(4,\) for \d+ row"),
        (lambda rows: 1.0, r"shape \(\) for \d+ row"),
        (lambda rows: None, "returns nothing"),
        (lambda rows: np.log(rows.a), "NaN or infinity"),
        (lambda rows: rows["e"], r"fails on these rows \(KeyError"),
        (lambda rows: ["same"] * len(rows), "other classes are unknown"),
        (trees(), "not fitted"),
        (RandomForestClassifier, "a class"),
        ("model.pkl", "predicts nothing"),
    ],
)
def test_a_model_without_an_answer_gets_an_error_that_says_so(model, message):
    with pytest.raises(ModelError, match=message):
        explain(model, X.iloc[0], X).reasons()


def test_nan_on_a_mix_of_rows_is_an_error_too():
    rows = pd.DataFrame({"low": X.a, "high": X.a + 0.1})
    with pytest.raises(ModelError, match=r"NaN or infinity.*mixes"):
        explain(lambda given: np.sqrt(given.high - given.low), rows.iloc[0], rows).reasons()


def test_a_function_of_texts_and_a_linear_text_model():
    texts, labels = reviews()
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()).fit(
        texts, labels
    )
    words = np.array(["the", "plot", "was", "not", "good"])

    def outputs(rows):
        return model.predict_proba([" ".join(words[row > 0]) for row in rows])

    for given in (model, model.predict_proba, lambda own: model.predict_proba(own)):
        explanation = explain(given, " ".join(words))
        assert_true_reasons(explanation, outputs, np.ones(5), np.zeros((1, 5)))
    assert reopened(explanation).text() == explanation.text()
    after = explanation.what_if({"text": "very good"})["model"]["after"]
    assert after == pytest.approx(model.predict_proba(["very good"])[0, explanation.target])
    overall = explain(model, data=texts[:40], labels=labels[:40])
    assert reopened(overall).reasons().equals(overall.reasons()) and overall.plot().axes


def session(model):
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])


@pytest.mark.filterwarnings("ignore")
def test_onnx_models_with_a_map_of_classes_a_column_for_each_input_or_a_fixed_batch():
    rows = X.to_numpy("float32")
    model = LogisticRegression().fit(rows, THREE)
    explanation = explain(session(to_onnx(model, rows).SerializeToString()), rows[0], rows)
    assert_true_reasons(explanation, model.predict_proba, rows[0], rows)
    assert "ONNX Runtime" in explanation.story[-1].text

    table = X.astype("float32").assign(town=np.resize(["Bath", "York"], 120))
    steps = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), list("abcd")))
    model = make_pipeline(steps, LogisticRegression()).fit(table, TWO)
    explanation = explain(session(to_onnx(model, table).SerializeToString()), table[:1], table)
    assert_allclose(explanation.model_output, model.predict_proba(table[:1])[0], atol=1e-6)
    assert explanation.target == model.predict(table[:1])

    torch.manual_seed(0)
    net = torch.nn.Sequential(torch.nn.Linear(4, 5), torch.nn.Tanh(), torch.nn.Linear(5, 3))
    torch.onnx.export(net, (torch.zeros(2, 4),), file := io.BytesIO(), dynamo=False)
    explanation = explain(session(file.getvalue()), X.iloc[0], X, task="classification")
    assert_true_reasons(
        explanation,
        lambda r: net(torch.tensor(r).float()).softmax(1).detach().numpy(),
        rows[0],
        rows,
    )


ON_JAX = """
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np, pytest, sparx_widgets as sx
from keras import layers
from benchmarks.shapley import exact

keras.utils.set_random_seed(0)
rows = np.random.default_rng(0).normal(size=(60, 4)).astype("float32")
start = keras.Input((4,))
hidden = layers.Dense(6, "relu")(start)
joined = layers.Add()([hidden, layers.Dense(6, "relu")(hidden)])
heads = layers.Dense(1, "sigmoid", name="risk")(joined), layers.Dense(1, name="price")(joined)
model = keras.Model(start, list(heads))
explainer = sx.Explainer(model, rows)
risk, price = (np.asarray(each)[0, 0] for each in model(rows[:1]))
true = exact(lambda mixes: np.asarray(model(mixes)[1])[:, 0], rows[0], rows)
model.set_weights([0 * each for each in model.get_weights()])
assert np.allclose(explainer.explain(rows[0]).model_output, [1 - risk, risk], atol=1e-6)
explanation = explainer.explain(rows[0], target="price")
assert np.allclose(explanation.model_output, price, atol=1e-6)
found = explanation.reasons()["effect"].sort_index()
assert np.linalg.norm(found - true) < 0.1 * np.linalg.norm(true)
assert "runs on jax" in explanation.story[-1].text

dense = keras.Sequential([keras.Input((4,)), layers.Dense(5, "relu"), layers.Dense(2, "softmax")])
assert sx.explain(dense, rows[0], rows, clusters=2, samples=100).network.widths == (2,)
windows = rows.reshape(20, 6, 2)
convolution = keras.Sequential([keras.Input((6, 2)), layers.Conv1D(1, 6), layers.Flatten()])
explanation = sx.explain(convolution, windows[0], windows, feature_names=["heat", "wind"])
assert set(explanation.reasons().index) == {"heat", "wind"}
with pytest.raises(sx.ModelError, match="torch backend"):
    sx.explain_image(dense, np.zeros((16, 16, 3), "uint8"), preprocess=np.asarray)
"""


def test_keras_on_jax():
    """Keras takes one backend for the life of a process, so this runs in another."""
    run = subprocess.run([sys.executable, "-c", ON_JAX], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.filterwarnings("ignore:Attribute `prob:FutureWarning")
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("y", [TWO, THREE])
def test_an_onnx_classifier_without_probabilities_gets_its_own_verdicts(y, zipmap):
    rows = X.to_numpy("float32")
    model = SVC().fit(rows, y)
    exported = to_onnx(model, rows[:1], options={"zipmap": zipmap})
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    for row in rows[:3]:
        assert explain(session, row, rows).target == model.predict([row])[0]


def test_heads_of_whole_numbers_count_unless_they_only_pick_from_another():
    def bill(rows):
        return {"price": (rows["a"] * 100).astype(int), "tax": rows["b"]}

    assert explain(bill, X.iloc[0], X).model_output == [int(X["a"][0] * 100)]
    assert explain(bill, X.iloc[0], X, target="tax").model_output == [X["b"][0]]
    model = LogisticRegression().fit(X, THREE)
    both = explain(lambda rows: (model.predict(rows), model.predict_proba(rows)), X.iloc[0], X)
    assert_allclose(both.model_output, model.predict_proba(X[:1])[0])


def test_words_that_cancel_are_not_called_unknown():
    def count(texts):
        return [text.count("good") - text.count("bad") + 0.0 for text in texts]

    assert not explain(count, "good plot, bad acting").warnings
    assert "knows none" in explain(count, "a plot").warnings[0]


def test_the_words_say_that_a_verdict_is_no_probability_and_that_nothing_was_changed():
    explanation = explain(SVC().fit(X, TWO), X.iloc[0], X)
    assert "a class and no probability" in explanation.text()
    assert explanation.what_if({"a": X["a"][0]})["text"].startswith("With no change,")
