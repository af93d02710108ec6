"""What is on the screen, as a figure."""

from typing import Any

from matplotlib.figure import Figure

from sparx_widgets.render.figures.canvas import with_band, with_warnings
from sparx_widgets.render.figures.cloud_figure import draw_clouds
from sparx_widgets.render.figures.figure import draw_graph
from sparx_widgets.render.figures.overview_figure import draw_overview
from sparx_widgets.render.presenter import Presenter
from sparx_widgets.render.view_state import ViewState


def draw_view(presenter: Presenter[Any], state: ViewState) -> Figure:
    """Return the picture with its title and warnings, and with the step that the reader is on."""
    narrative = presenter.narrative
    if state.view == "reasons" and narrative.overview:
        figure = draw_overview(narrative.overview, narrative.verdict)
    elif state.view == "clouds" and not narrative.debate.input.picture:
        figure = draw_clouds(narrative)
    else:
        figure = draw_graph(narrative, state.links)
    if "verdict" not in state.show:
        for text in figure.findobj(lambda artist: artist.get_gid() == "verdict"):
            text.remove()
    if "story" in state.show and not state.at_start:
        with_band(figure, [presenter.told(state)], above=False, size=9)
    return with_band(with_warnings(figure, narrative.warnings), [state.title], above=True, size=11)
