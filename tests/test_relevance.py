"""LRP and nQBAFs against the paper's definitions, and against Captum."""

import itertools
import re

import numpy as np
import pytest
import torch
from captum.attr import LRP
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPRegressor
from torch import nn

from sparx_widgets import (
    ComparisonWidget,
    Explainer,
    ImageWidget,
    RelevanceWidget,
    SparxError,
    explain,
    explain_image,
    explain_relevance,
    load,
)
from sparx_widgets.qaf.nqbaf import NQBAF, check_properties
from tests import literal
from tests.builders import compas, diabetes, fit, iris, random_network
from tests.cnns import PHOTO, cnn, preprocess


def literal_edges(mlp, x, target):
    """Definition 3: R(i ← j) for every edge, by (layer, i, j)."""
    values = literal.run(mlp, x)
    relevance, edges = {target: values[-1][target]}, {}
    for layer in reversed(range(len(mlp.weights))):
        n = len(values[layer])
        for j, whole in relevance.items():
            z = [
                values[layer][i] * mlp.weights[layer][j, i] + mlp.biases[layer][j] / n
                for i in range(n)
            ]
            z = [each + np.copysign(1e-9, sum(z)) / n for each in z]
            edges |= {(layer, i, j): z[i] / sum(z) * whole for i in range(n)}
        relevance = {i: sum(edges[layer, i, j] for j in relevance) for i in range(n)}
    return edges


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_relevance_and_the_nqbaf_follow_the_definitions(activation, seed):
    model, X = random_network(np.random.default_rng(seed), [3, 4, 3, 3], activation)
    result = explain_relevance(model, X[0], rule="paper", target=1)
    edges, framework = literal_edges(result.original, X[0], 1), result.nqbaf
    names = [
        ["x0", "x1", "x2"],
        *([f"n{d}.{i}" for i in range(4)] for d in (1, 2)),
        [None, "class 1"],
    ]
    for layer, relevance in enumerate(result.relevance):
        assert relevance.sum() == pytest.approx(result.score)
        for i, value in enumerate(relevance if layer < 3 else []):
            leaving = [r for (d, source, _), r in edges.items() if (d, source) == (layer, i)]
            arriving = [
                r for (d, _, to), r in edges.items() if (d, to) == (layer - 1, i)
            ] or leaving
            name = names[layer][i]
            assert_allclose(
                [value, framework.group_strengths[framework.groups.index(name)]], sum(leaving)
            )
            assert_allclose(framework.strengths[framework.members(name)], leaving)
            assert_allclose(
                framework.strengths[framework.attackers(name)], [r for r in arriving if r < 0]
            )
            assert_allclose(
                framework.strengths[framework.supporters(name)], [r for r in arriving if r > 0]
            )
    assert len(framework.arguments) == 1 + len(edges) + 3 * 4
    status = result.properties()["status"]
    assert "violated" not in set(status) and status[1] == "held"
    assert set(status[[2, 7, 8, 9, 10]]) == {"vacuous"}


@pytest.mark.parametrize(
    ("rule", "bias"), [("epsilon", True), ("epsilon", False), ("paper", False)]
)
def test_against_captum_where_the_rules_coincide(rule, bias):
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(5, 8, bias), nn.ReLU(), nn.Linear(8, 6, bias), nn.ReLU(), nn.Linear(6, 3, bias)
    ).double()
    for x in torch.randn(5, 1, 5, dtype=torch.float64):
        result = explain_relevance(model, x, rule=rule, target=2)
        theirs = LRP(model).attribute(x.clone().requires_grad_(), target=2).detach()[0]
        assert_allclose(result.relevance[0], theirs, atol=1e-6)
        assert result.relevance[0].sum() + sum(result.bias_relevance) == pytest.approx(result.score)


def test_by_default_a_column_without_weights_gets_no_relevance():
    X = np.random.default_rng(0).normal(size=(500, 4))
    X[:, 3] = 0
    network = MLPRegressor(hidden_layer_sizes=[8], learning_rate_init=0.05, random_state=0)
    model = fit(network, X, 100 + 5 * X[:, 0] - 3 * X[:, 1])
    model.coefs_[0][2] = 0
    for row in X[:30]:
        result = explain_relevance(model, row, X)
        assert result.relevance[0][2] == 0 and result.relevance[0][:2].all()
        assert result.warnings == [] and "x2 =" not in result.text()
    assert abs(result.with_options(rule="paper").relevance[0][2]) > 1


def test_every_entry_point_has_the_same_default_rule():
    model, X, _ = iris()
    row, quick = X.iloc[70], {"clusters": 2, "samples": 100}
    tables = [
        explain_relevance(model, row),
        Explainer(model).relevance(row),
        explain(model, row, X, **quick).to_relevance(),
    ]
    widgets = [RelevanceWidget(model, row), ComparisonWidget(model, row, X, **quick).relevance]
    tables += [widget.explanation for widget in widgets]
    expected = explain_relevance(model, row, rule="epsilon").relevance[0]
    for result in tables:
        assert_allclose(result.relevance[0], expected)
    seen = ImageWidget(cnn("pooled"), PHOTO, preprocess=preprocess)
    images = [explain_image(cnn("pooled"), PHOTO, preprocess=preprocess), seen.explanation]
    assert {result.options["rule"] for result in tables + images} == {"epsilon"}
    assert {widget.rule for widget in (*widgets, seen, *seen.side_by_side().children)} == {
        "epsilon"
    }


def literal_properties(f):
    """Table 1, for whole-number strengths: (premise, conclusion) of every instance."""
    groups = range(len(f.groups))
    att, sup = (
        [{a for a, to in pairs if to == g} for g in groups] for pairs in (f.attacks, f.supports)
    )
    s, base = f.group_strengths, [f.base_scores[f.group_of == g].sum() for g in groups]
    down, up = ([sum(f.strengths[a] for a in each) for each in side] for side in (att, sup))
    single = [
        [
            (True, s[g] == down[g] + up[g]),
            (not att[g] and not sup[g], s[g] == base[g]),
            (att[g] and not sup[g], s[g] < base[g]),
            (not att[g] and sup[g], s[g] > base[g]),
            (s[g] < base[g], att[g]),
            (s[g] > base[g], sup[g]),
        ]
        for g in groups
    ]
    double = [
        [
            (att[a] == att[b] and sup[a] == sup[b] and base[a] == base[b], s[a] == s[b]),
            (att[a] < att[b] and sup[a] == sup[b] and base[a] == base[b], s[b] < s[a]),
            (sup[a] < sup[b] and att[a] == att[b] and base[a] == base[b], s[a] < s[b]),
            (att[a] == att[b] and sup[a] == sup[b] and base[a] > base[b], s[a] > s[b]),
            (down[a] > down[b] and sup[a] == sup[b] and base[a] == base[b], s[a] > s[b]),
            (att[a] == att[b] and up[a] > up[b] and base[a] == base[b], s[a] > s[b]),
        ]
        for a, b in itertools.permutations(groups, 2)
    ]
    cases = [*zip(*single, strict=True), *zip(*double, strict=True)]
    return [
        (sum(bool(p) for p, _ in each), sum(bool(p and not c) for p, c in each)) for each in cases
    ]


def test_the_checker_counts_as_table_1_does_and_finds_every_kind_of_violation():
    rng = np.random.default_rng(0)
    attacks, supports = (
        np.argwhere(rng.random((2, 40)) < 0.35) + np.array([first, 0]) for first in (40, 42)
    )
    framework = NQBAF(
        strengths=np.array([*[0.0] * 40, -1, -2, 1, 2]),
        base_scores=np.array([*rng.integers(2, size=40), 0, 0, 0, 0], dtype=float),
        group_of=np.array([*range(40), -1, -1, -1, -1]),
        groups=tuple(map(str, range(40))),
        group_strengths=rng.integers(-2, 3, size=40).astype(float),
        attacks=attacks,
        supports=supports,
    )
    findings = check_properties(framework)
    assert [(f.instances, f.violations) for f in findings] == literal_properties(framework)
    assert {finding.status for finding in findings} == {"violated"}


@pytest.mark.parametrize("grouping", ["neurons", "clusters"])
@pytest.mark.parametrize("rule", ["paper", "epsilon"])
@pytest.mark.parametrize("build", [compas, lambda: iris(8, 8), diabetes])
def test_the_picture_conserves_relevance(build, rule, grouping):
    model, X, _ = build()
    result = explain_relevance(model, X.iloc[3], rule=rule, grouping=grouping, clusters=2)
    debate = result.presenter.narrative.graph.drawn
    assert debate.outcome.strength == pytest.approx(result.score)
    for depth, nodes in enumerate(debate.layers[1:], 1):
        arriving = debate.edges[depth - 1].sum(1) + [node.base for node in nodes]
        assert_allclose(arriving, [node.strength for node in nodes], atol=1e-8)
        assert_allclose(debate.edges[depth - 1].sum(), result.relevance[depth - 1].sum(), atol=1e-8)
    assert all(len(layer) <= 3 for layer in debate.layers[1:])


def test_one_sigmoid_unit_is_explained_as_the_named_classs_logit():
    model, X, _ = compas()
    no, yes = (explain_relevance(model, X.iloc[0], target=target) for target in (0, 1))
    assert 1 / (1 + np.exp(-no.score)) == pytest.approx(model.predict_proba(X[:1])[0, 0])
    assert_allclose(no.relevance[0], -yes.relevance[0])


def test_a_sum_of_zero_is_reported_and_a_zero_output_leaves_no_relations():
    model, _ = random_network(np.random.default_rng(0), [2, 3, 1])
    model.coefs_[0][:, 0], model.intercepts_[0][0] = (1, -1), 0
    result = explain_relevance(model, [1, 1], rule="paper")
    assert "blow relevance up" in result.text() and all(
        np.isfinite(r).all() for r in result.relevance
    )
    assert "blow" not in result.with_options(rule="epsilon").text()
    model.coefs_[1][:], model.intercepts_[1][:] = 0, 0
    for rule in ("paper", "epsilon"):
        result = explain_relevance(model, [1, 1], rule=rule)
        assert len(result.nqbaf.attacks) == len(result.nqbaf.supports) == 0
        assert set(result.properties()["status"]) == {"vacuous"} and "no relevance" in result.text()


def numbers_in(text):
    """Return the amounts that a story writes with a sign."""
    return [float(each.replace("−", "-")) for each in re.findall(r"(?<!= )[+−]\d+\.?\d*", text)]


@pytest.mark.parametrize("grouping", ["neurons", "clusters"])
@pytest.mark.parametrize("rule", ["paper", "epsilon"])
@pytest.mark.parametrize("build", [compas, lambda: iris(8, 8)])
def test_the_numbers_told_of_each_argument_add_up(build, rule, grouping):
    model, X, _ = build()
    result = explain_relevance(model, X.iloc[70], rule=rule, grouping=grouping, clusters=2)
    told = [step.text for step in result.story if step.title.startswith("Argument")]
    assert told
    for text in told:
        total, *parts = numbers_in(text)
        assert sum(parts) == pytest.approx(total, abs=0.005 * (len(parts) + 1)), text


def test_the_story_says_what_stays_with_the_biases_and_nothing_if_there_are_none():
    model, _ = random_network(np.random.default_rng(0), [2, 3, 1])
    result = explain_relevance(model, [1, 2], target=1)
    assert f"start of {model.intercepts_[1][0]:.2f}" in result.text()
    assert "That start is the bias of the output neuron." in result.text()
    assert f"{abs(sum(result.bias_relevance)):.2f} stays with the biases" in result.text()
    assert "start" not in result.with_options(rule="paper").text()
    model.intercepts_ = [0 * bias for bias in model.intercepts_]
    result = explain_relevance(model, [1, 2])
    assert "The whole score" in result.text() and "bias" not in result.text()
    assert result.presenter.narrative.graph.badges[0].detail == "nothing stays with the biases"
    assert result.arithmetic()["base"] == 0


def test_a_neuron_that_does_not_fire_is_called_so():
    model, _ = random_network(np.random.default_rng(0), [2, 3, 1])
    model.intercepts_[0][0] = -50
    result = explain_relevance(model, [1, 2])
    assert "constant" not in result.text()
    assert "carries 0 of the score for “class 1”. It does not fire here." in result.text()
    assert "only as its share of the biases" in result.with_options(rule="paper").text()


def test_a_slight_opponent_is_not_denied():
    model, _ = random_network(np.random.default_rng(0), [2, 3, 1])
    result = explain_relevance(model, [0.1, 2])
    assert 0 < -result.relevance[0][0] < 0.1 * result.relevance[0][1]
    assert "The most opposition comes from x0 = 0.1" in result.text()


def test_a_blow_up_under_the_epsilon_rule_does_not_recommend_that_rule():
    model, _ = random_network(np.random.default_rng(0), [2, 3, 1], "logistic")
    model.coefs_[0][:, 0], model.intercepts_[0][0] = (1, -1), 0.001
    (warning,) = explain_relevance(model, [1, 1]).warnings
    assert "blow relevance up" in warning and "epsilon" not in warning


def test_the_widget_and_the_shared_exports(tmp_path):
    model, X, _ = iris(8, 8)
    widget = RelevanceWidget(model, X.iloc[70], rule="paper")
    widget.rule, widget.target, widget.grouping, widget.clusters = (
        "epsilon",
        "setosa",
        "clusters",
        2,
    )
    widget.rule = "gamma"
    assert "'paper', 'epsilon'" in widget.error and widget.rule == "epsilon"
    result = widget.explanation
    result.save(tmp_path / "a.json")
    assert load(tmp_path / "a.json").text() == result.text() and "Argument B" in result.text()
    assert result.to_frame("features")["effect"].sum() == pytest.approx(result.relevance[0].sum())
    assert result.arithmetic()["total"] == pytest.approx(result.score)
    assert result.plot().axes and result.plot_wordcloud().axes and result.to_cytoscape().graph.nodes
    with pytest.raises(SparxError, match="one case"):
        explain_relevance(model, None, X)


def test_the_comparison_links_selection_and_follows_the_size():
    model, X, _ = compas()
    both = ComparisonWidget(model, X.iloc[3], X, clusters=3, samples=500)
    both.sparx.selected = "B"
    assert both.relevance.selected == "B"
    both.relevance.selected = "A"
    assert both.sparx.selected == "A"
    both.sparx.clusters, both.sparx.target = 2, 0
    assert (both.relevance.clusters, both.relevance.target) == (2, 0)
    for widget in (both.sparx, both.relevance):
        assert widget.explanation.to_frame("features").index[0] in both.difference
    both.sparx.scope, both.relevance.target = "global", 1
    assert (both.sparx.scope, both.relevance.target) == ("local", 0)
    assert "one case" in both.sparx.error and "SpArX side" in both.relevance.error
