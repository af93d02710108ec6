"""Texts: the shading of each word, checked against the model itself."""

import io
import itertools
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
import shap
import torch
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from torch import nn

from sparx_widgets import (
    DataError,
    Explainer,
    LimitError,
    ModelError,
    OptionError,
    SparxWidget,
    explain,
    explain_many,
    load,
)
from sparx_widgets.datasets import load_reviews
from sparx_widgets.media.words import TextMasker, split, words_of
from sparx_widgets.methods.reasons import text_games as word_games
from tests.builders import fit, reviews, sentiment
from tests.screen import payload, sent

QUICK = {"clusters": 2, "samples": 200}


def shapley(predict, words, mask=None):
    """By the definition."""
    sets = list(itertools.product([0, 1], repeat=len(words)))
    texts = [
        " ".join(filter(None, (w if on else mask for w, on in zip(words, s, strict=True))))
        for s in sets
    ]
    worth, n = dict(zip(sets, predict(texts), strict=True)), len(words)
    return [
        sum(
            (worth[(*s[:i], 1, *s[i + 1 :])] - worth[s]) / n / math.comb(n - 1, sum(s))
            for s in sets
            if not s[i]
        )
        for i in range(n)
    ]


def assert_exact(explanation, predict, text, mask=None):
    reasons, words = explanation.reasons(), text.split()
    assert_allclose(reasons.effect[words], shapley(predict, words, mask), atol=2e-5)
    assert_allclose(explanation.typical + reasons.effect.sum(), predict([text])[0], atol=2e-5)
    assert_allclose(explanation.flows().sum(axis=1), reasons.effect, atol=1e-9)


@cache
def bert():
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##ly", "##s"]
    words += sorted(set(" ".join(reviews()[0]).split()) | {"at", "all"})
    vocabulary = {word: i for i, word in enumerate(words)}
    tokenizer = transformers.DistilBertTokenizer(vocab=vocabulary, model_max_length=16)
    sizes = {"dim": 16, "hidden_dim": 16, "n_heads": 2, "n_layers": 1, "initializer_range": 0.4}
    config = transformers.DistilBertConfig(
        vocab_size=len(words), id2label={0: "NEGATIVE", 1: "POSITIVE"}, **sizes
    )
    torch.manual_seed(0)
    model = transformers.DistilBertForSequenceClassification(config).eval()
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer)


def positive(texts):
    return [
        next(s["score"] for s in each if s["label"] == "POSITIVE")
        for each in bert()(texts, top_k=2)
    ]


@pytest.mark.parametrize("text", ["not bad at all", "the plot was not good", "dull"])
def test_the_shading_is_the_pipelines_shapley_value(text):
    model = sentiment()
    explanation = explain(model, text, target="positive")
    assert_exact(explanation, lambda texts: model.predict_proba(texts)[:, 1], text)
    assert not explanation.warnings


@pytest.mark.parametrize("vectoriser", [CountVectorizer(), HashingVectorizer(n_features=2**17)])
def test_other_vectorisers_and_a_regression(vectoriser):
    texts, labels = reviews()
    network = MLPRegressor(hidden_layer_sizes=[4, 4], max_iter=3, random_state=0)
    model = fit(make_pipeline(vectoriser, network), texts, 5.0 * (labels == "positive"))
    for layer in (None, "hidden 1"):
        assert_exact(
            explain(model, "not good acting", layer=layer), model.predict, "not good acting"
        )
    apart = explain(model[-1], "not good acting", preprocess=model[0])
    assert_exact(apart, model.predict, "not good acting")


def test_a_long_sentence_is_estimated_within_its_error():
    model, text = sentiment(), "the plot is not bad but the acting was very dull and music good"
    words = text.split()
    true = shapley(lambda texts: model.predict_proba(texts)[:, 1], words)
    reasons = explain(model, text, target="positive").reasons()
    reasons = reasons.loc[[*words[:6], "the (2)", *words[7:]]]
    assert np.linalg.norm(reasons.effect - true) < 0.15 * np.linalg.norm(true)
    assert (abs(reasons.effect - true) <= reasons.error + 1e-9).mean() >= 0.8


def test_a_hugging_face_pipeline_or_model_masks_whole_words():
    pipeline, text = bert(), "not badly at all"
    assert pipeline.tokenizer.tokenize("badly") == ["bad", "##ly"]
    for model, options in ((pipeline, {}), (pipeline.model, {"preprocess": pipeline.tokenizer})):
        explanation = explain(model, text, target="POSITIVE", **QUICK, **options)
        assert_exact(explanation, positive, text, "[MASK]")
        assert "masked as [MASK]" in explanation.text() and explanation.layer == "classifier:input"
    inner = explain(pipeline, text, target="POSITIVE", layer="distilbert.embeddings", **QUICK)
    assert_exact(inner, positive, text, "[MASK]")
    assert inner.silence("A")["model"]["after"] != inner.model_output[1]
    with pytest.raises(DataError, match="tokenizer"):
        explain(pipeline.model, text)


def test_what_the_model_does_not_read_is_shown():
    text = "the plot was good " * 10
    widget = SparxWidget(
        bert().model, text, preprocess=bert().tokenizer, target="POSITIVE", **QUICK
    )
    explanation, last = (
        widget.explanation,
        payload(widget)["views"]["reasons"]["source"]["tokens"][-1],
    )
    assert "only the first 14 words, and not the other 26" in explanation.warnings[0]
    assert last["unread"] and len(last["text"].split()) == 26
    true = bert()(text, truncation=True, top_k=2)
    assert_allclose(sorted(explanation.model_output), sorted(s["score"] for s in true), atol=1e-5)


@pytest.mark.parametrize("in_torch", [False, True])
def test_sentence_embeddings_feed_a_network(in_torch):
    def embed(texts):
        return np.array([[len(t) / 9, t.count("o"), "not bad" in t] for t in texts], np.float32)

    texts, labels = reviews()
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(3, 6), nn.Tanh(), nn.Linear(6, 2), nn.Softmax(1))
    model = net if in_torch else fit(MLPClassifier([6], max_iter=9), embed(texts), labels)

    def predict(texts):
        values = embed(texts)
        return (
            net(torch.tensor(values)).detach().numpy() if in_torch else model.predict_proba(values)
        )[:, 1]

    for data in (None, texts):
        options = {
            "preprocess": embed,
            "class_names": ["negative", "positive"],
            "target": "positive",
        }
        assert_exact(explain(model, "not bad at all", data, **options), predict, "not bad at all")


def test_what_if_is_editing_the_text():
    model, (texts, labels) = sentiment(), reviews()
    widget = SparxWidget(model, "the plot was good", texts, labels=labels, panel="changes", **QUICK)
    first, new = widget.explanation, "the plot was not good"
    before, after = model.predict_proba(["the plot was good", new])[:, 1]
    assert_allclose(list(first.what_if({"text": new})["model"].values()), [before, after])
    suggested = sent(widget, "editor")["changes"][0]["edits"]
    assert model.predict([suggested["text"]])[0] == "negative"
    widget.set_state({"edits": {"text": new}})
    assert "not" in widget.explanation.reasons().index and widget.edits == {"text": new}
    assert "Before the edit" in payload(widget)["views"]["reasons"]["subline"]
    widget.clusters = 3
    widget.set_state({"edits": {"text": " "}})
    assert "no words" in widget.error and sent(widget, "editor")["fields"][0]["value"] == new
    widget.edits = {}
    assert widget.explanation.reasons().equals(first.reasons())
    widget.edits = {"text": new}
    widget.row = 3
    assert widget.edits == {} and sent(widget, "editor")["fields"][0]["value"] == texts[3]
    with pytest.raises(OptionError, match="edited as a whole"):
        first.what_if({"good": 0})


def test_all_texts_give_a_vocabulary_and_quote_none():
    model, (texts, labels) = sentiment(), reviews()
    texts = [*texts[:59], "Zebulon thought the acting was good"]
    widget = SparxWidget(
        model, "not bad", pd.Series(texts), labels=labels[:60], target="positive", **QUICK
    )
    widget.scope = "global"
    overall, sizes = widget.explanation, {}
    for each in explain_many(model, texts, target="positive", progress=False, **QUICK):
        for word, effect in (
            each.reasons().effect.groupby(lambda name: name.split()[0]).sum().items()
        ):
            sizes[word] = sizes.get(word, 0) + abs(effect) / len(texts)
    reasons = overall.reasons()[:5]
    assert_allclose(reasons.effect, [sizes[word] for word in reasons.index], rtol=0.15)
    assert overall.reasons().trend["dull"] in ("falls", "no clear trend")
    assert_allclose(overall.typical, model.predict_proba(texts)[:, 1].mean())
    overall.save(saved := io.BytesIO())
    widget.save_html(page := io.BytesIO())
    for content in (saved.getvalue().decode(), page.getvalue().decode(), str(widget.get_state())):
        assert "zebulon" not in content.lower() and not any(text in content for text in texts)
    assert load(io.BytesIO(saved.getvalue())).text() == overall.text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't stop, it's well-made.", ["Don't", "stop", "it's", "well-made"]),
        ("good👍🏽bad :) 👨‍👩‍👧", ["good", "👍🏽", "bad", ":)", "👨‍👩‍👧"]),
        ("هذا فيلمٌ good", ["هذا", "فيلمٌ", "good"]),
        (
            "<b>good</b> $x$ {0}\n\ngood",
            ["<", "b", ">", "good", "</", "b", ">", "$", "x", "$", "0", "good"],
        ),
        ("电影 good", ["电", "影", "good"]),
    ],
)
def test_unusual_texts_stay_as_they_are_in_every_export(text, words):
    spans = split(text)
    assert words_of(spans) == words and TextMasker(spans, None)(np.ones((1, len(words)))) == [text]
    widget = SparxWidget(sentiment(), f"{text} bad", **QUICK)
    tokens = payload(widget)["views"]["reasons"]["source"]["tokens"]
    assert "".join(token["text"] for token in tokens) == f"{text} bad"
    widget.explanation.save(file := io.BytesIO())
    assert (
        payload(SparxWidget(load(io.BytesIO(file.getvalue()))))["views"]["reasons"]["source"][
            "tokens"
        ]
        == tokens
    )
    assert "image/png" in widget._still.output(drawn=True)[0]


def test_texts_with_nothing_to_explain_or_too_much():
    explainer = Explainer(sentiment())
    for text in ("", " \n."):
        with pytest.raises(DataError, match="no words"):
            explainer.explain(text)
    for model in (explainer, bert()):
        unknown = explain(model, "xyzzy plugh", **QUICK)
        assert "knows none of these words" in unknown.text()
    with pytest.raises(LimitError, match="5,001 words"):
        explainer.explain("good " * 5001)
    with pytest.raises(DataError, match="one text"):
        explainer.explain([1, 2])
    with pytest.raises(OptionError, match="no reference"):
        explainer.explain("good", reference="bad")
    with pytest.raises(ModelError, match="method='traced'"):
        explainer.explain("good", method="paper")
    text = " ".join(f"word{i}" for i in range(150)) + " Dull, dull"
    reasons = explainer.explain(text).reasons()
    assert len(reasons) == 100 and reasons.index[0] == "dull" and "(other words)" in reasons.index


def test_shap_gets_the_words_as_they_are_written():
    explanation = explain(sentiment(), "the plot, alas, was not good")
    found = explanation.to_shap()
    assert "".join(found.data) == "the plot, alas, was not good"
    assert_allclose(found.values, explanation.reasons().effect[found.feature_names])
    assert "alas" in shap.plots.text(found, display=False)


def test_a_long_text_names_a_main_reason_only_if_it_is_clear_of_its_error(monkeypatch):
    texts, labels = load_reviews()
    model = fit(
        make_pipeline(
            TfidfVectorizer(),
            MLPClassifier([8], max_iter=8, learning_rate_init=0.02, random_state=0),
        ),
        texts[:800],
        labels[:800],
    )
    text = " ".join(texts[:6])
    one, other = explain(model, text), explain(model, text, seed=1).reasons()
    assert np.linalg.norm(other.error) < 0.3 * np.linalg.norm(other.effect)
    _, *sides = one.summary().split(". ")
    for told, word in zip(sides, (other.effect.idxmax(), other.effect.idxmin()), strict=True):
        assert word in told or "too rough" in told or "several others" in told
    monkeypatch.setattr(word_games, "_WORK_IF_ROUGH", 0)
    assert "too rough to name a main reason" in explain(model, text).summary()
