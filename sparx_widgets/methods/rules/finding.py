"""Find a model's rules on mixed rows of the data, and confirm each on fresh ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.inputs.tabular.privacy import fewest_for_a_rule
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition, Rules
from sparx_widgets.methods.rules.bins import bins_of
from sparx_widgets.methods.rules.corners import turned
from sparx_widgets.methods.rules.curves import Curves
from sparx_widgets.methods.rules.edges import moved
from sparx_widgets.methods.rules.measuring import Scorer
from sparx_widgets.methods.rules.overrides import without_idle_conditions
from sparx_widgets.methods.rules.sample import Parts, Sample, Term
from sparx_widgets.methods.rules.search import LEAST_SHARE, STANDING_OUT, Search
from sparx_widgets.threads import one_thread

_SEARCHED, _FRESH = 4000, 1500
_COLUMNS, _SLOPES = 12, 60
"""How many of the leading columns are searched, and how many get at least a slope."""
_RARE = 0.02
_SURE = 4
"""How many standard errors a rule's weight must be from zero, on the fresh rows."""


def known_rules(snapshot: Snapshot, target: int) -> Rules | None:
    """Return the rules for an output, if that takes no search."""
    if (data := snapshot.data) is None or snapshot.schema.source != "data":
        return Rules(lack="no_data")
    found: Rules | None = data.known.get(("rules", snapshot.predictor, target))
    return found


@one_thread()
def rules_of(snapshot: Snapshot, target: int, seed: int) -> Rules:
    """Return the rules for an output. They are found once, and kept with the data."""
    if (rules := known_rules(snapshot, target)) is not None:
        return rules
    data = snapshot.data
    assert data is not None
    plain = snapshot.without_case()
    if fewest := fewest_for_a_rule(plain.schema.variables, data.codes):
        rules = _found(Scorer(plain, data, target, np.random.default_rng([seed, 3])), fewest)
    rules = replace(rules or Rules(lack="few_rows"), rows=len(data.codes))
    data.known["rules", snapshot.predictor, target] = rules
    return rules


def _found(scorer: Scorer, fewest: int) -> Rules:
    snapshot, data, ranked = scorer.snapshot, scorer.data, scorer.ranked(_COLUMNS)
    usable = [p for p in ranked if not snapshot.schema.features[p].identifier][:_COLUMNS]
    columns = [bins_of(snapshot, position, data.codes[:, position], fewest) for position in usable]
    sloped = list(dict.fromkeys([*usable, *ranked]))[:_SLOPES]
    first, fresh = scorer.samples(columns, sloped, _SEARCHED, _FRESH)
    if len(fresh.scores) < _FRESH / 5:
        return Rules(lack="refused")
    curves, kind = Curves(first.terms), snapshot.predictor.head.kind
    rules = _confirmed(scorer, curves, first, fresh, fewest)
    if kind == "softmax" and not rules.found:
        # A rule that raises a rival class can be slight in this one's score, and yet decide it.
        first, fresh = (replace(each, scores=each.log_odds) for each in (first, fresh))
        other = _confirmed(scorer, curves, first, fresh, fewest)
        rules = other if other.found else rules
    return replace(
        rules, rare=kind != "regression" and not _RARE < scorer.outputs.mean() < 1 - _RARE
    )


def _confirmed(scorer: Scorer, curves: Curves, first: Sample, fresh: Sample, fewest: int) -> Rules:
    """Return the rules in the scores of the ``first`` sample that hold on the ``fresh`` one."""
    snapshot = scorer.snapshot
    if (spread := first.scores.std()) <= 1e-9 * abs(centre := first.scores.mean()):
        return Rules(alone=1.0, explained=1.0)
    first, fresh = (
        replace(each, scores=(each.scores - centre) / spread) for each in (first, fresh)
    )
    terms = turned(Search(first, curves).terms(), first, curves)
    regression = snapshot.predictor.head.kind == "regression"
    terms = without_idle_conditions(
        terms, first, first.scores if regression else expit(first.log_odds)
    )
    if terms and not regression:
        terms = moved(terms, first, curves, spread)
    while True:
        fit = _fit(terms, curves, first, fresh)
        if not fit.holds.all():
            # Without the weakest, the others have more to stand out from, and are fitted again.
            terms.pop(int(np.where(fit.holds, np.inf, fit.shares).argmin()))
            continue
        rules = [
            [
                scorer.measured(_conditions(parts, first, snapshot), weights, share, fewest)
                for parts in term
            ]
            for term, weights, share in zip(terms, fit.weights, fit.uncertainties, strict=True)
        ]
        if all(map(all, rules)):
            break
        terms = [term for term, own in zip(terms, rules, strict=True) if all(own)]
    found = sorted(
        (rule for own in rules for rule in own if rule), key=lambda r: -abs(r.effect) * r.cases**0.5
    )
    return Rules(tuple(found), alone=fit.alone, explained=fit.explained)


def _conditions(parts: Parts, sample: Sample, snapshot: Snapshot) -> tuple[Condition, ...]:
    conditions = (sample.columns[part.column].condition(part.bins, snapshot) for part in parts)
    return tuple(sorted(conditions, key=lambda condition: condition.position))


class _Fit(NamedTuple):
    """The terms on the fresh rows. Shares are of the variance of the scores."""

    weights: Array
    """Terms × logits."""
    uncertainties: Array
    shares: Array
    holds: Mask
    alone: float
    explained: float


def _fit(terms: Sequence[Term], curves: Curves, first: Sample, fresh: Sample) -> _Fit:
    """Fit the terms' weights on the fresh rows, with the curves from the first ones taken off."""
    # In single precision, a large mean would blur the logits.
    centre, count = first.logits.mean(0), len(terms)
    before, now = (
        np.column_stack([s.scores, s.indicators(terms), s.logits - centre]) for s in (first, fresh)
    )
    left = now - fresh.terms @ curves.coefficients(before).astype(np.float32)
    scores, own, logits = left[:, 0], left[:, 1 : count + 1], left[:, count + 1 :]
    inverse = np.linalg.pinv(own.T @ own)
    weights = inverse @ (own.T @ scores)
    residual, total = scores - own @ weights, max(fresh.scores.var() * len(scores), 1e-300)
    errors = np.sqrt(((own * residual[:, None] @ inverse) ** 2).sum(0))
    shares = weights**2 / np.maximum(np.diag(inverse), 1e-300) / total
    alone, explained = (max(0.0, 1 - float(each @ each / total)) for each in (scores, residual))
    least = max(0.7 * LEAST_SHARE, STANDING_OUT * (1 - explained))
    holds = (abs(weights) > _SURE * errors) & (shares > least)
    return _Fit(
        inverse @ (own.T @ logits),
        1.96 * errors / np.maximum(abs(weights), 1e-300),
        shares,
        holds,
        alone,
        explained,
    )
