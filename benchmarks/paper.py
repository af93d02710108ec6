"""Regenerate the SpArX paper's Tables 1 to 4 and its run-time table, beside its own figures.

python -m benchmarks.paper [--quick] [--tables 1 2 3 4 time] [--radius R] [--covertype FILE]
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from lime.lime_tabular import LimeTabularExplainer
from tqdm import tqdm

from benchmarks import hap, problems, published
from benchmarks.baselines import lime_unfaithfulness, linear_unfaithfulness
from benchmarks.networks import TASK, Network, on_covertype, tensor, trained
from benchmarks.report import print_table
from benchmarks.timing import seconds, with_graph
from sparx_widgets import Explainer, explain
from sparx_widgets.methods.sparx.faithfulness import unfaithfulness
from sparx_widgets.methods.sparx.sample import observe

Row = dict[str, Any]
METHODS = ("paper", "refined")
TABLES = ("1", "2", "3", "4", "time")


@dataclass(frozen=True)
class Plan:
    """How much of the paper to run."""

    data: Sequence[str] = published.DATA
    ratios: Sequence[float] = published.RATIOS
    shapes: Sequence[tuple[int, int]] = tuple(itertools.product(published.DEPTHS, published.WIDTHS))
    seeds: int = 3
    cases: int = 5
    """Test rows for each network."""
    radius: float = 1.0


QUICK = Plan(ratios=[0.8], shapes=[(1, 100), (2, 100)], seeds=1, cases=1)


def global_tables(plan: Plan) -> tuple[list[Row], list[Row]]:
    """Return Tables 1 and 2: means over the seeds, on the test rows."""
    jobs = list(itertools.product(plan.data, range(plan.seeds)))
    errors: dict[tuple[str, float], list[dict[str, tuple[float, float]]]] = {}
    for name, seed in tqdm(jobs, "Tables 1 and 2"):
        for ratio, found in _global_errors(trained(name, (50, 50), seed, None), plan.ratios, seed):
            errors.setdefault((name, ratio), []).append(found)

    def table(figures: dict[str, Any], measure: int) -> list[Row]:
        return [
            {"Data": name, "Compression": f"{ratio:.0%}"}
            | {
                f"{m}, published": f"{figures[m][ratio][published.DATA.index(name)]:.2f}"
                for m in figures
            }
            | {method: np.mean([run[method][measure] for run in runs]) for method in runs[0]}
            for (name, ratio), runs in errors.items()
        ]

    return table(published.INPUT_OUTPUT, 0), table(published.STRUCTURAL, 1)


def _global_errors(
    network: Network, ratios: Sequence[float], seed: int
) -> Iterator[tuple[float, dict[str, tuple[float, float]]]]:
    X, y = tensor(network.train), torch.tensor(network.labels)
    scores, mlp = (
        hap.sensitivities(network.model, X, y, seed=seed),
        Explainer(network.model, X, task=TASK)._reader.read(None).neurons_for("This"),
    )
    test, singles = observe(mlp, network.test.to_numpy()), [np.arange(w) for w in mlp.widths]
    for ratio in ratios:
        cut = hap.pruned(network.model, scores, ratio)
        rivals = {"HAP": cut, "HAP, fine-tuned": hap.fine_tuned(cut, X, y)}
        found = {
            k: unfaithfulness(
                test,
                Explainer(m, X, task=TASK)._reader.read(None).neurons_for("This").as_mlp("This"),
                singles,
            )
            for k, m in rivals.items()
        }
        for method in METHODS:
            ours = explain(
                network.model,
                data=network.train,
                compression=ratio,
                method=method,
                task=TASK,
                seed=seed,
            )
            found[method] = unfaithfulness(test, ours.network, ours.clusters)
        yield ratio, found


def local_errors(
    network: Network, row: int, ratios: Sequence[float], radius: float
) -> dict[float, Row]:
    """Return every method's input-output error around one test row, for each compression."""
    local = partial(
        explain, network.model, network.test.iloc[row], network.train, task=TASK, radius=radius
    )
    first = local(compression=ratios[0], method="paper")
    lines = {
        "LIME": lime_unfaithfulness(first, discretise=True),
        "LIME, not discretised": lime_unfaithfulness(first, discretise=False),
        "Linear": linear_unfaithfulness(first),
    }
    return {
        ratio: lines
        | {m: local(compression=ratio, method=m).faithfulness.input_output for m in METHODS}
        for ratio in ratios
    }


def local_table(plan: Plan) -> list[Row]:
    """Return Table 3: means over the seeds and their first test rows."""
    rows, ratios = [], [ratio for ratio in plan.ratios if ratio in published.LOCAL_SPARX]
    for name in plan.data:
        networks = [trained(name, (50, 50), seed, None) for seed in range(plan.seeds)]
        jobs = tqdm(list(itertools.product(networks, range(plan.cases))), f"Table 3, {name}")
        runs, column = (
            [local_errors(network, row, ratios, plan.radius) for network, row in jobs],
            published.DATA.index(name),
        )
        rows += [
            {"Data": name, "Compression": f"{ratio:.0%}"}
            | {"LIME, published": published.LOCAL_LIME[column]}
            | {"SpArX, published": published.LOCAL_SPARX[ratio][column]}
            | pd.DataFrame([run[ratio] for run in runs]).mean().to_dict()
            for ratio in ratios
        ]
    return rows


def scalability_table(plan: Plan, covertype: Path | None) -> list[Row]:
    """Return Table 4: covertype at 80% compression, as means over the first test rows."""
    rows = []
    for depth, width, network in on_covertype(plan.shapes, covertype, "Table 4"):
        at = published.WIDTHS.index(width)
        runs = [local_errors(network, row, [0.8], plan.radius)[0.8] for row in range(plan.cases)]
        rows.append(
            {"Network": f"{depth} × {width}", "F1": f"{network.f1:.2f}"}
            | {"LIME, published": published.COVERTYPE_LIME[depth - 1][at]}
            | {"SpArX, published": published.COVERTYPE_SPARX[depth - 1][at]}
            | pd.DataFrame(runs).mean().to_dict()
        )
    return rows


def time_table(plan: Plan, covertype: Path | None) -> list[Row]:
    """Return the supplement's Table 8: seconds for a local explanation, over the compressions."""
    rows = []
    for depth, width, network in on_covertype(plan.shapes, covertype, "Run times"):
        at = published.WIDTHS.index(width)
        lime, x = LimeTabularExplainer(network.train.to_numpy()), network.test.iloc[0]
        rival = partial(lime.explain_instance, x.to_numpy(), network.predict_proba)
        ours = partial(with_graph, Explainer(network.model, network.train, task=TASK), x)
        rival(), ours(compression=0.8, method="paper")
        runs = [
            {"LIME": seconds(rival)}
            | {m: seconds(partial(ours, compression=ratio, method=m)) for m in METHODS}
            for ratio in plan.ratios
        ]
        times = {
            "LIME, published": published.SECONDS_LIME[depth - 1][at],
            "SpArX, published": published.SECONDS_SPARX[depth - 1][at],
        } | pd.DataFrame(runs).mean().to_dict()
        rows.append({"Network": f"{depth} × {width}"} | {k: f"{t:.2f}" for k, t in times.items()})
    return rows


def main(arguments: list[str] | None = None) -> None:
    """Print the tables as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed, case and compression")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--data", nargs="+", choices=published.DATA, default=published.DATA)
    parser.add_argument(
        "--radius", type=float, default=1.0, help="of the neighbourhoods in Tables 3 and 4"
    )
    problems.add_covertype_flag(parser)
    options = parser.parse_args(arguments)
    plan, wanted = (
        replace(QUICK if options.quick else Plan(), data=options.data, radius=options.radius),
        set(options.tables),
    )
    if wanted & {"1", "2"}:
        first, second = global_tables(plan)
        print_table("Table 1: global input-output unfaithfulness", first)
        print_table("Table 2: global structural unfaithfulness", second)
    if "3" in wanted:
        print_table("Table 3: local input-output unfaithfulness", local_table(plan))
    if "4" in wanted:
        title = "Table 4: local input-output unfaithfulness on covertype, at 80% compression"
        print_table(title, scalability_table(plan, options.covertype))
    if "time" in wanted:
        print_table("Seconds for one local explanation", time_table(plan, options.covertype))
    if wanted & {"4", "time"}:
        print(f"\nCovertype: {len(problems.load('covertype', options.covertype)[0]):,} rows.")
    print(f"\n{problems.hardware()}")


if __name__ == "__main__":
    main()
