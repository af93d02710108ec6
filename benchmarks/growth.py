"""How time and memory grow with the job, and how many rows scale.

python -m benchmarks.growth [growth] [limits] [workers]
"""

import multiprocessing
import resource
import sys
import tracemalloc
import warnings
from functools import partial
from typing import Any

import dask
import joblib
import numpy as np
from dask.distributed import Client
from sklearn.neural_network import MLPClassifier

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.timing import seconds
from sparx_widgets import Explainer, explain

_JOBS = {
    "Rows": ((1000, 30, 50, 2), (10_000, 30, 50, 2)),
    "Columns": ((300, 410, 50, 2), (300, 4096, 50, 2)),
    "Weights": ((1000, 30, 50, 2), (1000, 30, 500, 2)),
    "Classes": ((3000, 30, 50, 100), (3000, 30, 50, 1000)),
}
"""Rows, columns, hidden neurons and classes, and then ten times one of those."""
_AT_THE_LIMITS = {
    "4,096 columns": (4096, 512, 10),
    "16,384 neurons": (100, 4096, 4096, 4096, 4096, 10),
    "Both, and 1,000 classes": (4096, 4096, 4096, 4096, 4096, 1000),
}
_TRIMMING = "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_"
_JOB_ROWS = 150


def cost(
    rows: int, columns: int, neurons: int, classes: int, *, local: bool
) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of a whole call, with its story."""
    rng = np.random.default_rng(0)
    X, directions = rng.normal(size=(rows, columns)), rng.normal(size=(5, classes))
    y = (X[:, :5] @ (directions / np.linalg.norm(directions, axis=0))).argmax(1)
    y[:classes] = range(classes)
    model = MLPClassifier([neurons], learning_rate_init=0.01, max_iter=20, random_state=0).fit(X, y)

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


def peaks(name: str) -> dict[str, Any]:
    """Return a new process's peak memory, with torch, the model and 10,000 rows in it."""
    import torch

    from benchmarks.networks import dense

    def peak() -> str:
        return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"

    sizes = _AT_THE_LIMITS[name]
    torch.manual_seed(0)
    X, model = (
        np.random.default_rng(0).standard_normal((10_000, sizes[0]), np.float32),
        dense(sizes),
    )
    for weights in list(model.parameters())[::2]:
        torch.nn.init.kaiming_normal_(weights)
    row = {"Problem": name, "Before the call": peak()}
    clusters = [4, *[0] * (len(sizes) - 3)]
    explanation = explain(model, X[0], X, task="classification", clusters=clusters)
    for step, job in (("The answer", explanation.summary), ("The graph", explanation.text)):
        taken = seconds(job)
        row[step] = f"{peak()}, {taken:.0f} s"
    return row


def limits() -> list[dict[str, Any]]:
    """Explain a case of each problem at the stated limits."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return pool.map(peaks, _AT_THE_LIMITS, 1)


def workers() -> list[dict[str, Any]]:
    """Explain rows with their graphs for about a minute, once the workers have started."""
    problem = problems.train("churn", (64, 32), 0, None)
    explainer = Explainer(problem.model, problem.train)
    job = partial(explainer.explain_many, clusters=3, progress=False)

    def timed(n_jobs: int) -> float:
        job(problem.test[:8], n_jobs=n_jobs)
        return seconds(partial(job, problem.test[:_JOB_ROWS], n_jobs=n_jobs))

    times = {"One process": timed(1), "Two of joblib’s": timed(2)}
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    # The default comes last, since Dask leaves it in this process's environment.
    for name, settings in (("without trimming", {_TRIMMING: None}), ("as by default", {})):
        with dask.config.set(settings), Client(**cluster), joblib.parallel_config("dask"):
            times[f"A local Dask cluster of two, {name}"] = timed(-1)
    return [
        {"Workers": name, "Time": f"{taken:.1f} s", "Speed-up": times["One process"] / taken}
        for name, taken in times.items()
    ]


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        for part in (growth, limits, workers):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                print_table(f"{part.__name__.title()} ({problems.hardware()})", part())
