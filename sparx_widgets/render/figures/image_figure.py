"""The groups of an image as a matplotlib figure."""

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sparx_widgets.inputs.image.pictures import from_uri
from sparx_widgets.render import palette
from sparx_widgets.render.figures.canvas import new_figure, with_band
from sparx_widgets.render.figures.fonts import as_written
from sparx_widgets.render.payload import picture_size
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import signed


def draw_pictures(narrative: Narrative) -> Figure:
    """Return the photo and a row of its groups, each sized by its strength."""
    verdict, nodes = narrative.verdict, narrative.debate.layers[0]
    photo = from_uri(narrative.debate.input.picture)
    tall = photo.shape[0] / photo.shape[1]
    sides = [max(0.8, 1.3 * picture_size(narrative.debate, node)) for node in nodes]
    width, top = 2.0 + sum(sides) + 0.15 * len(sides), 1.8 * tall
    figure = new_figure(width + 0.2, top + 1.1)
    axes = figure.add_subplot(xlim=(-0.05, width), ylim=(-0.45, top + 0.55), aspect=1)
    axes.set_axis_off()
    style = as_written([verdict.name])
    trust = f"{verdict.trust}; {verdict.context}"
    axes.text(0, top + 0.35, verdict.headline, size=12, weight="bold", gid="verdict", **style)
    axes.text(0, top + 0.14, trust, size=7.5, color=palette.MUTED, gid="verdict", **style)
    axes.imshow(photo, extent=(0, 1.8, 0, top))
    left = 2.0
    for node, room in zip(nodes, sides, strict=True):
        side, supports = 1.3 * picture_size(narrative.debate, node), (node.strength or 0) > 0
        start, colour = (
            left + (room - side) / 2,
            palette.SUPPORT_TEXT if supports else palette.ATTACK_TEXT,
        )
        if node.picture:
            axes.imshow(
                from_uri(node.icon or node.picture), extent=(start, start + side, 0, side * tall)
            )
            frame = Rectangle((start, 0), side, side * tall, fill=False, color=colour, linewidth=2)
            axes.add_patch(frame).set_linestyle("-" if supports else "--")
        axes.text(left + room / 2, -0.18, node.label, ha="center", size=8, **style)
        axes.text(
            left + room / 2,
            -0.36,
            signed(node.strength or 0),
            ha="center",
            size=9,
            color=colour,
            weight="bold",
        )
        left += room + 0.15
    return with_band(figure, verdict.notes, above=False, size=7)
