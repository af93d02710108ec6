"""Pipelines, tokenizers and encoders give what the user's own call gives. Nothing is downloaded."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn

from benchmarks.shapley import exact
from sparx_widgets import ModelError, SparxWidget, explain, explain_image
from tests.builders import classifier, fit
from tests.screen import payload

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] good bad not a film it was very we liked the dull query :"
VOCABULARY = {word: i for i, word in enumerate(WORDS.split())}
TEXT, QUICK = "not a good film", {"clusters": 2, "samples": 100}
TEXTS = ["good film", "bad film", "not good", "very dull", "we liked it", "it was bad"] * 4
GOOD = np.array([1, 0, 0, 0, 1, 0] * 4)
SMALL = {"vocab_size": len(VOCABULARY), "initializer_range": 0.4}
LAYERS = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}


def tokenizer(**options):
    return transformers.BertTokenizer(vocab=VOCABULARY, **options)


def bert(kind="BertForSequenceClassification", **options):
    torch.manual_seed(0)
    sizes = SMALL | LAYERS | {"num_hidden_layers": 1, "max_position_embeddings": 32}
    return getattr(transformers, kind)(transformers.BertConfig(**sizes, **options)).eval()


def piped(model, words=None, **options):
    return transformers.pipeline(
        "text-classification", model, tokenizer=words or tokenizer(), **options
    )


def plain_tokenizer(**options):
    inner = Tokenizer(models.WordLevel(VOCABULARY, "[UNK]"))
    inner.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"unk_token": "[UNK]", "eos_token": "[SEP]"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **special, **options)


def gpt(pad=None, **options):
    torch.manual_seed(0)
    ids = {"bos_token_id": 3, "eos_token_id": 3, "pad_token_id": VOCABULARY.get(pad)}
    config = transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, **SMALL, **ids)
    model = transformers.GPT2ForSequenceClassification(config).eval()
    return piped(model, plain_tokenizer(pad_token=pad, **options))


def xlnet():
    torch.manual_seed(0)
    config = transformers.XLNetConfig(d_model=16, n_layer=1, n_head=2, d_inner=16, **SMALL)
    model = transformers.XLNetForSequenceClassification(config).eval()
    return piped(model, plain_tokenizer(pad_token="[PAD]", padding_side="left"))


PIPELINES = {
    "sigmoid": lambda: piped(bert(num_labels=3), function_to_apply="sigmoid"),
    "raw": lambda: piped(bert(num_labels=3), function_to_apply="none"),
    "max_length": lambda: piped(bert(), truncation=True, max_length=4),
    "left truncation": lambda: piped(
        bert(), tokenizer(truncation_side="left"), truncation=True, max_length=4
    ),
    "left padding": lambda: gpt("[SEP]", padding_side="left"),
    "no padding token": gpt,
    "XLNet": xlnet,
    "multi-label": lambda: piped(bert(num_labels=3, problem_type="multi_label_classification")),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_reasons_are_the_shapley_values_of_the_pipelines_own_scores(name):
    pipeline = PIPELINES[name]()
    explanation = explain(pipeline, TEXT, target=1, **QUICK)
    found, words = explanation.reasons().effect, np.array(TEXT.split())
    mask, read = pipeline.tokenizer.mask_token or "", np.isin(words, found.index)

    def score(rows):
        texts = [
            " ".join(np.where((row > 0) | ~read, words, mask)).strip() or "[SEP]" for row in rows
        ]
        said = pipeline(texts, top_k=None)
        return np.array([s["score"] for each in said for s in each if s["label"] == "LABEL_1"])

    assert_allclose(explanation.model_output[1], score(np.ones((1, 4))), atol=1e-5)
    true = exact(score, np.ones(4), np.zeros((1, 4)))
    assert_allclose(found.reindex(words, fill_value=0), true, atol=1e-4)
    assert read.sum() == (2 if name in ("max_length", "left truncation") else 4)


def test_the_unread_start_of_a_text_is_shown_where_it_is():
    widget = SparxWidget(PIPELINES["left truncation"](), TEXT, **QUICK)
    first = payload(widget)["views"]["reasons"]["source"]["tokens"][0]
    assert first["unread"] and first["text"].split() == ["not", "a"]
    assert "only the last 2 words" in widget.explanation.warnings[0]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"data": TEXTS, "labels": np.where(GOOD, "positive", "negative")},
        {"data": TEXTS, "labels": np.where(GOOD, "pos", "neg")},
        {"class_names": ["negative", "positive"]},
    ],
)
def test_the_users_words_never_reverse_the_models_own_labels(options, compiled):
    model = bert(id2label={0: "POSITIVE", 1: "NEGATIVE"})
    said = piped(model)(TEXT)[0]
    model = torch.compile(model, backend="eager") if compiled else model
    explanation = explain(model, TEXT, preprocess=tokenizer(), **options)
    assert f"decides for “{said['label'][:3].lower()}" in explanation.summary().lower()
    assert explanation.model_output.max() == pytest.approx(said["score"], abs=1e-5)


def test_labels_that_repeat_or_stand_alone_keep_their_names():
    repeated = piped(bert(id2label={0: "neg", 1: "neg", 2: "pos"}))
    own = sorted(each["score"] for each in repeated(TEXT, top_k=None))
    assert_allclose(sorted(explain(repeated, TEXT).model_output), own, atol=1e-5)
    alone = piped(bert(id2label={0: "toxic"}))
    explanation = explain(alone, TEXT, target="toxic")
    assert explanation.model_output[1] == pytest.approx(alone(TEXT)[0]["score"], abs=1e-5)


def test_a_bert_needs_a_head_which_may_be_the_users_own():
    class Own(nn.Module):
        def __init__(self):
            super().__init__()
            self.bert, self.last = bert("BertModel"), nn.Linear(16, 2)

        def forward(self, input_ids, attention_mask):
            return self.last(self.bert(input_ids, attention_mask).pooler_output)

    with pytest.raises(ModelError, match="has no head"):
        explain(bert("BertModel"), TEXT, preprocess=tokenizer())
    explanation = explain(Own(), "good film " * 20, preprocess=tokenizer())
    assert "only the first 30 words" in explanation.warnings[0]


@pytest.mark.parametrize("way", ["encode_query", "default prompt", "static"])
def test_an_encoder_is_called_as_the_user_calls_it(way, tmp_path):
    if way == "static":
        encoder = SentenceTransformer(
            modules=[StaticEmbedding(tokenizer().backend_tokenizer, embedding_dim=8)]
        )
    else:
        bert("BertModel").save_pretrained(tmp_path)
        tokenizer(model_max_length=16).save_pretrained(tmp_path)
        usual = "query" if way == "default prompt" else None
        encoder = SentenceTransformer(
            str(tmp_path), prompts={"query": "query : "}, default_prompt_name=usual
        )
    encode = encoder.encode_query if way == "encode_query" else encoder.encode
    model = fit(classifier(8), encode(TEXTS), GOOD)
    explanation = explain(
        model, TEXT, preprocess=encode if way == "encode_query" else encoder, target=1
    )
    own = model.predict_proba(encode([TEXT, ""]))[:, 1]
    assert_allclose([explanation.model_output[1], explanation.typical], own, atol=1e-5)


def test_a_vision_transformer_is_refused_for_what_it_is_with_a_way_out_that_works():
    config = transformers.ViTConfig(image_size=8, patch_size=4, num_hidden_layers=1, **LAYERS)
    model, pictures = transformers.ViTForImageClassification(config).eval(), torch.rand(20, 3, 8, 8)
    with pytest.raises(ModelError, match=r"vision transformer.*explain\(model, x, data\)"):
        explain_image(model, pictures[0])
    own = model(pictures[:1]).logits.softmax(1)[0].detach()
    assert_allclose(explain(model, pictures[0], pictures).model_output, own, atol=1e-5)
    enlarging = nn.Sequential(nn.Upsample(8), model)
    assert len(explain(enlarging, pictures[0, :, :4, :4], pictures[..., :4, :4]).reasons()) == 48
