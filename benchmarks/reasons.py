"""Compare the reasons with the real pipeline's Shapley values, beside KernelSHAP's and LIME's.

python -m benchmarks.reasons [--quick] [--only TABLE ...]
"""

import argparse
import logging
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shap
from joblib import Parallel, delayed
from lime.lime_tabular import LimeTabularExplainer

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.shapley import Coded, Predict, exact, sampled
from sparx_widgets import Explainer

_DATA, _ENUMERATED = 3000, 9
_LEADING = 3
Peer = Callable[[np.ndarray], np.ndarray]


def distance(ours: np.ndarray, true: np.ndarray) -> float:
    """Return ‖ours − true‖ / ‖true‖."""
    return float(np.linalg.norm(ours - true) / np.linalg.norm(true))


def wrong_sign(ours: np.ndarray, true: np.ndarray) -> bool:
    """Whether one of the three strongest reasons, by either account, has the wrong sign."""
    leading = np.concatenate([np.argsort(-abs(each))[:_LEADING] for each in (ours, true)])
    return bool((ours[leading] * true[leading] < 0).any())


def kernel_shap(predict: Predict, data: np.ndarray) -> Iterable[Peer]:
    """Yield KernelSHAP with ever more work, without the feature selection that would zero some."""
    for rows, share in (
        (10, 0.05),
        (20, 0.1),
        (35, 0.15),
        (50, 0.25),
        (100, 0.3),
        (100, 1),
        (300, 1),
    ):
        explainer = shap.KernelExplainer(predict, shap.sample(data, rows, random_state=0))
        samples = 2 * data.shape[1] + round(2048 * share)
        yield partial(explainer.shap_values, nsamples=samples, l1_reg=False, silent=True)


def lime(predict: Predict, data: np.ndarray, coded: Coded) -> Iterable[Peer]:
    """Yield LIME with ever more samples. A weight is the effect of the case's bin or level."""
    categories, middle = [coded.columns.index(name) for name in coded.levels], np.nanmean(data, 0)
    explainer = LimeTabularExplainer(
        np.where(np.isnan(data), middle, data),
        "regression",
        categorical_features=categories,
        feature_selection="none",
        random_state=0,
    )

    def weights(samples: int, x: np.ndarray) -> np.ndarray:
        found = explainer.explain_instance(
            np.where(np.isnan(x), middle, x), predict, num_samples=samples
        )
        return np.array([weight for _, weight in sorted(found.local_exp[1])])

    return (partial(weights, samples) for samples in (1000, 2500, 5000, 10_000, 25_000, 60_000))


def given_time(peers: Iterable[Peer], x: np.ndarray, seconds: float) -> tuple[np.ndarray, float]:
    """Return the answer and the time of the first peer that takes at least so long."""
    for peer in peers:
        start = time.perf_counter()
        values = peer(x)
        if (took := time.perf_counter() - start) >= seconds:
            break
    return values, took


def compare(name: str, cases: int, pairs: int) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Return a record for each of some rows that the network has not seen, and a global one."""
    warnings.simplefilter("ignore")
    logging.getLogger("shap").setLevel(logging.ERROR)
    problem = problems.train(name, (50, 50), 0, None)
    table, records = problem.train[:_DATA], []
    explainer, coded = Explainer(problem.model, table), Coded(pd.concat([table, problem.test]))
    data = coded.codes(table)

    def predictor(target: Any) -> Predict:
        classes = list(getattr(problem.model, "classes_", []))
        return coded.predictor(problem.model, classes.index(target) if classes else None)

    explainer.explain(table[:1]).reasons()
    for row, x in enumerate(coded.codes(problem.test[:cases])):
        start = time.perf_counter()
        explanation = explainer.explain(problem.test.iloc[[row]])
        found = explanation.reasons().reindex(coded.columns, fill_value=0)
        seconds, predict = time.perf_counter() - start, predictor(explanation.target)
        ours, record = found["effect"].to_numpy(), {"table": name, "seconds": seconds}
        if len(x) <= _ENUMERATED:
            true = exact(predict, x, data)
            record["covered"] = np.mean(abs(ours - true) <= found["error"] + 1e-12)
        else:
            true = sampled(predict, x[None], data, len(data) * -(-pairs // len(data)), row)[0]
        record |= {"ours": distance(ours, true), "ours_wrong": wrong_sign(ours, true)}
        for peer, tries in (
            ("shap", kernel_shap(predict, data)),
            ("lime", lime(predict, data, coded)),
        ):
            theirs, took = given_time(tries, x, seconds)
            if peer == "lime":
                # Its weights are on another scale, so it is given the factor that suits it best.
                theirs = theirs * abs(theirs @ true) / (theirs @ theirs)
            record |= {peer: distance(theirs, true), f"{peer}_wrong": wrong_sign(theirs, true)}
            record[f"{peer}_time"] = took / seconds
        records.append(record)
    start = time.perf_counter()
    overall = explainer.explain()
    ours = overall.reasons()["effect"].reindex(coded.columns, fill_value=0).to_numpy()
    seconds = time.perf_counter() - start
    true = abs(sampled(predictor(overall.target), data[: pairs // 20], data, 96, 0)).mean(0)
    return records, {"columns": len(ours), "error": distance(ours, true), "seconds": seconds}


def summarise(cases: pd.DataFrame) -> dict[str, str]:
    """Give each error's median, with the worst case in brackets."""
    errors = {
        title: f"{cases[key].median():.1%} ({cases[key].max():.1%})"
        for title, key in (("Ours", "ours"), ("KernelSHAP", "shap"), ("LIME", "lime"))
    }
    covered = cases.get("covered", pd.Series(dtype=float)).mean()
    return errors | {
        "Our time": f"{cases['seconds'].median() * 1000:.0f} ms",
        "Covered": "" if np.isnan(covered) else f"{covered:.0%}",
    }


def main(arguments: list[str] | None = None) -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one case, and rough true values")
    parser.add_argument("--only", nargs="+", choices=list(problems.LOADERS))
    options = parser.parse_args(arguments)
    names, size = (
        options.only or list(problems.UNSEEN),
        (1, 2000) if options.quick else (10, 24_000),
    )
    results = Parallel(-1 if len(names) > 1 else 1)(delayed(compare)(n, *size) for n in names)
    rows, cases = [], pd.DataFrame([record for records, _ in results for record in records])
    for name, (_, overall) in zip(names, results, strict=True):
        mean_sizes = f"{overall['error']:.1%}, {overall['seconds']:.1f} s"
        own = summarise(cases[cases["table"] == name])
        rows.append({"": f"{name}, {overall['columns']} columns"} | own | {"Global": mean_sizes})
    errors = [overall["error"] for _, overall in results]
    mean_sizes = f"{np.median(errors):.1%} ({max(errors):.1%})"
    rows.append({"": "all"} | summarise(cases) | {"Global": mean_sizes})
    print_table("Distance from the true values: medians, with the worst case in brackets", rows)
    wrong = ", ".join(f"{key} {cases[f'{key}_wrong'].sum()}" for key in ("ours", "shap", "lime"))
    print(f"\nCases of {len(cases)} with a leading reason of the wrong sign: {wrong}")
    times = ", ".join(f"{key} {cases[f'{key}_time'].median():.1f}×" for key in ("shap", "lime"))
    print(f"The peers' time as a multiple of ours: {times}\n{problems.hardware()}")


if __name__ == "__main__":
    main()
