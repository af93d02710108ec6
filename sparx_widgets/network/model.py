"""Our own copy of the user's model, which later changes to theirs do not reach."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, OptionError, SparxError
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.kinds import Settings, arity_of, library, part_names, sklearn_settings
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.readers.frameworks import (
    can_trace,
    check_kind,
    read_any,
    read_mlp,
    verify,
    verify_verdicts,
)
from sparx_widgets.network.readers.mlp_runner import trace_mlp
from sparx_widgets.network.readers.network import Network, watching
from sparx_widgets.network.readers.sklearn_reader import is_mlp
from sparx_widgets.network.readers.wrappers import Parts, own_threshold, unwrap, with_calibration
from sparx_widgets.threads import one_thread, quiet

Convert = Callable[[Any], Any]
_ROWS_READ = 201


@dataclass(frozen=True)
class Function:
    """The user's ``preprocess``, where that is a function, as a step of a pipeline."""

    transform: Convert


class Model:
    """A model taken apart. Its network is read from the first rows that it is given."""

    def __init__(
        self, model: Any, task: str | None, preprocess: Any = None, threshold: float | None = None
    ) -> None:
        theirs = unwrap(model)
        check_kind(theirs, task)
        self.settings, self._weights = sklearn_settings(), _keras_weights(theirs.network)
        self._task, self._threshold = task, threshold
        self._network: Network | None = None
        self._given: tuple[Array, Layout, bool]
        self._traced: dict[str | None, Network] = {}
        self._names = part_names(theirs.network)
        # An optimiser's state is thrice the weights, and Keras cannot copy every model.
        memo: dict[int, Any] = {id(getattr(theirs.network, "_optimizer", None)): None}
        if "keras" in library(theirs.network):
            memo[id(theirs.network)] = theirs.network
        before = [] if preprocess is None else [("preprocess", _as_step(preprocess))]
        self.parts = replace(
            theirs,
            steps=tuple((name, _copied(step, memo)) for name, step in (*before, *theirs.steps)),
            network=_copied(theirs.network, memo),
            targets=tuple(_copied(target, memo) for target in theirs.targets),
            calibrator=_copied(theirs.calibrator, memo),
        )
        self._before = self.parts.steps[0][1].transform if before else lambda rows: rows
        self._preprocessed, self._copy = bool(before), _copied(model, memo)
        self._whole = self._copy if is_mlp(theirs.network) else None

    @property
    def first(self) -> Any:
        """The step that is given the user's rows."""
        return self.parts.steps[0][1] if self.parts.steps else self.parts.network

    @property
    def may_take_text(self) -> bool:
        """Whether nothing says that the first step takes the columns of a table."""
        known = "transformers" in library(self.parts.network)
        return known or (bool(self.parts.steps) and not hasattr(self.first, "n_features_in_"))

    @property
    def arguments(self) -> tuple[Any, str | None, Any, float | None]:
        """Those that make a model like this one, from our copies."""
        preprocess = self.first if self._preprocessed else None
        return self._copy, self._task, preprocess, self._threshold

    @property
    def arity(self) -> tuple[int, int]:
        """The fewest and the most inputs that the first step takes."""
        return (1, 1) if self.parts.steps else arity_of(self.parts.network)

    def network(self, rows: Array, layout: Layout, *, two_classes: bool) -> Network:
        """Return the network, read on these encoded rows unless it has been read before.

        What cannot be shown to be a plain MLP is traced.
        """
        if self._network is None or self._given[1].width != layout.width:
            self._given, self._traced = (rows, layout, two_classes), {}
            try:
                few = rows[:_ROWS_READ]
                self._network = self._read(
                    partial(read_mlp, rows=few, layout=layout), few, two_classes
                )
            except (ModelError, DataError) as refusal:
                self._network = self.instead(refusal)
        return self._network

    def instead(self, refusal: SparxError) -> Network:
        """Return the traced network in place of an MLP that was refused, or pass the refusal on."""
        if can_trace(self.parts.network):
            network = self.traced(None)
            return replace(network, ours=replace(cast(Any, network.ours), refusal=str(refusal)))
        if "keras" in library(self.parts.network) and isinstance(refusal, ModelError):
            raise ModelError(
                f"{refusal} A Keras model that is no plain chain of dense layers is traced, which "
                "needs the torch backend. Save it, and load it with KERAS_BACKEND=torch."
            ) from refusal
        raise refusal

    def traced(self, layer: Any) -> Network:
        """Return the network as it is watched at a layer, or at the one that we choose."""
        (rows, layout, two_classes), theirs = self._given, self.parts.network
        if (layer := self.layer_name(layer)) in self._traced:
            return self._traced[layer]
        if not can_trace(theirs):
            assert self._network and isinstance(self._network.ours, MLP)
            network = replace(self._network, ours=trace_mlp(self._network.ours, layer, rows[:64]))
        elif layer is None:
            read = partial(read_any, rows=rows, layout=layout, scope=self._weights)
            network = self._read(read, None, two_classes)
        else:
            network = watching(self.traced(None), layer)
        return self._traced.setdefault(layer, network)

    def layer_name(self, layer: Any) -> str | None:
        """Our copy has its own modules, and so a module is known by its place in the user's."""
        return layer if isinstance(layer, str | None) else self._names.get(id(layer), repr(layer))

    def _read(
        self, read: Callable[[Parts, str | None], Network], rows: Array | None, two_classes: bool
    ) -> Network:
        with self._as_given():
            network = read(self.parts, self._task)
            one = network.ours.n_outputs == 1
            if network.note and one and (two_classes or self._threshold is not None):
                note = (
                    "The network's single raw output is read as the logit of the second class. "
                    "If it is a quantity, pass task='regression'."
                )
                network = replace(read(self.parts, "classification"), note=note)
            return replace(network, ours=self._deciding(network, rows))

    def _deciding(self, network: Network, rows: Array | None) -> BaseNetwork:
        """Return the network with the model's calibration and threshold."""
        ours, parts, threshold = network.ours, self.parts, self._threshold
        two = ours.head.exclusive and ours.n_outputs == 2
        if threshold is not None and not (two or ours.head.kind == "multilabel"):
            what = f"{ours.n_outputs} classes" if ours.head.exclusive else "a regression"
            raise OptionError(f"threshold is for two classes or for labels, not for {what}.")
        threshold = parts.threshold if threshold is None else threshold
        if parts.calibrator is not None:
            ours = with_calibration(ours, parts.calibrator)
        elif threshold is None and two and rows is not None and is_mlp(parts.network):
            predict = parts.network.predict
            if not getattr(predict, "__module__", "").startswith("sklearn."):
                with quiet():
                    threshold = own_threshold(ours, predict, parts.network.classes_[1], rows)
        if threshold is None:
            return ours
        return ours.with_head(replace(ours.head, threshold=float(threshold)))

    def verify(
        self, network: Network, encoded: Array, rows: Any, native: Convert, encode: Convert
    ) -> None:
        """Check our outputs and verdicts for ``encoded`` against the model's own for ``rows``.

        ``native`` gives rows the form that the model was fitted on, and ``encode`` encodes them.
        """
        whole = self._whole
        regression = network.ours.head.kind == "regression"

        def run(frame: Any) -> Any:
            if whole is None:
                # Other networks take one float type only, which a pipeline need not give them.
                return network.run(encode(frame))
            given = self._before(native(frame))
            return whole.predict(given) if regression else whole.predict_proba(given)

        with self._as_given():
            verify(network, encoded, run, rows)
            if whole is not None and not regression and self._threshold is None:
                with quiet():
                    said = whole.predict(self._before(native(rows)))
                verify_verdicts(network, encoded, said)

    def verify_network(self, network: Network, encoded: Array) -> None:
        """Check our outputs against those of the network alone, without its pipeline."""
        if self.parts.calibrator is None:
            with self._as_given():
                verify(network, encoded, network.run, encoded)

    @contextmanager
    def _as_given(self) -> Iterator[None]:
        # The idle threads of numpy and of the framework would spin on each other's cores.
        with one_thread(), self.settings(), self._weights():
            yield


def _as_step(preprocess: Any) -> Any:
    """A transformer's own ``transform`` stands for the transformer, which knows its columns."""
    if getattr(preprocess, "__name__", "") == "transform":
        preprocess = getattr(preprocess, "__self__", preprocess)
    return preprocess if hasattr(preprocess, "transform") else Function(preprocess)


def _copied(part: Any, memo: dict[int, Any]) -> Any:
    try:
        with quiet():
            return copy.deepcopy(part, memo)
    except Exception:
        # What holds a lock or a connection cannot be copied. It is only ever read.
        memo[id(part)] = part
        return part


def _keras_weights(network: Any) -> Settings:
    """Return a scope in which a Keras model has the weights that it has now."""
    if "keras" not in library(network):
        return nullcontext
    return partial(_keras_scope, network, [each.numpy().copy() for each in network.variables])


def _keras_scope(network: Any, values: list[Array]) -> Any:
    return sys.modules["keras"].StatelessScope(list(zip(network.variables, values, strict=True)))
