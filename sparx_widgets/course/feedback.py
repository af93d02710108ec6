"""What a check tells a student, and how it reads their answers."""

import difflib
import reprlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array

Wanted = TypeVar("Wanted")


@dataclass(frozen=True, repr=False)
class Feedback:
    """The result of a check. It is true if the answer is right, and displays as its text."""

    right: bool
    text: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.text


class NotYetError(Exception):
    """An answer is wrong. The message says how, without giving the right one away."""


def expect(condition: object, otherwise: str) -> None:
    """Stop the check with this advice unless the condition holds."""
    if not condition:
        raise NotYetError(otherwise)


def as_explanation(answer: Any, kind: type[Wanted]) -> Wanted:
    """Accept an explanation, or a widget that shows one."""
    found = getattr(answer, "explanation", answer)
    if not isinstance(found, kind):
        raise NotYetError(f"Give a widget or an {kind.__name__}, not {type(answer).__name__}.")
    return found


def as_numbers(answer: Any, count: int = 1) -> Array:
    """Accept ``count`` numbers in any container."""
    wanted = "one number" if count == 1 else f"{count} numbers"
    try:
        numbers = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer, float)
    except (TypeError, ValueError):
        raise NotYetError(f"Give {wanted}, not {reprlib.repr(answer)}.") from None
    expect(numbers.size == count, f"Give {wanted}, not {numbers.size}.")
    expect(np.isfinite(numbers).all(), f"Give {wanted}, not {answer!r}.")
    return numbers.ravel()


def as_name(answer: Any, names: Collection[str]) -> str:
    """Accept one of the names, also as the screen writes it: ``"age = 28"`` or ``"higher age"``."""
    expect(isinstance(answer, str), f"Give a name in quotes, such as {next(iter(names))!r}.")
    given = answer.partition("=")[0].strip().casefold()
    for name in names:
        if name.casefold() in (
            given,
            given.removeprefix("higher "),
            given.removeprefix("argument "),
        ):
            return name
    close = difflib.get_close_matches(given, list(names), 1)
    advice = f"Did you mean {close[0]!r}?" if close else f"One name is {next(iter(names))!r}."
    raise NotYetError(f"Nothing here is called {answer!r}. {advice}")


def as_names(answer: Any, names: Collection[str], most: int, otherwise: str) -> list[str]:
    """Accept one to ``most`` of the names in any container, and drop repeats."""
    several = isinstance(answer, list | tuple | set | pd.Index | pd.Series | np.ndarray)
    expect(several and 0 < len(answer) <= most, otherwise)
    return list(dict.fromkeys(as_name(name, names) for name in answer))


def is_difference(value: float, first: float, second: float) -> bool:
    """Say whether a value is ``first - second``, rounded to whole points before or after."""
    # Python and numpy round a figure such as 0.855 in different ways.
    of_rounded = [each(first, 2) - each(second, 2) for each in (round, np.round)]
    return abs(value - (first - second)) <= 0.005 or bool(np.isclose(value, of_rounded).any())


def expect_difference(value: float, first: float, second: float, otherwise: str) -> None:
    """Accept a difference of probabilities, and name a slip of its sign or unit."""
    if not is_difference(value, first, second):
        reversed_ = is_difference(value, second, first)
        expect(not reversed_, "The sign is reversed: subtract the other way round.")
        expect(abs(value) < 1, "Give a difference of probabilities, such as 0.1 for ten points.")
        raise NotYetError(otherwise)
