"""Preprocessing and the wrappers around a network."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as columns
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from sparx_widgets import SparxError, SparxWidget, explain
from tests.builders import classifier, fit, regressor
from tests.inputs.people import QUICK, labels, people, shown, standard, trained

NUMBERS, TEXT = ["age", "income"], ["city", "grade"]
LABELS = ["age = 28", "income = 31,250", "city = Lima", "grade = mid", "member = True"]


class Rescale(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return X.assign(income=np.log(X["income"]), age=X["age"] / 10)


def mixed(numbers, text=None, **options):
    text = text or pre.OneHotEncoder(sparse_output=False)
    return columns((numbers, NUMBERS), (text, TEXT), ("passthrough", ["member"]), **options)


PREPROCESSING = {
    "standard": lambda: [standard()],
    "sparse": lambda: [standard(sparse_threshold=1), pre.MaxAbsScaler()],
    "pandas output": lambda: [mixed(pre.RobustScaler()).set_output(transform="pandas")],
    "polars output": lambda: [mixed(pre.MinMaxScaler()).set_output(transform="polars")],
    "nested": lambda: [
        make_pipeline(make_pipeline(standard()), "passthrough", pre.StandardScaler())
    ],
    "positions": lambda: [
        columns(
            (pre.StandardScaler(), slice(0, 2)),
            (pre.OneHotEncoder(drop="first"), [2, 3]),
            ("drop", [-1]),
            remainder="passthrough",
        )
    ],
    "selector": lambda: [
        columns(
            (pre.StandardScaler(), make_column_selector(dtype_include="number")),
            (pre.OneHotEncoder(drop="if_binary"), [*TEXT, "member"]),
        )
    ],
    "bins": lambda: [mixed(pre.KBinsDiscretizer(8, strategy="uniform"))],
    "splines": lambda: [mixed(pre.SplineTransformer())],
    "quantiles": lambda: [mixed(pre.QuantileTransformer(n_quantiles=50))],
    "box-cox": lambda: [mixed(pre.PowerTransformer("box-cox"))],
    "logarithm": lambda: [
        mixed(make_pipeline(pre.FunctionTransformer(np.log), pre.StandardScaler()))
    ],
    "union": lambda: [mixed(make_union(pre.StandardScaler(), pre.MinMaxScaler()))],
    "target encoding": lambda: [mixed(pre.StandardScaler(), pre.TargetEncoder())],
    "imputed text": lambda: [
        mixed(
            make_pipeline(KNNImputer(), pre.StandardScaler()),
            make_pipeline(SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder()),
        )
    ],
    "own transformer": lambda: [Rescale(), standard()],
}


@pytest.mark.parametrize("with_data", [True, False], ids=["data", "no data"])
@pytest.mark.parametrize("name", PREPROCESSING)
def test_one_node_per_original_column_in_its_own_units(name, with_data):
    model, X = trained(*PREPROCESSING[name]())
    explanation = shown(model, X.iloc[0], X if with_data else None, model.predict_proba(X[:1]))
    assert labels(explanation) == LABELS
    assert np.ptp(explanation.presenter.sparsifier.fitted.inputs, axis=0).astype(bool).mean() > 0.5
    if with_data:
        assert len(labels(shown(model, data=X))) == 5


def test_without_data_the_spread_is_the_scalers():
    model, X = trained()
    age = explain(model, X.iloc[0], **QUICK).presenter.record.schema.features[0]
    assert (age.mean, age.spread) == pytest.approx((X["age"].mean(), X["age"].std(ddof=0)))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: GridSearchCV(model, {}, cv=2),
        lambda model: Pipeline(
            [("prepare", model[0]), ("search", GridSearchCV(model[1], {}, cv=2))]
        ),
        lambda model: make_pipeline(make_pipeline(model)),
        FrozenEstimator,
    ],
)
def test_searches_and_other_wrappers(wrap):
    X, y = people()
    model = fit(wrap(trained()[0]), X, y)
    assert labels(shown(model, X.iloc[0], X, model.predict_proba(X[:1]))) == LABELS


def test_mixed_columns_become_components_beside_the_others():
    model, X = trained(mixed(make_pipeline(pre.StandardScaler(), PCA(2))))
    explanation = shown(model, X.iloc[0], X, model.predict_proba(X[:1]))
    assert [label.split(" = ")[0] for label in labels(explanation)] == [
        *TEXT,
        "member",
        "pca0",
        "pca1",
    ]
    assert "mixes columns" in explanation.text() and "income" in explanation.reasons().index
    assert labels(shown(model, data=X))[-1] == "higher pca1"


@pytest.mark.parametrize(
    ("step", "names"),
    [
        (pre.PolynomialFeatures(include_bias=True), ["age", "income", "age income"]),
        (pre.Normalizer(), ["age (mixed)", "income (mixed)"]),
        (SelectKBest(k=1), ["age"]),
    ],
)
def test_only_what_depends_on_one_column_is_named_after_it(step, names):
    X, _ = people()
    model, X = trained(pre.StandardScaler(), step, X=X[NUMBERS], y=X["age"] > 40)
    explanation = shown(model, X.iloc[0], X, model.predict_proba(X[:1]))
    assert [label.split(" = ")[0] for label in labels(explanation)] == names


def test_dates_and_free_text():
    X, y = people()
    X = X[["age"]].assign(
        joined=pd.date_range("2020-01-01", periods=200),
        note=np.where(y == "yes", "very good", "bad"),
    )
    month = pre.FunctionTransformer(lambda dates: dates["joined"].dt.month.to_frame() / 12)
    steps = columns(
        (pre.StandardScaler(), ["age"]), (month, ["joined"]), (TfidfVectorizer(), "note")
    )
    model, X = trained(steps, X=X, y=y)
    explanation = shown(model, X.iloc[0], X, model.predict_proba(X[:1]))
    assert labels(explanation) == ["age = 28", "joined = 2020-01-01", "note = bad"]


@pytest.mark.parametrize(
    "options",
    [
        {"transformer": pre.StandardScaler()},
        {"func": np.log, "inverse_func": np.exp},
        {"func": np.log1p, "inverse_func": np.expm1},
    ],
)
def test_a_regression_speaks_in_the_targets_units(options):
    X, _ = people()
    network = regressor(6, max_iter=100, learning_rate_init=0.05)
    model = fit(
        TransformedTargetRegressor(make_pipeline(standard(), network), **options), X, X["income"]
    )
    explanation = shown(model, X.iloc[0], X, model.predict(X[:1]))
    assert f"{model.predict(X[:1])[0]:,.0f}" in explanation.story[0].text
    assert explanation.graph_output == pytest.approx(explanation.model_output)


class Meddling(Pipeline):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


def refused_models():
    model, _ = trained()
    broken, _ = trained()
    broken[-1].coefs_[1][0] = np.nan
    return {
        "MLPClassifier is not fitted": make_pipeline(standard(), classifier(3)),
        "GridSearchCV is not fitted": GridSearchCV(model, {}),
        "'columntransformer' is not fitted": make_pipeline(standard(), model[-1]),
        "layer 2 hold NaN": broken,
        "Cannot explain a NoneType": None,
    }


def test_what_cannot_be_explained_is_refused_by_name():
    X, _ = people()
    for message, model in refused_models().items():
        with pytest.raises(SparxError, match=message):
            explain(model, X.iloc[0], X)


def test_a_pipeline_whose_probabilities_contradict_its_predict_keeps_both():
    model, X = trained()
    model = Meddling(model.steps)
    explanation = explain(model, X.iloc[0], X)
    assert explanation.model_output == pytest.approx(model.predict_proba(X[:1])[0])
    assert explanation.target == model.predict(X[:1])[0]
    assert any("predict says" in each for each in explanation.warnings)


def test_a_widget_outlives_a_refit_of_the_pipeline():
    model, X = trained()
    widget = SparxWidget(model, X.iloc[0], X, scope="global", **QUICK)
    expected = model.predict_proba(X[:1])[0]
    fit(model, X[X["city"] != "Pune"], X["member"][X["city"] != "Pune"])
    widget.scope = "local"
    assert widget.explanation.model_output == pytest.approx(expected)
