"""The result of `explain`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from sparx_widgets.argumentation.qaf import QAF
from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import OptionError
from sparx_widgets.models.mlp import MLP
from sparx_widgets.present.casting import subject_of
from sparx_widgets.present.features import input_names
from sparx_widgets.present.scene import Scene, stage
from sparx_widgets.present.stability import stability_table
from sparx_widgets.present.steps import Step
from sparx_widgets.present.subject import Subject
from sparx_widgets.present.tradeoff import Tradeoff, readable_counts, tradeoff_table
from sparx_widgets.sparx.faithfulness import Faithfulness
from sparx_widgets.sparx.graph import to_qaf
from sparx_widgets.sparx.size import is_count, requested_sizes
from sparx_widgets.sparx.study import Studies, Study

Scope = Literal["local", "global"]
KEEP: Any = object()


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why a network decided, as a small graph of arguments. It displays as the widget.

    Get one from `explain`. It never changes: methods return a new one.
    """

    _subject: Subject
    _studies: Studies = field(compare=False)

    @property
    def original(self) -> MLP:
        """The model as it was read. It takes the encoded input."""
        return self._subject.graph.original

    @property
    def network(self) -> MLP:
        """The clustered MLP, with one neuron per argument. It takes the encoded input."""
        return self._subject.graph.network

    @property
    def clusters(self) -> list[Indices]:
        """For each hidden layer, each neuron's row of that layer in `network`."""
        return list(self._subject.graph.clusters)

    @property
    def ids(self) -> tuple[tuple[str, ...], ...]:
        """For each hidden layer, the id on screen of each row of that layer in `network`."""
        return self._subject.cast.ids

    @cached_property
    def qaf(self) -> QAF:
        """The argumentation framework that is equivalent to `network`."""
        subject = self._subject
        inputs = input_names(subject.schema, subject.say)
        return to_qaf(self.network, [inputs, *self.ids, subject.outputs.names])

    @property
    def faithfulness(self) -> Faithfulness:
        """How well the graph matches the model."""
        return self._subject.graph.faithfulness

    @property
    def method(self) -> str:
        """How the graph was fitted."""
        return self._subject.graph.method

    @property
    def scope(self) -> Scope:
        """Whether this explains one case or all of the data."""
        return "global" if self._subject.case is None else "local"

    @property
    def target(self) -> Any:
        """The label of the class or output that is argued about."""
        return self._subject.outputs.labels[self._subject.target]

    @property
    def encoded(self) -> Array | None:
        """The case as `original`, `network` and `qaf` take it. None if global."""
        return None if self._subject.case is None else self._subject.case.encoded

    @property
    def model_output(self) -> Array | None:
        """The model's outputs for the case: for a classifier, one probability per class."""
        return answers[0] if (answers := self._subject.answers()) else None

    @property
    def graph_output(self) -> Array | None:
        """The graph's outputs for the case, in the same order. None if global."""
        return answers[1] if (answers := self._subject.answers()) else None

    @property
    def story(self) -> tuple[Step, ...]:
        """The steps of the explanation in plain language."""
        return self._scene.story

    def text(self) -> str:
        """Return the whole story as plain text, a paragraph per step."""
        return "\n\n".join(step.text for step in self.story)

    def with_options(
        self, *, clusters: Any = KEEP, target: Any = KEEP, scope: Scope = KEEP
    ) -> "Explanation":
        """Return this explanation at another size, about another class, or in the other scope.

        Samples and earlier fits are reused, and arguments keep their ids and places as far as
        they live on. The options are those of `explain`.
        """
        subject, scope = self._subject, self.scope if scope is KEEP else scope
        if scope not in ("local", "global"):
            raise OptionError(f"scope must be 'local' or 'global', not {scope!r}.")
        index = subject.target if target is KEEP else subject.outputs.index(target)
        sizes = self.network.widths
        sizes_asked = sizes if clusters is KEEP else requested_sizes(self.original.widths, clusters)
        if sizes_asked == sizes and scope == self.scope:
            return replace(self, _subject=replace(subject, target=index))
        study = self._studies.get(local=scope == "local")
        return replace(self, _subject=subject_of(study, sizes_asked, index, subject))

    def tradeoff(self, sizes: Iterable[int] | None = None) -> Tradeoff:
        """Return the faithfulness at each number of arguments per layer, 1 to 8 by default.

        The result is a data frame whose ``plot()`` draws the curves.
        """
        counts = list(readable_counts(self._study) if sizes is None else sizes)
        if not counts or not all(map(is_count, counts)):
            raise OptionError(f"sizes must be whole numbers of at least 1, not {sizes!r}.")
        return tradeoff_table(self._study, counts)

    def stability(self, repeats: int = 5) -> pd.DataFrame:
        """Return how well each argument survives other seeds, from 0 (not at all) to 1.

        The column ``neurons`` is the mean overlap with its counterpart's members, and
        ``features`` the mean share of its three leading features that lead there with the same
        sign. Read an argument with low values as one of several ways to tell the story.
        """
        if not is_count(repeats):
            raise OptionError(f"repeats must be a whole number of at least 1, not {repeats!r}.")
        return stability_table(self._subject, self._study, repeats)

    @property
    def _study(self) -> Study:
        return self._studies.get(local=self.scope == "local")

    @cached_property
    def _scene(self) -> Scene:
        return stage(self._subject)

    def __repr__(self) -> str:
        return f"Explanation({self._summary()})"

    def _summary(self) -> str:
        verdict = self._scene.verdict
        sizes = " + ".join(map(str, self.network.widths)) or "no"
        outputs = f" {verdict.model} ({verdict.aside})" if verdict.model else ""
        return f"{self.scope}, {verdict.name!r}{outputs}, {sizes} arguments"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        from sparx_widgets.widgets.sparx import SparxWidget

        display(SparxWidget(self))
