"""Our own copy of the user's model, which later changes to theirs do not reach."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import (
    DataError,
    LimitError,
    ModelError,
    OptionError,
    SparxError,
    UnreadableError,
    cause,
)
from sparx_widgets.network import limits
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo, copied
from sparx_widgets.network.frameworks.base import Signature, framework_of
from sparx_widgets.network.frameworks.other_models import Other
from sparx_widgets.network.hugging_face import config_of
from sparx_widgets.network.kinds import overrides, sklearn_scope
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.opaque import Opaque, needs_neurons
from sparx_widgets.network.predictor import AnyRows, Call, EncodedRows, Predictor
from sparx_widgets.network.readers.calling import OwnFunction, read_call
from sparx_widgets.network.readers.mlp_runner import traced_mlp
from sparx_widgets.network.readers.network import Network, watching
from sparx_widgets.network.readers.sklearn_reader import is_mlp, output_method
from sparx_widgets.network.readers.wrappers import own_threshold, unwrap, with_calibration, wrapped
from sparx_widgets.network.tasks import Clues, reconstructs
from sparx_widgets.network.training import Inputs, Trainable
from sparx_widgets.network.verdicts import check_verdicts
from sparx_widgets.threads import one_thread, quiet

_ROWS_READ, _FEWEST_ROWS, _PRODUCTS = 201, 32, 10**7
"""A network is read on at most `_ROWS_READ` rows.

A large one is checked on as many as `_PRODUCTS` multiplications allow, or `_FEWEST_ROWS`.
"""
_DIFFERS = (
    "For some rows, the model's outputs differ from those of the dense layers that were read from "
    "it, as when it masks some values."
)


@dataclass(frozen=True)
class Function:
    """A function of the user's, which takes rows in the form that the user gave them."""

    transform: Callable[[Any], Any]


class Model:
    """A model taken apart. Its network is read from the first rows that it is given."""

    def __init__(
        self, model: Any, task: str | None, preprocess: Any = None, threshold: float | None = None
    ) -> None:
        theirs, memo = unwrap(model), Memo()
        kind = framework_of(theirs.network) or Other
        self._framework = kind(theirs.network, task or theirs.task, memo)
        self.hidden_because = self._framework.hidden_because
        """Says why the model can only be called. Reading it may yet show that it must be."""
        self._task, self._threshold = task, threshold
        self.sklearn_scope = sklearn_scope()
        before = [] if preprocess is None else [("preprocess", _as_step(preprocess))]
        self.parts = replace(
            theirs,
            steps=tuple((name, copied(step, memo)) for name, step in (*before, *theirs.steps)),
            network=self._framework.network,
            targets=tuple(copied(target, memo) for target in theirs.targets),
            calibrator=copied(theirs.calibrator, memo),
            wrappers=tuple(copied(each, memo) for each in theirs.wrappers),
        )
        self._preprocess = self.parts.steps[0][1] if before else None
        self._copy = (*self.parts.wrappers, self.parts.network)[0]
        self.choice = HeadChoice()
        self._forget()

    def _forget(self) -> None:
        self._network: Network | None = None
        self._given: tuple[Array, Layout, Clues]
        self._traced: dict[str | None, Network] = {}

    def with_head(self, head: str) -> Self:
        """Return the model that explains another of the heads that its network returns."""
        other = copy.copy(self)
        other.choice = replace(self.choice, chosen=head)
        other._forget()
        return other

    def duplicate(self) -> Self:
        """Return the same model with weights of its own, which has not been read yet."""
        whole = copied(self._copy, {id(self.parts.network): self._framework.duplicate()})
        if whole is self._copy:
            raise ModelError(
                f"The {type(whole).__name__} cannot be copied, so none can be trained."
            )
        return self._of(whole)

    def reloaded(self) -> Self:
        """Return the model anew, so that it is read with the weights that it has now."""
        return self._of(self._copy)

    def _of(self, whole: Any) -> Self:
        other = type(self)(whole, *self.arguments[1:])
        other.choice, other.sklearn_scope = replace(self.choice), self.sklearn_scope
        return other

    def trainable_copy(self, rows: Array | list[str]) -> tuple[Self, Trainable]:
        """Return a `duplicate`, and its network for training on these encoded rows or texts."""
        other = self.duplicate()
        given = other._read_like(self), partial(other.traced, None), Inputs(rows, other._encoded)
        return other, other._framework.trainable(*given)

    def other_heads(self, original: Self, rows: Array | list[str]) -> dict[str, Trainable]:
        """Return the network's other heads for training, on the weights that they share with it."""
        choice, inputs = original.choice, Inputs(rows, self._encoded)
        names = [
            name for name in (choice.default, *choice.separate) if choice.name not in ("", name)
        ]
        return {
            name: other._framework.trainable(
                other._read_like(original), partial(other.traced, None), inputs
            )
            for name, other in ((name, self.with_head(name)) for name in names)
        }

    def _read_like(self, original: Self) -> Network:
        return self.network(*original._given)

    def _encoded(self, values: Any) -> Any:
        """Return what the network is given for rows that it is trained on."""
        return values

    @property
    def may_have_heads(self) -> bool:
        """Whether the network returns several heads, or has not yet shown what it returns."""
        return len(self.choice.names) > 1 or (
            self._network is None and not is_mlp(self.parts.network)
        )

    @property
    def first(self) -> Any:
        """The step that is given the user's rows."""
        if self.parts.steps:
            return self.parts.steps[0][1]
        owner = self._framework.owner
        known = not self.hidden_because or hasattr(owner, "n_features_in_")
        return owner if known else Function(owner)

    @property
    def may_take_text(self) -> bool:
        """Whether the model might take texts, because nothing shows that it takes a table."""
        known = config_of(self.parts.network) is not None
        anything = bool(self.parts.steps or self.hidden_because)
        return known or (anything and not hasattr(self.first, "n_features_in_"))

    @property
    def arguments(self) -> tuple[Any, str | None, Any, float | None]:
        """The arguments that make another `Model` like this one, from our copies."""
        return self._copy, self._task, self._preprocess, self._threshold

    @property
    def signature(self) -> Signature:
        """The inputs that the first step takes."""
        return Signature() if self.parts.steps else self._framework.signature

    def network(self, rows: Array, layout: Layout, clues: Clues) -> Network:
        """Return the network, and read it on these encoded rows unless it has been read before.

        A network is traced unless it can be shown to be a plain MLP.
        """
        if self._network is None or self._given[1].width != layout.width:
            self._given, self._traced = (rows, layout, clues), {}
            few = rows[:_ROWS_READ]
            try:
                self._network = self._read(partial(self._read_mlp, few, layout), few, clues)
            except (OptionError, LimitError, UnreadableError):
                raise
            except Exception as error:
                self._network = self._traced_instead(error)
        return self._network

    def called(
        self, rows: Callable[[Indices], Any], count: int, width: int, clues: Clues
    ) -> Network:
        """Return what stands for the network of a model that can only be called.

        ``rows`` gives some of ``count`` rows in the user's own form, which have ``width`` features.
        """
        if self._network is None or self._network.ours.n_inputs != width:
            own = self._function()
            clues = replace(clues, threshold=self._threshold is not None)
            with one_thread(), self.scope(), quiet(), np.errstate(all="ignore"):
                found = read_call(
                    own, rows, count, self._task or self.parts.task, clues, self.choice
                )
            ours = replace(cast(Opaque, found.ours), inputs=width, because=self.hidden_because)
            found = wrapped(replace(found, ours=ours), replace(self.parts, targets=()))
            if self._threshold is not None:
                found = replace(found, call=replace(found.call, predict=None))
            self._network = replace(found, ours=self._with_decision_rule(found, None))
        return self._network

    def call(self, rows: Any) -> Any:
        """Return what a model that can only be called gives for rows in the user's own form."""
        with self.scope(), quiet():
            return self._function().call(rows)

    def _function(self) -> OwnFunction:
        """Return the user's call of the whole model, with all that comes before its last step."""
        own = self._framework.function(self._copy)
        steps = [step for _, step in self.parts.steps[: None if own.stepwise else 1]]
        steps = steps if own.stepwise or self._preprocess is not None else []
        predict = own.predict and partial(_after, steps, own.predict)
        return replace(own, call=partial(_after, steps, own.call), predict=predict)

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        """Return what `Framework.variables_axis` does."""
        with self.scope():
            return self._framework.variables_axis(shape)

    def traced_fallback(self) -> Network | None:
        """Return the traced network, for use when the MLP that we read differs from the model.

        Return None if the framework cannot trace, or if the network is traced already.
        """
        if not self._framework.traces or self._network is None or self._network.ours.layer:
            return None
        return self._traced_instead(ModelError(_DIFFERS))

    def _traced_instead(self, error: Exception) -> Network:
        if not self._framework.traces:
            raise self._framework.refusal(error) if isinstance(error, ModelError) else error
        network: Any = self.traced(None)
        why = f"It cannot be read as dense layers ({cause(error)})."
        ours = replace(network.ours, refusal=str(error) if isinstance(error, SparxError) else why)
        return replace(network, ours=ours)

    def traced(self, layer: Any) -> Network:
        """Return the network as it is watched at a layer, or at the one that we choose."""
        if self.hidden_because:
            raise needs_neurons(self.hidden_because, "Tracing a layer")
        # The user passes a module of their own model, but our copy has other objects. So the module
        # is looked up by its name.
        if not isinstance(layer, str | None):
            layer = self._framework.layer_names.get(id(layer), repr(layer))
        if layer not in self._traced:
            self._traced[layer] = (
                self._trace() if layer is None else watching(self.traced(None), layer)
            )
        return self._traced[layer]

    def _trace(self) -> Network:
        rows, layout, clues = self._given
        if self._framework.traces:
            read = partial(self._framework.trace, rows, layout)
            return self._read(read, rows[:_ROWS_READ], clues)
        assert self._network is not None
        return traced_mlp(self._network, rows[:64])

    def _read_mlp(
        self, rows: Array, layout: Layout, task: str | None, choice: HeadChoice
    ) -> Network:
        """Read a plain chain of dense layers.

        If tracing is possible instead, the result is checked against the real network at once.
        """
        if layout.container:
            raise ModelError(f"The network is given a {layout.container.__name__}, not one table.")
        network = self._framework.read_mlp(rows, layout.pieces[0].shape or (), task, choice)
        mlp = network.ours.as_mlp("Reading")
        limits.check_layers([*mlp.widths, mlp.n_outputs])
        for layer, (weights, bias) in enumerate(zip(mlp.weights, mlp.biases, strict=True), 1):
            if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
                raise ModelError(f"The weights of layer {layer} hold NaN or infinity. Train again.")
        if mlp.n_inputs != rows.shape[1]:
            raise DataError(
                f"The network takes {mlp.n_inputs} inputs, but is given {rows.shape[1]}."
            )
        if self._framework.traces:
            # The first row also runs alone, which shows a network whose rows affect each other.
            for batch in (rows[: max(_FEWEST_ROWS, _PRODUCTS // mlp.n_weights)], rows[:1]):
                if not Predictor(mlp, network.call).predict(EncodedRows(batch)).same.all():
                    raise ModelError(_DIFFERS)
        return network

    def _read(
        self, read: Callable[[str | None, HeadChoice], Network], rows: Array | None, clues: Clues
    ) -> Network:
        """Read the network, and again if the clues say that its raw outputs mean something else."""
        with one_thread(), self.scope():
            network = wrapped(read(self._task or self.parts.task, self.choice), self.parts)
            if network.guessed:
                clues = replace(clues, threshold=self._threshold is not None)
                ours = network.ours
                logits = np.empty((0, ours.n_logits)) if rows is None else ours.logits(rows)
                autoencoder = rows is not None and reconstructs(ours, rows, logits)
                reading = clues.reading(logits, network.output_shape, autoencoder=autoencoder)
                if reading.task != (
                    "classification" if network.ours.head.exclusive else "regression"
                ):
                    network = wrapped(read(reading.task, self.choice), self.parts)
                network = replace(network, guessed=reading.guessed, notes=(reading.note,))
            return replace(network, ours=self._with_decision_rule(network, rows))

    def _with_decision_rule(self, network: Network, rows: Array | None) -> BaseNetwork:
        """Return the network with the model's calibration and threshold."""
        ours, parts, threshold = network.ours, self.parts, self._threshold
        two = ours.head.exclusive and ours.n_outputs == 2
        if threshold is not None and not (two or ours.head.kind == "multilabel"):
            what = f"{ours.n_outputs} classes" if ours.head.exclusive else "a regression"
            raise OptionError(f"threshold is for two classes or for labels, not for {what}.")
        threshold = parts.threshold if threshold is None else threshold
        own_rule = is_mlp(parts.network) and overrides(parts.network, "predict")
        if parts.calibrator is not None and not self.hidden_because:
            ours = with_calibration(ours, parts.calibrator)
        elif threshold is None and two and rows is not None and own_rule:
            with quiet():
                second = parts.network.classes_[1]
                threshold = own_threshold(ours, parts.network.predict, second, rows)
        if threshold is None:
            return ours
        return ours.with_head(replace(ours.head, threshold=float(threshold)))

    def predictor(
        self, network: Network, ours: BaseNetwork, like: Predictor | AnyRows
    ) -> Predictor:
        """Return the predictor for a network, or for a variant ``ours`` of it.

        The predictor calls the bare network, unless the wrappers around that change its outputs. If
        ``like`` is a predictor, its decision is reused. If it is rows, both calls are tried on
        them.
        """
        inner = Predictor(ours, None if network.exact else network.call, self.scope)
        if isinstance(like, Predictor):
            return replace(inner, call=like.call) if like.call and like.call.whole else inner
        if (whole := self._whole(network)) is None:
            return inner
        outer = replace(inner, call=whole)
        if whole.branches or self.parts.calibrator is not None:
            return outer
        # A wrapper may change the outputs without overriding any method, so compare the two calls.
        same = outer.predict(like).same.all() or not inner.predict(like).same.all()
        return inner if same else replace(inner, call=replace(whole, branches=True))

    def _whole(self, network: Network) -> Call | None:
        """Return the call of the whole model with its wrappers, or None if it is not to be used.

        It is used for scikit-learn's networks, which take any type of floats, and where a wrapper
        overrides the method that gives the outputs.
        """
        method = output_method(network.ours.head)
        custom = any(overrides(each, method) for each in self.parts.wrappers)
        if self.hidden_because or not (
            self.parts.wrappers and (custom or is_mlp(self.parts.network))
        ):
            return None
        run = partial(self._call_whole, method)
        return replace(network.call, function=run, whole=True, branches=custom, checked=64)

    def _call_whole(self, method: str, rows: Any) -> Any:
        given = self._preprocess.transform(rows) if self._preprocess is not None else rows
        return getattr(self._copy, method)(given)

    def check_verdicts(self, network: Network, outputs: Array, rows: Callable[[], Any]) -> None:
        """Refuse a classifier whose ``predict`` on the user's rows does not follow its outputs."""
        head = network.ours.head
        readable = is_mlp(self.parts.network) and not self.hidden_because
        if readable and head.kind != "regression" and self._threshold is None:
            with self.scope(), quiet():
                said = self._call_whole("predict", rows())
            check_verdicts(head, network.classes, outputs, said)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Let our copy run as the model did when it was given."""
        with self.sklearn_scope(), self._framework.scope():
            yield


def _after(steps: list[Any], call: Callable[[Any], Any], rows: Any) -> Any:
    for step in steps:
        rows = step.transform(rows)
    return call(rows)


def _as_step(preprocess: Any) -> Any:
    """Return ``preprocess`` as a step of a pipeline.

    A bound ``transform`` method is replaced by its transformer, which knows its columns.
    """
    if getattr(preprocess, "__name__", "") == "transform":
        preprocess = getattr(preprocess, "__self__", preprocess)
    return preprocess if hasattr(preprocess, "transform") else Function(preprocess)
