"""Hessian-aware pruning (Yu et al., WACV 2022), as the SpArX paper describes and uses it."""

import copy
from collections.abc import Sequence

import torch
from torch import nn


def sensitivities(
    model: nn.Sequential, X: torch.Tensor, y: torch.Tensor, probes: int = 200, seed: int = 0
) -> list[torch.Tensor]:
    """Score each hidden neuron by trace(H) / 2p · ‖w‖², over its p incoming weights and bias.

    H is that block of the loss's Hessian. Its trace is Hutchinson's estimate: the mean of vᵀHv over
    random signs v.
    """
    model = copy.deepcopy(model).requires_grad_(True)
    hidden = _dense(model)[:-1]
    parameters = [tensor for layer in hidden for tensor in (layer.weight, layer.bias)]
    loss = nn.functional.cross_entropy(model(X), y)
    slopes = torch.autograd.grad(loss, parameters, create_graph=True)
    generator, traces = (
        torch.Generator().manual_seed(seed),
        [torch.zeros(len(d.bias)) for d in hidden],
    )
    for _ in range(probes):
        signs = [torch.randint(2, p.shape, generator=generator) * 2.0 - 1 for p in parameters]
        bends = torch.autograd.grad(slopes, parameters, signs, retain_graph=True)
        products = [sign * bend for sign, bend in zip(signs, bends, strict=True)]
        for trace, weights, bias in zip(traces, products[::2], products[1::2], strict=True):
            trace += (weights.sum(1) + bias) / probes
    return [
        (trace / (2 * (d.in_features + 1)) * (d.weight.square().sum(1) + d.bias.square())).detach()
        for trace, d in zip(traces, hidden, strict=True)
    ]


def pruned(model: nn.Sequential, scores: Sequence[torch.Tensor], ratio: float) -> nn.Sequential:
    """Return a copy in which this share of each layer's neurons, the lowest scored, is silent."""
    model = copy.deepcopy(model).requires_grad_(False)
    for layer, score in zip(_dense(model), scores, strict=False):
        lowest = score.argsort()[: round(ratio * len(score))]
        layer.weight[lowest], layer.bias[lowest] = 0, 0
    return model


def fine_tuned(
    model: nn.Sequential, X: torch.Tensor, y: torch.Tensor, steps: int = 200
) -> nn.Sequential:
    """Return a copy that is trained further. A ReLU at zero has no slope, so it stays pruned."""
    model = copy.deepcopy(model).requires_grad_(True)
    adam = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(steps):
        adam.zero_grad()
        nn.functional.cross_entropy(model(X), y).backward()
        adam.step()
    return model.requires_grad_(False)


def _dense(model: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in model if isinstance(layer, nn.Linear)]
