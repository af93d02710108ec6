"""torch, Keras and skorch, against the real libraries."""

import copy

import keras
import numpy as np
import pytest
import skorch
import torch
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from torch import nn
from torch.nn import functional as F

from sparx_widgets import SparxError, explain
from tests.inputs.people import QUICK, labels, shown

X = np.random.default_rng(0).normal(size=(80, 6)).astype("float32")
T = torch.tensor(X)


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


class Net(nn.Module):
    """Layers declared out of order, and a forward pass of the test's choosing."""

    def __init__(self, forward):
        super().__init__()
        self.out, self.unused, self.mid = nn.Linear(5, 3), nn.Linear(2, 2), nn.Linear(5, 5)
        self.first, self.norm = nn.Linear(6, 5, bias=False), nn.BatchNorm1d(5)
        self.norm.running_mean += 0.3
        self.norm.running_var *= 2
        self.how = forward

    def forward(self, x):
        return self.how(self, x)


FORWARDS = {
    "functional": lambda m, x: m.out(torch.tanh(m.mid(F.relu(m.first(x))))),
    "in place": lambda m, x: m.out(m.first(x).relu_().mul_(2)),
    "norm and dropout": lambda m, x: m.out(F.dropout(m.norm(m.first(x)).relu(), 0.5, m.training)),
    "norm after": lambda m, x: m.out(m.norm(m.first(x).relu())),
    "matmul": lambda m, x: (x @ m.first.weight.T).clamp(min=0) @ m.out.weight.T + m.out.bias,
    "transposed": lambda m, x: (m.out.weight @ (m.first.weight @ x.T).T.relu().T).T,
    "einsum": lambda m, x: m.out(torch.einsum("bi,oi->bo", x, m.first.weight).sigmoid()),
    "view": lambda m, x: m.out(m.first(x.view(x.size(0), -1).float()).relu()),
    "scaling inside": lambda m, x: m.out(m.first((x - 2) / 3).relu()) / 1.5,
    "shared layer": lambda m, x: m.out(m.mid(m.mid(m.first(x).relu()).relu()).relu()),
    "two linears": lambda m, x: m.out(m.mid(m.first(x)).relu()),
    "own swish": lambda m, x: m.out((h := m.first(x)) * torch.sigmoid(h)),
    "own leaky": lambda m, x: m.out(torch.where((h := m.first(x)) > 0, h, 0.2 * h)),
    "tuple": lambda m, x: (m.out(h := m.first(x).relu()), h),
    "dict": lambda m, x: {"hidden": (h := m.first(x).relu()), "logits": m.out(h)},
}


@pytest.mark.parametrize("name", FORWARDS)
def test_the_real_forward_pass_is_followed_and_the_module_untouched(name):
    model = Net(FORWARDS[name])
    model.unused.eval()
    handle = model.out.register_forward_hook(lambda *_: None)
    state, random = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    explanation = shown(model, T[0], T, task="classification")
    assert [part.training for part in model.modules()] == [True, True, False, True, True, True]
    assert all(torch.equal(state[key], value) for key, value in model.state_dict().items())
    assert torch.equal(random, torch.get_rng_state())
    hooks = [
        key for part in model.modules() for key in (*part._forward_hooks, *part._forward_pre_hooks)
    ]
    assert hooks == [handle.id] and all(p.grad is None for p in model.parameters())
    logits = model.eval()(T)
    logits = logits[0] if name == "tuple" else logits["logits"] if name == "dict" else logits
    assert_allclose(explanation.original.predict(X), logits.softmax(1).detach(), atol=1e-6)


def prelu():
    layer = nn.PReLU(5)
    layer.weight.data = torch.linspace(0.1, 0.5, 5)
    return layer


@pytest.mark.parametrize(
    "make",
    [
        *(nn.ReLU, nn.LeakyReLU, nn.PReLU, prelu, nn.ELU, nn.SELU, nn.Tanh, nn.Sigmoid, nn.ReLU6),
        *(nn.Softplus, nn.Softsign, nn.Hardtanh, nn.Identity, nn.GELU, nn.SiLU, nn.Mish),
        *(lambda: nn.ELU(0.4), lambda: nn.Softplus(3), lambda: nn.GELU("tanh")),
    ],
)
def test_activations_may_differ_by_layer(make):
    model = nn.Sequential(nn.Linear(6, 5), make(), nn.Linear(5, 4), nn.Tanh(), nn.Linear(4, 2))
    explanation = shown(model, X[0], X)
    assert_allclose(explanation.original.logits(X * 5), model(T * 5).detach(), atol=1e-5)
    assert_allclose(explanation.qaf.strengths(X[0])[-1], explanation.graph_output)
    dips = isinstance(model[1], nn.GELU | nn.SiLU | nn.Mish)
    assert ("a support need not strengthen" in explanation.text()) == dips


def headed(outputs, *head):
    return nn.Sequential(nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, outputs), *head)


def two_classes(p):
    return torch.cat([1 - p, p])


@pytest.mark.parametrize(
    ("outputs", "head", "options", "to_outputs", "note"),
    [
        (3, [], {}, lambda z: z, "shown as they are"),
        (3, [], {"class_names": list("abc")}, lambda z: z.softmax(0), "read as classes"),
        (3, [nn.Softmax(1)], {}, lambda p: p, None),
        (3, [nn.LogSoftmax(1)], {}, torch.exp, None),
        (3, [nn.Sigmoid()], {}, lambda p: p, None),
        (3, [], {"task": "multilabel"}, torch.sigmoid, None),
        (3, [], {"task": "regression"}, lambda z: z, None),
        (1, [], {}, lambda z: z, "shown as they are"),
        (1, [], {"task": "classification"}, lambda z: two_classes(z.sigmoid()), None),
        (1, [], {"class_names": ["no", "yes"]}, lambda z: two_classes(z.sigmoid()), "the logit"),
        (1, [], {"labels": X[:, 0] > 0}, lambda z: two_classes(z.sigmoid()), "the logit"),
        (1, [nn.Sigmoid(), nn.Flatten(0)], {}, lambda p: two_classes(p[None]), None),
        (1, [nn.Sigmoid()], {"task": "regression"}, lambda p: p, None),
        (1, [nn.Softplus()], {}, lambda value: value, None),
    ],
)
def test_heads(outputs, head, options, to_outputs, note):
    model = headed(outputs, *head)
    explanation = shown(model, X[0], X, to_outputs(model(T)[0]).detach(), **options)
    notes = explanation.presenter.record.notes
    assert (note in notes[0] and "task=" in notes[0]) if note else notes == ()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_float_types(dtype):
    model = headed(3).to(dtype)
    explanation = shown(model, T[0].to(dtype), T.to(dtype))
    assert_allclose(explanation.model_output, model(T.to(dtype))[0].double().detach(), atol=0.01)
    assert model[0].weight.dtype == dtype


@pytest.mark.parametrize("shape", [(1, 1, 2, 3), (2, 3, 1), (1, 6)])
def test_flatten_takes_a_picture(shape):
    model = nn.Sequential(nn.Flatten(), *headed(3))
    assert len(labels(shown(model, T[0].reshape(shape), None, model(T)[0].detach()))) == 6


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_scripted_and_weight_normed_modules():
    normed = headed(3)
    nn.utils.parametrizations.weight_norm(normed[0])
    for model in (torch.jit.script(headed(3)), normed):
        assert shown(model, X[0], X, model(T)[0].detach()).original.widths == (5,)


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(3, 1, batch_first=True)

    def forward(self, x):
        x = x.reshape(-1, 2, 3)
        return self.attention(x, x, x)[0].mean(1)


def with_nan():
    model = headed(2)
    model[2].weight.data[0, 0] = torch.nan
    return model


REFUSED = {
    "skip connection.*Net.forward": lambda: Net(
        lambda m, x: m.out((h := m.first(x).relu()) + m.mid(h).relu())
    ),
    "skip connection.*'cat'": lambda: Net(
        lambda m, x: m.out(torch.cat([m.first(x).relu()[:, :3], x[:, :2]], 1))
    ),
    r"layer '1' \(LayerNorm\)": lambda: nn.Sequential(
        nn.Linear(6, 5), nn.LayerNorm(5), nn.Linear(5, 2)
    ),
    "attention.*MultiheadAttention": Attending,
    r"layer '1' \(Conv1d\)": lambda: nn.Sequential(
        nn.Unflatten(1, (1, 6)), nn.Conv1d(1, 1, 3), nn.Flatten()
    ),
    "'sin'": lambda: Net(lambda m, x: m.out(m.first(x).sin())),
    "softmax inside": lambda: Net(lambda m, x: m.out(m.first(x).softmax(1))),
    "other outputs each time": lambda: Net(lambda m, x: m.out(F.dropout(m.first(x).relu()))),
    "other rows of its batch": lambda: Net(lambda m, x: m.out(m.first(x).relu()) * len(x)),
    "argmax": lambda: Net(lambda m, x: m.first(x).argmax(1)),
    "'2.weight' hold NaN": with_nan,
    "no values yet": lambda: nn.Sequential(nn.LazyLinear(3)),
    "cannot run on rows of 6 numbers": lambda: nn.Sequential(nn.Linear(4, 2)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_the_refined_method_refuses_other_modules_by_name(message):
    model = REFUSED[message]()
    with pytest.raises(SparxError, match=message):
        explain(model, X[0], X, **QUICK | {"method": "refined"})
    assert all(part.training and not part._forward_hooks for part in model.modules())


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.last, self.first = keras.layers.Dense(3, "softmax"), keras.layers.Dense(5)

    def call(self, x):
        return self.last(keras.ops.relu(self.first(x)))


def functional(middle):
    x = keras.Input((6,))
    return keras.Model(
        x, keras.layers.Dense(3, "softmax")(middle(keras.layers.Dense(5, "tanh")(x)))
    )


def sequential():
    L = keras.layers
    inner = keras.Sequential([L.Dense(4, use_bias=False), L.LeakyReLU(0.1)])
    parts = [L.Normalization(mean=1.0, variance=4.0), L.Dense(5, "relu"), L.BatchNormalization()]
    return keras.Sequential(
        [keras.Input((6,)), *parts, L.Dropout(0.5), inner, L.Dense(3), L.Softmax()]
    )


@pytest.mark.parametrize(
    "make",
    [
        sequential,
        Subclassed,
        lambda: functional(keras.layers.Dense(4, "gelu")),
        lambda: functional(lambda h: 2 * h),
    ],
)
def test_keras(make):
    model = make()
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(X, np.arange(80) % 3, verbose=0)
    before = model.get_weights()
    explanation = shown(model, X[0], X)
    assert_allclose(explanation.original.predict(X), model.predict(X, verbose=0), atol=1e-5)
    assert all(map(np.array_equal, before, model.get_weights()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: functional(
                lambda h: keras.layers.Add(name="skip")([h, keras.layers.Dense(5, "relu")(h)])
            ),
            "'skip'",
        ),
        (lambda: functional(keras.layers.LayerNormalization(name="norm")), "'norm'"),
        (lambda: keras.Sequential([keras.layers.Dense(2)]), "no weights yet"),
    ],
)
def test_other_keras_models_are_refused_by_name(make, message):
    with pytest.raises(SparxError, match=message):
        explain(make(), X[0], X, method="refined")


@pytest.mark.parametrize(
    ("kind", "module", "options", "y"),
    [
        (skorch.NeuralNetClassifier, lambda: headed(3, nn.Softmax(1)), {}, np.arange(80) % 3),
        (
            skorch.NeuralNetClassifier,
            lambda: headed(3),
            {"criterion": nn.CrossEntropyLoss},
            np.arange(80) % 3,
        ),
        (skorch.NeuralNetBinaryClassifier, lambda: headed(1), {}, (X[:, 0] > 0).astype("float32")),
        (skorch.NeuralNetRegressor, lambda: headed(2), {}, X[:, :2]),
    ],
)
def test_skorch_in_a_pipeline(kind, module, options, y):
    net = kind(module(), max_epochs=1, verbose=0, train_split=None, **options)
    with pytest.raises(SparxError, match="not fitted"):
        explain(net, X[0])
    model = make_pipeline(StandardScaler(), FunctionTransformer(np.float32), net).fit(X, y)
    expected = model.predict_proba(X[:1])
    net.module_.train()
    assert shown(model, X[0], X, expected).presenter.record.notes == ()
    assert net.module_.training
