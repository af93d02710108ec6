"""An audit in the browser: as a widget in JupyterLab, and as a page."""

import nbformat
import pytest
from playwright.sync_api import expect

from sparx_widgets import AuditWidget
from tests.browser.bridge import settle, show
from tests.browser.jupyter import command
from tests.browser.test_instrument import AXE
from tests.test_audit import whole

CELL = """
import numpy as np
from sklearn.linear_model import LogisticRegression
from sparx_widgets import audit

X = np.random.default_rng(0).normal(size=(900, 3))
model = LogisticRegression(C=0.05).fit(X, X[:, 0] > 0)
audit(model, X, (X[:, 0] > 0) | (X[:, 1] > 1), by=X[:, 2] > 0)
"""


def test_a_click_opens_a_typical_case_in_jupyterlab(lab, page):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    nbformat.write(notebook, lab.root / "audit.ipynb")
    lab.open(page, "audit.ipynb")
    command(page, "notebook:run-all-cells")
    page.locator(".sparx [data-key=W1]").click()
    case = page.locator(".sparx:not(.sparx-audit)")
    expect(case).to_contain_text("A typical case of W1")
    expect(case).to_contain_text("true outcome is")
    page.locator("[data-key=group-0] button").click()
    expect(case).to_contain_text("A typical case of “False”")
    expect(page.locator("[class^=sparx-still]:visible")).to_have_count(0)


@pytest.mark.parametrize(("theme", "width"), [("light", 900), ("dark", 380)])
def test_the_findings_fit_and_another_pair_can_be_compared(page, theme, width):
    page.set_viewport_size({"width": width, "height": 800})
    root = show(page, AuditWidget(whole()).children[0], theme=theme)
    root.get_by_label("Compare").select_option("E")
    settle(page)
    root.locator("select").last.select_option("S")
    expect(root.locator("caption").first).to_contain_text("for “E” than for “S”")
    root.locator("select").last.select_option("E")
    expect(root.locator("caption").first).to_contain_text("for “S” than for “E”")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.add_script_tag(path=AXE)
    found = page.evaluate("axe.run('.sparx')")["violations"]
    assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == []


def test_the_page_has_the_findings_first_and_no_control(page, tmp_path):
    whole().save_html(tmp_path / "audit.html")
    page.goto((tmp_path / "audit.html").as_uri())
    expect(page.locator(".sparx-audit > :first-child")).to_contain_text("2 weak spots in 4,000")
    expect(page.locator("button, select")).to_have_count(0)
    page.emulate_media(media="print")
    expect(page.get_by_text("may hide its weak spots")).to_be_visible()
