"""Shapley values of a real pipeline, by their definition. Nothing here uses the package."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Predict = Callable[[np.ndarray], np.ndarray]
_ROWS_AT_ONCE = 100_000


class Coded:
    """A table as numbers, with a category's levels counted from 0, as LIME and SHAP take it."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.columns = list(table)
        text = table.select_dtypes(exclude="number")
        self.levels = {name: table[name].drop_duplicates().to_numpy(object) for name in text}

    def codes(self, rows: pd.DataFrame) -> np.ndarray:
        """Return rows as numbers."""
        coded = {
            name: pd.Index(known).get_indexer(rows[name]) for name, known in self.levels.items()
        }
        return rows.assign(**coded).to_numpy(float)

    def predictor(self, model: Any, output: int | None) -> Predict:
        """Return the pipeline's probability of one class, or else its value, for coded rows."""

        def predict(codes: np.ndarray) -> np.ndarray:
            rows = pd.DataFrame(codes, columns=self.columns)
            for name, known in self.levels.items():
                rows[name] = known[rows[name].to_numpy(int)]
            return model.predict(rows) if output is None else model.predict_proba(rows)[:, output]

        return predict


def exact(predict: Predict, x: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Enumerate every coalition against every reference row."""
    count, sets = len(x), np.arange(2 ** len(x))
    members = (sets[:, None] >> np.arange(count) & 1).astype(bool)
    parts = np.array_split(members, len(sets) * len(reference) // _ROWS_AT_ONCE + 1)
    mixes = (np.where(part[:, None], x, reference).reshape(-1, count) for part in parts)
    worth = np.concatenate([predict(rows).reshape(-1, len(reference)).mean(1) for rows in mixes])
    values = np.zeros(count)
    for player in range(count):
        without = sets[~members[:, player]]
        weights = [1 / count / math.comb(count - 1, size) for size in members[without].sum(1)]
        values[player] = (worth[without | 1 << player] - worth[without]) @ weights
    return values


def sampled(
    predict: Predict, cases: np.ndarray, reference: np.ndarray, pairs: int, seed: int
) -> np.ndarray:
    """Return cases × features, from random orders and their reverses. Starts take turns."""
    rng, count = np.random.default_rng(seed), cases.shape[1]
    total, owners = np.zeros(cases.shape), np.repeat(np.arange(len(cases)), pairs)
    starts = np.resize(rng.permutation(len(reference)), len(owners))
    for part in np.array_split(np.arange(len(owners)), len(owners) * count // _ROWS_AT_ONCE + 1):
        order = rng.permuted(np.tile(np.arange(count), (len(part), 1)), axis=1)
        for steps in (order, count - 1 - order):
            taken = steps[:, None] < np.arange(count + 1)[:, None]
            rows = np.where(taken, cases[owners[part], None], reference[starts[part], None])
            changes = np.diff(predict(rows.reshape(-1, count)).reshape(len(part), -1))
            np.add.at(total, owners[part], np.take_along_axis(changes, steps, 1))
    return total / (2 * pairs)
