"""Any view of an explanation as a figure."""

from matplotlib.figure import Figure

from sparx_widgets.render.figures.canvas import with_warnings
from sparx_widgets.render.figures.cloud_figure import draw_clouds
from sparx_widgets.render.figures.figure import draw_graph
from sparx_widgets.render.figures.overview_figure import draw_overview
from sparx_widgets.text.narrative import Narrative


def draw_view(narrative: Narrative, view: str, share: float) -> Figure:
    """Return the reasons, the clouds, or the graph with ``share`` of its links' weight."""
    if view == "reasons" and narrative.overview:
        figure = draw_overview(narrative.overview, narrative.verdict)
    elif view == "clouds" and not narrative.debate.input.picture:
        figure = draw_clouds(narrative)
    else:
        figure = draw_graph(narrative, share)
    return with_warnings(figure, narrative.warnings)
