"""One model on one set of rows, sparsified to any size. It remembers what it has computed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.rows import Rows
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.distance import ReasonsDistance
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.methods.sparx.activity import Activity, activities
from sparx_widgets.methods.sparx.aggregate import aggregate_globally, aggregate_locally
from sparx_widgets.methods.sparx.carriers import Carriers, carriers
from sparx_widgets.methods.sparx.cluster import cluster_apart
from sparx_widgets.methods.sparx.clustered import ClusteredMLP, evaluate
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.methods.sparx.refine.fit import Refiner
from sparx_widgets.methods.sparx.sample import Sample, kernel, observe, sample_neighbours
from sparx_widgets.methods.sparx.size import READABLE, Sizes, evenly, search_sizes
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import one_thread, side_by_side

_HELD_OUT = 0.2
_ROWS_TO_HOLD_OUT = 50
_ROWS_FOR_STATS = 400
_FEWEST_SAMPLES = 300
_SAMPLES = 5000
"""The usual size of the neighbourhood of a case."""
_TRACED_WORK = 2e10
"""A traced network gets as many of those rows as these multiplications allow."""
_VALUES = 25_000_000
"""The most inputs and activations of the rows that a graph is fitted on by default."""


@dataclass(frozen=True)
class Settings:
    """The options that decide how graphs are fitted."""

    method: str | None
    samples: int | None
    radius: float
    seed: int


class Sparsifier:
    """The rows of a local or global explanation, and the graphs fitted on them so far."""

    shared = False
    """Whether its graphs have the arguments that all cases of an explainer share."""

    def __init__(self, snapshot: Snapshot, settings: Settings, *, local: bool) -> None:
        self.snapshot, self.settings, self.local = snapshot, settings, local
        if local and snapshot.case is None:
            raise DataError("A local explanation is about one case. Pass that row as x.")
        if not local and snapshot.data is None:
            raise DataError(
                "A global explanation needs rows to compare the neurons on. Pass them as data=X."
            )
        predictor, neurons = snapshot.predictor, snapshot.predictor.neurons
        self.method = (settings.method or neurons.methods[0]) if neurons else "none"
        affordable = _TRACED_WORK / predictor.cost if self.method == "traced" else _SAMPLES
        width = predictor.n_inputs + sum(neurons.widths if neurons else ())
        self._room = int(_VALUES / width)
        affordable = min(affordable, self._room)
        self._count = settings.samples or int(np.clip(affordable, _FEWEST_SAMPLES, _SAMPLES))
        self._held_out = _HELD_OUT
        values = self._count * width * local
        limits.within(values, limits.VALUES, "activations", "Ask for fewer samples.")
        if local and snapshot.schema.source != "data":
            # Guessed ranges may not suit the model, and that should come from the call.
            self._neighbours(_FEWEST_SAMPLES, np.random.default_rng(settings.seed))
        self.attributor = Attributor(
            snapshot,
            snapshot.case if local else None,
            None,
            settings.seed,
            samples=settings.samples,
        )
        self.graphs: dict[Sizes, ClusteredMLP] = {}
        self._activities: dict[Sizes, list[list[Activity]]] = {}
        self._carriers: dict[tuple[int, tuple[tuple[str, ...], ...]], tuple[Carriers, ...]] = {}
        self._grams: dict[tuple[int, bytes], Array] = {}

    @property
    def _neurons(self) -> Network:
        return self.snapshot.neurons_for("The graph")

    @property
    def fitted(self) -> Sample:
        """The rows that graphs are fitted on. The model runs on them when they are first needed."""
        return self._rows[0]

    @property
    def unseen(self) -> Sample:
        """The rows that graphs are measured on."""
        return self._rows[1]

    @property
    def _rows(self) -> tuple[Sample, Sample]:
        # On Python 3.11 a cached property has a lock too, which must always be taken second.
        with one_thread():
            return self._split

    @cached_property
    def _split(self) -> tuple[Sample, Sample]:
        rng, snapshot = np.random.default_rng(self.settings.seed), self.snapshot
        if self.local:
            cases, weights = self._neighbours(self._count, rng)
        else:
            assert snapshot.data is not None
            most = self._count if self.method == "traced" else self._room
            cases = snapshot.data.take(rng.permutation(len(snapshot.data.codes))[:most])
            weights = None
        rows = observe(self._neurons, cases.encoded, weights)
        if (count := len(rows.weights)) < _ROWS_TO_HOLD_OUT:
            return (rows := replace(rows, codes=cases.codes)), rows
        cut = count - round(count * self._held_out)
        unseen = replace(rows.take(slice(cut, None)), codes=cases.codes[cut:])
        predictor = snapshot.predictor
        if predictor.call and (predictor.call.branches or self._differs):
            # A graph is made from the network, but is measured against the model.
            unseen = replace(unseen, truth=predictor.outputs(cases.take(slice(cut, None))))
        return replace(rows.take(slice(cut)), codes=cases.codes[:cut]), unseen

    def nearby_outputs(self) -> tuple[Array, Array]:
        """Return the mean and the standard deviation of the model's outputs around the case."""
        rows, weights = self._neighbours(_FEWEST_SAMPLES, np.random.default_rng(self.settings.seed))
        outputs, weights = self.snapshot.predictor.outputs(rows), np.maximum(weights, 1e-300)
        mean = np.average(outputs, 0, weights)
        return mean, np.sqrt(np.average((outputs - mean) ** 2, 0, weights))

    def draw_samples(self) -> None:
        """Run the model on the rows now, rather than in the first fit."""
        self._rows  # noqa: B018

    def forget_samples(self) -> None:
        """Free the rows and all that was computed from them, but for the graphs."""
        self._grams.clear()
        for name, member in vars(Sparsifier).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    @contextmanager
    def borrowed_samples(self) -> Iterator[None]:
        """Free the rows again afterwards, if they have to be drawn for this."""
        had = "_split" in vars(self)
        yield
        if not had:
            self.forget_samples()

    def search(self, target: int) -> Iterator[Sizes]:
        """Try one size after another, and end on the best for an output.

        Unless a method was asked for, these graphs have one layer of arguments.
        """
        plain = self.settings.method is None
        widths = self._neurons.widths[: 1 if plain else None]
        return search_sizes(widths, lambda sizes: self.merit(sizes).about(target), fewest=plain)

    def merit(self, sizes: Sizes) -> Faithfulness:
        """Return the measures by which a size is chosen."""
        return self.graph(sizes).faithfulness

    def graph(self, sizes: Sizes) -> ClusteredMLP:
        """Return the graph of this size."""
        if sizes not in self.graphs:
            self.graphs[sizes] = self._fit(sizes)
        return self.graphs[sizes]

    def origin(self, sizes: Sizes) -> "Sparsifier":
        """Return the sparsifier on whose rows the arguments of a graph were found."""
        return self

    def readable(self, depth: int) -> dict[int, Sizes]:
        """Return the readable sizes of this many layers, by their arguments a layer."""
        widths = self._neurons.widths[:depth]
        return {n: evenly(widths, n) for n in range(1, min(READABLE, max(widths, default=1)) + 1)}

    @one_thread()
    def activities(self, sizes: Sizes) -> list[list[Activity]]:
        """Return when each argument of a graph is active, for the layers that are searched."""
        if sizes not in self._activities:
            rng = np.random.default_rng([self.settings.seed, 5])
            given = self.graph(sizes).network, self.snapshot, self.fitted, self.unseen
            self._activities[sizes] = activities(*given, rng, local=self.local)
        return self._activities[sizes]

    def carriers(self, sizes: Sizes, naming: Naming, target: int) -> tuple[Carriers, ...]:
        """Return the arguments of a graph that carry each of the rules for an output."""
        if (key := (target, naming.ids)) not in self._carriers:
            self._carriers[key] = tuple(
                carriers(
                    rule, self.graph(sizes), naming, self.snapshot, self.unseen, self.settings.seed
                )
                for rule in self.attributor.rules(target).found
            )
        return self._carriers[key]

    @one_thread()
    def all_clusters(self, sizes: Sizes) -> list[Indices]:
        """Return a graph's clusters, and the paper's for the layers that it leaves out."""
        every = evenly(self._neurons.widths, max(sizes, default=1))
        own = self.graph(sizes).clusters
        if len(own) == len(every):
            return list(own)
        return [*own, *self._cluster(every, np.random.default_rng(self.settings.seed))[len(own) :]]

    @one_thread()
    def _fit(self, sizes: Sizes) -> ClusteredMLP:
        model, rows = self._neurons, self.fitted
        # A generator per fit makes each size independent of those that were tried before it.
        rng = np.random.default_rng([self.settings.seed, *sizes])
        clusters: Sequence[Indices] = self._cluster(sizes, rng)
        if self.method == "traced" or len(sizes) < len(model.widths):
            network, clusters = self._refiner.one_layer(clusters, rng)
        elif sizes == model.widths:
            network = rows.mlp
        else:
            if self.local:
                network = aggregate_locally(rows, clusters)
            else:
                network = aggregate_globally(rows.mlp, clusters)
            if self.method == "refined":
                network, clusters = self._refiner.all_layers(network, clusters, rng)
        return self._measured(network, clusters)

    def _measured(self, network: MLP, clusters: Sequence[Indices]) -> ClusteredMLP:
        samples, held_out = (self._usual, self.unseen), self.unseen is not self.fitted
        method, reasons = self.method, self._distance(network) if self.snapshot.mixes else None
        graph = evaluate(network, clusters, method, *samples, held_out=held_out, reasons=reasons)
        return replace(graph, fit="shared") if self.shared else graph

    def _cluster(self, sizes: Sizes, rng: np.random.Generator) -> list[Indices]:
        rows, generators = self.fitted, rng.spawn(len(sizes))
        # The paper's local method seldom needs the many neurons that are inactive at x.
        partly = len(sizes) < len(rows.hidden) or (self.local and self.method == "paper")
        whole = None if partly else rows.grams

        def gram(layer: int, neurons: Indices) -> Array:
            if whole is not None:
                return whole[layer][np.ix_(neurons, neurons)]
            if (key := (layer, neurons.tobytes())) not in self._grams:
                self._grams[key] = rows.gram(layer, neurons)
            return self._grams[key]

        def cluster(layer: int) -> Indices:
            inactive = (rows.hidden[layer][0] == 0) & self.local
            return cluster_apart(partial(gram, layer), sizes[layer], inactive, generators[layer])

        return side_by_side(cluster, range(len(sizes)))

    @cached_property
    def _usual(self) -> Sample:
        """Only a global graph draws its links from statistics, and needs many rows for them."""
        return self.fitted.take(slice(_ROWS_FOR_STATS)) if self.local else self.fitted

    @cached_property
    def usual_target(self) -> int:
        """The output whose reasons a graph is held to. One graph serves all outputs."""
        return (self.snapshot if self.local else replace(self.snapshot, case=None)).target()

    @cached_property
    def _distance(self) -> ReasonsDistance:
        return ReasonsDistance(self._game, np.random.default_rng([self.settings.seed, 3]))

    @property
    def _differs(self) -> bool:
        """Whether the network was found to differ from the model on any row."""
        return self.snapshot.mixes and self._game.walker is not self._neurons

    @cached_property
    def _game(self) -> Game:
        return Game(
            self.snapshot.predictor, self.attributor.mixer(components=True), self.usual_target
        )

    @cached_property
    def _refiner(self) -> Refiner:
        reference = self.attributor.mixer(components=True).reference.encoded if self.local else None
        given = self.fitted, self.snapshot, reference, self.usual_target, self.settings.seed
        return Refiner(*given, traced=self.method == "traced", shared=self.shared)

    def _neighbours(self, count: int, rng: np.random.Generator) -> tuple[Rows, Array]:
        """Return rows around the case, and their weights."""
        snapshot, radius = self.snapshot, self.settings.radius
        assert snapshot.case is not None
        features = snapshot.schema.variables
        codes = sample_neighbours(features, snapshot.case, count, radius, rng)
        try:
            inputs = snapshot.encoder(codes)
        except DataError as error:
            raise DataError(
                f"The model cannot take cases near x. {error} Pass data=, so that they are drawn "
                "from real ranges, or a smaller radius."
            ) from error
        valid = np.isfinite(inputs).all(1)
        weights = kernel(features, snapshot.case, codes[valid], radius)
        return Rows(snapshot.encoder, codes[valid], inputs[valid]), weights
