"""The owner of all that is computed for one call of ``explain``: samples, reasons and graphs.

Explanations that come from each other share a workspace. It computes what a `Request` needs when
that is first needed, and keeps it. What all cases of an explainer share is in the data's `Cache`.
"""

from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from sparx_widgets.data.checks import check_case
from sparx_widgets.data.rows import Reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.media.source import Source
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.medium import Edited, medium_of
from sparx_widgets.methods.reasons.groups import MOST_GROUPS
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.repair.conflicts import refuse_conflicts
from sparx_widgets.methods.repair.correction import Correction, correct
from sparx_widgets.methods.repair.lessons import lesson_of
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.fitting import begin_record, fit_record
from sparx_widgets.methods.sparx.naming import Naming, inherited
from sparx_widgets.methods.sparx.size import READABLE, Sizes
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifier
from sparx_widgets.methods.sparx.tuning import sparsifier_of
from sparx_widgets.options import layer_sizes
from sparx_widgets.results.request import BestSize, GraphKey, Request, Subject

Key = TypeVar("Key")
Value = TypeVar("Value")
_SUBJECTS_KEPT = 4
"""Only the latest are kept, so that browsing does not fill the memory with samples."""
_REASONS_KEPT = 8
"""The same for the reasons of edited cases, and of other references."""


class Workspace:
    """What has been computed for one call of ``explain``, and for the changes that followed."""

    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        target: int,
        source: Source | None = None,
        correction: Correction | None = None,
    ) -> None:
        """The ids of the first graph are handed out in the order that suits this ``target``."""
        self.snapshot, self.settings, self.first_target = snapshot, settings, target
        self.source = source
        """What the snapshot was read from. A worker of `explain_many` has none."""
        self.correction = correction
        """How the model was made, if it is a corrected one."""
        self._corrections: dict[Hashable, Correction] = {}
        self._sparsifiers: dict[Subject, Sparsifier] = {}
        self._reasons: dict[tuple[Subject, Snapshot | None, Reference | None], Attributor] = {}
        self._edited: dict[Hashable, Edited] = {}
        self._best_sizes: dict[BestSize, Sizes] = {}
        self._shared_ids: dict[Sizes, Naming] = {}
        self._graphs: dict[tuple[Subject, Sizes], tuple[ClusteredMLP, Naming]] = {}

    def sparsifier(self, subject: Subject) -> Sparsifier:
        """Return what holds the samples of a subject, and fits graphs on them."""

        def begun() -> Sparsifier:
            snapshot = self.snapshot if subject.local else self.snapshot.overall()
            if subject.text is not None:
                snapshot = snapshot.with_text(subject.text)
            elif subject.row is not None:
                snapshot = snapshot.at_row(subject.row)
            return sparsifier_of(snapshot, self.settings, local=subject.local)

        return _recalled(self._sparsifiers, subject, begun, _SUBJECTS_KEPT)

    def forget_samples(self) -> None:
        """Keep the reasons and the graphs alone. Samples are drawn again when they are needed."""
        for sparsifier in self._sparsifiers.values():
            sparsifier.forget_samples()

    def target(self, request: Request) -> int:
        """Return the output that is argued about."""
        if request.row == request.target_row or not request.follows_verdict:
            return request.target
        one = request.row is not None or self.snapshot.case is not None
        return self.sparsifier(Subject(one, request.row)).snapshot.target()

    def record(self, request: Request) -> ReasonsRecord:
        """Return all that needs no graph. The reasons are computed when they are first read."""
        sparsifier, size = self.sparsifier(request.subject), request.size
        record = begin_record(sparsifier, self.target(request))
        edited, reference = request.edited if request.local else None, request.reference
        if edited:
            record = with_edit(record, edited)
        if edited or reference:
            reasons = _recalled(
                self._reasons,
                (request.subject, edited, reference),
                lambda: sparsifier.attributor.about(edited, reference),
                _REASONS_KEPT,
            )
            record = replace(record, reasons=reasons)
        if request.local and request.replaced:
            text, outputs = request.replaced
            record = replace(record, rewritten=(text, float(outputs[record.target])))
        most = MOST_GROUPS if isinstance(size, BestSize) or not size else min(size[0], MOST_GROUPS)
        return replace(record, row=request.row, most_groups=most)

    def edited(self, row: int | None, edits: Mapping[str, Any]) -> Edited:
        """Return what some edits make of a case. A widget checks them, and then asks again."""
        snapshot = self.sparsifier(Subject(True, row)).snapshot
        edit = partial(medium_of(snapshot.schema).edit, snapshot, edits)
        if not all(isinstance(value, str | float | int) for value in edits.values()):
            return edit()
        return _recalled(self._edited, (row, *edits.items()), edit, 1)

    def correcting(
        self, request: Request, what: Sequence[Any], given: tuple[Any, Any] | None
    ) -> Generator[float, None, Correction]:
        """Correct the model step by step, unless that was done. Yield the share that is done.

        ``given`` has any corrected cases, and their labels.
        """
        assert self.source is not None
        shown = target = self.target(request)
        if self.snapshot.predictor.has_two_classes:
            # Two classes have the same rules, so the model must not depend on which one is shown.
            target = 1
        reasons = self.sparsifier(request.subject).attributor
        lesson = lesson_of(self.source, reasons, (target, shown), what, given)
        earlier = [each.lesson for each in self.correction.rounds] if self.correction else []
        refuse_conflicts([*earlier, lesson], reasons.snapshot)
        rejected = tuple((each.name, each.position) for each in lesson.rejections)
        key = target, rejected, lesson.directions, lesson.labelled
        if (found := self._corrections.get(key)) is None:
            found = yield from correct(self.source, reasons, target, lesson, self.correction)
        return _recalled(self._corrections, key, lambda: found, _SUBJECTS_KEPT)

    def asked_sizes(self, clusters: Any, compression: Any = None) -> Sizes | None:
        """Return the size that these options ask for, or None if it is to be searched for."""
        if clusters is None and compression is None:
            return None
        widths = self.snapshot.neurons_for("Setting the size of a graph").widths
        sizes = layer_sizes(widths, clusters, compression)
        if self.settings.method == "paper" and sizes is not None and len(sizes) < len(widths):
            raise OptionError(
                "The paper's method keeps every hidden layer. Give each at least 1 argument, or "
                "leave out method='paper'."
            )
        return sizes

    def sizes(self, key: GraphKey) -> Sizes | None:
        """Return a graph's size, or None while that is still to be searched for."""
        return self._best_sizes.get(key.size) if isinstance(key.size, BestSize) else key.size

    def is_fitted(self, key: GraphKey) -> bool:
        """Whether a graph is there already."""
        return (key.subject, self.sizes(key)) in self._graphs

    def fitting(self, key: GraphKey, origin: GraphKey | None) -> Iterator[float]:
        """Fit a graph, with ids from its ``origin``. Yield about what share is done."""
        sparsifier = self.sparsifier(key.subject)
        sparsifier.draw_samples()
        yield 0.1
        if isinstance(key.size, BestSize) and key.size not in self._best_sizes:
            search = self.sparsifier(key.size.subject).search(key.size.target)
            for count, sizes in enumerate(search, 1):  # noqa: B007
                yield 0.1 + 0.9 * count / (READABLE + 1)
            self._best_sizes[key.size] = sizes
        sizes = self.sizes(key) or ()
        graph = sparsifier.graph(sizes)
        naming = self._naming(sparsifier, sizes, origin)
        self._graphs.setdefault((key.subject, sizes), (graph, naming))

    def _naming(self, sparsifier: Sparsifier, sizes: Sizes, origin: GraphKey | None) -> Naming:
        """Return a graph's ids. Arguments that all cases share have the same ids in each."""
        graph, before = sparsifier.graph(sizes), origin and self.graph(origin)
        if graph.fit != "shared":
            if before:
                return inherited(graph, *before)
            return fit_record(sparsifier, sizes, self.first_target).naming
        if sizes not in self._shared_ids:
            overall = sparsifier.origin(sizes)
            if before and before[0].fit == "shared":
                self._shared_ids[sizes] = inherited(overall.graph(sizes), *before)
            else:
                self._shared_ids[sizes] = fit_record(overall, sizes, overall.usual_target).naming
        return self._shared_ids[sizes]

    def graph(self, key: GraphKey) -> tuple[ClusteredMLP, Naming]:
        """Return a graph that is fitted, with the ids of its arguments."""
        return self._graphs[key.subject, self.sizes(key) or ()]


def with_edit(record: Record, edited: Snapshot) -> Record:
    """Return the record about the case of an edited snapshot."""
    findings = check_case(edited, edited.case)
    return replace(
        record, schema=edited.schema, case=edited.case, unedited=record.case, findings=findings
    )


def _recalled(known: dict[Key, Value], key: Key, make: Callable[[], Value], most: int) -> Value:
    """Return the value for a key, and keep only the values that were used last."""
    known[key] = value = known.pop(key, None) or make()
    for old in list(known)[:-most]:
        known.pop(old, None)
    return value
