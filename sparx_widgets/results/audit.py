"""The result of `audit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.audit import AuditPresenter
from sparx_widgets.media.source import Source
from sparx_widgets.methods.audit.record import AuditRecord
from sparx_widgets.methods.audit.spots import Spot
from sparx_widgets.methods.sparx.sparsifier import Settings
from sparx_widgets.narration.audit import AuditWords, ids_of
from sparx_widgets.narration.rules.conditions import as_when, conditions_text
from sparx_widgets.narration.wording import Wording
from sparx_widgets.results.base import Displayed
from sparx_widgets.results.explanation import Explanation

_MEASURES = {"right": "verdict is right", "miss": "size of the error"}
_BETTER = {0: "model", 1: "against", None: "unclear"}


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayed):
    """Where a model is wrong, how it treats groups, and where it differs from another.

    Get one from `audit` or `Explainer.audit`. It displays as a widget.
    """

    _record: AuditRecord
    _sources: tuple[Source, ...]
    """The model and any other, to explain cases with."""
    _settings: Settings
    _total: int
    """How many rows the user's table has, of which an explainer may have kept a sample."""
    _say: Wording = field(default_factory=Wording)

    @cached_property
    def _words(self) -> AuditWords:
        return AuditWords(self._record, self._say)

    @cached_property
    def presenter(self) -> AuditPresenter:
        """What the widget and the page draw from. Its members may change between releases."""
        notes = list(self._record.scored.snapshot.notes)
        if self._total > self._record.count:
            notes.append(str(self._say("audit.sampled", total=f"{self._total:,}")))
        return AuditPresenter(self._words, notes)

    def with_options(self, *, templates: Mapping[str, str]) -> "Audit":
        """Return this audit in other words, given new text for keys of ``TEMPLATES``."""
        return replace(self, _say=Wording(templates))

    def __repr__(self) -> str:
        return f"Audit({self._words.headline})"

    def summary(self) -> str:
        """Return all findings in plain sentences, a paragraph each."""
        return "\n\n".join([*map(str, self._words.paragraphs()), *self.presenter.notes])

    def weak_spots(self) -> pd.DataFrame:
        """Return the subgroups whose outcomes differ from what the model expects, surest first.

        ``rule``, ``when`` and ``cases`` are as in `Explanation.rules`. ``expected`` and
        ``observed`` are the two means of the ``measure``, and ``error`` is the 95% half-width of
        their difference. ``attrs["note"]`` says what could have been missed.
        """
        frame = self._frame(self._record.weak_spots, ["expected", "observed"])
        told = [*map(self._words.finding, self._record.off_everywhere), self._words.reach]
        frame.attrs["note"] = " ".join(map(str, told))
        return frame

    def disagreements(self) -> pd.DataFrame:
        """Return the subgroups in which the model in ``against`` gives other outputs.

        The columns are those of `weak_spots`, with the mean outputs ``model`` and ``against``, the
        true mean as ``observed``, and which of the two is clearly ``better`` there.
        """
        record = self._record
        if record.rival is None:
            raise OptionError("There is no model to compare with. Pass one to audit as against=.")
        spots = record.disagreements
        frame = self._frame(spots, ["model", "against"])
        observed = [record.outcomes[each.rows, each.measure.output].mean() for each in spots]
        better = [_BETTER[record.contest(each.rows).better] for each in spots]
        return frame.assign(observed=np.array(observed, float), better=pd.array(better, str))

    def _frame(self, spots: Sequence[Spot], means: list[str]) -> pd.DataFrame:
        schema, names = self._words.schema, self._record.scored.snapshot.outputs.names
        rows = [
            [
                str(conditions_text(each.conditions, schema, self._say)),
                as_when(each.conditions, schema),
                each.rows.mean(),
                _MEASURES.get(each.measure.kind, names[each.measure.output]),
                *(each.expected, each.observed, each.error),
            ]
            for each in spots
        ]
        columns = ["rule", "when", "cases", "measure", *means, "error"]
        frame = pd.DataFrame(rows, pd.Index(ids_of(spots), str, name="id"), columns)
        return frame.astype(dict.fromkeys(["cases", *means, "error"], float))

    def groups(self) -> pd.DataFrame:
        """Return each group's number of ``cases``, and its rates with their 95% intervals.

        Each rate, such as ``accuracy``, comes with ``accuracy low`` and ``accuracy high``.
        """
        levels, grouping = self.presenter.levels, self._record.grouping
        assert grouping is not None
        rows = [
            {"cases": int(group.rows.sum())}
            | {
                name + end: value
                for name, each in rates.items()
                for end, value in zip(("", " low", " high"), each[:3], strict=True)
            }
            for group, rates in zip(grouping.groups, self._record.rates, strict=True)
        ]
        return pd.DataFrame(rows, pd.Index(levels, name=grouping.feature.name))

    def gap(self, first: Any = None, second: Any = None) -> pd.DataFrame:
        """Return each feature's ``effect`` on the gap between two groups, with its ``error``.

        The effects add up to the model's mean output for the ``first`` group, less that for the
        ``second``. By default those are the two with the widest gap that is beyond chance.
        """
        pair = self.presenter.pair(None if first is None and second is None else (first, second))
        effects = self._record.gap(*pair)
        names = pd.Index(list(effects.by_name(self._words.schema)), name="feature")
        frame = pd.DataFrame({"effect": effects.values, "error": effects.errors}, names)
        frame.attrs["groups"] = [self.presenter.levels[each] for each in pair]
        return frame.sort_values("effect", key=abs, ascending=False, kind="stable")

    def explain(self, about: Any, *, against: bool = False) -> Explanation:
        """Explain a typical case of a finding, with its true outcome.

        Parameters
        ----------
        about : str or level
            The id of a weak spot or a disagreement, or one of the `groups`.
        against : bool
            Whether to explain the same case in the other model.
        """
        record, opening = self._record, self.presenter.finding(about)
        scored, outcome, output = record.scored, record.outcomes[opening.row], opening.compared
        if against:
            if record.rival is None:
                raise OptionError("There is no other model. Pass one to audit as against=.")
            scored, outcome = record.rival.scored, outcome[np.argsort(record.rival.places)]
            output = None if output is None else record.rival.places[output]
        x = scored.rows(np.array([opening.row])).given()
        source = replace(self._sources[against], x=x, outcome=frozen(outcome))
        target = None if output is None else scored.snapshot.outputs.labels[output]
        case = Explanation._of(source.read(), self._settings, source, target=target)
        return case.with_options(templates=self._say.overrides) if self._say.overrides else case

    def _display_(self) -> Any:
        """marimo, which looks for this name, cannot show the box that the widget is."""
        return super()._display_()._display_()

    def _ipython_display_(self) -> None:
        super()._display_()._ipython_display_()

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline and prints well. It holds no row of the data."""
        write_atomically(path, self.presenter.page(None).encode(errors="replace"))
