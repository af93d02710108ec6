"""What is on the screen, as a figure. It is drawn from the very payload that the screen has."""

from typing import Any

from matplotlib.figure import Figure

from sparx_widgets.render import protocol as out
from sparx_widgets.render.figures.canvas import with_band, with_warnings
from sparx_widgets.render.figures.painter import paint
from sparx_widgets.render.figures.photo_figure import paint_photo
from sparx_widgets.render.presenter import Presenter
from sparx_widgets.render.view_state import ViewState


def draw_view(presenter: Presenter[Any], state: ViewState) -> Figure:
    """Return the picture with its title and warnings, and with what the story panel shows."""
    payload = presenter.payload(state.links)
    step, beside = _story_panel(presenter, payload, state)
    picture = payload["views"][state.picture]
    figure = paint_photo(picture) if picture["photo"] else paint(payload, state, step)
    if "verdict" not in state.show:
        for text in figure.findobj(lambda artist: artist.get_gid() == "verdict"):
            text.remove()
    told = [] if state.at_start or "story" not in state.show else beside
    edit = [presenter.edit] * all(presenter.edit not in each for each in told)
    with_band(figure, [*edit, *told], above=False, size=9)
    return with_band(with_warnings(figure, payload["warnings"]), [state.title], above=True, size=11)


def _story_panel(
    presenter: Presenter[Any], payload: out.Payload, state: ViewState
) -> tuple[out.Step | None, list[str]]:
    """Return the step that the reader is on, unless it is about another view, and its lines."""
    view, rows = state.picture, list[list[str]]()
    if state.dialogue:
        answers = presenter.answers(state.dialogue[-1:])
        answer = answers.get(" ".join([*state.dialogue[-1], view])) or next(iter(answers.values()))
        step, rows = answer["step"], answer["table"]
    else:
        steps = (*payload["story"], *payload["asides"])
        picked = [step for step in steps if step["about"] and step["about"] == state.selected]
        usual = payload["story"][state.step]
        step = min(picked, key=lambda step: step["view"] not in ("", view), default=usual)
        for details in presenter.details(filter(None, [state.selected])).values():
            rows = details["facts"]
            if chart := details["chart"]:
                marks = ", ".join(f"{mark['label']} → {mark['amount']}" for mark in chart["marks"])
                rows = [*rows, [chart["title"], marks]]
    lines = ["".join(span[0] for span in step["spans"])]
    lines += [f"{first}: {' | '.join(rest)}".removeprefix(": ") for first, *rest in rows]
    return step if step["view"] in ("", view) else None, lines
