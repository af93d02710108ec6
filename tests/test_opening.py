"""Which view an explanation opens on, and the story of its debate."""

import io
import re

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from sparx_widgets import Explainer, SparxWidget, explain, load
from sparx_widgets.narration.numbers import probability
from tests.builders import classifier, compas, diabetes, fit, iris, loans, random_network, sentiment
from tests.screen import payload


@pytest.fixture(scope="module")
def lender():
    model, X, y = loans()
    return Explainer(model, X, labels=y)


def test_a_network_on_a_table_opens_on_its_debate(lender):
    model, X, _ = diabetes()
    for widget in (
        SparxWidget(lender, row=0),
        SparxWidget(lender),
        SparxWidget(model, X.iloc[0]),
        SparxWidget(model, X.iloc[0], X),
    ):
        assert (
            widget.view == "graph" and "card" in payload(widget)["views"]["graph"]["layers"][1][0]
        )


def test_other_models_and_a_very_large_network_open_on_their_reasons():
    _, X, y = iris()
    wide, rows = random_network(np.random.default_rng(0), [301, 4, 1])
    mixing = fit(make_pipeline(PCA(2), classifier(6)), X, y)
    for widget in (
        SparxWidget(RandomForestClassifier(5, random_state=0).fit(X, y), X.iloc[0], X),
        SparxWidget(sentiment(), "a good plot"),
        SparxWidget(mixing, X.iloc[0], X),
        SparxWidget(wide, rows[0], rows),
    ):
        assert widget.view == "reasons" and "graph" not in payload(widget)["views"]


@pytest.mark.parametrize("row", range(8))
def test_the_story_walks_the_debate_and_names_nothing_that_is_hidden(lender, row):
    explanation = lender.explain(loans()[1].iloc[row], clusters=7)
    story, graph = explanation.story, explanation.presenter.narrative.graph
    effects = explanation.to_frame("arguments").effect
    assert len(story) <= 6 and story[1].about == effects.idxmax() and story[2].about in effects
    assert {span.node for step in story for span in step.spans} <= {None, *graph.ids}
    widget = SparxWidget(explanation)
    for step in range(len(story)):
        widget.step = step
        assert widget.view == "graph"


@pytest.mark.parametrize("method", [None, "paper"])
def test_no_story_has_over_six_steps(method):
    model, X, y = compas(16, 8)
    for x in (X.iloc[0], None):
        assert len(explain(model, x, X, labels=y, clusters=4, method=method).story) <= 6


@pytest.mark.parametrize("row", range(12))
def test_what_would_turn_it_is_true_of_the_model(lender, row):
    model, X, _ = loans()
    explanation = lender.explain(X.iloc[row])
    (text,) = [step.text for step in explanation.story if "turn" in step.title]
    if found := re.search(r"(\w+) = ([\w.]+) instead of", text):
        name, value = found.groups()
        changed = X[row : row + 1].assign(**{name: value if value.isalpha() else float(value)})
        chances, verdict = model.predict_proba(changed)[0], model.predict(changed)[0]
        turned = verdict != explanation.target
        assert turned == ("would not turn" not in text) and probability(chances.max()) in text
    else:
        assert "would not turn" in text
    explanation.save(file := io.BytesIO())
    assert load(io.BytesIO(file.getvalue())).text() == explanation.text()


def test_a_regression_has_a_prediction_and_no_verdict():
    model, X, _ = diabetes()
    widget = SparxWidget(model, X.iloc[0], X, panel="changes")
    sent = payload(widget)
    words = [*(step["title"] for step in sent["story"] + sent["asides"]), *sent["labels"].values()]
    assert "verdict" not in " ".join([*words, widget.explanation.text()]).lower()


def test_what_if_tells_of_the_model_alone(lender):
    told = lender.explain(loans()[1].iloc[0]).what_if({"income": 90})
    assert "graph" not in told["text"] and probability(told["model"]["after"]) in told["text"]
