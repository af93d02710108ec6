"""What the ``fit`` of a statsmodels model returns."""

import inspect
import re
from typing import Any

import pandas as pd

from sparx_widgets.errors import ModelError
from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo
from sparx_widgets.models.meaning import Declared

_CLASSIFIERS = {"BinaryModel", "MultinomialModel", "OrderedModel"}


class Results(Estimator):
    """Calls ``predict``, which reads a formula's columns by name and any others by position."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        if not hasattr(model, "params"):
            name = type(model).__name__
            raise ModelError(f"The {name} is not fitted. Pass what its fit method returns.")
        if next(iter(inspect.signature(model.predict).parameters), "") != "exog":
            raise ModelError(
                f"The predict of this {type(model.model).__name__} takes more than rows. Pass a "
                "function that calls it and returns one number for each row."
            )
        # The results hold all the training rows, and a formula cannot always be copied.
        memo[id(model.model)] = model.model
        super().__init__(model, method, memo)

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "predict")

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        data = model.model.data
        if isinstance(formula := getattr(model.model, "formula", None), str):
            return _of_formula(formula.partition("~")[2], data.frame)
        if isinstance(data.orig_exog, pd.DataFrame):
            names = tuple(data.orig_exog.columns)
            # An intercept is a column that is always 1.
            constant = {at: (1.0,) for at, name in enumerate(names) if name == "const"}
            return KnownColumns(len(names), names, categories=constant, takes_sparse=False)
        return KnownColumns(None if data.exog is None else data.exog.shape[1], takes_sparse=False)

    def declared(self, head: str) -> Declared:
        model = self.model.model
        kinds = {kind.__name__ for kind in type(model).__mro__}
        binomial = type(getattr(model, "family", None)).__name__ == "Binomial"
        if not (binomial or kinds & _CLASSIFIERS):
            return Declared("quantities")
        return Declared("probabilities", classes=_classes(model))


def _of_formula(terms: str, table: Any) -> KnownColumns:
    """Return the columns of a table that the right side of a formula names."""
    names = [name for name in table if re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", terms)]
    categories = {}
    for position, name in enumerate(names):
        column = pd.Series(table[name])
        declared = re.search(rf"C\(\s*(Q\(.|`)?{re.escape(str(name))}(?!\w)", terms)
        if declared or column.dtype.kind == "O":
            categories[position] = tuple(column.dropna().unique())
    return KnownColumns(
        len(names), tuple(names), categories=categories, needs_names=True, takes_polars=False
    )


def _classes(model: Any) -> tuple[Any, ...] | None:
    """Return the classes in the order of the probabilities, if the model has kept them."""
    if hasattr(model, "_ynames_map"):
        return tuple(map(_label, model._ynames_map.values()))
    if hasattr(model, "labels"):
        return tuple(model.labels)
    outcomes = model.endog_names if hasattr(model, "formula") else None
    if isinstance(outcomes, list) and all(name.endswith("]") for name in outcomes):
        # A formula gives two classes a column each, and the model predicts the first of them.
        return tuple(_label(name) for name in reversed(outcomes))
    return None


def _label(name: str) -> Any:
    """Return the class behind a name such as "1" or "outcome[yes]"."""
    level = name.partition("[")[2].removesuffix("]") or name
    if re.fullmatch(r"-?\d+(\.0)?", level):
        return int(float(level))
    return {"False": False, "True": True}.get(level, level)


ADAPTERS = (Results,)
