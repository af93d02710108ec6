"""The least change of weights that gives an argument a wanted strength.

The size of a change is its sum of squares. Once all other weights are fixed, the best change of
the argument's own weights is known in closed form. So only the others are searched for, and every
point of that search gives the wanted strength exactly.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logit, logsumexp, softmax

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.qaf.building import Built
from sparx_widgets.qaf.influences import SOFTMAX
from sparx_widgets.threads import one_thread

_SPREADS = (0, 0.3, 0.3, 1, 1, 1, 3, 3)
"""The search starts at each of these distances, since it cannot see past a silent argument."""


@one_thread()
def contested(framework: Built, values: Array, about: int, strength: float) -> Built:
    """Return the framework with the changed weights, or say why no weights give that strength."""
    from scipy.optimize import minimize

    name, influence = framework.ids[about], framework._influences[about]
    if abs(framework._forward(values)[1][about] - strength) <= 1e-12:
        return framework
    if about < len(framework.inputs):
        raise OptionError(f"{name!r} is an input, so no weight changes its strength. Change x.")
    group = next(own for _, own in framework._groups if about in own)
    rivals = group[group != about] if influence.name == SOFTMAX else group[:0]
    needed = influence.inverse(strength) if influence.name != SOFTMAX else logit(strength)
    if needed is None or not np.isfinite(needed):
        raise influence.refusal("strength", strength, name)
    sources, targets = framework._ends
    own = targets == about

    def state(others: Array) -> tuple[Built, Array, Array, float, float]:
        """Return what follows from the other changes, and what the argument's sum then lacks."""
        weights = framework._weights.copy()
        weights[~own] += others
        changed = replace(framework, _weights=weights)
        sums, strengths = changed._forward(values)
        gap = needed + (logsumexp(sums[rivals]) if len(rivals) else 0) - sums[about]
        return changed, sums, strengths, gap, float(np.square(strengths[sources[own]]).sum())

    def cost(others: Array) -> tuple[float, Array]:
        changed, sums, strengths, gap, room = state(others)
        room += 1e-12
        by_strengths, by_sums = np.zeros_like(sums), np.zeros_like(sums)
        by_strengths[sources[own]] = -2 * (gap / room) ** 2 * strengths[sources[own]]
        by_sums[about] = -2 * gap / room
        by_sums[rivals] = 2 * gap / room * softmax(sums[rivals]) if len(rivals) else 0
        by_sums = changed._backward(sums, by_strengths, by_sums)[1]
        slopes = 2 * others + (by_sums[targets] * strengths[sources])[~own]
        return float(others @ others + gap**2 / room), slopes

    rng, count = np.random.default_rng(0), int((~own).sum())
    best: Array = np.zeros(count)
    for spread in _SPREADS if count else ():
        with np.errstate(all="ignore"):
            found = minimize(
                cost,
                spread * rng.standard_normal(count),
                jac=True,
                method="L-BFGS-B",
                options={"ftol": 1e-13, "gtol": 1e-9},
            )
        # A later start must be clearly better, so that a weight without any part is left as it is.
        best = found.x if found.fun < cost(best)[0] * (1 - 1e-6) else best
    changed, _, strengths, gap, room = state(np.where(abs(best) < 1e-6, 0, best))
    if room < 1e-12:
        raise OptionError(
            f"No weights give {name!r} the strength {strength:g}: every argument that points to it "
            "has a strength of 0, whatever the weights are. Change x or a base score."
        )
    weights = changed._weights + own * gap / room * strengths[sources]
    return replace(framework, _weights=frozen(weights))
