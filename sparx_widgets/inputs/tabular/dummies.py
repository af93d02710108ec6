"""Recognise columns that were one-hot encoded by hand, so that samples keep one of them on."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Mask

_BOUNDARY = re.compile(r"[_=:.\-\s]+|(?<=[^\W\d_])(?=\d+$)")
_CHANCE_OVERLAPS = 3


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
    by_prefix = defaultdict(list)
    for column in flags:
        for boundary in _BOUNDARY.finditer(names[column], 1):
            by_prefix[names[column][: boundary.start()]].append(column)
    groups, free = [], set(flags)
    for prefix in sorted(by_prefix, key=len):
        members = [column for column in by_prefix[prefix] if column in free]
        if len(members) > 1 and _exclusive(np.array([flags[c] for c in members])):
            groups.append(_named(members, names))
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
                    groups.append(_named(members, names))
                    free -= set(members)
                break
    return groups


def _exclusive(on: Mask) -> bool:
    """Whether no two columns are ever on together, although chance would have made some overlap."""
    counts = on.sum(1)
    by_chance = (counts.sum() ** 2 - (counts**2).sum()) / 2 / on.shape[1]
    return bool(on.sum(0).max() == 1 and by_chance >= _CHANCE_OVERLAPS)


def _named(members: list[Hashable], names: Mapping[Hashable, str]) -> OneHotGroup:
    labels = [names[column] for column in members]
    shared = len(os.path.commonprefix(labels))  # noqa: RUF071
    cuts = [cut for cut in _BOUNDARY.finditer(labels[0], 1) if cut.end() <= shared]
    if cuts and labels[0][: cuts[-1].start()] != "x" and min(map(len, labels)) > cuts[-1].end():
        name, labels = labels[0][: cuts[-1].start()], [label[cuts[-1].end() :] for label in labels]
    else:
        name = ""
    return OneHotGroup(name, tuple(members), tuple(labels))
