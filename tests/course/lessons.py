"""Run a lesson's cells, and its solutions, without a kernel."""

import re
from functools import cache
from pathlib import Path

import nbformat

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = {int(path.name[:2]): path for path in sorted(NOTEBOOKS.glob("0[1-9]*.ipynb"))}


@cache
def cells(lesson, kind):
    return [c.source for c in nbformat.read(LESSONS[lesson], 4).cells if c.cell_type == kind]


def checks(lesson):
    """Return the line that checks each exercise."""
    lines = (source.splitlines()[-1] for source in cells(lesson, "code"))
    return {line.split('"')[1]: line for line in lines if line.startswith("check(")}


def solutions(lesson):
    page = NOTEBOOKS / "solutions" / LESSONS[lesson].with_suffix(".md").name
    return dict(re.findall(r"## (\d\.\d)\n.*?```python\n(.*?)```", page.read_text("utf-8"), re.S))


@cache
def untouched(lesson):
    """Return the lesson's variables after Run All Cells."""
    names = {}
    for source in cells(lesson, "code"):
        exec(source, names)
    return names


@cache
def solved(lesson):
    names = dict(untouched(lesson))
    for source in solutions(lesson).values():
        exec(source, names)
    return names
