"""Read scikit-learn's own networks."""

from typing import Any

import numpy as np

from sparx_widgets.libraries import is_sklearn, overrides
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.readers.base import Ending, ReadNetwork
from sparx_widgets.neurons.readers.stages import ending_of


def is_mlp(model: Any) -> bool:
    """Whether this is one of scikit-learn's own networks."""
    return is_sklearn(model, "MLPClassifier", "MLPRegressor")


def read_sklearn(model: Any) -> ReadNetwork:
    """Read such a network from its weights."""
    weights = [w.T for w in model.coefs_]
    functions = (Activation(model.activation),) * (len(weights) - 1)
    ending: Ending = "softmax"
    head = Head("softmax")
    if model.out_activation_ != "softmax":
        head = Head("regression", Activation(model.out_activation_))
        ending = ending_of(head.link)
    # An untrained network predicts about zero, so its largest loss shows how large the targets are.
    losses = getattr(model, "loss_curve_", [])
    own_code = overrides(model, output_method(model))
    return ReadNetwork(
        MLP(weights, model.intercepts_, functions, head),
        ending,
        getattr(model, output_method(model)),
        float(np.finfo(model.coefs_[0].dtype).eps),
        branches=own_code,
        checked=64 if own_code else 0,
        reach=30 * (2 * max(losses)) ** 0.5 if ending == "linear" and losses else np.inf,
    )


def output_method(model: Any) -> str:
    """Return the name of the method by which such a network gives its outputs."""
    return "predict_proba" if is_sklearn(model, "MLPClassifier") else "predict"
