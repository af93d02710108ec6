"""The check of each exercise. None stores an answer: each works it out from the lesson's model."""

from sparx_widgets.course.exercises import auditing, debates, flaw, media, tables

__all__ = ["auditing", "debates", "flaw", "media", "tables"]
