"""Make rows that take each column from some row of the data, and run the model on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.data.probing import encode_tolerantly
from sparx_widgets.data.rows import Rows
from sparx_widgets.data.schema import Feature
from sparx_widgets.methods.reasons.rules import Condition, Rule
from sparx_widgets.methods.reasons.walks import walker_of
from sparx_widgets.models.predictor import EncodedRows, Predictor

_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Mixes:
    """Draws on the rows of a mixer: first its reference, and then its cases."""

    predictor: Predictor
    mixer: Mixer

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        reference, cases = self.mixer.reference, self.mixer.cases
        if cases.codes is reference.codes:
            return reference.codes, reference.encoded
        return np.vstack([reference.codes, cases.codes]), np.vstack(
            [reference.encoded, cases.encoded]
        )

    @property
    def first_case(self) -> int:
        """The number of the mixer's first case among the rows."""
        return len(self._rows[0]) - len(self.mixer.codes)

    @property
    def features(self) -> tuple[Feature, ...]:
        """The features that the rows' codes belong to."""
        return self.mixer.reference.encoder.codebook.features

    def spread_over(
        self, cases: Indices, position: int, rows: int, draws: int, rng: np.random.Generator
    ) -> Indices:
        """Return draws × rows: sources for a feature, from among some of the mixer's cases.

        Each row gets low and high values alike, so that its mean over them has little noise.
        """
        bands = rng.permuted(np.tile(np.arange(draws)[:, None], rows), axis=0)
        ranks = ((bands + rng.random(bands.shape)) / draws * len(cases)).astype(np.intp)
        order = np.argsort(self.mixer.codes[cases, position], kind="stable")
        return self.first_case + cases[order[ranks]]

    @cached_property
    def _by_network(self) -> bool:
        return walker_of(self.predictor, self.mixer) is self.predictor.neurons

    def logits(self, sources: Indices) -> Array:
        """Return the model's logits, given mixes × players: the row that each value is from.

        A mix that the preprocessing refuses gets NaN.
        """
        batches = len(sources) * self.mixer.encoded.shape[1] // _VALUES_AT_ONCE + 1
        return np.vstack([self._logits(part) for part in np.array_split(sources, batches)])

    def codes(self, sources: Indices) -> Array:
        """Return those mixes in the user's own columns."""
        all_codes, players = self._rows[0], list(self.mixer.players)
        codes = all_codes[sources[:, 0]]
        codes[:, players] = all_codes[sources, players]
        return codes

    def met(self, conditions: Sequence[Condition], sources: Indices) -> Mask:
        """Return mixes × conditions: whether each is met."""
        return np.column_stack(
            [
                c.meets(self.features[c.position], self.values(c.position, sources))
                for c in conditions
            ]
        )

    def meets(self, rule: Rule, sources: Indices) -> Mask:
        """Return which mixes meet a rule."""
        return np.asarray(self.met(rule.conditions, sources).all(1))

    def values(self, position: int, sources: Indices) -> Array:
        """Return one feature's code in each mix."""
        return self._rows[0][sources[:, self.mixer.players.index(position)], position]

    @cached_property
    def cases(self) -> Indices:
        """The sources of the mixer's cases as they are."""
        own = self.first_case + np.arange(len(self.mixer.codes))
        return np.broadcast_to(own[:, None], (len(own), len(self.mixer.players)))

    def rows(self, sources: Indices) -> Rows:
        """Return them as the network takes them too. One that is refused is encoded as NaN."""
        return Rows(self.mixer.reference.encoder, self.codes(sources), self.encoded(sources))

    def encoded(self, sources: Indices) -> Array:
        """Return them just as the network takes them."""
        all_encoded, mixer = self._rows[1], self.mixer
        width = all_encoded.shape[1]
        if mixer.owners is None:
            return encode_tolerantly(mixer.reference.encoder, self.codes(sources), width)
        return all_encoded[sources[:, mixer.owners], np.arange(width)]

    def _logits(self, sources: Indices) -> Array:
        predictor = self.predictor
        rows = EncodedRows(self.encoded(sources)) if self._by_network else self.rows(sources)
        valid = np.flatnonzero(np.isfinite(rows.encoded).all(1))
        logits = np.full((len(sources), predictor.n_logits), np.nan)
        if len(valid):
            run = predictor.fast_logits if self._by_network else predictor.own_logits
            logits[valid] = run(rows if len(valid) == len(sources) else rows.take(valid))
        return logits


def mean_of_copies(values: Array, rows: int) -> Array:
    """Return each row's mean over several copies of all rows, less those that were refused."""
    values = values.reshape(-1, rows, values.shape[-1])
    counts = np.isfinite(values).sum(0)
    return np.nansum(values, 0) / np.where(counts, counts, np.nan)
