"""A model that takes texts: a vectoriser, a tokenizer or an encoder, and then a network."""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import DataError, ModelError, cause
from sparx_widgets.libraries import is_sklearn, is_sparse, library
from sparx_widgets.models import hugging_face
from sparx_widgets.models.adapters.estimators import method_of
from sparx_widgets.models.hugging_face import PipelineCall, Tokenizing, is_pipeline, is_tokenizer
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.model import Model
from sparx_widgets.models.pairs import SEPARATOR, TextOrPair, as_given
from sparx_widgets.models.predictor import AnyRows, GivenRows, Predictor
from sparx_widgets.models.reading import ReadModel, whole_call
from sparx_widgets.models.text_predictors import TextPredictor
from sparx_widgets.models.wrappers import unwrap
from sparx_widgets.neurons.layout import single
from sparx_widgets.neurons.readers.base import Probe, Texts
from sparx_widgets.neurons.traced import ToTexts, TracedNetwork, lookup
from sparx_widgets.threads import framework_threads, one_thread, quiet

_PROBES = ("good", "not a good film", "it was very bad", "we liked the first one", "no", "the end")
_PROBE_COUNT = 11
"""On how many texts the model is tried when it is read."""
_PROBE_WORDS = 4
"""Those are cut to this many words."""
_VECTORISER = 10_000
"""What a word costs in a vectoriser, in multiplications."""
_ENCODER = 10_000_000
"""The same in a neural encoder."""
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
    return next((step for _, step in unwrap(method_of(model)[0]).steps), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class TextModel(Model):
    """A model that takes texts. It is traced or called, on rows of numbers that stand for texts."""

    costly: bool = True
    """Whether it is slow, as any model is taken to be that does not start with a vectoriser."""
    mask: str | None = None
    """What stands in the place of a word that is left out."""
    takes_pairs: bool = False
    tokenizing: Tokenizing | None = None
    """What makes a network's input, if that is a tokenizer."""
    words: Tokenizing | None = None
    """Any tokenizer that shows which words the model knows."""
    pipeline: PipelineCall | None = None
    """The user's own call, if they passed a Hugging Face pipeline."""
    own_task: str | None = None

    @classmethod
    def of(cls, model: Any, task: str | None, preprocess: Any, threshold: float | None) -> Self:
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
        owner, tokenizing = getattr(preprocess, "__self__", preprocess), None
        if is_tokenizer(owner):
            options = pipeline._preprocess_params if pipeline is not None else None
            preprocess = tokenizing = Tokenizing(owner, unwrap(model).core, options)
        elif _is_encoder(owner):
            preprocess = _without_progress(owner.encode if preprocess is owner else preprocess)
        ours = super().of(model, task, preprocess, threshold)
        if ours.takes_numbers:
            raise DataError(
                "x is a text, but the model takes numbers. Pass what makes them, such as its "
                "tokenizer or vectoriser, as preprocess=."
            )
        if isinstance(model, TextPredictor):
            return replace(
                ours.without_neurons(model.no_neurons_note),
                mask=model.tokenizer.mask_token,
                takes_pairs=model.takes_pairs,
                words=Tokenizing(model.tokenizer, None, None),
                own_task=model.task,
            )
        config, steps = hugging_face.config_of(ours.parts.core), ours.parts.steps
        ours = replace(
            ours,
            costly=not (steps and _vectorises(steps[0][1])),
            mask=owner.mask_token if tokenizing else None,
            tokenizing=tokenizing,
            words=tokenizing or _tokenizer_in(owner),
            own_task=None if config is None else hugging_face.task_of(config),
        )
        if pipeline is None or tokenizing is None:
            return ours
        call = PipelineCall(pipeline, ours.parts.core, tokenizing)
        with one_thread(), quiet():
            own = call.task(list(_PROBES[:3]))
        return replace(ours, pipeline=call, own_task=own)

    @property
    def empty(self) -> str:
        """The text that the model is given in place of one without words, if it needs any."""
        return self.tokenizing.empty if self.tokenizing else ""

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """What its tokenizer takes for a token of its own, such as [SEP], and not for a word."""
        return tuple(self.words.tokenizer.all_special_tokens) if self.words else ()

    def declared(self, head: str) -> Declared:
        own, config = super().declared(head), hugging_face.config_of(self.parts.core)
        return replace(
            own, task=self.own_task or own.task, names=hugging_face.names_of(config) or own.names
        )

    def call_whole(self, method: str, rows: Any) -> Any:
        return super().call_whole(method, [as_given(text) for text in rows])

    def probe(self, documents: Sequence[str]) -> Probe:
        """Return a few texts to read the model on. Those for a network are short."""
        paired = self.takes_pairs or any(SEPARATOR in text for text in documents)
        probes = [SEPARATOR.join(pair) for pair in pairwise(_PROBES)] if paired else _PROBES
        if self.network is None:
            own = [*documents[: 4 if self.costly else None], *probes]
        else:
            own = ([*map(_shortened, documents[:5]), *probes] * 3)[:_PROBE_COUNT]
        to_texts, rows = self._non_empty(partial(lookup, own)), np.arange(float(len(own)))[:, None]
        tokenizing, batch = self.tokenizing, 64 if self.costly else 2048
        padding = partial(tokenizing.padding, self.parts.core) if tokenizing else nullcontext
        texts = Texts(to_texts, self._encoded, batch, padding)
        return Probe(rows, lambda places: _as_given(to_texts, rows[places]), single((1,)), texts)

    def predictor_for(
        self, read: ReadModel, to_texts: ToTexts, width: int, words: float, **more: Any
    ) -> Predictor:
        """Return a predictor for rows of this ``width``, which ``to_texts`` turns into texts.

        ``words`` is the usual length of those texts, and ``more`` are fields of the
        `TracedNetwork`.
        """
        predictor, to_texts = read.predictor, self._non_empty(to_texts)
        call = whole_call(read) or predictor.call
        assert call is not None and read.probe.texts is not None
        if isinstance(neurons := predictor.neurons, TracedNetwork):
            growth = (words + 2) / (_PROBE_WORDS + 2)
            encoding = _VECTORISER if self.tokenizing or not self.costly else _ENCODER
            cost = int(neurons.cost * (growth if self.words else 1) + encoding * (words + 10))
            refusal = "A text model is explained through its words."
            runner = neurons.runner.for_texts(to_texts, growth)
            neurons = replace(neurons, runner=runner, taken=width, cost=cost, refusal=refusal)
            predictor = predictor.with_neurons(replace(neurons, **more))
            # With another task, the user asks for other scores than the pipeline's.
            if self.pipeline and self.task in (None, self.own_task):
                epsilon = max(call.epsilon, 2.0**-23)
                call = replace(call, function=self.pipeline, gives_logits=False, epsilon=epsilon)
            if self.costly:
                call = replace(call, batched=False, checked=4)
        else:
            probed = read.probe.texts.to_texts(read.probe.encoded)
            growth = (words + 2) / (np.mean([len(text.split()) for text in probed]) + 2)
            cost = int(max(predictor.cost * growth, _FUNCTION))
            cost = cost if self.costly else int(_VECTORISER * (words + 10))
            predictor = replace(predictor, n_inputs=width, cost=cost)
        given: Callable[[Array], Any] = to_texts if neurons else partial(_as_given, to_texts)
        call = replace(call, function=partial(_on_rows, call.function, given), whole=False)
        predict = predictor.predict and partial(_verdicts, predictor.predict, given)
        return replace(predictor, call=call, predict=predict)

    def _non_empty(self, to_texts: ToTexts) -> ToTexts:
        return partial(_non_empty_texts, to_texts, self.empty)

    def spans_read(self, spans: Sequence[str]) -> range:
        """Return the spans of a text that the model reads, if it cuts off the start or end."""
        text, count = "".join(spans), len(spans)
        if not self.costly or self.network is None or not text.strip():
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
        if (own := self.words) is None:
            return False
        return set(own.tokens(text, special=False)) <= {own.tokenizer.unk_token_id}

    def inputs_used(self, texts: Sequence[str]) -> Mask:
        """Return which of a vectoriser's outputs are not zero for any of these texts."""
        values = self._encoded(list(texts))
        return np.asarray((values != 0).sum(0)).ravel() > 0

    def _read_as(self, text: str) -> Array:
        """Return all that the network is given for a text, as one row."""
        if self.tokenizing:
            return np.array(self.tokenizing.tokens(text))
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


def _verdicts(
    predict: Callable[[AnyRows], Any], to_texts: Callable[[Array], Any], rows: AnyRows
) -> Any:
    return predict(GivenRows(to_texts(rows.encoded), rows.encoded))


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
