"""Make a local graph give the model's answer at the case itself."""

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network

TOLERANCE = 0.004


def pinned(network: MLP, model: Network, x: Array) -> MLP:
    """Shift the output biases until each probability at x is within the tolerance.

    Logits are matched only as far as the difference shows in the probabilities. To tell one chance
    in a thousand from one in a million would take a large shift, which would move the decision
    boundary for every other case.
    """
    head, ours, theirs = network.head, network.logits(x), model.logits(x)
    shift = theirs - ours
    if head.kind != "regression":
        wanted, trial = head(theirs), np.zeros_like(shift)
        goal, answer = _visible(network, theirs), head.decisions(wanted)
        # Where the model is unsure, the two should also round to the same per cent.
        unsure = abs(wanted - 0.5) < 0.45
        for _ in range(200):
            trial = trial + goal - _visible(network, ours + trial)
            outputs = head(ours + trial)
            close = abs(outputs - wanted).max() <= TOLERANCE and np.array_equal(
                np.round(outputs[unsure], 2), np.round(wanted[unsure], 2)
            )
            if close and np.array_equal(head.decisions(outputs), answer):
                shift = trial
                break
    biases = [*network.biases[:-1], network.biases[-1] + shift[0]]
    return MLP(network.weights, biases, network.functions, head)


def _visible(network: MLP, logits: Array) -> Array:
    """Return the logits, flattened where a probability is too small to see."""
    if network.head.kind == "softmax":
        return np.log(network.head(logits) + 0.02)
    return np.log(expit(logits) + 0.02) - np.log(expit(-logits) + 0.02)
