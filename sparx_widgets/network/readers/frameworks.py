"""Choose the reader for a network, and check what it read against the network itself."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, cause
from sparx_widgets.network import limits
from sparx_widgets.network.kinds import library
from sparx_widgets.network.readers.keras_reader import is_layer_graph, read_keras
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.sklearn_reader import is_mlp, read_sklearn, sklearn_head
from sparx_widgets.network.readers.wrappers import Parts, in_target_units
from sparx_widgets.threads import quiet

Reader = Callable[[Array, tuple[int, ...]], Network]
"""Reads a network, given encoded rows and the shape in which the user gave a row."""
_PRODUCTS, _FEWEST_ROWS = 10**7, 32
"""A large network is checked on fewer rows."""


def reader_for(parts: Parts, task: str | None) -> Reader:
    """Return the reader for this network. What has none is refused before any data is read."""
    model, task = parts.network, task or parts.task
    if is_mlp(model):
        head = sklearn_head(model, task)
        return lambda rows, shape: read_sklearn(model, head)
    if "keras" in library(model) and hasattr(model, "layers"):
        if is_layer_graph(model):
            return lambda rows, shape: read_keras(model, rows, task)
        if "torch" not in library(model):
            raise ModelError(
                "A Keras model with its own call method or loose operations can be followed on "
                "the torch backend only. Use that, or build the model from layers alone."
            )
    if "skorch" in library(model):
        from sparx_widgets.network.readers.skorch_reader import read_skorch

        return lambda rows, shape: read_skorch(model, rows, shape, task)
    if "torch" in library(model) and hasattr(model, "named_modules"):
        from sparx_widgets.network.readers.torch_reader import read_torch

        return lambda rows, shape: read_torch(model, rows, shape, task)
    name = model.__name__ + " (a class)" if isinstance(model, type) else type(model).__name__
    inner = [key for key in ("estimator_", "estimators_") if "MLP" in repr(getattr(model, key, ""))]
    advice = f" It changes what its networks say; pass one from model.{inner[0]}." if inner else ""
    raise ModelError(
        f"Cannot explain a {name}: the arguments are made of a network's neurons. Pass a fitted "
        "MLPClassifier, MLPRegressor, torch module, Keras model or skorch net, bare or at the "
        f"end of a Pipeline.{advice}"
    )


def read_network(parts: Parts, task: str | None, rows: Array, shape: tuple[int, ...]) -> Network:
    """Read the network, and refuse it unless our forward pass gives its own outputs."""
    network = reader_for(parts, task)(rows, shape)
    mlp = network.mlp
    limits.check_layers([*mlp.widths, mlp.n_outputs])
    for layer, (weights, bias) in enumerate(zip(mlp.weights, mlp.biases, strict=True), 1):
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise ModelError(f"The weights of layer {layer} hold NaN or infinity. Train again.")
    if mlp.n_inputs != rows.shape[1]:
        raise DataError(f"The network takes {mlp.n_inputs} inputs, but is given {rows.shape[1]}.")
    if parts.targets:
        network = in_target_units(network, parts.targets)
    if parts.classes is not None:
        network = replace(network, classes=parts.classes, note=None)
    if network.classes is not None and len(network.classes) != mlp.n_outputs:
        network = replace(network, classes=None)
    # The first row also runs alone, which shows a network whose rows affect each other.
    for batch in (rows, rows[:1]):
        verify(network, batch, network.run, batch)
    return network


def verify_verdicts(network: Network, encoded: Array, said: Any) -> None:
    """Compare our verdicts for ``encoded`` rows with what the model's ``predict`` has ``said``."""
    head, outputs = network.mlp.head, network.mlp.predict(encoded)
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
    count = max(_FEWEST_ROWS, _PRODUCTS // network.mlp.n_weights)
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
    logits = network.mlp.logits(encoded)
    outputs = network.mlp.head(logits)
    forms = [outputs]
    if network.mlp.head.kind != "regression":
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
