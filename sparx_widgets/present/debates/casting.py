"""Make the subject of an explanation from a study, and give its arguments their ids."""

import itertools
from dataclasses import replace

from sparx_widgets.models.reading import Reading
from sparx_widgets.present.debates.cast import Cast, argument_id, cast_in_order
from sparx_widgets.present.debates.evidence import gather
from sparx_widgets.present.debates.layout import arrange
from sparx_widgets.present.debates.sparx_debate import sparx_debate, sums_of
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.sparx.graph import Graph
from sparx_widgets.sparx.matching import overlaps, pairs
from sparx_widgets.sparx.size import Sizes
from sparx_widgets.sparx.study import Study


def subject_of(
    study: Study, sizes: Sizes | None, target: int, before: Subject | None = None
) -> Subject:
    """Fit the graph of this size, or of the best size. It inherits ids from the one ``before``."""
    reading, graph = study.reading, study.graph(sizes)
    subject = Subject(
        graph=graph,
        schema=reading.schema,
        outputs=reading.outputs,
        case=reading.case if study.local else None,
        target=target,
        cast=cast_in_order([range(width) for width in graph.network.widths]),
        notes=reading.notes,
        rows=None if reading.data is None else (len(reading.data.codes), reading.data.total),
        hopeless=study.hopeless,
    )
    if before is None:
        return with_evidence(replace(subject, cast=_first_cast(subject)), reading)
    cast = _inherited_cast(study, graph, before)
    return with_evidence(replace(subject, cast=cast, say=before.say, row=before.row), reading)


def with_evidence(subject: Subject, reading: Reading) -> Subject:
    """Count the evidence on the subject's claims, if the true outcomes are known."""
    if reading.data is None or reading.data.outcomes is None:
        return subject
    found = gather(sparx_debate(subject), subject.schema, subject.case, reading.data)
    return replace(subject, evidence=found)


def _first_cast(subject: Subject) -> Cast:
    """Name the arguments from top to bottom of the order with the fewest crossings."""
    sums = sums_of(subject)
    return cast_in_order([order.tolist() for order in arrange(sums.pushes, sums.leanings)[1:-1]])


def _inherited_cast(study: Study, graph: Graph, before: Subject) -> Cast:
    """Keep the id and place of each argument that lives on. A new one goes under its parent."""
    ids, order = [], []
    names: dict[str, str] = {}
    for layer, gram in enumerate(study.fitted.grams):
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
    return Cast(tuple(ids), tuple(order), names)
