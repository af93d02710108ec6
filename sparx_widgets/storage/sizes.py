"""Check that the fields of a loaded record fit each other, and name the one that does not."""

import math
from collections.abc import Sequence, Sized
from contextlib import suppress
from itertools import chain
from typing import Any

from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.media.data_uris import JPEG, from_uri
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.effects import Effects, SavedReasons
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.rules import Condition, RuleFlows
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.neurons.network import Network
from sparx_widgets.storage.fields import FieldError


def check_sizes(record: ReasonsRecord | RelevanceRecord | ImageRecord, *, logits: bool) -> None:
    """Raise a `FieldError` for the first field whose length or range is wrong.

    ``logits`` is whether the file's version holds those of its cases.
    """
    if isinstance(record, ImageRecord):
        count = len(record.logits)
        _below(record.target, count, "grouped.target")
        _below(0, len(record.grouped.groups), "grouped.groups")
        _below(0, len(record.photo), "photo")
        _picture(record.photo, "photo")
        for position, group in enumerate(record.grouped.groups):
            _picture(group.icon, f"grouped.groups.{position}.icon")
    else:
        count, inputs = len(record.outputs.labels), len(record.schema.reference)
        if network := record.neurons if isinstance(record, ReasonsRecord) else record.mlp:
            _network(network, "graph.original" if isinstance(record, SparxRecord) else "mlp")
            count, inputs = network.n_outputs, network.n_inputs
        head = record.head if isinstance(record, ReasonsRecord) else record.mlp.head
        _below(record.target, count, "target")
        for path in ("case", "unedited"):
            case = getattr(record, path, None)
            _schema(record.schema, inputs, case, path)
            if case and logits:
                _length(case.logits, 1 if head.kind == "binary" else count, f"{path}.logits")
                _below(case.verdict or 0, count, f"{path}.verdict")
    _length(record.outputs.labels, count, "outputs.labels")
    _length(record.outputs.names, count, "outputs.names")
    if isinstance(record, SparxRecord):
        _graph(record)
    if isinstance(record, ReasonsRecord):
        _reasons(record)


def _picture(uri: str, path: str) -> None:
    """Take only pictures that are in the file itself, so that showing one fetches nothing."""
    with suppress(ValueError, OSError):
        if not uri or (uri.startswith(JPEG) and from_uri(uri).size):
            return
    raise FieldError("must be a JPEG data URI", path)


def _length(values: Sized, count: int, path: str) -> None:
    if len(values) != count:
        raise FieldError(f"has {len(values)} entries where {count} fit", path)


def _below(index: Any, count: int, path: str) -> None:
    if not 0 <= index < count:
        raise FieldError("is empty or out of range", path)


def _lengths(lists: Sequence[Sized], counts: Sequence[int], path: str) -> None:
    _length(lists, len(counts), path)
    for position, (values, count) in enumerate(zip(lists, counts, strict=True)):
        _length(values, count, f"{path}.{position}")


def _network(network: Network, path: str) -> None:
    for name, values, count in network.lengths():
        _length(values, count, f"{path}.{name}")


def _schema(schema: Schema, inputs: int, case: Case | None, path: str) -> None:
    _length(schema.reference, inputs, "schema.reference")
    for position, feature in enumerate(schema.features):
        for index in feature.encoded:
            _below(index, inputs, f"schema.features.{position}.encoded")
        if feature.encoded:
            _length(feature.profile, len(feature.shares), f"schema.features.{position}.profile")
            _length(feature.profile.T, len(feature.encoded), f"schema.features.{position}.profile")
    if schema.shape and math.prod(schema.shape) != len(schema.variables):
        raise FieldError("does not fit the number of features", "schema.shape")
    for position, span in enumerate(schema.spans):
        _below(max(span.feature, 0), len(schema.features), f"schema.spans.{position}.feature")
    if case:
        _length(case.encoded, inputs, f"{path}.encoded")
        for name, codes in (("codes", case.codes), ("filled", case.filled)):
            _length(codes, len(schema.variables), f"{path}.{name}")
            for position, feature in enumerate(schema.variables):
                if feature.used and feature.kind == "category":
                    _below(codes[position], len(feature.levels), f"{path}.{name}.{position}")


def _graph(record: SparxRecord) -> None:
    graph, count = record.graph, record.n_outputs
    _network(graph.network, "graph.network")
    widths = record.widths[: len(record.sizes)]
    _lengths(graph.clusters, widths, "graph.clusters")
    _lengths(record.naming.ids, record.sizes, "cast.ids")
    _lengths(record.naming.order, record.sizes, "cast.order")
    for name, sizes in {
        "mean spread slope": record.sizes,
        "energy error": widths,
    }.items():
        for part in name.split():
            _lengths([getattr(each, part) for each in graph.stats], sizes, "graph.habits")
    _length(graph.output_mean, count, "graph.output_mean")
    _length(graph.output_spread, count, "graph.output_spread")
    if graph.faithfulness.by_output:
        _length(graph.faithfulness.by_output, count, "graph.faithfulness.by_output")
    for key, activity in record.activities.items():
        _conditions(record, activity.conditions, f"activities.{key}.conditions")
    for key, found_for in record.carriers.items():
        if not {name for each in found_for for name in each.arguments} <= {
            *chain(*record.naming.ids)
        }:
            raise FieldError("names an argument that the graph lacks", f"carriers.{key}")


def _reasons(record: ReasonsRecord) -> None:
    count, schema = record.n_outputs, record.schema
    if record.rows is not None:
        _length(record.rows, 2, "rows")
    for key, found in record.evidence.items():
        for part in ("overall", "observed", "spread", "predicted")[
            : 4 if found.cases >= FEWEST else 1
        ]:
            _length(getattr(found, part), count, f"evidence.{key}.{part}")
    if isinstance(saved := record.reasons, SavedReasons):
        values = len(schema.variables) + len(schema.series)
        _length(saved.values, values * bool(record.case), "reasons.values")
        for key, chart in saved.responses.items():
            _lengths(list(chart.outputs), [count] * len(chart.codes), f"reasons.responses.{key}")
        for key, flows in saved.rules.items():
            _rules(record, flows, saved.columns.get(key), f"reasons.rules.{key}")
        for key, effects in saved.columns.items():
            players, path = len(effects.features), f"reasons.columns.{key}"
            _lengths(list(effects.values), [players] * 2, f"{path}.values")
            _lengths(list(effects.errors), [players] * 2, f"{path}.errors")
            _length(effects.typical, 2, f"{path}.typical")
            steps = [len(own) for own in schema.series.values()][:players]
            _lengths(list(effects.times), steps, f"{path}.times")
            _length(effects.rows, 2, f"{path}.rows")
            kind = "standing" if record.case else "trends"
            _length(getattr(effects, kind), players, f"{path}.{kind}")
            if key not in saved.groups:
                raise FieldError("is missing", f"reasons.groups.{key}")
            _length(saved.groups[key].values, players, f"reasons.groups.{key}.values")
            rest = players * bool(record.layer)
            _length(saved.groups[key].remainder, rest, f"reasons.groups.{key}.remainder")
            _length(saved.groups[key].groups, sum(record.widths[:1]), f"reasons.groups.{key}")


def _rules(record: ReasonsRecord, flows: RuleFlows, effects: Effects | None, path: str) -> None:
    if not (found := flows.rules.found):
        return
    players = len(effects.features) if effects else 0
    _lengths(list(flows.values), [len(found)] * players, f"{path}.values")
    _length(flows.errors, len(found), f"{path}.errors")
    for index, rule in enumerate(found):
        own, count = f"{path}.rules.found.{index}", len(rule.conditions)
        _below(count - 2, 2, f"{own}.conditions")
        _below(rule.cases - 1, flows.rules.rows, f"{own}.cases")
        _lengths(list(rule.corners), [record.n_outputs] * 2**count, f"{own}.corners")
        _length(rule.weights, record.n_logits, f"{own}.weights")
        _length(rule.observed, 3 * bool(len(rule.observed)), f"{own}.observed")
        _conditions(record, rule.conditions, f"{own}.conditions")


def _conditions(record: ReasonsRecord, conditions: Sequence[Condition], path: str) -> None:
    for place, condition in enumerate(conditions):
        _below(condition.position, len(record.schema.variables), f"{path}.{place}.position")
        _length(condition.values, len(condition.levels), f"{path}.{place}.values")
