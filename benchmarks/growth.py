"""How time and memory grow with the job, and how many rows scale: python -m benchmarks.growth."""

import tracemalloc
import warnings
from functools import partial
from typing import Any

import joblib
import numpy as np
from dask.distributed import Client
from sklearn.neural_network import MLPClassifier

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.timing import seconds
from sparx_widgets import Explainer, explain

_JOBS = {
    "Rows": ((1000, 30, 50), (10_000, 30, 50)),
    "Columns": ((300, 410, 50), (300, 4096, 50)),
    "Weights": ((1000, 30, 50), (1000, 30, 500)),
}
"""Rows, columns and hidden neurons, and then ten times one of those."""


def cost(rows: int, columns: int, neurons: int, *, local: bool) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of a whole call, with its story."""
    X = np.random.default_rng(0).normal(size=(rows, columns))
    model = MLPClassifier([neurons], max_iter=20, random_state=0).fit(X, X[:, :5].sum(1) > 0)

    def job() -> str:
        return explain(model, X[0] if local else None, X, clusters=4).text()

    taken = seconds(job)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    return taken, peak


def growth() -> list[dict[str, Any]]:
    """Compare each job with one ten times as large."""
    rows = []
    for name, sizes in _JOBS.items():
        for local in (True, False):
            (first, low), (second, high) = (cost(*size, local=local) for size in sizes)
            rows.append(
                {
                    "Ten times the": f"{name.lower()}, {'local' if local else 'global'}",
                    "Time": f"{first:.2f} → {second:.2f} s ({second / first:.1f}×)",
                    "Peak memory": f"{low:.2f} → {high:.2f} GB ({high / low:.1f}×)",
                }
            )
    return rows


def workers() -> list[dict[str, Any]]:
    """Explain 80 rows with their graphs, once the workers have started."""
    problem = problems.train("churn", (64, 32), 0, None)
    explainer = Explainer(problem.model, problem.train)
    job = partial(explainer.explain_many, clusters=3, progress=False)

    def timed(n_jobs: int) -> float:
        job(problem.test[:8], n_jobs=n_jobs)
        return seconds(partial(job, problem.test[:80], n_jobs=n_jobs))

    times = {"One process": timed(1), "Two of joblib’s": timed(2)}
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**cluster), joblib.parallel_config("dask"):
        times["A local Dask cluster of two"] = timed(-1)
    return [
        {"Workers": name, "Time": f"{taken:.1f} s", "Speed-up": times["One process"] / taken}
        for name, taken in times.items()
    ]


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        print_table(f"Growth ({problems.hardware()})", growth())
        print_table("Many rows", workers())
