"""A small table of customers, and a model of each library that has learned it."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

CAT = {"iterations": 15, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
LGB = {"n_estimators": 12, "num_leaves": 6, "verbose": -1, "n_jobs": 1, "min_child_samples": 8}
XGB = {"n_estimators": 8, "max_depth": 3, "n_jobs": 1, "enable_categorical": True}
CITIES = ["west", "south", "north"]
"""Not in alphabetical order, so that their codes differ from those that pandas would give."""

_rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": _rng.integers(18, 80, 240),
        "net income": _rng.normal(50, 15, 240).round(1),
        "city": pd.Categorical(_rng.choice(CITIES, 240), CITIES),
        "visits": _rng.poisson(1, 240),
    }
)
NUMBERS = X.drop(columns="city")
SCORE = (X.age - 45) / 15 + (X["net income"] - 50) / 12 + 2 * (X.city == "south") - X.visits
OUTCOMES = {
    "two classes": (SCORE > 0).astype(int),
    "three classes": pd.qcut(SCORE, 3, labels=False),
    "quantity": 100 * SCORE + 500,
}


def categories_of(rows):
    return [name for name in getattr(rows, "columns", []) if name == "city"]


def xgboost_estimator(rows, y, task):
    kind = xgboost.XGBRegressor if task == "quantity" else xgboost.XGBClassifier
    return kind(**XGB).fit(rows, y)


def lightgbm_estimator(rows, y, task):
    kind = lightgbm.LGBMRegressor if task == "quantity" else lightgbm.LGBMClassifier
    return kind(**LGB).fit(rows, y)


def catboost_estimator(rows, y, task):
    kind = catboost.CatBoostRegressor if task == "quantity" else catboost.CatBoostClassifier
    return kind(cat_features=categories_of(rows), **CAT).fit(rows, y)


def xgboost_booster(rows, y, task):
    objectives = {"two classes": "binary:logistic", "three classes": "multi:softprob"}
    settings = {"objective": objectives.get(task, "reg:squarederror"), "max_depth": 3, "nthread": 1}
    settings |= {"num_class": 3} if task == "three classes" else {}
    return xgboost.train(settings, xgboost.DMatrix(rows, y, enable_categorical=True), 8)


def lightgbm_booster(rows, y, task):
    objectives = {"two classes": "binary", "three classes": "multiclass"}
    settings = LGB | {"objective": objectives.get(task, "regression")}
    settings |= {"num_class": 3} if task == "three classes" else {}
    return lightgbm.train(settings, lightgbm.Dataset(rows, y))


def catboost_booster(rows, y, task):
    loss = {"two classes": "Logloss", "three classes": "MultiClass"}.get(task, "RMSE")
    pool = catboost.Pool(rows, y, cat_features=categories_of(rows))
    return catboost.train(pool, CAT | {"loss_function": loss})


BOOSTERS = [
    *(xgboost_estimator, lightgbm_estimator, catboost_estimator),
    *(xgboost_booster, lightgbm_booster, catboost_booster),
]


def own_outputs(model, rows, task):
    """Return what the model's owner would get for some rows: each class's chance, or the value."""
    if isinstance(model, xgboost.Booster):
        outputs = model.predict(xgboost.DMatrix(rows, enable_categorical=True))
    elif type(model) is catboost.CatBoost and task != "quantity":
        outputs = model.predict(rows, prediction_type="Probability")
    elif hasattr(model, "predict_proba") and task != "quantity":
        outputs = model.predict_proba(rows)
    else:
        outputs = model.predict(rows)
    outputs = np.asarray(outputs, float).reshape(rows.shape[0], -1)
    one_chance = task != "quantity" and outputs.shape[1] == 1
    return np.hstack([1 - outputs, outputs]) if one_chance else outputs
