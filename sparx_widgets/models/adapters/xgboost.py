"""XGBoost's estimators, and its native ``Booster``."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd
import xgboost

from sparx_widgets.models.adapters.base import Calls, KnownColumns, needs_types
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.meaning import Declared


class XGBoostEstimator(Estimator):
    """An ``XGBClassifier`` or one of its siblings."""

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, xgboost.XGBModel)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model.get_booster()) if model.__sklearn_is_fitted__() else KnownColumns()

    def calls(self, whole: Any) -> Calls:
        if not self._gives_margins:
            return super().calls(whole)
        margins = partial(self.model.predict, output_margin=True)
        return Calls(margins, self.model.predict, core_only=True)

    def declared(self, head: str) -> Declared:
        if self._gives_margins or str(self.model.objective).startswith("survival:"):
            return _declared(self.model.objective, 0)
        return super().declared(head)

    @property
    def _gives_margins(self) -> bool:
        """Whether its ``predict_proba`` has no probabilities, but the margin and 1 less that."""
        return self.model.objective == "binary:logitraw" and self._method == "predict_proba"


class XGBoostBooster(Estimator):
    """What ``xgboost.train`` returns. Its objective says what it predicts."""

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, xgboost.Booster)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model)

    def calls(self, whole: Any) -> Calls:
        return Calls(partial(_predict, self.model), core_only=True)

    def declared(self, head: str) -> Declared:
        learner = json.loads(self.model.save_config())["learner"]
        classes = int(learner["learner_model_param"]["num_class"])
        return _declared(learner["objective"]["name"], classes)


def _declared(objective: str, classes: int) -> Declared:
    if objective in ("binary:logistic", "multi:softprob"):
        return Declared("probabilities")
    if objective in ("binary:hinge", "multi:softmax"):
        return Declared("classes", classes=tuple(range(max(classes, 2))))
    if objective == "binary:logitraw":
        return Declared("scores", names=("log-odds",))
    if objective.startswith("rank:"):
        return Declared("scores", names=("ranking score",))
    if objective.startswith("survival:"):
        name = "hazard ratio" if objective == "survival:cox" else "survival time"
        return Declared("scores", names=(name,))
    return Declared("quantities")


def _predict(booster: Any, rows: Any) -> Any:
    # A booster that has names refuses an array without them.
    names = None if hasattr(rows, "columns") else booster.feature_names
    return booster.predict(xgboost.DMatrix(rows, feature_names=names, enable_categorical=True))


def _columns(booster: Any) -> KnownColumns:
    width, names = booster.num_features(), booster.feature_names
    known = KnownColumns(width, None if names is None else tuple(names))
    positions = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not positions:
        return known
    # From version 3.1 on, a model keeps the levels of its categories beside its trees.
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    encodings = saved.get("gbtree", saved)["model"].get("cats", {}).get("enc")
    categories = {at: _levels(encodings[at]) if encodings else () for at in positions}
    return replace(known, categories=categories, prepare=partial(_as_categories, categories))


def _levels(encoding: Mapping[str, Any]) -> tuple[Any, ...]:
    if "offsets" not in encoding:
        return tuple(encoding["values"])
    text, ends = bytes(each % 256 for each in encoding["values"]), encoding["offsets"]
    # XGBoost counts characters but keeps bytes, so levels with other letters than ASCII are cut.
    return tuple(text[a:b].decode() for a, b in pairwise(ends)) if text.isascii() else ()


def _as_categories(categories: Mapping[int, tuple[Any, ...]], frame: pd.DataFrame) -> pd.DataFrame:
    for position, levels in categories.items():
        column = frame.iloc[:, position]
        if isinstance(column.dtype, pd.CategoricalDtype):
            continue
        if levels:
            frame.isetitem(position, pd.Categorical(column.where(column.isin(levels)), levels))
        elif column.dtype.kind == "O":
            raise needs_types(f"XGBoost has not kept the levels of {column.name!r}")
    return frame


ADAPTERS = (XGBoostEstimator, XGBoostBooster)
