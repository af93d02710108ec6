"""Cluster a layer's neurons by their activations (Eq. 1).

The squared distance between neurons i and j is ``G[i, i] + G[j, j] − 2·G[i, j]`` for the Gram
matrix G of the activations, so k-means never has to look at the rows again.
"""

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask

_MOST_STEPS = 50


def cluster_neurons(
    gram: Array, count: int, rng: np.random.Generator, inactive: Mask | None = None
) -> Indices:
    """Return each neuron's cluster. Neurons that are ``inactive`` at x are kept apart."""
    size = len(gram)
    if count >= size:
        return np.arange(size)
    if count == 1:
        return np.zeros(size, dtype=np.intp)
    if inactive is None or inactive.all() or not inactive.any():
        # Restarts matter for a few clusters. With many, each holds few neurons anyway.
        tries = [_lloyd(gram, _seeds(gram, count, rng)) for _ in range(max(1, 48 // count))]
        return canonical(min(tries, key=lambda labels: scatter(gram, labels)))
    for_active = min(count - 1, int((~inactive).sum()))
    labels = np.empty(size, dtype=np.intp)
    labels[~inactive] = cluster_neurons(gram[np.ix_(~inactive, ~inactive)], for_active, rng)
    rest = cluster_neurons(gram[np.ix_(inactive, inactive)], count - for_active, rng)
    labels[inactive] = for_active + rest
    return canonical(labels)


def membership(labels: Indices) -> Array:
    """Return the clusters × neurons matrix of ones and zeros."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(float)


def averaging(labels: Indices) -> Array:
    """Return the clusters × neurons matrix that takes the mean over each cluster."""
    members = membership(labels)
    return members / members.sum(1, keepdims=True)


def scatter(gram: Array, labels: Indices) -> float:
    """Return the summed squared distances of the neurons from their cluster's mean."""
    return float(np.trace(gram) - np.sum(averaging(labels) @ gram * membership(labels)))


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


def _seeds(gram: Array, count: int, rng: np.random.Generator) -> Indices:
    """Greedy k-means++: of a few neurons drawn by distance, take the one that helps most."""
    norms = np.diag(gram)
    distances = np.maximum(norms[:, None] + norms - 2 * gram, 0)
    chosen = [int(rng.integers(len(gram)))]
    closest = distances[chosen[0]]
    for draws in rng.random((count - 1, 2 + int(np.log(count)))):
        totals = np.cumsum(closest)
        candidates = np.searchsorted(totals, draws * totals[-1])
        options = np.minimum(closest, distances[candidates])
        best = options.sum(1).argmin()
        chosen.append(int(candidates[best]))
        closest = options[best]
    return nearest(distances[chosen])


def _lloyd(gram: Array, labels: Indices) -> Indices:
    for _ in range(_MOST_STEPS):
        means = averaging(labels)
        products = means @ gram
        moved = nearest(np.diag(gram) - 2 * products + (products * means).sum(1)[:, None])
        if np.array_equal(moved, labels):
            break
        labels = moved
    return labels
