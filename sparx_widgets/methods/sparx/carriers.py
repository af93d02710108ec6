"""Find the arguments that carry a rule, and check that on the model's own neurons.

A rule shows as an interaction: each of its conditions moves the score more where the others hold.
The graph tells which arguments that interaction depends on. Their neurons are then held at their
mean in the real network, to see how much of the interaction goes away there.
"""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.probing import encode_tolerantly
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Rule, each_met, switched
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import one_thread

_ROWS = 128
"""How many rows have a rule's conditions switched."""
_FEWEST_ROWS = 16
"""If the model takes fewer of them, nothing is said."""
_IN_THE_GRAPH = 0.3
"""The share of the model's interaction that a graph must have, to be said to have the rule."""
_ENOUGH = 0.85
"""Arguments are added until they carry this share of a rule in the graph."""
_SLIGHT = 0.1
"""One that would add less than this is left out."""
PART = 0.25
"""The share that must go away in the model, for arguments to carry part of a rule."""
MOST = 0.5
"""The same for most of it."""


@dataclass(frozen=True)
class Carriers:
    """The arguments of one layer that carry a rule in the graph. There are none if it lacks it."""

    arguments: tuple[str, ...] = ()
    removed: float = 0.0
    """The share of the rule that goes away in the model when their neurons are held."""
    others: float = 0.0
    """The same share, when all other neurons of that layer are held instead."""

    @property
    def confirmed(self) -> bool:
        """Whether the model bears the graph out."""
        return self.removed >= PART


class _Interaction:
    """How strongly a network's score shows a rule, on rows with its conditions on and off."""

    def __init__(self, network: Network, rows: Array, rule: Rule) -> None:
        self._network, self._count = network, len(rule.conditions)
        self._layers = network.forward(rows)
        self._direction = network.head.centred(rule.weights[None])[0]
        self.size = self._of(self._layers[-1])

    def _of(self, logits: Array) -> float:
        scores = (logits @ self._direction).reshape(2**self._count, -1).mean(1)
        pairs = (switched(scores, bit) for bit in range(self._count))
        return float(np.mean([np.diff(here - elsewhere) for here, elsewhere in pairs]))

    def removed(self, layer: int, units: Mask) -> float:
        """Return the share that goes away when some units of a layer are held at their mean."""
        means = self._layers[layer + 1].mean(0)
        return 1 - self._of(self._network.held(self._layers, layer, units, means)) / self.size


@one_thread()
def carriers(
    rule: Rule, graph: ClusteredMLP, naming: Naming, snapshot: Snapshot, rows: Sample, seed: int
) -> Carriers:
    """Return the arguments that carry a rule, of the layer in which they stand out most."""
    switched_rows = _switched_rows(rule, snapshot, rows, np.random.default_rng([seed, 6]))
    if len(switched_rows) < _FEWEST_ROWS * 2 ** len(rule.conditions):
        return Carriers()
    ours, theirs = (
        _Interaction(each, switched_rows, rule) for each in (graph.network, graph.original)
    )
    if theirs.size <= 0 or ours.size < _IN_THE_GRAPH * theirs.size:
        return Carriers()
    found = []
    for layer, (ids, labels) in enumerate(zip(naming.ids, graph.clusters, strict=True)):
        if chosen := _chosen(ours, layer, len(ids)):
            if theirs.removed(layer, np.isin(labels, chosen)) >= PART:
                # The graph is on the right track, but may have missed a carrier.
                rest = (row for row in range(len(ids)) if row not in chosen)
                chosen += [row for row in rest if theirs.removed(layer, labels == row) >= PART]
            neurons = np.isin(labels, chosen)
            shares = (theirs.removed(layer, each) for each in (neurons, ~neurons))
            found.append(Carriers(tuple(ids[row] for row in chosen), *shares))
    return max(
        found,
        key=lambda each: (each.confirmed, min(each.removed, 1) - each.others),
        default=Carriers(),
    )


def _chosen(interaction: _Interaction, layer: int, width: int) -> list[int]:
    """Return the fewest arguments of a layer that carry most of a rule in the graph."""
    rows, chosen, carried = np.arange(width), list[int](), 0.0
    alone = np.array([interaction.removed(layer, rows == row) for row in rows])
    for row in np.argsort(-alone, kind="stable").tolist():
        more = interaction.removed(layer, np.isin(rows, [*chosen, row]))
        if carried >= _ENOUGH or more - carried < _SLIGHT:
            break
        chosen, carried = [*chosen, row], more
    return chosen


def _switched_rows(rule: Rule, snapshot: Snapshot, rows: Sample, rng: np.random.Generator) -> Array:
    """Return the same encoded rows for each combination of the conditions, one after the other.

    A condition is switched on or off with the value of a row of the data that meets or fails it.
    """
    assert snapshot.data is not None
    data, corners = snapshot.data.codes, np.arange(2 ** len(rule.conditions))
    met = each_met(rule.conditions, snapshot.schema.features, data)
    codes = np.tile(rng.choice(rows.codes, _ROWS, p=rows.weights), (len(corners), 1, 1))
    for bit, condition in enumerate(rule.conditions):
        off, on = (
            rng.choice(data[m, condition.position], _ROWS) for m in (~met[:, bit], met.all(1))
        )
        codes[..., condition.position] = np.where(corners[:, None] >> bit & 1, on, off)
    encoded = encode_tolerantly(
        snapshot.encoder, np.vstack(list(codes)), snapshot.predictor.n_inputs
    )
    encoded = encoded.reshape(len(corners), _ROWS, -1)
    return np.vstack(list(encoded[:, np.isfinite(encoded).all((0, 2))]))
