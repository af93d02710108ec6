"""Count the rules that are claimed for models that have none: python -m benchmarks.additive.

Each model only adds up what its columns do, although many then squeeze that sum.
"""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks import planted, problems
from benchmarks.report import print_table
from sparx_widgets import explain

TABLES = ("churn", "credit", "diamonds", "jobs", "mortgages")
_ROWS = 3000
MODELS: dict[str, Callable[[], Any]] = {
    "Logistic regression": lambda: LogisticRegression(C=1e4, max_iter=500),
    "Its probability, from a function": lambda: LogisticRegression(max_iter=500),
    "Logistic regression, three classes": lambda: LogisticRegression(C=1e4, max_iter=500),
    "Naive Bayes": GaussianNB,
    "Linear SVM": LinearSVC,
    "Linear SVM, three classes": LinearSVC,
    "Linear SVM, calibrated": lambda: CalibratedClassifierCV(LinearSVC(), method="isotonic"),
    "Boosted stumps": lambda: HistGradientBoostingClassifier(max_depth=1, random_state=0),
    "Poisson regression": lambda: PoissonRegressor(alpha=0.01),
    "Ridge, cut off at zero": Ridge,
    "A network": lambda: MLPClassifier([32], early_stopping=True, random_state=0),
}


def claimed(table: str, name: str, steepness: float, seed: int) -> tuple[bool, bool]:
    """Return whether a model gets a rule, and whether it is said to add its reasons up."""
    rng = np.random.default_rng([seed, *f"{table} {name}".encode()])
    rows = planted.loans(rng) if table == "loans" else problems.load(table, None)[0].dropna()
    rows = rows.sample(min(len(rows), _ROWS), random_state=seed)
    encode = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=False),
    )
    inputs = encode.fit_transform(rows).clip(-3, 3)
    score = inputs @ (rng.normal(size=inputs.shape[1]) * (rng.random(inputs.shape[1]) < 0.7))
    score = steepness * (score - np.median(score)) / score.std()
    labels: Any = score + rng.logistic(size=len(rows)) > 0
    if "three" in name:
        labels = pd.qcut(score + rng.logistic(size=len(rows)), 3, labels=False)
    elif "Poisson" in name:
        # The counts would overflow with the score as it is.
        labels = rng.poisson(np.exp(score / steepness**0.9))
    elif "Ridge" in name:
        labels = score + rng.logistic(size=len(rows)) + 1
    with warnings.catch_warnings(action="ignore"):
        fitted = make_pipeline(encode, MODELS[name]()).fit(rows, labels)
        functions = {
            "Its probability, from a function": lambda some: fitted.predict_proba(some)[:, 1],
            "Ridge, cut off at zero": lambda some: fitted.predict(some).clip(0),
        }
        rules = explain(functions.get(name, fitted), data=rows).rules()
    return not rules.empty, "only adds" in rules.attrs["note"]


def main(arguments: list[str] | None = None) -> None:
    """Print a row for each kind of model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=TABLES, metavar="TABLE")
    parser.add_argument("--seeds", type=int, nargs="+", default=[30, 31])
    options = parser.parse_args(arguments)
    runs = list(product(options.only, MODELS, (2.0, 12.0), options.seeds))
    found = Parallel(-1)(delayed(claimed)(*run) for run in runs)
    table = pd.DataFrame(found, [run[1] for run in runs], ["With a rule", "Said to add up"])
    sums = table.assign(Models=1).groupby(level=0, sort=False).sum()
    sums.loc["All"] = sums.sum()
    print_table("Models without rules", sums.rename_axis("Model").reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
