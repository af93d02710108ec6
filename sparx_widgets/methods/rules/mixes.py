"""Make rows that take each column from some row of the data, and run the model on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.inputs.tabular.probing import encode_tolerantly
from sparx_widgets.inputs.tabular.rows import Rows
from sparx_widgets.methods.reasons.walker import walker_of
from sparx_widgets.network.predictor import Predictor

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
        return walker_of(self.predictor, self.mixer) is self.predictor.network

    def logits(self, sources: Indices) -> Array:
        """Return the model's logits, given mixes × players: the row that each value is from.

        A mix that the preprocessing refuses gets NaN.
        """
        batches = len(sources) * self.mixer.encoded.shape[1] // _VALUES_AT_ONCE + 1
        return np.vstack([self._logits(part) for part in np.array_split(sources, batches)])

    def _logits(self, sources: Indices) -> Array:
        (all_codes, all_encoded), mixer, predictor = self._rows, self.mixer, self.predictor
        codes, players = all_codes[sources[:, 0]], list(mixer.players)
        codes[:, players] = all_codes[sources, players]
        encoder, width = mixer.reference.encoder, all_encoded.shape[1]
        if mixer.owners is None:
            encoded = encode_tolerantly(encoder, codes, width)
        else:
            encoded = all_encoded[sources[:, mixer.owners], np.arange(width)]
        valid = np.isfinite(encoded).all(1)
        logits = np.full((len(codes), predictor.network.n_logits), np.nan)
        if valid.any():
            run = predictor.network_logits if self._by_network else predictor.own_logits
            logits[valid] = run(Rows(encoder, codes[valid], encoded[valid]))
        return logits
