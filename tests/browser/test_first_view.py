"""The first view in Chromium: its layout under long names, and its use by keyboard."""

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from sparx_widgets import SparxWidget, explain
from tests import screen
from tests.browser.bridge import FONTS, settle, show
from tests.browser.test_screen import COLLISIONS
from tests.builders import diabetes, loans, random_network

SMALLEST = """(root) => Math.min(...[...root.querySelectorAll("*")]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3))
  .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))"""
LINES = """(nodes) => nodes.map((node) => [...node.querySelectorAll("text")]
  .map((line) => line.textContent))"""


@pytest.fixture(scope="module")
def explanations():
    model, X = random_network(np.random.default_rng(0), [30, 12, 12, 12, 3])
    names = [f"standard error of the concavity in section {n}" for n in range(30)]
    classes = ["is not expected to need any further treatment", "b", "c"]
    options = {"feature_names": names, "class_names": classes, "target": 0}
    deep = explain(model, 1234.5678 * X[0], 1234.5678 * X, clusters=3, samples=200, **options)
    regression, rows, _ = diabetes()
    return deep, deep.with_options(scope="global"), explain(regression, rows[:1], rows, clusters=3)


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("width", [600, 940])
def test_long_names_and_three_layers_stay_whole_and_legible(page, explanations, width, font):
    page.set_viewport_size({"width": width + 40, "height": 900})
    views = ("reasons", "graph", "clouds")
    widgets = [SparxWidget(each, view=view) for each in explanations for view in views]
    for widget, root in zip(widgets, show(page, *widgets, font=font).all(), strict=True):
        assert root.locator(".sparx-canvas").evaluate(COLLISIONS) == []
        assert root.evaluate(SMALLEST) >= 10.99
        if widget.view != "clouds":
            payload = screen.payload(widget)
            nodes = (
                payload["views"]["reasons"]["layers"][0]
                if widget.view == "reasons"
                else payload["views"]["graph"]["layers"][0]
            )
            for node in nodes:
                (lines,) = root.locator(f"[data-key={node['id']}]").evaluate_all(LINES)
                assert node["label"].replace(" ", "") in "".join(lines).replace(" ", "")
                assert any(node.get("emphasis", "") in line for line in lines)
        if widget.view == "reasons" or width == 940:
            expect(root.locator(".sparx-scrolls")).to_have_count(0)


def test_the_keyboard_reaches_reasons_and_rules(page):
    model, X, y = loans()
    woman = X[(X.age > 65) & (X.sex == "female")].iloc[0]
    widget = SparxWidget(model, woman, X, labels=y, clusters=3, samples=300, view="reasons")
    root, top = show(page, widget), widget.explanation.reasons().index[0]
    root.get_by_label("About which outcome").focus()
    page.keyboard.press("Tab")
    expect(root.get_by_role("button", name=f"{top} =")).to_be_focused()
    lines = root.locator(".sparx-link").count()
    page.keyboard.press("Enter")
    expect(root.locator(".sparx-facts")).to_contain_text(f"if only {top} changes")
    assert root.locator(".sparx-link").count() >= lines
    root.get_by_role("button", name=widget.explanation.rules().rule["R1"]).press("Space")
    expect(root.locator(".sparx-facts")).to_contain_text("bears the rule out")
    expect(root.locator(".sparx-levels [data-own]")).to_contain_text("both")
    root.get_by_role("button", name="Why?").press("Enter")
    expect(root.locator(".sparx-told p")).to_have_text(widget.explanation.why("R1")["text"])
    root.get_by_role("button", name="Graph", exact=True).press("Enter")
    expect(root.locator(".sparx-title")).to_have_text("Where rule R1 lives")
    settle(page)
    assert (widget.view, widget.selected) == ("graph", "R1")


def test_one_click_reads_raw_outputs_as_classes_and_another_takes_that_back(page):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU(), torch.nn.Linear(8, 3))
    model[-1].bias.data[2] = 1.5
    x = torch.randn(4)
    widget, own = SparxWidget(model, x), model(x).detach()
    root = show(page, widget)
    expect(root).to_contain_text(f"The model predicts output 2: {own[2]:.3g}")
    root.get_by_role("button", name="Read as classes").click()
    expect(root).to_contain_text(f"The model says “class 2”: {own.softmax(0)[2]:.0%}")
    assert widget.task == "classification"
    root.get_by_role("button", name="Raw outputs").click()
    expect(root).to_contain_text("The model predicts output 2")
    assert widget.explanation.model_output == pytest.approx(own.numpy(), rel=1e-5)
