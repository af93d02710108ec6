"""Dates as codes: days since 1970 in the column's time zone, with the time of day as a fraction."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_EPOCH = np.datetime64("1970-01-01", "ms")
_DAY = 86_400_000
"""A day, in milliseconds."""
_FIRST = -719_162
"""The first day of the year 1."""
_LAST = 2_932_896
"""The last day of the year 9999."""


def is_dates(column: pd.Series) -> bool:
    """Whether a column holds dates: as such, or as text like "2024-03-31"."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.kind == "M"
    present = column.dropna()
    if not len(present) or not all(map(_is_date, present)):
        return False
    return not pd.to_datetime(present, format="mixed", errors="coerce", utc=True).isna().any()


def to_days(column: pd.Series, name: str, what: str, like: pd.Series) -> Array:
    """Return the codes of dates, in the time zone of the column ``like``."""
    if column.dtype.kind != "M":
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in column]
        column = pd.Series(cells, dtype=object)
        if not is_dates(column) and column.notna().any():
            wrong = next(v for v in column.dropna() if not is_dates(pd.Series([v], dtype=object)))
            raise DataError(
                f"The column {name!r} of {what} holds {wrong!r}, but the model needs a date "
                "there. Write it as year-month-day, like '2024-03-31'."
            )
        column = pd.to_datetime(column, format="mixed")
    if column.dt.tz is not None:
        zone = getattr(like.dtype, "tz", None) or column.dt.tz
        column = column.dt.tz_convert(zone).dt.tz_localize(None)
    return (column.to_numpy("datetime64[ms]") - _EPOCH) / np.timedelta64(_DAY, "ms")


def from_days(days: Array, like: pd.Series) -> pd.Series:
    """Return dates in the form of a column, of which ``like`` is one value."""
    dates = pd.Series(as_datetimes(days))
    if like.dtype.kind == "M":
        if zone := getattr(like.dtype, "tz", None):
            winter = np.zeros(len(dates), dtype=bool)
            dates = dates.dt.tz_localize(zone, ambiguous=winter, nonexistent="shift_forward")
        return dates.astype(like.dtype)
    example = like.iloc[0]
    if isinstance(example, str):
        written = dates.dt.strftime(f"%Y-%m-%d{example[10:11]}%H:%M:%S.%f").str[: len(example)]
        return written.astype(like.dtype)
    return dates.astype(object) if isinstance(example, datetime.datetime) else dates.dt.date


def as_datetimes(days: Any) -> np.ndarray:
    """Return codes as numpy has dates. A missing one is NaT."""
    return _EPOCH + np.round(np.clip(days, _FIRST, _LAST) * _DAY).astype("timedelta64[ms]")


def date_text(days: float) -> str:
    """Write a date, with its time if it has one."""
    written = np.datetime_as_string(as_datetimes(np.array([days]))[0], "s")
    return str(written).replace("T", " ").removesuffix(":00").removesuffix(" 00:00")


def day_of(value: Any, name: str, like: pd.Series | None = None) -> float:
    """Return the code of one date."""
    column = pd.Series([value], dtype=object)
    return float(to_days(column, name, "the edit", column if like is None else like)[0])


def _is_date(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_ISO.fullmatch(value))
    return isinstance(value, datetime.date | np.datetime64)
