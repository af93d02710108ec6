"""Time jobs side by side."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from sparx_widgets import Explainer, explain


def with_graph(*arguments: Any, **options: Any) -> object:
    """Explain, and fit the graph, which `explain` leaves until it is needed."""
    return explain(*arguments, **options).faithfulness


def answer(explainer: Explainer, x: Any) -> str:
    """Explain a case as far as its summary."""
    return explainer.explain(x).summary()


def seconds(job: Callable[[], object]) -> float:
    """Return how long a job takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def in_turns(jobs: Mapping[str, Callable[[], object]], rounds: int) -> pd.DataFrame:
    """Time the jobs in turns, so that a busy machine slows them alike, after a round to warm up."""
    times = [{name: seconds(job) for name, job in jobs.items()} for _ in range(rounds + 1)]
    return pd.DataFrame(times[1:])


def median_times(jobs: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Return each job's median time."""
    return in_turns(jobs, rounds).median().to_dict()
