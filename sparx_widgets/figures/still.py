"""The picture that a notebook shows where no widget can run."""

import base64
import io
from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from sparx_widgets.figures.views import draw_view
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import ViewState
from sparx_widgets.threads import quiet

_PIXELS, _BYTES = 750_000, 34_000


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
