"""Teach directions and corrected cases to networks on real tables, and measure them on new rows.

python -m benchmarks.teaching [TABLE ...] [--seeds FIRST END]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks import problems
from benchmarks.report import print_table
from sparx_widgets import Explainer, Explanation, Repair
from sparx_widgets.arrays import Array
from sparx_widgets.progress import without_bars

_CASES = 30
_ROWS = 400
"""On so many new rows a direction is measured."""
_TRUE = 0.1
"""A direction counts as true of the data if the rank correlation with the outcome is this large."""
_USUAL_SPREAD = 0.3


class _Task:
    """A network, with the outcomes of its rows. Its output is that of the last class."""

    def __init__(self, name: str, seed: int) -> None:
        problem = problems.train(name, (64, 32), seed, None)
        self.model, self.train, self.test = problem.model, problem.train, problem.test[:3000]
        self.regression, self.y = name in problems.REGRESSIONS, problems.load(name, None)[1]
        self.target = None if self.regression else self.model.classes_[-1]
        outputs = self.outputs(self.model, self.test)
        self.point = outputs.std() / _USUAL_SPREAD / 100 if self.regression else 0.01

    def outputs(self, model: Any, rows: pd.DataFrame) -> Array:
        return model.predict(rows) if self.regression else model.predict_proba(rows)[:, -1]

    def accuracy(self, model: Any, rows: pd.DataFrame) -> float:
        """Return the accuracy, or for a regression R², in points."""
        return float(100 * model.score(rows, self.y[rows.index]))

    def explanation(self) -> Explanation:
        explanation = Explainer(self.model, self.train).explain(target=self.target)
        explanation.rules()
        return explanation

    def against(self, model: Any, column: str, sign: int) -> float:
        """Return the share of new rows that lose over a point between any two values."""
        values, shares = self.train[column].dropna(), np.linspace(0, 1, 40)
        grid = np.unique([values.quantile(shares), values.min() + shares * np.ptp(values)])
        grid = np.unique(grid.round()) if values.dtype.kind == "i" else grid
        rows = self.test[:_ROWS]
        curves = sign * np.array([self.outputs(model, rows.assign(**{column: v})) for v in grid])
        return float(((np.maximum.accumulate(curves) - curves).max(0) > self.point).mean())


def _timed(call: Callable[[], Repair]) -> tuple[Repair, float]:
    start = perf_counter()
    repair = call()
    repair.summary()
    return repair, perf_counter() - start


def _rejecting_time(task: _Task) -> float:
    """Time the rejection of the strongest rule, or else of one on the first two columns."""
    explanation = task.explanation()
    rule: Any = "R1"
    if not len(explanation.rules()):
        rule = {
            name: (None, column.median()) if column.dtype.kind in "if" else [column.mode()[0]]
            for name, column in task.train.iloc[:, :2].items()
        }
    return _timed(lambda: explanation.reject(rule))[1]


def _booster(task: _Task, constraints: dict[str, int]) -> Any:
    """Return scikit-learn's booster, whose directions hold by construction."""
    kind = HistGradientBoostingRegressor if task.regression else HistGradientBoostingClassifier
    booster = kind(monotonic_cst=constraints, random_state=0)
    return booster.fit(_categorical(task.train), task.y[task.train.index])


def _categorical(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))


def _directions(task: _Task, rejecting: float) -> Iterator[dict[str, Any]]:
    """Teach the two numbers that go most with the outcome, and the most skewed one that does."""
    outcome = (
        task.y[task.train.index] if task.regression else task.y[task.train.index] == task.target
    )
    numbers = task.train.select_dtypes("number").loc[:, lambda rows: rows.nunique() > 2]
    ties = numbers.corrwith(outcome.astype(float), method="spearman").loc[lambda r: abs(r) > _TRUE]
    columns = [*abs(ties).nlargest(2).index, *abs(numbers[ties.index].skew()).nlargest(1).index]
    for column in dict.fromkeys(columns):
        sign, explanation = int(np.sign(ties[column])), task.explanation()
        way = {"rising" if sign > 0 else "falling": column}
        repair, seconds = _timed(lambda: explanation.teach(**way))  # noqa: B023
        accuracy = task.accuracy(repair.model, task.test)
        found = {
            "column": column,
            "before": task.against(task.model, column, sign),
            "after": task.against(repair.model, column, sign),
            "accuracy lost": task.accuracy(task.model, task.test) - accuracy,
            "time": seconds / rejecting,
            "succeeded": repair.succeeded,
        }
        # The booster takes no direction for more than two classes.
        if task.regression or len(task.model.classes_) == 2:
            booster = _booster(task, {column: sign})
            found["behind booster"] = task.accuracy(booster, _categorical(task.test)) - accuracy
        yield found


def _cases(task: _Task, rejecting: float, seed: int) -> Iterator[dict[str, Any]]:
    """Correct some of the network's mistakes: scattered ones, and then those of one subgroup."""
    pool, test = task.test[::2], task.test[1::2]
    pool = pd.concat([pool, task.train])
    said, truth = task.model.predict(pool), task.y[pool.index]
    wrong = pool[abs(said - truth) > 10 * task.point if task.regression else said != truth]
    rng = np.random.default_rng(seed)
    numbers = [c for c in pool.select_dtypes("number") if pool[c].nunique() > 5]
    lessons = {"scattered": (wrong, test)}
    for column in rng.permutation(numbers)[:1]:
        edge = pool[column].quantile(0.8)
        lessons["one subgroup"] = wrong[wrong[column] >= edge], test[test[column] < edge]
    for kind, (candidates, others) in lessons.items():
        if len(candidates) < _CASES // 3 or not len(others):
            continue
        cases, explanation = (
            candidates.iloc[rng.permutation(len(candidates))[:_CASES]],
            task.explanation(),
        )
        labels = task.y[cases.index]
        repair, seconds = _timed(lambda: explanation.teach(cases=cases, labels=labels))  # noqa: B023
        now = repair.model.predict(cases)
        right = abs(now - labels) <= 3 * task.point if task.regression else now == labels
        moves = task.outputs(repair.model, others) - task.outputs(task.model, others)
        yield {
            "kind": kind,
            "cases": len(cases),
            "get their label": float(right.mean()),
            "others move": float(abs(moves).mean() / task.point),
            "accuracy lost": task.accuracy(task.model, test) - task.accuracy(repair.model, test),
            "time": seconds / rejecting,
            "succeeded": repair.succeeded,
        }


def measure(name: str, seed: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return a row for each direction that is taught on one table, and for each set of cases."""
    with without_bars(), warnings.catch_warnings(action="ignore"):
        task = _Task(name, seed)
        rejecting = min(_rejecting_time(task) for _ in range(2))
        directions, cases = _directions(task, rejecting), _cases(task, rejecting, seed)
        return [{"table": name} | d for d in directions], [{"table": name} | c for c in cases]


def _summed_up(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    frame = pd.DataFrame(rows).select_dtypes(["number", "bool"]).astype(float)
    ends = frame.agg(["median", "min", "max", "mean"]).rename_axis("table").reset_index()
    return [
        dict(row)
        for _, row in pd.concat([pd.DataFrame(rows), ends]).astype(object).fillna("").iterrows()
    ]


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(problems.UNSEEN))
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 2))
    arguments = parser.parse_args()
    jobs = [(name, seed) for name in arguments.tables for seed in range(*arguments.seeds)]
    results = Parallel(2)(delayed(measure)(*job) for job in jobs)
    print(problems.hardware())
    print_table("Directions", _summed_up([row for rows, _ in results for row in rows]))
    print_table("Corrected cases", _summed_up([row for _, rows in results for row in rows]))


if __name__ == "__main__":
    main()
