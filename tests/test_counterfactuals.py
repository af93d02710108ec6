"""Suggested changes are advice that someone could follow."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sparx_widgets import OptionError, explain
from tests.builders import classifier, fit
from tests.inputs.people import QUICK
from tests.inputs.plain import LEARN, X, bare, encoded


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
