"""The result of `Explanation.counterfactuals`."""

from collections.abc import Iterable
from typing import Any


class Suggestions(list[dict[str, Any]]):
    """A list of suggested changes. If it is empty, it tells how near the search came.

    Attributes
    ----------
    text : str
        The goal, and what became of the search.
    nearest : dict or None
        If no change reaches the goal, the one that came nearest, in the form of a suggestion.
    """

    def __init__(
        self, found: Iterable[dict[str, Any]], text: str, nearest: dict[str, Any] | None
    ) -> None:
        super().__init__(found)
        self.text, self.nearest = text, nearest

    def __repr__(self) -> str:
        return super().__repr__() if self else f"[]  # {self.text}"
