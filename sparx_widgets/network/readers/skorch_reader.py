"""Read a skorch net: its module, with the meaning that the wrapper gives to the outputs."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.torch_reader import first_weight, read_torch
from sparx_widgets.network.readers.torch_trace import evaluating


def read_skorch(net: Any, rows: Array, shape: tuple[int, ...], task: str | None) -> Network:
    """Read a fitted net, to be checked against its own ``predict_proba``."""
    if not net.initialized_:
        raise ModelError(f"The {type(net).__name__} is not fitted. Call its fit method first.")
    if getattr(net, "threshold", 0.5) != 0.5:
        raise ModelError(
            f"The net decides at the threshold {net.threshold}, while a graph decides for the "
            "likelier class. Pass net.module_ with task='classification' for its probabilities."
        )
    kinds = " ".join(kind.__name__ for kind in type(net).__mro__)
    if task is None and "Classifier" in kinds:
        each_label = "BCE" in type(net.criterion_).__name__ and "Binary" not in kinds
        task = "multilabel" if each_label else "classification"
    elif task is None and "Regressor" in kinds:
        task = "regression"
    network = read_torch(net.module_, rows, shape, task)
    like = first_weight(net.module_)

    def run(values: Array) -> Array:
        batch = torch.tensor(values, dtype=like.dtype).reshape(-1, *network.shape)
        with evaluating(net.module_):
            return np.asarray(net.predict_proba(batch))

    classes = getattr(net, "classes_", None) if network.mlp.head.exclusive else None
    return replace(network, run=run, classes=classes)
