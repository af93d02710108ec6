"""Find the scores among whatever a torch module returns."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils._pytree import tree_flatten

from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import library
from sparx_widgets.neurons.choice import HeadChoice, default_head, unnamed
from sparx_widgets.neurons.readers.torch_trace import DispatchMode


def scores_of(result: Any, module: torch.nn.Module | None, head: str | None) -> torch.Tensor:
    """Return one head of what a forward pass returns. None is the logits, or else the first."""
    found = _tensors(result, module)
    return found[default_head(list(found)) if head is None else head]


def main_output(result: Any) -> torch.Tensor:
    """Return the logits among what a forward pass returns, or else its first tensor of floats."""
    return scores_of(result, None, None)


def heads_of(module: torch.nn.Module, forward: Callable[[], Any], rows: int) -> HeadChoice:
    """Return the heads that a ``forward`` pass on this many ``rows`` gives."""
    found = _tensors(forward(), module)
    names = [name for name, each in found.items() if each.shape[:1] == (rows,)] or [*found][:1]
    default = default_head(names)
    if len(names) == 1:
        return HeadChoice((default,), default)
    with _Weights(module) as weights:
        found = _tensors(forward(), module)
    usual = weights.behind(found[default])
    separate = tuple(name for name in names if weights.behind(found[name]) - usual)
    return HeadChoice(tuple(names), default, separate)


def _tensors(result: Any, module: torch.nn.Module | None) -> dict[str, torch.Tensor]:
    """Return the tensors of floats in a result, each by its name."""
    if "transformers" in library(result):
        if "logits" not in result and "last_hidden_state" in result:
            raise ModelError(
                "The model has no head: it gives hidden states, not scores. Load it as an "
                "AutoModelForSequenceClassification, or pass your own module that adds a head."
            )
        if "start_logits" in result:
            raise ModelError(
                "The model answers questions, with scores for each token. Pass a model that "
                "classifies a text, or your own module that sums those scores up."
            )
        # Beside its logits, such a result has only the states of its layers.
        own = [name for name in result if "logits" in name] or list(result)
        result = {name: result[name] for name in own if isinstance(result[name], torch.Tensor)}
    keras_names = getattr(module, "output_names", None) or ()
    if isinstance(result, list | tuple) and len(set(keras_names)) == len(result):
        result = dict(zip(keras_names, result, strict=True))
    if not (found := dict(_flattened(result, ""))):
        raise ModelError(
            "The module's forward must return its scores as a float tensor, but it returns "
            f"{getattr(result, 'dtype', type(result).__name__)}. Pass a module that stops before "
            "any argmax, rounding or conversion, or that returns the mean of a distribution."
        )
    return found


def _flattened(value: Any, name: str) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        yield from [(name, value)] * value.is_floating_point()
        return
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, SimpleNamespace):
        value = vars(value)
    elif isinstance(value, list | tuple):
        value = {str(i) if name else unnamed(i): part for i, part in enumerate(value)}
    for key, part in value.items() if isinstance(value, Mapping) else ():
        yield from _flattened(part, f"{name}.{key}" if name else str(key))


class _Weights(DispatchMode):
    """Follows which of a module's weights each tensor is computed from."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        # Each tensor is kept beside its weights, so that no other tensor can reuse its id.
        self._known: dict[int, tuple[frozenset[int], Any]] = {
            id(each): (frozenset([id(each)]), each) for each in module.parameters()
        }

    def behind(self, value: Any) -> frozenset[int]:
        """Return the ids of the weights that a tensor is computed from."""
        return self._known.get(id(value), (frozenset(), None))[0]

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        found = frozenset[int]().union(*map(self.behind, tree_flatten((args, kwargs))[0]))
        for each in tree_flatten(result)[0]:
            if isinstance(each, torch.Tensor):
                self._known[id(each)] = found, each
        return result
