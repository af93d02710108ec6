"""Rules: found where they were planted, true of the real model, and never made up."""

import io
import json
import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from benchmarks.planted import meets
from sparx_widgets import TEMPLATES, Explainer, OptionError, SparxWidget, explain, load
from sparx_widgets.datasets import load_xor
from sparx_widgets.methods.rules import finding
from tests.builders import fit, loans, paper_xor, regressor, sentiment
from tests.samples import SAMPLES
from tests.screen import payload, sent
from tests.test_agreement import texts_of
from tests.test_story import values_in

QUICK = {"clusters": 2, "samples": 150}
X4 = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (1500, 5)), columns=list("abcde"))


class Exact(torch.nn.Module):
    """A network whose score is a given function of its columns."""

    def __init__(self, function, outputs=1):
        super().__init__()
        self.function, self.unused = function, torch.nn.Linear(1, outputs)

    def forward(self, x):
        return self.function(*x.T).reshape(len(x), -1) + 0 * self.unused(x[:, :1])


def exact(function, rows=X4, task="regression", outputs=1, **options):
    return explain(Exact(function, outputs), data=rows, task=task, **options)


def overlap(rows, when, truth):
    met = meets(rows, when)
    return (met & truth).sum() / (met | truth).sum()


@pytest.fixture(scope="module")
def explainer():
    model, X, y = loans()
    return Explainer(model, X, labels=y)


@pytest.fixture(scope="module")
def woman():
    X = loans()[1]
    return X[(X.age > 65) & (X.sex == "female") & (X.income > 55)].iloc[0]


@pytest.fixture(scope="module")
def case(explainer, woman):
    return explainer.explain(woman, target="yes", **QUICK)


def test_the_planted_rule_is_found_and_named(explainer, case):
    model, X, _ = loans()
    overall = explainer.explain(**QUICK)
    (rule,) = overall.rules().itertuples()
    assert rule.Index == "R1" and list(rule.when) == ["age", "sex"] and -0.55 < rule.effect < -0.3
    assert overlap(X, rule.when, (X.age > 55) & (X.sex == "female")) > 0.85
    assert rule.cases == meets(X, rule.when).mean() and 0 < rule.error < 0.04
    assert re.fullmatch(r"age (over|at least) 5\d and sex = female", rule.rule)
    for each in (overall, case):
        assert rule.rule in each.summary() and rule.rule in each.text()
    assert case.counterfactuals(allowed=rule.when) is not None
    silenced = overall.silence("R1")["estimate"]
    assert silenced["before"] == pytest.approx(
        model.predict_proba(X[meets(X, rule.when)])[:, 1].mean()
    )


def test_a_model_that_only_adds_says_so():
    model = Exact(lambda a, b, c, d, e: a + b**2 - 2.0 * (c > 0))
    explanation = explain(model, X4.iloc[0], X4, task="classification", **QUICK)
    assert explanation.rules().empty and "only adds its reasons up" in explanation.text()
    assert list(explanation.flows(through="rules")) == ["direct"]
    picture = payload(SparxWidget(explanation))["views"]["reasons"]
    assert len(picture["layers"]) == 2 and picture["headings"][0].startswith("No rules")
    assert {link["target"] for link in picture["links"]} == {"outcome"}


def test_the_papers_xor_gives_its_two_rules():
    rules = explain(paper_xor(), data=load_xor()[0]).rules()
    assert sorted(rules.rule) == ["x0 = 0 and x1 = 1", "x0 = 1 and x1 = 0"]
    assert list(rules.cases) == [0.25, 0.25] and (rules.effect > 0.5).all()


SHAPES = {
    "pair": (
        lambda a, b, c, d, e: 3.0 * ((a > 0.2) & (b < -0.3)) + c,
        [{"a": (0.2, None), "b": (None, -0.3)}],
        3,
    ),
    "three": (
        lambda a, b, c, d, e: -2.0 * ((a > 0) & (b > 0) & (c < 0.2)) + d**2,
        [{"a": (0, None), "b": (0, None), "c": (None, 0.2)}],
        -2,
    ),
    "band": (
        lambda a, b, c, d, e: 2.0 * ((a.abs() < 0.3) & (b > 0)) + e,
        [{"a": (-0.3, 0.3), "b": (0, None)}],
        2,
    ),
    "either or": (
        lambda a, b, c, d, e: 2.0 * ((a > 0) ^ (b > 0)) + c,
        [{"a": (0, None), "b": (None, 0)}, {"a": (None, 0), "b": (0, None)}],
        2,
    ),
    "two that share a column": (
        lambda a, b, c, d, e: 2.0 * (a > 0.3) * ((b > 0.3).float() + (c > 0.3).float()),
        [{"a": (0.3, None), "b": (0.3, None)}, {"a": (0.3, None), "c": (0.3, None)}],
        2,
    ),
    "override": (
        lambda a, b, c, d, e: torch.where((a > 0) & (b > 0), -2.0, 4.0 * (c > -0.5) - 2),
        [{"a": (0, None), "b": (0, None)}],
        -3,
    ),
    "curves alone": (
        lambda a, b, c, d, e: (3 * a).sin() + 2.0 * (b > 0.37) + c**2 + d.exp(),
        [],
        0,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_exact_mechanisms_come_back_with_their_weights(shape):
    function, truths, weight = SHAPES[shape]
    rules = exact(function).rules()
    assert len(rules) == len(truths) and rules.attrs["explained"] > 0.8
    for truth in truths:
        assert any(
            set(w) == set(truth) and overlap(X4, w, meets(X4, truth)) > 0.85 for w in rules.when
        )
    assert_allclose(rules.effect, weight, rtol=0.1)


def test_additive_logits_of_several_classes_have_no_rule_and_each_label_has_its_own():
    def linear(a, b, c, d, e):
        return 5 * torch.stack([a + b, c - a, d - b], 1)

    def labels(a, b, c, d, e):
        return torch.stack([c + d, 4.0 * ((a > 0) & (b > 0)) - 2, e], 1)

    for target in range(3):
        assert exact(linear, task="classification", outputs=3, target=target).rules().empty
        for task in ("multilabel", "classification"):
            rules = exact(labels, task=task, outputs=3, target=target).rules()
            assert len(rules) == (target == 1 or task == "classification")
            assert ((rules.effect > 0) == (target == 1)).all()


def test_a_copy_of_a_column_that_the_model_ignores_is_no_condition():
    rows = X4.assign(c=X4.a + 0.1 * X4.c)
    (when,) = exact(lambda a, b, c, d, e: 3.0 * ((a > 0) & (b > 0)), rows).rules().when
    assert list(when) == ["a", "b"]


def test_the_rule_is_found_among_many_columns():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 70))).add_prefix("x")
    found = exact(lambda *x: 3.0 * ((x[61] > 0) ^ (x[33] > 0)) + 0.2 * sum(x[:30]), rows).rules()
    assert [list(when) for when in found.when] == [["x33", "x61"]] * 2


def days(rows):
    return (rows - pd.Timestamp("2022-01-01")).apply(lambda column: column.dt.days)


@pytest.mark.parametrize("column", ["income", "joined"])
def test_missing_values_and_dates_are_conditions_through_a_pipeline_that_mixes(column):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(2500) < 0.3, np.nan, rng.normal(50, 9, 2500)),
            "joined": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(rng.integers(0, 1100, 2500), "D"),
            "plan": rng.choice(["free", "paid"], 2500),
        }
    )
    truth = (X.income.isna() if column == "income" else X.joined >= "2023-01-01") & (
        X.plan == "free"
    )
    encode = make_column_transformer(
        (SimpleImputer(add_indicator=True), ["income"]),
        (FunctionTransformer(days), ["joined"]),
        (OneHotEncoder(drop="first"), ["plan"]),
    )
    network = regressor(24, max_iter=80, learning_rate_init=0.01)
    model = fit(make_pipeline(encode, StandardScaler(), PCA(), network), X, 5.0 * truth)
    explanation = explain(model, X[truth].iloc[0], X)
    (rule,) = explanation.rules().itertuples()
    words = {"income": "income missing", "joined": r"joined from 202\d-\d\d-01 on"}[column]
    assert re.fullmatch(f"{words} and plan = free", rule.rule) and rule.applies
    assert rule.when[column] == [None] or rule.when[column][1] is None
    assert rule.cases == pytest.approx(truth.mean(), abs=0.02)
    assert rule.effect == pytest.approx(explanation.reasons().effect.sum(), rel=0.1)


def literal_flows(model, X, x, when, weight, rows):
    """Walk in every order from some rows to the case, on the model's own call."""
    orders, flows = list(permutations(X))[::9], pd.Series(0.0, X.columns)
    for order in orders:
        walk = [rows.assign(**x[list(order[:count])]) for count in range(len(order) + 1)]
        every = pd.concat(walk).astype(X.dtypes)
        chances = model.predict_proba(every)[:, 1].reshape(len(walk), -1)
        switches = np.diff(meets(every, when).reshape(len(walk), -1).astype(int), axis=0)
        slopes = np.diff(chances, axis=0) / (np.diff(logit(chances), axis=0) + 1e-300)
        flows[list(order)] += (weight * switches * slopes).mean(1) / len(orders)
    return flows


@pytest.mark.parametrize("sex", ["female", "male"])
def test_flows_are_those_of_literal_walks_and_add_up(explainer, woman, sex):
    model, X, _ = loans()
    x, rows = pd.Series(dict(woman, sex=sex)), X[:120]
    explanation = explainer.explain(x, target="yes", reference=rows)
    flows, (rule,) = explanation.flows(through="rules"), explanation.rules().itertuples()
    (weight,) = explanation._record.rule_flows().rules.found[0].weights
    assert_allclose(
        flows.R1, literal_flows(model, X, x, rule.when, weight, rows)[flows.index], atol=0.02
    )
    assert_allclose(flows.sum(axis=1), explanation.reasons().effect)
    assert rule.effect == pytest.approx(flows.R1.sum()) and rule.applies == (sex == "female")
    assert explanation.rules().rule.equals(explanation.with_options(target="no").rules().rule)
    assert_allclose(explanation.with_options(target="no").flows(through="rules"), -flows)


def test_across_all_cases_flows_are_the_mean_of_each_rows_times_its_sign():
    rows, function = X4[:150], lambda a, b, c, d, e: 3.0 * ((a > 0) & (b > 0)) - a
    explainer = Explainer(Exact(function), rows, task="regression")
    each = [one.flows(through="rules") for one in explainer.explain_many(rows, progress=False)]
    mean = sum(flows.mul(np.sign(flows.sum(axis=1)), axis=0) for flows in each) / len(rows)
    overall = explainer.explain().flows(through="rules")
    assert_allclose(overall, mean.loc[overall.index], atol=0.05)


def test_a_click_shows_the_real_models_output_with_each_condition_on_and_off(case):
    model, X, _ = loans()
    when, widget = case.rules().when["R1"], SparxWidget(case, selected="R1")
    inside = X[meets(X, when)]
    young = X.age[X.age < when["age"][0]].sample(len(inside), random_state=0).to_numpy()
    corners = (
        inside,
        inside.assign(sex="male"),
        inside.assign(age=young),
        inside.assign(age=young, sex="male"),
    )
    true = [100 * model.predict_proba(rows)[:, 1].mean() for rows in corners]
    marks = sent(widget, "details")["R1"]["chart"]["marks"]
    assert_allclose([values_in(mark["amount"])[0] for mark in marks], true, atol=4)
    assert [mark["label"] for mark in marks if mark["own"]] == ["both"]
    both, men, women, neither = (mark["amount"] for mark in marks)
    told = f"{women} to {both} on average. With sex = male, it hardly matters: {neither} → {men}."
    assert told in case.why("R1")["text"] and case.why("R1")["text"].startswith("Among cases")


def test_the_data_bears_a_rule_out_or_does_not(case, woman):
    model, X, y = loans()
    found, met = case.evidence("R1"), meets(X, case.rules().when["R1"])
    assert found["cases"] == met.sum() and found["observed"] == pytest.approx(
        (y[met] == "yes").mean()
    )
    assert found["borne_out"] is True and "bears the rule out" in found["text"]
    other = case.with_options(target="no").evidence("R1")
    assert other["observed"] == pytest.approx(1 - found["observed"]) and other["borne_out"]
    fair = explain(model, woman, X, labels=loans(rule=False)[2], **QUICK).evidence("R1")
    assert fair["borne_out"] is False and "does not bear" in fair["text"]
    with pytest.raises(OptionError, match="labels="):
        explain(model, woman, X, **QUICK).evidence("R1")


def test_every_question_works_on_a_rule(case, woman):
    topics = payload(SparxWidget(case))["views"]["reasons"]["topics"]
    assert {q.partition(":")[0] for q in topics["R1"]["questions"]} == {
        *("why", "against", "why_not", "arithmetic", "evidence", "members", "silence")
    }
    assert case.arithmetic("R1")["total"] == pytest.approx(case.rules().effect["R1"])
    man = case.with_options(edits={"sex": "male"})
    assert [each["met"] for each in man.members("R1")["conditions"]] == [True, False]
    assert list(man.against("R1")["terms"]) == [f"age = {woman.age}"]
    silenced, weight = (
        case.silence("R1")["estimate"],
        case._record.rule_flows().rules.found[0].weights[0],
    )
    assert silenced["after"] == pytest.approx(expit(logit(case.model_output[1]) - weight))
    assert len(set(man.silence("R1")["estimate"].values())) == 1


def test_rules_are_found_once_and_keep_their_ids(monkeypatch):
    model, X, _ = loans()
    searches, found, explainer = [], finding._found, Explainer(model, X)
    monkeypatch.setattr(finding, "_found", lambda *given: searches.append(1) or found(*given))
    first = explainer.explain(X.iloc[0])
    first.reasons()
    assert not searches
    beyond = explainer.explain(dict(X.iloc[1], age=120))
    many = explainer.explain_many(X[5:45], progress=False)
    tables = [each.rules() for each in (first, beyond, many[3], explainer.explain())]
    assert all(table.when.equals(tables[0].when) for table in tables) and len(searches) == 1
    assert many.rules().R1.equals(pd.Series(meets(X[5:45], tables[0].when["R1"]), X.index[5:45]))


def test_every_export_has_the_rule(case):
    words = case.rules().rule["R1"]
    for figure in (case.plot(), case.plot(view="clouds"), case.plot_wordcloud()):
        assert words in " ".join(texts_of(figure))
    case.save_html(page := io.BytesIO())
    assert '"why R1 reasons"' in page.getvalue().decode()
    assert any(words in text for text in texts_of(SparxWidget(case).plot()))
    case.save(file := io.BytesIO())
    for target in ("yes", "no"):
        live, loaded = (
            e.with_options(target=target) for e in (case, load(io.BytesIO(file.getvalue())))
        )
        assert loaded.rules().equals(live.rules()) and loaded.text() == live.text()
        assert loaded.presenter.details(["R1"]) == live.presenter.details(["R1"])
        assert loaded.flows(through="rules").equals(live.flows(through="rules"))


def test_files_with_and_without_rules_open():
    assert list(load(SAMPLES / "format-3-rules.json").rules().when["R1"]) == ["age", "sex"]
    older = load(SAMPLES / "format-2.json")
    assert older.rules().empty and "holds no rules" in older.rules().attrs["note"]
    assert SparxWidget(older, selected="G1").view == "reasons"


def test_a_rule_is_translated(case):
    marked = {key: " ".join(re.findall(r"{\w+}", text)) for key, text in TEMPLATES.items()}
    other = case.with_options(templates=marked)
    widget = SparxWidget(other, selected="R1")
    said = [
        other.text(),
        sent(widget, "details"),
        other.members("R1")["text"],
        other.silence("R1")["text"],
    ]
    assert not re.search(r"\b(rule|over|least|and|Among|both)\b", json.dumps(said))


def test_curves_by_a_second_feature_are_the_models(case):
    model, X, _ = loans()
    axes = case.plot_feature("age", by="sex").axes[0]
    assert [t.get_text() for t in axes.get_legend().get_texts()] == ["sex = female", "sex = male"]
    for line, sex in zip(axes.lines, ("female", "male"), strict=True):
        true = [
            model.predict_proba(X.assign(age=a, sex=sex))[:, 1].mean() for a in line.get_xdata()
        ]
        assert_allclose(line.get_ydata(), true, atol=0.05)
    bands = [
        t.get_text() for t in case.plot_feature("sex", by="age").axes[0].get_legend().get_texts()
    ]
    assert len(bands) == 2 and case.rules().rule["R1"].startswith(bands[1])
    assert len(case.plot_feature("age", by="income").axes[0].lines) == 3
    with pytest.raises(OptionError, match="two different features"):
        case.plot_feature("age", by="age")


def test_too_few_rows_no_data_and_texts_say_why_there_are_no_rules(woman):
    model, X, _ = loans()
    reasons = {
        "too few rows": explain(model, woman, X[:60], **QUICK),
        "none were given": explain(model, woman, **QUICK),
    }
    for why, explanation in reasons.items():
        assert explanation.rules().empty and why in explanation.rules().attrs["note"]
        assert "only adds" not in explanation.text()
        assert why in payload(SparxWidget(explanation))["views"]["reasons"]["key"]
    assert "not for sequences, texts" in explain(sentiment(), "a good plot").rules().attrs["note"]
    with pytest.raises(OptionError, match="data=X"):
        reasons["none were given"].plot_feature("age", by="sex")


def test_a_rule_names_no_rare_level_no_id_and_no_rows_own_value():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pay": rng.lognormal(10, 1, 400), "customer_id": np.arange(400) + 9000})
    X["town"] = ["Secretville"] * 4 + list(rng.choice(["Lyon", "Nice"], 396))
    y = 9.0 * (X.pay > X.pay.median()) * (X.town != "Lyon") + 9.0 * (X.customer_id > 9200) * (
        X.town == "Nice"
    )
    encode = make_column_transformer(
        (StandardScaler(), ["pay", "customer_id"]), (OneHotEncoder(), ["town"])
    )
    model = fit(make_pipeline(encode, regressor(24, max_iter=300, learning_rate_init=0.02)), X, y)
    explanation = explain(model, X.iloc[50], X, labels=y, **QUICK)
    explanation.save(file := io.BytesIO())
    assert "Secretville" not in file.getvalue().decode() + explanation.text()
    (when,) = explanation.rules().when
    (end,) = filter(None, when["pay"])
    assert list(when) == ["pay", "town"] and end % 500 == 0


def test_the_numbers_are_the_users_own_calls_where_our_copy_differs():
    class Masked(torch.nn.Module):
        def __init__(self):
            super().__init__()
            torch.manual_seed(0)
            self.layers = torch.nn.Sequential(torch.nn.Linear(5, 4), torch.nn.Linear(4, 1))

        def forward(self, x):
            return self.layers(x) + 5 * ((x[:, :1] > 0.5) & (x[:, 1:2] > 0.5))

    (rule,) = explain(Masked(), data=X4, task="regression").rules().itertuples()
    assert rule.rule == "a at least 0.5 and b at least 0.5" and rule.effect == pytest.approx(
        5, 0.05
    )


RNG = np.random.default_rng(1)
ENDS = {
    "a under 0": (-RNG.lognormal(size=1500) * (RNG.random(1500) < 0.4), lambda a: a < 0),
    "a over 0": (RNG.lognormal(size=1500) * (RNG.random(1500) < 0.4), lambda a: a > 0),
    "a from 0.5 to under 1": (RNG.integers(0, 4, 1500) / 3, lambda a: (a > 0.6) & (a < 0.7)),
    "a at most 0.2": (np.float32(RNG.integers(0, 6, 1500) / 10), lambda a: a < 0.25),
    "a at least 5e-14": (RNG.random(1500) * 1e-13, lambda a: a > 5e-14),
}


@pytest.mark.parametrize("words", ENDS)
def test_ties_single_precision_and_tiny_numbers_are_cut_where_the_model_cuts(words):
    column, holds = ENDS[words]
    rows = X4.assign(a=column)
    (rule,) = exact(lambda a, b, c, d, e: 3.0 * (holds(a) & (b > 0)), rows).rules().itertuples()
    truth = (holds(rows.a) & (rows.b > 0)).to_numpy()
    assert rule.rule == f"{words} and b at least 0"
    assert (meets(rows, rule.when) == truth).all() and rule.cases == truth.mean()


def test_a_value_between_two_steps_goes_by_the_words():
    rows = X4.assign(a=np.arange(1500) % 60 + 20)
    model = Exact(lambda a, b, c, d, e: 3.0 * ((a < 40) & (b > 0)))
    rules = explain(model, [39.5, 1, 0, 0, 0], rows, task="regression").rules()
    assert rules.rule["R1"].startswith("a under 40") and rules.applies["R1"]


def test_a_rule_for_a_rival_class_has_its_true_effect_on_the_others():
    def logits(a, b, c, d, e):
        return torch.stack([70.0 * ((a > 0) & (c > 0)) - 35, 30 * b, -30 * b], 1)

    for target in (1, 2):
        explanation = exact(logits, task="classification", outputs=3, target=target)
        (rule,) = explanation.rules().itertuples()
        assert list(rule.when) == ["a", "c"] and rule.effect == pytest.approx(-0.5, abs=0.07)


def test_a_rule_without_a_card_can_be_picked_and_a_rare_outcome_is_hedged(explainer):
    young = loans()[1].query("age < 30 and sex == 'male'")
    explanation = explainer.explain(young.iloc[0], reference=young, **QUICK)
    widget = SparxWidget(explanation, selected="R1")
    assert payload(widget)["views"]["reasons"]["headings"][0] == "No rule matters for this case"
    assert sent(widget, "details")["R1"]["chart"] and "R1" in [
        s["about"] for s in payload(widget)["asides"]
    ]
    rare = exact(lambda a, b, c, d, e: 2 * a + 2 * b - 7, task="classification")
    assert "very few cases can be missed" in rare.rules().attrs["note"]
