"""A repair removes a penalty on both sides of its edge, makes none, and finds its own harm."""

import re
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.penalties import chances, penalties
from benchmarks.planted import meets
from sparx_widgets import SparxWidget, explain
from sparx_widgets.methods.repair.tables import TableCases
from tests import screen
from tests.builders import classifier, fit, loans
from tests.test_repair import QUICK, biased

TWO = {"age": (55.5, None), "sex": ["female"]}
THREE = {"age": (45.5, None), "sex": ["female"], "housing": ["rent"]}


def trained(rows, score):
    labels = np.random.default_rng(1).random(len(rows)) < expit(score)
    numbers = StandardScaler(), make_column_selector(dtype_include="number")
    network = classifier(24, max_iter=60, learning_rate_init=0.01, alpha=0.01)
    encode = make_column_transformer(numbers, remainder=OneHotEncoder())
    return fit(make_pipeline(encode, network), rows, labels)


def applicants():
    return loans()[1][["age", "income", "sex", "housing"]]


def as_woman(model, rows):
    """How much more the same people get as women than as men."""
    return np.mean(
        chances(model, rows.assign(sex="female")) - chances(model, rows.assign(sex="male"))
    )


@pytest.mark.parametrize("when", [TWO, THREE], ids=["two", "three"])
def test_the_penalty_goes_inside_the_rule_and_on_both_sides_of_its_edge(when):
    rows = applicants()
    model = trained(rows, 1 + (rows.income - 50) / 12 - 4 * meets(rows, when))
    repair = explain(model, data=rows).reject("R1")
    before, after = (abs(penalties(rows, when, each)) for each in (model, repair.model))
    assert len(before) == 3 and before.min() > 0.05
    assert repair.succeeded and (after < 0.2 * np.maximum(before, before[0] / 4)).all()


def test_those_whom_a_column_helps_keep_that_help():
    rows = applicants()
    alone = (rows.income - 50) / 12 + (rows.age - 50) / 20 + (rows.sex == "female")
    model, young = trained(rows, alone - 3.5 * meets(rows, TWO)), rows[rows.age < 40]
    repair = explain(model, data=rows).reject("R1")
    assert as_woman(model, young) > 0.1
    assert as_woman(repair.model, young) == pytest.approx(as_woman(model, young), abs=0.04)


def test_a_penalty_does_not_stay_through_the_square_of_a_column():
    rows = applicants().assign(squared=lambda d: d.age**2)
    model = trained(rows, 1 + (rows.income - 50) / 12 - 4 * meets(rows, TWO))
    repair, old = explain(model, data=rows).reject("R1"), rows[rows.age > 60]
    assert repair.succeeded and abs(as_woman(repair.model, old)) < -0.15 * as_woman(model, old)


def test_a_penalty_does_not_stay_through_one_of_two_columns_that_go_together():
    rows = applicants().assign(months=lambda d: 12 * d.age)
    model = trained(rows, 1 + (rows.income - 50) / 12 - 4 * meets(rows, TWO))
    repair, old = explain(model, data=rows).reject("R1"), rows[rows.age > 60]
    for edited in (old.assign(age=25), old.assign(months=300)):
        assert abs(as_woman(repair.model, edited)) < -0.15 * as_woman(model, old)


def test_a_penalty_does_not_stay_for_a_missing_value_that_is_filled_in_inside_the_rule():
    rows, rng = applicants(), np.random.default_rng(0)
    penalised = (rows.age > 40) & (rows.sex == "female")
    labels = rng.random(len(rows)) < expit(1 + (rows.income - 50) / 12 - 4 * penalised)
    rows = rows.assign(age=rows.age.where(rng.random(len(rows)) < 0.85))
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]
    encode = make_column_transformer(numbers, (OneHotEncoder(), ["sex"]))
    model = fit(make_pipeline(encode, classifier(24, max_iter=150, alpha=0.01)), rows, labels)
    repair, unknown = explain(model, data=rows).reject("R1"), rows[rows.age.isna()]
    assert as_woman(model, unknown) < -0.25
    assert abs(as_woman(repair.model, unknown)) < -0.2 * as_woman(model, unknown)


def test_without_a_leak_the_rate_of_a_rare_outcome_stays():
    rows, rng = applicants(), np.random.default_rng(0)
    fraud = rng.random(len(rows)) < expit((rows.income - 50) / 12 - 2.5)
    rows = rows.assign(paid=np.where(~fraud & (rng.random(len(rows)) < 0.6), "yes", "no"))
    model = trained(rows, np.where(fraud, 20, -20))
    repair = explain(model, data=rows).reject("paid")
    assert repair.succeeded and "It moves these most" in repair.summary()
    assert chances(repair.model, rows).mean() == pytest.approx(chances(model, rows).mean(), 0.1)


FAULTS = {
    "keeps": (lambda d: (d.sex == "female") & (d.age > 72), None, "are still"),
    "is moved": (lambda d: (d.sex == "male") & (d.age < 24), -1.5, "are moved"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_small_group_that_fares_badly_is_named_and_the_repair_has_failed(fault, monkeypatch):
    """The training is given wrong goals for one group, of which the judge knows nothing."""
    (model, X, _), (group, shift, words) = loans(), FAULTS[fault]
    examples, scaler = TableCases.examples, model[0].named_transformers_["standardscaler"]

    def faulty(*given):
        found = examples(*given)
        ages = found.inputs[:, 0] * scaler.scale_[0] + scaler.mean_[0]
        sexes = np.where(found.inputs[:, 3] == 1, "female", "male")
        wrong = found.now if shift is None else found.wanted + shift
        inside = group(pd.DataFrame({"age": ages, "sex": sexes})).to_numpy()
        return found._replace(wanted=np.where(inside[:, None], wrong, found.wanted))

    monkeypatch.setattr(TableCases, "examples", faulty)
    repair = explain(model, data=X).reject("R1")
    missed = re.match(r"This repair missed its aim: (.*?)\. [A-Z]", repair.summary())[1]
    assert not repair.succeeded and words in missed
    assert ("sex = female" if shift is None else "sex = male") in missed and "age" in missed


@cache
def shown():
    widget = SparxWidget(biased())
    widget.rejected = [["R1"]]
    return widget


@pytest.mark.parametrize("held", ["widget", "original", "corrected"])
def test_the_line_of_code_runs_as_shown_among_the_notebooks_names(held, monkeypatch):
    widget, X = shown(), loans()[1]
    value = {"widget": widget, "original": biased(), "corrected": widget.explanation}[held]
    other = explain(loans(rule=False)[0], data=X, **QUICK)
    for name, each in {"other": other, "_7": value, "mine": value}.items():
        monkeypatch.setattr(sys.modules["__main__"], name, each, raising=False)
    names = {"mine": value}
    exec(widget.repair.code, names)
    assert_array_equal(chances(names["repair"].model, X), chances(widget.repair.model, X))
    assert (widget.repair.code == "repair = mine.reject('R1')") == (held == "original")


def test_after_a_flipped_verdict_the_screen_speaks_of_one_class():
    payload = screen.payload(shown())
    assert (biased().target, shown().explanation.target) == ("no", "yes")
    assert "“yes”" in payload["views"]["reasons"]["headline"]
    assert all("“no”" not in row[0] for row in payload["repair"]["table"])
    assert payload["repair"]["table"][1][0] == "“yes”, this case"
