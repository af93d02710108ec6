"""Make one feature of the columns that ``together`` names."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace

from sparx_widgets.arrays import frozen
from sparx_widgets.data.codebook import Codebook, combinations
from sparx_widgets.data.features import Described
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.levels import combination_text
from sparx_widgets.data.privacy import nameable_levels
from sparx_widgets.data.schema import Feature
from sparx_widgets.data.tables import Columns
from sparx_widgets.data.together import Follower


def led_by_a_number(
    name: str, parts: Mapping[Hashable, Described], data: Columns, hints: Hints
) -> tuple[Described, dict[Hashable, Follower]] | None:
    """Return the first of some columns that the others follow from, as the feature of them all."""
    for first, (feature, values) in parts.items():
        if feature.kind != "number" or feature.identifier:
            continue
        number = Codebook((feature,), values, hints.placeholders).number(data, feature, "data")
        others = [column for column in parts if column != first]
        found = {c: follower for c in others if (follower := Follower.of(number, data[c]))}
        if len(found) == len(others):
            values = values | {column: data[column].iloc[:0] for column in others}
            return (replace(feature, name=name, columns=(first, *others)), values), found
    return None


def as_combinations(name: str, columns: tuple[Hashable, ...], data: Columns) -> Described:
    """Return the category whose levels are the combinations of some columns' values."""
    feature = Feature(name, "category", columns)
    rows = combinations(data, feature)
    counts, examples = Counter(rows), {each: row for row, each in enumerate(rows)}
    order = sorted(counts, key=combination_text)
    shares = frozen([counts[each] / len(rows) for each in order])
    feature = replace(feature, levels=tuple(map(combination_text, order)), frequencies=shares)
    # Where most rows have a combination of their own, a new one is typed like a text.
    common = shares[list(nameable_levels(feature, len(rows)))].sum()
    picked = [examples[each] for each in order]
    values = {column: data[column].iloc[picked].reset_index(drop=True) for column in columns}
    return replace(feature, prose=bool(common < 0.5)), values
