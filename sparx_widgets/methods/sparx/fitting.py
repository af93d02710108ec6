"""Make the record of an explanation: its reasons, its graph, and what the rows say of that."""

from dataclasses import fields, replace

import numpy as np

from sparx_widgets.data.checks import check_case
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.schema import Case
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.counterfactuals.goals import other_verdict
from sparx_widgets.methods.counterfactuals.search import single_change
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.evidence import Evidence, gather
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.sparx.carriers import Carriers
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.contributions import contributions, sparx_graph, with_reasons
from sparx_widgets.methods.sparx.effects import MOST_ARGUMENTS, ArgumentEffects, argument_effects
from sparx_widgets.methods.sparx.naming import Naming, named_in_order
from sparx_widgets.methods.sparx.opening import opens_on_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.qaf.flows import shown_reasons
from sparx_widgets.qaf.folding import arrange

_MOST_OUTPUTS = 32
"""How many outputs keep their reasons once the model is gone."""
_CHARTS = 24
"""How many of each output's strongest features keep their chart."""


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


def checked(record: ReasonsRecord, sparsifier: Sparsifier) -> ReasonsRecord:
    """Return the record with all of that, for its own target. Without a graph, that is evidence."""
    if isinstance(record, SparxRecord):
        if medium_of(record.schema).has_rules:
            found = sparsifier.origin(record.sizes).activities(record.sizes)
            layers = zip(record.naming.ids, found, strict=False)
            named = {key: each for pair in layers for key, each in zip(*pair, strict=True)}
            record = replace(record, activities=named)
        record = replace(record, carriers={str(record.target): _carriers(record, sparsifier)})
        record = replace(record, argument_effects=_argument_effects(record, [record.target]))
        record = replace(record, turns=_turns(record, sparsifier.snapshot, [record.target]))
    return replace(record, evidence=_evidence(record, sparsifier.snapshot))


def without_the_model(record: Record, sparsifier: Sparsifier) -> Record:
    """Return a `checked` record with all that the screen can show of its likeliest outputs."""
    targets, charted, reasons = _likeliest(record, sparsifier), set[int](), record.reasons
    assert isinstance(reasons, Attributor)
    for target in targets if medium_of(record.schema).named_features else ():
        charted |= {*reasons.effects(target).strongest_first[:_CHARTS]}
    stored = reasons.saved(targets, record.most_groups, sorted(charted))
    if isinstance(record, SparxRecord):
        found = {t: _carriers(replace(record, target=int(t)), sparsifier) for t in stored.rules}
        record = replace(
            record, carriers=found, argument_effects=_argument_effects(record, targets)
        )
        record = replace(record, turns=_turns(record, sparsifier.snapshot, targets))
    about = {str(target): replace(record, target=target) for target in targets if record.evidence}
    evidence = {key: _evidence(each, sparsifier.snapshot) for key, each in about.items()}
    return replace(record, other_evidence=evidence, reasons=stored)


def _likeliest(record: ReasonsRecord, sparsifier: Sparsifier) -> list[int]:
    """Return the target, and then the likeliest outputs."""
    data, predictor = sparsifier.snapshot.data, sparsifier.snapshot.predictor
    if data and not record.case:
        outputs = predictor.head(data.logits(predictor)).mean(0)
    else:
        outputs = record.outputs_at()
    order = np.argsort(-outputs, kind="stable")
    return list(dict.fromkeys([record.target, *order[:_MOST_OUTPUTS].tolist()]))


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


def _argument_effects(record: SparxRecord, targets: list[int]) -> dict[str, ArgumentEffects]:
    """Return the effects on some outputs, unless the graph has no arguments or too many."""
    reasons, local, found = record.reasons, record.case is not None, {}
    assert isinstance(reasons, Attributor)
    if not (0 < max(record.sizes, default=0) <= MOST_ARGUMENTS and record.schema.inputs):
        return {}
    mixer = reasons.mixer(components=True)
    for target in targets:
        own = reasons.estimated_as(target)
        # A column that never varies has a reason, but is no input of the graph.
        inputs = np.isin(reasons.effects(own, components=True).features, mixer.players)
        estimate = reasons.estimate(own, components=True)
        estimate = replace(estimate, values=estimate.values[..., inputs])
        given = record.graph.network, mixer, estimate, own, reasons.seed
        effects = argument_effects(*given, local=local)
        found[str(target)] = effects.opposite() if local and own != target else effects
    return found


def _turns(record: SparxRecord, snapshot: Snapshot, targets: list[int]) -> dict[str, Case]:
    """Try each main reason for a change that turns the verdict. An edited case needs none."""
    if record.case is None or record.unedited or record.regression:
        return {}
    found = {}
    for about in (replace(record, target=target) for target in targets):
        if about.graph.method != "paper" and opens_on_debate(about):
            effects = about.require_effects()
            main = [effects.features[index] for index in shown_reasons(effects.values[OUTPUT])]
            if after := single_change(snapshot, record.case, other_verdict(about), main):
                found[str(about.target)] = after
    return found


def _carriers(record: SparxRecord, sparsifier: Sparsifier) -> tuple[Carriers, ...]:
    return sparsifier.origin(record.sizes).carriers(record.sizes, record.naming, record.target)
