"""Whatever the library, container, order of columns and task, the numbers are the model's own."""

import itertools
import warnings

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, csr_matrix
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from sparx_widgets import Explainer, ModelError
from tests.builders import classifier, regressor
from tests.inputs.customers import (
    BOOSTERS,
    NUMBERS,
    OUTCOMES,
    X,
    catboost_booster,
    catboost_estimator,
    own_outputs,
)


def network(rows, y, task):
    last = regressor(6) if task == "quantity" else classifier(6)
    return make_pipeline(MaxAbsScaler(), last).fit(rows, y)


def boosting(rows, y, task):
    kind = HistGradientBoostingRegressor if task == "quantity" else HistGradientBoostingClassifier
    return kind(max_iter=5).fit(rows, y)


def statsmodels(rows, y, task):
    kind = {"two classes": sm.Logit, "three classes": sm.MNLogit}.get(task)
    return kind(y, rows).fit(disp=0) if kind else sm.OLS(y, rows).fit()


class Exported:
    """An ONNX session with an input for each column, beside the pipeline that it came from."""

    def __init__(self, rows, y, task):
        steps = make_column_transformer((MaxAbsScaler(), list(rows)))
        last = Ridge() if task == "quantity" else LogisticRegression()
        self.own = make_pipeline(steps, last).fit(rows, y)
        exported = to_onnx(
            self.own,
            rows[:1].astype("float32"),
            options={"zipmap": False} if task != "quantity" else None,
        )
        self.session = onnxruntime.InferenceSession(exported.SerializeToString())


GAPS = X.assign(**{"net income": X["net income"].where(X.visits != 2)})
CONTAINERS = {
    "pandas": lambda: NUMBERS,
    "categories": lambda: X,
    "missing values": lambda: GAPS,
    "polars": lambda: pl.from_pandas(NUMBERS),
    "array": lambda: NUMBERS.to_numpy(),
    "sparse matrix": lambda: csr_matrix(NUMBERS.to_numpy()),
    "sparse array": lambda: csr_array(NUMBERS.to_numpy()),
}
TAKES = {
    **{train: list(CONTAINERS) for train in BOOSTERS},
    # CatBoost cannot be trained on a sparse array.
    **{train: list(CONTAINERS)[:-1] for train in (catboost_estimator, catboost_booster)},
    network: ["pandas", "polars", "array", "sparse matrix"],
    boosting: ["pandas", "categories", "missing values", "polars", "array"],
    statsmodels: ["pandas", "array"],
    Exported: ["pandas"],
}
CASES = [
    pytest.param(train, container, task, id=f"{train.__name__}, {container}, {task}")
    for train, containers in TAKES.items()
    for container, task in itertools.product(containers, OUTCOMES)
]


def rearranged(rows, rng):
    """Return a table with its columns in another order, and with one that the model lacks."""
    if isinstance(rows, pd.DataFrame):
        return rows.assign(note="unused")[list(rng.permutation([*rows, "note"]))]
    return rows.select(rows.columns[::-1]) if isinstance(rows, pl.DataFrame) else rows


def one_row(rows, position):
    return getattr(rows, "iloc", rows)[position : position + 1]


@pytest.mark.parametrize(("train", "container", "task"), CASES)
def test_outputs_and_verdicts_are_the_models_own(train, container, task):
    rows, rng = CONTAINERS[container](), np.random.default_rng(list(f"{container}{task}".encode()))
    with warnings.catch_warnings(action="ignore"):
        model = train(rows, OUTCOMES[task].to_numpy(), task)
        owner, model = (model.own, model.session) if train is Exported else (model, model)
        own = own_outputs(owner, rows, task)
    data, close = rearranged(rows, rng), {"rtol": 1e-4, "atol": 1e-5}
    explainer, (first, second) = Explainer(model, data), rng.choice(len(own), 2)
    for explanation, row in (
        (explainer.explain(one_row(data, first)), first),
        (explainer.explain(one_row(data, first)).with_options(row=second), second),
        (Explainer(model).explain(one_row(data, second)), second),
    ):
        assert_allclose(explanation.model_output, own[row], **close)
        assert explanation.target == own[row].argmax() and not explanation.warnings
    explanation = explainer.explain(one_row(data, first))
    assert_allclose(explanation.typical, own[:, explanation.target].mean(), **close)
    names = getattr(rows, "columns", ["x0", "x1", "x2"])
    assert set(explanation.reasons().index) == set(names)


@pytest.mark.parametrize(
    "table",
    [
        X.assign(day=pd.date_range("2024", periods=240), member=X.age > 50).astype(
            {"age": "int16"}
        ),
        pl.from_pandas(X.assign(day=pd.date_range("2024", periods=240))).with_columns(
            pl.col("day").cast(pl.Date),
            pl.col("age").cast(pl.Int16),
            pl.col("net income").cast(pl.Float32),
            pl.col("city").cast(pl.String).cast(pl.Enum(["west", "south", "north"])).alias("town"),
        ),
        pa.table(NUMBERS),
        csr_matrix(NUMBERS.to_numpy("float32")),
        NUMBERS.to_numpy("int32"),
    ],
    ids=["pandas", "polars", "arrow", "sparse", "array"],
)
def test_a_function_is_always_given_the_users_container_and_types(table):
    def types(rows):
        if isinstance(rows, pd.DataFrame):
            return rows.dtypes.to_dict()
        return dict(rows.schema) if isinstance(rows, pl.DataFrame) else getattr(rows, "dtype", None)

    def age(rows):
        assert type(rows) is type(table) and types(rows) == types(table)
        dense = rows.toarray() if hasattr(rows, "toarray") else rows
        return 100.0 * np.asarray(dense[:, 0] if isinstance(dense, np.ndarray) else dense["age"])

    effects = Explainer(age, table).explain(one_row(table, 3)).reasons()["effect"]
    assert_allclose(effects.iloc[0], 100 * (X.age[3] - X.age.mean()))
    assert not effects.iloc[1:].any()


def test_a_function_that_tells_nan_from_null_in_polars_is_refused():
    table = pl.DataFrame({"a": [1.0, None, float("nan"), 4.0], "b": [1.0, 2.0, 3.0, 5.0]})
    with pytest.raises(ModelError, match="how a missing value is written"):
        Explainer(lambda rows: rows["a"].fill_null(100).fill_nan(200) + rows["b"], table)
