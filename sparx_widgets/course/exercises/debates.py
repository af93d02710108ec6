"""The checks of lessons 2 and 5, which work debates out by hand."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from sparx_widgets.api import explain_relevance
from sparx_widgets.course.checking import checks
from sparx_widgets.course.exercises.common import as_model
from sparx_widgets.course.feedback import NotYetError, as_numbers, expect
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.relevance import RelevanceExplanation

_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


@checks("2.1")
def _strength_by_hand(answer: Any, debate: Explanation) -> str:
    (value,), logit = as_numbers(answer), debate.network.logits([1, 0]).item()
    expect(0 <= value <= 1, "A strength of the outcome lies between 0 and 1. Apply the sigmoid.")
    unbiased = expit(logit - debate.network.biases[-1].item())
    expect(abs(value - unbiased) > 0.005, "That leaves out the outcome's bias.")
    expect(abs(value - expit(logit)) <= 0.005, "Which argument fires at (1, 0), and how strongly?")
    return "You have just run the semantics, and the network too."


@checks("2.2")
def _turn_the_debate_round(weights: Any, bias: Any, debate: Explanation) -> str:
    sums = debate.network.activations(_CORNERS)[0] @ as_numbers(weights, 2) + as_numbers(bias)
    for (x0, x1), strength in zip(_CORNERS.tolist(), expit(sums), strict=True):
        right = strength > 0.9 if x0 == x1 else strength < 0.1
        expect(right, f"At ({x0}, {x1}) the outcome's strength is {strength:.2f}.")
    return "The outcome now holds by default, and either argument can defeat it."


@checks("2.3")
def _updates_until_settled(answer: Any, debate: Explanation) -> str:
    (count,), states = as_numbers(answer), list(debate.qaf.iterations([0, 1]))
    needed = next(n for n, each in enumerate(states) if np.array_equal(each[-1], states[-1][-1]))
    expect(count >= needed, f"After {count:g} updates, the input has not reached the outcome.")
    expect(count == needed, "The outcome is final before that.")
    return "News travels one layer per update, and the outcome is a layer too."


@checks("5.1")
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


@checks("5.2")
def _make_the_rules_agree(answer: Any, model: Any, row: pd.Series) -> str:
    changed = as_model(answer)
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
