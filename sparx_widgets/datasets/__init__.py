"""Small data sets for the papers' walkthroughs and the course. They load offline."""

from importlib.resources import files

import pandas as pd

_LEAKS = ["is_recid", "is_violent_recid"]


def load_xor() -> tuple[pd.DataFrame, pd.Series]:
    """Return the four rows of the exclusive or, and its value on each.

    Examples
    --------
    >>> X, y = load_xor()
    >>> y.tolist()
    [0, 1, 1, 0]
    """
    X = pd.DataFrame({"x0": [0, 0, 1, 1], "x1": [0, 1, 0, 1]})
    return X, (X["x0"] ^ X["x1"]).rename("xor")


def load_census() -> tuple[pd.DataFrame, pd.Series]:
    """Return 10,000 workers of 25 to 64 from the US census of 1994, and how much each works.

    The outcome is "full-time" for 40 hours a week or more, and else "part-time". The rows are from
    Barry Becker and Ronny Kohavi's Adult data set (1996), under CC BY 4.0.

    Examples
    --------
    >>> X, y = load_census()
    >>> list(X), len(X)
    (['age', 'sex', 'married', 'education', 'job'], 10000)
    """
    with files(__name__).joinpath("census.csv.gz").open("rb") as file:
        table = pd.read_csv(file, compression="gzip")
    return table.drop(columns="work"), table["work"]


def load_compas(*, leaks: bool = False) -> tuple[pd.DataFrame, pd.Series]:
    """Return 6,951 defendants from Broward County, Florida, in binned columns.

    The records were collected and published by ProPublica for "Machine Bias" (Angwin, Larson,
    Mattu and Kirchner, 2016). The outcome is 1 for a new charge within two years, so it reflects
    policing as well as behaviour. Use it to study models, never to judge people.

    Parameters
    ----------
    leaks : bool
        Also return ``is_recid`` and ``is_violent_recid``, as the SpArX paper uses them. They
        record the outcome itself, so a model that sees them predicts nothing.

    Notes
    -----
    ``custody``, one of the paper's columns, leaks in part: for 3,223 people that stay began more
    than a day after the assessment. Drop it if the model is to be a true forecast.

    Examples
    --------
    >>> X, y = load_compas()
    >>> X.shape
    (6951, 10)
    """
    with files(__name__).joinpath("compas.csv.gz").open("rb") as file:
        table = pd.read_csv(file, compression="gzip", dtype=str, keep_default_na=False)
    y = table.pop("two_year_recid").astype(int)
    return (table if leaks else table.drop(columns=_LEAKS)), y


def load_reviews() -> tuple[pd.Series, pd.Series]:
    """Return 10,662 snippets of film reviews, and whether each is "positive" or "negative".

    They are Bo Pang and Lillian Lee's sentence polarity data (2005), under CC BY 4.0.

    Examples
    --------
    >>> texts, sentiment = load_reviews()
    >>> sentiment.value_counts().tolist()
    [5331, 5331]
    """
    with files(__name__).joinpath("reviews.csv.gz").open("rb") as file:
        table = pd.read_csv(file, compression="gzip", dtype=object, keep_default_na=False)
    return table["text"], table["sentiment"]
