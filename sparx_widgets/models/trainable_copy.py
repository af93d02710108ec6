"""Make a copy of the user's network that a repair can train."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.models.model import Model
from sparx_widgets.models.reading import ReadModel
from sparx_widgets.neurons.trainable import Inputs, Trainable
from sparx_widgets.threads import one_thread


@dataclass(frozen=True, eq=False)
class TrainableCopy:
    """A model with weights of its own, and the means to change them."""

    model: Model
    network: Trainable
    other_heads: dict[str, Trainable]
    """The heads that are not explained, on the weights that they share with the one that is."""


def trainable_copy(read: ReadModel, rows: Array | list[str]) -> TrainableCopy:
    """Return a copy of a network, for training on these encoded rows or texts."""
    model, heads, texts = read.model.duplicate(), read.heads, read.probe.texts
    encode: Callable[[Any], Any] = texts.encode if texts else np.asarray

    def trainable(head: str) -> Trainable:
        assert model.network is not None
        with one_thread(), model.scope():
            return model.network.trainable(read.probe, head, read.reading, Inputs(rows, encode))

    others = [name for name in (heads.default, *heads.separate) if name != heads.key]
    return TrainableCopy(model, trainable(heads.key), {name: trainable(name) for name in others})
