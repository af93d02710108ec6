"""The reader's place in an explanation: the view, the step, the selection and the questions."""

from typing import Any

import traitlets

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import picture_name
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.options import LINKS, SHOW, is_count
from sparx_widgets.widgets.stills import StillWidget
from sparx_widgets.widgets.traits import checked_as, checks, synced


class PlaceWidget(StillWidget):
    """The traits that change the view alone. They follow each other, and need no new numbers."""

    show, links, view = synced(SHOW.default), synced(LINKS.default), synced("graph")
    step, selected = synced(0), synced()
    title: Any = traitlets.Unicode().tag(sync=True)
    dialogue: Any = traitlets.List().tag(sync=True)
    _answers: Any = traitlets.Dict().tag(sync=True)
    _details: Any = traitlets.Dict().tag(sync=True)
    _presenter: Presenter[Any]
    """What is on the screen."""
    _opens_on = "graph"
    _lost: tuple[Any, ...] | None = None
    """A place that a change took away: the request that had it, its step, node and questions."""

    @property
    def _narrative(self) -> Narrative:
        return self._presenter.narrative

    def _keep_place(self, payload: Any, before: Any, now: Any) -> None:
        """Keep the place as far as it exists, and return to it with the request that had it."""
        topics: dict[str, list[str]] = {}
        for picture in payload["views"].values():
            for node, topic in picture["topics"].items():
                topics.setdefault(node, []).extend(topic["questions"])
        lost, place = self._lost, (self.step, self.selected, self.dialogue)
        returns = lost is not None and lost[0] == now
        step, selected, dialogue = lost[1:] if lost and returns else place
        if picture_name(self.view) not in (*payload["views"], "graph") or (
            self.view == "weights" and "graph" in payload["views"] and "sheet" not in payload
        ):
            self.view = "graph"
        self.dialogue = []
        self.step = min(step, len(payload["story"]) - 1)
        self.selected = selected if selected in topics else None
        self._follow_selection()
        self.dialogue = [[q, n] for q, n in dialogue if q in topics.get(n, ())]
        self._refresh_details()
        gone = (self.selected, self.dialogue) != (selected, dialogue)
        self._lost = (before, *place) if gone else None if returns else lost

    @traitlets.observe("step", "selected", "dialogue")
    def _leave_lost_place(self, change: Any) -> None:
        self._lost = None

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

    @traitlets.observe("selected")
    def _follow_selection(self, change: Any = None) -> None:
        """Turn to a view that has the node, and in the graph to the step about it."""
        narrative, node = self._narrative, self.selected
        if node is None:
            return
        drawn = [name for name, view in narrative.views.items() if node in view.ids]
        # The clouds show the groups of neurons too, and the weights show the graph's arguments.
        if self.view not in (*drawn, "clouds", *["weights"] * ("graph" in drawn)):
            self.view = drawn[0]
        subjects = [step.about for step in narrative.story]
        if picture_name(self.view) == "graph" and node in subjects:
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
        picture, returns = picture_name(self.view), step.view == self._opens_on
        if step.view not in ("", picture) and (
            picture != "graph" or (returns and came_from == self.view)
        ):
            self.view = step.view
