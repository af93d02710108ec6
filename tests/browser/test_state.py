"""The widget in JupyterLab when the page is busy, is opened again, or talks to a subshell."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

from sparx_widgets import SparxWidget, load
from tests.browser.bridge import settle, show
from tests.browser.jupyter import ask_kernel, command, write_settings
from tests.samples import SAMPLES

SETUP = """
import threading, time, warnings
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier
from sparx_widgets import Explainer, SparxWidget
X, y = load_iris(return_X_y=True, as_frame=True)
with warnings.catch_warnings(action="ignore"):
    explainer = Explainer(MLPClassifier([12], max_iter=400, random_state=0).fit(X, y), X)
"""
BUSY = """() => {
  const panel = window.jupyterapp.shell.currentWidget;
  let left = 3;
  panel.sessionContext.session.kernel.iopubMessage.connect((_, { header }) => {
    if (header.msg_type !== "comm_open" || left-- <= 0) return;
    for (const end = performance.now() + 2500; performance.now() < end; );
  });
}"""


@pytest.fixture
def on_subshells(lab):
    """Send each widget's messages to a subshell, as JupyterLab 4.4 does by default."""
    plugin = "@jupyterlab/apputils-extension/kernels-settings"
    file = write_settings(lab.root.parent, plugin, {"commsOverSubshells": "perCommTarget"})
    yield
    file.unlink()


def test_run_all_on_a_busy_page_leaves_no_widget_dead(lab, page):
    cells = [f"SparxWidget(explainer, X.iloc[{row}], clusters=2, samples=100)" for row in range(6)]
    lab.write("busy.ipynb", SETUP, *cells)
    lab.open(page, "busy.ipynb")
    page.evaluate(BUSY)
    command(page, "notebook:run-all-cells")
    expect(page.locator(".sparx .sparx-canvas")).to_have_count(6)
    expect(page.locator(".sparx[aria-busy=true], .sparx-error")).to_have_count(0)


def test_after_the_tab_is_reopened_the_widget_says_that_the_saved_picture_is_old(lab, page):
    lab.write(
        "tab.ipynb",
        SETUP,
        "widget = SparxWidget(explainer, X.iloc[0], row=1, panel='what_if')\nwidget",
    )
    lab.open(page, "tab.ipynb")
    command(page, "notebook:run-all-cells")
    page.get_by_role("button", name="Next row").click()
    expect(page.locator("[class^=sparx-still]")).to_contain_text("This is row 2")
    expect(page.locator(".sparx[aria-busy=false]")).to_have_count(1)
    command(page, "docmanager:save")
    page.goto("about:blank")
    lab.open(page, "tab.ipynb")
    page.get_by_role("button", name="Next row").click()
    expect(page.locator(".sparx-alerts")).to_contain_text("saved with the notebook is an older one")
    command(page, "docmanager:save")
    assert "This is row 2" in str(nbformat.read(lab.root / "tab.ipynb", 4).cells[1].outputs)
    command(page, "notebook:run-all-cells")
    expect(page.locator("[class^=sparx-still]")).to_contain_text("This is row 1")
    expect(page.locator(".sparx-warning")).to_have_count(0)


def test_a_cell_and_a_subshell_take_turns(lab, page, on_subshells):
    slowed = """
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
fit, fitting, threads = Sparsifier._fit, threading.Event(), []
def slowly(self, sizes):
    threads.append(threading.current_thread())
    fitting.set()
    time.sleep(0.5)
    assert threads[-1] is threading.current_thread(), "another thread began a fit meanwhile"
    return fit(self, sizes)
Sparsifier._fit = slowly
widget = SparxWidget(explainer, X.iloc[70], samples=100, view="reasons")
# Newer kernels hand a widget's messages back to the cell's thread. Those of 7.0 do not.
widget.comm._reply_subshell_for = None
widget
"""
    meanwhile = "fitting.wait(60)\nsize = widget.clusters\nwidget.selected = 'A'"
    # The subshell is made for the first widget, whose own messages may come too early for it.
    first = SETUP + "import ipywidgets\nipywidgets.Label('first widget')"
    lab.write("subshell.ipynb", first, slowed, meanwhile)
    lab.open(page, "subshell.ipynb")
    command(page, "notebook:run-cell-and-select-next")
    expect(page.locator(".widget-label")).to_have_text("first widget")
    # The last cell runs on while the reader opens the graph.
    page.evaluate("() => void window.jupyterapp.commands.execute('notebook:run-all-below')")
    page.get_by_role("button", name="Graph", exact=True).click()
    expect(page.locator("[data-key=A]")).to_have_attribute("aria-pressed", "true")
    asked = "[size >= 2, threads[0] is not threading.main_thread(), widget.error]"
    assert ask_kernel(page, asked) == [True, True, ""]


def test_a_widget_from_a_saved_state_does_not_look_live(lab, page):
    lab.write("saved.ipynb", SETUP, "SparxWidget(explainer, X.iloc[0], clusters=2, view='graph')")
    notebook = nbformat.read(lab.root / "saved.ipynb", 4)
    nbformat.write(NotebookClient(notebook).execute(), lab.root / "saved.ipynb")
    NotebookNotary(data_dir=str(lab.root.parent / "JUPYTER_DATA_DIR")).sign(notebook)
    lab.open(page, "saved.ipynb")
    expect(page.locator(".sparx-error")).to_contain_text("kernel has stopped")
    expect(page.get_by_role("button", name="All cases")).to_be_disabled()


def test_a_widget_that_cannot_draw_says_so(page):
    widget = SparxWidget(load(SAMPLES / "format-2.json"))
    whole, widget._payload = widget._payload, {}
    root = show(page, widget)
    expect(root).to_contain_text("cannot be drawn")
    widget._payload = whole
    settle(page)
    expect(root.locator(".sparx-canvas")).to_be_visible()
