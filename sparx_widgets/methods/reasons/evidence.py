"""Check the graph's claims against the true outcomes, as section 8.2 does by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.data.parts import code_text, feature_id
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.data.snapshot import Dataset
from sparx_widgets.methods.reasons.rules import Condition, all_met
from sparx_widgets.qaf.graph import leading
from sparx_widgets.qaf.nodes import OUTCOME, Term

THIN = 30
"""Evidence from fewer rows than this is called thin."""


@dataclass(frozen=True)
class Claim:
    """A feature that is equal to, at least or at most a value."""

    node: str
    name: str
    relation: str
    value: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """Counts and means over the rows that meet some conditions, one mean per output."""

    conditions: tuple[Claim, ...]
    cases: int
    total: int
    observed: Array
    spread: Array
    predicted: Array
    overall: Array
    levels: tuple["Evidence", ...] = ()
    """For a category across all cases, the same for each level that may be named."""

    def by_chance(self, output: int, *, regression: bool) -> bool:
        """Whether these rows lie within 1.96 standard errors of the other rows."""
        overall = self.overall[output]
        spread = self.spread[output] if regression else np.sqrt(overall * (1 - overall))
        # The mean of all rows holds these too, which leaves them less room to differ from it.
        error = spread * np.sqrt(1 / self.cases - 1 / self.total)
        return bool(abs(self.observed[output] - overall) <= 1.96 * error)


def gather(
    effects: Sequence[Term],
    drivers: Mapping[str, Sequence[Term]],
    named: Mapping[str, Sequence[Condition]],
    schema: Schema,
    case: Case | None,
    rows: Dataset,
) -> dict[str, Evidence]:
    """Return the evidence on each feature, and on what the arguments and outcome rest on.

    ``drivers`` has the features' effects on each argument. An argument that is ``named`` after some
    conditions rests on those, and needs no claims.
    """
    claims = {term.node: [term] for term in effects}
    for node, own in {**drivers, OUTCOME: effects}.items():
        terms = [term for term in own if term.sided]
        claims[node] = leading(terms, 1, 2) or leading(terms, -1, 2)
    positions = {feature_id(position): position for position in range(len(schema.features))}
    found = {}
    for name, terms in claims.items():
        if name in named:
            met = all_met(named[name], schema.features, rows.codes)
            found[name] = _of_rows((), met, rows)
            continue
        levels = []
        if name in positions and case is None:
            for level in schema.features[positions[name]].common_levels:
                term = terms[0]._replace(level=level)
                levels.append(
                    _of_rows(*_conditions(positions, [term], schema, None, rows.codes), rows)
                )
        conditions, met = _conditions(positions, terms, schema, case, rows.codes)
        if conditions:
            found[name] = replace(_of_rows(conditions, met, rows), levels=tuple(levels))
        elif levels:
            # No level stands out in the model, so the commonest stands for the feature.
            found[name] = replace(max(levels, key=lambda each: each.cases), levels=tuple(levels))
    return found


def _of_rows(conditions: tuple[Claim, ...], met: Mask, rows: Dataset) -> Evidence:
    assert rows.outcomes is not None and rows.predictions is not None
    outcomes, count = rows.outcomes[met], int(met.sum())
    means: list[Any] = [[], [], []]
    if count >= FEWEST:
        means = [outcomes.mean(0), outcomes.std(0), rows.predictions[met].mean(0)]
    observed, spread, predicted = map(frozen, means)
    overall = frozen(rows.outcomes.mean(0))
    return Evidence(conditions, count, len(met), observed, spread, predicted, overall)


def _conditions(
    positions: Mapping[str, int],
    terms: Sequence[Term],
    schema: Schema,
    case: Case | None,
    codes: Array,
) -> tuple[tuple[Claim, ...], Mask]:
    conditions, met = [], np.ones(len(codes), dtype=bool)
    for term in terms:
        position = positions[term.node]
        feature = schema.features[position]
        unnamed = feature.identifier or (case is None and feature.levels and term.level is None)
        if feature.kind == "component" or unnamed:
            continue
        values = codes[:, position]
        if case is not None:
            code = float(case.codes[position])
        else:
            code = feature.mean if term.level is None else term.level
        if feature.kind == "category" or np.isnan(code):
            relation, meets = "is", np.isclose(values, code, 0, 0, equal_nan=True)
        else:
            # The rows are counted by the threshold as it is written.
            written = code_text(feature, code).replace(",", "").replace("−", "-")
            code = (code if case else round(code)) if feature.date else float(written)
            above = case is None or code >= feature.mean
            relation, meets = ("at_least", values >= code) if above else ("at_most", values <= code)
        conditions.append(Claim(term.node, feature.name, relation, code_text(feature, code)))
        met &= meets
    return tuple(conditions), met
