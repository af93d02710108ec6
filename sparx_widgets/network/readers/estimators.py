"""Choose the method by which an estimator, or any other object that predicts, is called."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.network.kinds import is_sklearn
from sparx_widgets.network.readers.calling import OwnFunction

METHODS: tuple[str, ...] = ("predict_proba", "predict", "decision_function", "score_samples")


def owner_of(model: Any) -> Any:
    """Return the estimator of a method such as ``model.predict_proba``, or else the model."""
    owner = getattr(model, "__self__", None)
    return owner if owner is not None and getattr(model, "__name__", "") in METHODS else model


def estimator_function(model: Any) -> OwnFunction:
    """Return the call that tells most: probabilities if there are any, and else predictions."""
    owner = owner_of(model)
    classes, methods = getattr(owner, "classes_", None), METHODS
    if classes is None and hasattr(owner, "decision_function"):
        # An outlier detector's predict only says on which side of zero its score is.
        methods = ("predict_proba", "decision_function")
    own = (name for name in methods if hasattr(model, name))
    name = next(own, "") if owner is model else model.__name__
    call = getattr(owner, name) if name else model
    if name in ("predict", "predict_proba") and np.ndim(next(iter(_listed(classes)), 0)):
        return OwnFunction(partial(_for_each_output, call, _listed(classes)), gives="probabilities")
    classes = _listed(classes) or None
    if name == "predict_proba":
        return OwnFunction(call, classes, "probabilities", predict=getattr(owner, "predict", None))
    if name != "predict":
        return OwnFunction(call, classes, "quantities" * bool(name))
    last = owner.steps[-1][1] if is_sklearn(owner, "Pipeline") else owner
    if hasattr(last, "cluster_centers_"):
        classes = list(range(len(last.cluster_centers_)))
    regressor = "quantities" * ("regressor" in str(_kind(owner)))
    return OwnFunction(call, classes, "classes" if classes else regressor)


def _listed(classes: Any) -> list[Any]:
    return [] if classes is None else list(classes)


def _kind(estimator: Any) -> Any:
    tags = getattr(estimator, "__sklearn_tags__", None)
    return tags().estimator_type if tags else getattr(estimator, "_estimator_type", None)


def _for_each_output(call: Callable[[Any], Any], classes: list[Any], rows: Any) -> Any:
    """Call a classifier of several outputs. With two classes each, they are separate labels.

    Otherwise each output is a head of its own.
    """
    result = call(rows)
    if not isinstance(result, list):
        if np.asarray(result).dtype.kind == "f":
            return result
        pairs = zip(np.transpose(result), classes, strict=True)
        result = [(picked[:, None] == np.asarray(own)).astype(float) for picked, own in pairs]
    if all(len(own) == 2 for own in classes):
        return np.column_stack([each[:, 1] for each in result])
    return tuple(pd.DataFrame(each, columns=own) for each, own in zip(result, classes, strict=True))
