"""Other people's identifiers and rare values are in no export."""

import io
import json
import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)

from sparx_widgets import SparxWidget, explain, explain_many, explain_relevance
from tests.builders import classifier, fit
from tests.inputs.people import QUICK
from tests.inputs.plain import X, Y, encoded
from tests.screen import payload


def exports(explanation, folder):
    widget, files = SparxWidget(explanation), [io.BytesIO(), io.BytesIO()]
    if explanation.scope == "local":
        widget.set_state({"panel": "changes", "edits": {"who": "nobody"}})
        numbers = explanation.reasons().index.intersection(["a", "b", "c"])
        yield str(explanation.counterfactuals(locked=numbers))
    for widget.view in ("reasons", "graph"):
        yield json.dumps([payload(widget), widget.get_state()])
    explanation.save(files[0])
    yield files[0].getvalue().decode()
    presenter = explanation.presenter
    topics = payload(widget)["views"]["graph"]["topics"]
    asked = [(question, node) for node in topics for question in topics[node]["questions"]]
    yield str([presenter.answers(asked), presenter.details(topics)])
    explanation.save_html(files[1])
    yield files[1].getvalue().decode()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        explanation.plot(folder / "a.svg", view="graph")
    yield (folder / "a.svg").read_text()
    yield str([explanation.text(), explanation.reasons().to_dict(), explanation.to_frame().values])


@pytest.mark.parametrize("seed", range(6))
def test_planted_values_stay_out_of_every_export(seed, tmp_path):
    rng, size = np.random.default_rng(seed), [60, 120][seed % 2]
    letters = np.array(list("QXZJKV"))
    people = ["".join(each) for each in rng.choice(letters, ([size, size // 6][seed // 2 % 2], 9))]
    rare = [f"disease{'QXZ'[n]}" for n in range(3)]
    rows = X[:size].assign(
        who=rng.permutation(np.resize(people, size))
        if len(people) > 10
        else rng.choice(people, size),
        illness=["flu", *rare, *rare[:1], *rng.choice(["flu", "none"], size - 5)],
        case_id=rng.permutation(size) + 7_654_000,
    )
    rows = rows.rename(columns={"who": "name"}).assign(who=rows["who"] if len(people) > 10 else "x")
    model = encoded(rows, Y[:size], "name", "who", "illness")
    secrets = {*people, *rare, *map(str, rows.case_id), *map("{:,}".format, rows.case_id)}
    own = {rows["name"][0], str(rows.case_id[0]), f"{rows.case_id[0]:,}"}
    data = None if seed == 5 else rows
    local = explain(model, rows.iloc[0], data, labels=None if data is None else Y[:size], **QUICK)
    texts = [*exports(local, tmp_path)]
    if data is not None:
        texts += exports(local.with_options(scope="global"), tmp_path)
        explain_relevance(model, rows.iloc[0], data).save(file := io.BytesIO())
        texts.append(file.getvalue().decode())
    else:
        # Without data, nothing tells which of a few levels are rare.
        secrets -= set(rare)
    whole = " ".join(texts)
    assert rows["name"][0] in texts[2]
    assert [
        secret
        for secret in secrets - own
        if secret in whole and re.search(rf"(?<![\d.]){secret}", whole)
    ] == []


def one_hot(**options):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False, **options)
    return make_column_transformer((encoder, ["name", "illness"]), (StandardScaler(), ["a", "pay"]))


def by(encoder, columns=("name", "illness")):
    columns = columns if isinstance(columns, str) else list(columns)
    return make_column_transformer(
        (encoder, columns), (MinMaxScaler(), ["a", "pay"]), sparse_threshold=0
    )


def shouted(column, level):
    return f"{column}:{str(level).upper()}"


PIPELINES = {
    "one-hot": lambda: [one_hot()],
    "normalised": lambda: [one_hot(), Normalizer()],
    "scaled and normalised": lambda: [
        one_hot(feature_name_combiner=shouted),
        StandardScaler(),
        Normalizer(),
    ],
    "products": lambda: [by(OneHotEncoder(), ["illness"]), PolynomialFeatures()],
    "components": lambda: [one_hot(), PCA(3)],
    "ordinal": lambda: [by(OrdinalEncoder()), Normalizer()],
    "words": lambda: [by(TfidfVectorizer(), "note"), StandardScaler(), Normalizer()],
    "dummies": lambda: [],
}


@pytest.mark.parametrize("name", PIPELINES)
def test_no_pipeline_lets_another_rows_name_level_or_extreme_out(name, tmp_path):
    rng = np.random.default_rng(list(name.encode()))
    people = ["zq" + "".join(each) for each in rng.choice(list("bcdfgh"), (80, 7))]
    rows = X[["a"]][:80].assign(
        name=people,
        illness=["flu", "aazqrare", *rng.choice(["flu", "none"], 78)],
        note=[f"seen by {each} today" for each in people],
        pay=[3000, 7654, *rng.choice([2000, 3000, 4000], 78)],
    )
    if name == "dummies":
        rows = pd.get_dummies(rows.drop(columns=["note", "name"]), prefix="", prefix_sep="")
    model = fit(make_pipeline(*PIPELINES[name](), classifier(6)), rows, Y[:80])
    local = explain(model, rows.iloc[0], rows, labels=Y[:80], **QUICK)
    texts = [*exports(local, tmp_path), *exports(local.with_options(scope="global"), tmp_path)]
    texts += [str(SparxWidget(local, edits={"pay": 9999}, panel="what_if").get_state())]
    texts += [str(local.qaf.supports), str(local.to_relevance().to_frame().values)]
    if name in ("one-hot", "normalised"):
        texts += explain(model, {**rows.iloc[0], "illness": "aazqrarer"}, rows).warnings
        texts[-1] = texts[-1].replace("aazqrarer", "")
    whole = " ".join(texts).lower()
    assert [secret for secret in [*people[1:], "aazqrare"] if secret in whole] == []
    assert not re.search(r"(?<![\w.+/])7,?65\d(?![\w+/])", whole)


def test_a_columns_only_value_stays_out_of_every_export(tmp_path):
    rows = X[:60].assign(debt=[np.nan, 43219, *[np.nan] * 58])
    model = fit(make_pipeline(SimpleImputer(), StandardScaler(), classifier(4)), rows, Y[:60])
    whole = " ".join(exports(explain(model, rows.iloc[0], rows, **QUICK), tmp_path))
    assert not re.search(r"(?<![\w.+/])43,?219", whole)


ILLNESS = [None, "aazq one", "aazq two", *["asthma"] * 12, *[None] * 285]
INDICATORS = {
    "mostly empty": lambda rows: pd.get_dummies(rows),
    "whole numbers": lambda rows: pd.get_dummies(rows, dtype=int),
    "no prefix": lambda rows: pd.get_dummies(rows, prefix="", prefix_sep="", dtype=float),
    "all rare": lambda rows: pd.get_dummies(rows.replace("asthma", None)),
    "several at once": lambda rows: pd.get_dummies(rows).assign(illness_any=rows.illness.notna()),
    "not in data": lambda rows: pd.get_dummies(rows).assign(**{"illness_aazq one": False}),
}


@pytest.mark.parametrize("name", INDICATORS)
def test_an_indicator_column_that_few_rows_have_is_a_rare_level(name, tmp_path):
    rows = INDICATORS[name](X.assign(illness=ILLNESS))
    model = fit(make_pipeline(StandardScaler(), classifier(6)), rows, Y)
    own = explain(model, rows[2:3], rows, labels=Y, **QUICK)
    assert "aazq two" in str(own.reasons()) and "aazq one" not in str(own.reasons())
    others = [own.with_options(row=0), own.with_options(scope="global")]
    if name != "no prefix":
        others.append(explain(model, rows[:1], **QUICK))
    for explanation in others:
        assert "aazq" not in " ".join(exports(explanation, tmp_path))


def test_a_rare_flag_can_still_be_edited_and_shown_on_request():
    rows = X.assign(vip=(X.index < 2).astype(int))

    def price(given):
        return 100 + given.a + 50 * given.vip

    explanation = explain(price, rows.iloc[5], rows)
    assert "column 4" in explanation.reasons().index and "goes by its number" in explanation.text()
    assert explanation.what_if({"vip": 1})["model"]["after"] == pytest.approx(150 + X.a[5])
    assert "VIP" in explain(price, rows.iloc[5], rows, feature_names={"vip": "VIP"}).reasons().index
    effects = explain_many(
        price, rows[[True, False, False, True] + [False] * 296], rows, progress=False
    ).effects()
    assert list(effects) == list(rows) and effects.vip[3] < 0


def test_without_data_only_the_cases_own_levels_are_named(tmp_path):
    rows = X.assign(illness=["flu", "aazqrare", *np.resize(["flu", "aazqcold"], 298)])
    model = encoded(rows, rows.illness == "flu", "illness")
    explanation = explain(model, rows.iloc[0], **QUICK)
    assert "aazq" not in " ".join(exports(explanation, tmp_path))
    assert "only if you pass data=" in explanation.counterfactuals(locked=list(X)).text
    widget = SparxWidget(explanation, panel="what_if", edits={"illness": "aazqcold"})
    own = model.predict_proba(rows[:1].assign(illness="aazqcold"))[0]
    assert widget.explanation.model_output == pytest.approx(own)
    assert "aazqrare" not in str(widget.get_state())
