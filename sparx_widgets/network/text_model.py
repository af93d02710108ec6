"""A model that takes texts: a vectoriser, a tokenizer or an encoder, and then a network."""

import copy
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, cause
from sparx_widgets.network.kinds import is_sklearn, is_sparse, library
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.model import Model
from sparx_widgets.network.readers.frameworks import (
    can_trace,
    read_module,
    verify_verdicts,
    wrapped,
)
from sparx_widgets.network.readers.mlp_runner import MLPRunner, trace_mlp
from sparx_widgets.network.readers.network import Network, watching
from sparx_widgets.network.readers.sklearn_reader import is_mlp, read_sklearn, sklearn_head
from sparx_widgets.network.readers.wrappers import Parts, unwrap
from sparx_widgets.network.traced import TracedNetwork
from sparx_widgets.progress import tracked
from sparx_widgets.threads import framework_threads, quiet

Spell = Callable[[Array], list[str]]
_PROBES = ("good", "not a good film", "it was very bad", "we liked the first one", "no", "the end")
_PROBE_COUNT, _PROBE_WORDS = 11, 4
_VECTORISER, _ENCODER = 10_000, 10_000_000
"""What a word costs in a vectoriser, and in a neural encoder, in multiplications."""
_TASKS = {"multi_label_classification": "multilabel", "regression": "regression"}


def lookup(texts: Sequence[str], rows: Array) -> list[str]:
    """Return the texts whose positions are the last value of each row."""
    return [texts[int(position)] for position in rows[:, -1]]


def takes_text(model: Any, preprocess: Any) -> bool:
    """Whether the model shows by itself that it takes texts."""
    owner = getattr(preprocess, "__self__", preprocess)
    if _is_tokenizer(owner) or _is_tokenizer(getattr(owner, "tokenizer", None)):
        return True
    steps = [step for _, step in unwrap(model).steps]
    return _is_pipeline(model) or _vectorises(owner or next(iter(steps), None))


class TextModel(Model):
    """It is always traced. Its network takes rows of numbers, which a `Spell` turns into texts."""

    def __init__(
        self, model: Any, task: str | None, preprocess: Any, threshold: float | None
    ) -> None:
        if _is_pipeline(model):
            if "TextClassification" not in type(model).__name__:
                raise ModelError(
                    f"Cannot explain a {type(model).__name__}. Pass a text-classification pipeline."
                )
            model, preprocess = model.model, model.tokenizer
        self._config = config = model.config if "transformers" in library(model) else None
        if config is not None:
            task = task or _TASKS.get(getattr(config, "problem_type", ""), "classification")
        owner = getattr(preprocess, "__self__", preprocess)
        self._tokenizer: Any = None
        self._longest, self.mask = 0, None
        if _is_tokenizer(owner):
            self._tokenizer, self.mask = copy.deepcopy(owner), owner.mask_token
            self._longest = min(owner.model_max_length, _positions(model))
            preprocess = partial(_tokenize, self._tokenizer, self._longest)
        elif "sentence_transformers" in library(owner):
            self._tokenizer, self._longest = copy.deepcopy(owner.tokenizer), owner.max_seq_length
            preprocess = partial(type(owner).encode, owner, show_progress_bar=False)
        super().__init__(model, task, preprocess, threshold)
        if not self.parts.steps:
            raise DataError(
                "x is a text, but the model takes numbers. Pass what makes them, such as its "
                "tokenizer or vectoriser, as preprocess=."
            )
        self.costly = not _vectorises(self.first)

    def read(self, documents: Sequence[str], *, two_classes: bool) -> Network:
        """Read the network on a few short texts."""
        texts = [*(" ".join(text.split()[:_PROBE_WORDS]) for text in documents[:5]), *_PROBES]
        self._spell = partial(lookup, (texts * 2)[:_PROBE_COUNT])
        self._probes = np.arange(float(_PROBE_COUNT))[:, None]
        self._network = self._traced[None] = self._read(self._read_network, None, two_classes)
        names = getattr(self._config, "id2label", {})
        if len(names) == self._network.ours.n_outputs:
            return replace(self._network, names=[names[key] for key in sorted(names)])
        return self._network

    def network_for(self, spell: Spell, width: int, words: int, layer: Any) -> TracedNetwork:
        """Return the network on rows of this width, which spell texts of about so many words."""
        ours, growth = self._at(self.layer_name(layer)).ours, (words + 2) / (_PROBE_WORDS + 2)
        assert isinstance(ours, TracedNetwork)
        runner: Any = ours.runner
        encoding = _VECTORISER if self.mask or not self.costly else _ENCODER
        cost = ours.cost * (growth if self._tokenizer else 1) + encoding * (words + 10)
        if isinstance(runner, MLPRunner):
            runner = replace(runner, encode=partial(self._first_sums, spell))
        else:
            call = partial(runner.call, spell=spell)
            runner = replace(runner, call=call, batch=int(np.clip(runner.batch / growth, 2, 256)))
        refusal = "A text model is explained through its words."
        return replace(ours, runner=runner, taken=width, cost=int(cost), refusal=refusal)

    def check(self, network: TracedNetwork, row: Array, text: str) -> None:
        """Refuse a scikit-learn model whose own answer for a text is not ours for its ``row``."""
        if (whole := self._whole) is None or self.costly:
            return
        assert self._network is not None
        with self.settings(), quiet():
            given, regression = self._before([text]), network.head.kind == "regression"
            theirs = whole.predict(given) if regression else whole.predict_proba(given)
            if not np.allclose(np.ravel(theirs), network.predict(row)[0], 1e-3, 1e-4):
                raise ModelError(
                    "The model's own output differs from that of its steps and its network. Does "
                    "it change its predictions afterwards? Pass the plain pipeline."
                )
            if not regression and self._threshold is None:
                ours = replace(self._network, ours=network)
                verify_verdicts(ours, row[None], whole.predict(given))

    def spans_read(self, spans: Sequence[str]) -> int:
        """Return how many of a text's spans the model reads, where its tokenizer tells that."""
        if self._tokenizer is None:
            return len(spans)

        def fills(count: int) -> bool:
            tokens = self._tokenizer("".join(spans[:count]), verbose=False)["input_ids"]
            return len(tokens) >= self._longest

        return bisect_left(range(len(spans)), True, key=fills) if fills(len(spans)) else len(spans)

    def knows_nothing(self, text: str) -> bool:
        """Whether the tokenizer has no token but the unknown one for this text."""
        if self._tokenizer is None:
            return False
        tokens = self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        return set(tokens) <= {self._tokenizer.unk_token_id}

    def _at(self, layer: str | None) -> Network:
        if layer not in self._traced:
            network = self._traced[None]
            assert isinstance(network.ours, TracedNetwork)
            if isinstance(runner := network.ours.runner, MLPRunner):
                other = trace_mlp(runner.mlp, layer, self._probes, runner.encode)
                watch = other.runner, other.readout, other.linear
                network = replace(network, watch=lambda _: watch)
            self._traced[layer] = replace(watching(network, layer or ""), watch=None)
        return self._traced[layer]

    def _read_network(self, parts: Parts, task: str | None) -> Network:
        if can_trace(parts.network):
            from sparx_widgets.network.readers.traced_reader import read_spelt

            read = partial(
                read_spelt,
                probes=self._probes,
                encode=self._encoded,
                spell=self._spell,
                scope=self._weights,
            )
            return wrapped(read_module(parts.network, task or parts.task, read), parts)
        if not is_mlp(parts.network):
            raise ModelError("A Keras model that takes text needs the torch backend.")
        # The first layer stays as it is, to be multiplied with sparse rows.
        rest = copy.copy(parts.network)
        rest.coefs_ = [np.eye(len(rest.intercepts_[0])), *rest.coefs_[1:]]
        network = read_sklearn(rest, sklearn_head(rest, task or parts.task))
        assert isinstance(network.ours, MLP)
        ours = trace_mlp(network.ours, None, self._probes, partial(self._first_sums, self._spell))
        return wrapped(replace(network, ours=ours), parts)

    def _first_sums(self, spell: Spell, rows: Array) -> Array:
        weights, size, sums = self.parts.network.coefs_[0], 64 if self.costly else 2048, []
        for start in tracked(range(0, len(rows), size), "Encoding the texts"):
            values = self._encoded(spell(rows[start : start + size]))
            if not is_sparse(values):
                values = np.asarray(values.detach().cpu() if "torch" in library(values) else values)
            if values.shape[1:] != weights.shape[:1]:
                raise DataError(
                    f"The network takes {len(weights):,} inputs, but a text becomes the shape "
                    f"{values.shape[1:]}. Pass the preprocessing that it was trained with."
                )
            # In any other type, the whole first layer would be copied.
            sums.append(values.astype(weights.dtype) @ weights)
        return np.vstack(sums).astype(float)

    def _encoded(self, values: Any) -> Any:
        for name, step in self.parts.steps:
            try:
                with framework_threads(), self.settings(), quiet():
                    values = step.transform(values)
            except Exception as error:
                raise DataError(f"{name!r} fails on a list of texts: {cause(error)}") from error
        return values


def _is_pipeline(model: Any) -> bool:
    return "transformers" in library(model) and hasattr(model, "tokenizer")


def _is_tokenizer(value: Any) -> bool:
    return "transformers" in library(value) and hasattr(value, "mask_token")


def _vectorises(step: Any) -> bool:
    inner = getattr(step, "transformer_list", None) or getattr(step, "steps", [])[:1]
    if inner:
        return all(_vectorises(each) for _, each in inner)
    return is_sklearn(step, "CountVectorizer", "HashingVectorizer")


def _positions(model: Any) -> int:
    """Return how many tokens a model has positions for. RoBERTa's start after its padding's."""
    most = getattr(getattr(model, "config", None), "max_position_embeddings", 10**6)
    skips = (
        part.padding_idx + 1
        for name, part in getattr(model, "named_modules", list)()
        if name.endswith("position_embeddings") and getattr(part, "padding_idx", None) is not None
    )
    return most - next(skips, 0)


def _tokenize(tokenizer: Any, longest: int, texts: list[str]) -> Mapping[str, Any]:
    options = {"padding": True, "truncation": True, "max_length": longest}
    return dict(tokenizer(texts, return_tensors="pt", **options))
