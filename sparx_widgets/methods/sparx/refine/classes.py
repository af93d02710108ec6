"""Fit a local graph of very many classes to the likely ones, with all others as one class."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP

MOST_CLASSES = 128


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
