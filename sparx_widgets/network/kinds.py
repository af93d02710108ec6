"""Tell what kind of object a user passed, without the seconds that importing its library takes."""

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


def sklearn_settings() -> Settings:
    """Return this thread's scikit-learn configuration, to enter on others such as a widget's."""
    sklearn = sys.modules.get("sklearn")
    return partial(sklearn.config_context, **sklearn.get_config()) if sklearn else nullcontext
