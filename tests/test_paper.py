"""method="paper" against the paper's definitions and examples."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sparx_widgets import Explainer, explain
from sparx_widgets.datasets import load_xor
from sparx_widgets.methods.sparx.aggregate import aggregate_globally, aggregate_locally
from sparx_widgets.methods.sparx.cluster import cluster_neurons
from sparx_widgets.methods.sparx.faithfulness import measure
from sparx_widgets.methods.sparx.sample import kernel, observe, sample_neighbours
from tests import literal
from tests.builders import compas, diabetes, iris, paper_xor, random_network

ACTIVATIONS = ["relu", "tanh", "logistic", "identity"]


@pytest.fixture(params=ACTIVATIONS)
def problem(request):
    rng = np.random.default_rng(ACTIVATIONS.index(request.param))
    model, X = random_network(rng, [3, 7, 6, 3], request.param)
    mlp, rows, weights = (
        Explainer(model, X)._reader.read(None).predictor.neurons,
        X[:25],
        rng.random(25),
    )
    clusters = [np.array([0, 1, 2, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 0, 1])]
    return mlp, clusters, rows, weights


def test_global_aggregation_is_definition_5(problem):
    mlp, clusters, _, _ = problem
    network, parts = aggregate_globally(mlp, clusters), literal.partition(mlp, clusters)
    expected = [*literal.global_weights(mlp, parts), *literal.mean_biases(mlp, parts)]
    for ours, theirs in zip([*network.weights, *network.biases], expected, strict=True):
        assert_allclose(ours, theirs)


def test_local_aggregation_is_definition_6(problem):
    mlp, clusters, rows, weights = problem
    network = aggregate_locally(observe(mlp, rows, weights), clusters)
    expected = literal.local_weights(mlp, literal.partition(mlp, clusters), rows, weights)
    for ours, theirs in zip(network.weights, expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-8)


def test_measures_are_definitions_7_to_9(problem):
    mlp, clusters, rows, weights = problem
    network = aggregate_globally(mlp, clusters)
    measured = measure(observe(mlp, rows, weights), network, clusters, held_out=True)
    arguments = mlp, network, clusters, rows, weights
    assert_allclose(
        (measured.input_output, measured.structural), literal.unfaithfulness(*arguments)
    )
    assert_allclose(measured.intervention, literal.intervention(*arguments))
    assert measured.complexity == 3 * 2
    theirs, ours = mlp.predict(rows).argmax(1), network.predict(rows).argmax(1)
    assert_allclose(measured.agreement, np.average(theirs == ours, weights=weights), atol=1e-12)
    assert_allclose(measured.baseline, np.bincount(theirs, weights).max() / weights.sum())


def test_the_gram_matrix_gives_the_distance_of_equation_1(problem):
    mlp, _, rows, weights = problem
    gram = observe(mlp, rows, weights).grams[0]
    activations = [literal.run(mlp, x)[1] for x in rows]
    for i, j in itertools.combinations(range(7), 2):
        squares = [(a[i] - a[j]) ** 2 for a in activations]
        assert_allclose(
            gram[i, i] + gram[j, j] - 2 * gram[i, j], np.average(squares, weights=weights)
        )


@pytest.mark.parametrize("seed", range(5))
def test_clustering_finds_the_best_partition_of_a_few_neurons(seed):
    points = np.random.default_rng(seed).normal(size=(7, 4))

    def cost(labels):
        groups = [points[np.equal(labels, k)] for k in set(labels)]
        return sum(((group - group.mean(0)) ** 2).sum() for group in groups)

    labels = cluster_neurons(points @ points.T, 3, np.random.default_rng(0))
    assert cost(labels) <= 1.1 * min(map(cost, itertools.product(range(3), repeat=7)))


def test_xor_clusters_as_in_example_1():
    X, y = load_xor()
    explanation = explain(paper_xor(), data=X, clusters=2, method="paper")
    published = [[0, 0, 0, 0], [1.7, 0, 1.8, 0], [0, 2.3, 0, 1.5], [0, 0, 0, 0]]
    assert_allclose(explanation.original.activations(X)[0], published)
    assert explanation.clusters[0].tolist() == [0, 1, 0, 1]
    assert_allclose(explanation.network.activations(X)[0], [[0, 0], [1.75, 0], [0, 1.9], [0, 0]])
    assert explanation.network.predict(X).argmax(1).tolist() == y.tolist()
    assert not explanation.faithfulness.held_out
    assert "too few rows" in explanation.text()


def test_neurons_that_are_inactive_at_x_get_their_own_cluster():
    model, X, _ = compas()
    explanation = explain(model, X.iloc[0], X, clusters=4, method="paper")
    inactive = explanation.original.activations(explanation.encoded)[0][0] == 0
    (own,) = set(explanation.clusters[0][inactive])
    assert own not in explanation.clusters[0][~inactive]


@pytest.mark.parametrize(("compression", "size"), [(0, 20), (0.2, 16), (0.85, 3), (0.999, 1)])
def test_compression_is_the_papers_ratio(compression, size):
    model, X, _ = compas()
    assert explain(model, data=X, compression=compression, method="paper").network.widths == (size,)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("outputs", [1, 3])
def test_strengths_are_activations_even_with_negative_or_huge_biases(activation, outputs):
    model, X = random_network(np.random.default_rng(1), [4, 5, 3, outputs], activation)
    model.intercepts_[0][:2] = -0.7, 45
    model.coefs_[0][:, 1] *= 40
    explanation = explain(model, data=X, compression=0, method="paper")
    for x in X[:20]:
        inputs, *hidden, output = explanation.qaf.strengths(x)
        assert_allclose(inputs, x)
        for ours, theirs in zip(hidden, literal.run(explanation.network, x)[1:-1], strict=True):
            assert_allclose(ours, theirs, atol=1e-12)
        assert_allclose(output, model.predict_proba([x])[0], atol=1e-12)


def test_the_semantics_follow_the_listed_arguments_and_relations():
    model, X, _ = iris(6, 5)
    explanation = explain(model, X.iloc[70], X, clusters=3, method="paper")
    qaf, x = explanation.qaf, explanation.encoded
    assert all(r.weight < 0 for r in qaf.attacks) and all(r.weight > 0 for r in qaf.supports)
    hidden = [argument for argument in qaf.arguments if argument.layer in (1, 2)]
    strengths = dict(zip(X.columns, x, strict=True)) | {a.id: a.base_score for a in hidden}
    for layers in qaf.iterations(x):
        assert_allclose([strengths[a.id] for a in hidden], np.concatenate(layers[1:-1]), atol=1e-12)
        edges = qaf.attacks + qaf.supports
        strengths |= {
            a.id: max(
                0, a.bias + sum(r.weight * strengths[r.source] for r in edges if r.target == a.id)
            )
            for a in hidden
        }


@pytest.mark.parametrize("radius", [1.0, 0.5])
def test_the_kernel_is_limes_on_standardised_distances(radius):
    model, X, _ = diabetes()
    snapshot = Explainer(model, X)._reader.read(X.iloc[3])
    features, case = snapshot.schema.variables, snapshot.case
    codes = sample_neighbours(features, case, 30, radius, np.random.default_rng(0))
    rows = snapshot.encoder.codebook.frame(codes)
    for (_, row), weight in zip(
        rows.iterrows(), kernel(features, case, codes, radius), strict=True
    ):
        steps = (row - X.iloc[3]) / X.std(ddof=0)
        distance = sum(steps.drop("sex") ** 2) + (steps["sex"] != 0)
        assert_allclose(weight, math.exp(-distance / (0.75 * radius * math.sqrt(10)) ** 2))


def test_neighbours_are_valid_rows_with_the_datas_spread():
    model, X, _ = diabetes()
    x = X.median()
    snapshot = Explainer(model, X)._reader.read(x)
    codes = sample_neighbours(
        snapshot.schema.variables, snapshot.case, 5000, 1, np.random.default_rng(0)
    )
    rows = snapshot.encoder.codebook.frame(codes)
    assert (rows.min() >= X.min()).all() and (rows.max() <= X.max()).all()
    assert (rows["age"] % 1 == 0).all() and set(rows["sex"]) == {1, 2}
    assert_allclose(rows.std(), X.std(), rtol=0.12)
    assert_allclose(rows["sex"].mean(), X["sex"].mean(), atol=0.03)


@pytest.mark.parametrize(("offset", "kind"), [(0, np.float32), (1e7, np.float64)])
def test_a_large_network_runs_in_single_precision_only_where_that_blurs_nothing(offset, kind):
    rng = np.random.default_rng(0)
    model, X = random_network(rng, [6, 120, 120, 3])
    model.intercepts_[0] -= offset * model.coefs_[0].sum(0)
    X = X + offset
    explanation = explain(model, X[0], X, clusters=5, method="paper", samples=100)
    rows, measured = explanation.presenter.sparsifier.unseen, explanation.faithfulness
    assert rows.hidden[0].dtype == kind
    graph = explanation.original, explanation.network, explanation.clusters
    exact = literal.unfaithfulness(*graph, rows.inputs, rows.weights)
    assert_allclose([measured.input_output, measured.structural], exact, rtol=1e-4)
    whole = explanation.with_options(clusters=120).faithfulness
    assert whole.input_output == whole.structural == whole.intervention == 0
