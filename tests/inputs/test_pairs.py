"""Pairs of sentences, zero-shot pipelines, and free text in a table. Nothing is downloaded."""

import io

import numpy as np
import pandas as pd
import pytest
import transformers
from numpy.testing import assert_allclose
from sentence_transformers import CrossEncoder
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.shapley import exact
from sparx_widgets import DataError, OptionError, SparxWidget, explain, explain_many, load
from tests.builders import classifier, fit, reviews
from tests.inputs.test_hugging_face import QUICK, bert, piped, tokenizer
from tests.screen import payload, sent

PAIR, WORDS = ("not good", "a good film"), ["not", "good", "a", "good (2)", "film"]


def masked(row):
    words = np.where(row > 0, " ".join(PAIR).split(), "[MASK]")
    return " ".join(words[:2]), " ".join(words[2:])


def test_a_pair_is_explained_as_the_model_takes_it():
    model, words = bert(), tokenizer()

    def chances(pairs):
        return model(**words(pairs, return_tensors="pt")).logits.softmax(1).detach().numpy()

    true = exact(lambda rows: chances(list(map(masked, rows)))[:, 1], np.ones(5), np.zeros((1, 5)))
    for given, x, options in [
        (model, PAIR, {"preprocess": words}),
        (piped(model), {"text": PAIR[0], "text_pair": PAIR[1]}, {}),
        (piped(model), pd.DataFrame([PAIR]), {}),
    ]:
        explanation = explain(given, x, target=1, **options, **QUICK)
        assert_allclose(explanation.reasons()["effect"][WORDS], true, atol=1e-5)
    after = explanation.what_if({"text_pair": "a bad film"})["model"]["after"]
    assert after == pytest.approx(chances([(PAIR[0], "a bad film")])[0, 1], abs=1e-5)
    many = explain_many(piped(model), [PAIR, PAIR[::-1]], progress=False)
    assert_allclose([each.model_output for each in many], chances([PAIR, PAIR[::-1]]), atol=1e-5)


def test_a_pair_is_shown_and_edited_as_two_texts():
    def overlap(pairs):
        return [len({*first.split()} & {*second.split()}) + 0.0 for first, second in pairs]

    widget = SparxWidget(overlap, PAIR, panel="what_if")
    tokens = payload(widget)["views"]["reasons"]["source"]["tokens"]
    text = "".join(f"<{t['text']}>" if t.get("heading") else t["text"] for t in tokens)
    assert text == "<The first text>not good<The second text>a good film"
    assert widget.explanation.reasons()["effect"][WORDS].tolist() == [0, 0.5, 0, 0.5, 0]
    assert widget.plot().axes
    widget.edits = {"text": "a good one"}
    assert [(f["value"], f["edited"]) for f in sent(widget, "editor")["fields"]] == [
        ("a good one", True),
        (PAIR[1], False),
    ]
    assert widget.explanation.model_output == [2]
    assert explain(overlap, data=[PAIR] * 6).reasons().index[0] == "good"


def test_special_tokens_are_never_words():
    explanation = explain(piped(bert()), "[CLS] good [SEP] bad [MASK]")
    assert set(explanation.reasons().index) == {"good", "bad"}


def test_a_cross_encoder_gives_its_own_score(tmp_path):
    bert(num_labels=1).save_pretrained(tmp_path)
    tokenizer().save_pretrained(tmp_path)
    encoder = CrossEncoder(str(tmp_path))
    explanation = explain(encoder, PAIR)
    assert_allclose(explanation.model_output, encoder.predict([PAIR]), atol=1e-5)
    assert explanation.typical == pytest.approx(encoder.predict([masked(np.zeros(5))])[0], abs=1e-5)
    with pytest.raises(DataError, match="takes a pair"):
        explain(encoder, "good film")


@pytest.mark.parametrize("separate", [False, True])
def test_a_zero_shot_pipeline_gives_its_own_scores(separate):
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    model = bert(id2label=labels, label2id={name: i for i, name in labels.items()})
    classify = transformers.pipeline(
        "zero-shot-classification", model, tokenizer=tokenizer(), multi_label=separate
    )
    topics = ["good", "dull", "bad"]
    said, explanation = classify("a film", topics), explain(classify, "a film", class_names=topics)
    true = dict(zip(said["labels"], said["scores"], strict=True))
    assert_allclose(explanation.model_output, [true[topic] for topic in topics], atol=1e-5)
    assert explanation.target == said["labels"][0] and "zero-shot" in explanation.story[-1].text
    with pytest.raises(OptionError, match="candidate labels"):
        explain(classify, "a film")


@pytest.mark.parametrize("last", [classifier(6, learning_rate_init=0.05), LogisticRegression()])
def test_a_column_of_free_text_can_be_edited(last):
    texts, labels = reviews()
    rows = pd.DataFrame({"note": texts, "days": np.arange(300) % 7})
    steps = make_column_transformer((TfidfVectorizer(), "note"), (StandardScaler(), ["days"]))
    model, data = (
        fit(make_pipeline(steps, last), rows, labels),
        rows[~rows.note.str.contains("fun")],
    )
    widget = SparxWidget(model, data.iloc[0], data, target="positive", panel="changes")
    assert sent(widget, "editor")["fields"][0]["prose"] == "note"
    widget.edits = edits = {"note": "such fun <b>", "days": 2}
    shown, new = widget.explanation, pd.DataFrame([edits])
    assert (
        shown.options["edits"] == edits
        and sent(widget, "editor")["fields"][0]["value"] == edits["note"]
    )
    assert_allclose(shown.model_output, model.predict_proba(new)[0])
    fresh = explain(model, new, data, target="positive").reasons()
    assert_allclose(shown.reasons()["effect"], fresh["effect"], atol=0.01)
    again = shown.what_if({"note": "dull"})["model"]
    assert again["after"] == pytest.approx(model.predict_proba(new.assign(note="dull"))[0, 1])
    shown.save(file := io.BytesIO())
    assert load(io.BytesIO(file.getvalue())).text() == shown.text()


def test_class_names_and_task_overrule_a_zero_shot_pipelines_own_settings():
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    model = bert(id2label=labels, label2id={name: i for i, name in labels.items()})
    classify = transformers.pipeline(
        "zero-shot-classification", model, tokenizer=tokenizer(), candidate_labels=["not", "a"]
    )
    for options, topics, separate in [
        ({"class_names": ["good", "dull", "bad"]}, ["good", "dull", "bad"], False),
        ({"class_names": {"not": "no"}}, ["not", "a"], False),
        ({"task": "multilabel"}, ["not", "a"], True),
    ]:
        said = classify("a film", topics, multi_label=separate)
        own = [said["scores"][said["labels"].index(topic)] for topic in topics]
        assert_allclose(explain(classify, "a film", **options).model_output, own, atol=1e-5)


def test_a_function_takes_a_pair_as_a_dict():
    def lengths(pairs):
        return [10.0 * len(first.split()) + len(second.split()) for first, second in pairs]

    assert explain(lengths, {"text_pair": PAIR[1], "text": PAIR[0]}).model_output == [23]
