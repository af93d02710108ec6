"""The first view, its story and its details, checked against the model."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sparx_widgets import ComparisonWidget, SparxWidget, explain, explain_image, load
from sparx_widgets.datasets import load_xor
from sparx_widgets.narration.numbers import probability
from sparx_widgets.qaf.links import links_of
from tests.builders import (
    COMPAS_CLASSES,
    classifier,
    compas,
    diabetes,
    fit,
    random_network,
    sentiment,
)
from tests.cnns import PHOTO, cnn, preprocess
from tests.inputs.people import QUICK, trained
from tests.samples import SAMPLES
from tests.screen import payload, sent
from tests.test_story import values_in


@pytest.fixture(scope="module")
def case():
    model, X, _ = compas()
    return explain(model, X.iloc[3], X, clusters=3, samples=500, class_names=COMPAS_CLASSES)


@pytest.mark.parametrize("seed", range(8))
def test_the_first_view_is_the_models_reasons_and_adds_up(seed):
    rng = np.random.default_rng(seed)
    sizes = [14, *[12] * (seed % 3 + 1), [1, 1, 4, 1][seed % 4]]
    model, X = random_network(rng, sizes, regression=seed % 4 == 1)
    names = [f"the measurement that was taken on day {day}" for day in "abcdefghijklmn"]
    explanation = explain(model, X[0], X, clusters=4, samples=100, feature_names=names)
    shown, effects = (
        payload(SparxWidget(explanation))["views"]["reasons"],
        explanation.reasons()["effect"],
    )
    rows = [values_in(node["effect"]["amount"])[0] for node in shown["layers"][0]]
    unit = 1 if seed % 4 == 1 else 100
    assert_allclose(sum(rows), unit * effects.sum(), atol=unit * 0.005 + 0.03)
    assert rows[0] == pytest.approx(unit * effects.iloc[0], abs=0.06)
    top = shown["layers"][0][0]["id"]
    flows = [
        (k["width"] if k["supports"] else -k["width"]) for k in shown["links"] if k["source"] == top
    ]
    assert sum(flows) == pytest.approx(np.sign(rows[0]), abs=0.01)

    first, narrative = explanation.story[0].text, explanation.presenter.narrative
    assert first == explanation.summary() and len(first.split()) <= 70
    drawn = [node.name for node in narrative.graph.drawn.layers[0]]
    for main in {*effects[effects > 0].index[:1], *effects[effects < 0].index[:1]}:
        assert main in first and main in drawn
    labels = [node.label for node in narrative.graph.whole.nodes() if node.kind == "argument"]
    assert not re.search(r"despite|opposed to|\(\d\)", " ".join(labels))


def test_the_paper_a_share_of_links_and_an_old_file_open_on_the_graph(case):
    model, X, _ = compas()
    assert SparxWidget(case, links=0.85).view == "graph"
    assert SparxWidget(model, X.iloc[3], X, method="paper", **QUICK).view == "graph"
    assert SparxWidget(load(SAMPLES / "format-1.json")).view == "graph"


def test_the_strongest_links_of_a_trained_xor_are_the_ones_drawn():
    X, y = load_xor()
    model = fit(classifier(16, max_iter=400, learning_rate_init=0.02), X, y)
    debate = explain(model, data=X, clusters=4, method="paper").presenter.narrative.graph.drawn
    for layer in debate.layers[:-1]:
        own = [link for link in links_of(debate) if link.source in layer]
        hidden, shown = ([abs(k.value) for k in own if k.shown(0.7) == s] for s in (False, True))
        assert max(hidden, default=0) <= min(shown)


def test_a_click_on_a_feature_shows_the_real_models_output_at_each_value(case):
    model, X, _ = compas()
    widget = SparxWidget(case, selected=case.presenter.narrative.id_of("priors"))
    marks = sent(widget, "details")[widget.selected]["chart"]["marks"]
    assert [mark["label"] for mark in marks if mark["own"]] == [X["priors"][3]] and len(marks) > 3
    for mark in marks:
        real = model.predict_proba(X[3:4].assign(priors=mark["label"]))[0, case.target]
        assert mark["amount"] == probability(real)


def test_a_group_is_silenced_in_the_real_model(case):
    model, X, _ = compas()
    network, neurons = model[-1], case.flows().attrs["neurons"]["G1"]
    every = np.maximum(model[0].transform(X) @ network.coefs_[0] + network.intercepts_[0], 0)
    hidden = every[3:4].copy()
    hidden[0, neurons] = every[:, neurons].mean(0)
    real = 1 / (1 + np.exp(-(hidden @ network.coefs_[1] + network.intercepts_[1]).item()))
    assert case.silence("G1")["model"]["after"] == pytest.approx(real)
    assert [each["neuron"] for each in case.members("G1")["neurons"]] == neurons


def test_why_answers_about_what_is_selected_in_words():
    widget = SparxWidget(
        sentiment(), "a good plot", selected="G1", dialogue=[["why", "G1"]], **QUICK
    )
    (answer,) = sent(widget, "answers").values()
    text = "".join(span[0] for span in answer["step"]["spans"])
    group = payload(widget)["views"]["reasons"]["layers"][1][0]
    assert answer["step"]["about"] == "G1" and group["label"] in text
    assert "Silenced in the real model" in dict(sent(widget, "details")["G1"]["facts"])


def test_a_regression_writes_its_effects_with_one_number_of_decimals():
    model, X, _ = diabetes()
    rows = payload(SparxWidget(model, X.iloc[0], X, **QUICK))["views"]["reasons"]["layers"][0]
    assert {len(row["effect"]["amount"].partition(".")[2]) for row in rows} == {1}


def test_the_editor_answers_beside_the_field_and_keeps_the_good_edits():
    model, X = trained()
    widget = SparxWidget(model, X.iloc[0], X, panel="changes", locked=["age"], **QUICK)
    widget.set_state({"edits": {"age": 300, "city": "Atlantis"}})
    fields = {field["name"]: field for field in sent(widget, "editor")["fields"]}
    assert widget.edits == {"age": 300} and "→" in sent(widget, "editor")["result"]
    assert "Outside the data" in fields["age"]["flag"] and "Atlantis" in fields["city"]["flag"]
    widget.edits = {"age": 60}
    before = model.predict(X[:1].assign(age=60))
    for change in sent(widget, "editor")["changes"]:
        assert "age" not in change["edits"]
        assert model.predict(X[:1].assign(age=60, **change["edits"])) != before
    assert sent(widget, "editor")["changes"]


def test_a_comparison_is_titled_and_keeps_in_step():
    model, X, _ = compas()
    both = ComparisonWidget(model, X.iloc[3], X, **QUICK)
    assert both.sparx.title.startswith("SpArX") and both.relevance.title.startswith("LRP")
    both.sparx.selected = "B"
    assert both.relevance.selected == "B"
    both.relevance.selected = None
    assert both.sparx.selected is None


def test_pictures_are_made_once(monkeypatch):
    seen = explain_image(cnn("pooled"), PHOTO, preprocess=preprocess)
    icons = [group.icon for group in seen.visualise(2, float).groups]
    monkeypatch.setattr("sparx_widgets.methods.image.icons.visualise", None)
    assert [group.icon for group in seen.visualise(2, float).groups] == icons and all(icons)
