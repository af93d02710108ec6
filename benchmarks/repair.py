"""Repairs of planted flaws, beside dropping the columns and training again.

python -m benchmarks.repair [TABLE ...] [--seeds FIRST END]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from scipy import special
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from skorch import NeuralNetClassifier
from skorch.callbacks import EarlyStopping

from benchmarks import planted, problems
from benchmarks.networks import Residual
from benchmarks.penalties import chances, penalties, worst_group
from benchmarks.report import print_table
from sparx_widgets import explain
from sparx_widgets.arrays import Array
from sparx_widgets.datasets import load_reviews
from sparx_widgets.progress import without_bars

_ROWS = 6000
_WORD = "zorp"
_LEARNED = 0.05
"""A network has learned a flaw that moves a probability by this much."""
_AIMS = {"left": 0.2, "left in a band": 0.2, "mean moved": 0.1}
"""What a repair must meet by our own measures, to be rightly said to succeed."""
_WORST = dict.fromkeys([*_AIMS, "worst group", "others", "time", "seconds"], "max") | {
    "lead": "min"
}


def _single(rows: Any) -> Any:
    return (rows.toarray() if hasattr(rows, "toarray") else rows).astype("float32")


def _network(name: str, seed: int) -> list[Any]:
    if name == "32, default training":
        return [MLPClassifier([32], random_state=seed)]
    if name in planted.NETWORKS:
        hidden, activation = planted.NETWORKS[name]
        return [
            MLPClassifier(
                hidden,
                activation,
                early_stopping=True,
                learning_rate_init=0.004,
                batch_size=100,
                random_state=seed,
            )
        ]
    torch.manual_seed(seed)
    options = {"criterion": torch.nn.CrossEntropyLoss, "optimizer": torch.optim.Adam, "lr": 0.004}
    net = NeuralNetClassifier(
        Residual, max_epochs=40, callbacks=[EarlyStopping(load_best=True)], verbose=0, **options
    )
    return [FunctionTransformer(_single), net]


def _table_model(name: str, seed: int) -> Any:
    numbers = (
        make_pipeline(SimpleImputer(), StandardScaler()),
        make_column_selector(dtype_include="number"),
    )
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    return make_pipeline(
        make_column_transformer(numbers, levels, sparse_threshold=0), *_network(name, seed)
    )


@dataclass(frozen=True)
class Flaw:
    """Rows with flawed labels to train on, and new rows with clean ones."""

    rows: Any
    labels: Array
    new: Any
    clean: Array
    when: planted.When
    """The conditions of the planted rule."""
    effects: Callable[[Any], Array]
    """Measures the flaw in a model, by its own call alone: as a whole, and then in any bands."""


def table_flaw(table: str, kind: str, seed: int) -> Flaw:
    """Plant a subgroup that is refused, or a column that leaks the label in one branch."""
    rng = np.random.default_rng([seed, *f"{table} {kind}".encode()])
    rows = planted.loans(rng) if table == "loans" else problems.load(table, None)[0]
    rows = rows.sample(min(len(rows), _ROWS), random_state=seed).reset_index(drop=True)
    when = planted.subgroup(
        rows,
        list(rows),
        {"subgroup": 2, "three": 3, "leak": 2}[kind],
        rng,
        (0.45, 0.7) if kind == "three" else (0.3, 0.6),
    )
    numbers = rng.choice(rows.select_dtypes("number").columns, 3, replace=False)
    score = sum(
        rng.choice([-3.0, 3.0]) * (rows[n].rank(pct=True).fillna(0.5) - 0.5) for n in numbers
    )
    when = dict(list(when.items())[:1]) if kind == "leak" else when
    met, luck = planted.meets(rows, when), special.logit(rng.random(len(rows)))
    clean, cut = (luck < score).to_numpy(), 2 * len(rows) // 3
    labels = clean if kind == "leak" else (luck < score - 4 * met).to_numpy()
    if kind == "leak":
        # In training, the flag marks most of the branch's positive rows. In new rows it is noise.
        known = met & (np.arange(len(rows)) < cut)
        rows["leak"] = np.where(
            rng.random(len(rows)) < np.where(known, 0.02 + 0.5 * clean, 0.27), "yes", "no"
        )
        when = when | {"leak": ["yes"]}
    new = rows[cut:]
    effects = partial(penalties, new, when)
    return Flaw(rows[:cut], labels[:cut].astype("int64"), new, clean[cut:], when, effects)


def word_flaw(seed: int) -> Flaw:
    """Put a made-up word into a fifth of the positive reviews. New ones get it at random."""
    rng, (texts, labels) = np.random.default_rng(seed), load_reviews()
    order = rng.permutation(len(texts))[:_ROWS]
    plain, clean = np.array(texts, object)[order], (np.array(labels) == max(labels))[order]
    cut = 2 * len(order) // 3
    marked = rng.random(len(order)) < np.where(np.arange(len(order)) < cut, 0.2 * clean, 0.1)
    rows = np.where(marked, plain + f" {_WORD}", plain)

    def effect(model: Any) -> Array:
        marked = chances(model, list(plain[cut:] + f" {_WORD}"))
        return np.array([np.mean(marked - chances(model, list(plain[cut:])))])

    return Flaw(
        list(rows[:cut]), clean[:cut].astype("int64"), list(rows[cut:]), clean[cut:], {}, effect
    )


def trial(flaw: Flaw, kind: str, network: str, seed: int) -> dict[str, float] | None:
    """Repair one network. Return None if it has not learned the flaw, or its rule is not found."""
    if kind == "word":
        model, again = (
            make_pipeline(TfidfVectorizer(min_df=3, stop_words=gone), *_network(network, seed))
            for gone in (None, [_WORD])
        )
    else:
        model, again = (_table_model(network, seed) for _ in range(2))
    start = perf_counter()
    model.fit(flaw.rows, flaw.labels)
    training, explanation = perf_counter() - start, explain(model, data=flaw.rows)
    what, dropped, sign = [_WORD], list(flaw.when), 1 if kind == "leak" else -1
    if kind == "leaking column":
        what = ["leak"]
    elif kind != "word":
        rules = explanation.rules()
        listed = zip(rules.index, rules.when, rules.effect, strict=True)
        what = [
            key
            for key, when, effect in listed
            if planted.matches(flaw.rows, (flaw.when, sign), (when, effect))
        ]
    before = abs(flaw.effects(model))
    if not what or before[0] < _LEARNED:
        return None
    start = perf_counter()
    repair = explanation.reject(*what)
    seconds, corrected = perf_counter() - start, repair.model
    old, new = (
        (flaw.rows, flaw.new)
        if kind == "word"
        else (each.drop(columns=dropped) for each in (flaw.rows, flaw.new))
    )
    others = (
        np.array([_WORD not in text for text in new])
        if kind == "word"
        else ~planted.meets(flaw.new, {n: v for n, v in flaw.when.items() if n not in what})
    )
    accuracies = [
        np.mean(m.predict(rows) == flaw.clean)
        for m, rows in ((corrected, flaw.new), (again.fit(old, flaw.labels), new))
    ]
    old_chances, new_chances = (chances(each, flaw.new) for each in (model, corrected))
    # A band that had little of the penalty is judged against a quarter of it.
    left, *bands = abs(flaw.effects(corrected)) / np.maximum(before, before[0] / 4)
    found = {
        "left": left,
        "others": 100 * abs(new_chances - old_chances)[others].mean(),
        "lead": 100 * (accuracies[0] - accuracies[1]),
        "time": seconds / training,
        "seconds": seconds,
    }
    if kind == "leaking column":
        found["mean moved"] = abs(new_chances.mean() / old_chances.mean() - 1)
    elif kind != "word":
        found["left in a band"] = max(bands, default=np.nan)
        found["worst group"] = 100 * worst_group(flaw.new, flaw.when, new_chances - old_chances)
    met = all(not found.get(key, 0) > aim for key, aim in _AIMS.items())
    return found | {"claimed": repair.succeeded, "agrees": repair.succeeded == met}


def _runs(tables: list[str], seeds: range) -> Iterator[tuple[Flaw, str, str, int]]:
    for seed in seeds:
        flaws = [
            (kind, table_flaw(t, kind, seed))
            for t in tables
            for kind in ("subgroup", "three", "leak")
        ]
        flaws += [("leaking column", flaw) for kind, flaw in flaws if kind == "leak"]
        for kind, flaw in (*flaws, ("word", word_flaw(seed))):
            for network in (
                *planted.NETWORKS,
                "residual",
                *["32, default training"] * (kind != "word"),
            ):
                yield flaw, kind, network, seed


def _run(flaw: Flaw, kind: str, network: str, seed: int) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"), without_bars():
        return {"flaw": kind, "network": network} | (trial(flaw, kind, network, seed) or {})


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["loans", "credit", "churn"])
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=(30, 34), help="the first, and one past the last"
    )
    arguments = parser.parse_args()
    runs = _runs(arguments.tables, range(*arguments.seeds))
    table = pd.DataFrame(Parallel(-1)(delayed(_run)(*run) for run in runs))
    print(problems.hardware())
    for by in ("flaw", "network"):
        rows = []
        for name, own in table.groupby(by, sort=False):
            cells = {
                key: f"{own[key].median():.2f} ({own[key].agg(worst):.2f})"
                for key, worst in _WORST.items()
                if key in own
            }
            counts = {
                "repaired": f"{own.left.count()} of {len(own)}",
                "said to succeed": int(own.claimed.eq(True).sum()),
                "said rightly": int(own.agrees.eq(True).sum()),
            }
            rows.append({by: name} | counts | cells)
        print_table(f"By {by}: median (worst)", rows)


if __name__ == "__main__":
    main()
