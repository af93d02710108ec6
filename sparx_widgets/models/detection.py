"""Find the adapter of a model. Only the module for its own library is imported."""

import importlib
from dataclasses import replace
from typing import Any

from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import is_sklearn
from sparx_widgets.models.adapters.base import Adapter, KnownColumns
from sparx_widgets.models.adapters.estimators import Estimator, columns_of_step
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.wrappers import unwrap

LIBRARIES = (
    "catboost",
    "keras",
    "lightgbm",
    "onnxruntime",
    "pyod",
    "sklearn",
    "skorch",
    "sksurv",
    "statsmodels",
    "torch",
    "xgboost",
)
"""The packages that have a module in ``adapters``, which lists its ``ADAPTERS``."""
_ENSEMBLES = (
    "VotingClassifier",
    "VotingRegressor",
    "StackingClassifier",
    "StackingRegressor",
    "MultiOutputClassifier",
    "MultiOutputRegressor",
    "OneVsRestClassifier",
)
"""The estimators that hand their rows to each of their members unchanged."""


def adapter_for(model: Any, method: str | None = None) -> type[Adapter]:
    """Return the adapter of a model, or of one ``method`` of it, which is then only called."""
    for kind in type(model).__mro__:
        if (package := kind.__module__.partition(".")[0]) in LIBRARIES:
            for adapter in importlib.import_module(f"{__package__}.adapters.{package}").ADAPTERS:
                if adapter.accepts(model) and not (method and issubclass(adapter, NetworkAdapter)):
                    return adapter
    if Estimator.accepts(model):
        return Estimator
    if is_sklearn(model, "LocalOutlierFactor"):
        raise ModelError("This LocalOutlierFactor cannot score new rows. Fit it with novelty=True.")
    name = f"{model.__name__} (a class)" if isinstance(model, type) else type(model).__name__
    raise ModelError(
        f"Cannot explain a {name}, since it predicts nothing. Pass a fitted model, or a function "
        "from rows to predictions."
    )


def columns_of(model: Any) -> KnownColumns:
    """Return what a model knows of its columns. An ensemble knows what its members do."""
    parts = unwrap(model)
    if parts.steps:
        return columns_of_step(parts.steps[0][1])
    known = adapter_for(parts.core).columns(parts.core)
    for member in map(columns_of, _members(parts.core)):
        # An ensemble repeats the names of a member, which may have respelt them.
        if member.names and (known.names is None or member.respelt is not str):
            known = replace(known, names=member.names, width=member.width, respelt=member.respelt)
        known = replace(
            known,
            categories={**member.categories, **known.categories},
            takes_polars=known.takes_polars and member.takes_polars,
            prepare=known.prepare or member.prepare,
        )
    return known


def _members(model: Any) -> list[Any]:
    if is_sklearn(model, "CalibratedClassifierCV"):
        return [model.calibrated_classifiers_[0].estimator]
    members = getattr(model, "estimators_", []) if is_sklearn(model, *_ENSEMBLES) else []
    # The members of an ensemble for several outputs are all alike, so one of each kind will do.
    return list({type(each): each for each in members if not isinstance(each, str)}.values())
