"""Compare graphs that are tuned from that of all cases with graphs fitted for one case alone.

python -m benchmarks.tuning [TABLE ...]
"""

import argparse
import itertools
import math
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.timing import seconds
from sparx_widgets import Explainer, Explanation
from sparx_widgets.arrays import Array
from sparx_widgets.neurons.mlp import MLP

_CASES = 8
_ALONE = 1 + 1e-9
"""Any radius but 1 gives a case its own search and fit. This one has the same neighbours."""
_ROWS = 3000


def shapley_values_of_arguments(network: MLP, x: Array, reference: Array, target: int) -> Array:
    """The first arguments are the players: each has its strength at x, or at a reference row."""
    own, others = network.activations(x)[0], network.activations(reference)[0]
    count, values = own.shape[1], np.zeros(own.shape[1])
    for members in map(np.array, itertools.product([False, True], repeat=count)):
        logits = network.forward(np.where(members, own, others), 1)[-1]
        worth, size = network.head(logits)[:, target].mean(), int(members.sum())
        if size:
            values[members] += worth / size / math.comb(count, size)
        if size < count:
            values[~members] -= worth / (count - size) / math.comb(count, size)
    return values


def _effects(explanation: Explanation, reference: Array) -> dict[str, float]:
    assert explanation.encoded is not None
    given = explanation.network, explanation.encoded, reference
    exact = shapley_values_of_arguments(*given, explanation.presenter.record.target)
    ours = explanation.to_frame("arguments")["effect"][list(explanation.ids[0])].to_numpy()
    return {
        "Effects from Shapley values": float(np.linalg.norm(ours - exact) / np.linalg.norm(exact)),
        "Same largest argument": float(abs(ours).argmax() == abs(exact).argmax()),
    }


def compare(name: str) -> dict[str, Any]:
    """Return medians and shares over some new rows, for a network of 64 and 32 neurons."""
    problem = problems.train(name, (64, 32), 0, None)
    data, rows = problem.train[:_ROWS], []
    explainer, reference = Explainer(problem.model, data), problem.model[0].transform(data)
    usual = explainer.explain()
    for row in range(_CASES):
        x = problem.test.iloc[[row]]
        tuned, alone = explainer.explain(x), explainer.explain(x, radius=_ALONE)
        times = [seconds(partial(getattr, each, "faithfulness")) for each in (tuned, alone)]
        rows.append(
            {
                "tuned": times[0],
                "alone": times[1],
                "Agreement": tuned.faithfulness.score,
                "Agreement alone": alone.faithfulness.score,
                "Distance of reasons": tuned.faithfulness.reasons,
                "Shared": np.array_equal(tuned.clusters[0], usual.clusters[0]),
            }
            | _effects(tuned, reference)
        )
    table = pd.DataFrame(rows).astype(float)
    medians, shares = table.median(), table[["Shared", "Same largest argument"]].mean()
    return {
        "Table": name,
        "First graph ÷ alone": table["tuned"][0] / medians["alone"],
        "Later graph ÷ alone": table["tuned"][1:].median() / medians["alone"],
        "Points of agreement lost": 100 * (medians["Agreement alone"] - medians["Agreement"]),
        **medians[["Distance of reasons", "Effects from Shapley values"]],
        **shares,
    }


def main() -> None:
    """Print a row for each table, and the median, the least and the most of those."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*problems.UNSEEN, *problems.UNSEEN_BY_NAMES])
    with warnings.catch_warnings(action="ignore"):
        table = pd.DataFrame(map(compare, parser.parse_args().tables)).set_index("Table")
    table = pd.concat([table, table.agg(["median", "min", "max"])]).reset_index(names="Table")
    print_table(f"Tuned graphs ({problems.hardware()})", table.to_dict("records"))


if __name__ == "__main__":
    main()
