"""Our own copy of the user's model, which later changes to theirs do not reach."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.network.kinds import Settings, library, sklearn_settings
from sparx_widgets.network.readers.frameworks import read_network, reader_for, verify
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.sklearn_reader import Parts, is_mlp, unwrap
from sparx_widgets.threads import one_thread, quiet

Convert = Callable[[Any], Any]


class Model:
    """A model taken apart. Its network is read from the first rows that it is given."""

    def __init__(self, model: Any, task: str | None) -> None:
        theirs = unwrap(model)
        reader_for(theirs, task)
        self.settings, self._weights = sklearn_settings(), _keras_weights(theirs.network)
        self._task = task
        self._network: Network | None = None
        # An optimiser's state is thrice the weights, and Keras cannot copy every model.
        memo: dict[int, Any] = {id(getattr(theirs.network, "_optimizer", None)): None}
        if "keras" in library(theirs.network):
            memo[id(theirs.network)] = theirs.network
        self.parts = Parts(
            tuple((name, _copied(step, memo)) for name, step in theirs.steps),
            _copied(theirs.network, memo),
            tuple(_copied(target, memo) for target in theirs.targets),
        )
        self.wrapped = model is not theirs.network
        self._whole = _copied(model, memo) if self.wrapped and is_mlp(theirs.network) else None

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
            if network.note and network.mlp.n_outputs == 1 and two_classes:
                note = (
                    "The network's single raw output is read as the logit of the second class. "
                    "If it is a quantity, pass task='regression'."
                )
                network = read_network(self.parts, "classification", rows, shape)
                network = replace(network, note=note)
        self._network = network
        return network

    def verify(self, encoded: Array, rows: Any, native: Convert, encode: Convert) -> None:
        """Check our outputs for ``encoded`` against the whole model's for the user's ``rows``.

        ``native`` gives rows the form that the model was fitted on, and ``encode`` encodes them.
        """
        network = self._network
        assert network is not None
        method = "predict" if network.mlp.head.kind == "regression" else "predict_proba"

        def run(frame: Any) -> Any:
            if self._whole is not None:
                return getattr(self._whole, method)(native(frame))
            # Other networks take one float type only, which a pipeline need not give them.
            return network.run(encode(frame))

        with self._as_given():
            verify(network, encoded, run, rows)

    @contextmanager
    def _as_given(self) -> Iterator[None]:
        # The idle threads of numpy and of the framework would spin on each other's cores.
        with one_thread(), self.settings(), self._weights():
            yield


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
