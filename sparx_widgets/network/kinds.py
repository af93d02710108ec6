"""Tell what kind of object a user passed, without the seconds that importing its library takes."""

import inspect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

Settings = Callable[[], AbstractContextManager[Any]]


def library(value: Any) -> set[str]:
    """Return the packages that define an object's class and its bases."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def is_sklearn(value: Any, *names: str) -> bool:
    """Whether a value is of one of these scikit-learn classes."""
    kinds = type(value).__mro__
    return any(kind.__name__ in names and kind.__module__.startswith("sklearn.") for kind in kinds)


def is_sparse(value: Any) -> bool:
    """Whether a value is one of scipy's sparse matrices."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def sklearn_settings() -> Settings:
    """Return this thread's scikit-learn configuration, to enter on others such as a widget's."""
    sklearn = sys.modules.get("sklearn")
    return partial(sklearn.config_context, **sklearn.get_config()) if sklearn else nullcontext


def arity_of(network: Any) -> tuple[int, int]:
    """Return the fewest and the most inputs that a network takes."""
    network = getattr(network, "module_", network)
    if "keras" in library(network):
        count = len(getattr(network, "inputs", None) or [None])
        return count, count
    if not inspect.isfunction(getattr(type(network), "forward", None)):
        return 1, 1
    given = inspect.signature(network.forward).parameters.values()
    named = [each for each in given if each.kind <= each.POSITIONAL_OR_KEYWORD]
    any_number = any(each.kind == each.VAR_POSITIONAL for each in given)
    return max(1, sum(p.default is p.empty for p in named)), 99 if any_number else len(named)


def part_names(network: Any) -> dict[int, str]:
    """Return the name of each of a network's modules or layers, by its id."""
    network = getattr(network, "module_", network)
    if "keras" in library(network):
        return {id(layer): layer.name for layer in network._flatten_layers()}
    return {id(part): name for name, part in getattr(network, "named_modules", list)()}
