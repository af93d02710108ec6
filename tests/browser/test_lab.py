"""Two lessons in real JupyterLab. nbval runs all of them without a browser."""

import shutil
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from tests.browser.jupyter import command

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def run_notebook(lab, page, name):
    """Run a lesson, and find a live widget in place of each picture that it has stored."""
    shutil.copy(NOTEBOOKS / name, lab.root)
    outputs = (
        o for cell in nbformat.read(NOTEBOOKS / name, 4).cells for o in cell.get("outputs", [])
    )
    pictures = sum("width" in each.get("metadata", {}).get("image/png", {}) for each in outputs)
    page.set_viewport_size({"width": 1200, "height": 1000})
    lab.open(page, name)
    expect(page.locator(".jp-RenderedImage img[width]")).to_have_count(pictures)
    command(page, "notebook:run-all-cells")
    expect(page.locator(".sparx .sparx-canvas")).to_have_count(pictures)
    expect(page.locator("[class^=sparx-still]:visible")).to_have_count(0)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    assert pictures > 1


def test_the_first_lesson(lab, page):
    run_notebook(lab, page, "01_your_model.ipynb")
    page.locator(".jp-RenderedMarkdown summary").first.click()
    expect(page.locator("details[open]")).to_contain_text("The options are called")


def test_the_relevance_notebook_links_both_methods(lab, page):
    run_notebook(lab, page, "05_relevance.ipynb")
    page.locator(".sparx").nth(1).locator("[data-key=B]").click()
    expect(page.locator(".sparx").nth(2).locator(".sparx-title")).to_have_text("Argument B")
