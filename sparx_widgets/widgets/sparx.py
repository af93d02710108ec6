"""The SpArX widget."""

from typing import Any

import traitlets

from sparx_widgets import options
from sparx_widgets.api import explain
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.inputs.tabular.edits import edited, position_of
from sparx_widgets.methods.sparx.size import evenly
from sparx_widgets.methods.what_if import with_names
from sparx_widgets.network.outputs import plain
from sparx_widgets.render.editor import changes_payload, editor_payload
from sparx_widgets.render.payload import Json, portable
from sparx_widgets.render.tables.tradeoff import curve_payload, unfitted_counts
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.text.sparx.what_if import edits_of
from sparx_widgets.widgets.base import DebateWidget, checks

_PANELS = ("", "what_if", "changes")


class SparxWidget(DebateWidget[Explanation]):
    """Show why a network decided: a graph of arguments, word clouds and a story.

    Parameters
    ----------
    model : object or Explanation
        A fitted network or pipeline, or an explanation that was already computed.
    x : row, optional
        The case to explain. Without it, the explanation is global.
    data : table, optional
        Rows as the model takes them, for real spreads and the global view.
    **options
        Any option of `explain`, and a first value for any trait below.

    Attributes
    ----------
    clusters : int or list of int
        Arguments per hidden layer. Set None to have the size chosen again.
    target : label or name
        The class or output that is argued about.
    scope : {"local", "global"}
        This case, or all cases.
    links : float
        The share of the weight, from 0 to 1, that the links on screen carry at least.
    view : {"graph", "clouds"}
        How the arguments are drawn.
    step : int
        The step of the story, from 0.
    selected : str or None
        The id of the node that the reader picked.
    dialogue : list of [question, node id]
        The questions that the reader has asked; the last one's answer is on the screen.
    panel : {"", "what_if", "changes"}
        Whether the what-if panel is open, and whether it suggests changes.
    edits : dict
        New values for features of the case, by name.
    locked : list of str
        The features that suggested changes must leave alone.
    row : int or None
        The position of the row of ``data`` that is explained in place of ``x``.
    names : dict
        Names for arguments, by id.
    templates : dict
        New text for keys of ``sparx_widgets.TEMPLATES``.
    show : list of str
        The parts to show, of "verdict", "scope", "size", "links", "target", "view", "story",
        "questions", "what_if", "zoom" and "method". Warnings always show.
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

    _REQUEST = ("clusters", "target", "scope", "row", "edits", "names", "templates")
    _VIEW = (*DebateWidget._VIEW, "panel", "locked")
    clusters: Any = traitlets.Any().tag(sync=True)
    scope: Any = traitlets.Any().tag(sync=True)
    row: Any = traitlets.Any().tag(sync=True)
    edits: Any = traitlets.Dict().tag(sync=True, to_json=lambda value, _: portable(value))
    names: Any = traitlets.Dict().tag(sync=True)
    panel: Any = traitlets.Any("").tag(sync=True)
    locked: Any = traitlets.List().tag(sync=True)
    _curve: Any = traitlets.Any(None).tag(sync=True)
    _editor: Any = traitlets.Any(None).tag(sync=True)

    def __init__(self, model: Any, x: Any = None, data: Any = None, **options: Any) -> None:
        super().__init__(Explanation, explain, (model, x, data), options)
        self.on_msg(self._extend_curve)

    def _shown(self) -> Json:
        explanation, record = self._explanation, self._explanation._record
        sizes = explanation.network.widths
        count = max(sizes, default=1)
        return super()._shown() | {
            "clusters": count
            if sizes == evenly(explanation.original.widths, count)
            else list(sizes),
            "scope": explanation.scope,
            "row": record.row,
            "edits": edits_of(record, explanation._sparsifiers.snapshot)
            if explanation._sparsifiers
            else {},
            "names": dict(record.cast.names),
        }

    def _publish(self) -> None:
        with self.hold_sync():
            super()._publish()
            self._refresh_curve()
            self._refresh_editor()

    def _refresh_curve(self) -> None:
        explanation = self._explanation
        live = explanation._sparsifiers is not None
        self._curve = (
            curve_payload(explanation._sparsifier, explanation._record.say) if live else None
        )

    def _extend_curve(self, widget: Any, message: Any, buffers: Any) -> None:
        """Fit one more size when the browser asks, so that a move of a control waits for one."""
        if message != "curve" or self._explanation._sparsifiers is None:
            return
        sparsifier, size = (
            self._explanation._sparsifier,
            max(self._explanation.network.widths, default=1),
        )
        try:
            for count in sorted(unfitted_counts(sparsifier), key=lambda count: abs(count - size))[
                :1
            ]:
                sparsifier.graph(evenly(sparsifier.snapshot.mlp.widths, count))
        except Exception as error:
            self._fail(error)
        self._refresh_curve()

    @traitlets.observe("panel", "locked")
    def _refresh_editor(self, change: Any = None) -> None:
        explanation, record = self._explanation, self._explanation._record
        if not self.panel or explanation._sparsifiers is None or record.case is None:
            self._editor = None
            return
        snapshot = explanation._sparsifiers.snapshot
        editor = editor_payload(record, self._narrative, snapshot)
        if self.panel == "changes":
            editor |= changes_payload(record, snapshot, self.locked)
        self._editor = editor | {"answered": {"panel": self.panel, "locked": list(self.locked)}}

    @checks("clusters")
    def _check_clusters(self, proposal: Any) -> Any:
        value = proposal.value
        value = value.tolist() if hasattr(value, "tolist") else value
        options.layer_sizes(self._explanation.original.widths, value)
        return value if value is None or isinstance(value, int) else [int(n) for n in value]

    @checks("scope")
    def _check_scope(self, proposal: Any) -> str:
        if proposal.value not in ("local", "global"):
            raise OptionError(f"scope must be 'local' or 'global', not {proposal.value!r}.")
        return str(proposal.value)

    @checks("row")
    def _check_row(self, proposal: Any) -> int | None:
        if proposal.value is not None and not options.is_count(proposal.value, 0):
            raise OptionError(f"row must be a position in data, or None, not {proposal.value!r}.")
        return plain(proposal.value)

    @checks("edits")
    def _check_edits(self, proposal: Any) -> Json:
        explanation = self._explanation
        if proposal.value and explanation._record.case:
            edited(explanation._live.snapshot, explanation._record.case, proposal.value)
        return {name: plain(value) for name, value in proposal.value.items()}

    @checks("names")
    def _check_names(self, proposal: Any) -> Json:
        with_names(self._explanation._record, options.NAMES(proposal.value))
        return dict(proposal.value)

    @checks("panel")
    def _check_panel(self, proposal: Any) -> str:
        if proposal.value not in _PANELS:
            raise OptionError(f"panel must be one of {listing(_PANELS)}, not {proposal.value!r}.")
        return str(proposal.value)

    @checks("locked")
    def _check_locked(self, proposal: Any) -> list[str]:
        for name in proposal.value:
            position_of(self._explanation._record.schema, name)
        return list(map(str, proposal.value))
