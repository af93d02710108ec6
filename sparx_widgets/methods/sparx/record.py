"""Everything that a SpArX explanation is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.schema import Case
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.activity import Activity
from sparx_widgets.methods.sparx.carriers import Carriers
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.effects import ArgumentEffects
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network
from sparx_widgets.qaf.building import PlainDebate


@dataclass(frozen=True, eq=False, kw_only=True)
class SparxRecord(ReasonsRecord):
    """A record with a fitted graph, and the names of its arguments."""

    neurons: Network = field(init=False, default=cast(Network, None))
    """The graph's `original`."""
    head: Head = field(init=False, default=cast(Head, None))
    graph: ClusteredMLP
    naming: Naming
    none_faithful: bool = False
    """Whether the search for a size found none that is faithful."""
    activities: Mapping[str, Activity] = field(default_factory=dict)
    """When each argument is active, by its id, if that was searched for."""
    carriers: Mapping[str, tuple[Carriers, ...]] = field(default_factory=dict)
    """The arguments that carry each rule of an output, by the output's position."""
    argument_effects: Mapping[str, ArgumentEffects] = field(default_factory=dict)
    """The arguments' effects on an output, by its position. A very large graph has none."""
    turns: Mapping[str, Case] = field(default_factory=dict)
    """For an output's position, the case with the one change that turns it or comes nearest."""
    debate: PlainDebate | None = None
    """In a file, the debate of the Weights view as the reader had edited it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "neurons", self.graph.original)
        object.__setattr__(self, "head", self.graph.original.head)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of arguments in each layer of the graph."""
        return self.graph.network.widths

    @property
    def faithfulness(self) -> Faithfulness:
        """The graph's measures, judged on the output that is argued about."""
        return self.graph.faithfulness.about(self.target)

    @property
    def own_argument_effects(self) -> ArgumentEffects | None:
        """The arguments' effects on the target, if they are known."""
        return self.argument_effects.get(str(self.target))

    def answers(self) -> tuple[Array, Array] | None:
        """Return the model's and the graph's outputs for the case, if there is one."""
        if self.case is None:
            return None
        return self.outputs_at(), frozen(self.graph.network.predict(self.case.encoded)[0])

    @property
    def from_average(self) -> bool:
        """Whether inputs are measured from an average case. The paper measures them from zero."""
        return self.graph.method != "paper" and bool(self.schema.reference.any())
