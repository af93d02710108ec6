"""Compare the reasons with exact Shapley values, where a few rows carry the model's output.

python -m benchmarks.skewed [--quick] [--seed N]
"""

import argparse
import math
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

from benchmarks.report import print_table
from benchmarks.shapley import exact
from sparx_widgets import Explainer

Rng = np.random.Generator
Table = tuple[np.ndarray, np.ndarray]
_COLUMNS, _ROWS_OVERALL, _RATES = 6, 6000, (0.02, 0.002, 0.0005)


def clusters(rate: float, rows: int, rng: Rng) -> Table:
    """Half of the positive rows are far out in one column, and half in another."""
    X, y = rng.normal(size=(rows, _COLUMNS)), rng.permutation(rows) < rate * rows
    X[np.flatnonzero(y), np.arange(y.sum()) % 2] += 7
    return X, y


def together(rate: float, rows: int, rng: Rng) -> Table:
    """A row is positive if three columns are high at once, so a mix of negative rows may be."""
    X = rng.normal(size=(rows, _COLUMNS))
    least = X[:, :3].min(1)
    return X, least > np.quantile(least, 1 - rate)


def gradual(rate: float, rows: int, rng: Rng) -> Table:
    """The risk grows smoothly with a sum of four columns."""
    X = rng.normal(size=(rows, _COLUMNS))
    score = X[:, :4] @ [2, -1.5, 1, 0.5] + rng.logistic(size=rows)
    return X, score > np.quantile(score, 1 - rate)


def claims(rows: int, rng: Rng) -> Table:
    """A log-normal amount, which is a product of the columns' effects."""
    X = rng.normal(size=(rows, _COLUMNS))
    return X, np.exp(X[:, :4] @ [1.4, -1, 0.8, 0.4])


def fortunes(rows: int, rng: Rng) -> Table:
    """An amount that follows two columns with Pareto tails, of which one counts only at times."""
    X = rng.normal(size=(rows, _COLUMNS))
    X[:, :2] = rng.pareto(1.3, (rows, 2))
    return X, X[:, 0] / (1 + np.exp(-3 * X[:, 2])) + X[:, 1] / 2 + X[:, 3]


def problems(rows: int) -> Iterator[tuple[str, Callable[[Rng], Table]]]:
    """Yield each problem's name, and what makes its table."""
    for make in (clusters, together, gradual):
        yield from ((f"{make.__name__}, {r:.2%}", partial(make, r, rows)) for r in _RATES)
    yield f"clusters, 0.05%, {6 * rows:,} rows", partial(clusters, _RATES[-1], 6 * rows)
    yield "claims", partial(claims, rows)
    yield "fortunes", partial(fortunes, rows)


def trained(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    """Return a network that has learned the rare class, or the amount."""
    options = {"max_iter": 40, "learning_rate_init": 0.01, "random_state": seed, "tol": 0}
    if y.dtype == bool:
        return MLPClassifier([24], **options).fit(X, y)
    network = MLPRegressor(hidden_layer_sizes=[24], **options)
    logged = TransformedTargetRegressor(network, func=np.log, inverse_func=np.exp)
    return (logged if y.min() > 0 else network).fit(X, y)


def errors_of(found: Any, true: np.ndarray) -> tuple[float, float]:
    """Return the relative distance from the true values, and the share that the errors cover."""
    found = found.sort_index()
    gaps = abs(found["effect"].to_numpy() - true)
    covered = gaps <= found["error"].to_numpy() + 1e-6 * abs(true).max()
    return float(np.linalg.norm(gaps) / np.linalg.norm(true)), float(covered.mean())


def true_sizes(model: Any, X: np.ndarray) -> np.ndarray:
    """Return the mean size of every row's exact values, from every mix of every two rows."""
    network = getattr(model, "regressor_", model)
    link = (
        torch.sigmoid
        if hasattr(model, "classes_")
        else torch.clone
        if network is model
        else torch.exp
    )
    rows, first, second, shift, last = (
        torch.tensor(each).float() for each in (X, *network.coefs_, *network.intercepts_)
    )
    members = np.arange(2**_COLUMNS)[:, None] >> np.arange(_COLUMNS) & 1
    worth = np.zeros((len(members), len(X)))
    for index, taken in enumerate(torch.tensor(members[: len(members) // 2])):
        own, others = (rows * taken) @ first + shift, (rows * (1 - taken)) @ first
        for start in range(0, len(X), 8):
            outputs = link((own[start : start + 8, None] + others).relu_() @ second[:, 0] + last)
            # With the two rows' parts swapped, these are also the mixes of the opposite coalition.
            worth[index, start : start + 8] = outputs.mean(1)
            worth[-1 - index] += outputs.sum(0).numpy() / len(X)
    orders = np.array([1 / _COLUMNS / math.comb(_COLUMNS - 1, n) for n in range(_COLUMNS)] + [0])
    sizes = members.sum(1, keepdims=True)
    return abs(worth.T @ np.where(members, orders[sizes - 1], -orders[sizes])).mean(0)


def measure(name: str, make: Callable[[Rng], Table], seed: int, cases: int) -> dict[str, Any]:
    """Explain some usual rows, a few with the highest outputs, and all of them."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng([seed, *name.encode()])
    X, y = make(rng)
    model, target = trained(X, y, seed), True if y.dtype == bool else None
    predict = (lambda rows: model.predict_proba(rows)[:, 1]) if target else model.predict
    explainer, results, seconds = Explainer(model, X, seed=seed), [], []
    highest = np.argsort(-predict(X))[:50]
    for row in (*rng.choice(len(X), cases), *rng.choice(highest, max(1, cases // 4))):
        start = time.perf_counter()
        found = explainer.explain(X[row], target=target).reasons()
        seconds.append(time.perf_counter() - start)
        results.append(errors_of(found, exact(predict, X[row], X)))
    some = X[:_ROWS_OVERALL]
    found = Explainer(model, some, seed=seed).explain(target=target).reasons()
    overall = errors_of(found, true_sizes(model, some))[0]
    return {"name": name, "results": results, "overall": overall, "seconds": seconds}


def row_of(name: str, runs: list[dict[str, Any]]) -> dict[str, str]:
    """Sum some runs up."""
    distances, covered = np.vstack([run["results"] for run in runs]).T
    return {
        "Problem": name,
        "Median": f"{np.median(distances):.1%}",
        "Worst": f"{distances.max():.1%}",
        "Covered": f"{covered.mean():.0%}",
        "All cases": f"{max(run['overall'] for run in runs):.1%}",
        "Time": f"{np.median([run['seconds'] for run in runs]) * 1000:.0f} ms",
    }


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each problem, and one for all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small problem")
    parser.add_argument("--seed", type=int, default=0, help="that of the tables and networks")
    options = parser.parse_args(arguments)
    chosen, cases = (list(problems(1000))[:1], 2) if options.quick else (problems(10_000), 12)
    jobs = (delayed(measure)(*each, options.seed, cases) for each in chosen)
    runs = Parallel(1 if options.quick else -1)(jobs)
    rows = [*(row_of(run["name"], [run]) for run in runs), row_of("all", runs)]
    print_table("Distance from the exact Shapley values, and how often the error covers it", rows)


if __name__ == "__main__":
    main()
