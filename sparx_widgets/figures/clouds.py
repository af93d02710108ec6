"""Word clouds through the wordcloud package.

Its layout drops phrases that do not fit and shrinks those that barely do, without a word. So
each cloud is laid out again, smaller, until every phrase is there at the size that it is due.
"""

import math
import textwrap
import warnings
from typing import Any

from matplotlib.figure import Figure

from sparx_widgets.errors import OptionError, cause, require
from sparx_widgets.figures.canvas import as_written, file_for, missing_from, new_figure, with_band
from sparx_widgets.frontend import palette
from sparx_widgets.narration.clouds import MOST_WORDS, Cloud, cloud_of, feature_cloud, word_cloud
from sparx_widgets.narration.narrative import Narrative, View
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.nodes import ArgumentNode, GroupNode, RuleNode

_WIDTH = 800
_HEIGHT = 440
_COLOURS = {"+": palette.SUPPORT_TEXT, "−": palette.ATTACK_TEXT, "±": palette.MUTED}
_EFFECTS = _COLOURS | {"+": palette.FOR, "−": palette.AGAINST_TEXT}
_SMALLEST = 0.35
_LONGEST = 44


def draw_clouds(narrative: Narrative, about: Any = None, font: str | None = None) -> Figure:
    """Return a cloud of features for each rule, group and argument and the outcome, or for one."""
    clouds = _clouds(narrative, None if about is None else narrative.id_of(about))
    if not clouds:
        raise OptionError(
            f"Only rules, groups, arguments and the outcome have a cloud, unlike {about!r}."
        )
    across = min(3, len(clouds)) if len(clouds) != 4 else 2
    down = math.ceil(len(clouds) / across)
    figure = new_figure(4 * across, 2.7 * down)
    for position, (title, cloud, colours) in enumerate(clouds, 1):
        axes = figure.add_subplot(down, across, position, xticks=[], yticks=[], aspect=1)
        axes.set(xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
        plain = as_written([str(title), cloud.rest])
        axes.set_title(textwrap.fill(str(title), 44), size=10, **plain)
        axes.set_xlabel(cloud.rest, size=8, color=palette.MUTED, **plain)
        axes.spines[:].set_color("#d0d0d0")
        if cloud.words:
            axes.imshow(lay_out(cloud, colours, font).to_array(), extent=(0, _WIDTH, _HEIGHT, 0))
    last = _last_view(narrative)
    return with_band(figure, [*last.warnings, *last.notes], above=False)


def _last_view(narrative: Narrative) -> View:
    return narrative.views.get("graph") or narrative.views["reasons"]


def _clouds(narrative: Narrative, only: str | None) -> list[tuple[Text, Cloud, dict[str, str]]]:
    debate = (
        _last_view(narrative).whole
        if only or "graph" not in narrative.views
        else narrative.graph.drawn
    )
    view = (
        narrative.named(narrative.find(only, "reasons")[0])
        if only
        else narrative.views.get("reasons")
    )
    say, clouds = debate.say, {}
    middle = view and (view.whole if only else view.drawn)
    for group in middle.nodes() if middle else ():
        if middle and isinstance(group, GroupNode | RuleNode):
            title = say("argument.named", id=group.id, name=group.label)
            clouds[group.id] = title, cloud_of(middle, group), _EFFECTS
    for node in debate.nodes(1):
        if isinstance(node, ArgumentNode):
            title = say("argument.title", id=debate.name(node))
            clouds[node.id] = title, word_cloud(say, node.drivers, MOST_WORDS), _COLOURS
    title = say("picture.by_feature", name=debate.outcome.label)
    clouds[debate.outcome.id] = (
        title,
        feature_cloud(debate),
        _EFFECTS if "reasons" in narrative.views else _COLOURS,
    )
    return [each for key, each in clouds.items() if only in (None, key)]


def lay_out(cloud: Cloud, colours: dict[str, str] = _COLOURS, font: str | None = None) -> Any:
    """Return a ``wordcloud.WordCloud`` that holds every word, sized by its magnitude."""
    wordcloud = require("wordcloud", "plot_wordcloud()")
    sizes: dict[str, float] = {}
    for word in cloud.words:
        sign = "±" if not word.term.sided else "+" if word.term.value > 0 else "−"
        phrase = sign + _shortened(word.term.phrase)
        while phrase in sizes:
            phrase += " "
        sizes[phrase] = _SMALLEST + (1 - _SMALLEST) * word.size
    largest, file = 90, font or file_for(sizes)
    try:
        missing = missing_from(file, sizes)
    except (OSError, RuntimeError) as error:
        raise OptionError(f"font must be the path of a font file ({cause(error)}).") from error
    if missing:
        warnings.warn(
            f"The word cloud's font lacks {missing[:8]!r}. Pass the path of one that has these "
            "letters as plot_wordcloud(font=), such as Noto Sans CJK for Chinese or Japanese.",
            stacklevel=2,
        )
    while True:
        laid = wordcloud.WordCloud(
            file,
            _WIDTH,
            _HEIGHT,
            margin=10,
            prefer_horizontal=1,
            max_font_size=largest,
            min_font_size=1,
            relative_scaling=1,
            random_state=0,
            background_color="white",
            color_func=lambda word, **_: colours[word[0]],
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
