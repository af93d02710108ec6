"""Tell what kind of object a user passed, without the seconds that importing its library takes."""

from typing import Any


def library(value: Any) -> set[str]:
    """Return the packages that define an object's class and its bases."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def is_sklearn(value: Any, *names: str) -> bool:
    """Whether a value is of one of these scikit-learn classes."""
    kinds = type(value).__mro__
    return any(kind.__name__ in names and kind.__module__.startswith("sklearn.") for kind in kinds)
