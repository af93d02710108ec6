"""Bounds on a refined graph's errors, so that it is no worse than the paper's graph."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.faithfulness import Interventions
from sparx_widgets.methods.sparx.refine.terms import TINY, StructuralError
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP

_MARGINS = np.array([0.92, 0.88**2])
"""The shares of the paper's structural and squared intervention error that are allowed.

They are below 1 so that the bounds also hold on rows that the fit has not seen.
"""
_ROWS_FOR_INTERVENTIONS = 1500


class PaperBounds:
    """The errors of the paper's graph on the real rows.

    ``start`` has the same clusters and least-squares weights, which shows what can be reached.
    """

    def __init__(self, rows: Sample, paper: MLP, clusters: Sequence[Indices], start: MLP) -> None:
        self._rows, self._few = rows, rows.take(slice(-_ROWS_FOR_INTERVENTIONS, None))
        self._measures: dict[bytes, tuple[StructuralError, Interventions]] = {}
        self._bounds = self._errors(paper, clusters)
        # Where the paper's arguments are already about as close to their neurons as any can be,
        # the usual margin is out of reach, and straining for it would only cost accuracy.
        reachable = min(self._unfaithfulness(start, clusters)[1] / self._bounds[0], 0.97)
        self._margins = np.maximum(_MARGINS, [(2 * reachable + 1) / 3, 0])

    def slack(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        """Return the factors by which the two errors may still grow."""
        return self._margins / (self._errors(network, clusters) / self._bounds)

    def overshoot(self, network: MLP, clusters: Sequence[Indices]) -> float:
        """Return the factor by which a graph's worse error is too large, or 1 if neither is.

        The limit here is halfway between the allowed share and the paper's own error.
        """
        ratios = self._errors(network, clusters) / self._bounds
        return max(1.0, float(np.max(ratios / ((1 + self._margins) / 2))))

    def _errors(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        missed = self._measures_of(clusters)[1].error(network)
        return np.array([sum(self._unfaithfulness(network, clusters)), missed**2]) + TINY

    def _unfaithfulness(self, network: MLP, clusters: Sequence[Indices]) -> tuple[float, float]:
        """Return the error at the outputs, and that at the hidden neurons."""
        rows = self._rows
        _, *strengths, logits = network.forward(rows.inputs)
        hidden = self._measures_of(clusters)[0]([each.T for each in strengths])[0]
        return rows.error(network.head(logits)), hidden

    def _measures_of(self, clusters: Sequence[Indices]) -> tuple[StructuralError, Interventions]:
        if (key := np.concatenate(clusters).tobytes()) not in self._measures:
            structure = StructuralError(self._rows, clusters, float)
            self._measures[key] = structure, Interventions(self._few, clusters)
        return self._measures[key]
