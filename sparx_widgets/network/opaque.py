"""A model that can only be called: a function, a forest, or a network that we cannot read."""

from dataclasses import dataclass
from typing import ClassVar, NoReturn

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import UnreadableError
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.head import Head


@dataclass(frozen=True, eq=False, repr=False)
class Opaque(BaseNetwork):
    """Stands where a network would. It has no layers, so the user's call does all the work."""

    head: Head
    inputs: int
    outputs: int
    """The number of logits."""
    cost: int
    """A guess at what one row costs, in multiplications. It sets how many rows are affordable."""
    because: str
    methods: ClassVar[tuple[str, ...]] = ("none",)

    def __repr__(self) -> str:
        return f"Opaque({self.inputs} → {self.outputs}, {self.head.kind})"

    @property
    def hidden_because(self) -> str:
        return self.because

    @property
    def n_inputs(self) -> int:
        return self.inputs

    @property
    def n_logits(self) -> int:
        return self.outputs

    @property
    def n_weights(self) -> int:
        return self.cost

    @property
    def widths(self) -> tuple[int, ...]:
        return ()

    def forward(self, values: Array) -> NoReturn:
        self.as_mlp("Running its layers")

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        self.as_mlp("Silencing")

    def as_mlp(self, purpose: str) -> NoReturn:
        raise needs_neurons(self.because, purpose)


def needs_neurons(because: str, purpose: str) -> UnreadableError:
    """Return the error for a ``purpose`` that a model's predictions alone cannot serve."""
    return UnreadableError(
        f"{because} {purpose} needs a network's neurons. The reasons, rules, what-if and "
        "suggestions do not."
    )
