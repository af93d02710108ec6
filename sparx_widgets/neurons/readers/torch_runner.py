"""Run a torch module in batches, with a hook on one layer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import ModelError, SparxError, cause
from sparx_widgets.libraries import ContextMaker, library
from sparx_widgets.neurons.readers.base import Ending
from sparx_widgets.neurons.readers.torch_trace import evaluating, plain_attention
from sparx_widgets.neurons.traced import ToTexts, Weigh
from sparx_widgets.progress import tracked
from sparx_widgets.threads import framework_threads, quiet

Edit = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class HookPoint:
    """A tensor inside the forward pass: the input or the output of one call of a module."""

    module: str
    call: int
    """Which call of that module it is, counted from 0."""
    before: bool
    """Whether it is the module's input, rather than its output."""
    axes: tuple[int, int]
    """The axes of the rows and of the neurons. A neuron repeats along any other, as for tokens."""

    @property
    def name(self) -> str:
        """What ``layer=`` calls it."""
        return f"{self.module}:input" if self.before else self.module


def layers_of(module: Any) -> dict[str, torch.nn.Module]:
    """Return the parts that can take a hook, by name."""
    if "keras" in library(module):
        return {layer.name: layer for layer in module._flatten_layers(include_self=False)}
    parts = module.named_modules()
    return {n: part for n, part in parts if n and not isinstance(part, torch.jit.ScriptModule)}


def first_tensor(values: Any) -> torch.Tensor | None:
    """Return a module's output, or the first of its outputs or arguments, if that holds floats."""
    first = values[0] if type(values) in (tuple, list) and values else values
    return first if isinstance(first, torch.Tensor) and first.is_floating_point() else None


@contextmanager
def hooked(module: torch.nn.Module, edit: Edit, *, before: bool) -> Iterator[None]:
    """Pass the first tensor that a module is given, or gives, through a function."""

    def hook(_: Any, arguments: Any, output: Any = None) -> Any:
        values = arguments if before else output
        if (tensor := first_tensor(values)) is None:
            return None
        return edit(tensor) if tensor is values else type(values)([edit(tensor), *values[1:]])

    with (module.register_forward_pre_hook if before else module.register_forward_hook)(hook):
        yield


@dataclass(frozen=True, eq=False)
class TorchRunner:
    """A `Runner` for a torch module. Without a hook ``point``, it watches the outputs."""

    module: torch.nn.Module
    call: Callable[..., torch.Tensor]
    """Turns flat rows into the module's scores."""
    scope: ContextMaker = nullcontext
    ending: Ending = "linear"
    point: HookPoint | None = None
    batch: int = 256
    patches: ContextMaker = plain_attention
    """Temporary changes that allow batches and hooks. The user's own call runs without them."""

    @property
    def layer(self) -> str:
        """The name of the layer that is watched."""
        return self.point.name if self.point else "output"

    def at(self, point: HookPoint | None) -> "TorchRunner":
        """Return the runner that watches another layer."""
        return replace(self, point=point)

    def for_texts(self, to_texts: ToTexts, growth: float) -> "TorchRunner":
        """Return a text model's runner for other texts, ``growth`` times as long as its probes."""
        batch = int(np.clip(self.batch / growth, 2, 256))
        return replace(self, call=partial(self.call, to_texts=to_texts), batch=batch)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Put the module into evaluation mode, and restore it afterwards."""
        with framework_threads(), quiet(), self.scope(), evaluating(self.module):
            try:
                with torch._C._DisableAutocast(), self.patches():
                    yield
            except SparxError:
                raise
            except (RuntimeError, LookupError, ValueError, TypeError, AssertionError) as error:
                raise ModelError(f"The model fails on these rows ({cause(error)}).") from error

    def scores(self, rows: torch.Tensor) -> torch.Tensor:
        """Return what the module gives, a row for each row. It must be `running`."""
        return self.shaped_scores(rows).reshape(len(rows), -1)

    def shaped_scores(self, rows: torch.Tensor) -> torch.Tensor:
        """Return those scores in the module's own shape."""
        scores = self.call(rows)
        if scores.numel() % len(rows) or (scores.ndim and 1 < len(rows) != len(scores)):
            raise ModelError(
                f"The model turns {len(rows)} rows into the shape {tuple(scores.shape)}. It must "
                "give one row of scores for each, along its first axis. If a recurrent layer "
                "reads the steps first, give it batch_first=True."
            )
        return scores

    def outputs(self, rows: Array) -> Array:
        """Return the module's own outputs."""
        with self.running():
            return np.vstack([_numpy(self.scores(b))[:n] for _, b, n in self._batches(rows)])

    def run(
        self, rows: Array, neurons: Mask | None = None, at: Array | float = 0
    ) -> tuple[Array, Array]:
        """Return the layer and the logits. Each row may have some neurons held at a value."""
        results = []
        with self.running():
            for part, batch, count in self._batches(rows):

                def hold(values: torch.Tensor, part: slice = part) -> torch.Tensor:
                    if neurons is None:
                        return values
                    mask = torch.tensor(neurons[part], device=values.device)
                    mask = mask.reshape(len(mask), *[1] * (values.ndim - 2), -1)
                    return torch.where(mask, torch.tensor(at).to(values), values)

                seen, logits = self._pass(batch, hold)
                seen = seen.reshape(len(seen), -1, seen.shape[-1]).mean(1)
                results.append((_numpy(seen)[:count], _numpy(logits)[:count]))
        return np.vstack([each[0] for each in results]), np.vstack([each[1] for each in results])

    def divide(self, walks: Array, weigh: Weigh, *, inputs: bool = False) -> tuple[Array, Array]:
        """Return the logits of walks × rows, and each neuron's or input's share of each step."""
        length, size, results = walks.shape[1], max(1, self.batch // walks.shape[1]), []
        with self.running():
            for start in tracked(range(0, len(walks), size), "Running the model"):
                rows = torch.tensor(walks[start : start + size]).flatten(0, 1)
                seen, logits = self.watch(rows, inputs=inputs)
                values = _numpy(logits).reshape(-1, length, logits.shape[1])
                path = seen.detach().unflatten(0, (-1, length))
                starts, ends = (
                    torch.tensor(np.pad(weigh(values), ((0, 0), pad, (0, 0)))).flatten(0, 1)
                    for pad in ((0, 1), (1, 0))
                )
                slopes = gradient(logits, seen, starts) + gradient(logits, seen, ends).roll(-1, 0)
                if not inputs:
                    # A change of category moves a layer far in one step, so the gradients at the
                    # two ends are not enough. Simpson's rule adds the one at the midpoint.
                    middles = (path + path.roll(-1, 1)).flatten(0, 1) / 2
                    halfway, logits = self.watch(rows, at=middles)
                    slopes = (slopes + 4 * gradient(logits, halfway, starts)) / 3
                shares = slopes.reshape(path.shape)[:, :-1] / 2 * path.diff(dim=1)
                shares = shares.reshape(len(values), length - 1, -1, shares.shape[-1]).sum(2)
                results.append((values, _numpy(shares)))
        return np.vstack([each[0] for each in results]), np.vstack([each[1] for each in results])

    def watch(
        self, rows: torch.Tensor, *, inputs: bool = False, at: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the watched layer, or the ``inputs``, and logits that can be differentiated by it.

        ``at`` replaces the layer's values.
        """

        def begin(values: torch.Tensor) -> torch.Tensor:
            # Nothing before the layer needs a gradient, so it is switched on only here.
            torch.set_grad_enabled(True)
            return (values if at is None else at).detach().requires_grad_()

        with torch.no_grad():
            if inputs:
                rows = begin(rows)
                return rows, self.logits(self.scores(rows))
            return self._pass(rows, begin)

    def _batches(self, rows: Array) -> Iterator[tuple[slice, torch.Tensor, int]]:
        for start in tracked(range(0, len(rows), self.batch), "Running the model"):
            part = slice(start, start + self.batch)
            batch = torch.tensor(rows[part], dtype=torch.float64)
            # A single row is doubled, since a forward pass that squeezes would drop its axis.
            yield part, batch.expand(max(2, len(batch)), -1), len(batch)

    def _pass(self, rows: torch.Tensor, edit: Edit) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the edited layer, as rows × … × neurons, and the logits that follow from it."""
        if (point := self.point) is None:
            logits = edit(self.logits(self.scores(rows)))
            return logits, logits
        seen: list[Any] = []

        def visit(values: torch.Tensor) -> torch.Tensor:
            watched = len(seen) == point.call
            seen.append(edit(values.movedim(point.axes, (0, -1))) if watched else None)
            # A copy, since what follows may work in place.
            return values if seen[-1] is None else seen[-1].movedim((0, -1), point.axes).clone()

        with hooked(layers_of(self.module)[point.module], visit, before=point.before):
            scores = self.scores(rows)
        if len(seen) <= point.call:
            raise ModelError(
                f"The model does not run the layer {point.name!r} for every row. Choose one that "
                "it does with layer=."
            )
        return seen[point.call], self.logits(scores)

    def logits(self, scores: torch.Tensor) -> torch.Tensor:
        """Undo the module's last sigmoid or softmax, if it has one."""
        limits = torch.finfo(scores.dtype)
        with torch.set_grad_enabled(scores.requires_grad):
            scores = scores.cpu().double()
            if self.ending == "sigmoid":
                return scores.clamp(limits.tiny, 1 - limits.eps / 2).logit()
            if self.ending == "softmax":
                scores = scores.clamp_min(limits.tiny).log()
            # Once their mean is subtracted, log-probabilities are linear in the logits.
            logged = self.ending == "log_softmax"
            return scores - scores.mean(1, keepdim=True) if logged else scores


def gradient(logits: torch.Tensor, by: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Return the gradient of a weighted sum of the logits, or zeros where there is none."""
    try:
        return torch.autograd.grad(logits, by, weights, retain_graph=True)[0].nan_to_num(0, 0, 0)
    except RuntimeError:
        return torch.zeros_like(by)


def _numpy(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().double().numpy()
