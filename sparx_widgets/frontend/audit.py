"""An audit, ready to be shown. It holds means and counts, and no single row."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import plain
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.errors import OptionError, guess, listing, quoted
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.page import offline_page
from sparx_widgets.methods.audit.groups import Estimate
from sparx_widgets.methods.audit.scored import MeanEffects
from sparx_widgets.methods.audit.spots import Spot
from sparx_widgets.narration.audit import AuditWords, ids_of
from sparx_widgets.narration.rules.conditions import condition_text
from sparx_widgets.narration.units import Unit

_FEATURES = 5
"""How many features have a bar of their own."""
_LABELS = {
    "audit": ("open", "compare", "with", "below"),
    "ui": ("download", "page", "failed", "dead"),
}


class Opening(NamedTuple):
    """The case that a finding opens."""

    id: str
    name: str
    row: int
    """A typical row of it."""
    compared: int | None
    """For a disagreement, the output in which the two models differ."""


def _group_id(index: int) -> str:
    return f"group-{index}"


@dataclass(frozen=True, eq=False)
class AuditPresenter:
    """This is all that a widget or a page sees of an audit."""

    words: AuditWords
    notes: Sequence[str]

    @property
    def levels(self) -> list[Hashable]:
        """What each group is called in Python: its value in ``by``, or else its words."""
        if (grouping := self.words.record.grouping) is None:
            raise OptionError("There are no groups to compare. Pass a column to audit as by=.")
        pairs = zip(grouping.groups, self.words.group_names, strict=True)
        return [name if each.level is None else each.level for each, name in pairs]

    def _group(self, level: Any) -> int:
        names, level = self.words.group_names, plain(level)
        for known in (self.levels, names, list(map(_group_id, range(len(names))))):
            if isinstance(level, Hashable) and level in known:
                return list(known).index(level)
        raise OptionError(
            f"There is no group {quoted(level)}. {guess(level, names)}There are "
            f"{listing(self.levels)}."
        )

    def pair(self, groups: Sequence[Any] | None) -> tuple[int, int]:
        """Return the places of two groups, by default those that are furthest apart."""
        if self.levels and groups is None:
            return self.words.record.widest_pair
        first, second = map(self._group, groups or ())
        if first == second:
            raise OptionError("A gap is between two different groups.")
        return first, second

    def finding(self, about: Any) -> Opening:
        """Return a weak spot or a disagreement by its id, or a group by its level."""
        record, say = self.words.record, self.words.say
        kinds = [record.weak_spots, record.disagreements if record.rival else []]
        spots = {key: each for own in kinds for key, each in zip(ids_of(own), own, strict=True)}
        if isinstance(about, str) and (spot := spots.get(about)):
            compared = spot.measure.output if spot.measure.kind == "other" else None
            return Opening(about, about, record.typical_of(spot), compared)
        like_an_id = isinstance(about, str) and re.fullmatch(r"[WD]\d+", about)
        if record.grouping is None or (like_an_id and about not in self.words.group_names):
            there = f"There are {listing(spots)}." if spots else "There are none."
            raise OptionError(f"There is no finding {quoted(about)}. {there}")
        index = self._group(about)
        name = str(say("audit.group", name=self.words.group_names[index]))
        return Opening(_group_id(index), name, record.typical_in(index), None)

    def payload(self, pair: Sequence[Any] | None, *, live: bool) -> out.AuditPayload:
        """Return all that is drawn. ``pair`` has the two groups whose gap is taken apart."""
        words, record, say = self.words, self.words.record, self.words.say
        spots = out.AuditSection(
            title=str(say("audit.spots")),
            sentences=[str(words.finding(each)) for each in record.off_everywhere],
            cards=_cards(words, record.weak_spots),
            notes=[str(say("audit.confirmed") if record.weak_spots else words.reach)],
        )
        sections = [spots]
        if record.grouping:
            sections.append(_groups(words, self.pair(pair)))
        if record.rival:
            sections.append(_models(words))
        return out.AuditPayload(
            language=str(say("language")),
            headline=str(words.headline),
            subline=str(words.quality),
            sections=sections,
            notes=[str(say("audit.trained")), *self.notes],
            labels={k: str(say(f"{kind}.{k}")) for kind, keys in _LABELS.items() for k in keys},
            live=live,
        )

    def page(self, pair: Sequence[Any] | None) -> str:
        """Return a page that works offline."""
        payload, told = self.payload(pair, live=False), list(map(str, self.words.paragraphs()))
        return offline_page(payload["headline"], payload["language"], told, [], {"_audit": payload})


def _cards(words: AuditWords, spots: Sequence[Spot]) -> list[out.AuditCard]:
    say, cards = words.say, []
    for name, spot in zip(ids_of(spots), spots, strict=True):
        values = {"expected": spot.expected, "observed": spot.observed}
        full = (max(map(abs, values.values())) or 1.0) if words.record.regression else 1.0
        claim = words.claim(spot.measure.output)
        bars = [
            out.AuditBar(
                label=str(say(f"audit.bar.{words.kind(spot)}.{which}", claim=claim)),
                amounts=[words.value(value)],
                sizes=[abs(value) / full],
            )
            for which, value in values.items()
        ]
        conditions = (condition_text(c, words.schema, say, whole=True) for c in spot.conditions)
        cards.append(
            out.AuditCard(
                id=name,
                cases=str(say("audit.cases", count=f"{spot.rows.sum():,}")),
                conditions=list(map(str, conditions)),
                bars=bars,
            )
        )
    return cards


def _effects(
    words: AuditWords, title: str, columns: list[str], effects: list[dict[str, float]], unit: Unit
) -> out.AuditEffects:
    """Return signed bars for the largest features, with a column for each set of ``effects``."""
    names = list(dict.fromkeys(name for each in effects for name in each))
    table = np.array([[each.get(name, 0.0) for each in effects] for name in names])
    order = np.argsort(-abs(table).max(1), kind="stable")
    kept, rest = np.split(order, [_FEATURES if len(order) > _FEATURES + 1 else len(order)])
    labels, rows = [names[each] for each in kept], table[kept]
    if len(rest):
        labels.append(str(words.say("audit.other_features")))
        rows = np.vstack([rows, table[rest].sum(0)])
    written = zip(*(unit.adding_up(own.tolist(), own.sum()) for own in rows.T), strict=True)
    sizes = (rows / (abs(rows).max() or 1.0)).tolist()
    bars = [
        out.AuditBar(label=label, amounts=list(amounts), sizes=own)
        for label, amounts, own in zip(labels, written, sizes, strict=True)
    ]
    return out.AuditEffects(title=title, columns=columns, bars=bars)


def _cell(words: AuditWords, estimate: Estimate) -> list[str]:
    """A rate of very few rows would tell their own outcomes."""
    if estimate.rows < FEWEST:
        return ["–", ""]
    ends = {"low": words.value(estimate.low), "high": words.value(estimate.high)}
    return [words.value(estimate.value), str(words.say("audit.interval", **ends))]


def _groups(words: AuditWords, pair: tuple[int, int]) -> out.AuditSection:
    record, say, snapshot = words.record, words.say, words.record.scored.snapshot
    assert record.grouping is not None
    columns = {
        f"rate of {snapshot.outputs.names[record.target]}": "says",
        "true rate": "true",
        "accuracy": "accuracy",
        "false positive rate": "positive",
        "false negative rate": "negative",
    }
    if record.regression:
        columns = {"prediction": "prediction", "outcome": "outcome", "mean absolute error": "error"}
    heads = (
        say(f"audit.column.{key}", claim=words.claim()) for key in ("cases", *columns.values())
    )
    rows = [
        out.AuditGroup(
            id=_group_id(index),
            name=words.group_names[index],
            cells=[[f"{group.rows.sum():,}", ""], *(_cell(words, rates[key]) for key in columns)],
        )
        for index, (group, rates) in enumerate(
            zip(record.grouping.groups, record.rates, strict=True)
        )
    ]
    effects = record.gap(*pair).by_name(snapshot.schema)
    parts = _effects(words, str(words.gap(*pair)), [], [effects], words.gap_unit(*pair))
    return out.AuditSection(
        title=str(say("audit.groups", name=record.grouping.feature.name)),
        sentences=[],
        cards=[],
        groups=out.AuditGroups(header=list(map(str, heads)), rows=rows, pair=list(pair), gap=parts),
        notes=[
            str(say(words.key("audit.intervals"), claim=words.claim())),
            str(say("audit.no_proof")),
        ],
    )


def _models(words: AuditWords) -> out.AuditSection:
    record, say = words.record, words.say
    cards = _cards(words, record.disagreements)
    for card, spot, both in zip(cards, record.disagreements, record.both_reasons, strict=True):
        card["sentence"] = str(words.contest(spot.rows))
        card["effects"] = _side_by_side(words, "audit.reasons", both, sided=True)
    section = out.AuditSection(
        title=str(say("audit.models")),
        sentences=[str(words.contest(np.ones(record.count, bool)))],
        cards=cards,
        notes=[],
    )
    if not cards:
        section["sentences"].append(str(say("audit.no_disagreement")))
        both = record.overall_reasons
        section["effects"] = _side_by_side(words, "audit.reasons.all", both, sided=False)
    return section


def _side_by_side(
    words: AuditWords, title: str, both: Sequence[MeanEffects], *, sided: bool
) -> out.AuditEffects:
    assert words.record.rival is not None
    schemas = words.schema, words.record.rival.scored.snapshot.schema
    effects = [each.by_name(schema) for each, schema in zip(both, schemas, strict=True)]
    unit = replace(words.unit(max(abs(each.values).max(initial=0) for each in both)), sided=sided)
    columns = [str(words.say(key)) for key in ("audit.ours", "audit.theirs")]
    return _effects(words, str(words.say(title)), columns, effects, unit)
