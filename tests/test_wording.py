"""Words and figures as a careful person would write them."""

import re

import numpy as np
import pandas as pd
import pytest

from sparx_widgets import SparxError, SparxWidget, explain, explain_many
from sparx_widgets.data.levels import level_ranks
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.narration.numbers import percent_at_least
from sparx_widgets.narration.rules.conditions import condition_text
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Wording
from tests.builders import compas, digits, iris, sentiment
from tests.screen import payload


@pytest.mark.parametrize(
    "levels",
    [
        ["under 25", "25–45", "over 45"],
        ["0", "1", "2–4", "10 or more"],
        ["0 days", "10–29 days", "1–12 months", "1–2 years", "5 years or more"],
        ["<$1,000", "$1,000–$20,000", ">$20,000"],
        ["1st", "2nd", "3rd"],
    ],
)
def test_amounts_are_put_in_order(levels):
    backwards = [*levels[::-1], "missing"]
    assert level_ranks(backwards, pd.Series(backwards)) == (*range(len(levels))[::-1], -1)


def test_pandas_says_what_else_has_an_order():
    for levels in (["red", "green"], ["3 kg", "500 g"], ["1", "2", "other"]):
        assert level_ranks(levels, pd.Series(levels)) == ()
    values = pd.Series(["high", "low"], dtype=pd.CategoricalDtype(["low", "high"], ordered=True))
    assert level_ranks(list(values), values) == (1, 0)


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        (("2–4", "0", "1"), "priors up to 2–4"),
        (("10 or more", "5–9", "2–4"), "priors from 2–4 up"),
        (("5–9", "1", "2–4"), "priors from 1 to 5–9"),
        (("10 or more", "5–9"), "priors = 5–9 or 10 or more"),
        (("0", "5–9"), "priors = 0 or 5–9"),
    ],
)
def test_ordered_levels_read_as_a_range(levels, words):
    model, X, _ = compas()
    schema = explain(model, X.iloc[0], X).presenter.record.schema
    assert str(condition_text(Condition(3, levels=levels), schema, Wording())) == words


def test_an_effect_has_the_digits_of_its_view_and_an_error_is_never_zero():
    unit = Unit(Wording(), "points", 0.2)
    assert [unit(0.000079), unit(0.0123), unit.margin(1e-9)] == ["0", "+1.2", "0.1"]
    exact = explain(sentiment(), "very good").why("good", view="reasons")["text"]
    assert "speaks for" in exact and "give or take" not in exact


def test_a_share_below_a_threshold_is_not_written_as_that_threshold():
    assert list(map(percent_at_least, [0.947, 0.95, 0.999, 1])) == ["94%", "95%", "99%", "100%"]


def test_an_error_describes_a_table_and_does_not_print_it():
    model, X, _ = iris()
    widget = SparxWidget(model, X.iloc[0], X, clusters=2, samples=100)
    own = widget.explanation
    mistakes = [
        *(lambda n=name: setattr(widget, n, X) for name in ("edits", "target", "row", "selected")),
        *(lambda m=method: m(X) for method in (own.why, own.what_if, own.plot_feature)),
        lambda: own.what_if({X.columns[0]: X}),
        lambda: explain(model, X.iloc[0], clusters=X),
    ]
    for mistake in mistakes:
        with pytest.raises(SparxError, match=r"a DataFrame of shape \(150, 4\)"):
            mistake()


def test_a_words_arithmetic_goes_through_groups():
    table = explain(sentiment(), "not very good").presenter.answer("arithmetic", "not", "reasons")
    assert table.table[1][0].startswith("Through G")


def test_silencing_a_group_agrees_with_its_total_or_says_why_not():
    model, X, _ = digits()
    opposed = 0
    for row in np.argsort(model.predict_proba(X).max(1))[:6]:
        explanation = explain(model, X[row], X, shape=(8, 8))
        for group, total in explanation.flows().sum().items():
            told = explanation.silence(group)
            moved = told["model"]["after"] - told["model"]["before"]
            if abs(moved) > 0.002:
                assert ("goes against its total" in told["text"]) == (moved * total > 0)
                opposed += moved * total > 0
    assert opposed


def forecast(windows):
    return windows[:, -3:, 1].sum(1) + 0.2 * windows[:, :, 0].mean(1)


def test_a_sequence_draws_its_reference_on_a_scale_and_takes_a_frames_names():
    windows = np.random.default_rng(0).normal(size=(400, 10, 2))
    x, other = pd.DataFrame(windows[0], columns=["heat", "wind"]), windows[1]
    widget = SparxWidget(forecast, x, windows, reference=other)
    source = payload(widget)["views"]["reasons"]["source"]
    wind = next(strip for strip in source["strips"] if strip["name"] == "wind")
    low, high = (float(re.sub("−", "-", end)) for end in wind["scale"])
    for line, values in ((wind["usual"], other[:, 1]), (wind["heights"], x.wind)):
        assert list(low + (high - low) * np.array(line)) == pytest.approx(list(values), abs=0.1)
    assert "the reference" in source["key"]
    overall = payload(SparxWidget(forecast, data=windows))["views"]["reasons"]["source"]
    assert np.ptp(overall["strips"][0]["heights"]) < 0.2


def test_the_bars_of_many_rows_name_their_unit():
    model, X, _ = iris()
    figure = explain_many(model, X[:4], X, progress=False).plot()
    assert "mean effect on the log-odds" in figure.axes[0].get_xlabel()
