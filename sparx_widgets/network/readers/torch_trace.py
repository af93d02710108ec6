"""Record a torch module's real forward pass and cut it into stages that can be replayed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.readers.stages import WHAT_WORKS, Dense, Function, Stage

BATCH = 127
"""Rows per traced pass. A prime, so that it is not mistaken for the width of a layer."""

_REFUSED = {
    "convolution": "a convolution, which ImageWidget can explain",
    "embedding": "an embedding",
}


@dataclass(frozen=True)
class Value:
    """A tensor that depends on the input: result ``part`` of operation ``source``."""

    source: int
    part: int
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Operation:
    function: Any
    arguments: Any
    reads: frozenset[Value]
    where: str

    @property
    def name(self) -> str:
        return str(self.function.overloadpacket.__name__).removeprefix("native_").strip("_")


class Recorder(TorchDispatchMode):
    def __init__(self, batch: torch.Tensor, modules: list[str]) -> None:
        super().__init__()
        self.first = Value(-1, 0, tuple(batch.shape))
        # Each tensor is kept beside its value, so that no other tensor can reuse its id.
        self.values = {id(batch): (self.first, batch)}
        self.operations: list[Operation] = []
        self.modules = modules

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Nothing is compiled here, and the default imports the compiler, which takes a second.
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        arguments = tree_map(self._symbol, (args, kwargs or {}))
        result = func(*args, **(kwargs or {}))
        reads = frozenset(a for a in tree_flatten(arguments)[0] if isinstance(a, Value))
        if reads:
            for part, tensor in enumerate(tree_flatten(result)[0]):
                if isinstance(tensor, torch.Tensor):
                    value = Value(len(self.operations), part, tuple(tensor.shape))
                    self.values[id(tensor)] = (value, tensor)
            self.operations.append(Operation(func, arguments, reads, self.modules[-1]))
        return result

    def _symbol(self, argument: Any) -> Any:
        known = isinstance(argument, torch.Tensor) and id(argument) in self.values
        return self.values[id(argument)][0] if known else argument


@contextmanager
def evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Run with evaluation semantics, then restore every submodule's mode and the random state."""
    modes = [(part, part.training) for part in module.modules()]
    try:
        for part, _ in modes:
            part.training = False
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            yield
    finally:
        for part, mode in modes:
            part.training = mode


def main_output(result: Any) -> torch.Tensor:
    """Return the scores from whatever ``forward`` returns: its logits or its first tensor."""
    if isinstance(result, Mapping):
        result = result.get("logits", list(result.values()))
    if isinstance(result, Sequence) and result:
        result = result[0]
    if not isinstance(result, torch.Tensor) or not result.is_floating_point():
        raise ModelError(
            "The module's forward must return its scores as a float tensor. Pass a module that "
            "stops before any argmax, rounding or conversion."
        )
    return result


def trace(module: torch.nn.Module, batch: torch.Tensor) -> list[Stage]:
    """Cut the pass over ``batch`` wherever all of the computation flows through one tensor."""
    with evaluating(module), tracking(module) as modules, Recorder(batch, modules) as recorder:
        output = main_output(module(batch))
    if id(output) not in recorder.values or output.shape[:1] != (BATCH,):
        raise ModelError(
            "The module's output does not come from its input through torch operations, with "
            "one row of scores per input row. Pass a module whose forward does."
        )
    stages = []
    needed, end = {recorder.values[id(output)][0]}, recorder.values[id(output)][0]
    pending: dict[int, Operation] = {}
    for index, operation in reversed(list(enumerate(recorder.operations))):
        if not any(value.source == index for value in needed):
            continue
        if operation.name in _REFUSED:
            raise ModelError(f"{operation.where} is {_REFUSED[operation.name]}. {WHAT_WORKS}")
        pending = {index: operation, **pending}
        needed = {value for value in needed if value.source != index} | operation.reads
        start = next(iter(needed))
        if len(needed) == 1 and start.shape[:1] == (BATCH,):
            stages.append(Stage(_describe(pending), _function(pending, start, end)))
            pending, end = {}, start
    return stages[::-1]


@contextmanager
def tracking(module: torch.nn.Module) -> Iterator[list[str]]:
    """Keep a stack of the submodules that are running, to name the place of an operation."""
    stack = [f"{type(module).__name__}.forward"]

    def enter(label: str, *_: Any) -> None:
        stack.append(label)

    def leave(*_: Any) -> None:
        stack.pop()

    with ExitStack() as hooks:
        for name, part in module.named_modules():
            if name and not isinstance(part, torch.jit.ScriptModule):
                label = f"layer {name!r} ({type(part).__name__})"
                hooks.enter_context(part.register_forward_pre_hook(partial(enter, label)))
                hooks.enter_context(part.register_forward_hook(leave))
        yield stack


def _describe(operations: dict[int, Operation]) -> str:
    *earlier, last = operations.values()
    if any("Attention" in op.where or "attention" in op.name for op in operations.values()):
        return f"the attention in {last.where}"
    if len(last.reads) > 1 and any("mm" in op.name for op in earlier):
        kind = "gate" if last.name == "mul" else "skip connection"
        return f"the {kind} or parallel branch that joins at {last.name!r} in {last.where}"
    return f"the operation {last.name!r} in {last.where}"


def _function(operations: dict[int, Operation], start: Value, end: Value) -> Function:
    first, *others = operations.values()
    if first.name == "addmm" and not others and not first.arguments[1]:
        bias, rows, weights = first.arguments[0]
        if (
            isinstance(rows, Value)
            and all(isinstance(t, torch.Tensor) for t in (bias, weights))
            and bias.shape == weights.shape[1:]
        ):
            return Dense(_portable(weights).numpy().T, _portable(bias).numpy())
    return partial(_replay, operations, start, end)


def _replay(operations: dict[int, Operation], start: Value, end: Value, rows: Array) -> Array:
    """Run recorded operations on other rows, in float64 on the CPU.

    Shapes were recorded with the operations, so the rows go in batches of the traced size.
    """
    constants = {i: tree_map(_portable, op.arguments) for i, op in operations.items()}
    padded = rows[np.arange(-(-len(rows) // BATCH) * BATCH) % len(rows)]
    results = []
    for chunk in np.split(padded, len(padded) // BATCH):
        known = {(start.source, start.part): torch.from_numpy(chunk).reshape(start.shape)}
        for index, operation in operations.items():
            args, kwargs = tree_map(partial(_look_up, known), constants[index])
            for part, tensor in enumerate(tree_flatten(operation.function(*args, **kwargs))[0]):
                known[index, part] = tensor
        results.append(known[end.source, end.part].reshape(BATCH, -1).double().numpy())
    return np.concatenate(results)[: len(rows)]


def _look_up(known: dict[tuple[int, int], torch.Tensor], argument: Any) -> Any:
    return known[argument.source, argument.part] if isinstance(argument, Value) else argument


def _portable(argument: Any) -> Any:
    if isinstance(argument, torch.Tensor):
        kind = torch.float64 if argument.is_floating_point() else argument.dtype
        return argument.detach().cpu().to(kind, copy=True)
    if isinstance(argument, torch.dtype) and argument.is_floating_point:
        return torch.float64
    return torch.device("cpu") if isinstance(argument, torch.device) else argument
