"""Write a category's levels, and find their order from its type or from how they are written."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from sparx_widgets.data.schema import MISSING

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?")
_BELOW = re.compile(r"<|\b(?:under|below|less than|fewer than|up to)\b")
_ABOVE = re.compile(r">|\b(?:over|above|more than)\b")
_FILLERS = re.compile(r"\b(?:or|and|to|more|less|fewer|older|younger|st|nd|rd|th)\b")
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}


def level_text(key: Any) -> str:
    """Write one value of a category."""
    if key is None:
        return MISSING
    if isinstance(key, float):
        return str(int(key)) if key.is_integer() else f"{key:.6g}"
    if isinstance(key, pd.Timestamp):
        return str(key).removesuffix(" 00:00:00")
    return str(key) or "(empty)"


def combination_text(values: Sequence[Any]) -> str:
    """Write the values of several columns as one level."""
    return ", ".join(map(level_text, values))


def level_ranks(levels: Sequence[str], values: pd.Series) -> tuple[int, ...]:
    """Return the place of each level from 0, and −1 for a missing value. Unordered ones have none.

    Levels are ordered if pandas says so, or if each is an amount such as "2–4" or "over 5 years".
    """
    known = [index for index, level in enumerate(levels) if level != MISSING]
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        sizes = [float(values.cat.codes.iloc[index]) for index in known]
    else:
        amounts = [_amount(levels[index]) for index in known]
        units = {amount[1] for amount in amounts if amount} - {""}
        sizes = [amount[0] for amount in amounts if amount] if len(units) < 2 else []
    if len(known) < 2 or len(set(sizes)) < len(known):
        return ()
    places = {
        index: place for place, (_, index) in enumerate(sorted(zip(sizes, known, strict=True)))
    }
    return tuple(places.get(index, -1) for index in range(len(levels)))


def _amount(level: str) -> tuple[float, str] | None:
    """Return a level's first number and its unit, which is days for any span of time."""
    text = level.lower()
    if (number := _NUMBER.search(text)) is None:
        return None
    size = float(number[0].replace(",", ""))
    size += (abs(size) * 1e-6 + 1e-9) * (bool(_ABOVE.search(text)) - bool(_BELOW.search(text)))
    for pattern in (_NUMBER, _BELOW, _ABOVE, _FILLERS):
        text = pattern.sub(" ", text)
    unit = " ".join(dict.fromkeys(word.removesuffix("s") for word in re.findall(r"[^\W\d]+", text)))
    return (size * _DAYS[unit], "day") if unit in _DAYS else (size, unit)
