"""PyOD's outlier detectors."""

from typing import Any

from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.outputs import Cutoff
from sparx_widgets.models.wrappers import fitted

_CLASSES = (0, 1)
_NAMES = ("normal", "outlier")


class Detector(Estimator):
    """Explains a detector's score. Its ``predict_proba`` rescales that, and decides nothing."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        self._cutoff = Cutoff(float(fitted(model, "threshold_")), above=True)
        super().__init__(model, method, memo)

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "decision_function")

    def declared(self, head: str) -> Declared:
        if self._method == "decision_function":
            return Declared("scores", names=("outlier score",), cutoff=self._cutoff)
        if self._method == "predict":
            return Declared("classes", "classification", _CLASSES, _NAMES)
        return Declared("probabilities", "classification", _CLASSES, _NAMES)

    @property
    def _method(self) -> str:
        return self.method or "decision_function"


ADAPTERS = (Detector,)
