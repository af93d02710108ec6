"""A figure as a file."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from sparx_widgets.errors import OptionError
from sparx_widgets.io.files import PathLike, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def saved(figure: "Figure", path: PathLike | None) -> "Figure":
    """Write the figure if a path is given, in the format of its suffix."""
    if path is not None:
        kind, content = Path(path).suffix.lower().removeprefix("."), io.BytesIO()
        if kind not in ("svg", "pdf", "png"):
            raise OptionError(f"The file name must end in .svg, .pdf or .png, unlike {path}.")
        figure.savefig(content, format=kind, dpi=300)
        write_atomically(path, content.getvalue())
    return figure
