"""How far another network's reasons are from the model's, on the very same walks."""

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.rows import Rows
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.methods.reasons.walks import Walker, draw_walks, walk_cost, walk_length
from sparx_widgets.neurons.network import Network
from sparx_widgets.sampling import Sampler

_WORK = 4e8
"""The multiplications to spend on the walks on which two networks are compared."""
_FEWEST_PAIRS = 16
_MOST_PAIRS = 256
_PAIRS_PER_ROW = 2
_SLIGHT = 0.02
"""Effects on a probability count as at least this large, since nobody reads smaller ones."""


class ReasonsDistance:
    """Calling it gives ‖a network's reasons − the model's‖ / ‖the model's‖."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        model, mixer, target = game.walker, game.mixer, game.target
        length, total = walk_length(model, mixer, 32), len(mixer.encoded)
        fewest = _FEWEST_PAIRS if len(mixer.reference.encoded) > 1 else _FEWEST_PAIRS // 4
        pairs = int(np.clip(_WORK / walk_cost(model, mixer, length), fewest, _MOST_PAIRS))
        self._cases, self._target = 1 if total == 1 else pairs // _PAIRS_PER_ROW, target
        cases = np.repeat(_some(mixer.cases, self._cases, rng), pairs // self._cases)
        starts = _some(mixer.reference, len(cases), rng)
        self._walks = draw_walks(mixer, cases, starts, length, rng, min(8, model.block))
        regression = game.predictor.head.kind == "regression"
        self._model, self._floor = model, 1e-12 if regression else _SLIGHT
        self._true = self._reasons(model, game.kind)

    def __call__(self, network: Network) -> float:
        if network is self._model:
            return 0.0
        with np.errstate(all="ignore"):
            gap = np.linalg.norm(self._reasons(network, float) - self._true)
        size = max(float(np.linalg.norm(self._true)), self._floor)
        return float(gap / size) if np.isfinite(gap) else np.inf

    def _reasons(self, network: Walker, kind: type) -> Array:
        """Return one case's effects on the output, or the mean sizes of several cases'."""
        credits = network.credit(self._walks, self._target, kind)[0][0]
        values = np.mean(np.split(credits, self._cases), axis=1)
        return values[0] if self._cases == 1 else abs(values).mean(0)


def _some(rows: Rows, count: int, rng: np.random.Generator) -> Indices:
    """Draw rows by how much they count, with as few repeats as may be."""
    shares = rows.shares
    return rng.permutation(
        Sampler(rng.permutation(len(shares)), shares, shares).draw((count,), rng)
    )
