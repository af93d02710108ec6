"""The result of `Explanation.reject` and `Explanation.teach`."""

import sys
from collections.abc import Generator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.repair.comparison import Pair
from sparx_widgets.methods.repair.correction import Correction
from sparx_widgets.methods.rules.written import ONE_CONDITION
from sparx_widgets.narration.repair import RepairText, measures, repair_text
from sparx_widgets.options import is_list, lesson_entry

if TYPE_CHECKING:
    from sparx_widgets.results.explanation import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class Repair:
    """A corrected copy of a model, and what was measured of it. It displays as before and after.

    Get one from `Explanation.reject` or `Explanation.teach`.

    Attributes
    ----------
    before : Explanation
        The explanation of the original model.
    """

    before: "Explanation"
    _correction: Correction
    _what: tuple[Any, ...]
    _last: "Explanation"
    """The explanation that those were rejected in, which is of an earlier repair's model if any."""
    _previous: "Repair | None"
    _call: str
    """The call of ``reject`` or ``teach``, as code."""

    @cached_property
    def model(self) -> Any:
        """The corrected model, of the user's own type. It runs and pickles without this package."""
        return self._correction.source.reader.model.duplicate().arguments[0]

    @cached_property
    def after(self) -> "Explanation":
        """The same explanation, of the corrected model."""
        return self._last._of_source(self._correction.source, self._correction)._in(self)

    @property
    def rejected(self) -> list[list[Any]]:
        """What each call of ``reject`` or ``teach`` was given.

        A direction stands as ``{"rising": name}``, and corrected cases as their number alone.
        """
        return [deepcopy(list(each._what)) for each in self._chain]

    @property
    def _chain(self) -> list["Repair"]:
        return [*(self._previous._chain if self._previous else ()), self]

    @property
    def succeeded(self) -> bool:
        """Whether every lesson meets its aim, and no other cases are far from their goals."""
        return self._correction.succeeded

    @property
    def code(self) -> str:
        """The line that makes this repair again, in the names of the notebook's own variables.

        If none holds this model's explanation or its widget, it is called ``explanation``.
        """
        line = f"repair = {_original_in_code(self.before)}"
        for each in self._chain:
            record, lesson = each._last._record, each._correction.rounds[-1].lesson
            # Several outputs each have rules of their own. Two classes share their rules, but have
            # opposite directions.
            if record.n_outputs > 1 + (record.head.exclusive and not lesson.directions):
                line += ".after" if each._previous else ""
                line += f".with_options(target={record.outputs.labels[record.target]!r})"
            line += f".{each._call}"
        return line

    def reject(self, *what: Any) -> "Repair":
        """Return this repair with more rejected. Ids are those of the corrected model's rules."""
        return self.after.reject(*what)

    def teach(
        self, rising: Any = (), falling: Any = (), cases: Any = None, labels: Any = None
    ) -> "Repair":
        """Return this repair with more taught, as `Explanation.teach` does.

        Directions are about the same output as before, even if the verdict has changed.
        """
        record, after = self._last._record, self.after
        if after._record.target != record.target:
            after = after.with_options(target=record.outputs.labels[record.target])
        return after.teach(rising, falling, cases, labels)

    def compare(self, rows: Any = None, labels: Any = None) -> pd.DataFrame:
        """Return a row for each measure, with the columns ``before`` and ``after``.

        Parameters
        ----------
        rows : table or list of str, optional
            A test set, in the form of ``data``. By default, the rows of ``data`` that the repair
            did not train on.
        labels : array, optional
            The true outcomes of ``rows``, for the accuracy or the error.
        """
        record, snapshot = self.before._record, self._last._sparsifier.snapshot
        if rows is not None:
            comparison = self._correction.on(rows, labels, record.target, snapshot)
        elif labels is None:
            comparison = self._correction.about(record.target, snapshot)
        else:
            raise OptionError("labels are the outcomes of some rows. Pass those rows as well.")
        found = list(measures(comparison, record, self._last._say))
        index = pd.Index([each.label for each in found], name="measure")
        frame = pd.DataFrame([each.values for each in found], index, ["before", "after"])
        frame.attrs["rows"] = comparison.groups["all"].count
        return frame

    def summary(self) -> str:
        """Return what was measured in a few sentences. If an aim was missed, that comes first."""
        return str(self._text(self._last))

    def _text(self, shown: "Explanation") -> RepairText:
        """Word the repair for an explanation's case and target."""
        record, case = shown._record, None
        if record.case is not None:
            both = (each._like(shown)._record for each in (self.before, self.after))
            case = Pair(*(float(each.outputs_at()[record.target]) for each in both))
        comparison = self._correction.about(record.target, shown._sparsifier.snapshot)
        return repair_text(self._correction, comparison, record, shown._say, case, self.code)

    def __repr__(self) -> str:
        return f"Repair({self.summary()})"

    def _ipython_display_(self) -> None:
        self.after._ipython_display_()

    def _display_(self) -> Any:
        """Return the widget. marimo looks for this name."""
        return self.after._display_()


def _original_in_code(original: "Explanation") -> str:
    """Return how the user's own code reaches an explanation of the uncorrected model and data."""
    reached, undone = {}, ".with_options(rejected=[])"
    for name, value in list(vars(sys.modules["__main__"]).items()):
        if not type(value).__module__.startswith("sparx_widgets."):
            continue
        found = getattr(value, "_explanation", value)
        if not (isinstance(found, type(original)) and found._live):
            continue
        first = found._repair.before if found._repair else found
        if first._require_live().workspace is not original._require_live().workspace:
            continue
        if found is not value:
            # A widget's explanation is that of whichever model it shows when the line is run.
            reached[name] = f"{name}.explanation{undone}"
        else:
            reached[name] = name + undone if found._repair else name
    # IPython keeps the results of cells under names such as _5.
    name = min(reached, key=lambda name: name.startswith("_"), default="")
    return reached.get(name, f"explanation{undone}")


def _name_in_code(value: Any, otherwise: str) -> str:
    """Return a variable of the user's that holds a value, so that the code shows no row."""
    names = (name for name, held in list(vars(sys.modules["__main__"]).items()) if held is value)
    return next((name for name in names if not name.startswith("_")), otherwise)


def _call_in_code(what: Sequence[Any], given: tuple[Any, Any] | None) -> str:
    """Return the call that does what a list of ``rejected`` stands for."""
    rejected, taught = [], dict[str, Any]()
    for each in what:
        if isinstance(each, str):
            rejected.append(repr(each))
        elif len(each) > 1:
            when = {n: (v["from"], v["to"]) if isinstance(v, dict) else v for n, v in each.items()}
            rejected.append(repr(when))
        elif "cases" not in each:
            taught.setdefault(next(iter(each)), []).extend(each.values())
    if rejected:
        return f"reject({', '.join(rejected)})"
    arguments = [f"{way}={names!r}" for way, names in taught.items()]
    if given:
        cases, labels = given
        one = repr(plain(labels)) if np.isscalar(labels) else _name_in_code(labels, "labels")
        arguments += [f"cases={_name_in_code(cases, 'cases')}", f"labels={one}"]
    return f"teach({', '.join(arguments)})"


def rejected_entry(what: Any) -> Any:
    """Return what `Explanation.reject` was given as it stands in ``rejected``."""
    if isinstance(what, Mapping) and len(what) == 1:
        raise OptionError(ONE_CONDITION)
    return lesson_entry(what)


def teaching(
    explanation: Any, rising: Any, falling: Any, cases: Any, labels: Any
) -> Generator[float, None, Repair]:
    """Do what `Explanation.teach` does step by step, and yield the share that is done."""
    what: list[Any] = []
    for way, names in {"rising": rising, "falling": falling}.items():
        if isinstance(names, Mapping | pd.DataFrame):
            raise OptionError(f"{way} must be the name of a feature, or a list of such names.")
        several = is_list(names)
        what += [{way: str(name)} for name in (names if several else [names]) if name is not None]
    if (cases is None) != (labels is None):
        raise OptionError("cases and labels go together: the rows to correct, and what they get.")
    if cases is None and not what:
        raise OptionError("Say what to teach: rising=, falling=, or cases= with labels=.")
    if cases is None:
        return repairing(explanation, what)
    return repairing(explanation, [*what, {"cases": None}], (cases, labels))


def repairing(
    explanation: Any, what: Sequence[Any], given: tuple[Any, Any] | None = None
) -> Generator[float, None, Repair]:
    """Correct an explanation's model step by step, and yield the share that is done."""
    live = explanation._require_live()
    correction = yield from live.workspace.correcting(live.request, what, given)
    if labelled := correction.rounds[-1].lesson.labelled:
        what = [*what[:-1], {"cases": len(labelled.cases)}]
    previous = explanation._repair if live.workspace.correction else None
    original = previous.before._like(explanation) if previous else explanation._in(None)
    call = _call_in_code(what, given)
    return Repair(original, correction, tuple(what), explanation, previous, call)


def rejecting(explanation: Any, rounds: Sequence[Sequence[Any]]) -> Generator[float, None, Any]:
    """Return the same explanation with just these lessons, and keep those that it has."""
    chain = explanation._repair._chain if explanation._repair else []
    if chain:
        kept = list(
            takewhile(
                lambda pair: list(pair[0]._what) == list(pair[1]), zip(chain, rounds, strict=False)
            )
        )
        base = kept[-1][0].after if kept else chain[0].before
        explanation, rounds = base._like(explanation), rounds[len(kept) :]
    for what in rounds:
        explanation = (yield from repairing(explanation, what)).after
    return explanation
