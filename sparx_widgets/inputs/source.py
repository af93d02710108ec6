"""What an explanation was read from, so that it can be read again in another way."""

from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.reader import TableReader
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.inputs.text.reader import TextReader

Reader = TableReader | TextReader


@dataclass(frozen=True, eq=False)
class Source:
    """A model with its data, our copy of the case, and the method that the user asked for."""

    reader: Reader
    x: Any
    method: str | None

    def read(self, layer: Any = None) -> Snapshot:
        """Return the snapshot, with this layer traced."""
        plain = self.method in ("refined", "paper")
        if plain and layer is not None:
            raise OptionError(f"layer is for method='traced'. Leave out method={self.method!r}.")
        snapshot = self.reader.read(self.x, trace=self.method == "traced", layer=layer)
        if plain:
            snapshot.network.as_mlp(f"method={self.method!r}")
        return snapshot

    def with_model(self, model: Any) -> "Source":
        """Return the same data and case, for another model."""
        return replace(self, reader=self.reader.with_model(model))
