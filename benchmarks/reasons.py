"""Compare the reasons with the real pipeline's Shapley values, beside other estimators of them.

python -m benchmarks.reasons [--quick] [--shapiq] [--only TABLE ...]
"""

import argparse
import logging
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import peers, problems
from benchmarks.report import print_table
from benchmarks.shapley import Coded, Predict, exact, sampled
from sparx_widgets import Explainer

_DATA = 3000
# Up to so many columns, the true values come from trying every coalition.
_ENUMERATED = 9
_LEADING = 3
# A peer is judged at its best setting that takes at most these multiples of our time.
_ALLOWED = (2, 10)


@dataclass(frozen=True)
class Truth:
    """A coded case, the output that is explained for it, and its true Shapley values."""

    x: np.ndarray
    target: Any
    values: np.ndarray


def distance(ours: np.ndarray, true: np.ndarray) -> float:
    """Return ‖ours − true‖ / ‖true‖."""
    return float(np.linalg.norm(ours - true) / np.linalg.norm(true))


def wrong_sign(ours: np.ndarray, true: np.ndarray) -> bool:
    """Whether one of the three strongest reasons, by either account, has the wrong sign."""
    leading = np.concatenate([np.argsort(-abs(each))[:_LEADING] for each in (ours, true)])
    return bool((ours[leading] * true[leading] < 0).any())


def _scores(values: np.ndarray, true: np.ndarray, seconds: float) -> dict[str, Any]:
    return {"error": distance(values, true), "wrong": wrong_sign(values, true), "seconds": seconds}


def trials(
    peer: dict[Any, peers.Peer], cases: list[Truth], seconds: float, rescale: bool
) -> Iterator[pd.DataFrame]:
    """Yield the scores of each setting on the cases. A series ends once it is slower than allowed.

    ``peer`` has the peer for each target. With ``rescale``, each answer is multiplied by the factor
    that suits it best.
    """
    for number, series in enumerate(peer[cases[0].target]):
        for step in range(len(series)):
            records = []
            for case in cases:
                start = time.perf_counter()
                values = peer[case.target][number][step](case.x)
                took = time.perf_counter() - start
                if rescale:
                    values = values * abs(values @ case.values) / (values @ values)
                records.append(_scores(values, case.values, took))
            trial = pd.DataFrame(records)
            yield trial
            # The next setting has about twice the work.
            if trial["seconds"].median() > 0.6 * seconds:
                break


def best_within(tried: list[pd.DataFrame], seconds: float) -> pd.DataFrame:
    """Return the trial with the least median error in that time, or else the quickest."""
    seconds = max(seconds, min(trial["seconds"].median() for trial in tried))
    in_time = [trial for trial in tried if trial["seconds"].median() <= seconds]
    return min(in_time, key=lambda trial: trial["error"].median())


def compare(name: str, count: int, pairs: int, shapiq: bool) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Score each method on some rows that the network has not seen, and ours on all cases."""
    warnings.simplefilter("ignore")
    logging.getLogger("shap").setLevel(logging.ERROR)
    problem = problems.train(name, (50, 50), 0, None)
    table, records, cases = problem.train[:_DATA], [], []
    explainer, coded = Explainer(problem.model, table), Coded(pd.concat([table, problem.test]))
    data = coded.codes(table)

    def predictor(target: Any) -> Predict:
        classes = list(getattr(problem.model, "classes_", []))
        return coded.predictor(problem.model, classes.index(target) if classes else None)

    explainer.explain(table[:1]).reasons()
    for row, x in enumerate(coded.codes(problem.test[:count])):
        start = time.perf_counter()
        explanation = explainer.explain(problem.test.iloc[[row]])
        found = explanation.reasons().reindex(coded.columns, fill_value=0)
        seconds, predict = time.perf_counter() - start, predictor(explanation.target)
        ours, covered = found["effect"].to_numpy(), np.nan
        if len(x) <= _ENUMERATED:
            true = exact(predict, x, data)
            covered = np.mean(abs(ours - true) <= found["error"] + 1e-12)
        else:
            true = sampled(predict, x[None], data, len(data) * -(-pairs // len(data)), row)[0]
        records.append(_scores(ours, true, seconds) | {"covered": covered})
        cases.append(Truth(x, explanation.target, true))
    scores = [pd.DataFrame(records).assign(method="Ours", allowed=each) for each in _ALLOWED]
    our_time = scores[0]["seconds"].median()

    by_method: dict[str, dict[Any, peers.Peer]] = {}
    for target in {case.target for case in cases}:
        predict = predictor(target)
        made = {
            "LIME": peers.lime(predict, data, coded),
            "KernelSHAP": peers.kernel_shap(predict, data),
        }
        if shapiq:
            made |= peers.from_shapiq(predict, data)
        for method, peer in made.items():
            by_method.setdefault(method, {})[target] = peer
    for method, by_target in by_method.items():
        # LIME's weights are on another scale than Shapley values.
        tried = list(trials(by_target, cases, max(_ALLOWED) * our_time, rescale=method == "LIME"))
        for allowed in _ALLOWED:
            best = best_within(tried, allowed * our_time)
            scores.append(best.assign(method=method, allowed=allowed))
    scored = pd.concat(scores).assign(table=name)
    scored["time"] = scored["seconds"] / our_time

    overall = explainer.explain()
    ours = overall.reasons()["effect"].reindex(coded.columns, fill_value=0).to_numpy()
    true = abs(sampled(predictor(overall.target), data[: pairs // 20], data, 96, 0)).mean(0)
    return scored, {"columns": len(ours), "error": distance(ours, true)}


def summarise(scores: pd.DataFrame) -> dict[str, str]:
    """Give each method's median error, with its worst case in brackets."""
    errors = scores.groupby("method", sort=False)["error"]
    covered = scores["covered"].mean()
    return {method: f"{own.median():.1%} ({own.max():.1%})" for method, own in errors} | {
        "Covered": "" if np.isnan(covered) else f"{covered:.0%}"
    }


def main(arguments: list[str] | None = None) -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one case, and rough true values")
    parser.add_argument("--shapiq", action="store_true", help="also run shapiq's estimators")
    parser.add_argument("--only", nargs="+", choices=list(problems.LOADERS))
    options = parser.parse_args(arguments)
    names = options.only or list(problems.UNSEEN)
    count, pairs = (1, 2000) if options.quick else (10, 24_000)
    jobs = (delayed(compare)(name, count, pairs, options.shapiq) for name in names)
    results = Parallel(-1 if len(names) > 1 else 1)(jobs)
    errors = [overall["error"] for _, overall in results]
    for allowed, scores in pd.concat([scored for scored, _ in results]).groupby("allowed"):
        rows = [
            {"": f"{name} ({overall['columns']})"}
            | summarise(scores[scores["table"] == name])
            | {"All cases": f"{overall['error']:.1%}"}
            for name, (_, overall) in zip(names, results, strict=True)
        ]
        mean_sizes = f"{np.median(errors):.1%} ({max(errors):.1%})"
        rows.append({"": "**All**"} | summarise(scores) | {"All cases": mean_sizes})
        print_table(f"Errors, where the others have up to {allowed} times our time", rows)
        by_method = scores.groupby("method", sort=False)
        print(
            "\nCases with a leading reason of the wrong sign:", by_method["wrong"].sum().to_dict()
        )
        print("Time as a multiple of ours:", by_method["time"].median().round(1).to_dict())
    print(problems.hardware())


if __name__ == "__main__":
    main()
