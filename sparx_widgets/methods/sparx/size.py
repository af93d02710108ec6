"""How many arguments each hidden layer gets."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

from sparx_widgets.errors import OptionError
from sparx_widgets.methods.sparx.faithfulness import Faithfulness

READABLE = 8
"""The most arguments per layer that are chosen unasked."""
_FAR = 0.9
Sizes = tuple[int, ...]


def is_count(value: Any, least: int = 1) -> bool:
    """Whether an option is a whole number of at least ``least``."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    return whole and value >= least


def checked_count(option: str, value: Any, most: int) -> int:
    """Return an option that must be a whole number from 1 to ``most``."""
    if not is_count(value) or value > most:
        raise OptionError(f"{option} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)


def requested_sizes(widths: Sizes, clusters: Any, compression: Any = None) -> Sizes | None:
    """Return the sizes that the options ask for, or None if they leave the choice to us."""
    if compression is not None:
        if clusters is not None:
            raise OptionError("Pass either clusters or compression, not both.")
        if not isinstance(compression, numbers.Real) or not 0 <= float(compression) < 1:
            raise OptionError(
                f"compression must be at least 0 and below 1, such as 0.85, not {compression!r}."
            )
        return tuple(max(1, round(width * (1 - float(compression)))) for width in widths)
    if clusters is None:
        return None
    several = isinstance(clusters, Iterable) and not isinstance(clusters, str)
    counts = list(clusters) if several else [clusters]
    if not all(map(is_count, counts)) or (several and len(counts) != len(widths)):
        raise OptionError(
            "clusters must be a whole number of at least 1, or one such number for each of the "
            f"{len(widths)} hidden layer(s), not {clusters!r}."
        )
    counts = counts if several else counts * len(widths)
    return tuple(min(int(count), width) for count, width in zip(counts, widths, strict=True))


def evenly(widths: Sizes, count: int) -> Sizes:
    """Return ``count`` arguments for every layer that has as many neurons."""
    return tuple(min(count, width) for width in widths)


def readable_sizes(widths: Sizes) -> list[Sizes]:
    """Return the sizes to choose from, starting at two arguments: the fewest that can disagree."""
    return list(dict.fromkeys(evenly(widths, count) for count in range(2, READABLE + 1)))


def choose_sizes(widths: Sizes, measured: Callable[[Sizes], Faithfulness]) -> Sizes:
    """Return the smallest faithful size, or else the smallest that is about as good as any."""
    candidates, tried = readable_sizes(widths), {}
    for sizes in candidates:
        tried[sizes] = measured(sizes)
        if tried[sizes].faithful:
            return sizes
        # Far from faithful at half the limit, the largest size tells whether to go on.
        if max(sizes, default=0) == READABLE // 2 and tried[sizes].score < _FAR:
            tried[candidates[-1]] = measured(candidates[-1])
            if tried[candidates[-1]].score < _FAR:
                break
    score = max(result.score for result in tried.values())
    good = {sizes: result for sizes, result in tried.items() if result.score >= score - 0.01}
    explained = max(result.explained for result in good.values())
    return min(sizes for sizes, result in good.items() if result.explained >= explained - 0.02)
