"""Read any torch module, or Keras model on torch, as a network that is only run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import torch

from sparx_widgets import limits
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import DataError, ModelError, OptionError, cause, guess, listing, quoted
from sparx_widgets.libraries import ContextMaker, library
from sparx_widgets.neurons.activations import IDENTITY, LOGISTIC
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.layout import Layout, Piece, single
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork, Texts
from sparx_widgets.neurons.readers.keras_reader import packed
from sparx_widgets.neurons.readers.survey import Survey, code_inputs, survey
from sparx_widgets.neurons.readers.torch_outputs import heads_of, main_output, scores_of
from sparx_widgets.neurons.readers.torch_reader import first_weight
from sparx_widgets.neurons.readers.torch_runner import HookPoint, TorchRunner, gradient
from sparx_widgets.neurons.readers.torch_trace import plain_attention
from sparx_widgets.neurons.traced import ToTexts, TracedNetwork, lookup

Finish = Callable[[torch.Tensor], Any]
Scores = Callable[[Any, bool], Any]
"""A function that returns a module's scores.

It takes the inputs, and whether to unpack them into several arguments.
"""
_PROBES = 37
"""A prime, so that the axis of the rows is not mistaken for another."""
_VALUES_AT_ONCE = 3e7
_CANDIDATES = 6
"""How many of the last hidden layers are considered as the one to watch."""
_NEGLIGIBLE_BYPASS = 0.02
"""If less than this share of the output bypasses a layer, that counts as none."""
_SIMILAR_BYPASS = 0.15
"""Two layers whose shares differ by less than this are tied."""


def find_heads(module: Any, probe: Probe, scope: ContextMaker = nullcontext) -> HeadChoice:
    """Return the heads that a module gives."""
    rows = probe.encoded[:1].repeat(_PROBES, axis=0)

    def heads(inputs: Any, spread: bool) -> HeadChoice:
        return heads_of(module, partial(_forward, module, inputs, spread), len(rows))

    if probe.texts:
        rows = probe.encoded
        runner = _text_runner(module, probe.texts, scope, heads)
    else:
        first = partial(_scores, module, None, None)
        runner, inputs, spread = _runner(module, rows[:1], probe.layout, scope, first)
        runner = replace(runner, call=partial(_call, inputs, heads, spread))
    with runner.running():
        return cast(HeadChoice, runner.call(torch.tensor(rows)))


def read_traced(
    module: Any, finish: Finish | None, probe: Probe, head: str, scope: ContextMaker = nullcontext
) -> ReadNetwork:
    """Read one head of a module. ``finish`` is a skorch net's ``predict_nonlinearity``."""
    scores = partial(_scores, module, finish, head)
    if probe.texts:
        return _read_text_module(_text_runner(module, probe.texts, scope, scores), probe.encoded)
    rows = probe.encoded
    probes = rows[np.linspace(0, len(rows) - 1, _PROBES).astype(int)]
    runner, inputs, _ = _runner(module, rows[:1], probe.layout, scope, scores)
    try:
        runner.outputs(probes)
    except ModelError as error:
        if error.__cause__ is None:
            raise
        raise DataError(
            f"The model runs on one row, but not on others ({cause(error.__cause__)}). "
            "If it takes codes of categories, pass data= with codes that it knows."
        ) from error
    network = _read_runner(runner, probes)
    ours = network.neurons
    assert isinstance(ours, TracedNetwork) and isinstance(ours.runner, TorchRunner)
    codes = code_inputs(ours.runner, rows)
    with runner.running():
        given, logits = ours.runner.watch(torch.tensor(probes), inputs=True)
        slopes = gradient(logits, given, torch.linspace(1, 2, logits.numel()).reshape(logits.shape))
    smooth = not codes and bool(slopes.any())
    # We run attention unfused. That changes the outputs of a TransformerEncoder only, whose fused
    # version returns zeros for padding.
    exact = not any(isinstance(part, torch.nn.TransformerEncoder) for part in module.modules())
    ours = replace(ours, looked_up=codes, smooth=smooth)
    own_inputs = partial(_own_inputs, inputs, ours.taken)
    return replace(network, neurons=ours, exact=exact, inputs=own_inputs)


def _read_text_module(runner: TorchRunner, probes: Array) -> ReadNetwork:
    """Read a module that is given encoded texts.

    The user's call is taken to be on one text at a time, which no padding can change.
    """
    network = _read_runner(runner, probes)
    if sum(size > 1 for size in network.output_shape) > 1:
        raise ModelError(
            "The model gives scores for each token, not for the whole text. Pass a model that "
            "classifies a text, or your own module that sums those scores up."
        )
    alone = partial(_one_at_a_time, replace(runner, patches=nullcontext))
    return replace(network, run=alone, batched=False, checked=4)


def _text_runner(module: Any, texts: Texts, scope: ContextMaker, scores: Scores) -> TorchRunner:
    like = first_weight(module)
    kind = like.device, like.dtype
    call = partial(_call_on_texts, module, texts.encode, kind, scores, to_texts=texts.to_texts)
    return TorchRunner(module, call, scope, patches=partial(_batching, texts.scope))


@contextmanager
def _batching(padding: ContextMaker) -> Iterator[None]:
    with plain_attention(), padding():
        yield


def _one_at_a_time(runner: TorchRunner, texts: list[str]) -> Array:
    # A forward pass that squeezes would drop the axis of a single row, so each text is passed
    # twice. Models from transformers do not need that.
    copies = 1 if any("transformers" in library(part) for part in runner.module.modules()) else 2
    with runner.running():
        alone = runner.for_texts(partial(lookup, texts), 1)
        scores = [alone.scores(torch.full((copies, 1), at))[0] for at in range(len(texts))]
    return torch.stack(scores).cpu().double().numpy()


def _call_on_texts(
    module: Any,
    encode: Callable[[list[str]], Any],
    like: tuple[torch.device, torch.dtype],
    scores: Scores,
    rows: torch.Tensor,
    to_texts: ToTexts,
) -> torch.Tensor:
    def convert(values: Any) -> torch.Tensor:
        tensor = torch.as_tensor(values.toarray() if hasattr(values, "toarray") else values)
        counts = hasattr(values, "toarray")
        return tensor.to(like[0], like[1] if counts or tensor.is_floating_point() else None)

    inputs = encode(to_texts(rows.numpy()))
    several = isinstance(inputs, tuple | Mapping)
    if isinstance(inputs, Mapping):
        inputs = {key: convert(values) for key, values in inputs.items()}
    else:
        inputs = tuple(map(convert, inputs)) if several else packed(module, convert(inputs))
    return scores(inputs, several and "keras" not in library(module))


def _read_runner(runner: TorchRunner, probes: Array) -> ReadNetwork:
    """Read a module that is known to run on these rows."""
    seen = survey(runner, probes)
    if not np.isfinite(seen.scores).all():
        raise ModelError("The model gives NaN or infinity for these rows. Check their values.")
    limits.check_layers([seen.scores.shape[1]])
    ending = seen.ending
    head = Head("regression", LOGISTIC if ending == "sigmoid" else IDENTITY)
    if ending.endswith("softmax"):
        head = Head("softmax")
    batch = int(np.clip(_VALUES_AT_ONCE / seen.values, 8, 2048))
    layers = _Layers(replace(runner, ending=ending, batch=batch), seen, probes)
    watching, readout, linear = layers.watch(None)
    # The cost is in units of numpy's multiplications. torch does large products in single precision
    # several times as fast.
    cost = seen.products // 4 + 3 * seen.values + 2000
    ours = TracedNetwork(watching, head, probes.shape[1], readout, linear, cost)
    run = partial(_outputs, replace(layers.runner, patches=nullcontext), probes.shape[1])
    return ReadNetwork(
        ours,
        ending,
        run,
        seen.epsilon,
        run_each=partial(_each, runner),
        output_shape=seen.shape,
        watch=layers.watch,
    )


def _each(runner: TorchRunner, batches: list[Array]) -> list[Array]:
    with runner.running():
        return [runner.scores(torch.tensor(rows)).cpu().double().numpy() for rows in batches]


def _outputs(runner: TorchRunner, width: int, rows: Array) -> Array:
    return runner.outputs(rows[:, :width])


def _own_inputs(inputs: Callable[[torch.Tensor], Any], width: int, rows: torch.Tensor) -> Any:
    return inputs(rows[:, :width])


@dataclass(frozen=True, eq=False)
class _Layers:
    """The layers of a module that can be watched, and the choice among them."""

    runner: TorchRunner
    seen: Survey
    probes: Array

    def watch(self, layer: Any) -> tuple[TorchRunner, Array, bool]:
        """Return the runner that watches a layer, its readout, and whether that is constant."""
        runner = self.runner.at(self._default() if layer is None else self._named(layer))
        with runner.running():
            seen, logits = runner.watch(torch.tensor(self.probes[:8]))
            way_out = "Choose a narrower one with layer=."
            limits.within(seen.shape[-1], limits.NEURONS_PER_LAYER, "neurons in one layer", way_out)
            units = torch.eye(logits.shape[1], dtype=logits.dtype)
            slopes = torch.stack([gradient(logits, seen, u.expand_as(logits)) for u in units])
        slopes = slopes.reshape(len(units), len(seen), -1, seen.shape[-1]).cpu().double()
        mean = slopes.mean((1, 2), keepdim=True)
        if layer is not None and not slopes.any():
            raise OptionError(
                f"The output has no gradient by the layer {runner.layer!r}, so nothing can be "
                "said to flow through it. Choose another, or leave layer out."
            )
        readout = frozen(mean[:, 0, 0].numpy() * slopes.shape[2])
        return runner, readout, seen.ndim == 2 and self._is_linear(runner, readout)

    def _is_linear(self, runner: TorchRunner, readout: Array) -> bool:
        """Whether the readout predicts the effect of silencing any set of neurons."""
        hidden, logits = runner.run(self.probes)
        off = np.random.default_rng(0).random(hidden.shape) < 0.5
        true = runner.run(self.probes, off)[1] - logits
        missed = abs(true + (hidden * off) @ readout.T).max()
        return bool(missed <= max(1e-4, 20 * self.seen.epsilon) * abs(true).max())

    def _named(self, layer: str) -> HookPoint:
        points = self.seen.points
        if layer not in points:
            choices = [each for each, point in points.items() if not point.before]
            raise OptionError(
                f"Unknown layer {quoted(layer)}. {guess(layer, choices)}The choices are the names "
                f"{listing(choices, 200)}. Add ':input' to one for what that layer is given."
                if choices
                else "This model has no layers that can be watched. Leave layer out."
            )
        return points[layer]

    def _default(self) -> HookPoint | None:
        """Return the last hidden layer that no path bypasses, or else the one bypassed least."""
        missed = {}
        for point in self.seen.hidden[: -_CANDIDATES - 1 : -1]:
            missed[point] = self._bypass_share(point)
            if missed[point] < _NEGLIGIBLE_BYPASS:
                return point
        limit = min(min(missed.values(), default=1.0) + _SIMILAR_BYPASS, 1)
        return next((point for point in missed if missed[point] < limit), None)

    def _bypass_share(self, point: HookPoint) -> float:
        """Return the share of the differences between rows that a layer does not account for."""
        walks = np.stack([self.probes[1:17], self.probes[:-1][:16]], axis=1)
        weights = np.random.default_rng(0).standard_normal(self.seen.scores.shape[1:])

        def weigh(logits: Array) -> Array:
            return np.broadcast_to(weights, (len(logits), 1, len(weights)))

        logits, shares = self.runner.at(point).divide(walks, weigh)
        changes = np.diff(logits, axis=1) @ weights
        if shares.shape[2] > limits.NEURONS_PER_LAYER:
            return 1.0
        rest, routed = abs(changes - shares.sum(2)).sum(), abs(shares.sum(2)).sum()
        return float(rest / (rest + routed)) if rest else 0.0


def _runner(
    module: Any, row: Array, layout: Layout, scope: ContextMaker, scores: Scores
) -> tuple[TorchRunner, Callable[[torch.Tensor], Any], bool]:
    """Try shapes and types until the module accepts a row.

    Return the runner, the function that puts flat rows into that form, and whether its result is
    spread over several arguments.
    """
    like, failure = first_weight(module), None
    for form, spread in _forms(layout):
        inputs = partial(_inputs, module, form, (like.device, like.dtype))
        runner = TorchRunner(module, partial(_call, inputs, scores, spread), scope)
        try:
            runner.outputs(row)
            return runner, inputs, spread
        except ModelError as error:
            if error.__cause__ is None:
                raise
            failure = failure or error.__cause__
    raise DataError(
        f"{type(module).__name__} cannot run on rows of {row.shape[1]} numbers "
        f"({cause(failure or Exception())}). Pass x and data as the module takes them, with no "
        "label or id column, or a function that makes its input from them as preprocess=."
    ) from failure


def _forms(layout: Layout) -> Iterator[tuple[Layout, bool]]:
    if layout.container:
        forms = dict.fromkeys([layout, layout.with_each(dtype="float32")])
        yield from ((form, spread) for form in forms for spread in (True, False))
        return
    shape = layout.pieces[0].shape or ()
    for dtype in ("float32", "int64"):
        for each in dict.fromkeys([shape, (layout.width,), (1, *shape), (*shape, 1)]):
            yield single(each).with_each(dtype=dtype), False


def _call(
    inputs: Callable[[torch.Tensor], Any], scores: Scores, spread: bool, rows: torch.Tensor
) -> torch.Tensor:
    return scores(inputs(rows), spread)


def _inputs(
    module: Any, layout: Layout, like: tuple[torch.device, torch.dtype], rows: torch.Tensor
) -> Any:
    def convert(values: torch.Tensor, piece: Piece) -> torch.Tensor:
        kinds = {"i": torch.int64, "u": torch.int64, "b": torch.bool}
        # A copy, since the module may write to its input.
        return values.to(like[0], kinds.get(np.dtype(piece.dtype).kind, like[1]), copy=True)

    inputs = layout.split(rows, convert)
    return inputs if layout.container else packed(module, inputs)


def _forward(module: Any, inputs: Any, spread: bool) -> Any:
    """Call a module with its inputs as they are, or ``spread`` over its parameters."""
    if not spread:
        return module(inputs)
    return module(**inputs) if isinstance(inputs, Mapping) else module(*inputs)


def _scores(
    module: Any, finish: Finish | None, head: str | None, inputs: Any, spread: bool
) -> torch.Tensor:
    scores = scores_of(_forward(module, inputs, spread), module, head)
    return main_output(finish(scores)) if finish else scores
