"""Time the answer for XGBoost, LightGBM and CatBoost beside LIME, and check that it is true.

python -m benchmarks.boosters [--only TABLE ...] [--rounds N]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from lime.lime_tabular import LimeTabularExplainer
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.shapley import sampled
from benchmarks.timing import answer, seconds
from sparx_widgets import Explainer

BOOSTERS = ("XGBoost", "LightGBM", "CatBoost")
_CHECKED = 2
"""How many cases of each model are compared with their true Shapley values."""
_PAIRS = 20_000
"""How many pairs of walks stand for those true values."""


def _large() -> problems.Table:
    X, y = make_classification(200_000, 100, n_informative=20, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def _fitted(booster: str, X: pd.DataFrame, y: Any, regression: bool) -> Any:
    """Train with the library's defaults, on categories that are not encoded."""
    kind = "Regressor" if regression else "Classifier"
    if booster == "XGBoost":
        return getattr(xgboost, f"XGB{kind}")(enable_categorical=True).fit(X, y)
    if booster == "LightGBM":
        return getattr(lightgbm, f"LGBM{kind}")(verbose=-1).fit(X, y)
    categories = list(X.select_dtypes("category"))
    model = getattr(catboost, f"CatBoost{kind}")(verbose=0, allow_writing_files=False)
    return model.fit(X, y, cat_features=categories)


def _codes(rows: pd.DataFrame) -> np.ndarray:
    coded = {name: rows[name].cat.codes for name in rows.select_dtypes("category")}
    return rows.assign(**coded).to_numpy(float)


def _on_codes(model: Any, like: pd.DataFrame, output: int | None, codes: np.ndarray) -> Any:
    """Call the model on rows of numbers, as LIME gives them."""
    rows = pd.DataFrame(codes, columns=like.columns)
    for name in like.select_dtypes("category"):
        rows[name] = pd.Categorical.from_codes(rows[name].astype(int), dtype=like[name].dtype)
    return model.predict(rows) if output is None else model.predict_proba(rows)[:, output]


def measure(name: str, booster: str, rounds: int) -> dict[str, float]:
    """Return LIME's time, ours as a multiple of it, and the error of our reasons."""
    X, y = _large() if name == "large" else problems.load(name, None)
    X, regression = X.dropna(), name in problems.REGRESSIONS
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    y = y[X.index] if regression else pd.factorize(y[X.index], sort=True)[0]
    data, cases, outcomes, _ = train_test_split(X, y, test_size=0.3, random_state=0)
    model, codes = _fitted(booster, data, outcomes, regression), _codes(data)
    levels = [X.columns.get_loc(column) for column in X.select_dtypes("category")]
    lime = LimeTabularExplainer(codes, "regression", categorical_features=levels, random_state=0)
    ours, own = Explainer(model, data), _codes(cases)
    for target in [None] if regression else model.classes_:
        # The rules of each class are searched for once.
        ours.explain(cases.iloc[-1], target=target).rules()
    predict = partial(_on_codes, model, data, None if regression else 1)
    jobs: list[Callable[[int], object]] = [
        lambda row: lime.explain_instance(own[row], predict),
        lambda row: answer(ours, cases.iloc[row]),
    ]
    turns = [[seconds(partial(job, row)) for job in jobs] for row in range(rounds + 1)]
    theirs, taken = np.transpose(turns[1:])
    errors = []
    for row in range(_CHECKED):
        explanation = ours.explain(cases.iloc[row])
        output = None if regression else int(explanation.target)
        true = sampled(partial(_on_codes, model, data, output), own[[row]], codes, _PAIRS, 0)[0]
        errors.append(np.linalg.norm(explanation.to_shap().values - true) / np.linalg.norm(true))
    ratio = np.median(taken / theirs)
    return {"rows": len(data), "columns": X.shape[1], "ratio": ratio, "error": np.max(errors)}


def _cell(ratio: float, error: float) -> str:
    return f"{ratio:.2g}×, {error:.1%}"


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each table, and the median and the worst of those."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[*problems.UNSEEN, "large"], metavar="TABLE")
    parser.add_argument("--rounds", type=int, default=7, help="how many new rows are timed")
    options = parser.parse_args(arguments)
    with warnings.catch_warnings(action="ignore"):
        found = pd.DataFrame(
            {"table": name, "booster": booster, **measure(name, booster, options.rounds)}
            for name in options.only
            for booster in BOOSTERS
        )
    rows = [
        {"Table": f"{name}, {size:,} × {width}"}
        | {each.booster: _cell(each.ratio, each.error) for each in own.itertuples()}
        for (name, size, width), own in found.groupby(["table", "rows", "columns"], sort=False)
    ]
    for title, how in (("median", "median"), ("worst", "max")):
        overall = found.groupby("booster")[["ratio", "error"]].agg(how)
        rows.append({"Table": title} | {name: _cell(*overall.loc[name]) for name in BOOSTERS})
    print_table(f"Our time ÷ LIME's, and our error ({problems.hardware()})", rows)


if __name__ == "__main__":
    main()
