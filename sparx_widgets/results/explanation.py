"""The result of `explain`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.checks import require_layers
from sparx_widgets.data.edits import edited, position_of
from sparx_widgets.errors import OptionError
from sparx_widgets.files import PathLike
from sparx_widgets.frontend.protocol import Scope
from sparx_widgets.frontend.sparx_presenter import SparxPresenter
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.counterfactuals.goals import goal_of
from sparx_widgets.methods.counterfactuals.search import counterfactuals
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.rules.dependence import dependence
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.naming import named_in_order
from sparx_widgets.methods.sparx.questions import comparison
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import evenly
from sparx_widgets.methods.sparx.stability import stability
from sparx_widgets.narration.effects import as_told, reasons_of
from sparx_widgets.narration.narrative import warnings_of
from sparx_widgets.narration.reasons.steps import answer_of
from sparx_widgets.narration.sparx.weights import whole_framework
from sparx_widgets.narration.sparx.what_if import (
    edit_sentence,
    outcome_of,
    rewriting,
    suggestion,
)
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.options import (
    ALLOWED,
    COUNT,
    EDITS,
    NAMES,
    REPEATS,
    RULE,
    THROUGH,
    scale_of,
    tradeoff_sizes,
)
from sparx_widgets.progress import finished
from sparx_widgets.results.frames import (
    argument_flows_frame,
    debate_frame,
    effects_of_arguments,
    flows_frame,
    reasons_frame,
    rule_flows_frame,
    rules_frame,
)
from sparx_widgets.results.qaf import QAF
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.results.repair import Repair, rejected_entry, repairing, teaching
from sparx_widgets.results.revisable import Revisable
from sparx_widgets.results.suggestions import Suggestions
from sparx_widgets.results.to_shap import shap_overall, shap_rows, shap_text
from sparx_widgets.results.tradeoff import Tradeoff, tradeoff_table
from sparx_widgets.results.workspace import with_edit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Revisable):
    """Why a model decided: its reasons, its rules and a network's graph. It displays as the widget.

    Get one from `explain`. It never changes: methods return a new one.
    """

    @cached_property
    def presenter(self) -> SparxPresenter:
        return SparxPresenter(self._checked, self._say, self._source)

    @property
    def warnings(self) -> list[str]:
        return warnings_of(self._record.all_findings(), self._say)

    def summary(self) -> str:
        """Return the answer in a few sentences, with the leading rule. No graph is fitted."""
        if self._record.effects() is None:
            return " ".join(step.text for step in self.story[:2])
        return str(answer_of(self._record, self._say))

    def reasons(self, scale: str | None = None) -> pd.DataFrame:
        """Return each feature's Shapley value in the model itself, strongest first.

        For one case the columns are ``value``, ``effect`` and ``error``, a 95% half-width, and
        `typical` plus the effects is the model's output. Across all cases ``effect`` is the mean
        size, and ``trend`` says how the output goes with the feature. No graph is fitted.

        Parameters
        ----------
        scale : {"probability", "log-odds"}, optional
            By default effects are in probability, from 0 to 1, or in a regression's own units.
        """
        return self._noted(reasons_frame(self._record, self._say, self._scale(scale)))

    @property
    def typical(self) -> float:
        """The model's mean output for the target over the reference."""
        return float(self._record.require_effects().typical[OUTPUT])

    def rules(self) -> pd.DataFrame:
        """Return the conditions that count together in the model, strongest first.

        The index is ``R1``, ``R2`` and so on, and is the same for every case. ``rule`` has the
        words, ``when`` the conditions as ``allowed=`` takes them, and ``cases`` the share of the
        data that meets them. For one case, ``effect`` is what flows through the rule, and
        ``applies`` whether the case meets it. Across all cases, ``effect`` is how far it moves
        those who do. ``error`` is a 95% half-width. If the table is empty, ``attrs["note"]``
        says why.
        """
        return self._noted(rules_frame(self._record, self._say))

    def flows(self, through: str = THROUGH.default) -> pd.DataFrame:
        """Return each feature's effect, divided among groups of neurons, rules or arguments.

        Parameters
        ----------
        through : {"groups", "rules", "arguments"}
            Groups are of the first layer's neurons, and ``attrs["neurons"]`` lists them. A traced
            network's are those of its `layer`, and the column ``remainder`` has what they do not
            carry. With rules, the column ``direct`` has what a feature does on its own. With
            the graph's first arguments, ``other`` has what the graph does not capture. In each
            case, a row adds up to the feature's effect.
        """
        if THROUGH(through) == "arguments":
            return self._noted(argument_flows_frame(self._checked_graph, self._say))
        table = rule_flows_frame if through == "rules" else flows_frame
        return self._noted(table(self._record, self._say))

    def plot_reasons(self, path: PathLike | None = None, *, scale: str | None = None) -> "Figure":
        """Return a waterfall of the reasons, or bars of their mean sizes, also as a file."""
        from sparx_widgets.figures.reasons import draw_reasons

        return self._saved(draw_reasons(self._record, self._say, self._scale(scale)), path)

    def plot_feature(
        self, name: str, path: PathLike | None = None, *, by: str | None = None
    ) -> "Figure":
        """Return a feature's effect against its value over ``data``, with this case marked.

        With a second feature ``by``, it is the model's mean output instead, with one curve for each
        level or band of that feature. Curves that are not parallel show a rule.
        """
        from sparx_widgets.figures.reasons import draw_dependence, draw_feature

        record, position = self._record, position_of(self._record.schema, name, series=True)
        if by is None and record.schema.series and position not in record.schema.series:
            raise OptionError("A sequence has a trend for each variable, and none for one step.")
        if by is not None:
            reasons = self._sparsifier.attributor
            if (rules := reasons.rules(record.target)).lack in ("no_data", "medium"):
                raise OptionError("by= needs a table with rows. Pass them as data=X.")
            other = position_of(record.schema, by)
            found = dependence(
                reasons.snapshot, record.target, position, other, rules, reasons.seed
            )
            plain = replace(record, schema=reasons.snapshot.without_case().schema)
            return self._saved(draw_dependence(plain, self._say, position, found), path)
        if record.case is not None:
            if self._sparsifier.snapshot.positions is None:
                raise OptionError("A feature's trend needs rows. Pass them as data=X.")
            assert isinstance(record.reasons, Attributor)
            overall = record.reasons.overall()
            record = replace(record, schema=overall.snapshot.schema, reasons=overall)
        trend = record.require_effects().trend(position)
        return self._saved(draw_feature(self._record, self._say, position, trend), path)

    def to_shap(self, scale: str | None = None) -> Any:
        """Return the reasons as a ``shap.Explanation``: of this case, or of a sample of rows."""
        record, index = self._record, self._scale(scale)
        if record.case and medium_of(record.schema).text(record.schema):
            return shap_text(record, index)
        return shap_rows([record], index)[0] if record.case else shap_overall(record, index)

    def to_frame(self, what: str = "links") -> pd.DataFrame:
        """Return a table of the ``"links"``, ``"weights"``, ``"arguments"`` or ``"features"``.

        A link is a "support" if its contribution is positive. In
        ``"weights"`` and in `qaf` it is one if its weight is, as in the paper. The two differ where
        an input is below its average. ``attrs["support"]`` says which is meant.

        An argument's or a link's ``effect`` is in the unit of `reasons`.
        Features have the model's own effects on the log-odds, and the rest are the graph's.
        ``attrs["source"]`` says which.
        """
        if what == "weights":
            frame = self.qaf.to_frame()
            frame.attrs["source"] = "graph"
            return self._noted(frame)
        if what == "features" and self._record.neurons is None:
            rows = reasons_of(self._record, self._say, self._record.score_scale)
            index = pd.Index([row.label for row in rows], name="feature")
            frame = pd.DataFrame({"effect": [row.net for row in rows]}, index)
            frame.attrs["source"] = "model"
            return self._noted(frame)
        record, debate, terms = self._fitted, self.presenter.narrative.graph.whole, None
        if what == "features" and (effects := as_told(record, self._say).effects(components=True)):
            terms = effects.terms(record.score_scale, {})
        frame = debate_frame(debate, what, terms)
        if what == "arguments":
            frame["effect"] = effects_of_arguments(self._checked_graph)
        frame.attrs["source"] = "graph" if terms is None else "model"
        return self._noted(frame)

    @property
    def original(self) -> Network:
        """The model as it was read. It takes the encoded input."""
        return self._record.neurons_for("The original network")

    @property
    def network(self) -> MLP:
        """The clustered MLP, with one neuron per argument. It takes the encoded input."""
        return self._fitted.graph.network

    @property
    def clusters(self) -> list[Indices]:
        """For each layer of arguments, each neuron's row of that layer in `network`."""
        return list(self._fitted.graph.clusters)

    @property
    def ids(self) -> tuple[tuple[str, ...], ...]:
        """For each layer of arguments, the id on screen of each row of that layer in `network`."""
        return self._fitted.naming.ids

    @cached_property
    def qaf(self) -> QAF:
        """The argumentation framework that is equivalent to `network`.

        As in the paper, a support is a positive weight. The Graph view goes by contributions.
        """
        return whole_framework(QAF, self._fitted, self.presenter.narrative.graph.whole)

    @property
    def faithfulness(self) -> Faithfulness:
        """How well the graph matches the model."""
        return self._fitted.faithfulness

    @property
    def method(self) -> str:
        """How the graph was fitted. It is "none" for a model that can only be called."""
        if self._record.neurons is None:
            return "none"
        return self._sparsifier.method if self._live else self._fitted.graph.method

    @property
    def layer(self) -> str | None:
        """The name of the layer whose neurons make the arguments, if the network is traced."""
        return self._record.layer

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
        return None if self._record.case is None else self._record.outputs_at()

    @property
    def graph_output(self) -> Array | None:
        """The graph's outputs for the case, in the same order. None if global."""
        return answers[1] if (answers := self._fitted.answers()) else None

    def rename(self, names: Mapping[str, str]) -> "Explanation":
        """Return this explanation with names for some arguments, like ``{"A": "record"}``."""
        return self.with_options(names={**self._fitted.naming.names, **NAMES(names)})

    def to_relevance(self, rule: str = RULE.default) -> RelevanceExplanation:
        """Return the same case by LRP, with the neurons grouped into the same arguments."""
        sparx, size = self._fitted, max(self._fitted.sizes, default=1)
        model = self.original.as_mlp("Relevance")
        require_layers(sparx.findings, "Relevance")
        about = model, sparx.schema, sparx.outputs, sparx.require_case(), sparx.target
        # A file has no rows to cluster on, so a layer that its graph leaves out is one argument.
        own, left_out = sparx.graph.clusters, model.widths[len(sparx.sizes) :]
        whole = (np.zeros(width, np.intp) for width in left_out)
        clusters = self._sparsifier.all_clusters(sparx.sizes) if self._live else [*own, *whole]
        fresh = named_in_order([range(each.max() + 1) for each in clusters], len(clusters))
        ids = (*self.ids, *fresh.ids[len(own) :])
        record = RelevanceRecord(
            *about, RULE(rule), size, tuple(clusters), ids, sparx.notes, sparx.findings
        )
        return RelevanceExplanation(record, _say=self._say)

    def why_not(
        self, other: Any, about: str | None = None, *, view: str | None = None
    ) -> dict[str, Any]:
        """Return what speaks for the verdict rather than for the class ``other``.

        For one case, ``base`` plus the ``terms`` is the graph's log-odds of the two classes.
        With ``view="reasons"``, it is the model's probability of ``other``.
        """
        return self._ask(f"why_not:{self._record.outputs.index(other)}", about, view)

    def evidence(self, about: str | None = None, *, view: str | None = None) -> dict[str, Any]:
        """Return how the rows of ``data`` that share what a node rests on turned out.

        The keys are ``conditions``, ``cases``, ``observed``, ``predicted``, ``overall``, ``thin``
        and ``text``. For a rule, ``borne_out`` is True, False, or None if the data cannot tell. It
        needs ``labels``.
        """
        return self._ask("evidence", about, view)

    def members(self, argument: str, *, view: str | None = None) -> dict[str, Any]:
        """Return an argument's ``neurons``, and the ``match``: its share of their activity.

        ``conditions`` are those in its name, each with whether the case has ``met`` it, and
        ``accounted`` is the share of the variance of its strength that their columns account for.

        For a rule, it returns the ``conditions`` too, the ``arguments`` that carry it, their
        ``neurons``, and the share of the rule that is ``removed`` when those are held at their
        mean in the model.
        """
        return self._ask("members", argument, view)

    def silence(self, argument: str, *, view: str | None = None) -> dict[str, Any]:
        """Return the target's output ``before`` and ``after`` an argument is silenced.

        ``graph`` is the graph's prediction, and ``model`` the true effect of silencing its neurons.
        A group has ``model`` alone, and its neurons are held at their mean in the reference.
        A rule has ``estimate`` alone, since no call of the model can do without one.
        """
        return self._ask("silence", argument, view)

    def what_if(self, edits: Mapping[str, Any]) -> dict[str, Any]:
        """Return ``model``, ``graph`` and ``arguments``, each ``before`` and ``after`` edits.

        The last two are empty for a model that has no graph. The ``text`` tells of the model alone.
        """
        # The edits start from the case as it is, with any earlier ones.
        record = self._finished
        if medium_of(record.schema).text(record.schema) is not None:
            after = self.with_options(edits=self.options["edits"] | dict(EDITS(edits)))
            return rewriting(record, after._finished, self._say)
        record.require_case()
        record = with_edit(record, edited(self._require_live().snapshot, EDITS(edits)))
        return comparison(record) | {"text": str(edit_sentence(record, self._say))}

    def counterfactuals(
        self,
        *,
        locked: Iterable[str] = (),
        allowed: Mapping[str, Any] | None = None,
        to: Any = None,
        count: int = COUNT.default,
    ) -> Suggestions:
        """Return a few small changes that make the model decide otherwise.

        Parameters
        ----------
        locked : iterable of str
            Features that must stay as they are.
        allowed : mapping, optional
            What a feature may change to: a range like ``(24, None)``, or a list of values.
        to : label, name or float, optional
            The class or value to reach. By default the target, or any other class if that is
            already the verdict. A regression moves by one standard deviation of its output.
        count : int
            The most to return. The list is empty if none was found.

        Returns
        -------
        list of dict
            Each has ``changes``, the ``model_output`` and ``verdict`` with them, the ``goal``
            and ``text``. If the list is empty, its attributes ``text`` and ``nearest`` tell how
            near the search came.
        """
        count = COUNT(count)
        record = self._record
        snapshot = self._require_live().snapshot
        case, goal = record.require_case(), goal_of(record, to, self._sparsifier.nearby_outputs)
        found = counterfactuals(snapshot, case, goal, locked, ALLOWED(allowed) or {}, count)
        told = partial(suggestion, record, self._say, snapshot, goal)
        text = str(outcome_of(record, self._say, goal, found))
        return Suggestions(
            map(told, found.cases), text, told(found.nearest) if found.nearest else None
        )

    def reject(self, *what: Any) -> Repair:
        """Return a corrected copy of the model, which does without some rules, features or words.

        Those who meet a rule get what they would without it, a feature is averaged out, and a word
        counts as absent. The copy is trained on ``data`` and needs no labels. The original model is
        not changed.

        Parameters
        ----------
        *what : str or dict
            Ids of `rules`, such as ``"R1"``, names of features, or words. A rule of your own has
            the form of ``when`` in `rules`, such as ``{"age": (56, None), "sex": ["female"]}``.

        Raises
        ------
        ModelError
            If the model cannot be copied or trained.
        """
        names = [
            name
            for each in what
            for name in (each if isinstance(each, list | tuple | pd.Index) else [each])
        ]
        return finished(repairing(self, list(map(rejected_entry, names))), "Training")

    def teach(
        self, rising: Any = (), falling: Any = (), cases: Any = None, labels: Any = None
    ) -> Repair:
        """Return a corrected copy of the model, which keeps some directions or gives some labels.

        The copy is trained on ``data`` to change as little else as it can. How well it has learned
        is measured, and not guaranteed. The original model is not changed.

        Parameters
        ----------
        rising : str or list of str
            Features whose higher values should never lower this explanation's `target`. They may
            be numbers, dates or ordered levels.
        falling : str or list of str
            Features whose higher values should never raise it.
        cases : row, table or list of str, optional
            Up to 1,000 cases to correct. They need not be in ``data``.
        labels : array or label, optional
            What each of those should get, or one label for all.

        Raises
        ------
        OptionError
            If a feature is unknown or has no order, or if two lessons conflict.
        """
        return finished(teaching(self, rising, falling, cases, labels), "Training")

    def tradeoff(self, sizes: Iterable[int] | None = None) -> Tradeoff:
        """Return the faithfulness at each number of arguments per layer, 1 to 8 by default.

        These graphs have as many layers as this one. The result is a data frame whose
        ``plot()`` draws the curves.
        """
        sparsifier, depth = self._sparsifier, len(self._fitted.sizes)
        counts = sparsifier.readable(depth) if sizes is None else tradeoff_sizes(sizes)
        graphs = {n: sparsifier.graph(evenly(self.original.widths[:depth], n)) for n in counts}
        return tradeoff_table(
            {n: g.faithfulness.about(self._record.target) for n, g in graphs.items()}
        )

    def stability(self, repeats: int = REPEATS.default) -> pd.DataFrame:
        """Return how well each argument survives other seeds, from 0 (not at all) to 1.

        The column ``neurons`` is the mean overlap with its counterpart's members, and
        ``features`` the mean share of its three leading features that lead there with the same
        sign. Read an argument with low values as one of several ways to tell the story.
        """
        scores = stability(self._fitted, self._sparsifier, REPEATS(repeats))
        rows = [
            (self.presenter.narrative.graph.whole.node(key).label, *each)
            for key, each in scores.items()
        ]
        index = pd.Index(list(scores), name="argument")
        return pd.DataFrame(rows, index, ["name", "neurons", "features"])

    @property
    def _checked_graph(self) -> SparxRecord:
        return self._checked if isinstance(self._checked, SparxRecord) else self._fitted

    def _scale(self, scale: Any) -> int:
        return scale_of(scale, regression=self._record.regression)
