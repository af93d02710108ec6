"""The probability, the verdict and the names shown are the model's own."""

import io

import keras
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from skorch import NeuralNetBinaryClassifier

from sparx_widgets import DataError, Explainer, ModelError, OptionError, explain, load
from tests.builders import classifier, fit, iris, regressor
from tests.inputs.people import QUICK, shown
from tests.inputs.plain import LEARN, RAW, TOWNS, X, Y, bare


class Cautious(MLPClassifier):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.2).astype(int)


def frozen():
    return FrozenEstimator(bare())


WRAPPED = {
    "fixed": lambda: FixedThresholdClassifier(frozen(), threshold=0.2),
    "for class 0": lambda: FixedThresholdClassifier(frozen(), threshold=0.2, pos_label=0),
    "tuned": lambda: TunedThresholdClassifierCV(frozen(), scoring="recall", thresholds=[0.2, 0.6]),
    "own predict": lambda: make_pipeline(StandardScaler(), Cautious([8], random_state=0, **LEARN)),
    "sigmoid": lambda: CalibratedClassifierCV(frozen()),
    "isotonic": lambda: CalibratedClassifierCV(frozen(), method="isotonic"),
    "temperature": lambda: CalibratedClassifierCV(frozen(), method="temperature"),
    "both": lambda: FixedThresholdClassifier(CalibratedClassifierCV(frozen()), threshold=0.8),
}  # fmt: skip


@pytest.mark.parametrize("kind", WRAPPED)
def test_thresholds_and_calibration_are_the_models_own(kind):
    model = fit(WRAPPED[kind](), X, Y)
    explainer, chances = Explainer(model, X), model.predict_proba(X)
    for chance in (0.1, 0.35, 0.65, 0.9):
        row = X.iloc[[abs(chances[:, 1] - chance).argmin()]]
        explanation = explainer.explain(row, **QUICK)
        assert explanation.target == model.predict(row)[0]
        assert_allclose(explanation.model_output, model.predict_proba(row)[0], atol=1e-6)
    own, mean = explanation.model_output[explanation.target], chances[:, explanation.target].mean()
    assert_allclose(
        [explanation.typical, own],
        mean + np.array([0, explanation.reasons()["effect"].sum()]),
        atol=1e-6,
    )
    assert_allclose(explanation.graph_output, explanation.model_output, atol=0.005)
    assert_allclose(explanation.qaf.strengths(explanation.encoded)[-1], explanation.graph_output)
    changes = [each["changes"] for each in explanation.counterfactuals()]
    assert changes and all(model.predict(row.assign(**c)) != explanation.target for c in changes)
    explanation.save(file := io.BytesIO())
    assert load(io.BytesIO(file.getvalue())).text() == explanation.text()


def test_a_threshold_can_be_given_and_is_told():
    row = X.iloc[[abs(bare().predict_proba(X)[:, 1] - 0.35).argmin()]]
    explanation = explain(bare(), row, X, threshold=0.2)
    assert explanation.target == 1 and "where 20% is enough" in explanation.summary()
    assert "of the 80% it needs" in explanation.with_options(target=0).summary()
    with pytest.raises(OptionError, match="3 classes"):
        explain(iris()[0], data=iris()[1], threshold=0.2)


def test_skorchs_threshold_is_read():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1))
    net, rows = (
        NeuralNetBinaryClassifier(module, threshold=0.05).initialize(),
        np.array(X, "float32"),
    )
    row = rows[[net.predict_proba(rows)[:, 1].argmin()]]
    assert explain(net, row).target == net.predict(row)[0] == 1


def test_a_predict_that_is_no_threshold_still_gives_the_verdict():
    class Contrary(MLPClassifier):
        def predict(self, X):
            return np.roll(self.classes_, 1)[self.predict_proba(X).argmax(1)]

    model = fit(Contrary([4], max_iter=5), X, TOWNS.town)
    explanation = explain(model, X.iloc[0], **QUICK)
    own = model.predict(X[:1])[0]
    assert explanation.target == own and f"decides for “{own}”" in explanation.summary()
    assert f"predict says “{own}”" in explanation.warnings[0]
    explanation.save(file := io.BytesIO())
    assert load(io.BytesIO(file.getvalue())).text() == explanation.text()


def test_class_names_that_are_the_labels_go_with_their_labels():
    model, row = fit(classifier(8, **LEARN), X, np.where(Y, "yes", "no")), {"a": 3, "b": 0, "c": 0}
    assert "decides for “Yes”" in explain(model, row, class_names=["Yes", "No"]).summary()
    with pytest.raises(OptionError, match="another of the model's classes"):
        explain(model, row, class_names=["yes", "refused"])


def test_labels_go_by_index_or_are_refused():
    rows = X.sample(200, random_state=0)

    def observed(labels, data=rows):
        return explain(bare(), X.iloc[0], data, labels=labels, **QUICK).evidence("a")["observed"]

    own = Y[rows.index]
    forms = [own.sort_index(), Y, Y.to_dict(), own.reset_index(drop=True)]
    assert {observed(labels) for labels in forms} == {observed(own.to_numpy())}
    with pytest.raises(DataError, match="another index"):
        observed(Y.sample(200, random_state=1))
    many = Explainer(bare(), X).explain_many(rows[:4], progress=False, **QUICK)
    by = pd.Series(list("uuvw"), rows.index[:4])
    assert many.summary(by=by[::-1]).equals(many.summary(by=by.to_numpy()))


def test_labels_in_words_name_the_classes_of_one_logit():
    labels, network = np.where(X.a > 0, "yes", "no"), torch.nn.Linear(3, 1)
    network.load_state_dict({"weight": torch.tensor([[4.0, 0, 0]]), "bias": torch.zeros(1)})
    explanation = explain(network, [1, 0, 0], X.to_numpy(), labels=labels, **QUICK)
    assert explanation.target == "yes" and explanation.evidence()["observed"] == 1


def test_keras_own_wrapper_is_opened():
    def build(X, y):
        layers = keras.layers.Dense(4, "relu"), keras.layers.Dense(2, "softmax")
        model = keras.Sequential([keras.Input([3]), *layers])
        model.compile(loss="categorical_crossentropy")
        return model

    model = keras.wrappers.SKLearnClassifier(build).fit(X, np.where(Y, "y", "n"), verbose=0)
    explanation = shown(model, X[:1], X, model.model_.predict(X[:1].to_numpy(), verbose=0))
    assert explanation.target == model.predict(X[:1])[0]


@pytest.mark.parametrize("kind", ["log10", "log and scaler", "nested"])
def test_a_transformed_target_is_explained_in_its_own_units(kind):
    log, network = FunctionTransformer(np.log1p, np.expm1), regressor(6)
    if kind == "nested":
        network = TransformedTargetRegressor(network, transformer=StandardScaler())
    transformer = {
        "log10": FunctionTransformer(np.log10, lambda v: 10**v),
        "log and scaler": make_pipeline(log, StandardScaler()),
    }.get(kind, log)
    model = fit(TransformedTargetRegressor(network, transformer=transformer), X, 1e3 * np.exp(X.a))
    explanation = shown(model, X[:1], X, model.predict(X[:1]))
    assert_allclose(explanation.typical, model.predict(X).mean())


def test_a_scaler_that_is_kept_apart_gives_the_pipelines_explanation():
    scaler = StandardScaler().fit(RAW)
    network = fit(classifier(8, **LEARN), scaler.transform(RAW), Y)
    whole = explain(make_pipeline(scaler, network), RAW.iloc[0], RAW).reasons()
    for preprocess in (scaler, scaler.transform, lambda t: (t - scaler.mean_) / scaler.scale_):
        apart = explain(network, RAW.iloc[0], RAW, preprocess=preprocess)
        pd.testing.assert_frame_equal(apart.reasons(), whole)
        assert apart.warnings == []


def test_preprocess_is_given_tensors_where_the_rows_are_tensors():
    rows, network = torch.tensor(RAW.to_numpy("float32")), torch.nn.Linear(3, 2)

    def preprocess(batch):
        return batch.log()

    expected = network(preprocess(rows[:1])).detach()
    shown(network, rows[0], rows, expected, preprocess=preprocess)


@pytest.mark.parametrize(
    ("preprocess", "message"),
    [
        (lambda t: t - t.mean(), "alone than among others"),
        (lambda t: (t, t), "given a tuple"),
        (lambda t: t[t.a > 0], "drop none"),
        (lambda t: t["z"], "preprocess fails"),
        ("scale", "must be a function"),
        (pd.DataFrame({"a": [1, 2]}), "must be a function"),
    ],
)
def test_preprocessing_that_cannot_be_followed_is_refused(preprocess, message):
    with pytest.raises((DataError, ModelError, OptionError), match=message):
        explain(bare(), X.iloc[0], X, preprocess=preprocess)
