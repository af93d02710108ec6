"""The result of `explain`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparx_widgets.argumentation.qaf import QAF
from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import OptionError
from sparx_widgets.models.mlp import MLP
from sparx_widgets.models.reading import likeliest
from sparx_widgets.present.debates.casting import subject_of, with_evidence
from sparx_widgets.present.debates.debate import OUTCOME
from sparx_widgets.present.debates.features import input_names
from sparx_widgets.present.debates.revise import with_edits, with_names
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.scenes.questions import answer
from sparx_widgets.present.scenes.scene import Scene, stage
from sparx_widgets.present.screen.instruments import sparx_payload
from sparx_widgets.present.screen.payload import Json
from sparx_widgets.present.tables.stability import stability_table
from sparx_widgets.present.tables.tradeoff import Tradeoff, readable_counts, tradeoff_table
from sparx_widgets.present.telling.dialogue import Answer
from sparx_widgets.present.telling.what_if import (
    comparison,
    counterfactuals,
    edits_of,
    what_if_step,
)
from sparx_widgets.present.words.wording import Wording
from sparx_widgets.result import KEEP, Result
from sparx_widgets.sparx.faithfulness import Faithfulness
from sparx_widgets.sparx.graph import to_qaf
from sparx_widgets.sparx.sample import Sample
from sparx_widgets.sparx.size import is_count, requested_sizes
from sparx_widgets.sparx.study import Studies, Study

Scope = Literal["local", "global"]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Why a network decided, as a small graph of arguments. It displays as the widget.

    Get one from `explain`. It never changes: methods return a new one.
    """

    _subject: Subject
    _studies: Studies | None = None
    """None for a loaded explanation, which has neither the pipeline nor the data."""
    _left: Subject | None = None
    """How the other scope looked when it was left, so that names and edits come back."""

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

    def with_options(
        self,
        *,
        clusters: Any = KEEP,
        target: Any = KEEP,
        scope: Scope = KEEP,
        row: int | None = KEEP,
        edits: Mapping[str, Any] = KEEP,
        names: Mapping[str, str] = KEEP,
        templates: Mapping[str, str] = KEEP,
    ) -> "Explanation":
        """Return this explanation with some things changed.

        Samples and earlier fits are reused, and arguments keep their ids and places as far as
        they live on.

        Parameters
        ----------
        clusters, target
            As for `explain`.
        scope : {"local", "global"}
            This case, or all cases.
        row : int or None
            The position of a row of ``data`` to explain instead, or None for ``x`` again.
        edits : mapping
            New values for features of the case. The graph stays as it was fitted.
        names : mapping
            A name for each argument id.
        templates : mapping
            New text for keys of ``sparx_widgets.TEMPLATES``.
        """
        subject, left = self._subject, self._left
        if templates is not KEEP:
            subject = replace(subject, say=Wording(templates))
        moves = row is not KEEP and row != subject.row
        if scope is KEEP:
            browsing = moves and (row is not None or self._live.reading.case is not None)
            scope = "local" if browsing else "global" if moves else self.scope
        if scope not in ("local", "global"):
            raise OptionError(f"scope must be 'local' or 'global', not {scope!r}.")
        index = subject.target if target is KEEP else subject.outputs.index(target)
        now = self.network.widths
        sizes = now if clusters is KEEP else requested_sizes(self.original.widths, clusters)
        if moves or sizes != now or scope != self.scope:
            if scope != self.scope:
                back, left = self._left, subject
                if back and back.row == subject.row:
                    subject = replace(back, say=subject.say)
            before = replace(subject, row=row) if moves else subject
            study = self._live.get(local=scope == "local", row=before.row)
            if moves and target is KEEP and self.network.head.exclusive:
                # Browsing follows the verdict, unless the reader had turned to another class.
                follows = self.scope == "global" or index == likeliest(self._study.reading)
                index = likeliest(study.reading) if follows else index
            if edits is KEEP and not moves and scope == "local":
                edits = edits_of(subject, study.reading)
            subject = subject_of(study, sizes, index, before)
        elif index != subject.target:
            # What the outcome rests on changes with the class, and a file cannot count again.
            lasting = {key: found for key, found in subject.evidence.items() if key != OUTCOME}
            subject = replace(subject, target=index, evidence=lasting)
            subject = with_evidence(subject, self._studies.reading) if self._studies else subject
        if edits is not KEEP:
            subject = with_edits(subject, self._live.reading, edits)
        if names is not KEEP:
            subject = with_names(subject, names)
        return replace(self, _subject=subject, _left=left)

    def rename(self, names: Mapping[str, str]) -> "Explanation":
        """Return this explanation with names for some arguments, like ``{"A": "record"}``."""
        given = with_names(self._subject, names).cast.names
        kept = {key: name for key, name in self._subject.cast.names.items() if key not in names}
        return self.with_options(names={**kept, **given})

    def why_not(self, other: Any, about: str | None = None) -> dict[str, Any]:
        """Return what speaks for the verdict rather than for the class ``other``.

        For one case, ``base`` plus the ``terms`` is the graph's log-odds of the two classes.
        """
        return self._ask(f"why_not:{self._subject.outputs.index(other)}", about)

    def evidence(self, about: str | None = None) -> dict[str, Any]:
        """Return how the rows of ``data`` that share what a node rests on turned out.

        The keys are ``conditions``, ``cases``, ``observed``, ``predicted``, ``overall``, ``thin``
        and ``text``. It needs ``labels``.
        """
        return self._ask("evidence", about)

    def members(self, argument: str) -> dict[str, Any]:
        """Return an argument's ``neurons``, and the ``match``: its share of their activity."""
        return self._ask("members", argument)

    def silence(self, argument: str) -> dict[str, Any]:
        """Return the target's output ``before`` and ``after`` an argument is silenced.

        ``graph`` is the graph's prediction, and ``model`` the true effect of silencing its neurons.
        """
        return self._ask("silence", argument)

    def what_if(self, edits: Mapping[str, Any]) -> dict[str, Any]:
        """Return ``model``, ``graph`` and ``arguments``, each ``before`` and ``after`` edits."""
        start = replace(self._subject, case=self._subject.require_case(), unedited=None)
        subject = with_edits(start, self._live.reading, edits)
        return comparison(subject) | {"text": what_if_step(subject).text}

    def counterfactuals(
        self, *, locked: Iterable[str] = (), to: Any = None, count: int = 3
    ) -> list[dict[str, Any]]:
        """Return a few small changes that make the model decide otherwise.

        Parameters
        ----------
        locked : iterable of str
            Features that must stay as they are.
        to : label, name or float, optional
            The class or value to reach. By default the target, or any other class if that is
            already the verdict. A regression moves by one standard deviation of its output.
        count : int
            The most to return. The list is empty if none was found.

        Returns
        -------
        list of dict
            Each has ``changes``, the ``model_output`` and ``verdict`` with them, and ``text``.
        """
        if not is_count(count):
            raise OptionError(f"count must be a whole number of at least 1, not {count!r}.")
        return counterfactuals(self._subject, self._live.reading, locked, to, count)

    def tradeoff(self, sizes: Iterable[int] | None = None) -> Tradeoff:
        """Return the faithfulness at each number of arguments per layer, 1 to 8 by default.

        The result is a data frame whose ``plot()`` draws the curves.
        """
        counts = list(
            readable_counts(self._study)
            if sizes is None
            else np.ravel(list(sizes) if isinstance(sizes, Iterable) else sizes).tolist()
        )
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

    def _answer(self, question: str, about: Any) -> Answer:
        return answer(self._subject, self._scene, question, self._node(about), self._rows)

    def _payload(self, share: float, *, live: bool) -> Json:
        reading = self._studies.reading if self._studies and live else None
        has_rows = self._rows is not None
        return sparx_payload(
            self._subject, self._scene, share, reading, live=live, has_rows=has_rows
        )

    @property
    def _live(self) -> Studies:
        if self._studies is None:
            raise OptionError(
                "This explanation was loaded from a file, which holds neither the pipeline nor "
                "the data. Call explain with the model to do that."
            )
        return self._studies

    @property
    def _study(self) -> Study:
        return self._live.get(local=self.scope == "local", row=self._subject.row)

    @property
    def _rows(self) -> Sample | None:
        return self._study.fitted if self._studies and self.scope == "global" else None

    @cached_property
    def _scene(self) -> Scene:
        return stage(self._subject)

    def _summary(self) -> str:
        verdict = self._scene.verdict
        sizes = " + ".join(map(str, self.network.widths)) or "no"
        outputs = f" {verdict.model} ({verdict.aside})" if verdict.model else ""
        return f"{self.scope}, {verdict.name!r}{outputs}, {sizes} arguments"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        from sparx_widgets.widgets.sparx import SparxWidget

        display(SparxWidget(self))
