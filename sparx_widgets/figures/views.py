"""What is on the screen, as a figure. It is drawn from the very payload that the screen has."""

import base64
import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from sparx_widgets.figures.canvas import with_band, with_table, with_warnings
from sparx_widgets.figures.painter import paint
from sparx_widgets.figures.photo import paint_photo
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.frontend.weights import debate_picture
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.building import from_plain
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.threads import quiet

_PIXELS = 750_000
"""The most pixels of a still."""
_BYTES = 34_000
"""The largest PNG of a still, so that a saved notebook stays small."""


def draw_view(
    presenter: Presenter[Any], state: ViewState, payload: out.Payload | None = None
) -> Figure:
    """Return the picture with its title and warnings, and with what the story panel shows."""
    payload = payload or presenter.payload(state.links)
    if state.picture not in payload["views"]:
        state = replace(state, view="reasons")
    step, beside, table = _story_panel(presenter, payload, state)
    picture, say = payload["views"][state.picture], presenter.say
    if state.view == "weights" and (sheet := payload.get("sheet")) and sheet["own"]:
        own = state.debate in (None, sheet["own"])
        note = f"{say('debate.own' if own else 'debate.changed')} {sheet['note']}"
        debate = from_plain(Framework, state.debate or sheet["own"])
        place = state.weights_place or {"picked": state.selected, "update": None}
        figure = draw_debate(debate, say, place["picked"], note, place["update"])
        beside = []
        table = []
    elif picture["photo"]:
        figure = paint_photo(picture)
    else:
        figure = paint(payload["views"], payload["labels"], state, step)
    if "verdict" not in state.show:
        for text in figure.findobj(lambda artist: artist.get_gid() == "verdict"):
            text.remove()
    told = [] if state.at_start or "story" not in state.show else beside
    edit = [] if any(presenter.edit in each for each in told) else [presenter.edit]
    with_band(figure, [*edit, *told], above=False, size=9)
    with_table(figure, table if told else [])
    if repair := payload.get("repair"):
        lines = [repair["title"], repair["missed"], " ".join(repair["sentences"])]
        with_table(with_band(figure, lines, above=False, size=9), repair["table"])
    return with_band(with_warnings(figure, payload["warnings"]), [state.title], above=True, size=11)


def draw_debate(
    framework: Framework,
    say: Wording,
    picked: str | None = None,
    note: str = "",
    update: int | None = None,
) -> Figure:
    """Return a debate with its weights, or with just those of a ``picked`` argument."""
    step = (
        out.StepPayload(title="", spans=[], about=picked, nodes=[], view="")
        if picked in framework.ids
        else None
    )
    views = {"graph": debate_picture(framework, say, note, update)}
    labels = {"effect": str(say("debate.strength"))}
    return paint(views, labels, ViewState("graph", selected=picked), step)


def _story_panel(
    presenter: Presenter[Any], payload: out.Payload, state: ViewState
) -> tuple[out.StepPayload | None, list[str], list[list[str]]]:
    """Return the reader's step, unless it is about another view, with its lines and its table."""
    view, facts, table = state.picture, list[list[str]](), list[list[str]]()
    if state.dialogue:
        answers = presenter.answers(state.dialogue[-1:])
        answer = answers.get(" ".join([*state.dialogue[-1], view])) or next(iter(answers.values()))
        step, table = answer["step"], answer["table"]
    else:
        steps = (*payload["story"], *payload["asides"])
        picked = [step for step in steps if step["about"] and step["about"] == state.selected]
        usual = payload["story"][state.step]
        step = min(picked, key=lambda step: step["view"] not in ("", view), default=usual)
        for details in presenter.details(filter(None, [state.selected])).values():
            facts = details["facts"]
            if chart := details["chart"]:
                marks = chart["marks"]
                facts = [*facts, [chart["title"], ""]]
                table = [[m["label"], m["amount"]] for m in marks]
    lines = ["".join(span[0] for span in step["spans"]), *map(": ".join, facts)]
    return step if step["view"] in ("", view) else None, lines, table


def still_picture(presenter: Presenter[Any], state: ViewState) -> tuple[str, int]:
    """Return a small PNG in base 64, and the width to show it at."""
    payload = presenter.payload(state.links)
    shaded = any(view["source"] for view in payload["views"].values())
    return still_of(lambda: draw_view(presenter, state, payload), shaded=shaded)


def still_of(draw: Callable[[], Figure], *, shaded: bool = False) -> tuple[str, int]:
    """Return the same for any figure, which may have words or pixels that are ``shaded``."""
    # The widget itself shows letters that no font for figures has, so they are not worth a warning.
    with quiet():
        figure, drawn = draw(), io.BytesIO()
        across, down = figure.get_size_inches()
        figure.savefig(drawn, format="png", dpi=min(130, (_PIXELS / across / down) ** 0.5))
    # With few colours, the pale shades of weak words and pixels turn grey and lose their side.
    colours = 128 if shaded or figure.axes[0].images else 32
    picture = _small(Image.open(drawn).convert("RGB"), colours)
    return base64.b64encode(picture).decode(), min(900, round(across * 96))


def _small(picture: Image.Image, colours: int) -> bytes:
    """Return a PNG of few colours, scaled down until it fits the notebook's budget."""
    content = io.BytesIO()
    picture.quantize(colours, Image.Quantize.FASTOCTREE).save(content, "png", optimize=True)
    if content.tell() <= _BYTES:
        return content.getvalue()
    return _small(picture.resize((picture.width * 7 // 8, picture.height * 7 // 8)), colours)
