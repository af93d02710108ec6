"""How an explanation changes its options, and fits its graph only when that is needed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, cast

from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError, needs_neurons
from sparx_widgets.frontend.sparx_presenter import ModelAtHand, ShownRepair, SparxPresenter
from sparx_widgets.media.source import Source
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.repair.correction import Correction
from sparx_widgets.methods.repair.lessons import obstacle
from sparx_widgets.methods.sparx.fitting import checked
from sparx_widgets.methods.sparx.opening import expects_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import as_clusters
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifier
from sparx_widgets.narration.repair import repair_note
from sparx_widgets.narration.wording import Wording
from sparx_widgets.options import CORRECTED, NAMES, TASK, layer_sizes, rounds_of
from sparx_widgets.progress import finished
from sparx_widgets.results.base import Result
from sparx_widgets.results.live import Live
from sparx_widgets.results.repair import Repair, rejecting
from sparx_widgets.results.request import BestSize
from sparx_widgets.results.workspace import Workspace

_OF_A_REPAIR = ("rejected", "corrected")
_OF_THE_SUBJECT = ("row", "scope", "target", "edits", "reference", "templates")
OPTIONS = (
    "clusters",
    "target",
    "scope",
    "row",
    "edits",
    "names",
    "templates",
    "reference",
    "layer",
    "task",
    *_OF_A_REPAIR,
)
"""What `with_options` takes. A widget has a trait for each."""
_FROM_A_FILE = (
    "This explanation was loaded from a file, which holds neither the pipeline nor the data. Call "
    "explain with the model to do that."
)


@dataclass(frozen=True, eq=False, repr=False)
class Revisable(Result):
    """The base of `Explanation`: a request, and the record that answers it without a graph."""

    _record: ReasonsRecord
    _live: Live | None = None
    """None for a loaded explanation, whose record has its graph."""
    _repair: Repair | None = field(default=None, kw_only=True)
    """The repair that it is shown with. It explains the corrected model, or else the original."""

    def __post_init__(self) -> None:
        kinds = self._record.schema.medium, "regression" if self._record.regression else "classes"
        object.__setattr__(self, "_say", replace(self._say, kinds=kinds))

    @classmethod
    def _of(
        cls,
        snapshot: Snapshot,
        settings: Settings,
        source: Source | None,
        clusters: Any = None,
        compression: Any = None,
        target: Any = None,
        correction: Correction | None = None,
    ) -> Self:
        """Return the first explanation of a snapshot's case, or else of its data."""
        workspace = Workspace(snapshot, settings, snapshot.target(target), source, correction)
        live = Live.first(workspace, clusters, compression)
        return cls(workspace.record(live.request), live)

    @property
    def pending(self) -> "Pending[Self] | None":
        """What a widget uses until the graph is fitted. It may change between releases."""
        return Pending(self) if self._live and not self._live.is_fitted else None

    @property
    def options(self) -> dict[str, Any]:
        record = self._finished
        if self._live:
            return self._known_options
        own: dict[str, Any] = {"clusters": None, "scope": record.scope, "row": record.row}
        own |= {"edits": {}, "reference": None, "names": {}, "layer": record.layer}
        if isinstance(record, SparxRecord):
            own["clusters"] = as_clusters(record.widths, record.sizes)
            own["names"] = dict(record.naming.names)
        own |= {"rejected": [], "corrected": False, "task": None}
        return super().options | own

    @property
    def _known_options(self) -> dict[str, Any]:
        assert self._live is not None
        own: dict[str, Any] = {
            "layer": self._record.layer,
            "task": source.reader.model.task if (source := self._live.workspace.source) else None,
            "corrected": self._live.workspace.correction is not None,
        }
        own |= {"rejected": self._repair.rejected if self._repair else []}
        return super().options | self._live.options | own

    @cached_property
    def _fitted(self) -> SparxRecord:
        """The record with its graph, which is fitted when it is first needed."""
        if isinstance(self._record, SparxRecord):
            return self._record
        if self._live is None:
            raise needs_neurons(self._record.no_neurons_note, "The graph")
        return self._live.with_graph(self._record)

    @property
    def _finished(self) -> ReasonsRecord:
        """The record with its graph, if the model can have one."""
        return self._fitted if self._record.neurons else self._record

    @cached_property
    def _checked(self) -> ReasonsRecord:
        """The same, with what the rows say of the graph. Only words and pictures need that."""
        record = self._finished
        if self._live is None:
            return record
        with self._sparsifier.borrowed_samples():
            return checked(record, self._sparsifier)

    def with_options(self, **changes: Any) -> Self:
        """Return this explanation with some things changed.

        Samples and earlier fits are reused. Arguments keep their ids, places and names as far as
        they live on, and a size, row or scope that was left comes back as it was.

        Other Parameters
        ----------------
        clusters, target, reference, layer : optional
            As for `explain`.
        task : {"classification", "regression", "multilabel"} or None
            How to read raw outputs, as for `explain`. The target starts anew from the verdict.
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
        rejected : list of lists
            What to `reject` or `teach`, with one list for each call, as in `Repair.rejected`. The
            result explains the corrected model.
        corrected : bool
            Whether to explain that corrected model, or the original beside its repair.
        """
        return self._changed(changes, skipping=False)

    def _changed(self, changes: Mapping[str, Any], *, skipping: bool) -> Self:
        self._options_with(changes, dict.fromkeys(OPTIONS))
        if self._live is None:
            return self._changed_file(changes)
        now, rest = self._known_options, {k: v for k, v in changes.items() if k not in _OF_A_REPAIR}
        if TASK(changes.get("task", now["task"])) != now["task"]:
            return self._read_as(changes["task"])._changed(changes, skipping=True)
        if (rounds := rounds_of(changes.get("rejected", now["rejected"]))) != now["rejected"]:
            other: Self = finished(rejecting(self, rounds), "Training")
            return other._changed(
                {k: v for k, v in changes.items() if k != "rejected"}, skipping=True
            )
        if (
            self._repair
            and CORRECTED(changes.get("corrected", now["corrected"])) != now["corrected"]
        ):
            side: Any = self._repair.before if now["corrected"] else self._repair.after
            other = side._like(self)._in(self._repair)
            return other._changed(rest, skipping=True)
        if changes.get("layer", self._record.layer) != self._record.layer:
            workspace = self._live.workspace
            assert workspace.source is not None
            other = self._of_source(workspace.source, workspace.correction, changes["layer"])
            return other._in(self._repair)._changed(
                rest | {"layer": other._record.layer}, skipping=True
            )
        live, say = self._live.revised(changes, skipping=skipping), self._wording(changes)
        record = _noted(live.workspace, live.workspace.record(live.request), say)
        return type(self)(record, live, _say=say, _repair=self._repair)

    def _read_as(self, task: str | None) -> Self:
        """Return the explanation of the same case, with the model's outputs read in another way."""
        if self._repair:
            raise OptionError("A repair keeps the reading that it was trained for. Undo it first.")
        workspace, now = self._require_live().workspace, self._known_options
        assert workspace.source is not None
        source = workspace.source.with_task(task, raw=self._record.outputs.guessed)
        searched = isinstance(self._require_live().request.size, BestSize)
        clusters = None if searched else now["clusters"]
        other = self._of(source.read(now["layer"]), workspace.settings, source, clusters)
        same = {name: now[name] for name in _OF_THE_SUBJECT if name != "target"}
        return other._changed(same, skipping=True)

    def _of_source(self, source: Source, correction: Correction | None, *layer: Any) -> Self:
        """Return the same explanation of another model, or with another layer traced.

        Those have other neurons, so nothing that was fitted or named still holds.
        """
        workspace, request = self._require_live().workspace, self._require_live().request
        snapshot = source.read(*layer or [self._record.layer])
        clusters = None if isinstance(request.size, BestSize) else self._known_options["clusters"]
        clusters = max(clusters) if layer and isinstance(clusters, list) else clusters
        return self._of(
            snapshot, workspace.settings, source, clusters, correction=correction
        )._like(self)

    def _like(self, other: "Revisable") -> Self:
        """Return this explanation about the same case as another, and in the same words.

        It is about the same output too, unless the other just argues about its model's verdict.
        """
        theirs, request = other._known_options, other._require_live().request
        same = self._changed({name: theirs[name] for name in _OF_THE_SUBJECT}, skipping=True)
        verdict = request.local and request.follows_verdict and request.text is None
        if not verdict or (own := same._sparsifier.snapshot.target()) == same._record.target:
            return same
        return same._changed({"target": same._record.outputs.labels[own]}, skipping=True)

    def _in(self, repair: Repair | None) -> Self:
        return replace(self, _repair=repair)

    def _changed_file(self, changes: Mapping[str, Any]) -> Self:
        """Change the target, the names or the words. All else needs the model."""
        record, now, effects = self._finished, self.options, self._record.effects()
        wanted = now | dict(changes)
        own_reference = bool(effects and effects.source in ("row", "rows"))
        sizes = record.sizes if isinstance(record, SparxRecord) else None
        if (
            layer_sizes(record.widths, wanted["clusters"]) != sizes
            or any(
                wanted[name] != now[name]
                for name in ("scope", "row", "edits", "layer", "task", "rejected")
            )
            or wanted["reference"] is not None
            or ("reference" in changes and own_reference)
        ):
            raise OptionError(_FROM_A_FILE)
        if sizes is not None or wanted["names"]:
            record = replace(
                self._fitted, naming=self._fitted.naming.with_names(NAMES(wanted["names"]))
            )
        target = record.outputs.index(wanted["target"])
        evidence = record.other_evidence.get(str(target), record.evidence)
        if isinstance(record, SparxRecord) and target != record.target:
            record = replace(record, debate=None)
        record = replace(record, target=target, evidence=evidence)
        return type(self)(record, _say=self._wording(changes))

    def _require_live(self) -> Live:
        if self._live is None:
            raise OptionError(_FROM_A_FILE)
        return self._live

    @property
    def _sparsifier(self) -> Sparsifier:
        return self._require_live().sparsifier

    @property
    def _source(self) -> ModelAtHand | None:
        if self._live is None:
            return None
        workspace, repair, own = self._live.workspace, self._repair, cast(Any, self)
        corrected, snapshot = workspace.correction is not None, self._sparsifier.snapshot
        no_reject = str((workspace.source and obstacle(workspace.source, snapshot)) or "")
        if repair and not corrected:
            no_reject = str(self._say("ui.reject_original"))
        shown = ShownRepair(repair._text(own), corrected) if repair else None
        has_x = workspace.snapshot.case is not None
        source = workspace.source
        raw = self._record.outputs.guessed or bool(source and source.was_raw)
        return ModelAtHand(
            self._sparsifier, self._live.snapshot, has_x, no_reject, shown, raw and not repair
        )


def _noted(workspace: Workspace, record: ReasonsRecord, say: Wording) -> ReasonsRecord:
    """Add a note if the model is a corrected one, so that figures and files say so too."""
    if workspace.correction is None:
        return record
    note = repair_note(workspace.correction, record, say)
    return replace(record, notes=(str(note), *record.notes))


Revised = TypeVar("Revised", bound=Revisable)


@dataclass(frozen=True, eq=False)
class Pending(Generic[Revised]):
    """An explanation whose reasons can be shown while its graph is fitted step by step."""

    explanation: Revised

    @property
    def presenter(self) -> SparxPresenter:
        """Shows the reasons, with the rules if those are known."""
        own = self.explanation
        reasons, done = self._reasons.so_far(own._record.target)
        record = replace(own._record, reasons=reasons, done=done)
        record = replace(checked(record, own._sparsifier), rules_pending=not self.knows_rules)
        return SparxPresenter(record, own._say, own._source)

    @property
    def _reasons(self) -> Attributor:
        return cast(Attributor, self.explanation._record.reasons)

    @property
    def expects_debate(self) -> bool:
        """Whether the explanation opens on its graph, unless that turns out to be poor."""
        return expects_debate(self.explanation._record)

    @property
    def knows_rules(self) -> bool:
        """Whether the search for the rules is done."""
        return self.explanation._sparsifier.attributor.knows_rules(self.explanation._record.target)

    @property
    def options(self) -> dict[str, Any]:
        """The options as far as they are known."""
        return self.explanation._known_options

    def steps(self) -> Iterator[float]:
        """Do the work one piece at a time, and yield about what share of it is done."""
        own = self.explanation
        return own._require_live().fitting() if own._record.neurons else iter(())

    def next_stage(self) -> Iterator[float]:
        """Sharpen the reasons once, or if they are final search for the rules. It is one step."""
        record = self.explanation._record
        if self._reasons.is_final(record.target):
            record.rule_flows()
        self._reasons.sharpen(record.target)
        yield from ()

    def all_stages(self) -> None:
        """Finish the reasons and the rules."""
        self.explanation._record.effects()
        self.explanation._record.rule_flows()

    def instead(self, **changes: Any) -> Revised:
        """Return `with_options`, as if the graph that was never fitted had not been asked for."""
        return self.explanation._changed(changes, skipping=True)
