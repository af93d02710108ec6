"""Networks with several outputs, raw outputs, and optional inputs."""

import io
from collections import namedtuple

import keras
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.utils.data import DataLoader, StackDataset, TensorDataset

from sparx_widgets import (
    DataError,
    Explainer,
    OptionError,
    SparxWidget,
    explain,
    explain_many,
    load,
)
from sparx_widgets.models.outputs import name_outputs
from tests.inputs.people import QUICK
from tests.screen import payload

X = torch.randn(120, 4, generator=torch.Generator().manual_seed(0))
Pair = namedtuple("Pair", "risk price")
FORMS = {"tuple": lambda *both: both, "dict": lambda a, b: {"risk": a, "price": b}, "named": Pair}


class Two(nn.Module):
    def __init__(self, form):
        super().__init__()
        torch.manual_seed(0)
        self.form, self.body = form, nn.Sequential(nn.Linear(4, 8), nn.Tanh())
        self.risk, self.price = nn.Linear(8, 3), nn.Linear(8, 1)

    def both(self, x):
        hidden = self.body(x)
        return self.risk(hidden).softmax(1), self.price(hidden)

    def forward(self, x):
        return FORMS[self.form](*self.both(x))


def headline(explanation):
    return payload(SparxWidget(explanation))["views"]["reasons"]["headline"]


@pytest.mark.parametrize("data", [X, None])
@pytest.mark.parametrize("form", FORMS)
def test_a_head_is_chosen_by_name_or_position_and_is_named(form, data):
    model = Two(form).requires_grad_(False)
    risk, price = (each[0] for each in model.both(X[:1]))
    first, second = ("head 0", "head 1") if form == "tuple" else Pair._fields
    explainer = Explainer(model, data)
    other = explainer.explain(X[0], target=second, **QUICK)
    assert_allclose(other.model_output, price, atol=1e-6)
    assert second in headline(other) and second in other.summary()
    usual = explainer.explain(X[0], **QUICK)
    assert_allclose(usual.model_output, risk, atol=1e-6)
    assert f"“{first}”" in headline(usual) and f"“{first}”" in usual.summary()
    usual.save(file := io.BytesIO())
    assert headline(load(io.BytesIO(file.getvalue()))) == headline(usual)
    assert explainer.explain(X[0], target=(first, 2)).target == 2
    assert explainer.explain(X[0], target=(0, 1)).target == 1
    position = 1 if form == "tuple" else (1, 0)
    assert_allclose(explainer.explain(X[0], target=position).model_output, price, atol=1e-6)
    assert_allclose(explainer.relevance(X[0], target=second).score, price, atol=1e-6)
    with pytest.raises(OptionError, match=second):
        explainer.explain(X[0], target="cost")


def test_a_head_in_a_widget_and_for_many_rows_with_its_own_labels():
    model = Two("dict").requires_grad_(False)
    price = model.both(X)[1][:, 0].numpy()
    widget = SparxWidget(model, X[0], X, labels=price, target="price", **QUICK)
    widget.row = 3
    assert_allclose(widget.explanation.model_output, price[3], atol=1e-6)
    many = explain_many(model, X[:3], X, target="price", progress=False)
    assert_allclose(many.effects().sum(axis=1), price[:3] - price.mean(), atol=1e-5)


def test_the_heads_of_a_keras_model_have_its_names():
    rows = keras.Input((4,))
    hidden = keras.layers.Dense(6, "relu")(rows)
    heads = [keras.layers.Dense(2, "softmax", name="risk"), keras.layers.Dense(1, name="price")]
    model = keras.Model(rows, [head(hidden) for head in heads])
    for name, own in zip(Pair._fields, model.predict(X[:1].numpy(), verbose=0), strict=True):
        explanation = explain(model, X[0].numpy(), X.numpy(), target=name, **QUICK)
        assert_allclose(explanation.model_output, own[0], atol=1e-5)
        assert name in headline(explanation)


def dense(*sizes):
    torch.manual_seed(0)
    first, hidden, last = sizes
    return nn.Sequential(nn.Linear(first, hidden), nn.ReLU(), nn.Linear(hidden, last))


@pytest.mark.parametrize(
    ("model", "labels", "read"),
    [
        (dense(4, 8, 3), (X[:, :3] > 0).float(), torch.sigmoid),
        (dense(4, 8, 3), X[:, :3], torch.clone),
        (dense(4, 8, 3), torch.eye(3)[X[:, :3].argmax(1)], lambda raw: raw.softmax(0)),
        (dense(4, 8, 3), X[:, :3].argmax(1), lambda raw: raw.softmax(0)),
        (nn.Sequential(dense(4, 8, 6), nn.Unflatten(1, (3, 2))), None, torch.clone),
        (nn.Sequential(dense(4, 8, 6), nn.Unflatten(1, (6, 1))), None, torch.clone),
        (dense(4, 2, 4), None, torch.clone),
    ],
    ids=["multi-label", "quantities", "one-hot", "classes", "forecast", "steps", "autoencoder"],
)
def test_raw_outputs_are_read_by_the_evidence(model, labels, read):
    explanation = explain(model, X[0], X, labels=labels)
    assert_allclose(explanation.model_output, read(model(X[:1]).detach().ravel()), atol=1e-5)


@pytest.mark.parametrize("kind", ["module", "function"])
def test_without_evidence_raw_outputs_stay_as_they_are_and_the_highest_is_explained(kind):
    module = dense(4, 8, 3).requires_grad_(False)
    model, own = module if kind == "module" else lambda rows: module(rows), module(X).numpy()
    row = int(own.argmax(1).argmax())
    widget = SparxWidget(model, X[row], X)
    assert_allclose(widget.explanation.model_output, own[row], atol=1e-6)
    assert widget.target == own[row].argmax() > 0
    assert "(raw output)" in headline(widget.explanation) and "%" not in headline(
        widget.explanation
    )
    widget.row = other = int(own.argmax(1).argmin())
    assert widget.target == own[other].argmax() != own[row].argmax()
    assert explain(model, data=X).target == own.mean(0).argmax()


@pytest.mark.parametrize("outputs", [1, 3])
def test_raw_outputs_can_be_read_as_classes_and_back_for_the_same_case(outputs):
    module = dense(4, 8, outputs).requires_grad_(False)
    widget = SparxWidget(module, X[0], X, row=5, edits={"x0": 2.0}, panel="changes", goal=1.5)
    raw = module(torch.cat([torch.tensor([2.0]), X[5, 1:]]))
    chances = (raw if outputs > 1 else torch.cat([0 * raw, raw])).softmax(0)
    for task, expected, reading in (("classification", chances, "classes"), (None, raw, "raw")):
        widget.set_state({"task": task})
        assert not widget.error and (widget.row, widget.edits) == (5, {"x0": 2.0})
        assert_allclose(widget.explanation.model_output, expected, atol=1e-6)
        assert payload(widget)["controls"]["reading"] == reading
        assert widget.target == (
            module(X[5]).argmax() if outputs > 1 else chances.argmax() * bool(task)
        )
    told = SparxWidget(module, X[0], X, task="classification")
    assert told.task == "classification" and "reading" not in payload(told)["controls"]


def test_a_head_called_logits_or_a_loss_on_logits_is_evidence_of_classes():
    module = dense(4, 8, 3).requires_grad_(False)
    found = explain(lambda rows: {"logits": module(rows)}, X[0], X).model_output
    assert_allclose(found, module(X[0]).softmax(0), atol=1e-6)
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3)])
    raw = model(X[:1]).detach()[0]
    for loss, expected in (
        (keras.losses.MeanSquaredError(), raw),
        (keras.losses.SparseCategoricalCrossentropy(from_logits=True), raw.softmax(0)),
        (keras.losses.BinaryCrossentropy(from_logits=True), raw.sigmoid()),
    ):
        model.compile(loss=loss)
        assert_allclose(explain(model, X[0].numpy()).model_output, expected, atol=1e-6)


class Optional(nn.Module):
    def __init__(self, used):
        super().__init__()
        self.used, self.first, self.second = used, dense(4, 8, 2), nn.Linear(1, 2)

    def forward(self, x, extra=None):
        more = self.second(extra.reshape(-1, 1).float()) if self.used and extra is not None else 0
        return (self.first(x) + more).softmax(1)


@pytest.mark.parametrize("loader", [False, True])
@pytest.mark.parametrize("used", [False, True])
def test_the_last_part_of_a_data_set_is_an_input_if_the_model_uses_it(used, loader):
    model, extra = Optional(used).requires_grad_(False), X[:, 0].flip(0)
    data = TensorDataset(X, extra)
    explanation = explain(model, data=DataLoader(data, 16) if loader else data, **QUICK)
    assert len(explanation.reasons()) == 4 + used
    assert np.isclose(explanation.typical, model(X, extra)[:, 1].mean())
    assert "last part of each item" in str(payload(SparxWidget(explanation)))


@pytest.mark.parametrize(
    ("labels", "read"),
    [
        ((X > 0).float(), torch.sigmoid),
        (X[:, 0], torch.clone),
        (X.argmax(1), lambda raw: raw.softmax(0)),
    ],
)
def test_a_data_sets_own_labels_tell_what_raw_outputs_mean(labels, read):
    model = dense(4, 2, 4)
    explanation = explain(model, X[0], TensorDataset(X, labels))
    assert_allclose(explanation.model_output, read(model(X[0]).detach()), atol=1e-5)


@pytest.mark.parametrize("keyed", [False, True])
def test_an_input_that_is_named_like_a_label_is_not_dropped(keyed):
    class Net(Optional):
        def forward(self, x, y=None):
            return super().forward(x, y)

    model, parts = Net(used=True).requires_grad_(False), {"x": X, "y": X[:, 0].flip(0)}
    with pytest.raises(DataError, match=r"'y' .* changes the model's output"):
        explain(model, data=StackDataset(**parts) if keyed else TensorDataset(*parts.values()))
    explanation = explain(model, data=parts if keyed else tuple(parts.values()))
    assert np.isclose(explanation.typical, model(**parts)[:, 1].mean())


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (["sick-free", "sick"], ("sick-free", "sick")),
        (["sick: no", "sick: yes"], ("sick: no", "sick: yes")),
        (["Sick.", "Heal."], ("Heal.", "Sick.")),
    ],
)
def test_class_names_go_with_the_labels_that_they_spell(given, shown):
    assert name_outputs(2, "binary", ["healthy", "sick"], given).names == shown
