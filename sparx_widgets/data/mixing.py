"""Rows that take some of their features from a case, and the others from a reference row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.encoder import PIPELINE_COST
from sparx_widgets.data.probing import encode_tolerantly
from sparx_widgets.data.rows import Reference, Rows
from sparx_widgets.data.snapshot import Dataset, Snapshot
from sparx_widgets.data.widening import with_levels_of
from sparx_widgets.models.predictor import AnyRows, EncodedRows

_ROWS_TRIED = 48
"""On how many pairs of rows swapping encoded inputs is compared with the pipeline."""
_ROWS_TRIED_ON_OWN_CODE = 512
"""The same for the user's own code, which may treat a few rows specially."""


@dataclass(frozen=True, eq=False)
class Mixer:
    """Mixes any of some cases with any row of a reference."""

    reference: Reference
    cases: Rows
    players: tuple[int, ...]
    """The positions in the schema of the features that are swapped."""
    owners: Indices | None
    """The player of each encoded input. None where mixes must run through the pipeline."""
    components: bool = False
    """Whether the players are inputs of the network, so that a mix may be no row of any table."""
    groups: Sequence[Indices] = ()
    """The positions of each player's codes, if it has several, as a variable of a sequence does."""

    @cached_property
    def _members(self) -> Indices:
        """The player of each code. One that has none gets the place after the last."""
        members = np.full(self.codes.shape[1], len(self.players))
        for player, positions in enumerate(self.groups or self.players):
            members[np.asarray(positions)] = player
        return members

    @property
    def codes(self) -> Array:
        """The codes of the cases."""
        return self.cases.codes

    @property
    def encoded(self) -> Array:
        """The cases, as the network takes them."""
        return self.cases.encoded

    @property
    def origins(self) -> Array:
        """The encoded rows of the reference."""
        return self.reference.encoded

    @property
    def cost(self) -> int:
        """What making one row costs, in multiplications."""
        return self.pipeline_cost if self.owners is None else 20 * self.encoded.shape[1]

    @property
    def pipeline_cost(self) -> int:
        """What running one row through the pipeline costs, in multiplications."""
        return PIPELINE_COST * (self.encoded.shape[1] + self.codes.shape[1])

    def regrouped(self, groups: Sequence[Indices]) -> "Mixer":
        """Return the mixer whose players are these groups of codes."""
        other = replace(self, players=tuple(range(len(groups))), groups=groups, owners=None)
        plain = not self.reference.encoder.runs_steps and self.encoded.shape == self.codes.shape
        return replace(other, owners=other._members) if plain else other

    def rows(self, cases: Indices, starts: Indices, taken: Mask) -> Array:
        """Return encoded mixes. ``taken`` is pairs × mixes × players: True for the case's value.

        A mix that the preprocessing cannot encode comes back with NaN.
        """
        if self.owners is not None:
            ours, theirs = self.encoded[cases, None], self.reference.encoded[starts, None]
            # Indexing in place of take gives a layout in memory that is three times as slow.
            return np.where(taken.take(self.owners, -1), ours, theirs)
        flat, width = self._codes(cases, starts, taken), self.encoded.shape[1]
        return encode_tolerantly(self.reference.encoder, flat, width).reshape(
            *taken.shape[:2], width
        )

    def for_predictor(
        self, cases: Indices, starts: Indices, taken: Mask, encoded: Array
    ) -> AnyRows:
        """Return those mixes as one table, given what `rows` returned for them."""
        encoded = encoded.reshape(-1, encoded.shape[-1])
        if self.components:
            return EncodedRows(encoded)
        return Rows(self.reference.encoder, self._codes(cases, starts, taken), encoded)

    def _codes(self, cases: Indices, starts: Indices, taken: Mask) -> Array:
        ours = np.pad(taken, ((0, 0), (0, 0), (0, 1)), constant_values=True).take(self._members, -1)
        codes = np.where(ours, self.codes[cases, None], self.reference.codes[starts, None])
        return codes.reshape(-1, codes.shape[-1])


def mixer_of(snapshot: Snapshot, reference: Reference, cases: Rows, *, swap: bool) -> Mixer:
    """Return a mixer of the user's columns, or with ``swap`` of the network's inputs.

    Columns are also mixed by swapping their encoded inputs, which is much faster, wherever that is
    seen to give the same rows as the pipeline.
    """
    features, ours = snapshot.schema.features, cases.encoder.codebook
    if reference.encoder.codebook is not ours:
        frame = dict(ours.frame(cases.codes).items())
        codebook = with_levels_of(reference.encoder.codebook, frame, "x")
        reference = replace(reference, encoder=replace(reference.encoder, codebook=codebook))
        codes = codebook.codes(frame, "x")
        cases = replace(cases, encoder=reference.encoder, codes=codes)
    inputs = tuple(i for i, f in enumerate(features) if f.encoded)
    series = snapshot.schema.series
    columns = tuple(i for i in series or range(len(snapshot.schema.variables)) if features[i].used)
    groups = [series[position] for position in columns if series]
    owners = np.zeros(cases.encoded.shape[1], dtype=np.intp)
    for player, position in enumerate(inputs):
        owners[list(features[position].encoded)] = player
    swapping = Mixer(reference, cases, inputs, owners, inputs != columns, groups)
    running = Mixer(reference, cases, columns, None, groups=groups)
    if swap or not columns or not snapshot.encoder.runs_steps:
        return swapping
    if inputs != columns:
        return running
    data, own_code = snapshot.data, snapshot.encoder.runs_own_code
    if (
        own_code
        or data is None
        or reference.codes is not data.codes
        or not _is_like(data, cases.codes)
    ):
        count = _ROWS_TRIED_ON_OWN_CODE if own_code else _ROWS_TRIED
        agree = snapshot.schema.covers(reference.encoded) and _agree(swapping, running, count)
        return swapping if agree else running
    # A library's steps have no special cases. So the check is made once, among the rows of the
    # data, and holds for every case within their ranges.
    if (key := owners.tobytes()) not in data.cache.can_swap:
        among = replace(swapping, cases=reference), replace(running, cases=reference)
        data.cache.can_swap[key] = snapshot.schema.covers(data.encoded) and _agree(
            *among, _ROWS_TRIED
        )
    return swapping if data.cache.can_swap[key] else running


def _is_like(data: Dataset, codes: Array) -> bool:
    low, high = data.ranges
    return codes is data.codes or bool(((codes >= low) & (codes <= high)).all())


def _agree(swapping: Mixer, running: Mixer, count: int) -> bool:
    """Whether swapping encoded inputs gives what the pipeline gives, on ``count`` pairs of rows."""
    rng = np.random.default_rng(0)
    cases = telling_rows(swapping.cases, count)[::-1]
    starts = telling_rows(swapping.reference, count)
    taken = rng.random((count, 2, len(swapping.players))) < 0.5
    taken = np.concatenate([taken, ~taken], axis=1)
    return np.allclose(swapping.rows(cases, starts, taken), running.rows(cases, starts, taken))


def telling_rows(rows: Rows, count: int) -> Indices:
    """Return the ``count`` rows on which a shortcut would most likely fail, with repeats if needed.

    Up to a quarter have missing values, which an imputer may fill from other columns. Up to another
    quarter have some input's lowest or highest value. The others are spread evenly.
    """
    if count not in rows.cache.telling_rows:
        gaps = np.flatnonzero(np.isnan(rows.codes).any(1))[: count // 4]
        extremes = pd.unique(np.c_[rows.encoded.argmin(0), rows.encoded.argmax(0)].ravel())
        odd = np.r_[gaps, extremes[: count // 4]]
        even = np.linspace(0, len(rows.codes) - 1, count - len(odd)).astype(np.intp)
        rows.cache.telling_rows[count] = np.r_[odd, even]
    return rows.cache.telling_rows[count]
