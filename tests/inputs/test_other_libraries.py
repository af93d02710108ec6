"""Detectors, survival models, statsmodels, ONNX and scores, each read as its owner reads it."""

import io

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from onnx import TensorProto, helper, numpy_helper
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from skl2onnx import to_onnx
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, OneClassSVM
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from sparx_widgets import Explainer, ModelError, SparxWidget, explain, load
from tests.builders import classifier, fit
from tests.inputs.customers import NUMBERS, OUTCOMES, SCORE, X

TWO, THREE, _ = OUTCOMES.values()
WORDS = np.where(TWO, "yes", "no")
ROWS = StandardScaler().fit_transform(NUMBERS).astype("float32")


@pytest.mark.parametrize(
    ("model", "flag"),
    [
        (KNN(), 1),
        (make_pipeline(StandardScaler(), KNN()), 1),
        (IsolationForest(n_estimators=10, contamination=0.1, random_state=0), -1),
        (OneClassSVM(nu=0.1), -1),
        (LocalOutlierFactor(novelty=True, contamination=0.1), -1),
    ],
)
@pytest.mark.filterwarnings("ignore:y should not be presented")
def test_a_detector_keeps_its_score_and_speaks_of_outliers(model, flag):
    flagged = model.fit(ROWS).predict(ROWS) == flag
    explainer = Explainer(model, ROWS, labels=flagged)
    for row, words in ((flagged.argmin(), "normal"), (flagged.argmax(), "an outlier")):
        explanation = explainer.explain(ROWS[row])
        assert_allclose(explanation.model_output, model.decision_function(ROWS[[row]]), atol=1e-6)
        assert f"calls this case {words}" in explanation.summary() and not explanation.warnings
    found = explanation.counterfactuals()
    changed = [pd.Series(ROWS[row]).add_prefix("x").to_dict() | each["changes"] for each in found]
    assert found and (model.predict(pd.DataFrame(changed).to_numpy()) != flag).all()
    explanation.save(file := io.BytesIO())
    assert load(io.BytesIO(file.getvalue())).text() == explanation.text()
    assert explain(model.predict, ROWS[row], ROWS).target == flag


def test_a_detector_that_cannot_score_a_row_is_refused_with_a_way_out():
    with pytest.raises(ModelError, match="novelty=True"):
        explain(LocalOutlierFactor().fit(ROWS), ROWS[0], ROWS)
    with pytest.raises(ModelError, match="not fitted"):
        explain(KNN(), ROWS[0], ROWS)
    model = ECOD().fit(ROWS[:30])
    with pytest.raises(ModelError, match="one row at a time"):
        explain(model, ROWS[0], ROWS)
    alone = explain(
        lambda rows: [model.decision_function([row])[0] for row in rows], ROWS[0], ROWS[:9]
    )
    assert_allclose(alone.model_output, model.decision_function(ROWS[:1]))


def test_no_labels_change_what_a_survival_model_predicts():
    rng = np.random.default_rng(0)
    outcomes = Surv.from_arrays(rng.random(240) < 0.7, rng.exponential(np.exp(-SCORE / 2)))
    model = CoxPHSurvivalAnalysis().fit(NUMBERS, outcomes)
    for labels in (None, outcomes, outcomes["event"], outcomes["time"]):
        explanation = explain(model, NUMBERS.iloc[3], NUMBERS, labels=labels)
        assert_allclose(explanation.model_output, model.predict(NUMBERS[3:4]))
        assert "risk score" in explanation.summary() and not explanation.warnings


class Scorer:
    def predict(self, rows):
        return 3 * np.asarray(rows)[:, 0]


@pytest.mark.parametrize("model", [Scorer(), Scorer().predict, LinearRegression().fit(ROWS, TWO)])
def test_labels_of_two_kinds_make_no_probability_of_a_prediction(model):
    own = getattr(model, "predict", model)(ROWS[:1])
    assert_allclose(explain(model, ROWS[0], ROWS, labels=TWO).model_output, own, rtol=1e-6)


def test_a_score_in_other_units_than_the_labels_is_not_called_useless():
    (warning,) = explain(
        lambda rows: 9 * SCORE.std() * rows[:, 0], ROWS[0], ROWS, labels=X.age
    ).warnings
    assert "different units" in warning and "no better" not in warning


@pytest.mark.parametrize("y", [WORDS, THREE + 5])
def test_a_decision_function_keeps_its_scores_and_opens_on_the_models_class(y):
    model = LinearSVC().fit(ROWS, y)
    for row in np.unique(model.predict(ROWS), return_index=True)[1]:
        explanation = explain(model.decision_function, ROWS[row], ROWS, labels=y)
        assert_allclose(
            explanation.model_output, model.decision_function(ROWS[[row]]).ravel(), 1e-5
        )
        if y is WORDS:
            assert "score for yes" in explanation.summary()
        else:
            assert explanation.target == model.predict(ROWS[[row]])[0]


class Strict(RandomForestClassifier):
    def predict(self, rows):
        return self.classes_[(self.predict_proba(rows)[:, 1] >= 0.8).astype(int)]


@pytest.mark.parametrize(
    ("model", "needed"),
    [
        (FixedThresholdClassifier(LinearSVC(), threshold=-0.4), None),
        (
            FixedThresholdClassifier(
                LogisticRegression(), threshold=np.log(3), response_method="decision_function"
            ),
            "75%",
        ),
        (Strict(20, random_state=0), "80%"),
    ],
)
def test_a_threshold_of_any_kind_gives_the_models_own_verdicts(model, needed):
    said = model.fit(ROWS, WORDS).predict(ROWS)
    widget = SparxWidget(model, ROWS[0], ROWS)
    for row in range(25):
        explanation = widget.explanation.with_options(row=row)
        assert explanation.target == said[row] and not explanation.warnings
    assert needed is None or needed in explanation.with_options(target="yes").summary()
    for each in explanation.counterfactuals():
        changed = pd.Series(ROWS[row]).add_prefix("x").to_dict() | each["changes"]
        assert model.predict([list(changed.values())]) != said[row]


@pytest.mark.parametrize("options", [{"task": "classification"}, {"class_names": list("abc")}])
def test_classes_that_come_as_floats_are_no_logits(options):
    model = LinearSVC().fit(ROWS, THREE.astype(float))
    row = ROWS[model.predict(ROWS) == 2][0]
    explanation = explain(lambda rows: model.predict(rows), row, ROWS, **options)
    assert explanation.target == 2 and explanation.model_output.tolist() == [0, 0, 1]


def test_statsmodels_gets_its_constant_and_the_columns_of_its_formula():
    rows = sm.add_constant(NUMBERS)
    model, turned = sm.Probit(TWO, rows).fit(disp=0), rows[rows.columns[::-1]]
    assert_allclose(explain(model, turned.iloc[3], turned).model_output[1], model.predict(rows)[3])
    table = X.assign(code=X.city.cat.codes * 10, outcome=WORDS, unused=1.0)
    formula = "outcome ~ age + Q('net income') + C(code)"
    model = smf.glm(formula, table, family=sm.families.Binomial()).fit()
    explanation = explain(model, table.iloc[3], table, labels=WORDS, target="no")
    assert_allclose(explanation.model_output[1], model.predict(table)[3])
    assert set(explanation.reasons().index) == {"age", "net income", "code"}
    assert not explanation.warnings
    assert "highest at" in explanation.with_options(scope="global").reasons().trend["code"]
    with pytest.raises(ModelError, match="what its fit method returns"):
        explain(sm.OLS(SCORE, rows), rows.iloc[0])


def session(model):
    return onnxruntime.InferenceSession(model.SerializeToString())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("zipmap", [False, True])
@pytest.mark.parametrize("y", [THREE + 1, np.array(["low", "mid", "high"])[THREE], TWO * 5, WORDS])
def test_onnx_names_the_class_that_its_label_output_gives(y, zipmap):
    model = LogisticRegression().fit(ROWS, y)
    exported = session(to_onnx(model, ROWS[:1], options={"zipmap": zipmap}))
    for row in np.unique(model.predict(ROWS), return_index=True)[1]:
        for data in (ROWS, None):
            explanation = explain(exported, ROWS[row], data)
            assert explanation.target == model.predict(ROWS[[row]])[0]
            assert_allclose(
                explanation.model_output, model.predict_proba(ROWS[[row]])[0], atol=1e-5
            )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", [None, "multilabel"])
def test_onnx_with_separate_labels_keeps_its_probabilities(task):
    model = fit(classifier(4), ROWS, (ROWS > 0).astype(int))
    exported = session(to_onnx(model, ROWS[:1], options={"zipmap": False}))
    found = explain(exported, ROWS[0], ROWS, task=task).model_output
    assert_allclose(found, model.predict_proba(ROWS[:1])[0], atol=1e-5)


def test_an_onnx_input_of_unknown_shape_takes_the_rows_as_they_are():
    weights = numpy_helper.from_array(np.float32([[2], [0], [1]]), "weights")
    inputs, outputs = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, None)] for n in "xy")
    nodes = [helper.make_node("MatMul", ["x", "weights"], ["y"])]
    graph = helper.make_graph(nodes, "product", inputs, outputs, [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    assert_allclose(explain(session(model), ROWS[0], ROWS).model_output, ROWS[0] @ [2, 0, 1], 1e-5)


def test_statsmodels_without_its_rows_works_and_its_intercept_is_no_reason():
    slim = sm.Logit(TWO, NUMBERS).fit(disp=0)
    slim.remove_data()
    own = slim.predict(NUMBERS.to_numpy())[3]
    assert explain(slim, NUMBERS.iloc[3], NUMBERS).model_output[1] == pytest.approx(own)
    rows = sm.add_constant(NUMBERS)
    assert explain(sm.OLS(SCORE, rows).fit(), rows.iloc[3]).reasons().effect["const"] == 0
    with pytest.raises(ModelError, match="takes more than rows"):
        explain(sm.PHReg(SCORE + 99, NUMBERS).fit(), NUMBERS.iloc[3])


class Advisor:
    """Lists no classes, and answers in words of its own."""

    def __init__(self, *, abstains=False):
        self.inner, self.abstains = LogisticRegression().fit(ROWS, TWO), abstains

    def predict_proba(self, rows):
        return self.inner.predict_proba(rows)

    def predict(self, rows):
        said = np.where(self.predict_proba(rows)[:, 1] > 0.3, "accept", "refuse")
        return np.where(self.abstains & (rows[:, 0] > 5), "ask", said)


def test_a_models_verdicts_show_its_classes_and_its_threshold():
    model = Advisor()
    row = ROWS[abs(model.predict_proba(ROWS)[:, 1] - 0.4).argmin()]
    explanation = explain(model, row, ROWS)
    assert explanation.target == "accept" and "30% is enough" in explanation.summary()
    assert not explanation.warnings
    with pytest.raises(ModelError, match="says 'ask', which is none of its classes"):
        explain(Advisor(abstains=True), [9, 0, 0], ROWS)


class Hesitant(Advisor):
    """Gives a verdict only on rows like those that it was trained on."""

    def predict(self, rows):
        return np.where(np.isin(rows, ROWS).all(1), super().predict(rows), "ask")


def test_no_change_is_suggested_on_which_the_model_gives_no_verdict():
    assert explain(Advisor(), ROWS[0], ROWS).counterfactuals()
    assert explain(Hesitant(), ROWS[0], ROWS).counterfactuals() == []
