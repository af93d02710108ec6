"""Sum the reasons of pixels up by region, which is how they are drawn and told."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.schema import Feature
from sparx_widgets.media.pixels import regions
from sparx_widgets.methods.reasons.effects import Effects, Reasons
from sparx_widgets.methods.reasons.groups import Flows
from sparx_widgets.methods.reasons.record import Record
from sparx_widgets.methods.reasons.rules import RuleFlows, Rules
from sparx_widgets.methods.reasons.trends import Trend

_NO_TREND = Trend("none", *[frozen([])] * 4)


@dataclass(frozen=True, eq=False)
class RegionReasons:
    """The reasons of ``pixels``, summed."""

    pixels: Reasons
    members: Array
    """Regions × pixels, of 0 and 1. The regions follow all other features of the schema."""
    first: int
    mixed: bool
    """Whether the network takes components, which then stay as they are."""
    known: dict[int, Effects | None] = field(default_factory=dict)

    @property
    def values(self) -> tuple[Any, ...]:
        """The case's value of each pixel."""
        return self.pixels.values

    @property
    def held_at(self) -> str:
        return self.pixels.held_at

    def effects(self, target: int, *, components: bool = False) -> Effects | None:
        """Return each region's effect. Across all cases that is the sum of its pixels' sizes."""
        if components and self.mixed:
            return self.pixels.effects(target, components=True)
        if target not in self.known:
            found = self.pixels.effects(target)
            self.known[target] = found and self._summed(found)
        return self.known[target]

    def flows(self, target: int, most: int) -> Flows:
        """Return each region's flows."""
        flows, effects = self.pixels.flows(target, most), self.pixels.effects(target)
        assert effects is not None
        members = self.members[:, effects.features]
        rest = members @ flows.remainder if len(flows.remainder) else flows.remainder
        return Flows(members @ flows.values, flows.groups, rest)

    def rule_flows(self, target: int) -> RuleFlows:
        """A picture has no rules."""
        return RuleFlows(Rules(lack="medium"))

    def has_effects(self, target: int) -> bool:
        """Whether the pixels' effects on an output can be had."""
        return self.pixels.has_effects(target)

    def silenced(self, target: int, most: int) -> Array:
        """The groups are those of the pixels."""
        return self.pixels.silenced(target, most)

    def response(self, position: int) -> None:
        """A region has no one value that could vary."""

    def _summed(self, effects: Effects) -> Effects:
        members, count = self.members[:, effects.features].T, len(self.members)
        return replace(
            effects,
            features=tuple(range(self.first, self.first + count)),
            values=effects.values @ members,
            errors=np.sqrt(effects.errors**2 @ members),
            trends=(_NO_TREND,) * count if effects.trends else (),
            standing=np.full(count, np.nan),
            against=(),
        )


def by_region(record: Record, name: Callable[[str, str], str]) -> Record:
    """Return a picture's record with regions for features, each named by its kind and zone."""
    schema = record.schema
    if record.reasons is None or isinstance(record.reasons, RegionReasons):
        return record
    found, pixels = regions(schema, record.unedited or record.case), schema.variables
    members, added = np.zeros((len(found), len(pixels))), []
    for row, (key, own) in enumerate(found.items()):
        members[row, own] = 1
        taken = [pixels[position] for position in own if pixels[position].encoded]
        inputs = tuple(index for pixel in taken for index in pixel.encoded)
        # Across all cases, a region's pixels are taken to grow brighter together.
        profile = np.hstack([np.empty((2, 0)), *(pixel.profile[[0, -1]] for pixel in taken)])
        region = Feature(name(*key), "region", encoded=inputs)
        added.append(replace(region, profile=profile, shares=frozen([0.5, 0.5])))
    bare = (replace(pixel, encoded=()) for pixel in pixels)
    features = (*bare, *schema.features[len(pixels) :], *added)
    reasons = RegionReasons(record.reasons, members, len(schema.features), schema.has_components)
    return replace(record, schema=replace(schema, features=features), reasons=reasons)
