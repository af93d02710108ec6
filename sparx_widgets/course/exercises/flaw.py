"""The checks of lesson 9, in which students find a rule and reject it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparx_widgets.api import explain
from sparx_widgets.course.checking import checks
from sparx_widgets.course.exercises.common import as_model, as_repair, edited
from sparx_widgets.course.feedback import (
    as_explanation,
    as_name,
    as_names,
    as_numbers,
    expect,
    expect_difference,
    is_difference,
)
from sparx_widgets.course.loans import make_loans
from sparx_widgets.results.explanation import Explanation

_MONEY = ["income", "debt", "late payments"]


def _strongest_rule(explanation: Explanation) -> pd.Series:
    rules = explanation.rules()
    expect(len(rules), "This model has no rule. Train it as the lesson does, on the same rows.")
    return rules.iloc[0]


@checks("9.1")
def _find_the_rule(answer: Any, columns: Any, applicants: pd.DataFrame) -> str:
    # The student may have pressed Reject since.
    mine = as_explanation(answer, Explanation).with_options(rejected=[])
    expect(mine.scope == "global", "Explain all cases: pass data= and no single row.")
    names = as_names(columns, list(applicants), 3, "Give a list with the rule's columns.")
    rule = _strongest_rule(mine)
    for name in names:
        expect(name in rule["when"], f"The strongest rule does not use {name}.")
    expect(len(names) == len(rule["when"]), "A rule has more than that. Name all of its columns.")
    return f"The rule is “{rule['rule']}”. It moves them by {abs(rule['effect']) * 100:.0f} points."


@checks("9.2")
def _test_the_rule(first: Any, second: Any, model: Any, applicant: pd.Series) -> str:
    # With data, an error can list the levels that a column takes.
    explanation = explain(model, applicant, make_loans(200)[0], target=True)
    told = {}
    for edit in (first, second):
        one = isinstance(edit, Mapping) and len(edit) == 1
        expect(one, 'Give one change in each, like {"sector": "office"}.')
        ((name, value),) = edit.items()
        name = as_name(name, list(applicant.index))
        expect(name not in _MONEY, f"{name} is about money. Leave it as it is.")
        expect(name not in told, "Change two different columns.")
        # What-if names the cause if the model cannot take the value.
        seen = explanation.what_if({name: value})["model"]["after"]
        expect(seen > 0.5, f"With {name} = {value}, her chance is still only {seen:.0%}.")
        told[name] = f"{seen:.0%} with {name} = {value}"
    before = model.predict_proba(edited(applicant, {}))[0, 1]
    return (
        f"Her chance rises from {before:.0%} to {', or to '.join(told.values())}. "
        "Either change is enough, since a rule needs all of its conditions."
    )


@checks("9.3")
def _reject_the_rule(answer: Any) -> str:
    repair = as_repair(answer)
    rejected = [name for call in repair.rejected for name in call]
    expect(
        "sex" not in rejected and "age" not in rejected,
        "Rejecting a column spreads the penalty over other people. Reject the rule, by its id.",
    )
    expect("R1" in repair.rejected[0], "Reject the strongest rule first.")
    return repair.summary()


@checks("9.4")
def _check_on_new_data(gain: Any, answer: Any, model: Any, new: pd.DataFrame, repays: Any) -> str:
    (value,), repair = as_numbers(gain), as_repair(answer)
    after, before = repair.model.score(new, repays), model.score(new, repays)
    advice = "Score both models on the new applicants, against who repays, and subtract."
    if is_difference(value, after, after):
        advice = f"The two models are not equally good. {advice}"
    expect_difference(value, after, before, advice)
    return (
        f"Accuracy rises from {before:.0%} to {after:.0%}. "
        "The rule was unfair, and it also turned good customers away."
    )


@checks("9.5")
def _find_the_proxy(answer: Any, proxy: Any, past: pd.DataFrame) -> str:
    blind = as_model(answer)
    columns = list(getattr(blind, "feature_names_in_", []))
    expect("sex" not in columns, "This model still sees sex.")
    expect(set(columns) == set(past) - {"sex"}, "Train on every column of past but sex.")
    name, rule = as_name(proxy, columns), _strongest_rule(explain(blind, data=past[columns]))
    expect(name != "age", "Age was in the first rule too. Which column has taken the place of sex?")
    expect(name in rule["when"], f"The new model's strongest rule does not use {name}.")
    young = past[past["age"].between(*(end or 0 for end in rule["when"].get("age", (0, 200))))]
    chances = pd.Series(blind.predict_proba(young[columns])[:, 1]).groupby(young["sex"].to_numpy())
    women, men = chances.mean()[["female", "male"]]
    return (
        f"The rule is now “{rule['rule']}”. At those ages, women get {women:.0%} and men "
        f"{men:.0%}, from a model that has never seen anyone's sex."
    )
