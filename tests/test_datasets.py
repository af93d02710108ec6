import pandas as pd

from scripts.derive_compas import CUSTODY, PRIORS, binned
from sparx_widgets.datasets import load_census, load_compas


def test_the_census_has_the_pattern_that_the_readme_shows():
    X, y = load_census()
    assert X.notna().all(axis=None) and X["age"].between(25, 64).all()
    shares = (y == "full-time").groupby([X["sex"], X["married"]]).mean()
    assert shares["male", "yes"] > shares["male", "no"] + 0.03
    assert shares["female", "yes"] < shares["female", "no"] - 0.1


def test_the_leaking_columns_come_only_on_request():
    assert set(load_compas(leaks=True)[0]) - set(load_compas()[0]) == {
        "is_recid",
        "is_violent_recid",
    }


def test_every_column_is_coarse():
    X, y = load_compas(leaks=True)
    assert X.nunique().max() <= 10 and X.notna().all(axis=None)
    assert not X.isin(["nan", ""]).any(axis=None)
    assert len(X) == 6951 and set(y) == {0, 1}


def test_the_groups_of_section_8_2():
    X, y = load_compas(leaks=True)
    both = y[(X["is_recid"] == "yes") & (X["priors"] == "10 or more")]
    assert (len(both), round(both.mean(), 3)) == (562, 0.966)


def test_bins_include_their_first_value():
    priors = binned(pd.Series([0, 1, 2, 4, 5, 9, 10]), PRIORS)
    assert priors.tolist() == ["0", "1", "2–4", "2–4", "5–9", "5–9", "10 or more"]
    custody = binned(pd.Series([0, 9, 10, 364, 365]), CUSTODY)
    assert custody.tolist() == ["0 days", "1–9 days", "10–29 days", "1–12 months", "1–2 years"]
