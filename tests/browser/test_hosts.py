"""The widget in other hosts, and what is left of it without a kernel."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import LatexExporter
from playwright.sync_api import expect

from tests.browser.jupyter import (
    ask_kernel,
    command,
    isolated,
    new_notebook,
    running,
    until,
    wait_for_kernel,
)

SETUP = """
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sparx_widgets import SparxWidget
from sparx_widgets.datasets import load_compas
X, y = (part[:600] for part in load_compas())
model = make_pipeline(OneHotEncoder(), MLPClassifier([20], early_stopping=True, random_state=0))
names = ["</p><img src=x onerror=alert(1)>", "reoffends"]
model.fit(X, y)
widget = SparxWidget(model, X.iloc[3], X, labels=y, clusters=3, samples=300, class_names=names)
widget.target = 0
"""
STILL = "[class^=sparx-still] img"


def works(page):
    """The widget draws, Python answers its controls, and the still picture stays out of sight."""
    root = page.locator(".sparx").first
    expect(root.locator("[data-kind=feature]").first).to_be_visible()
    root.get_by_role("button", name="Graph", exact=True).click()
    expect(root.locator("[data-kind=argument]")).to_have_count(3)
    root.get_by_label("Arguments per layer").press("ArrowRight")
    expect(root.locator("[data-kind=argument]")).to_have_count(4)
    root.get_by_role("button", name="Why?").click()
    expect(root.locator(".sparx-title")).to_have_text("Why?")
    expect(page.locator(STILL)).to_be_hidden()


def shows_the_still(page):
    expect(page.locator(STILL)).to_have_count(1)
    expect(page.locator(STILL)).to_be_visible()
    assert page.locator(STILL).evaluate("picture => picture.naturalWidth") > 600
    expect(page.locator("[class^=sparx-still] p")).to_contain_text(
        "onerror=alert(1)>” a probability"
    )


@pytest.fixture(scope="module")
def executed():
    return NotebookClient(new_notebook(SETUP, "widget")).execute()


@contextmanager
def serving(arguments, home):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with running([*arguments, f"--port={port}"], home) as process:

        def listening():
            assert process.poll() is None, (home / "server.log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listening, arguments[0])
        yield f"http://127.0.0.1:{port}/"


def test_a_widget_adds_under_230_kb_to_a_notebook(executed):
    assert "sparx-canvas" in str(executed.metadata.widgets)
    assert len(nbformat.writes(executed).encode()) < 230_000


def test_one_with_48_arguments_adds_under_260_kb():
    large = """
import numpy as np
from sparx_widgets import SparxWidget
from sklearn.neural_network import MLPClassifier
X = np.random.default_rng(0).normal(size=(300, 12))
model = MLPClassifier([32] * 3, max_iter=900, random_state=0).fit(X, X[:, :3].argmax(1))
SparxWidget(model, X[0], X, clusters=16, method="paper")
"""
    assert len(nbformat.writes(NotebookClient(new_notebook(large)).execute()).encode()) < 260_000


def test_an_untrusted_notebook_shows_the_picture_and_summary(lab, page, executed):
    nbformat.write(executed, lab.root / "untrusted.ipynb")
    lab.open(page, "untrusted.ipynb")
    shows_the_still(page)


def test_nbconvert_shows_the_picture_and_summary_offline(page, executed, tmp_path):
    nbformat.write(executed, tmp_path / "a.ipynb")
    arguments = [sys.executable, "-m", "nbconvert", "--to=html", "a.ipynb"]
    subprocess.run(arguments, cwd=tmp_path, env=isolated(tmp_path), check=True)
    page.goto((tmp_path / "a.html").as_uri())
    shows_the_still(page)
    # nbconvert's own scripts fail without their CDN.
    page.errors.clear()


def test_fast_slider_moves_end_on_the_last_and_cytoscape_draws(lab, page):
    lab.write("moves.ipynb", SETUP, "widget", "widget.to_cytoscape()")
    lab.open(page, "moves.ipynb")
    command(page, "notebook:run-all-cells")
    works(page)
    page.get_by_label("Arguments per layer").evaluate(
        """async (slider) => {
          for (const size of [5, 6, 7, 8, 7, 6, 5, 4, 3, 2]) {
            slider.value = size;
            slider.dispatchEvent(new Event("input"));
            await new Promise(requestAnimationFrame);
          }
        }"""
    )
    expect(page.locator("[data-kind=argument]")).to_have_count(2)
    expect(page.locator(".sparx")).to_have_attribute("aria-busy", "false")
    assert ask_kernel(page, "widget.explanation.network.widths") == [2]
    expect(page.get_by_label("Arguments per layer")).to_have_value("2")

    holder = "document.querySelector('.jp-OutputArea canvas')?.closest('.custom-widget')"
    page.wait_for_function(f"{holder}?._cyreg.cy.edges().length > 0")
    drawn = page.evaluate(f"{holder}._cyreg.cy.nodes().map((n) => [n.id(), n.position('x')])")
    across = dict(drawn)
    assert len(drawn) == ask_kernel(page, "len(Out[3].graph.nodes)")
    assert across["others-0"] < across["A"] < across["outcome"]


def test_notebook_7(page, tmp_path):
    nbformat.write(new_notebook(SETUP, "widget"), tmp_path / "a.ipynb")
    arguments = ["notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    arguments += [
        "--IdentityProvider.token=test",
        "--JupyterNotebookApp.expose_app_in_browser=True",
    ]
    with serving(arguments, tmp_path) as url:
        page.goto(f"{url}notebooks/a.ipynb?token=test")
        wait_for_kernel(page)
        command(page, "notebook:run-all-cells")
        works(page)
    # Notebook's own start-up throws this while it loads its settings.
    page.errors[:] = [error for error in page.errors if "(reading 'schema')" not in error]


def test_voila(page, tmp_path, executed):
    nbformat.write(executed, tmp_path / "a.ipynb")
    with serving(["voila", "a.ipynb", "--no-browser", "--Voila.ip=127.0.0.1"], tmp_path) as url:
        page.goto(url)
        works(page)


def test_marimo_shows_results_and_comparisons(page, tmp_path):
    both = "sparx_widgets.ComparisonWidget(model, X.iloc[3], clusters=2, samples=100)"
    cells = [
        ("", [*SETUP.splitlines(), "widget.explanation", "return model, X"]),
        ("model, X", ["", "import sparx_widgets", both, "return"]),
    ]
    source = "import marimo\napp = marimo.App()\n"
    for names, lines in cells:
        source += f"\n@app.cell\ndef _({names}):" + "\n    ".join(lines) + "\n"
    (tmp_path / "a.py").write_text(source)
    with serving(["marimo", "run", "a.py", "--headless", "--host=127.0.0.1"], tmp_path) as url:
        page.goto(url)
        expect(page.locator(".sparx")).to_have_count(3)
        works(page)


def test_latex_gets_the_picture(executed):
    body, resources = LatexExporter().from_notebook_node(executed)
    (picture,) = resources["outputs"]
    assert picture.endswith(".png") and picture in body
