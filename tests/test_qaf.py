"""Debates that are built by hand: their semantics, the questions about them, and their widget."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from sparx_widgets import (
    QAF,
    DataError,
    FileError,
    OptionError,
    QAFWidget,
    SparxError,
    SparxWidget,
    explain,
    load,
)
from sparx_widgets.neurons.activations import FAMILIES
from tests.builders import compas, iris
from tests.debates import RELATIONS, X, literal_strength, picnic, random_debate
from tests.screen import payload, sent

TANH = ("tanh", 1.0)


def weights(qaf):
    return np.array([each.weight for each in qaf.relations])


@pytest.mark.parametrize("name", FAMILIES)
def test_strengths_are_those_of_the_definition_and_the_updates_end_on_them(name):
    for seed in range(3):
        *parts, x, qaf = random_debate(seed, (name, 0.5))
        found = qaf.evaluate(x)
        assert found == pytest.approx(
            {k: literal_strength(k, *parts, x, (name, 0.5)) for k in found}
        )
        *_, last = qaf.iterations(x)
        assert np.concatenate(last) == pytest.approx(list(found.values()))


@pytest.mark.parametrize("name", FAMILIES)
def test_a_base_score_is_the_strength_without_any_influence(name):
    qaf = QAF.from_relations({("a", "b"): 3}, base_scores={"b": 0.3}, activation=name)
    assert qaf.evaluate({"a": 0})["b"] == pytest.approx(0.3) == qaf.arguments[1].base_score


@pytest.mark.parametrize("seed", range(4))
def test_attributions_are_what_removal_and_a_nudge_do(seed):
    relations, biases, x, qaf = random_debate(seed, TANH)
    table, step = qaf.attributions(x, "n6"), 1e-6

    def strength(relations=relations, biases=biases, x=x):
        return literal_strength("n6", relations, biases, x, TANH)

    for (source, target), weight in relations.items():
        row = table.loc[f"{source} → {target}"]
        assert row.removal == pytest.approx(
            strength() - strength(relations | {(source, target): 0})
        )
        nudged = strength(relations | {(source, target): weight + step})
        assert row.gradient == pytest.approx((nudged - strength()) / step, abs=1e-4)
    for key in set(qaf.ids) - {"n6"}:
        left = {pair: weight for pair, weight in relations.items() if pair[0] != key}
        assert table.removal[key] == pytest.approx(strength() - strength(left))
        if key in x:
            nudged = strength(x=x | {key: x[key] + step})
        else:
            nudged = strength(biases=biases | {key: np.arctanh(np.tanh(biases[key]) + step)})
        assert table.gradient[key] == pytest.approx((nudged - strength()) / step, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_contest_reaches_the_strength_with_no_more_change_than_a_general_solver(seed):
    relations, biases, x, qaf = random_debate(seed, TANH)
    new, start = qaf.contest(x, "n6", 0.25), np.array(list(relations.values()))
    assert new.evaluate(x)["n6"] == pytest.approx(0.25)
    assert new.arguments == qaf.arguments and (weights(qaf) == start).all()

    def gap(change):
        changed = dict(zip(relations, start + change, strict=True))
        return literal_strength("n6", changed, biases, x, TANH) - 0.25

    solved = minimize(lambda c: c @ c, 0 * start, constraints={"type": "eq", "fun": gap})
    assert solved.success and np.square(weights(new) - start).sum() <= solved.fun + 1e-4


def test_a_networks_debate_is_the_same_class_and_can_be_contested():
    model, rows, _ = iris()
    explanation = explain(model, rows.iloc[60], rows, clusters=3, samples=150)
    qaf, x = explanation.qaf, explanation.encoded
    assert type(qaf) is QAF and isinstance(SparxWidget(qaf, x), QAFWidget)
    assert list(qaf.evaluate(x).values())[-3:] == pytest.approx(explanation.graph_output)
    assert qaf.contest(x, qaf.ids[-1], 0.9).evaluate(x)[qaf.ids[-1]] == pytest.approx(0.9)
    file = io.BytesIO()
    qaf.save(file)
    assert load(io.BytesIO(file.getvalue())) == qaf


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: QAF.from_relations({("a", "b"): 1, ("b", "a"): 1}), "cycle: 'a' → 'b' → 'a'"),
        (lambda: QAF.from_relations({("a", "a"): 1}), "cycle"),
        (lambda: QAF.from_relations(RELATIONS, biases={"picnik": 1}), "'picnik'.*'picnic'"),
        (lambda: QAF.from_relations(RELATIONS, base_scores={"wasps": 1}), "1 of 'wasps'.*logistic"),
        (lambda: QAF.from_relations({("a", "b"): np.nan}), "weight from 'a' to 'b'"),
        (lambda: QAF.from_relations(RELATIONS, activation="rel"), "Did you mean"),
        (lambda: QAF.from_relations({(f"{i}", "z"): 1 for i in range(500)}), "501 arguments"),
        (lambda: QAFWidget(QAF.from_relations({(f"{i}", "z"): 1 for i in range(60)})), "61 arg"),
        (lambda: picnic().evaluate({"sun": 1}), "no strength for the input 'rain'"),
        (lambda: picnic().evaluate(X | {"wasps": 1}), "'wasps' is no input"),
        (lambda: picnic().attributions(X, "snow"), "no argument 'snow'"),
        (lambda: picnic().contest(X, "picnic", 1.5), "outside the range"),
        (lambda: picnic().contest(X, "sun", 0.5), "is an input"),
        (lambda: picnic().contest([0, 0, 0], "wasps", 0.9), "has a strength of 0"),
    ],
)
def test_what_cannot_be_done_is_named(call, words):
    with pytest.raises(SparxError, match=words):
        call()


def test_a_debate_is_exported_and_its_sample_file_opens(tmp_path):
    graph = picnic().to_networkx()
    assert {(a, b): weight for a, b, weight in graph.edges(data="weight")} == RELATIONS
    assert graph.nodes["picnic"]["base_score"] == pytest.approx(0.4)
    sample = Path(__file__).parent / "samples" / "debate-1.json"
    assert load(sample).evaluate() == pytest.approx(picnic().evaluate(X))
    document = json.loads(sample.read_text())
    document["relations"][0]["target"] = "snow"
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(FileError, match=r"bad\.json.* is damaged.*'snow'"):
        load(tmp_path / "bad.json")


def test_the_widget_keeps_its_last_good_debate():
    widget = QAFWidget(picnic(), X, selected="picnic", step=3)
    widget.x = {"rain": 1}
    assert widget.strengths == picnic().evaluate(X | {"rain": 1})
    for name, value in {"qaf": None, "x": {"snow": 1}, "selected": "snow", "step": 4}.items():
        with pytest.raises((OptionError, DataError)):
            setattr(widget, name, value)
    loop = {"source": "good day", "target": "sun", "weight": 1}
    widget.set_state(
        {
            "_debate": sent(widget, "debate")
            | {"relations": [*sent(widget, "debate")["relations"], loop]}
        }
    )
    assert "cycle" in widget.error and widget.qaf == picnic() and widget.x == X | {"rain": 1}
    widget.qaf = QAF.from_relations({("sun", "tan"): 1})
    assert (widget.x, widget.selected, widget.step) == ({"sun": 1}, None, None)
    assert widget.plot().axes


def test_edits_of_a_graphs_debate_outlast_a_new_name_and_return_with_their_graph():
    model, rows, _ = iris()
    widget = SparxWidget(model, rows.iloc[60], rows, clusters=3, samples=150, view="weights")
    own = payload(widget)["sheet"]["own"]
    widget.set_state(
        {"_debate": own | {"relations": [r | {"weight": 7} for r in own["relations"]]}}
    )
    widget.names = {"A": "Petals"}
    assert {*weights(widget.qaf)} == {7} and widget.qaf.to_networkx().nodes["A"][
        "label"
    ] == "Petals"
    widget.clusters = 2
    assert 7 not in weights(widget.qaf)
    widget.clusters = 3
    assert {*weights(widget.qaf)} == {7}


def test_inputs_are_named_after_their_levels_although_the_data_lacks_one():
    model, rows, *_ = compas()
    few = rows[rows.race != "Native American"].iloc[:300]
    assert (
        "race = Caucasian" in explain(model, few.iloc[6], few, clusters=2, samples=150).qaf.inputs
    )


def test_a_series_goes_by_its_names_or_is_refused():
    qaf = picnic()
    own = qaf.evaluate(X)
    assert qaf.evaluate(pd.Series(X)[::-1]) == own
    assert qaf.evaluate(pd.Series([X[key] for key in qaf.inputs])) == own
    with pytest.raises(DataError, match=r"names none of the inputs. Did you mean 'sun'.*to_numpy"):
        qaf.evaluate(pd.Series(X).rename(str.title))


def edited_file(part, key, field, value):
    picnic().save(file := io.BytesIO())
    document = json.loads(file.getvalue())
    entries = document.get(part, [document])
    next(each for each in entries if each.get("id", key) == key)[field] = value
    return io.StringIO(json.dumps(document))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("arguments", "picnic", "value", 0.9), "'picnic' is no input"),
        (("arguments", "picnic", "base_score", 0.9), "unknown field 'base_score'"),
        (("arguments", "sun", "bias", 0.9), "'sun' is an input"),
        (("relations", None, "wieght", 1), "Did you mean 'weight'"),
        ((None, None, "base_scores", {}), "unknown field 'base_scores'"),
    ],
)
def test_an_edit_of_a_file_that_would_have_no_effect_is_named(edit, message):
    with pytest.raises(FileError, match=message):
        load(edited_file(*edit))


def test_an_edit_of_a_file_is_used_and_an_idle_parameter_is_pointed_out():
    assert load(edited_file("arguments", "picnic", "bias", 50)).evaluate(X)["picnic"] == 1
    with pytest.warns(UserWarning, match="parameter, which logistic does not use"):
        load(edited_file("arguments", "picnic", "parameters", [2]))
