"""Add to a graph what only rows can tell: its arguments' names, its rules, and the evidence."""

from collections.abc import Sequence
from dataclasses import replace

from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.media import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.evidence import Evidence, gather
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.sparx.carriers import Carriers, carriers
from sparx_widgets.methods.sparx.contributions import sparx_graph, with_reasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


def checked(record: ReasonsRecord, sparsifier: Sparsifier) -> ReasonsRecord:
    """Return the record with all of that, for its own target. Without a graph, that is evidence."""
    if isinstance(record, SparxRecord):
        if medium_of(record.schema).has_rules:
            layers = zip(record.naming.ids, sparsifier.activities(record.sizes), strict=False)
            named = {key: each for pair in layers for key, each in zip(*pair, strict=True)}
            record = replace(record, activities=named)
        record = replace(record, carriers={str(record.target): _carriers(record, sparsifier)})
    return replace(record, evidence=_evidence(record, sparsifier.snapshot))


def for_outputs(
    record: Record, sparsifier: Sparsifier, targets: Sequence[int], with_rules: Sequence[int]
) -> Record:
    """Return a `checked` record with the same for other outputs, as a file needs it."""
    if isinstance(record, SparxRecord):
        found = {str(t): _carriers(replace(record, target=t), sparsifier) for t in with_rules}
        record = replace(record, carriers=found)
    about = {str(target): replace(record, target=target) for target in targets if record.evidence}
    evidence = {key: _evidence(each, sparsifier.snapshot) for key, each in about.items()}
    return replace(record, other_evidence=evidence)


def _evidence(record: ReasonsRecord, snapshot: Snapshot) -> dict[str, Evidence]:
    data = snapshot.data
    if data is None or data.outcomes is None or not medium_of(record.schema).named_features:
        return {}
    rows = record.schema, record.case, data
    if not isinstance(record, SparxRecord):
        effects = record.require_effects()
        pairs = zip(effects.features, effects.trends, strict=False)
        levels = {feature_id(at): trend.telling for at, trend in pairs}
        return gather(effects.terms(OUTPUT, levels), {}, {}, *rows)
    named = {key: each.conditions for key, each in record.activities.items() if each.conditions}
    graph = with_reasons(sparx_graph(record), record)
    drivers = {node.id: node.drivers for layer in graph.layers[1:-1] for node in layer[:50]}
    return gather(graph.effects, drivers, named, *rows)


def _carriers(record: SparxRecord, sparsifier: Sparsifier) -> tuple[Carriers, ...]:
    rules = record.rule_flows().rules.found
    return tuple(
        carriers(
            rule,
            record.graph,
            record.naming,
            sparsifier.snapshot,
            sparsifier.unseen,
            sparsifier.settings.seed,
        )
        for rule in rules
    )
