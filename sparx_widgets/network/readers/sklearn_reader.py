"""Read scikit-learn's own networks."""

from typing import Any

import numpy as np

from sparx_widgets.errors import ModelError, OptionError
from sparx_widgets.network import limits
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.head import Head
from sparx_widgets.network.kinds import is_sklearn, overrides
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.predictor import Call
from sparx_widgets.network.readers.network import Network


def is_mlp(model: Any) -> bool:
    """Whether this is one of scikit-learn's own networks."""
    return is_sklearn(model, "MLPClassifier", "MLPRegressor")


def sklearn_head(model: Any, task: str | None) -> Head:
    """Return what the outputs of an ``MLPClassifier`` or ``MLPRegressor`` are."""
    weights = [w.T for w in fitted(model, "coefs_")]
    limits.check_layers([len(w) for w in weights])
    if not is_sklearn(model, "MLPClassifier"):
        head, own_task = Head("regression", Activation(model.out_activation_)), "regression"
    elif model.out_activation_ == "softmax":
        head, own_task = Head("softmax"), "classification"
    elif len(weights[-1]) > 1:
        head, own_task = Head("multilabel"), "multilabel"
    elif len(model.classes_) == 2:
        head, own_task = Head("binary"), "classification"
    else:
        raise ModelError("The classifier saw one class only. Fit it on two or more.")
    if task not in (None, own_task):
        raise OptionError(f"This {type(model).__name__} does {own_task}. Leave out task={task!r}.")
    return head


def read_sklearn(model: Any, head: Head) -> Network:
    """Read such a network from its weights."""
    weights = [w.T for w in model.coefs_]
    functions = (Activation(model.activation),) * (len(weights) - 1)
    # An untrained network predicts about zero, so its largest loss shows how large the targets are.
    losses = getattr(model, "loss_curve_", [])
    squared = head.kind == "regression" and head.link.name == "identity"
    return Network(
        MLP(weights, model.intercepts_, functions, head),
        read_call(model, head),
        getattr(model, "classes_", None),
        reach=30 * (2 * max(losses)) ** 0.5 if squared and losses else np.inf,
    )


def read_call(model: Any, head: Head) -> Call:
    """Return the method by which such a network gives its outputs."""
    method, epsilon = output_method(head), float(np.finfo(model.coefs_[0].dtype).eps)
    own = overrides(model, method)
    return Call(getattr(model, method), epsilon, branches=own, checked=64 * own)


def output_method(head: Head) -> str:
    """Return the name of the method by which an estimator gives outputs of this kind."""
    return "predict" if head.kind == "regression" else "predict_proba"


def fitted(model: Any, attribute: str, way_out: str = "Call its fit method first.") -> Any:
    """Return what fitting leaves on an estimator, or say that it is not fitted."""
    if not hasattr(model, attribute):
        raise ModelError(f"The {type(model).__name__} is not fitted. {way_out}")
    return getattr(model, attribute)
