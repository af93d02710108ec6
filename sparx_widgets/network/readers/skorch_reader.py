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
    kinds = " ".join(kind.__name__ for kind in type(net).__mro__)
    nonlinearity = net._get_predict_nonlinearity()

    def finish(scores: torch.Tensor) -> Any:
        result = nonlinearity(scores.reshape(-1) if "Binary" in kinds else scores)
        # A probability p is returned as the pair 1 − p, p.
        return result[:, 1] if np.prod(result.shape) == 2 * scores.numel() else result

    if task is None and "Regressor" in kinds:
        task = "regression"
    network = read_torch(net.module_, rows, shape, task, finish)
    undecided = network.note or network.mlp.head.kind == "regression"
    if task is None and "Classifier" in kinds and undecided:
        each_label = "BCE" in type(net.criterion_).__name__ and len(network.mlp.biases[-1]) > 1
        task = "multilabel" if each_label else "classification"
        network = read_torch(net.module_, rows, shape, task, finish)
    like = first_weight(net.module_)

    def run(values: Array) -> Array:
        with evaluating(net.module_), torch._C._DisableAutocast():
            batch = torch.tensor(values, dtype=like.dtype).reshape(-1, *network.shape)
            result = np.asarray(net.predict_proba(batch))
        return result[:, 1] if result[0].size == 2 * network.mlp.n_outputs else result

    classes = getattr(net, "classes_", None) if network.mlp.head.exclusive else None
    return replace(network, run=run, classes=classes)
