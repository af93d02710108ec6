"""The first view: ranked reasons, the groups of neurons that they flow through, and the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.graph.arguments import OUTCOME, Term, ranked
from sparx_widgets.graph.flows import main_flows, shown_reasons
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.groups import VISIBLE, group_id
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.text.namer import Namer
from sparx_widgets.text.reasons.words import (
    Reason,
    as_told,
    claim_of,
    output_text,
    reasons_of,
    size_text,
)
from sparx_widgets.text.wording import Text, Wording, mention

REST, REMAINDER = "others-reasons", "remainder"


@dataclass(frozen=True, eq=False)
class Group:
    """Some neurons of one layer, with what flows through them. A remainder has no neurons."""

    id: str
    name: str
    named_after: tuple[str, ...]
    neurons: Mask
    effect: float
    flows: tuple[Term, ...]
    """From each feature, strongest first."""
    main: frozenset[str]
    """The features whose flows are drawn."""

    @property
    def called(self) -> Text:
        """Its name, as words that point at it."""
        return mention(self.name, self.id)


@dataclass(frozen=True, eq=False)
class Overview:
    """Everything is in one unit: points of the target's probability, or a regression's own."""

    record: ReasonsRecord
    say: Wording
    reasons: tuple[Reason, ...]
    shown: tuple[Reason, ...]

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """The groups, which take more walks, and so are found when they are first needed."""
        return _groups(self)

    @cached_property
    def rest(self) -> Reason | None:
        """The reasons that have no row of their own, as one."""
        minor = [reason for reason in self.reasons if reason not in self.shown]
        label, total = (
            str(self.say("others.features", count=len(minor))),
            sum(r.effect for r in minor),
        )
        return Reason(REST, -1, label, label, "", "", label, total, 0.0, "") if minor else None

    @property
    def rows(self) -> tuple[Reason, ...]:
        """The shown reasons, and then the rest."""
        return (*self.shown, *filter(None, [self.rest]))

    @cached_property
    def ids(self) -> list[str]:
        """The ids of all that is drawn."""
        return [*(row.id for row in self.rows), *(group.id for group in self.groups), OUTCOME]

    @property
    def claim(self) -> Text:
        """What a reason for the target is a reason for."""
        return claim_of(self.record, self.say, self.record.target)

    @property
    def typical(self) -> float:
        """The output that the reasons start from."""
        return float(self.record.require_effects().typical[OUTPUT])

    @cached_property
    def total(self) -> float:
        """The sum of the reasons."""
        return sum(reason.effect for reason in self.reasons)

    @property
    def ends(self) -> tuple[str, str]:
        """The typical output, and the case's if there is one."""
        end = output_text(self.record, self.typical + self.total) if self.record.case else ""
        return output_text(self.record, self.typical), end

    def size(self, value: float, *, unit: bool = True) -> str:
        """Write an effect or a flow."""
        return size_text(self.record, self.say, value, unit=unit)

    def side(self, value: float) -> bool | None:
        """Return whether a value is for the target. A mean size is neither for nor against."""
        return value > 0 if self.record.case and abs(value) > 1e-12 else None

    def strongest(self, sign: int) -> list[Reason]:
        """Return the shown reasons of one sign."""
        return [reason for reason in self.shown if reason.effect * sign > 1e-12]

    def flows(self, row: Reason) -> Iterator[tuple[Group, float]]:
        """Yield each group with what one row sends through it."""
        shown = {reason.id for reason in self.shown}
        for group in self.groups:
            own = (
                t
                for t in group.flows
                if t.node == row.id or (row.id == REST and t.node not in shown)
            )
            yield group, sum(term.value for term in own)

    def find(self, about: object) -> Reason | Group | None:
        """Return the row or group with this id, or the reason of the feature with this name."""
        known: tuple[Reason | Group, ...] = (*self.groups, *self.rows, *self.reasons)
        by_name = (reason for reason in self.reasons if reason.name == about)
        return next((each for each in known if each.id == about), None) or next(by_name, None)


def overview_of(record: ReasonsRecord, say: Wording) -> Overview:
    """Choose what is shown."""
    record = as_told(record, say)
    reasons = reasons_of(record, say)
    named = [reason for reason in reasons if reason.position != record.schema.lumped]
    shown = [named[i] for i in shown_reasons(np.array([reason.effect for reason in named]))]
    return Overview(record, say, tuple(reasons), tuple(shown))


def _groups(view: Overview) -> tuple[Group, ...]:
    """Name each group after the flows that are drawn into it."""
    record, say, reasons, shown = view.record, view.say, view.reasons, view.shown
    flows = record.flows()
    players = {position: i for i, position in enumerate(record.require_effects().features)}
    count, columns = flows.values.shape[1], [flows.remainder] * (flows.unrouted >= VISIBLE)
    values = np.column_stack([flows.values, *columns])
    values = values[[players[reason.position] for reason in reasons]]
    main, namer, groups = main_flows(values), Namer(say), list[Group]()
    main[:, :count] = main_flows(values[:, :count])
    homes = (abs(values) * main).argmax(1)
    for index in range(values.shape[1] if len(flows.groups) else 0):
        own, total = values[:, index].tolist(), float(values[:, index].sum())
        drawn = [i for i, reason in enumerate(reasons) if main[i, index] and reason in shown]
        drawn.sort(key=lambda i: (own[i] * total <= 0, -abs(own[i])))
        # After its strongest flow, a name has only features that mostly go this way.
        named = drawn[:1] + sorted(
            (i for i in drawn[1:] if homes[i] == index), key=lambda i: -abs(own[i])
        )
        side = -1 if total < 0 else 1
        name, after = namer(
            [Term(reasons[i].id, own[i] * side, None, reasons[i].brief) for i in named]
        )
        terms = ranked(Term(r.id, v, None, r.name) for r, v in zip(reasons, own, strict=True))
        lines = frozenset(reasons[i].id for i in drawn)
        called = (group_id(index), name, after)
        if index == count:
            called = REMAINDER, str(say("remainder.name")), ()
        groups.append(Group(*called, flows.groups == index, total, tuple(terms), lines))
    return tuple(groups)
