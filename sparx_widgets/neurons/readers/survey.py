"""Watch one forward pass of a torch module, to find its cost, layers and last function."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_flatten

from sparx_widgets.arrays import Array
from sparx_widgets.neurons.readers.base import Ending
from sparx_widgets.neurons.readers.torch_runner import HookPoint, TorchRunner, hooked, layers_of
from sparx_widgets.neurons.readers.torch_trace import DispatchMode

_LOOKUPS = {"embedding", "embedding_bag", "embedding_bag_forward_only", "index", "index_select"}
_LOOKUPS |= {"scatter", "gather"}
_ACTIVATIONS = {"sigmoid", "relu", "softplus", "exp", "tanh", "elu", "leaky_relu", "gelu", "silu"}
_CHANNELS_FIRST = (nn.modules.conv._ConvNd, nn.modules.batchnorm._NormBase, nn.GroupNorm)
_UNITS_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.RMSNorm, nn.RNNBase, nn.MultiheadAttention)


class _Operations(DispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.products = self.values = 0
        self.indices: list[torch.Tensor] = []
        self.last: dict[str, torch.Tensor] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), func.overloadpacket.__name__.strip("_")
        first = tree_flatten(result)[0][0] if result is not None else None
        if not isinstance(first, torch.Tensor) or func.is_view:
            return result
        self.values += first.numel()
        if name in ("mm", "bmm", "addmm", "baddbmm"):
            self.products += first.numel() * args[-1].shape[-2]
        elif name == "convolution":
            self.products += first.numel() * args[1][0].numel()
        elif name in _ACTIVATIONS:
            self.last[name] = first.clone()
        elif name in _LOOKUPS:
            given = (each for each in tree_flatten(args)[0] if isinstance(each, torch.Tensor))
            self.indices += [t.clone() for t in given if t.dtype in (torch.int32, torch.int64)]
        return result


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass showed. Counts are for one row."""

    products: int
    values: int
    scores: Array
    shape: tuple[int, ...]
    """The shape in which the module gives one row's scores."""
    ending: Ending
    epsilon: float
    points: dict[str, HookPoint] = field(default_factory=dict)
    """The last call of each module, in the order in which they ran."""
    hidden: list[HookPoint] = field(default_factory=list)
    """The inputs of the layers that have weights, except those that are just the rows."""


class _UnitAxes:
    """Works out which axis of a tensor holds the neurons, from the layers that have run so far."""

    def __init__(self, *, keras: bool) -> None:
        self._keras = keras
        self._width, self._first = 0, False
        """The width of the last layer whose axis was certain, and whether that was axis 1."""

    def of(self, layer: torch.nn.Module, shape: torch.Size, batch: int) -> int:
        """Return the axis, for a tensor of this shape that a layer is given or gives."""
        last = len(shape) - 1
        if self._keras or batch or last == 1:
            first = False
        elif isinstance(layer, _CHANNELS_FIRST + _UNITS_LAST):
            first = isinstance(layer, _CHANNELS_FIRST)
        elif (shape[1] == self._width) != (shape[last] == self._width):
            return 1 if shape[1] == self._width else last
        else:
            return 1 if (self._first if self._width else last > 2) else last
        self._width, self._first = shape[1 if first else last], first
        return 1 if first else last


def survey(runner: TorchRunner, rows: Array) -> Survey:
    """Run the module once, and record what it does.

    The axis of the rows is recognised by its length, so their number should be an unusual one.
    """
    layers, calls = layers_of(runner.module), dict[tuple[str, bool], int]()
    points, hidden = dict[str, HookPoint](), list[HookPoint]()
    axes, own = _UnitAxes(keras=hasattr(runner.module, "_flatten_layers")), rows.astype(np.float32)

    def note(name: str, before: bool, values: torch.Tensor) -> torch.Tensor:
        call = calls[name, before] = calls.get((name, before), -1) + 1
        if not values.is_nested and values.ndim > 1 and len(rows) in values.shape[:-1]:
            batch = values.shape.index(len(rows))
            neurons = axes.of(layers[name], values.shape, batch)
            point = HookPoint(name, call, before, (batch, neurons))
            points.pop(point.name, None)
            points[point.name] = point
            if before and _is_dense(layers[name]) and values.shape[point.axes[1]] > 1:
                sample = values.flatten()[:4096].float().cpu().numpy()
                hidden.extend([] if np.isin(sample, own).all() else [point])
        return values

    with runner.running(), ExitStack() as hooks:
        for name, part in layers.items():
            for before in (True, False):
                hooks.enter_context(hooked(part, partial(note, name, before), before=before))
        with _Operations() as seen:
            scores = runner.shaped_scores(torch.tensor(rows))
    shape, scores = tuple(scores.shape[1:]), scores.reshape(len(rows), -1)
    ends = {n for n, t in seen.last.items() if torch.equal(t.flatten(), scores.flatten())}
    epsilon, values = torch.finfo(scores.dtype).eps, scores.detach().cpu().double().numpy()
    counts = max(1, seen.products // len(rows)), max(1, seen.values // len(rows))
    ending = "sigmoid" if "sigmoid" in ends else _normalised(values, epsilon)
    if ends and ending == "linear":
        ending = "activated"
    return Survey(*counts, values, shape, ending, epsilon, points, hidden)


def code_inputs(runner: TorchRunner, rows: Array) -> tuple[int, ...]:
    """Return the inputs that are indices into an embedding or another table.

    Such an input is found by raising it, and seeing that an index rises by the same amount.
    """
    low, high = np.trunc(rows.min(0)), np.trunc(rows.max(0))

    def indices(batch: Array) -> Array:
        with runner.running(), _Operations() as seen:
            runner.scores(torch.tensor(batch))
        own = (t.reshape(len(batch), -1) for t in seen.indices if t.numel() % len(batch) == 0)
        return np.hstack([np.empty((len(batch), 0)), *(t.cpu().numpy() for t in own)])

    found, varying = [], np.flatnonzero(high > low)
    for start in range(0, len(varying), runner.batch):
        columns = varying[start : start + runner.batch]
        trials = np.tile(rows[0], (2, len(columns) + 1, 1))
        trials[:, np.arange(len(columns)), columns] = rows.min(0)[columns], rows.max(0)[columns]
        before = indices(trials[0])
        if not before.size:
            break
        grown = (indices(trials[1]) - before)[:-1] == (high - low)[columns, None]
        found += columns[grown.any(1)].tolist()
    return tuple(found)


def _is_dense(layer: Any) -> bool:
    weights = getattr(layer, "kernel" if hasattr(layer, "_flatten_layers") else "weight", None)
    return len(getattr(weights, "shape", ())) > 1


def _normalised(scores: Array, epsilon: float) -> Ending:
    def add_up(shares: Array) -> bool:
        return np.allclose(shares.sum(1), 1, 0, max(1e-5, 8 * epsilon))

    if scores.shape[1] > 1 and scores.min() >= 0 and add_up(scores):
        return "softmax"
    logged = scores.shape[1] > 1 and scores.max() <= 0 and add_up(np.exp(scores))
    return "log_softmax" if logged else "linear"
