"""Cluster a layer's neurons by their activations (Eq. 1).

The squared distance between neurons i and j is ``G[i, i] + G[j, j] − 2·G[i, j]`` for the Gram
matrix G of the activations, so k-means never has to look at the rows again.
"""

from collections.abc import Callable

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask

_MOST_STEPS = 20


def cluster_neurons(gram: Array, count: int, rng: np.random.Generator) -> Indices:
    """Return each neuron's cluster."""
    if count >= len(gram):
        return np.arange(len(gram))
    if count == 1:
        return np.zeros(len(gram), dtype=np.intp)
    # Restarts matter for a few clusters. With many, each holds few neurons anyway.
    tries = _seeds(gram, count, max(1, 48 // count), rng)
    return canonical(_lloyd(gram, tries, count))


def cluster_apart(
    gram: Callable[[Indices], Array], count: int, inactive: Mask, rng: np.random.Generator
) -> Indices:
    """Cluster with the ``inactive`` neurons kept apart. ``gram`` gives that of some neurons."""
    parts = [part for part in map(np.flatnonzero, (~inactive, inactive)) if len(part)]
    labels, used = np.zeros(len(inactive), dtype=np.intp), 0
    for later, part in zip(reversed(range(len(parts))), parts, strict=True):
        own = min(count - used - later, len(part))
        if own == len(part):
            labels[part] = used + np.arange(own)
        else:
            labels[part] = used + (cluster_neurons(gram(part), own, rng) if own > 1 else 0)
        used += own
    return canonical(labels)


def membership(labels: Indices) -> Array:
    """Return the clusters × neurons matrix of ones and zeros."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(float)


def averaging(labels: Indices) -> Array:
    """Return the clusters × neurons matrix that takes the mean over each cluster."""
    members = membership(labels)
    return members / members.sum(1, keepdims=True)


def canonical(labels: Indices) -> Indices:
    """Number the clusters in the order of their first neurons."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def nearest(costs: Array) -> Indices:
    """Give each neuron its cheapest cluster in a clusters × neurons matrix, leaving none empty."""
    labels = costs.argmin(0)
    own = costs.min(0)
    for empty in np.flatnonzero(np.bincount(labels, minlength=len(costs)) == 0):
        movable = np.bincount(labels, minlength=len(costs))[labels] > 1
        labels[np.argmax(np.where(movable, own, -np.inf))] = empty
    return labels


def _seeds(gram: Array, count: int, tries: int, rng: np.random.Generator) -> Indices:
    """Greedy k-means++: of a few neurons drawn by distance, take the one that helps most.

    All tries run side by side, and each is a row of labels.
    """
    norms, each = np.diag(gram), np.arange(tries)
    distances = np.maximum(norms[:, None] + norms - 2 * gram, 0)
    chosen = [rng.integers(len(gram), size=tries)]
    closest = distances[chosen[0]]
    for draws in rng.random((count - 1, tries, 2 + int(np.log(count)), 1)):
        totals = closest.cumsum(1)[:, None]
        candidates = (totals >= draws * totals[..., -1:]).argmax(2)
        options = np.minimum(closest[:, None], distances[candidates])
        best = options.sum(2).argmin(1)
        chosen.append(candidates[each, best])
        closest = options[each, best]
    return _nearest_each(distances[np.transpose(chosen)])


def _lloyd(gram: Array, tries: Indices, count: int) -> Indices:
    """Move neurons to the nearest mean until none moves, and return the tightest try."""
    for _ in range(_MOST_STEPS):
        members = (tries[:, None] == np.arange(count)[:, None]).astype(float)
        sizes = members.sum(2, keepdims=True)
        means = members / sizes
        products = (means.reshape(-1, len(gram)) @ gram).reshape(means.shape)
        lengths = (products * means).sum(2, keepdims=True)
        labels, tries = tries, _nearest_each(np.diag(gram) - 2 * products + lengths)
        if np.array_equal(tries, labels):
            break
    return labels[(sizes * lengths).sum((1, 2)).argmax()]


def _nearest_each(costs: Array) -> Indices:
    labels = costs.argmin(1)
    filled = np.zeros(costs.shape[:2], dtype=bool)
    filled[np.arange(len(costs))[:, None], labels] = True
    for lacking in np.flatnonzero(~filled.all(1)):
        labels[lacking] = nearest(costs[lacking])
    return labels
