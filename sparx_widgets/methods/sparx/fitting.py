"""Make the record of an explanation from a sparsifier."""

from dataclasses import fields, replace

from sparx_widgets.data.checks import check_case
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.contributions import contributions
from sparx_widgets.methods.sparx.naming import Naming, named_in_order
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.qaf.folding import arrange


def begin_record(sparsifier: Sparsifier, target: int) -> ReasonsRecord:
    """Return what is known before a graph is fitted."""
    snapshot, neurons = sparsifier.snapshot, sparsifier.snapshot.predictor.neurons
    case = snapshot.case if sparsifier.local else None
    return ReasonsRecord(
        head=neurons.head if neurons else snapshot.predictor.head,
        neurons=neurons,
        no_neurons_note="" if neurons else snapshot.no_neurons_note,
        schema=snapshot.with_case(case).schema,
        outputs=snapshot.outputs,
        case=case,
        target=target,
        reasons=sparsifier.attributor,
        notes=snapshot.notes,
        findings=check_case(snapshot, case),
        rows=snapshot.data.counts if snapshot.data else None,
    )


def fit_record(sparsifier: Sparsifier, sizes: Sizes, target: int) -> SparxRecord:
    """Fit the graph of this size. Its ids follow the order with the fewest crossings."""
    record = with_graph(begin_record(sparsifier, target), sparsifier.graph(sizes), Naming((), ()))
    orders = arrange(*contributions(record)[2:])[1:-1]
    return replace(
        record,
        naming=named_in_order([order.tolist() for order in orders], len(record.widths)),
    )


def with_graph(
    record: ReasonsRecord, graph: ClusteredMLP, naming: Naming, *, none_faithful: bool = False
) -> SparxRecord:
    """Add a graph to a record."""
    names = {each.name for each in fields(ReasonsRecord)} - {"head", "neurons"}
    own = {name: getattr(record, name) for name in names}
    return SparxRecord(**own, graph=graph, naming=naming, none_faithful=none_faithful)
