"""Time jobs side by side."""

import time
from collections.abc import Callable, Mapping

import numpy as np


def seconds(job: Callable[[], object]) -> float:
    """Return how long a job takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_times(jobs: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Time the jobs in turns, so that a busy machine slows them alike. The first round warms up."""
    times = np.array([[seconds(job) for job in jobs.values()] for _ in range(rounds + 1)])
    return dict(zip(jobs, np.median(times[1:], axis=0).tolist(), strict=True))
