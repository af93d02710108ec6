"""The groups of an image as a matplotlib figure."""

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sparx_widgets.figures.canvas import as_written, new_figure, with_band
from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out
from sparx_widgets.media.data_uris import from_uri


def paint_photo(picture: out.Picture) -> Figure:
    """Return the photo and a row of its groups, each sized by its strength."""
    nodes, badge = picture["layers"][0], picture["badges"][0]
    photo = from_uri(picture["photo"])
    tall = photo.shape[0] / photo.shape[1]
    sides = [max(0.8, 1.3 * node["size"]) for node in nodes]
    width, top = 2.0 + sum(sides) + 0.15 * len(sides), 1.8 * tall
    figure = new_figure(width + 0.2, top + 1.1)
    axes = figure.add_subplot(xlim=(-0.05, width), ylim=(-0.45, top + 0.55), aspect=1)
    axes.set_axis_off()
    style = as_written([picture["headline"]])
    trust = f"{badge['text']}; {badge['detail']}"
    headline = f"{picture['headline']} ({picture['aside']})"
    axes.text(0, top + 0.35, headline, size=12, weight="bold", gid="verdict", **style)
    axes.text(0, top + 0.14, trust, size=7.5, color=palette.MUTED, gid="verdict", **style)
    axes.imshow(photo, extent=(0, 1.8, 0, top))
    left = 2.0
    for node, room in zip(nodes, sides, strict=True):
        side, supports = 1.3 * node["size"], node["supports"]
        start = left + (room - side) / 2
        colour = palette.SUPPORT_TEXT if supports else palette.ATTACK_TEXT
        if node["picture"]:
            axes.imshow(
                from_uri(node["icon"] or node["picture"]),
                extent=(start, start + side, 0, side * tall),
            )
            frame = Rectangle((start, 0), side, side * tall, fill=False, color=colour, linewidth=2)
            axes.add_patch(frame).set_linestyle("-" if supports else "--")
        axes.text(left + room / 2, -0.18, node["label"], ha="center", size=8, **style)
        axes.text(
            left + room / 2,
            -0.36,
            node["value"],
            ha="center",
            size=9,
            color=colour,
            weight="bold",
        )
        left += room + 0.15
    return with_band(figure, picture["notes"], above=False, size=7)
