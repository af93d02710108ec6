"""Run notebooks and store their outputs, which the tests then compare against."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def _is_progress(output: nbformat.NotebookNode) -> bool:
    """Tell a progress bar, which only a slow machine shows, from a warning."""
    return output.get("name") == "stderr" and output.text.startswith("\r")


def refresh(path: Path) -> None:
    """Store text and pictures, but no widget: its state would not outlive the kernel."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(cwd=path.parent)
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
        for output in cell.outputs:
            data = output.get("data", {})
            data.pop("application/vnd.jupyter.widget-view+json", None)
            # With no widget to hide it from, a still needs no HTML around its picture.
            if "sparx-still" in data.get("text/html", ""):
                del data["text/html"]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for notebook_path in map(Path, sys.argv[1:] or sorted(map(str, NOTEBOOKS.glob("*.ipynb")))):
        refresh(notebook_path)
