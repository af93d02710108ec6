"""Any view of an explanation as a figure."""

from matplotlib.figure import Figure

from sparx_widgets.render.figures.cloud_figure import draw_clouds
from sparx_widgets.render.figures.figure import draw_graph
from sparx_widgets.render.figures.overview_figure import draw_overview
from sparx_widgets.text.narrative import Narrative


def draw_view(narrative: Narrative, view: str, share: float) -> Figure:
    """Return the reasons, the clouds, or the graph with ``share`` of its links' weight."""
    if view == "reasons" and narrative.overview:
        return draw_overview(narrative.overview, narrative.verdict)
    if view == "clouds" and not narrative.debate.input.picture:
        return draw_clouds(narrative)
    return draw_graph(narrative, share)
