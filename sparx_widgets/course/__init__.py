"""The course's exercise checks, and a way to copy its lessons."""

from sparx_widgets.course.copying import copy_course
from sparx_widgets.course.exercises import check
from sparx_widgets.course.feedback import Feedback

__all__ = ["Feedback", "check", "copy_course"]
