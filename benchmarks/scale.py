"""Global explanations of large tables and deep networks, and the time to import.

python -m benchmarks.scale [--quick]
"""

import argparse
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import torch
from tqdm import tqdm

from benchmarks.networks import dense
from benchmarks.problems import hardware
from benchmarks.report import print_table
from benchmarks.timing import median_times, seconds, with_graph
from sparx_widgets.limits import ROWS

INPUTS, CLASSES, WIDTH = 54, 7, 500


def forward(model: torch.nn.Module, rows: np.ndarray) -> None:
    """Run the bare network, in batches that keep its memory small."""
    with torch.no_grad():
        for batch in torch.from_numpy(rows).split(2000):
            model(batch)


def measure(count: int, depth: int, rounds: int) -> dict[str, str]:
    """Explain random rows and a network with random weights, with 4 arguments a layer."""
    torch.manual_seed(0)
    rows = np.random.default_rng(0).standard_normal((count, INPUTS), np.float32)
    model = dense((INPUTS, *[WIDTH] * depth, CLASSES))
    for weights in list(model.parameters())[::2]:
        torch.nn.init.kaiming_normal_(weights)
    jobs = {
        m: partial(with_graph, model, data=rows, clusters=4, method=m, task="classification")
        for m in ("paper", "refined")
    }
    times = median_times({**jobs, "used": partial(forward, model, rows[:ROWS])}, rounds)
    whole = seconds(partial(forward, model, rows))
    tracemalloc.start()
    jobs["refined"]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    row = {"Rows": f"{count:,}", "Network": f"{depth} × {WIDTH}", "Forward pass": f"{whole:.2f} s"}
    for name in jobs:
        ratios = f"{times[name] / whole:.2f}×, {times[name] / times['used']:.0f}×"
        row[name] = f"{times[name]:.2f} s ({ratios})"
    return row | {"Peak memory": f"{peak / 1e9:.2f} GB"}


def import_times(rounds: int) -> dict[str, str]:
    """Time each import in a new interpreter."""
    modules = ("sparx_widgets", "lime.lime_tabular", "sklearn.neural_network")
    run = partial(subprocess.run, check=True)
    jobs = {name: partial(run, [sys.executable, "-c", f"import {name}"]) for name in modules}
    return {name: f"{time:.2f} s" for name, time in median_times(jobs, rounds).items()}


def main(arguments: list[str] | None = None) -> None:
    """Print the times, each with its ratio to a forward pass over all rows and over those used."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small table and one round")
    quick = parser.parse_args(arguments).quick
    sizes = [(1000, 5), (10**4, 5), (10**5, 5), (10**6, 5), (10**6, 1), (10**6, 10)]
    rows = [
        measure(count, depth, 1 if quick else 3)
        for count, depth in tqdm(sizes[:1] if quick else sizes)
    ]
    print_table("Global explanations (multiples of a pass over all rows, and those used)", rows)
    print_table("Import", [import_times(1 if quick else 5)])
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
