"""Run a torch image classifier once, and cut it into its backbone and its head."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import torch
from torch.utils._pytree import tree_flatten, tree_map

from sparx_widgets import limits
from sparx_widgets.errors import (
    DataError,
    ModelError,
    OptionError,
    SparxError,
    cause,
    guess,
    listing,
)
from sparx_widgets.libraries import library
from sparx_widgets.neurons.readers.base import Ending
from sparx_widgets.neurons.readers.torch_outputs import main_output
from sparx_widgets.neurons.readers.torch_reader import first_weight
from sparx_widgets.neurons.readers.torch_trace import (
    Operation,
    Recorder,
    TracedValue,
    evaluating,
    tracking,
)

_KINDS = {
    "dense": "addmm mm linear",
    "reshape": "view unsafe_view reshape flatten squeeze unsqueeze clone alias detach as_strided",
    "pool": (
        "mean sum amax avg_pool2d adaptive_avg_pool2d max_pool2d max_pool2d_with_indices "
        "adaptive_max_pool2d permute transpose"
    ),
    "unit": "relu leaky_relu hardtanh hardswish gelu silu elu tanh sigmoid softplus to_copy",
    "affine": "add sub mul div batch_norm batch_norm_legit_no_training cudnn_batch_norm",
    "convolution": "convolution",
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_SQUASHES = ("softmax", "log_softmax", "sigmoid")
_SUPPORTED = (
    "After the last convolutional activation, a head may only pool, flatten, and apply dense "
    "layers, BatchNorm and element-wise activations."
)
_TRANSFORMER = (
    "The model is a vision transformer: attention comes between its patches and its scores, so it "
    "has no convolutional filters to group. For the effects of regions, call "
    "explain(model, x, data) with pictures of up to 4,096 values. If the model needs larger ones, "
    "put a torch.nn.Upsample before it."
)
_FIRST = ("convolution", "batch_norm", "group_norm", "pool2d", "upsample")
_LAST = ("addmm", "mm", "linear")


@dataclass(frozen=True)
class HeadStep:
    """One operation of the head, as a function of a batch."""

    kind: str
    """One of dense, convolution, pool, affine, reshape and unit (an activation function)."""
    function: Callable[[torch.Tensor], torch.Tensor]
    bias: torch.Tensor | None = None


@dataclass(frozen=True, eq=False)
class SplitClassifier:
    """One pass of a classifier. It refers to the model's weights, and copies none."""

    activations: torch.Tensor
    """A batch of one: channels × height × width."""
    logits: torch.Tensor
    head: tuple[HeadStep, ...]
    backbone: Callable[[torch.Tensor], torch.Tensor]
    """Gives the activation before its last ReLU, where silent filters still have a gradient."""
    ending: Ending
    """The function after the logits, or "linear" if there is none."""

    def with_both_sides(self) -> Self:
        """Return the classifier whose one logit speaks for a second class, and against a first."""
        head = (*self.head, HeadStep("dense", _both_sides))
        return replace(self, head=head, logits=_both_sides(self.logits[None])[0])


def takes_grey(model: Any) -> bool:
    """Whether a classifier's first convolution takes one channel."""
    if not isinstance(model, torch.nn.Module):
        keras = (
            " A Keras model needs the torch backend: set KERAS_BACKEND=torch, and load it again."
        )
        raise ModelError(
            f"Images are explained for torch modules, not for a {type(model).__name__}."
            + keras * ("keras" in library(model))
        )
    first = next((part for part in model.modules() if isinstance(part, torch.nn.Conv2d)), None)
    return first is not None and first.in_channels == 1


@torch.inference_mode(False)
def split_classifier(model: torch.nn.Module, batch: torch.Tensor, layer: Any) -> SplitClassifier:
    """Cut after ``layer``, a submodule or its name, or after the last convolutional activation."""
    like = first_weight(model, checked=False)
    batch = batch.to(like.device, like.dtype, copy=True)
    marked: list[tuple[TracedValue, torch.Tensor]] = []

    def mark(module: Any, inputs: Any, output: Any) -> None:
        tensor = main_output(output)
        # A later operation may work in place.
        marked[:] = [(recorder.values[id(tensor)][0], tensor.clone())]

    with ExitStack() as stack:
        stack.enter_context(evaluating(model))
        stack.enter_context(torch.autocast(like.device.type, enabled=False))
        recorder = Recorder(batch, stack.enter_context(tracking(model)))
        if layer is not None:
            stack.enter_context(_submodule(model, layer).register_forward_hook(mark))
        try:
            with recorder:
                output = main_output(model(batch))
        except SparxError:
            raise
        except Exception as error:
            raise DataError(
                f"The model cannot run on the shape {tuple(batch.shape)} ({cause(error)})."
            ) from error
    if layer is not None and not (marked and _is_map(marked[0][0])):
        raise OptionError(f"The layer {layer!r} gives no channels × height × width activation.")
    if id(output) not in recorder.values or not torch.isfinite(output).all():
        raise ModelError(
            "The model must return one finite score per class. Pass a trained classifier."
        )

    operations, value = recorder.operations, recorder.values[id(output)][0]
    squash = None
    while value.source >= 0:
        last = operations[value.source]
        if _KIND_OF.get(last.name) != "reshape" and (squash or last.name not in _SQUASHES):
            break
        squash = last.name if last.name in _SQUASHES else squash
        (value,) = last.reads
    if _is_map(value) and output.ndim > 2:
        raise ModelError("The model returns a map, not one score per class. Pass a classifier.")
    head, cut = _head(operations, value, marked[0][0] if marked else None)
    head += (HeadStep("reshape", partial(_reshape, (-1,))),)
    limits.within(math.prod(cut.shape), limits.ACTIVATION, "activations", "Use a smaller image.")
    if (axis := channel_axis(operations, cut)) not in (1, 3):
        raise ModelError(
            f"Nothing tells which axis of the shape {cut.shape} in {operations[cut.source].where} "
            "holds the channels. Pass a convolution or its activation as layer=."
        )
    output = output.reshape(1, -1)
    activations = (
        marked[0][1] if marked else next(t for v, t in recorder.values.values() if v == cut)
    )
    order = (0, 1, 2, 3) if axis == 1 else (0, 3, 1, 2)
    if axis == 3:
        head = (HeadStep("pool", partial(torch.permute, dims=(0, 2, 3, 1))), *head)
    activations = activations.permute(order)
    logits = run_head(head, activations)
    shown = (
        logits
        if squash is None
        else logits.sigmoid()
        if squash == "sigmoid"
        else getattr(logits, squash)(1)
    )
    if not torch.allclose(
        shown, output, atol=float(output.abs().max()) * torch.finfo(like.dtype).eps ** 0.5
    ):
        raise ModelError(f"The head as it was read does not give the model's scores. {_SUPPORTED}")
    last = operations[cut.source]
    before = next(iter(last.reads)) if last.name == "relu" else cut
    return SplitClassifier(
        activations.detach(),
        logits[0],
        head,
        partial(_run_backbone, operations[: before.source + 1], before, order),
        cast(Ending, squash or "linear"),
    )


def run_head(head: tuple[HeadStep, ...], values: torch.Tensor) -> torch.Tensor:
    """Return the logits for a batch of activations."""
    with torch.no_grad():
        for step in head:
            values = step.function(values)
    return values


def _submodule(model: torch.nn.Module, layer: Any) -> torch.nn.Module:
    parts = dict(model.named_modules())
    if isinstance(layer, str) and layer in parts:
        return parts[layer]
    if any(layer is part for part in parts.values()):
        return layer
    raise OptionError(
        f"The model has no layer {layer!r}. {guess(layer, parts)}Its last are "
        f"{listing(list(parts)[-12:])}."
    )


def _is_map(value: TracedValue) -> bool:
    return len(value.shape) == 4 and sum(size > 1 for size in value.shape) > 1


def _head(
    operations: list[Operation], value: TracedValue, cut: TracedValue | None
) -> tuple[tuple[HeadStep, ...], TracedValue]:
    """Walk back from the logits to the cut, or to the first map that no pooling made."""
    steps: list[HeadStep] = []
    while value != cut:
        if value.source < 0:
            raise ModelError(
                f"The model has no convolutional activation before its head. {_SUPPORTED}"
            )
        operation = operations[value.source]
        kind = _KIND_OF.get(operation.name)
        # A map that no layer with weights follows holds the class scores themselves, and so is
        # still part of the head.
        weighed = any(step.kind in ("dense", "convolution") for step in steps)
        if cut is None and weighed and _is_map(value) and kind not in ("pool", "reshape"):
            break
        if kind is None or len(operation.reads) != 1 or value.shape[:1] != (1,):
            if cut is None and _attends_after_its_maps(operations):
                raise ModelError(_TRANSFORMER)
            what = "branches that join" if kind else "an operation"
            later = " Choose a later layer, or leave layer out." if cut else ""
            raise ModelError(
                f"The head has {what}, {operation.name!r}, in {operation.where}. "
                f"{_SUPPORTED}{later}"
            )
        function = (
            partial(_reshape, value.shape[1:]) if kind == "reshape" else partial(_apply, operation)
        )
        bias = operation.arguments[0][0].detach() if operation.name == "addmm" else None
        steps.insert(0, HeadStep(kind, function, bias))
        (value,) = operation.reads
    return tuple(steps), value


def _attends_after_its_maps(operations: list[Operation]) -> bool:
    """Whether attention follows the last convolution, which then only cuts out the patches."""
    last = max((i for i, each in enumerate(operations) if each.name == "convolution"), default=0)
    return any(each.name == "bmm" or "attention" in each.name for each in operations[last:])


def _both_sides(logits: torch.Tensor) -> torch.Tensor:
    return torch.cat([-logits, logits], 1)


def _reshape(shape: tuple[int, ...], values: torch.Tensor) -> torch.Tensor:
    return values.reshape(len(values), *shape)


def _call(operation: Operation, look_up: Callable[[TracedValue], torch.Tensor]) -> list[Any]:
    def argument(each: Any) -> Any:
        if isinstance(each, TracedValue):
            return look_up(each)
        return each.detach() if isinstance(each, torch.Tensor) else each

    args, kwargs = tree_map(argument, operation.arguments)
    return tree_flatten(operation.function(*args, **kwargs))[0]


def _apply(operation: Operation, values: torch.Tensor) -> torch.Tensor:
    return _call(operation, lambda _: values.clone())[0]


def _run_backbone(
    operations: list[Operation], cut: TracedValue, order: tuple[int, ...], batch: torch.Tensor
) -> torch.Tensor:
    known = {(-1, 0): batch}

    def look_up(value: TracedValue) -> torch.Tensor:
        return known[value.source, value.part]

    for index, operation in enumerate(operations):
        known |= {(index, part): result for part, result in enumerate(_call(operation, look_up))}
    return look_up(cut).permute(order)


def channel_axis(operations: Sequence[Operation], value: TracedValue) -> int | None:
    """Follow a value back to an operation that has its channels in a known place."""
    if value.source < 0:
        return None
    operation, rank = operations[value.source], len(value.shape)
    name, arguments = operation.name, operation.arguments[0]
    if any(kind in name for kind in _FIRST):
        return 1
    if name in _LAST or (name == "layer_norm" and len(arguments[1]) == 1):
        return rank - 1
    source = max(operation.reads, key=lambda read: (len(read.shape) == rank, read.source))
    if (axis := channel_axis(operations, source)) is None:
        return None
    if name == "permute":
        return [each % rank for each in arguments[1]].index(axis)
    if name == "transpose":
        one, other = (each % rank for each in arguments[1:3])
        return {one: other, other: one}.get(axis, axis)
    if len(source.shape) == rank and "view" not in name and "reshape" not in name:
        return axis
    # A reshape keeps the channels only if they stay at their end of the shape.
    place = rank - 1 if axis == len(source.shape) - 1 else axis
    return place if place < rank and value.shape[place] == source.shape[axis] else None
