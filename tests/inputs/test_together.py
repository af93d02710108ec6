"""Columns that the user joins into one feature."""

import io
import itertools
import math
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sparx_widgets import DataError, Explainer, OptionError, SparxWidget, explain, load
from tests.builders import classifier, fit
from tests.screen import payload, sent

GROUPS = {
    "years": ["age", "band", "age_squared"],
    "place": ["lat", "lon"],
    "home": ["housing", "garden"],
}


def with_age(rows, age):
    band = np.where(np.asarray(age) < 40, "young", "old")
    return rows.assign(age=age, age_squared=age**2, band=band if band.ndim else str(band))


@cache
def people():
    rng, count = np.random.default_rng(0), 1600
    X = with_age(pd.DataFrame(index=range(count)), rng.integers(18, 81, count))
    X["lat"], X["lon"] = rng.normal(size=(2, count)).round(5)
    X["housing"], X["garden"] = rng.choice(["own", "rent"], count), rng.random(count) < 0.5
    X["sex"] = rng.choice(["female", "male"], count)
    score = X.lat * X.lon + (X.housing == "own") * X.garden + X.age / 30 - 1
    y = score - 5 * (X.age > 55) * (X.sex == "female") + rng.logistic(size=count) / 2 > 0
    encode = make_column_transformer(
        (StandardScaler(), ["age", "age_squared", "lat", "lon"]), remainder=OneHotEncoder()
    )
    network = classifier(24, max_iter=80, learning_rate_init=0.01)
    return fit(make_pipeline(encode, network), X, y), X, y


@cache
def explainer():
    model, X, _ = people()
    return Explainer(model, X[:1500], together=GROUPS)


def chance(rows, model=None):
    return (model or people()[0]).predict_proba(rows)[:, 1]


def exact(model, row, data):
    """The Shapley values of the groups, by the definition."""
    groups, found = GROUPS | {"sex": ["sex"]}, {}

    def worth(names):
        own = {column: row[column] for name in names for column in groups[name]}
        return chance(data.assign(**own), model).mean()

    for name in groups:
        others = [each for each in groups if each != name]
        found[name] = sum(
            (worth([*some, name]) - worth(some)) / len(groups) / math.comb(len(others), size)
            for size in range(len(groups))
            for some in itertools.combinations(others, size)
        )
    return pd.Series(found)


@pytest.mark.parametrize("forest", [False, True])
def test_the_reasons_are_the_shapley_values_of_the_groups(forest):
    model, X, y = people()
    if forest:
        trees = RandomForestClassifier(10, max_depth=6, random_state=0)
        model = make_pipeline(model[0], trees).fit(X, y)
    own = Explainer(model, X[:1500], together=GROUPS) if forest else explainer()
    for row in (X.iloc[3], X.iloc[1550], with_age(X[1560:1561], 90.5).iloc[0]):
        reasons = own.explain(row, target=True).reasons()
        wanted = exact(model, row, X[:1500])
        assert {*reasons.index} == {*wanted.index}
        assert_allclose(reasons.effect[wanted.index], wanted, atol=0.015)
        assert reasons.effect.sum() == pytest.approx(wanted.sum(), abs=1e-6)


def test_rules_graphs_and_repairs_speak_of_the_groups():
    model, X, _ = people()
    explanation = explainer().explain()
    when = explanation.rules()["when"]["R1"]
    assert {*when} == {"years", "sex"} and abs(when["years"][0] or when["years"][1]) > 50
    assert "age" not in explainer().explain(X.iloc[0]).text().replace("average", "")
    old, new = with_age(X[1500:], 70), X[1500:]
    fair = explanation.reject("R1").model
    assert (
        abs((chance(old.assign(sex="male"), fair) - chance(old.assign(sex="female"), fair)).mean())
        < 0.1
    )
    placeless = explanation.reject("place").model
    moves = [
        abs(chance(new, m) - chance(new.assign(lat=1, lon=-1), m)).mean()
        for m in (model, placeless)
    ]
    assert moves[1] < 0.15 * moves[0]
    rising = explanation.teach(rising="years").model
    curves = np.array([chance(with_age(new, age), rising) for age in range(18, 81, 2)])
    assert ((np.maximum.accumulate(curves) - curves).max(0) > 0.01).mean() <= 0.02


@pytest.mark.parametrize(
    ("edits", "changed"),
    [
        ({"years": 30}, lambda row: with_age(row, 30)),
        ({"years": 61.5}, lambda row: with_age(row, 61.5)),
        ({"home": "rent, True"}, lambda row: row.assign(housing="rent", garden=True)),
        ({"home": ("own", False)}, lambda row: row.assign(housing="own", garden=False)),
        ({"place": (1.25, -2)}, lambda row: row.assign(lat=1.25, lon=-2)),
        ({"place": " 1.25,-2"}, lambda row: row.assign(lat=1.25, lon=-2)),
    ],
)
def test_an_edit_moves_all_columns_of_a_group(edits, changed):
    _, X, _ = people()
    explanation = explainer().explain(X.iloc[1550], target=True)
    moved = explanation.with_options(edits=edits).reasons().effect.sum()
    wanted = chance(changed(X[1550:1551])) - chance(X[:1500]).mean()
    assert moved == pytest.approx(wanted[0], abs=1e-5)


def test_suggestions_keep_the_columns_together():
    model, X, _ = people()
    row = X[(X.age > 65) & (X.sex == "female") & ~model.predict(X)].iloc[0]
    found = explainer().explain(row).counterfactuals(locked=["sex"])
    assert any("years" in each["changes"] for each in found)
    for each in (each for each in found if {*each["changes"]} == {"years"}):
        changed = with_age(X.loc[[row.name]], each["changes"]["years"])
        assert (
            each["model_output"][1] == pytest.approx(chance(changed)[0]) and chance(changed) > 0.5
        )


def test_a_widget_and_its_file_show_no_other_rows_combination():
    _, X, _ = people()
    widget = SparxWidget(explainer(), X.iloc[1550], panel="what_if")
    assert {"years", "place", "home"} <= {each["name"] for each in sent(widget, "editor")["fields"]}
    widget.edits = {"place": "0.5, 0.5"}
    file = io.BytesIO()
    widget.save(file)
    loaded = load(io.BytesIO(file.getvalue()))
    assert loaded.text() == widget.explanation.text()
    shown = str(payload(widget)) + file.getvalue().decode()
    assert not any(f"{lat:.6g}, {lon:.6g}" in shown for lat, lon in X[["lat", "lon"]][:1500].values)
    place = next(each for each in loaded._record.schema.features if each.name == "place")
    scaled = people()[0][0].transform(X[:1500])[:, 2]
    near = abs(place.profile[:, :1] - (scaled - scaled.mean())).min(1) < 1e-9
    assert not near.any() and place.profile[:, 0].std() == pytest.approx(scaled.std(), rel=0.1)


def test_other_rows_serve_as_cases_and_as_a_reference():
    _, X, _ = people()
    rows = with_age(X[1500:1504], np.array([17, 33.5, 50, 95]))
    many = pickle.loads(pickle.dumps(explainer())).explain_many(rows, target=True, progress=False)
    assert_allclose(
        many.effects(scale=None).sum(axis=1), chance(rows) - chance(X[:1500]).mean(), atol=1e-6
    )
    total = explainer().explain(X.iloc[0], reference=rows, target=True).reasons().effect.sum()
    assert total == pytest.approx(chance(X[:1])[0] - chance(rows).mean(), abs=1e-6)


def test_a_number_is_joined_with_the_flag_of_its_gaps_and_flags_become_levels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pay": np.where(rng.random(400) < 0.2, np.nan, rng.normal(size=400))})
    colours = rng.integers(3, size=400)
    X = X.assign(unknown=X.pay.isna() * 1, red=(colours == 0) * 1, blue=(colours == 1) * 1)
    model = fit(make_pipeline(SimpleImputer(), classifier(8)), X, X.pay > X.red)
    together = {"pay": ["unknown", "pay"], "colour": ["red", "blue"]}
    explanation = explain(model, X.dropna().iloc[0], X, together=together, target=True)
    total = explanation.with_options(edits={"pay": None, "colour": "blue"}).reasons().effect.sum()
    row = X[:1].assign(pay=np.nan, unknown=1, red=0, blue=1)
    assert total == pytest.approx(chance(row, model)[0] - chance(X, model).mean(), abs=1e-6)


@pytest.mark.parametrize(
    ("together", "cause"),
    [
        ({"a": ["age", "lat"], "b": ["lat", "lon"]}, "'lat' is in two groups"),
        ({"a": ["age", "Lat"]}, "Did you mean 'lat'"),
        ({"a": ["age"]}, "at least two"),
        ({"a": "age"}, "must give each name its columns"),
        ([["age", "lat"]], "must give each name its columns"),
        ({"sex": ["lat", "lon"]}, "Another column is called 'sex'"),
    ],
)
def test_wrong_groups_are_refused(together, cause):
    model, X, _ = people()
    with pytest.raises(OptionError, match=cause):
        explain(model, X.iloc[0], X, together=together)


def test_rows_that_break_a_group_are_refused():
    model, X, _ = people()
    with pytest.raises(OptionError, match="needs data"):
        explain(model, X.iloc[0], together=GROUPS)
    with pytest.raises(DataError, match="'age_squared' follows from 'age', but x"):
        explainer().explain(X[:1].assign(age_squared=3))
    with pytest.raises(DataError, match="a value for each of 'lat', 'lon'"):
        explainer().explain(X.iloc[0]).with_options(edits={"place": 3})
