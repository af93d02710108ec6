"""A network of any architecture, known only by running it and watching one layer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.errors import NOT_FINITE, ModelError
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network, needs_mlp
from sparx_widgets.neurons.recording import Pass, Recording
from sparx_widgets.neurons.walks import Walks

_OWN_STEPS = 100
"""Up to this many players, each gets a step of its own in a walk."""
Weigh = Callable[[Array], Array]
"""A function from the logits of walks × rows to the weight of each logit in each step."""
ToTexts = Callable[[Array], list[str]]
"""A function from rows of numbers to the texts that they stand for."""


class Runner(Protocol):
    """Runs the user's network on flat rows, and watches one layer."""

    @property
    def layer(self) -> str:
        """The name of that layer."""

    def run(
        self, rows: Array, neurons: Mask | None = None, at: Array | float = 0
    ) -> tuple[Array, Array]:
        """Return the layer and the logits. Each row may have some neurons held at a value."""

    def divide(self, walks: Array, weigh: Weigh, *, inputs: bool = False) -> tuple[Array, Array]:
        """Return the logits of walks × rows, and each neuron's or input's share of each step.

        A share is the change, times the mean gradient along the step.
        """

    def for_texts(self, to_texts: ToTexts, growth: float) -> "Runner":
        """Return a text model's runner for other texts, ``growth`` times as long as its probes."""


@dataclass(frozen=True, eq=False, repr=False)
class TracedNetwork(Network):
    """The user's network, over the encoded input. Its one hidden layer is the one that is watched.

    Attributes
    ----------
    layer : str
        The name of that layer. One that ends in ``:input`` is what a module is given.
    head : Head
        Turns the logits into outputs.
    """

    runner: Runner
    head: Head
    taken: int
    """How many of the encoded inputs it takes."""
    readout: Array
    """Logits × neurons: the mean gradient."""
    linear: bool
    """Whether that gradient is the same for every row."""
    cost: int
    refusal: str = ""
    """Why it is no plain MLP, if it is none."""
    looked_up: tuple[int, ...] = ()
    """The inputs that are indices into an embedding."""
    smooth: bool = True
    """Whether it has a gradient by every input."""
    indicators: int = 0
    """How many one-hot inputs follow its own. It ignores them, but a graph uses them."""
    rescalings: tuple[tuple[Array, Array], ...] = ()
    """The scales and shifts that are applied, in order, to the runner's logits."""
    known: dict[bytes, tuple[Array, Array]] | None = None
    """A cache of the layer and the logits by row, for uses in which the same rows recur."""

    def __repr__(self) -> str:
        sizes = f"{self.n_inputs} → … → {self.widths[0]} → {self.n_logits}"
        return f"TracedNetwork({sizes}, {self.head.kind}, layer={self.layer!r})"

    @property
    def layer(self) -> str:
        """The name of the layer that is watched."""
        return self.runner.layer

    @property
    def n_inputs(self) -> int:
        return self.taken + self.indicators

    @property
    def n_logits(self) -> int:
        return len(self.readout)

    @property
    def n_weights(self) -> int:
        return self.cost

    @property
    def widths(self) -> tuple[int, ...]:
        return (self.readout.shape[1],)

    def forward(self, values: Array) -> list[Array]:
        # Equal rows run only once, which also keeps rounding from giving them different results.
        distinct, positions = _distinct(values[:, : self.taken])
        hidden, logits = self._cached_run(distinct)
        return [values, hidden[positions], self._final_logits(logits)[positions]]

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        if self.linear:
            return layers[-1] + (neurons * (at - layers[1])) @ self.readout.T
        masks = np.broadcast_to(neurons, layers[1].shape)
        return self._final_logits(self.runner.run(layers[0][:, : self.taken], masks, at)[1])

    def rescaled(self, scale: Array, shift: Array, head: Head) -> Self:
        rescalings = (*self.rescalings, (scale, shift))
        return replace(self, head=head, readout=scale @ self.readout, rescalings=rescalings)

    def credit(self, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]:
        return credit(self, walks, target)

    def flows(self, walks: Walks, target: int, factors: Array, kind: type = float) -> Array:
        return flows(self, walks, target, factors)

    def shares_steps(self, players: int) -> bool:
        # Gradients divide a shared step only roughly, so it is done for many players only. Indices
        # into an embedding have no gradient at all.
        return players > _OWN_STEPS and self.smooth

    @property
    def last_weights(self) -> Array:
        return self.readout

    @property
    def codes(self) -> tuple[int, ...]:
        return self.looked_up

    def with_indicators(self, count: int) -> Self:
        return self if count == self.indicators else replace(self, indicators=count)

    def as_mlp(self, purpose: str) -> MLP:
        raise ModelError(needs_mlp(self.refusal or "This network is traced.", purpose))

    def saved(self, rows: Iterable[Array], masks: Iterable[Mask]) -> Recording:
        runs, none = [self.forward(row[None]) for row in rows], frozen([], np.intp)
        passes = [Pass(row[0], none, hidden[0], logits[0]) for row, hidden, logits in runs]
        for mask in {mask.tobytes(): mask for mask in masks}.values() if runs else ():
            logits = self.held(runs[0], 0, mask)[0]
            passes.append(Pass(runs[0][0][0], np.flatnonzero(mask), frozen([]), logits))
        sizes = self.n_inputs, self.widths[0], self.n_logits
        return Recording(self.head, self.layer, sizes, tuple(passes), self.n_weights)

    def divide(self, walks: Array, weigh: Weigh, *, inputs: bool = False) -> tuple[Array, Array]:
        """Return the logits of walks × rows, and each neuron's or input's share of each step."""
        if self.linear and not inputs:
            layers = self.forward(walks.reshape(-1, walks.shape[-1]))[1:]
            hidden, logits = (each.reshape(*walks.shape[:2], -1) for each in layers)
            return logits, weigh(logits) @ self.readout * np.diff(hidden, axis=1)

        def weigh_raw(raw: Array) -> Array:
            weights = weigh(self._final_logits(raw))
            for scale, _ in reversed(self.rescalings):
                weights = weights @ scale
            return weights

        raw, shares = self.runner.divide(walks[..., : self.taken], weigh_raw, inputs=inputs)
        return self._final_logits(raw), shares

    def _cached_run(self, rows: Array) -> tuple[Array, Array]:
        if not len(rows):
            return np.empty((0, *self.widths)), np.empty((0, self.n_logits))
        if self.known is None:
            return self.runner.run(rows)
        keys = [row.tobytes() for row in rows]
        if new := [i for i, key in enumerate(keys) if key not in self.known]:
            results = zip(*self.runner.run(rows[new]), strict=True)
            self.known.update(zip((keys[i] for i in new), results, strict=True))
        hidden, logits = zip(*(self.known[key] for key in keys), strict=True)
        return np.array(hidden), np.array(logits)

    def _final_logits(self, logits: Array) -> Array:
        if not np.isfinite(logits).all():
            raise ModelError(NOT_FINITE)
        for scale, shift in self.rescalings:
            logits = logits @ scale.T + shift
        return logits


def lookup(texts: Sequence[str], rows: Array) -> list[str]:
    """Return the texts whose positions are the last value of each row."""
    return [texts[int(position)] for position in rows[:, -1]]


def _distinct(rows: Array) -> tuple[Array, Indices]:
    rows = np.ascontiguousarray(rows, float)
    whole = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1])))[:, 0]
    _, firsts, positions = np.unique(whole, return_index=True, return_inverse=True)
    return rows[firsts], positions


def credit(network: TracedNetwork, walks: Walks, target: int) -> tuple[Array, int]:
    """Return what `Network.credit` does. Gradients divide a step that moves several players."""
    own = partial(_credit, network, walks, target)
    return walks.credit(_width(network), lambda part, rows, _: own(part, rows))


def flows(network: TracedNetwork, walks: Walks, target: int, factors: Array) -> Array:
    """Return what `Network.flows` does, and in a last column what no neuron carries."""
    head, weigh = network.head, _weigh(network, target)
    total = np.zeros((walks.steps.shape[1], network.widths[0] + 1))
    for part, rows, _ in walks.parts(_width(network)):
        (logits, shares), steps = network.divide(rows, weigh), walks.steps[part]
        changes, own = np.diff(head.scales(logits, target)[0]), factors[part]
        shares *= head.slopes(logits, target)[1][..., None]
        shares = np.dstack([shares, changes - shares.sum(2)])
        if not walks.shared:
            total += np.einsum("wp,wph->ph", own, shares[np.arange(len(rows))[:, None], steps])
            continue
        # In a shared step, each player's credit is spread over the neurons in proportion to the
        # size of their shares. What is then left of each neuron's share is divided among the
        # players by the size of their credits, so that both margins add up.
        credits = _credit(network, walks, target, part, rows)[0]
        for step in range(walks.length):
            moved = credits * (steps == step)
            gross = np.maximum(abs(moved).sum(1, keepdims=True), 1e-300)
            sizes = abs(shares[:, step]) + 1e-300
            ways = sizes / sizes.sum(1, keepdims=True)
            beyond = shares[:, step] - moved.sum(1, keepdims=True) * ways
            total += (own * moved).T @ ways + (own * abs(moved) / gross).T @ beyond
    return total / len(walks.steps)


def _credit(network: TracedNetwork, walks: Walks, target: int, part: slice, rows: Array) -> Array:
    head = network.head
    if not walks.shared:
        logits = network.logits(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:2], -1)
        return walks.by_step(part, np.diff(head.scales(logits, target), axis=2))
    logits, shares = network.divide(rows, _weigh(network, target), inputs=True)
    changes, output_slopes = np.diff(head.scales(logits, target)[1]), head.slopes(logits, target)[1]
    # The part of a step's change that the gradients miss is divided among the step's inputs, in
    # proportion to the size of their shares.
    sizes = abs(shares) + 1e-12 * (np.diff(rows, axis=1) != 0)
    missed = (changes - shares.sum(2)) / np.maximum(sizes.sum(2), 1e-300)
    shares += missed[..., None] * sizes
    return walks.by_player(np.stack([(shares * output_slopes[..., None]).sum(1), shares.sum(1)]))


def _weigh(network: TracedNetwork, target: int) -> "Weigh":
    return lambda logits: network.head.slopes(logits, target)[0]


def _width(network: TracedNetwork) -> int:
    """Return the width that sets how many rows `Walks.parts` makes at once.

    It is less than the true width, since a traced network splits its rows into batches itself.
    """
    return network.widths[0] // 8
