"""The errors that users see. Each names the cause and says what would work."""

import difflib
import importlib
import reprlib
from collections.abc import Iterable
from types import ModuleType

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxdict = 12
NOT_FINITE = (
    "The model gives NaN or infinity for some rows. Explaining mixes the values of several rows, "
    "so it must take any such mix. Pass data= that it has answers for."
)


class SparxError(ValueError):
    """Base class of every error about input that cannot be used."""


class ModelError(SparxError):
    """The model cannot be explained truthfully."""


class UnreadableError(ModelError):
    """The model's neurons cannot be reached, so it has reasons and rules, but no graph."""


class DataError(SparxError):
    """A row or table does not fit the model."""


class OptionError(SparxError):
    """An option has a value that it does not accept."""


class LimitError(SparxError):
    """The model or request is larger than the documented limits."""


class FileError(SparxError):
    """A file cannot be written, or is no explanation that this version can read."""


def needs_neurons(note: str, purpose: str) -> UnreadableError:
    """Return the error for a ``purpose`` that needs neurons. The note says why there are none."""
    return UnreadableError(
        f"{note} {purpose} needs a network's neurons. The reasons, rules, what-if and "
        "suggestions do not."
    )


def require(package: str, purpose: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {package}. Run: pip install {package}") from error


def quoted(value: object) -> str:
    """Quote a value for an error message. A table is described, and anything long is cut short."""
    if (shape := getattr(value, "shape", None)) and isinstance(shape, tuple):
        return f"a {type(value).__name__} of shape {tuple(shape)}"
    return _SHORT.repr(value)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote the choices for an error message, and count those that do not fit."""
    every = list(items)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest


def nearest(wrong: object, choices: Iterable[object]) -> str | None:
    """Return the choice that is spelt most like this, whatever the case, if any is close."""
    known = {str(choice).strip().casefold(): str(choice) for choice in choices}
    close = difflib.get_close_matches(str(wrong).strip().casefold(), known, 1)
    return known[close[0]] if close else None


def guess(wrong: object, choices: Iterable[object]) -> str:
    """Return "Did you mean …? " with its space, or nothing."""
    close = nearest(wrong, choices)
    return f"Did you mean {close!r}? " if close and isinstance(wrong, str) else ""


def cause(error: BaseException) -> str:
    """Sum up another library's error in one line."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
