"""Keras 3 models. One that is no plain MLP is traced on the torch backend, and else only called."""

import sys
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, UnreadableError
from sparx_widgets.libraries import is_sklearn, library
from sparx_widgets.models.adapters.base import Calls, Signature
from sparx_widgets.models.adapters.keras_calls import call_keras, sigmoid_outputs
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared, Gives, Reading
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.layout import PICTURE
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork
from sparx_widgets.neurons.readers.keras_reader import is_layer_graph, read_keras
from sparx_widgets.neurons.readers.keras_training import KerasTrainable, keras_copy
from sparx_widgets.neurons.readers.mlp_runner import traced_mlp
from sparx_widgets.neurons.trainable import Inputs, Trainable


class Keras(NetworkAdapter):
    """Reads a model through its layers, or else as the torch module that it is."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        is_layer_graph(model)
        # Keras cannot copy every model, so the user's own runs with a copy of its weights.
        memo[id(model)] = model
        super().__init__(model, method, memo)
        self._values = [each.numpy().copy() for each in model.variables]
        self.scope = partial(_weights, model, self._values)
        self.layer_names = {id(layer): layer.name for layer in model._flatten_layers()}
        self.traces = "torch" in library(model)

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "layers")

    @property
    def signature(self) -> Signature:
        count = len(getattr(self.model, "inputs", None) or [None])
        keys = getattr(self.model, "_inputs_struct", None)
        return Signature(count, count, tuple(keys) if isinstance(keys, dict) else ())

    def calls(self, whole: Any) -> Calls:
        if is_sklearn(whole, "TransformedTargetRegressor"):
            return Calls(whole.predict)
        return Calls(partial(call_keras, self.model), core_only=True)

    def declared(self, head: str) -> Declared:
        gives: Gives = "sigmoid" if head in sigmoid_outputs(self.model) else "unknown"
        # A model that was compiled for logits tells by its loss what they are.
        loss: Any = getattr(self.model, "loss", None)
        if not (hasattr(loss, "get_config") and loss.get_config().get("from_logits")):
            return Declared(gives)
        return Declared(
            gives, "multilabel" if "Binary" in type(loss).__name__ else "classification"
        )

    def find_heads(self, probe: Probe) -> HeadChoice:
        if not self.traces:
            return HeadChoice()
        from sparx_widgets.neurons.readers.traced_reader import find_heads

        return find_heads(self.model, probe, self.scope)

    def read_mlp(self, rows: Array, shape: tuple[int, ...], head: str) -> ReadNetwork:
        if is_layer_graph(self.model):
            return read_keras(self.model, rows)
        if not self.traces:
            raise ModelError("The Keras model has its own call method, or loose operations.")
        from sparx_widgets.neurons.readers.torch_reader import read_torch

        return read_torch(self.model, None, rows, shape, head)

    def trace(self, probe: Probe, head: str) -> ReadNetwork:
        if self.traces:
            from sparx_widgets.neurons.readers.traced_reader import read_traced

            return read_traced(self.model, None, probe, head, self.scope)
        if probe.texts:
            raise self.refusal(ModelError("The Keras model takes text."))
        return traced_mlp(read_keras(self.model, probe.encoded), probe.encoded[:64])

    def duplicate(self) -> Any:
        return keras_copy(self.model, self._values)

    def trainable(self, probe: Probe, head: str, reading: Reading, inputs: Inputs) -> Trainable:
        if self.traces:
            from sparx_widgets.neurons.readers.torch_training import trainable_of

            return trainable_of(self.trace(probe, head), inputs)
        squashed = reading.head if reading.form == "probabilities" else None
        return KerasTrainable(self.model, np.asarray(inputs.rows), squashed)

    def refusal(self, error: ModelError) -> ModelError:
        return UnreadableError(
            f"This Keras model runs on {sys.modules['keras'].backend.backend()}, and its neurons "
            "can be shown only with KERAS_BACKEND=torch."
        )

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        layers = list(self.model._flatten_layers())
        kinds = " ".join(kind.__name__ for layer in layers for kind in type(layer).__mro__)
        if "2D" in kinds:
            return PICTURE
        if not any(word in kinds for word in ("RNN", "1D", "Attention")):
            return None
        return int(all(getattr(each, "data_format", "") != "channels_first" for each in layers))


def _weights(network: Any, values: list[Array]) -> Any:
    return sys.modules["keras"].StatelessScope(list(zip(network.variables, values, strict=True)))


ADAPTERS = (Keras,)
