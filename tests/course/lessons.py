"""Read a lesson, and test it in the kernel that has just run it."""

import contextlib
import io
import re
from functools import cache
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = {int(path.name[:2]): path for path in sorted(NOTEBOOKS.glob("*.ipynb"))[1:]}
_VARIABLES = {}


@cache
def cells(lesson, kind):
    return [c.source for c in nbformat.read(LESSONS[lesson], 4).cells if c.cell_type == kind]


def checks(lesson):
    """Return the line that checks each exercise."""
    lines = (source.splitlines()[-1] for source in cells(lesson, "code"))
    return {line.split('"')[1]: line for line in lines if line.startswith("check(")}


def solutions(lesson):
    page = NOTEBOOKS / "solutions" / LESSONS[lesson].with_suffix(".md").name
    return dict(re.findall(r"## (\d+\.\d)\n.*?```python\n(.*?)```", page.read_text("utf-8"), re.S))


def run_tests(lesson, names):
    """Run the tests of a lesson whose cells have left these variables."""
    _VARIABLES[lesson] = dict(names)
    tests = Path(__file__).with_name("after_a_lesson.py")
    options = ["-q", "-o", "addopts=", "-o", "timeout=0", "-p", "no:cacheprovider"]
    # A lesson may have imported a package that is also a plugin of pytest.
    options += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
    with contextlib.redirect_stdout(io.StringIO()) as report:
        failed = pytest.main(
            [str(tests), "-k", f"lesson_{lesson} and not lesson_{lesson}0", *options]
        )
    assert not failed, report.getvalue()


def untouched(lesson):
    """Return the lesson's variables after Run All Cells."""
    return _VARIABLES[lesson]


@cache
def solved(lesson):
    names = dict(untouched(lesson))
    for source in solutions(lesson).values():
        exec(source, names)
    return names
