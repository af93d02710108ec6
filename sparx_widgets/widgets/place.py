"""The reader's place in an explanation, and how its parts follow each other."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sparx_widgets.errors import OptionError, listing, quoted
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import picture_name
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.options import is_count


class Place(NamedTuple):
    """The step of the story, the node that is picked, and the questions that were asked."""

    step: int
    selected: str | None
    dialogue: list[list[str]]


class LostPlace(NamedTuple):
    """A place that a change took away, and the graph that had it."""

    graph: tuple[Hashable, ...]
    place: Place


def what_remains(place: Place, payload: out.Payload) -> Place:
    """Return as much of a place as there is in a new picture."""
    topics: dict[str, list[str]] = {}
    for picture in payload["views"].values():
        for node, topic in picture["topics"].items():
            topics.setdefault(node, []).extend(topic["questions"])
    return Place(
        min(place.step, len(payload["story"]) - 1),
        place.selected if place.selected in topics else None,
        [[question, node] for question, node in place.dialogue if question in topics.get(node, ())],
    )


def has_view(payload: out.Payload, view: str) -> bool:
    """Whether a picture has a view, or may get it with its graph."""
    if view == "weights" and "graph" in payload["views"]:
        return "sheet" in payload
    return picture_name(view) in (*payload["views"], "graph")


def view_of_node(narrative: Narrative, node: str, view: str) -> str:
    """Return the ``view`` if it has a node, and else one that has."""
    drawn = [name for name, each in narrative.views.items() if node in each.ids]
    # The clouds show the groups of neurons too, and the weights show the graph's arguments.
    stays = view in (*drawn, "clouds") or (view == "weights" and "graph" in drawn)
    return view if stays else drawn[0]


def view_of_step(own: str, came_from: str, view: str, opens_on: str) -> str:
    """Return the view for a step that speaks of its ``own``. One that was asked for is kept."""
    picture = picture_name(view)
    if own in ("", picture):
        return view
    returns = own == opens_on and came_from == view
    return own if picture != "graph" or returns else view


def checked_dialogue(presenter: Presenter[Any], turns: Any) -> list[list[str]]:
    """Return pairs of a question and a node's id, if the last ones can be answered."""
    asked = []
    for turn in turns:
        if not isinstance(turn, list | tuple) or len(turn) != 2:
            raise OptionError(f"dialogue holds pairs like ['why', 'A'], not {quoted(turn)}.")
        asked.append([str(turn[0]), presenter.narrative.id_of(turn[1])])
    presenter.answers(asked[-2:])
    return asked


def checked_step(step: Any, last: int) -> int:
    """Return a step, if there is one of that number."""
    if not is_count(step, 0) or step > last:
        raise OptionError(f"step must be from 0 to {last}, not {quoted(step)}.")
    return int(step)


def checked_node(node: Any, ids: Sequence[str]) -> Any:
    """Return None, or one of these ids."""
    if node is not None and not (isinstance(node, str) and node in ids):
        raise OptionError(f"No node is called {quoted(node)}. There are {listing(ids, 40)}.")
    return node
