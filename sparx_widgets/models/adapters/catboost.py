"""CatBoost's estimators, and the plain ``CatBoost`` that ``catboost.train`` returns."""

from dataclasses import replace
from functools import partial
from typing import Any

import catboost
import pandas as pd

from sparx_widgets.errors import ModelError
from sparx_widgets.models.adapters.base import Calls, KnownColumns
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared

_SEPARATE_LABELS = ("MultiLogloss", "MultiCrossEntropy")
_CLASSIFIERS = ("Logloss", "CrossEntropy", "MultiClass", "Focal", *_SEPARATE_LABELS)
_RANKERS = ("PairLogit", "YetiRank", "Query", "Stochastic", "LambdaMart", "GroupQuantile")
_SURVIVAL = ("Cox", "SurvivalAft")


class CatBoost(Estimator):
    """Any CatBoost model. Its loss says what it predicts."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        if not model.is_fitted():
            name = type(model).__name__
            raise ModelError(f"The {name} is not fitted. Call its fit method first.")
        super().__init__(model, method, memo)
        self._loss = str(model.get_all_params().get("loss_function"))
        # A plain CatBoost has no predict_proba, and by default its predict gives raw scores.
        self._plain = self._loss.startswith(_CLASSIFIERS) and not hasattr(model, "predict_proba")

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, catboost.CatBoost)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        names, positions = model.feature_names_, model.get_cat_feature_indices()
        unnamed = names == list(map(str, range(len(names))))
        return KnownColumns(
            len(names),
            None if unnamed else tuple(names),
            # A model keeps only hashes of its levels.
            categories=dict.fromkeys(positions, ()),
            takes_polars=False,
            prepare=partial(_with_whole_codes, positions),
        )

    def calls(self, whole: Any) -> Calls:
        if not self._plain or self.method:
            return super().calls(whole)
        return Calls(
            partial(self.model.predict, prediction_type="Probability"),
            partial(self.model.predict, prediction_type="Class"),
            core_only=True,
        )

    def declared(self, head: str) -> Declared:
        if self._loss.startswith(_RANKERS):
            return Declared("scores", names=("ranking score",))
        if self._loss.startswith(_SURVIVAL):
            return Declared("scores", names=("survival score",))
        if not self._loss.startswith(_CLASSIFIERS):
            return super().declared(head)
        own = super().declared(head)
        if self._plain:
            own = replace(own, gives="scores" if self.method else "probabilities")
        return replace(own, threshold=self.model.get_probability_threshold())


def _with_whole_codes(positions: list[int], frame: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a category such as 20.0, which a row of numbers makes of the code 20."""
    for position in positions:
        column = frame.iloc[:, position]
        if column.dtype.kind == "f" and (column % 1 == 0).all():
            frame.isetitem(position, column.astype(int))
    return frame


ADAPTERS = (CatBoost,)
