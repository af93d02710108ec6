"""The course's exercise checks, its made-up loans, and a way to copy its lessons."""

from sparx_widgets.course import exercises as exercises
from sparx_widgets.course.checking import check
from sparx_widgets.course.copying import copy_course
from sparx_widgets.course.feedback import Feedback
from sparx_widgets.course.loans import make_loans

__all__ = ["Feedback", "check", "copy_course", "make_loans"]
