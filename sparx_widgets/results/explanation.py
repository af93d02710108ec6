"""The result of `explain`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from sparx_widgets import options
from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import OptionError
from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.graph.qaf import QAF
from sparx_widgets.inputs.tabular.snapshot import likeliest
from sparx_widgets.methods.sparx.clustered import to_qaf
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.fitting import subject_of, with_evidence
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.methods.sparx.sparsifier import Sparsifier, Sparsifiers
from sparx_widgets.methods.sparx.stability import stability_table
from sparx_widgets.methods.what_if import with_edits, with_names
from sparx_widgets.network.mlp import MLP
from sparx_widgets.render.payload import Json
from sparx_widgets.render.presenter import sparx_payload
from sparx_widgets.render.tables.tradeoff import Tradeoff, readable_counts, tradeoff_table
from sparx_widgets.results.base import KEEP, Result
from sparx_widgets.text.dialogue import Answer
from sparx_widgets.text.names import input_names
from sparx_widgets.text.narrative import Narrative, stage
from sparx_widgets.text.questions import answer
from sparx_widgets.text.sparx.what_if import comparison, counterfactuals, edits_of, what_if_step
from sparx_widgets.text.wording import Wording

Scope = Literal["local", "global"]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Why a network decided, as a small graph of arguments. It displays as the widget.

    Get one from `explain`. It never changes: methods return a new one.
    """

    _record: SparxRecord
    _sparsifiers: Sparsifiers | None = None
    """None for a loaded explanation, which has neither the pipeline nor the data."""
    _left: SparxRecord | None = None
    """How the other scope looked when it was left, so that names and edits come back."""

    @property
    def original(self) -> MLP:
        """The model as it was read. It takes the encoded input."""
        return self._record.graph.original

    @property
    def network(self) -> MLP:
        """The clustered MLP, with one neuron per argument. It takes the encoded input."""
        return self._record.graph.network

    @property
    def clusters(self) -> list[Indices]:
        """For each hidden layer, each neuron's row of that layer in `network`."""
        return list(self._record.graph.clusters)

    @property
    def ids(self) -> tuple[tuple[str, ...], ...]:
        """For each hidden layer, the id on screen of each row of that layer in `network`."""
        return self._record.cast.ids

    @cached_property
    def qaf(self) -> QAF:
        """The argumentation framework that is equivalent to `network`."""
        record = self._record
        inputs = input_names(record.schema, record.say)
        return to_qaf(self.network, [inputs, *self.ids, record.outputs.names])

    @property
    def faithfulness(self) -> Faithfulness:
        """How well the graph matches the model."""
        return self._record.graph.faithfulness

    @property
    def method(self) -> str:
        """How the graph was fitted."""
        return self._record.graph.method

    @property
    def scope(self) -> Scope:
        """Whether this explains one case or all of the data."""
        return "global" if self._record.case is None else "local"

    @property
    def encoded(self) -> Array | None:
        """The case as `original`, `network` and `qaf` take it. None if global."""
        return None if self._record.case is None else self._record.case.encoded

    @property
    def model_output(self) -> Array | None:
        """The model's outputs for the case: for a classifier, one probability per class."""
        return answers[0] if (answers := self._record.answers()) else None

    @property
    def graph_output(self) -> Array | None:
        """The graph's outputs for the case, in the same order. None if global."""
        return answers[1] if (answers := self._record.answers()) else None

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
        record, left = self._record, self._left
        if templates is not KEEP:
            record = replace(record, say=Wording(templates))
        moves = row is not KEEP and options.ROW(row) != record.row
        if scope is KEEP:
            browsing = moves and (row is not None or self._live.snapshot.case is not None)
            scope = "local" if browsing else "global" if moves else self.scope
        if scope not in ("local", "global"):
            raise OptionError(f"scope must be 'local' or 'global', not {scope!r}.")
        index = record.target if target is KEEP else record.outputs.index(target)
        now = self.network.widths
        sizes = now if clusters is KEEP else options.layer_sizes(self.original.widths, clusters)
        if moves or sizes != now or scope != self.scope:
            if scope != self.scope:
                back, left = self._left, record
                if back and back.row == record.row:
                    record = replace(back, say=record.say)
            before = replace(record, row=row) if moves else record
            sparsifier = self._live.get(local=scope == "local", row=before.row)
            if moves and target is KEEP and self.network.head.exclusive:
                # Browsing follows the verdict, unless the reader had turned to another class.
                follows = self.scope == "global" or index == likeliest(self._sparsifier.snapshot)
                index = likeliest(sparsifier.snapshot) if follows else index
            if edits is KEEP and not moves and scope == "local":
                edits = edits_of(record, sparsifier.snapshot)
            record = subject_of(sparsifier, sizes, index, before)
        elif index != record.target:
            # What the outcome rests on changes with the class, and a file cannot count again.
            lasting = {key: found for key, found in record.evidence.items() if key != OUTCOME}
            record = replace(record, target=index, evidence=lasting)
            record = (
                with_evidence(record, self._sparsifiers.snapshot) if self._sparsifiers else record
            )
        if edits is not KEEP:
            record = with_edits(record, self._live.snapshot, options.EDITS(edits))
        if names is not KEEP:
            record = with_names(record, options.NAMES(names))
        return replace(self, _record=record, _left=left)

    def rename(self, names: Mapping[str, str]) -> "Explanation":
        """Return this explanation with names for some arguments, like ``{"A": "record"}``."""
        given = with_names(self._record, options.NAMES(names)).cast.names
        kept = {key: name for key, name in self._record.cast.names.items() if key not in names}
        return self.with_options(names={**kept, **given})

    def why_not(self, other: Any, about: str | None = None) -> dict[str, Any]:
        """Return what speaks for the verdict rather than for the class ``other``.

        For one case, ``base`` plus the ``terms`` is the graph's log-odds of the two classes.
        """
        return self._ask(f"why_not:{self._record.outputs.index(other)}", about)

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
        start = replace(self._record, case=self._record.require_case(), unedited=None)
        record = with_edits(start, self._live.snapshot, options.EDITS(edits))
        return comparison(record) | {"text": what_if_step(record).text}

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
        if not options.is_count(count):
            raise OptionError(f"count must be a whole number of at least 1, not {count!r}.")
        return counterfactuals(self._record, self._live.snapshot, locked, to, count)

    def tradeoff(self, sizes: Iterable[int] | None = None) -> Tradeoff:
        """Return the faithfulness at each number of arguments per layer, 1 to 8 by default.

        The result is a data frame whose ``plot()`` draws the curves.
        """
        counts = (
            readable_counts(self._sparsifier) if sizes is None else options.tradeoff_sizes(sizes)
        )
        return tradeoff_table(self._sparsifier, counts)

    def stability(self, repeats: int = 5) -> pd.DataFrame:
        """Return how well each argument survives other seeds, from 0 (not at all) to 1.

        The column ``neurons`` is the mean overlap with its counterpart's members, and
        ``features`` the mean share of its three leading features that lead there with the same
        sign. Read an argument with low values as one of several ways to tell the story.
        """
        if not options.is_count(repeats):
            raise OptionError(f"repeats must be a whole number of at least 1, not {repeats!r}.")
        return stability_table(self._record, self._sparsifier, repeats)

    def _answer(self, question: str, about: Any) -> Answer:
        return answer(self._record, self._narrative, question, self._node(about), self._rows)

    def _payload(self, share: float, *, live: bool) -> Json:
        snapshot = self._sparsifiers.snapshot if self._sparsifiers and live else None
        has_rows = self._rows is not None
        return sparx_payload(
            self._record, self._narrative, share, snapshot, live=live, has_rows=has_rows
        )

    @property
    def _live(self) -> Sparsifiers:
        if self._sparsifiers is None:
            raise OptionError(
                "This explanation was loaded from a file, which holds neither the pipeline nor "
                "the data. Call explain with the model to do that."
            )
        return self._sparsifiers

    @property
    def _sparsifier(self) -> Sparsifier:
        return self._live.get(local=self.scope == "local", row=self._record.row)

    @property
    def _rows(self) -> Sample | None:
        return self._sparsifier.fitted if self._sparsifiers and self.scope == "global" else None

    @cached_property
    def _narrative(self) -> Narrative:
        return stage(self._record)

    def _summary(self) -> str:
        verdict = self._narrative.verdict
        sizes = " + ".join(map(str, self.network.widths)) or "no"
        outputs = f" {verdict.model} ({verdict.aside})" if verdict.model else ""
        return f"{self.scope}, {verdict.name!r}{outputs}, {sizes} arguments"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        from sparx_widgets.widgets.sparx import SparxWidget

        display(SparxWidget(self))
