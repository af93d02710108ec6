"""Particular things that a view, an answer or a picture must get right."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sparx_widgets import SparxWidget, explain
from sparx_widgets.narration.numbers import probability
from tests.builders import classifier, compas, diabetes, fit, regressor
from tests.screen import payload, sent
from tests.test_agreement import texts_of
from tests.test_story import values_in

QUICK = {"clusters": 2, "samples": 150}


@pytest.fixture(scope="module")
def case():
    model, X, y = compas()
    return explain(model, X.iloc[3], X, labels=y, **QUICK)


def test_every_question_takes_every_id(case):
    narrative = case.presenter.narrative
    for view in narrative.views:
        for about in narrative.ids:
            for ask in (case.why, case.against, case.arithmetic):
                assert ask(about, view=view)["about"] == about
            assert case.why_not(0, about, view=view)["other"] == 0
    assert case.evidence("G1")["about"] == "G1" and case.evidence("G1")["cases"] > 0


def test_answers_on_the_reasons_speak_of_no_argument(case):
    for answer in (case.why(view="reasons"), case.why_not(0, view="reasons")):
        assert answer["source"] == "model" and "argument" not in answer["text"]
    effects = case.reasons().effect
    terms = case.why(view="reasons")["terms"]
    assert list(terms.values()) == effects[effects > 0].tolist()


@pytest.mark.parametrize("way", [1, -1])
def test_why_explains_the_direction_that_a_value_went(way):
    model, X, _ = diabetes()
    explanation = explain(model, X.iloc[np.argmax(way * model.predict(X))], X, **QUICK)
    why, against = explanation.why(view="reasons"), explanation.against(view="reasons")
    assert all(way * value > 0 for value in why["terms"].values()) and why["terms"]
    assert all(way * value < 0 for value in against["terms"].values())
    assert explanation.reasons().index[0] in why["text"]


@pytest.mark.parametrize("row", range(10))
def test_rounded_rows_add_up_as_they_are_printed(case, row):
    moved = case.with_options(row=row).presenter
    for about in ("outcome", "G1", *case.rules().index):
        table = moved.answer("arithmetic", about, "reasons").table[1:]
        *parts, total = (values_in(amount)[0] for _, amount in table if "→" not in amount)
        # A row that would be written as 0.0 has a further digit.
        assert round(sum(parts), 1) == total


def test_several_edits_have_one_total():
    model, X, _ = compas()
    edits = {"priors": "10 or more", "age": "over 45"}
    widget = SparxWidget(model, X.iloc[3], X, panel="what_if", edits=edits, target=1, **QUICK)
    before, after = (model.predict_proba(x)[0, 1] for x in (X[3:4], X[3:4].assign(**edits)))
    assert f"{probability(before)} → {probability(after)}" in sent(widget, "editor")["result"]
    assert "%" not in str(sent(widget, "editor")["fields"])


def test_a_picture_has_the_verdict_the_links_the_table_and_the_edit(case):
    widget = SparxWidget(case, view="clouds", edits={"priors": "0"})
    figure, picture = widget.plot(), payload(widget)["views"]["graph"]
    assert any(text.startswith(picture["headline"][:30]) for text in texts_of(figure))
    assert widget.explanation.presenter.edit in " ".join(texts_of(figure))
    widget.dialogue = [["arithmetic", "A"]]
    drawn = " ".join(texts_of(widget.plot()))
    for term, amount in sent(widget, "answers")["arithmetic A graph"]["table"]:
        assert term in drawn and amount in drawn
    widget.dialogue, widget.selected = [], "B"
    assert [patch.get_linewidth() for patch in widget.plot().axes[0].patches].count(2) == 1


def test_levels_go_by_their_numbers_and_a_chart_has_those_that_the_text_names():
    rng, levels = np.random.default_rng(0), ["0", "1", "2–4", *map(str, range(5, 13)), "20 or more"]
    shares = np.linspace(3, 1, 12)
    X = pd.DataFrame({"visits": rng.choice(levels, 900, p=shares / shares.sum())})
    y = X.visits.map(dict(zip(levels, range(12), strict=True)))
    model = fit(
        make_pipeline(OneHotEncoder(), regressor(8, max_iter=300, learning_rate_init=0.03)), X, y
    )
    widget = SparxWidget(model, X[:1], X, panel="what_if", selected="feature-0", **QUICK)
    assert sent(widget, "editor")["fields"][0]["options"] == levels
    widget.scope = "global"
    charted = [mark["label"] for mark in sent(widget, "details")["feature-0"]["chart"]["marks"]]
    assert charted == [level for level in levels if level in charted]
    assert "“20 or more” raises it" in widget.explanation.summary() and charted[-1] == "20 or more"


def test_a_value_keeps_its_decimal():
    X = pd.DataFrame(np.random.default_rng(0).normal(5000, 3000, (100, 2)), columns=["pay", "rent"])
    model = fit(make_pipeline(StandardScaler(), classifier(4)), X, X.pay > X.rent)
    assert "pay = 7250.5" in explain(model, [7250.5, 100], X, **QUICK).text()


def test_the_input_of_a_layer_is_explained():
    torch.manual_seed(0)

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = torch.nn.Linear(4, 6), torch.nn.Linear(6, 2)

        def forward(self, x):
            return self.head(self.body(x).sin() * x[:, :1]).softmax(1)

    X = np.random.default_rng(0).normal(size=(60, 4))
    notes = explain(Model(), X[0], X, layer="head:input", **QUICK).presenter.narrative.graph.notes
    assert any("“head:input”" in note and "“head”" in note for note in notes)
