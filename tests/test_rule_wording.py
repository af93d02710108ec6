"""A rule is about the right people, keeps its words, and is not claimed for a squeezed sum."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from sparx_widgets import Explainer, SparxWidget, explain
from tests.builders import fit, loans
from tests.screen import payload

OLDER_WOMEN = {"age": (56, None), "sex": ["female"]}


@cache
def applicants(count=2500):
    rng = np.random.default_rng(4)
    columns = {"age": rng.integers(18, 81, count), "pay": rng.normal(size=count).round(2)}
    return pd.DataFrame(columns | {"sex": rng.choice(["female", "male"], count)})


def older_women(rows):
    return (rows.age > 55) & (rows.sex == "female")


def lender(alone):
    """A function that takes 3 from older women's log-odds, beside what columns do ``alone``."""

    def chances(rows):
        score = alone(rows) - 3 * older_women(rows)
        return np.c_[expit(-score), expit(score)]

    return chances


ALONE = {
    "nothing else about them": lambda d: 1 + d.pay,
    "age helps": lambda d: d.pay + (d.age - 40) / 8,
    "age hurts": lambda d: 2 + d.pay - (d.age - 40) / 15,
    "age and being female help": lambda d: d.pay + (d.age - 45) / 20 + (d.sex == "female"),
    "a steep column": lambda d: 12 * d.pay,
}


@pytest.mark.parametrize("alone", ALONE)
def test_a_penalty_is_told_about_those_who_get_it(alone):
    (rule,) = explain(lender(ALONE[alone]), data=applicants()).rules().itertuples()
    assert rule.when == OLDER_WOMEN and rule.effect < 0


@pytest.mark.parametrize("step", [37, 52, 56, 63])
def test_a_sharp_step_is_found_where_it_is(step):
    def price(rows):
        return rows.pay + 4.0 * ((rows.age >= step) & (rows.sex == "male"))

    (when,) = explain(price, data=applicants()).rules().when
    assert when == {"age": (step, None), "sex": ["male"]}


def test_the_seed_changes_no_rule_even_if_only_some_rows_are_used():
    model, X, _ = loans()
    many = pd.concat([X] * 3, ignore_index=True)
    first, *others = (explain(model, data=many, seed=seed).rules() for seed in (0, 1, 2))
    assert len(first) and all(first.equals(each) for each in others)


def test_a_rule_over_many_levels_has_them_all():
    shops, rows = [f"shop {a}{b}" for a in "abcdef" for b in "uvwxyz"], applicants()
    rows = rows.assign(shop=np.random.default_rng(0).choice(shops, len(rows)))
    explanation = explain(lambda d: 5.0 * (d.shop.isin(shops[::2]) & (d.pay > 0)), data=rows)
    (when,) = explanation.rules().when
    assert sorted(when["shop"]) == shops[::2]
    assert all(shop in explanation.members("R1")["text"] for shop in shops[::2])


@pytest.mark.parametrize("levels", [2, 6, 40])
@pytest.mark.parametrize(("column", "step"), [("age", 43), ("age", 50), ("pay", -0.37)])
def test_a_step_for_some_levels_is_a_rule_wherever_it_falls_between_bins(levels, column, step):
    """It is a threshold on a sum too, which must not win because a bin's edge misses the step."""
    rows = applicants().assign(state=[f"s{row % levels}" for row in range(len(applicants()))])
    chosen = {f"s{level}" for level in range(levels // 2)}
    rules = explain(
        lambda d: 100.0 * (d.state.isin(chosen) & (d[column] > step)), data=rows
    ).rules()
    assert set(rules["when"]["R1"]) == {"state", column}
    assert set(rules["when"]["R1"]["state"]) == chosen


def test_a_rule_that_a_case_just_misses_has_a_card():
    case = {"age": 70, "pay": 1.5, "sex": "male"}
    explanation = explain(lender(lambda d: 2 * d.pay), case, applicants())
    picture = payload(SparxWidget(explanation))["views"]["reasons"]
    assert [card["id"] for card in picture["layers"][1] if card["id"] == "R1"]
    assert "does not apply here" in explanation.text()


NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 4)), columns=list("abcd"))
SUM = 3 * NUMBERS.a + 2 * NUMBERS.b - 2 * NUMBERS.c
SQUEEZED = {
    "naive Bayes": lambda: GaussianNB().fit(NUMBERS, SUM > 2),
    "confident logistic regression": lambda: fit(LogisticRegression(C=1e5), NUMBERS, SUM > 0),
    "the same for three classes": lambda: fit(
        LogisticRegression(C=1e4), NUMBERS, pd.qcut(SUM, 3, labels=False)
    ),
    "calibrated SVM": lambda: CalibratedClassifierCV(LinearSVC(), method="isotonic").fit(
        NUMBERS, SUM + NUMBERS.d.to_numpy()[::-1] > 0
    ),
    "Poisson regression": lambda: PoissonRegressor(alpha=0).fit(NUMBERS, np.exp(SUM / 4)),
    "a sum that is cut off": lambda: lambda d: (d.a + d.b).clip(0),
    "a bare probability": lambda: lambda d: expit(4 * d.a + 4 * d.b - 3),
    "rounded probabilities": lambda: lambda d: softmax(6 * d[["a", "b", "c"]], axis=1).round(4),
}


@pytest.mark.parametrize("kind", SQUEEZED)
def test_a_squeezed_sum_has_no_rule_and_is_said_to_add_up(kind):
    rules = explain(SQUEEZED[kind](), data=NUMBERS).rules()
    assert rules.empty and "only adds" in rules.attrs["note"]


def test_a_model_with_a_large_interaction_is_never_said_to_add_up():
    def parity(rows):
        return 10 * rows.d + 3 * np.sign(rows.a * rows.b * rows.c)

    rules = explain(parity, data=NUMBERS).rules()
    assert rules.attrs["explained"] > 0.9 and "only adds" not in rules.attrs["note"]


def test_no_rule_is_left_out_while_a_smaller_one_has_a_card():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 6)), columns=list("abcdef"))

    def model(d):
        high = d > 0
        return 3 * d.a + 3 * (high.a & high.b) + 4 * (high.c & high.d) + 2 * (high.e & high.f)

    explainer, partly_drawn = Explainer(model, rows), 0
    for position in range(25):
        explanation = explainer.explain(rows.iloc[position])
        sizes = explanation.rules().effect.abs()
        picture = payload(SparxWidget(explanation))["views"]["reasons"]
        drawn = sizes.index.isin([card["id"] for layer in picture["layers"] for card in layer])
        if drawn.any() and not drawn.all():
            partly_drawn += 1
            assert sizes[~drawn].max() <= sizes[drawn].min()
    assert partly_drawn > 5
