"""The widget's controls and layout in Chromium, with Python behind them."""

import pytest
from playwright.sync_api import expect

from sparx_widgets import SparxWidget, explain
from tests.browser.bridge import FONTS, settle, show
from tests.builders import COMPAS_CLASSES, compas, diabetes, iris
from tests.screen import payload

COLLISIONS = """(canvas) => {
  const boxes = [...canvas.querySelectorAll("text")].filter((t) => t.textContent).map((t) => {
    const { left, right, top, bottom, height } = t.getBoundingClientRect();
    const card = t.closest(".sparx-node")?.querySelector(".sparx-frame") ?? canvas;
    const frame = card.getBoundingClientRect();
    // A line's box has leading above and below its letters.
    const rows = { top: top + height / 6, bottom: bottom - height / 6 };
    return { text: t.textContent, left, right, frame, ...rows };
  });
  const cut = boxes.filter((b) => b.left < b.frame.left - 1 || b.right > b.frame.right + 1);
  const overlap = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const pairs = boxes.flatMap((a, i) => boxes.slice(0, i).filter((b) => overlap(a, b)));
  return [...cut, ...pairs].map((box) => box.text);
}"""


@pytest.fixture
def widget():
    model, X, _ = compas()
    options = {"clusters": 3, "samples": 500, "class_names": COMPAS_CLASSES, "view": "graph"}
    return SparxWidget(model, X.iloc[0], data=X, **options)


def test_each_control_reaches_python(page, widget):
    root = show(page, widget)
    before = root.locator(".sparx-link").count()
    root.get_by_label("Links shown").press("End")
    expect(root.get_by_text("hidden")).to_have_count(0)
    assert (
        root.locator(".sparx-link").count()
        == len(payload(widget)["views"]["graph"]["links"])
        > before
    )
    root.get_by_label("Arguments per layer").fill("4")
    root.get_by_label("About which outcome").select_option(index=1 - widget.target)
    target = COMPAS_CLASSES[
        root.get_by_label("About which outcome").evaluate("e => e.selectedIndex")
    ]
    root.get_by_role("button", name="All cases").click()
    root.get_by_role("button", name="Clouds").click()
    settle(page)
    assert (widget.links, widget.clusters, widget.scope, widget.view) == (1, 4, "global", "clouds")
    expect(root.locator(".sparx-verdict")).to_contain_text(f"“{target}”, across all cases")
    expect(root.locator("[data-kind=argument]")).to_have_count(4)
    assert root.locator(".sparx-word").count() > 4


def test_the_story_and_the_graph_point_at_each_other(page, widget):
    root = show(page, widget)
    for name in ["Next"] * 2:
        root.get_by_role("button", name=name, exact=True).click()
    step = widget.explanation.story[2]
    expect(root.locator(".sparx-told p")).to_have_text(step.text)
    lit = root.locator(".sparx-node:not(.sparx-dim)").evaluate_all("n => n.map(e => e.dataset.key)")
    assert set(lit) == set(step.nodes) and root.locator(".sparx-node.sparx-dim").count() > 0
    first = widget.explanation.story[1]
    root.get_by_role("button", name=f"Argument {first.about}:").press("Enter")
    expect(root.locator(".sparx-title")).to_have_text(first.title)
    root.locator("[data-key=others-0]").click()
    expect(root.locator(".sparx-told p")).to_contain_text("The strongest of them")
    settle(page)
    assert widget.selected == "others-0"


def test_a_slow_recompute_shows_that_it_is_busy(page, widget):
    root = show(page, widget)
    page.evaluate("() => { window.gate = new Promise((open) => { window.release = open; }); }")
    root.get_by_label("Arguments per layer").fill("5")
    expect(root.get_by_role("status")).to_have_text("Working…")
    expect(root.locator("[data-kind=argument]")).to_have_count(3)
    page.evaluate("() => window.release()")
    expect(root.locator("[data-kind=argument]")).to_have_count(5)
    expect(root).to_have_attribute("aria-busy", "false")


def test_a_failed_recompute_shows_why(page, widget, monkeypatch):
    monkeypatch.setattr("sparx_widgets.methods.sparx.sparsifier.Sparsifier._fit", lambda *_: 1 / 0)
    root = show(page, widget)
    root.get_by_label("Arguments per layer").fill("8")
    expect(root.get_by_role("alert")).to_contain_text("division by zero")
    expect(root.get_by_label("Arguments per layer")).to_have_value("3")
    expect(root.locator("[data-kind=argument]")).to_have_count(3)


def test_a_disagreement_is_visible(page):
    model, X, _ = iris()
    widgets = [SparxWidget(model, X.iloc[i], X, clusters=1, method="paper") for i in (0, 70, 140)]
    wrong = [
        w
        for w in widgets
        if w.explanation.graph_output.argmax() != w.explanation.model_output.argmax()
    ]
    expect(show(page, wrong[0]).get_by_role("alert")).to_contain_text("disagrees with the model")


@pytest.fixture(scope="module")
def graphs():
    sizes = [(compas(), 3), (compas(), 16), (iris(8, 8), 4), (diabetes(8, 8, 8), 3)]
    return [
        explain(model, X.iloc[5], X, clusters=size, method="paper") for (model, X, _), size in sizes
    ]


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("width", [640, 940])
@pytest.mark.parametrize("view", ["graph", "clouds"])
def test_no_label_overlaps_another_or_leaves_the_picture(page, graphs, width, view, font):
    page.set_viewport_size({"width": width, "height": 900})
    widgets = [SparxWidget(each, view=view) for each in graphs]
    roots = show(page, *widgets, font=font)
    for canvas in roots.locator(".sparx-canvas").all():
        assert canvas.evaluate(COLLISIONS) == []
    picture, story = (
        roots.first.locator(f".sparx-{part}").bounding_box() for part in ("picture", "story")
    )
    assert (story["y"] >= picture["y"] + picture["height"]) == (width == 640)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_size_control_draws_the_tradeoff(page, widget):
    points = show(page, widget, curve=True).locator(".sparx-curve circle")
    expect(points).to_have_count(8)
    agreement = widget.explanation.tradeoff()["agreement"]
    assert (
        points.all_text_contents()[2]
        == f"With 3 a layer: {int(100 * agreement[3] + 1e-9)}% agreement"
    )
    heights = points.evaluate_all("dots => dots.map((dot) => -dot.cy.baseVal.value)")
    assert heights.index(min(heights)) == agreement.argmin()
