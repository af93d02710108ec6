"""Every answer, checked against the real model or the real data."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency

from benchmarks.planted import meets
from sparx_widgets import TEMPLATES, SparxError, SparxWidget, explain
from sparx_widgets.methods.reasons.evidence import Evidence
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from tests.builders import (
    COMPAS_CLASSES,
    classifier,
    compas,
    diabetes,
    fit,
    iris,
    loans,
    random_network,
)
from tests.screen import payload


@pytest.fixture(scope="module")
def case():
    model, X, y = compas()
    return explain(
        model, X.iloc[3], X, labels=y, clusters=3, samples=1500, class_names=COMPAS_CLASSES
    )


@pytest.fixture(scope="module")
def flower():
    model, X, y = iris(8, 8)
    return explain(model, X.iloc[70], X, labels=y, clusters=3, samples=1000)


def test_the_arithmetic_gives_each_strength(case, flower):
    for explanation in (case, flower):
        strengths = explanation.qaf.strengths(explanation.encoded)
        nodes = {
            a: strengths[d][r]
            for d, ids in enumerate(explanation.ids, 1)
            for r, a in enumerate(ids)
        }
        for about, strength in {**nodes, None: explanation.model_output.max()}.items():
            sums = json.loads(json.dumps(explanation.arithmetic(about)))
            assert all(v > 0 for v in sums["supports"].values())
            assert all(v < 0 for v in sums["attacks"].values())
            total = sum(
                [
                    sums["base"],
                    *sums["supports"].values(),
                    *sums["attacks"].values(),
                    sums["remainder"],
                ]
            )
            assert_allclose([sums["total"], sums["strength"]], [total, strength], atol=1e-9)
            assert_allclose(max(total, 0) if about else total, strength, atol=1e-9)


def test_why_and_against_split_the_links(case):
    links, checked = case.to_frame().set_index("source"), 0
    for key in case.ids[0]:
        own = links[links.target == key]
        supports, attacks = (own.effect[own.relation == kind] for kind in ("support", "attack"))
        weak = re.search("weaker than usual|defeated", case.why(key)["text"])
        assert case.why(key)["terms"] == pytest.approx((attacks if weak else supports).to_dict())
        assert case.against(key)["terms"] == pytest.approx(attacks.to_dict())
        assert attacks.abs().idxmax() in case.against(key)["text"]
        checked += bool(weak)
    assert 0 < checked < 3
    flows = case.flows(through="arguments").drop(columns="other")
    assert case.why("priors")["terms"] == pytest.approx(flows.loc["priors"].to_dict())


def test_why_not_adds_up_to_the_log_odds_of_the_two_classes(flower):
    answer, outputs = flower.why_not("setosa"), flower.graph_output
    assert answer["base"] + sum(answer["terms"].values()) == pytest.approx(
        np.log(outputs.max() / outputs[0])
    )
    assert "rather than “setosa”" in answer["text"]
    with pytest.raises(SparxError, match="verdict itself"):
        flower.why_not(flower.target)


def rows_meeting(X, conditions):
    met = np.ones(len(X), dtype=bool)
    for condition in conditions:
        name, sign, value = re.split(" ([=≥≤]) ", condition, maxsplit=1)
        column = X[name] if sign != "=" else X[name].astype(str).str.removesuffix(".0")
        met &= (
            column == value
            if sign == "="
            else column >= float(value)
            if sign == "≥"
            else column <= float(value)
        )
    return met


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("build", [compas, iris, diabetes])
def test_evidence_is_what_pandas_counts(build, scope):
    model, X, y = build()
    explanation = explain(model, X.iloc[8], X, labels=y, clusters=2, samples=500).with_options(
        scope=scope
    )
    truth = y if build is diabetes else y == explanation.target
    for about in (None, "A", "B", X.columns[2]):
        found = explanation.evidence(about)
        named = explanation.members(about)["conditions"] if about in ("A", "B") else []
        when = {each["feature"]: each["when"] for each in named}
        met = meets(X, when) if when else rows_meeting(X, found["conditions"])
        assert (found["cases"], found["overall"]) == (met.sum(), pytest.approx(truth.mean()))
        assert found["observed"] == (pytest.approx(truth[met].mean()) if met.sum() >= 5 else None)
        assert (
            found["thin"]
            == (met.sum() < 30)
            == bool(re.search("thin evidence|too few", found["text"]))
        )
        assert not re.search("caus|leads to|makes|due to", found["text"])


def test_evidence_covers_every_feature_and_every_level():
    model, X, y = loans()
    explanation = explain(model, data=X, labels=y, target="yes")
    for name in X:
        assert explanation.evidence(name)["cases"] > 0
    levels = pd.DataFrame(explanation.evidence("region")["levels"]).T.sort_index()
    assert_allclose(levels.cases, X.region.value_counts().sort_index())
    assert_allclose(levels.observed, (y == "yes").groupby(X.region).mean())
    assert_allclose(
        levels.predicted, pd.Series(model.predict_proba(X)[:, 1]).groupby(X.region).mean()
    )
    _, *rows = explanation.presenter.answer("evidence", "region", "reasons").table
    assert sorted(row[0] for row in rows) == list(levels.index)


@pytest.mark.parametrize("seed", range(20))
def test_chance_is_judged_as_by_a_test_against_the_other_rows(seed):
    rng = np.random.default_rng(seed)
    inside, outside = rng.random(800) < 0.55, rng.random(200) < 0.47
    counts = [[each.sum(), (~each).sum()] for each in (inside, outside)]
    own, overall = (np.array([each.mean()]) for each in (inside, np.r_[inside, outside]))
    found = Evidence((), 800, 1000, own, own * 0, own, overall)
    chance = chi2_contingency(counts, correction=False).pvalue > 0.05
    assert found.by_chance(0, regression=False) == chance


def test_evidence_needs_labels_of_the_models_classes():
    model, X, y = iris()
    with pytest.raises(SparxError, match="labels="):
        explain(model, data=X, clusters=2, method="paper").evidence()
    with pytest.raises(SparxError, match=r"holds 0, 1, 2.*'setosa'"):
        explain(model, data=X, labels=np.unique(y, return_inverse=True)[1])


def test_what_if_asks_the_real_model_and_refits_nothing(case, monkeypatch):
    assert case.network.widths
    monkeypatch.delattr(Sparsifier, "_fit")
    model, X, _ = compas()
    row = X[3:4].assign(priors="0", sex="male")
    result = case.what_if({"priors": "0", "sex": "male"})
    assert result["model"] == pytest.approx(
        {"before": case.model_output[1], "after": model.predict_proba(row)[0, 1]}
    )
    encoded = model[0].transform(row)
    assert result["graph"]["after"] == pytest.approx(case.network.predict(encoded)[0, 1])
    after = [result["arguments"][name]["after"] for name in case.ids[0]]
    assert_allclose(after, case.network.activations(encoded)[0][0])
    edited = case.with_options(edits={"priors": "0", "sex": "male"})
    assert edited.network is case.network
    assert edited.story[0].text.startswith(result["text"].partition(". ")[0])
    assert edited.with_options(edits={}).text() == case.text()


def test_bad_edits_are_refused(case, flower):
    with pytest.raises(SparxError, match="no feature 'height'"):
        case.what_if({"height": 2})
    with pytest.raises(SparxError, match=r"cannot be 'many'.*'10 or more'"):
        case.what_if({"priors": "many"})
    with pytest.raises(SparxError, match="finite number, not '1,5'"):
        flower.what_if({"petal width (cm)": "1,5"})
    with pytest.raises(SparxError, match="all cases"):
        flower.with_options(scope="global").what_if({"petal width (cm)": 1})


def test_browsing_explains_that_row_and_comes_back(flower):
    model, X, _ = iris(8, 8)
    widget = SparxWidget(flower, edits={"petal width (cm)": 1})
    widget.row = 0
    assert_allclose(widget.explanation.model_output, model.predict_proba(X[:1])[0])
    assert (widget.target, widget.edits) == ("setosa", {})
    widget.row = 150
    assert "from 0 to 149" in widget.error and widget.row == 0
    widget.row = None
    assert widget.edits == {"petal width (cm)": 1}
    widget.edits = {}
    assert_allclose(widget.explanation.model_output, flower.model_output)


def test_each_row_keeps_its_own_edits(flower):
    widget, name = SparxWidget(flower, row=0), "petal width (cm)"
    for row, value in ((0, 2.0), (1, 0.5)):
        widget.set_state({"row": row})
        widget.set_state({"edits": {name: value}})
    for row, edits in ((2, {}), (0, {name: 2.0}), (1, {name: 0.5})):
        widget.set_state({"row": row})
        assert widget.edits == widget.explanation.options["edits"] == edits


def test_edits_survive_a_change_of_size(case):
    widget = SparxWidget(case, edits={"priors": "0"})
    output = widget.explanation.model_output
    widget.clusters = 2
    assert widget.edits == {"priors": "0"}
    assert_allclose(widget.explanation.model_output, output)


@pytest.mark.parametrize("scope", ["local", "global"])
def test_silencing_matches_cutting_the_neurons_out_of_the_model(scope):
    model, X = random_network(np.random.default_rng(0), [4, 8, 6, 3])
    explanation = explain(model, X[0], X, clusters=3, samples=300).with_options(scope=scope)
    rows = X[:1] if scope == "local" else explanation.presenter.sparsifier.fitted.inputs
    for layer, ids in enumerate(explanation.ids):
        weights = model.coefs_[layer + 1].copy()
        for row, name in enumerate(ids):
            result = explanation.silence(name)
            model.coefs_[layer + 1] = weights * (explanation.clusters[layer] != row)[:, None]
            assert result["model"]["after"] == pytest.approx(
                model.predict_proba(rows)[:, explanation.target].mean()
            )
            hidden = explanation.network.activations(rows)[layer] * (np.arange(3) != row)
            outputs = explanation.network.head(explanation.network.forward(hidden, layer + 1)[-1])
            assert result["graph"]["after"] == pytest.approx(outputs[:, explanation.target].mean())
            told, true = (result[k]["after"] - result[k]["before"] for k in ("graph", "model"))
            well = abs(told - true) <= max(0.01, abs(true) / 4)
            assert ("predicts the true effect well" in result["text"]) == well
        model.coefs_[layer + 1] = weights


@pytest.mark.parametrize("build", [compas, iris])
@pytest.mark.parametrize("row", [0, 60, 120])
def test_each_suggested_change_turns_the_real_model_and_none_is_needless(build, row):
    model, X, _ = build()
    x, locked = X.iloc[[row]], list(X.columns[:2])
    verdict = model.predict(x)[0]
    found = explain(model, x, X, clusters=2, samples=200).counterfactuals(locked=locked)
    assert 1 <= len(found) <= 3 and len({frozenset(each["changes"]) for each in found}) == len(
        found
    )
    for each in found:
        changes = each["changes"]
        assert model.predict(x.assign(**changes))[0] == each["verdict"] != verdict
        assert_allclose(model.predict_proba(x.assign(**changes))[0], each["model_output"])
        assert not set(changes) & set(locked)
        for name, value in changes.items():
            assert (
                value in set(X[name])
                if build is compas
                else X[name].min() <= value <= X[name].max()
            )
            fewer = x.assign(**{key: v for key, v in changes.items() if key != name})
            # Without any one of them, the verdict would stay or be a close call.
            assert model.predict_proba(fewer)[0, model.classes_ == verdict] > 0.39


def test_changes_towards_a_class_or_a_value_or_none_at_all(flower):
    assert {each["verdict"] for each in flower.counterfactuals(to="setosa")} == {"setosa"}
    assert flower.counterfactuals(locked=iris()[1].columns) == []
    model, X, _ = diabetes()
    goal = model.predict(X[:1])[0] - 40
    found = explain(model, X.iloc[0], X, clusters=2, samples=200).counterfactuals(to=goal)
    assert found and all(
        goal - 8 < model.predict(X[:1].assign(**f["changes"]))[0] <= goal for f in found
    )


def test_changes_flip_one_label_of_several():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = fit(classifier(8, max_iter=200, learning_rate_init=0.02), X, X > 0)
    first = explain(model, [1, 1], X, target=1, clusters=2, samples=200).counterfactuals()[0]
    assert (
        list(first["changes"]) == ["x1"] and model.predict([[1, first["changes"]["x1"]]])[0, 1] == 0
    )


def test_members_and_how_well_the_argument_stands_for_them(case):
    result, row, sample = (
        case.members("B"),
        case.ids[0].index("B"),
        case.presenter.sparsifier._usual,
    )
    neurons = [each["neuron"] for each in result["neurons"]]
    assert sorted(neurons) == np.flatnonzero(case.clusters[0] == row).tolist()
    theirs = case.original.activations(sample.inputs)[0][:, neurons]
    errors = (theirs - case.network.activations(sample.inputs)[0][:, [row]]) ** 2
    assert result["match"] == pytest.approx(
        1 - (sample.weights @ errors).sum() / (sample.weights @ theirs**2).sum()
    )


def test_the_story_follows_a_new_name(case):
    renamed = case.rename({"A": "youth {x}"}).rename({"B": "drugs"})
    assert "Argument A (“youth {x}”)" in renamed.text() and "youth" not in case.text()
    assert renamed.why("drugs")["about"] == "B"
    assert "youth" not in renamed.rename({"A": ""}).text()
    with pytest.raises(SparxError, match=r"no argument 'Z'.*'A', 'B', 'C'"):
        case.rename({"Z": "?"})


def test_templates_translate_the_story_and_the_controls(case):
    german = {"verdict.same": "Das Modell sagt {claim} ({model}).", "ui.next": "Weiter"}
    widget = SparxWidget(case, templates=german)
    widget.clusters = 2
    assert widget.explanation.text().startswith("Das Modell sagt “reoffends” (")
    assert payload(widget)["labels"]["next"] == "Weiter"


def test_no_word_of_the_story_bypasses_the_templates(flower):
    bare = {key: " ".join(re.findall(r"\{\w+\}", text)) for key, text in TEMPLATES.items()}
    explanation = flower.with_options(templates=bare)
    texts = [explanation.text(), *(step.title for step in explanation.story)]
    texts += [
        getattr(explanation, q)("B1")["text"] for q in ("why", "arithmetic", "members", "silence")
    ]
    own = {"sepal", "petal", "length", "width", "cm", "setosa", "versicolor", "virginica"}
    assert set(re.findall("[a-z]{2,}", " ".join(texts))) <= own


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"verdict.same": "{clam}"}, r"placeholder \{clam\}.*\{claim\}, \{model\}"),
        ({"verdict.same": "{claim.__class__}"}, "unknown placeholder"),
        ({"verdict.same": "{model:.2f}"}, "unknown placeholder"),
        ({"verdict.same": "{claim"}, "stray brace"),
        ({"ui.next": 3}, "must be text"),
    ],
)
def test_a_bad_template_is_refused_and_the_widget_keeps_its_words(case, templates, message):
    widget = SparxWidget(case)
    with pytest.raises(SparxError, match=message):
        widget.templates = templates
    assert widget.explanation is case


def test_a_translation_with_a_key_that_is_gone_still_runs(case):
    with pytest.warns(UserWarning, match="'verdict.sane'.*nearest is 'verdict.same'"):
        widget = SparxWidget(case, templates={"verdict.sane": "", "verdict.title": "Das Urteil"})
    assert widget.explanation.story[0].title == "Das Urteil"


def test_changes_reach_the_end_of_a_skewed_column_in_whole_numbers():
    X = pd.DataFrame({"k": [0] * 300 + [1] * 70 + [2] * 25 + [9] * 5})
    model = fit(classifier(8, max_iter=300, learning_rate_init=0.02), X, X["k"] > 2)
    (found,) = explain(model, {"k": 0}, X, clusters=2, samples=200).counterfactuals()
    assert (
        isinstance(found["changes"]["k"], int)
        and model.predict(pd.DataFrame([found["changes"]]))[0]
    )


def test_what_if_starts_from_the_edited_case(flower):
    edited = flower.with_options(edits={"petal width (cm)": 0.2})
    found = edited.counterfactuals()[0]
    after = edited.what_if(found["changes"])["model"]["after"]
    assert after == pytest.approx(found["model_output"][edited.presenter.record.target])


def test_names_and_edits_come_back_from_the_other_scope(flower):
    work = {"names": {"A1": "a", "A2": "b", "B3": "c"}, "edits": {"petal width (cm)": 0.2}}
    widget = SparxWidget(flower, **work)
    widget.scope = "global"
    widget.scope = "local"
    assert {"names": widget.names, "edits": widget.edits} == work


def test_a_given_target_holds_for_a_given_row():
    model, X, _ = iris()
    assert (
        SparxWidget(model, data=X, row=3, target="virginica", clusters=2, samples=200).target
        == "virginica"
    )


def test_an_edit_that_changes_nothing_is_not_told_as_a_move():
    model, X, _ = iris()
    explanation = explain(model, X.iloc[0], X, clusters=2, method="paper")
    assert "“setosa” stays at" in explanation.what_if({"sepal width (cm)": 3.6})["text"]
