"""Read a torch module from its real forward pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, SparxError, cause
from sparx_widgets.neurons.readers.base import ReadNetwork
from sparx_widgets.neurons.readers.keras_reader import packed
from sparx_widgets.neurons.readers.stages import assemble
from sparx_widgets.neurons.readers.torch_outputs import scores_of
from sparx_widgets.neurons.readers.torch_trace import BATCH, evaluating, trace


def read_torch(
    module: torch.nn.Module,
    finish: Callable[[torch.Tensor], Any] | None,
    rows: Array,
    shape: tuple[int, ...],
    head: str,
) -> ReadNetwork:
    """Read ``module`` on encoded ``rows``, each of which the user gave in this ``shape``.

    ``finish`` is a skorch net's ``predict_nonlinearity``.
    """
    like, last = first_weight(module), finish or (lambda scores: scores)

    @torch.inference_mode(False)
    def batch(values: Array, shape: tuple[int, ...]) -> torch.Tensor:
        return torch.tensor(values, dtype=like.dtype, device=like.device).reshape(-1, *shape)

    def forward(batch: torch.Tensor) -> torch.Tensor:
        with torch._C._DisableAutocast():
            return scores_of(module(packed(module, batch)), module, head)

    failure: Exception | None = None
    probes, shapes = rows[np.arange(BATCH) % len(rows)], [(rows.shape[1],), shape, (1, *shape)]
    for shape in dict.fromkeys(shapes):
        try:
            with evaluating(module):
                forward(batch(probes, shape))
            break
        except SparxError:
            raise
        except Exception as error:
            failure = failure or error
    else:
        raise _cannot_run(module, rows.shape[1], failure) from failure

    def run(values: Array) -> Array:
        with evaluating(module):
            output = last(forward(batch(values, shape)))
        return output.detach().cpu().double().numpy().reshape(len(values), -1)

    seen = trace(module, forward, last, batch(probes, shape))
    return ReadNetwork(
        *assemble(seen.stages, rows.shape[1]),
        run,
        seen.epsilon,
        branches=seen.branches,
        input_shape=shape,
        output_shape=seen.output_shape,
    )


def first_weight(module: torch.nn.Module, *, checked: bool = True) -> torch.Tensor:
    """Return a tensor of the type and device that the module computes in.

    Unless ``checked``, the weights are not searched for NaN, which takes as long as a pass.
    """
    tensors = [*module.named_parameters(), *module.named_buffers()]
    if isinstance(module, torch.jit.ScriptModule) and not tensors:
        # Freezing turns the weights into constants of the code.
        constants = module.code_with_constants[1].const_mapping.items()
        tensors = [(name, t) for name, t in constants if isinstance(t, torch.Tensor) and t.ndim]
    for name, tensor in tensors:
        if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta:
            raise ModelError(f"The weights {name!r} have no values yet. Train or load the model.")
        if checked and not tensor.sum().isfinite() and not tensor.isfinite().all():
            raise ModelError(
                f"The weights {name!r} hold NaN or infinity. Train the model again, with a lower "
                "learning rate or scaled inputs."
            )
    return next((tensor for _, tensor in tensors if tensor.is_floating_point()), torch.zeros(0))


def _cannot_run(module: torch.nn.Module, inputs: int, failure: Exception | None) -> SparxError:
    for name, part in module.named_modules():
        if isinstance(part, torch.nn.Embedding | torch.nn.modules.conv._ConvNd | torch.nn.RNNBase):
            return ModelError(f"Cannot explain layer {name!r} ({type(part).__name__}).")
    name, why = type(module).__name__, cause(failure or Exception())
    return ModelError(f"{name} does not take one batch of rows of {inputs} floats ({why}).")
