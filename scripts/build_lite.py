"""Build the course as a JupyterLite site in build/lite. Run it as ./dev lite.

Students' browsers fetch Pyodide from its makers, unless you name a folder that has a copy of it.
"""

import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
SITE = ROOT / "build" / "lite"
_NOT_IN_PYODIDE = ("anywidget", "comm", "ipywidgets", "jupyterlab_widgets", "psygnal")
"""The site carries these wheels and ours. Pyodide has the package's other dependencies."""
_TOO_OLD = {"a newer scikit-learn": (7,)}
"""That of Pyodide cannot stop a network early if its classes are words."""
_INSTALL = "# This installs the package in your browser.\n%pip install -q sparx_widgets"
_ELSEWHERE = (
    "**This lesson does not run in the browser**, since it needs {packages}. You can read it here. "
    "To run it, ask your teacher for the course's [Binder](https://mybinder.org) link, or install "
    "the course on your own machine."
)


def for_the_browser(path: Path) -> nbformat.NotebookNode:
    """Return a lesson that installs the package first, or that says why it cannot run there."""
    notebook, number = nbformat.read(path, 4), int(path.name[:2])
    needs = runpy.run_path(str(ROOT / "sparx_widgets" / "course" / "needs.py"))["NEEDS"]
    if missing := [name for name, lessons in (needs | _TOO_OLD).items() if number in lessons]:
        note = _ELSEWHERE.format(packages=" and ".join(missing))
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(note))
    elif number:
        notebook.cells.insert(1, nbformat.v4.new_code_cell(_INSTALL))
    notebook.metadata.kernelspec = {"name": "python", "display_name": "Python (Pyodide)"}
    return notebook


def _run(module: str, *arguments: object, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], cwd=folder, check=True)


def main() -> None:
    """JupyterLite takes the lessons from the folder ``files``, and the wheels from ``pypi``."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "files").mkdir()
        for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
            nbformat.write(for_the_browser(path), folder / "files" / path.name)
        _run("pip", "wheel", "-q", "--no-deps", "-w", "pypi", ROOT, folder=folder)
        pinned = [f"{each}=={version(each)}" for each in _NOT_IN_PYODIDE]
        pure = "--no-deps", "--only-binary", ":all:", "--platform", "any"
        _run("pip", "download", "-q", *pure, "-d", "pypi", *pinned, folder=folder)
        for pyodide in sys.argv[1:]:
            shutil.copytree(pyodide, folder / "static" / "pyodide")
        shutil.rmtree(SITE, ignore_errors=True)
        _run("jupyterlite_core", "build", "--output-dir", SITE, folder=folder)
    print(f"The site is in {SITE}. To try it: python -m http.server --directory {SITE}")


if __name__ == "__main__":
    main()
