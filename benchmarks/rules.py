"""Plant rules in tables, train networks on them, and count which rules each method gives back.

python -m benchmarks.rules [--quick] [--peers] [--jobs N] [--seeds N ...] [--only TABLE ...]
"""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lime.lime_tabular import LimeTabularExplainer

from benchmarks import problems
from benchmarks.planted import MECHANISMS, NETWORKS, Planted, When, learned, matches, plant
from benchmarks.report import print_table
from benchmarks.shapley import Coded
from benchmarks.timing import answer, seconds
from sparx_widgets import Explainer
from sparx_widgets.errors import require

TABLES = ["loans", "churn", "credit", "diamonds", "jobs", "mortgages"]
_PEER_RULES, _PEER_ROWS, _FITTED_ROWS = 6, 10, 2000
_COPY = 0.8
Found = list[tuple[When, float]]


def ours(planted: Planted) -> tuple[Found, float]:
    """Return our rules, and the seconds that they take after the reasons of one case."""
    explanation = Explainer(planted.model, planted.rows).explain(
        planted.rows.iloc[0], target=None if planted.regression else 1
    )
    explanation.reasons()
    took = seconds(explanation.rules)
    rules = explanation.with_options(scope="global").rules()
    return list(zip(rules["when"], rules["effect"], strict=True)), took


def rule_fit(planted: Planted) -> Found:
    """Return the weightiest rules on several columns, of imodels' RuleFit fitted to the score."""
    rows = planted.rows[:_FITTED_ROWS]
    table = pd.get_dummies(
        rows.fillna(rows.select_dtypes("number").median()), prefix_sep="=", dtype=float
    )
    names = [f"x{index}" for index in range(table.shape[1])]
    fitted = require("imodels", "RuleFit").RuleFitRegressor(random_state=0)
    fitted.fit(table.to_numpy(), planted.score(rows), feature_names=names)
    listed = fitted._get_rules().query("type == 'rule' and coef != 0")
    found: Found = []
    for rule in listed.sort_values("importance", ascending=False).itertuples():
        when: dict[str, Any] = {}
        for name, sign, value in (part.split() for part in rule.rule.split(" and ")):
            column, _, level = str(table.columns[names.index(name)]).partition("=")
            if level:
                levels = when.get(column, rows[column].dropna().unique())
                when[column] = [each for each in levels if (str(each) == level) == (sign == ">")]
            else:
                low, high = when.get(column, (None, None))
                when[column] = (float(value), high) if sign == ">" else (low, float(value))
        found += [(when, rule.coef)] * (len(when) > 1)
    return found[:_PEER_RULES]


def shapiq_pairs(planted: Planted) -> list[set[str]]:
    """Return pairs of columns by the mean size of shapiq's interaction on a few rows."""
    coded = Coded(planted.rows)
    codes, names = coded.codes(planted.rows), coded.columns

    def score(rows: np.ndarray) -> np.ndarray:
        frame = pd.DataFrame(rows, columns=names)
        return planted.score(
            frame.assign(**{n: v[frame[n].to_numpy(int)] for n, v in coded.levels.items()})
        )

    options = {"index": "k-SII", "max_order": 2, "sample_size": 20, "random_state": 0}
    explainer = require("shapiq", "shapiq").TabularExplainer(score, codes[:200], **options)
    budget = min(2 ** len(names), 2048)
    sizes = np.sum(
        [
            abs(explainer.explain(row, budget=budget).get_n_order_values(2))
            for row in codes[-_PEER_ROWS:]
        ],
        axis=0,
    )
    pairs = sorted(combinations(range(len(names)), 2), key=lambda pair: -sizes[pair])
    return [{names[first], names[second]} for first, second in pairs]


def _lime(planted: Planted) -> tuple[float, float]:
    """Return the seconds of one LIME call, and of our answer for a row once the rules are known."""
    rows = planted.rows.dropna()
    coded, explainer = Coded(rows), Explainer(planted.model, planted.rows)
    predict, codes = (
        coded.predictor(planted.model, None if planted.regression else 1),
        coded.codes(rows),
    )
    levels = [coded.columns.index(column) for column in coded.levels]
    lime = LimeTabularExplainer(codes, "regression", categorical_features=levels, random_state=0)
    turns = [
        [
            seconds(partial(lime.explain_instance, codes[row], predict)),
            seconds(partial(answer, explainer, rows.iloc[row])),
        ]
        for row in range(4)
    ]
    theirs, later = np.median(turns[1:], axis=0)
    return theirs, later


def judged(planted: Planted, *, peers: bool) -> dict[str, float]:
    """Count the rules that the network has learned, and how many of them each method finds."""
    truths = [rule for rule in planted.rules if learned(planted, *rule)]
    (found, took), (lime, later) = ours(planted), _lime(planted)
    counts = {"networks": 1, "planted": len(planted.rules), "learned": len(truths)}
    result = (
        counts
        | {"search": took / lime, "later": later / lime}
        | _hits(planted, truths, found, "ours")
    )
    result["of those, stand-ins"] = sum(_stands_in(planted, set(when)) for when, _ in found)
    if peers:
        theirs: Found = []
        result["RuleFit time"] = seconds(lambda: theirs.extend(rule_fit(planted))) / took
        result |= _hits(planted, truths, theirs, "RuleFit")
        pairs: list[set[str]] = []
        result["shapiq time"] = seconds(lambda: pairs.extend(shapiq_pairs(planted))) / took
        # shapiq ranks every pair, so it is told how many there are to find.
        true = {frozenset(pair) for when, _ in planted.rules for pair in combinations(when, 2)}
        top = pairs[: len(true)]
        result["shapiq columns"] = sum(
            all(set(pair) in top for pair in combinations(when, 2)) for when, _ in truths
        )
    return result


def _stands_in(planted: Planted, columns: set[str]) -> bool:
    """Whether a rule is a planted one, with a near copy of a column in that column's place."""
    alike = planted.rows.select_dtypes("number").corr("spearman").abs() >= _COPY

    def like(name: str, other: str) -> bool:
        copy = name in alike and other in alike and bool(alike.loc[name, other])
        return copy or other == name.removeprefix("like ")

    return all(columns != set(when) for when, _ in planted.rules) and any(
        all(any(like(name, other) for other in when) for name in columns)
        for when, _ in planted.rules
    )


def _hits(planted: Planted, truths: Found, found: Found, name: str) -> dict[str, float]:
    columns = [set(when) for when, _ in planted.rules]
    return {
        name: sum(any(matches(planted.rows, true, each) for each in found) for true in truths),
        f"{name} columns": sum(
            any(set(when) == set(true) for when, _ in found) for true, _ in truths
        ),
        f"{name} others": sum(set(when) not in columns for when, _ in found),
    }


def _runs(
    tables: Sequence[str], seeds: Sequence[int], *, quick: bool
) -> Iterator[tuple[str, str, str, int]]:
    mechanisms, networks = (("subgroup", "none"), ["32"]) if quick else (MECHANISMS, list(NETWORKS))
    return product(tables, mechanisms, networks, seeds)


def _run(run: tuple[str, str, str, int], peers: bool) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return {"table": run[0], "mechanism": run[1]} | judged(plant(*run), peers=peers)


def _summed(runs: pd.DataFrame, by: str) -> list[dict[str, Any]]:
    counts = runs.drop(columns=["table", "mechanism", "search", "later"]).filter(
        regex="^(?!.*time)"
    )
    sums = counts.groupby(runs[by], sort=False).sum()
    sums.loc["all"] = sums.sum()
    return [{by: name, **row} for name, row in sums.astype(int).to_dict("index").items()]


def main(arguments: list[str] | None = None) -> None:
    """Print the counts by mechanism and by table, and the times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two networks for each table")
    parser.add_argument("--peers", action="store_true", help="also run shapiq and RuleFit")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--seeds", nargs="+", type=int, default=[20, 21, 22, 23], metavar="N")
    parser.add_argument("--only", nargs="+", default=TABLES, metavar="TABLE")
    options = parser.parse_args(arguments)
    wanted = _runs(options.only, options.seeds, quick=options.quick)
    runs = pd.DataFrame(Parallel(options.jobs)(delayed(_run)(run, options.peers) for run in wanted))
    for by in ("mechanism", "table"):
        print_table(f"Rules by {by}", _summed(runs, by))
    times = runs.filter(regex="search|later|time")
    medians = times.groupby(runs["table"], sort=False).median()
    medians.loc["median"], medians.loc["worst network"] = times.median(), times.max()
    rows = [{"table": name, **row} for name, row in medians.to_dict("index").items()]
    print_table(f"Our times ÷ LIME's, and the peers' ÷ ours ({problems.hardware()})", rows)


if __name__ == "__main__":
    main()
