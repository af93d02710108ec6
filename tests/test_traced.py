"""Networks that are no plain MLP, checked against their own forward passes."""

import copy
import io
import json
from functools import cache

import keras
import numpy as np
import pandas as pd
import pytest
import skorch
import torch
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from torch import nn
from torch.utils.data import DataLoader, SubsetRandomSampler, TensorDataset

from benchmarks import architectures
from benchmarks.shapley import Coded, exact
from sparx_widgets import (
    DataError,
    Explainer,
    ModelError,
    OptionError,
    SparxWidget,
    explain,
    explain_many,
    explain_relevance,
    load,
    progress,
)
from tests.builders import iris

QUICK = {"clusters": 3, "samples": 300}
CLASSES = {"task": "classification"}
RNG = np.random.default_rng(0)
NUMBERS = torch.tensor(RNG.normal(size=(60, 3)), dtype=torch.float32)
CODES = torch.tensor(RNG.integers([5, 3], size=(60, 2)))
FLAT = torch.hstack([NUMBERS, CODES])


class Mixed(nn.Module):
    """Embeddings, a residual block and LayerNorm, with a path around them if it is wide."""

    def __init__(self, outputs=3, wide=False):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.Embedding(5, 2), nn.Embedding(3, 2)
        self.into, self.norm = nn.Linear(7, 12), nn.LayerNorm(12)
        self.block = nn.Sequential(nn.Linear(12, 12), nn.ReLU(inplace=True), nn.Dropout(0.3))
        self.batch, self.out = nn.BatchNorm1d(12), nn.Linear(12, outputs)
        self.wide = nn.Linear(3, outputs) if wide else None

    def forward(self, numbers, codes):
        h = self.into(torch.hstack([numbers, self.first(codes[:, 0]), self.second(codes[:, 1])]))
        logits = 3 * self.out(self.batch(self.norm(h + self.block(h))).relu())
        return logits + 3 * self.wide(numbers) if self.wide else logits


class Flat(Mixed):
    def forward(self, x):
        return super().forward(x[:, :3], x[:, 3:].long())


class Then(nn.Module):
    def __init__(self, inner, last):
        super().__init__()
        self.inner, self.last = inner, last

    def forward(self, x):
        return self.last(self.inner(x))


def outputs_of(model, finish=lambda z: z.softmax(1)):
    model = copy.deepcopy(model).eval()
    return lambda rows: finish(model(torch.tensor(np.asarray(rows)).float())).detach().numpy()


def assert_true_reasons(explanation, predict, x, reference, names=None):
    true, reasons = exact(predict, np.asarray(x), np.asarray(reference)), explanation.reasons()
    effects = reasons.effect[names or [f"x{i}" for i in range(len(true))]]
    assert np.linalg.norm(effects - true) < 0.08 * np.linalg.norm(true)
    assert_allclose(explanation.typical + effects.sum(), predict(np.asarray(x)[None]), atol=1e-4)
    assert_allclose(explanation.flows().sum(axis=1), reasons.effect, atol=1e-9)


@cache
def patients():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X = X[["age", "sex", "bmi", "bp", "s5"]].assign(bp=pd.qcut(X.bp, 4).astype(str))
    return X.astype({"sex": str}), (y > y.median()).to_numpy()


@pytest.mark.parametrize("name", architectures.NAMES)
def test_published_architectures(name):
    X, y = patients()
    trained, data, coded = architectures.train(name, X, y, 16, 40), X[:60], Coded(X)
    explanation = explain(
        trained.model, X.iloc[3], data, preprocess=trained.preprocess, target=1, **CLASSES | QUICK
    )
    codes = coded.codes(data)
    assert_true_reasons(explanation, coded.predictor(trained, 1), codes[3], codes, list(X))
    assert explanation.method == "traced" and explanation.faithfulness.explained > 0.2
    assert (explanation.flows().remainder.abs().max() < 1e-4) == (name != "wide and deep")
    assert_allclose(explanation.graph_output, explanation.model_output, atol=0.005)


def test_the_whole_product_and_the_model_is_left_alone():
    model, data = Mixed(), (NUMBERS, CODES)
    state, random = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    widget = SparxWidget(model, (NUMBERS[0], CODES[0]), data, target=1, **CLASSES | QUICK)
    explanation, predict = widget.explanation, outputs_of(Flat())
    assert explanation.layer == "out:input" and "“out:input”" in explanation.text()
    assert_true_reasons(explanation, lambda rows: predict(rows)[:, 1], FLAT[0], FLAT)
    edited = FLAT[:1].clone()
    edited[0, 3] = other = (int(CODES[0, 0]) + 1) % 5
    assert_allclose(
        explanation.what_if({"x3": other})["model"]["after"], predict(edited)[0, 1], 1e-4
    )
    changes = explanation.counterfactuals()
    assert changes
    for found in changes:
        row = [found["changes"].get(f"x{i}", value) for i, value in enumerate(FLAT[0].tolist())]
        assert_allclose(found["model_output"], predict([row])[0], atol=1e-5)
    widget.dialogue, widget.row = [["why", "G1"]], 4
    widget.scope = "global"
    assert not widget.error and "trend" in widget.explanation.reasons()
    widget.save_html(io.BytesIO())
    assert all(torch.equal(state[key], value) for key, value in model.state_dict().items())
    assert torch.equal(random, torch.get_rng_state())
    for part in model.modules():
        assert part.training and not part._forward_hooks and not part._forward_pre_hooks


@pytest.mark.parametrize("layer", ["into", "block.1", "norm", "out:input"])
def test_silencing_is_checked_on_the_model_and_saved(layer):
    explanation = explain(Flat(), FLAT[0], FLAT, layer=layer, target=0, **CLASSES | QUICK)
    model, (name, _, before) = Flat().eval(), layer.partition(":")
    argument = explanation.ids[0][1]
    keep, part = torch.tensor(explanation.clusters[0] != 1), model.get_submodule(name)
    if before:
        part.register_forward_pre_hook(lambda _, given: given[0] * keep)
    else:
        part.register_forward_hook(lambda _, __, output: output * keep)
    true = model(FLAT[:1]).softmax(1)[0, 0].item()
    explanation.save(file := io.BytesIO())
    loaded = load(io.BytesIO(file.getvalue()))
    for each in (explanation, loaded):
        assert_allclose(each.silence(argument)["model"]["after"], true, atol=1e-5)
    assert loaded.text() == explanation.text() and loaded.flows().equals(explanation.flows())
    loaded.with_options(target=2).save_html(io.BytesIO())


def test_flows_against_their_definition():
    """With one reference row, one changed column and a linear head, a flow is Δh × its slope."""
    model, x = Flat(outputs=1).eval(), FLAT[0].clone()
    x[0] += 2
    flows = explain(model, x, FLAT, reference=FLAT[0]).flows()
    seen = []
    model.out.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    model(torch.stack([FLAT[0], x]))
    shares = (3 * model.out.weight[0] * seen[0].diff(dim=0)[0]).detach().numpy()
    for group, neurons in flows.attrs["neurons"].items():
        assert_allclose(flows.loc["x0", group], shares[neurons].sum(), atol=1e-5)


def test_what_bypasses_the_layer_is_shown_and_warned_of():
    model = Flat(outputs=1, wide=True)
    explanation = explain(model, FLAT[0], FLAT, **QUICK)
    wide = 3 * model.wide.weight[0] * (NUMBERS[0] - NUMBERS.mean(0))
    remainder = explanation.flows().remainder.sort_index()
    assert_allclose(remainder, [*wide.tolist(), 0, 0], atol=0.05 * wide.abs().max().item())
    assert "bypass the layer “out:input”" in explanation.warnings[0]
    assert "not through this layer" in explanation.why("remainder")["text"]
    assert not explain(Flat(), FLAT[0], FLAT).warnings


@pytest.mark.parametrize(
    ("model", "x", "data", "options"),
    [
        (Mixed, (NUMBERS[:1], CODES[:1]), (NUMBERS, CODES), {}),
        (Mixed, [NUMBERS[0].numpy(), CODES[0].numpy()], [NUMBERS.numpy(), CODES.numpy()], {}),
        (
            Mixed,
            {"codes": CODES[0], "numbers": NUMBERS[0]},
            {"numbers": NUMBERS, "codes": CODES},
            {},
        ),
        (
            Mixed,
            (NUMBERS[0], CODES[0], CODES[0, 0]),
            TensorDataset(NUMBERS, CODES, CODES[:, 0]),
            {},
        ),
        (Mixed, FLAT[0], DataLoader(TensorDataset(NUMBERS, CODES), 7, shuffle=True), {}),
        (Flat, (FLAT[0], CODES[0, 0]), DataLoader(TensorDataset(FLAT, CODES[:, 0]), 16), {}),
        (Mixed, FLAT[0], FLAT, {"preprocess": lambda t: (t[:, :3], t[:, 3:].long())}),
        (
            Mixed,
            FLAT[0].numpy(),
            FLAT.numpy(),
            {"preprocess": lambda a: {"numbers": a[:, :3], "codes": a[:, 3:].astype(int)}},
        ),
        (lambda: Flat().double(), FLAT[0], FLAT, {}),
        (lambda: Then(Flat(), nn.Softmax(1)), FLAT[0], FLAT, {}),
        (lambda: Then(Flat(), nn.LogSoftmax(1)), FLAT[0], FLAT, {}),
    ],
)
def test_every_form_of_the_same_model_and_rows_gives_the_same(model, x, data, options):
    expected = explain(Flat(), FLAT[0], FLAT, **CLASSES)
    explanation = explain(model(), x, data, **CLASSES | options)
    assert_allclose(explanation.reasons().effect, expected.reasons().effect, atol=1e-5)
    assert_allclose(explanation.flows().remainder, 0, atol=1e-5)


def test_rows_in_pieces_as_a_reference_and_as_many():
    explainer = Explainer(Mixed(), (NUMBERS, CODES), **CLASSES)
    x, predict = (NUMBERS[0], CODES[0]), outputs_of(Flat())
    for rows in (slice(5, 9), 5):
        typical = explainer.explain(x, target=0, reference=(NUMBERS[rows], CODES[rows])).typical
        assert_allclose(typical, predict(FLAT[rows].reshape(-1, 5))[:, 0].mean(), atol=1e-5)
    many = explain_many(explainer, (NUMBERS[:2], CODES[:2]), progress=False, n_jobs=2, **QUICK)
    assert_allclose(many[0].reasons().effect, explainer.explain(x).reasons().effect, atol=1e-6)
    some = DataLoader(TensorDataset(FLAT), sampler=SubsetRandomSampler([9, 2, 4, 7]))
    typical = explain(Flat(), None, some, target=0, **CLASSES).typical
    assert_allclose(typical, predict(FLAT[[9, 2, 4, 7]])[:, 0].mean(), atol=1e-5)


def test_codes_are_categories_and_never_interpolated():
    class Strict(Flat):
        def forward(self, x):
            assert (x[:, 3:] % 1 == 0).all() or x.requires_grad
            return super().forward(x)

    table = pd.DataFrame(FLAT.numpy(), columns=["a", "b", "c", "job", "town"])
    local = explain(Strict(), table.iloc[0], table, **QUICK)
    for explanation in (local, local.with_options(scope="global")):
        assert not explanation.network.weights[0][:, 3:5].any()
    assert "highest at" in explanation.reasons().trend["job"]
    with pytest.raises(DataError, match=r"'job' cannot be 1\.5"):
        local.what_if({"job": 1.5})
    with pytest.raises(DataError, match="cannot take 9 in the column 'job'"):
        explain(Flat(), {**table.iloc[0], "job": 9}, table)
    assert (
        "code 4 as job"
        in explain(Flat(), {**table.iloc[0], "job": 4}, table[table.job < 4]).warnings[0]
    )
    with pytest.raises(DataError, match="data="):
        explain(Flat(), table.iloc[0])


def test_ids_that_feed_an_embedding_stay_out_of_files():
    ids = torch.arange(731_001, 731_061)[:, None]
    model = nn.Sequential(nn.Embedding(731_061, 1), nn.Flatten(), nn.Linear(1, 4), nn.Tanh())
    explain(model.append(nn.Linear(4, 2)), ids[0], ids, **QUICK).save(file := io.BytesIO())
    schema = json.loads(file.getvalue())["content"]["schema"]["features"][0]
    assert not any(str(each) in json.dumps(schema["levels"]) for each in ids[1:, 0].tolist())
    assert not np.array(schema["profile"])[:, 0].any()


def test_layers_and_methods_are_checked():
    model = Flat()
    with pytest.raises(OptionError, match=r"Did you mean 'norm'.*'into'.*'block\.1'"):
        explain(model, FLAT[0], FLAT, layer="nrom")
    assert explain(model, FLAT[0], FLAT, layer=model.norm).layer == "norm"
    for method in ("paper", "refined"):
        with pytest.raises(ModelError, match=r"Embedding.*method='traced'"):
            explain(model, FLAT[0], FLAT, method=method)
    with pytest.raises(ModelError, match="Relevance needs a plain chain"):
        explain_relevance(model, FLAT[0], FLAT)


@pytest.mark.parametrize("layer", [None, "hidden 1"])
def test_a_plain_mlp_can_be_traced(layer):
    model, X, _ = iris()
    traced = explain(model, X[:1], X, method="traced", layer=layer, **QUICK)
    assert traced.method == "traced" and traced.faithfulness.agreement > 0.85
    assert_allclose(traced.reasons().effect, explain(model, X[:1], X).reasons().effect, atol=0.01)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (lambda z: nn.functional.dropout(z), "other outputs each time"),
        (lambda z: z - z.mean(0), "other rows of its batch"),
        (lambda z: z.log(), "NaN or infinity"),
        (lambda z: z.sum(0), "one row of scores for each"),
    ],
)
def test_a_model_without_one_answer_for_a_row_is_refused(last, message):
    with pytest.raises(ModelError, match=message):
        explain(Then(Flat(), last), FLAT[0], FLAT)


def test_many_inputs_share_steps_and_a_convolution_has_channels_for_neurons():
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(400, 8), nn.Tanh()
    model, rows = nn.Sequential(*layers, nn.Linear(8, 1)), torch.randn(20, 1, 12, 12) / 20
    explanation = explain(model, rows[0], rows, layer="1")
    # So close to zero the network is linear, and its gradient gives the Shapley values.
    slopes = torch.autograd.functional.jacobian(model, rows[:1] * 0).flatten()
    true = (slopes * (rows[0] - rows.mean(0)).flatten()).numpy()
    effects = explanation.reasons().effect.to_numpy()
    assert_allclose(np.sort(effects), np.sort(true), atol=0.05 * abs(true).max())
    assert explanation.original.widths == (4,) and not explanation.warnings
    assert explanation.flows().remainder.abs().sum() < 0.02 * abs(true).sum()


def test_batches_are_bounded_and_slow_work_has_a_bar(monkeypatch, capsys):
    sizes = []
    monkeypatch.setattr(progress, "_PATIENCE", -1)
    model = Then(Flat(), lambda z: sizes.append(len(z)) or z)
    explain(model, FLAT[0], FLAT, clusters=2).text()
    assert max(sizes) <= 2048 < sum(sizes) and "Running the model" in capsys.readouterr().err


def test_torchscript_has_reasons_without_a_layer():
    scripted = torch.jit.trace(Flat().eval(), FLAT)
    explanation = explain(scripted, FLAT[0], FLAT, **QUICK)
    expected = explain(Flat(), FLAT[0], FLAT).reasons().effect
    assert_allclose(explanation.reasons().effect, expected, atol=1e-5)
    assert "No layer inside this model can be watched" in explanation.text()


@pytest.mark.parametrize("keyed", [False, True])
def test_keras_with_two_inputs(keyed):
    L = keras.layers
    keras.utils.set_random_seed(0)
    numbers, codes = (
        keras.Input((3,), name="numbers"),
        keras.Input((2,), dtype="int32", name="codes"),
    )
    h = L.Dense(8)(L.Concatenate()([numbers, L.Flatten()(L.Embedding(5, 2)(codes))]))
    h = L.LayerNormalization(name="norm")(L.Add()([h, L.Dense(8, "relu")(h)]))
    pack = (lambda a, b: {"numbers": a, "codes": b}) if keyed else (lambda a, b: [a, b])
    model = keras.Model(pack(numbers, codes), L.Dense(1, "sigmoid", name="out")(h))

    def predict(rows):
        return model(pack(rows[:, :3], rows[:, 3:].astype(int))).detach().numpy()[:, 0]

    explainer = Explainer(model, pack(NUMBERS.numpy(), CODES.numpy()))
    explanation = explainer.explain(FLAT[0], target=1, **QUICK)
    assert_true_reasons(explanation, predict, FLAT[0], FLAT)
    model.set_weights([0 * each for each in model.get_weights()])
    later = explainer.explain(FLAT[0], target=1, layer="norm")
    assert_allclose(later.flows(), explanation.flows(), atol=1e-4)
    many = explainer.explain_many(FLAT[:2], n_jobs=2, progress=False, target=1, **QUICK)
    assert_allclose(many[0].reasons().effect, explanation.reasons().effect, atol=1e-6)
    assert explanation.layer == "out:input" and explanation.text()


def test_skorch_inside_scikit_learn_wrappers():
    options = {"max_epochs": 1, "verbose": 0, "train_split": None}
    X, y = FLAT.numpy(), np.array(["no", "yes", "maybe"])[CODES[:, 1]]
    net = skorch.NeuralNetClassifier(Flat(), criterion=nn.CrossEntropyLoss, **options)
    model = make_pipeline(FunctionTransformer(np.float32), net).fit(
        X, np.unique(y, return_inverse=True)[1]
    )
    explanation = explain(model, X[0], X, target=2)
    assert_true_reasons(explanation, lambda rows: model.predict_proba(rows)[:, 2], X[0], X)
    net = make_pipeline(
        FunctionTransformer(np.float32), skorch.NeuralNetRegressor(Flat(1), **options)
    )
    model = TransformedTargetRegressor(net, transformer=StandardScaler()).fit(X, 50 * X[:, :1] + 7)
    for layer in (None, "into"):
        explanation = explain(model, X[0], X, layer=layer)
        assert_true_reasons(explanation, lambda rows: model.predict(rows)[:, 0], X[0], X)
        assert not explanation.warnings
