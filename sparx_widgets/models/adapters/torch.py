"""torch modules."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch

from sparx_widgets.arrays import Array
from sparx_widgets.models.adapters.base import Signature
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Reading
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork
from sparx_widgets.neurons.readers.torch_axes import variables_axis
from sparx_widgets.neurons.readers.torch_outputs import main_output
from sparx_widgets.neurons.readers.torch_reader import first_weight, read_torch
from sparx_widgets.neurons.readers.torch_trace import evaluating
from sparx_widgets.neurons.readers.torch_training import trainable_of
from sparx_widgets.neurons.readers.traced_reader import Finish, find_heads, read_traced
from sparx_widgets.neurons.trainable import Inputs, Trainable

_ANY_NUMBER = 99


class Torch(NetworkAdapter):
    """Reads a module from its real forward pass."""

    traces = True

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        # A copy that is made in inference mode could never give a gradient.
        with torch.inference_mode(False):
            super().__init__(model, method, memo)
        self.layer_names = {id(part): name for name, part in self._module(model).named_modules()}

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, torch.nn.Module)

    @property
    def signature(self) -> Signature:
        module = self._module(self.model)
        inner = getattr(module, "_orig_mod", module)
        if not inspect.isfunction(getattr(type(inner), "forward", None)):
            return Signature()
        given = inspect.signature(inner.forward).parameters.values()
        named = [each for each in given if each.kind <= each.POSITIONAL_OR_KEYWORD]
        any_number = any(each.kind == each.VAR_POSITIONAL for each in given)
        return Signature(
            max(1, sum(each.default is each.empty for each in named)),
            _ANY_NUMBER if any_number else len(named),
            tuple(each.name for each in named),
            tuple(p.name for p in named if p.default is not p.empty and p.default is not None),
            partial(_changes, module),
        )

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        return variables_axis(self._module(self.model), shape)

    def find_heads(self, probe: Probe) -> HeadChoice:
        return find_heads(self._module(self.model), probe)

    def read_mlp(self, rows: Array, shape: tuple[int, ...], head: str) -> ReadNetwork:
        return read_torch(self._module(self.model), self._finish, rows, shape, head)

    def trace(self, probe: Probe, head: str) -> ReadNetwork:
        return read_traced(self._module(self.model), self._finish, probe, head)

    def duplicate(self) -> Any:
        """A copy of a scripted module has weights that still pass gradients to the original's."""
        other = super().duplicate()
        for weights in self._module(other).parameters():
            if not weights.is_leaf:
                weights.detach_().requires_grad_()
        return other

    def trainable(self, probe: Probe, head: str, reading: Reading, inputs: Inputs) -> Trainable:
        return trainable_of(self.trace(probe, head), inputs)

    @staticmethod
    def _module(model: Any) -> Any:
        return model

    @property
    def _finish(self) -> Finish | None:
        """Any function that follows the module."""
        return None


def _changes(module: torch.nn.Module, fewer: Any, more: Any) -> bool | None:
    """Compare the outputs for two lists or dicts of tensors, as `Signature.changes` says."""
    like = first_weight(module, checked=False)

    def moved(part: torch.Tensor) -> torch.Tensor:
        return part.to(like.device, like.dtype if part.is_floating_point() else None, copy=True)

    def run(given: Any) -> torch.Tensor | None:
        try:
            with evaluating(module):
                if isinstance(given, Mapping):
                    return main_output(module(**{key: moved(each) for key, each in given.items()}))
                return main_output(module(*map(moved, given)))
        except Exception:
            return None

    without, with_them = run(fewer), run(more)
    if with_them is None or without is None:
        return None if with_them is None else True
    # Given its labels, a module may return its loss in place of its scores.
    return not torch.equal(with_them, without) if with_them.shape == without.shape else None


ADAPTERS = (Torch,)
