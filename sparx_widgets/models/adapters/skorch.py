"""skorch nets: a torch module, with the meaning that the net gives to its outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import overrides
from sparx_widgets.models.adapters.torch import Torch
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork
from sparx_widgets.neurons.readers.torch_reader import first_weight
from sparx_widgets.neurons.readers.torch_trace import evaluating
from sparx_widgets.neurons.readers.traced_reader import Finish

_PREDICTING = ("predict_proba", "forward_iter", "evaluation_step", "infer")
ToInputs = Callable[[torch.Tensor], Any]


class Skorch(Torch):
    """Reads the net's module. The net's own ``predict_proba`` is the user's call."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        if not model.initialized_:
            name = type(model).__name__
            raise ModelError(f"The {name} is not fitted. Call its fit method first.")
        super().__init__(model, method, memo)

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "initialized_")

    def declared(self, head: str) -> Declared:
        if not self._is("Classifier"):
            return Declared(task="regression" if self._is("Regressor") else None)
        each_label = "BCE" in type(self.model.criterion_).__name__
        return Declared(
            task="multilabel" if each_label else "classification",
            classes=self._classes or None,
            threshold=getattr(self.model, "threshold", None),
        )

    def find_heads(self, probe: Probe) -> HeadChoice:
        """A net predicts with the first output of its module, so there is no other to choose."""
        default = super().find_heads(probe).default
        return HeadChoice((default,), default)

    def read_mlp(self, rows: Array, shape: tuple[int, ...], head: str) -> ReadNetwork:
        network = super().read_mlp(rows, shape, head)
        inputs = partial(_reshaped, network.input_shape)
        return self._with_predict(self._through_the_net(network, inputs), inputs)

    def trace(self, probe: Probe, head: str) -> ReadNetwork:
        network = super().trace(probe, head)
        if (inputs := network.inputs) is None:
            return network
        if self._is_custom:
            network = self._through_the_net(network, inputs)
        return self._with_predict(network, inputs)

    def duplicate(self) -> Any:
        """A copy of a net has other weights in its optimiser and its ``module`` than it runs."""
        net = super().duplicate()
        if isinstance(net.module, torch.nn.Module):
            net.module = net.module_
        net._initialize_optimizer()
        return net

    @staticmethod
    def _module(model: Any) -> Any:
        return model.module_

    @property
    def _finish(self) -> Finish:
        return partial(_finish, self.model._get_predict_nonlinearity(), self._is("Binary"))

    @property
    def _is_custom(self) -> bool:
        return any(overrides(self.model, method) for method in _PREDICTING)

    def _is(self, word: str) -> bool:
        return any(word in kind.__name__ for kind in type(self.model).__mro__)

    def _through_the_net(self, network: ReadNetwork, inputs: ToInputs) -> ReadNetwork:
        run = partial(_probabilities, self.model, inputs, network.neurons.n_logits)
        return replace(network, run=run, branches=network.branches or self._is_custom, exact=False)

    def _with_predict(self, network: ReadNetwork, inputs: ToInputs) -> ReadNetwork:
        if not overrides(self.model, "predict"):
            return network
        return replace(network, predict=partial(_call, self.model, "predict", inputs))


def _reshaped(shape: tuple[int, ...], rows: torch.Tensor) -> torch.Tensor:
    return rows.reshape(-1, *shape)


def _call(net: Any, method: str, inputs: ToInputs, rows: Array) -> np.ndarray:
    with evaluating(net.module_), torch._C._DisableAutocast():
        batch = torch.tensor(rows, dtype=first_weight(net.module_, checked=False).dtype)
        return np.asarray(getattr(net, method)(inputs(batch)))


def _probabilities(net: Any, inputs: ToInputs, logits: int, rows: Array) -> Array:
    result = _call(net, "predict_proba", inputs, rows)
    return result[:, 1] if result[0].size == 2 * logits else result


def _finish(nonlinearity: Callable[[Any], Any], binary: bool, scores: torch.Tensor) -> Any:
    result = nonlinearity(scores.reshape(-1) if binary else scores)
    # A probability p is returned as the pair 1 − p, p.
    return result[:, 1] if np.prod(result.shape) == 2 * scores.numel() else result


ADAPTERS = (Skorch,)
