"""Train a network towards given logits and under constraints, with Adam (Kingma and Ba, 2015)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import ModelError
from sparx_widgets.methods.repair.constraints import Constraint
from sparx_widgets.methods.repair.rejections import Examples
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.trainable import Trainable
from sparx_widgets.threads import one_thread

_BATCH = 256
_TURN = 25
"""After so many steps, the progress is told."""
_CHECKED = 1024
"""On about so many rows the training is checked."""
_RATES = (0.1, 0.02, 0.003)
"""The learning rates that are tried, as shares of the typical size of each array's weights."""
_NARROW_RATES = (1.0, 0.2)
"""The same where only the weights that leave a word are trained."""
_TRIAL_STEPS = 20
"""How many steps each rate is tried for."""
_ON_LOGITS = 0.01
"""The weight of the logits' own errors, which count where a probability is too near 0 or 1 to."""
_ON_OTHERS = 0.3
"""The weight of another head's squared change, in its standard deviations."""
_USUAL_INPUTS = 0.2, 5.0
"""An input whose largest value lies outside this range counts as unscaled."""


def _raw_logits(network: Trainable, rows: Indices) -> Array:
    with one_thread(), network.running(), np.errstate(all="ignore"):
        parts = np.array_split(rows, len(rows) // _BATCH + 1)
        return np.vstack([network.forward(part)[0] for part in parts]).astype(float)


class _Kept:
    """Another head of the network, with what it gave before the training."""

    def __init__(self, network: Trainable, count: int) -> None:
        self._network, self._before = network, _raw_logits(network, np.arange(count))
        self._spread = self._before.std(0) + 1e-6

    def drift(self, rows: Indices) -> float:
        moves = _raw_logits(self._network, rows) - self._before[rows]
        return float(abs(moves / self._spread).mean())

    def gradients(self, rows: Indices) -> list[Array]:
        with self._network.running():
            raw, backward = self._network.forward(rows)
            return backward(_ON_OTHERS * (raw - self._before[rows]) / self._spread**2 / raw.size)


class Trainer:
    """Holds a network's weights while it learns to give the ``wanted`` logits."""

    def __init__(
        self,
        network: Trainable,
        others: Mapping[str, Trainable],
        head: Head,
        examples: Examples,
        constraints: Sequence[Constraint],
        rng: np.random.Generator,
    ) -> None:
        """``others`` are the network's other heads, which must go on giving what they give."""
        inputs, now, wanted, self._own_inputs = examples
        self._changed = np.flatnonzero((now != wanted).any(1))
        self._network, self._head, self._rng = network, head.plain, rng
        self._checked = np.arange(len(now))[:: len(now) // _CHECKED + 1]
        self._weights = network.weights()
        self._sizes = self._step_sizes(inputs)
        self._others = {name: _Kept(each, len(now)) for name, each in others.items()}
        self._constraints = constraints
        self._scale, self._shift, self._wanted, self._link = self._in_own_terms(head, now, wanted)
        self._link_sign = (
            np.sign(np.diff(self._link(np.array([[-10.0], [10.0]])), axis=0)).item() or 1
        )
        self._spread = self._wanted.std(0) + 1e-12 if head.kind == "regression" else 1.0

    def _step_sizes(self, inputs: Array | list[str]) -> list[Any]:
        """Return the typical size of each array. An unscaled input's weights get their own."""
        typical = [float(np.sqrt(np.mean(np.square(each)))) for each in self._weights]
        sizes: list[Any] = [max(size, 0.1 * float(np.median(typical))) for size in typical]
        if (
            not isinstance(inputs, list)
            and (place := self._first_layer(inputs.shape[1])) is not None
        ):
            largest = abs(inputs).max(0)
            units = np.where(largest > 0, largest / largest.clip(*_USUAL_INPUTS), 1.0)
            units = np.expand_dims(units, 1 - self._network.input_axis)
            sizes[place] = np.sqrt(np.mean(np.square(self._weights[place] * units))) / units
        return sizes

    def _first_layer(self, inputs: int) -> int | None:
        """Return the place of the first matrix that takes this many inputs."""
        shapes, axis = enumerate(each.shape for each in self._weights), self._network.input_axis
        return next((place for place, s in shapes if len(s) == 2 and s[axis] == inputs), None)

    def drifts(self) -> dict[str, float]:
        """Return how far each other head has moved, as a share of its standard deviation."""
        return {name: each.drift(self._checked) for name, each in self._others.items()}

    def _in_own_terms(
        self, head: Head, now: Array, wanted: Array
    ) -> tuple[Array, Array, Array, Callable[[Array], Array]]:
        """Return a scale and a shift for the network's logits, and what those should then be.

        Wrappers may rescale a network's logits, and then calibrate or transform them. That last
        function is returned too.
        """
        if head.calibrated:
            return np.ones(1), np.zeros(1), _unlinked(head, wanted), head.linked
        raw = head.centred(_raw_logits(self._network, self._checked))
        for undo, link in ((head.centred, head.plain), (partial(_unlinked, head), head)):
            if found := _affine(raw, undo(now[self._checked])):
                return *found, undo(wanted), link.linked
        raise ModelError(
            "The model's outputs do not follow from its network's alone, as when a wrapper "
            "overrides predict_proba, so training that network cannot correct them."
        )

    def _scaled(self, raw: Array) -> Array:
        return self._head.centred(raw) * self._scale + self._shift

    def _errors(self, raw: Array, rows: Indices) -> Array:
        """Return the gradient of the loss by the logits: cross-entropy, or a squared error."""
        logits, wanted = self._scaled(raw), self._wanted[rows]
        gaps = (logits - wanted) / self._spread
        if self._head.kind == "regression":
            return gaps
        chances = (self._head(logits) - self._head(wanted))[:, -logits.shape[1] :]
        return chances + _ON_LOGITS * gaps.clip(-3, 3)

    def _measured(self) -> tuple[float, list[Array]]:
        """Return the error of the present weights, and the logits that each constraint checks."""
        with np.errstate(all="ignore"):
            errors = self._errors(_raw_logits(self._network, self._checked), self._checked)
            drifts = sum(_ON_OTHERS * drift**2 for drift in self.drifts().values())
            raws = (_raw_logits(self._network, each.checked) for each in self._constraints)
            logits = [self._link(self._scaled(raw)) for raw in raws]
            return float(np.square(errors).mean()) + drifts, logits

    def _loss(self, error: float, logits: list[Array]) -> float:
        """Add the penalties to what was measured, at the weights that they have now."""
        with np.errstate(all="ignore"):
            pairs = zip(self._constraints, logits, strict=True)
            loss = error + sum(each.penalty(own) for each, own in pairs)
        return loss if np.isfinite(loss) else np.inf

    def train(self, steps: int, *, narrowly: bool) -> Iterator[float]:
        """Take this many steps, and yield the share that is done. The best weights are kept.

        Training ``narrowly`` changes only the weights that leave the inputs of rejected words, if
        there are such. A text without those words then gets exactly what it got.
        """
        start, first, trials = self._weights, self._measured(), []
        parts = narrowly and self._own_weights()
        rows = self._changed if parts and len(self._changed) else np.arange(len(self._wanted))
        descend = partial(
            self._descend, start, parts or dict.fromkeys(range(len(start)), ...), rows
        )
        rates = _NARROW_RATES if parts else _RATES
        for rate in rates:
            for _ in descend(rate, _TRIAL_STEPS):
                yield 0.0
            trials.append(self._measured())
        # A longer run gains from a higher rate than the best of the short ones.
        losses = [self._loss(*each) for each in trials]
        good = [r for r, loss in zip(rates, losses, strict=True) if loss <= 2 * min(losses)]
        for done in descend(good[0], steps // 4 if parts else steps):
            for each in self._constraints:
                each.tighten()
            yield done
        met = all(each.is_met(own) for each, own in zip(self._constraints, first[1], strict=True))
        if not self._loss(*self._measured()) < (self._loss(*first) if met else np.inf):
            self._weights = start
            self._network.set_weights(start)

    def _own_weights(self) -> dict[int, Any]:
        """Return the place of the first layer's matrix, with the index of those weights in it."""
        own, axis = self._own_inputs, self._network.input_axis
        if own is None or (place := self._first_layer(len(own))) is None:
            return {}
        return {place: (*[slice(None)] * axis, np.flatnonzero(own))}

    def _gradients(self, batch: Indices) -> list[Array]:
        drawn = [each.draw(self._rng) for each in self._constraints]
        with self._network.running():
            raw, backward = self._network.forward(np.concatenate([batch, *drawn]))
            own, *extra = np.split(raw, np.cumsum([len(batch), *map(len, drawn)])[:-1])
            slopes: list[Any] = [self._errors(own, batch) / _BATCH]
            for each, rows, part in zip(self._constraints, drawn, extra, strict=True):
                slopes.append(self._link_sign * each.slopes(rows, self._link(self._scaled(part))))
            found = backward(self._head.centred(np.vstack(slopes) / self._spread * self._scale))
        for other in self._others.values():
            found = [a + b for a, b in zip(found, other.gradients(batch), strict=True)]
        return found

    def _descend(
        self, start: list[Array], parts: dict[int, Any], rows: Indices, rate: float, steps: int
    ) -> Iterator[float]:
        """Train some ``parts`` of the weights on some rows: an index for each array's place."""
        network, weights = self._network, [each.copy() for each in start]
        moments = {
            place: np.zeros_like([start[place][index]] * 2) for place, index in parts.items()
        }
        network.set_weights(weights)
        for first in range(0, steps, _TURN):
            # No context may stay open while the caller does something else.
            with one_thread(), np.errstate(all="ignore"):
                for step in range(first + 1, min(first + _TURN, steps) + 1):
                    gradients = self._gradients(rows[self._rng.integers(len(rows), size=_BATCH)])
                    pace = rate * min(step / 10, 1) * (1 - (step - 1) / steps)
                    pace *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
                    for place, index in parts.items():
                        (mean, square), gradient = moments[place], gradients[place][index]
                        mean += 0.1 * (gradient - mean)
                        square += 0.01 * (gradient * gradient - square)
                        weights[place][index] -= (
                            pace * self._sizes[place] * mean / (np.sqrt(square) + 1e-9)
                        )
                    network.set_weights(weights)
            yield step / steps
        self._weights = weights


def _affine(given: Array, wanted: Array) -> tuple[Array, Array] | None:
    """Return the scale and the shift that turn each column of some logits into that of others."""
    if given.shape != wanted.shape:
        return None
    ours, theirs = (each - np.median(each, axis=0) for each in (given, wanted))
    # Far out, a probability that was rounded no longer tells its logit, so a few rows may differ.
    scale = np.median(np.divide(theirs, ours, out=np.ones_like(ours), where=ours != 0), axis=0)
    shift = np.median(wanted - given * scale, axis=0)
    close = abs(given * scale + shift - wanted) <= 0.05 * theirs.std(0) + 1e-6
    return (scale, shift) if close.mean() > 0.8 else None


def _unlinked(head: Head, values: Array) -> Array:
    """Undo a head's calibration or last function, by interpolating within a table of it."""
    grid = np.linspace(-10, 10, 20_001) * (1 if head.calibrated else 4)
    levels, firsts, counts = np.unique(
        head.linked(grid[:, None]), return_index=True, return_counts=True
    )
    # Where the function is flat, the middle of that stretch stands for it. At either end, where
    # the stretch has no middle, a point near its inner edge does.
    lows, highs = grid[firsts], grid[firsts + counts - 1]
    lows, highs = np.maximum(lows, highs[0] - 1), np.minimum(highs, lows[-1] + 1)
    return np.interp(values, levels, (lows + highs) / 2)
