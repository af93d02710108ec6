"""The result of `Explanation.reject`."""

import sys
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import pandas as pd

from sparx_widgets.errors import OptionError
from sparx_widgets.methods.repair.comparison import Pair
from sparx_widgets.methods.repair.correction import Correction
from sparx_widgets.narration.repair import RepairText, measures, repair_text

if TYPE_CHECKING:
    from sparx_widgets.results.explanation import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class Repair:
    """A corrected copy of a model, and what was measured of it. It displays as before and after.

    Get one from `Explanation.reject`.

    Attributes
    ----------
    before : Explanation
        The explanation of the original model.
    """

    before: "Explanation"
    _correction: Correction
    _what: tuple[str, ...]
    _last: "Explanation"
    """The explanation that those were rejected in, which is of an earlier repair's model if any."""
    _previous: "Repair | None"

    @cached_property
    def model(self) -> Any:
        """The corrected model, of the user's own type. It runs and pickles without this package."""
        return self._correction.source.reader.model.duplicate().arguments[0]

    @cached_property
    def after(self) -> "Explanation":
        """The same explanation, of the corrected model."""
        return self._last._of_source(self._correction.source, self._correction)._in(self)

    @property
    def rejected(self) -> list[list[str]]:
        """The ids and names that each call of ``reject`` was given."""
        return [list(each._what) for each in self._chain]

    @property
    def _chain(self) -> list["Repair"]:
        return [*(self._previous._chain if self._previous else ()), self]

    @property
    def succeeded(self) -> bool:
        """Whether at most 15% of each effect is left, and no subgroup is far from its goal."""
        return self._correction.succeeded

    @property
    def code(self) -> str:
        """The line that makes this repair again, in the names of the notebook's own variables.

        If none holds this model's explanation or its widget, it is called ``explanation``.
        """
        line = f"repair = {_original_in_code(self.before)}"
        for each in self._chain:
            record = each._last._record
            # Several outputs each have rules of their own, but two classes share theirs.
            if record.n_outputs > 1 + record.head.exclusive:
                target = record.outputs.labels[each._correction.target]
                line += ".after" if each._previous else ""
                line += f".with_options(target={target!r})"
            line += f".reject({', '.join(map(repr, each._what))})"
        return line

    def reject(self, *what: Any) -> "Repair":
        """Return this repair with more rejected. Ids are those of the corrected model's rules."""
        return self.after.reject(*what)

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


def repairing(explanation: Any, what: Sequence[Any]) -> Generator[float, None, Repair]:
    """Reject some things in an explanation step by step, and yield the share that is done."""
    live = explanation._require_live()
    correction = yield from live.workspace.correcting(live.request, what)
    previous = explanation._repair if live.workspace.correction else None
    original = previous.before._like(explanation) if previous else explanation._in(None)
    return Repair(original, correction, tuple(map(str, what)), explanation, previous)


def rejecting(explanation: Any, rounds: Sequence[Sequence[str]]) -> Generator[float, None, Any]:
    """Return the same explanation with just these rejections, and keep those that it has."""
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
