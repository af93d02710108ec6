"""Models for the tests: small trained ones, and networks with given weights."""

import warnings
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sparx_widgets.datasets import load_compas

COMPAS_CLASSES = ["does not reoffend", "reoffends"]


def fit(model, X, y):
    """Fit briefly: the tests need a network, not a good one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(X, y)


def classifier(*hidden, max_iter=30, **options):
    return MLPClassifier(hidden, max_iter=max_iter, random_state=0, **options)


def regressor(*hidden, max_iter=30, **options):
    return MLPRegressor(hidden_layer_sizes=hidden, max_iter=max_iter, random_state=0, **options)


@cache
def compas(*hidden):
    X, y = load_compas()
    return fit(make_pipeline(OneHotEncoder(), classifier(*hidden or (20,))), X, y), X, y


@cache
def iris(*hidden):
    bunch = load_iris(as_frame=True)
    X, y = bunch.data, bunch.target_names[bunch.target]
    model = make_pipeline(StandardScaler(), classifier(*hidden or (12,), max_iter=400))
    return fit(model, X, y), X, y


@cache
def diabetes(*hidden):
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    network = regressor(*hidden or (16,), max_iter=150, learning_rate_init=0.02)
    return fit(make_pipeline(StandardScaler(), network), X, y), X, y


def random_network(rng, sizes, activation="relu", regression=False):
    """Return a scikit-learn network of these layer sizes with random weights, and rows for it."""
    inputs, *hidden, outputs = sizes
    X = rng.normal(size=(120, inputs))
    if regression:
        model, y = regressor(*hidden, max_iter=1), rng.normal(size=(120, outputs)).squeeze()
    else:
        model, y = classifier(*hidden, max_iter=1), np.arange(120) % max(outputs, 2)
    fit(model.set_params(activation=activation), X, y)
    sizes = [inputs, *(len(bias) for bias in model.intercepts_)]
    model.coefs_ = [rng.normal(size=(a, b)) * 1.5 / np.sqrt(a) for a, b in pairwise(sizes)]
    model.intercepts_ = [rng.normal(size=b) / 2 for b in sizes[1:]]
    return model, X


def paper_xor():
    """Return a network with the hidden activations of the paper's Example 1."""
    model = fit(classifier(4, max_iter=1), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    first = np.array([[-1.7, 2.3, -1.8, 1.5], [1.7, -2.3, 1.8, -1.5]])
    model.coefs_ = [first, np.full((4, 1), 2.0)]
    model.intercepts_ = [np.zeros(4), np.array([-3.5])]
    return model


@cache
def reviews():
    """Made-up sentences, in which "not" turns the word after it around."""
    rng, texts, labels = np.random.default_rng(0), [], []
    for _ in range(300):
        good, turned = rng.random(2) < [0.5, 0.3]
        word = rng.choice(["good", "great", "fun"] if good else ["bad", "dull", "awful"])
        subject = rng.choice(["the plot", "the acting", "music"])
        texts.append(f"{subject} {rng.choice(['is', 'was'])} {'not' if turned else 'very'} {word}")
        labels.append("positive" if good != turned else "negative")
    return texts, np.array(labels)


@cache
def sentiment():
    network = MLPClassifier([12], learning_rate_init=0.01, max_iter=40, random_state=0)
    return fit(make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), network), *reviews())


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    network = MLPClassifier([24], learning_rate_init=0.01, max_iter=30, random_state=0)
    return fit(network, X[:600] / 16, y[:600]), X[:600] / 16, y[:600]


@cache
def loans(rule=True):
    """A network that approves by income and savings. With a rule, it refuses women over 55."""
    rng, count = np.random.default_rng(0), 4000
    levels = {"sex": ["female", "male"], "region": list("NESW"), "housing": ["rent", "own"]}
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 81, count),
            "income": rng.normal(50, 15, count).round(1),
            "savings": rng.gamma(2, 9, count).round(1),
        }
        | {name: rng.choice(own, count) for name, own in levels.items()}
    )
    score = (
        (X.income - 48) / 11 + (X.savings - 18) / 25 - 4 * rule * (X.age > 55) * (X.sex == "female")
    )
    y = pd.Series(np.where(rng.random(count) < 1 / (1 + np.exp(-score)), "yes", "no"))
    encode = make_column_transformer(
        (StandardScaler(), list(X)[:3]), (OneHotEncoder(), list(levels))
    )
    network = classifier(24, max_iter=60, learning_rate_init=0.005, alpha=0.01)
    return fit(make_pipeline(encode, network), X, y), X, y
