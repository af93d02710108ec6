"""Audits: weak spots, groups and two models, against slow versions and the models' own calls."""

import io
import itertools
import math
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline

from sparx_widgets import (
    AuditWidget,
    DataError,
    Explainer,
    ModelError,
    OptionError,
    SparxWidget,
    audit,
    limits,
    load,
)
from sparx_widgets.methods.audit import scored, spots
from tests.builders import loans, reviews, sentiment
from tests.screen import payload, sent


def chances(rows, model=None):
    return (model or loans()[0]).predict_proba(rows)[:, 1]


def drawn(odds, seed):
    return np.where(
        np.random.default_rng(seed).random(len(odds)) < special.expit(odds), "yes", "no"
    )


def meeting(rows, when):
    met = np.ones(len(rows), bool)
    for name, values in when.items():
        if isinstance(values, tuple):
            ends = [
                edge if end is None else end
                for end, edge in zip(values, (-np.inf, np.inf), strict=True)
            ]
            met &= rows[name].between(*ends).to_numpy()
        else:
            met &= rows[name].isin(values).to_numpy()
    return met


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@cache
def lender():
    model, X, y = loans()
    return Explainer(model, X, labels=y)


@cache
def planted():
    """Outcomes that follow the model, but for renters with little savings and poor northerners."""
    _, X, _ = loans()
    renters = ((X.housing == "rent") & (X.savings < 10)).to_numpy()
    north = ((X.region == "N") & (X.income < 45)).to_numpy()
    return drawn(special.logit(chances(X)) - 2 * renters + 2 * north, 0), renters, north


@cache
def whole():
    _, X, _ = loans()
    return lender().audit(X, planted()[0], by="region", against=lender().explain().reject("R1"))


def test_planted_spots_are_found_and_their_figures_are_those_of_their_rows():
    (_, X, _), (y, *hidden), found = loans(), planted(), whole().weak_spots()
    assert list(found.index) == ["W1", "W2"]
    rows = [meeting(X, when) for when in found["when"]]
    assert all(max(overlap(each, own) for own in rows) > 0.8 for each in hidden)
    for (_, spot), own in zip(found.iterrows(), rows, strict=True):
        said, true = chances(X[own]), y[own] == "yes"
        error = 1.96 * stats.sem(true - said)
        wanted = [own.mean(), said.mean(), true.mean(), error]
        assert_allclose(spot[["cases", "expected", "observed", "error"]].astype(float), wanted)
        assert f"Of the {own.sum()} cases with {spot.rule}, it expects" in whole().summary()


@pytest.mark.parametrize(
    "distort", [lambda odds: odds, lambda odds: odds - 0.8, lambda odds: odds / 2]
)
def test_no_spot_is_invented_where_the_model_is_right_or_off_everywhere(distort):
    _, X, _ = loans()
    odds = special.logit(chances(X))
    audits = [lender().audit(X, drawn(distort(odds), seed)) for seed in range(30)]
    assert sum(len(each.weak_spots()) > 0 for each in audits) <= 3
    off = sum("Across all" in each.summary() for each in audits)
    assert off <= 1 if (distort(odds) == odds).all() else off == len(audits)


def test_a_spot_of_the_size_that_is_said_to_be_found_mostly_is():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 5))).add_prefix("x")
    explainer = Explainer(lambda rows: 0.4 + 0.2 * rows.x0.to_numpy(), X, task="classification")
    said, rows = 0.4 + 0.2 * X.x0, (X.x1 < 0.3) & (X.x2 > 0.67)
    control = explainer.audit(X, rng.random(2000) < said)
    size = spots.detectable(control._record.measures[0])
    assert f"about {100 * size:.0f} points" in control.weak_spots().attrs["note"]
    found = [
        np.mean(
            [
                len(explainer.audit(X, rng.random(2000) < said + shift * rows).weak_spots()) > 0
                for _ in range(20)
            ]
        )
        for shift in (size, size / 2)
    ]
    assert found[0] >= 0.7 > found[1]


def test_errors_that_cancel_are_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 40))
    odds, rows = X[:, 1:].sum(1) / 2, X[:, 0] > 1
    y = drawn(np.where(rows, 0, odds), 0) == "yes"
    found = audit(lambda own: special.expit(own[:, 1:].sum(1) / 2), X, y).weak_spots()
    covered = [meeting(pd.DataFrame(X).add_prefix("x"), when) for when in found["when"]]
    assert overlap(np.any(covered, axis=0), rows) > 0.7 and "verdict is right" in [*found.measure]


@pytest.mark.parametrize(
    ("shift", "noise", "measure"), [(2, 1, "prediction"), (0, 4, "size of the error")]
)
def test_a_regression_has_spots_in_its_mean_and_in_its_errors(shift, noise, measure):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    model, rows = LinearRegression().fit(X, X[:, 0] * 3), (X[:, 1] > 0.5) & (X[:, 2] < -0.4)
    y = model.predict(X) + shift * rows + rng.normal(size=3000) * np.where(rows, noise, 1)
    result = audit(model, X, y, by=rows)
    first = result.weak_spots().iloc[0]
    assert overlap(meeting(pd.DataFrame(X).add_prefix("x"), first["when"]), rows) > 0.8
    assert first["measure"] == measure
    errors = result.groups()["mean absolute error"]
    assert errors[True] == pytest.approx(abs(y - model.predict(X))[rows].mean())
    assert len(audit(model, X, model.predict(X)).weak_spots()) == 0


def test_a_spot_in_one_of_several_classes_is_named_by_its_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    model = LogisticRegression().fit(
        X, np.array(list("abcd"))[np.digitize(X[:, 0] + rng.normal(size=3000), [-1, 0, 1])]
    )
    odds = np.log(model.predict_proba(X)) + np.outer(X[:, 1] > 1, [0, 0, 2, 0])
    y = model.classes_[(odds + rng.gumbel(size=odds.shape)).argmax(1)]
    result = audit(model, X, y, by=X[:, 2] > 0)
    assert result.weak_spots().measure["W1"] == "c" and {*result.weak_spots()["when"]["W1"]} == {
        "x1"
    }
    odds = np.log(model.predict_proba(X)) + np.array([0, 0, 1, 0])
    everywhere = audit(model, X, model.classes_[(odds + rng.gumbel(size=odds.shape)).argmax(1)])
    assert len(everywhere.weak_spots()) == 0 and "Across all cases" in everywhere.summary()
    assert_allclose(result.groups()[[f"rate of {c}" for c in "abcd"]].sum(axis=1), 1)


def test_the_rates_of_groups_are_fairlearns_with_wilsons_intervals():
    (model, X, _), y = loans(), planted()[0]
    functions = {
        "cases": metrics.count,
        "rate of yes": metrics.selection_rate,
        "accuracy": accuracy_score,
        "false positive rate": metrics.false_positive_rate,
        "false negative rate": metrics.false_negative_rate,
    }
    theirs = metrics.MetricFrame(
        metrics=functions,
        y_true=(y == "yes") * 1,
        y_pred=(model.predict(X) == "yes") * 1,
        sensitive_features=X.region,
    ).by_group
    ours = whole().groups()
    assert list(ours.index) == list(theirs.index)
    assert_allclose(ours[list(functions)], theirs)
    count = ours.cases["N"]
    wilson = stats.binomtest(round(ours.accuracy["N"] * count), count).proportion_ci(
        method="wilson"
    )
    assert_allclose(ours.loc["N", ["accuracy low", "accuracy high"]], wilson, rtol=1e-6)


def test_the_parts_of_a_gap_are_shapley_values_that_add_up():
    _, X, y = loans()
    # The model has no such column, and it goes with two that it has.
    group = pd.Series(np.where((X.age > 55) & (X.income < 50), "old and poor", "rest"), name="who")
    result = audit(loans()[0], X.assign(who=group), y, by="who")
    found = result.gap("old and poor", "rest")
    these, those = (X[group == each] for each in found.attrs["groups"])
    assert found.effect.sum() == pytest.approx(chances(these).mean() - chances(those).mean())
    these, those = (
        rows.sample(6000, replace=True, random_state=0).reset_index() for rows in (these, those)
    )

    @cache
    def worth(names):
        return chances(those.assign(**{name: these[name] for name in names})).mean()

    for name in X:
        others = [each for each in X if each != name]
        exact = sum(
            (worth(frozenset([*some, name])) - worth(frozenset(some))) / 6 / math.comb(5, size)
            for size in range(6)
            for some in itertools.combinations(others, size)
        )
        assert found.effect[name] == pytest.approx(exact, abs=0.008)
    assert_allclose(result.gap().effect, -found.effect)
    assert result.groups().equals(lender().audit(by=group).groups())
    assert "can show that a model is fair" in result.summary() and "chance" not in result.summary()
    assert "That may be chance" in whole().summary()


@pytest.mark.parametrize(
    ("few", "pair"), [([0.1, 0.2] * 6, ["high", "few"]), ([0, 0, 0, 0.5, 1], ["high", "low"])]
)
def test_a_small_group_is_compared_first_only_if_its_gap_is_beyond_chance(few, pair):
    risks = np.r_[few, np.linspace(0.3, 0.5, 100), np.linspace(0.5, 0.7, 100)]
    by = ["few"] * len(few) + ["low"] * 100 + ["high"] * 100
    rows = pd.DataFrame({"risk": risks})
    widget = AuditWidget(lambda own: own["risk"].to_numpy(), rows, risks, by=by, task="regression")
    result = widget.children[0].audit
    assert result.groups()["prediction"].idxmin() == "few"
    assert result.gap().attrs["groups"] == pair and "chance" not in result.summary()


def test_numbers_and_dates_are_cut_into_ranges_and_ordered_levels_keep_their_order():
    _, X, _ = loans()
    ages = lender().audit(by="age").groups()
    assert list(ages.index[[0, -1]]) == ["age under 35", "age at least 65"]
    assert ages.cases.iloc[0] == (X.age < 35).sum() and ages.cases.sum() == len(X)
    days = (pd.Timestamp("2020") + pd.to_timedelta(X.age * 30, "D")).where(X.index % 9 > 0)
    by_day = lender().audit(by=days.rename("day")).groups()
    assert by_day.cases.sum() == len(X) and "missing" in by_day.index[-1]
    sizes = pd.cut(X.age, 3, labels=["small", "medium", "large"])
    assert list(lender().audit(by=sizes).groups().index) == ["small", "medium", "large"]


def test_two_models_are_compared_where_they_differ():
    (model, X, _), y = loans(), planted()[0]
    other, found = lender().explain().reject("R1").model, whole().disagreements()
    assert list(found.index) == ["D1"] and {"age", "sex"} <= {*found["when"]["D1"]}
    rows = meeting(X, found["when"]["D1"])
    wanted = [chances(X[rows], each).mean() for each in (model, other)] + [
        (y[rows] == "yes").mean()
    ]
    assert_allclose(found.loc["D1", ["model", "against", "observed"]].astype(float), wanted)
    ours, theirs = (each.predict(X) == y for each in (model, other))
    assert found.better["D1"] == "model"
    assert (
        f"right for {(ours & ~theirs).sum()}, and the other for {(theirs & ~ours).sum()}."
        in whole().summary()
    )
    assert found.equals(lender().audit(X, y, against=other).disagreements())
    for effects, each in zip(whole()._record.both_reasons[0], (model, other), strict=True):
        gap = chances(X[rows], each).mean() - chances(X, each).mean()
        assert effects.values.sum() == pytest.approx(gap)


class Backwards:
    """The same model, with its classes in the other order."""

    classes_ = np.array(["yes", "no"])

    def predict_proba(self, rows):
        return loans()[0].predict_proba(rows)[:, ::-1]


@pytest.mark.parametrize("make", [Backwards, lambda: loans()[0].predict_proba, lender])
def test_a_model_does_not_disagree_with_itself_in_another_form(make):
    result = lender().audit(against=make())
    assert len(result.disagreements()) == 0 and "same verdict for every case" in result.summary()
    bars = sent(AuditWidget(result).children[0], "audit")["sections"][1]["effects"]["bars"]
    assert all(each["sizes"][0] == pytest.approx(each["sizes"][1], abs=0.1) for each in bars)


def test_a_finding_opens_a_typical_case_with_its_true_outcome():
    (_, X, _), y = loans(), planted()[0]
    widget = AuditWidget(whole())
    for about, when in (*whole().weak_spots()["when"].items(), ("S", {"region": ["S"]})):
        widget.selected = about
        (case,) = widget.cases
        values = case.explanation.reasons()["value"]
        (row,) = np.flatnonzero((values[list(X)] == X).all(axis=1))
        assert (
            meeting(X, when)[row]
            and f"true outcome is “{y[row]}”" in payload(case)["views"]["reasons"]["subline"]
        )
        assert about == "S" or "That is wrong" in str(payload(case))
    widget.selected = "D1"
    assert len({each.explanation.summary() for each in widget.cases}) == 2
    with pytest.raises(OptionError, match="no finding 'W9'"):
        widget.selected = "W9"
    assert widget.selected == "D1"
    widget.selected = None
    assert widget.cases == []


def subline(explanation):
    return payload(SparxWidget(explanation, view="reasons"))["views"]["reasons"]["subline"]


def test_a_case_of_the_data_shows_its_label_and_no_other_case_does():
    model, X, y = loans()
    wrong = int(np.flatnonzero(model.predict(X) != y)[0])
    own, told = lender().explain(X.iloc[wrong]), f"That is wrong: the true outcome is “{y[wrong]}”."
    own.save(file := io.BytesIO())
    same = [
        own,
        lender().explain(dict(X.iloc[wrong])),
        lender().explain().with_options(scope="local", row=wrong),
    ]
    assert all(told in subline(each) for each in (*same, load(io.BytesIO(file.getvalue()))))
    others = [own.with_options(edits={"age": 19}), lender().explain(X[:1].assign(income=1.5))]
    assert not any("true outcome" in subline(each) for each in others)
    # Where many people have the same values, only the index tells who is meant.
    coarse = X.assign(age=40, income=X.income.round(-1), savings=10)
    explainer = Explainer(model, coarse, labels=y)
    assert f"true outcome is “{y[7]}”" in subline(explainer.explain(coarse.iloc[7]))
    assert "true outcome" not in subline(explainer.explain(dict(coarse.iloc[7])))


def test_nothing_of_single_rows_is_shown():
    model, X, _ = loans()
    rows = X.assign(
        town=[f"Hamlet {i}" if i < 40 else "<b>City</b>" if i % 2 else "Port" for i in X.index]
    )
    rows["income"] += 0.00317
    result = audit(
        model, rows, planted()[0], by="town", against=lambda own: model.predict_proba(own) ** 1
    )
    assert list(result.groups().index) == ["<b>City</b>", "Port", "all others"]
    result.save_html(page := io.BytesIO())
    text = page.getvalue().decode()
    assert "<b>City" not in text and "may hide its weak spots" in text
    for shown in (text, str(AuditWidget(result).children[0].get_state()), result.summary()):
        assert "Hamlet" not in shown and "0317" not in shown


def test_every_row_is_audited_in_parts_and_in_any_container(monkeypatch):
    (model, X, _), y = loans(), planted()[0]
    monkeypatch.setattr(scored, "_VALUES_AT_ONCE", 5000)
    monkeypatch.setattr(limits, "ROWS", 1000)
    for rows in (X[X.columns[::-1]], pl.from_pandas(X)):
        result = audit(model, rows, list(y), by="region")
        pd.testing.assert_frame_equal(result.groups(), whole().groups())
        assert list(result.weak_spots().rule) == list(whole().weak_spots().rule)
    kept = Explainer(model, X, labels=y).audit(by=X.region)
    assert kept.groups().cases.sum() == 1000 and "a sample of the 4,000 rows" in kept.summary()


def _three_classes(X):
    return make_pipeline(loans()[0][0], LogisticRegression()).fit(X, X.region.replace("N", "S"))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m, X, y: audit(m, X), DataError, "true outcomes as labels"),
        (lambda m, X, y: Explainer(m, X).audit(), DataError, "true outcomes as labels"),
        (lambda m, X, y: Explainer(m).audit(), DataError, "needs rows"),
        (lambda m, X, y: audit(m, X, y.to_numpy()[1:]), DataError, "one value for each"),
        (lambda m, X, y: audit(m, X, y.where(X.age > 20)), DataError, "missing values"),
        (lambda m, X, y: audit(m, X, y.str.upper()), DataError, "classes are 'no'"),
        (lambda m, X, y: audit(m, X[:99], y[:99]), DataError, "at least 100 rows"),
        (lambda m, X, y: audit(m, X, y, by="Sex"), OptionError, "mean 'sex'"),
        (lambda m, X, y: audit(m, X, y, by=X.index.astype(str)), DataError, "two groups"),
        (lambda m, X, y: audit(m, X, y, by=X[["sex", "region"]]), DataError, "one column"),
        (lambda m, X, y: audit(m, X, y, by=["sex", "region"]), DataError, "cross several"),
        (lambda m, X, y: AuditWidget(whole(), X), OptionError, "is finished"),
        (lambda m, X, y: audit(m, X, y, against=_three_classes(X)), DataError, "same classes"),
        (
            lambda m, X, y: Explainer(m, X).audit(X, y, against=_three_classes(X)),
            ModelError,
            "different classes",
        ),
        (lambda m, X, y: lender().audit().groups(), OptionError, "as by="),
        (lambda m, X, y: lender().audit().disagreements(), OptionError, "as against="),
        (lambda m, X, y: whole().gap("N", "N"), OptionError, "two different"),
        (lambda m, X, y: audit(sentiment(), *reviews()), DataError, "no texts"),
        (
            lambda m, X, y: audit(
                IsolationForest(n_estimators=3).fit(X[["age"]]), X[["age"]], y == "yes"
            ),
            ModelError,
            "a score",
        ),
    ],
)
def test_what_cannot_be_audited_is_refused_with_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call(*loans())
