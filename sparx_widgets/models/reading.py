"""Read a model: run it on some rows, find its neurons if it has any, and read its outputs.

Every kind of model takes the same steps. `find_heads` learns what it returns. `read_model` then
runs the head that is explained, checks that it is deterministic, and has `read_outputs` say what it
means. The result is a frozen `ReadModel`.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Indices
from sparx_widgets.errors import (
    DataError,
    LimitError,
    ModelError,
    OptionError,
    SparxError,
    UnreadableError,
    cause,
    needs_neurons,
)
from sparx_widgets.libraries import overrides
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.calling import (
    HeadCall,
    check_deterministic,
    counting_products,
    returned_by,
    trials,
)
from sparx_widgets.models.meaning import Clues, Reading, read_outputs
from sparx_widgets.models.model import Model
from sparx_widgets.models.predictor import AnyRows, Call, EncodedRows, Predictor
from sparx_widgets.models.returned import Returned
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork, watching
from sparx_widgets.neurons.readers.calibration import in_target_units, with_calibration
from sparx_widgets.neurons.readers.sklearn_reader import is_mlp
from sparx_widgets.neurons.traced import TracedNetwork
from sparx_widgets.threads import one_thread, quiet

_ROWS_CALLED = 1009
"""How many rows a model without neurons is read on. It is a prime, so no other axis is as long."""
_ROWS_FOR_HEADS = 61
"""How many rows show which heads a model returns, and whether a traced one is deterministic."""
_ROWS_READ = 201
"""How many rows a plain MLP is read on."""
_FEWEST_ROWS = 32
_PRODUCTS = 10**7
"""A large MLP is checked on as many rows as this many multiplications allow, or `_FEWEST_ROWS`."""
_COST = 100_000
"""A guess at what a call costs a row in multiplications, beside torch layers. It suits a forest."""
DIFFERS = (
    "For some rows, the model's outputs differ from those of the dense layers that were read from "
    "it, as when it masks some values."
)


@dataclass(frozen=True, eq=False)
class ReadModel:
    """A model, with all that was learned by running it on the rows of a probe."""

    model: Model
    probe: Probe
    heads: HeadChoice
    clues: Clues
    reading: Reading
    predictor: Predictor
    found: ReadNetwork | None = None
    """The neurons as their reader found them, before any wrapper or reading was applied."""
    reach: float = np.inf
    """A bound far above any logit that the network gave in training, or infinity if unknown."""

    def with_threshold(self, threshold: float) -> "ReadModel":
        """Return the model whose verdict turns at this probability."""
        reading = replace(self.reading, head=self.reading.head.with_threshold(threshold))
        return replace(self, reading=reading, predictor=self.predictor.with_threshold(threshold))

    def with_classes(self, classes: tuple[Hashable, ...] | None) -> "ReadModel":
        """Return the model whose outputs stand for these classes."""
        reading = replace(self.reading, classes=classes)
        return replace(self, reading=reading, predictor=replace(self.predictor, classes=classes))

    def traced(self, refusal: str = "") -> "ReadModel":
        """Return the network as it is watched at the layer that we choose.

        ``refusal`` says why it is no plain MLP, if it is none.
        """
        model, found = self.model, self.found
        if model.network is None or found is None:
            raise needs_neurons(model.no_neurons_note, "Tracing a layer")
        if found.neurons.layer:
            return self
        with one_thread(), model.scope():
            return self._with(_refusing(model.network.trace(self.probe, self.heads.key), refusal))

    def watching(self, layer: str) -> "ReadModel":
        """Return a traced network as it is watched at another layer."""
        assert self.found is not None
        with one_thread(), self.model.scope():
            return self._with(watching(self.found, layer))

    def _with(self, found: ReadNetwork) -> "ReadModel":
        """Return the model with other neurons, and with what its check has shown."""
        other = _with_neurons(self.model, self.probe, self.heads, self.clues, found)
        own, predictor = self.predictor, other.predictor
        call = own.call if own.call and own.call.whole else predictor.call
        other = replace(other, predictor=replace(predictor, call=call, predict=own.predict))
        return other.with_threshold(own.head.threshold).with_classes(own.classes)


def find_heads(model: Model, probe: Probe) -> HeadChoice:
    """Return the heads that a model gives for some rows, with the one that the user chose."""
    with one_thread(), model.scope(), quiet(), np.errstate(all="ignore"):
        if model.network:
            heads = model.network.find_heads(probe)
        else:
            rows = probe.given(_spread(probe, _ROWS_FOR_HEADS))
            heads = model.adapter.choice_among(returned_by(model.calls.outputs, rows))
    return replace(heads, chosen=model.head)


def read_model(
    model: Model, probe: Probe, heads: HeadChoice, labels: np.ndarray | None, class_names: Any
) -> ReadModel:
    """Read one head of a model.

    Raises
    ------
    UnreadableError
        If its neurons cannot be read after all. `Model.without_neurons` can be.
    """
    clues = Clues(model.task, labels, class_names, model.threshold)
    with one_thread(), model.scope(), quiet(), np.errstate(all="ignore"):
        if model.network is None:
            return _without_neurons(model, probe, heads, clues)
        found = _find_neurons(model.network, probe, heads.key)
        if found.run_each:
            rows = probe.encoded[_spread(probe, _ROWS_FOR_HEADS)]
            batches = [rows[places] for places in trials(len(rows))]
            check_deterministic(found.run_each(batches), found.epsilon)
        return _with_neurons(model, probe, heads, clues, found)


def _without_neurons(model: Model, probe: Probe, heads: HeadChoice, clues: Clues) -> ReadModel:
    some, outputs = _spread(probe, _ROWS_CALLED), HeadCall(model.calls.outputs, heads.key)
    with counting_products() as products:
        seen = outputs.returned(probe.given(some))
    epsilon = float(np.finfo(seen.values.dtype if seen.values.dtype.kind == "f" else float).eps)
    again = (outputs.returned(probe.given(some[places])) for places in trials(len(some))[1:])
    check_deterministic([each.values for each in (seen, *again)], epsilon)
    reading = read_outputs(seen, model.declared(heads.key), clues)
    picked = reading.classes if reading.form == "classes" else None
    outputs = replace(outputs, classes=picked, width=seen.values.shape[1])
    call = Call(outputs, epsilon, reading.form == "logits", whole=True, branches=True, checked=0)
    # torch does large products about four times as fast as numpy, whose time is the unit.
    cost = _COST + sum(products) // len(some) // 4
    predictor = Predictor(
        head=reading.head,
        n_inputs=probe.encoded.shape[1],
        n_logits=reading.n_logits,
        cost=cost,
        neurons=None,
        call=call,
        predict=_own_predict(model, reading, None),
        classes=reading.classes,
        scope=model.scope,
    )
    return ReadModel(model, probe, heads, clues, reading, predictor)


def _with_neurons(
    model: Model, probe: Probe, heads: HeadChoice, clues: Clues, found: ReadNetwork
) -> ReadModel:
    parts = model.parts
    network = in_target_units(found, parts.targets) if parts.targets else found
    neurons = network.neurons
    seen = Returned(neurons.predict(probe.encoded[:_FEWEST_ROWS]), network.output_shape)
    declared = replace(model.declared(heads.key), gives=network.ending, link=neurons.head.link)
    reading = read_outputs(seen, declared, clues)
    neurons = neurons.with_head(reading.head)
    if parts.calibrator is not None:
        neurons = with_calibration(neurons, parts.calibrator)
    call = Call(
        network.run,
        network.epsilon,
        reading.form == "logits",
        branches=network.branches,
        batched=network.batched,
        checked=network.checked,
    )
    predictor = replace(
        Predictor.of(neurons, None if network.exact else call),
        predict=_own_predict(model, reading, network),
        classes=reading.classes,
        scope=model.scope,
    )
    return ReadModel(model, probe, heads, clues, reading, predictor, found, network.reach)


def _find_neurons(adapter: NetworkAdapter, probe: Probe, head: str) -> ReadNetwork:
    """Return a plain MLP if the network can be shown to be one, and else trace it."""
    if probe.texts:
        return adapter.trace(probe, head)
    try:
        return _read_mlp(adapter, probe, head)
    except (OptionError, LimitError, UnreadableError):
        raise
    except Exception as error:
        if not adapter.traces:
            raise adapter.refusal(error) if isinstance(error, ModelError) else error from None
        why = f"It cannot be read as dense layers ({cause(error)})."
        refusal = str(error) if isinstance(error, SparxError) else why
    return _refusing(adapter.trace(probe, head), refusal)


def _refusing(traced: ReadNetwork, refusal: str) -> ReadNetwork:
    assert isinstance(traced.neurons, TracedNetwork)
    return replace(traced, neurons=replace(traced.neurons, refusal=refusal))


def _read_mlp(adapter: NetworkAdapter, probe: Probe, head: str) -> ReadNetwork:
    """Read a plain chain of dense layers.

    If tracing is possible instead, the result is checked against the real network at once.
    """
    rows, layout = probe.encoded[:_ROWS_READ], probe.layout
    if layout.container:
        raise ModelError(f"The network is given a {layout.container.__name__}, not one table.")
    network = adapter.read_mlp(rows, layout.pieces[0].shape or (), head)
    mlp = network.neurons.as_mlp("Reading")
    limits.check_layers([*mlp.widths, mlp.n_outputs])
    for layer, (weights, bias) in enumerate(zip(mlp.weights, mlp.biases, strict=True), 1):
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise ModelError(f"The weights of layer {layer} hold NaN or infinity. Train again.")
    if mlp.n_inputs != rows.shape[1]:
        raise DataError(f"The network takes {mlp.n_inputs} inputs, but is given {rows.shape[1]}.")
    if adapter.traces:
        last = Head("multilabel") if network.ending == "sigmoid" else mlp.head
        call = Call(network.run, network.epsilon, network.ending == "log_softmax")
        own = Predictor.of(mlp.with_head(last), call)
        # The first row also runs alone, which shows a network whose rows affect each other.
        for batch in (rows[: max(_FEWEST_ROWS, _PRODUCTS // mlp.n_weights)], rows[:1]):
            if not own.run(EncodedRows(batch)).same.all():
                raise ModelError(DIFFERS)
    return network


def whole_call(read: ReadModel) -> Call | None:
    """Return the call of a network with its wrappers, or None if the bare network's will do.

    It is used for scikit-learn's networks, which take any type of floats, and where a wrapper
    overrides the method that gives the outputs.
    """
    model, found = read.model, read.found
    method = "predict" if read.reading.head.kind == "regression" else "predict_proba"
    own_code = any(overrides(each, method) for each in model.parts.wrappers)
    if found is None or not (own_code or (model.parts.wrappers and is_mlp(model.parts.core))):
        return None
    run, logits = partial(model.call_whole, method), read.reading.form == "logits"
    return Call(run, found.epsilon, logits, whole=True, branches=own_code, batched=found.batched)


def _own_predict(
    model: Model, reading: Reading, network: ReadNetwork | None
) -> Callable[[AnyRows], Any] | None:
    """Return what gives the model's own verdicts, unless it has none or the user has set them."""
    decides = reading.form in ("logits", "probabilities") or reading.cutoff is not None
    if not decides or model.threshold is not None:
        return None
    if network is None:
        return model.calls.verdicts and partial(_on_given, model.calls.verdicts)
    if is_mlp(model.parts.core) or any(overrides(each, "predict") for each in model.parts.wrappers):
        return partial(_on_given, partial(model.call_whole, "predict"))
    return network.predict and partial(_on_encoded, network.predict)


def _on_given(call: Callable[[Any], Any], rows: AnyRows) -> Any:
    return call(rows.given())


def _on_encoded(call: Callable[[Any], Any], rows: AnyRows) -> Any:
    return call(rows.encoded)


def _spread(probe: Probe, most: int) -> Indices:
    """Return the positions of at most so many of a probe's rows, evenly spread."""
    count = len(probe.encoded)
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(np.intp))
