"""What a table's model would say without a rule or a feature, and the rows to teach that on.

A row is a list of *sources*: for each column, the number of the real row that its value is from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.inputs.source import Source
from sparx_widgets.inputs.tabular.labels import pick_labels
from sparx_widgets.inputs.tabular.mixing import mixer_of
from sparx_widgets.inputs.tabular.reference import read_rows
from sparx_widgets.inputs.tabular.rows import Reference
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition, Rule, each_met
from sparx_widgets.methods.repair.rejections import Examples, Rejection
from sparx_widgets.methods.rules.mixes import Mixes

_DRAWS_FOR_A_RULE, _DRAWS_FOR_A_FEATURE = 4, 8
_EXAMPLES, _FEWEST_EXAMPLES, _WORK = 10_000, 1500, 1e10
"""How many rows are trained on. A costly network gets fewer, by its multiplications."""


@dataclass(frozen=True, eq=False)
class TableCases:
    """Some rows. Values that are switched come from the rows of the data."""

    source: Source
    snapshot: Snapshot
    mixes: Mixes
    sources: Indices
    """Rows × the columns that the model uses."""

    @classmethod
    def of_data(cls, source: Source, snapshot: Snapshot) -> "TableCases":
        """Return all the rows of the data that are in use."""
        data = snapshot.data
        assert data is not None
        rows = Reference(
            data.encoder, data.codes, data.encoded, "data", data.total, known=data.known
        )
        return cls._of(source, snapshot.without_case(), rows)

    @classmethod
    def _of(cls, source: Source, snapshot: Snapshot, rows: Reference) -> "TableCases":
        assert snapshot.data is not None
        mixes = Mixes(snapshot.predictor, mixer_of(snapshot, rows, snapshot.data, swap=False))
        own = np.repeat(np.arange(len(rows.codes))[:, None], len(mixes.mixer.players), axis=1)
        return cls(source, snapshot, mixes, own)

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, rows: Indices) -> "TableCases":
        return self._with(self.sources[rows])

    def _with(self, sources: Indices) -> "TableCases":
        return replace(self, sources=sources)

    def of(self, source: Source) -> "TableCases":
        return replace(self, mixes=Mixes(source.reader.read(None).predictor, self.mixes.mixer))

    def given(self, rows: Any, labels: Any) -> tuple["TableCases", np.ndarray | None]:
        rows = self.source.reader.rows(rows, "rows")
        read, positions = read_rows(self.snapshot.encoder, rows, "rows", 0)
        return self._of(self.source, self.snapshot, read), pick_labels(labels, rows, positions)

    def logits(self) -> Array:
        return self.mixes.logits(self.sources)

    def affected(self, rejection: Rejection) -> Mask:
        return self._meets(rejection.rule) if rejection.rule else np.ones(len(self), bool)

    def _meets(self, rule: Rule) -> Mask:
        features = self.snapshot.schema.features
        met: Any = each_met(rule.conditions, features, self.mixes.codes(self.sources)).all(1)
        return np.asarray(met)

    def forced(self, rejection: Rejection, rng: np.random.Generator) -> "TableCases":
        if (rule := rejection.rule) is None:
            return self
        sources, columns = self.sources.copy(), [self._column(c.position) for c in rule.conditions]
        sources[:, columns] = self._drawn(self._in_data(rule).all(1), len(self), rng)[:, None]
        return self._with(sources)

    def _column(self, position: int) -> int:
        return self.mixes.mixer.players.index(position)

    def _in_data(self, rule: Rule) -> Mask:
        """Return the rows of the data × the rule's conditions."""
        return each_met(rule.conditions, self.snapshot.schema.features, self.mixes.mixer.codes)

    def _drawn(self, among: Any, count: int, rng: np.random.Generator) -> Indices:
        return self.mixes.first_case + rng.choice(np.flatnonzero(among), count)

    def without(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Array:
        variants = self._variants(rejections, rng)
        return _mean(variants._without_rules(rejections, rng), len(self))

    def _variants(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> "TableCases":
        """Return the rows several times over, with other values for the rejected features.

        Each row gets low and high values alike, so that its mean over them has little noise.
        """
        if not (positions := [each.position for each in rejections if each.position is not None]):
            return self
        count, data = _DRAWS_FOR_A_FEATURE, self.mixes.mixer.codes
        sources = np.tile(self.sources, (count, 1, 1))
        for position in positions:
            bands = rng.permuted(np.tile(np.arange(count)[:, None], len(self)), axis=0)
            ranks = ((bands + rng.random(bands.shape)) / count * len(data)).astype(np.intp)
            order = np.argsort(data[:, position], kind="stable")
            sources[..., self._column(position)] = self.mixes.first_case + order[ranks]
        return self._with(sources.reshape(-1, sources.shape[-1]))

    def _without_rules(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Array:
        logits = self.logits()
        for each in rejections:
            if each.rule and len(rows := np.flatnonzero(self._meets(each.rule))):
                logits[rows] -= self.take(rows)._term(each.rule, each.beside, rng)
        return logits

    def _term(self, rule: Rule, beside: Sequence[Rule], rng: np.random.Generator) -> Array:
        """Return what a rule adds to the logits of each of these rows, which all meet it.

        That is how far a row's logits are from the sum of what each condition does alone. Unlike
        the rule's one weight, it follows the model from row to row.
        """
        met, count = self._in_data(rule), len(rule.conditions)
        # All conditions are on, then each one alone, and then none.
        on = np.vstack([np.ones(count), np.eye(count), np.zeros(count)]).astype(bool)
        signs = np.array([1, *[-1] * count, count - 1])
        sources = np.tile(self.sources, (len(on), _DRAWS_FOR_A_RULE, 1))
        for index, condition in enumerate(rule.conditions):
            others = self._drawn(self._clearly_off(condition, met[:, index]), sources.shape[1], rng)
            sources[~on[:, index], :, self._column(condition.position)] = others
        switched = self._with(sources.reshape(-1, sources.shape[-1]))
        logits = switched.logits()
        for other in beside:
            logits -= switched._meets(other)[:, None] * other.weights
        terms = _mean(
            np.tensordot(signs, logits.reshape(len(on), -1, logits.shape[1]), 1), len(self)
        )
        # Where the preprocessing refuses every switched row, the rule's weight stands in.
        return np.where(np.isnan(terms), rule.weights, terms)

    def _clearly_off(self, condition: Condition, met: Mask) -> Mask:
        """Return the rows of the data that fail a condition, less the half nearer its edge.

        A network's edges are soft, so a value just beyond one would switch a rule only half off.
        """
        values = self.mixes.mixer.codes[:, condition.position]
        distances = np.fmax(condition.low - values, values - condition.high)
        if condition.levels or not np.isfinite(own := distances[~met]).any():
            return ~met
        return ~met & ~(distances < np.nanmedian(own))

    def examples(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Examples:
        """Half are real rows. The others mix two, since reasons and rules are measured on such."""
        count = int(np.clip(_WORK / self.snapshot.predictor.cost, _FEWEST_EXAMPLES, _EXAMPLES))
        one, other = self.sources[rng.integers(len(self), size=(2, count // 2))]
        parts = [
            np.resize(rng.permutation(self.sources), one.shape),
            np.where(rng.random(one.shape) < 0.5, one, other),
        ]
        for each in (each for each in rejections if each.rule):
            # Rows that meet a rule, or all but one condition of it, show where it ends.
            plain = self.sources[rng.integers(len(self), size=count // 4)]
            forced = self._with(plain).forced(each, rng).sources
            parts.append(np.where(rng.random(plain.shape) < 0.8, forced, plain))
        rows = self._with(rng.permutation(np.vstack(parts)))
        averaged = any(each.position is not None for each in rejections)
        rows = rows.take(np.arange(len(rows) // 2)) if averaged else rows
        variants = rows._variants(rejections, rng)
        wanted = _mean(variants._without_rules(rejections, rng), len(rows))
        if averaged:
            # Each row comes as it is and with other values, which must all get the same answer.
            rows = self._with(np.vstack([rows.sources, variants.sources[: 2 * len(rows)]]))
            wanted = np.tile(wanted, (3, 1))
        now = rows.logits()
        valid = np.flatnonzero(np.isfinite(now + wanted).all(1))
        return Examples(self.mixes.rows(rows.sources[valid]).encoded, now[valid], wanted[valid])


def _mean(values: Array, rows: int) -> Array:
    """Return each row's mean over several copies of all rows, less those that were refused."""
    values = values.reshape(-1, rows, values.shape[-1])
    counts = np.isfinite(values).sum(0)
    return np.nansum(values, 0) / np.where(counts, counts, np.nan)
