"""Everything that a SpArX explanation is made from. It holds no rows of data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.schema import Case, Schema
from sparx_widgets.methods.evidence import Evidence
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.network.outputs import Outputs


@dataclass(frozen=True, eq=False)
class SparxRecord:
    """A graph, the case and class that it is asked about, and the names of its arguments."""

    graph: ClusteredMLP
    schema: Schema
    outputs: Outputs
    case: Case | None
    target: int
    naming: Naming
    notes: tuple[str, ...] = ()
    """How the model was read, where that was a guess."""
    rows: tuple[int, int] | None = None
    """How many rows of the data were used, and how many it has."""
    none_faithful: bool = False
    """Whether the search for a size found none that is faithful."""
    row: int | None = None
    """The position in the data of the row that was browsed to."""
    unedited: Case | None = None
    """The case that the graph was fitted around, if ``case`` is an edit of it."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)

    @property
    def scope(self) -> Literal["local", "global"]:
        """Whether this explains one case or all of the data."""
        return "global" if self.case is None else "local"

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of arguments in each hidden layer."""
        return self.graph.network.widths

    @property
    def regression(self) -> bool:
        """Whether the outputs are quantities, not probabilities."""
        return self.graph.network.head.kind == "regression"

    def require_case(self) -> Case:
        """Return the case, for questions that only a local explanation can answer."""
        if self.case is None:
            raise OptionError("This explanation is about all cases. Pass a row as x to change one.")
        return self.case

    def answers(self) -> tuple[Array, Array] | None:
        """Return the model's and the graph's outputs for the case, if there is one."""
        if self.case is None:
            return None
        model, graph = self.graph.original, self.graph.network
        x = self.case.encoded
        return frozen(model.predict(x)[0]), frozen(graph.predict(x)[0])

    @property
    def favourite(self) -> int:
        """The class that the model decides for, or across all cases the one argued about."""
        answers = self.answers()
        return self.target if answers is None else int(answers[0].argmax())

    @property
    def from_average(self) -> bool:
        """Whether inputs are measured from an average case. The paper measures them from zero."""
        return self.graph.method != "paper" and bool(self.schema.reference.any())
