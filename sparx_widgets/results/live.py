"""What an explanation has while its model is at hand, and how changed options lead to the next."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from sparx_widgets.data.edits import edits_between
from sparx_widgets.data.reference import read_reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.media.text_snapshot import as_edits
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.fitting import with_graph
from sparx_widgets.methods.sparx.naming import Naming, counterparts
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import as_clusters
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.options import EDITS, NAMES, ROW, SCOPE
from sparx_widgets.results.history import GivenName, History
from sparx_widgets.results.request import BestSize, Request, Subject
from sparx_widgets.results.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Live:
    """What is asked, what came before it, and the workspace that computes the answer."""

    workspace: Workspace
    request: Request
    history: History

    @classmethod
    def first(cls, workspace: Workspace, clusters: Any, compression: Any) -> "Live":
        """Ask about the case of the workspace's snapshot, or else about its data."""
        snapshot, target = workspace.snapshot, workspace.first_target
        local = snapshot.case is not None
        sizes = workspace.asked_sizes(clusters, compression)
        size = BestSize(Subject(local), target) if sizes is None else sizes
        follows = _follows_verdict(snapshot, target, local=local)
        return cls(workspace, Request(local, size, target, follows_verdict=follows), History())

    @property
    def sparsifier(self) -> Sparsifier:
        """What holds the samples of the subject, and fits its graphs."""
        return self.workspace.sparsifier(self.request.subject)

    @property
    def snapshot(self) -> Snapshot:
        """The snapshot whose case is the one explained, with any edits."""
        return (self.request.local and self.request.edited) or self.sparsifier.snapshot

    @property
    def is_fitted(self) -> bool:
        """Whether the graph is there already."""
        return self.workspace.is_fitted(self.request.key)

    @property
    def options(self) -> dict[str, Any]:
        """The request as options of ``with_options``, as far as they are known without a fit."""
        request, snapshot = self.request, self.sparsifier.snapshot
        edits: dict[str, Any] = {}
        if request.local and request.text is not None:
            edits = dict(as_edits(request.text))
        elif request.local and request.edited and request.edited.case and snapshot.case:
            edits = edits_between(request.edited, snapshot.case, request.edited.case)
        sizes, neurons = self.workspace.sizes(request.key), snapshot.predictor.neurons
        clusters = as_clusters(neurons.widths, sizes) if neurons and sizes is not None else None
        return {
            "clusters": clusters,
            "scope": "local" if request.local else "global",
            "row": request.row,
            "edits": edits,
            "reference": request.reference,
            "names": dict(self.fit()[1].names) if self.is_fitted else {},
        }

    def fitting(self) -> Iterator[float]:
        """Fit the graph, after any whose ids it needs. Yield about what share is done."""
        workspace, history = self.workspace, self.history
        workspace.snapshot.neurons_for("The graph")
        ancestors = history.ancestors(self.request.key)
        waiting = list(takewhile(lambda key: not workspace.is_fitted(key), ancestors))
        for position, key in enumerate(reversed(waiting)):
            for done in workspace.fitting(key, history.origins.get(key)):
                yield (position + done) / len(waiting)

    def fit(self) -> tuple[ClusteredMLP, Naming]:
        """Return the graph, with the ids and the names of its arguments."""
        for _ in self.fitting():
            pass
        graph, naming = self.workspace.graph(self.request.key)
        names: dict[str, str] = {}
        for given in self.history.names:
            other, theirs = self.workspace.graph(given.graph)
            # In a graph of their own, the same neurons may mean the opposite across all cases.
            shared = graph.fit == other.fit == "shared"
            if shared or given.graph.subject.local == self.request.local:
                for layer, row, match in counterparts(other, graph):
                    if theirs.ids[layer][row] == given.argument:
                        names[naming.ids[layer][match]] = given.name
        return graph, naming.with_names(names)

    def with_graph(self, record: ReasonsRecord) -> SparxRecord:
        """Add the graph to the record of this request."""
        graph, naming = self.fit()
        workspace, subject = self.workspace, self.request.subject
        searches = [
            workspace.graph(key)[0].faithfulness.about(key.size.target)
            for key in self.history.up_to(self.request.key)
            if isinstance(key.size, BestSize) and key.size.subject == key.subject == subject
            if workspace.is_fitted(key)
        ]
        failed = not all(best.faithful for best in searches)
        return with_graph(record, graph, naming, none_faithful=failed)

    def revised(self, changes: Mapping[str, Any], *, skipping: bool) -> "Live":
        """Change some options of ``with_options``.

        With ``skipping``, a graph that was never fitted is forgotten, as if nobody had asked.
        """
        workspace = self.workspace
        request = _moved(workspace, self.request, changes)
        if "target" in changes:
            request = _with_target(workspace, request, changes["target"])
        if "edits" in changes:
            request = _with_edits(workspace, request, EDITS(changes["edits"]))
        if "reference" in changes:
            snapshot = workspace.sparsifier(request.subject).snapshot
            reference = read_reference(snapshot, changes["reference"], workspace.settings.seed)
            request = replace(request, reference=reference)
        if "clusters" in changes:
            request = self._resized(request, changes["clusters"], skipping=skipping)
        new = self._followed_by(request, skipping=skipping)
        if "names" in changes and (changes["names"] or new.is_fitted or new.history.names):
            return new._with_names(NAMES(changes["names"]))
        return new

    def _resized(self, request: Request, clusters: Any, *, skipping: bool) -> Request:
        workspace = self.workspace
        if (sizes := workspace.asked_sizes(clusters)) is None:
            return _searching(workspace, request)
        if isinstance(self.request.size, BestSize) and not skipping:
            self.fit()
        # The size that a search found comes back as that search's, and so with the same groups.
        for key in reversed(self.history.up_to(self.request.key)):
            if isinstance(key.size, BestSize) and workspace.sizes(key) == sizes:
                return replace(request, size=key.size)
        return replace(request, size=sizes)

    def _followed_by(self, request: Request, *, skipping: bool) -> "Live":
        workspace = self.workspace
        if request.key == self.request.key:
            return replace(self, request=request)
        if skipping and workspace.sizes(request.key) is None:
            request = _searching(workspace, request)
        counts = workspace.is_fitted if skipping else lambda _: True
        return Live(workspace, request, self.history.then(self.request.key, request.key, counts))

    def _with_names(self, names: Mapping[str, str]) -> "Live":
        now = self.fit()[1]
        wanted = now.with_names(names).names
        given = (
            GivenName(self.request.key, key, wanted.get(key, ""))
            for key in (*now.names, *wanted)
            if now.names.get(key) != wanted.get(key)
        )
        return replace(self, history=replace(self.history, names=(*self.history.names, *given)))


def _searching(workspace: Workspace, request: Request) -> Request:
    """Return the request with its size left to a search."""
    return replace(request, size=BestSize(request.subject, workspace.target(request)))


def _moved(workspace: Workspace, request: Request, changes: Mapping[str, Any]) -> Request:
    """A row of the data is a case. Leaving the rows returns to x, or else to all cases."""
    if (row := ROW(changes.get("row", request.row))) != request.row:
        local = row is not None or workspace.snapshot.case is not None
        request = replace(request, row=row, local=local, edited=None, text=None, replaced=None)
    if "scope" in changes:
        request = replace(request, local=SCOPE(changes["scope"]) == "local")
    return request


def _with_target(workspace: Workspace, request: Request, target: Any) -> Request:
    """Browsing follows each row's verdict, unless the reader has turned to another class."""
    snapshot = workspace.sparsifier(request.subject._replace(text=None)).snapshot
    index = snapshot.outputs.index(target)
    follows = _follows_verdict(snapshot, index, local=request.local)
    return replace(request, target=index, target_row=request.row, follows_verdict=follows)


def _follows_verdict(snapshot: Snapshot, target: int, *, local: bool) -> bool:
    """Whether other rows argue about their own verdict, after this target was chosen here."""
    picks = snapshot.predictor.head.exclusive or snapshot.outputs.guessed
    return picks and (not local or target == snapshot.target())


def _with_edits(workspace: Workspace, request: Request, edits: Mapping[str, Any]) -> Request:
    """Return the request with these edits in place of any earlier ones."""
    if not request.local:
        if edits:
            raise OptionError("This explanation is about all cases. Pass a row as x to change one.")
        return request
    edited, text = workspace.edited(request.row, edits)
    if text is None:
        return replace(request, edited=edited, text=None, replaced=None)
    if text == request.text:
        return request
    before = workspace.record(request)
    replaced = medium_of(before.schema).text(before.schema) or "", before.outputs_at()
    return replace(request, text=text, replaced=replaced)
