"""A rule or a group has one effect: on its card, in its answers and arithmetic, and in a repair."""

import re
from functools import cache

import pytest

from benchmarks.penalties import chances
from benchmarks.planted import meets
from sparx_widgets import SparxWidget, explain
from tests.builders import loans
from tests.screen import payload
from tests.test_agreement import assert_written, texts_of

CASES = {
    "all cases": None,
    "one who meets it": "age > 65 and sex == 'female' and income > 55",
    "one who misses it": "age > 65 and sex == 'male' and 45 < income < 55",
}
every_case = pytest.mark.parametrize("case", CASES)


@cache
def drawn(case):
    model, X, y = loans()
    x = X.query(CASES[case]).iloc[0] if CASES[case] else None
    return explain(model, x, X, labels=y, target="yes", clusters=2, samples=150)


def cards(explanation, **options):
    picture = payload(SparxWidget(explanation, **options))["views"]["reasons"]
    return {card["id"]: card["effect"]["amount"] for card in picture["layers"][1]}


@every_case
def test_a_rule_has_its_effect_wherever_it_is_told(case):
    explanation = drawn(case)
    effect, card = explanation.rules().effect["R1"], cards(explanation)["R1"]
    assert_written(card, 100 * effect)
    arithmetic = explanation.arithmetic("R1")
    assert arithmetic["total"] == pytest.approx(effect)
    assert (
        explanation.presenter.answer("arithmetic", "R1", "reasons").table[-1][-1].startswith(card)
    )
    for text in (explanation.why("R1")["text"], explanation.summary()):
        assert f"{card} points" in text
    assert card in texts_of(explanation.plot(view="reasons"))


@every_case
def test_silencing_a_rule_is_called_an_estimate_and_says_if_it_differs(case):
    explanation = drawn(case)
    silenced = explanation.silence("R1")
    change = silenced["estimate"]["before"] - silenced["estimate"]["after"]
    assert "model" not in silenced
    if CASES[case] is None:
        assert change == pytest.approx(explanation.rules().effect["R1"])
        assert silenced["estimate"]["after"] == pytest.approx(explanation.evidence("R1")["without"])
    else:
        assert re.search("another figure" if change else "does not apply", silenced["text"])


@every_case
def test_a_group_has_its_effect_wherever_it_is_told(case):
    explanation = drawn(case)
    flows = explanation.flows()
    for group in explanation.presenter.narrative.named("groups").drawn.layers[1]:
        # The groups are rounded so that they add up as they are printed.
        written = float(group.amount.replace("−", "-"))
        assert written == pytest.approx(100 * flows[group.id].sum(), abs=0.1)
        total = explanation.presenter.answer("arithmetic", group.id, "reasons").table[-1][-1]
        assert total.startswith(group.amount)


def test_a_repair_starts_from_the_cards_effect_and_takes_that_away():
    (model, X, _), explanation = loans(), drawn("all cases")
    rule, repair = explanation.rules().loc["R1"], explanation.reject("R1")
    assert repair.compare().before.iloc[0] == pytest.approx(rule.effect)
    assert f"by {cards(explanation)['R1']} points" in repair.summary()
    met = X[meets(X, rule.when)]
    taken = (chances(model, met) - chances(repair.model, met)).mean()
    assert taken == pytest.approx(rule.effect, abs=0.03)
