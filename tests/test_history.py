"""Going back shows what was shown."""

import numpy as np
import pytest

from sparx_widgets import Explainer, SparxError, SparxWidget, explain
from sparx_widgets.narration.numbers import probability
from tests.builders import compas, iris, random_network, sentiment
from tests.screen import payload, sent


def screen(widget):
    explanation, widget.view = widget.explanation, "graph"
    drawn = [
        [node["id"] for node in layer] for layer in payload(widget)["views"]["graph"]["layers"]
    ]
    return explanation.text(), explanation.ids, drawn, dict(widget.names), widget.target


@pytest.mark.parametrize("seed", range(4))
def test_any_walk_through_sizes_rows_and_scopes_comes_back_to_the_same_screen(seed):
    rng = np.random.default_rng(seed)
    model, X, y = iris(8, 8) if seed % 2 else compas()
    widget = SparxWidget(
        Explainer(model, X, labels=y), X.iloc[70], clusters=4, samples=200, view="graph"
    )
    widget.names = {key: f"my {key}" for ids in widget.explanation.ids for key in ids}
    if seed > 1:
        widget.target = model.classes_[0]
    before = screen(widget)
    moves = [("clusters", 1), ("clusters", 6), ("row", 0), ("row", 120), ("scope", "global")]
    for index in rng.permutation(len(moves)):
        setattr(widget, *moves[index])
        assert not widget.error and screen(widget) != before
    for trait, value in [("clusters", 4), ("row", None)][:: 1 if seed % 3 else -1]:
        setattr(widget, trait, value)
    assert screen(widget) == before


def test_a_result_comes_back_too_and_its_siblings_do_not_touch_it():
    model, X, _ = compas()
    first = explain(model, X.iloc[3], X, clusters=4, samples=300).rename({"D": "last"})
    away = first.with_options(clusters=1)
    first.rename({"D": "other"}).with_options(clusters=1).with_options(clusters=4)
    back = away.with_options(clusters=4)
    assert (back.text(), back.ids, back.options) == (first.text(), first.ids, first.options)


def test_a_new_name_follows_its_argument_to_a_size_that_was_seen_before():
    model, X = random_network(np.random.default_rng(0), [5, 12, 1], "tanh")
    model.coefs_[0], model.intercepts_[0] = np.repeat(np.eye(5, 3), 4, axis=1), np.zeros(12)
    widget = SparxWidget(model, X[0], X, clusters=3, samples=300, method="paper")
    widget.row = 1
    widget.names = {"A": "new"}
    neurons = widget.explanation.members("A")["neurons"]
    widget.row = None
    assert widget.names == {"A": "new"}
    assert {n["neuron"] for n in widget.explanation.members("A")["neurons"]} == {
        n["neuron"] for n in neurons
    }
    widget.names = {}
    widget.row = 1
    assert widget.names == {}


def test_the_text_does_not_depend_on_which_other_sizes_were_fitted():
    model, X = random_network(np.random.default_rng(0), [30, 100, 1], "tanh")
    model.coefs_[0] *= 10
    widget = SparxWidget(model, X[0], X, samples=300, clusters=2)
    before = screen(widget)
    assert not widget.explanation.tradeoff([8])["faithful"].any()
    widget.clusters = 3
    widget.clusters = 2
    assert screen(widget) == before


def test_a_size_round_trip_brings_the_selection_and_the_answer_back():
    model, X, _ = compas()
    widget = SparxWidget(model, X.iloc[3], X, clusters=4, samples=200)
    gone = min({*widget.explanation.ids[0]} - {*widget.explanation.with_options(clusters=1).ids[0]})
    widget.selected, widget.dialogue = gone, [["why", gone]]
    before = widget.step, widget.selected, widget.dialogue, sent(widget, "answers")
    for size in (1, 2, 1):
        widget.clusters = size
    assert (widget.selected, widget.dialogue) == (None, [])
    widget.clusters = 4
    assert (widget.step, widget.selected, widget.dialogue, sent(widget, "answers")) == before


def test_a_name_in_a_graph_of_one_case_alone_lapses_across_all_cases_and_returns():
    model, X, _ = compas()
    options = {"clusters": 2, "samples": 200, "method": "refined"}
    widget = SparxWidget(model, X.iloc[3], X, names={"A": "youth"}, **options)
    widget.scope = "global"
    assert widget.names == {} and "youth" not in widget.explanation.text()
    widget.scope = "local"
    assert widget.names == {"A": "youth"}


def test_the_layer_changes_like_any_other_option():
    model, X, _ = iris(8, 6)
    widget = SparxWidget(model, X[:1], X, clusters=2, samples=100, row=70, target="setosa")
    widget.layer = "hidden 1"
    direct = explain(model, X[:1], X, clusters=2, samples=100, layer="hidden 1")
    direct = direct.with_options(row=70, target="setosa")
    assert widget.explanation.flows().equals(direct.flows()) and direct.layer == widget.layer
    assert widget.explanation.faithfulness == direct.faithfulness
    with pytest.raises(SparxError, match="Unknown layer"):
        widget.layer = "hidden 3"
    widget.layer = None
    assert widget.explanation.network.widths == (2, 2) and widget.row == 70


def test_before_is_the_text_that_was_just_replaced():
    widget = SparxWidget(sentiment(), "very good", clusters=2, samples=100, panel="what_if")
    for text in ("very bad", "not bad"):
        widget.edits = {"text": text}
    assert sent(widget, "editor")["fields"][0]["was"] == "very bad"
    before = sentiment().predict_proba(["very bad"])[0, 1]
    assert f"{probability(before)} →" in sent(widget, "editor")["result"]


def test_the_goal_stays_when_a_suggestion_is_taken_and_the_reader_can_choose_it():
    model, X, _ = iris()
    widget = SparxWidget(model, X[:1], X, clusters=2, samples=100, panel="changes")
    goal = sent(widget, "editor")["remark"].partition(". ")[0]
    widget.edits = sent(widget, "editor")["changes"][0]["edits"]
    assert sent(widget, "editor")["remark"] == f"{goal}. The case meets that goal already."
    widget.goal = "virginica"
    edits = widget.edits | sent(widget, "editor")["changes"][0]["edits"]
    assert model.predict(X[:1].assign(**edits)) == ["virginica"]
