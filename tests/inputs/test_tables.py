"""Rows, tables, columns and names in the forms that people have them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sparx_widgets import SparxError, SparxWidget, explain
from tests.builders import classifier, fit, random_network, regressor
from tests.inputs.people import QUICK, labels, people, shown, trained
from tests.screen import payload


def polars(frame):
    return pl.DataFrame({name: column.tolist() for name, column in frame.items()})


ROWS = {
    "frame": lambda X: X[:1],
    "dict": lambda X: X.iloc[0].to_dict(),
    "dict of lists": lambda X: X[:1].to_dict("list"),
    "records": lambda X: X[:1].to_dict("records"),
    "named tuple": lambda X: next(X.itertuples()),
    "list": lambda X: X.iloc[0].tolist(),
    "array": lambda X: X.to_numpy()[0],
    "matrix": lambda X: X.to_numpy()[:1],
    "reversed": lambda X: X.iloc[0][::-1],
    "extra column": lambda X: X[:1].assign(label=1),
    "no dropped column": lambda X: X.iloc[0].drop("id"),
    "case and spaces": lambda X: X.iloc[0].rename({"age": " Age ", "city": "CITY"}),
    "polars": lambda X: polars(X)[0],
    "polars row": lambda X: polars(X).row(0, named=True),
}
TABLES = {
    "reversed": lambda X: X[X.columns[::-1]].assign(label=1).set_index(X["id"]),
    "polars": polars,
    "array": lambda X: X.to_numpy(),
    "dict": lambda X: X.to_dict("list"),
    "records": lambda X: X.to_dict("records"),
    "lists": lambda X: X.to_numpy().tolist(),
    "nullable": lambda X: X.convert_dtypes(),
}


@pytest.fixture(scope="module")
def reference():
    model, X = trained()
    return model, X, explain(model, X.iloc[0], X, **QUICK).text()


@pytest.mark.parametrize("form", ROWS)
def test_the_form_of_a_row_changes_nothing(reference, form):
    model, X, text = reference
    assert shown(model, ROWS[form](X), X).text() == text


@pytest.mark.parametrize("form", TABLES)
def test_the_form_of_a_table_changes_nothing(reference, form):
    model, X, text = reference
    assert shown(model, X.iloc[0], TABLES[form](X)).text() == text


@pytest.mark.parametrize("form", [torch.tensor, sparse.csr_matrix, np.ndarray.tolist, pd.DataFrame])
def test_numeric_forms(form):
    model, X = random_network(np.random.default_rng(0), [3, 5, 1])
    assert shown(model, form(X[:1]), form(X)).text() == shown(model, X[0], X).text()


def test_a_pipeline_that_was_fitted_on_polars():
    X, y = people()
    scale = FunctionTransformer(
        lambda frame: frame.select(pl.col("age") / 50, pl.col("income").log())
    )
    model, X = trained(scale, X=polars(X), y=y)
    assert labels(shown(model, X[0], X, model.predict_proba(X[0]))) == [
        "age = 28",
        "income = 31,250",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.drop("income"), "lacks the column 'income'"),
        (lambda x: x.rename({"income": "incom"}), "Did you mean 'incom'"),
        (lambda x: {**x, "income": "1,5"}, "'income' of x holds '1,5'"),
        (lambda x: {**x, "income": "15"}, "'income' of x holds '15'"),
        (lambda x: {**x, "age": np.inf}, "'age' of x holds infinity"),
        (lambda x: {**x, "grade": "top"}, "'top' in the column 'grade'"),
        (lambda x: {**x, "member": None}, "'member' of x has a missing value"),
        (lambda x: {**x, "age": [1, 2]}, "one row"),
        (lambda x: x.tolist()[:3], "3 values per row, but the model takes 6: 'age'"),
        (lambda x: pd.DataFrame([x, x]), "one row, but it has 2"),
        (lambda x: pd.concat([x, x]), "'age'.* twice"),
        (lambda x: "row 0", "Series, one-row frame"),
    ],
)
@pytest.mark.parametrize("with_data", [True, False])
def test_a_bad_row_is_refused_with_its_column(reference, change, message, with_data):
    model, X, _ = reference
    with pytest.raises(SparxError, match=message):
        explain(model, change(X.iloc[0]), X if with_data else None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X[:0], "no rows"),
        (lambda X: "people.csv", "table in memory"),
        (lambda X: polars(X).lazy(), "table in memory"),
        (lambda X: X.assign(age=[*X["age"][:-1], "1,5"]), "'age' of data holds '1,5'"),
        (
            lambda X: X.assign(grade=[*X["grade"][:-1], "top"]),
            "'top' in the column 'grade' of data",
        ),
        (lambda X: X.drop(columns="city"), "data lacks the column 'city'"),
    ],
)
def test_a_bad_table_is_refused_with_its_column(reference, change, message):
    model, X, _ = reference
    with pytest.raises(SparxError, match=message):
        explain(model, data=change(X))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("with_data", [True, False])
def test_a_missing_value_says_what_it_was_filled_with(gap, with_data):
    X, y = people()
    X = X[["age", "city"]].astype({"age": float, "city": object})
    X.loc[5:20, :] = np.nan
    steps = make_column_transformer(
        (
            make_pipeline(
                SimpleImputer(strategy="constant", fill_value=3, add_indicator=True),
                StandardScaler(),
            ),
            ["age"],
        ),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["city"]),
    )
    model, _ = trained(steps, X=X, y=y)
    row = {"age": gap, "city": gap}
    explanation = shown(model, row, X if with_data else None, model.predict_proba(X[5:6]))
    commonest = X["city"].mode()[0]
    assert labels(explanation) == [
        "age = missing, filled with 3",
        # Without data, nothing tells whether that level is common enough to be named.
        f"city = missing, filled with {commonest}" if with_data else "city = missing",
    ]


def test_an_imputer_that_looks_at_other_columns():
    X, y = people()
    X = X[["age", "income"]].astype(float)
    X.loc[:9, "age"] = np.nan
    model, _ = trained(StandardScaler(), KNNImputer(), X=X, y=y)
    filled = model[0].inverse_transform(model[:2].transform(X[:1]))[0, 0]
    assert labels(shown(model, X.iloc[0], X)) == [
        f"age = missing, filled with {filled:.3g}",
        "income = 31,250",
    ]


def test_a_bare_network_cannot_take_a_missing_value():
    model, X = random_network(np.random.default_rng(0), [3, 5, 1])
    with pytest.raises(SparxError, match="'x1' of x has a missing value"):
        explain(model, [0, np.nan, 0], X)


def test_an_unseen_category_works_where_the_model_takes_it(reference):
    model, X, _ = reference
    row = X[:1].assign(city="Quito")
    assert "city = Quito" in labels(shown(model, row, X, model.predict_proba(row)))


@pytest.mark.parametrize("form", ["bool", "drop_first", "array", "scaled"])
def test_columns_that_were_one_hot_encoded_by_hand(form):
    X, y = people()
    X = pd.get_dummies(X[["age", "city", "grade"]], drop_first=form == "drop_first")
    X = (
        X.to_numpy(float)
        if form == "array"
        else (X - X.mean()) / X.std()
        if form == "scaled"
        else X
    )
    model = fit(classifier(6, max_iter=5), X, y)
    explanation = shown(model, X[:1], X, model.predict_proba(X[:1]))
    if form == "array":
        assert labels(explanation)[1:] == ["x1…x3 = x1", "x4…x6 = x6"]
    else:
        city = "none of the others" if form == "drop_first" else "Lima"
        assert labels(explanation)[1:] == [f"city = {city}", "grade = mid"]
    real = {tuple(row) for row in np.asarray(X, float)[:, 1:]}
    assert {tuple(row) for row in explanation.presenter.sparsifier.fitted.inputs[:, 1:]} <= real


def test_flags_that_merely_share_a_prefix_stay_apart():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((200, 2)) < 0.4, columns=["has_car", "has_dog"])
    model = fit(classifier(4, max_iter=5), X, X["has_car"])
    assert labels(shown(model, data=X)) == ["has_car = True", "has_dog = True"]


def test_two_dummies_on_at_once_are_refused():
    X, y = people()
    X = pd.get_dummies(X[["city"]])
    with pytest.raises(SparxError, match="exactly one"):
        explain(fit(classifier(4, max_iter=5), X, y), [1, 1, 0], X)


@pytest.mark.parametrize("classes", [["b", "a", "c"], [10, -1, 3], [True, False], [2.0, 1.0]])
def test_names_follow_the_models_classes(classes):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = fit(classifier(4, max_iter=5), X, np.resize(classes, 60))
    as_list = [f"<{label}>" for label in sorted(classes)]
    for names in (as_list, {label: f"<{label}>" for label in classes}):
        widget = SparxWidget(model, X[0], class_names=names, target=classes[0], **QUICK)
        expected = model.predict_proba(X[:1])[0, sorted(classes).index(classes[0])]
        assert repr(widget).startswith(f"SparxWidget(local, '<{classes[0]}>' {expected:.0%}")
        widget.set_state({"target": payload(widget)["controls"]["targets"][-1]["value"]})
        assert widget.explanation.target == max(classes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_names": ["one"]}, "each of 'no', 'yes'"),
        ({"class_names": {"maybe": "?"}}, "'maybe'.*'no', 'yes'"),
        ({"class_names": ["same", "same"]}, "must differ"),
        ({"target": 1}, "choices are 'no', 'yes'"),
        ({"feature_names": ["a", "b"]}, "6 different names"),
        ({"labels": [1, 2]}, "each of the 200 rows"),
    ],
)
def test_wrong_names_are_refused_with_the_choices(reference, options, message):
    model, X, _ = reference
    with pytest.raises(SparxError, match=message):
        explain(model, X.iloc[0], X, **options)


def test_feature_names_are_text_and_never_templates():
    model, X = random_network(np.random.default_rng(0), [3, 5, 1])
    names = ["{name} {0}", "年齢", "</script><img src=x onerror=alert(1)>"]
    explanation = shown(model, dict(zip(names, [1, 2, 3], strict=True)), X, feature_names=names)
    assert labels(explanation) == [f"{name} = {value}" for value, name in enumerate(names, 1)]


def test_multi_label_and_several_regression_outputs():
    X = np.random.default_rng(0).normal(size=(80, 3))
    tags = fit(classifier(6, max_iter=5), X, X > 0)
    assert (
        "gives “label 2” a probability"
        in shown(tags, X[0], X, tags.predict_proba(X[:1]), target=2).text()
    )
    values = fit(regressor(6, max_iter=5), X, X[:, :2])
    told = shown(
        values, X[0], X, values.predict(X[:1]), class_names=["width", "depth"], target="depth"
    )
    assert "a higher depth" in told.text()


def test_a_placeholder_such_as_minus_one_counts_as_missing():
    X, y = people()
    X = X[["age"]].mask(X[["age"]] < 30, -1)
    model, _ = trained(SimpleImputer(missing_values=-1, strategy="median"), X=X, y=y)
    explanation = shown(model, X.iloc[0], X, model.predict_proba(X[:1]))
    assert labels(explanation) == [
        f"age = missing, filled with {X['age'][X['age'] > 0].median():g}"
    ]
    assert explanation.presenter.sparsifier.fitted.inputs.min() >= 30


@pytest.mark.parametrize("with_data", [True, False])
@pytest.mark.parametrize("imputed", [True, False])
def test_none_as_a_category_is_not_mistaken_for_nan(imputed, with_data):
    X = pd.DataFrame({"c": pd.Series(["a", "a", "b", None] * 50, dtype=object)})
    steps = [SimpleImputer(strategy="most_frequent")] * imputed
    model, _ = trained(*steps, OneHotEncoder(handle_unknown="ignore"), X=X, y=X["c"].isna())
    for row in (X.iloc[3], X[3:4], {"c": None}, [None]):
        shown(model, row, X if with_data else None, model.predict_proba(X[3:4]))
    with pytest.raises(SparxError, match="None as a category of 'c'"):
        explain(model, {"c": np.nan})


def test_labels_in_another_order_than_the_data_are_refused(reference):
    model, X, _ = reference
    with pytest.raises(SparxError, match="another order"):
        explain(model, data=X[::-1], labels=pd.Series(people()[1]))


def test_quantities_are_no_labels_for_outputs_that_are_read_as_classes():
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(SparxError, match="task='regression'"):
        explain(torch.nn.Linear(2, 2), data=X, labels=X, task="classification")


def test_dummies_of_numbers_and_names_by_column():
    X, y = people()
    X = pd.get_dummies(X[["age"]].assign(deck=X["age"] % 3), columns=["deck"])
    model = fit(classifier(4, max_iter=5), X, y)
    assert labels(shown(model, X.iloc[0], X, feature_names={"age": "years"})) == [
        "years = 28",
        "deck = 1",
    ]
