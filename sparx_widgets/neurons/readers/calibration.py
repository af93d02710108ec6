"""Fold a calibration, or the transformation of a target, into a network's last layer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import UnreadableError
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network
from sparx_widgets.neurons.readers.base import ReadNetwork
from sparx_widgets.neurons.readers.stages import identify, is_affine

_LOGARITHMS: dict[str, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "exp": np.log,
    "expm1": np.log1p,
}
"""The transformations of a target that can be read, each under the name of its inverse."""


def with_calibration(network: Network, calibrator: Any) -> Network:
    """Return the network whose probabilities are the calibrated ones."""
    if hasattr(calibrator, "beta_"):
        scale = float(calibrator.beta_) * np.eye(network.n_logits)
        return network.rescaled(scale, np.zeros(len(scale)), network.head)
    if hasattr(calibrator, "a_"):
        link = Activation("platt", frozen([-calibrator.a_, -calibrator.b_]))
    else:
        link = Activation("isotonic", frozen([calibrator.X_thresholds_, calibrator.y_thresholds_]))
    return network.with_head(replace(network.head, link=link))


def in_target_units(network: ReadNetwork, transformers: tuple[Any, ...]) -> ReadNetwork:
    """Fold the inverses of a target's transformations into a regression's last layer."""
    head, width, own = network.neurons.head, network.neurons.n_logits, network.run

    def invert(values: Array) -> Array:
        for transformer in transformers:
            # A copy, since the transformer may work in place.
            rows = values.reshape(len(values), -1).copy()
            values = np.asarray(transformer.inverse_transform(rows), float)
        return values

    link, scale, shift = None, np.eye(width), np.zeros(width)
    if head.kind == "regression" and head.link.name == "identity":
        for name, logarithm in _LOGARITHMS.items():

            def straightened(values: Array, logarithm: Any = logarithm) -> Array:
                return logarithm(invert(values))

            if is_affine(straightened, np.linspace(-3, 3, 16 * width).reshape(16, -1)):
                values = straightened(np.eye(width + 1, width))
                link = Activation(name)
                scale = (values[:-1] - values[-1]).T
                shift = values[-1]
                break
        link = link or identify(invert, width)
    if link is None:
        raise UnreadableError(
            f"The model’s {type(transformers[-1]).__name__} bends the network’s output in a way "
            "that no graph can follow."
        )
    return replace(
        network,
        neurons=network.neurons.rescaled(scale, shift, Head("regression", link)),
        run=lambda rows: invert(np.asarray(own(rows))),
        exact=False,
        reach=float(abs(scale).sum(1).max() * network.reach + abs(shift).max()),
    )
