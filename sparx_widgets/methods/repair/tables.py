"""What a table's model would say without a rule or a feature, and the rows to teach that on.

A row is a list of *sources*: for each column, the number of the real row that its value is from.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.labels import pick_labels
from sparx_widgets.data.mixing import mixer_of
from sparx_widgets.data.reference import as_table, read_rows
from sparx_widgets.data.rows import Reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.media.source import Source
from sparx_widgets.methods.repair.rejections import Examples, Rejection
from sparx_widgets.methods.rules.interaction import Interaction
from sparx_widgets.methods.rules.mixes import Mixes, mean_of_copies
from sparx_widgets.methods.subgroups import Subgroups
from sparx_widgets.neurons.head import Head

_DRAWS_FOR_A_RULE = 2
_DRAWS_FOR_A_FEATURE = 8
_CARE = 2
"""The goals by which a repair is judged have this many times the draws of those that it learns."""
_MEASURED = 600
"""On how many rows the effect of a feature is measured."""
_SMALLEST_SUBGROUP = 0.02
_FEWEST_IN_A_SUBGROUP = 20
_SHIFTS = 30
"""The shift that keeps the mean output is found in so many steps."""
_TINY = 1e-30
_EXAMPLES = 10_000
"""How many rows are trained on."""
_FEWEST_EXAMPLES = 1500
_WORK = 1e10
"""A costly network gets fewer, so that a pass over them takes this many multiplications."""


@dataclass(frozen=True, eq=False)
class TableCases:
    """Some rows. Values that are switched come from the rows of the data."""

    snapshot: Snapshot
    mixes: Mixes
    sources: Indices
    """Rows × the columns that the model uses."""

    @classmethod
    def of_data(cls, snapshot: Snapshot) -> "TableCases":
        """Return all the rows of the data that are in use."""
        data = snapshot.data
        assert data is not None
        return cls._of(snapshot.without_case(), data.as_reference)

    @classmethod
    def _of(cls, snapshot: Snapshot, rows: Reference) -> "TableCases":
        assert snapshot.data is not None
        mixes = Mixes(snapshot.predictor, mixer_of(snapshot, rows, snapshot.data, swap=False))
        own = np.repeat(np.arange(len(rows.codes))[:, None], len(mixes.mixer.players), axis=1)
        return cls(snapshot, mixes, own)

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, rows: Indices) -> "TableCases":
        return self._with(self.sources[rows])

    def _with(self, sources: Indices) -> "TableCases":
        return replace(self, sources=sources)

    def of(self, source: Source) -> "TableCases":
        return replace(self, mixes=Mixes(source.reader.read(None).predictor, self.mixes.mixer))

    def as_several(self, rows: Any) -> Any:
        return as_table(self.snapshot.encoder, rows)

    def given(self, rows: Any, labels: Any, what: str) -> tuple["TableCases", np.ndarray | None]:
        read, positions = read_rows(self.snapshot.encoder, rows, what, 0)
        return self._of(self.snapshot, read), pick_labels(labels, rows, positions)

    def keys(self, ignored: Sequence[int] = ()) -> list[Hashable]:
        codes = np.delete(self.mixes.codes(self.sources), list(ignored), axis=1)
        return [row.tobytes() for row in np.nan_to_num(codes, nan=np.inf) + 0.0]

    def inputs(self) -> Array:
        return self.mixes.encoded(self.sources)

    def drawn(self, real: int, mixed: int, rng: np.random.Generator) -> "TableCases":
        """Return real rows, and then some that mix two, since reasons are measured on such."""
        one, other = self.sources[rng.integers(len(self), size=(2, mixed))]
        own = np.resize(rng.permutation(self.sources), (real, one.shape[1]))
        return self._with(np.vstack([own, np.where(rng.random(one.shape) < 0.5, one, other)]))

    def varied(self, position: int, values: Indices) -> "TableCases":
        """Return each row several times in turn, given rows × the sources of a feature's values."""
        sources = np.repeat(self.sources, values.shape[1], axis=0)
        sources[:, self._column(position)] = values.ravel()
        return self._with(sources)

    @property
    def affordable(self) -> int:
        """How many rows a copy is trained on."""
        return int(np.clip(_WORK / self.snapshot.predictor.cost, _FEWEST_EXAMPLES, _EXAMPLES))

    def logits(self) -> Array:
        return self.mixes.logits(self.sources)

    def affected(self, rejection: Rejection) -> Mask:
        rule = rejection.rule
        return self.mixes.meets(rule, self.sources) if rule else np.ones(len(self), bool)

    def forced(self, rejection: Rejection, rng: np.random.Generator) -> "TableCases":
        if (rule := rejection.rule) is None:
            return self
        sources, players = self.sources.copy(), self._interaction(rejection).columns
        meeting = np.flatnonzero(self.mixes.meets(rule, self.mixes.cases))
        sources[:, np.hstack(players)] = self.mixes.cases[rng.choice(meeting, len(self)), :1]
        return self._with(sources)

    def _column(self, position: int) -> int:
        return self.mixes.mixer.players.index(position)

    def moves(self, rejection: Rejection, target: int) -> Array:
        if rejection.rule:
            return self._interaction(rejection).moves(self.sources, target)
        some, head = self.take(np.arange(min(len(self), _MEASURED))), self.mixes.predictor.head
        without = some.without([rejection], np.random.default_rng(0))
        moves = (head(some.logits()) - head(without))[:, target]
        return moves[np.isfinite(moves)]

    def subgroups(self) -> Subgroups:
        fewest = max(_FEWEST_IN_A_SUBGROUP, round(_SMALLEST_SUBGROUP * len(self)))
        return Subgroups(self.snapshot, self.mixes.codes(self.sources), fewest)

    def _interaction(self, rejection: Rejection) -> Interaction:
        assert rejection.rule is not None
        return Interaction(self.mixes, rejection.rule, rejection.beside)

    def without(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Array:
        return self._goals(rejections, np.arange(len(self)), _CARE, rng)

    def _goals(
        self, rejections: Sequence[Rejection], real: Indices, care: int, rng: np.random.Generator
    ) -> Array:
        """Return the logits that the rows should get. ``care`` multiplies the numbers of draws.

        Without a feature, a row gets its mean output over that feature's values. Where the feature
        goes with others, those means are too high or too low. So all are then shifted, until the
        ``real`` rows have the mean output that they had.
        """
        draws, head = care * _DRAWS_FOR_A_RULE, self.mixes.predictor.head
        if all(each.position is None for each in rejections):
            return self._without_rules(rejections, draws, rng)
        variants = self._variants(rejections, care * _DRAWS_FOR_A_FEATURE, rng)
        goals = _averaged(head, variants._without_rules(rejections, 1, rng), len(self))
        now = self.take(real)._without_rules(rejections, draws, rng)
        return goals + _shift(head, goals[real], now)

    def _variants(
        self, rejections: Sequence[Rejection], draws: int, rng: np.random.Generator
    ) -> "TableCases":
        """Return the rows several times over, with other values for the rejected features."""
        sources, every = np.tile(self.sources, (draws, 1, 1)), np.arange(len(self.mixes.cases))
        for position in (each.position for each in rejections if each.position is not None):
            others = self.mixes.spread_over(every, position, len(self), draws, rng)
            sources[..., self._column(position)] = others
        return self._with(sources.reshape(-1, sources.shape[-1]))

    def _without_rules(
        self, rejections: Sequence[Rejection], draws: int, rng: np.random.Generator
    ) -> Array:
        logits = self.logits()
        rules = (self._interaction(each) for each in rejections if each.rule)
        return logits - sum(each.added(self.sources, logits, draws, rng) for each in rules)

    def examples(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Examples:
        count = self.affordable
        parts = [self.drawn(count // 2, count // 2, rng).sources]
        for each in (each for each in rejections if each.rule):
            # Rows that meet a rule, or all but one condition of it, show where it ends.
            plain = self.sources[rng.integers(len(self), size=count // 4)]
            forced = self._with(plain).forced(each, rng).sources
            parts.append(np.where(rng.random(plain.shape) < 0.8, forced, plain))
        order = rng.permutation(sum(map(len, parts)))
        averaged = any(each.position is not None for each in rejections)
        order = order[: len(order) // 2] if averaged else order
        rows = self._with(np.vstack(parts)[order])
        wanted = rows._goals(rejections, np.flatnonzero(order < count // 2), 1, rng)
        if averaged:
            # Each row comes as it is and with other values, which must all get the same answer.
            rows = self._with(np.vstack([rows.sources, rows._variants(rejections, 2, rng).sources]))
            wanted = np.tile(wanted, (3, 1))
        now = rows.logits()
        valid = np.flatnonzero(np.isfinite(now + wanted).all(1))
        return Examples(self.mixes.encoded(rows.sources[valid]), now[valid], wanted[valid])


def _averaged(head: Head, logits: Array, rows: int) -> Array:
    """Return the logits of each row's mean output, given those of several copies of all rows."""
    if head.kind == "regression":
        return mean_of_copies(logits, rows)
    if head.kind == "softmax":
        return np.log(mean_of_copies(head(logits), rows) + _TINY)
    odds = (mean_of_copies(expit(each), rows) + _TINY for each in (logits, -logits))
    return np.log(np.divide(*odds))


def _shift(head: Head, logits: Array, wanted: Array) -> Array:
    """Return what must be added to some logits, to give them the mean output of ``wanted`` ones."""
    known = np.isfinite(logits + wanted).all(1)
    logits, shift = logits[known], np.zeros((1, logits.shape[1]))
    aim = _averaged(head, wanted[known], 1)
    for _ in range(_SHIFTS):
        shift += aim - _averaged(head, logits + shift, 1)
    return shift
