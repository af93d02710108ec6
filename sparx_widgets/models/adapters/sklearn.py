"""scikit-learn's ``MLPClassifier`` and ``MLPRegressor``, and its models that declare categories."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, OptionError
from sparx_widgets.libraries import is_sklearn, is_sparse, library
from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared, Reading
from sparx_widgets.models.wrappers import fitted
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork, Texts
from sparx_widgets.neurons.readers.mlp_runner import traced_mlp
from sparx_widgets.neurons.readers.sklearn_reader import is_mlp, output_method, read_sklearn
from sparx_widgets.neurons.traced import ToTexts
from sparx_widgets.neurons.trainable import Inputs, SklearnTrainable, Trainable
from sparx_widgets.progress import tracked


class SklearnNetwork(NetworkAdapter):
    """Reads the network from its weights."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        limits.check_layers([weights.shape[1] for weights in fitted(model, "coefs_")])
        self._task = _task_of(model)
        # Leave the optimiser out of the copy, since its state is twice the size of the weights.
        memo[id(getattr(model, "_optimizer", None))] = None
        super().__init__(model, method, memo)

    @staticmethod
    def accepts(model: Any) -> bool:
        return is_mlp(model)

    def check_task(self, task: str | None) -> None:
        if task not in (None, self._task):
            name = type(self.model).__name__
            raise OptionError(f"This {name} does {self._task}. Leave out task={task!r}.")

    def declared(self, head: str) -> Declared:
        return Declared(task=self._task, classes=self._classes or None)

    def read_mlp(self, rows: Array, shape: tuple[int, ...], head: str) -> ReadNetwork:
        return read_sklearn(self.model)

    def trace(self, probe: Probe, head: str) -> ReadNetwork:
        if probe.texts:
            return self._read_texts(probe.texts, probe.encoded)
        return traced_mlp(read_sklearn(self.model), probe.encoded[:64])

    def _read_texts(self, texts: Texts, probes: Array) -> ReadNetwork:
        # The first layer is huge, so it is applied to the sparse rows as part of the encoding. In
        # the MLP that is read, an identity matrix takes its place.
        rest, first = copy.copy(self.model), self.model.coefs_[0]
        rest.coefs_ = [np.eye(first.shape[1], dtype=first.dtype), *rest.coefs_[1:]]
        run = partial(_on_texts, getattr(self.model, output_method(self.model)), texts.encode)
        encode = partial(_first_sums, first, texts.encode, texts.batch, to_texts=texts.to_texts)
        return traced_mlp(replace(read_sklearn(rest), run=run, checked=16), probes, encode)

    def trainable(self, probe: Probe, head: str, reading: Reading, inputs: Inputs) -> Trainable:
        encoded = _matrix(inputs.encode(inputs.rows))
        return SklearnTrainable(self.model, encoded.tocsr() if is_sparse(encoded) else encoded)


class WithCategories(Estimator):
    """An estimator that takes some columns of numbers for the codes of categories."""

    @staticmethod
    def accepts(model: Any) -> bool:
        boosting = getattr(model, "is_categorical_", None) is not None
        return boosting or is_sklearn(model, "CategoricalNB")

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        known = super().columns(model)
        if is_sklearn(model, "CategoricalNB"):
            counts = getattr(model, "n_categories_", [])
            return replace(known, categories=dict(enumerate(map(tuple, map(range, counts)))))
        positions = np.flatnonzero(model.is_categorical_).tolist()
        levels = model._preprocessor.named_transformers_["encoder"].categories_
        return replace(known, categories=dict(zip(positions, map(tuple, levels), strict=True)))


def _task_of(model: Any) -> str:
    if not is_sklearn(model, "MLPClassifier"):
        return "regression"
    if model.out_activation_ != "softmax" and model.n_outputs_ > 1:
        return "multilabel"
    if len(model.classes_) < 2:
        raise ModelError("The classifier saw one class only. Fit it on two or more.")
    return "classification"


def _on_texts(predict: Any, encode: Any, texts: list[str]) -> Any:
    return predict(_matrix(encode(texts)))


def _matrix(values: Any) -> Any:
    if is_sparse(values):
        return values
    return np.asarray(values.detach().cpu() if "torch" in library(values) else values)


def _first_sums(weights: Array, encode: Any, batch: int, rows: Array, to_texts: ToTexts) -> Array:
    sums = []
    for start in tracked(range(0, len(rows), batch), "Encoding the texts"):
        values = _matrix(encode(to_texts(rows[start : start + batch])))
        if values.shape[1:] != weights.shape[:1]:
            raise DataError(
                f"The network takes {len(weights):,} inputs, but a text becomes the shape "
                f"{values.shape[1:]}. Pass the preprocessing that it was trained with."
            )
        # If the types differed, numpy would convert and so copy the whole first layer.
        sums.append(values.astype(weights.dtype) @ weights)
    return np.vstack(sums).astype(float)


ADAPTERS = (SklearnNetwork, WithCategories)
