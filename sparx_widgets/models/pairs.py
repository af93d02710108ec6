"""A pair of texts travels as one text with a separator, and is cut in two for the model."""

from typing import Any

SEPARATOR = "\uffff"
"""Unicode reserves this code for uses like ours, so that no text has it."""
TextOrPair = str | tuple[str, ...]


def is_pair(value: Any) -> bool:
    """Whether this is two texts, in a tuple, a list or a row."""
    flat = isinstance(value, tuple | list) or len(getattr(value, "shape", ())) == 1
    return flat and len(value) == 2 and all(isinstance(each, str) for each in value)


def as_given(text: str) -> TextOrPair:
    """Return a text as it is, and a pair as a tuple."""
    return tuple(text.split(SEPARATOR)) if SEPARATOR in text else text
