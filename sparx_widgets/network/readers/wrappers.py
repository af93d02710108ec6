"""Take apart what scikit-learn puts around a network, and fold it back into our copy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import UnreadableError
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.head import Head
from sparx_widgets.network.kinds import is_sklearn, library
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.sklearn_reader import fitted, is_mlp
from sparx_widgets.network.readers.stages import identify, is_affine

PipelineStep = tuple[str, Any]
_LOGARITHMS: dict[str, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "exp": np.log,
    "expm1": np.log1p,
}
"""The transformations of a target that can be read, each under the name of its inverse."""


@dataclass(frozen=True)
class ModelParts:
    """A model taken apart: preprocessing, the network, and what happens to its outputs."""

    steps: tuple[PipelineStep, ...]
    network: Any
    targets: tuple[Any, ...] = ()
    calibrator: Any = None
    threshold: float | None = None
    """The threshold on the probability of the second class."""
    task: str | None = None
    classes: Any = None
    """The class labels, if only a wrapper knows them and the network does not."""
    wrappers: tuple[Any, ...] = ()
    """The pipelines and other estimators around the network."""


def unwrap(model: Any) -> ModelParts:
    """Open pipelines, searches and other wrappers, however they are nested."""
    parts = _opened(model)
    return parts if parts.network is model else replace(parts, wrappers=(model, *parts.wrappers))


def _opened(model: Any) -> ModelParts:
    if is_sklearn(model, "FrozenEstimator"):
        return unwrap(model.estimator)
    if is_sklearn(model, "Pipeline"):
        inner = unwrap(model.steps[-1][1])
        # Resamplers have no transform: they act while fitting only.
        steps = tuple((name, step) for name, step in model.steps[:-1] if _transforms(step))
        return replace(inner, steps=steps + inner.steps)
    if is_sklearn(model, "BaseSearchCV"):
        return unwrap(fitted(model, "best_estimator_", "Fit it, with refit=True."))
    if is_sklearn(model, "TransformedTargetRegressor"):
        inner = unwrap(fitted(model, "regressor_"))
        return replace(inner, targets=(*inner.targets, model.transformer_))
    if is_sklearn(model, "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return _thresholded(model)
    if is_sklearn(model, "CalibratedClassifierCV"):
        return _calibrated(model)
    if "keras" in library(model) and "sklearn" in library(model):
        network, classes = fitted(model, "model_"), getattr(model, "classes_", None)
        task = "regression" if classes is None else None
        return ModelParts((), network, task=task, classes=classes)
    return ModelParts(
        (),
        model,
        threshold=getattr(model, "threshold", None) if "skorch" in library(model) else None,
    )


def _thresholded(model: Any) -> ModelParts:
    if is_sklearn(model, "FixedThresholdClassifier"):
        inner, positive = getattr(model, "estimator_", model.estimator), model.pos_label
        threshold = 0.5 if isinstance(model.threshold, str) else model.threshold
    else:
        inner, threshold = fitted(model, "estimator_"), model.best_threshold_
        positive = model._curve_scorer._get_pos_label()
    parts = unwrap(inner)
    # A probability that is equal to the threshold counts for the positive class.
    first = positive is not None and positive == inner.classes_[0]
    return replace(parts, threshold=float(1 - threshold + 1e-9 if first else threshold - 1e-9))


def _calibrated(model: Any) -> ModelParts:
    """Only one network with one calibration is opened. Anything else is called as a whole."""
    first, *others = fitted(model, "calibrated_classifiers_")
    parts = unwrap(first.estimator)
    if others or not is_mlp(parts.network) or parts.calibrator or len(first.calibrators) > 1:
        return ModelParts((), model)
    return replace(parts, calibrator=first.calibrators[0], threshold=None)


def wrapped(network: Network, parts: ModelParts) -> Network:
    """Return the network with the units and the classes that its wrappers give it."""
    if parts.targets:
        network = in_target_units(network, parts.targets)
    if parts.classes is not None:
        network = replace(network, classes=parts.classes, guessed=False)
    if network.classes is not None and len(network.classes) != network.ours.n_outputs:
        network = replace(network, classes=None)
    return network


def with_calibration(network: BaseNetwork, calibrator: Any) -> BaseNetwork:
    """Return the network whose probabilities are the calibrated ones."""
    if hasattr(calibrator, "beta_"):
        scale = float(calibrator.beta_) * np.eye(network.n_logits)
        return network.rescaled(scale, np.zeros(len(scale)), network.head)
    if hasattr(calibrator, "a_"):
        link = Activation("platt", frozen([-calibrator.a_, -calibrator.b_]))
    else:
        link = Activation("isotonic", frozen([calibrator.X_thresholds_, calibrator.y_thresholds_]))
    return network.with_head(replace(network.head, link=link))


def in_target_units(network: Network, transformers: tuple[Any, ...]) -> Network:
    """Fold the inverses of a target's transformations into a regression's last layer."""
    head, width, own = network.ours.head, network.ours.n_logits, network.call.function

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
                link, scale, shift = Activation(name), (values[:-1] - values[-1]).T, values[-1]
                break
        link = link or identify(invert, width)
    if link is None:
        raise UnreadableError(
            f"The model’s {type(transformers[-1]).__name__} bends the network’s output in a way "
            "that no graph can follow."
        )
    return replace(
        network,
        ours=network.ours.rescaled(scale, shift, Head("regression", link)),
        call=replace(network.call, function=lambda rows: invert(np.asarray(own(rows)))),
        exact=False,
        reach=float(abs(scale).sum(1).max() * network.reach + abs(shift).max()),
    )


def own_threshold(
    ours: BaseNetwork, predict: Callable[[Array], Any], second: Any, rows: Array
) -> float:
    """Find, by bisection, the probability at which ``predict`` switches to its ``second`` class."""
    rows = np.vstack([rows.mean(0) + far * (rows - rows.mean(0)) for far in (1, 5, 50)])
    turned = np.ravel(predict(rows)) == second
    if turned.all() or not turned.any():
        return 0.5
    below, above = rows[turned.argmin()], rows[turned.argmax()]
    for _ in range(40):
        middle = (below + above) / 2
        below, above = (below, middle) if predict(middle[None])[0] == second else (middle, above)
    return round(float(ours.predict(above)[0, 1]), 7)


def _transforms(step: Any) -> bool:
    return step not in (None, "passthrough") and not hasattr(step, "fit_resample")
