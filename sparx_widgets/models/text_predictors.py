"""Text models that run a network several times, or on a text of their own making.

Their answer is no one pass through that network, so they are only called.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparx_widgets.errors import OptionError
from sparx_widgets.libraries import library

_BATCH = 32


class TextPredictor:
    """A function of texts, with what is known of the model behind it."""

    no_neurons_note: str
    takes_pairs = False
    task: str | None = None

    def __init__(self, model: Any) -> None:
        self.model, self.tokenizer = model, model.tokenizer


class ZeroShot(TextPredictor):
    """A zero-shot pipeline, with its candidate labels."""

    no_neurons_note = (
        "A zero-shot pipeline runs its network once for each label, so it has no one set of "
        "neurons to show."
    )

    def __init__(self, pipeline: Any, class_names: Any, task: str | None) -> None:
        """``class_names`` are the candidate labels, unless they are a dict that renames those."""
        own = pipeline._preprocess_params.get("candidate_labels")
        labels = own if own and isinstance(class_names, Mapping | None) else class_names
        if not labels:
            raise OptionError("A zero-shot pipeline needs its candidate labels as class_names=.")
        self._labels = [labels] if isinstance(labels, str) else list(labels)
        separate = pipeline._postprocess_params.get("multi_label")
        if task in ("classification", "multilabel"):
            separate = task == "multilabel"
        self.task = "multilabel" if separate or len(self._labels) == 1 else "classification"
        super().__init__(pipeline)

    def __call__(self, texts: list[str]) -> pd.DataFrame:
        # The pipeline refuses an empty text, and can pad only if its tokenizer has a token for it.
        size = _BATCH if self.tokenizer.pad_token else 1
        texts, separate = [text or " " for text in texts], self.task == "multilabel"
        said = self.model(texts, self._labels, multi_label=separate, batch_size=size)
        scores = [dict(zip(each["labels"], each["scores"], strict=True)) for each in said]
        return pd.DataFrame(scores, columns=self._labels)


class CrossEncoder(TextPredictor):
    """A cross-encoder of sentence-transformers."""

    no_neurons_note = (
        "A CrossEncoder is only called. To see its neurons, pass its model, with its tokenizer "
        "as preprocess=."
    )
    takes_pairs = True

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder)
        labels = encoder.model.config.id2label
        self._names = [labels[key] for key in sorted(labels)] if len(labels) > 1 else ["score"]
        self.task = "classification" if len(labels) > 1 else "regression"

    def __call__(self, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        scores = self.model.predict(pairs, batch_size=_BATCH, show_progress_bar=False)
        return pd.DataFrame(scores.reshape(len(pairs), -1), columns=self._names)


def as_text_predictor(model: Any, class_names: Any, task: str | None) -> Any:
    """Return such a model as a `TextPredictor`, and any other as it is."""
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if "transformers" in library(model) and "ZeroShotClassificationPipeline" in kinds:
        return ZeroShot(model, class_names, task)
    cross = "sentence_transformers" in library(model) and "CrossEncoder" in kinds
    return CrossEncoder(model) if cross else model
