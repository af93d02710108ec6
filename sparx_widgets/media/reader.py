"""What the readers of tables and of texts share: a model, which is read once."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar

import numpy as np

from sparx_widgets.errors import SparxError
from sparx_widgets.models.model import Model
from sparx_widgets.models.reading import ReadModel, find_heads, read_model
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.readers.base import Probe

AnyModel = TypeVar("AnyModel", bound=Model)


class ModelReader(ABC, Generic[AnyModel]):
    """Holds our copy of a model, and what has been read of it."""

    def __init__(self, model: AnyModel, class_names: Any) -> None:
        self.model, self._class_names = model, class_names
        self._forget()

    def with_model(self, model: AnyModel) -> Self:
        """Return the reader of another model, head or task, with the same data."""
        other = copy.copy(self)
        other.model = model
        other._forget()
        other._start()
        return other

    def _forget(self) -> None:
        self.heads: HeadChoice | None = None
        """None until the model has run."""
        self.read_model: ReadModel | None = None
        self._traced: dict[str | None, ReadModel] = {}

    @abstractmethod
    def _start(self) -> None:
        """Read the model on the data, if there is any."""

    @contextmanager
    def _deferring(self) -> Iterator[None]:
        """Hold back an error about the default head, since the user may yet ask for another."""
        try:
            yield
        except SparxError:
            if self.heads is None or len(self.heads.names) < 2 or self.heads.chosen:
                raise

    def _read_on(self, probe: Probe, labels: np.ndarray | None) -> ReadModel:
        self._traced = {}
        self.heads = find_heads(self.model, probe)
        return read_model(self.model, probe, self.heads, labels, self._class_names)

    def _watched(self, layer: Any, refusal: str = "") -> ReadModel:
        """Return the network as it is traced at a layer, or at the one that we choose."""
        assert self.read_model is not None
        if None not in self._traced:
            self._traced[None] = self.read_model.traced(refusal)
        # The user passes a module of their own model, but our copy has other objects. So the module
        # is looked up by its name.
        if self.model.network and not isinstance(layer, str | None):
            layer = self.model.network.layer_names.get(id(layer), repr(layer))
        if layer not in self._traced:
            self._traced[layer] = self._traced[None].watching(layer)
        return self._traced[layer]
