"""Sentences and digits, beside LIME and SHAP: python -m benchmarks.text.

It downloads DistilBERT, and needs mlxtend, for its MNIST.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import shap
import transformers
from lime.lime_tabular import LimeTabularExplainer
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from benchmarks import problems
from benchmarks.report import print_table
from benchmarks.shapley import sampled
from benchmarks.timing import answer, seconds
from sparx_widgets import Explainer
from sparx_widgets.datasets import load_reviews
from sparx_widgets.errors import require

Predict = Callable[[list[str]], np.ndarray]
Method = Callable[[list[str], int], np.ndarray]
"""From a text's words and a class to each word's effect."""
_WORDS = 15, 20, 25, 30


def deletion_area(predict: Predict, words: list[str], target: int, effects: np.ndarray) -> float:
    """Return the verdict's mean probability as its ten best supports are deleted in turn."""
    order = np.argsort(-effects, kind="stable")
    texts = [" ".join(np.delete(words, order[:count])) for count in range(1, 11)]
    return float(predict(texts)[:, target].mean())


def compare(
    name: str, explainer: Explainer, predict: Predict, texts: Sequence[str], lime: int, model: Any
) -> Iterator[dict[str, Any]]:
    """Yield a row for each method. SHAP is given the ``model``, if it can take that itself.

    LIME is left out if it has no samples.
    """
    shaded: list[float] = []

    def ours(words: list[str], target: int) -> np.ndarray:
        start = time.perf_counter()
        explanation = explainer.explain(" ".join(words))
        assert explanation.pending is not None
        # This is what the widget sends to the browser first.
        explanation.pending.presenter.payload(1)
        shaded.append(time.perf_counter() - start)
        explanation.summary()
        return explanation.to_shap().values

    def by_lime(words: list[str], target: int) -> np.ndarray:
        theirs = LimeTextExplainer(bow=False, mask_string="", random_state=0)
        found = theirs.explain_instance(" ".join(words), predict, [target], num_samples=lime)
        return np.array([dict(found.local_exp[target]).get(i, 0.0) for i in range(len(words))])

    def by_shap(words: list[str], target: int) -> np.ndarray:
        found = partition([" ".join(words)], silent=True)[0]
        letters = np.cumsum([len(token.strip()) for token in found.data])
        owners = np.searchsorted(np.cumsum(list(map(len, words))), letters)
        return np.bincount(owners.clip(0, len(words) - 1), found.values[:, target], len(words))

    masker = shap.maskers.Text(r"\W+")
    partition = (
        shap.Explainer(model) if model else shap.Explainer(lambda t: predict(list(t)), masker)
    )
    methods: dict[str, Method] = {"ours": ours, "SHAP": by_shap} | (
        {"LIME": by_lime} if lime else {}
    )
    results: dict[str, list[tuple[float, float]]] = {key: [] for key in methods}
    for warmed in (ours, by_shap):
        warmed(["a", "good", "film"], 1)
    for text in texts:
        words, target = text.split(), int(predict([text]).argmax())
        for key, method in methods.items():
            start = time.perf_counter()
            effects = method(words, target)
            taken = time.perf_counter() - start
            results[key].append((taken, deletion_area(predict, words, target, effects)))
    for key, found in results.items():
        times, areas = np.transpose(found)
        ratios = np.transpose(results["ours"])[0] / times
        first, our_areas = np.array(shaded[1:]) / times, np.transpose(results["ours"])[1]
        yield {
            "Model": name,
            "Method": key,
            "Time": f"{np.median(times):.2f} s",
            "Ours ÷ this (worst)": f"{np.median(ratios):.2f} ({ratios.max():.2f})",
            "Our first shading ÷ this": f"{np.median(first):.2f} ({first.max():.2f})",
            "After deletion (worst)": f"{np.median(areas):.2f} ({areas.max():.2f})",
            "Its mean": f"{areas.mean():.2f}",
            "Ours is as low": f"{(our_areas <= areas + 0.005).sum()} of {len(areas)}",
        }


def sentences(count: int) -> Iterator[dict[str, Any]]:
    """Compare on reviews that no model here was trained on, cut to 15 to 30 plain words."""
    texts, labels = load_reviews()
    plain = texts[10_000:].str.findall("[a-z]+")
    long = plain[plain.str.len() >= max(_WORDS)][:count]
    unseen = [" ".join(words[:length]) for words, length in zip(long, cycle(_WORDS))]
    network = MLPClassifier([32], max_iter=3, random_state=0)
    tfidf = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), max_features=100_000), network)
    tfidf.fit(texts[:10_000], labels[:10_000])
    yield from compare("TF-IDF", Explainer(tfidf), tfidf.predict_proba, unseen, 5000, None)
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    bert = transformers.pipeline("text-classification", model=name, top_k=None)

    def predict(texts: list[str]) -> np.ndarray:
        found = (sorted(each, key=lambda s: s["label"]) for each in bert(texts, batch_size=32))
        return np.array([[score["score"] for score in each] for each in found])

    yield from compare("DistilBERT", Explainer(bert), predict, unseen, 0, bert)


def digits(count: int) -> dict[str, Any]:
    """Time an MLP on 28 × 28 digits beside LIME's explainer of tables."""
    X, y = require("mlxtend.data", "This").mnist_data()
    order = np.random.default_rng(1).permutation(len(X))
    X, y = X[order] / 255, y[order]
    model = MLPClassifier([100], max_iter=30, random_state=0).fit(X[count:], y[count:])
    explainer, lime = Explainer(model, X[count:], shape=(28, 28)), LimeTabularExplainer(X[count:])
    ratios, errors = [], []
    for x in X[:count]:
        taken = seconds(partial(answer, explainer, x))
        ratios.append(taken / seconds(partial(lime.explain_instance, x, model.predict_proba)))
        explanation = explainer.explain(x)
        predict = partial(
            lambda target, rows: model.predict_proba(rows)[:, target], explanation.target
        )
        true = sampled(predict, x[None], X[count:], 1000, 0)[0]
        errors.append(np.linalg.norm(explanation.to_shap().values - true) / np.linalg.norm(true))
    return {
        "Ours ÷ LIME (worst)": f"{np.median(ratios):.2f} ({max(ratios):.2f})",
        "From 1,000 pairs of plain walks (worst)": f"{np.median(errors):.1%} ({max(errors):.1%})",
    }


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20, help="of texts")
    count = parser.parse_args().count
    with warnings.catch_warnings(action="ignore"):
        print_table(f"Digits ({problems.hardware()})", [digits(3)])
        print_table("Sentences", sentences(count))


if __name__ == "__main__":
    main()
