"""Run the model for the search: on mixes of the data, and with a rule's conditions on and off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.data.mixing import mixer_of
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.rounding import beside, on_steps
from sparx_widgets.data.snapshot import Dataset, Snapshot
from sparx_widgets.methods.reasons.rules import Condition, Rule, each_met, switched
from sparx_widgets.methods.rules.bins import Bins, roundest
from sparx_widgets.methods.rules.interaction import Interaction
from sparx_widgets.methods.rules.mixes import Mixes
from sparx_widgets.methods.rules.sample import MixedSample

_SCREENING = 2500
"""How many rows go to ranking the columns."""
_SWITCHED = 160
"""How many rows have a rule's conditions switched."""
_SCREENING_WORK = 2e11
"""The most multiplications for that ranking."""
_VALUES = 2_000_000
"""The most values that it makes at once."""
_SLIGHT = 0.1
"""A rule must move those who meet it by this share of the spread of the output."""
_PAIRED = 6
_TRIED = 9
"""A step is narrowed down on this many values at a time, each in `_PAIRED` pairs of rows."""
_SHARP = 0.7
"""A step is sharp if one gap between those values has this share of the change."""
_SAME_CASES = 0.5
"""The correlation from which two rules count as being about the same cases."""
_NEEDED = 0.4
"""The share of a rule's weight that each of its conditions must be seen to switch."""
Conditions = tuple[Condition, ...]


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
        self._mixes = Mixes(
            snapshot.predictor, mixer_of(snapshot, data.as_reference, data, swap=False)
        )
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

    def samples(
        self, columns: Sequence[Bins], sloped: Sequence[int], *sizes: int
    ) -> list[MixedSample]:
        """Return samples of rows that each mix two rows of the data.

        On real rows alone, correlated columns would pass for each other.
        """
        slopes, samples = self._slopes(sloped), []
        for size in sizes:
            one, other = self._rng.integers(len(self._logits), size=(2, size, 1))
            first = self._rng.integers(2, size=(size, len(self._players)), dtype=bool)
            sources = np.where(first, one.astype(np.int16), other.astype(np.int16))
            logits = self._mixes.logits(sources)
            valid = np.isfinite(logits).all(1)
            sources, logits = sources[valid], logits[valid]
            scores = logits @ self._blend, logits, self._head.scales(logits, self._target)[1]
            origins = sources[:, [self._players.index(position) for position in sloped]]
            places = np.array(
                [bins.of_rows.take(origins[:, i]) for i, bins in enumerate(columns)], np.intp
            )
            own = slopes[origins, np.arange(len(sloped))]
            samples.append(
                MixedSample(columns, places.reshape(len(columns), len(logits)), own, *scores)
            )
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
        counts, values = np.maximum(known.sum(0), 1), np.where(known, values, 0)
        values = (values - values.sum(0) / counts) * known
        return (values / np.maximum(np.sqrt((values**2).sum(0) / counts), 1e-12)).astype(np.float32)

    def astray(self, logits: Array, residuals: Array) -> float:
        """Return how far the worst hundredth of some outputs is from what a fit of logits gives."""
        true, fitted = (self._head(each)[:, self._target] for each in (logits, logits - residuals))
        return float(np.quantile(abs(true - fitted), 0.99) / max(true.std(), 1e-300))

    def confirmed(
        self, conditions: tuple[Condition, ...], weights: Array, uncertainty: float, fewest: int
    ) -> Rule | None:
        """Return the rule without its effect, unless few rows meet it or it fails on them."""
        data, head, met = self.data, self._head, self._met(conditions)
        rows = np.flatnonzero(met.all(1))
        if min(len(rows), (~met).sum(0).min()) < fewest or not (weight := weights @ self._blend):
            return None
        outputs = head(self._logits[rows])
        rough = (outputs - head(self._logits[rows] - weights))[:, self._target].mean()
        if abs(rough) <= _SLIGHT * self.outputs.std():
            return None
        logits = self._switched(conditions, met, rows)
        if logits.shape[1] < _SWITCHED / 8 or not _follows((logits @ self._blend).mean(1) / weight):
            return None
        means = np.array([head(each).mean(0) for each in logits])
        # The rule's own corner is known for all of its rows, and the others are measured from it.
        means += outputs.mean(0) - means[-1]
        observed = []
        if data.outcomes is not None and len(rows) >= FEWEST:
            every = data.outcomes[:, self._target]
            observed = [every[rows].mean(), every[rows].std() / np.sqrt(len(rows)), every.mean()]
        return Rule(
            conditions=conditions,
            weights=frozen(weights),
            uncertainty=float(uncertainty),
            cases=len(rows),
            output=float(outputs[:, self._target].mean()),
            effect=float(rough),
            error=np.nan,
            corners=frozen(means if head.kind == "regression" else means.clip(0, 1)),
            observed=frozen(observed),
        )

    def with_effects(self, rules: Sequence[Rule]) -> list[Rule]:
        """Return the rules with their effects. Of two that a tied column makes alike, one stays."""
        kept = list[Rule]()
        for rule in sorted(rules, key=lambda each: -abs(each.weights @ self._blend)):
            if not any(self._is_twin(rule, other) for other in kept):
                kept.append(rule)
        found = []
        for rule in kept:
            rows = np.flatnonzero(self._met(rule.conditions).all(1))
            interaction = Interaction(self._mixes, rule, [r for r in kept if r is not rule])
            moves = interaction.moves(self._mixes.cases[rows], self._target)
            error = 1.96 * moves.std() / np.sqrt(min(len(moves), len(rows)))
            found.append(replace(rule, effect=float(moves.mean()), error=float(error)))
        return found

    def _is_twin(self, rule: Rule, other: Rule) -> bool:
        ours, theirs = (self._mixes.meets(each, self._mixes.cases) for each in (rule, other))
        if rule.positions == other.positions or np.corrcoef(ours, theirs)[0, 1] < _SAME_CASES:
            return False
        columns = Interaction(self._mixes, other, ()).columns
        return rule.positions <= {self._players[player] for own in columns for player in own}

    def _met(self, conditions: Sequence[Condition]) -> Mask:
        return each_met(conditions, self.snapshot.schema.features, self.data.codes)

    def _switched(self, conditions: Sequence[Condition], met: Mask, rows: Indices) -> Array:
        """Return combinations × rows × logits. A condition is off with a value that fails it."""
        corners = np.arange(2 ** len(conditions))
        players = self._players
        shuffled = self._rng.permutation
        sources = np.tile(
            np.resize(shuffled(rows), _SWITCHED)[:, None], (len(corners), 1, len(players))
        )
        for bit, condition in enumerate(conditions):
            others = np.resize(shuffled(np.flatnonzero(~met[:, bit])), _SWITCHED)
            sources[corners >> bit & 1 == 0, :, players.index(condition.position)] = others
        logits = self._mixes.logits(sources.reshape(-1, len(players)))
        logits = logits.reshape(len(corners), _SWITCHED, -1)
        return logits[:, np.isfinite(logits).all((0, 2))]

    def settled(self, conditions: Sequence[Condition], columns: Sequence[Bins]) -> Conditions:
        """Move each end of a range to where the model jumps, if it has a sharp step near there."""
        found, met = list(conditions), self._met(conditions)
        for index, own in enumerate(conditions):
            (bins,) = (each for each in columns if each.position == own.position)
            others = np.delete(met, index, 1).all(1)
            if bins.edges is None or own.missing or others.all() or not others.any():
                continue
            pairs = [self._rng.choice(np.flatnonzero(m), _PAIRED) for m in (others, ~others)]
            ends = own.low, beside(own.high, 1, own.step)
            low, end = (
                self._step(bins, pairs, each) if np.isfinite(each) else each for each in ends
            )
            if (low, end) != ends and low < end:
                found[index] = bins.range(low, end)
        return tuple(found)

    def _step(self, bins: Bins, pairs: Sequence[Indices], edge: float) -> float:
        """Return the first value beyond a sharp step near an edge, or else that edge.

        ``pairs`` are some rows that meet the rule's other conditions, and some that do not.
        """
        assert bins.edges is not None
        codes = on_steps(self.data.codes[:, bins.position], bins.step)
        # The step is looked for in the two bins on either side of the edge.
        place = int(abs(bins.edges - edge).argmin())
        nearby = np.flatnonzero((abs(bins.of_rows - place - 0.5) < 2) & ~np.isnan(codes))
        values, firsts = np.unique(codes[nearby], return_index=True)
        rows, first, last = nearby[firsts], 0, len(values) - 1
        while last - first > 1:
            tried = np.unique(np.linspace(first, last, _TRIED).round().astype(np.intp))
            sources = np.tile(self._mixes.cases[np.hstack(pairs)], (len(tried), 1, 1))
            sources[..., self._players.index(bins.position)] = rows[tried, None]
            scores = self._mixes.logits(sources.reshape(-1, len(self._players))) @ self._blend
            inside, outside = scores.reshape(len(tried), 2, -1).mean(2).T
            jumps = abs(np.diff(inside - outside))
            if not jumps.max() > _SHARP * jumps.sum():
                return edge
            first, last = tried[jumps.argmax()], tried[jumps.argmax() + 1]
        if first == last or values[first] < edge <= values[last]:
            return edge
        date = self.snapshot.schema.features[bins.position].date
        return roundest(float(values[first]), float(values[last]), date=date)


def _follows(scores: Array) -> bool:
    """Whether each condition matters much more where the others hold. Scores are in weights."""
    pairs = (switched(scores, bit) for bit in range(len(scores).bit_length() - 1))
    return all(np.diff(here - elsewhere)[0] >= _NEEDED for here, elsewhere in pairs)
