from collections import defaultdict

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell

from tests.course.lessons import LESSONS

_AFTER_A_LESSON = """import sys
sys.path.insert(0, {root!r})
from tests.course.lessons import run_tests
run_tests({lesson}, globals())"""


def pytest_collectstart(collector):
    """A lesson stores its stills as PNG alone, so their HTML has nothing to be compared with."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """End each lesson with a cell that tests its exercises, so that it is run only once."""
    report = yield
    for lesson, path in LESSONS.items():
        if collector.path == path and report.result:
            code = _AFTER_A_LESSON.format(root=str(collector.config.rootpath), lesson=lesson)
            cell = {"cell": new_code_cell(code), "cell_num": len(report.result)}
            last = IPyNbCell.from_parent(collector, name="Tests", options=defaultdict(bool), **cell)
            report.result.append(last)
    return report
