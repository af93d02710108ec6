"""What an explanation is about, which is all that its reasons need."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.data.snapshot import Finding
from sparx_widgets.errors import OptionError, needs_neurons
from sparx_widgets.methods.reasons.effects import OUTPUT, SCORE, Effects, Reasons
from sparx_widgets.methods.reasons.evidence import Evidence
from sparx_widgets.methods.reasons.groups import LARGE, MOST_GROUPS, Flows
from sparx_widgets.methods.reasons.rules import RuleFlows, Rules
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network


@dataclass(frozen=True, eq=False, kw_only=True)
class ReasonsRecord:
    """A model, the case and class that it is asked about, and the source of its reasons."""

    head: Head
    neurons: Network | None = None
    no_neurons_note: str = ""
    """What to tell the user if there are none."""
    schema: Schema
    outputs: Outputs
    case: Case | None
    target: int
    reasons: Reasons | None
    """None for a file of version 1."""
    most_groups: int = MOST_GROUPS
    notes: tuple[str, ...] = ()
    """How the model was read, where that was a guess."""
    findings: tuple[Finding, ...] = ()
    rows: tuple[int, int] | None = None
    """How many rows of the data were used, and how many it has."""
    row: int | None = None
    """The position in the data of the row that was browsed to."""
    unedited: Case | None = None
    """The case that the graph is fitted around, if ``case`` is an edit of it."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    other_evidence: Mapping[str, Mapping[str, Evidence]] = field(default_factory=dict)
    """In a file, the evidence for each output that it has reasons for, by its position."""

    rewritten: tuple[str, float] | None = None
    """If the case is an edited text: the text before, and the model's output for that."""
    rules_pending: bool = False
    """Whether this is shown before the search for its rules."""
    done: float = 1.0
    """The share of the work on its reasons that is done. Below 1, they are an early estimate."""

    @property
    def scope(self) -> Literal["local", "global"]:
        """Whether this explains one case or all of the data."""
        return "global" if self.case is None else "local"

    @property
    def regression(self) -> bool:
        """Whether the outputs are quantities, not probabilities."""
        return self.head.kind == "regression"

    @property
    def score_scale(self) -> int:
        """The scale of tables of effects: the log-odds, or a regression's own units."""
        return OUTPUT if self.regression else SCORE

    @property
    def favourite(self) -> int:
        """The class that the model decides for, or across all cases the one argued about."""
        return self.target if self.case is None else self.case.decision(self.head)

    def outputs_at(self, case: Case | None = None) -> Array:
        """Return what the user's own call gives for a case, by default the one explained."""
        return frozen(self.head.plain((case or self.require_case()).logits[None])[0])

    @property
    def layer(self) -> str | None:
        """The name of the layer that is watched, if the network is traced."""
        return self.neurons.layer if self.neurons else None

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each hidden layer."""
        return self.neurons.widths if self.neurons else ()

    @property
    def n_outputs(self) -> int:
        """The number of classes, labels or quantities."""
        return len(self.outputs.labels)

    @property
    def n_logits(self) -> int:
        """The number of logits, which is one for a binary head."""
        return 1 if self.head.kind == "binary" else self.n_outputs

    def neurons_for(self, purpose: str) -> Network:
        """Return the model's neurons, or say that a ``purpose`` cannot be served without them."""
        if self.neurons is None:
            raise needs_neurons(self.no_neurons_note, purpose)
        return self.neurons

    def all_findings(self) -> tuple[Finding, ...]:
        """Return the findings on the input, and that on the traced layer."""
        share = self.flows().unrouted if self.layer and self.effects() else 0.0
        values = {"layer": self.layer or "", "share": f"{share:.0%}"}
        return (*self.findings, Finding("unrouted", values)) if share > LARGE else self.findings

    def require_case(self) -> Case:
        """Return the case, for questions that only a local explanation can answer."""
        if self.case is None:
            raise OptionError("This explanation is about all cases. Pass a row as x to change one.")
        return self.case

    def effects(self, *, components: bool = False) -> Effects | None:
        """Return the true effects on the target, unless a file lacks them."""
        return self.reasons.effects(self.target, components=components) if self.reasons else None

    def require_effects(self) -> Effects:
        """Return the true effects of the user's columns."""
        if (effects := self.effects()) is None:
            raise OptionError(
                f"This file holds no reasons for {self.outputs.names[self.target]!r}: its effects "
                "are the graph's, in to_frame('features'). Call explain with the model for them."
            )
        return effects

    def flows(self) -> Flows:
        """Return those effects, divided among groups of neurons."""
        self.require_effects()
        assert self.reasons is not None
        return self.reasons.flows(self.target, self.most_groups)

    def rule_flows(self) -> RuleFlows:
        """Return the model's rules, and how much of those effects passes through each."""
        if self.rules_pending or self.reasons is None:
            return RuleFlows(Rules(lack="pending" if self.rules_pending else "file"))
        return self.reasons.rule_flows(self.target)

    def has_effects(self, target: int) -> bool:
        """Whether the true effects on another output can be had."""
        return self.reasons is not None and self.reasons.has_effects(target)

    def silenced(self) -> Array:
        """Return the target's output, and then that with each group held. It may be empty."""
        assert self.reasons is not None
        return self.reasons.silenced(self.target, self.most_groups)


Record = TypeVar("Record", bound=ReasonsRecord)
