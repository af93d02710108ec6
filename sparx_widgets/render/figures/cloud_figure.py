"""Word clouds through the wordcloud package.

Its layout drops phrases that do not fit and shrinks those that barely do, without a word. So
each cloud is laid out again, smaller, until every phrase is there at the size that it is due.
"""

import math
from typing import Any

from matplotlib.figure import Figure

from sparx_widgets.errors import require
from sparx_widgets.graph.arguments import Node
from sparx_widgets.render.figures import palette
from sparx_widgets.render.figures.canvas import new_figure
from sparx_widgets.render.figures.fonts import as_written, file_for
from sparx_widgets.text.clouds import Cloud, feature_cloud, word_cloud
from sparx_widgets.text.names import Debate

_WIDTH, _HEIGHT = 800, 440
_COLOURS = {"+": palette.SUPPORT_TEXT, "−": palette.ATTACK_TEXT, "±": palette.MUTED}
_SMALLEST = 0.35
_LONGEST = 44


def draw_clouds(debate: Debate, only: Node | None = None) -> Figure:
    """Return a cloud of features for each argument and the outcome, or for one of them."""
    later = [node for node in debate.nodes(1) if node.kind != "others"]
    nodes = [only] if only else later
    across = min(3, len(nodes)) if len(nodes) != 4 else 2
    down = math.ceil(len(nodes) / across)
    figure = new_figure(4 * across, 2.7 * down)
    for position, node in enumerate(nodes, 1):
        axes = figure.add_subplot(down, across, position, xticks=[], yticks=[], aspect=1)
        axes.set(xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
        cloud, title = (
            word_cloud(debate, node.drivers, 8),
            debate.say("argument.title", id=node.short),
        )
        if node.kind == "outcome":
            cloud, title = feature_cloud(debate), debate.say("picture.by_feature", name=node.label)
        plain = as_written([str(title), cloud.rest])
        axes.set_title(_shortened(str(title)), size=10, **plain)
        axes.set_xlabel(cloud.rest, size=8, color=palette.MUTED, **plain)
        axes.spines[:].set_color("#d0d0d0")
        if cloud.words:
            axes.imshow(lay_out(cloud).to_array(), extent=(0, _WIDTH, _HEIGHT, 0))
    return figure


def lay_out(cloud: Cloud) -> Any:
    """Return a ``wordcloud.WordCloud`` that holds every word, sized by its magnitude."""
    wordcloud = require("wordcloud", "plot_wordcloud()")
    sizes: dict[str, float] = {}
    for word in cloud.words:
        sign = "±" if not word.term.sided else "+" if word.term.value > 0 else "−"
        phrase = sign + _shortened(word.term.phrase)
        while phrase in sizes:
            phrase += " "
        sizes[phrase] = _SMALLEST + (1 - _SMALLEST) * word.size
    largest = 90
    while True:
        laid = wordcloud.WordCloud(
            file_for(sizes),
            _WIDTH,
            _HEIGHT,
            margin=10,
            prefer_horizontal=1,
            max_font_size=largest,
            min_font_size=1,
            relative_scaling=1,
            random_state=0,
            background_color="white",
            color_func=lambda word, **_: _COLOURS[word[0]],
        ).generate_from_frequencies(sizes)
        got = {phrase: size for (phrase, _), size, *_ in laid.layout_}
        slack = max(1.5, 0.04 * largest)
        if largest < 8 or all(
            abs(got.get(p, -largest) - largest * s) <= slack for p, s in sizes.items()
        ):
            return laid
        largest = int(largest * 0.85)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
