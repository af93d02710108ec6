"""What an explanation was read from, so that it can be read again in another way."""

from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.media.table import TableReader
from sparx_widgets.media.text import TextReader

Reader = TableReader | TextReader


@dataclass(frozen=True, eq=False)
class Source:
    """A model with its data, our copy of the case, and the method that the user asked for."""

    reader: Reader
    x: Any
    method: str | None
    was_raw: bool = False
    """Whether the outputs were shown as they are, before the user chose how to read them."""
    outcome: Array | None = None
    """The true outcome of a case that an audit has picked."""

    def read(self, layer: Any = None) -> Snapshot:
        """Return the snapshot, with this layer traced."""
        plain = self.method in ("refined", "paper")
        if plain and layer is not None:
            raise OptionError(f"layer is for method='traced'. Leave out method={self.method!r}.")
        snapshot = self.reader.read(self.x, trace=self.method == "traced", layer=layer)
        if plain:
            purpose = f"method={self.method!r}"
            snapshot.neurons_for(purpose).as_mlp(purpose)
        return snapshot.with_outcome(self.outcome)

    def with_model(self, model: Any) -> "Source":
        """Return the same data and case, for another model."""
        return replace(self, reader=self.reader.with_model(model))

    def with_task(self, task: str | None, *, raw: bool) -> "Source":
        """Return the same model, read in another way. Its outputs may be ``raw`` so far."""
        other = self.with_model(self.reader.model.with_task(task))
        return replace(other, was_raw=raw or self.was_raw)
