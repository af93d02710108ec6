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
        if model.get_embedding_feature_indices():
            raise ModelError(
                "The model takes lists of numbers as embedding features. Give each number its own "
                "column, and pass a function that joins those into lists and calls the model."
            )
        super().__init__(model, method, memo)
        # A sum of models, or one from another format, has no parameters.
        trained = "params" in model.get_metadata()
        self._loss = str(model.get_all_params().get("loss_function")) if trained else ""
        # A plain CatBoost has no predict_proba, and by default its predict gives raw scores.
        self._plain = self._loss.startswith(_CLASSIFIERS) and not hasattr(model, "predict_proba")

    @staticmethod
    def accepts(model: Any) -> bool:
        return isinstance(model, catboost.CatBoost)

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        names, positions = model.feature_names_, model.get_cat_feature_indices()
        return KnownColumns(
            len(names),
            tuple(names),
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
        own = super().declared(head)
        if not self._loss and self._method == "predict":
            return Declared("prediction")
        if not self._loss.startswith(_CLASSIFIERS):
            return own
        if self._plain:
            own = replace(own, gives="scores" if self.method else "probabilities")
        if own.gives == "probabilities" and self._loss.startswith("MultiClassOneVsAll"):
            return replace(own, gives="one against all")
        if self._plain:
            return own
        return replace(own, threshold=self.model.get_probability_threshold())


def _with_whole_codes(positions: list[int], frame: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a category such as 20.0, which a row of numbers makes of the code 20."""
    for position in positions:
        column = frame.iloc[:, position]
        if column.dtype.kind == "f" and (column % 1 == 0).all():
            frame.isetitem(position, column.astype(int))
    return frame


ADAPTERS = (CatBoost,)
