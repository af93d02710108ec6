"""The refined method, which fits a graph to the model instead of averaging the model's weights.

1. Simplify the model for the fit: leave out any calibration, lump very many classes together, and
   for a graph of one layer let a network of one layer stand in for it. That is in this file.
2. Add rows where a fit would be unconstrained, in ``rows.py``.
3. Try several groupings of the neurons, and go on with the best, in ``search.py``. Each try lowers
   the loss of ``loss.py`` by the steps of ``descent.py``.
4. Pin a local graph to the model's answer at the case, and undo step 1. That is in this file too.

To tune a graph that is already fitted, step 3 is one short run from that graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.refine.rows import Training, prepare
from sparx_widgets.methods.sparx.refine.search import search, tune
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network

Fitted = tuple[MLP, Sequence[Indices]]
"""A graph, and for each of its layers the argument of each neuron."""
_TOLERANCE = 0.004
"""How far a local graph's probabilities may be from the model's at the case."""
_PIN_STEPS = 200
_UNSEEN = 0.02
"""A probability below this hardly shows, so its logit need not be matched."""
_ROWS_FOR_SLOPES = 400
MOST_CLASSES = 128
"""A local graph of more classes is fitted to the likely ones, with all others as one."""


class Refiner:
    """Fits graphs of any size to one sample. They share the training rows."""

    def __init__(
        self,
        rows: Sample,
        snapshot: Snapshot,
        reference: Array | None,
        target: int,
        seed: int,
        *,
        traced: bool,
        shared: bool,
    ) -> None:
        """Rows around a case come with the ``reference`` that its reasons compare with."""
        self._rows, self._local, self._traced = rows, reference is not None, traced
        head = rows.model.head
        self._few, self._simplified = None, rows
        if self._local and head.kind == "softmax" and rows.model.n_outputs > MOST_CLASSES:
            self._few = FewClasses.of(rows, target)
            self._simplified, target = self._few.sample(rows), 0
        elif head.calibrated:
            self._simplified = replace(rows, model=rows.model.with_head(Head("binary")))
        rng = np.random.default_rng([seed, 0])
        given = self._simplified, snapshot.schema, reference, target, rng
        training = prepare(*given, mixes=snapshot.mixes, traced=traced)
        unused = () if traced else np.flatnonzero(~rows.mlp.weights[0].any(0)).tolist()
        self.training = replace(training, shared=shared, ignored=tuple(unused))

    def all_layers(
        self, paper: MLP, clusters: Sequence[Indices], rng: np.random.Generator
    ) -> Fitted:
        """Return a better graph of the same size as the ``paper``'s, which has these clusters."""
        rows = self._simplified
        paper = replace(paper, head=rows.model.head)
        if self._few:
            paper = self._few.reduced(paper)

        def error(network: MLP) -> float:
            return rows.error(network.predict(rows.inputs))

        network, groups = search(self.training, rows, paper, clusters, rng)
        network = self._pinned(network, rows)
        # Where neurons are copies of each other, the paper's average is exact and cannot be beaten.
        ours = error(network)
        if error(paper) < ours and error(theirs := self._pinned(paper, rows)) < ours:
            network, groups = theirs, clusters
        return self._restored(network), groups

    def one_layer(self, clusters: Sequence[Indices], rng: np.random.Generator) -> Fitted:
        """Return a graph of one layer: a traced network's watched layer, or an MLP's first."""
        training = self._one_layer
        rows = _seen_by(training.sample.mlp, self._simplified)
        network, clusters = search(training, rows, None, clusters, rng)
        return self._restored(self._pinned(network, self._simplified)), clusters

    def tuned(self, graph: ClusteredMLP) -> MLP:
        """Return a graph that was fitted on other rows, after a few steps on these."""
        training, rows, start = self.training, self._simplified, graph.network
        if self._traced:
            training = _linearised(training, start.functions[0])
        elif len(graph.clusters) < len(rows.hidden):
            training = self._one_layer
        spreads = [stats.spread for stats in graph.stats]
        network = tune(training, rows, start.with_head(rows.model.head), graph.clusters, spreads)
        return self._restored(self._pinned(network, rows))

    @cached_property
    def _one_layer(self) -> Training:
        if self._traced:
            return _linearised(self.training, _similar_activation(self.training.sample.hidden[0]))
        return _first_layer(self.training)

    def _restored(self, network: MLP) -> MLP:
        """Give a graph back all classes, and the model's calibration."""
        if self._simplified is self._rows:
            return network
        if self._few:
            network = self._few.expanded(network, self._rows)
        return self._pinned(network.with_head(self._rows.model.head), self._rows)

    def _pinned(self, network: MLP, rows: Sample) -> MLP:
        return pinned(network, rows.model, rows.inputs[0]) if self._local else network


def pinned(network: MLP, model: Network, x: Array) -> MLP:
    """Shift the output biases until each probability at x is within the tolerance.

    Logits are matched only as far as the difference shows in the probabilities. To tell one chance
    in a thousand from one in a million would take a large shift, which would move the decision
    boundary for every other case.
    """
    head, ours, theirs = network.head, network.logits(x), model.logits(x)
    shift = theirs - ours
    if head.kind != "regression":
        wanted, trial = head(theirs), np.zeros_like(shift)
        goal, answer = _visible(network, theirs), head.decisions(wanted)
        # Where the model is unsure, the two should also round to the same per cent.
        unsure = abs(wanted - 0.5) < 0.45
        for _ in range(_PIN_STEPS):
            trial = trial + goal - _visible(network, ours + trial)
            outputs = head(ours + trial)
            close = abs(outputs - wanted).max() <= _TOLERANCE and np.array_equal(
                np.round(outputs[unsure], 2), np.round(wanted[unsure], 2)
            )
            if close and np.array_equal(head.decisions(outputs), answer):
                shift = trial
                break
    biases = [*network.biases[:-1], network.biases[-1] + shift[0]]
    return MLP(network.weights, biases, network.functions, head)


def _visible(network: MLP, logits: Array) -> Array:
    """Return the logits, flattened where a probability is too small to see."""
    if network.head.kind == "softmax":
        return np.log(network.head(logits) + _UNSEEN)
    return np.log(expit(logits) + _UNSEEN) - np.log(expit(-logits) + _UNSEEN)


@dataclass(frozen=True, eq=False, repr=False)
class _FirstLayer(MLP):
    """An MLP's first layer, followed by the mean gradient of the rest."""

    whole: MLP

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        return self.whole.held(layers, layer, neurons, at)


def _first_layer(training: Training) -> Training:
    """Return the training rows of an MLP with its later hidden layers left out."""
    sample, model = training.sample, training.sample.mlp
    rows, gradient = sample.take(slice(_ROWS_FOR_SLOPES)), model.weights[-1]
    for layer in range(len(model.functions) - 1, 0, -1):
        sums = rows.layers[layer] @ model.weights[layer].T + model.biases[layer]
        gradient = (
            gradient * (rows.weights @ model.functions[layer].slope(sums)) @ model.weights[layer]
        )
    biases = [model.biases[0], model.biases[-1]]
    start = _FirstLayer(
        [model.weights[0], gradient], biases, model.functions[:1], model.head, model
    )
    return replace(training, sample=_seen_by(start, sample), first_layer=True)


class _Linearised(MLP):
    """Linear approximations of the network around the traced layer, to start a fit from."""

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        return layers[-1] + (neurons * (at - layers[1])) @ self.weights[-1].T


def _linearised(training: Training, function: Activation) -> Training:
    """Return the training rows with a `_Linearised` model, keeping their real activations."""
    model = training.sample.model
    training = replace(training, ignored=model.codes, from_weights=False)
    sample = training.sample
    fitted = training.regress(sample.hidden[0].T)
    weights = fitted[:, :-1] @ training.whitening.T
    biases: list[Array] = [fitted[:, -1] - weights @ training.centre, np.zeros(model.n_logits)]
    start = _Linearised([weights, model.last_weights], biases, (function,), model.head)
    return replace(training, sample=replace(sample, model=start), from_weights=True)


def _seen_by(start: MLP, sample: Sample) -> Sample:
    return replace(sample, model=start, layers=[*sample.layers[:2], sample.layers[-1]])


def _similar_activation(activations: Array) -> Activation:
    """Return an activation function whose range suits these activations."""
    below, above = (float((np.maximum(sign * activations, 0) ** 2).mean()) for sign in (-1, 1))
    if below <= 0.1 * above:
        return Activation("relu")
    if abs(activations).max() <= 1:
        return Activation("tanh")
    return Activation("hardtanh", frozen(1.5 * np.sqrt(below + above)))


@dataclass(frozen=True, eq=False)
class FewClasses:
    """A linear map from all logits to those of the kept classes and the rest, and the way back."""

    kept: Indices
    shares: Array
    """How the probability of the rest divides among its classes. It is 0 for a kept class."""
    shift: float
    """What the logit of the rest has on average beyond the weighted mean of its classes' logits."""

    @classmethod
    def of(cls, rows: Sample, target: int) -> "FewClasses":
        """Keep the ``target`` first, and then the classes that are likeliest on these rows."""
        chances = rows.weights @ rows.outputs + rows.outputs[0] + 1e-30
        order = [target, *np.argsort(-chances, kind="stable").tolist()]
        kept = np.array(list(dict.fromkeys(order))[: MOST_CLASSES - 1])
        chances[kept] = 0
        shares, logits = chances / chances.sum(), rows.layers[-1]
        gaps = logsumexp(np.delete(logits, kept, 1), axis=1) - logits @ shares
        return cls(kept, shares, float(rows.weights @ gaps))

    @property
    def _map(self) -> tuple[Array, Array]:
        own = self.kept[:, None] == np.arange(len(self.shares))
        return np.vstack([own, self.shares]), np.r_[np.zeros(len(own)), self.shift]

    def sample(self, rows: Sample) -> Sample:
        """Return the rows as a model of the few classes gives them."""
        (scale, shift), model = self._map, rows.model
        layers = [*rows.layers[:-1], rows.layers[-1] @ scale.T + shift]
        return replace(rows, model=model.rescaled(scale, shift, model.head), layers=layers)

    def reduced(self, network: MLP) -> MLP:
        """Return a graph of all classes as one of the few."""
        return network.rescaled(*self._map, network.head)

    def expanded(self, network: MLP, rows: Sample) -> MLP:
        """Return a graph of the few classes as one of all.

        What sets each class of the rest apart from their mean is fitted by least squares.
        """
        rest, logits = self.shares > 0, rows.layers[-1]
        strengths = np.column_stack([network.activations(rows.inputs)[-1], np.ones(len(logits))])
        weighted, gaps = strengths.T * rows.weights, logits - (logits @ self.shares)[:, None]
        own = np.linalg.lstsq(weighted @ strengths, weighted @ gaps, rcond=1e-9)[0] * rest
        whole = network.rescaled(
            (self._map[0] > 0).T.astype(float), own[-1] - self.shift * rest, network.head
        )
        return replace(whole, weights=[*whole.weights[:-1], whole.weights[-1] + own[:-1].T])
