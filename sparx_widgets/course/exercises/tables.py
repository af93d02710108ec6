"""The checks of lessons 1, 3 and 4, which explain tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparx_widgets.course.checking import checks
from sparx_widgets.course.exercises.common import as_model, edited, is_about, leading
from sparx_widgets.course.feedback import (
    as_explanation,
    as_name,
    as_names,
    as_numbers,
    expect,
    expect_difference,
    is_difference,
)
from sparx_widgets.results.explanation import Explanation


@checks("1.1")
def _argue_for_another_class(answer: Any, model: Any, row: pd.Series) -> str:
    mine, encoded = as_explanation(answer, Explanation), model[:-1].transform(edited(row, {}))
    expect(mine.encoded is not None, "This is about all cases. Pass the wine as well.")
    expect(is_about(mine, encoded[0]), "This is about another wine or another model.")
    expect(mine.network.widths == (3,), "It should have exactly three arguments.")
    expect(mine.target == 1, "It should argue about Grignolino, which is class 1.")
    return "You can argue about any class, not only the one that wins."


@checks("1.2")
def _strongest_opponent(answer: Any, mine: Any) -> str:
    mine = as_explanation(mine, Explanation)
    expect(mine.target == 1 and mine.scope == "local", "Solve 1.1 first: this is not its widget.")
    effects = mine.reasons()["effect"]
    name = as_name(answer, list(effects.sort_index().index))
    expect(effects[name] < 0, f"All told, {name} speaks for the class.")
    expect(
        name in leading(mine, pd.Series.__neg__),
        f"{name} speaks against it, but another does so more.",
    )
    return "A feature's effect is measured on the model itself, whichever arguments it reaches."


@checks("1.3")
def _change_the_verdict(edits: Any, model: Any, row: pd.Series, data: pd.DataFrame) -> str:
    expect(isinstance(edits, Mapping) and len(edits) == 1, 'Give one change, like {"ash": 2.0}.')
    ((name, value),) = edits.items()
    name, (value,) = as_name(name, list(data)), as_numbers(value)
    low, high = data[name].min(), data[name].max()
    expect(low <= value <= high, f"In real wines, {name} runs from {low:g} to {high:g}.")
    before, after = (model.predict_proba(edited(row, e))[0] for e in ({}, {name: value}))
    kept = after[before.argmax()]
    expect(after.argmax() != before.argmax(), f"The model still gives Barolo {kept:.0%}.")
    return f"The real model now gives Barolo only {kept:.0%}."


@checks("1.4")
def _follow_a_reason(answer: Any, explanation: Explanation, feature: str) -> str:
    flows = explanation.flows().loc[feature]
    name = as_name(answer, list(flows.index))
    expect(name == flows.abs().idxmax(), f"More of {feature} flows through another group.")
    return f"{name} carries {flows[name] * 100:.1f} of its {flows.sum() * 100:.1f} points."


@checks("3.1")
def _what_is_left_of_the_leak(answer: Any, feature: Any) -> str:
    mine = as_explanation(answer, Explanation)
    expect(mine.scope == "global", "Explain all cases: pass data= and no single row.")
    sizes = mine.reasons()["effect"].abs().sort_index()
    expect("is_recid" not in sizes, "This model still sees is_recid.")
    expect("is_violent_recid" in sizes, "Drop is_recid alone, and keep is_violent_recid.")
    name = as_name(feature, list(sizes.index))
    expect(
        name in leading(mine, pd.Series.abs),
        f"Another feature moves the outcome more than {name}.",
    )
    return "One leak can hide behind another: is_violent_recid is still near the top."


@checks("3.2")
def _effect_of_sex(answer: Any, model: Any, rows: pd.DataFrame) -> str:
    (value,), male = as_numbers(answer), rows["sex"] == "male"
    men, women = (model.predict_proba(rows.assign(sex=sex))[:, 1] for sex in ("male", "female"))
    risks = model.predict_proba(rows)[:, 1]
    advice = "Score all of X_test twice, once with each sex, and compare the means."
    if is_difference(value, risks[male].mean(), risks[~male].mean()):
        advice = "That compares different people. Edit every row."
    expect_difference(value, men.mean(), women.mean(), advice)
    return "That much of the model's answer rests on this column alone."


@checks("3.3")
def _gap_without_race(answer: Any, gap: Any, rows: pd.DataFrame) -> str:
    blind, (value,) = as_model(answer), as_numbers(gap)
    columns = list(getattr(blind, "feature_names_in_", []))
    expect("race" not in columns, "This model still sees race.")
    expect(set(columns) == set(rows) - {"race"}, "Train on every column of X_train but race.")
    risks = pd.Series(blind.predict_proba(rows[columns])[:, 1], rows.index).groupby(rows["race"])
    means = risks.mean()[["African-American", "Caucasian"]].tolist()
    expect_difference(
        value, means[0], means[1], "Take each group's mean probability, and subtract."
    )
    return f"A gap of {value * 100:.0f} points remains: other columns go together with race."


@checks("3.4")
def _make_a_reason_vanish(answer: Any, model: Any, person: pd.Series) -> str:
    mine, encoded = as_explanation(answer, Explanation), model[:-1].transform(edited(person, {}))
    expect(is_about(mine, encoded.toarray()[0]), "Explain the same person, with the same model.")
    effects = mine.reasons()["effect"]
    points = effects["priors"] * 100
    expect(abs(points) < 0.01, f"Against this reference, priors still has {points:+.1f} points.")
    expect(effects.abs().max() > 1e-4, "Now nothing has an effect. Compare with other people.")
    return f"Now {effects.abs().idxmax()} leads. The model relies on priors as much as before."


@checks("4.1")
def _a_faithful_neighbourhood(answer: Any, wide: Explanation) -> str:
    mine = as_explanation(answer, Explanation)
    expect(is_about(mine, wide.encoded), "Explain the same case.")
    expect(mine.network.widths == (2,), "Keep to two arguments.")
    measured = mine.faithfulness
    expect(mine._sparsifier.settings.radius < 1, "Narrow the neighbourhood with radius=.")
    expect(measured.faithful, f"It agrees on {measured.agreement:.1%}, and is not faithful yet.")
    return (
        f"It agrees on {measured.agreement:.0%}. But always guessing now gets "
        f"{measured.baseline:.0%}: the graph is more faithful because it claims less."
    )


@checks("4.2")
def _argument_that_matters_most(answer: Any, explanation: Explanation) -> str:
    moves = {name: explanation.silence(name)["model"] for name in sorted(explanation.ids[0])}
    sizes = {name: abs(move["after"] - move["before"]) for name, move in moves.items()}
    name = as_name(answer, list(sizes))
    expect(sizes[name] == max(sizes.values()), f"Silencing {name} moves it by {sizes[name]:.2f}.")
    return "That is a fact about the real neurons, whatever the graph predicted."


@checks("4.3")
def _test_a_ranking(answer: Any, model: Any, row: pd.Series, data: pd.DataFrame) -> str:
    names = as_names(answer, list(data), 2, "Give a list of one or two features.")
    left = model.predict_proba(edited(row, dict(data[names].mean())))[0, 0]
    expect(left < 0.5, f"With those at their average, the model still gives malignant {left:.0%}.")
    return f"Malignant falls to {left:.0%}. The model, not the explainer, has the last word."
