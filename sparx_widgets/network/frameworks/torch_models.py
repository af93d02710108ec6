"""torch modules."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch

from sparx_widgets.arrays import Array
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.base import Framework, Signature
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.readers.torch_axes import variables_axis
from sparx_widgets.network.readers.torch_outputs import main_output
from sparx_widgets.network.readers.torch_reader import first_weight, read_torch
from sparx_widgets.network.readers.torch_trace import evaluating
from sparx_widgets.network.readers.torch_training import trainable_of
from sparx_widgets.network.readers.traced_reader import read_text_module, read_traced
from sparx_widgets.network.training import Inputs, Trainable

_ANY_NUMBER = 99


class Torch(Framework, package="torch"):
    """Reads a module from its real forward pass."""

    traces = True

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        # A copy that is made in inference mode could never give a gradient.
        with torch.inference_mode(False):
            super().__init__(network, task, memo)
        self.layer_names = {id(part): name for name, part in self._module(network).named_modules()}

    @staticmethod
    def accepts(network: Any) -> bool:
        return isinstance(network, torch.nn.Module)

    @property
    def signature(self) -> Signature:
        module = self._module(self.network)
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
        return variables_axis(self._module(self.network), shape)

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: HeadChoice
    ) -> Network:
        return self._read(partial(read_torch, rows=rows, shape=shape, choice=choice), task)

    def trace(self, rows: Array, layout: Layout, task: str | None, choice: HeadChoice) -> Network:
        return self._read(partial(read_traced, rows=rows, layout=layout, choice=choice), task)

    def read_texts(self, texts: Texts, task: str | None, choice: HeadChoice) -> Network:
        return self._read(partial(read_text_module, texts=texts, choice=choice), task)

    def trainable(self, read: Network, traced: Callable[[], Network], inputs: Inputs) -> Trainable:
        return trainable_of(traced(), inputs)

    @staticmethod
    def _module(network: Any) -> Any:
        return network

    def _read(self, read: Callable[..., Network], task: str | None) -> Network:
        """Call a reader with the module, the task and any function that follows the module."""
        return read(self.network, task, None)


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
