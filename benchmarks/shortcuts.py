"""Time the calls that users make with and without each path that exists only for speed.

python -m benchmarks.shortcuts [--quick] [--only TABLE ...]
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.timing import answer, seconds
from sparx_widgets import Explainer
from sparx_widgets.arrays import Array
from sparx_widgets.media import table as reader
from sparx_widgets.media.table import TableReader
from sparx_widgets.neurons import mlp_walks
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.mlp import MLP

_TABLES = ["compas", "credit", "churn", "cancer"]
_MEDIUM, _LARGE = (256, 128), (500, 500, 500)


@dataclass(frozen=True)
class Shortcut:
    """A fast path, what switches it off, and the call that it is meant to speed up."""

    owner: Any
    name: str
    replacement: Callable[..., Any]
    """Takes the place of the owner's function of that name, so that the general path runs."""
    call: Callable[[Explainer, pd.DataFrame], object]
    hidden: tuple[int, ...] = (64, 32)


def _one_row(explainer: Explainer, rows: pd.DataFrame) -> object:
    return answer(explainer, rows.iloc[0])


def _one_list(explainer: Explainer, rows: pd.DataFrame) -> object:
    return answer(explainer, rows.iloc[0].tolist())


def _many_rows(explainer: Explainer, rows: pd.DataFrame) -> object:
    return explainer.explain_many(rows, progress=False).effects()


def _one_graph(explainer: Explainer, rows: pd.DataFrame) -> object:
    return explainer.explain(rows.iloc[0], clusters=4).faithfulness


def _nothing(*arguments: Any) -> None:
    return None


def _credit_from_rows(*arguments: Any) -> Array:
    return mlp_walks._credit_from_rows(*arguments)[0]


def _write_a_copy(function: Activation, z: Array, out: Array) -> Array:
    out[:] = function(z)
    return out


SHORTCUTS = {
    "Reading a usual row": Shortcut(TableReader, "_read_usual", _nothing, _one_row),
    "Widening the data’s ranges": Shortcut(reader, "widened", _nothing, _one_list),
    "Encoding rows together": Shortcut(TableReader, "expect", _nothing, _many_rows),
    "Running sums along a walk": Shortcut(mlp_walks, "_own_credit", _credit_from_rows, _one_row),
    "ReLU in place": Shortcut(Activation, "write", _write_a_copy, _one_row, _MEDIUM),
    "Single precision in batches": Shortcut(MLP, "many_layers", MLP.forward, _one_graph, _LARGE),
}


def slowdown(shortcut: Shortcut, table: str, rounds: int, many: int) -> float:
    """Return how many times as long the call takes without the shortcut, on new rows each round."""
    problem = problems.train(table, shortcut.hidden, 0, None)
    # Each side has its own explainer, so that neither gains from what the other has cached.
    fast, plain = (Explainer(problem.model, problem.train) for _ in range(2))
    ratios = []
    for seed in range(rounds + 1):
        rows = problem.test.dropna().sample(many, random_state=seed)
        with_it = seconds(partial(shortcut.call, fast, rows))
        with patch.object(shortcut.owner, shortcut.name, shortcut.replacement):
            ratios.append(seconds(partial(shortcut.call, plain, rows)) / with_it)
    # The first round only warms up.
    return float(np.median(ratios[1:]))


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each shortcut, with a column for each table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, and few rows")
    parser.add_argument("--only", nargs="+", default=_TABLES, metavar="TABLE")
    options = parser.parse_args(arguments)
    sizes = (1, 4) if options.quick else (9, 40)
    with warnings.catch_warnings(action="ignore"):
        rows = [
            {"Shortcut": name}
            | {table: f"{slowdown(shortcut, table, *sizes):.2f}×" for table in options.only}
            for name, shortcut in SHORTCUTS.items()
        ]
    print_table(f"Time without each shortcut ÷ time with it ({problems.hardware()})", rows)


if __name__ == "__main__":
    main()
