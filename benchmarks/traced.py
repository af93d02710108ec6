"""Traced networks: the accuracy of their reasons, and the time beside KernelSHAP's."""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np
import shap

from benchmarks import architectures, problems
from benchmarks.report import print_table
from benchmarks.shapley import Coded, sampled
from sparx_widgets import Explainer

_EFFORTS = ((100, 256), (400, 256), (1000, 512))
"""KernelSHAP's background rows and coalitions, tried in turn until it is as accurate."""


def measure(table: str, name: str, cases: int, pairs: int) -> dict[str, Any]:
    """Train one network on 1,000 rows, and explain rows that it has not seen."""
    X, y = problems.load(table, None)
    X = X.sample(1000 + cases, random_state=0)
    outcomes, data = (y[X.index] == y.mode()[0]).to_numpy()[:1000], X[:1000]
    trained, coded = architectures.train(name, data, outcomes, 64, 150), Coded(X)
    predict, reference = coded.predictor(trained, 1), coded.codes(data)
    explainer = Explainer(trained.model, data, preprocess=trained.preprocess, task="classification")
    truths = sampled(predict, coded.codes(X[1000:]), reference, pairs, seed=1)
    errors, times, ratios, unrouted, agreements, signs, behind = [], [], [], [], [], 0, 0
    for row, true in zip(range(1000, len(X)), truths, strict=True):
        off = partial(lambda a, b: float(np.linalg.norm(b - a) / np.linalg.norm(a)), true)
        start = time.perf_counter()
        explanation = explainer.explain(X.iloc[row], target=1)
        explanation.summary()
        times.append(time.perf_counter() - start)
        effects = explanation.reasons().effect[list(X)].to_numpy()
        errors.append(off(effects))
        signs += int((effects * true)[np.argsort(-abs(true))[:3]].min() < 0)
        flows = explanation.flows()
        rest = flows.pop("remainder").abs().sum()
        unrouted.append(rest / (rest + flows.sum(axis=1).abs().sum()))
        agreements.append(explanation.faithfulness.agreement)
        for size, count in _EFFORTS:
            theirs = shap.KernelExplainer(predict, shap.sample(reference, size, random_state=row))
            start = time.perf_counter()
            values = theirs.shap_values(
                coded.codes(X[row : row + 1])[0], nsamples=count, l1_reg=0, silent=True
            )
            taken = time.perf_counter() - start
            if off(values) <= errors[-1]:
                break
        else:
            behind += 1
        ratios.append(times[-1] / taken)
    return {
        "Table": table,
        "Network": name,
        "Error, median (worst)": f"{np.median(errors):.1%} ({max(errors):.1%})",
        "Wrong signs": signs,
        "Time": f"{np.median(times):.2f} s",
        "× KernelSHAP (worst)": f"{np.median(ratios):.2f} ({max(ratios):.2f})",
        "KernelSHAP still less accurate": f"{behind} of {cases}",
        "Unrouted": f"{np.median(unrouted):.0%}",
        "Graph’s agreement": f"{np.median(agreements):.0%}",
    }


def main() -> None:
    """Print a row for each table and architecture."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=["credit", "mortgages"])
    parser.add_argument("--cases", type=int, default=4)
    parser.add_argument("--pairs", type=int, default=10_000, help="of walks, for the true values")
    given = parser.parse_args()
    rows = (
        measure(table, name, given.cases, given.pairs)
        for table in given.tables
        for name in architectures.NAMES
    )
    print_table(f"Traced networks ({problems.hardware()})", rows)


if __name__ == "__main__":
    main()
