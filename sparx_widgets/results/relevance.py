"""The result of `explain_relevance`."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.frontend.presenter import RelevancePresenter
from sparx_widgets.methods.lrp.contributions import RelevanceRecord, neuron_id
from sparx_widgets.methods.lrp.derive import derive_nqbaf
from sparx_widgets.methods.sparx.fitting import fit_record
from sparx_widgets.methods.sparx.size import evenly
from sparx_widgets.narration.names import input_names
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.options import GROUPING, RULE, SHOWN
from sparx_widgets.qaf.nqbaf import NQBAF, check_properties
from sparx_widgets.results.base import Result
from sparx_widgets.results.request import Subject
from sparx_widgets.results.workspace import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class RelevanceExplanation(Result):
    """One output's logit, handed back through the network by LRP. It displays as the widget."""

    _record: RelevanceRecord
    _workspace: Workspace | None = None

    @cached_property
    def presenter(self) -> RelevancePresenter:
        return RelevancePresenter(self._record, self._say)

    @property
    def options(self) -> dict[str, Any]:
        own = {"rule": self.rule, "grouping": self.grouping, "clusters": self._record.size}
        return super().options | own

    @property
    def original(self) -> MLP:
        """The model as it was read. It takes the encoded input."""
        return self._record.mlp

    @property
    def rule(self) -> str:
        """``"paper"`` or ``"epsilon"``."""
        return self._record.rule

    @property
    def grouping(self) -> str:
        """Whether the picture shows the strongest ``"neurons"`` or SpArX's ``"clusters"``."""
        return self._record.grouping

    @property
    def score(self) -> float:
        """The target's logit, or a regression's value before any last function."""
        return self._record.propagation.score

    @property
    def relevance(self) -> list[Array]:
        """One array per layer, encoded inputs first. Other outputs than the target have none."""
        *layers, _ = self._record.propagation.relevance
        units = np.arange(len(self.original.biases[-1]))
        return [*layers, frozen(self.score * (units == min(self._record.target, units[-1])))]

    @property
    def bias_relevance(self) -> list[float]:
        """For each layer after the inputs, what stays with its biases. Zero by the paper's rule."""
        flow = self._record.propagation
        return [float(flow.kept(layer).sum()) for layer in range(len(flow.rules))]

    @cached_property
    def nqbaf(self) -> NQBAF:
        """The whole framework: an argument for every edge, and a group for every neuron."""
        record = self._record
        hidden = [
            neuron_id(layer, i) for layer, n in enumerate(record.mlp.widths) for i in range(n)
        ]
        names = [
            *input_names(record.schema, record.case, self._say),
            *hidden,
            record.outputs.names[record.target],
        ]
        return derive_nqbaf(record.propagation, names)

    def properties(self) -> pd.DataFrame:
        """Return whether each of the twelve properties of Table 1 is held, violated or vacuous."""
        rows = [asdict(found) | {"status": found.status} for found in check_properties(self.nqbaf)]
        return pd.DataFrame(rows, pd.RangeIndex(1, 13, name="property"))

    def with_options(self, **changes: Any) -> "RelevanceExplanation":
        """Return this explanation with other options of `explain_relevance`, or ``templates``."""
        now, wanted = self._record, self._options_with(changes, self.options)
        target, size = now.outputs.index(wanted["target"]), SHOWN(wanted["clusters"])
        record = replace(now, rule=RULE(wanted["rule"]), target=target, size=size)
        if GROUPING(wanted["grouping"]) == "neurons":
            record = replace(record, clusters=None, ids=())
        elif now.clusters is None or size != now.size:
            if self._workspace is None:
                raise OptionError("This was loaded from a file. Clustering needs the model.")
            sparsifier = self._workspace.sparsifier(Subject(local=True))
            sparx = fit_record(sparsifier, evenly(record.mlp.widths, size), target)
            record = replace(record, clusters=sparx.graph.clusters, ids=sparx.naming.ids)
        return replace(self, _record=record, _say=self._wording(changes))
