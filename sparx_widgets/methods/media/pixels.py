"""Small pictures. Their pixels are the features, which are told and drawn as regions."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.media.pixels import arranged
from sparx_widgets.media.regions import brightness, ink, regions
from sparx_widgets.methods.media.base import Heat, Medium, Source
from sparx_widgets.methods.reasons.effects import OUTPUT, Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.reasons.regions import RegionReasons, by_region
from sparx_widgets.qaf.graph import Node


class Pixels(Medium):
    """Rows that have a ``shape``."""

    named_features = has_rules = False

    def rows(self, schema: Schema, case: Case | None, features: Sequence[int]) -> Array:
        return np.array([np.isin(features, own) for own in regions(schema, case).values()], float)

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        return []

    def told(self, record: Record, name: Callable[[str, str], str]) -> Record:
        return by_region(record, name)

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Source:
        reasons = record.reasons
        assert isinstance(reasons, RegionReasons)
        effects = reasons.pixels.effects(record.target)
        assert effects is not None
        pixels, flows = effects.features, reasons.pixels.flows(record.target, record.most_groups)
        groups = (node for node in drawn if node.kind == "group")
        columns = zip(groups, [*flows.values.T, flows.remainder], strict=False)
        thumbnails = {group.id: _heat(record, pixels, own) for group, own in columns}
        for row in (node for node in drawn if node.kind == "feature"):
            # A row shows where its region is, in the colour of its side.
            inside = reasons.members[row.position - reasons.first, list(pixels)]
            heat = _heat(record, pixels, inside * np.sign(row.net or 0))
            thumbnails[row.id] = heat._replace(strength=0.8)
        own, inked = brightness(record.schema, record.case), ink(record.schema, record.case)
        own = own[..., :3] if own.shape[2] > 1 else own if inked is None else 1 - inked[..., None]
        return Source((), own, _heat(record, pixels, effects.values[OUTPUT]), thumbnails)

    def argument_heats(
        self, record: ReasonsRecord, inputs: Callable[[], Mapping[str, Array]]
    ) -> Mapping[str, Heat]:
        if record.schema.has_components:
            return {}
        pixels = [i for i, feature in enumerate(record.schema.features) if feature.encoded]
        return {key: _heat(record, pixels, values) for key, values in inputs().items()}


def _heat(record: ReasonsRecord, pixels: Sequence[int], values: Array) -> Heat:
    schema, every = record.schema, np.zeros(len(record.schema.variables))
    every[list(pixels)] = values
    inked = ink(schema, record.case)
    darkness = 1 - brightness(schema, record.case).mean(2) if inked is None else inked
    return Heat(darkness, arranged(every, schema.shape).sum(2))
