"""How much of each reason passes through each rule.

A rule is a function of the row, so walks from the reference to the case give its Shapley values.
A step that switches the rule on or off moves the logits by its weights. That is turned into
the output's units by the slope of the output over that same step of the model.
"""

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.methods.reasons.rules import RuleFlows, Rules, each_met
from sparx_widgets.methods.reasons.shapley import Estimate
from sparx_widgets.methods.rules.mixes import Mixes

_WALKS = 8192
"""How many walks tell where a rule switches."""
_STEPS = 256
"""At how many such steps the model is run."""


def rule_flows(
    mixes: Mixes, target: int, rules: Rules, estimate: Estimate, rng: np.random.Generator
) -> RuleFlows:
    """Return the flows of one case. For several, it is the mean times the sign of each effect."""
    mixer = mixes.mixer
    features, players = mixer.reference.encoder.codebook.features, mixer.players
    signs = (
        np.ones_like(estimate.values[0]) if len(mixer.codes) == 1 else np.sign(estimate.values[0])
    )
    which, starts = (_evenly(shares, rng) for shares in (estimate.shares, mixer.reference.shares))
    ends = np.array([starts, mixes.first_case + estimate.cases[which]])
    values, errors = np.zeros((len(players), len(rules.found))), []
    for index, rule in enumerate(rules.found):
        ours = each_met(rule.conditions, features, mixer.codes[estimate.cases])[which]
        theirs = each_met(rule.conditions, features, mixer.reference.codes)[starts]
        own, times = [players.index(c.position) for c in rule.conditions], rng.random(ours.shape)
        variance = 0.0
        for part, player in enumerate(own):
            others = np.delete(np.where(times < times[:, [part]], ours, theirs), part, 1).all(1)
            switches = others * (ours[:, part] - theirs[:, part].astype(int)) * signs[which, player]
            if len(steps := np.flatnonzero(switches)):
                share, steps = len(steps) / _WALKS, rng.choice(steps, _STEPS)
                slopes = _slopes(mixes, target, ends[:, steps], own, times[steps], part, rng)
                moves = switches[steps] * (slopes @ rule.weights)
                moves = moves[np.isfinite(moves)]
                if len(moves):
                    values[player, index] = share * moves.mean()
                    variance += share**2 * moves.var() / len(moves)
                    variance += share * (1 - share) * moves.mean() ** 2 / _WALKS
        of_weight = values[:, index].sum() * rule.uncertainty
        errors.append(np.hypot(1.96 * np.sqrt(variance), of_weight))
    return RuleFlows(rules, frozen(values), frozen(errors))


def _evenly(shares: Array, rng: np.random.Generator) -> Indices:
    """Draw a row for each walk, each as nearly as often as its share says, in random order."""
    places = (np.arange(_WALKS) + rng.random()) / _WALKS
    return rng.permutation(np.searchsorted(np.cumsum(shares)[:-1], places))


def _slopes(
    mixes: Mixes,
    target: int,
    ends: Indices,
    own: list[int],
    times: Array,
    part: int,
    rng: np.random.Generator,
) -> Array:
    """Return walks × logits: the slope of the output by each logit, over one step of each walk.

    ``ends`` has the first and the last row of each. The rule's players, ``own``, move at the given
    ``times``, and the step is that of the one at place ``part`` among them.
    """
    head = mixes.predictor.head
    if head.kind == "regression":
        return np.tile(np.arange(mixes.predictor.n_logits) == target, (len(times), 1)).astype(float)
    every = rng.random((len(times), len(mixes.mixer.players)))
    every[:, own] = times
    taken = np.stack([every < times[:, [part]], every <= times[:, [part]]], axis=1)
    sources = np.where(taken, ends[1, :, None, None], ends[0, :, None, None])
    logits = mixes.logits(sources.reshape(-1, every.shape[1])).reshape(len(times), 2, -1)
    with np.errstate(invalid="ignore"):
        of_score, of_output = head.slopes(logits, target)
    return of_score[:, 0] * of_output
