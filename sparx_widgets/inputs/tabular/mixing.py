"""Rows that take some of their features from a case, and the others from a reference row."""

from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.describe import with_levels_of
from sparx_widgets.inputs.tabular.probing import encode_tolerantly
from sparx_widgets.inputs.tabular.reference import Reference
from sparx_widgets.inputs.tabular.snapshot import Dataset, Snapshot

_ROWS_TRIED = 48
_PIPELINE_COST = 400
"""The multiplications that take about as long as one value's way through a pipeline."""


@dataclass(frozen=True, eq=False)
class Mixer:
    """Mixes any of some cases with any row of a reference."""

    reference: Reference
    codes: Array
    encoded: Array
    """The cases."""
    players: tuple[int, ...]
    """The positions in the schema of the features that are swapped."""
    owners: Indices | None
    """The player of each encoded input. None where mixes must run through the pipeline."""

    @property
    def origins(self) -> Array:
        """The encoded rows of the reference."""
        return self.reference.encoded

    @property
    def cost(self) -> int:
        """What making one row costs, in multiplications."""
        width = self.encoded.shape[1]
        return _PIPELINE_COST * (width + self.codes.shape[1]) if self.owners is None else 20 * width

    def rows(self, cases: Indices, starts: Indices, taken: np.ndarray) -> Array:
        """Return encoded mixes, where ``taken`` is pairs × mixes × players: what the case gives.

        A mix that the preprocessing has no number for comes back with NaN.
        """
        if self.owners is not None:
            ours, theirs = self.encoded[cases, None], self.reference.encoded[starts, None]
            return np.where(taken[..., self.owners], ours, theirs)
        codes = np.repeat(self.codes[cases, None], taken.shape[1], axis=1)
        players = list(self.players)
        theirs = self.reference.codes[starts, None][..., players]
        codes[..., players] = np.where(taken, codes[..., players], theirs)
        flat, width = codes.reshape(-1, codes.shape[-1]), self.encoded.shape[1]
        return encode_tolerantly(self.reference.encoder, flat, width).reshape(
            *taken.shape[:2], width
        )


def mixer_of(
    snapshot: Snapshot, reference: Reference, codes: Array, encoded: Array, *, swap: bool
) -> Mixer:
    """Return a mixer of the user's columns, or one that is to ``swap`` the network's inputs."""
    features, ours = snapshot.schema.features, snapshot.encoder.codebook
    if reference.encoder.codebook is not ours:
        frame = dict(ours.frame(codes).items())
        codebook = with_levels_of(reference.encoder.codebook, frame, "x")
        reference = replace(reference, encoder=replace(reference.encoder, codebook=codebook))
        codes = codebook.codes(frame, "x")
    inputs = tuple(i for i, f in enumerate(features) if f.encoded)
    owners = np.zeros(encoded.shape[1], dtype=np.intp)
    for player, position in enumerate(inputs):
        owners[list(features[position].encoded)] = player
    swapping = Mixer(reference, codes, encoded, inputs, owners)
    columns = tuple(i for i, f in enumerate(snapshot.schema.variables) if f.used)
    running = replace(swapping, players=columns, owners=None)
    if swap or not columns or not snapshot.encoder.steps:
        return swapping
    if inputs != columns:
        return running
    data = snapshot.data
    if data is None or reference.codes is not data.codes or not _is_like(data, codes):
        agree = snapshot.schema.covers(reference.encoded) and _agree(swapping, running)
        return swapping if agree else running
    # What holds between the rows of the data holds for a case that is like them.
    if (key := owners.tobytes()) not in data.swaps:
        among = (replace(m, codes=data.codes, encoded=data.encoded) for m in (swapping, running))
        data.swaps[key] = snapshot.schema.covers(data.encoded) and _agree(*among)
    return swapping if data.swaps[key] else running


def _is_like(data: Dataset, codes: Array) -> bool:
    low, high = data.ranges
    return codes is data.codes or bool(((codes >= low) & (codes <= high)).all())


def _agree(swapping: Mixer, running: Mixer) -> bool:
    """Whether swapping encoded inputs gives what the pipeline gives.

    Rows with gaps are tried first, since an imputer may fill them from other columns.
    """
    rng = np.random.default_rng(0)

    def tried(codes: Array) -> Indices:
        gaps = np.flatnonzero(np.isnan(codes).any(1))[: _ROWS_TRIED // 2]
        return np.append(gaps, rng.integers(len(codes), size=_ROWS_TRIED - len(gaps)))

    cases, starts = tried(swapping.codes)[::-1], tried(swapping.reference.codes)
    taken = rng.random((_ROWS_TRIED, 4, len(swapping.players))) < 0.5
    return np.allclose(swapping.rows(cases, starts, taken), running.rows(cases, starts, taken))
