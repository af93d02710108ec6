"""What can be told of the lessons without running them."""

import re

import pytest

from sparx_widgets import OptionError
from sparx_widgets.course import check
from sparx_widgets.course.checking import CHECKS
from tests.course import after_a_lesson
from tests.course.after_a_lesson import WRONG
from tests.course.hints import HINTS
from tests.course.lessons import LESSONS, NOTEBOOKS, cells, checks, solutions


def test_every_exercise_has_a_hint_a_check_a_solution_and_a_wrong_answer():
    found = []
    for lesson in LESSONS:
        tasks = [
            re.search(r"### (\d+\.\d) .*<summary>Hint", text, re.S)
            for text in cells(lesson, "markdown")
        ]
        numbers = [task[1] for task in tasks if task]
        assert numbers == list(checks(lesson)) == list(solutions(lesson))
        found += numbers
    assert found == sorted(CHECKS, key=float) == list(WRONG) == list(HINTS)


def test_an_unknown_exercise_is_an_error():
    with pytest.raises(OptionError, match=r"no exercise '9\.9'"):
        check("9.9", 1)


def test_the_lessons_state_their_goals_and_are_small_and_linked():
    index = (NOTEBOOKS / "00_index.ipynb").read_text("utf-8")
    for lesson, path in LESSONS.items():
        first, prose = cells(lesson, "markdown")[0], "\n".join(cells(lesson, "markdown"))
        minutes = re.search(r"\*\*Length\.\*\* (\d+) minutes, and (\d+)", first)
        assert first.startswith(f"# {lesson}. ") and "**Goals.**" in first
        assert re.search(rf"{path.name}.*\| {minutes[1]} \+ {minutes[2]} \|", index)
        links = re.findall(r"\]\((?!https:)(.*?)\)", prose)
        assert links and all((NOTEBOOKS / link).exists() for link in links)
        assert path.stat().st_size < 400_000


def test_every_test_after_a_lesson_is_run_by_one():
    tests = {name: each for name, each in vars(after_a_lesson).items() if name.startswith("test_")}
    left_out = [name for name in tests if not re.search(r"lesson_[1-9]", name)]
    assert all(tests[name].pytestmark == [after_a_lesson.every_exercise.mark] for name in left_out)
