"""torch modules."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from sparx_widgets.arrays import Array
from sparx_widgets.network.choice import Choice
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.base import Framework, Signature
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.readers.torch_outputs import main_output
from sparx_widgets.network.readers.torch_reader import first_weight, read_torch
from sparx_widgets.network.readers.torch_trace import evaluating
from sparx_widgets.network.readers.traced_reader import read_spelt, read_traced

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
        # A parameter with any other default, such as a temperature, is a setting.
        settings = [
            i for i, p in enumerate(named) if p.default is not p.empty and p.default is not None
        ]
        return Signature(
            max(1, sum(each.default is each.empty for each in named)),
            _ANY_NUMBER if any_number else len(named),
            tuple(each.name for each in named),
            partial(_uses_last, module, settings),
        )

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: Choice
    ) -> Network:
        return self._read(partial(read_torch, rows=rows, shape=shape, choice=choice), task)

    def trace(self, rows: Array, layout: Layout, task: str | None, choice: Choice) -> Network:
        return self._read(partial(read_traced, rows=rows, layout=layout, choice=choice), task)

    def read_texts(self, texts: Texts, task: str | None, choice: Choice) -> Network:
        return self._read(partial(read_spelt, texts=texts, choice=choice), task)

    @staticmethod
    def _module(network: Any) -> Any:
        return network

    def _read(self, read: Callable[..., Network], task: str | None) -> Network:
        """Call a reader with the module, the task and any function that follows the module."""
        return read(self.network, task, None)


def _uses_last(module: torch.nn.Module, settings: list[int], parts: Sequence[Any]) -> bool:
    """Whether the module takes the last part, and its output depends on that."""
    if len(parts) - 1 in settings or not all(isinstance(each, torch.Tensor) for each in parts):
        return False
    like = first_weight(module, checked=False)

    def run(given: Sequence[torch.Tensor]) -> torch.Tensor | None:
        kinds = (like.dtype if each.is_floating_point() else None for each in given)
        try:
            with evaluating(module):
                moved = (t.to(like.device, k, copy=True) for t, k in zip(given, kinds, strict=True))
                return main_output(module(*moved))
        except Exception:
            return None

    with_it, without = run(parts), run(parts[:-1])
    if with_it is None or without is None:
        return with_it is not None
    # A mask may leave these few rows as they are, but no label has that many values.
    changes = with_it.shape == without.shape and not torch.equal(with_it, without)
    return changes or (with_it.shape == without.shape and parts[-1][0].numel() > 1)
