"""How many arguments each hidden layer gets."""

from collections.abc import Callable, Iterator

from sparx_widgets.methods.sparx.faithfulness import SAME_REASONS, Faithfulness

READABLE = 8
"""The most arguments per layer that are chosen unasked."""
_FAR = 0.9
_AS_GOOD = 0.01
Sizes = tuple[int, ...]
"""The arguments of each hidden layer. A deep network's graph may have those of the first alone."""


def evenly(widths: Sizes, count: int) -> Sizes:
    """Return ``count`` arguments for every layer that has as many neurons."""
    return tuple(min(count, width) for width in widths)


def as_clusters(widths: Sizes, sizes: Sizes) -> int | list[int]:
    """Return the value of ``clusters`` that asks for these sizes."""
    count = max(sizes, default=1)
    return count if sizes == evenly(widths, count) else [*sizes, *[0] * (len(widths) - len(sizes))]


def readable_sizes(widths: Sizes) -> list[Sizes]:
    """Return the sizes to choose from, starting at two arguments: the fewest that can disagree."""
    return list(dict.fromkeys(evenly(widths, count) for count in range(2, READABLE + 1)))


def search_sizes(
    widths: Sizes, measured: Callable[[Sizes], Faithfulness], *, fewest: bool
) -> Iterator[Sizes]:
    """Yield each size once it has been tried, and last the best one.

    That is the smallest faithful size, or else the smallest that is about as good as any. With
    ``fewest``, a size that is about as good as the faithful one is taken in its place.
    """
    candidates, tried = readable_sizes(widths), {}
    for sizes in candidates:
        tried[sizes] = measured(sizes)
        yield sizes
        if tried[sizes].faithful:
            if not fewest:
                return
            break
        # Far from faithful at half the limit, the largest size tells whether to go on.
        if max(sizes, default=0) == READABLE // 2 and tried[sizes].score < _FAR:
            tried[candidates[-1]] = measured(candidates[-1])
            if tried[candidates[-1]].score < _FAR:
                break
    if fewest and any(result.follows_target for result in tried.values()):
        tried = {sizes: result for sizes, result in tried.items() if result.follows_target}
    score = max(result.score for result in tried.values())
    good = {sizes: result for sizes, result in tried.items() if result.score >= score - _AS_GOOD}
    explained = max(result.explained for result in good.values())
    good = {sizes: result for sizes, result in good.items() if result.explained >= explained - 0.02}
    closest = max(SAME_REASONS, min(result.reasons or 0 for result in good.values()) + 0.03)
    yield min(sizes for sizes, result in good.items() if (result.reasons or 0) <= closest)
