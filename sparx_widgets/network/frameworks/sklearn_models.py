"""scikit-learn's ``MLPClassifier`` and ``MLPRegressor``."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.base import Framework
from sparx_widgets.network.kinds import is_sparse, library
from sparx_widgets.network.readers.mlp_runner import traced_mlp
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.readers.sklearn_reader import (
    is_mlp,
    read_call,
    read_sklearn,
    sklearn_head,
)
from sparx_widgets.network.traced import ToTexts
from sparx_widgets.network.training import Inputs, SklearnTrainable, Trainable
from sparx_widgets.progress import tracked


class Sklearn(Framework, package="sklearn"):
    """Reads the network from its weights."""

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        sklearn_head(network, task)
        # Leave the optimiser out of the copy, since its state is twice the size of the weights.
        memo[id(getattr(network, "_optimizer", None))] = None
        super().__init__(network, task, memo)

    @staticmethod
    def accepts(network: Any) -> bool:
        return is_mlp(network)

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: HeadChoice
    ) -> Network:
        return read_sklearn(self.network, sklearn_head(self.network, task))

    def read_texts(self, texts: Texts, task: str | None, choice: HeadChoice) -> Network:
        # The first layer is huge, so it is applied to the sparse rows as part of the encoding. In
        # the MLP that is read, an identity matrix takes its place.
        rest, first = copy.copy(self.network), self.network.coefs_[0]
        rest.coefs_ = [np.eye(first.shape[1], dtype=first.dtype), *rest.coefs_[1:]]
        network = read_sklearn(rest, sklearn_head(rest, task))
        own = read_call(self.network, network.ours.head)
        call = replace(own, function=partial(_on_texts, own.function, texts.encode), checked=16)
        encode = partial(_first_sums, first, texts.encode, texts.batch, to_texts=texts.to_texts)
        return traced_mlp(replace(network, call=call), texts.probes, encode)

    def trainable(self, read: Network, traced: Callable[[], Network], inputs: Inputs) -> Trainable:
        encoded = _matrix(inputs.encode(inputs.rows))
        return SklearnTrainable(self.network, encoded.tocsr() if is_sparse(encoded) else encoded)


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
