"""A repair in words: what is left, who else moved, and what may have come back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.repair.comparison import LEFT, MOVED, Comparison, Pair
from sparx_widgets.methods.repair.correction import Correction
from sparx_widgets.methods.repair.harm import Worst
from sparx_widgets.methods.repair.rejections import Rejection
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import conditions_text
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Text, Wording, joined


class Measure(NamedTuple):
    """One row of a comparison."""

    label: str
    values: Pair
    kind: Literal["effect", "output", "change", "quality"]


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


def rejected_text(correction: Correction, record: ReasonsRecord, say: Wording) -> Text:
    """List all that was rejected."""
    return say.listing([_called(each, record, say) for each, _ in correction.comparison.effects])


def _called(rejection: Rejection, record: ReasonsRecord, say: Wording) -> Text:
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
    largest = max(abs(effect.before) for _, effect in comparison.effects)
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
    if everyone.quality:
        told.append(say("repair.labels"))
    key = "repair.held_out" if correction.held_out else "repair.seen"
    told.append(joined([say(key, rows=f"{everyone.count:,}"), say("repair.no_proof")]))
    title = say("repair.title", rejected=rejected_text(correction, record, say))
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
    if harm.astray > (aim := MOVED * harm.unit):
        moved, most = (unit(each, named=True, sided=False) for each in (harm.astray, aim))
        problems.append(say("repair.missed.moved", moved=moved, aim=most))
    if harm.worst and harm.worst.shortfall > 1:
        problems.append(_worst(harm.worst, record, unit))
    return say("repair.missed", problems=joined(problems, "; ")) if problems else Text()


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
    key, moved = "repair.everyone", groups["all"].moved
    if "others" in groups:
        moved = groups["others"].moved
        meant = correction.harm.astray <= MOVED * comparison.unit < moved
        key = "repair.others.near" if meant else "repair.others"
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
