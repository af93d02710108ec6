"""Tell what kind of object a user passed, without the seconds that importing its library takes."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

ContextMaker = Callable[[], AbstractContextManager[Any]]
"""Returns a context manager to run something in, such as a library's configuration."""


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


def sklearn_scope() -> ContextMaker:
    """Return a scope that applies this thread's scikit-learn configuration on any other thread."""
    sklearn = sys.modules.get("sklearn")
    return partial(sklearn.config_context, **sklearn.get_config()) if sklearn else nullcontext


def overrides(value: Any, method: str) -> bool:
    """Whether a method of an estimator is the user's own code, rather than a library's."""
    package = str(getattr(getattr(value, method, None), "__module__", "")).partition(".")[0]
    return hasattr(value, method) and package not in ("sklearn", "imblearn", "skorch", "keras")


def has_own_code(step: Any) -> bool:
    """Whether a step of a pipeline, or any step inside it, runs code that is not scikit-learn's."""
    if step is None or isinstance(step, str):
        return False
    if not is_sklearn(step, "BaseEstimator") or not type(step).__module__.startswith("sklearn."):
        return True
    if (function := getattr(step, "func", None)) is not None:
        return not isinstance(function, np.ufunc)
    inner = (getattr(step, name, ()) for name in ("steps", "transformer_list", "transformers_"))
    return any(has_own_code(each[1]) for parts in inner for each in parts)
