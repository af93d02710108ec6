"""Relevance propagation through the head of an image classifier."""

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.methods.lrp.propagation import stabiliser
from sparx_widgets.neurons.readers.vision import SplitClassifier, run_head


@torch.inference_mode(False)
def head_relevance(classifier: SplitClassifier, target: int, rule: str) -> Array:
    """Return the relevance of each unit of the activation to the target's logit.

    A linear step hands relevance back in proportion to each input's contribution, which is the
    input times the step's gradient. So average pooling spreads relevance over its inputs, and max
    pooling gives all of it to the largest. The shift of a BatchNorm keeps its own share.

    Relevance is kept in float64. Products with the weights use the weights' own type, so that the
    weights are not copied.
    """
    trail, values = [], classifier.activations
    with torch.enable_grad():
        for step in classifier.head:
            inputs = values.detach().clone().requires_grad_()
            values = step.function(inputs)
            trail.append((step, inputs, values))
    relevance = np.zeros(tuple(values.shape))
    relevance[0, target] = float(classifier.logits[target])
    for step, inputs, outputs in reversed(trail):
        if step.kind in ("reshape", "unit"):
            relevance = relevance.reshape(tuple(inputs.shape))
            continue
        sums = _numpy(outputs)
        rates = relevance / (sums + stabiliser(sums))
        scale = abs(rates).max() or 1.0
        (slopes,) = torch.autograd.grad(outputs, inputs, torch.tensor(rates / scale).to(outputs))
        relevance = _numpy(inputs) * _numpy(slopes) * scale
        if step.kind == "dense" and rule == "paper":
            offsets = stabiliser(sums) + (0 if step.bias is None else _numpy(step.bias))
            relevance += (offsets * rates).sum() / relevance.size
    return relevance[0]


def removal_effects(classifier: SplitClassifier, target: int, shares: Array) -> Array:
    """Return how far the logit falls when each of these shares of the activation is removed."""
    kept = torch.from_numpy(
        1 - np.concatenate([np.zeros_like(shares[:1]), shares], dtype="float32")
    )
    logits = _numpy(
        run_head(classifier.head, classifier.activations * kept.to(classifier.activations))
    )
    resolution = torch.finfo(classifier.logits.dtype).eps ** 0.5
    if abs(logits[0] - _numpy(classifier.logits)).max() > resolution * (1 + abs(logits[0]).max()):
        raise ModelError(
            "The model's weights have changed since it saw the image. Explain it again."
        )
    return logits[0, target] - logits[1:, target]


def activation_array(classifier: SplitClassifier) -> Array:
    """Return the activation as channels × height × width."""
    return _numpy(classifier.activations[0])


def _numpy(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().double().numpy()
