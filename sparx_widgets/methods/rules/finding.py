"""Find a model's rules on mixed rows of the data, and confirm each on fresh ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.privacy import fewest_for_a_rule
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition, Rule, Rules
from sparx_widgets.methods.rules.bins import bins_of
from sparx_widgets.methods.rules.measuring import Scorer
from sparx_widgets.methods.rules.sample import BinConditions, Curves, MixedSample, RuleTerm
from sparx_widgets.methods.rules.search import Search, least_share
from sparx_widgets.methods.rules.squeeze import left_by_a_sum, left_by_sums
from sparx_widgets.methods.rules.statement import moved, turned, without_idle_conditions
from sparx_widgets.threads import one_thread

_SEARCHED = 3200
"""On how many mixed rows rules are searched for."""
_FRESH = 1200
"""On how many others they are confirmed."""
_COLUMNS = 12
"""How many of the leading columns are searched."""
_SLOPES = 60
"""How many get at least a slope."""
_RARE = 0.02
_SURE = 4
"""How many standard errors a rule's weight must be from zero, on the fresh rows."""
_SECOND_LOOK = 0.9
"""A rule that the search found may have this much less of its share on the fresh rows."""
_SQUEEZED = 0.05
"""A model is a squeezed sum if that leaves under this share of its variance, and far less than
curves and rules do."""
_FAR_LESS = 0.3
_EXACT = 0.005
"""Where curves and rules leave under this share, nothing describes the model better."""
_ASTRAY = 0.25
"""A model adds up if curves miss 99 in 100 of its outputs by under this share of their spread."""


def known_rules(snapshot: Snapshot, target: int) -> Rules | None:
    """Return the rules for an output, if that takes no search."""
    if (data := snapshot.data) is None or snapshot.schema.source != "data":
        return Rules(lack="no_data")
    return data.cache.rules.get((snapshot.predictor, target))


@one_thread()
def rules_of(snapshot: Snapshot, target: int) -> Rules:
    """Return the rules for an output. They are found once, and kept with the data.

    The search takes no seed, so that an id such as R1 always stands for the same rule.
    """
    if (rules := known_rules(snapshot, target)) is not None:
        return rules
    data = snapshot.data
    assert data is not None
    plain = snapshot.without_case()
    if fewest := fewest_for_a_rule(plain.schema.variables, data.codes):
        rules = _found(Scorer(plain, data, target, np.random.default_rng(0)), fewest)
    rules = replace(rules or Rules(lack="few_rows"), rows=len(data.codes))
    data.cache.rules[snapshot.predictor, target] = rules
    return rules


def _found(scorer: Scorer, fewest: int) -> Rules:
    snapshot, data, ranked = scorer.snapshot, scorer.data, scorer.ranked(_COLUMNS)
    usable = [p for p in ranked if not snapshot.schema.features[p].identifier][:_COLUMNS]
    columns = [bins_of(snapshot, position, data.codes[:, position], fewest) for position in usable]
    sloped = list(dict.fromkeys([*usable, *ranked]))[:_SLOPES]
    first, fresh = scorer.samples(columns, sloped, _SEARCHED, _FRESH)
    if len(fresh.scores) < _FRESH / 5:
        return Rules(lack="refused")
    rare = snapshot.predictor.head.kind != "regression"
    rare = rare and not _RARE < scorer.outputs.mean() < 1 - _RARE
    if (spread := first.scores.std()) <= 1e-9 * abs(centre := first.scores.mean()):
        return Rules(additive=True, explained=1.0, rare=rare)
    first, fresh = (
        replace(each, scores=(each.scores - centre) / spread) for each in (first, fresh)
    )
    curves = Curves(first.terms)
    found, fit = _confirmed(
        scorer, _terms(scorer, curves, first, spread), curves, first, fresh, fewest
    )
    additive = not found and scorer.astray(fresh.logits, fit.residuals) < _ASTRAY
    # A network's logits are its own, so there the question only matters if it undoes a rule.
    doubted = found or (not additive and snapshot.predictor.neurons is None)
    if doubted and fit.left_off_edges > _EXACT:
        aim = min(_SQUEEZED, _FAR_LESS * fit.left_off_edges)
        if (left := _left_if_squeezed(scorer, first, aim)) < aim:
            return Rules(additive=True, explained=1 - left, rare=rare)
    found = sorted(scorer.with_effects(found), key=lambda rule: -abs(rule.effect) * rule.cases**0.5)
    return Rules(tuple(found), additive=additive, explained=fit.explained, rare=rare)


def _left_if_squeezed(scorer: Scorer, sample: MixedSample, aim: float) -> float:
    predictor = scorer.snapshot.predictor
    # Without neurons, the logits come from probabilities, which end at 0 and 1.
    if predictor.head.kind == "softmax" and predictor.neurons is None:
        return left_by_sums(sample, predictor.head(sample.logits))
    return left_by_a_sum(sample, aim)


def _terms(scorer: Scorer, curves: Curves, sample: MixedSample, spread: float) -> list[RuleTerm]:
    """Search the sample, whose scores are in units of ``spread``, and word what is found."""
    terms = turned(Search(sample, curves).terms(), sample, curves)
    if scorer.snapshot.predictor.head.kind == "regression":
        return without_idle_conditions(terms, sample, sample.scores)
    terms = without_idle_conditions(terms, sample, expit(sample.log_odds))
    return moved(terms, sample, curves, spread) if terms else terms


def _confirmed(
    scorer: Scorer,
    terms: list[RuleTerm],
    curves: Curves,
    first: MixedSample,
    fresh: MixedSample,
    fewest: int,
) -> tuple[list[Rule], "_Confirmation"]:
    """Return the rules that hold on the ``fresh`` sample, and on the rows that meet them."""
    while True:
        fit = _fit(terms, curves, first, fresh)
        if not fit.holds.all():
            # Without the weakest, the others have more to stand out from, and are fitted again.
            terms.pop(int(np.where(fit.holds, np.inf, fit.shares).argmin()))
            continue
        rules = [
            [
                scorer.confirmed(_conditions(parts, first, scorer), weights, share, fewest)
                for parts in term
            ]
            for term, weights, share in zip(terms, fit.weights, fit.uncertainties, strict=True)
        ]
        if all(map(all, rules)):
            return [rule for own in rules for rule in own if rule], fit
        terms = [term for term, own in zip(terms, rules, strict=True) if all(own)]


def _conditions(parts: BinConditions, sample: MixedSample, scorer: Scorer) -> tuple[Condition, ...]:
    found = (sample.columns[part.column].condition(part.bins, scorer.snapshot) for part in parts)
    return scorer.settled(sorted(found, key=lambda each: each.position), sample.columns)


class _Confirmation(NamedTuple):
    """The terms on the fresh rows. Shares are of the variance of the scores."""

    weights: Array
    """Terms × logits."""
    uncertainties: Array
    shares: Array
    holds: Mask
    explained: float
    left_off_edges: float
    """The share that is left away from the rules' edges, which the bins place only roughly."""
    residuals: Array
    """Mixes × logits: what the curves alone leave."""


def _fit(
    terms: Sequence[RuleTerm], curves: Curves, first: MixedSample, fresh: MixedSample
) -> _Confirmation:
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
    explained = max(0.0, 1 - float(residual @ residual / total))
    holds = (abs(weights) > _SURE * errors) & (shares > _SECOND_LOOK * least_share(1 - explained))
    off_edges = ~fresh.near_edges([part for term in terms for part in term[0]])
    return _Confirmation(
        inverse @ (own.T @ logits),
        1.96 * errors / np.maximum(abs(weights), 1e-300),
        shares,
        holds,
        explained,
        float(np.mean(residual[off_edges] ** 2) * len(scores) / total),
        logits,
    )
