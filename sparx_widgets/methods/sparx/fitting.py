"""Make the record of an explanation from a sparsifier."""

from dataclasses import replace

from sparx_widgets.graph.folding import arrange
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.evidence import gather
from sparx_widgets.methods.sparx.contributions import contributions, sparx_graph
from sparx_widgets.methods.sparx.naming import Naming, named_in_order
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


def fit_record(sparsifier: Sparsifier, sizes: Sizes | None, target: int) -> SparxRecord:
    """Fit the graph of this size, or of the best. Its ids follow the order of fewest crossings."""
    snapshot, graph = sparsifier.snapshot, sparsifier.graph(sizes)
    record = SparxRecord(
        graph=graph,
        schema=snapshot.schema,
        outputs=snapshot.outputs,
        case=snapshot.case if sparsifier.local else None,
        target=target,
        naming=Naming((), ()),
        notes=snapshot.notes,
        rows=(len(snapshot.data.codes), snapshot.data.total) if snapshot.data else None,
        none_faithful=sizes is None and not graph.faithfulness.faithful,
    )
    orders = arrange(*contributions(record)[2:])[1:-1]
    return replace(record, naming=named_in_order([order.tolist() for order in orders]))


def with_evidence(record: SparxRecord, snapshot: Snapshot) -> SparxRecord:
    """Count the evidence on the record's claims, if the true outcomes are known."""
    if snapshot.data is None or snapshot.data.outcomes is None:
        return record
    found = gather(sparx_graph(record), record.schema, record.case, snapshot.data)
    return replace(record, evidence=found)
