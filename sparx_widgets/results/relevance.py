"""The result of `explain_relevance`."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets import options
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.graph.nqbaf import NQBAF
from sparx_widgets.graph.properties import check_properties
from sparx_widgets.methods.lrp.derive import derive_nqbaf
from sparx_widgets.methods.sparx.fitting import subject_of
from sparx_widgets.methods.sparx.size import READABLE, evenly
from sparx_widgets.methods.sparx.sparsifier import Sparsifiers
from sparx_widgets.network.mlp import MLP
from sparx_widgets.render.payload import Json
from sparx_widgets.render.presenter import choice, plain_payload
from sparx_widgets.results.base import KEEP, Result
from sparx_widgets.text.names import input_names
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.relevance import RelevanceRecord, neuron_id, stage_relevance
from sparx_widgets.text.wording import Wording


@dataclass(frozen=True, eq=False, repr=False)
class RelevanceExplanation(Result):
    """One output's logit, handed back through the network by LRP. It displays as the widget."""

    _record: RelevanceRecord
    _sparsifiers: Sparsifiers | None = None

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
        return "neurons" if self._record.clusters is None else "clusters"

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
        return [float(flow.kept(layer).sum()) for layer in range(len(flow.layer_rules))]

    @cached_property
    def nqbaf(self) -> NQBAF:
        """The whole framework: an argument for every edge, and a group for every neuron."""
        record = self._record
        hidden = [
            neuron_id(layer, i) for layer, n in enumerate(record.mlp.widths) for i in range(n)
        ]
        names = [
            *input_names(record.schema, record.say),
            *hidden,
            record.outputs.names[record.target],
        ]
        return derive_nqbaf(record.propagation, names)

    def properties(self) -> pd.DataFrame:
        """Return whether each of the twelve properties of Table 1 is held, violated or vacuous."""
        rows = [asdict(found) | {"status": found.status} for found in check_properties(self.nqbaf)]
        return pd.DataFrame(rows, pd.RangeIndex(1, 13, name="property"))

    def with_options(
        self,
        *,
        rule: str = KEEP,
        target: Any = KEEP,
        grouping: str = KEEP,
        clusters: int = KEEP,
        templates: Any = KEEP,
    ) -> "RelevanceExplanation":
        """Return this explanation with other options of `explain_relevance`, or other templates."""
        record = replace(
            self._record,
            rule=self.rule if rule is KEEP else options.RULE(rule),
            target=self._record.target if target is KEEP else self._record.outputs.index(target),
            size=self._record.size if clusters is KEEP else options.SHOWN(clusters),
            say=self._record.say if templates is KEEP else Wording(templates),
        )
        grouping = self.grouping if grouping is KEEP else grouping
        if grouping not in ("neurons", "clusters"):
            raise OptionError(f"grouping must be 'neurons' or 'clusters', not {grouping!r}.")
        if grouping == "neurons":
            record = replace(record, clusters=None, ids=())
        elif record.clusters is None or record.size != self._record.size:
            if self._sparsifiers is None:
                raise OptionError("This was loaded from a file. Clustering needs the model.")
            sizes = evenly(record.mlp.widths, record.size)
            sparx = subject_of(self._sparsifiers.get(local=True), sizes, record.target)
            record = replace(record, clusters=sparx.graph.clusters, ids=sparx.cast.ids)
        return replace(self, _record=record)

    @cached_property
    def _narrative(self) -> Narrative:
        return stage_relevance(self._record)

    def _payload(self, share: float, *, live: bool) -> Json:
        record, say = self._record, self._record.say
        choices = [
            choice(say, "rule", self.rule, options.RULE.choices),
            choice(say, "grouping", self.grouping, ("neurons", "clusters")),
        ]
        largest = min(max(READABLE, record.size), max(record.mlp.widths, default=0))
        size = {"size": record.size, "largest": largest, "choices": choices}
        return plain_payload(
            self._narrative,
            share,
            record.outputs,
            record.target,
            size,
            "" if live else "ui.needs_kernel",
        )

    def _ipython_display_(self) -> None:
        from sparx_widgets.widgets.relevance import RelevanceWidget

        RelevanceWidget(self)._ipython_display_()
