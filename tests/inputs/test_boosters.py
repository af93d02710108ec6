"""XGBoost, LightGBM and CatBoost, native and in scikit-learn's form."""

import re
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.shapley import Coded, exact
from sparx_widgets import DataError, ModelError, SparxWidget, explain, explain_many
from tests.inputs.customers import (
    BOOSTERS,
    CAT,
    LGB,
    NUMBERS,
    OUTCOMES,
    SCORE,
    XGB,
    X,
    catboost_estimator,
    lightgbm_booster,
    own_outputs,
    xgboost_estimator,
)

TWO, THREE, AMOUNT = OUTCOMES.values()
CODED = X.assign(city=X.city.cat.codes.astype(int) * 10 + 10)


@pytest.mark.parametrize("train", BOOSTERS)
def test_reasons_edits_and_suggestions_are_those_of_the_booster(train):
    model, coded, data = train(X, TWO, "two classes"), Coded(X), X[:80]

    def chances(rows):
        return own_outputs(model, rows.astype(X.dtypes), "two classes")[:, 1]

    def of_codes(codes):
        rows = pd.DataFrame(codes, columns=X.columns)
        return chances(rows.assign(city=coded.levels["city"][rows.city.astype(int)]))

    explanation = explain(model, X.iloc[3], data, target=1)
    true = exact(of_codes, coded.codes(X)[3], coded.codes(data))
    assert np.linalg.norm(explanation.reasons().effect[X.columns] - true) < 0.1 * np.linalg.norm(
        true
    )
    edits = {"city": "south", "net income": 70.0}
    after = explanation.what_if(edits)["model"]["after"]
    assert_allclose(after, chances(X[3:4].assign(**edits)), atol=1e-6)
    changes = [each["changes"] for each in explanation.counterfactuals()]
    turned = [(chances(X[3:4].assign(**each)) > 0.5) != (chances(X[3:4]) > 0.5) for each in changes]
    assert turned and all(turned)


@pytest.mark.parametrize("train", BOOSTERS)
def test_a_row_that_has_lost_its_types_needs_no_data(train):
    model = train(X, AMOUNT, "quantity")
    own = own_outputs(model, X[3:4], "quantity")[0]
    messy = X.iloc[3].rename({"net income": "Net Income ", "age": " AGE"})[::-1]
    for row in (X.iloc[3], X.iloc[3].to_dict(), X.iloc[3].tolist(), messy):
        assert_allclose(explain(model, row).model_output, own, rtol=1e-6)
    as_text = X.astype({"city": str})
    assert_allclose(explain(model, as_text.iloc[3], as_text).model_output, own, rtol=1e-6)
    with pytest.raises(DataError, match="lacks the column 'visits'"):
        explain(model, X.iloc[3].drop("visits"))


@pytest.mark.parametrize("train", BOOSTERS)
def test_a_misspelt_level_is_named(train):
    model = train(X, TWO, "two classes")
    (warning,) = explain(model, X.iloc[3].to_dict() | {"city": "South"}, X).warnings
    assert "never saw “South” as city" in warning and "write “south”" in warning


DECLARING = {
    "XGBoost": lambda: xgboost.XGBClassifier(**XGB, feature_types=["q", "q", "c", "q"]),
    "LightGBM": lambda: lightgbm.LGBMClassifier(**LGB, categorical_column=[2]),
    "CatBoost": lambda: catboost.CatBoostClassifier(**CAT, cat_features=["city"]),
    "scikit-learn": lambda: HistGradientBoostingClassifier(max_iter=20, categorical_features=[2]),
    "after a step": lambda: make_pipeline(
        make_column_transformer(("passthrough", ["city"]), remainder=StandardScaler()),
        HistGradientBoostingClassifier(max_iter=20, categorical_features=[0]),
    ),
    "calibrated": lambda: CalibratedClassifierCV(DECLARING["LightGBM"](), cv=2),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", DECLARING)
def test_codes_that_a_model_takes_for_categories_are_categories(name):
    model = DECLARING[name]().fit(CODED, TWO)
    said = np.array([model.predict(CODED.assign(city=code)).ravel() for code in (10, 20, 30)])
    row = int(np.ptp(said, axis=0).argmax())
    explanation = explain(model, CODED.iloc[row], CODED)
    found = explanation.counterfactuals(locked=list(NUMBERS))
    right = {
        code
        for code, own in zip((10, 20, 30), said[:, row], strict=True)
        if own != explanation.target
    }
    assert found and {each["changes"]["city"] for each in found} <= right
    assert "highest at 20" in explain(model, data=CODED).reasons().trend["city"]
    own = model.predict_proba(CODED[row : row + 1])[0]
    assert_allclose(explain(model, CODED.iloc[row]).model_output, own, atol=1e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda: GridSearchCV(lightgbm.LGBMClassifier(**LGB), {"num_leaves": [4]}, cv=2),
        lambda: CalibratedClassifierCV(catboost.CatBoostClassifier(**CAT), cv=2),
        lambda: VotingClassifier(
            [("l", lightgbm.LGBMClassifier(**LGB)), ("x", xgboost.XGBClassifier(**XGB))],
            voting="soft",
        ),
        lambda: TransformedTargetRegressor(
            catboost.CatBoostRegressor(**CAT), transformer=StandardScaler()
        ),
        lambda: make_pipeline("passthrough", catboost.CatBoostClassifier(**CAT)),
    ],
)
def test_a_booster_in_a_wrapper_gets_its_columns_by_name(make):
    model, turned = make().fit(NUMBERS, TWO), NUMBERS[NUMBERS.columns[::-1]]
    method = getattr(model, "predict_proba", model.predict)
    for given in (model, method):
        explanation = explain(given, turned.iloc[3], turned)
        assert_allclose(explanation.model_output, np.ravel(method(NUMBERS[3:4])), atol=1e-6)
        assert set(explanation.reasons().index) == set(NUMBERS)


def test_xgboost_gets_a_polars_category_as_a_category():
    table = pl.from_pandas(X.astype({"city": str})).with_columns(
        pl.col("city").cast(pl.Categorical)
    )
    model = xgboost_estimator(table, TWO, "two classes")
    explanation, own = explain(model, table[3], table, target=1), model.predict_proba(table)
    assert_allclose(
        [explanation.model_output[1], explanation.typical], [own[3, 1], own[:, 1].mean()], atol=1e-6
    )
    assert_allclose(explain(model, table.row(3, named=True)).model_output, own[3], atol=1e-6)


def test_sparse_rows_that_xgboost_would_read_otherwise_are_refused_with_a_way_out():
    rows = csr_matrix(NUMBERS.to_numpy())
    model = xgboost_estimator(rows, X.visits == 0, "two classes")
    row = int((X.visits == 0).argmax())
    stored = rows.copy()
    stored.data[stored.data == 1] = 0
    for x, data in ((rows[row], rows.toarray()), (stored[row], stored)):
        with pytest.raises(DataError, match="NaN for each absent entry"):
            explain(model, x, data)
    dense = np.where(rows.toarray() == 0, np.nan, rows.toarray())
    assert_allclose(
        explain(model, dense[row], dense).model_output, model.predict_proba(rows[row])[0], atol=1e-6
    )


@pytest.mark.parametrize(
    ("objective", "y", "name"),
    [
        ("multi:softmax", THREE, None),
        ("binary:hinge", TWO, None),
        ("binary:logitraw", TWO, "log-odds"),
        ("reg:logistic", TWO, "prediction"),
        ("count:poisson", X.visits, "prediction"),
        ("survival:cox", AMOUNT.abs(), "hazard ratio"),
    ],
)
def test_an_objective_says_what_a_native_booster_predicts(objective, y, name):
    settings = {"objective": objective, "nthread": 1} | ({"num_class": 3} if y is THREE else {})
    booster = xgboost.train(settings, xgboost.DMatrix(NUMBERS, y), 10)
    own = booster.predict(xgboost.DMatrix(NUMBERS[3:4]))[0]
    for given in (booster, booster.predict):
        explanation = explain(given, NUMBERS.iloc[3], NUMBERS, labels=y)
        assert not explanation.warnings
        if name is None:
            assert explanation.target == own and explanation.model_output.max() == 1
        else:
            assert_allclose(explanation.model_output, [own], rtol=1e-6)
            assert name in explanation.summary()


@pytest.mark.parametrize(
    ("ranker", "groups"),
    [
        (lightgbm.LGBMRanker(**LGB), {"group": [10] * 24}),
        (xgboost.XGBRanker(**XGB), {"qid": np.arange(240) // 10}),
        (catboost.CatBoostRanker(**CAT), {"group_id": np.arange(240) // 10}),
    ],
)
@pytest.mark.parametrize("labels", [TWO, THREE])
def test_a_ranker_keeps_its_score_and_is_not_compared_with_labels(ranker, groups, labels):
    model = ranker.fit(NUMBERS, labels, **groups)
    explanation = explain(model, NUMBERS.iloc[3], NUMBERS, labels=labels)
    assert_allclose(explanation.model_output, model.predict(NUMBERS[3:4]), rtol=1e-6)
    assert not explanation.warnings and "ranking score" in explanation.summary()
    assert "not in the units of labels" in explanation.text()


def test_a_booster_that_stopped_early_predicts_with_its_best_trees():
    noise = lightgbm.Dataset(NUMBERS[:60], np.random.default_rng(0).normal(size=60))
    booster = lightgbm.train(
        LGB,
        lightgbm.Dataset(NUMBERS, SCORE),
        valid_sets=[noise],
        keep_training_booster=True,
        callbacks=[lightgbm.early_stopping(4, verbose=False)],
    )
    assert booster.best_iteration < booster.num_trees()
    assert_allclose(explain(booster, NUMBERS.iloc[3]).model_output, booster.predict(NUMBERS[3:4]))


def test_catboosts_own_threshold_and_words_for_classes():
    model = catboost_estimator(X, np.where(TWO, "yes", "no"), "two classes")
    model.set_probability_threshold(0.7)
    row = X[(model.predict_proba(X)[:, 1] > 0.5) & (model.predict(X) == "no")][:1]
    explanation = explain(model, row, X)
    assert explanation.target == "no" and "30% is enough" in explanation.summary()
    assert not explanation.warnings


@pytest.mark.parametrize(
    "model", [xgboost.XGBClassifier(), lightgbm.LGBMRegressor(), catboost.CatBoostClassifier()]
)
def test_an_unfitted_booster_is_refused(model):
    with pytest.raises(ModelError, match="not fitted"):
        explain(model, NUMBERS.iloc[0], NUMBERS)


@pytest.mark.parametrize("kind", [xgboost.DMatrix, lightgbm.Dataset, catboost.Pool])
def test_a_librarys_own_table_is_refused_with_a_way_out(kind):
    model = lightgbm_booster(NUMBERS, SCORE, "quantity")
    with pytest.raises(DataError, match=f"not {kind.__name__}. Pass the rows"):
        explain(model, NUMBERS.iloc[0], kind(NUMBERS))


def test_boosters_go_to_workers():
    for train in BOOSTERS[3:]:
        model = train(X, AMOUNT, "quantity")
        many = explain_many(model, X[:2], X[:40], n_jobs=2, progress=False)
        own = own_outputs(model, X[:2], "quantity")
        assert_allclose([each.model_output for each in many], own, rtol=1e-6)


@pytest.mark.parametrize(
    "booster",
    [
        xgboost.XGBClassifier(**XGB),
        lightgbm.LGBMClassifier(**LGB),
        catboost.CatBoostClassifier(**CAT),
    ],
)
def test_the_readmes_example_runs_with_a_booster_in_place_of_its_network(booster):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    code, count = re.subn(
        r"MLPClassifier\(\[.*?\)", "booster", re.findall(r"```python\n(.*?)```", readme, re.S)[0]
    )
    if isinstance(booster, xgboost.XGBClassifier):
        # XGBoost takes no words for classes.
        code = code.replace("encode = ", "y = y == 'full-time'\nencode = ")
    exec(code, found := {"booster": booster})
    widget, own = found["widget"], found["model"].predict_proba(found["X"][8:9])[0]
    assert count == 1 and isinstance(widget, SparxWidget) and not widget.explanation.warnings
    assert_allclose(widget.explanation.model_output, own, atol=1e-6)
    assert set(widget.explanation.reasons().index) == set(found["X"])


@pytest.mark.parametrize("level", ["Zürich", "東京"])
def test_levels_that_xgboost_has_lost_come_from_the_rows_or_are_asked_for(level):
    rows = X.assign(city=X.city.cat.rename_categories({"south": level}))
    model, case = xgboost_estimator(rows, TWO, "two classes"), rows[rows.city == level][:1]
    for explanation in (explain(model, case.iloc[0], rows), explain(model, case)):
        assert_allclose(explanation.model_output, model.predict_proba(case)[0], rtol=1e-5)
        assert not explanation.warnings
    with pytest.raises(DataError, match="category types that they had in training"):
        explain(model, case.iloc[0])


@pytest.mark.parametrize("train", BOOSTERS)
@pytest.mark.parametrize(("trained", "given"), [([0, 1, 2], [2, 0, 1]), ([2, 0, 1], [0, 1, 2])])
def test_numbered_columns_are_matched_by_their_numbers(train, trained, given):
    rows = NUMBERS.set_axis(trained, axis=1)
    model = train(rows, AMOUNT, "quantity")
    for data in (rows[given], rows, None):
        explanation = explain(model, rows[given].iloc[3], data)
        assert_allclose(explanation.model_output, own_outputs(model, rows, "quantity")[3], 1e-5)


def test_a_case_follows_the_numbered_columns_of_the_data():
    rows = NUMBERS.set_axis([0, 1, 2], axis=1)
    model = HistGradientBoostingClassifier(max_iter=5).fit(rows, TWO)
    explanation = explain(model, rows[[2, 0, 1]].iloc[3], rows)
    assert_allclose(explanation.model_output, model.predict_proba(rows)[3])


def test_lightgbm_never_gets_the_levels_of_one_column_for_another():
    # An ordered category is no categorical feature, but the booster lists its levels too.
    grades = pd.qcut(X.age, 3, labels=[10, 20, 30])
    rows = NUMBERS.assign(age=grades, city=X.city.cat.codes)
    model = lightgbm.LGBMClassifier(**LGB).fit(rows, TWO, categorical_feature=["city"])
    for explanation in (explain(model, rows.iloc[3], rows), explain(model, rows[3:4])):
        assert_allclose(explanation.model_output, model.predict_proba(rows)[3], rtol=1e-5)
        assert not explanation.warnings
    with pytest.raises(DataError, match="which of its columns of numbers were categories"):
        explain(model, rows.iloc[3])


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(objective="multiclassova", **LGB),
        catboost.CatBoostClassifier(loss_function="MultiClassOneVsAll", **CAT),
    ],
)
def test_one_against_all_keeps_its_probabilities_and_its_class(model):
    model.fit(NUMBERS, THREE)
    for row in (0, 1, 2):
        explanation = explain(model, NUMBERS.iloc[row], NUMBERS, labels=THREE)
        assert_allclose(explanation.model_output, model.predict_proba(NUMBERS)[row], rtol=1e-5)
        assert explanation.target == model.predict(NUMBERS).ravel()[row]
    changes = explanation.counterfactuals()
    changed = pd.concat([NUMBERS[2:3].assign(**each["changes"]) for each in changes])
    assert [each["verdict"] for each in changes] == model.predict(changed).ravel().tolist()


def test_a_classifier_that_gives_margins_is_explained_by_them():
    model = xgboost.XGBClassifier(objective="binary:logitraw", **XGB).fit(X, TWO)
    margin = model.predict(X, output_margin=True)[3]
    assert explain(model, X.iloc[3], X, labels=TWO).model_output == pytest.approx([margin])
    as_classes = explain(model, X.iloc[3], X, task="classification")
    assert as_classes.model_output[1] == pytest.approx(1 / (1 + np.exp(-margin)))


def test_a_sum_of_catboost_models_is_explained():
    parts = [
        catboost_estimator(NUMBERS[start::2], TWO[start::2], "two classes") for start in (0, 1)
    ]
    total = catboost.sum_models(parts)
    assert_allclose(explain(total, NUMBERS.iloc[3]).model_output, total.predict(NUMBERS[3:4]))
    model = catboost.to_classifier(total)
    assert_allclose(explain(model, NUMBERS.iloc[3]).model_output, model.predict_proba(NUMBERS)[3])


@pytest.mark.parametrize(("rows", "typed", "level"), [(X, "west", "west"), (CODED, "10", 10)])
def test_without_data_any_level_can_be_tried_and_no_value_is_called_high(rows, typed, level):
    model, case = catboost_estimator(rows, TWO, "two classes"), rows[X.city == "south"][:1]
    explanation = explain(model, case.iloc[0], target=1)
    after = explanation.what_if({"city": typed})["model"]["after"]
    assert after == pytest.approx(model.predict_proba(case.assign(city=level))[0, 1])
    assert "high" not in explanation.summary()


def test_what_is_no_model_of_rows_is_refused_with_a_way_out():
    settings = LGB | {"objective": "binary"}
    folds = lightgbm.cv(settings, lightgbm.Dataset(NUMBERS, TWO), return_cvbooster=True)
    with pytest.raises(ModelError, match="Pass one of its boosters"):
        explain(folds["cvbooster"], NUMBERS.iloc[3])
    lists = pd.DataFrame({"both": list(NUMBERS.to_numpy())})
    model = catboost.CatBoostClassifier(embedding_features=["both"], **CAT).fit(lists, TWO)
    with pytest.raises(ModelError, match="function that joins those into lists"):
        explain(model, NUMBERS.iloc[3])

    def joined(rows):
        return model.predict_proba(pd.DataFrame({"both": list(rows.to_numpy())}))

    assert_allclose(explain(joined, NUMBERS[3:4]).model_output, model.predict_proba(lists)[3])
