"""Read a skorch net: its module, with the meaning that the wrapper gives to the outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.torch_reader import first_weight
from sparx_widgets.network.readers.torch_trace import evaluating


def read_skorch(net: Any, task: str | None, read: Callable[..., Network]) -> Network:
    """Read a fitted net's module with ``read``, which takes that, a task and a ``finish``."""
    if not net.initialized_:
        raise ModelError(f"The {type(net).__name__} is not fitted. Call its fit method first.")
    kinds = " ".join(kind.__name__ for kind in type(net).__mro__)
    finish = partial(_finish, net._get_predict_nonlinearity(), "Binary" in kinds)
    if task is None and "Regressor" in kinds:
        task = "regression"
    network = read(net.module_, task=task, finish=finish)
    undecided = network.note or network.ours.head.kind == "regression"
    if task is None and "Classifier" in kinds and undecided:
        each_label = "BCE" in type(net.criterion_).__name__ and network.ours.n_logits > 1
        task = "multilabel" if each_label else "classification"
        network = read(net.module_, task=task, finish=finish)
    classes = getattr(net, "classes_", None) if network.ours.head.exclusive else None
    if network.watch:
        return replace(network, classes=classes)
    like = first_weight(net.module_)

    def run(values: Array) -> Array:
        with evaluating(net.module_), torch._C._DisableAutocast():
            batch = torch.tensor(values, dtype=like.dtype).reshape(-1, *network.shape)
            result = np.asarray(net.predict_proba(batch))
        return result[:, 1] if result[0].size == 2 * network.ours.n_outputs else result

    return replace(network, run=run, classes=classes)


def _finish(nonlinearity: Callable[[Any], Any], binary: bool, scores: torch.Tensor) -> Any:
    result = nonlinearity(scores.reshape(-1) if binary else scores)
    # A probability p is returned as the pair 1 − p, p.
    return result[:, 1] if np.prod(result.shape) == 2 * scores.numel() else result
