"""Divide the change between two rows among the first layer's neurons, with nothing left over.

This is the rescale rule of DeepLIFT (Shrikumar, Greenside and Kundaje, 2017). It is backpropagation
in which each activation function's derivative is replaced by the slope of its secant between the
two rows. Arrays here are walks × rows × units.
"""

from typing import TYPE_CHECKING

import numpy as np

from sparx_widgets.arrays import Array

if TYPE_CHECKING:
    from sparx_widgets.neurons.mlp import MLP


def layer_sums(network: "MLP", rows: Array) -> list[Array]:
    """Return each layer's sums before its activation function. The last are the logits."""
    weights, biases = network.parameters(rows.dtype)
    first = rows.reshape(-1, rows.shape[-1]) @ weights[0]
    first += biases[0]
    return later_sums(network, first.reshape(*rows.shape[:-1], -1))


def later_sums(network: "MLP", first: Array) -> list[Array]:
    """Return each layer's sums, given those of the first layer."""
    (weights, biases), sums = network.parameters(first.dtype), [first]
    for function, matrix, bias in zip(network.functions, weights[1:], biases[1:], strict=True):
        flat = sums[-1].reshape(-1, len(matrix))
        total = function.write(flat, np.empty_like(flat)) @ matrix
        total += bias
        sums.append(total.reshape(*first.shape[:-1], -1))
    return sums


def multipliers(network: "MLP", sums: list[Array], target: int) -> tuple[Array, Array]:
    """Return each step's slope of the score by each first sum, and of the output by the score."""
    kind = sums[0].dtype
    slopes, output_slopes = network.head.slopes(sums[-1].astype(float), target)
    slopes, weights = slopes.astype(kind), network.parameters(kind)[0]
    for layer in reversed(range(len(network.functions))):
        back = slopes.reshape(-1, slopes.shape[-1]) @ weights[layer + 1].T
        slopes = back.reshape(*slopes.shape[:2], -1) * network.functions[layer].secant(sums[layer])
    return slopes, output_slopes
