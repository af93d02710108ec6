"""Copy the lessons out of the package."""

from pathlib import Path

from sparx_widgets.errors import FileError
from sparx_widgets.files import PathLike, write_if_absent

INDEX = "00_index.ipynb"
_PACKAGED = Path(__file__).parent / "lessons"
_LESSONS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "notebooks"


def copy_course(folder: PathLike = "sparx-course", *, solutions: bool = False) -> dict[Path, bool]:
    """Copy the lessons into a folder, and never replace a file that is there.

    Parameters
    ----------
    folder : path
        It is made if it does not exist.
    solutions : bool
        Whether to copy the solutions as well, into a folder of their own.

    Returns
    -------
    dict
        For each file's path, whether it was copied. False means that one was already there.
    """
    if Path(folder).expanduser().is_file():
        raise FileError(f"{folder} is a file. Name a folder for the course.")
    sources = sorted(_LESSONS.glob("[0-9][0-9]_*.ipynb"))
    sources += sorted(_LESSONS.glob("solutions/*.md")) if solutions else []
    targets = {Path(folder).expanduser() / each.relative_to(_LESSONS): each for each in sources}
    return {path: write_if_absent(path, source.read_bytes()) for path, source in targets.items()}
