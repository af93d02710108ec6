"""skorch nets: a torch module, with the meaning that the net gives to its outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.torch_models import Torch
from sparx_widgets.network.kinds import overrides
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.torch_reader import first_weight
from sparx_widgets.network.readers.torch_trace import evaluating

_PREDICTING = ("predict_proba", "forward_iter", "evaluation_step", "infer")


class Skorch(Torch, package="skorch"):
    """Reads the net's module. The net's own ``predict_proba`` is the user's call.

    A net predicts with the first output of its module, so there is no other head to choose.
    """

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        if not network.initialized_:
            name = type(network).__name__
            raise ModelError(f"The {name} is not fitted. Call its fit method first.")
        super().__init__(network, task, memo)

    @staticmethod
    def accepts(network: Any) -> bool:
        return hasattr(network, "initialized_")

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: HeadChoice
    ) -> Network:
        network = super().read_mlp(rows, shape, task, HeadChoice())
        return self._through_the_net(network, partial(_reshaped, network.input_shape))

    def trace(self, rows: Array, layout: Layout, task: str | None, choice: HeadChoice) -> Network:
        network = super().trace(rows, layout, task, HeadChoice())
        if not self._is_custom or network.inputs is None:
            return network
        return self._through_the_net(network, network.inputs)

    @staticmethod
    def _module(network: Any) -> Any:
        return network.module_

    @property
    def _is_custom(self) -> bool:
        return any(overrides(self.network, method) for method in _PREDICTING)

    def _read(self, read: Callable[..., Network], task: str | None) -> Network:
        net = self.network
        kinds = " ".join(kind.__name__ for kind in type(net).__mro__)
        finish = partial(_finish, net._get_predict_nonlinearity(), "Binary" in kinds)
        if task is None and "Regressor" in kinds:
            task = "regression"
        network = read(net.module_, task, finish)
        undecided = network.guessed or network.ours.head.kind == "regression"
        if task is None and "Classifier" in kinds and undecided:
            each_label = "BCE" in type(net.criterion_).__name__ and network.ours.n_logits > 1
            network = read(net.module_, "multilabel" if each_label else "classification", finish)
        classes = getattr(net, "classes_", None) if network.ours.head.exclusive else None
        return replace(network, classes=classes)

    def _through_the_net(self, network: Network, inputs: Callable[[torch.Tensor], Any]) -> Network:
        run = partial(_predict, self.network, inputs, network.ours.n_outputs)
        call = replace(
            network.call, function=run, branches=network.call.branches or self._is_custom
        )
        return replace(network, call=call, exact=False)


def _reshaped(shape: tuple[int, ...], rows: torch.Tensor) -> torch.Tensor:
    return rows.reshape(-1, *shape)


def _predict(net: Any, inputs: Callable[[torch.Tensor], Any], outputs: int, rows: Array) -> Array:
    with evaluating(net.module_), torch._C._DisableAutocast():
        batch = torch.tensor(rows, dtype=first_weight(net.module_, checked=False).dtype)
        result = np.asarray(net.predict_proba(inputs(batch)))
    return result[:, 1] if result[0].size == 2 * outputs else result


def _finish(nonlinearity: Callable[[Any], Any], binary: bool, scores: torch.Tensor) -> Any:
    result = nonlinearity(scores.reshape(-1) if binary else scores)
    # A probability p is returned as the pair 1 − p, p.
    return result[:, 1] if np.prod(result.shape) == 2 * scores.numel() else result
