"""JupyterLab calls a widget on other threads than the one that made it."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sparx_widgets import explain
from tests.inputs.people import QUICK, people, trained


def test_pandas_output_holds_on_another_thread():
    X, y = people()
    with sklearn.config_context(transform_output="pandas"):
        by_name = make_column_transformer((StandardScaler(), ["age"]))
        model, X = trained(SimpleImputer(), by_name, X=X[["age", "income"]], y=y)
        explanation = explain(model, X.iloc[0], X, target="yes", **QUICK)
        expected = model.predict_proba(X[:1].assign(age=60))[0, 1]
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            found = pool.submit(explanation.what_if, {"age": 60}).result()
            assert found["model"]["after"] == pytest.approx(expected)
        assert pool.submit(sklearn.get_config).result()["transform_output"] == "default"


def test_a_step_on_one_thread_leaves_the_warnings_of_another_alone():
    inside, go_on = threading.Event(), threading.Event()

    def noisy(rows):
        if threading.current_thread() is not threading.main_thread():
            warnings.warn("from the step", stacklevel=1)
            inside.set()
            assert go_on.wait(60)
        return rows / 50

    X, y = people()
    model, X = trained(FunctionTransformer(noisy), X=X[["age"]], y=y)
    explanation, before = explain(model, X.iloc[0], X, **QUICK), list(warnings.filters)
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(explanation.what_if, {"age": 60})
        assert inside.wait(60)
        # This block begins while the step runs, and ends after it.
        with warnings.catch_warnings(record=True) as seen:
            try:
                with pytest.raises(UserWarning, match="from the user"):
                    warnings.warn("from the user", stacklevel=1)
            finally:
                go_on.set()
            job.result()
    assert not seen and warnings.filters == before


def test_many_threads_at_once_leave_no_filter_behind():
    model, X = trained()
    explanation, before = explain(model, X.iloc[0], X, **QUICK), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(explanation.what_if, [{"age": 60}] * 24))
    assert found == found[:1] * 24 and warnings.filters == before
