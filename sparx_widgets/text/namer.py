"""Name arguments and groups after the features that drive them, no two alike."""

from collections.abc import Iterable, Sequence
from itertools import count

from sparx_widgets.graph.arguments import Term
from sparx_widgets.text.wording import Wording

_LONG = 44
"""Beyond this many letters, a name keeps to one feature if it can."""


class Namer:
    """Calling it with some drivers, strongest first, gives a new name and the features in it."""

    def __init__(self, say: Wording, taken: Iterable[str] = ()) -> None:
        self._say, self._taken = say, set(taken)

    def __call__(self, drivers: Sequence[Term]) -> tuple[str, tuple[str, ...]]:
        floor = max(0.1 * abs(drivers[0].value), 1e-12) if drivers else 0
        strong = [term for term in drivers if abs(term.value) > floor]
        one, two = strong[:1], strong[:2]
        # What works against an argument must be named sooner than what merely adds to it.
        share = 0.35 if len({term.value > 0 for term in two}) > 1 else 0.6
        both = len(two) > 1 and abs(two[1].value) > share * abs(two[0].value)
        both = both and (two[0].value < 0 < two[1].value or len(self._words(two)) <= _LONG)
        choices = [two if both else one, two, one + strong[2:3], one]
        choices += [strong[:3]] * (len(self._words(strong[:3])) <= _LONG)
        terms = next((each for each in choices if self._words(each) not in self._taken), choices[0])
        first = self._words(terms)
        again = (str(self._say("name.again", name=first, number=n)) for n in count(2))
        name = next(n for n in again if n not in self._taken) if first in self._taken else first
        self._taken |= {name, self._words(terms[::-1])}
        return name, tuple(term.node for term in terms)

    def _words(self, terms: Sequence[Term]) -> str:
        supports, attacks = (
            self._say.listing(
                [self._say("name.term", name=t.phrase) for t in terms if t.value * sign > 0]
            )
            for sign in (1, -1)
        )
        key = "name.mixed" if supports and attacks else "name.for" if supports else "name.against"
        return str(self._say(key if terms else "name.none", supports=supports, attacks=attacks))
