"""Read scikit-learn's networks, and unwrap what scikit-learn puts around a network."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, OptionError
from sparx_widgets.network import limits
from sparx_widgets.network.activations import IDENTITY, Activation
from sparx_widgets.network.kinds import is_sklearn
from sparx_widgets.network.mlp import MLP, Head
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.stages import affine_parts, identify, is_affine

Step = tuple[str, Any]


@dataclass(frozen=True)
class Parts:
    """A model taken apart: preprocessing, the network, and transformations of its target."""

    steps: tuple[Step, ...]
    network: Any
    targets: tuple[Any, ...] = ()


def is_mlp(model: Any) -> bool:
    """Whether this is one of scikit-learn's own networks."""
    return is_sklearn(model, "MLPClassifier", "MLPRegressor")


def unwrap(model: Any) -> Parts:
    """Open pipelines, searches and other wrappers, however they are nested."""
    if is_sklearn(model, "FrozenEstimator"):
        return unwrap(model.estimator)
    if is_sklearn(model, "Pipeline"):
        inner = unwrap(model.steps[-1][1])
        # Resamplers have no transform: they act while fitting only.
        steps = tuple((name, step) for name, step in model.steps[:-1] if _transforms(step))
        return replace(inner, steps=steps + inner.steps)
    if is_sklearn(model, "BaseSearchCV"):
        return unwrap(_fitted(model, "best_estimator_", "Fit it, with refit=True."))
    if is_sklearn(model, "TransformedTargetRegressor"):
        inner = unwrap(_fitted(model, "regressor_"))
        return replace(inner, targets=(*inner.targets, model.transformer_))
    return Parts((), model)


def sklearn_head(model: Any, task: str | None) -> Head:
    """Return what the outputs of an ``MLPClassifier`` or ``MLPRegressor`` are."""
    weights = [w.T for w in _fitted(model, "coefs_")]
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
    return Network(
        MLP(weights, model.intercepts_, functions, head),
        model.predict if head.kind == "regression" else model.predict_proba,
        float(np.finfo(weights[0].dtype).eps),
        getattr(model, "classes_", None),
    )


def in_target_units(network: Network, transformer: Any) -> Network:
    """Fold the inverse of a target transformation into a regression's last layer."""
    mlp = network.mlp

    def invert(values: Array) -> Array:
        # A copy, since the transformer may work in place.
        rows = values.reshape(len(values), -1).copy()
        return np.asarray(transformer.inverse_transform(rows), float)

    weights, bias, link = mlp.weights[-1], mlp.biases[-1], None
    if mlp.head.kind == "regression" and mlp.head.link.name == "identity":
        if is_affine(invert, np.linspace(-3, 3, 16 * len(bias)).reshape(16, -1)):
            scale, shift = affine_parts([invert], len(bias))
            weights, bias, link = scale @ weights, scale @ bias + shift, IDENTITY
        else:
            link = identify(invert, len(bias))
    if link is None:
        raise ModelError(
            f"The target transformer {type(transformer).__name__} is neither a rescaling nor a "
            "logarithm. Pass model.regressor_ to explain the transformed target."
        )
    head = Head("regression", link)
    folded = MLP([*mlp.weights[:-1], weights], [*mlp.biases[:-1], bias], mlp.functions, head)
    return replace(network, mlp=folded, run=lambda rows: invert(np.asarray(network.run(rows))))


def _transforms(step: Any) -> bool:
    return step not in (None, "passthrough") and not hasattr(step, "fit_resample")


def _fitted(model: Any, attribute: str, way_out: str = "Call its fit method first.") -> Any:
    if not hasattr(model, attribute):
        raise ModelError(f"The {type(model).__name__} is not fitted. {way_out}")
    return getattr(model, attribute)
