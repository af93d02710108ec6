"""Copy a model: so that later training does not change what is explained, or to send it away."""

import copy
import io
import sys
from collections.abc import Iterable
from functools import partial
from types import MethodType
from typing import Any

from sparx_widgets.libraries import library
from sparx_widgets.threads import quiet

Memo = dict[int, Any]
"""As in ``copy.deepcopy``: the copy of each object so far, by the id of the original."""
_MODEL_METHODS = ("forward", "transform", "predict", "encode")


def copied(value: Any, memo: Memo) -> Any:
    """Return a deep copy, which shares only the parts that refuse to be copied, such as a lock."""
    with quiet():
        try:
            return _deep_copy(value, memo)
        except Exception:
            _register_uncopyable(value, memo, set())
        try:
            return _deep_copy(value, memo)
        except Exception:
            return memo.setdefault(id(value), value)


def _deep_copy(value: Any, memo: Memo) -> Any:
    """Copy a value, and update the memo only on success, so that no half-made parts stay in it."""
    trial = dict(memo)
    result = copy.deepcopy(value, trial)
    memo.update(trial)
    return result


def _register_uncopyable(value: Any, memo: Memo, seen: set[int]) -> None:
    """Enter a substitute in the memo for each part that ``deepcopy`` refuses."""
    if id(value) in seen or id(value) in memo:
        return
    seen.add(id(value))
    if "torch" in library(value) and hasattr(value, "grad_fn"):
        # Pruning and weight_norm keep a computed weight, which torch does not copy.
        if not value.is_leaf:
            memo[id(value)] = value.detach().clone()
    elif (parts := _parts(value)) is not None:
        for part in parts:
            _register_uncopyable(part, memo, seen)
    else:
        try:
            copy.deepcopy(value, dict(memo))
        except Exception:
            memo[id(value)] = value


def _parts(value: Any) -> Iterable[Any] | None:
    """Return what a container or a part of a model holds. Other objects are not taken apart."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set):
        return list(value)
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    of_a_model = any(hasattr(value, name) for name in _MODEL_METHODS)
    return list(vars(value).values()) if of_a_model and hasattr(value, "__dict__") else None


def reduced(value: Any) -> tuple[Any, ...] | None:
    """Return how to pickle a torch module that refuses it: a parametrized or a scripted one."""
    if (torch := sys.modules.get("torch")) is None or not isinstance(value, torch.nn.Module):
        return None
    if isinstance(value, torch.jit.ScriptModule):
        with quiet():
            torch.jit.save(value, file := io.BytesIO())
        return _scripted, (file.getvalue(),)
    if torch.nn.utils.parametrize.is_parametrized(value):
        return object.__new__, (type(value),), vars(value)
    return None


def _scripted(content: bytes) -> Any:
    import torch

    with quiet():
        return torch.jit.load(io.BytesIO(content))
