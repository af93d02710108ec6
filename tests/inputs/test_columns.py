"""Dates, empty columns and tables of other libraries."""

import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import pyarrow
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, RobustScaler

from sparx_widgets import DataError, OptionError, SparxWidget, explain, explain_many
from tests.builders import classifier, fit
from tests.inputs.people import QUICK, shown
from tests.inputs.plain import LEARN, RAW, TOWNS, X, Y, bare
from tests.screen import sent

DAYS = pd.Series(pd.date_range("2022-01-01", periods=300, freq="2D"))
FORMS = {
    "datetime": DAYS,
    "zone": (DAYS + pd.Timedelta("9h30min")).dt.tz_localize("Europe/Paris"),
    "date": DAYS.dt.date,
    "text": DAYS.dt.strftime("%Y-%m-%d"),
}


def calendar(table):
    days = pd.to_datetime(table["day"])
    return np.c_[table["a"], days.dt.year - 2022 + days.dt.day_of_year / 365]


@pytest.mark.parametrize("form", FORMS)
def test_a_date_is_an_ordered_value_and_any_can_be_tried(form):
    table = X.assign(day=FORMS[form])
    steps = FunctionTransformer(calendar), classifier(6, **LEARN)
    model = fit(make_pipeline(*steps), table, DAYS > "2022-10-01")
    explanation = shown(model, table.iloc[290], table, model.predict_proba(table[290:291]))
    assert "day = 2023-08-04" in explanation.summary()
    true = model.predict_proba(table[290:291].assign(day="2022-02-01"))[0, 1]
    for new in ("2022-02-01", pd.Timestamp("2022-02-01")):
        assert explanation.what_if({"day": new})["model"]["after"] == pytest.approx(true)
    with pytest.raises(DataError, match="year-month-day"):
        explanation.what_if({"day": "1/2/2022"})
    widget = SparxWidget(explanation, panel="changes", edits={"a": 0})
    assert sent(widget, "editor")["changes"][0]["edits"]["day"] < "2022-12"
    assert explanation.with_options(scope="global").reasons()["trend"]["day"] == "rises"


def test_pyarrow_and_dask_tables_give_the_same():
    usual = explain(bare(), X[:1], X, labels=Y).reasons()
    arrow = pyarrow.Table.from_pandas(X)
    assert explain(bare(), arrow[:1], arrow, labels=pyarrow.array(Y)).reasons().equals(usual)
    rows, labels = (dask.dataframe.from_pandas(each, npartitions=3) for each in (X, Y))
    assert explain(bare(), X[:1], rows, labels=labels).reasons().equals(usual)


@pytest.mark.parametrize("empty", ["", None, np.nan])
@pytest.mark.parametrize("trained_so", [False, True])
def test_an_empty_column_of_text_works_where_the_model_does(empty, trained_so):
    blank = TOWNS.assign(town=pd.Series([empty] * 300, dtype=object if trained_so else None))
    fill = SimpleImputer(strategy="constant", fill_value="?", keep_empty_features=True)
    text = make_pipeline(fill, OneHotEncoder(handle_unknown="ignore"))
    steps = make_column_transformer((text, ["town"]), remainder="passthrough")
    model = fit(make_pipeline(steps, classifier(4)), blank if trained_so else TOWNS, Y)
    expected = model.predict_proba(blank[:1].astype({"town": object}))
    shown(model, blank.iloc[0], blank, expected)
    shown(model, None, blank)


@pytest.mark.parametrize("options", [{"quantile_range": (5, 95)}, {"unit_variance": True}])
def test_a_robust_scaler_tells_the_spread_whatever_its_quantiles(options):
    model = fit(make_pipeline(RobustScaler(**options), classifier(4)), RAW, Y)
    schema = explain(model, RAW.iloc[0], **QUICK).presenter.record.schema
    assert_allclose([feature.spread for feature in schema.features], RAW.std(), rtol=0.15)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_joblibs_multiprocessing_back_end_works():
    with joblib.parallel_config("multiprocessing"):
        many = explain_many(bare(), X[:2], X, n_jobs=2, progress=False, **QUICK)
    assert many[1].text() == explain(bare(), X[1:2], X, **QUICK).text()


def test_an_unknown_name_gets_the_nearest():
    explanation = explain(bare(), X[:1], X, feature_names=["income", "age", "debt"], **QUICK)
    for ask in (explanation.why, lambda name: explanation.what_if({name: 1})):
        with pytest.raises(OptionError, match="Did you mean 'income'"):
            ask("Incom")


@pytest.mark.parametrize("cell", ["#DIV/0!", "n/a ", "1,5"])
def test_a_refusal_names_the_cell_that_made_a_column_text(cell):
    saved = X.astype({"b": str})
    saved.loc[186, "b"] = cell
    with pytest.raises(DataError, match=f"'b' of data holds '{cell}'"):
        explain(bare(), X.iloc[0], saved)
