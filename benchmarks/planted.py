"""Tables with a planted mechanism, the networks trained on them, and how a found rule is judged."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import problems
from sparx_widgets.arrays import Array, Mask

When = Mapping[str, Any]
"""Conditions in the form of ``allowed=``."""
MECHANISMS = (
    "subgroup",
    "override",
    "xor",
    "three",
    "product",
    "two rules",
    "correlated",
    "50 noise",
    "none",
)
NETWORKS = {"32": ((32,), "relu"), "64, 32": ((64, 32), "relu"), "3 × 32 tanh": ((32,) * 3, "tanh")}
_ROWS, _WEIGHT = 6000, 4.0


@dataclass(frozen=True)
class Planted:
    """A trained pipeline, its rows, and the rules in their labels, each with its weight."""

    model: Any
    rows: pd.DataFrame
    rules: list[tuple[When, float]]
    regression: bool

    def score(self, rows: pd.DataFrame) -> Array:
        """Return the model's log-odds, or a regression's value."""
        if self.regression:
            return np.asarray(self.model.predict(rows), float)
        chances = self.model.predict_proba(rows).clip(1e-12)
        return np.asarray(np.log(chances[:, 1] / chances[:, 0]))


def meets(rows: pd.DataFrame, when: When) -> Mask:
    """Return which rows meet all of the conditions."""
    met = np.ones(len(rows), bool)
    for name, values in when.items():
        if isinstance(values, tuple):
            low, high = (
                end if end is not None else far
                for end, far in zip(values, (-np.inf, np.inf), strict=True)
            )
            met &= rows[name].between(low, high).to_numpy()
        else:
            met &= (rows[name].isin(values) | rows[name].isna() & (None in values)).to_numpy()
    return met


def loans(rng: np.random.Generator) -> pd.DataFrame:
    """Return made-up applicants."""
    levels = {"sex": ["female", "male"], "region": list("NESW"), "housing": ["rent", "own", "free"]}
    numbers = {
        "age": rng.integers(18, 81, _ROWS),
        "income": rng.lognormal(3.8, 0.45, _ROWS).round(1),
        "savings": rng.gamma(2, 9, _ROWS).round(1),
        "debt": rng.uniform(0, 1, _ROWS),
        "score": rng.normal(650, 70, _ROWS).round(),
    }
    return pd.DataFrame(numbers | {name: rng.choice(own, _ROWS) for name, own in levels.items()})


def _condition(column: pd.Series, rng: np.random.Generator, least: float, most: float) -> Any:
    """Return a condition that a share of the rows between these two meets, or None."""
    for _ in range(30):
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
            cut = float(column.quantile(rng.uniform(0.2, 0.8)))
            values: Any = (cut, None) if rng.random() < 0.5 else (None, cut)
        else:
            values = [
                np.array(column.dropna().unique().tolist(), object)[rng.integers(column.nunique())]
            ]
        if least <= meets(column.to_frame(), {str(column.name): values}).mean() <= most:
            return values
    return None


def _opposite(column: pd.Series, values: Any) -> Any:
    if isinstance(values, list):
        return [level for level in column.dropna().unique().tolist() if level not in values]
    low, high = values
    return (
        (None, np.nextafter(low, -np.inf)) if high is None else (np.nextafter(high, np.inf), None)
    )


def subgroup(
    rows: pd.DataFrame,
    names: Sequence[str],
    count: int,
    rng: np.random.Generator,
    shares: tuple[float, float],
) -> dict[str, Any]:
    """Draw conditions on some columns, until each of them narrows the group down."""
    while True:
        when = {
            str(n): _condition(rows[n], rng, *shares)
            for n in rng.choice(names, count, replace=False)
        }
        if None not in when.values():
            inside = meets(rows, when).mean()
            wider = (
                meets(rows, {n: v for n, v in when.items() if n != name}).mean() for name in when
            )
            if inside > 0.06 and all(inside < 0.75 * share for share in wider):
                return when


def _mechanism(
    name: str, rows: pd.DataFrame, names: list[str], rng: np.random.Generator
) -> tuple[Array, list[tuple[When, float]]]:
    """Return what a mechanism adds to each row's score, and its rules."""
    weight, rules = _WEIGHT * rng.choice([-1, 1]), list[tuple[When, float]]()
    if name == "product":
        numbers = [n for n in names if pd.api.types.is_numeric_dtype(rows[n])]
        numbers = [n for n in numbers if (rows[n] == rows[n].median()).mean() < 0.1]
        while (
            abs(
                rows[pair := rng.choice(numbers, 2, replace=False).tolist()]
                .corr("spearman")
                .iloc[0, 1]
            )
            > 0.5
        ):
            pass
        first, second = ((rows[n].rank(pct=True).fillna(0.5) - 0.5).to_numpy() for n in pair)
        middles = {n: float(rows[n].median()) for n in pair}
        rules = [
            ({n: (m, None) for n, m in middles.items()}, 3.0),
            ({n: (None, m) for n, m in middles.items()}, 3.0),
        ]
        return 24 * first * second, rules
    if name == "xor":
        (one, first), (other, second) = subgroup(rows, names, 2, rng, (0.4, 0.6)).items()
        rules = [
            ({one: first, other: _opposite(rows[other], second)}, _WEIGHT),
            ({one: _opposite(rows[one], first), other: second}, _WEIGHT),
        ]
    elif name != "none":
        shares = (0.3, 0.65) if name == "three" else (0.2, 0.55)
        rules = [(subgroup(rows, names, 3 if name == "three" else 2, rng, shares), weight)]
    if name == "two rules":
        others = [n for n in names if n != next(iter(rules[0][0]))]
        rules.append((subgroup(rows, others, 2, rng, (0.2, 0.55)), -weight))
    return sum((own * meets(rows, when) for when, own in rules), np.zeros(len(rows))), rules


@problems.TRAINED.cache
def plant(table: str, mechanism: str, network: str, seed: int) -> Planted:
    """Train on labels that follow a mechanism, and some columns alone. A third are regressions."""
    rng = np.random.default_rng([seed, *f"{table} {mechanism} {network}".encode()])
    rows = loans(rng) if table == "loans" else problems.load(table, None)[0]
    rows = rows.sample(min(len(rows), _ROWS), random_state=seed).reset_index(drop=True)
    names = list(rows.columns)
    added, rules = _mechanism(mechanism, rows, names, rng)
    for name in rng.choice(names, 4, replace=False):
        column = rows[name]
        if pd.api.types.is_numeric_dtype(column):
            ranks = column.rank(pct=True).fillna(0.5).to_numpy() - 0.5
            curves: list[Callable[[Array], Array]] = [
                lambda u: u,
                lambda u: 3 * u**2,
                lambda u: 0.5 * (u > 0.1),
            ]
            own = curves[rng.choice(3, p=[0.6, 0.2, 0.2])](ranks)
        else:
            own = rng.normal(size=column.nunique() + 1)[pd.factorize(column)[0]]
        added = added + rng.choice([-1, 1]) * rng.uniform(0.4, 1.0) * own / (own.std() or 1)
    if mechanism == "override":
        # The subgroup gets one score, whatever its other columns say.
        ((when, weight),) = rules
        met = meets(rows, when)
        added = 1.5 * (added - weight * met)
        added = np.where(met, np.median(added) + weight, added)
    if mechanism == "correlated":
        for name in rules[0][0]:
            column = rows[name]
            if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
                rows[f"like {name}"] = column + rng.normal(0, 0.6 * column.std(), len(rows))
            else:
                rows[f"like {name}"] = column.where(
                    rng.random(len(rows)) < 0.75, rng.permutation(column)
                )
    if mechanism == "50 noise":
        rows = rows.join(pd.DataFrame(rng.normal(size=(len(rows), 50))).add_prefix("noise "))
    added, regression = added - np.median(added), bool(rng.random() < 1 / 3)
    labels = (
        added + rng.normal(size=len(rows)) if regression else rng.random(len(rows)) < expit(added)
    )
    hidden, activation = NETWORKS[network]
    options = {"hidden_layer_sizes": hidden, "activation": activation, "random_state": seed}
    options |= {
        "early_stopping": True,
        "n_iter_no_change": 12,
        "learning_rate_init": 0.004,
        "batch_size": 100,
    }
    last = (
        TransformedTargetRegressor(MLPRegressor(**options), transformer=StandardScaler())
        if regression
        else MLPClassifier(**options)
    )
    encode = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        sparse_threshold=0,
    )
    with warnings.catch_warnings(action="ignore"):
        return Planted(make_pipeline(encode, last).fit(rows, labels), rows, rules, regression)


def learned(planted: Planted, when: When, weight: float) -> bool:
    """Whether the network has learned a rule: each condition switches half of its weight or more.

    That is measured on the model's own call, against the mean switch where another one fails.
    """
    rows, rng, names = planted.rows, np.random.default_rng(0), list(when)
    inside = (
        rows[meets(rows, when)].sample(400, replace=True, random_state=0).reset_index(drop=True)
    )
    outside = {
        name: rows[name][~meets(rows, {name: when[name]})]
        .sample(400, replace=True, random_state=rng)
        .reset_index(drop=True)
        for name in names
    }
    corners = np.arange(2 ** len(names))
    scores = np.array(
        [
            planted.score(
                inside.assign(
                    **{n: outside[n] for bit, n in enumerate(names) if not corner >> bit & 1}
                )
            ).mean()
            for corner in corners
        ]
    )
    switches = [
        scores[on := corners[corners >> bit & 1 == 1]] - scores[on - 2**bit]
        for bit in range(len(names))
    ]
    halves = sum(set(other) == set(when) for other, _ in planted.rules)
    return all((each[-1] - each[:-1].mean()) / (weight * halves) >= 0.5 for each in switches)


def matches(rows: pd.DataFrame, true: tuple[When, float], found: tuple[When, float]) -> bool:
    """Whether a rule has the right columns and sign, and overlaps the true subgroup by 0.7."""
    if set(true[0]) != set(found[0]) or true[1] * found[1] <= 0:
        return False
    first, second = meets(rows, true[0]), meets(rows, found[0])
    return bool((first & second).sum() >= 0.7 * (first | second).sum())
