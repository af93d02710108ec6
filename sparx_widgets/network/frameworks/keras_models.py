"""Keras 3 models. One that is no plain MLP is traced on the torch backend, and else only called."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, UnreadableError
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.base import Framework, Signature
from sparx_widgets.network.kinds import is_sklearn, library
from sparx_widgets.network.layout import PICTURE, Layout
from sparx_widgets.network.readers.calling import OwnFunction
from sparx_widgets.network.readers.keras_calling import call_keras, sigmoid_outputs
from sparx_widgets.network.readers.keras_reader import is_layer_graph, read_keras
from sparx_widgets.network.readers.keras_training import KerasTrainable, keras_copy
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.training import Inputs, Trainable


class Keras(Framework, package="keras"):
    """Reads a model through its layers, or else as the torch module that it is."""

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        is_layer_graph(network)
        # Keras cannot copy every model, so the user's own runs with a copy of its weights.
        memo[id(network)] = network
        super().__init__(network, task, memo)
        self._values = [each.numpy().copy() for each in network.variables]
        self.scope = partial(_weights, network, self._values)
        self.layer_names = {id(layer): layer.name for layer in network._flatten_layers()}
        self.traces = "torch" in library(network)

    @staticmethod
    def accepts(network: Any) -> bool:
        return hasattr(network, "layers")

    @property
    def signature(self) -> Signature:
        count = len(getattr(self.network, "inputs", None) or [None])
        keys = getattr(self.network, "_inputs_struct", None)
        return Signature(count, count, tuple(keys) if isinstance(keys, dict) else ())

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: HeadChoice
    ) -> Network:
        if is_layer_graph(self.network):
            return read_keras(self.network, rows, task)
        if not self.traces:
            raise ModelError("The Keras model has its own call method, or loose operations.")
        from sparx_widgets.network.readers.torch_reader import read_torch

        return read_torch(self.network, task, None, rows=rows, shape=shape, choice=choice)

    def trace(self, rows: Array, layout: Layout, task: str | None, choice: HeadChoice) -> Network:
        from sparx_widgets.network.readers.traced_reader import read_traced

        return read_traced(
            self.network, task, None, rows=rows, layout=layout, choice=choice, scope=self.scope
        )

    def read_texts(self, texts: Texts, task: str | None, choice: HeadChoice) -> Network:
        if not self.traces:
            raise self.refusal(ModelError("The Keras model takes text."))
        from sparx_widgets.network.readers.traced_reader import read_text_module

        return read_text_module(
            self.network, task, None, texts=texts, choice=choice, scope=self.scope
        )

    def duplicate(self) -> Any:
        return keras_copy(self.network, self._values)

    def trainable(self, read: Network, traced: Callable[[], Network], inputs: Inputs) -> Trainable:
        if self.traces:
            from sparx_widgets.network.readers.torch_training import trainable_of

            return trainable_of(traced(), inputs)
        raw = read.call.gives_logits or read.ours.head.kind == "regression"
        return KerasTrainable(
            self.network, np.asarray(inputs.rows), None if raw else read.ours.head
        )

    def refusal(self, error: ModelError) -> ModelError:
        return UnreadableError(
            f"This Keras model runs on {sys.modules['keras'].backend.backend()}, and its neurons "
            "can be shown only with KERAS_BACKEND=torch."
        )

    def function(self, whole: Any) -> OwnFunction:
        if is_sklearn(whole, "TransformedTargetRegressor"):
            return super().function(whole)
        call, sigmoids = partial(call_keras, self.network), sigmoid_outputs(self.network)
        return OwnFunction(call, network=True, stepwise=True, sigmoids=sigmoids)

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        layers = list(self.network._flatten_layers())
        kinds = " ".join(kind.__name__ for layer in layers for kind in type(layer).__mro__)
        if "2D" in kinds:
            return PICTURE
        if not any(word in kinds for word in ("RNN", "1D", "Attention")):
            return None
        return int(all(getattr(each, "data_format", "") != "channels_first" for each in layers))


def _weights(network: Any, values: list[Array]) -> Any:
    return sys.modules["keras"].StatelessScope(list(zip(network.variables, values, strict=True)))
