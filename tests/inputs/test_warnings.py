"""What only the user can know is a warning, everywhere. Ordinary input gets none."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sparx_widgets import SparxWidget, explain, explain_many, explain_relevance, load
from tests.builders import classifier, compas, diabetes, fit, iris
from tests.inputs.people import QUICK
from tests.inputs.plain import LEARN, RAW, TOWNS, X, Y, bare, encoded
from tests.screen import payload


def scaled():
    return fit(make_pipeline(StandardScaler(), classifier(8, **LEARN)), RAW, Y)


def towns():
    return encoded(TOWNS, TOWNS.town == "Paris", "town")


LOUD = TOWNS.assign(town=TOWNS.town.str.upper())
SIGNS = {
    "same verdict.*preprocess=": lambda: explain(bare(), data=X.add([50, 20, 0])),
    "certain of most rows": lambda: explain(bare(), data=X * 1000),
    "certain of this case.*preprocess=": lambda: explain(bare(), X.iloc[0] * 10 + 500),
    "far beyond what it was trained on": lambda: explain(bare("regressor"), data=X * 10 + 500),
    "scaler saw values around": lambda: explain(scaled(), data=X),
    "a = 5000, far from the usual": lambda: explain(scaled(), RAW[:1].assign(a=5000), RAW),
    "c = 2,000,000": lambda: explain(scaled(), {"a": 50, "b": 20, "c": 2e6}),
    "no better than chance": lambda: explain(bare(), data=X, labels=1 - Y),
    "no better than their mean": lambda: explain(bare("regressor"), data=X, labels=X.c),
    "“paris ”.*write “Paris”": lambda: explain(towns(), {**TOWNS.iloc[0], "town": "paris "}),
    "“Rome”.*use one": lambda: explain(towns(), {**TOWNS.iloc[0], "town": "Rome"}, TOWNS),
    "100% of the data.*write “[PLN][a-z]+”": lambda: explain(towns(), data=LOUD),
}  # fmt: skip


@pytest.mark.parametrize("sign", SIGNS)
def test_a_sign_of_wrong_input_gets_a_warning_with_its_way_out(sign):
    assert pd.Series(SIGNS[sign]().warnings, dtype=str).str.contains(sign).any()


@pytest.mark.parametrize("build", [compas, iris, diabetes])
def test_ordinary_input_gets_none(build):
    model, rows, labels = build()
    assert explain(model, rows.iloc[7], rows, labels=labels).warnings == []
    assert explain(model, rows.iloc[7]).warnings == []


def test_a_spelling_that_the_pipeline_tidies_is_no_cause():
    tidy = FunctionTransformer(lambda t: t[["town"]].apply(lambda c: c.str.strip().str.lower()))
    steps = tidy, OneHotEncoder(handle_unknown="ignore"), classifier(4)
    model = fit(make_pipeline(*steps), TOWNS, Y)
    assert explain(model, {**TOWNS.iloc[0], "town": " PARIS"}, TOWNS).warnings == []


@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_an_outlier_stays_in_the_data_and_is_named(kind):
    spoiled, model = X.copy(), bare(kind)
    spoiled.loc[5, "a"] = 999_999
    got = explain(model, X.iloc[0], spoiled, clusters=3)
    true = model.predict_proba(spoiled)[:, 1] if kind == "classifier" else model.predict(spoiled)
    assert got.typical == pytest.approx(true.mean())
    assert [text.split(" is far beyond")[0] for text in got.warnings] == [
        "In the row of the data at position 5, counting from 0, a"
    ]
    assert got._record.schema.features[0].spread == pytest.approx(X.a.drop(5).std(ddof=0))


def test_warnings_follow_edits_and_rows():
    widget = SparxWidget(bare(), X.iloc[0], X, **QUICK)
    widget.edits = {"a": 500}
    assert "a = 500" in payload(widget)["warnings"][0]
    widget.row = 3
    assert widget.explanation.warnings == []


def test_a_warning_is_in_every_export_and_no_badge_is_green(tmp_path):
    row = {**TOWNS.iloc[0], "town": "paris "}
    explanation, file = explain(towns(), row, TOWNS, clusters=4), io.BytesIO()
    (warning,) = explanation.warnings
    explanation.save(file)
    explanation.save_html(tmp_path / "a.html")
    assert load(io.BytesIO(file.getvalue())).warnings == [warning]
    assert explanation.text().startswith(f"Warning: {warning}")
    assert warning in (tmp_path / "a.html").read_text("utf-8")
    assert explanation.reasons().attrs["warnings"] == [warning]
    assert "paris" in explanation.to_cytoscape().graph.nodes[-1].data["label"]
    many = explain_many(towns(), pd.DataFrame([row]), TOWNS, progress=False, **QUICK)
    figures = [explanation.plot(view=view) for view in ("reasons", "graph", "clouds")]
    figures += [explanation.plot_reasons(), explanation.plot_feature("a"), many.plot()]
    for figure in (*figures, explanation.plot_wordcloud()):
        assert figure.axes[-1].texts[0].get_text().split() == warning.split()
    assert explanation.faithfulness.faithful
    assert payload(SparxWidget(explanation))["views"]["graph"]["badges"][0]["state"] == "doubtful"
    assert warning in explain_relevance(towns(), row).warnings


def test_the_papers_rule_warns_where_a_bias_makes_a_reason():
    model = fit(classifier(16, **LEARN), X, X.a + X.b / 2 > 1)
    model.coefs_[0][2] = 0
    result = explain_relevance(model, {"a": 0.3, "b": 0.2, "c": 0.3}, rule="paper")
    assert "rule='epsilon'" in result.warnings[0]
    assert result.with_options(rule="epsilon").warnings == []


def test_a_graph_that_misses_a_rare_class_is_not_faithful_about_it():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 3)))
    labels = np.where(rows[2] > 2.3, "rare", np.where(rows[0] > 0, "yes", "no"))
    model = fit(classifier(12, **LEARN), rows, labels)
    usual = explain(model, data=rows, clusters=1, target="yes")
    rare = usual.with_options(target="rare")
    assert "rare" not in model.classes_[usual.network.predict(rows).argmax(1)]
    assert usual.faithfulness.agreement > 0.95 and usual.faithfulness.follows_target
    assert not rare.faithfulness.faithful and "mostly misses “rare”" in rare.text()


def test_hundreds_of_small_effects_show_the_strongest_few_and_the_rest():
    rows = np.random.default_rng(0).normal(size=(200, 300))
    model = fit(classifier(6, max_iter=20), rows, rows.sum(1) > 0)
    shown = payload(SparxWidget(model, rows[0], rows, **QUICK))["views"]["reasons"]["layers"][0]
    assert 7 <= len(shown) <= 10 and shown[-1]["label"] == f"{301 - len(shown)} other features"
