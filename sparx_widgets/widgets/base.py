"""What every debate widget has: an explanation, and the traits that ask for another."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

import traitlets

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, SparxError, cause, guess, listing
from sparx_widgets.frontend.payload import portable, to_text
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.narration.wording import Wording
from sparx_widgets.progress import without_bars
from sparx_widgets.results.base import Result
from sparx_widgets.widgets.jobs import Job
from sparx_widgets.widgets.lifetime import hold_weakly
from sparx_widgets.widgets.sharing import VIEW_TRAITS, SharedWidget
from sparx_widgets.widgets.traits import RefusedError, checks, synced

Shown = TypeVar("Shown", bound=Result)
_VIEW = (*VIEW_TRAITS, "layout")


class DebateWidget(SharedWidget, Generic[Shown]):
    """Shows an explanation, and replaces it when one of the traits in ``_REQUEST`` changes."""

    _REQUEST: tuple[str, ...] = ()
    _VIEW: tuple[str, ...] = ()
    """Its own traits that change the view alone."""

    error = synced("")
    target: Any = traitlets.Any().tag(sync=True, to_json=lambda value, _: portable(value))
    templates: Any = traitlets.Dict()
    _payload: Any = traitlets.Dict().tag(sync=True, to_json=lambda value, _: to_text(value))
    _showing = True
    """True while the widget itself is setting the traits that make it recompute."""
    _largest = 0
    _by_name = False
    """Whether ``target`` was last given as a name, which the browser then uses too."""

    def __init__(
        self,
        kind: type[Shown],
        compute: Callable[..., Shown],
        arguments: tuple[Any, ...],
        options: dict[str, Any],
    ) -> None:
        """Show the first of the ``arguments`` if it is of this ``kind``, or ``compute`` one."""
        own = list(inspect.signature(compute).parameters)[len(arguments) :]
        keywords = list(dict.fromkeys([*own, *self._REQUEST, *_VIEW, *self._VIEW]))
        if unknown := [name for name in options if name not in keywords]:
            raise TypeError(
                f"{type(self).__name__} got the unknown keyword {listing(unknown)}. "
                f"{guess(unknown[0], keywords)}It takes {listing(keywords, 40)}."
            )
        traits = {name: options.pop(name) for name in (*_VIEW, *self._VIEW) if name in options}
        changes = {n: options[n] for n in self._REQUEST if options.get(n) is not None}
        traits = {name: value for name, value in traits.items() if value is not None}
        first, *rest = arguments
        if not isinstance(first, Result):
            explanation: Any = compute(*arguments, **{n: options[n] for n in own if n in options})
            if "target" in changes:
                # It may have named a head, which ``compute`` has chosen by now.
                changes["target"] = explanation.target
            changes.pop("layer", None)
            changes.pop("task", None)
        elif not isinstance(first, kind):
            raise OptionError(
                f"A {type(first).__name__} has a widget of its own. Display it as it is."
            )
        elif options.keys() - set(self._REQUEST) or any(each is not None for each in rest):
            raise OptionError(
                f"An explanation is already computed, so only {listing(self._REQUEST)} can still "
                "change. Pass the model to use the other arguments."
            )
        else:
            explanation = first
        self._explanation: Shown = explanation.with_options(**changes) if changes else explanation
        self._presenter, shown = self._first_picture(traits)
        self._opens_on = traits.get("view") or self._presenter.first_view(traits.get("links"))
        self._reference = shown.get("reference")
        self._answered = shown | {name: changes[name] for name in ("reference",) if name in changes}
        self._own_layout = "layout" not in traits
        # The first state must be whole, since a busy page can lose the message after it.
        traitlets.HasTraits.__init__(self, **self._answered, **traits | {"view": self._opens_on})
        self._publish(self._answered)
        self._begin(self._unfinished())
        super().__init__(model_id=self._marker)
        self.observe(self._recompute, self._REQUEST)
        self.observe(self._follow_view, VIEW_TRAITS)
        self.on_msg(self._receive)
        hold_weakly(self)
        self._inside, self._showing = 0, False

    def _first_picture(self, traits: Mapping[str, Any]) -> tuple[Presenter[Any], dict[str, Any]]:
        """Return what to open on, and the values of the traits that ask for that."""
        return self._picture(self._explanation)

    def _picture(self, explanation: Shown) -> tuple[Presenter[Any], dict[str, Any]]:
        """Return as much as can be shown of an explanation now, and its options."""
        return explanation.presenter, explanation.options

    def _prepare(self, explanation: Shown) -> None:
        """Do at once all that a job would, before an explanation is shown."""
        explanation.presenter  # noqa: B018

    def _revised(self, asked: Mapping[str, Any]) -> Shown:
        """Return the explanation with these traits changed."""
        explanation: Any = self._explanation
        return explanation.with_options(**asked)

    def _take_up(self, asked: Mapping[str, Any]) -> Job | None:
        """Answer a browser. What takes long is left to a job, while the last picture stays."""
        self._show(self._revised(asked), asked)
        return None

    @property
    def explanation(self) -> Shown:
        """The explanation that is on the screen."""
        return self._explanation

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._presenter.summary})"

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take changes from the browser. A refused one is shown there and undone."""
        with self._as_itself():
            self._take_changes({k: v for k, v in sync_data.items() if k[0] != "_" and k != "error"})

    def _take_changes(self, changes: dict[str, Any]) -> None:
        try:
            super().set_state(changes)
        except traitlets.TraitError as error:
            # If the change was made, it is a linked control that cannot follow.
            keys = [key for key in changes if key in self.keys]
            if isinstance(error, RefusedError) or any(getattr(self, k) != changes[k] for k in keys):
                self._fail(error)
            self.send_state(keys)

    def _receive(self, widget: Any, message: Any, buffers: Any) -> None:
        with self._as_itself():
            try:
                self._handle(message)
            except BaseException as error:
                self._fail(error)

    def _handle(self, message: Any) -> None:
        """Do what a message from the browser asks for."""
        match message:
            case "advance":
                self._advance()
            case "cancel":
                self._give_up(None)
            case "picture" | "page":
                self._download(message)
            case _:
                super()._handle(message)

    def _follow_view(self, change: Any) -> None:
        if not self._showing:
            self._update_still(drawn=False)

    def _is_answered(self, name: str) -> bool:
        now, then = getattr(self, name), self._answered[name]
        # Tables have no plain equality.
        return bool(now is then or (name != "reference" and now == then))

    @property
    def _asked(self) -> dict[str, Any]:
        return {n: getattr(self, n) for n in self._REQUEST if not self._is_answered(n)}

    def _recompute(self, change: Any) -> None:
        if self._showing:
            return
        in_steps = self._inside and self._views > 0
        with self._as_itself():
            asked, before = self._asked, (self._explanation, self._presenter)
            if asked == (self._job.asked if self._job else {}):
                return
            try:
                if in_steps:
                    with self.hold_sync(), without_bars():
                        self._begin(self._take_up(asked) if asked else self._unfinished())
                else:
                    explanation = self._revised(asked)
                    self._prepare(explanation)
                    self._begin(None)
                    self._show(explanation, asked)
            except BaseException as error:
                self._explanation, self._presenter = before
                self._give_up(error)
                if not (in_steps or isinstance(error, Exception)):
                    raise

    def _give_up(self, error: BaseException | None) -> None:
        with self.hold_sync():
            self._begin(None)
            self._show(self._explanation, {})
            self.error = ""
            if error is not None:
                self._fail(error)

    def _show(self, explanation: Shown, asked: Mapping[str, Any]) -> None:
        """Show an explanation, and bring the traits in line with it.

        What was ``asked`` keeps its spelling, such as a class's name, so that links stay in step.
        """
        presenter, shown = self._picture(explanation)
        reference = self._reference
        before = self._answered
        outputs = presenter.record.outputs
        self._explanation, self._presenter, self._showing = explanation, presenter, True
        try:
            self._reference = shown.get("reference")
            if "reference" in shown and self._reference is reference:
                shown["reference"] = before["reference"]
            index = presenter.record.target
            if self.target in (outputs.labels[index], outputs.names[index]):
                shown["target"] = self.target
            elif self._by_name:
                shown["target"] = outputs.names[index]
            self._answered = shown | {n: v for n, v in asked.items() if v is not None}
            with self.hold_sync():
                for name, value in self._answered.items():
                    # A linked control may have no such value. The trait has it all the same.
                    with suppress(traitlets.TraitError):
                        setattr(self, name, value)
                self._publish(before)
                self.error = "" if asked else self.error
        finally:
            self._showing = False

    def _publish(self, before: Mapping[str, Any]) -> None:
        """Send a new picture, in place of the one that answered the traits from ``before``."""
        payload = self._presenter.payload(self.links)
        # The slider never shrinks, or it would move under the pointer.
        self._largest = max(self._largest, payload["controls"]["largest"])
        payload["controls"]["largest"] = self._largest
        payload["answered"] = portable(
            {n: v for n, v in self._answered.items() if self.trait_metadata(n, "sync")}
        )
        if self._by_name:
            for each in payload["controls"]["targets"]:
                each["value"] = each["name"]
        graphs = (
            [each.get(n) for n in ("clusters", "scope", "row")] for each in (before, self._answered)
        )
        with self.hold_sync():
            self._payload = payload
            self._keep_place(payload, *graphs)
        self._update_still(drawn=False)

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.error = str(self._presenter.say("ui.interrupted"))
        else:
            self.error = str(error) if isinstance(error, SparxError) else cause(error)

    @checks("target")
    def _check_target(self, target: Any) -> Any:
        outputs = self._presenter.record.outputs
        outputs.index(target)
        self._by_name = plain(target) not in outputs.labels
        return plain(target)

    @checks("templates")
    def _check_templates(self, templates: Any) -> Mapping[str, str]:
        return Wording(templates).overrides

    @traitlets.observe("links")
    def _add_stop(self, change: Any) -> None:
        graph = self._payload.get("views", {}).get("graph")
        if graph and all(stop["share"] != self.links for stop in graph["stops"]):
            self._publish(self._answered)
