"""Run the check of an exercise, and turn what it finds into feedback."""

from collections.abc import Callable
from typing import Any

from sparx_widgets.course.feedback import Feedback, NotYetError
from sparx_widgets.errors import OptionError, SparxError, listing

ExerciseCheck = Callable[..., str]
"""Takes the answers and then what the lesson knows, and returns a remark on a right answer."""
CHECKS: dict[str, ExerciseCheck] = {}


def check(exercise: str, *answers: Any) -> Feedback:
    """Check an exercise of the course, and say what is wrong if anything is.

    Examples
    --------
    >>> check("2.1", ..., None)
    Exercise 2.1 is waiting for you: replace each ... with your answer.
    """
    if exercise not in CHECKS:
        known = listing(sorted(CHECKS, key=float), 40)
        raise OptionError(f"There is no exercise {exercise!r}. There are {known}.")
    if any(map(_is_blank, answers)):
        waiting = "is waiting for you: replace each ... with your answer."
        return Feedback(False, f"Exercise {exercise} {waiting}")
    try:
        return Feedback(True, f"✓ Right. {CHECKS[exercise](*answers)}")
    except (NotYetError, SparxError) as error:
        return Feedback(False, f"✗ Not yet. {error}")


def _is_blank(answer: Any) -> bool:
    return answer is ... or (isinstance(answer, list) and any(each is ... for each in answer))


def checks(number: str) -> Callable[[ExerciseCheck], ExerciseCheck]:
    """Make a function the check of this exercise."""
    return lambda function: CHECKS.setdefault(number, function)
