"""Teaching directions and cases, and rejecting a rule of one's own, checked by the models."""

import copy
import json
import pickle
import sys
from functools import cache

import keras
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from skorch import NeuralNetClassifier
from torch import nn

from sparx_widgets import DataError, Explainer, ModelError, OptionError, SparxWidget, explain
from sparx_widgets.methods.repair.constraints import GivesLabels, KeepsDirection
from sparx_widgets.methods.repair.rejections import Direction
from sparx_widgets.neurons.head import Head
from tests.builders import classifier, fit, loans, regressor, reviews, sentiment
from tests.screen import payload, sent

ROWS = np.random.default_rng(0).normal(size=(1600, 3))
WAVY = ROWS[:, 0] + 1.5 * np.sin(3 * ROWS[:, 0]) + ROWS[:, 1]
TRAIN, NEW = ROWS[:1200], ROWS[1200:]


def against(predict, rows, column, values, least=0.01):
    """The share of the rows that lose more than ``least`` between any two of some rising values."""
    curves = []
    for value in values:
        changed = rows.copy()
        changed[column] = value
        curves.append(np.asarray(predict(changed), float))
    losses = [low - high for i, low in enumerate(curves) for high in curves[i + 1 :]]
    return (np.max(losses, axis=0) > least).mean()


def of_wavy(predict, least=0.01):
    values = np.linspace(*np.quantile(TRAIN[:, 0], [0, 1]), 30)
    return against(predict, NEW, (slice(None), 0), values, least)


def learned(network, outcomes):
    return fit(network.set_params(max_iter=150, learning_rate_init=0.02), ROWS, outcomes)


@cache
def wavy():
    return learned(classifier(32), WAVY > 0)


@cache
def lender():
    model, X, y = loans()
    return explain(model, data=X[:3000], labels=y[:3000])


def _torch(outputs):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, outputs))


def _skorch():
    net = NeuralNetClassifier(
        _torch(2), criterion=nn.CrossEntropyLoss, optimizer=torch.optim.Adam, lr=0.05, verbose=0
    )
    net.set_params(max_epochs=25).fit(ROWS.astype("float32"), (WAVY > 0).astype("int64"))
    return net, lambda model, rows: model.predict_proba(rows.astype("float32"))[:, 1], {}


def _keras():
    first, last = wavy().coefs_
    layers = [keras.layers.Dense(32, "relu"), keras.layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((3,)), *layers])
    model.set_weights([first, wavy().intercepts_[0], last, wavy().intercepts_[1]])
    return model, lambda model, rows: model.predict_on_batch(rows)[:, 0], {}


def _chance(column):
    return lambda model, rows: model.predict_proba(rows)[:, column]


def _transformed(function, inverse):
    model = TransformedTargetRegressor(
        regressor(32, max_iter=150, learning_rate_init=0.02), func=function, inverse_func=inverse
    )
    return fit(model, ROWS, np.exp(WAVY / 4)), lambda model, rows: model.predict(rows), {}


def _minus_log(values):
    return -np.log(values)


def _exp_of_minus(values):
    return np.exp(-values)


MODELS = {
    "two classes": lambda: (wavy(), _chance(1), {}),
    "three classes": lambda: (
        learned(classifier(32), np.digitize(WAVY, [-1, 1])),
        _chance(2),
        {"target": 2},
    ),
    "labels": lambda: (
        learned(classifier(32), np.c_[ROWS[:, 2] > 0, WAVY > 0].astype(int)),
        _chance(1),
        {"target": 1},
    ),
    "calibrated": lambda: (
        CalibratedClassifierCV(FrozenEstimator(wavy())).fit(ROWS, WAVY + ROWS[:, 2] > 0),
        _chance(1),
        {},
    ),
    "a logarithm": lambda: _transformed(np.log, np.exp),
    "a falling transform": lambda: _transformed(_minus_log, _exp_of_minus),
    "skorch": _skorch,
    "keras": _keras,
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_direction_holds_on_new_rows(kind):
    model, predict, options = MODELS[kind]()
    before = predict(model, NEW)
    least = before.std() / 30 if isinstance(model, TransformedTargetRegressor) else 0.01
    data = TRAIN.astype("float32") if kind == "skorch" else TRAIN
    repair = explain(model, data=data, **options).teach(rising="x0")
    assert of_wavy(lambda rows: predict(model, rows), least) > 0.5
    assert of_wavy(lambda rows: predict(repair.model, rows), least) <= 0.02 and repair.succeeded
    # The copy has not just been flattened, and the original is as it was.
    assert np.corrcoef(before, predict(repair.model, NEW))[0, 1] > 0.8
    assert_array_equal(before, predict(model, NEW))


@pytest.mark.parametrize("kind", MODELS)
def test_corrected_cases_get_their_labels(kind):
    model, predict, options = MODELS[kind]()
    data = TRAIN.astype("float32") if kind == "skorch" else TRAIN
    cases, explanation = data[data[:, 2] > 2.2], explain(model, data=data, **options)
    if regression := isinstance(model, TransformedTargetRegressor):
        labels = model.predict(cases) + 0.3
    else:
        labels = [[0, 1]] * len(cases) if kind == "labels" else options.get("target", 1)
    repair = explanation.teach(cases=cases, labels=labels)
    now, others = predict(repair.model, cases), NEW[NEW[:, 2] < 1]
    assert (abs(now - labels) < 0.05 if regression else now > 0.5).mean() >= 0.9
    assert regression or (predict(model, cases) > 0.5).mean() < 0.9
    assert abs(predict(repair.model, others) - predict(model, others)).mean() < 0.03


def test_the_slopes_of_the_penalties_are_their_gradients():
    rng = np.random.default_rng(0)
    for kind, width in ("binary", 1), ("softmax", 2), ("softmax", 3), ("multilabel", 2):
        head, rows, logits = Head(kind), np.arange(12), rng.normal(size=(12, width)) * 0.3
        outcomes = np.eye(head.n_outputs(width))[rows % 2]
        for each in (
            KeepsDirection(Direction(0, -1, 1), rows.reshape(3, 4), head, 1.0),
            GivesLabels(rows, outcomes, head, np.ones(width)),
        ):
            step = rng.normal(size=logits.shape) * 1e-7
            change = each.penalty(logits + step) - each.penalty(logits)
            assert change == pytest.approx((each.slopes(rows, logits) * step).sum(), rel=1e-3)


def test_a_direction_is_about_the_target_and_stays_so_when_the_verdict_turns():
    flipped = explain(wavy(), data=TRAIN, target=False).teach(falling="x0")
    assert of_wavy(lambda rows: flipped.model.predict_proba(rows)[:, 1]) <= 0.02
    turned = flipped.model.predict(NEW) & ~wavy().predict(NEW)
    first = explain(wavy(), NEW[turned][0], TRAIN).teach(falling="x0")
    assert first.before.target != first.after.target
    both = first.teach(falling="x1")
    assert both.compare()["moved, all cases":].after.iloc[0] < 0.2 and both.succeeded
    assert both.code.count("target=False") == 2


def test_dates_ordered_levels_and_flags_have_a_direction():
    rng, grades = np.random.default_rng(0), ["poor", "fair", "good", "best"]
    X = pd.DataFrame(
        {"day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=900), "D")}
    )
    X["grade"] = pd.Categorical(rng.choice(grades, 900), grades, ordered=True)
    X["owner"], X["town"] = rng.random(900) < 0.5, rng.choice(["a", "b"], 900)
    days = (X.day - X.day.min()).dt.days / 300
    y = np.sin(3 * days) + X.grade.map(dict(zip(grades, [0, 1, 0, 2], strict=True))).astype(int)
    encode = make_column_transformer(
        (FunctionTransformer(_years), ["day"]), remainder=OneHotEncoder()
    )
    network = classifier(24, max_iter=200, learning_rate_init=0.02)
    model = fit(make_pipeline(encode, network), X, y - X.owner + rng.normal(size=900) > 0)
    explanation = explain(model, data=X)
    repair = explanation.teach(rising=["day", "grade", "owner"])
    values = {"day": np.sort(X.day)[::40], "grade": grades, "owner": [False, True]}
    for column, own in values.items():
        before, after = (
            against(lambda rows, m=m: m.predict_proba(rows)[:, 1], X, column, own)
            for m in (model, repair.model)
        )
        assert before > 0.5 and after <= 0.02
    assert "a later day" in repair.summary() and "not guaranteed" in repair.summary()
    with pytest.raises(OptionError, match="'town' have no order"):
        explanation.teach(rising="town")
    own = explanation.reject({"day": ("2021-01-01", None), "grade": ("fair", None)})
    assert "day from 2021-01-01" in own.summary() and "fair" in own.summary()


def _years(rows):
    return (rows - pd.Timestamp("2021")) / pd.Timedelta(days=300)


def test_a_written_rule_is_rejected_like_a_found_one():
    model, X, _ = loans()
    old = X[3000:][X.age[3000:] > 58]

    def gap(model):
        men, women = (model.predict_proba(old.assign(sex=s))[:, 1] for s in ("male", "female"))
        return (men - women).mean()

    written = lender().reject({"sex": "female", "age": (np.int64(56), np.inf)})
    copied = lender().reject(lender().rules()["when"]["R1"])
    for repair in written, copied:
        assert repair.succeeded and abs(gap(repair.model)) < 0.1 * gap(model)
    assert written.code.endswith(".reject({'sex': ['female'], 'age': (56, None)})")
    again = lender().with_options(rejected=json.loads(json.dumps(written.rejected)))
    assert again.options["rejected"] == written.rejected
    # A rule that the model does not have leaves its other rule as it is.
    idle = lender().reject({"region": ["N", "E"], "savings": (None, 20)})
    assert gap(idle.model) == pytest.approx(gap(model), abs=0.03)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda e, X: e.reject({"age": (56, None)}), OptionError, "at least two conditions"),
        (lambda e, X: e.reject({"rising": "age"}), OptionError, "at least two conditions"),
        (lambda e, X: e.reject({"Age": (1, 50), "sex": "male"}), OptionError, "mean 'age'"),
        (lambda e, X: e.reject({"age": (50, 20), "sex": "male"}), OptionError, "ends before"),
        (lambda e, X: e.reject({"age": [20, 50], "sex": "male"}), OptionError, "a range such"),
        (lambda e, X: e.reject({"age": (20, 50), "sex": "Male"}), DataError, "mean 'male'"),
        (lambda e, X: e.reject({"age": (99, None), "sex": "male"}), DataError, "Fewer than 5"),
        (lambda e, X: e.reject({"age": (0, None), "sex": "male"}), OptionError, "Every row"),
        (lambda e, X: e.teach(), OptionError, "Say what to teach"),
        (lambda e, X: e.teach(rising="incme"), OptionError, "mean 'income'"),
        (lambda e, X: e.teach(rising="age", falling=["age"]), OptionError, "lessons conflict"),
        (lambda e, X: e.teach(cases=X[:3]), OptionError, "go together"),
        (lambda e, X: e.teach(cases=X[:3], labels=["no"]), DataError, "each of the 3 rows"),
        (lambda e, X: e.teach(cases=X[:3], labels="maybe"), DataError, "classes are 'no'"),
        (lambda e, X: e.teach(cases=X[:0], labels="no"), DataError, "cases"),
        (lambda e, X: e.teach(cases=X, labels="no"), DataError, "from 1 to 1,000"),
        (lambda e, X: e.teach(cases=X[:3].drop(columns="age"), labels="no"), DataError, "age"),
        (
            lambda e, X: e.teach(cases=X.iloc[[1, 2, 1]], labels=["no", "no", "yes"]),
            OptionError,
            "row 0 of cases and row 2 of cases are the same case",
        ),
        (
            lambda e, X: e.teach(
                "income", cases=X.iloc[[1, 1]].assign(income=[30, 60]), labels=["yes", "no"]
            ),
            OptionError,
            "conflict with rising='income' for 'yes'",
        ),
        (lambda e, X: e.with_options(rejected=[[{"cases": 3}]]), OptionError, "only counts"),
    ],
)
def test_what_cannot_be_learned_is_refused_with_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call(lender(), loans()[1])


def test_a_forest_cannot_be_taught():
    forest = RandomForestClassifier(3, random_state=0).fit(ROWS, WAVY > 0)
    with pytest.raises(ModelError, match="neurons"):
        explain(forest, data=ROWS).teach(rising="x0")


def test_later_lessons_keep_the_earlier_ones_and_the_code_makes_them_again(monkeypatch):
    model, X, _ = loans()
    original, new = copy.deepcopy(model), X[3000:]
    cases = new[(new.savings > 45) & (new.income < 40) & (new.sex == "male")]
    explanation = explain(model, data=X[:3000])
    for name, value in {"mine": explanation, "savers": cases}.items():
        monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
    repair = explanation.teach(rising="savings").teach(cases=cases, labels="yes")
    repair = repair.reject({"age": (56, None), "sex": ["female"]}).reject("housing")
    assert repair.succeeded and (repair.model.predict(cases) == "yes").all()
    chance = lambda rows: repair.model.predict_proba(rows)[:, 1]  # noqa: E731
    assert against(chance, new, "savings", np.linspace(0.5, X.savings[:3000].max(), 25)) <= 0.02
    assert repair.rejected[:2] == [[{"rising": "savings"}], [{"cases": len(cases)}]]
    names = {"mine": Explainer(model, X[:3000]).explain(), "savers": cases}
    exec(repair.code, names)
    assert_allclose(
        pickle.loads(pickle.dumps(names["repair"].model)).predict_proba(new)[:, 1], chance(new)
    )
    assert_array_equal(model.predict_proba(new), original.predict_proba(new))
    with pytest.raises(
        OptionError, match="rising='savings' for 'yes', and rising='savings' for 'no'"
    ):
        repair.after.with_options(target="no").teach(rising="savings")
    twins = X.iloc[[1, 1]].assign(housing=["own", "rent"])
    with pytest.raises(OptionError, match="conflict with rejecting 'housing'"):
        repair.teach(cases=twins, labels=["yes", "no"])


def test_lessons_that_turn_out_to_conflict_are_named():
    # Each pair differs a hair in another column, so only training can show the conflict.
    low, high = NEW[:20].copy(), NEW[:20] + 1e-6
    low[:, 1], high[:, 1] = -1, 1
    first = explain(wavy(), data=TRAIN).teach(rising="x1")
    repair = first.teach(cases=np.vstack([low, high]), labels=[True] * 20 + [False] * 20)
    assert first.succeeded and not repair.succeeded
    conflict = repair.summary().partition("conflict between")[2].partition(".")[0]
    assert "the direction of x1" in conflict and "the labels of 40 cases" in conflict


@pytest.mark.parametrize("form", [lambda row: row, dict, list, lambda row: row.to_frame().T])
def test_one_case_is_corrected_in_any_form(form):
    model, X, _ = loans()
    row = X[3000:][model.predict(X[3000:]) == "no"].iloc[:1]
    repair = lender().teach(cases=form(row.iloc[0]), labels="yes")
    assert repair.model.predict(row) == "yes" and "1 of 1 (0 before)" in repair.summary()


def test_a_corrected_row_of_the_data_does_not_count_as_unseen():
    _, X, _ = loans()
    repair = lender().teach(
        cases=X[:200], labels=lender().teach(rising="income").model.predict(X[:200])
    )
    assert 650 < repair.compare().attrs["rows"] < 750


def test_a_text_is_corrected():
    model, texts = sentiment(), list(reviews()[0][:300])
    label = next(each for each in model.classes_ if each != model.predict(texts[:1])[0])
    explanation = explain(model, texts[0], texts)
    repair = explanation.teach(cases=texts[0], labels=label)
    assert repair.model.predict(texts[:1])[0] == label and repair.succeeded
    with pytest.raises(OptionError, match="no direction"):
        explanation.teach(rising="good")


def test_the_chart_counts_the_cases_against_the_trend_and_the_buttons_teach():
    widget = SparxWidget(wavy(), data=TRAIN, view="reasons", selected="feature-0")
    ((_, told),) = sent(widget, "details")["feature-0"]["facts"]
    assert payload(widget)["directable"]["feature-0"] == "x0"
    widget.rejected = [[{"rising": "x0"}]]
    share = widget.repair.compare().before["cases against the direction of x0"]
    assert share == pytest.approx(of_wavy(lambda rows: wavy().predict_proba(rows)[:, 1]), abs=0.07)
    assert "a rise in x0 raises" in told and f"For {share:.0%} of the cases" in told
    widget.rejected = []
    assert widget.repair is None


def test_no_corrected_row_is_in_the_state_or_in_an_export(tmp_path):
    _, X, _ = loans()
    repair = lender().teach(cases=X[:2].assign(income=[47.31337, 52.31337]), labels="yes")
    widget = SparxWidget(repair)
    widget.save(tmp_path / "saved.json")
    for text in (widget.get_state(), payload(widget), (tmp_path / "saved.json").read_text()):
        assert "31337" not in str(text)
    assert "the labels of 2 cases" in (tmp_path / "saved.json").read_text()
    widget.rejected = []
    assert widget.repair is None
