"""A small table with a model that has learned it, for tests of what goes wrong around them."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.builders import classifier, fit, regressor

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(300, 3)), columns=["a", "b", "c"])
Y = (X.a + X.b / 2 + _rng.normal(size=300) / 2 > 0).astype(int)
RAW = X * [10, 2, 300] + [50, 20, 2000]
TOWNS = X.assign(town=_rng.choice(["Paris", "Lyon", "Nice"], 300))
LEARN = {"max_iter": 60, "learning_rate_init": 0.02}


@cache
def bare(kind="classifier"):
    if kind == "classifier":
        return fit(classifier(8, **LEARN), X, Y)
    return fit(regressor(8, **LEARN), X, X.a + X.b)


def encoded(table, labels, *columns, network=None):
    steps = (OneHotEncoder(handle_unknown="ignore"), list(columns))
    first = make_column_transformer(steps, remainder=StandardScaler())
    return fit(make_pipeline(first, network or classifier(8, **LEARN)), table, labels)
