"""A made-up table with every ordinary kind of column, and ways to check explanations of it."""

import json
import re

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from sparx_widgets import SparxWidget, explain
from tests.builders import classifier, fit
from tests.screen import payload

QUICK = {"clusters": 2, "samples": 200}


def people(rows=200):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows),
            "income": rng.lognormal(10, 0.5, rows).round(2),
            "city": rng.choice(["Oslo", "Lima", "Pune"], rows),
            "grade": pd.Categorical(rng.choice(["low", "mid", "high"], rows)),
            "member": rng.random(rows) < 0.4,
            "id": [f"person-{row}" for row in range(rows)],
        }
    )
    X.loc[0, ["age", "income", "city", "grade", "member"]] = 28, 31250.0, "Lima", "mid", True
    return X, np.where((X["age"] > 40) ^ (X["city"] == "Oslo"), "yes", "no")


def standard(**options):
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["age", "income"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city"]),
        (OrdinalEncoder(), ["grade"]),
        ("passthrough", ["member"]),
        **options,
    )


def trained(*steps, X=None, y=None):
    X, y = people() if X is None else (X, y)
    return fit(make_pipeline(*steps or [standard()], classifier(6, max_iter=5)), X, y), X


def labels(explanation):
    return [node.label for node in explanation.presenter.narrative.graph.whole.layers[0]]


def shown(model, x=None, data=None, expected=None, **options):
    """Explain, and check that the screen is sound and the output is the model's own."""
    explanation = explain(model, x, data, **QUICK | options)
    screen = json.dumps(payload(SparxWidget(explanation)), allow_nan=False)
    assert not re.search(r"\b(nan|inf|None|NaT)\b|<NA>", screen)
    if expected is not None:
        assert_allclose(explanation.model_output, np.ravel(expected), rtol=2e-5, atol=2e-6)
    return explanation
