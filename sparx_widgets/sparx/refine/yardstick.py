"""The paper's graph as the measure that a refined graph must stay within."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.faithfulness import unfaithfulness
from sparx_widgets.sparx.intervention import Interventions
from sparx_widgets.sparx.refine.terms import TINY
from sparx_widgets.sparx.sample import Sample

_MARGINS = np.array([0.92, 0.88**2])
"""Of the paper's structural and squared intervention error. They leave room for unseen rows."""
_ROWS_FOR_INTERVENTIONS = 1500


class Yardstick:
    """The paper's errors on the real rows. ``start`` is a least-squares graph of its clusters."""

    def __init__(self, rows: Sample, paper: MLP, clusters: Sequence[Indices], start: MLP) -> None:
        self._rows, self._few = rows, rows.take(slice(_ROWS_FOR_INTERVENTIONS))
        self._trials: dict[bytes, Interventions] = {}
        self.input_output = unfaithfulness(rows, paper, clusters)[0]
        self._bounds = self._errors(paper, clusters)
        # Where the paper's arguments are already about as close to their neurons as any can be,
        # the usual margin is out of reach, and straining for it would only cost accuracy.
        at_outputs, in_all = unfaithfulness(rows, start, clusters)
        reachable = min((in_all - at_outputs) / self._bounds[0], 0.97)
        self._margins = np.maximum(_MARGINS, [(2 * reachable + 1) / 3, 0])

    def slack(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        """Return the factors by which the two errors may still grow."""
        return self._margins / (self._errors(network, clusters) / self._bounds)

    def overshoot(self, network: MLP, clusters: Sequence[Indices]) -> float:
        """Return by what factor a graph has used up more than half of a margin, or else 1."""
        ratios = self._errors(network, clusters) / self._bounds
        return max(1.0, float(np.max(ratios / ((1 + self._margins) / 2))))

    def _errors(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        if (key := np.concatenate(clusters).tobytes()) not in self._trials:
            self._trials[key] = Interventions(self._few, clusters)
        structural = unfaithfulness(self._rows, network, clusters)[1]
        return np.array([structural, self._trials[key].error(network) ** 2]) + TINY
