"""Train a torch module, or a Keras model on torch, through the runner that traces it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import ModelError, cause
from sparx_widgets.libraries import library
from sparx_widgets.neurons.readers.base import ReadNetwork
from sparx_widgets.neurons.readers.keras_training import constrain
from sparx_widgets.neurons.readers.torch_runner import TorchRunner
from sparx_widgets.neurons.traced import TracedNetwork, lookup
from sparx_widgets.neurons.trainable import Backward, Inputs


class TorchTrainable:
    """A `Trainable`. Frozen weights stay as they are, unless the user has frozen them all."""

    def __init__(self, runner: TorchRunner, rows: Array) -> None:
        self._runner, self._rows = runner, torch.tensor(rows, dtype=torch.float64)
        named = {n: p for n, p in runner.module.named_parameters() if p.is_floating_point()}
        self._names = [name for name, each in named.items() if each.requires_grad] or list(named)
        if not self._names:
            raise ModelError(
                "The model has no weights that can be trained, as after it was frozen or "
                "quantised. Pass the module as it was before that."
            )
        self.input_axis = int("keras" not in library(runner.module))
        self._find_parameters()
        variables: Any = runner.module.variables if "keras" in library(runner.module) else []
        by_tensor = {id(each._value): each for each in variables}
        self._variables = [by_tensor.get(id(each)) for each in self._parameters]
        """The Keras variable behind each parameter, if there is one."""

    def _find_parameters(self) -> None:
        named = dict(self._runner.module.named_parameters())
        self._parameters = [named[name] for name in self._names]

    def weights(self) -> list[Array]:
        wide = (each.detach().cpu() for each in self._parameters)
        return [
            each.to(torch.promote_types(each.dtype, torch.float32)).numpy().copy() for each in wide
        ]

    def set_weights(self, weights: list[Array]) -> None:
        with torch.no_grad():
            for parameter, variable, values in zip(
                self._parameters, self._variables, weights, strict=True
            ):
                if variable is not None:
                    constrain(variable, values)
                parameter.copy_(torch.from_numpy(np.asarray(values)))

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._runner.running(), torch.enable_grad():
            # Evaluation mode may put aliases in the place of the parameters.
            self._find_parameters()
            frozen = [each.requires_grad_() for each in self._parameters if not each.requires_grad]
            try:
                yield
            finally:
                for each in frozen:
                    each.requires_grad_(False)
        self._find_parameters()

    def forward(self, rows: Indices) -> tuple[Array, Backward]:
        logits = self._runner.logits(self._runner.scores(self._rows[rows]))

        def backward(slopes: Array) -> list[Array]:
            try:
                found = torch.autograd.grad(
                    logits, self._parameters, torch.tensor(slopes), materialize_grads=True
                )
            except RuntimeError as error:
                raise ModelError(
                    f"The model cannot be trained, since its output has no gradient by its weights "
                    f"({cause(error)}). Take any no_grad or detach out of its forward pass."
                ) from error
            return [each.to_dense().cpu().float().nan_to_num(0, 0, 0).numpy() for each in found]

        return logits.detach().numpy(), backward


def trainable_of(traced: ReadNetwork, inputs: Inputs) -> TorchTrainable:
    """Return the module behind a traced network, with the weights that it has itself."""
    neurons = traced.neurons
    assert isinstance(neurons, TracedNetwork) and isinstance(neurons.runner, TorchRunner)
    runner, rows = replace(neurons.runner, scope=nullcontext), inputs.rows
    if isinstance(rows, list):
        positions = np.arange(float(len(rows)))[:, None]
        return TorchTrainable(runner.for_texts(partial(lookup, rows), 1), positions)
    return TorchTrainable(runner, rows[:, : neurons.taken])
