"""Make the subject of an explanation from a study, and give its arguments their ids."""

import itertools
from dataclasses import replace

from sparx_widgets.graph.folding import arrange
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.evidence import gather
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.contributions import sparx_debate, sums_of
from sparx_widgets.methods.sparx.matching import overlaps, pairs
from sparx_widgets.methods.sparx.naming import Naming, argument_id, cast_in_order
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


def subject_of(
    sparsifier: Sparsifier, sizes: Sizes | None, target: int, before: SparxRecord | None = None
) -> SparxRecord:
    """Fit the graph of this size, or of the best size. It inherits ids from the one ``before``."""
    snapshot, graph = sparsifier.snapshot, sparsifier.graph(sizes)
    record = SparxRecord(
        graph=graph,
        schema=snapshot.schema,
        outputs=snapshot.outputs,
        case=snapshot.case if sparsifier.local else None,
        target=target,
        cast=cast_in_order([range(width) for width in graph.network.widths]),
        notes=snapshot.notes,
        rows=None if snapshot.data is None else (len(snapshot.data.codes), snapshot.data.total),
        hopeless=sparsifier.hopeless,
    )
    if before is None:
        return with_evidence(replace(record, cast=_first_cast(record)), snapshot)
    cast = _inherited_cast(sparsifier, graph, before)
    return with_evidence(replace(record, cast=cast, say=before.say, row=before.row), snapshot)


def with_evidence(record: SparxRecord, snapshot: Snapshot) -> SparxRecord:
    """Count the evidence on the subject's claims, if the true outcomes are known."""
    if snapshot.data is None or snapshot.data.outcomes is None:
        return record
    found = gather(sparx_debate(record), record.schema, record.case, snapshot.data)
    return replace(record, evidence=found)


def _first_cast(record: SparxRecord) -> Naming:
    """Name the arguments from top to bottom of the order with the fewest crossings."""
    sums = sums_of(record)
    return cast_in_order([order.tolist() for order in arrange(sums.edges, sums.signs)[1:-1]])


def _inherited_cast(sparsifier: Sparsifier, graph: ClusteredMLP, before: SparxRecord) -> Naming:
    """Keep the id and place of each argument that lives on. A new one goes under its parent."""
    ids, order = [], []
    names: dict[str, str] = {}
    for layer, gram in enumerate(sparsifier.fitted.grams):
        overlap = overlaps(graph.clusters[layer], before.graph.clusters[layer], gram)
        old, matched = before.cast.ids[layer], pairs(overlap)
        candidates = (argument_id(layer, n, len(graph.clusters)) for n in itertools.count())
        unused = (name for name in candidates if name not in old)
        rows = range(len(overlap))
        new = [old[matched[row]] if row in matched else next(unused) for row in rows]
        parents = [old[matched.get(row, int(overlap[row].argmax()))] for row in rows]
        places = [(before.cast.order[layer].index(parents[r]), r not in matched) for r in rows]
        ids.append(tuple(new))
        order.append(tuple(name for _, name in sorted(zip(places, new, strict=True))))
        # A name that the user gave would mislead on an argument that is now mostly other neurons.
        lasting = {new[row] for row, match in matched.items() if overlap[row, match] >= 0.5}
        names |= {key: name for key, name in before.cast.names.items() if key in lasting}
    return Naming(tuple(ids), tuple(order), names)
