"""The result of `explain_relevance`."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.argumentation.nqbaf import NQBAF
from sparx_widgets.argumentation.properties import check_properties
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.lrp.derive import derive_nqbaf
from sparx_widgets.lrp.rules import RULES, check_rule
from sparx_widgets.models.mlp import MLP
from sparx_widgets.present.debates.casting import subject_of
from sparx_widgets.present.debates.features import input_names
from sparx_widgets.present.debates.layout import MOST_ARGUMENTS
from sparx_widgets.present.scenes.relevance_scene import (
    RelevanceSubject,
    neuron_id,
    stage_relevance,
)
from sparx_widgets.present.scenes.scene import Scene
from sparx_widgets.present.screen.instruments import choice, plain_payload
from sparx_widgets.present.screen.payload import Json
from sparx_widgets.present.words.wording import Wording
from sparx_widgets.result import KEEP, Result
from sparx_widgets.sparx.size import READABLE, checked_count, evenly
from sparx_widgets.sparx.study import Studies


@dataclass(frozen=True, eq=False, repr=False)
class RelevanceExplanation(Result):
    """One output's logit, handed back through the network by LRP. It displays as the widget."""

    _subject: RelevanceSubject
    _studies: Studies | None = None

    @property
    def original(self) -> MLP:
        """The model as it was read. It takes the encoded input."""
        return self._subject.mlp

    @property
    def rule(self) -> str:
        """``"paper"`` or ``"epsilon"``."""
        return self._subject.rule

    @property
    def grouping(self) -> str:
        """Whether the picture shows the strongest ``"neurons"`` or SpArX's ``"clusters"``."""
        return "neurons" if self._subject.clusters is None else "clusters"

    @property
    def score(self) -> float:
        """The target's logit, or a regression's value before any last function."""
        return self._subject.propagation.score

    @property
    def relevance(self) -> list[Array]:
        """One array per layer, encoded inputs first. Other outputs than the target have none."""
        *layers, _ = self._subject.propagation.relevance
        units = np.arange(len(self.original.biases[-1]))
        return [*layers, frozen(self.score * (units == min(self._subject.target, units[-1])))]

    @property
    def bias_relevance(self) -> list[float]:
        """For each layer after the inputs, what stays with its biases. Zero by the paper's rule."""
        flow = self._subject.propagation
        return [float(flow.kept(layer).sum()) for layer in range(len(flow.splits))]

    @cached_property
    def nqbaf(self) -> NQBAF:
        """The whole framework: an argument for every edge, and a group for every neuron."""
        subject = self._subject
        hidden = [
            neuron_id(layer, i) for layer, n in enumerate(subject.mlp.widths) for i in range(n)
        ]
        names = [
            *input_names(subject.schema, subject.say),
            *hidden,
            subject.outputs.names[subject.target],
        ]
        return derive_nqbaf(subject.propagation, names)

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
        subject = replace(
            self._subject,
            rule=self.rule if rule is KEEP else check_rule(rule),
            target=self._subject.target if target is KEEP else self._subject.outputs.index(target),
            size=self._subject.size
            if clusters is KEEP
            else checked_count("clusters", clusters, MOST_ARGUMENTS - 1),
            say=self._subject.say if templates is KEEP else Wording(templates),
        )
        grouping = self.grouping if grouping is KEEP else grouping
        if grouping not in ("neurons", "clusters"):
            raise OptionError(f"grouping must be 'neurons' or 'clusters', not {grouping!r}.")
        if grouping == "neurons":
            subject = replace(subject, clusters=None, ids=())
        elif subject.clusters is None or subject.size != self._subject.size:
            if self._studies is None:
                raise OptionError("This was loaded from a file. Clustering needs the model.")
            sizes = evenly(subject.mlp.widths, subject.size)
            sparx = subject_of(self._studies.get(local=True), sizes, subject.target)
            subject = replace(subject, clusters=sparx.graph.clusters, ids=sparx.cast.ids)
        return replace(self, _subject=subject)

    @cached_property
    def _scene(self) -> Scene:
        return stage_relevance(self._subject)

    def _payload(self, share: float, *, live: bool) -> Json:
        subject, say = self._subject, self._subject.say
        choices = [
            choice(say, "rule", self.rule, RULES),
            choice(say, "grouping", self.grouping, ("neurons", "clusters")),
        ]
        largest = min(max(READABLE, subject.size), max(subject.mlp.widths, default=0))
        size = {"size": subject.size, "largest": largest, "choices": choices}
        return plain_payload(
            self._scene,
            share,
            subject.outputs,
            subject.target,
            size,
            "" if live else "ui.needs_kernel",
        )

    def _ipython_display_(self) -> None:
        from sparx_widgets.widgets.relevance import RelevanceWidget

        RelevanceWidget(self)._ipython_display_()
