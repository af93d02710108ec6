"""Hugging Face's pipelines and tokenizers: the user's own call, and batches that match it."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import library
from sparx_widgets.models.outputs import distinct
from sparx_widgets.models.pairs import SEPARATOR, TextOrPair, as_given

_TASKS = {"multi_label_classification": "multilabel", "regression": "regression"}
_POSITIONS = ("position_embeddings", "wpe", "embed_positions")
_NO_LIMIT = 10**6


def is_pipeline(model: Any) -> bool:
    """Whether this is a pipeline from transformers."""
    return "transformers" in library(model) and hasattr(model, "tokenizer")


def is_tokenizer(value: Any) -> bool:
    """Whether this is a tokenizer from transformers."""
    return "transformers" in library(value) and hasattr(value, "mask_token")


def config_of(module: Any) -> Any:
    """Return the configuration of a transformers model, also a compiled or adapted one."""
    if "transformers" in library(module):
        return getattr(module, "config", None)
    if "peft" in library(module):
        return config_of(module.get_base_model())
    wraps = type(module).__name__ in ("OptimizedModule", "DataParallel", "DistributedDataParallel")
    return config_of(next(module.children())) if wraps else None


def task_of(config: Any) -> str:
    """Return what a model's configuration says that it does."""
    return _TASKS.get(getattr(config, "problem_type", ""), "classification")


def names_of(config: Any) -> tuple[str, ...] | None:
    """Return the names of the outputs in a model's configuration."""
    labels = getattr(config, "id2label", None) or {}
    return tuple(distinct([str(labels[key]) for key in sorted(labels)])) or None


class Tokenizing:
    """Tokenizes a batch of texts, each as the user's own call would tokenize it alone."""

    def __init__(self, tokenizer: Any, module: Any, options: Mapping[str, Any] | None) -> None:
        """``options`` are those that a pipeline gives its tokenizer, or None without a pipeline."""
        self.tokenizer = copy.deepcopy(tokenizer)
        self.options = _with_limit(dict(options or {}), tokenizer, module, cuts=options is None)
        self._padder, self._taken = self.tokenizer, _named_inputs(module)
        if tokenizer.pad_token is None:
            spare = (tokenizer.eos_token, tokenizer.unk_token, tokenizer.convert_ids_to_tokens(0))
            self._padder = copy.deepcopy(tokenizer)
            self._padder.pad_token = next(filter(None, spare))
        self._padding = {"padding": "max_length"}
        if self.options.get("padding") != "max_length":
            # Pad on the right, since padding on the left would shift each token's position. XLNet
            # is the exception, because it reads the last position.
            last = getattr(config_of(module), "summary_type", "") == "last"
            self._padding = {"padding": "longest", "padding_side": "left" if last else "right"}

    def __deepcopy__(self, memo: Any) -> "Tokenizing":
        # Its tokenizer is our copy already.
        return self

    def __call__(self, texts: list[TextOrPair]) -> Mapping[str, Any]:
        inputs = dict(self._padder(texts, return_tensors="pt", **self.options | self._padding))
        # A module of the user's often takes no token_type_ids.
        return {key: each for key, each in inputs.items() if key in self._taken} or inputs

    def tokens(self, text: str, *, special: bool = True) -> list[int]:
        """Return the token ids of a text, with or without ``special`` tokens such as [CLS]."""
        options = self.options if special else {"add_special_tokens": False}
        parts = text.split(SEPARATOR)
        return list(self.tokenizer(*parts, **{"verbose": False} | options)["input_ids"])

    @property
    def empty(self) -> str:
        """The text to use in place of an empty one, since a model cannot run on no tokens."""
        own = self.tokenizer
        spare = (own.bos_token, own.eos_token, own.unk_token, own.convert_ids_to_tokens(0))
        return "" if self.tokens("") else str(next(filter(None, spare)))

    @contextmanager
    def padding(self, module: Any) -> Iterator[None]:
        """Tell a model that has no token for padding which one is used."""
        with ExitStack() as undo:
            for config in map(config_of, getattr(module, "modules", list)()):
                if getattr(config, "pad_token_id", 0) is None:
                    undo.enter_context(_changed(config, "pad_token_id", self._padder.pad_token_id))
            yield


class PipelineCall:
    """Gives a text-classification pipeline's own scores, by calling it on one text at a time."""

    def __init__(self, pipeline: Any, module: Any, tokenizing: Tokenizing) -> None:
        self._pipeline = own = copy.copy(pipeline)
        own.model, own.tokenizer = module, tokenizing.tokenizer
        own._preprocess_params = dict(tokenizing.options)
        own._postprocess_params = dict(own._postprocess_params)

    def __call__(self, texts: list[str]) -> Array:
        from sparx_widgets.neurons.readers.torch_trace import evaluating

        module = self._pipeline.model
        labels = module.config.id2label
        # The pipeline sorts its scores, and only their labels tell the order.
        names = dict(zip(labels, distinct([str(each) for each in labels.values()]), strict=True))
        with evaluating(module), _changed(module.config, "id2label", names):
            said = [self._pipeline(_for_a_pipeline(text), top_k=None) for text in texts]
        try:
            scores = [{each["label"]: each["score"] for each in row} for row in said]
            return np.array([[row[names[key]] for key in sorted(names)] for row in scores])
        except (KeyError, TypeError) as error:
            raise ModelError(
                "The pipeline does not give a score for each label of its model. Pass "
                "pipeline.model, with preprocess=pipeline.tokenizer."
            ) from error

    def task(self, texts: list[str]) -> str:
        """Return what the pipeline's scores are, judged on some texts."""
        scores, own = self(texts), self._pipeline
        function = own._postprocess_params.get("function_to_apply")
        raw = function.name == "NONE" if function else task_of(own.model.config) == "regression"
        if raw or scores.min() < 0 or scores.max() > 1:
            return "regression"
        exclusive = scores.shape[1] == 1 or np.allclose(scores.sum(1), 1, atol=1e-4)
        return "classification" if exclusive else "multilabel"


def _for_a_pipeline(text: str) -> str | dict[str, str]:
    given = as_given(text)
    return given if isinstance(given, str) else {"text": given[0], "text_pair": given[1]}


def _named_inputs(module: Any) -> set[str]:
    """Return the names of a module's parameters, or none if it takes any name."""
    if not inspect.isfunction(getattr(type(module), "forward", None)):
        return set()
    given = inspect.signature(module.forward).parameters
    return set() if any(each.kind == each.VAR_KEYWORD for each in given.values()) else set(given)


@contextmanager
def _changed(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _with_limit(
    options: dict[str, Any], tokenizer: Any, module: Any, *, cuts: bool
) -> dict[str, Any]:
    """Add truncation to the options: as the user asked, or else to the model's longest input."""
    longest = _positions(module)
    implied = (
        options.get("max_length") and not options.get("padding") and "truncation" not in options
    )
    if cuts or implied or options.get("truncation") not in (None, False, "do_not_truncate"):
        longest = min(longest, options.get("max_length") or tokenizer.model_max_length)
    elif options.get("padding") == "max_length":
        return options
    return options | {"truncation": True, "max_length": longest}


def _positions(module: Any) -> int:
    """Return how many tokens a model has position embeddings for.

    RoBERTa's positions start after its padding index, so it has fewer than its table holds.
    """
    limits = [_NO_LIMIT]
    for name, part in getattr(module, "named_modules", list)():
        if name.rpartition(".")[2] in _POSITIONS and hasattr(part, "num_embeddings"):
            skipped = 0 if part.padding_idx is None else part.padding_idx + 1
            limits.append(part.num_embeddings - getattr(part, "offset", skipped))
        if (most := getattr(config_of(part), "max_position_embeddings", None) or 0) > 0:
            limits.append(most)
    return min(limits)
