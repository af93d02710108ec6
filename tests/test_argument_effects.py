"""Each argument has one effect, in the unit of the reasons, and the screen draws and tells that."""

import io
import itertools
import re
from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from torch import nn

from benchmarks.tuning import shapley_values_of_arguments
from sparx_widgets import Explainer, OptionError, SparxWidget, explain, load
from tests.builders import (
    classifier,
    diabetes,
    digits,
    fit,
    iris,
    loans,
    random_network,
    reviews,
    sentiment,
)
from tests.samples import SAMPLES
from tests.screen import payload
from tests.test_story import values_in


@cache
def older_man():
    """The network refuses women over 55, so his sex defeats an objection that his age raises."""
    model, X, _ = loans()
    x = X[(X.sex == "male") & (X.age > 70) & X.income.between(48, 54)].iloc[0]
    return explain(model, x, X, clusters=3, target="yes")


def picture(explanation):
    return payload(SparxWidget(explanation, view="graph"))["views"]["graph"]


def effects_of(explanation):
    return explanation.to_frame("arguments")["effect"].dropna()


def flows_slowly(network, x, reference, target):
    """Walk every order from every row, and divide each step among one layer's arguments."""
    orders = list(itertools.permutations(range(len(x))))
    flows = np.zeros((len(x), network.widths[0]))
    for start, order in itertools.product(reference, orders):
        row = start.copy()
        for feature in order:
            pair = np.array([row, row])
            pair[1, feature] = row[feature] = x[feature]
            parts = np.diff(network.activations(pair)[0], axis=0)[0] * network.weights[1][0]
            if change := np.diff(network.predict(pair)[:, target])[0]:
                flows[feature] += change * parts / parts.sum()
    return flows / len(reference) / len(orders)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("target", [0, 1])
def test_flows_are_those_of_a_slow_walk_through_every_order(activation, target):
    model, X = random_network(np.random.default_rng(1), [3, 6, 1], activation)
    own = explain(model, X[0], X, clusters=3, reference=X[1:9], target=target)
    slow = flows_slowly(own.network, X[0], X[1:9], target)
    ours = own.flows(through="arguments").sort_index()[list(own.ids[0])]
    assert_allclose(ours, slow, atol=0.05 * abs(slow).max())


def test_effects_are_close_to_the_exact_shapley_values_of_the_arguments():
    model, X, _ = loans()
    explainer, reference, distances, same = Explainer(model, X), model[0].transform(X), [], []
    for row in range(12):
        own = explainer.explain(X.iloc[row], clusters=4, target="yes")
        exact = shapley_values_of_arguments(own.network, own.encoded, reference, 1)
        ours = effects_of(own)[list(own.ids[0])].to_numpy()
        distances.append(np.linalg.norm(ours - exact) / np.linalg.norm(exact))
        same.append(abs(exact[abs(ours).argmax()]) / abs(exact).max())
    assert np.median(distances) < 0.1 and max(distances) < 0.25
    # The largest card is the argument that matters most, or all but ties with that.
    assert min(same) > 0.9


@pytest.mark.parametrize("reference", [None, 5, slice(20, 60)])
@pytest.mark.parametrize(("builder", "clusters"), [(iris, 3), (diabetes, [3, 0]), (diabetes, 7)])
def test_everything_adds_up_as_it_is_printed(builder, clusters, reference):
    model, X, _ = builder(12, 8)
    others = None if reference is None else X.iloc[reference]
    own = explain(model, X.iloc[100], X, clusters=clusters, reference=others, samples=400)
    flows, effects = own.flows(through="arguments"), effects_of(own)
    assert_allclose(flows.sum(axis=1), own.reasons()["effect"], atol=1e-9)
    assert_allclose(flows.drop(columns="other").sum(), effects[flows.columns[:-1]], atol=1e-9)
    for ids in own.ids:
        assert_allclose(effects[list(ids)].sum(), effects[list(own.ids[0])].sum(), atol=1e-9)

    drawn, unit = picture(own), 100 if builder is iris else 1
    total = values_in(re.search("difference, (\\S+?)\\.?( |$)", drawn["subline"])[1])[0]
    rows, cards = (
        [values_in(n["effect"]["amount"])[0] for n in drawn["layers"][at]] for at in (0, -2)
    )
    assert sum(cards) + values_in(drawn["uncaptured"])[0] == pytest.approx(total)
    assert sum(rows) == pytest.approx(total)
    for layer in drawn["layers"][1:-1]:
        shown = {n["id"]: values_in(n["effect"]["amount"])[0] for n in layer if "card" in n}
        assert shown == pytest.approx((unit * effects[list(shown)]).to_dict(), abs=0.06)
        sizes = abs(effects[list(shown)])
        assert len(shown) <= 5 and sizes.is_monotonic_decreasing
    answer = own.arithmetic()
    parts = answer["base"], *answer["supports"].values(), *answer["attacks"].values()
    assert sum(parts) + answer["remainder"] == pytest.approx(own.model_output.max())


def test_a_defeated_objection_keeps_its_link_and_its_points_and_the_story_tells_it():
    own, drawn = older_man(), picture(older_man())
    card = drawn["layers"][1][0]
    assert card["value"] == "attacks · defeated" and card["effect"]["supports"]
    checks = {check["text"].split()[0]: check["met"] for check in card["card"]["checklist"]}
    assert checks == {"age": True, "sex": False}
    links = {(link["source"], link["target"]): link for link in drawn["links"]}
    onward, defeat = links[card["id"], "outcome"], links[drawn["layers"][0][0]["id"], card["id"]]
    assert (onward["supports"], onward["state"], onward["stop"]) == (False, "defeated", 0)
    assert defeat["supports"] is False and defeat["width"] == 1
    (step,) = (step for step in own.story if step.title == "An objection is defeated")
    assert (
        "defeated by sex = male" in step.text and f"{card['effect']['amount']} points" in step.text
    )
    assert own.why()["terms"][card["id"]] == effects_of(own)[card["id"]]


def test_an_argument_that_carries_a_rule_says_so_and_rejects_it():
    shown = payload(SparxWidget(older_man(), view="graph"))
    card = shown["views"]["graph"]["layers"][1][0]
    assert card["remark"] == "carries R1" and shown["rejectable"][card["id"]] == "R1"


def test_what_speaks_for_one_of_two_classes_speaks_against_the_other():
    own = older_man()
    other = own.with_options(target="no")
    assert_allclose(effects_of(other), -effects_of(own))
    assert picture(other)["layers"][1][0]["value"] == "supports · defeated"


def test_across_all_cases_an_effect_is_the_mean_size_of_each_cases():
    model, X = random_network(np.random.default_rng(2), [3, 6, 1])
    own = explain(model, data=X[:20], clusters=3)
    each = [flows_slowly(own.network, x, X[:20], 1).sum(0) for x in X[:20]]
    assert_allclose(
        effects_of(own)[list(own.ids[0])], np.mean(np.abs(each), 0), rtol=0.1, atol=0.002
    )
    assert_allclose(own.flows(through="arguments").sum(axis=1), own.reasons()["effect"])


def test_a_step_about_what_is_drawn_names_nothing_that_is_hidden():
    model, X, _ = diabetes(16)
    explainer = Explainer(model, X)
    for row in range(4):
        shown = payload(SparxWidget(explainer.explain(X.iloc[row], clusters=8), view="graph"))
        drawn = {n["id"]: n for layer in shown["views"]["graph"]["layers"] for n in layer}
        steps = [s for s in (*shown["story"], *shown["asides"]) if s["view"] == "graph"]
        cards = [step for step in steps if "card" in drawn.get(step["about"], {})]
        assert len(cards) == 5 and all(set(step["nodes"]) <= set(drawn) for step in cards)


def test_no_card_has_a_state_that_its_effect_contradicts():
    model, X, _ = iris(12, 8)
    explainer, ways, checked = Explainer(model, X), {"stronger": 1, "weaker": -1, "defeated": -1}, 0
    for row, target in itertools.product(range(0, 150, 25), model.classes_):
        for card in picture(explainer.explain(X.iloc[row], target=target))["layers"][1]:
            side, _, state = card.get("value", "").partition(" · ")
            way = ways.get(state.split(" ")[0], 0) * (1 if side == "supports" else -1)
            assert way * values_in(card["effect"]["amount"])[0] >= 0
            checked += bool(way)
    assert checked > 20


@pytest.mark.parametrize("builder", [iris, loans, diabetes])
def test_no_card_with_a_large_share_of_the_effects_is_as_usual(builder):
    model, X, _ = builder()
    explainer, usual = Explainer(model, X), 0
    for row in range(0, 150, 6):
        own = explainer.explain(X.iloc[row], clusters=4)
        shares = effects_of(own).abs() / effects_of(own).abs().sum()
        for card in picture(own)["layers"][1]:
            if card.get("value", "").endswith("as usual"):
                assert shares[card["id"]] < 0.15 or not values_in(card["effect"]["amount"])[0]
                usual += 1
    assert usual


def test_why_not_gives_a_feature_its_effect_on_the_other_class():
    own = older_man().with_options(target="no")
    for name, effect in own.reasons()["effect"].head(3).items():
        told = own.why_not("yes", name)["text"]
        assert any(value == pytest.approx(-100 * effect, abs=0.06) for value in values_in(told))
        assert "graph’s scores" not in told


def test_a_file_has_the_effects_on_every_class():
    model, X, _ = iris()
    own = explain(model, X.iloc[70], X, clusters=3)
    own.save(file := io.BytesIO())
    loaded = load(io.BytesIO(file.getvalue()))
    for target in model.classes_:
        ours, theirs = (each.with_options(target=target) for each in (own, loaded))
        assert_allclose(theirs.flows(through="arguments"), ours.flows(through="arguments"))
        assert picture(theirs)["layers"] == picture(ours)["layers"]


def test_the_papers_graph_keeps_its_picture_and_has_effects_in_its_tables():
    model, X, _ = iris()
    own = explain(model, X.iloc[70], X, clusters=3, method="paper")
    assert "uncaptured" not in picture(own) and len(effects_of(own)) == 3


def test_among_several_classes_a_cards_side_and_state_give_the_sign_of_its_effect():
    model, X, _ = digits()
    explainer, checked = Explainer(model, X), 0
    for x in X[:12]:
        drawn = explainer.explain(x).presenter.narrative.graph.drawn
        for card in (each for each in drawn.cards if each.state != "usual" and each.amount != "0"):
            assert card.side * (1 if card.state == "stronger" else -1) * card.net > 0
            checked += 1
    assert checked > 30


def test_an_earlier_file_says_why_it_has_no_such_flows():
    earlier = load(SAMPLES / "format-3.json")
    assert effects_of(earlier).empty
    with pytest.raises(OptionError, match="through='groups'"):
        earlier.flows(through="arguments")


def other_input(kind):
    """Return a model, a case, data and options."""
    if kind == "picture":
        model, X, _ = digits()
        return model, X[5], X, {"shape": (8, 8)}
    if kind == "text":
        return sentiment(), "the plot is not good", reviews()[0], {}
    if kind == "components":
        _, X, y = iris()
        model = fit(make_pipeline(PCA(3), classifier(12, max_iter=400)), X, y)
        return model, X.iloc[70], X, {}
    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(18, 8), nn.Tanh(), nn.Linear(8, 1))
    windows = torch.randn(200, 6, 3)
    return model, windows[0], windows, {"feature_names": list("abc"), "task": "regression"}


@pytest.mark.parametrize("kind", ["picture", "text", "components", "sequence"])
def test_every_kind_of_input_has_its_arguments_in_the_unit_of_the_reasons(kind):
    model, x, data, options = other_input(kind)
    own = explain(model, x, data, clusters=4, **options)
    change = own.reasons().effect.sum()
    leeway = (own.faithfulness.reasons + 0.1) * own.reasons().effect.abs().sum()
    assert effects_of(own).sum() == pytest.approx(change, abs=leeway)
    drawn = own.presenter.narrative.graph.drawn
    assert [card.net for card in drawn.cards] == list(effects_of(own)[[c.id for c in drawn.cards]])
    if kind != "components":
        flows = own.flows(through="arguments")
        assert list(flows.sum(axis=1)) == pytest.approx(list(own.reasons().effect))
        assert list(flows.sum()[:-1]) == pytest.approx(list(effects_of(own).sort_index()))
    overall = own.with_options(scope="global")
    assert "uncaptured" in picture(overall) and (effects_of(overall) >= 0).all()


def test_the_decisive_argument_speaks_for_the_verdict_also_if_the_target_has_lost():
    lost, won = older_man(), older_man().with_options(target="no")
    assert lost.model_output.argmax() == 0 and effects_of(lost).max() > 0.05
    assert lost.story[1].about == won.story[1].about == effects_of(lost).idxmin()
