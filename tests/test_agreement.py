"""Every view, sentence, chart and export gives a feature the same effect, or names its baseline."""

import io
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sparx_widgets import SparxWidget, explain, load
from sparx_widgets.narration.effects import output_text
from tests.builders import fit
from tests.screen import payload, sent
from tests.test_story import values_in

SETTINGS = [
    (seed, scope, reference)
    for seed, (scope, reference) in enumerate(
        [(s, r) for s in ("local", "global") for r in (None, "row", "rows")] * 2
    )
]
pytestmark = pytest.mark.parametrize(("seed", "scope", "reference"), SETTINGS)


@cache
def drawn(seed, scope, reference):
    """Return the explanation of a random model of a random table, and the unit on its screen."""
    rng, task = np.random.default_rng(seed), (seed + seed // 6) % 3
    numbers = [f"n{letter}" for letter in "abcdefghij"[: rng.integers(2, 11)]]
    X = pd.DataFrame(rng.normal(size=(300, len(numbers))).round(1), columns=numbers)
    X["town"] = rng.choice(["Lyon", "Nice", "Metz"], 300, p=[0.6, 0.3, 0.1])
    score = X[numbers] @ rng.normal(size=len(numbers)) + X.na**2 - X.nb * (X.town == "Nice")
    score += X.town.map({"Lyon": 0, "Nice": 1.5, "Metz": -3})
    y = [score > score.median(), pd.qcut(score, 3, labels=False), 10 * score][task]
    kind = MLPRegressor if task == 2 else MLPClassifier
    model = make_pipeline(
        make_column_transformer((StandardScaler(), numbers), (OneHotEncoder(), ["town"])),
        kind(
            hidden_layer_sizes=(10,) * (1 + seed % 2),
            max_iter=60,
            learning_rate_init=0.03,
            random_state=seed,
        ),
    )
    others = {None: None, "row": X.iloc[[7]], "rows": X.iloc[10:40]}[reference]
    x = X.iloc[seed + 50] if scope == "local" else None
    options = {"clusters": 3, "samples": 150, "labels": y, "reference": others}
    return explain(fit(model, X, y), x, X, **options), 1 if task == 2 else 100


def assert_written(text, value):
    """The first number in the text is the value, to its last digit."""
    number = re.search(r"[+−]?\d[\d,]*\.?\d*", text)[0].rstrip(".")
    last = 10.0 ** -len(number.partition(".")[2])
    assert values_in(number)[0] == pytest.approx(value, abs=0.51 * last), text


def level_effects(explanation):
    rows = explanation.to_shap()[:, "town"]
    return pd.Series(rows.values).groupby(rows.data).mean()


def features(explanation, view):
    return [n for n in explanation.presenter.narrative.views[view].drawn.layers[0] if n.name]


def test_each_number_beside_a_feature_is_its_effect(seed, scope, reference):
    explanation, unit = drawn(seed, scope, reference)
    effects, views = unit * explanation.reasons().effect, payload(SparxWidget(explanation))["views"]
    for view, picture in views.items():
        for node, shown in zip(features(explanation, view), picture["layers"][0], strict=False):
            amount, supports = shown["effect"]["amount"], shown["effect"]["supports"]
            assert_written(amount, effects[node.name])
            assert supports is None or supports == amount.startswith("+")


def test_each_sentence_on_the_reasons_has_the_effect_or_the_flow(seed, scope, reference):
    explanation, unit = drawn(seed, scope, reference)
    presenter, flows = explanation.presenter, unit * explanation.flows(through="rules")
    narrative, checked = presenter.narrative, 0
    names = {node.id: node.name for node in narrative.views["reasons"].whole.layers[0]}
    steps = [step for step in (*narrative.story, *narrative.asides) if step.view == "reasons"]
    for about in narrative.views["reasons"].ids:
        steps += [presenter.answer(q, about, "reasons").step for q in ("why", "against")]
    for step in steps:
        truth = flows[step.about] if step.about in flows else flows.sum(axis=1)
        for index, span in enumerate(step.spans):
            after = "".join(each.text for each in step.spans[index + 1 :])
            if span.node in names and (found := re.match(r" \((?:[^()]*; )?([+−\d][^)]*)", after)):
                assert_written(found[1], truth[names[span.node]])
                checked += 1
    assert checked > 5


def test_the_graph_quotes_the_same_effects_and_says_when_it_does_not(seed, scope, reference):
    explanation, _ = drawn(seed, scope, reference)
    picture = payload(SparxWidget(explanation))["views"]["graph"]
    for node, shown in zip(features(explanation, "graph"), picture["layers"][0], strict=False):
        text = explanation.why(node.name, view="graph")["text"]
        quoted = shown["effect"]["amount"].removeprefix("±") in text
        assert quoted or re.search("cancel out|no difference", text)
    for about in picture["topics"].keys() - {rule["id"] for rule in picture["rules"]}:
        for ask in (explanation.why, explanation.against, explanation.arithmetic):
            answer = ask(about, view="graph")
            raw = ask == explanation.arithmetic and about in sum(explanation.ids, ())
            baseline = (
                "the graph’s scores" if raw else explanation.why(view="reasons")["text"][-20:]
            )
            assert answer["source"] == "graph" and baseline in answer["text"]


def test_an_argument_has_one_effect_on_its_card_in_its_answers_and_in_the_tables(
    seed, scope, reference
):
    explanation, unit = drawn(seed, scope, reference)
    effects = unit * explanation.to_frame("arguments").effect
    shown = payload(SparxWidget(explanation))
    steps = {step["about"]: step for step in (*shown["story"], *shown["asides"])}
    terms = explanation.why()["terms"] | explanation.against()["terms"]
    table = dict(explanation.presenter.answer("arithmetic", None, "graph").table)
    for card in shown["views"]["graph"]["layers"][-2]:
        key, amount = card["id"], card["effect"]["amount"]
        assert_written(amount, effects[key])
        assert amount in "".join(span[0] for span in steps[key]["spans"])
        assert (
            unit * terms.get(key, 0) == pytest.approx(effects[key], abs=1e-9)
            and table[f"argument {key}"] == amount
        )


def test_a_chosen_reference_is_named_in_every_view(seed, scope, reference):
    explanation, _ = drawn(seed, scope, reference)
    for picture in payload(SparxWidget(explanation))["views"].values():
        said = f"{picture['subline']} {picture['key']}"
        named = re.search(r"(?:chosen cases:|which gets) (.+?)\.(?: |$)", said)
        assert bool(named) == bool(reference)
        if named:
            record = explanation.presenter.record
            assert named[1] == output_text(record, explanation.typical)
    assert ("On average, " in explanation.summary()) == (scope == "global" and not reference)


def test_a_button_and_its_method_give_the_same_answer(seed, scope, reference):
    explanation, _ = drawn(seed, scope, reference)
    widget, labels = SparxWidget(explanation), explanation.presenter.record.outputs.labels
    for view, picture in payload(widget)["views"].items():
        for about, topic in picture["topics"].items():
            for question in topic["questions"]:
                widget.dialogue = [[question, about]]
                whose = "reasons" if about.startswith("R") else view
                spans = sent(widget, "answers")[f"{question} {about} {whose}"]["step"]["spans"]
                name, _, other = question.partition(":")
                arguments = [labels[int(other)], about] if other else [about]
                answer = getattr(explanation, name)(*arguments, view=view)
                assert answer["text"] == "".join(span[0] for span in spans)
            if {"why", "against"} <= {*topic["questions"]}:
                assert explanation.why(about, view=view) != explanation.against(about, view=view)


def test_a_chart_has_the_numbers_of_its_view(seed, scope, reference):
    explanation, unit = drawn(seed, scope, reference)
    town = explanation.presenter.narrative.id_of("town")
    marks = explanation.presenter.details([town])[town]["chart"]["marks"]
    for mark in marks:
        if scope == "global":
            assert_written(mark["amount"], unit * level_effects(explanation)[mark["label"]])
        elif mark["own"]:
            assert mark["amount"] in explanation.presenter.narrative.views["reasons"].headline
    assert len(marks) == 3


def texts_of(figure):
    return [" ".join(text.get_text().split()) for text in figure.findobj(Text)]


def test_exports_have_what_the_screen_has(seed, scope, reference):
    explanation, unit = drawn(seed, scope, reference)
    widget, effects = SparxWidget(explanation), unit * explanation.reasons().effect
    views = payload(widget)["views"]
    for view, picture in views.items():
        texts = texts_of(explanation.plot(view=view))
        assert picture["headline"] in " ".join(texts[::-1]) or picture["headline"] in " ".join(
            texts
        )
        assert {node["effect"]["amount"] for node in picture["layers"][0] if "effect" in node} <= {
            *texts
        }
    notes = [
        text.get_text() for text in explanation.plot_reasons().axes[0].texts if hasattr(text, "xy")
    ]
    for note, effect in zip(notes[:9], effects, strict=False):
        assert_written(note, effect)

    explanation.save_html(page := io.BytesIO())
    data = re.search(r'id="sparx-data">(.*?)</script>', page.getvalue().decode())[1]
    assert json.loads(data)["traits"]["_payload"]["views"] == views

    explanation.save(file := io.BytesIO())
    loaded, ids = (
        load(io.BytesIO(file.getvalue())),
        [n.id for n in features(explanation, "reasons")],
    )
    for view, picture in payload(SparxWidget(loaded))["views"].items():
        assert picture | {"topics": None} == views[view] | {"topics": None}
    charts = (
        [own["chart"] for own in e.presenter.details(ids).values()] for e in (loaded, explanation)
    )
    assert next(charts) == next(charts)
    assert loaded.evidence() == explanation.evidence()


def test_a_group_is_named_truly_and_silenced_against_its_own_baseline(seed, scope, reference):
    explanation, _ = drawn(seed, scope, reference)
    view, flows = explanation.presenter.narrative.named("groups"), explanation.flows()
    for group in view.drawn.layers[1]:
        named = [view.whole.node(key).name for key in group.named_after]
        assert all(name in group.label for name in named)
        if named:
            assert flows[group.id][named].sum() / flows[group.id].sum() > 0.5
        else:
            assert group.label == "mixed"
        assert "mean in the reference" in explanation.silence(group.id)["text"]
