"""Add to a graph what only rows can tell: its arguments' names, its rules, and the evidence."""

from collections.abc import Sequence
from dataclasses import replace

from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.evidence import Evidence, gather
from sparx_widgets.methods.media import medium_of
from sparx_widgets.methods.sparx.carriers import Carriers, carriers
from sparx_widgets.methods.sparx.contributions import sparx_graph, with_reasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


def checked(record: SparxRecord, sparsifier: Sparsifier) -> SparxRecord:
    """Return the record with all of that, for its own target."""
    if medium_of(record.schema).has_rules:
        layers = zip(record.naming.ids, sparsifier.activities(record.sizes), strict=False)
        record = replace(
            record, activities={k: a for pair in layers for k, a in zip(*pair, strict=True)}
        )
    found = {str(record.target): _carriers(record, sparsifier)}
    return replace(record, evidence=_evidence(record, sparsifier.snapshot), carriers=found)


def for_outputs(
    record: SparxRecord, sparsifier: Sparsifier, targets: Sequence[int], with_rules: Sequence[int]
) -> SparxRecord:
    """Return a `checked` record with the same for other outputs, as a file needs it."""
    about = {target: replace(record, target=target) for target in targets}
    evidence = {
        str(t): _evidence(about[t], sparsifier.snapshot) for t in targets if record.evidence
    }
    found = {str(target): _carriers(about[target], sparsifier) for target in with_rules}
    return replace(record, other_evidence=evidence, carriers=found)


def _evidence(record: SparxRecord, snapshot: Snapshot) -> dict[str, Evidence]:
    data = snapshot.data
    if data is None or data.outcomes is None or not medium_of(record.schema).named_features:
        return {}
    named = {key: each.conditions for key, each in record.activities.items() if each.conditions}
    return gather(
        with_reasons(sparx_graph(record), record), named, record.schema, record.case, data
    )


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
