"""scikit-survival's models."""

from typing import Any

from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.meaning import Declared


class SurvivalModel(Estimator):
    """Its ``predict`` gives a risk score, or for a few models a time."""

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "predict")

    def declared(self, head: str) -> Declared:
        risk = getattr(self.model, "_predict_risk_score", True)
        return Declared("scores", names=("risk score" if risk else "survival time",))


ADAPTERS = (SurvivalModel,)
