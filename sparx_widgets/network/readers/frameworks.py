"""Choose the reader for a network, and check what it read against the network itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, cause
from sparx_widgets.network import limits
from sparx_widgets.network.kinds import Settings, library
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.readers.keras_reader import is_layer_graph, read_keras
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.sklearn_reader import is_mlp, read_sklearn, sklearn_head
from sparx_widgets.network.readers.wrappers import Parts, in_target_units
from sparx_widgets.threads import quiet

_PRODUCTS, _FEWEST_ROWS = 10**7, 32
"""A large network is checked on fewer rows."""


def check_kind(parts: Parts, task: str | None) -> None:
    """Refuse what is no network, before any data is read."""
    model, kinds = parts.network, library(parts.network)
    if is_mlp(model):
        sklearn_head(model, task or parts.task)
    elif "keras" in kinds and hasattr(model, "layers"):
        is_layer_graph(model)
    elif not can_trace(model):
        name = model.__name__ + " (a class)" if isinstance(model, type) else type(model).__name__
        keys = ("estimator_", "estimators_")
        inner = next((key for key in keys if "MLP" in repr(getattr(model, key, ""))), None)
        advice = f" It changes what its networks say; pass one from model.{inner}." if inner else ""
        raise ModelError(
            f"Cannot explain a {name}: the arguments are made of a network's neurons. Pass a "
            "fitted MLPClassifier, MLPRegressor, torch module, Keras model or skorch net, bare or "
            f"at the end of a Pipeline.{advice}"
        )


def can_trace(model: Any) -> bool:
    """Whether torch runs the network."""
    kinds = library(model)
    return "skorch" in kinds or ("torch" in kinds and hasattr(model, "named_modules"))


def read_mlp(parts: Parts, task: str | None, rows: Array, layout: Layout) -> Network:
    """Read a plain chain of dense layers, and refuse unless it gives the network's own outputs."""
    model, task, shape = parts.network, task or parts.task, layout.pieces[0].shape or ()
    if layout.container:
        raise ModelError(f"The network is given a {layout.container.__name__}, not one table.")
    if is_mlp(model):
        network = read_sklearn(model, sklearn_head(model, task))
    elif "keras" in library(model) and is_layer_graph(model):
        network = read_keras(model, rows, task)
    elif not can_trace(model):
        raise ModelError("The Keras model has its own call method, or loose operations.")
    else:
        from sparx_widgets.network.readers.torch_reader import read_torch

        network = read_module(model, task, partial(read_torch, rows=rows, shape=shape))
    mlp = network.ours
    assert isinstance(mlp, MLP)
    limits.check_layers([*mlp.widths, mlp.n_outputs])
    for layer, (weights, bias) in enumerate(zip(mlp.weights, mlp.biases, strict=True), 1):
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise ModelError(f"The weights of layer {layer} hold NaN or infinity. Train again.")
    if mlp.n_inputs != rows.shape[1]:
        raise DataError(f"The network takes {mlp.n_inputs} inputs, but is given {rows.shape[1]}.")
    network = wrapped(network, parts)
    # The first row also runs alone, which shows a network whose rows affect each other.
    for batch in (rows, rows[:1]):
        verify(network, batch, network.run, batch)
    return network


def read_any(
    parts: Parts, task: str | None, rows: Array, layout: Layout, scope: Settings
) -> Network:
    """Read a network that torch runs, whatever it is made of."""
    from sparx_widgets.network.readers.traced_reader import read_traced

    read = partial(read_traced, rows=rows, layout=layout, scope=scope)
    return wrapped(read_module(parts.network, task or parts.task, read), parts)


def read_module(model: Any, task: str | None, read: Callable[..., Network]) -> Network:
    """Read a module, or that of a skorch net, with ``read``."""
    if "skorch" not in library(model):
        return read(model, task=task)
    from sparx_widgets.network.readers.skorch_reader import read_skorch

    return read_skorch(model, task, read)


def wrapped(network: Network, parts: Parts) -> Network:
    """Return the network with the units and the classes that its wrappers give it."""
    if parts.targets:
        network = in_target_units(network, parts.targets)
    if parts.classes is not None:
        network = replace(network, classes=parts.classes, note=None)
    if network.classes is not None and len(network.classes) != network.ours.n_outputs:
        network = replace(network, classes=None)
    return network


def verify_verdicts(network: Network, encoded: Array, said: Any) -> None:
    """Compare our verdicts for ``encoded`` rows with what the model's ``predict`` has ``said``."""
    head, outputs = network.ours.head, network.ours.predict(encoded)
    ours, theirs = head.decisions(outputs), np.asarray(said).reshape(len(encoded), -1)
    if head.exclusive and network.classes is not None:
        ours = np.asarray(network.classes)[ours]
    # Rounding may tip a row that is on the boundary.
    if head.exclusive and outputs.shape[1] > 2:
        clear = np.diff(np.sort(outputs)[:, -2:]) > 1e-4
    else:
        clear = abs(outputs[:, int(head.exclusive) :] - head.threshold) > 1e-4
    if ours.shape != theirs.shape or (clear & (ours != theirs)).any():
        raise ModelError(
            "The model's predict does not pick the class that its probabilities favour, so the "
            "verdict shown would not be its own. If it has a threshold, pass that as threshold=. "
            "Otherwise pass the plain network."
        )


def verify(network: Network, encoded: Array, run: Callable[[Any], Any], given: Any) -> None:
    """Compare our outputs for ``encoded`` rows with what ``run`` returns for the same rows."""
    count = max(_FEWEST_ROWS, _PRODUCTS // network.ours.n_weights)
    if count < len(encoded):
        # A misread network shows first on extreme rows.
        extreme = np.argsort(-abs(encoded).sum(1))[: count // 2]
        rows = np.union1d(extreme, np.linspace(0, len(encoded) - 1, count // 2).astype(int))
        encoded, given = encoded[rows], given.take(rows, axis=0)
    try:
        with quiet():
            theirs = np.asarray(run(given), dtype=float).reshape(len(encoded), -1)
    except Exception as error:
        raise ModelError(f"The model fails on these rows ({cause(error)}).") from error
    logits = network.ours.logits(encoded)
    outputs = network.ours.head(logits)
    forms = [outputs]
    if network.ours.head.kind != "regression":
        forms += [logits, outputs[:, -1:], log_softmax(logits, axis=1)]
    gaps = [abs(ours - theirs).max() for ours in forms if ours.shape == theirs.shape]
    gap = min(gaps, default=np.inf)
    if not gap <= max(1e-5, 2 * np.sqrt(network.epsilon)) * max(1.0, abs(theirs).max()):
        raise ModelError(
            f"The model's own outputs differ by up to {gap:.3g} from those of the dense network "
            "that was read from it, so an explanation would be about another model. Does it "
            "change its predictions afterwards, branch on its input, or stay random in "
            "evaluation? Pass the plain network."
        )
