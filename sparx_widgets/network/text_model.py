"""A model that takes texts: a vectoriser, a tokenizer or an encoder, and then a network."""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import DataError, ModelError, UnreadableError, cause
from sparx_widgets.network import hugging_face
from sparx_widgets.network.hugging_face import PipelineCall, Tokenizing, is_pipeline, is_tokenizer
from sparx_widgets.network.kinds import is_sklearn, is_sparse, library
from sparx_widgets.network.model import Model
from sparx_widgets.network.opaque import Opaque
from sparx_widgets.network.pairs import SEPARATOR, TextOrPair, as_given
from sparx_widgets.network.predictor import Predictor
from sparx_widgets.network.readers.estimators import owner_of
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.readers.wrappers import unwrap
from sparx_widgets.network.tasks import Clues
from sparx_widgets.network.text_predictors import TextPredictor
from sparx_widgets.network.traced import ToTexts, TracedNetwork, lookup
from sparx_widgets.threads import framework_threads, one_thread, quiet

_PROBES = ("good", "not a good film", "it was very bad", "we liked the first one", "no", "the end")
_PROBE_COUNT, _PROBE_WORDS = 11, 4
_VECTORISER, _ENCODER = 10_000, 10_000_000
"""What a word costs in a vectoriser, and in a neural encoder, in multiplications."""
_FUNCTION = 2_500_000
"""A guess at the least that a text costs in a function of the user's."""


def takes_text(model: Any, preprocess: Any) -> bool:
    """Whether the model shows by itself that it takes texts."""
    owner = getattr(preprocess, "__self__", preprocess)
    if is_tokenizer(owner) or _is_encoder(owner) or is_tokenizer(getattr(owner, "tokenizer", None)):
        return True
    known = is_pipeline(model) or isinstance(model, TextPredictor)
    return known or _vectorises(owner if owner is not None else _first_step(model))


def _first_step(model: Any) -> Any:
    return next((step for _, step in unwrap(owner_of(model)).steps), None)


class TextModel(Model):
    """A model that takes texts. It is traced or called, on rows of numbers that stand for texts."""

    def __init__(
        self, model: Any, task: str | None, preprocess: Any, threshold: float | None
    ) -> None:
        pipeline = model if is_pipeline(model) else None
        if pipeline is not None:
            if not any(
                kind.__name__ == "TextClassificationPipeline" for kind in type(model).__mro__
            ):
                raise ModelError(
                    f"Cannot explain a {type(model).__name__}. Pass a text-classification or "
                    "zero-shot pipeline, or a function from texts to scores."
                )
            model, preprocess = model.model, model.tokenizer
        owner = getattr(preprocess, "__self__", preprocess)
        self._tokenizing: Tokenizing | None = None
        if is_tokenizer(owner):
            options = pipeline._preprocess_params if pipeline is not None else None
            preprocess = self._tokenizing = Tokenizing(owner, unwrap(model).network, options)
        elif _is_encoder(owner):
            preprocess = _without_progress(owner.encode if preprocess is owner else preprocess)
        super().__init__(model, task, preprocess, threshold)
        if not (self.parts.steps or self.hidden_because):
            raise DataError(
                "x is a text, but the model takes numbers. Pass what makes them, such as its "
                "tokenizer or vectoriser, as preprocess=."
            )
        first = self.first if self.parts.steps else _first_step(model)
        self.costly, self.mask, self.empty = not _vectorises(first), None, ""
        self.takes_pairs, self._words_called = False, 0.0
        self._words = self._tokenizing or _tokenizer_in(owner)
        if self._tokenizing:
            self.mask, self.empty = owner.mask_token, self._tokenizing.empty
        if isinstance(model, TextPredictor):
            self.hidden_because, self.mask = model.hidden_because, model.tokenizer.mask_token
            self.takes_pairs, self._task = model.takes_pairs, task or model.task
            self._words = Tokenizing(model.tokenizer, None, None)
        self._config, self._pipeline = hugging_face.config_of(self.parts.network), None
        if pipeline is not None and self._tokenizing:
            call = PipelineCall(pipeline, self.parts.network, self._tokenizing)
            with one_thread(), quiet():
                own = call.task(list(_PROBES[:3]))
            # With another task, the user asks for other scores than the pipeline's.
            self._pipeline, self._task = call if task in (None, own) else None, task or own
        elif self._config is not None:
            self._task = task or hugging_face.task_of(self._config)

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """What its tokenizer takes for a token of its own, such as [SEP], and not for a word."""
        return tuple(self._words.tokenizer.all_special_tokens) if self._words else ()

    def read(self, documents: Sequence[str], clues: Clues) -> Network:
        """Read the network on a few short texts, or else call the model on some."""
        paired = self.takes_pairs or any(SEPARATOR in text for text in documents)
        probes = [SEPARATOR.join(pair) for pair in pairwise(_PROBES)] if paired else _PROBES
        if not self.hidden_because:
            try:
                return self._read_network([*map(_shortened, documents[:5]), *probes], clues)
            except UnreadableError as error:
                self.hidden_because = str(error)
        texts = [as_given(text) for text in (*documents[: 4 if self.costly else None], *probes)]
        self._words_called = float(np.mean([len(str(text).split()) for text in texts]))
        return self.called(lambda rows: [texts[row] for row in rows], len(texts), 1, clues)

    def _read_network(self, short: list[str], clues: Clues) -> Network:
        probe_texts = partial(lookup, (short * 3)[:_PROBE_COUNT])
        to_texts = partial(_non_empty_texts, probe_texts, self.empty)
        tokenizing, batch = self._tokenizing, 64 if self.costly else 2048
        padding = partial(tokenizing.padding, self.parts.network) if tokenizing else nullcontext
        probes = np.arange(float(_PROBE_COUNT))[:, None]
        texts = Texts(probes, to_texts, self._encoded, batch, padding)
        network = self._read(partial(self._framework.read_texts, texts), None, clues)
        call = self._whole(network) or network.call
        if self._pipeline:
            call = replace(
                call,
                function=self._pipeline,
                gives_logits=False,
                epsilon=max(call.epsilon, 2.0**-23),
            )
        if self.costly:
            call = replace(call, batched=False, checked=4)
        names = hugging_face.names_of(self._config, network.ours.n_outputs, network.ours.n_logits)
        self._network = self._traced[None] = replace(network, call=call, names=names)
        return self._network

    def _read_like(self, original: Self) -> Network:
        return self.read((), Clues(None, None))

    def predictor_for(
        self, to_texts: ToTexts, width: int, words: int, layer: Any, **more: Any
    ) -> Predictor:
        """Return a predictor for rows of this ``width``, which ``to_texts`` turns into texts.

        ``words`` is the usual length of those texts, and ``more`` are fields of the
        `TracedNetwork`.
        """
        called = self._network if self.hidden_because and layer is None else None
        network, growth = called or self.traced(layer), (words + 2) / (_PROBE_WORDS + 2)
        ours, to_texts = network.ours, partial(_non_empty_texts, to_texts, self.empty)
        encoding = _VECTORISER if self._tokenizing or not self.costly else _ENCODER
        if isinstance(ours, TracedNetwork):
            cost = int(ours.cost * (growth if self._words else 1) + encoding * (words + 10))
            refusal = "A text model is explained through its words."
            runner = ours.runner.for_texts(to_texts, growth)
            ours = replace(ours, runner=runner, taken=width, cost=cost, refusal=refusal, **more)
            call = replace(
                network.call, function=partial(_on_rows, network.call.function, to_texts)
            )
        else:
            layers = int(ours.n_weights * (words + 2) / (self._words_called + 2))
            cost = max(layers, _FUNCTION) if self.costly else _VECTORISER * (words + 10)
            ours = replace(cast(Opaque, ours), inputs=width, cost=cost)
            given = partial(_as_given, to_texts)
            call = replace(network.call, function=partial(_on_rows, network.call.function, given))
            call = replace(call, predict=None)
        return Predictor(ours, replace(call, whole=False), self.scope)

    def check_verdict(self, outputs: Array, text: str) -> None:
        """Refuse a cheap classifier whose ``predict`` does not follow from a text's outputs."""
        if not self.costly and self._network is not None:
            self.check_verdicts(self._network, outputs[None], lambda: [text])

    def spans_read(self, spans: Sequence[str]) -> range:
        """Return the spans of a text that the model reads, if it cuts off the start or end."""
        text, count = "".join(spans), len(spans)
        if not self.costly or self.hidden_because or not text.strip():
            return range(count)
        # Find out whether adding words changes what the network is given. Some are taken from the
        # text itself, since those may be the only ones that the model knows.
        whole, extras = self._read_as(text), (" ".join(text.split()[:2]), *_PROBES[1:3])

        def reads_as_whole(part: str) -> bool:
            other = self._read_as(part)
            return other.shape == whole.shape and np.allclose(other, whole, 1e-6, 1e-8)

        # If added words are ignored at both ends, they are unknown words, and nothing is cut off.
        end = all(reads_as_whole(f"{text} {extra}") for extra in extras)
        start = all(reads_as_whole(f"{extra} {text}") for extra in extras)
        if end == start:
            return range(count)

        def suffices(kept: int) -> bool:
            return reads_as_whole("".join(spans[:kept] if end else spans[count - kept :]))

        kept = bisect_left(range(count), True, lo=1, key=suffices)
        return range(kept) if end else range(count - kept, count)

    def knows_nothing(self, text: str) -> bool:
        """Whether the tokenizer has no token but the unknown one for this text."""
        if (own := self._words) is None:
            return False
        return set(own.tokens(text, special=False)) <= {own.tokenizer.unk_token_id}

    def inputs_used(self, texts: Sequence[str]) -> Mask:
        """Return which of a vectoriser's outputs are not zero for any of these texts."""
        values = self._encoded(list(texts))
        return np.asarray((values != 0).sum(0)).ravel() > 0

    def _read_as(self, text: str) -> Array:
        """Return all that the network is given for a text, as one row."""
        if self._tokenizing:
            return np.array(self._tokenizing.tokens(text))
        values = self._encoded([text])
        values = (
            values.values()
            if isinstance(values, Mapping)
            else values
            if isinstance(values, tuple)
            else [values]
        )
        dense = (each.toarray() if is_sparse(each) else each for each in values)
        arrays = (
            each.detach().cpu().double() if "torch" in library(each) else each for each in dense
        )
        return np.concatenate([np.asarray(each, float).ravel() for each in arrays])

    def _call_whole(self, method: str, rows: Any) -> Any:
        return super()._call_whole(method, [as_given(text) for text in rows])

    def _encoded(self, values: Any) -> Any:
        values = list(map(as_given, values))
        for name, step in self.parts.steps:
            try:
                with framework_threads(), self.sklearn_scope(), quiet():
                    values = step.transform(values)
            except Exception as error:
                raise DataError(f"{name!r} fails on a list of texts: {cause(error)}") from error
        return values


def _non_empty_texts(to_texts: ToTexts, empty: str, rows: Array) -> list[str]:
    return [text if not empty or text.strip() else empty for text in to_texts(rows)]


def _shortened(text: str) -> str:
    return SEPARATOR.join(" ".join(part.split()[:_PROBE_WORDS]) for part in text.split(SEPARATOR))


def _as_given(to_texts: ToTexts, rows: Array) -> list[TextOrPair]:
    return list(map(as_given, to_texts(rows)))


def _on_rows(call: Any, to_texts: Callable[[Array], Any], rows: Array) -> Any:
    with framework_threads():
        return call(to_texts(rows))


def _is_encoder(value: Any) -> bool:
    return "sentence_transformers" in library(value)


def _without_progress(encode: Any) -> Any:
    """Switch off the progress bar that a sentence encoder would show for every batch."""
    shows = "show_progress_bar" in inspect.signature(encode).parameters
    return partial(encode, show_progress_bar=False) if shows else encode


def _tokenizer_in(owner: Any) -> Tokenizing | None:
    """Return the tokenizer inside a sentence encoder, which shows what words it knows."""
    tokenizer = getattr(owner, "tokenizer", None) if _is_encoder(owner) else None
    return Tokenizing(tokenizer, None, None) if is_tokenizer(tokenizer) else None


def _vectorises(step: Any) -> bool:
    inner = getattr(step, "transformer_list", None) or getattr(step, "steps", [])[:1]
    if inner:
        return all(_vectorises(each) for _, each in inner)
    return is_sklearn(step, "CountVectorizer", "HashingVectorizer")
