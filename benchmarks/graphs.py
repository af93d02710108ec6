"""The default graph: how small and faithful it is, and whether its names and its rules are true."""

import argparse
import warnings
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score

from benchmarks import planted, problems
from benchmarks.report import print_table
from sparx_widgets import Explainer, Explanation

NETWORKS = ((32,), (64, 32), (48, 32, 16))
_CASES = 1


def _graph(explanation: Explanation) -> dict[str, float]:
    start, measured = perf_counter(), explanation.faithfulness
    seconds, first = perf_counter() - start, explanation.ids[0]
    return {
        "arguments": sum(map(len, explanation.ids)),
        "agreement": measured.score,
        "reasons": measured.reasons or 0,
        "named": sum(bool(explanation.members(key)["conditions"]) for key in first),
        "first": len(first),
        "seconds": seconds,
    }


def names_on_new_rows(
    explanation: Explanation, problem: problems.Problem
) -> Iterator[dict[str, float]]:
    """Check each name of a global graph in another way, on rows that the explainer never had."""
    tables = problem.train[:3000], problem.test[:3000]
    known, new = (explanation.network.activations(problem.model[0].transform(t))[0] for t in tables)
    for row, key in enumerate(explanation.ids[0]):
        if not (when := {c["feature"]: c["when"] for c in explanation.members(key)["conditions"]}):
            continue
        both = pd.get_dummies(pd.concat(tables)[list(when)]).to_numpy(float)
        trees = HistGradientBoostingRegressor(max_iter=60, learning_rate=0.2, min_samples_leaf=3)
        share = trees.fit(both[: len(known)], known[:, row]).score(both[len(known) :], new[:, row])
        met = planted.meets(tables[1], when)
        if 0 < met.sum() < len(met):
            yield {"accounted": share, "ranked": roc_auc_score(met, new[:, row])}


def tables(names: list[str], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each graph, and one for each name of a global default graph."""
    graphs, checked = list[dict[str, Any]](), list[dict[str, float]]()
    for name in names:
        for hidden in NETWORKS:
            problem = problems.train(name, hidden, seed, None)
            explainer = Explainer(problem.model, problem.train)
            for x in (None, *(problem.test.iloc[[i]] for i in range(_CASES))):
                for method in (None, "refined")[: 1 + (len(hidden) > 1)]:
                    explanation = explainer.explain(x, method=method)
                    kind = (
                        "one hidden layer"
                        if len(hidden) == 1
                        else "deep, all layers"
                        if method
                        else "deep, default"
                    )
                    graphs.append(
                        {"table": name, "graph": kind, "scope": explanation.scope}
                        | _graph(explanation)
                    )
                    if x is None and not method:
                        checked += names_on_new_rows(explanation, problem)
    return pd.DataFrame(graphs), pd.DataFrame(checked)


def rules_in_graphs(seed: int) -> pd.DataFrame:
    """Return a row for each rule that is found in a network with a planted one."""
    rows = []
    for table in ("loans", "credit", "churn"):
        for mechanism in ("subgroup", "xor", "three", "two rules"):
            for network in planted.NETWORKS:
                own = planted.plant(table, mechanism, network, seed)
                explanation = Explainer(own.model, own.rows).explain()
                for key in explanation.rules().index:
                    found = explanation.members(key)
                    width = explanation.original.widths[0]
                    lit = bool(found["arguments"])
                    rows.append(
                        {
                            "network": network,
                            "lit": lit,
                            "removed": found["removed"] if lit else np.nan,
                            "neurons": len(found["neurons"]) / width if lit else np.nan,
                        }
                    )
    return pd.DataFrame(rows)


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*problems.UNSEEN, *problems.UNSEEN_BY_NAMES])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        graphs, names = tables(arguments.tables, arguments.seed)
        rules = rules_in_graphs(arguments.seed)
    groups = graphs.groupby(["graph", "scope"])
    summary = groups[["arguments", "agreement", "reasons", "seconds"]].median()
    summary["most arguments"], summary["worst agreement"] = (
        groups.arguments.max(),
        groups.agreement.min(),
    )
    summary["named"] = groups.named.sum() / groups["first"].sum()
    by_table = graphs[graphs.graph == "deep, default"].groupby("table")
    per_table = pd.DataFrame(
        {
            "agreement": by_table.agreement.median(),
            "named": by_table.named.sum() / by_table["first"].sum(),
        }
    )
    carried = rules.groupby("network").agg(
        rules=("lit", "size"),
        lit=("lit", "mean"),
        removed=("removed", "median"),
        neurons=("neurons", "median"),
    )
    print(problems.hardware())
    titles = "Graphs", "Default graphs of deep networks", "Names on new rows", "Rules in the graph"
    for title, table in zip(
        titles, (summary, per_table, names.describe([0.05, 0.5]), carried), strict=True
    ):
        print_table(title, table.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
