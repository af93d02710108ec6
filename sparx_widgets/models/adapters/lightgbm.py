"""LightGBM's estimators, and its native ``Booster``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import lightgbm
import pandas as pd

from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared

_CLASSIFIERS = ("binary", "multiclass", "multiclassova", "cross_entropy")
_RANKERS = ("lambdarank", "rank_xendcg")


class LightGBMEstimator(Estimator):
    """An ``LGBMClassifier`` or one of its siblings."""

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, lightgbm.LGBMModel)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model.booster_) if model.__sklearn_is_fitted__() else KnownColumns()


class LightGBMBooster(Estimator):
    """What ``lightgbm.train`` returns. Its objective says what it predicts."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        super().__init__(model, method, memo)
        # A copy forgets where early stopping ended, and would predict with all of its trees.
        self.model.best_iteration = model.best_iteration

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, lightgbm.Booster)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        return _columns(model)

    def declared(self, head: str) -> Declared:
        objective = self.model.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        if objective in _CLASSIFIERS:
            return Declared("probabilities")
        if objective in _RANKERS:
            return Declared("scores", names=("ranking score",))
        return Declared("prediction" if objective == "custom" else "quantities")


def _columns(booster: Any) -> KnownColumns:
    names = booster.feature_name()
    unnamed = names == [f"Column_{at}" for at in range(len(names))]
    unnamed = unnamed or names == list(map(str, range(len(names))))
    known = KnownColumns(len(names), None if unnamed else tuple(names), _respelt)
    infos = booster.dump_model(num_iteration=1)["feature_infos"]
    codes = {at: infos.get(name, {}).get("values") for at, name in enumerate(names)}
    # The code −1 stands for a missing value.
    categories = {at: tuple(sorted({*own} - {-1})) for at, own in codes.items() if own}
    if not (from_pandas := booster.pandas_categorical):
        return replace(known, categories=categories)
    # The booster lists the levels of pandas' categories, but not which columns those were.
    if len(from_pandas) == len(categories):
        categories = dict(zip(categories, map(tuple, from_pandas), strict=True))
    prepare = partial(_as_categories, categories, len(from_pandas))
    return replace(known, categories=categories, takes_polars=False, prepare=prepare)


def _respelt(name: str) -> str:
    return name.replace(" ", "_")


def _as_categories(
    categories: Mapping[int, tuple[Any, ...]], count: int, frame: pd.DataFrame
) -> pd.DataFrame:
    """Give a frame the ``count`` categorical columns that it had in training.

    Columns of text must be among them. LightGBM puts their levels in its own order.
    """
    types = list(frame.dtypes)
    chosen = [at for at, dtype in enumerate(types) if dtype.kind == "O"]
    if len(chosen) < count:
        chosen = list({*chosen, *categories})
    for position in chosen:
        if not isinstance(types[position], pd.CategoricalDtype):
            frame.isetitem(position, frame.iloc[:, position].astype("category"))
    return frame


ADAPTERS = (LightGBMEstimator, LightGBMBooster)
