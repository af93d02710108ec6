"""The numbers and claims on screen, checked against the graph and the model."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from sparx_widgets import explain, load
from sparx_widgets.data.parts import quantity
from sparx_widgets.datasets import load_xor
from sparx_widgets.narration import numbers
from sparx_widgets.narration.clouds import cloud_of, feature_cloud
from sparx_widgets.narration.steps import hidden_links_text
from sparx_widgets.options import METHOD
from sparx_widgets.qaf.folding import fold
from sparx_widgets.qaf.links import STOPS, links_of
from tests.builders import COMPAS_CLASSES, compas, diabetes, iris, paper_xor, random_network
from tests.screen import scores


def values_in(text):
    found = re.findall(r"(?<![\w.])[+−]?\d[\d,]*\.?\d*", text)
    return [float(v.replace("−", "-").replace(",", "").rstrip(".")) for v in found]


def without_names(text):
    return re.sub("“.*?”", "", text)


@pytest.mark.parametrize("method", METHOD.choices)
@pytest.mark.parametrize("seed", range(8))
def test_links_add_up_to_strengths_also_when_lumped(seed, method):
    rng = np.random.default_rng(seed)
    sizes = [14, *rng.integers(3, 9, size=seed % 3 + 1), [1, 2, 4][seed % 3]]
    model, X = random_network(rng, sizes, ["relu", "tanh"][seed % 2], regression=seed % 3 == 1)
    explanation = explain(
        model, X[0], X + 1, clusters=3, method=method, samples=300, target=seed % 2
    )
    network, narrative = explanation.network, explanation.presenter.narrative
    assert narrative.graph.drawn.layers[0][-1].kind == "others"
    strengths = explanation.qaf.strengths(explanation.encoded)
    for debate in (scores(explanation), scores(explanation).folded()):
        for depth, ids in enumerate(explanation.ids, 1):
            for row, name in enumerate(ids):
                total = debate.node(name).base + sum(term.value for term in debate.incoming(name))
                assert_allclose(
                    network.functions[0](np.array(total)), strengths[depth][row], atol=1e-9
                )
        score = debate.outcome.base + debate.edges[-1].sum()
        output = explanation.graph_output[seed % 2]
        assert_allclose(score, output if seed % 3 == 1 else logit(output), atol=1e-8)


def test_the_features_effects_add_up_to_the_change_from_zero():
    model, X, _ = diabetes(8, 8)
    explanation = explain(model, X.iloc[0], X, clusters=3, method="paper")
    change = explanation.graph_output[0] - explanation.network.predict(np.zeros(10))[0, 0]
    debate = explanation.presenter.narrative.graph.whole
    assert_allclose(sum(term.value for term in debate.outcome.drivers), change)
    assert_allclose(debate.routes.sum(), change)


def test_a_global_link_is_the_spread_of_its_contribution():
    model, X, _ = compas()
    explanation = explain(model, data=X, clusters=3, method="paper")
    encoded, debate = model[0].transform(X).toarray(), explanation.presenter.narrative.graph.whole
    names = model[0].get_feature_names_out()
    for index, node in enumerate(debate.layers[0]):
        column, level = node.label.split(" = ")
        own = [name.startswith(f"{column}_") for name in names]
        edges = encoded[:, own] @ explanation.network.weights[0][:, own].T
        assert_allclose(abs(debate.edges[0][:, index]), edges.std(0))
        lift = edges[X[column] == level].mean(0) - edges.mean(0)
        assert np.array_equal(np.sign(debate.edges[0][:, index]), np.sign(lift))


@pytest.mark.parametrize("row", range(6))
def test_the_story_quotes_the_model_and_its_sum_comes_out(row):
    model, X, _ = compas()
    explanation = explain(
        model, X.iloc[row], X, clusters=4, class_names=COMPAS_CLASSES, method="paper"
    )
    opening, sides = (
        explanation.story[0],
        next(s for s in explanation.story if s.about == "outcome"),
    )
    probabilities = model.predict_proba(X.iloc[[row]])[0]
    verdict = f"“{COMPAS_CLASSES[probabilities.argmax()]}”, with a probability of"
    assert f"{verdict} {probabilities.max():.0%}." in opening.text
    *parts, score, percent = values_in(without_names(sides.text))
    assert sum(parts) == pytest.approx(score, abs=0.03)
    assert 100 / (1 + np.exp(-score)) == pytest.approx(percent, abs=1)
    for column, value in re.findall(
        r"(sex|priors|custody) = ([^()“”,.]+?) (?:\(|acts)", without_names(explanation.text())
    ):
        assert X.iloc[row][column] == value


@pytest.mark.parametrize("target", [0, 1])
def test_a_support_raises_the_probability_of_its_class(target):
    model, X, _ = compas()
    explanation = explain(model, X.iloc[1], X, clusters=4, target=target)
    network, debate = explanation.network, scores(explanation)
    hidden = network.activations(explanation.encoded)[0]
    for row, push in enumerate(debate.edges[-1][0]):
        without = network.head(network.forward(hidden * (np.arange(4) != row), 1)[-1])[0, target]
        assert np.sign(round(explanation.graph_output[target] - without, 12)) == np.sign(push)


def test_xor_reads_as_in_example_2():
    explanation = explain(paper_xor(), data=load_xor()[0], clusters=2, method="paper")
    debate = explanation.presenter.narrative.graph.drawn
    signs = [
        {word.term.phrase: word.term.value > 0 for word in cloud_of(debate, node).words}
        for node in debate.layers[1]
    ]
    assert sorted(signs, key=lambda cloud: cloud["x0 = 1"]) == [
        {"x0 = 1": False, "x1 = 1": True},
        {"x0 = 1": True, "x1 = 1": False},
    ]
    assert "acts through several arguments" in explanation.text()
    assert "cancel out" in explanation.text()
    words = {(word.term.phrase, word.term.sided) for word in feature_cloud(debate).words}
    assert words == {("x0", False), ("x1", False)}


def test_a_deeper_cloud_holds_the_clouds_of_the_layer_before():
    model, X, _ = iris(8, 8)
    debate = explain(model, data=X, clusters=3).presenter.narrative.graph.drawn
    words = cloud_of(debate, debate.layers[2][0]).words
    assert words and all(word.term.phrase.startswith("A") for word in words)
    assert all("(cm)" in inner.term.phrase for word in words for inner in word.inner)
    assert all(word.inner for word in words)
    assert_allclose(
        [w.size for w in words], [abs(w.term.value / words[0].term.value) for w in words]
    )


def test_a_graph_that_picks_another_class_says_so():
    model, X, _ = iris()
    told = [explain(model, X.iloc[i], X, clusters=1, method="paper") for i in range(0, 150, 15)]
    differs = [e.model_output.argmax() != e.graph_output.argmax() for e in told]
    assert any(differs) and not all(differs)
    assert ["disagrees with the model" in e.text() for e in told] == differs


def test_regression_uses_no_class_wording():
    model, X, _ = diabetes()
    text = explain(model, X.iloc[0], X, clusters=3, class_names=["progression"]).text()
    assert f"progression for this case is {model.predict(X[:1])[0]:.0f}" in text
    assert not re.search("class|probab|decides", text)


def test_hidden_links_are_counted():
    model, X, _ = compas()
    debate = explain(model, data=X, clusters=5, method="paper").presenter.narrative.graph.drawn
    links = links_of(debate)
    assert sum(link.share for link in links) == pytest.approx(1)
    for share in STOPS[:-1]:
        hidden = [link for link in links if not link.shown(share)]
        assert 0 < sum(link.share for link in hidden) <= 1 - share + 1e-9
        assert values_in(hidden_links_text(debate, links, share))[0] == len(hidden)
    assert hidden_links_text(debate, links, 1) == "All links are shown."


def test_the_order_of_features_cuts_crossings():
    model, X, _ = compas()
    debate = fold(explain(model, X.iloc[0], X, clusters=4).presenter.narrative.graph.whole)

    def crossings(push):
        ends = list(np.ndenumerate(push**2))
        return sum(a * b for (i, j), a in ends for (k, m), b in ends if i < k and j > m)

    rng = np.random.default_rng(0)
    shuffled = [crossings(rng.permutation(debate.edges[0], axis=1)) for _ in range(20)]
    assert crossings(debate.edges[0]) < np.median(shuffled) / 1.5


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (quantity(28.0, 11), "28"),
        (quantity(1234567.0, 5e4), "1,234,567"),
        (quantity(2019.0, 3), "2019"),
        (quantity(-0.00123456, 0.01), "−0.00123"),
        (quantity(0.1 + 0.2, 1), "0.3"),
        (numbers.signed(-1.234), "−1.23"),
        (numbers.signed(0.0012), "+0.0012"),
        (numbers.percent(0.9991), "over 99%"),
        (numbers.percent(1), "100%"),
        (numbers.probability(1.0), "over 99%"),
    ],
)
def test_numbers(written, expected):
    assert written == expected


def test_across_all_cases_two_equal_features_are_not_ranked():
    X, _ = load_xor()
    tied = explain(paper_xor(), data=X, task="classification").summary()
    assert "too close to rank" in tied and "Next comes" not in tied
    rows = np.random.default_rng(0).normal(size=(300, 3))
    clear = explain(lambda rows: rows @ [1, 9, 3], data=rows, task="regression").summary()
    assert re.search(r"matters most is x1 .* Next comes x2 ", clear) and "too close" not in clear


def test_a_side_that_has_only_noise_is_said_to_have_hardly_anything():
    rows = np.random.default_rng(0).normal(size=(300, 12))
    weights = np.r_[5.0, np.zeros(11)]

    def model(rows):
        return np.tanh(rows @ weights) + 0.02 * rows[:, 1:].prod(1).clip(-1, 1)

    told = explain(model, np.r_[2.0, np.zeros(11)], rows, task="regression").summary()
    assert "Hardly anything lowers it" in told


def test_a_loaded_explanation_of_all_cases_gives_shap_its_mean_sizes(tmp_path):
    model, X, _ = iris()
    overall = explain(model, data=X)
    overall.save(tmp_path / "all.json")
    loaded = load(tmp_path / "all.json").to_shap()
    assert_allclose(loaded.values, overall.reasons()["effect"][loaded.feature_names])
    assert loaded.base_values == pytest.approx(overall.typical)
