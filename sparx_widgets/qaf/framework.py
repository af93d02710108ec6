"""Acyclic quantitative argumentation frameworks (Definition 2 and section 4 of SpArX)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import DataError, OptionError, guess, listing
from sparx_widgets.qaf.influences import Influence


@dataclass(frozen=True)
class Argument:
    """One argument. An input has no bias, and its base score, if any, is its default value."""

    id: str
    layer: int
    """The length of the longest chain of relations that leads to it."""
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


@dataclass(frozen=True, eq=False, repr=False)
class Framework:
    """The numbers of a framework. Its arguments are in the order of their layers, inputs first."""

    ids: tuple[str, ...]
    _depths: Indices
    _influences: tuple[Influence, ...]
    _biases: Array
    _values: Array
    """Each input's default value, or NaN."""
    _ends: Indices
    """The source and the target of each relation, as two rows of positions."""
    _weights: Array
    _labels: Mapping[str, str] = field(default_factory=dict)
    """Words to show beside some ids."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The ids of the arguments that nothing points to."""
        return self.ids[: len(self._values)]

    @cached_property
    def layers(self) -> tuple[tuple[str, ...], ...]:
        """The ids in each layer after the inputs."""
        return tuple(self.ids[part] for part in self._parts[1:])

    @cached_property
    def _parts(self) -> list[slice]:
        starts = np.searchsorted(self._depths, np.arange(self._depths.max(initial=0) + 2)).tolist()
        return list(map(slice, starts, starts[1:]))

    @cached_property
    def _groups(self) -> list[tuple[Influence, Indices]]:
        """The arguments after the inputs, by their influence and in the order of their layers."""
        groups: dict[tuple[int, Influence], list[int]] = {}
        for position in range(len(self.inputs), len(self.ids)):
            key = int(self._depths[position]), self._influences[position]
            groups.setdefault(key, []).append(position)
        return [(influence, np.array(own)) for (_, influence), own in groups.items()]

    @cached_property
    def _matrix(self) -> Array:
        """The weights: a row for each argument after the inputs, and a column for every one."""
        matrix = np.zeros((len(self.ids) - len(self.inputs), len(self.ids)))
        matrix[self._ends[1] - len(self.inputs), self._ends[0]] = self._weights
        return matrix

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """All arguments, layer by layer."""
        scores, found = self._base_scores(self._values).tolist(), []
        for depth, part in enumerate(self._parts):
            for index, position in enumerate(range(part.start, part.stop)):
                score = None if np.isnan(scores[position]) else scores[position]
                bias = float(self._biases[position]) if depth else None
                found.append(Argument(self.ids[position], depth, index, score, bias))
        return tuple(found)

    @property
    def relations(self) -> tuple[Relation, ...]:
        """All relations, also those whose weight is zero."""
        parts = zip(*self._ends.tolist(), self._weights.tolist(), strict=True)
        return tuple(Relation(self.ids[source], self.ids[target], w) for source, target, w in parts)

    @property
    def attacks(self) -> tuple[Relation, ...]:
        """The relations with a negative weight."""
        return tuple(each for each in self.relations if each.weight < 0)

    @property
    def supports(self) -> tuple[Relation, ...]:
        """The relations with a positive weight."""
        return tuple(each for each in self.relations if each.weight > 0)

    def iterations(self, x: Any = None) -> Iterator[list[Array]]:
        """Yield all strengths for the input ``x``, by layer: the base scores, then each update.

        Every argument is updated at once from the previous strengths. The graph has no cycle,
        so the strengths are final after as many updates as there are layers.
        """
        strengths = self._base_scores(self._input(x))
        yield [strengths[..., part] for part in self._parts]
        for _ in self.layers:
            before, strengths = strengths, strengths.copy()
            for influence, own in self._groups:
                strengths[..., own] = influence(self._sums(before, own))
            yield [strengths[..., part] for part in self._parts]

    def strengths(self, x: Any = None) -> list[Array]:
        """Return the final strengths for the input ``x``, one array per layer."""
        strengths = self._forward(self._input(x))[1]
        return [strengths[..., part] for part in self._parts]

    def evaluate(self, x: Any = None) -> dict[str, float]:
        """Return each argument's final strength, by its id.

        Parameters
        ----------
        x : mapping or sequence, optional
            The strength of each input, by its id or in the order of `inputs`. One that is left out
            has its base score. For a network's framework, these are the values after preprocessing.
        """
        return dict(zip(self.ids, self._forward(self._one_input(x))[1].tolist(), strict=True))

    def _base_scores(self, values: Array) -> Array:
        strengths = np.zeros((*values.shape[:-1], len(self.ids)))
        strengths[..., : len(self.inputs)] = values
        for influence, own in self._groups:
            strengths[..., own] = influence(self._biases[own])
        return strengths

    def _sums(self, strengths: Array, own: Indices) -> Array:
        return self._biases[own] + strengths @ self._matrix[own - len(self.inputs)].T

    def _forward(self, values: Array, shifts: Array | None = None) -> tuple[Array, Array]:
        """Return the final sums and strengths. ``shifts`` are added to the sums."""
        strengths = self._base_scores(values)
        sums = np.zeros_like(strengths) if shifts is None else shifts.copy()
        for influence, own in self._groups:
            sums[..., own] += self._sums(strengths, own)
            strengths[..., own] = influence(sums[..., own])
        return sums, strengths

    def _backward(self, sums: Array, by_strengths: Array, by_sums: Array) -> tuple[Array, Array]:
        """Complete the gradients by the strengths and by the sums, given their direct parts."""
        by_strengths, by_sums = by_strengths.copy(), by_sums.copy()
        for influence, own in reversed(self._groups):
            by_sums[own] += influence.backward(sums[own], by_strengths[own])
            by_strengths += by_sums[own] @ self._matrix[own - len(self.inputs)]
        return by_strengths, by_sums

    def _position(self, argument: Any) -> int:
        if not isinstance(argument, str) or argument not in self.ids:
            raise OptionError(
                f"There is no argument {argument!r}. {guess(argument, self.ids)}There are "
                f"{listing(self.ids, 40)}."
            )
        return self.ids.index(argument)

    def _input(self, x: Any) -> Array:
        if x is None or (hasattr(x, "keys") and not self._is_unnamed(x)):
            given = {} if x is None else {key: x[key] for key in x.keys()}  # noqa: SIM118
            if given and not isinstance(x, Mapping) and given.keys().isdisjoint(self.ids):
                raise DataError(
                    f"x names none of the inputs. {guess(next(iter(given)), self.inputs)}They are "
                    f"{listing(self.inputs, 40)}. To go by position, pass x.to_numpy()."
                )
            if wrong := [key for key in given if self._position(key) >= len(self.inputs)]:
                raise DataError(
                    f"{wrong[0]!r} is no input. The inputs are {listing(self.inputs, 40)}."
                )
            defaults = zip(self.inputs, self._values.tolist(), strict=True)
            given = {key: value for key, value in defaults if not np.isnan(value)} | given
            if missing := [key for key in self.inputs if key not in given]:
                raise DataError(f"x has no strength for the input {listing(missing)}.")
            x = [given[key] for key in self.inputs]
            x = np.transpose(x) if np.ndim(x[0]) else x
        try:
            values = np.asarray(x, dtype=float)
        except (TypeError, ValueError) as error:
            raise DataError(f"The strengths in x must be numbers ({error}).") from error
        if values.shape[-1:] != (len(self.inputs),):
            raise DataError(
                f"The framework has {len(self.inputs)} input arguments, but got the shape "
                f"{values.shape}. They are {listing(self.inputs)}. For a network, pass the input "
                "as it leaves the model's preprocessing."
            )
        if not np.isfinite(values).all():
            wrong = [self.inputs[np.argwhere(~np.isfinite(values))[0, -1]]]
            raise DataError(f"The strength of {wrong[0]!r} in x must be a finite number.")
        return values

    def _is_unnamed(self, x: Any) -> bool:
        """Whether a Series or a frame has numbers for labels, so that it goes by position."""
        return not isinstance(x, Mapping) and not any(isinstance(key, str) for key in x.keys())  # noqa: SIM118

    def _one_input(self, x: Any) -> Array:
        if (values := self._input(x)).size != len(self.inputs):
            raise DataError(f"x must be one strength for each input, not the shape {values.shape}.")
        return values.ravel()
