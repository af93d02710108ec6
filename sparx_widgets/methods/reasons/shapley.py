"""Estimate Shapley values from walks, until their error is small or the work is too much."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.methods.reasons.walker import walker_of
from sparx_widgets.methods.reasons.walks import (
    draw_walks,
    row_cost,
    stratified,
    walk_cost,
    walk_length,
    walking_precision,
)
from sparx_widgets.network.predictor import Predictor

TOLERANCE, _BIAS = 0.06, 0.03
"""When to stop: the errors as a share of one case's effects, and the bias of their mean sizes."""
_LOCAL_WORK, _GLOBAL_WORK, _FLOW_WORK = 1.2e10, 2.4e10, 1e9
_BATCH, _BATCHES, _MOST_BATCHES = 32, 8, 512
_ROWS, _PAIRS = 512, 8
_MOST_CONTROLS = 64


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
        self.typical, self.order = self.starts.mean(1), np.argsort(self.starts[1], kind="stable")
        self._skipped = self._rows = 0

    def estimate(self, rng: np.random.Generator, *, local: bool) -> Estimate:
        """Estimate the values of the one case, or of a sample of the cases."""
        return self.local(rng) if local else self.overall(rng)

    def local(self, rng: np.random.Generator) -> Estimate:
        """Estimate the values of the one case, in independent batches whose spread is the error."""
        length = walk_length(self.walker, self.mixer, min(100, _LOCAL_WORK / self.cost / 2048))
        affordable = _LOCAL_WORK / walk_cost(self.walker, self.mixer, length)
        size = int(np.clip(affordable / _BATCHES, 2 if self.effort == 1 else 12, _BATCH))
        most = int(np.clip(self.effort * affordable / size, _BATCHES, _MOST_BATCHES))
        change = self.ends[:, 0] - self.typical
        starts, credits = np.empty(0, np.intp), np.empty((2, 0, len(self.mixer.players)))
        count = _BATCHES
        while True:
            more = stratified(self.order, (count - len(starts) // size, size), rng).ravel()
            found = self._credit(np.zeros_like(more), more, length, rng, size)
            starts, credits = np.append(starts, more), np.concatenate([credits, found], axis=1)
            adjusted, inflation = self._controlled(credits, starts)
            batches = adjusted.reshape(2, count, size, adjusted.shape[-1]).mean(2)
            batches = _adding_up(batches, change[:, None], adjusted.var(1, keepdims=True))
            errors = stdtrit(count - 1, 0.975) * batches.std(1, ddof=1) * np.sqrt(inflation / count)
            values = batches.mean(1)
            excess = error_share(errors, values) / TOLERANCE
            if excess <= 1 or count == most:
                return self._estimate(values[:, None], errors, starts[:1] * 0, length, len(starts))
            count = next_count(count, excess, most)

    def overall(self, rng: np.random.Generator) -> Estimate:
        """Estimate the values of a sample of the cases, and the error of their mean sizes.

        Noise makes a size too large on average. Two halves of the walks tell by how much.
        """
        length = walk_length(self.walker, self.mixer, min(32, _GLOBAL_WORK / self.cost / 32768))
        total = len(self.mixer.encoded)
        affordable = _GLOBAL_WORK / walk_cost(self.walker, self.mixer, length)
        count = min(total, int(np.clip(affordable / (8 * _PAIRS), 48, _ROWS)))
        if self.effort > 1:
            count = min(total, max(count, _ROWS // 2))
            affordable = np.clip(2 * _PAIRS * count, affordable, self.effort * affordable)
        cases = stratified(np.argsort(self.ends[1], kind="stable"), (count,), rng)
        changes = self.ends[:, cases] - self.typical[:, None]
        size = int(np.clip(affordable / count / 2, 1, _PAIRS))
        sums, rounds, more = np.zeros((2, 2, count, len(self.mixer.players))), 0, 1
        while True:
            for _ in range(more):
                starts = stratified(self.order, (2, count, size), rng).ravel()
                credits = self._credit(
                    np.tile(np.repeat(cases, size), 2), starts, length, rng, _BATCH
                )
                credits = credits.reshape(2, 2, count, size, credits.shape[-1])
                spread = credits.var((1, 3))[:, None]
                sums += _adding_up(credits.mean(3), changes[:, None], spread)
            rounds += more
            halves = sums / rounds
            values = halves.mean(1)
            sizes = abs(values)
            bias = abs(halves).mean((1, 2)) - sizes.mean(1)
            noise = np.mean((np.diff(halves, axis=1)[:, 0] / 2) ** 2, axis=1) / count
            settled = error_share(bias + np.sqrt(noise), sizes.mean(1)) <= _BIAS
            more = min(
                rounds, int(affordable / (2 * count * size)) - rounds, _MOST_BATCHES - rounds
            )
            if settled or more < 1:
                break
        # Neighbours in the order of the outputs stand for the spread within a stretch.
        spread = (np.diff(sizes, axis=1) ** 2).sum(1) / max(1, 2 * (count - 1)) / count
        variance = spread * (1 - count / total) + noise * count / total
        errors = stdtrit(max(count - 1, 4), 0.975) * np.sqrt(variance) + 1.5 * bias
        return self._estimate(values, errors, cases, length, 2 * size * rounds)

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
        signs = np.ones((len(self.mixer.encoded), values.shape[1]))
        signs[cases] = np.sign(values) if len(signs) > 1 else 1
        starts = stratified(self.order, (len(cases), pairs), rng).ravel()
        walks = draw_walks(
            self.mixer, np.repeat(cases, pairs), starts, estimate.length, rng, self.block
        )
        return self.predictor.network.flows(walks, self.target, signs[walks.cases], self.kind)

    def _credit(
        self, cases: Indices, starts: Indices, length: int, rng: np.random.Generator, batch: int
    ) -> Array:
        walks = draw_walks(self.mixer, cases, starts, length, rng, min(batch, self.block))
        credits, skipped = self.walker.credit(walks, self.target, self.kind)
        self._skipped, self._rows = self._skipped + skipped, self._rows + len(walks.steps) * length
        return credits

    def _controlled(self, credits: Array, starts: Indices) -> tuple[Array, float]:
        """Take out what the luck of the drawn reference rows explains, by regression.

        Return also the factor by which that fit understates the variance that is left.
        """
        rows = self.mixer.reference.encoded
        narrow = rows.shape[1] <= min(_MOST_CONTROLS, len(starts) / 4)
        known = np.vstack([self.starts, rows.T]).T if narrow else self.starts.T
        spread = known.std(0)
        varies = spread > 1e-9 * abs(known).max(0)
        drawn = (known[starts] - known.mean(0))[:, varies] / spread[varies]
        centred = drawn - drawn.mean(0)
        slopes = np.linalg.solve(centred.T @ centred + 8 * np.eye(drawn.shape[1]), centred.T)
        inflation = (len(starts) / (len(starts) - drawn.shape[1])) ** 2
        return credits - drawn @ (slopes @ credits), inflation

    def _estimate(
        self, values: Array, errors: Array, cases: Indices, length: int, pairs: int
    ) -> Estimate:
        skipped = self._skipped / max(self._rows, 1)
        return Estimate(self.typical, values, errors, cases, length, pairs, skipped)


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
