"""Everyday ways to build and call a torch, Keras or skorch model."""

import copy
from functools import partial

import keras
import numpy as np
import pytest
import skorch
import torch
from keras import layers
from numpy.testing import assert_allclose
from torch import nn

from sparx_widgets import Explainer, explain
from sparx_widgets.errors import ModelError
from sparx_widgets.neurons.readers.vision import split_classifier
from tests.inputs.people import QUICK

X = np.random.default_rng(0).normal(size=(40, 4)).astype("float32")
T = torch.tensor(X)


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def check(model, expected, rows=X, atol=1e-5):
    classes = np.allclose(np.asarray(expected, float).sum(1), 1, atol=0.02)
    explainer = Explainer(model, rows, task="classification" if classes else None)
    for row in (0, 1):
        explanation = explainer.explain(rows[row], **QUICK)
        assert_allclose(explanation.model_output, expected[row], atol=atol)
    assert explanation.text()
    assert_allclose(explanation.original.predict(rows), expected, atol=atol)


def check_keras(model, rows=X, atol=1e-5):
    given = keras.tree.pack_sequence_as(model.input, [rows]) if hasattr(model, "input") else rows
    (expected,) = keras.tree.flatten(model(given))
    check(model, expected.detach().double().numpy(), rows, atol)


def chain(*parts):
    return keras.Sequential([keras.Input((4,)), *parts, layers.Dense(3, "softmax")])


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.last, self.first = layers.Dense(3, "softmax"), layers.Dense(5, "tanh")

    def call(self, x):
        return self.last(self.first(x))


@pytest.fixture(params=["mixed_float16", "mixed_bfloat16", "float16"])
def policy(request):
    keras.config.set_dtype_policy(request.param)
    yield request.param
    keras.config.set_dtype_policy("float32")


def test_keras_in_half_precision(policy):
    scaling = layers.Normalization(mean=0.5, variance=2.0), layers.Rescaling(0.7)
    hidden = layers.Dense(5), layers.BatchNormalization(), layers.LeakyReLU(0.1)
    model = chain(*scaling, *hidden, layers.Dropout(0.2), layers.Dense(4, "tanh"))
    check_keras(model, atol=0.01)
    assert {layer.dtype_policy.name for layer in model.layers} == {policy}


def test_a_keras_subclass_in_half_precision(policy):
    check_keras(Subclassed(), atol=0.01)


@pytest.mark.parametrize("inputs", [lambda x: x, lambda x: {"row": x}, lambda x: [x]])
@pytest.mark.parametrize("outputs", [lambda y: y, lambda y: {"kind": y}])
def test_keras_inputs_and_outputs_in_a_dict(inputs, outputs):
    x = keras.Input((4,), name="row")
    y = layers.Dense(3, "softmax")(layers.Dense(5, "relu")(x))
    check_keras(keras.Model(inputs(x), outputs(y)))


def test_keras_loose_operations_with_dicts():
    x = keras.Input((4,), name="row")
    y = layers.Dense(3, "softmax")(layers.Dense(5, "relu")(x / 2))
    check_keras(keras.Model({"row": x}, {"kind": y}))


def test_keras_layers_used_twice():
    x, relu, square = keras.Input((4,)), layers.ReLU(), layers.Dense(5)
    hidden = relu(square(relu(square(relu(layers.Dense(5)(x))))))
    check_keras(keras.Model(x, layers.Dense(3, "softmax")(relu(layers.Dense(6)(hidden)))))


def test_a_keras_subclass_inside_a_chain():
    check_keras(keras.Sequential([keras.Input((4,)), layers.Dense(4, "relu"), Subclassed()]))


@pytest.mark.parametrize(
    ("mean", "spread"),
    [
        (2.0, 3.0),
        ([1.0, -2.0, 0.0, 4.0], [1.0, 2.0, 3.0, 0.5]),
        (np.array([1.0, -2.0, 0.0, 4.0]), np.array([1.0, 2.0, 3.0, 0.5])),
        ([40.0, 1.7e9, 2020.0, 0.001], [12.0, 3e7, 2.0, 1e-4]),
    ],
)
def test_keras_normalization_from_constants(mean, spread):
    variance = np.square(spread) if isinstance(spread, np.ndarray) else np.square(spread).tolist()
    model = chain(layers.Normalization(mean=mean, variance=variance), layers.Dense(5, "relu"))
    check_keras(model, (X * spread + mean).astype("float32"), atol=1e-4)


def mlp(outputs=3, *head):
    return nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, outputs), *head)


def fitted(kind, module, **options):
    return kind(module, **options).initialize()


CLASSIFIER, BINARY = skorch.NeuralNetClassifier, skorch.NeuralNetBinaryClassifier
ENTROPY = {"criterion": nn.CrossEntropyLoss, "classes": [0, 1, 2]}
LOGITS = {"criterion": nn.BCEWithLogitsLoss, "classes": [0, 1]}
SOFTMAX = partial(torch.softmax, dim=-1)


def both(p):
    return torch.cat([1 - p, p], 1)


@pytest.mark.parametrize(
    ("kind", "module", "options", "nonlinearity", "outputs"),
    [
        (CLASSIFIER, mlp, ENTROPY, None, SOFTMAX),
        (CLASSIFIER, mlp, ENTROPY, "auto", SOFTMAX),
        (CLASSIFIER, mlp, ENTROPY, nn.Softmax(1), SOFTMAX),
        (CLASSIFIER, mlp, ENTROPY, lambda z: SOFTMAX(z / 3), lambda z: SOFTMAX(z / 3)),
        (CLASSIFIER, mlp, ENTROPY, torch.sigmoid, torch.sigmoid),
        (CLASSIFIER, lambda: mlp(3, nn.LogSoftmax(1)), ENTROPY, "auto", torch.exp),
        (CLASSIFIER, lambda: mlp(3, nn.LogSoftmax(1)), ENTROPY, torch.exp, torch.exp),
        (CLASSIFIER, mlp, LOGITS, "auto", torch.sigmoid),
        (CLASSIFIER, mlp, LOGITS, None, torch.sigmoid),
        (CLASSIFIER, lambda: mlp(1), LOGITS, "auto", lambda z: both(z.sigmoid())),
        (BINARY, lambda: mlp(1), {}, None, lambda z: both(z.sigmoid())),
        (BINARY, lambda: mlp(1), {}, torch.sigmoid, lambda z: both(z.sigmoid())),
        (BINARY, lambda: mlp(1, nn.Sigmoid()), {"criterion": nn.BCELoss}, "auto", both),
        (skorch.NeuralNetRegressor, mlp, {}, torch.sigmoid, torch.sigmoid),
        (skorch.NeuralNetRegressor, mlp, {}, lambda z: 5 * z + 2, lambda z: 5 * z + 2),
        (skorch.NeuralNet, mlp, {"criterion": nn.BCEWithLogitsLoss}, "auto", torch.sigmoid),
    ],
)
def test_skorch_predict_nonlinearity(kind, module, options, nonlinearity, outputs):
    net = fitted(kind, module(), predict_nonlinearity=nonlinearity, **options)
    check(net, outputs(net.module_(T)).detach())


@pytest.mark.parametrize(
    ("head", "nonlinearity", "message"),
    [
        ([nn.Softmax(1)], "auto", "predict_nonlinearity.*second softmax"),
        ([], torch.sin, "'sin' in predict_nonlinearity"),
        ([], lambda z: np.tanh(z.numpy()), "float tensor"),
    ],
)
def test_other_nonlinearities_are_refused_by_name(head, nonlinearity, message):
    net = fitted(CLASSIFIER, mlp(3, *head), predict_nonlinearity=nonlinearity, **ENTROPY)
    with pytest.raises(ModelError, match=message):
        explain(net, X[0], X, method="refined")


def probabilities(module):
    return copy.deepcopy(module).eval()(T.clone()).softmax(1).detach()


@pytest.mark.parametrize("mode", [torch.inference_mode, partial(torch.autocast, "cpu")])
@pytest.mark.parametrize("library", ["torch", "skorch", "keras"])
def test_calls_under_a_torch_mode(mode, library):
    model = nn.Sequential(nn.BatchNorm1d(4), *mlp())
    expected = probabilities(model)
    if library == "skorch":
        model = fitted(CLASSIFIER, model, **ENTROPY)
    elif library == "keras":
        model = chain(layers.Dense(5, "relu"))
        expected = model.predict(X, verbose=0)
    with mode():
        check(model, expected)
        explainer = Explainer(model, T.clone(), task="classification")
        explanation = explainer.explain(X[0], **QUICK)
        assert torch.is_inference_mode_enabled() or torch.is_autocast_enabled("cpu")
    assert explanation.text()
    assert_allclose(explainer.explain(X[1], **QUICK).model_output, expected[1], atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("traced", [False, True])
def test_frozen_modules(dtype, traced):
    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout(), *mlp()).eval()
    expected = probabilities(model)
    model.to(dtype)
    script = torch.jit.trace(model, T.to(dtype)) if traced else torch.jit.script(model)
    check(torch.jit.freeze(script), expected)


@pytest.mark.filterwarnings("ignore:.*(quantiz|deprecated)")
def test_quantised_modules_are_traced_unless_rows_affect_each_other():
    rough, fine = (
        torch.ao.quantization.quantize_dynamic(mlp(), {nn.Linear}, dtype)
        for dtype in (torch.qint8, torch.float16)
    )
    with pytest.raises(ModelError, match=r"dynamic quantisation.*the float model"):
        explain(rough, X[0], X)
    expected = fine(torch.tensor(X[:1])).softmax(1)[0].detach()
    assert_allclose(explain(fine, X[0], X, task="classification").model_output, expected, atol=1e-5)


class Assigning(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.first, self.out, self.how = nn.Linear(4, 5), nn.Linear(5, 3), forward
        self.register_buffer("mean", torch.arange(4.0))

    def forward(self, x):
        return self.how(self, x)


def a_column(m, x):
    x[:, 0] = x[:, 0] / 10
    x[:, 1:3] *= 1.0005
    return m.out(m.first(x).relu())


def a_mask(m, x):
    h = m.first(x)
    h[h < 0] = 0
    return m.out(h)


def a_leaky_mask(m, x):
    h = m.first(x)
    h[h < 0] *= 0.1
    return m.out(h)


def the_input(m, x):
    x -= m.mean
    return m.out(m.first(x).relu())


def under_a_view(m, x):
    view = x.view(-1, 2, 2)
    x -= m.mean
    x.data[:, 3] /= 2
    return m.out(m.first(view.flatten(1)).relu())


def a_new_tensor(m, x):
    scaled, total = torch.ones(len(x), 4), torch.zeros(len(x), 3)
    scaled[:, :2] = x[:, 2:]
    scaled[:, 2] += x[:, 0]
    total += m.out(m.first(scaled).relu())
    return total


def the_output(m, x):
    logits = m.out(m.first(x).relu())
    logits[:, 0] += 2
    return logits


@pytest.mark.parametrize(
    "forward", [a_column, a_mask, a_leaky_mask, the_input, under_a_view, a_new_tensor, the_output]
)
def test_assignment_in_place(forward):
    model, rows = Assigning(forward), T.clone()
    check(model, probabilities(model), rows)
    assert torch.equal(rows, T)


def test_an_assignment_that_bends_one_column_is_refused():
    def forward(m, x):
        x[:, 0] = x[:, 0].sin()
        return m.out(m.first(x).relu())

    with pytest.raises(ModelError, match=r"assignment in place in Assigning\.forward"):
        explain(Assigning(forward), X[0], X, method="refined")
    assert explain(Assigning(forward), X[0], X).flows().remainder.abs().max() < 1e-5


class Merging(nn.Linear):
    """Adds an update to its weights for evaluation, as a low-rank adapter does."""

    merged = False

    def train(self, mode=True):
        if self.merged == mode:
            self.weight.data += torch.eye(*self.weight.shape) * (-0.7 if mode else 0.7)
            self.weight.requires_grad_(mode)
            self.merged = not mode
        return super().train(mode)


@pytest.mark.parametrize("inference", [False, True])
def test_a_module_evaluates_as_its_own_train_method_says(inference):
    model = nn.Sequential(Merging(4, 5), nn.ReLU(), Merging(5, 3))
    expected = probabilities(model)
    with torch.inference_mode(inference):
        check(model, expected)


def test_a_module_without_modes_as_torch_export_makes_them():
    class Exported(nn.Sequential):
        def eval(self):
            raise NotImplementedError

    model = mlp()
    check(Exported(*model), probabilities(model))


@pytest.mark.filterwarnings("ignore:.*(quantiz|deprecated)")
def test_an_image_model_is_left_as_it_was():
    observers = torch.ao.quantization.FakeQuantize(), torch.ao.quantization.MinMaxObserver()
    backbone = nn.Conv2d(3, 4, 3), *observers, nn.BatchNorm2d(4).eval(), nn.ReLU()
    model = nn.Sequential(*backbone, nn.AdaptiveAvgPool2d(1), nn.Flatten(), Merging(4, 3))
    batch, before, tensors = torch.rand(1, 3, 8, 8), copy.deepcopy(model), [*model.parameters()]
    used = []
    model[0].register_forward_hook(lambda part, *_: used.append(part.weight.data_ptr()))
    split = split_classifier(model, batch, None)
    split.backbone(batch * 2)
    assert used == [model[0].weight.data_ptr()]
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert [part.training for part in model] == [part.training for part in before]
    assert all(a is b and a.requires_grad for a, b in zip(model.parameters(), tensors, strict=True))
    assert not model[-1].merged
    assert_allclose(split.logits, before.eval()(batch)[0].detach(), atol=1e-6)
