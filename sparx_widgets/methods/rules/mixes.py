"""Make rows that take each column from some row of the data, and run the model on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.inputs.tabular.probing import encode_tolerantly
from sparx_widgets.inputs.tabular.rows import Rows
from sparx_widgets.methods.reasons.walker import walker_of
from sparx_widgets.models.predictor import Predictor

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

    def rows(self, sources: Indices) -> Rows:
        """Return them as the network takes them too. One that is refused is encoded as NaN."""
        all_encoded, mixer, codes = self._rows[1], self.mixer, self.codes(sources)
        encoder, width = mixer.reference.encoder, all_encoded.shape[1]
        if mixer.owners is None:
            encoded = encode_tolerantly(encoder, codes, width)
        else:
            encoded = all_encoded[sources[:, mixer.owners], np.arange(width)]
        return Rows(encoder, codes, encoded)

    def _logits(self, sources: Indices) -> Array:
        rows, predictor = self.rows(sources), self.predictor
        valid = np.flatnonzero(np.isfinite(rows.encoded).all(1))
        logits = np.full((len(sources), predictor.n_logits), np.nan)
        if len(valid):
            run = predictor.fast_logits if self._by_network else predictor.own_logits
            logits[valid] = run(rows.take(valid))
        return logits
