"""Other estimators of a case's reasons, each at many settings.

A peer is a list of series. A series is a list of settings, from the least work to the most, and a
setting is a function from a coded case to its effects.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shap
from lime.lime_tabular import LimeTabularExplainer

from benchmarks.shapley import Coded, Predict
from sparx_widgets.errors import require

Setting = Callable[[np.ndarray], np.ndarray]
Peer = list[list[Setting]]

_BACKGROUND_ROWS = (10, 30, 100, 300, 1000)
_COALITIONS_PER_COLUMN = (3, 6, 12, 25, 50, 100)
_LIME_SAMPLES = (500, 1000, 2500, 5000, 10_000, 25_000, 60_000)


def _budgets(columns: int) -> list[int]:
    """Return ever larger numbers of coalitions, up to all that there are."""
    return sorted({min(each * columns, 2**columns) for each in _COALITIONS_PER_COLUMN})


def kernel_shap(predict: Predict, data: np.ndarray) -> Peer:
    """Return SHAP's KernelSHAP, without the feature selection that would set some effects to 0."""
    peer: Peer = []
    for rows in _BACKGROUND_ROWS:
        explainer = shap.KernelExplainer(predict, shap.sample(data, rows, random_state=0))
        values = partial(explainer.shap_values, l1_reg=False, silent=True)
        peer.append([partial(values, nsamples=budget) for budget in _budgets(data.shape[1])])
    return peer


def lime(predict: Predict, data: np.ndarray, coded: Coded) -> Peer:
    """Return LIME. A weight is the effect of the case's bin or level."""
    categories, middle = [coded.columns.index(name) for name in coded.levels], np.nanmean(data, 0)
    explainer = LimeTabularExplainer(
        np.where(np.isnan(data), middle, data),
        "regression",
        categorical_features=categories,
        feature_selection="none",
        random_state=0,
    )

    def weights(samples: int, x: np.ndarray) -> np.ndarray:
        found = explainer.explain_instance(
            np.where(np.isnan(x), middle, x), predict, num_samples=samples
        )
        return np.array([weight for _, weight in sorted(found.local_exp[1])])

    return [[partial(weights, samples) for samples in _LIME_SAMPLES]]


def from_shapiq(predict: Predict, data: np.ndarray) -> dict[str, Peer]:
    """Return three of the newest estimators in shapiq 1.8, by name, each with its defaults."""
    shapiq, columns = require("shapiq", "This comparison"), data.shape[1]
    estimators = {
        "Leverage SHAP": shapiq.approximator.LeverageSHAP(columns, random_state=0),
        "Regression MSR": shapiq.approximator.RegressionMSR(columns, "SV", random_state=0),
        "OddSHAP": shapiq.approximator.OddSHAP(columns, random_state=0),
    }
    games = [
        shapiq.MarginalImputer(predict, data, sample_size=min(rows, len(data)), random_state=0)
        for rows in _BACKGROUND_ROWS
    ]

    def values(estimator: Any, game: Any, budget: int, x: np.ndarray) -> np.ndarray:
        return estimator.approximate(budget, game.fit(x)).get_n_order_values(1)

    return {
        name: [
            [partial(values, estimator, game, budget) for budget in _budgets(columns)]
            for game in games
        ]
        for name, estimator in estimators.items()
    }
