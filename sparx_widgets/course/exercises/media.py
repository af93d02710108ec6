"""The checks of lessons 6 to 8, on photos, texts and digits."""

from typing import Any

import numpy as np
from PIL.Image import Image
from scipy.special import softmax

from sparx_widgets.api import explain, explain_image
from sparx_widgets.arrays import Array
from sparx_widgets.course.checking import checks
from sparx_widgets.course.exercises.common import is_about
from sparx_widgets.course.feedback import (
    as_explanation,
    as_name,
    as_names,
    as_numbers,
    expect,
    expect_difference,
    is_difference,
)
from sparx_widgets.narration.numbers import percent
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.image import ImageExplanation


@checks("6.1")
def _argue_for_another_cat(answer: Any, cat: Any) -> str:
    mine, theirs = as_explanation(answer, ImageExplanation), as_explanation(cat, ImageExplanation)
    same = np.allclose(mine.presenter.record.logits, theirs.presenter.record.logits, atol=1e-3)
    expect(same, "Explain the photo of the cat.")
    expect(
        mine.target == mine.presenter.record.outputs.index("tiger cat"), 'Argue about "tiger cat".'
    )
    expect(mine.grouping == "nmf" and len(mine.groups) == 6, "Keep to six groups, found by NMF.")
    return "NMF finds the same regions for every class. Only their strengths change."


@checks("6.2")
def _cover_the_evidence(answer: Any, photo: np.ndarray, model: Any, preprocess: Any) -> str:
    answer = np.asarray(answer) if isinstance(answer, Image) else answer
    same = isinstance(answer, np.ndarray) and answer.shape == photo.shape
    expect(same, "Give a copy of the photo's array, with some pixels painted over.")
    answer = answer.astype(photo.dtype)
    share = (answer != photo).any(axis=2).mean()
    expect(round(100 * share) <= 15, f"You changed {share:.0%} of the pixels.")
    target = explain_image(model, photo, preprocess=preprocess).target
    left = softmax(explain_image(model, answer, preprocess=preprocess).presenter.record.logits)[
        target
    ]
    advice = "Centre the box on the coffee itself, and make it as wide as the cup."
    expect(left < 0.8, f"The model still gives espresso {percent(left)}. {advice}")
    return f"With {share:.0%} of the photo covered, espresso falls to {percent(left)}."


@checks("7.1")
def _word_behind_a_mistake(answer: Any, model: Any, review: str) -> str:
    effects = explain(model, review).reasons()["effect"]
    word = as_name(answer, sorted(effects.index))
    expect(effects[word] > 0, f"“{word}” does not speak for the model's verdict.")
    expect(word == effects.idxmax(), f"“{word}” speaks for it, but another word does so more.")
    return f"The model takes “{word}” for blame, and misses that the word before turns it round."


@checks("7.2")
def _delete_one_word(answer: Any, model: Any, sentence: str, word: str) -> str:
    (value,), shorter = as_numbers(answer), " ".join(w for w in sentence.split() if w != word)
    after, before = model.predict_proba([shorter, sentence])[:, 1]
    size = abs(explain(model, sentence).reasons()["effect"][word])
    advice = "Score the sentence without the word and with it, and subtract."
    if is_difference(abs(value), size, 0):
        advice = f"That is the size of the word's effect. {advice}"
    expect_difference(value, after, before, advice)
    return (
        f"Its effect has a size of {size * 100:.0f} points. That is an average over all orders, "
        "and deleting the word measures only the last step."
    )


@checks("7.3")
def _turn_a_review(answer: Any, model: Any, sentence: str, neutral: list[str]) -> str:
    words = as_names(answer, neutral, 3, "Give a list of one to three words.")
    left = model.predict_proba([" ".join([sentence, *words])])[0, 1]
    expect(left < 0.5, f"With those, the model still gives positive {left:.0%}.")
    return f"Positive falls to {left:.0%}, though the opinion is the same."


@checks("8.1")
def _why_not_a_nine(answer: Any, model: Any, picture: Array, nines: Array) -> str:
    mine = as_explanation(answer, Explanation)
    expect(is_about(mine, picture), "This is about another picture.")
    expect(mine.method != "traced", "Explain the first model, as we did for not_nine.")
    expect(mine.target == 9, "Ask about the 9, with target=.")
    typical = model.predict_proba(nines)[:, 9].mean()
    expect(abs(mine.typical - typical) < 1e-4, "Compare with all the real nines, with reference=.")
    return f"What speaks most against a 9 is {mine.reasons()['effect'].idxmin()}."


@checks("8.2")
def _make_it_a_nine(answer: Any, model: Any, picture: Array) -> str:
    forged = as_numbers(answer, picture.size)
    expect(forged.min() >= 0 and forged.max() <= 1, "Keep every pixel between 0 and 1.")
    count = (~np.isclose(forged, picture)).sum()
    expect(count > 0, "No pixel differs. Change a copy, and leave X_test as it is.")
    expect(count <= 4, f"You changed {count} pixels.")
    chances = model.predict_proba([forged])[0]
    expect(chances.argmax() == 9, f"The model gives a 9 only {percent(chances[9])}.")
    return f"With {count} of {picture.size} pixels changed, a 9 gets {percent(chances[9])}."


@checks("8.3")
def _watch_another_layer(answer: Any, traced: Explanation) -> str:
    mine = as_explanation(answer, Explanation)
    expect(mine.method == "traced", "Explain the convolutional network, with tracer.")
    expect(is_about(mine, traced.encoded), "Explain the same picture.")
    same = mine.target == traced.target and abs(mine.typical - traced.typical) < 1e-4
    expect(same, "Ask the same question: keep the target and the reference.")
    expect(str(mine.layer).startswith("filters"), f"This watches {mine.layer!r}, not the filters.")
    gap = (mine.reasons()["effect"] - traced.reasons()["effect"]).abs().max()
    return (
        f"The groups are made of other neurons, but no reason moves by over {gap * 100:.1f} "
        "points. Reasons belong to the whole model."
    )
