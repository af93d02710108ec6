"""LightGBM's estimators, and its native ``Booster``."""

from dataclasses import replace
from functools import partial
from typing import Any

import lightgbm
import pandas as pd

from sparx_widgets.errors import ModelError
from sparx_widgets.models.adapters.base import KnownColumns, needs_types
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared

Levels = dict[int, tuple[Any, ...]]
"""The levels of some columns, by position."""
_CLASSIFIERS = ("binary", "multiclass", "cross_entropy")
_SEPARATE = "multiclassova"
_RANKERS = ("lambdarank", "rank_xendcg")


class LightGBMEstimator(Estimator):
    """An ``LGBMClassifier`` or one of its siblings."""

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, lightgbm.LGBMModel)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model.booster_) if model.__sklearn_is_fitted__() else KnownColumns()

    def declared(self, head: str) -> Declared:
        own = super().declared(head)
        separate = own.gives == "probabilities" and _objective(self.model.booster_) == _SEPARATE
        return replace(own, gives="one against all") if separate else own


class LightGBMBooster(Estimator):
    """What ``lightgbm.train`` returns. Its objective says what it predicts."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        if isinstance(model, lightgbm.CVBooster):
            raise ModelError(
                "A CVBooster is a model for each fold. Pass one of its boosters, or a function "
                "that averages their predictions."
            )
        super().__init__(model, method, memo)
        # A copy forgets where early stopping ended, and would predict with all of its trees.
        self.model.best_iteration = model.best_iteration

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, lightgbm.Booster | lightgbm.CVBooster)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model)

    def declared(self, head: str) -> Declared:
        objective = _objective(self.model)
        if objective == _SEPARATE:
            return Declared("one against all")
        if objective in _CLASSIFIERS:
            return Declared("probabilities")
        if objective in _RANKERS:
            return Declared("scores", names=("ranking score",))
        return Declared("prediction" if objective == "custom" else "quantities")


def _objective(booster: Any) -> str:
    return str(booster.dump_model(num_iteration=1).get("objective", "custom").split()[0])


def _columns(booster: Any) -> KnownColumns:
    names = booster.feature_name()
    unnamed = names == [f"Column_{at}" for at in range(len(names))]
    known = KnownColumns(len(names), None if unnamed else tuple(names), _respelt)
    by_name = booster.dump_model(num_iteration=1)["feature_infos"]
    infos = {at: by_name[name] for at, name in enumerate(names) if name in by_name}
    # The code −1 stands for a missing value.
    codes = {at: tuple(sorted({*own["values"]} - {-1})) for at, own in infos.items()}
    codes = {at: own for at, own in codes.items() if own}
    if not (from_pandas := booster.pandas_categorical):
        return replace(known, categories=codes)
    levels = _paired(codes, from_pandas)
    # An ordered category is trained on as the numbers from 0, and so looks like this.
    counts = {own["max_value"] + 1 for at, own in infos.items() if at not in codes}
    certain = {
        at: own
        for at, own in levels.items()
        if len(own) not in counts or own == tuple(range(len(own)))
    }
    prepare = partial(_as_categories, certain, len(from_pandas))
    return replace(known, categories=codes | levels, takes_polars=False, prepare=prepare)


def _paired(codes: Levels, from_pandas: list[list[Any]]) -> Levels:
    """Give each categorical feature its levels, if there is a list that fits each in turn.

    A booster lists the levels of pandas' categories, but not which columns those were.
    """
    pairs = list(zip(codes, from_pandas, strict=False))
    fit = len(codes) == len(from_pandas) and all(max(codes[at]) < len(own) for at, own in pairs)
    return {at: tuple(own) for at, own in pairs} if fit else {}


def _respelt(name: str) -> str:
    return name.replace(" ", "_")


def _as_categories(levels: Levels, count: int, frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame the ``count`` categorical columns that it had in training.

    Columns of text must be among them. LightGBM puts their levels in its own order.
    """
    types = list(frame.dtypes)
    chosen = {at for at, dtype in enumerate(types) if dtype.kind == "O"}
    if len(chosen) < count:
        chosen |= levels.keys()
    if len(chosen) < count:
        raise needs_types("LightGBM has not kept which of its columns of numbers were categories")
    for position in chosen:
        if not isinstance(types[position], pd.CategoricalDtype):
            frame.isetitem(position, frame.iloc[:, position].astype("category"))
    return frame


ADAPTERS = (LightGBMEstimator, LightGBMBooster)
