"""Suggested changes are advice that someone could follow."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sparx_widgets import OptionError, SparxWidget, explain
from sparx_widgets.methods.counterfactuals.dependents import dependents_of
from tests.builders import classifier, fit
from tests.inputs.people import QUICK
from tests.inputs.plain import LEARN, X, bare, encoded
from tests.screen import sent


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 800)
    rows = pd.DataFrame({"age": age, "months": rng.exponential(20, 800).round() + 1})
    rows["job"] = np.where(age > 62, "retired", rng.choice(["clerk", "none"], 800))
    rows["housing"] = rng.choice(["rent", "own", "free"], 800)
    risk = rows.months / 10 - 3 * (rows.job == "retired") - 2 * (rows.housing != "rent")
    return encoded(rows, risk > 1, "job", "housing"), rows


CASE = {"age": 25, "months": 28, "job": "none", "housing": "rent"}


def test_values_are_whole_within_the_data_and_go_together(loans):
    model, rows = loans
    found = explain(model, CASE, rows, **QUICK).counterfactuals(count=8)
    for each in found:
        after = CASE | each["changes"]
        assert type(after["months"]) is int and 1 <= after["months"] <= rows.months.max()
        assert (after["job"] == "retired") <= (after["age"] > 55)
        assert not model.predict(pd.DataFrame([after]))[0]
    assert len(found) > 1 and "no longer the verdict" in found[0]["goal"]


def test_allowed_ranges_and_levels_are_kept(loans):
    explanation = explain(loans[0], CASE, loans[1], **QUICK)
    allowed = {"months": (24, None), "housing": ["own"]}
    changes = [each["changes"] for each in explanation.counterfactuals(allowed=allowed, count=8)]
    assert changes and all(c.get("months", 24) >= 24 for c in changes)
    assert {c.get("housing", "own") for c in changes} == {"own"}
    for wrong in ({"housing": ["castle"]}, {"months": (9, 3)}, {"month": (1, 2)}, [1]):
        with pytest.raises(OptionError, match=r"allowed|Did you mean 'months'"):
            explanation.counterfactuals(allowed=wrong)


def test_without_data_a_duration_stays_positive(loans):
    rows = loans[1][["age", "months"]]
    model = fit(
        make_pipeline(StandardScaler(), classifier(6, **LEARN)), rows, rows.months + rows.age > 35
    )
    for each in explain(model, {"age": 45, "months": 10}, **QUICK).counterfactuals():
        assert min(each["changes"].values()) >= 0
    assert each["verdict"] is False


def test_a_regression_states_its_goal_and_meets_it():
    explanation = explain(bare("regressor"), X.iloc[0], X, **QUICK)
    first = explanation.counterfactuals(to=1.5)[0]
    assert first["text"].endswith("raise “prediction” above 1.5.")
    assert first["model_output"][0] > 1.5


def person(rows=400):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "pay": rng.lognormal(3.5, 0.4, rows).round(2),
            "debt": rng.gamma(4, 5, rows).round(1),
            "saved": rng.normal(0, 9, rows).round(1),
            "town": rng.choice(["Bath", "York", "Oban", "Ayr"], rows),
            "owner": rng.integers(2, size=rows),
        }
    )


DERIVED = {
    "square": lambda rows: rows.age**2,
    "logarithm": lambda rows: np.log(rows.pay),
    "sum": lambda rows: (rows.pay + rows.saved - rows.debt).round(2),
    "ratio": lambda rows: (rows.debt / rows.pay).round(4),
    "product": lambda rows: rows.saved * rows.age,
    "with a flag": lambda rows: rows.pay * rows.owner,
    "decade": lambda rows: rows.age // 10,
    "flag": lambda rows: (rows.age >= 50).astype(int),
    "by level": lambda rows: rows.town.isin(["Oban", "Ayr"]).astype(int),
}


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("kind", DERIVED)
def test_a_column_that_follows_from_others_moves_with_them(kind, first):
    rows, derive = person(), DERIVED[kind]
    rows.insert(0 if first else 6, "derived", derive(rows))
    centre, spread = rows.derived.mean(), rows.derived.std()

    def chance(given):
        return expit(3 * (given.derived - centre) / spread + given.saved / 100)

    row = rows.iloc[[int((rows.derived - rows.derived.quantile(0.3)).abs().argmin())]]
    explanation = explain(chance, row, rows, task="classification")
    found = explanation.counterfactuals()
    assert found
    for each in found:
        changed = row.assign(**each["changes"])
        assert len(each["changes"]) > 1
        assert abs(changed.derived - derive(changed)).item() <= 0.01 * spread
    assert explanation.counterfactuals(locked=["derived"]) == []


def test_columns_that_are_only_related_move_freely():
    rows = person(100).loc[np.repeat(range(100), 5)].reset_index(drop=True)
    rows["visit"], rows["rent"] = np.resize(range(5), 500), rows.pay / 3 + rows.saved % 1
    data = explain(lambda given: given.pay, rows.iloc[0], rows)._live.snapshot.data
    assert dependents_of(data) == []


def test_suggestions_clear_the_threshold_by_a_margin():
    for row in range(6):
        found = explain(bare(), X.iloc[row], X, **QUICK).counterfactuals()
        assert found and all(0.6 <= max(each["model_output"]) < 0.75 for each in found)


def test_a_close_call_is_offered_if_there_is_no_other_and_a_miss_says_how_near_it_came():
    rows = person()

    def chance(given, highest):
        return 0.2 + (highest - 0.2) * (given.town == "York")

    case = rows[rows.town == "Bath"][:1]
    (close,) = explain(
        partial(chance, highest=0.52), case, rows, task="classification"
    ).counterfactuals()
    assert close["changes"] == {"town": "York"}
    explanation = explain(partial(chance, highest=0.44), case, rows, task="classification")
    found = explanation.counterfactuals()
    assert found == [] and found.nearest["changes"] == {"town": "York"}
    told = "The nearest has town = York instead of Bath, which takes “class 0” from 80% to 56%."
    assert (
        told in repr(found)
        and told in sent(SparxWidget(explanation, panel="changes"), "editor")["remark"]
    )
    assert "None even comes closer" in explanation.counterfactuals(locked=["town"]).text
