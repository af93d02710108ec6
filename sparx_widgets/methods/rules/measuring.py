"""Run the model for the search: on mixes of the data, and with a rule's conditions on and off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.inputs.tabular.mixing import mixer_of
from sparx_widgets.inputs.tabular.privacy import FEWEST
from sparx_widgets.inputs.tabular.rows import Reference
from sparx_widgets.inputs.tabular.snapshot import Dataset, Snapshot
from sparx_widgets.inputs.tabular.steps import is_rounder
from sparx_widgets.methods.reasons.rules import Condition, Rule, each_met, switched
from sparx_widgets.methods.rules.bins import Bins
from sparx_widgets.methods.rules.mixes import Mixes
from sparx_widgets.methods.rules.sample import Sample

_SCREENING, _SWITCHED = 2500, 160
"""How many rows go to ranking the columns, and how many have a rule's conditions switched."""
_SCREENING_WORK, _VALUES = 2e11, 2_000_000
"""The most multiplications for that ranking, and the most values that it makes at once."""
_SLIGHT = 0.1
"""A rule must move those who meet it by this share of the spread of the output."""
_NEEDED = 0.4
"""The share of a rule's weight that each of its conditions must be seen to switch."""


class Scorer:
    """One output of a model, with the rows of the data.

    Rules are fitted to its *score*: the log-odds, or a regression's value. Of several classes it is
    the target's logit less a mean of the others'. Unlike the log-odds, that adds its columns up
    whenever the logits do.
    """

    def __init__(
        self, snapshot: Snapshot, data: Dataset, target: int, rng: np.random.Generator
    ) -> None:
        self.snapshot, self.data, self._target, self._rng = snapshot, data, target, rng
        rows = Reference(
            data.encoder, data.codes, data.encoded, "data", data.total, known=data.known
        )
        self._mixes = Mixes(snapshot.predictor, mixer_of(snapshot, rows, data, swap=False))
        self._players, self._head = self._mixes.mixer.players, snapshot.predictor.head
        self._logits, blend = data.logits(snapshot.predictor), np.zeros(snapshot.predictor.n_logits)
        if self._head.kind == "softmax":
            blend = -np.maximum(self._head(self._logits).mean(0), 1e-12)
            blend[target] = 0
            blend /= -blend.sum()
        blend[0 if self._head.kind == "binary" else target] = 1
        self._blend, self.outputs = blend, self._head(self._logits)[:, target]

    def ranked(self, few: int) -> list[int]:
        """Return the features' positions. Of more than a ``few``, the weightiest come first.

        A feature weighs as much as the score moves when it takes another row's value.
        """
        if (count := len(self._players)) <= few:
            return list(self._players)
        affordable = int(_SCREENING_WORK / self.snapshot.predictor.cost / count)
        tries = max(min(12, max(2, affordable)), _SCREENING // count)
        pairs = self._rng.integers(len(self._logits), size=(2, tries, 1, 1)).astype(np.int16)
        alone, batch = np.eye(count + 1, count, dtype=bool), max(1, _VALUES // count**2)
        batches = (pairs[:, at : at + batch] for at in range(0, tries, batch))
        parts = (np.where(alone, second, first) for first, second in batches)
        logits = [self._mixes.logits(each.reshape(-1, count)) for each in parts]
        scores = (np.vstack(logits) @ self._blend).reshape(tries, -1)
        moves = np.nansum((scores[:, :-1] - scores[:, -1:]) ** 2, 0)
        return [self._players[index] for index in np.argsort(-moves, kind="stable")]

    def samples(self, columns: Sequence[Bins], sloped: Sequence[int], *sizes: int) -> list[Sample]:
        """Return samples of rows that each mix two rows of the data.

        On real rows alone, correlated columns would pass for each other.
        """
        slopes, samples = self._slopes(sloped), []
        for size in sizes:
            one, other = self._rng.integers(len(self._logits), size=(2, size, 1))
            first = self._rng.random((size, len(self._players))) < 0.5
            sources = np.where(first, one.astype(np.int16), other.astype(np.int16))
            logits = self._mixes.logits(sources)
            valid = np.isfinite(logits).all(1)
            sources, logits = sources[valid], logits[valid]
            scores = logits @ self._blend, logits, self._head.scales(logits, self._target)[1]
            origins = sources[:, [self._players.index(position) for position in sloped]]
            places = np.array(
                [bins.of_rows[origins[:, i]] for i, bins in enumerate(columns)], np.intp
            )
            own = slopes[origins, np.arange(len(sloped))]
            samples.append(Sample(columns, places.reshape(len(columns), len(logits)), own, *scores))
        return samples

    def _slopes(self, positions: Sequence[int]) -> Array:
        """Return rows × features, standardised: a number itself, or a level's mean score."""
        values, scores = self.data.codes[:, positions].copy(), self._logits @ self._blend
        for index, position in enumerate(positions):
            if self.snapshot.schema.features[position].kind == "category":
                levels = values[:, index].astype(int)
                means = np.bincount(levels, scores) / np.maximum(np.bincount(levels), 1)
                values[:, index] = means[levels]
        known = np.isfinite(values)
        counts = np.maximum(known.sum(0), 1)
        values = np.where(known, values - np.nansum(values, 0) / counts, 0)
        return values / np.maximum(np.sqrt((values**2).sum(0) / counts), 1e-12)

    def measured(
        self, conditions: tuple[Condition, ...], weights: Array, uncertainty: float, fewest: int
    ) -> Rule | None:
        """Return the rule, unless few rows meet it, it hardly moves them, or it fails on them."""
        conditions = tuple(self._settled(conditions, each) for each in conditions)
        data, head, met = self.data, self._head, self._met(conditions)
        rows = np.flatnonzero(met.all(1))
        if min(len(rows), (~met).sum(0).min()) < fewest:
            return None
        outputs = head(self._logits[rows])[:, self._target]
        shares = 1, 1 - uncertainty, 1 + uncertainty
        moves = outputs - np.array(
            [head(self._logits[rows] - s * weights)[:, self._target] for s in shares]
        )
        effect, low, high = moves.mean(1)
        if abs(effect) <= _SLIGHT * self.outputs.std() or not (weight := weights @ self._blend):
            return None
        logits = self._switched(conditions, met, rows)
        if logits.shape[1] < _SWITCHED / 8 or not _follows((logits @ self._blend).mean(1) / weight):
            return None
        means = np.array([head(each).mean(0) for each in logits])
        # The rule's own corner is known for all of its rows, and the others are measured from it.
        means += head(self._logits[rows]).mean(0) - means[-1]
        sampling = 1.96 * moves[0].std() * np.sqrt((1 - len(data.codes) / data.total) / len(rows))
        observed = []
        if data.outcomes is not None and len(rows) >= FEWEST:
            every = data.outcomes[:, self._target]
            observed = [every[rows].mean(), every[rows].std() / np.sqrt(len(rows)), every.mean()]
        return Rule(
            conditions=conditions,
            weights=frozen(weights),
            uncertainty=float(uncertainty),
            cases=len(rows),
            output=float(outputs.mean()),
            effect=float(effect),
            error=float(np.hypot((high - low) / 2, sampling)),
            corners=frozen(means if head.kind == "regression" else means.clip(0, 1)),
            observed=frozen(observed),
        )

    def _met(self, conditions: Sequence[Condition]) -> Mask:
        return each_met(conditions, self.snapshot.schema.features, self.data.codes)

    def _switched(self, conditions: Sequence[Condition], met: Mask, rows: Indices) -> Array:
        """Return combinations × rows × logits. A condition is off with a value that fails it."""
        corners, players, shuffled = (
            np.arange(2 ** len(conditions)),
            self._players,
            self._rng.permutation,
        )
        sources = np.tile(
            np.resize(shuffled(rows), _SWITCHED)[:, None], (len(corners), 1, len(players))
        )
        for bit, condition in enumerate(conditions):
            others = np.resize(shuffled(np.flatnonzero(~met[:, bit])), _SWITCHED)
            sources[corners >> bit & 1 == 0, :, players.index(condition.position)] = others
        logits = self._mixes.logits(sources.reshape(-1, len(players)))
        logits = logits.reshape(len(corners), _SWITCHED, -1)
        return logits[:, np.isfinite(logits).all((0, 2))]

    def _settled(self, conditions: Sequence[Condition], own: Condition) -> Condition:
        """Decide whether a round whole number belongs to the range: "over 55", or "at least 55"."""
        edge = own.low if np.isfinite(own.low) else own.high + 1
        feature = self.snapshot.schema.features[own.position]
        one_sided = np.isfinite(own.low) != np.isfinite(own.high)
        if own.step != 1 or feature.date or not one_sided or not is_rounder(edge, edge + 1):
            return own
        codes, met = self.data.codes[:, own.position], self._met(conditions)
        others = np.delete(met, conditions.index(own), 1).all(1)
        groups = codes < edge, codes == edge, codes > edge, others, ~others
        if not all(group.any() for group in groups):
            return own
        below, at, above, inside, outside = (
            self._rng.choice(np.flatnonzero(g), _SWITCHED // 2) for g in groups
        )
        sources = np.tile(np.r_[inside, outside][:, None], (3, 1, len(self._players)))
        sources[..., self._players.index(own.position)] = np.tile([below, at, above], 2)
        scores = self._mixes.logits(sources.reshape(-1, len(self._players))) @ self._blend
        scores = scores.reshape(3, 2, -1)
        if not np.isfinite(scores).all():
            return own
        before, there, after = (scores[:, 0] - scores[:, 1]).mean(1)
        belongs_below = abs(there - before) < abs(there - after)
        return replace(own, low=own.low + 1, high=own.high + 1) if belongs_below else own


def _follows(scores: Array) -> bool:
    """Whether each condition matters much more where the others hold. Scores are in weights."""
    pairs = (switched(scores, bit) for bit in range(len(scores).bit_length() - 1))
    return all(np.diff(here - elsewhere)[0] >= _NEEDED for here, elsewhere in pairs)
