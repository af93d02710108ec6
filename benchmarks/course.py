"""Run each lesson on one core, and report its time and memory: python -m benchmarks.course.

It needs Linux, and only the packages of the course, so it also runs in Binder's environment.
"""

import argparse
import os
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.report import print_table

PEAK = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"


def measure(path: Path) -> dict[str, str]:
    """Time a lesson from the start of its kernel to the end of its last cell."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
    start = time.perf_counter()
    NotebookClient(notebook).execute(cwd=path.parent)
    seconds, kilobytes = time.perf_counter() - start, int(notebook.cells[-1].outputs[0].text)
    return {
        "Lesson": path.stem,
        "Time": f"{seconds:.0f} s",
        "Peak memory": f"{kilobytes / 1e6:.2f} GB",
    }


def main() -> None:
    """Print a row for each lesson."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "notebooks"
    )
    lessons = sorted(parser.parse_args().folder.glob("*.ipynb"))[1:]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print_table("Lessons on one core", map(measure, lessons))


if __name__ == "__main__":
    main()
