"""Estimate Shapley values from walks, until their error is small or the work is too much."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.methods.reasons.shared_steps import ORDERS, sharing_error, sharing_gaps
from sparx_widgets.methods.reasons.walks import (
    draw_walks,
    row_cost,
    walk_cost,
    walk_length,
    walker_of,
    walking_precision,
)
from sparx_widgets.models.predictor import Predictor
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.sampling import SKEWED, Sampler, chances_by, deviations, skew

TOLERANCE = 0.06
"""The work on one case stops once its errors are this share of its effects."""
_BIAS = 0.03
"""Across all cases, it stops once the bias of the mean sizes is this share of them."""
_LOCAL_WORK = 1.2e10
"""The multiplications for one case: about a second. Counted work repeats, unlike timed work."""
_GLOBAL_WORK = 2.4e10
"""The same for all cases together."""
_FLOW_WORK = 1e9
"""The same for dividing the effects among the neurons."""
_SCREENING_WORK = 8e9
"""The same for the trial walks that find the rows which carry a skewed output."""
_BATCH = 32
"""The most pairs of walks in one batch."""
_BATCHES = 8
"""How many batches run before the error is first looked at."""
_MOST_BATCHES = 512
_IF_SKEWED = 8
"""A skewed output gets this many times as many batches."""
_REPEATS = 8
_SKEWED_CHANCES = 3.5
"""The `skew` of probabilities from which trial walks are worth their time."""
_SKEWED_AMOUNTS = 1.6
"""The same for a regression, whose values have no upper limit."""
_HEAVY_TAILS = 1.2
"""How much wider the error of skewed credits is made, since Student's t assumes light tails."""
_RARE_MIXES = 0.05
"""With skewed credits, all of a minor player's effect may lie in a mix that no walk met. So its
error is at least this share of the largest."""
_ROWS = 512
"""The most rows that stand for all cases."""
_PAIRS = 8
"""The pairs of walks that each of them gets at first."""
_MEAN_PAIRS = 4000
"""The most pairs of walks for the mean values of some cases."""
_MOST_CONTROLS = 64
_RIDGE = 8
"""How many rows' worth of doubt holds back the slope of a control variate."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """Shapley values. Each array's first axis has two scales: the output's and the score's."""

    typical: Array
    """The mean over the reference."""
    values: Array
    """Scales × cases × players. Each case's add up to its difference from `typical`."""
    errors: Array
    """Scales × players: a 95% half-width of one case's values, or of their mean size."""
    cases: Indices
    length: int
    pairs: int
    """How many pairs of walks each case had."""
    skipped: float
    """The share of rows that the model had no answer for."""
    shares: Array
    """How much each of the cases counts in a mean."""
    flows: Array | None = None
    """As `Game.flows` gives them, if the same walks have told them."""

    def opposite(self) -> "Estimate":
        """Return the estimate for the other of two classes."""
        typical = np.array([1, 0]) - self.typical
        return replace(self, typical=typical, values=-self.values, flows=None)


class Game:
    """One output of a model, with the cases and the reference rows of a mixer."""

    def __init__(self, predictor: Predictor, mixer: Mixer, target: int) -> None:
        predictor = predictor.after_preprocessing if mixer.components else predictor
        self.predictor, self.mixer, self.target = predictor, mixer, target
        self.walker = walker = walker_of(predictor, mixer)
        self.cost, self.kind = row_cost(walker, mixer), walking_precision(walker, mixer)
        self.block, self.effort = walker.block, walker.effort
        self.starts, self.ends = (
            predictor.head.scales(rows.logits(predictor), target)
            for rows in (mixer.reference, mixer.cases)
        )
        self.shares = mixer.reference.shares
        self.typical = self.starts @ self.shares
        self._skipped = self._rows = 0

    def stages(self, rng: np.random.Generator, *, local: bool) -> Iterator[tuple[float, Estimate]]:
        """Yield ever closer estimates of one case or a sample, after the share that is done."""
        yield 1.0, self.local(rng) if local else self.overall(rng)

    def local(self, rng: np.random.Generator) -> Estimate:
        """Estimate the values of the one case, in independent batches whose spread is the error."""
        length = walk_length(self.walker, self.mixer, min(100, _LOCAL_WORK / self.cost / 2048))
        cost = walk_cost(self.walker, self.mixer, length)
        affordable = _LOCAL_WORK / cost
        size = int(np.clip(affordable / _BATCHES, 2 if self.effort == 1 else 12, _BATCH))
        change, sampler = self.ends[:, 0] - self.typical, self.sampler(local=True)
        bound = _SKEWED_AMOUNTS if self.predictor.head.kind == "regression" else _SKEWED_CHANCES
        skewed = skew(self._sizes(local=True), self.shares) > bound
        if skewed:
            sampler = self._screened(sampler, int(_SCREENING_WORK / cost), length, rng)
        # A few batches of skewed credits would often look steadier than they are.
        fewest, most = (
            count * (_IF_SKEWED if skewed else 1) for count in (_BATCHES, _MOST_BATCHES)
        )
        most = int(np.clip(self.effort * affordable / size, _BATCHES, most))
        count = min(fewest, most)
        starts, credits = np.empty(0, np.intp), np.empty((2, 0, len(self.mixer.players)))
        while True:
            more = sampler.draw((count - len(starts) // size, size), rng).ravel()
            found = self._credit(np.zeros_like(more), more, length, rng, size)
            starts, credits = np.append(starts, more), np.concatenate([credits, found], axis=1)
            adjusted, inflation = self._controlled(credits, starts, sampler)
            batches = adjusted.reshape(2, count, size, adjusted.shape[-1]).mean(2)
            batches = _adding_up(batches, change[:, None], adjusted.var(1, keepdims=True))
            errors = stdtrit(count - 1, 0.975) * batches.std(1, ddof=1) * np.sqrt(inflation / count)
            errors *= _HEAVY_TAILS if skewed else 1
            values = batches.mean(1)
            excess = error_share(errors, values) / TOLERANCE
            if excess <= 1 or count == most:
                break
            count = next_count(count, excess, most)
        errors = np.hypot(errors, self._subsampling(credits - values[:, None], starts, sampler))
        errors = np.hypot(errors, self._unseen(credits, starts, sampler, size))
        if skewed:
            floor = _RARE_MIXES * errors.max(1, keepdims=True, initial=0)
            errors = np.maximum(errors, floor * credits.any(1))
        if length < len(self.mixer.players):
            sizes = np.sqrt((credits**2 * sampler.weights[starts, None]).mean(1))
            gaps = self._gaps(np.zeros(ORDERS, np.intp), len(starts), length, sampler, rng)
            errors = np.hypot(errors, sharing_error(gaps, sizes))
        return self._estimate(values[:, None], errors, starts[:1] * 0, length, len(starts))

    def overall(self, rng: np.random.Generator) -> Estimate:
        """Estimate the values of a sample of the cases, and the error of their mean sizes.

        Noise makes a size too large on average. Two halves of the walks tell by how much.
        """
        length = walk_length(self.walker, self.mixer, min(32, _GLOBAL_WORK / self.cost / 32768))
        total, sampler = len(self.mixer.encoded), self.sampler(local=False)
        affordable = _GLOBAL_WORK / walk_cost(self.walker, self.mixer, length)
        count = min(total, int(np.clip(affordable / (8 * _PAIRS), 48, _ROWS)))
        if self.effort > 1:
            count = min(total, max(count, _ROWS // 2))
            affordable = np.clip(2 * _PAIRS * count, affordable, self.effort * affordable)
        every = self.mixer.cases.shares
        cases, odds = sampler_of(self.ends, every, deviations(self.ends, every)).distinct(
            count, rng
        )
        shares = every[cases] / odds / (every[cases] / odds).sum()
        changes = self.ends[:, cases] - self.typical[:, None]
        size = int(np.clip(affordable / count / 2, 1, _PAIRS))
        sums, rounds, more = np.zeros((2, 2, count, len(self.mixer.players))), 0, 1
        while True:
            for _ in range(more):
                starts = sampler.draw((2, count, size), rng).ravel()
                credits = self._credit(
                    np.tile(np.repeat(cases, size), 2), starts, length, rng, _BATCH
                )
                credits = credits.reshape(2, 2, count, size, credits.shape[-1])
                credits *= sampler.weights[starts].reshape(2, count, size, 1)
                spread = credits.var((1, 3))[:, None]
                sums += _adding_up(credits.mean(3), changes[:, None], spread)
            rounds += more
            halves = sums / rounds
            values = halves.mean(1)
            sizes = shares @ abs(values)
            bias = shares @ abs(halves).mean(1) - sizes
            noise = shares**2 @ (np.diff(halves, axis=1)[:, 0] / 2) ** 2
            settled = error_share(bias + np.sqrt(noise), sizes) <= _BIAS
            more = min(
                rounds, int(affordable / (2 * count * size)) - rounds, _MOST_BATCHES - rounds
            )
            if settled or more < 1:
                break
        # Neighbours in the order of the outputs stand for the spread within a stratum.
        missed = 1 - odds * self.mixer.cases.picked[cases]
        parts = (shares * np.sqrt(missed))[:, None] * (abs(values) - sizes[:, None])
        spread = (np.diff(parts, axis=1) ** 2).sum(1) * count / max(1, 2 * (count - 1))
        variance = spread + noise * (1 - missed.mean())
        errors = stdtrit(max(count - 1, 4), 0.975) * np.sqrt(variance) + 1.5 * bias
        if length < len(self.mixer.players):
            some = rng.choice(count, ORDERS, p=shares)
            gaps = self._gaps(cases[some], 2 * count * size * rounds, length, sampler, rng)
            errors = np.hypot(errors, sharing_error(gaps * np.sign(values[:, some]), sizes))
        return self._estimate(values, errors, cases, length, 2 * size * rounds, shares)

    def mean(self, gap: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the cases' mean effects on the output, which add up to ``gap``, and errors."""
        length = walk_length(self.walker, self.mixer, min(100, _LOCAL_WORK / self.cost / 2048))
        affordable = _LOCAL_WORK / walk_cost(self.walker, self.mixer, length)
        count = int(np.clip(affordable, _BATCH, _MEAN_PAIRS))
        cases, starts = (
            np.resize(rng.permutation(len(rows)), count)
            for rows in (self.mixer.encoded, self.mixer.origins)
        )
        credits = self._credit(cases, rng.permutation(starts), length, rng, _BATCH)[0]
        values = _adding_up(credits.mean(0), np.asarray(gap), credits.var(0))
        return values, stdtrit(count - 1, 0.975) * credits.std(0, ddof=1) / np.sqrt(count)

    def flows(self, estimate: Estimate, rng: np.random.Generator) -> Array:
        """Return players × neurons: how each effect on the output divides.

        For several cases it is the mean of each one's flows times the sign of its effect.
        """
        cases, values = estimate.cases, estimate.values[0]
        affordable = _FLOW_WORK / (2 * (estimate.length + 1) * self.cost)
        affordable *= 1 if estimate.length == len(self.mixer.players) else 4
        pairs = int(
            np.clip(affordable / len(cases), max(2, 32 // len(cases)), max(8, 256 // len(cases)))
        )
        local = len(self.mixer.encoded) == 1
        signs = np.ones_like(values) if local else np.sign(values)
        signs *= len(cases) * estimate.shares[:, None]
        sampler = self.sampler(local=local)
        starts = sampler.draw((len(cases), pairs), rng).ravel()
        walks = draw_walks(
            self.mixer, np.repeat(cases, pairs), starts, estimate.length, rng, self.block
        )
        factors = np.repeat(signs, 2 * pairs, axis=0) * sampler.weights[walks.starts, None]
        assert self.predictor.neurons is not None
        return self.predictor.neurons.flows(walks, self.target, factors, self.kind)

    def sampler(self, *, local: bool) -> Sampler:
        """Return what draws the reference rows, which favours those that carry a skewed output."""
        return sampler_of(self.starts, self.shares, self._sizes(local=local))

    def _sizes(self, *, local: bool) -> Array:
        """Return how much each reference row matters on each scale, going by its own output."""
        # A probability is at most 1, so beside a likely case no few rows can matter much.
        bounded = local and self.predictor.head.kind != "regression"
        return abs(self.starts - self.ends) if bounded else deviations(self.starts, self.shares)

    def _screened(
        self, sampler: Sampler, most: int, length: int, rng: np.random.Generator
    ) -> Sampler:
        """Set the chances by trial walks, since a row's mixes may carry more than its own output.

        Each row is tried once, as far as ``most`` walks allow. Those whose mixes could reach
        furthest are then tried several times more.
        """
        tried = np.argsort(sampler.weights, kind="stable")[: max(1, most // 2)]
        credits = self._credit(np.zeros_like(tried), tried, length, rng, _BATCH)
        squares = (self.starts - self.ends) ** 2
        squares[:, tried] = abs(credits).sum(2) ** 2
        # A mix that takes every step towards the rare side of the score has about this score.
        side = 1 if self.typical[0] < 0.5 else -1
        reach = side * self.starts[1, tried] + np.maximum(side * credits[1], 0).sum(1)
        reach = squares[0, tried] if self.predictor.head.kind == "regression" else reach
        far = tried[np.argsort(-reach, kind="stable")[: len(tried) // _REPEATS + 1]]
        again = np.tile(far, _REPEATS)
        credits = self._credit(np.zeros_like(again), again, length, rng, _BATCH)
        more = (abs(credits).sum(2) ** 2).reshape(2, _REPEATS, -1).sum(1)
        squares[:, far] = (squares[:, far] + more) / (_REPEATS + 1)
        chances = chances_by(np.sqrt(squares), self.shares)
        return replace(sampler, chances=(sampler.chances + 3 * chances) / 4)

    def _subsampling(self, spreads: Array, starts: Indices, sampler: Sampler) -> Array:
        """Return the 95% error that comes from having only some rows of a long reference."""
        missed = 1 - self.mixer.reference.picked[starts]
        return 1.96 * np.sqrt(
            missed * self.shares[starts] * sampler.weights[starts] @ spreads**2 / len(starts)
        )

    def _unseen(self, credits: Array, starts: Indices, sampler: Sampler, size: int) -> Array:
        """Return the 95% error that comes from rare rows, if no walk has started from one.

        The output of every reference row is known, so we can tell how much the means of batches of
        this ``size`` should vary. What they lack of that belongs to rows that were missed. It may
        be any player's, as far as that player's credits vary like the outputs.
        """
        weighted = (self.starts - self.typical[:, None]) * sampler.weights
        means = weighted[:, starts].reshape(2, -1, size).mean(2)
        missing = np.maximum(sampler.variance(weighted, size) - means.var(1, ddof=1), 0)
        shares = credits.std(1) / np.maximum(self.starts[:, starts].std(1, keepdims=True), 1e-300)
        return 1.96 * np.sqrt(missing / means.shape[1])[:, None] * np.minimum(shares, 1)

    def _gaps(
        self, cases: Indices, pairs: int, length: int, sampler: Sampler, rng: np.random.Generator
    ) -> Array:
        """Return the `sharing_gaps` of some cases, after so many ``pairs`` of walks."""

        def credit(walks: Walks) -> Array:
            return self.walker.credit(walks, self.target, self.kind)[0]

        return sharing_gaps(credit, self.mixer, sampler, cases, pairs, length, rng)

    def _credit(
        self, cases: Indices, starts: Indices, length: int, rng: np.random.Generator, batch: int
    ) -> Array:
        walks = draw_walks(self.mixer, cases, starts, length, rng, min(batch, self.block))
        credits, skipped = self.walker.credit(walks, self.target, self.kind)
        self._skipped, self._rows = self._skipped + skipped, self._rows + len(walks.steps) * length
        return credits

    def _controlled(self, credits: Array, starts: Indices, sampler: Sampler) -> tuple[Array, float]:
        """Weigh the credits, and let control variates remove the noise from the choice of rows.

        The controls are what is known of every reference row: its inputs if they are few, and then
        its outputs. Return also the factor by which their fit understates the remaining variance.
        """
        rows, shares, weights = self.mixer.reference.encoded, self.shares, sampler.weights
        controls = [_standardised(self.starts.T, shares)[starts]]
        if rows.shape[1] <= min(_MOST_CONTROLS, len(starts) / 4):
            cache = self.mixer.reference.cache
            if cache.standardised is None:
                cache.standardised = _standardised(rows, shares)
            controls.insert(0, cache.standardised[starts])
        drawn = np.hstack(controls)
        if sampler.chances is not shares:
            drawn = drawn * weights[starts, None]
            drawn /= np.maximum(np.sqrt((drawn**2).mean(0)), 1e-3)
        if (uneven := np.sqrt(max(float(shares @ weights) - 1, 0))) > 1e-6:
            drawn = np.c_[(weights[starts] - 1) / uneven, drawn]
        # On the rows that were drawn, an output may follow one input alone, while rare rows show
        # that it does not. So the outputs count only with what the inputs leave of them.
        inputs, outputs = np.hsplit(drawn, [drawn.shape[1] - controls[-1].shape[1]])
        fit = _ridge(inputs)
        outputs = outputs - inputs @ (fit @ outputs)
        credits = credits * weights[starts, None]
        credits = credits - inputs @ (fit @ credits)
        inflation = (len(starts) / (len(starts) - drawn.shape[1])) ** 2
        return credits - outputs @ (_ridge(outputs) @ credits), inflation

    def _estimate(
        self,
        values: Array,
        errors: Array,
        cases: Indices,
        length: int,
        pairs: int,
        shares: Array | None = None,
    ) -> Estimate:
        skipped = self._skipped / max(self._rows, 1)
        shares = np.ones(1) if shares is None else shares
        return Estimate(self.typical, values, errors, cases, length, pairs, skipped, shares)


def _standardised(columns: Array, shares: Array) -> Array:
    """Return the columns that vary, with a mean of 0 and a variance of 1."""
    centred = columns - shares @ columns
    spreads = np.sqrt(shares @ centred**2)
    varies = spreads > 1e-9 * abs(columns).max(0)
    return centred[:, varies] / spreads[varies]


def _ridge(controls: Array) -> Array:
    """Return the matrix that turns values for some rows into their slopes by the controls."""
    centred = controls - controls.mean(0)
    return np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(controls.shape[1]), centred.T)


def sampler_of(outputs: Array, shares: Array, sizes: Array) -> Sampler:
    """Return what draws rows with these outputs on both scales, which matter by these sizes."""
    chances = chances_by(sizes, shares) if skew(sizes, shares) > SKEWED else shares
    return Sampler(np.argsort(outputs[1], kind="stable"), shares, chances)


def _adding_up(values: Array, totals: Array, variances: Array) -> Array:
    """Spread what the values miss of their totals over the players, most on the least certain."""
    weights = variances + 1e-12 * values**2
    weights = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    return values + (totals - values.sum(-1))[..., None] * weights


def next_count(count: int, excess: float, most: int) -> int:
    """Return how many samples to go on to, when the error is ``excess`` times the tolerance."""
    return min(most, math.ceil(count * min(1.2 * excess**2, 4)))


def error_share(errors: Array, values: Array) -> float:
    """Return the errors' norm as a share of the values', on the scale where that is larger."""
    norms = np.linalg.norm(values, axis=-1)
    return float(np.max(np.linalg.norm(errors, axis=-1) / np.maximum(norms, 1e-12)))
