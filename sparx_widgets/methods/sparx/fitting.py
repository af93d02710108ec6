"""Make the record of an explanation from a sparsifier."""

from dataclasses import fields, replace
from typing import Any

from sparx_widgets.graph.folding import arrange
from sparx_widgets.inputs.tabular.checks import check_case
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.evidence import gather
from sparx_widgets.methods.reasons.groups import MOST_GROUPS
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.contributions import contributions, sparx_graph, with_reasons
from sparx_widgets.methods.sparx.naming import Naming, named_in_order
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


def begin_record(sparsifier: Sparsifier, sizes: Sizes | None, target: int) -> ReasonsRecord:
    """Return what is known before a graph of this size is fitted."""
    snapshot = sparsifier.snapshot
    case = snapshot.case if sparsifier.local else None
    return ReasonsRecord(
        model=snapshot.network,
        schema=snapshot.schema,
        outputs=snapshot.outputs,
        case=case,
        target=target,
        reasons=sparsifier.attributor,
        most_groups=min(sizes[0], MOST_GROUPS) if sizes else MOST_GROUPS,
        notes=snapshot.notes,
        findings=check_case(snapshot, case),
        rows=snapshot.data.counts if snapshot.data else None,
    )


def fit_record(sparsifier: Sparsifier, sizes: Sizes | None, target: int) -> SparxRecord:
    """Fit the graph of this size, or of the best. Its ids follow the order of fewest crossings."""
    graph = sparsifier.graph(sparsifier.best_sizes(target) if sizes is None else sizes)
    record = SparxRecord(
        **asked_about(begin_record(sparsifier, sizes, target)),
        graph=graph,
        naming=Naming((), ()),
        none_faithful=sizes is None and not graph.faithfulness.about(target).faithful,
    )
    orders = arrange(*contributions(record)[2:])[1:-1]
    return replace(record, naming=named_in_order([order.tolist() for order in orders]))


def asked_about(record: ReasonsRecord) -> dict[str, Any]:
    """Return the fields that a record with a graph takes over from one without."""
    return {f.name: getattr(record, f.name) for f in fields(ReasonsRecord) if f.name != "model"}


def with_evidence(record: SparxRecord, snapshot: Snapshot) -> SparxRecord:
    """Count the evidence on the record's claims, if the true outcomes are known."""
    if snapshot.data is None or snapshot.data.outcomes is None or record.schema.shape:
        return record
    found = gather(
        with_reasons(sparx_graph(record), record), record.schema, record.case, snapshot.data
    )
    return replace(record, evidence=found)
