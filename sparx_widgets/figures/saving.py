"""A figure as a file."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from sparx_widgets.errors import OptionError
from sparx_widgets.files import PathLike, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def saved(figure: "Figure", path: PathLike | None) -> "Figure":
    """Write the figure if a path is given, in the format of its suffix."""
    if path is not None:
        kind, content = Path(path).suffix.lower().removeprefix("."), io.BytesIO()
        if kind not in ("svg", "pdf", "png"):
            raise OptionError(f"The file name must end in .svg, .pdf or .png, unlike {path}.")
        figure.savefig(content, format=kind, dpi=300)
        # XML allows no control characters, not even in comments.
        written = _CONTROLS.sub(b" ", content.getvalue()) if kind == "svg" else content.getvalue()
        write_atomically(path, written)
    return figure
