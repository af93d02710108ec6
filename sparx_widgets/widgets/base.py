"""What every debate widget has: an explanation, and the traits that steer and replace it."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

import traitlets

from sparx_widgets.errors import OptionError, SparxError, cause, guess, listing
from sparx_widgets.network.outputs import plain
from sparx_widgets.options import LINKS, SHOW, Option, is_count
from sparx_widgets.render.page import SCRIPT, STYLE
from sparx_widgets.render.payload import portable, to_text
from sparx_widgets.results.base import Result
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.wording import Wording
from sparx_widgets.widgets.display import display_with_stills
from sparx_widgets.widgets.lifetime import ON_SCREEN, hold_weakly
from sparx_widgets.widgets.sharing import VIEW_TRAITS, SharedWidget

Shown = TypeVar("Shown", bound=Result)
_VIEW = (*VIEW_TRAITS, "layout")


class _RefusedError(OptionError, traitlets.TraitError):
    """traitlets undoes a batch of changes only for its own kind of error."""


def checks(name: str) -> Callable[[Callable[[Any, Any], Any]], Any]:
    """Register a method, which takes and returns a value, as the validator of a trait."""

    def register(check: Callable[[Any, Any], Any]) -> Any:
        def validator(widget: Any, proposal: Any) -> Any:
            try:
                widget._before_change()  # noqa: SLF001
                return check(widget, proposal.value)
            except SparxError as error:
                raise _RefusedError(str(error)) from None

        return traitlets.validate(name)(validator)

    return register


def checked_as(name: str, option: Option, kind: Callable[[Any], Any] = plain) -> Any:
    """Return the validator of a trait that is an option, and is kept as this ``kind``."""
    return checks(name)(lambda _, value: kind(option(value)))


def synced(default: Any = None) -> Any:
    """Return a trait that the front end sees."""
    return traitlets.Any(default).tag(sync=True)


class DebateWidget(SharedWidget, Generic[Shown]):
    """Shows an explanation, and replaces it when one of the traits in ``_REQUEST`` changes."""

    _REQUEST: tuple[str, ...] = ()
    _VIEW: tuple[str, ...] = ()
    """Its own traits that change the view alone."""

    # Text, not paths: anywidget would start a file watcher for a path in a checkout.
    _esm = SCRIPT
    _css = STYLE

    show, links, view = synced(SHOW.default), synced(LINKS.default), synced("graph")
    step, selected, error = synced(0), synced(), synced("")
    title: Any = traitlets.Unicode().tag(sync=True)
    dialogue: Any = traitlets.List().tag(sync=True)
    target: Any = traitlets.Any().tag(sync=True, to_json=lambda value, _: portable(value))
    templates: Any = traitlets.Dict()
    _payload: Any = traitlets.Dict().tag(sync=True, to_json=lambda value, _: to_text(value))
    _answers: Any = traitlets.Dict().tag(sync=True)
    _details: Any = traitlets.Dict().tag(sync=True)
    _settled = True
    """False while the widget itself is setting the traits that make it recompute."""
    _largest = _views = 0
    _own_layout = _by_name = False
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
        first, *rest = arguments
        if not isinstance(first, Result):
            explanation: Any = compute(*arguments, **{n: options[n] for n in own if n in options})
            if "target" in changes:
                # It may have named a head, which ``compute`` has chosen by now.
                changes["target"] = explanation.target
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
        options = self._begin(traits)
        self._opens_on = self._presenter.first_view(traits.get("links", LINKS.default))
        self._opens_on = traits["view"] = traits.get("view") or self._opens_on
        self._reference = options.get("reference")
        given = {name: changes[name] for name in ("reference",) if name in changes}
        self._answered, self._own_layout = options | given, "layout" not in traits
        super().__init__(**self._answered, **traits)
        self._publish()
        self.observe(self._recompute, self._REQUEST)
        self.observe(self._follow_view, VIEW_TRAITS)
        self.on_msg(self._receive)
        hold_weakly(self)

    def _begin(self, traits: Mapping[str, Any]) -> dict[str, Any]:
        """Return the first values of the traits that make it recompute."""
        return self._explanation.options

    def _before_change(self) -> None:
        """Get ready to check a new value of a trait."""

    @property
    def _options(self) -> dict[str, Any]:
        """The options of what is on the screen."""
        return self._explanation.options

    @property
    def explanation(self) -> Shown:
        """The explanation that is on the screen."""
        return self._explanation

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._presenter.summary})"

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self])

    def close(self) -> None:
        """Take the widget off the screen. Its memory is freed with the last reference to it."""
        ON_SCREEN.discard(self)
        if (layout := self._trait_values.get("layout")) is not None and self._own_layout:
            layout.close()
        super().close()

    def _receive(self, widget: Any, message: Any, buffers: Any) -> None:
        """Take the browser's word that a view came or went, is at rest, or wants a file."""
        try:
            if message in ("shown", "hidden"):
                self._views += 1 if message == "shown" else -1
                (ON_SCREEN.add if self._views > 0 else ON_SCREEN.discard)(self)
            elif message == "still":
                self._update_still(drawn=True)
            elif message in ("picture", "page"):
                self._download(message)
        except BaseException as error:
            self._fail(error)

    def _follow_view(self, change: Any) -> None:
        if self._settled:
            self._update_still(drawn=False)

    @property
    def _narrative(self) -> Narrative:
        return self._presenter.narrative

    def _revised(self, asked: Mapping[str, Any]) -> Shown:
        """Return the explanation with these traits changed."""
        explanation: Any = self._explanation
        return explanation.with_options(**asked)

    def _is_answered(self, name: str) -> bool:
        now, then = getattr(self, name), self._answered[name]
        # Tables have no plain equality.
        return bool(now is then or (name != "reference" and now == then))

    @property
    def _asked(self) -> dict[str, Any]:
        return {n: getattr(self, n) for n in self._REQUEST if not self._is_answered(n)}

    def _recompute(self, change: Any) -> None:
        if not self._settled:
            return
        asked, before = self._asked, self._explanation
        try:
            if asked:
                self._replace(self._revised(asked), asked)
        except BaseException as error:
            with self.hold_sync():
                self._replace(before)
                self._fail(error)
            if not isinstance(error, Exception):
                raise

    def _replace(self, explanation: Shown, asked: Mapping[str, Any] | None = None) -> None:
        """Show an explanation, and bring the traits in line with it.

        What was ``asked`` keeps its spelling, such as a class's name, so that links stay in step.
        """
        before, self._explanation, self._settled = self._reference, explanation, False
        try:
            shown, record = self._options, self._presenter.record
            self._reference = shown.get("reference")
            if "reference" in shown and self._reference is before:
                shown["reference"] = self._answered["reference"]
            if record.outputs.index(self.target) == record.target:
                shown["target"] = self.target
            elif self._by_name:
                shown["target"] = record.outputs.names[record.target]
            self._answered = shown | {n: v for n, v in (asked or {}).items() if v is not None}
            with self.hold_sync():
                for name, value in self._answered.items():
                    # A linked control may have no such value. The trait has it all the same.
                    with suppress(traitlets.TraitError):
                        setattr(self, name, value)
                self._publish()
        finally:
            self._settled = True

    def _publish(self) -> None:
        """Send a new picture, keeping the reader's place as far as it still exists."""
        payload = self._presenter.payload(self.links)
        # The slider never shrinks, or it would move under the pointer.
        self._largest = max(self._largest, payload["controls"]["largest"])
        payload["controls"]["largest"] = self._largest
        payload["answered"] = portable(
            {n: v for n, v in self._answered.items() if self.trait_metadata(n, "sync")}
        )
        topics = payload["topics"]
        if self._by_name:
            for each in payload["controls"]["targets"]:
                each["value"] = each["name"]
        with self.hold_sync():
            if self.view == "reasons" and not payload["reasons"]:
                self.view = "graph"
            self.step = min(self.step, len(payload["story"]) - 1)
            if self.selected not in topics:
                self.selected = None
            self._payload, self.error = payload, ""
            self._follow_selection()
            self.dialogue = [
                [q, n] for q, n in self.dialogue if n in topics and q in topics[n]["questions"]
            ]
            self._refresh_answers()
            self._refresh_details()
        self._update_still(drawn=False)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take changes from the browser. A refused one is shown there and undone."""
        ours = {key for key in sync_data if key.startswith("_") or key == "error"}
        try:
            super().set_state({key: value for key, value in sync_data.items() if key not in ours})
        except traitlets.TraitError as error:
            # If the change was made, it is a linked control that cannot follow.
            keys = [key for key in sync_data if key in self.keys and key not in ours]
            if isinstance(error, _RefusedError) or any(
                getattr(self, k) != sync_data[k] for k in keys
            ):
                self._fail(error)
            self.send_state(keys)

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.error = str(self._presenter.say("ui.interrupted"))
        else:
            self.error = str(error) if isinstance(error, SparxError) else cause(error)

    @traitlets.observe("dialogue")
    def _refresh_answers(self, change: Any = None) -> None:
        self._answers = self._presenter.answers(self.dialogue[-2:])

    @traitlets.observe("selected")
    def _refresh_details(self, change: Any = None) -> None:
        self._details = self._presenter.details(filter(None, [self.selected]))

    _check_links = checked_as("links", LINKS, float)
    _check_show = checked_as("show", SHOW, tuple)

    @checks("view")
    def _check_view(self, view: Any) -> str:
        return self._opens_on if view is None else self._presenter.view(view)

    @checks("dialogue")
    def _check_dialogue(self, turns: Any) -> list[list[str]]:
        asked = []
        for turn in turns:
            if not isinstance(turn, list | tuple) or len(turn) != 2:
                raise OptionError(f"dialogue holds pairs like ['why', 'A'], not {turn!r}.")
            asked.append([str(turn[0]), self._narrative.id_of(turn[1])])
        self._presenter.answers(asked[-2:])
        return asked

    @checks("target")
    def _check_target(self, target: Any) -> Any:
        outputs = self._presenter.record.outputs
        outputs.index(target)
        self._by_name = plain(target) not in outputs.labels
        return plain(target)

    @checks("templates")
    def _check_templates(self, templates: Any) -> Mapping[str, str]:
        return Wording(templates).overrides

    @checks("step")
    def _check_step(self, step: Any) -> int:
        count = len(self._narrative.story)
        if not is_count(step, 0) or step >= count:
            raise OptionError(f"step must be from 0 to {count - 1}, not {step!r}.")
        return int(step)

    @checks("selected")
    def _check_selected(self, node: Any) -> Any:
        ids = self._narrative.ids
        if node is not None and node not in ids:
            raise OptionError(f"No node is called {node!r}. There are {listing(ids, 40)}.")
        return node

    @traitlets.observe("links")
    def _add_stop(self, change: Any) -> None:
        if self._payload and all(stop["share"] != self.links for stop in self._payload["stops"]):
            self._publish()

    @traitlets.observe("selected")
    def _follow_selection(self, change: Any = None) -> None:
        """Turn to a view that has the node, and in the graph to the step about it."""
        narrative, node = self._narrative, self.selected
        if node is None:
            return
        in_graph = any(each.id == node for each in narrative.debate.nodes())
        if not in_graph and self.view == "graph":
            self.view = "reasons"
        if self.view == "reasons" and narrative.overview and node in narrative.overview.ids:
            return
        subjects = [step.about for step in narrative.story]
        self.view = "graph" if self.view == "reasons" else self.view
        if node in subjects:
            self.step = subjects.index(node)

    @traitlets.observe("step")
    def _follow_step(self, change: Any) -> None:
        """Turn to the step's picture. A view that was asked for at the start is kept."""
        story = self._narrative.story
        step = story[self.step]
        if step.about != self.selected:
            self.selected = None
        came_from = (
            story[change.old].view if is_count(change.old, 0) and change.old < len(story) else ""
        )
        if step.view == "graph" and self.view == "reasons":
            self.view = "graph"
        elif step.view == self._opens_on == "reasons" and came_from == self.view == "graph":
            self.view = "reasons"
