"""The refined method: its gradient, its promises, and what is built around it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LinearRegression

from benchmarks import faithfulness as benchmark
from benchmarks.shapley import exact
from sparx_widgets import SparxError, SparxWidget, explain
from sparx_widgets.methods.sparx.faithfulness import silencing_effect, unfaithfulness
from sparx_widgets.methods.sparx.naming import overlaps
from sparx_widgets.methods.sparx.refine import search as fitting
from sparx_widgets.methods.sparx.refine.descent import minimise, to_layers, to_network
from sparx_widgets.methods.sparx.refine.fit import pinned
from sparx_widgets.methods.sparx.refine.loss import LossWeights, Objective, Penalty
from sparx_widgets.methods.sparx.refine.rows import Training, draw_coalitions
from sparx_widgets.methods.sparx.refine.search import first_layers
from sparx_widgets.methods.sparx.refine.terms import breadth
from sparx_widgets.methods.sparx.sample import observe
from sparx_widgets.neurons.activations import FAMILIES, Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.mlp import MLP
from tests.builders import classifier, compas, fit, iris, random_network, regressor
from tests.screen import payload

HEADS = [
    Head("softmax"),
    Head("binary"),
    Head("multilabel"),
    Head("regression", Activation("softplus")),
]
CLUSTERS = [np.array([0, 1, 2, 0, 1]), np.array([0, 1, 0, 1])]


def small_training(head, activation, rng):
    shapes = [(5, 4), (4, 5), (1 if head.kind == "binary" else 3, 4)]
    functions = (Activation(activation, rng.uniform(0.5, 1, 5)), Activation("tanh"))
    weights = [rng.normal(size=shape) / 2 for shape in shapes]
    model = MLP(weights, [rng.normal(size=len(w)) / 2 for w in weights], functions, head)
    rows, groups = rng.normal(size=(24, 4)), np.array([0, 0, 1, 2])
    coalitions = draw_coalitions(rows[0], rows[1:9], groups, 1, rng)
    sample = observe(model, np.vstack([rows, coalitions.rows]), rng.random(40))
    return Training(sample, groups, coalitions)


@pytest.mark.parametrize(
    ("head", "activation"), [*((h, "relu") for h in HEADS), *((HEADS[0], a) for a in FAMILIES)]
)
def test_the_gradient_matches_finite_differences(head, activation):
    rng = np.random.default_rng(0)
    training = small_training(head, activation, rng)
    objective = Objective(training, CLUSTERS, np.float64)
    costs = LossWeights(1e-3, Penalty(0.5, 0.5), Penalty(0.2, 10.0), 0.4, pin=3.0, reasons=0.7)
    # Wide first weights reach the limit on what counts as resting on few features.
    layers = [layer + rng.normal(size=layer.shape) / 20 for layer in first_layers(objective)]
    layers[0][0] *= 4
    coordinates = objective.coordinates(layers, costs)
    steps = 1e-6 * np.eye(coordinates.size)
    losses = np.array(
        [[objective(coordinates.layers(h), costs)[0] for h in s] for s in (steps, -steps)]
    )
    gradient = coordinates.gradient(objective(layers, costs)[1])
    assert_allclose(gradient, (losses[0] - losses[1]) / 2e-6, rtol=1e-4, atol=1e-5)


def test_the_coalitions_estimate_shapley_values():
    rng = np.random.default_rng(0)
    model, X = random_network(rng, [5, 8, 1], regression=True)
    X[:, 0] = X[:, 0] > 1
    drawn = draw_coalitions(X[0], np.tile(X, (50, 1)), np.arange(5), 0, rng)
    true = exact(model.predict, X[0], X)
    assert_allclose(drawn.estimator @ model.predict(drawn.rows), true, atol=0.05 * abs(true).max())


def test_features_that_cancel_do_not_pass_for_few():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(500, 12))
    inputs[:, 1] = inputs[:, 0] + rng.normal(size=500) / 100
    model = MLP(
        [np.ones((1, 12)), np.ones((1, 1))], [np.zeros(1)] * 2, (Activation("relu"),), HEADS[1]
    )
    training = Training(observe(model, inputs), np.arange(12), None)

    def cost(weights):
        network = replace(model, weights=[np.array([weights], float), model.weights[1]])
        return breadth(training, to_layers(training, network)[0][:, :-1], np.array([[12.0]]))

    even = cost([1] * 12)[0]
    assert cost([3] + [0.1] * 11)[0] < even < cost([30, -30] + [1] * 10)[0]
    assert even < cost([1] * 11 + [-30])[0]
    point, step = rng.normal(size=(2, 1, 12)) * [[[1]], [[1e-6]]] / training.squares[:-1] ** 0.5
    ends = [breadth(training, point + h, np.array([[1e3]])) for h in (step, -step)]
    assert_allclose(ends[0][0] - ends[1][0], 2 * np.vdot(ends[0][1], step), rtol=1e-3)


def test_a_start_that_overflows_is_left_as_it_is():
    training = small_training(HEADS[0], "relu", np.random.default_rng(0))
    start = fitting._Fit.begin(training, CLUSTERS)
    start = replace(start, layers=[layer * 1e60 for layer in start.layers])
    assert start.descend(LossWeights(1e-3, Penalty(0.5, 1.0), Penalty(0.2, 1.0)), 5) is start


def test_the_descent_finds_the_floor_of_a_curved_valley():
    end, loss = minimise(lambda v: (rosen(v), rosen_der(v)), 6, 300, 0.0)
    assert loss < 1e-8
    assert_allclose(end, 1, atol=1e-3)


def test_the_loss_sees_the_measures_that_are_reported():
    training = small_training(HEADS[3], "elu", np.random.default_rng(1))
    objective, sample = Objective(training, CLUSTERS, np.float64), training.sample
    layers = first_layers(objective)
    network = to_network(training, layers, CLUSTERS)
    for ours, again in zip(layers, to_layers(training, network), strict=True):
        assert_allclose(ours, again, atol=1e-12)
    structural, intervention = objective.errors(layers)
    assert_allclose(structural, unfaithfulness(sample, network, CLUSTERS)[1], rtol=1e-6)

    def effect(net, row, layer, off):
        layers = net.forward(sample.inputs[[row]])
        return silencing_effect(net, layers, layer, slice(None), off)[0]

    turns = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)] * 8
    true = np.array(
        [effect(sample.model, r, d, CLUSTERS[d] == c) for r, (d, c) in enumerate(turns)]
    )
    told = np.array(
        [effect(network, r, d, np.arange(3 - d) == c) for r, (d, c) in enumerate(turns)]
    )
    squares = [sample.weights @ (part**2).sum(1) for part in (told - true, true)]
    assert_allclose(intervention, squares[0] / squares[1], rtol=1e-6)


@pytest.mark.parametrize("local", [False, True], ids=["global", "local"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
@pytest.mark.parametrize("task", ["binary", "three classes", "regression"])
def test_it_beats_the_paper_on_every_measure(task, activation, local):
    options = {"activation": activation, "max_iter": 60, "learning_rate_init": 0.01}
    if task == "regression":
        X, y = make_friedman1(1500, random_state=0)
        X, y, model = (X - 0.5) * 3, (y - 14) / 5, regressor(24, 24, **options)
    else:
        classes = 2 if task == "binary" else 3
        X, y = make_classification(1500, 8, n_informative=4, n_classes=classes, random_state=0)
        model = classifier(24, 24, **options)
    fit(model, X, y)
    paper, refined = (
        explain(model, X[0] if local else None, X, clusters=4, method=method)
        for method in ("paper", "refined")
    )
    old, new = paper.faithfulness, refined.faithfulness
    assert new.held_out and refined.network.widths == (4, 4)
    assert new.input_output < old.input_output / 2
    assert new.structural < old.structural and new.intervention < old.intervention
    assert all(set(labels) == {0, 1, 2, 3} for labels in refined.clusters)
    if local:
        fitted, unseen = refined.presenter.sparsifier.fitted, refined.presenter.sparsifier.unseen
        line = LinearRegression().fit(fitted.inputs, fitted.outputs, fitted.weights)
        errors = ((line.predict(unseen.inputs) - unseen.outputs) ** 2).sum(1)
        assert new.input_output < unseen.weights @ errors
        assert_allclose(refined.graph_output, refined.model_output, atol=0.005)


@pytest.mark.parametrize("head", HEADS, ids=lambda head: head.kind)
def test_at_x_the_graph_gives_the_models_answer_however_sure_or_torn(head):
    rng = np.random.default_rng(0)
    units = 1 if head.kind == "binary" else 6
    for scale in np.repeat([1e-7, 0.1, 3, 30], 25):
        model, graph = (
            MLP([np.zeros((units, 1))], [rng.normal(size=units) * size], (), head)
            for size in (scale, 8)
        )
        ours, theirs = pinned(graph, model, np.zeros(1)).predict([0]), model.predict([0])
        assert abs(ours - theirs).max() < 0.005
        assert ours.argmax() == theirs.argmax() or not head.exclusive


def test_arguments_rest_on_fewer_features_than_without_the_penalty(monkeypatch):
    model, X, _ = compas(30, 30)
    sparse = benchmark.features_for_80(explain(model, data=X, clusters=4))
    monkeypatch.setattr(fitting, "_BREADTH", 0.0)
    assert sparse < 0.85 * benchmark.features_for_80(explain(model, data=X, clusters=4))


def test_a_large_graph_is_still_better_than_the_papers():
    model, X = random_network(np.random.default_rng(0), [20, 200, 200, 3])
    errors = [
        explain(model, X[0], X, compression=0.2, samples=1500, method=method).faithfulness
        for method in ("refined", "paper")
    ]
    assert errors[0].input_output < errors[1].input_output


def test_a_method_without_a_size_gets_the_smallest_faithful_one():
    model, X, _ = iris(20, 20)
    explanation = explain(model, X.iloc[70], X, method="refined")
    table = explanation.tradeoff(range(2, 5))
    assert explanation.method == "refined" and explanation.faithfulness.agreement >= 0.95
    assert explanation.network.widths == (table["faithful"].idxmax(),) * 2
    assert "always guessing the commonest answer" in explanation.text()


def test_the_screen_says_when_no_readable_graph_is_faithful():
    model, _ = random_network(np.random.default_rng(0), [30, 100, 12], "tanh")
    model.coefs_[0] *= 10
    widget = SparxWidget(model, data=np.random.default_rng(1).normal(size=(1500, 30)))
    assert widget.clusters <= 8 and widget.explanation.faithfulness.grade == "rough"
    assert "No graph small enough to read" in payload(widget)["views"]["graph"]["warnings"][-1]


def test_agreement_with_a_foregone_conclusion_is_not_faithfulness():
    model, X = random_network(np.random.default_rng(0), [10, 40, 1])
    model.intercepts_[-1] += 0.3 - np.quantile(
        np.log(np.divide(*model.predict_proba(X).T[::-1])), 0
    )
    measured = explain(model, data=X, clusters=1, method="paper").faithfulness
    assert measured.agreement == measured.baseline == 1 and not measured.faithful


def test_the_tradeoff_is_a_table_of_real_fits_and_a_plot():
    model, X, _ = compas()
    explanation = explain(model, data=X, clusters=2, method="paper")
    table = explanation.tradeoff()
    assert table.index.tolist() == [*range(1, 9)]
    alone = explain(model, data=X, clusters=5, method="paper").faithfulness
    assert table.loc[5, "structural"] == alone.structural
    assert_allclose(table.plot().axes[0].lines[0].get_ydata(), table["agreement"])
    with pytest.raises(SparxError, match="whole numbers"):
        explanation.tradeoff([0])


def test_arguments_keep_their_ids_and_places_when_the_size_changes():
    model, X, _ = compas()
    small = explain(model, X.iloc[0], X, clusters=3, samples=1000)
    large = small.with_options(clusters=4)
    assert [name for name in large.presenter.record.naming.order[0] if name != "D"] == [
        "A",
        "B",
        "C",
    ]
    overlap = overlaps(small.presenter.record.graph, large.presenter.record.graph, 0)
    row, match = np.unravel_index(overlap.argmax(), overlap.shape)
    assert small.ids[0][row] == large.ids[0][match]
    assert large.with_options(clusters=3).ids == small.ids


def test_stability_tells_real_groups_from_arbitrary_ones():
    rng = np.random.default_rng(0)
    model, X = random_network(rng, [40, 60, 1], "tanh")
    arbitrary = explain(model, X[0], X, clusters=3, samples=600).stability(2)
    model.coefs_[0] = np.repeat(np.eye(40, 3), 20, axis=1) + rng.normal(size=(40, 60)) / 200
    model.intercepts_[0][:] = 0
    real = explain(model, X[0], X, clusters=3, samples=600).stability(2)
    assert real.index.tolist() == ["A", "B", "C"]
    assert_allclose(real["neurons"], 1)
    assert real["features"].mean() > arbitrary["features"].mean()
    assert arbitrary["neurons"].mean() < 0.95


@pytest.mark.parametrize("local", [True, False])
def test_a_graph_of_very_many_inputs_reads_them_as_the_first_neurons_do(local):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 600))
    model = torch.nn.Sequential(torch.nn.Linear(600, 6), torch.nn.Tanh(), torch.nn.Linear(6, 1))
    for each in model.parameters():
        each.data = torch.tensor(rng.normal(size=each.shape) / each.shape[-1] ** 0.5).float()
    explanation = explain(model, X[0] if local else None, X, clusters=5, samples=600)
    assert explanation._sparsifier._refiner.training.whitening.shape == (600, 6 + local)
    assert explanation.faithfulness.explained > 0.9
