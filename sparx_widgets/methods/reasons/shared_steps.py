"""Measure how far shared steps are from the true Shapley values, so that the error covers that.

A step that moves several players divides its change by the network's slopes, which is only nearly
right. So a few walks are run again with finer steps, and the gap between the two shows the bias.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.methods.reasons.walks import draw_walks
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.sampling import Sampler

ORDERS = 12
"""How many different orders of the players are walked in both ways."""
_FINER = 4
"""Into how many steps each shared one is cut."""
_SHARE = 0.1
"""The work of this check, as a share of the work on the reasons."""


def sharing_gaps(
    credit: Callable[[Walks], Array],
    mixer: Mixer,
    sampler: Sampler,
    cases: Indices,
    pairs: int,
    length: int,
    rng: np.random.Generator,
) -> Array:
    """Return scales × cases × players: how much more credit a step for each player would give.

    The reasons took so many ``pairs`` of walks of this ``length``. Each case gets one order.
    """
    players, size = len(mixer.players), max(1, int(_SHARE * pairs / (_FINER + 1) / len(cases)))
    starts = sampler.draw((len(cases), size), rng).ravel()
    steps = min(players, _FINER * length)
    fine = draw_walks(mixer, np.repeat(cases, size), starts, steps, rng, size)
    forwards = fine.steps[::2].astype(np.intp) * length // steps
    both = np.stack([forwards, length - 1 - forwards], axis=1).reshape(fine.steps.shape)
    gaps = credit(fine) - credit(replace(fine, steps=both, length=length))
    # The bias shrinks with the size of a step, so finer steps that are still shared keep some.
    gaps *= sampler.weights[starts, None] * (1 if steps == players else _FINER / (_FINER - 1))
    return gaps.reshape(2, len(cases), size, players).mean(2)


def sharing_error(gaps: Array, sizes: Array) -> Array:
    """Return a 95% half-width for each scale and player.

    ``gaps`` are from `sharing_gaps`, and ``sizes`` tell how large each player's credits are. One
    player's mean gap is mostly noise, so the bias of all is estimated together, and then divided.
    """
    count = gaps.shape[1]
    noise = gaps.var(1, ddof=1) / count
    # A bias that is below about half the standard error of this sum cannot be ruled out.
    floor = np.sqrt((noise**2).sum(1, keepdims=True) / 2)
    squares = np.maximum((gaps.mean(1) ** 2 - noise).sum(1, keepdims=True), floor)
    shares = (_as_shares((gaps**2).mean(1)) + _as_shares(sizes**2)) / 2
    return 1.96 * np.sqrt(squares * shares)


def _as_shares(values: Array) -> Array:
    return values / np.maximum(values.sum(1, keepdims=True), 1e-300)
