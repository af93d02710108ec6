"""Our own copy of the user's model, which later changes to theirs do not reach."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError
from sparx_widgets.network.kinds import Settings, library, sklearn_settings
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.readers.frameworks import (
    read_network,
    reader_for,
    verify,
    verify_verdicts,
)
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.sklearn_reader import is_mlp
from sparx_widgets.network.readers.wrappers import own_threshold, unwrap, with_calibration
from sparx_widgets.threads import one_thread, quiet

Convert = Callable[[Any], Any]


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
        reader_for(theirs, task)
        self.settings, self._weights = sklearn_settings(), _keras_weights(theirs.network)
        self._task, self._threshold = task, threshold
        self._network: Network | None = None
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
        self._whole = _copied(model, memo) if is_mlp(theirs.network) else None

    @property
    def first(self) -> Any:
        """The step that is given the user's rows."""
        return self.parts.steps[0][1] if self.parts.steps else self.parts.network

    def network(self, rows: Array, shape: tuple[int, ...], *, two_classes: bool) -> Network:
        """Return the network, read on these encoded rows unless it has been read before."""
        if self._network is not None and self._network.mlp.n_inputs == rows.shape[1]:
            return self._network
        with self._as_given():
            network = read_network(self.parts, self._task, rows, shape)
            one = network.mlp.n_outputs == 1
            if network.note and one and (two_classes or self._threshold is not None):
                note = (
                    "The network's single raw output is read as the logit of the second class. "
                    "If it is a quantity, pass task='regression'."
                )
                network = read_network(self.parts, "classification", rows, shape)
                network = replace(network, note=note)
            self._network = replace(network, mlp=self._deciding(network, rows))
        return self._network

    def _deciding(self, network: Network, rows: Array) -> MLP:
        """Return the network with the model's calibration and threshold."""
        mlp, parts, threshold = network.mlp, self.parts, self._threshold
        two = mlp.head.exclusive and mlp.n_outputs == 2
        if threshold is not None and not (two or mlp.head.kind == "multilabel"):
            what = f"{mlp.n_outputs} classes" if mlp.head.exclusive else "a regression"
            raise OptionError(f"threshold is for two classes or for labels, not for {what}.")
        threshold = parts.threshold if threshold is None else threshold
        if parts.calibrator is not None:
            mlp = with_calibration(mlp, parts.calibrator)
        elif threshold is None and two and is_mlp(parts.network):
            predict = parts.network.predict
            if not getattr(predict, "__module__", "").startswith("sklearn."):
                with quiet():
                    threshold = own_threshold(mlp, predict, parts.network.classes_[1], rows)
        if threshold is None:
            return mlp
        return replace(mlp, head=replace(mlp.head, threshold=float(threshold)))

    def verify(self, encoded: Array, rows: Any, native: Convert, encode: Convert) -> None:
        """Check our outputs and verdicts for ``encoded`` against the model's own for ``rows``.

        ``native`` gives rows the form that the model was fitted on, and ``encode`` encodes them.
        """
        network, whole = self._network, self._whole
        assert network is not None
        regression = network.mlp.head.kind == "regression"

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
    keras = sys.modules["keras"]
    values = [(variable, variable.numpy().copy()) for variable in network.variables]
    return lambda: keras.StatelessScope(values)
