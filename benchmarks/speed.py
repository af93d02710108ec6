"""Time the calls that users make, on real pipelines, beside LIME and KernelSHAP at their defaults.

python -m benchmarks.speed [--quick] [--only TABLE ...]
"""

import argparse
import logging
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shap
from lime.lime_tabular import LimeTabularExplainer

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.shapley import Coded
from benchmarks.timing import answer, seconds
from sparx_widgets import Explainer

_MANY = 200


def ratios(name: str, rounds: int, many: int) -> dict[str, Any]:
    """Time each job on a new row in each round. Every explainer is built beforehand."""
    problem = problems.train(name, (64, 32), 0, None)
    data, rows = problem.train[:3000].dropna(), problem.test.dropna()
    coded, regression = Coded(data), name in problems.REGRESSIONS
    predict, codes = coded.predictor(problem.model, None if regression else 1), coded.codes(data)
    levels = [coded.columns.index(column) for column in coded.levels]
    lime = LimeTabularExplainer(codes, "regression", categorical_features=levels, random_state=0)
    kernel = shap.KernelExplainer(predict, shap.sample(codes, 100, random_state=0))
    ours, own = Explainer(problem.model, data), coded.codes(rows)
    deep = problems.train(name, (100, 100, 100), 0, None).model
    ours_deep, predict_deep = (
        Explainer(deep, data),
        coded.predictor(deep, None if regression else 1),
    )
    for target in [None] if regression else problem.model.classes_:
        # The rules of each class are searched for once.
        ours.explain(rows.iloc[0], target=target).rules()

    def whole(row: int) -> object:
        explanation = ours.explain(rows.iloc[row])
        return explanation.text(), explanation.faithfulness

    jobs: dict[str, Callable[[int], object]] = {
        "LIME": lambda row: lime.explain_instance(own[row], predict),
        "SHAP": lambda row: kernel.shap_values(own[row], silent=True),
        "summary": lambda row: answer(ours, rows.iloc[row]),
        "whole": whole,
        "size": lambda row: ours_deep.explain(rows.iloc[row], clusters=4).faithfulness,
        "deep LIME": lambda row: lime.explain_instance(own[row], predict_deep),
    }
    turns = [[seconds(partial(job, row)) for job in jobs.values()] for row in range(rounds + 1)]
    times = dict(zip(jobs, np.transpose(turns[1:]), strict=True))
    start = time.perf_counter()
    ours.explain_many(rows.sample(many, replace=True, random_state=0), progress=False).effects()
    each = (time.perf_counter() - start) / many

    def ratio(job: str, peer: str) -> float:
        return float(np.median(times[job] / times[peer]))

    return {
        "Table": f"{name}, {data.shape[1]} columns",
        "LIME": f"{np.median(times['LIME']) * 1000:.0f} ms",
        "Summary ÷ LIME": ratio("summary", "LIME"),
        "Summary ÷ SHAP": ratio("summary", "SHAP"),
        "With the graph ÷ LIME": ratio("whole", "LIME"),
        "One size ÷ LIME": ratio("size", "deep LIME"),
        "Many rows ÷ SHAP": each / float(np.median(times["SHAP"])),
    }


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each table, and the median and the worst of those."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, and few rows")
    parser.add_argument("--only", nargs="+", default=list(problems.UNSEEN), metavar="TABLE")
    options = parser.parse_args(arguments)
    logging.getLogger("shap").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        sizes = (1, 8) if options.quick else (7, _MANY)
        rows = [ratios(name, *sizes) for name in options.only]
    columns = {key: [row[key] for row in rows] for key in list(rows[0])[2:]}
    rows += [
        {"Table": name, "LIME": ""} | {key: float(sum_up(each)) for key, each in columns.items()}
        for name, sum_up in (("median", np.median), ("worst", np.max))
    ]
    shown = [{k: f"{v:.2g}×" if isinstance(v, float) else v for k, v in r.items()} for r in rows]
    print_table(f"Multiples of the peers' times ({problems.hardware()})", shown)


if __name__ == "__main__":
    main()
