"""The check of each exercise. None stores an answer: each works it out from the lesson's model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image
from scipy.special import expit, softmax

from sparx_widgets.api import explain, explain_image, explain_relevance
from sparx_widgets.arrays import Array
from sparx_widgets.course.feedback import (
    Feedback,
    NotYetError,
    as_explanation,
    as_name,
    as_names,
    as_numbers,
    expect,
    expect_difference,
    is_difference,
)
from sparx_widgets.errors import OptionError, SparxError, listing
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.text.numbers import percent

Check = Callable[..., str]
"""Takes the answers and then what the lesson knows, and returns a remark on a right answer."""
CHECKS: dict[str, Check] = {}
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def check(exercise: str, *answers: Any) -> Feedback:
    """Check an exercise of the course, and say what is wrong if anything is.

    Examples
    --------
    >>> check("2.1", ..., None)
    Exercise 2.1 is waiting for you: replace each ... with your answer.
    """
    if exercise not in CHECKS:
        raise OptionError(f"There is no exercise {exercise!r}. There are {listing(CHECKS, 40)}.")
    if any(map(_is_blank, answers)):
        waiting = "is waiting for you: replace each ... with your answer."
        return Feedback(False, f"Exercise {exercise} {waiting}")
    try:
        return Feedback(True, f"✓ Right. {CHECKS[exercise](*answers)}")
    except (NotYetError, SparxError) as error:
        return Feedback(False, f"✗ Not yet. {error}")


def _is_blank(answer: Any) -> bool:
    return answer is ... or (isinstance(answer, list) and any(each is ... for each in answer))


def _exercise(number: str) -> Callable[[Check], Check]:
    return lambda function: CHECKS.setdefault(number, function)


def _leading(explanation: Explanation, sizes: Callable[[pd.Series], pd.Series]) -> set[str]:
    """Return the feature that leads in probability, and the one that leads in log-odds."""
    scales = (explanation.reasons(scale)["effect"] for scale in (None, "log-odds"))
    return {sizes(effects).idxmax() for effects in scales}


def _changed(row: pd.Series, edits: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame([{**row, **edits}])


def _is_about(explanation: Explanation, encoded: Any) -> bool:
    own = explanation.encoded
    return own is not None and own.shape == encoded.shape and np.allclose(own, encoded)


def _as_model(answer: Any) -> Any:
    fitted = hasattr(answer, "steps") and hasattr(answer[-1], "coefs_")
    expect(fitted, "Give a fitted pipeline, like the lesson's model.")
    return answer


@_exercise("1.1")
def _argue_for_another_class(answer: Any, model: Any, row: pd.Series) -> str:
    mine, encoded = as_explanation(answer, Explanation), model[:-1].transform(_changed(row, {}))
    expect(mine.encoded is not None, "This is about all cases. Pass the wine as well.")
    expect(_is_about(mine, encoded[0]), "This is about another wine or another model.")
    expect(mine.network.widths == (3,), "It should have exactly three arguments.")
    expect(mine.target == 1, "It should argue about Grignolino, which is class 1.")
    return "You can argue about any class, not only the one that wins."


@_exercise("1.2")
def _strongest_opponent(answer: Any, mine: Any) -> str:
    mine = as_explanation(mine, Explanation)
    expect(mine.target == 1 and mine.scope == "local", "Solve 1.1 first: this is not its widget.")
    effects = mine.reasons()["effect"]
    name = as_name(answer, list(effects.sort_index().index))
    expect(effects[name] < 0, f"All told, {name} speaks for the class.")
    expect(
        name in _leading(mine, pd.Series.__neg__),
        f"{name} speaks against it, but another does so more.",
    )
    return "A feature's effect is measured on the model itself, whichever arguments it reaches."


@_exercise("1.3")
def _change_the_verdict(edits: Any, model: Any, row: pd.Series, data: pd.DataFrame) -> str:
    expect(isinstance(edits, Mapping) and len(edits) == 1, 'Give one change, like {"ash": 2.0}.')
    ((name, value),) = edits.items()
    name, (value,) = as_name(name, list(data)), as_numbers(value)
    low, high = data[name].min(), data[name].max()
    expect(low <= value <= high, f"In real wines, {name} runs from {low:g} to {high:g}.")
    before, after = (model.predict_proba(_changed(row, e))[0] for e in ({}, {name: value}))
    kept = after[before.argmax()]
    expect(after.argmax() != before.argmax(), f"The model still gives Barolo {kept:.0%}.")
    return f"The real model now gives Barolo only {kept:.0%}."


@_exercise("1.4")
def _follow_a_reason(answer: Any, explanation: Explanation, feature: str) -> str:
    flows = explanation.flows().loc[feature]
    name = as_name(answer, list(flows.index))
    expect(name == flows.abs().idxmax(), f"More of {feature} flows through another group.")
    return f"{name} carries {flows[name] * 100:.1f} of its {flows.sum() * 100:.1f} points."


@_exercise("2.1")
def _strength_by_hand(answer: Any, debate: Explanation) -> str:
    (value,), logit = as_numbers(answer), debate.network.logits([1, 0]).item()
    expect(0 <= value <= 1, "A strength of the outcome lies between 0 and 1. Apply the sigmoid.")
    unbiased = expit(logit - debate.network.biases[-1].item())
    expect(abs(value - unbiased) > 0.005, "That leaves out the outcome's bias.")
    expect(abs(value - expit(logit)) <= 0.005, "Which argument fires at (1, 0), and how strongly?")
    return "You have just run the semantics, and the network too."


@_exercise("2.2")
def _turn_the_debate_round(weights: Any, bias: Any, debate: Explanation) -> str:
    sums = debate.network.activations(_CORNERS)[0] @ as_numbers(weights, 2) + as_numbers(bias)
    for (x0, x1), strength in zip(_CORNERS.tolist(), expit(sums), strict=True):
        right = strength > 0.9 if x0 == x1 else strength < 0.1
        expect(right, f"At ({x0}, {x1}) the outcome's strength is {strength:.2f}.")
    return "The outcome now holds by default, and either argument can defeat it."


@_exercise("2.3")
def _updates_until_settled(answer: Any, debate: Explanation) -> str:
    (count,), states = as_numbers(answer), list(debate.qaf.iterations([0, 1]))
    needed = next(n for n, each in enumerate(states) if np.array_equal(each[-1], states[-1][-1]))
    expect(count >= needed, f"After {count:g} updates, the input has not reached the outcome.")
    expect(count == needed, "The outcome is final before that.")
    return "News travels one layer per update, and the outcome is a layer too."


@_exercise("3.1")
def _what_is_left_of_the_leak(answer: Any, feature: Any) -> str:
    mine = as_explanation(answer, Explanation)
    expect(mine.scope == "global", "Explain all cases: pass data= and no single row.")
    sizes = mine.reasons()["effect"].abs().sort_index()
    expect("is_recid" not in sizes, "This model still sees is_recid.")
    expect("is_violent_recid" in sizes, "Drop is_recid alone, and keep is_violent_recid.")
    name = as_name(feature, list(sizes.index))
    expect(
        name in _leading(mine, pd.Series.abs),
        f"Another feature moves the outcome more than {name}.",
    )
    return "One leak can hide behind another: is_violent_recid is still near the top."


@_exercise("3.2")
def _effect_of_sex(answer: Any, model: Any, rows: pd.DataFrame) -> str:
    (value,), male = as_numbers(answer), rows["sex"] == "male"
    men, women = (model.predict_proba(rows.assign(sex=sex))[:, 1] for sex in ("male", "female"))
    risks = model.predict_proba(rows)[:, 1]
    advice = "Score all of X_test twice, once with each sex, and compare the means."
    if is_difference(value, risks[male].mean(), risks[~male].mean()):
        advice = "That compares different people. Edit every row."
    expect_difference(value, men.mean(), women.mean(), advice)
    return "That much of the model's answer rests on this column alone."


@_exercise("3.3")
def _gap_without_race(answer: Any, gap: Any, rows: pd.DataFrame) -> str:
    blind, (value,) = _as_model(answer), as_numbers(gap)
    columns = list(getattr(blind, "feature_names_in_", []))
    expect("race" not in columns, "This model still sees race.")
    expect(set(columns) == set(rows) - {"race"}, "Train on every column of X_train but race.")
    risks = pd.Series(blind.predict_proba(rows[columns])[:, 1], rows.index).groupby(rows["race"])
    means = risks.mean()[["African-American", "Caucasian"]].tolist()
    expect_difference(
        value, means[0], means[1], "Take each group's mean probability, and subtract."
    )
    return f"A gap of {value * 100:.0f} points remains: other columns go together with race."


@_exercise("3.4")
def _make_a_reason_vanish(answer: Any, model: Any, person: pd.Series) -> str:
    mine, encoded = as_explanation(answer, Explanation), model[:-1].transform(_changed(person, {}))
    expect(_is_about(mine, encoded.toarray()[0]), "Explain the same person, with the same model.")
    effects = mine.reasons()["effect"]
    points = effects["priors"] * 100
    expect(abs(points) < 0.01, f"Against this reference, priors still has {points:+.1f} points.")
    expect(effects.abs().max() > 1e-4, "Now nothing has an effect. Compare with other people.")
    return f"Now {effects.abs().idxmax()} leads. The model relies on priors as much as before."


@_exercise("4.1")
def _a_faithful_neighbourhood(answer: Any, wide: Explanation) -> str:
    mine = as_explanation(answer, Explanation)
    expect(_is_about(mine, wide.encoded), "Explain the same case.")
    expect(mine.network.widths == (2,), "Keep to two arguments.")
    measured = mine.faithfulness
    expect(mine._sparsifier.settings.radius < 1, "Narrow the neighbourhood with radius=.")
    expect(measured.faithful, f"It agrees on {measured.agreement:.1%}, and is not faithful yet.")
    return (
        f"It agrees on {measured.agreement:.0%}. But always guessing now gets "
        f"{measured.baseline:.0%}: the graph is more faithful because it claims less."
    )


@_exercise("4.2")
def _argument_that_matters_most(answer: Any, explanation: Explanation) -> str:
    moves = {name: explanation.silence(name)["model"] for name in sorted(explanation.ids[0])}
    sizes = {name: abs(move["after"] - move["before"]) for name, move in moves.items()}
    name = as_name(answer, list(sizes))
    expect(sizes[name] == max(sizes.values()), f"Silencing {name} moves it by {sizes[name]:.2f}.")
    return "That is a fact about the real neurons, whatever the graph predicted."


@_exercise("4.3")
def _test_a_ranking(answer: Any, model: Any, row: pd.Series, data: pd.DataFrame) -> str:
    names = as_names(answer, list(data), 2, "Give a list of one or two features.")
    left = model.predict_proba(_changed(row, dict(data[names].mean())))[0, 0]
    expect(left < 0.5, f"With those at their average, the model still gives malignant {left:.0%}.")
    return f"Malignant falls to {left:.0%}. The model, not the explainer, has the last word."


@_exercise("5.1")
def _relevance_by_hand(answer: Any, result: RelevanceExplanation) -> str:
    wanted = result.with_options(rule="paper").relevance[1]
    given = as_numbers(answer, len(wanted))
    gaps = given - wanted
    if abs(gaps).max() > 0.006:
        advice = "Each is off by the same amount. Look at the bias's share in the paper's rule."
        expect(np.ptp(gaps) > 0.012, advice)
        expect(abs(gaps).max() > 0.051, "That is close. Give at least two decimals.")
        expect(abs(given * wanted.sum() - wanted).max() > 0.02, "Those are the fractions. Of what?")
        raise NotYetError("Start from each neuron's activation times its weight.")
    return "By the paper's rule they add up to the score, and even a silent neuron gets a share."


@_exercise("5.2")
def _make_the_rules_agree(answer: Any, model: Any, row: pd.Series) -> str:
    changed = _as_model(answer)
    expect(changed[-1] is not model[-1], "Change a copy, and leave the lesson's model as it is.")
    same = map(np.array_equal, changed[-1].coefs_, model[-1].coefs_)
    expect(all(same), "Keep the weights between the neurons as they are.")
    biases = changed[-1].intercepts_
    shapes = [np.shape(each) for each in biases] if isinstance(biases, list | tuple) else None
    wanted = [each.shape for each in model[-1].intercepts_]
    expect(shapes == wanted, f"Keep intercepts_ a list of arrays, with the shapes {wanted}.")
    first, second = (
        explain_relevance(changed, row, rule=r).relevance[0] for r in ("paper", "epsilon")
    )
    expect(np.allclose(first, second, atol=1e-6), "The two rules still differ on this model.")
    return "The rules differ only in what they do with biases."


@_exercise("6.1")
def _argue_for_another_cat(answer: Any, cat: Any) -> str:
    mine, theirs = as_explanation(answer, ImageExplanation), as_explanation(cat, ImageExplanation)
    same = np.allclose(mine.presenter.record.logits, theirs.presenter.record.logits, atol=1e-3)
    expect(same, "Explain the photo of the cat.")
    expect(
        mine.target == mine.presenter.record.outputs.index("tiger cat"), 'Argue about "tiger cat".'
    )
    expect(mine.grouping == "nmf" and len(mine.groups) == 6, "Keep to six groups, found by NMF.")
    return "NMF finds the same regions for every class. Only their strengths change."


@_exercise("6.2")
def _cover_the_evidence(answer: Any, photo: np.ndarray, model: Any, preprocess: Any) -> str:
    answer = np.asarray(answer) if isinstance(answer, Image) else answer
    same = isinstance(answer, np.ndarray) and answer.shape == photo.shape
    expect(same, "Give a copy of the photo's array, with some pixels painted over.")
    answer = answer.astype(photo.dtype)
    share = (answer != photo).any(axis=2).mean()
    expect(share <= 0.15, f"You changed {share:.0%} of the pixels.")
    target = explain_image(model, photo, preprocess=preprocess).target
    left = softmax(explain_image(model, answer, preprocess=preprocess).presenter.record.logits)[
        target
    ]
    advice = "Centre the box on the coffee itself, and make it as wide as the cup."
    expect(left < 0.8, f"The model still gives espresso {percent(left)}. {advice}")
    return f"With {share:.0%} of the photo covered, espresso falls to {percent(left)}."


@_exercise("7.1")
def _word_behind_a_mistake(answer: Any, model: Any, review: str) -> str:
    effects = explain(model, review).reasons()["effect"]
    word = as_name(answer, sorted(effects.index))
    expect(effects[word] > 0, f"“{word}” does not speak for the model's verdict.")
    expect(word == effects.idxmax(), f"“{word}” speaks for it, but another word does so more.")
    return f"The model takes “{word}” for blame, and misses that the word before turns it round."


@_exercise("7.2")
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


@_exercise("7.3")
def _turn_a_review(answer: Any, model: Any, sentence: str, neutral: list[str]) -> str:
    words = as_names(answer, neutral, 3, "Give a list of one to three words.")
    left = model.predict_proba([" ".join([sentence, *words])])[0, 1]
    expect(left < 0.5, f"With those, the model still gives positive {left:.0%}.")
    return f"Positive falls to {left:.0%}, though the opinion is the same."


@_exercise("8.1")
def _why_not_a_nine(answer: Any, model: Any, picture: Array, nines: Array) -> str:
    mine = as_explanation(answer, Explanation)
    expect(_is_about(mine, picture), "This is about another picture.")
    expect(mine.method != "traced", "Explain the first model, as we did for not_nine.")
    expect(mine.target == 9, "Ask about the 9, with target=.")
    typical = model.predict_proba(nines)[:, 9].mean()
    expect(abs(mine.typical - typical) < 1e-4, "Compare with all the real nines, with reference=.")
    return f"What speaks most against a 9 is {mine.reasons()['effect'].idxmin()}."


@_exercise("8.2")
def _make_it_a_nine(answer: Any, model: Any, picture: Array) -> str:
    forged = as_numbers(answer, picture.size)
    expect(forged.min() >= 0 and forged.max() <= 1, "Keep every pixel between 0 and 1.")
    count = (~np.isclose(forged, picture)).sum()
    expect(count > 0, "No pixel differs. Change a copy, and leave X_test as it is.")
    expect(count <= 4, f"You changed {count} pixels.")
    chances = model.predict_proba([forged])[0]
    expect(chances.argmax() == 9, f"The model gives a 9 only {percent(chances[9])}.")
    return f"With {count} of {picture.size} pixels changed, a 9 gets {percent(chances[9])}."


@_exercise("8.3")
def _watch_another_layer(answer: Any, traced: Explanation) -> str:
    mine = as_explanation(answer, Explanation)
    expect(mine.method == "traced", "Explain the convolutional network, with tracer.")
    expect(_is_about(mine, traced.encoded), "Explain the same picture.")
    same = mine.target == traced.target and abs(mine.typical - traced.typical) < 1e-4
    expect(same, "Ask the same question: keep the target and the reference.")
    expect(str(mine.layer).startswith("filters"), f"This watches {mine.layer!r}, not the filters.")
    gap = (mine.reasons()["effect"] - traced.reasons()["effect"]).abs().max()
    return (
        f"The groups are made of other neurons, but no reason moves by over {gap * 100:.1f} "
        "points. Reasons belong to the whole model."
    )
