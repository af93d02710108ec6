"""The graphs that came before an explanation's own, from which its arguments get ids and names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sparx_widgets.results.request import GraphKey


class GivenName(NamedTuple):
    """A name that the user gave to an argument of one graph. An empty one takes a name away."""

    graph: GraphKey
    argument: str
    name: str


@dataclass(frozen=True, eq=False)
class History:
    """A plain value, so that one change to an explanation never affects another."""

    origins: Mapping[GraphKey, GraphKey] = field(default_factory=dict)
    """For each graph after the first, the one whose ids it inherits."""
    names: tuple[GivenName, ...] = ()

    def up_to(self, last: GraphKey) -> list[GraphKey]:
        """Return the graphs so far, given the ``last`` one."""
        return [*self.origins.values(), *self.origins, last]

    def ancestors(self, key: GraphKey) -> Iterator[GraphKey]:
        """Yield a graph, the one that it inherits from, and so on."""
        yield key
        while key in self.origins:
            yield (key := self.origins[key])

    def then(self, last: GraphKey, new: GraphKey, counts: Callable[[GraphKey], bool]) -> "History":
        """Let a ``new`` graph inherit from the last one of its subject, or else from the last.

        The graphs for which ``counts`` is false are forgotten.
        """
        visited = list(filter(counts, self.up_to(last)))
        kept = set(visited)
        origins = {key: origin for key, origin in self.origins.items() if key in kept}
        if visited and new not in kept:
            alike = [key for key in visited if key.subject == new.subject]
            origins[new] = (alike or visited)[-1]
        return replace(self, origins=origins)
