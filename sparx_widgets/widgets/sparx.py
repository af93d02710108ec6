"""The SpArX widget."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import IO, Any

import traitlets

from sparx_widgets.api import explain
from sparx_widgets.arrays import plain
from sparx_widgets.data.edits import positions_of
from sparx_widgets.errors import SparxError
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.payload import portable
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.protocol import WeightsPlace
from sparx_widgets.frontend.sparx_presenter import SparxPresenter
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.frontend.what_if_panel import PanelState
from sparx_widgets.methods.counterfactuals.goals import check_goal
from sparx_widgets.options import CORRECTED, PANEL, ROW, SCOPE, TASK, layer_sizes, rounds_of
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.qaf import QAF
from sparx_widgets.results.repair import Repair, rejecting
from sparx_widgets.results.revisable import OPTIONS
from sparx_widgets.storage.archive import to_bytes
from sparx_widgets.widgets import jobs
from sparx_widgets.widgets.edited import EditedDebates
from sparx_widgets.widgets.explanation import ExplanationWidget
from sparx_widgets.widgets.jobs import Job
from sparx_widgets.widgets.qaf import QAFWidget, read_debate, read_sent
from sparx_widgets.widgets.traits import Dict, List, checked_as, checks, synced

_OF_THE_GRAPH = ("links", "step", "selected", "dialogue")


class _Clusters(traitlets.Any):
    """The size of the graph. If it is still to be searched for, Python waits for that."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        # A size that is None only since it has just been set to None is answered by that change.
        unknown = super().get(obj, cls) is None and obj._answered["clusters"] is None  # noqa: SLF001
        obj._settle(graph=unknown)  # noqa: SLF001
        return super().get(obj, cls)


class SparxWidget(ExplanationWidget[Explanation]):
    """Show why a model decided: its reasons, its rules, a graph of arguments and a story.

    A network on a table opens on its debate. For other input, and for a very large network, the
    graph is fitted when something first needs it, such as a click on its view.

    Parameters
    ----------
    model : object, Explainer, Explanation or Repair
        Anything that predicts, as for `Explainer`, a model that was already read, or a
        finished result.
    x : row, optional
        The case to explain. Without it, the explanation is global.
    data : table, optional
        Rows as the model takes them, for real spreads and the global view.
    **options
        Any option of `explain`, and a first value for any trait below.

    Attributes
    ----------
    clusters : int or list of int
        Arguments per hidden layer, or like ``[6, 0]`` for one layer of them in a deep network. Set
        None to have the size chosen again.
    target : label or name
        The class or output that is argued about.
    task : {"classification", "regression", "multilabel"} or None
        How the model's outputs are read. None shows raw outputs as they are.
    scope : {"local", "global"}
        This case, or all cases.
    reference : row, rows or None
        What the reasons compare with. None is the data.
    links : float
        The share of the weight, from 0 to 1, that the links on screen carry at least.
    view : {"reasons", "graph", "weights", "clouds"}
        The picture. The graph is the debate.
    step : int
        The step of the story, from 0.
    selected : str or None
        The id of the node that the reader picked.
    dialogue : list of [question, node id]
        The questions that the reader has asked; the last one's answer is on the screen.
    panel : {"", "what_if", "changes"}
        Whether the what-if panel is open, and whether it suggests changes.
    edits : dict
        New values for features of the case, by name. Each row keeps its own.
    locked : list of str
        The features that suggested changes must leave alone.
    goal : label, name, float or None
        The class or value that they aim for. None is another verdict, or a nearby value.
    layer : str, module or None
        The layer of a traced network whose neurons make the arguments.
    row : int or None
        The position of the row of ``data`` that is explained in place of ``x``.
    rejected : list of lists
        What was rejected or taught, with a list for each repair in turn. See `Repair.rejected`.
    corrected : bool
        Whether the picture is of the corrected model, rather than of the original.
    names : dict
        Names for arguments, by id.
    templates : dict
        New text for keys of ``sparx_widgets.TEMPLATES``.
    show : list of str
        The parts to show, of "verdict", "scope", "size", "links", "target", "view", "story",
        "questions", "what_if", "zoom", "method", "download" and "reject". Warnings always
        show.
    title : str
        A heading above the widget, to tell it from another.
    error : str
        Why the last change failed, or an empty string.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neural_network import MLPClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = MLPClassifier([20], max_iter=3000, random_state=0).fit(X, y)
    >>> widget = SparxWidget(model, X.iloc[0], data=X)
    >>> widget.clusters = 4
    >>> widget.explanation.network.widths
    (4,)
    """

    _REQUEST = OPTIONS
    _VIEW = ("panel", "locked", "goal")
    clusters: Any = _Clusters(None).tag(sync=True)
    scope = synced()
    row = synced()
    panel = synced(PANEL.default)
    goal = synced()
    edits: Any = Dict().tag(sync=True, to_json=lambda value, _: portable(value))
    names: Any = Dict().tag(sync=True)
    locked: Any = List().tag(sync=True)
    reference: Any = traitlets.Any()
    layer: Any = traitlets.Any()
    rejected: Any = List().tag(sync=True)
    corrected = synced(False)
    task = synced()
    _curve = synced()
    _editor = synced()
    _debate = synced()
    """The debate of the Weights view, if the reader has edited it."""
    _weights_place = synced()
    """The argument that is picked there, and how many updates are made."""
    _fields: Any = traitlets.List(traitlets.Unicode()).tag(sync=True)
    """The features for which the reader has asked for a field in the what-if panel."""
    _presenter: SparxPresenter
    _refused: Mapping[str, str] = {}
    """Why the browser's last edit of each of these features was undone."""

    _on_trial = False
    """Whether the widget opened on a debate whose graph may still turn out to be poor."""

    def __new__(cls, model: Any = None, *arguments: Any, **options: Any) -> Any:
        # A debate has no model behind it, and so has a widget of its own.
        return (
            QAFWidget(model, *arguments, **options)
            if isinstance(model, QAF)
            else super().__new__(cls)
        )

    def __init__(self, model: Any, x: Any = None, data: Any = None, **options: Any) -> None:
        model = model.after if isinstance(model, Repair) else model
        super().__init__(Explanation, explain, (model, x, data), options)

    @property
    def explanation(self) -> Explanation:
        """The explanation that is on the screen, or is about to be."""
        return job.result() if (job := self._job) else self._explanation

    @cached_property
    def _edited(self) -> EditedDebates:
        edited = EditedDebates()
        if (saved := self._presenter.saved_debate) and (sheet := self._presenter.sheet):
            edited.turn(sheet["own"], saved, None)
        return edited

    @cached_property
    def _edits_by_row(self) -> dict[int | None, dict[str, Any]]:
        return {}

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the explanation on the screen, with any edited debate, as JSON for `load`."""
        with self._as_itself():
            self._finish()
            presenter = self._explanation.presenter
            record = replace(presenter.fitted, debate=self._debate) if presenter.fitted else None
            content = to_bytes(record or presenter.record, presenter.say, presenter.sparsifier)
        write_atomically(path, content)

    @property
    def qaf(self) -> QAF | None:
        """The debate of the Weights view, with the reader's edits, or None if there is none."""
        sheet = self.explanation.presenter.sheet
        return read_debate(self._debate or sheet["own"]) if sheet else None

    @property
    def repair(self) -> Repair | None:
        """The repair that is on the screen, with the corrected ``model``, or None."""
        return self.explanation._repair  # noqa: SLF001

    @property
    def _state(self) -> ViewState:
        editor, suggested = self._editor, []
        if editor and self.panel == editor["panel"] == "changes":
            suggested = [*(each["text"] for each in editor["changes"]), editor["remark"]]
        return replace(
            super()._state,
            debate=self._debate,
            weights_place=self._weights_place,
            suggested=list(filter(None, suggested)),
        )

    def _before_change(self, name: str, value: Any) -> None:
        of_the_place = name in ("view", "step", "selected", "dialogue") and not self._inside
        self._settle(graph=of_the_place and not self._is_of_the_reasons(name, value))

    def _is_of_the_reasons(self, name: str, value: Any) -> bool:
        """Whether a trait's new value means something before the graph is fitted."""
        narrative = self._presenter.narrative
        known: dict[str, list[Any]] = {
            "view": ["reasons"],
            "step": [at for at, step in enumerate(narrative.story) if step.view != "graph"],
            "selected": [None, *narrative.ids],
            "dialogue": [[]],
        }
        return isinstance(value, str | int | list | None) and value in known[name]

    def _needs_graph(self) -> bool:
        """Whether the screen shows anything of the graph."""
        sliders = "view" not in self.show and {"size", "links"} & {*self.show}
        opened = any(question == "members" for question, _ in self.dialogue)
        paper = self._explanation.method == "paper"
        return bool(self.view != "reasons" or sliders or opened or paper)

    def _first_picture(self, traits: Mapping[str, Any]) -> tuple[Presenter[Any], dict[str, Any]]:
        """Paint the reasons before the graph is fitted, unless the call needs that at once."""
        explanation = self._explanation
        plain = traits.get("view", "reasons") == "reasons" and not traits.keys() & _OF_THE_GRAPH
        if not plain or "view" not in traits.get("show", ["view"]) or explanation.method == "paper":
            return explanation.presenter, explanation.options
        pending = explanation.pending
        self._on_trial = bool(pending and pending.expects_debate and "view" not in traits)
        # A reader who waits gets the first reasons at once, and the rules and the graph later.
        if not jobs.reader_waits():
            self._prepare(explanation, graph=self._on_trial)
        return self._picture(self._explanation)

    def _picture(self, explanation: Explanation) -> tuple[Presenter[Any], dict[str, Any]]:
        shown = explanation.pending or explanation
        return shown.presenter, shown.options

    def _prepare(self, explanation: Explanation, *, graph: bool | None = None) -> None:
        pending = explanation.pending
        if pending is None or (self._needs_graph() if graph is None else graph):
            return super()._prepare(explanation)
        pending.all_stages()

    def _revised(self, asked: Mapping[str, Any]) -> Explanation:
        if "row" in asked and "edits" not in asked and asked.get("scope") != "global":
            asked = {**asked, "edits": self._edits_by_row.get(asked["row"], {})}
        pending = self._explanation.pending
        return pending.instead(**asked) if pending else super()._revised(asked)

    def _take_up(self, asked: Mapping[str, Any]) -> Job | None:
        if "rejected" in asked:
            # The steps leave each corrected model in its workspace, where the result finds it.
            return Job(
                rejecting(self._explanation, asked["rejected"]),
                cache(partial(self._revised, asked)),
                asked,
            )
        explanation = self._revised(asked)
        if (pending := explanation.pending) and (self.view != "reasons" or "clusters" in asked):
            return Job(pending.steps(), lambda: explanation, asked)
        self._show(explanation, asked)
        return self._unfinished()

    @property
    def _awaits_graph(self) -> bool:
        """Whether the model can have a graph, and the one on the screen is not fitted yet."""
        return self._presenter.record.neurons is not None and not self._presenter.fitted

    def _unfinished(self, *, graph: bool = False) -> Job | None:
        explanation, pending = self._explanation, self._explanation.pending
        record = self._presenter.record
        if record.rules_pending or record.done < 1:
            stage = pending.next_stage() if pending else iter(())
            return Job(stage, lambda: explanation, {}, record.done % 1)
        if not (self._awaits_graph and (graph or self._needs_graph())):
            return None
        return Job(pending.steps() if pending else iter(()), lambda: explanation, {})

    @traitlets.observe("view", "show", "dialogue")
    def _fit_if_needed(self, change: Any) -> None:
        if self._showing or self._job or not (self._needs_graph() and (job := self._unfinished())):
            return
        self.error = ""
        if self._inside and self._views > 0:
            self._begin(job)
        else:
            self._finish()

    def _give_up(self, error: BaseException | None) -> None:
        """A graph that was called off leaves the reader with the reasons."""
        with self.hold_sync():
            if self._awaits_graph:
                self._on_trial = False
                self.step, self.view, self.dialogue = 0, "reasons", []
            super()._give_up(error)

    @traitlets.observe("_debate", "_weights_place")
    def _follow_weights(self, change: Any) -> None:
        self._follow_view(change)

    def _take_changes(self, changes: dict[str, Any]) -> None:
        """A refused edit does not take the others with it."""
        edits, self._refused = changes.get("edits"), {}
        if not isinstance(edits, dict) or self.explanation.scope != "local":
            return super()._take_changes(changes)
        # Trying each edit alone takes time, which a drag has none of.
        if not self._refusal(edits):
            return super()._take_changes(changes)
        new = (name for name in edits if (name, edits[name]) not in self.edits.items())
        self._refused = {name: why for name in new if (why := self._refusal({name: edits[name]}))}
        kept = {name: value for name, value in edits.items() if name not in self._refused}
        kept |= {name: self.edits[name] for name in self._refused if name in self.edits}
        super()._take_changes(changes | {"edits": kept})
        with self.hold_sync():
            self._refresh_editor()
            self.error = " ".join(self._refused.values()) or self.error
        self.send_state("edits")

    def _refusal(self, edits: Mapping[str, Any]) -> str:
        """Return why the case cannot have these edits, if it cannot."""
        try:
            self.explanation.with_options(edits=edits)
        except SparxError as error:
            return str(error)
        return ""

    def _publish(self, before: Mapping[str, Any]) -> None:
        with self.hold_sync():
            if before.get("task") != self._answered["task"]:
                # A class is no goal for a raw output, nor the other way round.
                self.goal = None
            if self._answered["scope"] == "local":
                self._edits_by_row[self._answered["row"]] = self._answered["edits"]
            left = self._payload.get("sheet", {}).get("own")
            super()._publish(before)
            if self._on_trial and self._presenter.fitted:
                self._on_trial, self._opens_on = False, self._presenter.first_view(None)
                if self.view == "graph" and self._state.at_start:
                    self._turn_to(self._opens_on)
            self._debate = self._edited.turn(
                left, self._debate, self._payload.get("sheet", {}).get("own")
            )
            self._curve = self._presenter.curve()
            self._refresh_editor()

    def _handle(self, message: Any) -> None:
        """Fit one more size when the browser asks, so that a move of a control waits for one."""
        if message != "curve":
            return super()._handle(message)
        try:
            self._presenter.extend_curve()
        finally:
            self._curve = self._presenter.curve()

    @traitlets.observe("panel", "locked", "goal", "_fields")
    def _refresh_editor(self, change: Any = None) -> None:
        self._editor = self._presenter.editor(
            PanelState(self.panel, self.locked, self.goal, self._fields, self._refused)
        )

    _check_scope = checked_as("scope", SCOPE)
    _check_task = checked_as("task", TASK)
    _check_row = checked_as("row", ROW)
    _check_panel = checked_as("panel", PANEL)

    _check_corrected = checked_as("corrected", CORRECTED)

    @checks("rejected")
    def _check_rejected(self, rejected: Any) -> list[list[Any]]:
        rounds = rounds_of(rejected)
        if not (self._showing or self._inside):
            self.explanation.with_options(rejected=rounds)
        return rounds

    @checks("_debate")
    def _check_debate(self, sent: Any) -> Any:
        if sent is not None:
            read_debate(sent)
        return sent

    @checks("_weights_place")
    def _check_weights_place(self, sent: Any) -> Any:
        return sent and read_sent(sent, WeightsPlace, "place in a debate")

    @checks("goal")
    def _check_goal(self, goal: Any) -> Any:
        check_goal(self._presenter.record, goal)
        return plain(goal)

    @checks("layer")
    def _check_layer(self, layer: Any) -> Any:
        return layer if self._showing else self.explanation.with_options(layer=layer).layer

    @checks("clusters")
    def _check_clusters(self, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if value is not None:
            network = self._presenter.record.neurons_for("Setting the size of a graph")
            layer_sizes(network.widths, value)
        return value if value is None or isinstance(value, int) else [int(n) for n in value]

    @checks("edits")
    def _check_edits(self, edits: Any) -> dict[str, Any]:
        if edits and not (self._showing or self._inside) and self.explanation.scope == "local":
            self.explanation.with_options(edits=edits)
        return {name: plain(value) for name, value in edits.items()}

    @checks("reference")
    def _check_reference(self, rows: Any) -> Any:
        if not self._showing and rows is not self._answered["reference"]:
            self.explanation.with_options(reference=rows)
        return rows

    @checks("names")
    def _check_names(self, names: Any) -> dict[str, str]:
        if not self._showing:
            self.explanation.with_options(names=names)
        return dict(names)

    @checks("locked")
    def _check_locked(self, names: Any) -> list[str]:
        for name in names:
            positions_of(self._presenter.record.schema, name)
        return list(map(str, names))
