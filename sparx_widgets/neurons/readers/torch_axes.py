"""Tell from a torch module's layers whether it reads a sequence, and along which axis."""

from contextlib import suppress
from typing import Any

import torch
from torch import nn

from sparx_widgets.neurons.layout import PICTURE
from sparx_widgets.neurons.readers.torch_reader import first_weight
from sparx_widgets.neurons.readers.torch_trace import evaluating

_SEQUENTIAL = nn.RNNBase, nn.RNNCellBase, nn.Conv1d, nn.MultiheadAttention
_SIZES = "input_size", "in_channels", "in_features", "embed_dim"


def variables_axis(module: nn.Module, shape: tuple[int, ...]) -> int | None:
    """Return what `Framework.variables_axis` does."""
    layers = list(module.modules())
    if any(isinstance(layer, nn.Conv2d) for layer in layers):
        return PICTURE
    if not any(isinstance(layer, _SEQUENTIAL) for layer in layers):
        return None
    # One value is changed, and followed to the first layer, which knows where its variables are.
    marked = torch.zeros(2, 2, *shape)
    marked[1, :, 0, -1] = 1
    (layer, plain), (_, changed) = (_first_input(module, batch) for batch in marked)
    size = next((getattr(layer, name) for name in _SIZES if hasattr(layer, name)), None)
    if size not in shape:
        # A vision transformer cuts its rows into patches first.
        return None if layer and isinstance(layer, nn.Linear) else 1
    if shape[0] != shape[1] or plain.ndim < 2:
        return shape.index(size)
    moved = (changed - plain).abs().movedim(1 if isinstance(layer, nn.Conv1d) else -1, 0)
    return int(moved.flatten(1).sum(1).argmax() > 0)


def _first_input(module: nn.Module, batch: torch.Tensor) -> tuple[Any, Any]:
    """Return the first layer that mixes its inputs, with what it is given, or twice None."""
    seen: list[tuple[Any, Any]] = []
    hooks = [
        layer.register_forward_pre_hook(lambda own, given: seen.append((own, given[0])))
        for layer in module.modules()
        if isinstance(layer, (*_SEQUENTIAL, nn.Linear))
    ]
    # A module that needs its rows prepared fails here, and is then read in the usual way.
    with suppress(Exception), evaluating(module):
        module(batch.to(first_weight(module, checked=False)))
    for hook in hooks:
        hook.remove()
    return seen[0] if seen else (None, None)
