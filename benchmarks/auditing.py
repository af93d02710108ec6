"""Plant weak spots in the outcomes of real tables, and look for them beside Sliceline.

python -m benchmarks.auditing [TABLE ...] [--seeds FIRST END]
"""

import argparse
import warnings
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lime.lime_tabular import LimeTabularExplainer
from scipy import special
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.shapley import Coded
from benchmarks.timing import median_times
from sparx_widgets import Explainer
from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import require
from sparx_widgets.progress import without_bars

_TABLES = ("attrition", "cells", "churn", "credit", "mortgages")
_ROWS = 3000
_PEER_TRIALS = 10
"""Sliceline is run on so many trials of each table."""
_SHIFT = 1.5
_OVERLAP = 0.7
"""A spot is found if this share of the rows in it or in a reported one are in both."""


def _model(name: str) -> tuple[Any, pd.DataFrame]:
    """Return a calibrated model. A network that is sure of every row would hide any shift."""
    X, y = problems.load(name, None)
    encode = clone(problems.train(name, (64, 32), 0, None).model[0])
    return make_pipeline(encode, LogisticRegression(max_iter=1000)).fit(X, y), X


def _planted(X: pd.DataFrame, rng: np.random.Generator) -> Mask:
    """Return the rows that meet two random conditions, which are about a tenth of all."""
    while True:
        met = []
        for name in rng.choice(X.columns, 2, replace=False):
            column = X[name]
            if column.dtype.kind not in "if" or column.nunique() < 3:
                met.append(column == rng.choice(column.dropna().unique()))
            elif rng.random() < 0.5:
                met.append(column <= column.quantile(rng.uniform(0.2, 0.6)))
            else:
                met.append(column >= column.quantile(rng.uniform(0.4, 0.8)))
        rows = np.asarray(met[0] & met[1])
        if 0.09 <= rows.mean() <= 0.11:
            return rows


def _meeting(X: pd.DataFrame, when: dict[str, Any]) -> Mask:
    rows = np.ones(len(X), bool)
    for name, values in when.items():
        if isinstance(values, tuple):
            low, high = (-np.inf if values[0] is None else values[0]), values[1]
            rows &= np.asarray(X[name].between(low, np.inf if high is None else high))
        else:
            rows &= np.asarray(X[name].isna() if values == [None] else X[name].isin(values))
    return rows


def _sliceline(X: pd.DataFrame, chances: Array, happened: Mask) -> list[Mask]:
    """Return its five best slices of the log loss. Its depth is that of the planted spots."""
    # It takes levels, so numbers are cut in three.
    levels = np.column_stack(
        [
            pd.factorize(
                pd.qcut(c, 3, duplicates="drop") if c.nunique() > 12 and c.dtype.kind in "if" else c
            )[0]
            for _, c in X.items()
        ]
    )
    finder = require("sliceline", "This benchmark").Slicefinder(
        alpha=0.95, k=5, max_l=2, min_sup=30, verbose=False
    )
    finder.fit(levels, -np.log(np.where(happened, chances, 1 - chances)))
    return list(np.asarray(finder.transform(levels), bool).T) if len(finder.top_slices_) else []


def _overlap(found: list[Mask], planted: Mask) -> float:
    return max(((rows & planted).sum() / (rows | planted).sum() for rows in found), default=0.0)


def _trials(name: str, seeds: range, peer: bool) -> list[dict[str, Any]]:
    found = []
    with without_bars(), warnings.catch_warnings(action="ignore"):
        model, table = _model(name)
        explainer = Explainer(model, table)
        for seed in seeds:
            rng = np.random.default_rng(seed)
            X = table.sample(_ROWS, replace=len(table) < _ROWS, random_state=seed)
            chances, planted = model.predict_proba(X)[:, 1], _planted(X, rng)
            shifted = special.expit(
                special.logit(chances) + rng.choice([-_SHIFT, _SHIFT]) * planted
            )
            happened, control = (rng.random(_ROWS) < each for each in (shifted, chances))
            start = perf_counter()
            spots = explainer.audit(X, model.classes_[happened * 1]).weak_spots()
            ours = perf_counter() - start
            overlap = _overlap([_meeting(X, when) for when in spots["when"]], planted)
            trial = {
                "table": name,
                # What a test would see that was told the subgroup, in standard errors.
                "signal": np.sqrt(
                    2 * special.rel_entr([shifted, 1 - shifted], [chances, 1 - chances]).sum()
                ),
                "found": overlap >= _OVERLAP,
                "half found": overlap >= 0.5,
                "controls": len(explainer.audit(X, model.classes_[control * 1]).weak_spots()) > 0,
            }
            if peer and seed < seeds.start + _PEER_TRIALS:
                start = perf_counter()
                slices = _sliceline(X, chances, happened)
                trial["time ÷ Sliceline"] = ours / (perf_counter() - start)
                trial["Sliceline found"] = _overlap(slices, planted) >= _OVERLAP
                trial["Sliceline half found"] = _overlap(slices, planted) >= 0.5
            found.append(trial)
    return found


def _speed(name: str) -> dict[str, Any]:
    """Time the search with a network's real outcomes, beyond the pass of the model."""
    problem, y = problems.train(name, (64, 32), 0, None), problems.load(name, None)[1]
    explainer, coded = Explainer(problem.model, problem.train), Coded(problem.train.dropna())
    codes, levels = coded.codes(problem.train.dropna()), map(coded.columns.index, coded.levels)
    peer = LimeTabularExplainer(codes, "regression", categorical_features=list(levels))
    predict = coded.predictor(problem.model, None if name in problems.REGRESSIONS else 1)
    lime = median_times({"LIME": lambda: peer.explain_instance(codes[0], predict)})["LIME"]
    times = {}
    for count in (10_000, 1_000_000):
        rows = problem.test.sample(count, replace=True, random_state=0)
        labels, start = y[rows.index].to_numpy(), perf_counter()
        explainer.audit(rows, labels).summary()
        middle = perf_counter()
        for first in range(0, count, 20_000):
            problem.model.predict(rows[first : first + 20_000])
        times[count] = (middle - start) - (perf_counter() - middle)
    return {
        "table": name,
        "10,000 rows ÷ LIME": times[10_000] / lime,
        "a million ÷ 10,000": times[1_000_000] / times[10_000],
    }


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=_TABLES)
    parser.add_argument("--seeds", nargs=2, type=int, default=(200, 240))
    parser.add_argument("--quick", action="store_true", help="leave out Sliceline and the times")
    arguments = parser.parse_args()
    jobs = (
        delayed(_trials)(n, range(*arguments.seeds), not arguments.quick) for n in arguments.tables
    )
    trials = pd.DataFrame([trial for own in Parallel(2)(jobs) for trial in own])
    strength = pd.cut(trials.pop("signal"), [0, 4, 6, 8, np.inf]).astype(str).rename("signal")
    print(problems.hardware())
    names = trials.pop("table")
    for by in (names, strength, pd.Series("all", trials.index, name="trials")):
        groups = trials.astype(float).groupby(by)
        print_table(
            f"By {by.name}",
            groups.mean().assign(count=groups.size()).reset_index().to_dict("records"),
        )
    if not arguments.quick:
        with without_bars(), warnings.catch_warnings(action="ignore"):
            print_table("Time", map(_speed, problems.UNSEEN))


if __name__ == "__main__":
    main()
