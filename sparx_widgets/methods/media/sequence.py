"""Windows of steps × variables. Each variable is a reason, and is shown as a strip over time."""

from collections.abc import Callable, Sequence

import numpy as np

from sparx_widgets.data.schema import Schema
from sparx_widgets.methods.media.base import Medium, Source, Strip
from sparx_widgets.methods.reasons.effects import Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.qaf.graph import Node

_STRIPS = 6


class Sequences(Medium):
    """Rows whose values are steps in time."""

    named_features = has_rules = False

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        found = effects()
        steps = np.array([schema.series[position] for position in found.features], np.intp)
        # Of steps that matter alike, the later ones come first.
        order = np.argsort(abs(found.times).ravel(), kind="stable")[::-1]
        return list(map(int, steps.ravel()[order][:most]))

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Source | None:
        schema, effects, strips = record.schema, record.require_effects(), []
        for row in [node for node in drawn if node.kind == "feature"][:_STRIPS]:
            steps = schema.series[row.position]
            usual = np.array([schema.features[step].mean for step in steps])
            values = record.case.codes[steps] if record.case else usual
            times = effects.times[effects.features.index(row.position)]
            strips.append(Strip(row, np.where(np.isnan(values), usual, values), usual, times))
        return Source(strips=strips) if strips else None
