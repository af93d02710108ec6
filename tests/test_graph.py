"""The default graph: its size, its names, the rules in it, its weights, and how good it is."""

import io
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.planted import meets
from sparx_widgets import ComparisonWidget, OptionError, SparxWidget, explain, load
from sparx_widgets.datasets import load_xor
from tests.builders import compas, fit, iris, loans, paper_xor, random_network, sentiment
from tests.screen import payload

QUICK = {"samples": 400}


@cache
def deep_loans():
    model, X, y = loans()
    return fit(clone(model).set_params(mlpclassifier__hidden_layer_sizes=(24, 12)), X, y), X, y


@cache
def overall():
    model, X, y = deep_loans()
    return explain(model, data=X[:3000], labels=y[:3000])


def when_of(explanation, about):
    return {each["feature"]: each["when"] for each in explanation.members(about)["conditions"]}


def test_a_deep_network_opens_on_one_small_layer_and_keeps_its_weights():
    model, X, _ = deep_loans()
    explanation, encoded = overall(), model[0].transform(X[3000:])
    (size,) = explanation.network.widths
    assert size <= 8 and explanation.options["clusters"] == [size, 0]
    assert (
        np.mean(
            explanation.network.predict(encoded).argmax(1) == (model.predict(X[3000:]) == "yes")
        )
        > 0.9
    )
    assert_allclose(explanation.original.predict(encoded), model.predict_proba(X[3000:]))
    assert explanation.with_options(clusters=3).network.widths == (3, 3)
    assert explanation.with_options(clusters=[3, 0]).tradeoff([2]).loc[2, "complexity"] == 2


def test_names_and_ids_last_from_one_layer_to_all_and_back():
    model, X, _ = iris(8, 8)
    widget = SparxWidget(model, X.iloc[70], X, names={"A1": "mine"}, **QUICK)
    first, text = widget.clusters, widget.explanation.text()
    widget.clusters = 3
    assert {*widget.explanation.ids[1]} == {"B1", "B2", "B3"} and not widget.error
    widget.clusters = first
    assert widget.explanation.text() == text and widget.names == {"A1": "mine"}


@pytest.mark.parametrize("saved", [False, True])
def test_one_layer_gives_relevance_silences_and_saves(saved):
    model, X, _ = iris(8, 8)
    live = explanation = explain(model, X.iloc[70], X, **QUICK)
    if saved:
        live.save(file := io.BytesIO())
        explanation = load(io.BytesIO(file.getvalue()))
        assert explanation.text() == live.text() and explanation.options == live.options
    relevance = explanation.to_relevance().to_frame("arguments")
    assert {*relevance.index[relevance.layer == 1]} == {*live.ids[0]}
    assert relevance.groupby("layer").neurons.sum()[[1, 2]].tolist() == [8, 8]
    hidden = live.original.activations(live.encoded)[0]
    hidden[:, [each["neuron"] for each in explanation.members("A1")["neurons"]]] = 0
    after = live.original.head(live.original.forward(hidden, 1)[-1])[0, live.model_output.argmax()]
    assert explanation.silence("A1")["model"]["after"] == pytest.approx(after)


def test_one_layer_stands_beside_relevance_and_is_refused_by_the_papers_method():
    model, X, _ = iris(8, 8)
    assert ComparisonWidget(model, X.iloc[70], X, **QUICK).children
    with pytest.raises(OptionError, match="keeps every hidden layer"):
        explain(model, X.iloc[70], X, clusters=[3, 0], method="paper")
    for clusters in ([0, 3], [0, 0], [3]):
        with pytest.raises(OptionError, match="give every later layer 0"):
            explain(model, X.iloc[70], X, clusters=clusters)


def test_xor_is_named_by_its_two_cases():
    explanation = explain(paper_xor(), data=load_xor()[0], clusters=2, method="paper")
    names = set(explanation.to_frame("arguments").name[:2])
    assert names == {"x0 = 1 and x1 = 0", "x0 = 0 and x1 = 1"}


def test_names_hold_on_new_rows_and_are_what_the_evidence_counts():
    (model, X, y), explanation = deep_loans(), overall()
    strengths = explanation.network.activations(model[0].transform(X))[0]
    named = {
        row: when
        for row, key in enumerate(explanation.ids[0])
        if (when := when_of(explanation, key))
    }
    assert len(named) >= 0.7 * len(explanation.ids[0])
    for row, when in named.items():
        own, met = strengths[:, row], meets(X, when)
        columns = X[list(when)].apply(lambda c: c if c.dtype.kind in "if" else c.factorize()[0])
        trees = HistGradientBoostingRegressor(max_iter=40).fit(columns[:3000], own[:3000])
        assert trees.score(columns[3000:], own[3000:]) > 0.65
        assert np.corrcoef(met[3000:], own[3000:])[0, 1] > 0.45
        found = explanation.evidence(explanation.ids[0][row])
        assert found["cases"] == met[:3000].sum()
        assert found["observed"] == pytest.approx(np.mean(y[:3000][met[:3000]] == "yes"))


@pytest.mark.parametrize("row", range(4))
def test_a_case_meets_the_names_of_the_arguments_that_are_strong_for_it(row):
    model, X, _ = deep_loans()
    explanation, checked = explain(model, X.iloc[row], X, clusters=[4, 0], samples=1500), 0
    strengths = explanation.network.activations(explanation.encoded)[0][0]
    for key, strength in zip(explanation.ids[0], strengths, strict=True):
        if when := when_of(explanation, key):
            activity, checked = explanation.presenter.record.activities[key], checked + 1
            met = meets(X.iloc[[row]], when)[0]
            assert strength > 0.8 * activity.outside if met else strength < activity.inside
    assert checked


def test_an_argument_of_many_features_is_mixed_and_shows_its_cloud():
    model, X = random_network(np.random.default_rng(0), [30, 2, 1])
    widget = SparxWidget(model, X[0], X, clusters=2, view="graph", **QUICK)
    for card in payload(widget)["views"]["graph"]["layers"][1]:
        assert card["label"] == "mixed" and any(word["onCard"] for word in card["cloud"]["words"])
    assert widget.explanation.members("A")["conditions"] == []


def test_the_arguments_of_a_text_are_called_after_their_supporters():
    names = explain(sentiment(), "the plot was not good", clusters=2).to_frame("arguments").name[:2]
    assert all(re.fullmatch("raised by ‘.+’|mixed|constant", name) for name in names)


def test_holding_the_neurons_that_carry_a_rule_removes_it_from_the_model():
    (model, X, _), explanation = deep_loans(), overall()
    found, network = explanation.members("R1"), model[-1]
    assert {*when_of(explanation, "R1")} == {"age", "sex"} and 0 < len(found["neurons"]) < 18
    rows = X[3000:]
    corners = [rows.assign(age=age, sex=sex) for age in (70, 35) for sex in ("female", "male")]
    first = np.array(
        [model[0].transform(each) @ network.coefs_[0] + network.intercepts_[0] for each in corners]
    ).clip(0)

    def interaction(hidden):
        second = (hidden @ network.coefs_[1] + network.intercepts_[1]).clip(0)
        return (second @ network.coefs_[2]).mean((1, 2)) @ [1, -1, -1, 1]

    held = first.copy()
    held[..., found["neurons"]] = first[..., found["neurons"]].mean((0, 1))
    assert 1 - interaction(held) / interaction(first) == pytest.approx(found["removed"], abs=0.15)
    assert found["removed"] > 0.5


def test_picking_a_rule_lights_its_arguments_also_in_a_file():
    overall().save(file := io.BytesIO())
    for explanation in (overall(), load(io.BytesIO(file.getvalue()))):
        widget, arguments = (
            SparxWidget(explanation, view="graph"),
            explanation.members("R1")["arguments"],
        )
        widget.selected = "R1"
        told = payload(widget)["story"][widget.step]
        assert widget.view == "graph" and told["about"] == "R1"
        assert (
            [key for key in explanation.ids[0] if key in told["nodes"]]
            == [key for key in explanation.ids[0] if key in arguments]
            != []
        )
        cards = payload(widget)["views"]["graph"]["layers"][1]
        assert {card["id"] for card in cards if "R1" in card["remark"]} == set(arguments)


def test_arguments_that_the_model_does_not_bear_out_are_not_lit():
    record = overall().presenter.record
    refuted = {
        key: tuple(replace(each, removed=0.05) for each in own)
        for key, own in record.carriers.items()
    }
    explanation = type(overall())(replace(record, carriers=refuted))
    found = explanation.members("R1")
    assert found["arguments"] == [] and "does not bear that out" in found["text"]


@pytest.mark.parametrize("seed", range(8))
def test_the_leading_reasons_are_drawn_with_a_link_at_any_filter(seed):
    model, X = random_network(
        np.random.default_rng(seed), [16, 10, 6, 1], ["relu", "tanh"][seed % 2]
    )
    options = [{}, {"clusters": 2}, {"clusters": 1, "method": "paper"}][seed % 3]
    x = None if seed > 5 else X[0] * (np.arange(16) % 2)
    widget = SparxWidget(model, x, X + 1, links=0, samples=200, **options)
    picture, leading = payload(widget)["views"]["graph"], widget.explanation.reasons().index[:3]
    linked = {link["source"] for link in picture["links"] if link["stop"] == 0}
    assert {f"feature-{name[1:]}" for name in leading} <= linked


@pytest.mark.parametrize("build", [compas, deep_loans, iris])
def test_strengths_can_be_calculated_from_the_weights_view(build):
    model, X, _ = build()
    widget = SparxWidget(model, X.iloc[60], X, clusters=3, view="weights", **QUICK)
    drawn, explanation = widget.qaf.evaluate(), widget.explanation
    whole = explanation.qaf.evaluate(explanation.encoded)
    assert drawn == pytest.approx({key: whole[key] for key in drawn})
    assert drawn[widget.qaf.layers[-1][0]] in map(pytest.approx, explanation.graph_output)
    assert widget.plot().axes


def test_the_weights_are_those_of_figure_1_and_tables_say_what_a_support_is():
    explanation = explain(paper_xor(), data=load_xor()[0], clusters=2, method="paper")
    drawn = sorted(each.weight for each in SparxWidget(explanation).qaf.relations)
    assert drawn == pytest.approx([-1.9, -1.75, 1.75, 1.9, 4, 4])
    weights = explanation.to_frame("weights")
    assert ((weights.weight > 0) == (weights.relation == "support")).all()
    assert "weight" in weights.attrs["support"] and "weights" in repr(explanation.qaf)
    assert "contribution" in explanation.to_frame("links").attrs["support"]


@pytest.mark.parametrize(
    ("agreement", "baseline", "explained", "words"),
    [
        (0.97, 0.5, 0.9, "Faithful"),
        (0.9, 0.5, 0.8, "A useful sketch"),
        (0.7, 0.5, 0.4, "Only a rough"),
        (0.41, 0.4, 0.1, "No explanation"),
    ],
)
def test_a_graph_is_judged_in_proportion_and_a_useless_one_has_no_story(
    agreement, baseline, explained, words
):
    record = overall().presenter.record
    measures = {
        "agreement": agreement,
        "baseline": baseline,
        "explained": explained,
        "reasons": 0.1,
    }
    graph = replace(record.graph, faithfulness=replace(record.faithfulness, **measures))
    explanation = type(overall())(replace(record, graph=graph))
    views = payload(SparxWidget(explanation))["views"]
    assert views["graph"]["badges"][0]["text"].startswith(words)
    assert bool(views["graph"]["warnings"]) == (agreement < 0.9)
    assert bool(re.search(r"\bA\d", explanation.text())) == (words != "No explanation")
    assert "raph" not in str(views["reasons"]["badges"])
