"""Compare the refined method with the paper's, at the same size and on held-out rows.

python -m benchmarks.faithfulness [--quick] [--developed] [--covertype FILE]
"""

import argparse
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks import problems
from benchmarks.baselines import linear_unfaithfulness
from benchmarks.report import print_table
from sparx_widgets import Explanation, explain
from sparx_widgets.methods.sparx.faithfulness import measure
from sparx_widgets.methods.sparx.sample import observe

DEVELOPED = [name for name in problems.LOADERS if name not in problems.UNSEEN]


def features_for_80(explanation: Explanation) -> float:
    """Return how many features carry 80% of the drawn input of a first argument, on average."""
    sizes = -np.sort(-abs(explanation.presenter.narrative.graph.whole.edges[0]), axis=1)
    return float(np.mean((sizes.cumsum(1) < 0.8 * sizes.sum(1, keepdims=True)).sum(1) + 1))


def compare(
    name: str, depth: int, seed: int, activation: str, cases: int, covertype: Path | None
) -> list[dict[str, Any]]:
    """Return one record for the global explanation of a network, and one for each local one."""
    source = covertype if name == "covertype" else None
    problem = problems.train(name, (50,) * depth, seed, source, activation)
    size = 8 if name in ("covertype", "digits") else 3 if depth == 1 else 4
    records = []
    for x in [None, *(problem.test.iloc[row] for row in range(cases))]:
        paper, refined = (
            explain(problem.model, x, problem.train, clusters=size, method=method, seed=seed)
            for method in ("paper", "refined")
        )
        record: dict[str, Any] = {"scope": paper.scope, "data": name}
        if x is None:
            rows = observe(paper.original, problem.model[0].transform(problem.test[:5000]))
            old, new = (
                measure(rows, e.network, e.clusters, held_out=True) for e in (paper, refined)
            )
        else:
            old, new = paper.faithfulness, refined.faithfulness
            linear = linear_unfaithfulness(refined)
            gap = np.asarray(refined.graph_output) - np.asarray(refined.model_output)
            record |= {"linear": linear / new.input_output, "gap": abs(gap).max()}
        record |= {
            "gain": old.input_output / new.input_output,
            "structural": new.structural / old.structural,
            "intervention": new.intervention / old.intervention,
            "reasons_paper": paper.faithfulness.reasons,
            "reasons": refined.faithfulness.reasons,
            "score_paper": max(old.score, 0),
            "score": max(new.score, 0),
            "features_paper": features_for_80(paper),
            "features": features_for_80(refined),
        }
        records.append(record)
    return records


def summarise(cases: pd.DataFrame) -> dict[str, str]:
    """Give the median of each ratio, with the worst case in brackets."""

    def ratio(column: str, worst: str, digits: int) -> str:
        return f"{cases[column].median():.{digits}f} ({cases[column].agg(worst):.{digits}f})"

    before, after = cases[["features_paper", "features"]].mean()
    distances = cases[["reasons_paper", "reasons"]].median()
    local = cases["gap"].notna().all()
    return {
        "Input-output, paper ÷ refined": ratio("gain", "min", 1),
        "Linear ÷ refined": ratio("linear", "min", 2) if local else "",
        "Structural, refined ÷ paper": ratio("structural", "max", 3),
        "Intervention, refined ÷ paper": ratio("intervention", "max", 3),
        "Agreement": f"{cases['score_paper'].mean():.0%} → {cases['score'].mean():.0%}",
        "Reasons off by": " → ".join(map("{:.0%}".format, distances)),
        "Features for 80%": f"{before:.1f} → {after:.1f}",
    }


def main(arguments: list[str] | None = None) -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed, one depth and one case")
    parser.add_argument("--developed", action="store_true", help=f"use {', '.join(DEVELOPED)}")
    parser.add_argument("--only", nargs="+", choices=list(problems.LOADERS))
    parser.add_argument("--activation", default="relu", choices=["relu", "tanh", "logistic"])
    problems.add_covertype_flag(parser)
    options = parser.parse_args(arguments)
    names = options.only or (DEVELOPED if options.developed else list(problems.UNSEEN))
    depths, seeds, cases = ([2], [0], 1) if options.quick else ([1, 2, 3], [0, 1, 2], 3)
    jobs = [
        delayed(compare)(*job, options.activation, cases, options.covertype)
        for job in itertools.product(names, depths, seeds)
    ]
    results = Parallel(-1 if len(jobs) > 1 else 1, return_as="generator")(jobs)
    table = pd.DataFrame([record for part in tqdm(results, total=len(jobs)) for record in part])
    rows = []
    for scope, part in table.groupby("scope"):
        groups = [*part.groupby("data", sort=False), ("all", part)]
        rows += [{"": f"{scope}, {name}"} | summarise(group) for name, group in groups]
    print_table("Medians, with the worst case in brackets", rows)
    worse = (table["gain"] < 1) | (table[["structural", "intervention"]] > 1).any(axis=1)
    print(f"\nWorse than the paper on some measure: {worse.sum()} of {len(table)} cases")
    print(f"Worse than the linear fit: {(table['linear'] < 1).sum()} local cases")
    print(f"Largest gap at x: {table['gap'].max():.4f}")
    print(problems.hardware())


if __name__ == "__main__":
    main()
