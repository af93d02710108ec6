"""How far a clustered MLP can be trusted (Definitions 7 to 9, and our own measures)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import side_by_side

ENOUGH = 0.95
"""The agreement of a faithful graph, or for a regression its explained variance."""
SAME_REASONS = 0.2
"""The greatest distance of a faithful graph's reasons from the model's."""
_SKETCH = 0.85
"""A useful sketch has at least this agreement."""
_SKETCH_VARIANCE = 0.6
"""It explains at least this share of the variance."""
_OTHER_REASONS = 0.4
"""Its reasons are at most this far from the model's."""
_BEYOND_A_GUESS = 0.2
"""The share of a constant guess's errors that a graph must avoid, to explain anything."""
_ON_TARGET = 0.5
TOLERANCE = 0.25
"""How many standard deviations a regression's graph may be off and still agree."""
_PRODUCTS = 3e7
"""The multiplications that silencing one layer may take before its rows are thinned."""
_VALUES = 2.5e5
"""The same for the number of activations."""
_FEWEST = 200


@dataclass(frozen=True)
class Faithfulness:
    """Weighted means per row. The four errors are 0 for a perfect graph.

    Attributes
    ----------
    input_output : float
        Squared difference of the outputs, summed over classes (Definition 7).
    structural : float
        Squared difference between every neuron and its argument (Definition 8).
    intervention : float
        Relative error of the graph's account of what silencing an argument does.
    agreement : float
        Share of rows on which the graph picks the model's class or labels. For a regression,
        on which it is within a quarter of a standard deviation of the model.
    complexity : int
        Product of the numbers of arguments per hidden layer (Definition 9).
    baseline : float or None
        The agreement of always guessing the model's commonest answer. None for a regression.
    explained : float
        Share of the variance of the model's outputs that the graph accounts for.
    rows : int
        How many rows were measured.
    held_out : bool
        False if there were too few rows to keep any out of the fit.
    reasons : float or None
        Distance of the graph's Shapley values from the model's, as a share of the model's. None
        in a file of version 1.
    by_output : tuple of float
        For each output, the share of its variance that the graph accounts for. For a class it is
        at most the share of the model's verdicts for it that the graph has too.
    target : int
        The position of the output that is explained.
    """

    input_output: float
    structural: float
    intervention: float
    agreement: float
    complexity: int
    baseline: float | None
    explained: float
    rows: int
    held_out: bool
    reasons: float | None = None
    by_output: tuple[float, ...] = ()
    target: int = 0

    def about(self, target: int) -> "Faithfulness":
        """Return the measures as they are judged for another output."""
        return replace(self, target=target)

    @property
    def follows_target(self) -> bool:
        """Whether the graph follows the explained output, however rare that class is."""
        return not self.by_output or self.by_output[self.target] >= _ON_TARGET

    @property
    def score(self) -> float:
        """The agreement, or for a regression the explained variance."""
        return self.explained if self.baseline is None else self.agreement

    @property
    def useful(self) -> bool:
        """Whether it is faithful, or at least a useful sketch."""
        return self.grade in ("faithful", "sketch")

    @property
    def faithful(self) -> bool:
        """Whether the graph may stand in for the model.

        It must give the model's answers, and for the model's reasons.
        """
        return self.same_answers and self.follows_target and (self.reasons or 0) <= SAME_REASONS

    @property
    def grade(self) -> Literal["faithful", "sketch", "rough", "none"]:
        """How good the graph is. With "none", it does hardly better than a constant guess."""
        if self.faithful:
            return "faithful"
        near = self.same_answers or (self.score >= _SKETCH and self.explained >= _SKETCH_VARIANCE)
        if near:
            return (
                "sketch"
                if self.follows_target and (self.reasons or 0) <= _OTHER_REASONS
                else "rough"
            )
        if self.baseline is None:
            return "rough" if self.explained >= _BEYOND_A_GUESS else "none"
        gain = self.agreement - self.baseline > _BEYOND_A_GUESS * (1 - self.baseline)
        return "rough" if gain or self.explained >= 0.5 else "none"

    @property
    def same_answers(self) -> bool:
        """Whether it agrees, and its probabilities follow: agreeing with one class is cheap."""
        follows = self.explained >= 0.8 or self.input_output < 1e-3
        return self.score >= ENOUGH and (self.baseline is None or follows)


def unfaithfulness(
    sample: Sample, network: MLP, clusters: Sequence[Indices], layers: list[Array] | None = None
) -> tuple[float, float]:
    """Return the input-output and the structural unfaithfulness. The ``layers`` may be known."""
    layers = layers or sample.run(network)
    outputs = sample.error(network.head(layers[-1]))
    hidden = sum(float(each.sum()) for each in neuron_errors(sample, layers, clusters))
    return outputs, outputs + hidden


def neuron_errors(sample: Sample, layers: list[Array], clusters: Sequence[Indices]) -> list[Array]:
    """Return each neuron's mean squared difference from its argument, given a graph's layers."""

    def errors(layer: int) -> Array:
        parts = (
            sample.compare(layer, rows, layers[layer + 1][rows], clusters[layer], _squared_gap)
            for rows in sample.parts()
        )
        return np.sum(list(parts), axis=0)

    return side_by_side(errors, range(len(clusters)))


def measure(
    sample: Sample, network: MLP, clusters: Sequence[Indices], *, held_out: bool
) -> Faithfulness:
    """Measure a clustered MLP against the model on these rows."""
    layers = sample.run(network)
    theirs, ours, weights = sample.outputs, network.head(layers[-1]), sample.weights
    input_output, structural = unfaithfulness(sample, network, clusters, layers)
    variances = weights @ (theirs - weights @ theirs) ** 2
    noise = 1e-20 * (1 + float(weights @ (theirs**2).sum(1)))
    baseline = None
    if network.head.kind == "regression":
        same = np.all((ours - theirs) ** 2 <= TOLERANCE**2 * variances + noise, axis=1)
    else:
        answers = network.head.decisions(theirs)
        same = np.all(answers == network.head.decisions(ours), axis=1)
        kinds = answers[:, 0]
        if answers.shape[1] > 1:
            kinds = np.unique(answers, axis=0, return_inverse=True)[1].ravel()
        baseline = float(1 - weights @ (kinds != np.bincount(kinds, weights).argmax()))
    explained = 1 - input_output / max(variances.sum(), noise) if input_output > noise else 1.0
    return Faithfulness(
        input_output=input_output,
        structural=structural,
        intervention=Interventions(sample, clusters).error(network, layers),
        agreement=1 - float(weights @ ~same),
        complexity=math.prod(network.widths),
        baseline=baseline,
        explained=float(explained),
        rows=len(weights),
        held_out=held_out,
        by_output=tuple(_by_output(sample, network, ours, variances).tolist()),
    )


def _by_output(sample: Sample, network: MLP, ours: Array, variances: Array) -> Array:
    """An output that hardly varies, or is hardly ever the verdict, is not held against a graph."""
    head, theirs, weights = network.head, sample.outputs, sample.weights
    floor = 1e-20 * (1 + weights @ theirs**2) if head.kind == "regression" else 1e-3
    scores = 1 - weights @ (ours - theirs) ** 2 / np.maximum(variances, floor)
    if head.kind == "regression":
        return scores
    told, true = (head.decisions(each) for each in (ours, theirs))
    if head.exclusive:
        told, true = (each == np.arange(theirs.shape[1]) for each in (told, true))
    recalled = weights @ (told * true) / np.maximum(weights @ true, 1e-300)
    often = (true.sum(0) >= 3) & (weights @ true >= 0.003)
    return np.where(often, np.minimum(scores, recalled), scores)


def _squared_gap(ours: Array, theirs: Array) -> Array:
    ours -= theirs
    return np.square(ours, out=ours)


def silencing_effect(
    network: Network, layers: list[Array], layer: int, rows: Indices | slice, off: Mask
) -> Array:
    """Return how some rows' logits change when the units ``off`` of a hidden layer are zero."""
    needed = (0, layer + 1, len(layers) - 1)
    some = [each[rows] if depth in needed else each[:0] for depth, each in enumerate(layers)]
    return network.head.centred(network.held(some, layer, off) - some[-1])


class Interventions:
    """What silencing each cluster does to the model. Any graph of these clusters can be scored.

    In a large network each cluster is silenced on an equal share of the rows.
    """

    def __init__(self, sample: Sample, clusters: Sequence[Indices]) -> None:
        self.sample, self._clusters = sample, clusters
        self._trials = side_by_side(self._trial, range(len(clusters)))

    def _trial(self, layer: int) -> tuple[Indices, Mask, Array, Array]:
        sample, model, labels = self.sample, self.sample.model, self._clusters[layer]
        count, total = labels.max() + 1, len(sample.weights)
        trials = min(_PRODUCTS / model.cost_after(layer), _VALUES / len(labels))
        each = min(total, math.ceil(max(trials, _FEWEST) / count))
        rows, silenced = np.arange(count * each) % total, np.repeat(np.arange(count), each)
        members = labels == np.arange(count)[:, None]
        true = silencing_effect(model, sample.layers, layer, rows, members[silenced])
        return (
            rows,
            np.arange(count) == silenced[:, None],
            true,
            sample.weights[rows] * total / each,
        )

    def error(self, network: MLP, layers: list[Array] | None = None) -> float:
        """Return ‖Δg − Δm‖ / ‖Δm‖ over all arguments and rows. The ``layers`` may be known."""
        ours = layers or self.sample.run(network)
        error = size = 0.0
        for layer, (rows, off, true, weights) in enumerate(self._trials):
            told = silencing_effect(network, ours, layer, rows, off)
            error += float((weights @ (told - true) ** 2).sum())
            size += float((weights @ true**2).sum())
        # Where silencing does nothing in the model, any effect in the graph is wholly wrong.
        return float(np.sqrt(error / size)) if size > 1e-24 else float(error > 1e-18)
