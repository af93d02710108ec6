"""Count how often the true effect is within the stated 95% error, where that is hardest.

python -m benchmarks.coverage [--seeds N]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from sklearn.neural_network import MLPClassifier

from benchmarks import skewed
from benchmarks.report import print_table
from benchmarks.shapley import exact, sampled
from sparx_widgets import Explainer

Found = Iterator[tuple[pd.DataFrame, np.ndarray]]
"""For each case, the reasons in the order of the columns, and the true values."""
_FIRST_SEED = 100
"""The errors were developed on seeds below this one."""
_PAIRS = 6000
"""How many pairs of walks stand for the true values of a wide table."""


def beside_a_rare_event(seed: int, idle: int = 0) -> Found:
    """One column is simply added, and two others pay a bonus in one row of 500."""
    X = np.random.default_rng(seed).normal(size=(600, 3 + idle))
    x = np.r_[0, 3, 2, X[0, 3:]]

    def predict(rows: np.ndarray) -> np.ndarray:
        return 15 * rows[:, 0] + 100 * (rows[:, 1] > 2.3) * (rows[:, 2] > 1)

    reasons = Explainer(predict, X, seed=seed).explain(x).reasons()
    yield reasons.loc[["x0", "x1", "x2"]], exact(predict, x[:3], X[:, :3])


def long_table(seed: int, rows: int = 60_000) -> Found:
    """One row in 2,000 is positive, and only 10,000 rows are used."""
    rng = np.random.default_rng(seed)
    X, y = skewed.clusters(0.0005, rows, rng)
    model = skewed.trained(X, y, seed)
    explainer = Explainer(model, X, seed=seed)
    for row in (*rng.choice(rows, 3), rng.choice(np.flatnonzero(y))):
        true = exact(lambda mixes: model.predict_proba(mixes)[:, 1], X[row], X)
        yield explainer.explain(X[row], target=True).reasons().sort_index(), true


def wide_mlp(seed: int) -> Found:
    """A trained network of 150 columns, whose walks share their steps."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 150))
    score = X @ (rng.normal(size=150) / np.arange(1, 151) ** 0.7) + X[:, 0] * X[:, 1]
    model = MLPClassifier([32, 16], max_iter=60, random_state=seed).fit(X, score > 0)
    yield _of_wide(Explainer(model, X, seed=seed), lambda rows: model.predict_proba(rows)[:, 1], X)


def wide_traced(seed: int, pairs: int = _PAIRS) -> Found:
    """A traced network of 120 columns, in which a few columns saturate the neurons."""
    torch.manual_seed(seed)
    first = torch.nn.Linear(120, 24)
    first.weight.data *= 30 / torch.arange(1, 121)
    layers = torch.nn.Tanh(), torch.nn.LayerNorm(24), torch.nn.Linear(24, 2)
    model = torch.nn.Sequential(first, *layers).requires_grad_(False)
    X = np.random.default_rng(seed).normal(size=(200, 120))

    def predict(rows: np.ndarray) -> np.ndarray:
        return model(torch.tensor(rows).float())[:, 1].numpy()

    yield _of_wide(Explainer(model, X, seed=seed), predict, X, pairs)


def _of_wide(
    explainer: Explainer, predict: Callable[..., np.ndarray], X: np.ndarray, pairs: int = _PAIRS
) -> tuple[pd.DataFrame, np.ndarray]:
    reasons = explainer.explain(X[0], target=1).reasons()
    return reasons.loc[[f"x{i}" for i in range(X.shape[1])]], sampled(predict, X[:1], X, pairs, 0)[
        0
    ]


def multiples(found: Found) -> np.ndarray:
    """Return each effect's distance from the truth, as a multiple of its stated error."""
    with warnings.catch_warnings(action="ignore"):
        pairs = [
            (abs(own["effect"] - true), own["error"] + 1e-9 * abs(true).max())
            for own, true in found
        ]
    return np.concatenate([gaps / errors for gaps, errors in pairs])


PROBLEMS: dict[str, tuple[Callable[[int], Found], int]] = {
    "An added column beside a rare event": (beside_a_rare_event, 10),
    "The same among 70 idle columns": (partial(beside_a_rare_event, idle=70), 10),
    "A rare class in 60,000 rows": (long_table, 1),
    "An MLP of 150 columns": (wide_mlp, 1),
    "A traced network of 120 columns": (wide_traced, 1),
}
"""Each problem, with how many times as many seeds it gets, since it is cheap."""


def _run(problem: Callable[[int], Found], seed: int) -> np.ndarray:
    return multiples(problem(seed))


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each problem."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12, help="how many tables of each kind")
    seeds, rows = parser.parse_args(arguments).seeds, []
    for name, (problem, times) in PROBLEMS.items():
        jobs = (delayed(_run)(problem, _FIRST_SEED + seed) for seed in range(times * seeds))
        found = np.concatenate(Parallel(-1)(jobs))
        covered, worst = f"{(found <= 1).mean():.1%}", f"{found.max():.1f}×"
        rows.append({"Problem": name, "Effects": len(found), "Covered": covered, "Worst": worst})
    print_table("How often the stated error covers the true effect", rows)


if __name__ == "__main__":
    main()
