"""Run a model on all rows of a table, and sum up its reasons for some of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.mixing import mixer_of
from sparx_widgets.data.reference import read_part
from sparx_widgets.data.rows import Reference
from sparx_widgets.data.schema import Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.data.tables import Table
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.progress import tracked
from sparx_widgets.threads import one_thread

_VALUES_AT_ONCE = 1_000_000
_ROWS_FOR_REASONS = 4000
"""So many rows of each side stand for it in the reasons."""
_ROWS_FOR_A_CASE = 2000
"""A typical case is chosen among so many."""


@dataclass(frozen=True, eq=False)
class MeanEffects:
    """Each feature's mean effect, with its 95% half-width."""

    features: tuple[int, ...]
    values: Array
    errors: Array

    def by_name(self, schema: Schema) -> dict[str, float]:
        """Return the values by the names of their features."""
        names = (schema.features[position].name for position in self.features)
        return dict(zip(names, self.values.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Scored:
    """A table with what one model says of each row. The snapshot knows all of its levels."""

    snapshot: Snapshot
    codes: Array
    outputs: Array
    verdicts: Indices
    """As `Head.decisions` gives them, from the model's own ``predict``. A regression has none."""

    @classmethod
    @one_thread()
    def of(cls, snapshot: Snapshot, total: int, read: Callable[[Indices], Table]) -> "Scored":
        """Run the model on a table of so many rows, which is ``read`` part by part."""
        encoder, predictor, head = snapshot.encoder, snapshot.predictor, snapshot.predictor.head
        width = predictor.n_inputs + len(encoder.codebook.features)
        codes = np.empty((total, len(encoder.codebook.features)), order="F")
        outputs, verdicts = [], []
        parts = np.array_split(np.arange(total), total * width // _VALUES_AT_ONCE + 1)
        for part in tracked(parts, "Running the model"):
            rows = read_part(encoder, read(part), "data", total)
            encoder, codes[part] = rows.encoder, rows.codes
            outputs.append(predictor.outputs(rows))
            usual = head.decisions(outputs[-1]) if head.kind != "regression" else part[:0]
            own = predictor.own_decisions(rows) if predictor.predict and head.exclusive else usual
            verdicts.append(np.where(own < 0, usual, own))
        schema = snapshot.schema.with_ranges(encoder.codebook.features)
        snapshot = replace(snapshot, schema=schema, encoder=encoder)
        return cls(snapshot, codes, np.vstack(outputs), np.concatenate(verdicts))

    def says(self, output: int) -> Mask:
        """Return for which rows a class, or a label, is the verdict."""
        if self.snapshot.predictor.head.exclusive:
            return np.asarray(self.verdicts[:, 0] == output)
        return np.asarray(self.verdicts[:, output] == 1)

    def right(self, outcomes: Array, target: int) -> Mask:
        """Return for which rows the verdict is true. Of several labels, only the target counts."""
        if self.snapshot.predictor.head.exclusive:
            return np.asarray(self.verdicts[:, 0] == outcomes.argmax(1))
        return np.asarray(self.says(target) == outcomes[:, target])

    def rows(self, positions: Indices) -> Reference:
        """Return some of the rows, encoded again."""
        encoder, codes = self.snapshot.encoder, self.codes[positions]
        return Reference(encoder, codes, encoder.checked(codes, "data"), "rows", len(codes))

    @one_thread()
    def mean_effects(self, these: Mask, those: Mask, target: int, seed: int) -> MeanEffects:
        """Return the mean Shapley values of ``these`` rows, with ``those`` as their reference.

        They add up to the difference between the mean outputs of all rows of the two sides.
        """
        rng = np.random.default_rng([seed, 9])
        cases, reference = (
            self.rows(rng.permutation(np.flatnonzero(side))[:_ROWS_FOR_REASONS])
            for side in (these, those)
        )
        mixer = mixer_of(self.snapshot, reference, cases, swap=False)
        gap = self.outputs[these, target].mean() - self.outputs[those, target].mean()
        values, errors = Game(self.snapshot.predictor, mixer, target).mean(gap, rng)
        return MeanEffects(mixer.players, values, errors)

    def mean_sizes(self, target: int, seed: int) -> MeanEffects:
        """Return the reasons of all cases, as a global explanation has them."""
        effects = Attributor(self.snapshot.without_case(), None, None, seed).effects(target)
        return MeanEffects(effects.features, effects.values[OUTPUT], effects.errors[OUTPUT])

    def typical(self, rows: Mask) -> int:
        """Return the one of some rows that is least unusual among them."""
        among = np.flatnonzero(rows)
        among = among[:: len(among) // _ROWS_FOR_A_CASE + 1]
        distances = np.zeros(len(among))
        for feature, codes in zip(self.snapshot.schema.variables, self.codes[among].T, strict=True):
            if feature.kind == "category":
                distances -= np.bincount(codes.astype(int))[codes.astype(int)] / len(codes)
            elif np.isfinite(codes).any():
                gaps = abs(codes - np.nanmedian(codes)) / (feature.spread or 1.0)
                distances += np.nan_to_num(gaps, nan=1.0)
        return int(among[distances.argmin()])
