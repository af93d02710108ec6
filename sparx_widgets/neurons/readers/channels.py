"""Find which axis of an activation holds its channels, from the operations that made it."""

from collections.abc import Sequence

from sparx_widgets.neurons.readers.torch_trace import Operation, Value

_FIRST = ("convolution", "batch_norm", "group_norm", "pool2d", "upsample")
_LAST = ("addmm", "mm", "linear")


def channel_axis(operations: Sequence[Operation], value: Value) -> int | None:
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
