"""Shapley values of words. Each is compared with its absence, so there is one reference row."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.mixing import Mixer, mixer_of
from sparx_widgets.data.reference import usual_reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, LimitError
from sparx_widgets.methods.reasons.kernel_shap import KernelShap, draw_subsets
from sparx_widgets.methods.reasons.shapley import TOLERANCE, Estimate, Game, error_share, next_count
from sparx_widgets.methods.reasons.walks import draw_walks
from sparx_widgets.models.predictor import EncodedRows, Predictor
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.progress import tracked

_WORK = 1.2e9
"""The multiplications that one text usually gets."""
_WORK_IF_ROUGH = 4e10
"""The most that it gets while its reasons are still rough."""
_CORPUS_WORK = 3e10
"""The multiplications for all texts together."""
_STAGE_WORK = 2e10
"""After so many, a slow model shows an estimate."""
_EXACT = 8
"""A text of up to so many words has all of its subsets run."""
_TEXTS_PER_WORD = 26
"""However slow the model, it runs on so many variants for each word."""
_FEWEST_TEXTS = (260, 780)
"""The range to which that number is held."""
_MOST_TEXTS = 40_000
_PAIRS = 16
"""The most pairs of walks, which tell how the reasons flow."""
_FEWEST_DOCUMENTS = 32
_MOST_DOCUMENTS = 600
_CLOSE = 0.1
"""The errors, as a share of the effects, at which the extra work for a cheap model ends."""


class SentenceGame(Game):
    """One output of a model, on one text."""

    def __init__(
        self,
        predictor: Predictor,
        mixer: Mixer,
        target: int,
        texts: int | None = None,
        patience: float = 1.0,
    ) -> None:
        """``patience`` multiplies the work that is spent on reasons that would else be rough."""
        super().__init__(predictor, mixer, target)
        fewest = np.clip(_TEXTS_PER_WORD * len(mixer.players), *_FEWEST_TEXTS)
        self._usual = int(max(min(_WORK / self.cost, _MOST_TEXTS), fewest, texts or 0))
        self._most = int(max(self._usual, min(patience * _WORK_IF_ROUGH / self.cost, _MOST_TEXTS)))
        ends = self.starts[:, 0], self.ends[:, 0]
        self._known = {bytes([k] * len(mixer.players)): worth for k, worth in enumerate(ends)}

    def stages(self, rng: np.random.Generator, *, local: bool) -> Iterator[tuple[float, Estimate]]:
        """Enumerate a short text. For a longer one, go on until the error is small.

        A slow model yields an estimate after about each second of work.
        """
        words, stage = len(self.mixer.players), max(16, int(_STAGE_WORK / self.cost / 2))
        short = words <= _EXACT or 2**words <= self._usual / 2
        walks = self.walks(_PAIRS if short else np.clip(self._usual // words // 12, 2, _PAIRS), rng)
        # The walks tell how the reasons flow, and their rows are the first subsets.
        walked = (walks.steps[::2, None] < np.arange(1, words)[:, None]).reshape(-1, words)
        early = None
        if words > 1 and min(self._most, 2**words) > 3 * stage and self._usual > stage:
            first = walks.pairs(0, 1)
            early = self._with_flows(self._regressed(walked[: words - 1], first), first)
            yield 0.05, early
        subsets, wanted = walked, min(self._usual // 2, len(walked) + _PAIRS * words)
        while not short and 2 * wanted < 2**words:
            more = draw_subsets(words, min(stage, wanted - len(subsets)), rng)
            subsets = np.vstack([subsets, more])
            estimate, count = self._regressed(subsets, walks), 2 * len(subsets)
            if len(subsets) == wanted:
                # Beyond the usual work, which only a cheap model gets, less is asked for.
                usual = count + 1 < self._usual
                goal, limit = (TOLERANCE, self._usual) if usual else (_CLOSE, self._most)
                excess = error_share(estimate.errors, estimate.values[:, 0]) / goal
                if excess <= 1 or count + 1 >= self._most:
                    yield 1.0, self._with_flows(estimate, walks)
                    return
                wanted = next_count(wanted, excess, limit // 2)
            if early:
                done = min(0.95, count / max(self._usual, 2 * wanted))
                yield done, replace(estimate, flows=early.flows)
        values = self._exact()
        exact = self._estimate(values[:, None], 0 * values, np.zeros(1, np.intp), words, 1)
        yield 1.0, self._with_flows(exact, walks)

    def _regressed(self, subsets: Mask, walks: Walks) -> Estimate:
        ours, others = np.split(self._worth(np.vstack([subsets, ~subsets])), 2, axis=1)
        totals = self.ends[:, 0] - self.starts[:, 0]
        values, errors = KernelShap(subsets).estimate(ours - others, totals)
        # A regression leaves noise on a word that the model ignores, where a walk shows nothing.
        words = walks.length
        along = self._worth(
            (walks.steps[:, None] < np.arange(words + 1)[:, None]).reshape(-1, words)
        )
        changes = walks.by_step(slice(None), np.diff(along.reshape(2, len(walks.steps), -1)))
        idle = (abs(changes[1]) <= 1e-12 * abs(along[1]).max()).all(0)
        idle &= abs(values[0]) <= 2 * errors[0] + 1e-12
        if idle.any() and not idle.all():
            values += values[:, idle].sum(1, keepdims=True) / (~idle).sum()
            values[:, idle] = errors[:, idle] = 0
        return self._estimate(values[:, None], errors, np.zeros(1, np.intp), words, len(subsets))

    def _worth(self, subsets: Mask) -> Array:
        """Return scales × subsets. The model runs on each subset once."""
        keys, predictor = list(map(bytes, subsets)), self.predictor
        if new := {
            key: row for key, row in zip(keys, subsets, strict=True) if key not in self._known
        }:
            run = (
                predictor.fast_logits if self.walker is predictor.neurons else predictor.own_logits
            )
            logits = run(EncodedRows(np.array(list(new.values()), float)))
            self._known |= zip(new, predictor.head.scales(logits, self.target).T, strict=True)
        return np.array([self._known[key] for key in keys]).T

    def walks(self, pairs: int, rng: np.random.Generator) -> Walks:
        """Return so many pairs of walks from no words to all."""
        only = np.zeros(pairs, np.intp)
        return draw_walks(self.mixer, only, only, len(self.mixer.players), rng)

    def flows_of(self, walks: Walks, signs: Array) -> Array:
        """Return words × neurons, and the remainder."""
        if (neurons := self.predictor.neurons) is None:
            return np.zeros((walks.steps.shape[1], 1))
        return neurons.flows(walks, self.target, np.broadcast_to(signs, walks.steps.shape))

    def _with_flows(self, estimate: Estimate, walks: Walks) -> Estimate:
        return replace(estimate, flows=self.flows_of(walks, np.ones(walks.length)))

    def _exact(self) -> Array:
        count = len(self.mixer.players)
        members = np.arange(2**count)[:, None] >> np.arange(count) & 1
        worth, sizes = self._worth(members > 0), members.sum(1, keepdims=True)
        weights = np.array([1 / count / math.comb(count - 1, size) for size in range(count)] + [0])
        values = worth @ np.where(members, weights[sizes - 1], -weights[sizes])
        # Rounding must not credit a word that changes nothing.
        return np.where(abs(values) < 1e-12 * abs(worth).max(1, keepdims=True), 0, values)


class CorpusGame:
    """One output of a network, on many texts. A word's effect is 0 in a text that lacks it."""

    def __init__(self, snapshot: Snapshot, target: int) -> None:
        self.snapshot, self.target = snapshot, target

    def stages(self, rng: np.random.Generator, *, local: bool) -> Iterator[tuple[float, Estimate]]:
        """Walk through a sample of the texts, and add each word's credit to its entry."""
        snapshot = self.snapshot
        data = self.snapshot.data
        features = self.snapshot.schema.features
        assert data is not None and not local
        length = 2 * max(1.0, float(data.codes.sum(1).mean()))
        affordable = _CORPUS_WORK / snapshot.predictor.cost / length
        count = int(np.clip(affordable / 4, _FEWEST_DOCUMENTS, _MOST_DOCUMENTS))
        cases = np.sort(rng.permutation(len(data.codes))[:count])
        pairs = int(np.clip(affordable / len(cases), 1, 4))
        entries = {feature.name: position for position, feature in enumerate(features)}
        values = np.zeros((2, len(cases), len(features)))
        neurons = snapshot.predictor.neurons
        flows = np.zeros((len(features), sum(neurons.widths if neurons else ()) + 1))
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
        yield (
            1.0,
            Estimate(
                typical,
                values,
                errors,
                cases,
                len(features),
                pairs,
                0.0,
                shares,
                flows / len(cases),
            ),
        )


def _entries(text: Snapshot, entries: dict[str, int]) -> list[int]:
    """Return where each of a text's features is in the vocabulary, whose last entry is the rest."""
    words: dict[int, set[str]] = {}
    for span in text.schema.spans:
        words.setdefault(span.feature, set()).add(span.text.lower())
    own = (words[position] for position in range(len(text.schema.features)))
    return [entries.get(each.pop() if len(each) == 1 else "", len(entries) - 1) for each in own]
