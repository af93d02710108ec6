"""One set of arguments for a model: fit the graph of all cases once, and tune it for each case.

A tuned graph keeps the neurons, and so the ids and the names, of the graph that it starts from.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.faithfulness import Faithfulness, measure
from sparx_widgets.methods.sparx.refine.fit import MOST_CLASSES
from sparx_widgets.methods.sparx.refine.rows import input_groups, mixes_of
from sparx_widgets.methods.sparx.sample import USUAL_RADIUS, observe
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifier
from sparx_widgets.threads import one_thread

_FITTED = 800
"""On how many neighbours of a case its graph is tuned."""
_UNSEEN = 1000
"""On how many more it is measured."""
_MOST_UNITS = 3000
"""With more inputs and neurons, the rows of all cases and of one take too much memory together."""
_MORE_AGREEMENT = 0.01
"""The gain in agreement for which a poor graph is replaced by one that is fitted afresh."""
_MORE_VARIANCE = 0.05
"""The same for the share of the variance that it explains."""
_EXACT = 1e-12
"""A graph whose squared error is below this share of the outputs' squares is left as it is."""


def sparsifier_of(snapshot: Snapshot, settings: Settings, *, local: bool) -> Sparsifier:
    """Return what gives the graphs of a snapshot's case, or else of all cases."""
    predictor = snapshot.predictor
    units = predictor.n_inputs + sum(predictor.neurons.widths if predictor.neurons else ())
    shares = (
        snapshot.data is not None
        and settings.method is None
        and settings.radius == USUAL_RADIUS
        and medium_of(snapshot.schema).same_features
        # No small graph of all cases can tell more classes apart.
        and predictor.n_outputs <= MOST_CLASSES
        and units <= _MOST_UNITS
    )
    if not shares:
        return Sparsifier(snapshot, settings, local=local)
    return Tuner(snapshot, settings) if local else _overall(snapshot, settings)


@one_thread()
def _overall(snapshot: Snapshot, settings: Settings) -> Sparsifier:
    """Return what fits a model's graphs of all cases. It is kept with the data."""
    assert snapshot.data is not None
    known, key = snapshot.data.cache.sparsifiers, (snapshot.predictor, settings)
    if key not in known:
        # Each repair makes another model, and their samples must not pile up.
        for other in known.values():
            other.forget_samples()
        known[key] = _Overall(snapshot.without_case(), settings)
    return known[key]


class _Overall(Sparsifier):
    """Fits the graphs that all calls of an explainer share."""

    shared = True

    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        super().__init__(snapshot, settings, local=False)
        self._merits: dict[Sizes, Faithfulness] = {}

    @one_thread()
    def merit(self, sizes: Sizes) -> Faithfulness:
        """A case's neighbours combine values more freely than real rows do, and so do mixes."""
        if sizes not in self._merits:
            graph, rng = self.graph(sizes), np.random.default_rng([self.settings.seed, 7])
            inputs = mixes_of(self.unseen.inputs, input_groups(self.snapshot.schema), _UNSEEN, rng)
            rows, real = observe(self._neurons, inputs), graph.faithfulness
            mixed = measure(rows, graph.network, graph.clusters, held_out=real.held_out)
            self._merits[sizes] = replace(mixed, reasons=real.reasons)
        return self._merits[sizes]


class Tuner(Sparsifier):
    """Tunes the graphs of all cases for one. Where that gives a poor graph, it fits one afresh."""

    shared = True

    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        super().__init__(snapshot, settings, local=True)
        if settings.samples is None and self._count > _FITTED + _UNSEEN:
            self._count, self._held_out = _FITTED + _UNSEEN, _UNSEEN / (_FITTED + _UNSEEN)

    @cached_property
    def _afresh(self) -> Sparsifier:
        return Sparsifier(self.snapshot, self.settings, local=True)

    @property
    def overall(self) -> Sparsifier:
        """What fits the graphs that are tuned."""
        return _overall(self.snapshot, self.settings)

    def origin(self, sizes: Sizes) -> Sparsifier:
        return self._afresh if self.graph(sizes).fit == "afresh" else self.overall

    def search(self, target: int) -> Iterator[Sizes]:
        """The size too is that of all cases, whichever output this call is about."""
        return self.overall.search(self.overall.usual_target)

    def forget_samples(self) -> None:
        super().forget_samples()
        if "_afresh" in vars(self):
            self._afresh.forget_samples()

    @one_thread()
    def _fit(self, sizes: Sizes) -> ClusteredMLP:
        start = self.overall.graph(sizes)
        network, rows = start.network, self.fitted
        if rows.error(network.predict(rows.inputs)) > _EXACT * rows.error(np.zeros(1)):
            network = self._refiner.tuned(start)
        tuned = self._measured(network, start.clusters)
        ours = tuned.faithfulness.about(self.usual_target)
        if ours.useful:
            return tuned
        afresh = self._afresh.graph(sizes)
        theirs = afresh.faithfulness.about(self.usual_target)
        # The shared arguments are not given up for a graph that is just as poor.
        better = (
            theirs.useful
            or theirs.score > ours.score + _MORE_AGREEMENT
            or theirs.explained > ours.explained + _MORE_VARIANCE
        )
        return replace(afresh, fit="afresh") if better else tuned
