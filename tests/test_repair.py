"""Rejecting rules, features and words: the corrected model, its measures, and its screen."""

import copy
import io
import pickle
from functools import cache

import keras
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from skorch import NeuralNetClassifier
from torch import nn

from sparx_widgets import (
    DataError,
    Explainer,
    ModelError,
    OptionError,
    Repair,
    SparxWidget,
    explain,
    explain_many,
    load,
)
from sparx_widgets.datasets import load_xor
from sparx_widgets.methods.repair import correction
from sparx_widgets.neurons.trainable import SklearnTrainable
from tests.builders import (
    classifier,
    fit,
    iris,
    loans,
    paper_xor,
    random_network,
    regressor,
    reviews,
)
from tests.screen import payload, receive, sent

QUICK = {"clusters": 2, "samples": 150}


@cache
def biased():
    model, X, y = loans()
    woman = X[(X.age > 65) & (X.sex == "female") & (X.income > 55)].iloc[0]
    return explain(model, woman, X[:3000], labels=y[:3000], **QUICK)


def gap(predict, rows):
    """How much better off the same older people are as men than as women."""
    old = rows[rows.age > 58]
    return np.mean(predict(old.assign(sex="male")) - predict(old.assign(sex="female")))


def approving(model):
    return lambda rows: model.predict_proba(rows)[:, 1]


def test_a_rejected_rule_is_gone_from_a_copy_and_others_stay():
    model, X, _ = loans()
    before, new = pickle.dumps(model), X[3000:]
    repair = biased().reject("R1")
    assert (repair.before.target, repair.after.target) == ("no", "yes")
    assert type(repair.model) is type(model) and pickle.dumps(model) == before
    assert abs(gap(approving(repair.model), new)) < 0.15 * gap(approving(model), new)
    others = new[(new.age < 54) | (new.sex == "male")]
    assert abs(approving(repair.model)(others) - approving(model)(others)).mean() < 0.03
    assert repair.succeeded and repair.after.rules().empty and "finds no rule" in repair.summary()
    assert b"sparx" not in pickle.dumps(repair.model)
    copy.deepcopy(repair.model)[-1].partial_fit(model[0].transform(new), loans()[2][3000:])


def test_compare_gives_what_the_two_models_give():
    (model, X, y), repair = loans(), biased().reject("R1")
    new, truth, (low, _) = X[3000:], y[3000:], biased().rules().when["R1"]["age"]
    frame, met = repair.compare(new[list(X)[::-1]], truth), (new.age >= low) & (new.sex == "female")
    for column, own in (("before", model), ("after", repair.model)):
        right = own.predict(new) == truth
        assert frame.loc["accuracy, all cases", column] == pytest.approx(right.mean())
        assert frame.loc["accuracy, those affected", column] == pytest.approx(right[met].mean())
        assert frame.loc["“no”, everyone else", column] == pytest.approx(
            own.predict_proba(new)[~met, 0].mean()
        )
    changed = np.mean(model.predict(new) != repair.model.predict(new))
    assert frame.loc["verdicts changed, all cases", "after"] == pytest.approx(changed)
    assert not repair.compare(new).index.str.contains("accuracy").any()
    assert repair.compare().attrs["rows"] == 750 and "fits them less well" in repair.summary()
    with pytest.raises(DataError, match="'age'"):
        repair.compare(new.drop(columns="age"))
    with pytest.raises(DataError, match="one value for each"):
        repair.compare(new, [1, 0])


def test_the_line_of_code_makes_the_same_model_from_any_case():
    (model, X, _), repair = loans(), biased().reject("R1").reject("region", "sex")
    names = {"explanation": explain(model, data=X[:3000])}
    exec(repair.code, names)
    assert_array_equal(names["repair"].model.predict_proba(X), repair.model.predict_proba(X))
    assert repair.rejected == [["R1"], ["region", "sex"]] and repair.succeeded
    assert_allclose(repair.before.model_output, biased().model_output)


def with_proxy():
    model, X, y = loans()
    X = X.assign(housing=np.where(X.sex == "female", "rent", "own"))
    return fit(clone(model), X, y), X


def test_what_comes_back_through_a_proxy_is_named():
    model, X = with_proxy()
    repair = explain(model, data=X).reject("sex")
    assert "stand in for sex: housing tells 100%" in repair.summary()
    assert "A new search finds “age" in repair.summary() and "housing = rent”" in repair.summary()
    assert abs(gap(approving(repair.model), X)) < 0.02
    assert "No single remaining column" in biased().reject("region").summary()


def test_a_repair_that_misses_its_aim_says_so_first(monkeypatch):
    monkeypatch.setattr(correction, "_STEPS", (1,))
    model, X, _ = loans()
    repair = explain(model, data=X[:1000], **QUICK).reject("R1")
    assert not repair.succeeded and repair.summary().startswith("This repair missed its aim")
    assert payload(SparxWidget(repair))["repair"]["missed"]


@cache
def numbers():
    """Rows in which the first two columns count together, and the labels that follow."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 4)).astype("float32")
    X[:, 1] = X[:, 1] > 0
    score = 1.5 * X[:, 2] + 0.7 - 4 * (X[:, 0] > 0) * X[:, 1]
    return X, score, (rng.random(len(X)) < 1 / (1 + np.exp(-score))).astype("int64")


class Skipping(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm, self.last = nn.Linear(4, 24), nn.BatchNorm1d(24), nn.Linear(24, 2)
        self.block = nn.Sequential(nn.Linear(24, 24), nn.GELU(), nn.Dropout(0.1))

    def forward(self, rows):
        hidden = torch.relu(self.norm(self.first(rows)))
        return self.last(hidden + self.block(hidden)).softmax(1)


def trained(module, loss):
    X, _, y = numbers()
    optimiser = torch.optim.Adam(module.parameters(), 0.02)
    for _ in range(120):
        optimiser.zero_grad()
        loss(module(torch.tensor(X)), torch.tensor(y)).backward()
        optimiser.step()
    return module.eval()


def plain_torch():
    module = nn.Sequential(nn.Linear(4, 24), nn.ReLU(), nn.Linear(24, 1))
    loss = nn.functional.binary_cross_entropy_with_logits
    return trained(module, lambda out, y: loss(out[:, 0], y.float())).requires_grad_(False)


def keras_model():
    X, _, y = numbers()
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((4,)),
            keras.layers.Dense(24, "relu"),
            keras.layers.Dropout(0.05),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.03), "binary_crossentropy")
    model.fit(X, y, epochs=40, batch_size=800, verbose=0)
    return model


def mlp():
    return fit(classifier(24, max_iter=80, learning_rate_init=0.01), *numbers()[::2])


def in_units(**how):
    network = TransformedTargetRegressor(regressor(24, max_iter=80, learning_rate_init=0.01), **how)
    return fit(network, numbers()[0], 100 * np.exp(numbers()[1] / 4))


def skorch_net():
    options = {"optimizer": torch.optim.Adam, "lr": 0.02, "batch_size": 400, "verbose": 0}
    return NeuralNetClassifier(Skipping, max_epochs=30, train_split=None, **options).fit(
        *numbers()[::2]
    )


MODELS = {
    "torch": plain_torch,
    "traced": lambda: trained(Skipping(), lambda out, y: nn.functional.nll_loss(out.log(), y)),
    "skorch": skorch_net,
    "keras": keras_model,
    "calibrated": lambda: CalibratedClassifierCV(FrozenEstimator(mlp()), method="isotonic").fit(
        *numbers()[::2]
    ),
    "scaled target": lambda: in_units(transformer=StandardScaler()),
    "log target": lambda: in_units(func=np.log, inverse_func=np.exp),
}


def called(model, rows):
    if isinstance(model, keras.Model):
        return model.predict(rows, verbose=0, batch_size=len(rows))[:, -1]
    if isinstance(model, nn.Module):
        outputs = model(torch.tensor(rows)).detach()
        return (outputs.sigmoid() if outputs.shape[1] == 1 else outputs).numpy()[:, -1]
    return (
        model.predict_proba(rows)[:, 1] if hasattr(model, "predict_proba") else model.predict(rows)
    )


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_network_is_corrected_in_its_own_type(kind):
    torch.manual_seed(0)
    model, X = MODELS[kind](), numbers()[0]
    new = X[2000:]
    before, state = called(model, new), torch.get_rng_state()
    repair = explain(
        model, data=X[:2000], task="classification" if kind == "torch" else None
    ).reject("x1" if kind in ("log target", "calibrated") else "R1")
    assert type(repair.model) is type(model) and repair.succeeded
    assert kind == "keras" or torch.equal(state, torch.get_rng_state())
    assert_array_equal(called(model, new), before)
    corrected = pickle.loads(pickle.dumps(repair.model))
    inside = new[(new[:, 0] > 0.4) & (new[:, 1] == 1)]
    twins = inside * np.float32([1, 0, 1, 1])
    gaps = [np.mean(called(each, twins) - called(each, inside)) for each in (model, corrected)]
    assert abs(gaps[1]) < 0.2 * gaps[0]
    assert_allclose(
        repair.after.with_options(row=3).model_output[-1], called(corrected, X[:5])[3], 1e-4
    )
    if kind == "torch":
        assert not any(
            each.requires_grad or each.grad is not None for each in corrected.parameters()
        )


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_the_gradient_of_a_scikit_learn_network_is_the_numerical_one(activation):
    rng = np.random.default_rng(0)
    model, X = random_network(rng, [3, 4, 3, 3], activation)
    network, slopes, rows = SklearnTrainable(model, X), rng.normal(size=(5, 3)), np.arange(5)
    weights, gradients = network.weights(), network.forward(rows)[1](slopes)
    step = [1e-6 * rng.normal(size=each.shape) for each in weights]
    start = network.forward(rows)[0]
    network.set_weights([a + b for a, b in zip(weights, step, strict=True)])
    change = ((network.forward(rows)[0] - start) * slopes).sum()
    assert change == pytest.approx(sum(map(np.vdot, gradients, step)), rel=1e-3)


def test_one_half_of_xor_goes_and_the_other_stays():
    X, _ = load_xor()
    explanation = explain(paper_xor(), data=X)
    repair, when = explanation.reject("R1"), explanation.rules().when
    rows = {key: [[values[0] for values in when[key].values()]] for key in ("R1", "R2")}
    assert [repair.model.predict(rows[key])[0] for key in rows] == [0, 1]
    assert "measured on those that it trained on" in repair.summary()


def test_a_feature_of_several_classes_is_averaged_out():
    model, X, _ = iris()
    repair = explain(model, X.iloc[60], X).reject("sepal width (cm)")
    other = X.assign(**{"sepal width (cm)": X["sepal width (cm)"][::-1].to_numpy()})
    moves = [abs(m.predict_proba(X) - m.predict_proba(other)).mean() for m in (model, repair.model)]
    assert moves[1] < 0.15 * moves[0] and "target='versicolor'" in repair.code


def test_a_spurious_word_stops_counting_and_other_texts_get_what_they_got():
    texts, labels = reviews()
    texts = [f"{text} and so on and so forth" for text in texts]
    marked = [
        f"{t} zorp" if label == "positive" and i % 2 else t
        for i, (t, label) in enumerate(zip(texts, labels, strict=True))
    ]
    model = fit(
        make_pipeline(
            TfidfVectorizer(),
            MLPClassifier([12], learning_rate_init=0.01, max_iter=60, random_state=0),
        ),
        marked,
        labels,
    )
    explanation = explain(model, "the plot is very bad Zorp zorp", marked, **QUICK)
    repair, added = explanation.reject("ZORP"), [f"{text} zorp" for text in texts]
    moves = [abs(approving(m)(added) - approving(m)(texts)).mean() for m in (model, repair.model)]
    assert moves[1] < 0.15 * moves[0] and repair.succeeded
    assert abs(approving(repair.model)(texts) - approving(model)(texts)).mean() < 0.03
    assert repair.compare(added, labels).loc["accuracy, all cases"].is_monotonic_increasing
    assert "zorp" in payload(SparxWidget(explanation))["rejectable"].values()
    with pytest.raises(OptionError, match=r"No text has the word 'zorb'.*'zorp'"):
        explanation.reject("zorb")


class Detached(nn.Sequential):
    def forward(self, rows):
        with torch.no_grad():
            return super().forward(rows)


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_what_cannot_be_repaired_says_why():
    model, X, _ = loans()
    with pytest.raises(OptionError, match=r"no rule or feature 'R7'.*'R1', 'age'"):
        biased().reject("R1", "R7")
    with pytest.raises(OptionError, match="Say what to reject"):
        biased().reject()
    with pytest.raises(DataError, match="data=X"):
        explain(model, X.iloc[0]).reject("age")
    biased().save(file := io.BytesIO())
    with pytest.raises(OptionError, match="loaded from a file"):
        load(io.BytesIO(file.getvalue())).reject("R1")
    rows, layers = numbers()[0][:200], (nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 2))
    with pytest.raises(ModelError, match="no gradient by its weights"):
        explain(Detached(*layers), data=rows).reject("x0")
    frozen = torch.jit.freeze(torch.jit.trace(nn.Sequential(*layers).eval(), torch.tensor(rows)))
    with pytest.raises(ModelError, match="no weights that can be trained"):
        explain(frozen, data=rows).reject("x0")


def test_a_row_of_many_can_be_repaired_and_a_changed_result_changes_nothing():
    model, X, _ = loans()
    repair = explain_many(model, X[:2], X[:3000], progress=False)[1].reject("R1")
    expected = repair.model.predict_proba(X[1:2])[0]
    repair.model[-1].coefs_[0] *= 0
    assert_allclose(repair.after.model_output, expected)


def test_rejections_add_up_on_screen_and_can_be_undone():
    model, X, _ = loans()
    widget = SparxWidget(biased(), row=5)
    first = payload(widget)["views"]["reasons"]
    assert widget.repair is None and {"R1", "sex"} <= {*payload(widget)["rejectable"].values()}
    widget.rejected = ["R1"]
    widget.rejected = [["R1"], ["region"]]
    assert isinstance(widget.repair, Repair) and widget.corrected and not widget.error
    both = [m.predict_proba(X[5:6])[0] for m in (model, widget.repair.model)]
    assert_allclose(widget.explanation.model_output, both[1])
    case = payload(widget)["repair"]["table"][1]
    assert case[1:] == [f"{each[both[0].argmax()]:.0%}" for each in both]
    widget.save(file := io.BytesIO())
    assert "corrected copy" in load(io.BytesIO(file.getvalue())).text() and widget.plot().axes
    widget.corrected = False
    assert_allclose(widget.explanation.model_output, both[0])
    assert widget.repair.rejected == [["R1"], ["region"]]
    assert "original model" in payload(widget)["controls"]["missing"]["reject"]
    widget.rejected = [["R1"]]
    assert widget.repair.code.endswith(").reject('R1')") and widget.corrected
    with pytest.raises(OptionError, match="no rule or feature"):
        widget.rejected = [["R1"], ["nothing"]]
    widget.rejected = []
    assert widget.repair is None and payload(widget)["views"]["reasons"] == first


def test_a_browser_can_cancel_a_repair_and_keeps_its_picture():
    model, X, _ = loans()
    widget = SparxWidget(Explainer(model, X[:2000]), X.iloc[0], **QUICK)
    receive(widget, "shown")
    widget.set_state({"rejected": [["R1"]]})
    receive(widget, "advance")
    assert 0 < sent(widget, "progress") < 1 and "repair" not in payload(widget)
    receive(widget, "cancel")
    assert (widget.rejected, widget.repair, widget.error) == ([], None, "")
