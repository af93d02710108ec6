"""How an explanation changes its options, and fits its graph only when that is needed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar, cast

from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.checks import check_case
from sparx_widgets.inputs.tabular.edits import edits_between
from sparx_widgets.inputs.tabular.reference import read_reference
from sparx_widgets.inputs.tabular.rows import Reference
from sparx_widgets.inputs.text.snapshot import TEXT, text_of
from sparx_widgets.methods.reasons.attributor import Attributor
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.fitting import asked_about, begin_record, fit_record, with_evidence
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes, evenly
from sparx_widgets.methods.sparx.sparsifier import Sparsifier, Sparsifiers
from sparx_widgets.methods.what_if import with_edits
from sparx_widgets.options import (
    EDITS,
    NAMES,
    ROW,
    SCOPE,
    layer_sizes,
)
from sparx_widgets.render.answer_presenter import AnswerPresenter
from sparx_widgets.render.protocol import Scope
from sparx_widgets.results.base import KEEP, Result, chosen
from sparx_widgets.results.history import History
from sparx_widgets.text.wording import Wording


@dataclass(frozen=True, eq=False)
class _Move:
    """A change of size, row or scope whose graph is yet to be fitted."""

    origin: "Revisable"
    asked: Mapping[str, Any]
    """The options that were changed since."""


@dataclass(frozen=True, eq=False, repr=False)
class Revisable(Result):
    """The base of `Explanation`. Its record may still be without a graph."""

    _record: ReasonsRecord
    _sparsifiers: Sparsifiers | None = None
    """None for a loaded explanation, which has neither the pipeline nor the data."""
    _history: History = field(default_factory=History)
    _first: tuple[Sizes | None, int] = (None, 0)
    """The size and the target that were asked for, while the record has no graph yet."""
    _move: _Move | None = None
    _original: "Self | None" = None
    """If the case is an edited text, the explanation of the text as it was."""
    _memo: dict[str, tuple[SparxRecord, History]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_say", replace(self._say, medium=self._record.schema.medium))

    @property
    def pending(self) -> "Pending[Self] | None":
        """What a widget uses until the graph is fitted. It may change between releases."""
        return None if self._memo or isinstance(self._record, SparxRecord) else Pending(self)

    @property
    def options(self) -> dict[str, Any]:
        record = self._fitted
        return self._options(record.sizes) | {"names": dict(record.naming.names)}

    def _options(self, sizes: Sizes | None) -> dict[str, Any]:
        record, count, edits = self._record, max(sizes or (), default=1), {}
        if self._sparsifiers and record.case and record.unedited:
            edits = edits_between(self._sparsifiers.snapshot, record.unedited, record.case)
        if self._original and record.case:
            edits = {TEXT: text_of(record.schema)}
        even = sizes == evenly(record.model.widths, count)
        return super().options | {
            "clusters": None if sizes is None else count if even else list(sizes),
            "scope": record.scope,
            "row": (self._original or self)._record.row,
            "edits": edits,
            "reference": self._reference,
        }

    @property
    def _fitted(self) -> SparxRecord:
        return self._settled[0]

    @property
    def _settled(self) -> tuple[SparxRecord, History]:
        """The record with its graph, which is fitted when it is first needed, and the history."""
        if isinstance(self._record, SparxRecord):
            return self._record, self._history
        if not self._memo:
            sparsifier, history = self._sparsifier, self._history
            new = replace(fit_record(sparsifier, *self._wanted), **asked_about(self._record))
            if self._move:
                new, history = history.entered(new, self._move.origin._fitted)
            self._memo["settled"] = with_evidence(new, sparsifier.snapshot), history
        return self._memo["settled"]

    @property
    def _wanted(self) -> tuple[Sizes | None, int]:
        if self._move and "clusters" not in self._move.asked:
            return self._move.origin._fitted.sizes, self._first[1]
        return self._first

    def with_options(
        self,
        *,
        clusters: Any = KEEP,
        target: Any = KEEP,
        scope: Scope = KEEP,
        row: int | None = KEEP,
        edits: Mapping[str, Any] = KEEP,
        names: Mapping[str, str] = KEEP,
        templates: Mapping[str, str] = KEEP,
        reference: Any = KEEP,
    ) -> Self:
        """Return this explanation with some things changed.

        Samples and earlier fits are reused. Arguments keep their ids, places and names as far as
        they live on, and a size, row or scope that was left comes back as it was.

        Parameters
        ----------
        clusters, target, reference
            As for `explain`.
        scope : {"local", "global"}
            This case, or all cases.
        row : int or None
            The position of a row of ``data`` to explain instead, or None for ``x`` again.
        edits : mapping
            New values for features of the case. The graph stays as it was fitted, and they
            end when ``row`` changes. A text is edited whole, as ``{"text": ...}``.
        names : mapping
            A name for each argument id.
        templates : mapping
            New text for keys of ``sparx_widgets.TEMPLATES``.
        """
        asked = {"clusters": clusters, "target": target, "names": names}
        asked |= {"templates": templates, "reference": reference}
        if self._record.schema.medium == "words" and (edits is not KEEP or self._original):
            if (found := self._rewritten(edits, scope, row)) is not None:
                return found.with_options(**asked)
            edits = scope = row = KEEP
        asked = {"target": target, "templates": templates, "reference": reference, "edits": edits}
        say = chosen(templates, Wording, self._say)
        reference = chosen(reference, self._read_reference, self._reference)
        moved = self._moved(clusters, scope, chosen(row, ROW, self._record.row))
        record, history = moved._record, moved._history
        # A graph that is there already stays.
        if names is not KEEP or moved._memo:
            record, history = moved._settled
        start = record
        if (index := chosen(target, record.outputs.index, record.target)) != record.target:
            record = replace(record, target=index)
            if self._original and record.rewritten:
                output = self._original._record.outputs_at()[index]
                record = replace(record, rewritten=(record.rewritten[0], float(output)))
        if edits is not KEEP:
            record = with_edits(record, self._sparsifier_of(record).snapshot, EDITS(edits))
        if self._sparsifiers and record.case is not self._record.case:
            record = replace(
                record, findings=check_case(self._sparsifier_of(record).snapshot, record.case)
            )
        record, move = self._with_reasons(record, reference), None
        if isinstance(record, SparxRecord):
            if self._sparsifiers and record is not start:
                record = with_evidence(record, self._sparsifier_of(record).snapshot)
            if names is not KEEP:
                naming = record.naming.with_names(NAMES(names))
                history = history.renamed(record, naming.names)
                record = replace(record, naming=naming)
        elif moved._move:
            given = {name: value for name, value in asked.items() if value is not KEEP}
            move = replace(moved._move, asked={**moved._move.asked, **given})
        return replace(moved, _record=record, _say=say, _history=history, _move=move)

    def _moved(self, clusters: Any, scope: Any, row: int | None) -> Self:
        """Return the explanation of another size, scope or row, without fitting its graph."""
        now, scope = self._record, chosen(scope, SCOPE, self._scope_at(row))
        sizes, resized = None, clusters is not KEEP
        if resized:
            sizes = layer_sizes(now.model.widths, clusters)
        stays = (scope, row) == (now.scope, now.row)
        if stays and self.pending and sizes is not None and sizes == self._first[0]:
            return self
        now = self._fitted if resized else now
        if stays and not (resized and sizes != self._fitted.sizes):
            return self
        history = self._settled[1] if self._move else self._history
        sparsifier = self._live.get(local=scope == "local", row=row)
        record = history.ahead(now, sparsifier, row, sizes, resized=resized)
        move = _Move(
            self, {"scope": scope, "row": row} | ({"clusters": clusters} if resized else {})
        )
        first = sizes, now.target
        return replace(self, _record=record, _history=history, _first=first, _move=move)

    def _rewritten(self, edits: Any, scope: Any, row: Any) -> "Self | None":
        """Return the explanation of another text, unless the text stays as it is."""
        record, base = self._record, self._original or self
        moved = scope not in (KEEP, record.scope) or row not in (KEEP, base._record.row)
        if edits is KEEP and not moved:
            return None
        base = base.with_options(scope=scope, row=row) if moved else base
        if edits is KEEP or not EDITS(edits) or edits == {TEXT: text_of(base._record.schema)}:
            return base.with_options(
                templates=self._say.overrides, target=KEEP if moved else self.target
            )
        outputs = base._record.outputs_at()
        snapshot = base._sparsifier.snapshot.rewritten(edits)
        assert snapshot is not None
        sparsifiers = Sparsifiers(snapshot, self._live.settings)
        first = self._first[0], record.target
        before = text_of(base._record.schema), float(outputs[record.target])
        begun = replace(begin_record(sparsifiers.get(local=True), *first), rewritten=before)
        return type(self)(begun, sparsifiers, _first=first, _original=base, _say=self._say)

    def _sparsifier_of(self, record: ReasonsRecord) -> Sparsifier:
        return self._live.get(local=bool(record.case), row=record.row)

    def _with_reasons(self, record: ReasonsRecord, reference: Reference | None) -> ReasonsRecord:
        """Return the record with the reasons of its own case, reusing those that are known."""
        own = record.reasons
        if not isinstance(own, Attributor) or own.is_about(record.case, reference):
            return record
        last = self._record.reasons
        if not (isinstance(last, Attributor) and last.is_about(record.case, reference)):
            last = self._sparsifier_of(record).attributor
        return replace(record, reasons=last.about(record.case, reference))

    @property
    def _reference(self) -> Reference | None:
        reasons = self._record.reasons
        return reasons.reference if isinstance(reasons, Attributor) else None

    def _read_reference(self, given: Any) -> Reference | None:
        effects = None if self._sparsifiers else self._record.effects()
        if given is None and not (effects and effects.source in ("row", "rows")):
            return None
        return read_reference(self._sparsifier.snapshot, given, self._live.settings.seed)

    def _scope_at(self, row: int | None) -> str:
        """A row of the data is a case. Leaving the rows returns to x, or else to all cases."""
        if row == self._record.row:
            return self._record.scope
        return "global" if row is None and self._live.snapshot.case is None else "local"

    @property
    def _live(self) -> Sparsifiers:
        if self._sparsifiers is None:
            raise OptionError(
                "This explanation was loaded from a file, which holds neither the pipeline nor "
                "the data. Call explain with the model to do that."
            )
        return self._sparsifiers

    @property
    def _sparsifier(self) -> Sparsifier:
        return self._sparsifier_of(self._record)


Revised = TypeVar("Revised", bound=Revisable)


@dataclass(frozen=True, eq=False)
class Pending(Generic[Revised]):
    """An explanation whose reasons can be shown while its graph is fitted step by step."""

    explanation: Revised

    @property
    def presenter(self) -> AnswerPresenter:
        """Shows the reasons and the groups."""
        own = self.explanation
        return AnswerPresenter(own._record, own._say, own._sparsifiers)

    @property
    def options(self) -> dict[str, Any]:
        """The options as far as they are known."""
        own = self.explanation
        waits = own._move and own._move.origin.pending
        origin = own._move.origin._fitted if own._move and not waits else None
        names = dict(origin.naming.names) if origin else {}
        return own._options(None if waits else own._wanted[0]) | {"names": names}

    def steps(self) -> Iterator[float]:
        """Do the work one piece at a time, and yield about what share of it is done."""
        own = self.explanation
        if own._move and (earlier := own._move.origin.pending):
            yield from (share / 2 for share in earlier.steps())
        yield from own._sparsifier.steps(*own._wanted)
        own._settled  # noqa: B018

    def instead(self, **options: Any) -> Revised:
        """Return `with_options`, as if a move that was never fitted had not been made."""
        move = self.explanation._move
        if move is None or not options.keys() & {"clusters", "scope", "row"}:
            return self.explanation.with_options(**options)
        ended = ("edits", "scope") if "row" in options else ()
        kept = {name: value for name, value in move.asked.items() if name not in ended}
        return cast(Revised, move.origin.with_options(**kept | options))
