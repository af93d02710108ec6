"""The SpArX widget."""

import inspect
from typing import Any

import traitlets

from sparx_widgets.api import explain
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.explanation import Explanation
from sparx_widgets.models.outputs import plain
from sparx_widgets.present.payload import Json
from sparx_widgets.present.scene import Scene
from sparx_widgets.present.tradeoff import curve_payload, unfitted_counts
from sparx_widgets.sparx.size import READABLE, evenly, requested_sizes
from sparx_widgets.widgets.base import DebateWidget, checks

_OPTIONS = list(inspect.signature(explain).parameters)[3:]
_TRAITS = ("scope", "links", "view", "step", "selected", "layout")


class SparxWidget(DebateWidget):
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

    clusters: Any = traitlets.Any().tag(sync=True)
    target: Any = traitlets.Any().tag(sync=True, to_json=lambda value, _: _portable(value))
    scope: Any = traitlets.Any().tag(sync=True)
    _curve: Any = traitlets.Dict().tag(sync=True)
    _settled = False
    _largest = 0

    def __init__(self, model: Any, x: Any = None, data: Any = None, **options: Any) -> None:
        if unknown := [name for name in options if name not in (*_OPTIONS, *_TRAITS)]:
            raise TypeError(
                f"SparxWidget got the unknown keyword {listing(unknown)}. It takes "
                f"{listing([*_OPTIONS, *_TRAITS], 40)}."
            )
        traits = {name: options.pop(name) for name in _TRAITS if name in options}
        changes = {"scope": traits.pop("scope")} if "scope" in traits else {}
        if isinstance(model, Explanation):
            changes |= {key: options.pop(key) for key in ("clusters", "target") if key in options}
            if options or x is not None or data is not None:
                raise OptionError(
                    "An explanation is already computed, so of explain's arguments only clusters "
                    "and target can still change. Pass the model to use the others."
                )
            explanation = model
        else:
            explanation = explain(model, x, data, **options)
        self._explanation = explanation.with_options(**changes) if changes else explanation
        super().__init__(**self._shown(), **traits)
        self._settled = True
        self._publish(self._draw())
        self.on_msg(self._extend_curve)

    @property
    def explanation(self) -> Explanation:
        """The explanation that is on the screen."""
        return self._explanation

    def __repr__(self) -> str:
        return f"SparxWidget({self._explanation._summary()})"

    @property
    def _scene(self) -> Scene:
        return self._explanation._scene

    def _publish(self, payload: Json) -> None:
        with self.hold_sync():
            self._curve = curve_payload(self._explanation._study, self._explanation._subject.say)
            super()._publish(payload)

    def _extend_curve(self, widget: Any, message: Any, buffers: Any) -> None:
        """Fit one more size when the browser asks, so that a move of a control waits for one."""
        study = self._explanation._study
        if message != "curve" or not (missing := unfitted_counts(study)):
            return
        size = max(self._explanation.network.widths, default=1)
        try:
            study.graph(evenly(study.reading.mlp.widths, min(missing, key=lambda n: abs(n - size))))
        except Exception as error:
            self._fail(error)
        self._curve = curve_payload(self._explanation._study, self._explanation._subject.say)

    def _shown(self) -> Json:
        """Return values of the traits that describe the explanation on screen."""
        explanation = self._explanation
        sizes = explanation.network.widths
        count = max(sizes, default=1)
        even = sizes == evenly(explanation.original.widths, count)
        return {
            "clusters": count if even else list(sizes),
            "target": explanation.target,
            "scope": explanation.scope,
        }

    def _controls(self) -> Json:
        explanation = self._explanation
        subject, reading = explanation._subject, explanation._studies.reading
        sizes, widths = explanation.network.widths, explanation.original.widths
        size = max(sizes, default=0)
        # The slider never shrinks, or it would move under the pointer.
        self._largest = max(self._largest, size, min(READABLE, max(widths, default=0)))
        return {
            "answered": {name: _portable(getattr(self, name)) for name in self._shown()},
            "size": size,
            "sizeLabel": str(size) if len(set(sizes)) < 2 else "+".join(map(str, sizes)),
            "largest": self._largest,
            "targets": [
                {"value": label if _portable(label) is label else name, "name": name}
                for label, name in zip(subject.outputs.labels, subject.outputs.names, strict=True)
            ],
            "target": subject.target,
            "scope": explanation.scope,
            "missing": {
                "local": "" if reading.case else "Pass a row as x to explain one case.",
                "global": "" if reading.data else "Pass data= to explain all cases.",
            },
        }

    @checks("clusters")
    def _check_clusters(self, proposal: Any) -> Any:
        value = proposal.value
        value = value.tolist() if hasattr(value, "tolist") else value
        requested_sizes(self._explanation.original.widths, value)
        return value if value is None or isinstance(value, int) else [int(n) for n in value]

    @checks("target")
    def _check_target(self, proposal: Any) -> Any:
        self._explanation._subject.outputs.index(proposal.value)
        return plain(proposal.value)

    @checks("scope")
    def _check_scope(self, proposal: Any) -> str:
        if proposal.value not in ("local", "global"):
            raise OptionError(f"scope must be 'local' or 'global', not {proposal.value!r}.")
        return str(proposal.value)

    @traitlets.observe("clusters", "target", "scope")
    def _recompute(self, change: Any) -> None:
        if not self._settled:
            return
        before, answered = self._explanation, self._payload["controls"]["answered"]
        asked = {name: getattr(self, name) for name in answered}
        if {name: _portable(value) for name, value in asked.items()} == answered:
            return
        self._settled = False
        try:
            self._explanation = before.with_options(**asked)
            if self.clusters is None:
                self.clusters = self._shown()["clusters"]
            self._publish(self._draw())
        except BaseException as error:
            self._explanation = before
            with self.hold_sync():
                for name, value in self._shown().items():
                    setattr(self, name, value)
                self._publish(self._draw())
                self._fail(error)
            if not isinstance(error, Exception):
                raise
        finally:
            self._settled = True


def _portable(value: Any) -> Any:
    """Return a value that survives JSON and JavaScript, as text if it must."""
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    return value if isinstance(value, bool | int | float | str | list | None) else str(value)
