"""An audit in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.data.levels import level_text
from sparx_widgets.data.schema import Schema
from sparx_widgets.methods.audit.record import AuditRecord
from sparx_widgets.methods.audit.spots import Spot, detectable
from sparx_widgets.narration.names import claim_for
from sparx_widgets.narration.numbers import amount, percent, probability
from sparx_widgets.narration.rules.conditions import condition_text, conditions_text
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Text, Wording, joined

_RARE = 0.02


def ids_of(spots: Sequence[Spot]) -> list[str]:
    """Return W1, W2 and so on for weak spots, and D1, D2 for disagreements."""
    return [f"{'D' if s.measure.kind == 'other' else 'W'}{n}" for n, s in enumerate(spots, 1)]


@dataclass(frozen=True, eq=False)
class AuditWords:
    """The sentences about one audit."""

    record: AuditRecord
    say: Wording

    @property
    def schema(self) -> Schema:
        """The model's features."""
        return self.record.scored.snapshot.schema

    def key(self, key: str) -> str:
        """Return the key of a template, or that of its twin for quantities."""
        return f"{key}.value" if self.record.regression else key

    def claim(self, output: int | None = None) -> Text:
        """Name an output, by default the target."""
        names = self.record.scored.snapshot.outputs.names
        name = names[self.record.target if output is None else output]
        return claim_for(self.say, name, regression=self.record.regression, drawn=False)

    def value(self, value: float) -> str:
        """Write a rate, or a regression's value."""
        if self.record.regression:
            return amount(value)
        return probability(value, rare=True) if 0 < value < _RARE else percent(value)

    def unit(self, largest: float) -> Unit:
        """Return what writes differences up to this size."""
        return Unit(self.say, "value" if self.record.regression else "points", abs(largest))

    @property
    def headline(self) -> Text:
        """The main finding."""
        count, rows = len(self.record.weak_spots), f"{self.record.count:,}"
        key = ("audit.off" if self.record.off_everywhere else "audit.none", "audit.one")
        return self.say(key[count] if count < 2 else "audit.several", count=count, rows=rows)

    @property
    def quality(self) -> Text:
        """How good the model is on all rows."""
        own, constant = map(self.value, self.record.quality)
        return self.say(self.key("audit.quality"), own=own, constant=constant)

    def kind(self, spot: Spot) -> str:
        """Return the part of a template's key that depends on what was measured."""
        kind = spot.measure.kind
        return self.key(kind) if kind in ("output", "other") else kind

    def finding(self, spot: Spot) -> Text:
        """Say what the model expects in a subgroup, and what happens."""
        values = {"expected": self.value(spot.expected), "observed": self.value(spot.observed)}
        finding = self.say(
            f"audit.{self.kind(spot)}", claim=self.claim(spot.measure.output), **values
        )
        if not spot.conditions:
            key = "audit.everywhere" if spot.rows.all() else "audit.elsewhere"
            return self.say(key, finding=finding)
        conditions = conditions_text(spot.conditions, self.schema, self.say, whole=True)
        count = f"{spot.rows.sum():,}"
        return self.say("audit.spot", count=count, conditions=conditions, finding=finding)

    @property
    def reach(self) -> Text:
        """Say how large a weak spot could have been missed."""
        size = detectable(self.record.measures[0])
        size = size if self.record.regression else min(size, 1.0)
        written = amount(float(f"{size:.2g}"))
        if not self.record.regression:
            written = str(self.say("unit.points", amount=f"{float(f'{100 * size:.2g}'):g}"))
        return self.say("audit.missed", amount=written)

    @cached_property
    def group_names(self) -> list[str]:
        """What each group is called."""
        if (grouping := self.record.grouping) is None:
            return []
        schema, names = Schema((grouping.feature,), np.empty(0), "data"), []
        for each in grouping.groups:
            if each.range:
                names.append(str(condition_text(each.range, schema, self.say)))
            else:
                rest = str(self.say("audit.rest"))
                names.append(rest if each.level is None else level_text(each.level))
        return names

    def gap(self, first: int, second: int) -> Text:
        """Say how far two groups' mean outputs are apart."""
        gap = float(self.record.group_outputs[first] - self.record.group_outputs[second])
        names = (self.say("audit.group", name=self.group_names[each]) for each in (first, second))
        told = self.say(
            self.key("audit.gap"),
            claim=self.claim(),
            amount=self.gap_unit(first, second)(abs(gap), named=True, sided=False),
            way=self.say("audit.lower" if gap < 0 else "audit.higher"),
            **dict(zip(("first", "second"), names, strict=True)),
        )
        clear = self.record.is_clear(first, second)
        return told if clear else joined([told, self.say("audit.unclear")])

    def gap_unit(self, first: int, second: int) -> Unit:
        """Return what writes that gap and its parts."""
        values = self.record.gap(first, second).values
        return self.unit(max(abs(values).max(initial=0), abs(values.sum())))

    def contest(self, rows: Mask) -> Text:
        """Say which of the two models is right, in some rows or in all."""
        contest, say = self.record.contest(rows), self.say
        if self.record.regression:
            ours, theirs = map(amount, contest.quality)
            told = say("audit.differ.value", ours=ours, theirs=theirs)
        elif not contest.differ:
            return say("audit.same" if rows.all() else "audit.same.here")
        else:
            count, ours, theirs = (f"{each:,}" for each in (contest.differ, *contest.wins))
            key = "audit.differ.all" if rows.all() else "audit.differ"
            told = say(key, count=count, ours=ours, theirs=theirs)
        return (
            joined([told, say("audit.unclear")])
            if contest.better is None and ours != theirs
            else told
        )

    def paragraphs(self) -> Iterator[Text]:
        """Yield all findings, the weak spots first."""
        record, say = self.record, self.say
        yield joined([self.headline, self.quality], ". ")
        for name, spot in zip(ids_of(record.weak_spots), record.weak_spots, strict=True):
            yield say("audit.named", name=name, finding=self.finding(spot))
        yield from map(self.finding, record.off_everywhere)
        if not record.weak_spots:
            yield self.reach
        if record.grouping:
            first, second = record.widest_pair
            effects, told = record.gap(first, second), [self.gap(first, second)]
            if record.is_clear(first, second) and effects.values.max(initial=0) > 0:
                name = self.schema.features[effects.features[effects.values.argmax()]].name
                part = self.gap_unit(first, second)(effects.values.max(), named=True, sided=False)
                told.append(say("audit.gap.most", name=name, amount=part))
            yield joined([*told, say("audit.no_proof")])
        if record.rival:
            yield self.contest(np.ones(record.count, bool))
            for name, spot in zip(ids_of(record.disagreements), record.disagreements, strict=True):
                finding = joined([self.finding(spot), self.contest(spot.rows)])
                yield say("audit.named", name=name, finding=finding)
        yield say("audit.trained")
