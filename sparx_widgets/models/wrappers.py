"""Take apart what scikit-learn puts around a model: pipelines, searches and thresholds."""

from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import is_sklearn, library
from sparx_widgets.neurons.readers.sklearn_reader import is_mlp

PipelineStep = tuple[str, Any]


@dataclass(frozen=True)
class ModelParts:
    """A model taken apart: preprocessing, its core, and what happens to its outputs."""

    steps: tuple[PipelineStep, ...]
    core: Any
    """The model inside all wrappers, which is the last step of any pipeline."""
    targets: tuple[Any, ...] = ()
    calibrator: Any = None
    threshold: float | None = None
    """The threshold on the probability of the second class."""
    task: str | None = None
    classes: Any = None
    """The class labels, if only a wrapper knows them and the core does not."""
    wrappers: tuple[Any, ...] = ()
    """The pipelines and other estimators around the core."""


def unwrap(model: Any) -> ModelParts:
    """Open pipelines, searches and other wrappers, however they are nested."""
    parts = _opened(model)
    return parts if parts.core is model else replace(parts, wrappers=(model, *parts.wrappers))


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
        return replace(inner, targets=(*inner.targets, model.transformer_), task="regression")
    if is_sklearn(model, "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return _thresholded(model)
    if is_sklearn(model, "CalibratedClassifierCV"):
        return _calibrated(model)
    if "keras" in library(model) and "sklearn" in library(model):
        network, classes = fitted(model, "model_"), getattr(model, "classes_", None)
        task = "regression" if classes is None else None
        return ModelParts((), network, task=task, classes=classes)
    return ModelParts((), model)


def _thresholded(model: Any) -> ModelParts:
    if is_sklearn(model, "FixedThresholdClassifier"):
        inner, positive = getattr(model, "estimator_", model.estimator), model.pos_label
        threshold = 0.5 if isinstance(model.threshold, str) else model.threshold
    else:
        inner, threshold = fitted(model, "estimator_"), model.best_threshold_
        positive = model._curve_scorer._get_pos_label()
    parts = unwrap(inner)
    if model.response_method == "decision_function" or not hasattr(inner, "predict_proba"):
        # This threshold is no probability. The check of the verdicts finds the one that it means.
        return parts
    # A probability that is equal to the threshold counts for the positive class.
    first = positive is not None and positive == inner.classes_[0]
    return replace(parts, threshold=float(1 - threshold + 1e-9 if first else threshold - 1e-9))


def _calibrated(model: Any) -> ModelParts:
    """Only one network with one calibration is opened. Anything else is called as a whole."""
    first, *others = fitted(model, "calibrated_classifiers_")
    parts = unwrap(first.estimator)
    if others or not is_mlp(parts.core) or parts.calibrator or len(first.calibrators) > 1:
        return ModelParts((), model)
    return replace(parts, calibrator=first.calibrators[0], threshold=None)


def fitted(model: Any, attribute: str, way_out: str = "Call its fit method first.") -> Any:
    """Return what fitting leaves on an estimator, or say that it is not fitted."""
    if not hasattr(model, attribute):
        raise ModelError(f"The {type(model).__name__} is not fitted. {way_out}")
    return getattr(model, attribute)


def _transforms(step: Any) -> bool:
    return step not in (None, "passthrough") and not hasattr(step, "fit_resample")
