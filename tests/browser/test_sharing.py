"""Change the widget, then save, reopen, download or print, as a user does."""

import io
import re

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from sparx_widgets import SparxWidget, explain, explain_many
from tests.browser.bridge import show
from tests.browser.jupyter import ask_kernel, command, until
from tests.browser.test_instrument import press, serious_violations, told
from tests.browser.test_screen import COLLISIONS
from tests.builders import COMPAS_CLASSES, compas, loans

SETUP = """
import gc, ipywidgets, numpy as np, pandas as pd
from sklearn.neural_network import MLPClassifier
from sparx_widgets import Explainer, SparxWidget
X = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 2)), columns=["income", "debt"])
model = MLPClassifier([4], solver="lbfgs", random_state=0).fit(X, np.where(X.debt > 0, "no", "yes"))
explainer, quick = Explainer(model, X), {"clusters": 2, "samples": 100}
widget = SparxWidget(explainer, {"income": 0, "debt": -1}, **quick)
"""
BOXES = """
@ipywidgets.interact(row=(0, 2))
def one(row=0):
    return SparxWidget(explainer, X.iloc[row], title=f"Row {row}", **quick)

output = ipywidgets.Output()
with output:
    display(explainer.explain(X.iloc[5], **quick))
ipywidgets.Tab([output, ipywidgets.VBox([SparxWidget(explainer, title="Boxed", **quick)])])
"""
STILL = "[class^=sparx-still]"
VS_CODE = """
html { --vscode-editor-background: #1f1f1f; --vscode-editor-foreground: #ccc }
body { color: var(--vscode-editor-foreground) !important }
main { background: white !important; padding: 8px }
"""


@pytest.fixture(scope="module")
def case():
    model, X, _ = compas()
    return explain(model, X.iloc[3], X, clusters=3, samples=300, class_names=COMPAS_CLASSES)


def test_downloads_and_the_saved_notebook_have_the_last_state(lab, page):
    lab.write("shared.ipynb", SETUP, "widget")
    lab.open(page, "shared.ipynb")
    command(page, "notebook:run-all-cells")
    press(page, "What if…")
    page.locator("[data-key='field debt']").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".sparx-verdict")).to_contain_text("“no” wins")
    press(page, "Graph")
    files = {}
    for kind in ("Picture", "Page"):
        with page.expect_download() as download:
            press(page, kind)
        files[kind] = download.value.path().read_bytes()
    assert Image.open(io.BytesIO(files["Picture"])).width > 900
    assert b'"view": "graph"' in files["Page"] and b"debt = 2" in files["Page"]

    expect(page.locator(f"{STILL} img")).to_have_attribute("alt", re.compile("“yes” gets under 1%"))
    expect(page.locator(STILL)).to_be_hidden()
    command(page, "docmanager:save")
    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(page.get_by_role("alert").filter(has_text="The kernel has stopped")).to_be_visible()
    press(page, "Reasons")
    expect(page.locator(".sparx-verdict")).to_contain_text("“no” wins")

    first, still = nbformat.read(lab.root / "shared.ipynb", 4).cells[1].outputs
    assert "image/png" in still.data and "yes" not in first.data["text/plain"]
    lab.open(page, "shared.ipynb")
    expect(page.locator(f"{STILL} img")).to_be_visible()
    expect(page.locator(STILL)).to_contain_text("decides for “no”")
    expect(page.get_by_text("model not found")).to_be_hidden()
    page.errors[:] = [error for error in page.errors if "widget model not found" not in error]


def test_a_debate_has_downloads_and_tells_of_a_dead_kernel(lab, page):
    code = (
        "from sparx_widgets import QAF, QAFWidget\nQAFWidget(QAF.from_relations({('a', 'b'): 2}))"
    )
    lab.write("debate.ipynb", code)
    lab.open(page, "debate.ipynb")
    command(page, "notebook:run-all-cells")
    page.locator("[data-key='a → b']").press("ArrowUp")
    with page.expect_download() as download:
        press(page, "Page")
    assert b'"weight": 2.1' in download.value.path().read_bytes()
    page.locator("[data-key='a → b']").press("Control+z")
    expect(page.locator("[data-key='a → b']")).to_have_text("+2.00")
    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(page.get_by_role("alert").filter(has_text="The kernel has stopped")).to_be_visible()
    # A message may be on its way while the kernel stops.
    page.errors[:] = [error for error in page.errors if "Cannot send" not in error]


def test_interact_outputs_tabs_and_a_restart(lab, page):
    page.set_viewport_size({"width": 1200, "height": 2000})
    lab.write("boxes.ipynb", SETUP + "del widget", BOXES)
    lab.open(page, "boxes.ipynb")
    command(page, "notebook:run-all-cells")
    expect(page.locator(".sparx-canvas:visible")).to_have_count(2)
    expect(page.locator(f"{STILL}:visible")).to_have_count(0)
    page.locator(".noUi-handle").press("ArrowRight")
    expect(page.get_by_text("Row 1", exact=True)).to_be_visible()
    living = (
        "[w.title for w in (gc.collect(), gc.get_objects())[1] if SparxWidget in type(w).__mro__]"
    )
    until(lambda: sorted(ask_kernel(page, living)) == ["", "Boxed", "Row 1"], "row 0 to be freed")
    page.locator(".widget-tab .lm-TabBar-tab").last.click()
    expect(page.get_by_text("Boxed", exact=True)).to_be_visible()
    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".sparx-error:visible").first).to_contain_text("The kernel has stopped")


def test_a_saved_page_opens_as_the_screen_was_and_prints_every_step(page, case, tmp_path):
    german = {"language": "de", "ui.what_if": "Gedankenexperimente"}
    widget = SparxWidget(
        case, links=1, selected=case.story[1].about, show=["story", "links"], templates=german
    )
    widget.save_html(tmp_path / "a.html")
    before = show(page, widget).inner_text()
    page.goto((tmp_path / "a.html").as_uri())
    root = page.locator(".sparx")
    told(root).to_have_text(case.story[widget.step].text)
    after = [line for line in root.inner_text().splitlines() if "saved page" not in line]
    assert " ".join(after).split() == before.split()
    assert page.locator("html").get_attribute("lang") == "de"
    expect(page.locator("article")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("article p:visible")).to_have_text([step.text for step in case.story])
    assert root.locator(".sparx-canvas").evaluate(COLLISIONS) == []


def test_text_is_legible_under_the_rules_of_vs_code_and_long_words_stay_whole(page, case):
    page.set_viewport_size({"width": 640, "height": 900})
    long = dict.fromkeys(["ui.next", "ui.what_if", "ui.why", "ui.graph"], "Gedankenexperimente")
    root = show(page, SparxWidget(case, templates=long, panel="changes"))
    page.add_style_tag(content=VS_CODE)
    corner = Image.open(io.BytesIO(root.screenshot())).convert("L").getpixel((8, 30))
    assert corner < 40 and serious_violations(page) == []
    buttons = root.get_by_role("button", name="Gedankenexperimente").all()
    assert len(buttons) == 4 and all(each.bounding_box()["height"] < 30 for each in buttons)


def test_a_handout_has_a_menu_of_its_cases_and_no_other_row(page, tmp_path):
    model, X, _ = loans()
    rows = X[3000:3010]
    many = explain_many(model, rows, X[:3000].assign(income=X.income + 0.00317), progress=False)
    many.save_html(path := tmp_path / "cases.html")
    assert path.stat().st_size < 2e6 and not re.search(r"\d\.\d0317", path.read_text("utf-8"))
    page.goto(path.as_uri())
    menu, root = page.get_by_label("Show", exact=False).first, page.locator(".sparx")
    expect(menu.locator("option")).to_have_count(11)
    for position in (3, 0):
        menu.select_option(index=position)
        chance = model.predict_proba(rows)[position].max()
        expect(root.locator(".sparx-verdict strong")).to_contain_text(f"{chance:.0%}")
        expect(root).to_contain_text(f"age = {rows.age.iloc[position]}")
        root.get_by_role("button", name="Why?").click()
        expect(root.locator(".sparx-told")).to_have_attribute("data-question", "why")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function(
        """() => {
          const { right } = document.querySelector("[data-kind=outcome]").getBoundingClientRect();
          return right <= document.querySelector(".sparx").getBoundingClientRect().right - 4;
        }"""
    )
    menu.select_option(label="All cases")
    expect(root.locator(".sparx-verdict")).to_contain_text("across all cases")
    expect(root.locator("[data-kind=argument]").first).to_be_visible()


def test_a_page_keeps_the_suggestions_that_were_on_the_screen(page, tmp_path):
    model, X, _ = loans()
    widget = SparxWidget(model, X.iloc[0], X, panel="changes")
    widget.save_html(tmp_path / "case.html")
    page.goto((tmp_path / "case.html").as_uri())
    first = widget.explanation.counterfactuals()[0]["text"]
    expect(page.locator(".sparx-suggested")).to_contain_text(first)
    expect(page.locator(".sparx-controls :disabled")).to_have_count(0)
