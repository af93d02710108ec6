"""The checks of lesson 10, in which students audit a model, teach it, and audit it again."""

from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.course.checking import checks
from sparx_widgets.course.exercises.common import as_repair
from sparx_widgets.course.feedback import NotYetError, as_name, as_names, expect
from sparx_widgets.results.audit import Audit

_DIRECTIONS = {"income": "rising", "debt": "falling", "late payments": "falling"}


def _as_audit(answer: Any) -> Audit:
    if not isinstance(answer, Audit):
        raise NotYetError("Give what audit() returns.")
    return answer


def _expect_rows(report: Audit, repays: pd.Series, which: str) -> None:
    outcomes = report._record.outcomes[:, -1]
    expect(len(outcomes) == len(repays), f"Audit the model on the {which} applicants.")
    expect(
        np.array_equal(outcomes, repays), f"The labels must say who repays, of the {which} ones."
    )


@checks("10.1")
def _find_the_weak_spot(answer: Any, columns: Any, new: pd.DataFrame, repays: pd.Series) -> str:
    report = _as_audit(answer)
    _expect_rows(report, repays, "new")
    spots = report.weak_spots()
    expect(len(spots), "This audit has no weak spot. Audit the lesson's own model.")
    names, spot = as_names(columns, list(new), 3, "Give a list of columns."), spots.iloc[0]
    for name in names:
        expect(name in spot["when"], f"The first weak spot does not use {name}.")
    expect(len(names) == len(spot["when"]), "It has more conditions. Name all of its columns.")
    return (
        f"Among those with {spot['rule']}, the model expects {spot['expected']:.0%}, and "
        f"{spot['observed']:.0%} happens."
    )


@checks("10.2")
def _take_the_gap_apart(answer: Any, feature: Any, new: pd.DataFrame) -> str:
    report = _as_audit(answer)
    expect(report.groups().index.name == "sex", 'Compare the sexes, with by="sex".')
    parts = report.gap()["effect"]
    expect(as_name(feature, list(new)) == parts.index[0], "Another feature has a longer bar.")
    return f"It makes up {100 * parts.iloc[0]:.1f} points, and the gap is {100 * parts.sum():.1f}."


@checks("10.3")
def _teach_directions(answer: Any, corrected: Any) -> str:
    repair = as_repair(answer)
    taught = [each for call in repair.rejected for each in call]
    expect(len(taught) > 1, "Teach the corrected model the three directions.")
    for name, way in _DIRECTIONS.items():
        expect({way: name} in taught, f"Should more {name} raise the chance, or lower it?")
    expect(
        repair.rejected[0] == corrected.rejected[0],
        "Start from corrected, so that the new model keeps the first lesson.",
    )
    return "Show it in a new cell, to see how many cases went against each direction."


@checks("10.4")
def _check_against_the_original(answer: Any, better: Any, repays: pd.Series) -> str:
    report = _as_audit(answer)
    expect(report._record.rival, "Pass the original model as against=.")
    _expect_rows(report, repays, "later")
    contest = report._record.contest(np.ones(len(repays), bool))
    choice = as_name(better, ["corrected", "original"])
    winner = "corrected" if contest.wins[0] > contest.wins[1] else "original"
    expect(choice == winner, "Where the two verdicts differ, the other one is right more often.")
    return f"It is right for {max(contest.wins)} of the {contest.differ} cases that they differ on."
