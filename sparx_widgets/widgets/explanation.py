"""The widget of an explanation, with the traits that ask for another or change the view."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

import traitlets

from sparx_widgets.arrays import plain
from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.payload import portable, to_text
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import VIEW_TRAITS, ViewState, picture_name
from sparx_widgets.narration.wording import Wording
from sparx_widgets.options import LINKS, SHOW, is_count
from sparx_widgets.progress import without_bars
from sparx_widgets.results.base import Result
from sparx_widgets.widgets import place
from sparx_widgets.widgets.arguments import first_explanation
from sparx_widgets.widgets.base import LOCK, BaseWidget
from sparx_widgets.widgets.jobs import Job
from sparx_widgets.widgets.still import StillContents, still_of_screen
from sparx_widgets.widgets.traits import Dict, List, checked_as, checks, synced

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Shown = TypeVar("Shown", bound=Result)
_A_LITTLE = 1e-6
"""The browser asks for a step at each new progress, so that must differ from the last."""


class ExplanationWidget(BaseWidget, Generic[Shown]):
    """Shows an explanation, and replaces it when one of the traits in ``_REQUEST`` changes."""

    _REQUEST: tuple[str, ...] = ()
    _VIEW: tuple[str, ...] = ()
    """The traits of a subclass that change the view alone."""

    target: Any = traitlets.Any().tag(sync=True, to_json=lambda value, _: portable(value))
    templates: Any = Dict()
    show = synced(SHOW.default)
    links = synced(LINKS.default)
    view = synced("graph")
    step = synced(0)
    selected = synced()
    dialogue: Any = List().tag(sync=True)
    _payload: Any = traitlets.Dict().tag(sync=True, to_json=lambda value, _: to_text(value))
    _answers: Any = traitlets.Dict().tag(sync=True)
    _details: Any = traitlets.Dict().tag(sync=True)
    _progress = synced()
    _job: Job | None = None
    """The work that is left. Python never sees it unfinished."""
    _lost: place.LostPlace | None = None
    _showing = True
    """True while the widget itself is setting the traits that make it recompute."""

    def __init__(
        self,
        kind: type[Shown],
        compute: Callable[..., Shown],
        arguments: tuple[Any, ...],
        options: dict[str, Any],
    ) -> None:
        """Show the first of the ``arguments`` if it is of this ``kind``, or ``compute`` one."""
        views = (*VIEW_TRAITS, "layout", *self._VIEW)
        name = type(self).__name__
        self._explanation: Shown = first_explanation(
            name, kind, compute, arguments, options, self._REQUEST, views
        )
        traits = {name: options[name] for name in views if options.get(name) is not None}
        self._presenter, self._answered = self._first_picture(traits)
        self._opens_on = traits.get("view") or self._presenter.first_view(traits.get("links"))
        self._reference = self._answered.get("reference")
        if options.get("reference") is not None:
            self._answered["reference"] = options["reference"]
        super().__init__(**self._answered, **traits | {"view": self._opens_on})
        self._publish(self._answered)
        self._begin(self._unfinished())
        self._open()
        self.observe(self._recompute, self._REQUEST)
        self.observe(self._follow_view, VIEW_TRAITS)
        self._showing = False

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

    @property
    def _say(self) -> Wording:
        return self._presenter.say

    @property
    def _state(self) -> ViewState:
        return ViewState(**{name: getattr(self, name) for name in VIEW_TRAITS})

    def plot(self, path: PathLike | None = None) -> "Figure":
        from sparx_widgets.figures.views import draw_view

        with self._as_itself():
            self._finish()
            return saved(draw_view(self._presenter, self._state), path)

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the explanation on the screen as versioned JSON, for `load`."""
        with self._as_itself():
            self._finish()
            self._explanation.save(path)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        with self._as_itself():
            self._finish(graph=True)
            page = self._presenter.page(self._state)
        write_atomically(path, page.encode(errors="replace"))

    def plot_wordcloud(
        self, path: PathLike | None = None, *, font: PathLike | None = None
    ) -> "Figure":
        """Return the word clouds of the explanation on the screen."""
        return self._explanation.plot_wordcloud(path, font=font)

    def to_cytoscape(self) -> Any:
        """Return the graph, with the links on the screen, as an ipycytoscape widget."""
        return self._explanation.to_cytoscape(links=self.links)

    def _still_contents(self, drawn: bool) -> StillContents:
        with self._as_itself():
            return still_of_screen(repr(self), self._presenter, self._state, drawn=drawn)

    def _handle(self, message: Any) -> None:
        match message:
            case "advance":
                self._advance()
            case "cancel":
                self._give_up(None)
            case _:
                super()._handle(message)

    def _unfinished(self, *, graph: bool = False) -> Job | None:
        """Return the job that the screen still needs, or with ``graph`` that all views need."""
        return None

    def _begin(self, job: Job | None) -> None:
        """Take up a job in place of any other."""
        self._job = job
        self._progress = job and (0.0 if self._progress else _A_LITTLE)

    def _advance(self) -> None:
        try:
            with without_bars():
                if self._job and (done := self._job.take_turn()) is not None:
                    self._progress = max(done, (self._progress or 0) + _A_LITTLE)
                elif self._job:
                    self._complete(self._job)
        except BaseException as error:
            self._give_up(error)

    def _complete(self, job: Job) -> None:
        """Do the rest of a job and show its result. If that needs another job, take it up."""
        for _ in job.steps:
            pass
        with self.hold_sync():
            self._job = None
            self._show(job.result(), job.asked)
            self._job = self._unfinished()
            self._progress = self._job and max(self._job.done, (self._progress or 0) + _A_LITTLE)

    def _finish(self, *, graph: bool = False) -> None:
        with self._as_itself():
            while job := self._job or self._unfinished(graph=graph):
                self._complete(job)

    def _settle(self, *, graph: bool = False) -> None:
        """Finish any job first, and with ``graph`` fit that too, unless the browser is asking."""
        with LOCK:
            if not self._inside:
                self._finish(graph=graph)

    def _before_change(self, name: str, value: Any) -> None:
        self._settle()

    def _follow_view(self, change: Any) -> None:
        if not self._showing:
            self._outdate_still()

    def _is_answered(self, name: str) -> bool:
        now, then = getattr(self, name), self._answered[name]
        # Tables have no plain equality.
        return bool(now is then or (name != "reference" and now == then))

    @property
    def _asked(self) -> dict[str, Any]:
        return {n: getattr(self, n) for n in self._REQUEST if not self._is_answered(n)}

    @property
    def _targets_by_name(self) -> bool:
        """Whether ``target`` was given as a name, which the browser then uses too."""
        return self.target not in self._presenter.record.outputs.labels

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
        by_name = self._targets_by_name
        self._explanation, self._presenter, self._showing = explanation, presenter, True
        try:
            self._reference = shown.get("reference")
            if "reference" in shown and self._reference is reference:
                shown["reference"] = before["reference"]
            index = presenter.record.target
            if self.target in (outputs.labels[index], outputs.names[index]):
                shown["target"] = self.target
            elif by_name:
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
        largest = self._payload.get("controls", {}).get("largest", 0)
        payload["controls"]["largest"] = max(largest, payload["controls"]["largest"])
        payload["answered"] = portable(
            {n: v for n, v in self._answered.items() if self.trait_metadata(n, "sync")}
        )
        if self._targets_by_name:
            for each in payload["controls"]["targets"]:
                each["value"] = each["name"]
        graphs = (
            tuple(map(each.get, ("clusters", "scope", "row"))) for each in (before, self._answered)
        )
        with self.hold_sync():
            self._payload = payload
            self._keep_place(payload, *graphs)
        self._outdate_still()

    def _keep_place(self, payload: out.Payload, before: Any, now: Any) -> None:
        """Keep the place as far as it exists, and return to it with the graph that had it."""
        lost, left = self._lost, place.Place(self.step, self.selected, self.dialogue)
        returns = lost is not None and lost.graph == now
        wanted = lost.place if lost and returns else left
        kept = place.what_remains(wanted, payload)
        if not place.has_view(payload, self.view):
            self.view = "graph"
        self.dialogue, self.step, self.selected = [], kept.step, kept.selected
        self._follow_selection()
        self.dialogue = kept.dialogue
        if (kept.selected, kept.dialogue) != (wanted.selected, wanted.dialogue):
            self._lost = place.LostPlace(before, left)
        else:
            self._lost = None if returns else lost

    @traitlets.observe("step", "selected", "dialogue")
    def _leave_lost_place(self, change: Any) -> None:
        self._lost = None

    @traitlets.observe("dialogue")
    def _refresh_answers(self, change: Any) -> None:
        self._answers = self._presenter.answers(self.dialogue[-2:])

    @traitlets.observe("selected")
    def _follow_selection(self, change: Any = None) -> None:
        """Turn to a view that has the node, and in the graph to the step about it."""
        narrative, node = self._presenter.narrative, self.selected
        self._details = self._presenter.details([] if node is None else [node])
        if node is None:
            return
        self._turn_to(place.view_of_node(narrative, node, self.view))
        subjects = [step.about for step in narrative.story]
        if picture_name(self.view) == "graph" and node in subjects:
            self.step = subjects.index(node)

    @traitlets.observe("step")
    def _follow_step(self, change: Any) -> None:
        story = self._presenter.narrative.story
        if story[self.step].about != self.selected:
            self.selected = None
        known = is_count(change.old, 0) and change.old < len(story)
        views = story[self.step].view, story[change.old].view if known else ""
        self._turn_to(place.view_of_step(*views, self.view, self._opens_on))

    def _turn_to(self, view: str) -> None:
        # Setting a view can fit the graph, even if it is the same one.
        if view != self.view:
            self.view = view

    _check_links = checked_as("links", LINKS, float)
    _check_show = checked_as("show", SHOW, tuple)

    @checks("view")
    def _check_view(self, view: Any) -> str:
        return self._opens_on if view is None else self._presenter.view(view)

    @checks("dialogue")
    def _check_dialogue(self, turns: Any) -> list[list[str]]:
        return place.checked_dialogue(self._presenter, turns)

    @checks("step")
    def _check_step(self, step: Any) -> int:
        return place.checked_step(step, len(self._presenter.narrative.story) - 1)

    @checks("selected")
    def _check_selected(self, node: Any) -> Any:
        return place.checked_node(node, self._presenter.narrative.ids)

    @checks("target")
    def _check_target(self, target: Any) -> Any:
        self._presenter.record.outputs.index(target)
        return plain(target)

    @checks("templates")
    def _check_templates(self, templates: Any) -> Mapping[str, str]:
        return Wording(templates).overrides

    @traitlets.observe("links")
    def _add_stop(self, change: Any) -> None:
        graph = self._payload.get("views", {}).get("graph")
        if graph and all(stop["share"] != self.links for stop in graph["stops"]):
            self._publish(self._answered)
