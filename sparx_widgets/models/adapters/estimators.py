"""Whatever follows scikit-learn's conventions, and plain functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import plain
from sparx_widgets.models.adapters.base import Adapter, Calls, KnownColumns
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.outputs import Cutoff

METHODS = ("predict_proba", "predict", "decision_function", "score_samples")
"""The methods by which an estimator is called, from the one that tells most."""


def method_of(model: Any) -> tuple[Any, str | None]:
    """Split ``model.predict`` and its like into the owner and the name. Others have no name."""
    owner, name = getattr(model, "__self__", None), getattr(model, "__name__", None)
    return (owner, name) if owner is not None and name in METHODS else (model, None)


def columns_of_step(step: Any) -> KnownColumns:
    """Return the columns that an estimator or a transformer has recorded as scikit-learn does."""
    names = getattr(step, "feature_names_in_", None)
    tags = _tags(step)
    return KnownColumns(
        getattr(step, "n_features_in_", None),
        None if names is None else tuple(map(plain, names)),
        needs_names=names is not None,
        takes_sparse=tags is None or tags.input_tags.sparse,
    )


class Estimator(Adapter):
    """Calls an object by the first of the usual methods that it has, or else as a function."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        super().__init__(model, method, memo)
        what = f"This {type(model).__name__} is no single network"
        if method or not self._method:
            what = "This model is a function"
        self.no_neurons_note = f"{what}, so it has no neurons to show."

    @staticmethod
    def accepts(model: Any) -> bool:
        predicts = callable(model) or any(hasattr(model, name) for name in METHODS)
        return predicts and not isinstance(model, type)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return columns_of_step(model)

    def calls(self, whole: Any) -> Calls:
        if (method := self._method) is None:
            return Calls(self.model, core_only=True)
        # A wrapper may lack the method, as a transformed target has nothing but predict.
        outputs = getattr(whole, method, None) or whole.predict
        if self._has_several_outputs:
            return Calls(partial(_for_each_output, outputs, self._classes))
        return Calls(outputs, None if method == "predict" else getattr(whole, "predict", None))

    def declared(self, head: str) -> Declared:
        method, classes, kind = self._method, self._classes or None, _kind(self.model)
        if method is None:
            return Declared()
        if self._has_several_outputs:
            return Declared("probabilities", "classification" if head else "multilabel")
        if method == "predict_proba":
            return Declared("probabilities", classes=classes)
        if method == "decision_function" and kind == "outlier_detector":
            return Declared("scores", names=("normality score",), cutoff=Cutoff(0.0, above=False))
        if method != "predict":
            if classes and len(classes) > 2:
                return Declared("scores", classes=classes)
            name = f"score for {classes[1]}" if classes else "score"
            return Declared("scores", classes=classes, names=(name,))
        if kind == "outlier_detector":
            return Declared("classes", "classification", (-1, 1), ("outlier", "normal"))
        if hasattr(self.model, "cluster_centers_"):
            classes = tuple(range(len(self.model.cluster_centers_)))
        if classes:
            return Declared("classes", classes=classes)
        if any(base.__name__.endswith("Ranker") for base in type(self.model).__mro__):
            return Declared("scores", names=("ranking score",))
        return Declared("quantities" if kind == "regressor" else "prediction")

    @property
    def _method(self) -> str | None:
        """The name of the method that is explained, or None for a function."""
        methods: tuple[str, ...] = METHODS
        if not self._classes and hasattr(self.model, "decision_function"):
            # An outlier detector's predict only says on which side of a threshold its score is.
            methods = ("predict_proba", "decision_function")
        return self.method or next((name for name in methods if hasattr(self.model, name)), None)

    @property
    def _classes(self) -> tuple[Any, ...]:
        classes = getattr(self.model, "classes_", None)
        return () if classes is None else tuple(map(plain, classes))

    @property
    def _has_several_outputs(self) -> bool:
        """Whether it is a classifier that has classes for each of several outputs."""
        several = bool(self._classes) and np.ndim(self._classes[0]) > 0
        return several and self._method in ("predict", "predict_proba")


def _tags(estimator: Any) -> Any:
    """Return an estimator's tags, or None if it has none."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:
        return None


def _kind(estimator: Any) -> str | None:
    tags = _tags(estimator)
    return (tags and tags.estimator_type) or getattr(estimator, "_estimator_type", None)


def _for_each_output(call: Callable[[Any], Any], classes: tuple[Any, ...], rows: Any) -> Any:
    """Call a classifier of several outputs. With two classes each, they are separate labels.

    Otherwise each output is a head of its own.
    """
    result = call(rows)
    if not isinstance(result, list):
        if np.asarray(result).dtype.kind == "f" and call.__name__ == "predict_proba":
            return result
        pairs = zip(np.transpose(result), classes, strict=True)
        result = [(picked[:, None] == np.asarray(own)).astype(float) for picked, own in pairs]
    if all(len(own) == 2 for own in classes):
        return np.column_stack([each[:, 1] for each in result])
    return tuple(pd.DataFrame(each, columns=own) for each, own in zip(result, classes, strict=True))
