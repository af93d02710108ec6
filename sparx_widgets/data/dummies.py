"""Recognise columns that were one-hot encoded by hand, so that samples keep one of them on."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.privacy import is_rare_indicator

_BOUNDARY = re.compile(r"[_=:.\-\s]+|(?<=[^\W\d_])(?=\d+$)")
_CHANCE_OVERLAPS = 3
_VERBS = ("is", "has", "had", "was", "can")
"""Columns that start with one of these are separate flags, and not the levels of one column."""
_FAMILY = 3
"""Without data, it takes so many columns of 0 and 1 with one prefix to look like indicators."""


@dataclass(frozen=True)
class OneHotGroup:
    """Columns of which at most one is on in any row."""

    name: str
    """The start that their names share. Empty if there is none."""
    columns: tuple[Hashable, ...]
    levels: tuple[str, ...]


def find_groups(flags: Mapping[Hashable, Mask], names: Mapping[Hashable, str]) -> list[OneHotGroup]:
    """Group two-valued columns by a shared prefix, and failing that by adding up to one.

    ``flags`` tells in which rows each candidate is on; ``names`` has every column, in order.
    """
    by_prefix = _by_prefix(flags, names)
    groups, free = [], set(flags)
    for prefix in sorted(by_prefix, key=len):
        members = [column for column in by_prefix[prefix] if column in free]
        on = np.array([flags[c] for c in members])
        if len(members) > 1 and (_exclusive(on) or (_is_noun(prefix) and _with_rare_levels(on))):
            groups.append(named_group(members, names))
            free -= set(members)
    order = list(names)
    for start, first in enumerate(order):
        total: np.ndarray = np.zeros(1)
        for stop, column in enumerate(order[start:] if first in free else [], start + 1):
            if column not in free or np.max(total := total + flags[column]) > 1:
                break
            if np.min(total) == 1:
                members = order[start:stop]
                if len(members) > 1 and _exclusive(np.array([flags[c] for c in members])):
                    groups.append(named_group(members, names))
                    free -= set(members)
                break
    return groups


def rare_indicators(
    values: Mapping[Hashable, Array], truths: Collection[Hashable], *, informed: bool
) -> set[Hashable]:
    """Return the columns of 0 and 1 whose names may be the rare levels of other rows.

    ``values`` are those of the data if we are ``informed``, and else of the case. ``truths`` are
    the columns that hold True and False.
    """
    names = {c: c for c, v in values.items() if isinstance(c, str) and np.isin(v, (0, 1)).all()}
    siblings = {
        column
        for prefix, members in _by_prefix(names, names).items()
        if _is_noun(prefix)
        for worded in [[c for c in members if any(map(str.isalpha, names[c][len(prefix) :]))]]
        if len(worded) >= (2 if informed or set(worded) <= set(truths) else _FAMILY)
        for column in worded
    }
    if not informed:
        return siblings
    # A column of nothing but zeros may be any number that happens to be constant.
    counts = {column: int(values[column].sum()) for column in names}
    return {
        column
        for column, count in counts.items()
        if is_rare_indicator(count, len(values[column]))
        if count or column in siblings or column in truths
    }


def _by_prefix(columns: Iterable[Any], names: Mapping[Any, str]) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for column in columns:
        for boundary in _BOUNDARY.finditer(names[column], 1):
            found[names[column][: boundary.start()]].append(column)
    return found


def _is_noun(prefix: str) -> bool:
    return prefix.casefold() not in _VERBS


def _with_rare_levels(on: Mask) -> bool:
    """Whether some columns are never on together, and some but not all of them are rarely on.

    Chance would not have made such columns overlap, but they are what a mostly empty one becomes.
    """
    rare = [is_rare_indicator(count, on.shape[1]) for count in on.sum(1)]
    return bool(on.sum(0).max() == 1) and any(rare) and not all(rare)


def _exclusive(on: Mask) -> bool:
    """Whether no two columns are ever on together, although chance would have made some overlap."""
    counts = on.sum(1)
    by_chance = (counts.sum() ** 2 - (counts**2).sum()) / 2 / on.shape[1]
    return bool(on.sum(0).max() == 1 and by_chance >= _CHANCE_OVERLAPS)


def named_group(
    members: list[Hashable], names: Mapping[Hashable, str], given: str = ""
) -> OneHotGroup:
    """Return a group whose name, unless that is ``given``, is the start that its columns share."""
    labels = [names[column] for column in members]
    shared = len(os.path.commonprefix(labels))  # noqa: RUF071
    cuts = [cut for cut in _BOUNDARY.finditer(labels[0], 1) if cut.end() <= shared]
    if cuts and labels[0][: cuts[-1].start()] != "x" and min(map(len, labels)) > cuts[-1].end():
        name, labels = labels[0][: cuts[-1].start()], [label[cuts[-1].end() :] for label in labels]
    else:
        name = ""
    return OneHotGroup(given or name, tuple(members), tuple(labels))
