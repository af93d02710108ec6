"""How many arguments each hidden layer gets."""

from collections.abc import Callable, Iterator

from sparx_widgets.methods.sparx.faithfulness import SAME_REASONS, Faithfulness

READABLE = 8
"""The most arguments per layer that are chosen unasked."""
_FAR = 0.9
Sizes = tuple[int, ...]


def evenly(widths: Sizes, count: int) -> Sizes:
    """Return ``count`` arguments for every layer that has as many neurons."""
    return tuple(min(count, width) for width in widths)


def readable_sizes(widths: Sizes) -> list[Sizes]:
    """Return the sizes to choose from, starting at two arguments: the fewest that can disagree."""
    return list(dict.fromkeys(evenly(widths, count) for count in range(2, READABLE + 1)))


def search_sizes(widths: Sizes, measured: Callable[[Sizes], Faithfulness]) -> Iterator[Sizes]:
    """Yield each size once it has been tried, and last the best one.

    That is the smallest faithful size, or else the smallest that is about as good as any.
    """
    candidates, tried = readable_sizes(widths), {}
    for sizes in candidates:
        tried[sizes] = measured(sizes)
        yield sizes
        if tried[sizes].faithful:
            return
        # Far from faithful at half the limit, the largest size tells whether to go on.
        if max(sizes, default=0) == READABLE // 2 and tried[sizes].score < _FAR:
            tried[candidates[-1]] = measured(candidates[-1])
            if tried[candidates[-1]].score < _FAR:
                break
    score = max(result.score for result in tried.values())
    good = {sizes: result for sizes, result in tried.items() if result.score >= score - 0.01}
    explained = max(result.explained for result in good.values())
    good = {sizes: result for sizes, result in good.items() if result.explained >= explained - 0.02}
    closest = max(SAME_REASONS, min(result.reasons or 0 for result in good.values()) + 0.03)
    yield min(sizes for sizes, result in good.items() if (result.reasons or 0) <= closest)
