"""The model's mean output along one feature, for each level or band of a second."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.privacy import fewest_of
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.inspection import some_values
from sparx_widgets.methods.reasons.rules import Condition, Rules
from sparx_widgets.methods.rules.bins import bins_of

_ROWS = 200
"""Over how many rows of the data each point is averaged."""
_LEVELS = 6
"""The most curves in one plot."""


class Dependence(NamedTuple):
    """Some codes of a feature, and bands × codes: the mean output in each band of the other."""

    codes: Array
    bands: list[Condition]
    outputs: Array


def dependence(
    snapshot: Snapshot, target: int, position: int, by: int, rules: Rules, seed: int
) -> Dependence:
    """Give the same rows of the data each value of one feature, and each band of the other."""
    features = snapshot.schema.features
    data = snapshot.data
    rng = np.random.default_rng(seed)
    assert data is not None
    snapshot = snapshot.without_case()
    bands = _bands(snapshot, position, by, rules)
    if position == by or not bands or features[position].identifier or features[by].identifier:
        raise OptionError(
            f"{features[position].name!r} cannot be drawn by {features[by].name!r}. Name two "
            "different features that have values which several rows share."
        )
    codes, outputs = some_values(snapshot.schema.features[position], np.nan), []
    base = data.codes[rng.permutation(len(data.codes))[:_ROWS]]
    for band in bands:
        inside = data.codes[band.meets(snapshot.schema.features[by], data.codes[:, by]), by]
        rows = np.tile(base, (len(codes), 1, 1))
        rows[..., by], rows[..., position] = rng.choice(inside, len(base)), codes[:, None]
        valid, _, logits = snapshot.run(rows.reshape(-1, rows.shape[2]))
        found = np.zeros(len(valid))
        found[valid] = snapshot.predictor.head(logits)[:, target]
        counts = valid.reshape(len(codes), -1).sum(1)
        outputs.append(found.reshape(len(codes), -1).sum(1) / np.where(counts, counts, np.nan))
    return Dependence(codes, bands, np.array(outputs))


def _bands(snapshot: Snapshot, position: int, by: int, rules: Rules) -> list[Condition]:
    """Return the commonest levels, or ranges that end where a rule on both features does."""
    assert snapshot.data is not None
    codes = snapshot.data.codes[:, by]
    bins = bins_of(snapshot, by, codes, fewest_of(len(codes)))
    sizes, each = np.bincount(bins.of_rows, minlength=bins.count), np.arange(bins.count)
    if bins.edges is None:
        commonest = np.sort(np.argsort(-sizes[:-1], kind="stable")[:_LEVELS])
        return [bins.condition(each == index, snapshot) for index in commonest]
    both = (r for r in rules.found if {position, by} <= {c.position for c in r.conditions})
    own = (c for rule in both for c in rule.conditions if c.position == by)
    # The nearest edge to each end of the rule's condition.
    ends = (end for c in own for end in (c.low, c.high + c.step) if np.isfinite(end))
    edges = {
        end if bins.step else float(bins.edges[abs(bins.edges - end).argmin()]) for end in ends
    }
    if not edges and len(bins.edges):
        below = np.cumsum(sizes[:-2]) / sizes[:-1].sum()
        edges = {bins.edges[abs(below - share).argmin()] for share in (1 / 3, 2 / 3)}
    ranges = [bins.range(low, end) for low, end in pairwise([-np.inf, *sorted(edges), np.inf])]
    feature, bands = snapshot.schema.features[by], [*ranges, Condition(by, missing=True)]
    return [band for band in bands if band.meets(feature, codes).sum() >= fewest_of(len(codes))]
