"""Divide the change between two rows among the first layer's neurons, with nothing left over.

This is the rescale rule of DeepLIFT (Shrikumar, Greenside and Kundaje, 2017): gradients in which
each function's slope is that of its secant. Arrays here are walks × rows × units.
"""

import numpy as np
from scipy.special import exprel

from sparx_widgets.arrays import Array
from sparx_widgets.network.activations import LOGISTIC, Activation
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.mlp import MLP


def layer_sums(network: MLP, rows: Array) -> list[Array]:
    """Return each layer's sums before its activation function. The last are the logits."""
    weights, biases = network.parameters(rows.dtype)
    first = rows.reshape(-1, rows.shape[-1]) @ weights[0]
    first += biases[0]
    return later_sums(network, first.reshape(*rows.shape[:-1], -1))


def later_sums(network: MLP, first: Array) -> list[Array]:
    """Return the same, given the first layer's."""
    (weights, biases), sums = network.parameters(first.dtype), [first]
    for function, matrix, bias in zip(network.functions, weights[1:], biases[1:], strict=True):
        flat = sums[-1].reshape(-1, len(matrix))
        total = function.write(flat, np.empty_like(flat)) @ matrix
        total += bias
        sums.append(total.reshape(*first.shape[:-1], -1))
    return sums


def scales(network: BaseNetwork, logits: Array, target: int) -> Array:
    """Return the target's output, and its score: the log-odds, or a regression's raw value."""
    logits = logits.astype(float)
    if network.head.kind == "binary":
        score = network.head.link(logits[..., 0]) * (1 if target else -1)
    elif network.head.kind == "softmax":
        score = logits[..., target] - _log_sum(np.delete(logits, target, axis=-1))
    else:
        score = logits[..., target]
    return np.stack([_squash(network, target)(score), score])


def head_slopes(network: BaseNetwork, logits: Array, target: int) -> tuple[Array, Array]:
    """Return each step's slopes: of the score by each logit, and of the output by the score."""
    slopes = np.zeros_like(logits[:, 1:])
    if network.head.kind == "binary":
        slopes += _secant(network.head.link, logits) * (1 if target else -1)
    else:
        if network.head.kind == "softmax":
            # The change of a log-sum-exp divides exactly by the logarithmic means of its terms.
            others = np.delete(logits, target, axis=-1)
            shares = np.exp(_log_mean(others) - _log_mean(_log_sum(others))[..., None])
            slopes -= np.insert(shares, target, 0, axis=-1)
        slopes[..., target] = 1
    return slopes, _secant(_squash(network, target), scales(network, logits, target)[1])


def multipliers(network: MLP, sums: list[Array], target: int) -> tuple[Array, Array]:
    """Return each step's slopes: of the score by each first sum, and of the output by the score."""
    (slopes, squash), kind = head_slopes(network, sums[-1].astype(float), target), sums[0].dtype
    slopes, weights = slopes.astype(kind), network.parameters(kind)[0]
    for layer in reversed(range(len(network.functions))):
        back = slopes.reshape(-1, slopes.shape[-1]) @ weights[layer + 1].T
        slopes = back.reshape(*slopes.shape[:2], -1) * _secant(
            network.functions[layer], sums[layer]
        )
    return slopes, squash


def _squash(network: BaseNetwork, target: int) -> Activation:
    if network.head.kind != "regression":
        return LOGISTIC
    link = network.head.link
    return Activation(link.name, link.parameter[target] if link.parameter.ndim else link.parameter)


def _secant(function: Activation, sums: Array) -> Array:
    if function.name == "relu":
        # The share of the step that lies above zero, which takes a third of the time to find.
        sizes, above = abs(sums), function.write(sums, np.empty_like(sums))
        spans = sizes[:, 1:] + sizes[:, :-1] + np.finfo(sums.dtype).tiny
        return np.divide(above[:, 1:] + above[:, :-1], spans, out=spans)
    run = np.diff(sums, axis=1)
    far = abs(run) > np.finfo(sums.dtype).eps ** 0.5
    slope = function.slope(sums[:, 1:]).astype(sums.dtype, copy=False)
    return np.divide(np.diff(function(sums), axis=1), run, out=slope, where=far)


def _log_sum(logits: Array) -> Array:
    # numpy is several times faster along a long axis than across a short one.
    logits = np.ascontiguousarray(np.moveaxis(logits, -1, 0))
    top = logits.max(0)
    return top + np.log(np.exp(logits - top).sum(0))


def _log_mean(logs: Array) -> Array:
    """Return the logarithm of (u − v) / (ln u − ln v) for each two rows, given ln u and ln v."""
    before, after = logs[:, :-1], logs[:, 1:]
    return np.maximum(before, after) + np.log(exprel(-abs(after - before)))
