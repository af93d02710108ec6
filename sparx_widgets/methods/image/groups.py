"""Group the units of a convolutional activation: by filter as DAX does, or by NMF (section 5)."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.threads import quiet

_SAME_REGION = 0.7


@dataclass(frozen=True, eq=False)
class Group:
    """One argument about an image.

    Attributes
    ----------
    number : int
        The filter's index, or the factor's number from 1.
    strength : float
        Its relevance to the class's logit. Below zero it attacks.
    effect : float
        How far the logit truly falls when the group is removed from the activation.
    mask : array
        Where it is active, on the activation's grid, from 0 to 1.
    direction : array
        Its weight on each channel.
    icon : str
        Its feature visualisation as a data URI, if that was asked for.
    """

    number: int
    strength: float
    effect: float
    mask: Array
    direction: Array
    icon: str = ""


@dataclass(frozen=True, eq=False)
class Factors:
    """Groups as outer products of a direction over channels and a map over positions."""

    numbers: list[int]
    directions: Array
    maps: Array
    shares: Array
    """For each group, its share of each unit."""
    error: float | None = None
    """The relative error of the factors' sum as a reconstruction of the activation."""


def strongest_filters(activations: Array, relevance: Array, count: int) -> Factors:
    """Return the filters whose summed relevance is largest in magnitude."""
    chosen = np.argsort(-abs(relevance.sum((1, 2))), kind="stable")[:count]
    directions = (chosen[:, None] == np.arange(len(activations))).astype(float)
    shares = np.broadcast_to(directions[:, :, None, None], (len(chosen), *activations.shape))
    return Factors(chosen.tolist(), directions, abs(activations[chosen]), shares)


def factorise(activations: Array, count: int) -> Factors:
    """Factor the positions × channels matrix with NMF.

    Each unit is shared among the factors in proportion to what they add to its reconstruction. A
    unit that is not positive, or that no factor adds to, belongs to no group.
    """
    matrix = activations.reshape(len(activations), -1).T
    live = matrix.max(0) > 0
    count = max(1, min(count, len(matrix), int(live.sum())))
    places, directions = np.zeros((len(matrix), count)), np.zeros((count, matrix.shape[1]))
    if live.any():
        from sklearn.decomposition import NMF

        model = NMF(count, init="nndsvda", max_iter=60, tol=1e-3, random_state=0)
        with quiet():
            places = model.fit_transform(np.maximum(matrix[:, live], 0))
        directions[:, live] = model.components_
    maps = places.T.reshape(count, *activations.shape[1:])
    parts = directions[:, :, None, None] * maps[:, None]
    whole = parts.sum(0)
    shares = np.divide(
        parts, whole, out=np.zeros_like(parts), where=(whole > 0) & (activations > 0)
    )
    error = np.linalg.norm(activations - whole) / (np.linalg.norm(activations) or 1.0)
    return Factors(list(range(1, count + 1)), directions, maps, shares, float(error))


def conflicts(groups: tuple[Group, ...]) -> list[tuple[Group, Group]]:
    """Return the pairs of a supporter and an attacker that look at the same region."""
    floor = 0.05 * max((abs(group.strength) for group in groups), default=0.0)
    return [
        (one, other)
        for one in groups
        for other in groups
        if one.strength > floor and other.strength < -floor
        if np.vdot(one.mask, other.mask)
        > _SAME_REGION * np.linalg.norm(one.mask) * np.linalg.norm(other.mask)
    ]
