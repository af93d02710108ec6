"""Turn a request and some changed options into the next request."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sparx_widgets.data.edits import edits_between
from sparx_widgets.data.reference import read_reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.media.text_snapshot import as_edits
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.sparx.size import as_clusters
from sparx_widgets.options import EDITS, NAMES, ROW, SCOPE
from sparx_widgets.results.request import BestSize, Request, Subject
from sparx_widgets.results.workspace import Workspace


def revised(
    workspace: Workspace, request: Request, changes: Mapping[str, Any], *, skipping: bool
) -> Request:
    """Return the request with these options of ``with_options`` changed.

    With ``skipping``, a graph that was never fitted is forgotten, as if nobody had asked for it.
    """
    new = _moved(workspace, request, changes)
    if "target" in changes:
        new = _with_target(workspace, new, changes["target"])
    if "edits" in changes:
        new = _with_edits(workspace, new, EDITS(changes["edits"]))
    if "reference" in changes:
        snapshot = workspace.sparsifier(new.subject).snapshot
        reference = read_reference(snapshot, changes["reference"], workspace.settings.seed)
        new = replace(new, reference=reference)
    if "clusters" in changes:
        new = _resized(workspace, new, request, changes["clusters"], skipping=skipping)
    if new.key != request.key:
        new = _with_origin(workspace, new, request, skipping=skipping)
    if "names" in changes and (changes["names"] or workspace.is_fitted(new.key) or new.names):
        now = workspace.fit(new)[1]
        wanted = now.with_names(NAMES(changes["names"])).names
        ids = [key for key in (*now.names, *wanted) if now.names.get(key) != wanted.get(key)]
        new = replace(new, names=(*new.names, *((new.key, i, wanted.get(i, "")) for i in ids)))
    return new


def options_of(workspace: Workspace, request: Request) -> dict[str, Any]:
    """Return a request as options of ``with_options``, as far as they are known without a fit."""
    sizes, snapshot = workspace.sizes(request.key), workspace.sparsifier(request.subject).snapshot
    edits: dict[str, Any] = {}
    if request.local and request.text is not None:
        edits = dict(as_edits(request.text))
    elif request.local and request.edited and request.edited.case and snapshot.case:
        edits = edits_between(request.edited, snapshot.case, request.edited.case)
    neurons = snapshot.predictor.neurons
    return {
        "clusters": as_clusters(neurons.widths, sizes) if neurons and sizes is not None else None,
        "scope": "local" if request.local else "global",
        "row": request.row,
        "edits": edits,
        "reference": request.reference,
        "names": dict(workspace.fit(request)[1].names) if workspace.is_fitted(request.key) else {},
    }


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
    follows = follows_verdict(snapshot, index, local=request.local)
    return replace(request, target=index, target_row=request.row, follows_verdict=follows)


def follows_verdict(snapshot: Snapshot, target: int, *, local: bool) -> bool:
    """Whether other rows argue about their own verdict, after this target was chosen here."""
    picks = snapshot.predictor.head.exclusive or snapshot.outputs.guessed
    return picks and (not local or target == snapshot.target())


def _with_edits(workspace: Workspace, request: Request, edits: Mapping[str, Any]) -> Request:
    """Return the request with these edits in place of any earlier ones."""
    if not request.local:
        if edits:
            raise OptionError("This explanation is about all cases. Pass a row as x to change one.")
        return request
    snapshot = workspace.sparsifier(Subject(True, request.row)).snapshot
    medium = medium_of(snapshot.schema)
    edited, text = medium.edit(snapshot, edits)
    if text is None:
        return replace(request, edited=edited, text=None, replaced=None)
    if text == request.text:
        return request
    before = workspace.record(request)
    replaced = medium.text(before.schema) or "", before.outputs_at()
    return replace(request, text=text, replaced=replaced)


def _resized(
    workspace: Workspace, request: Request, last: Request, clusters: Any, *, skipping: bool
) -> Request:
    sizes = workspace.asked_sizes(clusters)
    if sizes is None:
        return replace(request, size=BestSize(request.subject, workspace.target(request)))
    if isinstance(last.size, BestSize) and not skipping:
        workspace.fit(last)
    # The size that a search found comes back as that search's, and so with the same groups.
    searches = (key for key in last.visited[::-1] if isinstance(key.size, BestSize))
    return replace(
        request, size=next((k.size for k in searches if workspace.sizes(k) == sizes), sizes)
    )


def _with_origin(
    workspace: Workspace, request: Request, last: Request, *, skipping: bool
) -> Request:
    """Let a new graph inherit its ids from the last one of its subject, or else from the last."""
    if skipping and workspace.sizes(request.key) is None:
        request = replace(request, size=BestSize(request.subject, workspace.target(request)))
    visited = [key for key in last.visited if not skipping or workspace.is_fitted(key)]
    kept = set(visited)
    origins = {key: origin for key, origin in last.origins.items() if key in kept}
    if visited and request.key not in visited:
        alike = [key for key in visited if key.subject == request.subject]
        origins[request.key] = (alike or visited)[-1]
    return replace(request, origins=origins)
