"""Look for what was rejected under another name: in other columns, and in the new rules."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Rule, all_met
from sparx_widgets.methods.rules.bins import bins_of

_STANDS_IN = 0.1
"""The share of a column's variation that another must tell to be named."""
_MOST = 3
"""How many such columns are named."""
_ROWS = 4000
"""On about so many rows that is measured."""
_SAME_CASES = 0.5
"""Two rules are about the same cases if one has this share of the other's, beyond chance."""


def stand_ins(snapshot: Snapshot, position: int, gone: Sequence[int]) -> dict[int, float]:
    """Return the columns that tell most of a feature in the data, with the share that each tells.

    Columns that are ``gone`` from the model are left out.
    """
    assert snapshot.data is not None
    features, codes = snapshot.schema.variables, snapshot.data.codes
    codes = codes[:: len(codes) // _ROWS + 1]

    def places(column: int) -> Indices:
        return bins_of(snapshot, column, codes[:, column], FEWEST).of_rows

    if features[position].kind == "category":
        values = pd.get_dummies(places(position)).to_numpy(float)
    else:
        values = pd.DataFrame(codes[:, position]).rank(pct=True).fillna(0.5).to_numpy()
    others = (i for i, f in enumerate(features) if f.used and not f.identifier and i not in gone)
    shares = {column: _told(values, places(column)) for column in others}
    leading = sorted(shares, key=lambda column: -shares[column])[:_MOST]
    return {column: shares[column] for column in leading if shares[column] >= _STANDS_IN}


def _told(values: Array, groups: Indices) -> float:
    """Return the share of the variance that lies between groups, less what chance would give."""
    means = pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()
    free = max(len(values) - len(np.unique(groups)), 1)
    within, total = ((values - means) ** 2).sum() / free, values.var(0, ddof=1).sum()
    return float(1 - within / total) if total > 0 else 0.0


def is_like(snapshot: Snapshot, new: Rule, old: Rule) -> bool:
    """Whether a rule is on the columns of an ``old`` one, or is about the same cases."""
    if len(new.positions & old.positions) > 1:
        return True
    assert snapshot.data is not None
    features, codes = snapshot.schema.features, snapshot.data.codes
    met = [all_met(rule.conditions, features, codes) for rule in (old, new)]
    smaller, larger = sorted(met, key=np.count_nonzero)
    return bool(larger[smaller].mean() - larger.mean() >= _SAME_CASES * (1 - larger.mean()))
