"""Shapley values of words. Each is compared with its absence, so there is one reference row."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, LimitError
from sparx_widgets.inputs.tabular.mixing import Mixer, mixer_of
from sparx_widgets.inputs.tabular.reference import usual_reference
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.reasons.effects import ROUGH
from sparx_widgets.methods.reasons.shapley import TOLERANCE, Estimate, Game, error_share, next_count
from sparx_widgets.methods.reasons.walks import draw_walks
from sparx_widgets.network.predictor import EncodedRows, Predictor
from sparx_widgets.network.walks import Walks
from sparx_widgets.progress import tracked

_WORK, _WORK_IF_ROUGH, _CORPUS_WORK = 1.2e9, 4e10, 3e10
_EXACT, _FEWEST_TEXTS, _FEWEST_PAIRS, _PAIRS = 8, (420, 780), 4, 16
_FEWEST_DOCUMENTS, _MOST_DOCUMENTS = 32, 600


class SentenceGame(Game):
    """One output of a network, on one text."""

    def __init__(
        self, predictor: Predictor, mixer: Mixer, target: int, texts: int | None = None
    ) -> None:
        super().__init__(predictor, mixer, target)
        self._texts = max(
            _WORK / self.cost, np.clip(26 * len(mixer.players), *_FEWEST_TEXTS), texts or 0
        )

    def local(self, rng: np.random.Generator) -> Estimate:
        """Enumerate a short text, and walk through a longer one until the error is small."""
        words, affordable = len(self.mixer.players), self._texts
        if words <= _EXACT or 2**words <= affordable / 2:
            # Every row of these walks is known by then.
            values, walks = self._exact(), self.walks(2 * _PAIRS, rng)
            return self._with_flows(values, np.zeros_like(values), walks)
        usual = max(_FEWEST_PAIRS, int(affordable / 2 / words))
        most = max(usual, int(_WORK_IF_ROUGH / self.cost / 2 / words))
        walks, count = self.walks(most, rng), min(_PAIRS, usual)
        credits = np.empty((2, 0, words))
        while True:
            more = self.walker.credit(walks.pairs(credits.shape[1], count), self.target)[0]
            credits = np.concatenate([credits, more], axis=1)
            values = credits.mean(1)
            errors = stdtrit(count - 1, 0.975) * credits.std(1, ddof=1) / math.sqrt(count)
            # Beyond the usual work, it goes on only while the reasons would be called rough.
            goal, limit = (TOLERANCE, usual) if count < usual else (ROUGH, most)
            excess = error_share(errors, values) / goal
            if excess <= 1 or count == most:
                return self._with_flows(values, errors, walks.pairs(0, count))
            count = next_count(count, excess, limit)

    def walks(self, pairs: int, rng: np.random.Generator) -> Walks:
        """Return so many pairs of walks from no words to all."""
        only = np.zeros(pairs, np.intp)
        return draw_walks(self.mixer, only, only, len(self.mixer.players), rng)

    def flows_of(self, walks: Walks, signs: Array) -> Array:
        """Return words × neurons, and the remainder."""
        if not self.predictor.network.widths:
            return np.zeros((walks.steps.shape[1], 1))
        return self.predictor.network.flows(
            walks, self.target, np.broadcast_to(signs, walks.steps.shape)
        )

    def _with_flows(self, values: Array, errors: Array, walks: Walks) -> Estimate:
        words, pairs = values.shape[1], len(walks.steps) // 2
        estimate = self._estimate(values[:, None], errors, np.zeros(1, np.intp), words, pairs)
        return replace(estimate, flows=self.flows_of(walks, np.ones(words)))

    def _exact(self) -> Array:
        count = len(self.mixer.players)
        members = np.arange(2**count)[:, None] >> np.arange(count) & 1
        predictor, rows = self.predictor, EncodedRows(members.astype(float))
        same = self.walker is predictor.network
        logits = predictor.network_logits(rows) if same else predictor.own_logits(rows)
        worth, sizes = predictor.head.scales(logits, self.target), members.sum(1, keepdims=True)
        weights = np.array([1 / count / math.comb(count - 1, size) for size in range(count)] + [0])
        values = worth @ np.where(members, weights[sizes - 1], -weights[sizes])
        # Rounding must not credit a word that changes nothing.
        return np.where(abs(values) < 1e-12 * abs(worth).max(1, keepdims=True), 0, values)


class CorpusGame:
    """One output of a network, on many texts. A word's effect is 0 in a text that lacks it."""

    def __init__(self, snapshot: Snapshot, target: int) -> None:
        self.snapshot, self.target = snapshot, target

    def estimate(self, rng: np.random.Generator, *, local: bool) -> Estimate:
        """Walk through a sample of the texts, and add each word's credit to its entry."""
        snapshot, data, features = self.snapshot, self.snapshot.data, self.snapshot.schema.features
        assert data is not None and not local
        length = 2 * max(1.0, float(data.codes.sum(1).mean()))
        affordable = _CORPUS_WORK / snapshot.network.n_weights / length
        count = int(np.clip(affordable / 4, _FEWEST_DOCUMENTS, _MOST_DOCUMENTS))
        cases = np.sort(rng.permutation(len(data.codes))[:count])
        pairs = int(np.clip(affordable / len(cases), 1, 4))
        entries = {feature.name: position for position, feature in enumerate(features)}
        values = np.zeros((2, len(cases), len(features)))
        flows = np.zeros((len(features), sum(snapshot.network.widths) + 1))
        for index in tracked(range(len(cases)), "Explaining the texts"):
            try:
                own = snapshot.at_row(int(data.positions[cases[index]]))
            except (DataError, LimitError):
                continue
            assert own.case is not None
            mixer = mixer_of(own, usual_reference(own, 0), own.rows_of(own.case), swap=True)
            game = SentenceGame(own.predictor, mixer, self.target)
            walks, places = game.walks(pairs, rng), _entries(own, entries)
            np.add.at(
                values[:, index].T, places, game.walker.credit(walks, self.target)[0].mean(1).T
            )
            np.add.at(flows, places, game.flows_of(walks, np.sign(values[0, index, places])))
        shares = np.full(len(cases), 1 / len(cases))
        sampled = np.sqrt((1 - len(cases) / len(data.codes)) / len(cases))
        errors = 1.96 * abs(values).std(1) * max(sampled, 0.2 / math.sqrt(pairs * len(cases)))
        typical = snapshot.predictor.head.scales(data.logits(snapshot.predictor), self.target).mean(
            1
        )
        return Estimate(
            typical, values, errors, cases, len(features), pairs, 0.0, shares, flows / len(cases)
        )


def _entries(text: Snapshot, entries: dict[str, int]) -> list[int]:
    """Return where each of a text's features is in the vocabulary, whose last entry is the rest."""
    words: dict[int, set[str]] = {}
    for span in text.schema.spans:
        words.setdefault(span.feature, set()).add(span.text.lower())
    own = (words[position] for position in range(len(text.schema.features)))
    return [entries.get(each.pop() if len(each) == 1 else "", len(entries) - 1) for each in own]
