"""The picture and summary that a notebook shows where no widget can run."""

import base64
import io
from html import escape
from importlib.util import find_spec

from PIL import Image

from sparx_widgets.render.figures.views import draw_view
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.threads import quiet

_PIXELS, _BYTES = 900_000, 60_000


def still_html(narrative: Narrative, share: float, view: str, marker: str) -> str:
    """Return HTML that survives an untrusted notebook, which strips SVG, styles and scripts."""
    view = "graph" if view == "clouds" and find_spec("wordcloud") is None else view
    drawn = io.BytesIO()
    # The widget itself shows letters that no font for figures has, so they are not worth a warning.
    with quiet():
        figure = draw_view(narrative, view, share)
        across, down = figure.get_size_inches()
        figure.savefig(drawn, format="png", dpi=min(140, (_PIXELS / across / down) ** 0.5))
    picture = base64.b64encode(
        _small(Image.open(drawn).convert("RGB"), 256 if narrative.debate.input.picture else 48)
    ).decode()
    summary = " ".join(map(str, (*narrative.warnings, *narrative.story[:2])))
    return (
        f'<div class="{marker}"><img src="data:image/png;base64,{picture}" '
        f'alt="{escape(narrative.verdict.headline)}" width="{min(900, round(across * 96))}">'
        f'<p class="mathjax_ignore tex2jax_ignore">{escape(summary)}</p></div>'
    )


def _small(picture: Image.Image, colours: int) -> bytes:
    """Return a PNG of few colours, scaled down until it fits the notebook's budget."""
    content = io.BytesIO()
    picture.quantize(colours, Image.Quantize.FASTOCTREE).save(content, "png")
    if content.tell() <= _BYTES:
        return content.getvalue()
    return _small(picture.resize((picture.width * 4 // 5, picture.height * 4 // 5)), colours)
