"""Numbers as a reader wants them."""

import numpy as np

MINUS = "−"


def amount(value: float) -> str:
    """Write a strength or score with about three significant digits."""
    size = abs(value)
    if size < 1e-12:
        return "0"
    if not 1e-6 <= size < 1e12:
        text = f"{size:.2g}"
    elif size < 0.00995:
        text = np.format_float_positional(size, 2, fractional=False, trim="-")
    else:
        # A year has no comma.
        comma, digits = (
            "," if size >= 9999.5 else "",
            0 if size >= 99.95 else 1 if size >= 9.995 else 2,
        )
        text = f"{size:{comma}.{digits}f}"
    return MINUS + text if value < 0 else text


def amount_beside(size: float, largest: float) -> str:
    """Write a size with the decimals of the largest in its column, unless nothing would be left."""
    if not 0.01 <= largest < 1e12:
        return amount(size)
    digits = len(amount(largest).partition(".")[2])
    return f"{size:{',' * (largest >= 9999.5)}.{digits}f}" if round(size, digits) else amount(size)


def signed(value: float) -> str:
    """Write a contribution, with its sign."""
    return "+" + amount(value) if value >= 1e-12 else amount(value)


def percent(share: float) -> str:
    """Write a share, never rounding a doubt to 0% or 100%."""
    if 0.995 <= share < 1 - 1e-12:
        return "over 99%"
    return "under 1%" if 1e-12 < share <= 0.005 else f"{max(share, 0):.0%}"


def probability(value: float) -> str:
    """Write a probability, which a network never gives as certain."""
    return percent(min(max(value, 1e-9), 1 - 1e-9))


def points(change: float) -> str:
    """Write the size of a change in probability, in percentage points."""
    size = abs(change) * 100
    return f"{size:.1f}" if size >= 0.095 else amount(size)


def with_sign(value: float, size: str) -> str:
    """Put a value's sign before its size as written."""
    return size if size == "0" else ("+" if value > 0 else MINUS) + size
