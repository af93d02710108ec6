"""Record a torch module's real forward pass and cut it into stages that can be replayed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.neurons.readers.stages import Dense, RowFunction, Stage

BATCH = 127
"""Rows per traced pass. A prime, so that it is not mistaken for the width of a layer."""

_REFUSED = {
    "convolution": "a convolution",
    "embedding": "an embedding",
    "mkldnn_rnn_layer": "a recurrent layer",
}
_TO_PYTHON = ("local_scalar_dense", "is_nonzero", "equal", "allclose")


@dataclass(frozen=True)
class TracedValue:
    """A tensor that depends on the input: result ``part`` of operation ``source``."""

    source: int
    part: int
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Operation:
    function: Any
    arguments: Any
    reads: frozenset[TracedValue]
    where: str

    @property
    def name(self) -> str:
        return str(self.function.overloadpacket.__name__).removeprefix("native_").strip("_")


class DispatchMode(TorchDispatchMode):
    """Sees every operation of a forward pass."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Nothing is compiled here, and the default imports the compiler, which takes a second.
        return False


class Recorder(DispatchMode):
    def __init__(self, batch: torch.Tensor, modules: list[str]) -> None:
        super().__init__()
        self.first = TracedValue(-1, 0, tuple(batch.shape))
        # Each tensor is kept beside its value, so that no other tensor can reuse its id.
        self.values = {id(batch): (self.first, batch)}
        self.operations: list[Operation] = []
        self.modules = modules

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        arguments = tree_map(self._symbol, (args, kwargs or {}))
        result = func(*args, **(kwargs or {}))
        reads = frozenset(a for a in tree_flatten(arguments)[0] if isinstance(a, TracedValue))
        if reads:
            for part, tensor in enumerate(tree_flatten(result)[0]):
                if isinstance(tensor, torch.Tensor):
                    value = TracedValue(len(self.operations), part, tuple(tensor.shape))
                    self.values[id(tensor)] = (value, tensor)
            self.operations.append(Operation(func, arguments, reads, self.modules[-1]))
        return result

    def _symbol(self, argument: Any) -> Any:
        known = isinstance(argument, torch.Tensor) and id(argument) in self.values
        return self.values[id(argument)][0] if known else argument


class _PureRecorder(Recorder):
    """Records a write in place as a new value of every tensor that shares the memory."""

    def __init__(self, batch: torch.Tensor, modules: list[str]) -> None:
        super().__init__(batch, modules)
        self.writes: dict[int, list[tuple[TracedValue, torch.Tensor]]] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = super().__torch_dispatch__(func, types, args, kwargs)
        if func._schema.is_mutable and id(result) in self.values:
            write = self.values[id(result)][0], _places(result)
            self.writes.setdefault(_memory(result), []).append(write)
        return result

    def _symbol(self, argument: Any) -> Any:
        """Return a tensor's value after every write so far, or else a copy of the constant."""
        if not isinstance(argument, torch.Tensor):
            return argument
        known = self.values.get(id(argument))
        current = known[0] if known else argument.detach().clone()
        for written, places in self.writes.get(_memory(argument), []):
            if known is None or written.source > known[0].source:
                _, theirs, ours = np.intersect1d(places, _places(argument), return_indices=True)
                add = partial(self._add, self.operations[written.source].where)
                part = add(torch.ops.aten.take, ours.shape, written, torch.tensor(theirs))
                current = add(torch.ops.aten.put, argument.shape, current, torch.tensor(ours), part)
                self.values[id(argument)] = (current, argument)
        return current

    def _add(self, where: str, function: Any, shape: tuple[int, ...], *args: Any) -> TracedValue:
        reads = frozenset(a for a in args if isinstance(a, TracedValue))
        self.operations.append(Operation(function.default, (args, {}), reads, where))
        return TracedValue(len(self.operations) - 1, 0, tuple(shape))


def _memory(tensor: torch.Tensor) -> int:
    """Return a number that a tensor shares with its views."""
    return tensor.untyped_storage()._cdata if torch._C._has_storage(tensor) else id(tensor)


def _places(tensor: torch.Tensor) -> torch.Tensor:
    """Return where in its memory each of a tensor's elements lies."""
    places = torch.arange(tensor.untyped_storage().nbytes() // tensor.element_size(), device="cpu")
    return places.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


class _Backup(DispatchMode):
    """Saves a copy of each of these tensors just before an operation first writes to it."""

    def __init__(self, tensors: list[torch.Tensor]) -> None:
        super().__init__()
        self.watched = {_memory(tensor) for tensor in tensors}
        self.before: dict[int, tuple[Any, Any]] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for tensor in tree_flatten((args, kwargs))[0] if func._schema.is_mutable else ():
            if isinstance(tensor, torch.Tensor) and _memory(tensor) in self.watched:
                self.watched.remove(_memory(tensor))
                storage = tensor.untyped_storage()
                self.before[_memory(tensor)] = storage, storage.clone()
        return func(*args, **(kwargs or {}))


@contextmanager
def evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Run as after ``module.eval()``, then restore the module and the random state."""
    parts = list(module.modules())
    with ExitStack() as undo, torch.inference_mode(False), torch.no_grad():
        undo.enter_context(torch.random.fork_rng(devices=[]))
        if "torch._dynamo" in sys.modules:
            # A compiled module would otherwise compile the code that records it.
            undo.enter_context(torch.compiler.set_stance("force_eager"))
        for part in parts:
            undo.callback(_restore, part, dict(vars(part)), getattr(part, "training", None))
        _replace([part._buffers for part in parts], torch.clone, undo)
        # A module's own train method may write to its weights, as one that merges adapters does.
        own = any(type(part).train is not torch.nn.Module.train for part in parts)
        aliases = _replace([part._parameters for part in parts if own], _alias, undo)
        backup = _Backup(aliases)
        try:
            # An exported module has no modes.
            with backup, suppress(NotImplementedError):
                module.eval()
        finally:
            for alias in aliases:
                if _memory(alias) in backup.before:
                    alias.data = alias.data.clone()
            for storage, before in backup.before.values():
                storage.copy_(before)
        yield


def _restore(part: torch.nn.Module, attributes: dict[str, Any], training: bool | None) -> None:
    if training is not None:
        part.training = training
    for name in vars(part).keys() - attributes.keys():
        del vars(part)[name]
    vars(part).update(attributes)


def _replace(
    tables: list[Any], make: Callable[[torch.Tensor], torch.Tensor], undo: ExitStack
) -> list[torch.Tensor]:
    """Put a stand-in in the place of each tensor until ``undo`` closes."""
    made: dict[int, torch.Tensor] = {}
    for table in tables:
        for name, tensor in list(table.items()):
            undo.callback(table.__setitem__, name, tensor)
            if tensor is not None:
                if id(tensor) not in made:
                    made[id(tensor)] = make(tensor)
                table[name] = made[id(tensor)]
    return list(made.values())


def _alias(weights: torch.Tensor) -> torch.Tensor:
    """Return a new parameter that shares the memory, or a copy if that cannot be written to."""
    if type(weights) is not torch.nn.Parameter:
        return weights
    values = weights.clone() if weights.is_inference() else weights.detach()
    alias = torch.nn.Parameter(values, weights.requires_grad)
    vars(alias).update(vars(weights))
    return alias


@contextmanager
def plain_attention() -> Iterator[None]:
    """Switch off the fused transformer layers, which hooks and gradients cannot see into."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)


class Trace(NamedTuple):
    """What one forward pass is made of."""

    stages: list[Stage]
    epsilon: float
    """The resolution of the coarsest floats in it."""
    branches: bool
    """Whether it tests the values of its input, and so may treat some rows differently."""
    output_shape: tuple[int, ...]


def trace(
    module: torch.nn.Module,
    forward: Callable[[torch.Tensor], torch.Tensor],
    finish: Callable[[torch.Tensor], Any],
    batch: torch.Tensor,
) -> Trace:
    """Cut the pass over ``batch`` wherever all of the computation flows through one tensor."""
    with evaluating(module), plain_attention(), tracking(module) as modules:
        with (recorder := _PureRecorder(batch, modules)):
            scores = forward(batch)
            modules.append("predict_nonlinearity")
            output = finish(scores)
        modules.pop()
        end = recorder._symbol(output)
    if not isinstance(end, TracedValue) or end.shape[:1] != (BATCH,):
        what = "module" if output is scores else "predict_nonlinearity"
        raise ModelError(
            f"The {what}'s output does not come from its input through torch operations, with "
            f"one row of scores per input row. Pass a {what} whose output does."
        )
    tensors = [tensor for _, tensor in recorder.values.values()]
    floats = {tensor.dtype for tensor in tensors if tensor.is_floating_point()}
    # The pass may branch if it makes a mask or an index from the input, or if it hands a value to
    # Python.
    branches = any(not tensor.is_floating_point() and tensor.numel() for tensor in tensors) or any(
        operation.name in _TO_PYTHON for operation in recorder.operations
    )
    stages, needed, end_shape = [], {end}, end.shape[1:]
    pending: dict[int, Operation] = {}
    for index, operation in reversed(list(enumerate(recorder.operations))):
        if not any(value.source == index for value in needed):
            continue
        if operation.name in _REFUSED:
            raise ModelError(f"{operation.where} is {_REFUSED[operation.name]}.")
        if any(word in str(operation.function) for word in ("quantize", "fq_helper")):
            raise ModelError(f"Cannot explain {operation.where}, which is quantised.")
        pending = {index: operation, **pending}
        needed = {value for value in needed if value.source != index} | operation.reads
        start = next(iter(needed))
        if len(needed) == 1 and start.shape[:1] == (BATCH,):
            stages.append(Stage(_describe(pending), _function(pending, start, end)))
            pending, end = {}, start
    epsilon = max(torch.finfo(dtype).eps for dtype in floats)
    return Trace(stages[::-1], epsilon, branches, end_shape)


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
    if last.name == "put":
        return f"the assignment in place in {last.where}"
    if len(last.reads) > 1 and any("mm" in op.name for op in earlier):
        kind = "gate" if last.name == "mul" else "skip connection"
        return f"the {kind} or parallel branch that joins at {last.name!r} in {last.where}"
    return f"the operation {last.name!r} in {last.where}"


def _function(
    operations: dict[int, Operation], start: TracedValue, end: TracedValue
) -> RowFunction:
    first, *others = operations.values()
    if first.name == "addmm" and not others and not first.arguments[1]:
        bias, rows, weights = first.arguments[0]
        if (
            isinstance(rows, TracedValue)
            and all(isinstance(t, torch.Tensor) for t in (bias, weights))
            and bias.shape == weights.shape[1:]
        ):
            # Weights in single precision stay where they are, since they may be very many.
            single = weights.dtype == torch.float32
            matrix = weights.detach().cpu() if single else _portable(weights)
            return Dense(matrix.numpy().T, _portable(bias).numpy())
    return partial(_replay, operations, start, end)


def _replay(
    operations: dict[int, Operation], start: TracedValue, end: TracedValue, rows: Array
) -> Array:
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
            if operation.function._schema.is_mutable:
                args, kwargs = tree_map(_portable, (args, kwargs))
            for part, tensor in enumerate(tree_flatten(operation.function(*args, **kwargs))[0]):
                known[index, part] = tensor
        results.append(known[end.source, end.part].reshape(BATCH, -1).double().numpy())
    return np.concatenate(results)[: len(rows)]


def _look_up(known: dict[tuple[int, int], torch.Tensor], argument: Any) -> Any:
    return known[argument.source, argument.part] if isinstance(argument, TracedValue) else argument


def _portable(argument: Any) -> Any:
    if isinstance(argument, torch.Tensor):
        kind = torch.float64 if argument.is_floating_point() else argument.dtype
        return argument.detach().cpu().to(kind, copy=True)
    if isinstance(argument, torch.dtype) and argument.is_floating_point:
        return torch.float64
    return torch.device("cpu") if isinstance(argument, torch.device) else argument
