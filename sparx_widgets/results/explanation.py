"""The result of `explain`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import OptionError
from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.graph.qaf import QAF
from sparx_widgets.inputs.tabular.edits import edits_between
from sparx_widgets.methods.counterfactuals import counterfactuals
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.sparx.clustered import to_qaf
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.fitting import with_evidence
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import evenly
from sparx_widgets.methods.sparx.sparsifier import Sparsifier, Sparsifiers
from sparx_widgets.methods.sparx.stability import stability
from sparx_widgets.methods.what_if import comparison, with_edits
from sparx_widgets.network.mlp import MLP
from sparx_widgets.options import (
    COUNT,
    EDITS,
    NAMES,
    REPEATS,
    ROW,
    RULE,
    SCOPE,
    layer_sizes,
    tradeoff_sizes,
)
from sparx_widgets.render.protocol import Scope
from sparx_widgets.render.sparx_presenter import SparxPresenter
from sparx_widgets.render.tables.tradeoff import Tradeoff, tradeoff_table
from sparx_widgets.results.base import KEEP, Result, chosen
from sparx_widgets.results.history import History
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.text.names import input_names
from sparx_widgets.text.sparx.what_if import suggestion, what_if_step
from sparx_widgets.text.wording import Wording


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Why a network decided, as a small graph of arguments. It displays as the widget.

    Get one from `explain`. It never changes: methods return a new one.
    """

    _record: SparxRecord
    _sparsifiers: Sparsifiers | None = None
    """None for a loaded explanation, which has neither the pipeline nor the data."""
    _history: History = field(default_factory=History)

    @cached_property
    def presenter(self) -> SparxPresenter:
        return SparxPresenter(self._record, self._say, self._sparsifiers)

    @property
    def options(self) -> dict[str, Any]:
        record, count, edits = self._record, max(self._record.sizes, default=1), {}
        if self._sparsifiers and record.case and record.unedited:
            edits = edits_between(self._sparsifiers.snapshot, record.unedited, record.case)
        even = record.sizes == evenly(self.original.widths, count)
        return super().options | {
            "clusters": count if even else list(record.sizes),
            "scope": record.scope,
            "row": record.row,
            "edits": edits,
            "names": dict(record.naming.names),
        }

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
        return self._record.naming.ids

    @cached_property
    def qaf(self) -> QAF:
        """The argumentation framework that is equivalent to `network`."""
        record = self._record
        inputs = input_names(record.schema, self._say)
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
        return self._record.scope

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

        Samples and earlier fits are reused. Arguments keep their ids, places and names as far as
        they live on, and a size, row or scope that was left comes back as it was.

        Parameters
        ----------
        clusters, target
            As for `explain`.
        scope : {"local", "global"}
            This case, or all cases.
        row : int or None
            The position of a row of ``data`` to explain instead, or None for ``x`` again.
        edits : mapping
            New values for features of the case. The graph stays as it was fitted, and they
            end when ``row`` changes.
        names : mapping
            A name for each argument id.
        templates : mapping
            New text for keys of ``sparx_widgets.TEMPLATES``.
        """
        now, history = self._record, self._history
        say, row = chosen(templates, Wording, self._say), chosen(row, ROW, now.row)
        scope = chosen(scope, SCOPE, self._scope_at(row))
        sizes = chosen(clusters, partial(layer_sizes, self.original.widths), now.sizes)
        record = now
        if (scope, row, sizes) != (now.scope, now.row, now.sizes):
            record, history = history.move(now, self._live, scope, row, sizes)
        if (index := chosen(target, now.outputs.index, record.target)) != record.target:
            # What the outcome rests on changes with the class, and a file cannot count again.
            lasting = {key: found for key, found in record.evidence.items() if key != OUTCOME}
            record = replace(record, target=index, evidence=lasting)
        if edits is not KEEP:
            record = with_edits(record, self._live.snapshot, EDITS(edits))
        if self._sparsifiers and record is not now:
            record = with_evidence(record, self._sparsifiers.snapshot)
        if names is not KEEP:
            naming = record.naming.with_names(NAMES(names))
            record, history = replace(record, naming=naming), history.renamed(record, naming.names)
        return replace(self, _record=record, _say=say, _history=history)

    def rename(self, names: Mapping[str, str]) -> "Explanation":
        """Return this explanation with names for some arguments, like ``{"A": "record"}``."""
        return self.with_options(names={**self._record.naming.names, **NAMES(names)})

    def to_relevance(self, rule: str = RULE.default) -> RelevanceExplanation:
        """Return the same case by LRP, with the neurons grouped into the same arguments."""
        sparx, size = self._record, max(self._record.sizes, default=1)
        about = self.original, sparx.schema, sparx.outputs, sparx.require_case(), sparx.target
        record = RelevanceRecord(
            *about, RULE(rule), size, sparx.graph.clusters, self.ids, sparx.notes
        )
        return RelevanceExplanation(record, _say=self._say)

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
        record = with_edits(start, self._live.snapshot, EDITS(edits))
        return comparison(record) | {"text": what_if_step(record, self._say).text}

    def counterfactuals(
        self, *, locked: Iterable[str] = (), to: Any = None, count: int = COUNT.default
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
        count, record, snapshot = COUNT(count), self._record, self._live.snapshot
        found = counterfactuals(record, snapshot, locked, to, count)
        return [suggestion(record, self._say, snapshot, after) for after in found]

    def tradeoff(self, sizes: Iterable[int] | None = None) -> Tradeoff:
        """Return the faithfulness at each number of arguments per layer, 1 to 8 by default.

        The result is a data frame whose ``plot()`` draws the curves.
        """
        counts = self._sparsifier.counts if sizes is None else tradeoff_sizes(sizes)
        return tradeoff_table({count: self._sparsifier.faithfulness(count) for count in counts})

    def stability(self, repeats: int = REPEATS.default) -> pd.DataFrame:
        """Return how well each argument survives other seeds, from 0 (not at all) to 1.

        The column ``neurons`` is the mean overlap with its counterpart's members, and
        ``features`` the mean share of its three leading features that lead there with the same
        sign. Read an argument with low values as one of several ways to tell the story.
        """
        scores = stability(self._record, self._sparsifier, REPEATS(repeats))
        rows = [
            (self.presenter.narrative.whole.node(key).label, *each) for key, each in scores.items()
        ]
        index = pd.Index(list(scores), name="argument")
        return pd.DataFrame(rows, index, ["name", "neurons", "features"])

    def _scope_at(self, row: int | None) -> str:
        """A row of the data is a case. Leaving the rows returns to x, or else to all cases."""
        if row == self._record.row:
            return self.scope
        return "global" if row is None and self._live.snapshot.case is None else "local"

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
