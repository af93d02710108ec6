"""Sample the neighbourhood of a case in the user's own columns (section 5.2)."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.schema import Case, Feature

KERNEL_WIDTH = 0.75


def sample_neighbours(
    features: Sequence[Feature], case: Case, count: int, radius: float, rng: np.random.Generator
) -> Array:
    """Return codes of valid rows around the case. The first is the case itself."""
    codes = np.tile(case.codes, (count, 1))
    for position, feature in enumerate(features):
        if not feature.used:
            continue
        own = case.codes[position]
        if feature.kind == "category":
            drawn = rng.choice(len(feature.levels), count, p=feature.frequencies).astype(float)
            kept = 1 - radius
        else:
            centre = np.nan_to_num(case.filled[position], nan=feature.mean)
            drawn = centre + radius * feature.spread * rng.standard_normal(count)
            drawn = np.clip(
                np.round(drawn) if feature.integer else drawn, feature.low, feature.high
            )
            kept = 0.5 if np.isnan(own) else 0.0
        codes[:, position] = np.where(rng.random(count) < kept, own, drawn) if kept > 0 else drawn
    codes[0] = case.codes
    return codes


def kernel(features: Sequence[Feature], case: Case, codes: Array, radius: float) -> Array:
    """Return π = exp(−D²/σ²) on standardised distances, where a changed category counts 1."""
    squares = np.zeros(len(codes))
    used = [(i, feature) for i, feature in enumerate(features) if feature.used]
    for position, feature in used:
        own, others = case.codes[position], codes[:, position]
        if feature.kind == "category":
            squares += others != own
        elif np.isnan(own):
            squares += ~np.isnan(others)
        elif feature.spread > 0:
            squares += ((others - own) / feature.spread) ** 2
    return np.exp(-squares / ((KERNEL_WIDTH * radius) ** 2 * max(len(used), 1)))
