"""The relevance and image widgets in Chromium."""

from playwright.sync_api import expect

from sparx_widgets import ImageWidget, RelevanceWidget
from tests.browser.bridge import settle, show
from tests.browser.test_instrument import press, serious_violations, told
from tests.browser.test_screen import COLLISIONS
from tests.builders import compas
from tests.cnns import PHOTO, cnn, preprocess

HOLD_AFTER_ONE = """() => {
  const held = new Promise((open) => { window.release = open; });
  window.gate = { then: (go) => { window.gate = held; go(); } };
}"""


def test_rule_and_grouping(page):
    model, X, _ = compas()
    widget = RelevanceWidget(model, X.iloc[3])
    root = show(page, widget)
    expect(root.get_by_text("16 other neurons").last).to_be_visible()
    expect(root.get_by_role("button", name="Epsilon")).to_have_attribute("aria-pressed", "true")
    press(root, "Paper")
    expect(root.locator(".sparx-trust")).to_contain_text("the biases are shared out")
    press(root, "Epsilon")
    expect(root.locator(".sparx-trust")).to_contain_text("stays with the biases")
    press(root, "Clusters")
    root.locator("[data-key=A]").click()
    press(root, "Why?")
    told(root).to_have_text(widget.explanation.why("A")["text"])
    assert root.locator(".sparx-canvas").evaluate(COLLISIONS) == []
    assert serious_violations(page) == []


def test_pictures_show_on_the_photo_and_can_be_changed(page, tmp_path):
    widget = ImageWidget(cnn("vgg"), PHOTO, preprocess=preprocess, class_names=list("abc"))
    root = show(page, widget)
    photo, tiles = root.locator(".sparx-photo"), root.locator("[data-kind=picture] image")
    whole = photo.get_attribute("href")
    tiles.first.hover()
    expect(photo).to_have_attribute("href", tiles.first.get_attribute("href"))
    root.locator(".sparx-header").hover()
    expect(photo).to_have_attribute("href", whole)
    sides = [float(tile.get_attribute("width")) for tile in tiles.all()]
    strengths = [abs(group.strength) for group in widget.explanation.groups]
    assert sides.index(max(sides)) == strengths.index(max(strengths))
    assert root.locator(".sparx-canvas").evaluate(COLLISIONS) == []
    assert serious_violations(page) == []

    press(root, "NMF")
    root.get_by_label("About which outcome").select_option(label="c")
    root.get_by_label("Arguments per layer").fill("3")
    expect(tiles).to_have_count(3)
    # The first turn of drawing is answered, and the next waits.
    settle(page)
    page.evaluate(HOLD_AFTER_ONE)
    press(root, "What (slow)")
    press(root, "Cancel")
    page.evaluate("() => window.release()")
    expect(root.locator("progress")).to_have_count(0)
    assert widget.pictures == "masks" and not widget.explanation.groups[0].icon
    press(root, "What (slow)")
    expect(root.get_by_role("button", name="What (slow)")).to_have_attribute("aria-pressed", "true")
    assert (widget.grouping, widget.target) == ("nmf", 2)
    expect(tiles.first).to_have_attribute("href", widget.explanation.groups[0].icon)

    widget.explanation.save_html(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    press(page, "Show the arithmetic")
    expect(page.locator("table")).to_contain_text("factor 1")
    expect(page.get_by_role("button", name="Filters")).to_have_count(0)
