"""Numbers as a reader wants them."""

import numpy as np

MINUS = "−"
SMALLEST = 1e-6
LARGEST = 1e12
"""Sizes beyond these two are written with an exponent."""
FIVE_DIGITS = 9999.5
"""Numbers get a comma from here on, so that a year has none."""


def amount(value: float) -> str:
    """Write a strength or score with about three significant digits."""
    size = abs(value)
    if size < 1e-12:
        return "0"
    if not SMALLEST <= size < LARGEST:
        text = f"{size:.2g}"
    elif size < 0.00995:
        text = np.format_float_positional(size, 2, fractional=False, trim="-")
    else:
        comma = "," if size >= FIVE_DIGITS else ""
        digits = 0 if size >= 99.95 else 1 if size >= 9.995 else 2
        text = f"{size:{comma}.{digits}f}"
    return MINUS + text if value < 0 else text


def signed(value: float) -> str:
    """Write a contribution, with its sign."""
    return "+" + amount(value) if value >= 1e-12 else amount(value)


def percent(share: float) -> str:
    """Write a share, never rounding a doubt to 0% or 100%."""
    if 0.995 <= share < 1 - 1e-12:
        return "over 99%"
    return "under 1%" if 1e-12 < share <= 0.005 else f"{max(share, 0):.0%}"


def percent_at_least(share: float) -> str:
    """Write a share that is held against a threshold, so that it never seems to have passed it."""
    return percent(np.floor(100 * share + 1e-9) / 100 if share >= 0.01 else share)


def probability(value: float, *, rare: bool = False) -> str:
    """Write a probability, which a network never gives as certain. A ``rare`` event's is finer."""
    doubt = min(value, 1 - value)
    if not rare or doubt >= 0.01:
        return percent(min(max(value, 1e-9), 1 - 1e-9))
    if doubt < 1e-5:
        return "under 0.001%" if value < 0.5 else "over 99.999%"
    return f"{value:.{-1 - int(np.floor(np.log10(doubt)))}%}"


def with_sign(value: float, size: str) -> str:
    """Put a value's sign before its size as written."""
    return size if size == "0" else ("+" if value > 0 else MINUS) + size
