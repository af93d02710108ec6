"""The nQBAF of an MLP under the LRP-based semantics (Definitions 6 and 7, Algorithm 1)."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import frozen
from sparx_widgets.methods.lrp.propagation import Propagation
from sparx_widgets.qaf.nqbaf import NQBAF

_EDGES = 20_000_000


def derive_nqbaf(propagation: Propagation, names: Sequence[str]) -> NQBAF:
    """Make an argument of every edge, and a group of every neuron's outgoing edges.

    ``names`` has a name for each neuron, layer by layer. Argument 0 is the output, which Algorithm
    1 leaves out. Each argument that belongs to an input also gets an imaginary argument, which
    passes its strength on to that input.
    """
    count = sum(split.weights.size for split in propagation.rules)
    limits.within(count, _EDGES, "edges", "Use the relevance arrays, which need no framework.")
    firsts = np.cumsum([0, *map(len, propagation.relevance)])
    strengths = [propagation.relevance[-1]]
    owners = [firsts[-2:-1]]
    targets = [np.array([-1])]
    for layer in reversed(range(len(propagation.rules))):
        edges = propagation.edges(layer)
        rows, columns = np.indices(edges.shape).reshape(2, -1)
        strengths.append(edges.ravel())
        owners.append(firsts[layer] + columns)
        targets.append(firsts[layer + 1] + rows)
    strength = np.concatenate([*strengths, strengths[-1]])
    owner = np.concatenate([*owners, np.full(len(owners[-1]), -1)])
    target = np.concatenate([*targets, owners[-1]])

    # Only a set that something attacks or supports counts as a group.
    related = np.flatnonzero((target >= 0) & (strength != 0))
    neurons = np.unique(target[related])
    number = np.full(firsts[-1] + 1, -1)
    number[neurons] = np.arange(len(neurons))
    group_of, pairs = number[owner], np.column_stack([related, number[target[related]]])
    return NQBAF(
        strengths=frozen(strength),
        base_scores=frozen(np.zeros(len(strength))),
        group_of=frozen(group_of, np.intp),
        groups=tuple(names[neuron] for neuron in neurons),
        group_strengths=frozen(np.bincount(group_of + 1, strength, len(neurons) + 1)[1:]),
        attacks=frozen(pairs[strength[related] < 0], np.intp),
        supports=frozen(pairs[strength[related] > 0], np.intp),
    )
