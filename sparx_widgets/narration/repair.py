"""A repair in words: what is left, who else moved, and what may have come back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.repair.comparison import (
    AGAINST,
    LABELLED,
    LEFT,
    MOVED,
    Comparison,
    Pair,
    moves_everyone,
)
from sparx_widgets.methods.repair.correction import Correction
from sparx_widgets.methods.repair.directions import NOTICED
from sparx_widgets.methods.repair.harm import Worst
from sparx_widgets.methods.repair.rejections import Direction, Labelled, Taught
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import conditions_text
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Text, Wording, joined


class Measure(NamedTuple):
    """One row of a comparison."""

    label: str
    values: Pair
    kind: Literal["effect", "output", "change", "quality", "share"]


@dataclass(frozen=True)
class RepairText:
    """All that the screen says of a repair."""

    title: str
    missed: str
    sentences: tuple[str, ...]
    table: tuple[tuple[str, ...], ...]
    """A header and rows."""
    code: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.missed, *self.sentences]))


def repair_note(correction: Correction, record: ReasonsRecord, say: Wording) -> Text:
    """Say that a model is a corrected copy, and of what."""
    rejected, taught = _listed(correction, record, say)
    note = say("repair.note", rejected=say.listing(rejected)) if rejected else say("repair.copy")
    return joined([note, say("repair.note.taught", taught=say.listing(taught))]) if taught else note


def _title(correction: Correction, record: ReasonsRecord, say: Wording) -> Text:
    rejected, taught = _listed(correction, record, say)
    parts = [say("repair.title", rejected=say.listing(rejected))] if rejected else []
    if taught:
        parts.append(say("repair.title.taught", taught=say.listing(taught)))
    return joined(parts, ". ")


def _listed(
    correction: Correction, record: ReasonsRecord, say: Wording
) -> tuple[list[Text], list[Text]]:
    """List all that was rejected, and all that was taught."""
    comparison = correction.comparison
    rejected = [_called(each, record, say) for each, _ in comparison.effects]
    taught = [
        say(
            "repair.rising" if each.sign > 0 else "repair.falling",
            **_direction_words(each, record, say),
        )
        for each in comparison.against
    ]
    return rejected, [*(_called(each, record, say) for each in comparison.labelled), *taught]


def _direction_words(direction: Direction, record: ReasonsRecord, say: Wording) -> dict[str, Text]:
    feature, name = record.schema.features[direction.position], record.outputs.names
    return {
        "higher": say("repair.later" if feature.date else "repair.higher", name=feature.name),
        "output": say("repair.value", name=name[direction.target])
        if record.regression
        else claim_of(record, say, direction.target),
    }


def reversal_text(
    direction: Direction,
    record: ReasonsRecord,
    say: Wording,
    unit: float,
    key: str,
    **shares: float,
) -> Text:
    """Say for how many cases an output goes against a direction. ``key`` names the sentence."""
    least = NOTICED * unit
    return say(
        f"{key}.{'rising' if direction.sign > 0 else 'falling'}",
        amount=amount(float(f"{least:.2g}")) if record.regression else say("repair.a_point"),
        **_direction_words(direction, record, say),
        **{name: percent(share) for name, share in shares.items()},
    )


def _called(rejection: Taught, record: ReasonsRecord, say: Wording) -> Text:
    if isinstance(rejection, Direction):
        return say("repair.direction", name=record.schema.features[rejection.position].name)
    if isinstance(rejection, Labelled):
        count = len(rejection.cases)
        return say("repair.cases", count=f"{count:,}") if count > 1 else say("repair.case")
    if rejection.rule:
        return say(
            "rule.named", name=conditions_text(rejection.rule.conditions, record.schema, say)
        )
    return say(
        "repair.word" if rejection.position is None else "repair.feature", name=rejection.name
    )


def measures(comparison: Comparison, record: ReasonsRecord, say: Wording) -> Iterator[Measure]:
    """Yield every measure. The record has the target of the comparison."""
    for rejection, effect in comparison.effects:
        yield Measure(
            str(say("repair.effect", rejected=_called(rejection, record, say))), effect, "effect"
        )
    for direction, shares in comparison.against.items():
        label = say("repair.against", direction=_called(direction, record, say))
        yield Measure(str(label), shares, "share")
    for cases, shares in comparison.labelled.items():
        yield Measure(str(say("repair.given", cases=_called(cases, record, say))), shares, "share")
    groups = {say(f"repair.group.{key}"): each for key, each in comparison.groups.items()}
    for group, each in groups.items():
        yield Measure(_output_label(record, say, group), each.output, "output")
    for group, each in groups.items():
        yield Measure(str(say("repair.moved", group=group)), Pair(0.0, each.moved), "change")
        if each.verdicts_changed is not None:
            yield Measure(
                str(say("repair.changed", group=group)), Pair(0.0, each.verdicts_changed), "change"
            )
    for group, each in groups.items():
        if each.quality:
            key = "repair.error" if record.regression else "repair.accuracy"
            yield Measure(str(say(key, group=group)), each.quality, "quality")


def _output_label(record: ReasonsRecord, say: Wording, group: Text) -> str:
    name = record.outputs.names[record.target]
    return str(
        say(
            "repair.output",
            name=name if record.regression else claim_of(record, say, record.target),
            group=group,
        )
    )


def repair_text(
    correction: Correction,
    comparison: Comparison,
    record: ReasonsRecord,
    say: Wording,
    case: Pair | None,
    code: str,
) -> RepairText:
    """Word a repair. The ``comparison``, and the outputs for any ``case``, are for the target."""
    largest = max((abs(effect.before) for _, effect in comparison.effects), default=0.0)
    unit = Unit(
        say, "value" if record.regression else "points", max(largest, MOVED * comparison.unit)
    )
    rows = (
        [Measure(_output_label(record, say, say("repair.group.case")), case, "output")]
        if case
        else []
    )
    rows += [
        each for each in measures(comparison, record, say) if each.kind in ("output", "quality")
    ]
    quality = amount if record.regression else percent
    table: list[tuple[str, ...]] = [("", str(say("ui.before")), str(say("ui.after")))]
    table += [
        (label, *(output_text(record, v) if kind == "output" else quality(v) for v in values))
        for label, values, kind in rows
    ]
    everyone = comparison.groups["all"]
    told = [*_changes(correction, comparison, record, unit), *_subgroups(correction, record, unit)]
    told += _searched(correction, record, unit)
    if comparison.against:
        told.append(say("repair.no_guarantee"))
    if everyone.quality and comparison.effects:
        told.append(say("repair.labels"))
    key = "repair.held_out" if correction.held_out else "repair.seen"
    last = [say(key, rows=f"{everyone.count:,}")]
    told.append(joined([*last, say("repair.no_proof")] if comparison.effects else last))
    title = _title(correction, record, say)
    return RepairText(
        str(title),
        str(_missed(correction, record, unit)),
        tuple(map(str, told)),
        tuple(table),
        code,
    )


def _missed(correction: Correction, record: ReasonsRecord, unit: Unit) -> Text:
    say, comparison, harm = unit.say, correction.comparison, correction.harm
    problems = [
        say(
            "repair.missed.left",
            left=percent(left),
            rejected=_called(each, record, say),
            aim=percent(LEFT),
        )
        for each, effect in comparison.effects
        if (left := comparison.left(effect)) > LEFT
    ]
    shortfalls = comparison.shortfalls
    for each, shares in comparison.against.items():
        if shortfalls[each] > 1:
            values = {"share": percent(shares.after), "aim": percent(AGAINST)}
            called = _called(each, record, say)
            problems.append(say("repair.missed.against", direction=called, **values))
    for cases, shares in comparison.labelled.items():
        if shortfalls[cases] > 1:
            values = {"share": percent(shares.after), "aim": percent(LABELLED)}
            called = _called(cases, record, say)
            problems.append(say("repair.missed.labels", cases=called, **values))
    if harm.astray > (aim := MOVED * harm.unit):
        moved, most = (unit(each, named=True, sided=False) for each in (harm.astray, aim))
        problems.append(say("repair.missed.moved", moved=moved, aim=most))
    if harm.worst and harm.worst.shortfall > 1:
        problems.append(_worst(harm.worst, record, unit))
    if not problems:
        return Text()
    missed = say("repair.missed", problems=joined(problems, "; "))
    return joined([missed, *_conflict(correction, record, say)])


def _conflict(correction: Correction, record: ReasonsRecord, say: Wording) -> Iterator[Text]:
    """Name what the last lesson has undone, or else what may have kept it from being learned."""
    shortfalls = correction.comparison.shortfalls
    new = [each for each in correction.rounds[-1].lesson.parts if each in shortfalls]
    failed = [each for each in new if shortfalls[each] > 1]
    kept = [each for each, left in shortfalls.items() if left <= 1]
    if correction.broken:
        key, sides = "repair.conflict.undone", (list(correction.broken), new)
    else:
        key, sides = "repair.conflict", (failed, kept)
    if all(sides):
        one, other = (say.listing([_called(each, record, say) for each in own]) for own in sides)
        yield say(key, one=one, other=other)


def _worst(worst: Worst, record: ReasonsRecord, unit: Unit) -> Text:
    """Say who ends furthest from their goal. It names no class, so it holds for either of two."""
    return unit.say(
        "repair.worst.keeps" if worst.keeps else "repair.worst.moved",
        conditions=conditions_text(worst.conditions, record.schema, unit.say),
        share=percent(worst.share),
        miss=unit(abs(worst.miss), named=True, sided=False),
        due=unit(abs(worst.due), named=True, sided=False),
    )


def _subgroups(correction: Correction, record: ReasonsRecord, unit: Unit) -> Iterator[Text]:
    say, worst = unit.say, correction.harm.worst
    if correction.moved_most:
        terms = [
            say(
                "repair.subgroup",
                conditions=conditions_text(conditions, record.schema, say),
                amount=unit(changes[record.target], named=True, sided=True),
            )
            for conditions, changes in correction.moved_most
        ]
        yield say("repair.moved_most", subgroups=say.listing(terms))
    if worst and worst.shortfall <= 1:
        yield say("repair.worst", subgroup=_worst(worst, record, unit))


def _changes(
    correction: Correction, comparison: Comparison, record: ReasonsRecord, unit: Unit
) -> Iterator[Text]:
    say, groups = unit.say, comparison.groups
    for each, effect in comparison.effects:
        before, after = (unit(value, named=True, sided=bool(each.rule)) for value in effect)
        key = "repair.left.rule" if each.rule else "repair.left.share"
        left = percent(comparison.left(effect))
        yield say(key, rejected=_called(each, record, say), left=left, before=before, after=after)
    for direction, shares in comparison.against.items():
        scale = comparison.units[direction.target]
        yield reversal_text(direction, record, say, scale, "repair.reversed", **shares._asdict())
    for cases, shares in comparison.labelled.items():
        count = len(cases.cases)
        before, after = (f"{round(share * count):,}" for share in shares)
        key = "repair.labelled.value" if record.regression else "repair.labelled"
        near = unit(MOVED * comparison.unit, named=True, sided=False)
        yield say(key, count=f"{count:,}", before=before, after=after, near=near)
    key, moved = "repair.everyone", groups["all"].moved
    if not moves_everyone(correction.rounds):
        moved = groups.get("others", groups["all"]).moved
        meant = correction.harm.astray <= MOVED * comparison.unit < moved
        key = "repair.others.near" if meant and comparison.effects else "repair.others"
    told = [say(key, moved=unit(moved, named=True, sided=False))]
    if (share := groups["all"].verdicts_changed) is not None:
        told.append(say("repair.verdicts", share=percent(share)))
    yield joined(told)


def _searched(correction: Correction, record: ReasonsRecord, unit: Unit) -> Iterator[Text]:
    say, features = unit.say, record.schema.features

    for rule in correction.come_back or ():
        same = any(len(rule.positions & old.positions) > 1 for old in correction.watched)
        # Overlapping cases are a sign of a proxy, and no proof.
        key = "repair.still" if same or rule.positions & {*correction.proxies} else "repair.back"
        yield say(key, rule=conditions_text(rule.conditions, record.schema, say))
    if correction.watched and correction.come_back == ():
        yield say("repair.not_back")
    for head, drift in correction.drifts.items():
        yield say("repair.head", name=head, share=percent(drift))
    if record.n_outputs > 1 and not record.head.exclusive:
        yield say("repair.outputs")
    for position, shares in correction.proxies.items():
        named = [
            say("repair.proxy", name=features[i].name, share=percent(s)) for i, s in shares.items()
        ]
        key = "repair.proxies" if shares else "repair.no_proxies"
        yield say(key, name=features[position].name, columns=say.listing(named))
