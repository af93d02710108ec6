"""Layered quantitative argumentation frameworks (Definition 2 and Proposition 1 of SpArX)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError


@dataclass(frozen=True)
class Argument:
    """One argument. An input argument has no base score of its own: it takes the input's value."""

    id: str
    layer: int
    index: int
    base_score: float | None
    bias: float | None
    """Kept beside the base score φ(bias), from which ReLU or a saturated φ cannot recover it."""


@dataclass(frozen=True)
class Relation:
    """An attack, if its weight is negative, or a support."""

    source: str
    target: str
    weight: float


@dataclass(frozen=True, eq=False)
class Layer:
    """Arguments that the previous layer attacks and supports."""

    ids: tuple[str, ...]
    weights: Array
    biases: Array
    influence: Callable[[Array], Array]
    """From the layer's biases plus aggregates to its strengths."""


@dataclass(frozen=True, eq=False, repr=False)
class QAF:
    """A framework whose final strengths are the activations of a network."""

    inputs: tuple[str, ...]
    layers: tuple[Layer, ...]

    def __repr__(self) -> str:
        attacks = sum(int((layer.weights < 0).sum()) for layer in self.layers)
        supports = sum(int((layer.weights > 0).sum()) for layer in self.layers)
        counts = f"{len(self.arguments)} arguments, {attacks} attacks, {supports} supports"
        return f"QAF({counts}, by the signs of the weights)"

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """All arguments, layer by layer."""
        found = [Argument(name, 0, i, None, None) for i, name in enumerate(self.inputs)]
        for depth, layer in enumerate(self.layers, 1):
            scores = zip(layer.ids, layer.influence(layer.biases), layer.biases, strict=True)
            found += [
                Argument(name, depth, i, float(score), float(bias))
                for i, (name, score, bias) in enumerate(scores)
            ]
        return tuple(found)

    @property
    def attacks(self) -> tuple[Relation, ...]:
        """The edges with a negative weight."""
        return self._relations(-1)

    @property
    def supports(self) -> tuple[Relation, ...]:
        """The edges with a positive weight."""
        return self._relations(+1)

    def iterations(self, x: ArrayLike) -> Iterator[list[Array]]:
        """Yield all strengths for the encoded input ``x``: base scores, then each update.

        Every argument is updated at once from the previous strengths. The graph has no cycle,
        so the strengths are final after as many updates as there are layers.
        """
        values = np.asarray(x, dtype=float)
        if values.shape[-1:] != (len(self.inputs),):
            raise DataError(
                f"The framework has {len(self.inputs)} input arguments, but got the shape "
                f"{values.shape}. Pass the input as it leaves the model's preprocessing."
            )
        strengths = [values, *(layer.influence(layer.biases) for layer in self.layers)]
        yield strengths
        for _ in self.layers:
            aggregates = [
                s @ layer.weights.T for s, layer in zip(strengths, self.layers, strict=False)
            ]
            updated = zip(self.layers, aggregates, strict=True)
            strengths = [values, *(layer.influence(layer.biases + a) for layer, a in updated)]
            yield strengths

    def strengths(self, x: ArrayLike) -> list[Array]:
        """Return the final strengths for the encoded input ``x``, one array per layer."""
        *_, final = self.iterations(x)
        return final

    def _relations(self, sign: int) -> tuple[Relation, ...]:
        sources = [self.inputs, *(layer.ids for layer in self.layers)]
        return tuple(
            Relation(before[i], layer.ids[j], float(layer.weights[j, i]))
            for before, layer in zip(sources, self.layers, strict=False)
            for j, i in np.argwhere(np.sign(layer.weights) == sign)
        )
