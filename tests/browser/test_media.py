"""Texts, digits and sequences on the screen, and the graph that follows the answer."""

import numpy as np
from playwright.sync_api import expect

from sparx_widgets import SparxWidget
from sparx_widgets.widgets import jobs
from tests.browser.bridge import settle, show
from tests.builders import digits, sentiment

QUICK = {"clusters": 2, "samples": 200}


def test_a_sentence_is_shaded_and_can_be_rewritten(page):
    widget = SparxWidget(sentiment(), "the plot was very good", target="positive", **QUICK)
    root = show(page, widget)
    root.locator("mark.sparx-for", has_text="good").click()
    expect(root.locator(".sparx-told")).to_contain_text("“good” speaks for “positive”")
    root.get_by_role("button", name="What if…").click()
    for text in ("the plot was not good", "<img src=x onerror=alert(1)> dull هذا"):
        root.get_by_role("textbox").fill(text)
        root.get_by_role("textbox").press("Enter")
        expect(root.locator(".sparx-sentence")).to_have_text(text)
    expect(root.locator("mark.sparx-against", has_text="dull")).to_be_visible()
    expect(root.locator("img")).to_have_count(0)
    root.get_by_role("button", name="Undo edits").click()
    expect(root.locator(".sparx-sentence")).to_have_text("the plot was very good")


def test_words_stay_whole_on_a_phone(page):
    page.set_viewport_size({"width": 400, "height": 900})
    text = "the acting was very good but the plot was dull"
    root = show(page, SparxWidget(sentiment(), text, target="positive", **QUICK))
    settle(page)
    lines = root.locator("[data-kind=feature] text").all_text_contents()
    assert "“good”" in lines and all(line.count("“") == line.count("”") for line in lines)


def test_a_digit_is_painted_before_its_graph(page, monkeypatch):
    monkeypatch.setattr(jobs, "reader_waits", lambda: True)
    model, X, _ = digits()
    widget = SparxWidget(model, X[3], X, shape=(8, 8), **QUICK)
    root = show(page, widget)
    expect(root.get_by_alt_text("Its reasons")).to_be_visible()
    places = "(rows) => rows.map((row) => row.getAttribute('transform'))"
    before = root.locator("[data-kind=feature]").evaluate_all(places)
    root.get_by_role("button", name="Graph", exact=True).click()
    expect(root.locator("[data-kind=argument] image")).to_have_count(2)
    root.get_by_role("button", name="Reasons").click()
    settle(page)
    assert root.locator("[data-kind=feature]").evaluate_all(places) == before != []


def test_a_function_of_windows_has_a_strip_for_each_variable_and_says_why_it_has_no_graph(page):
    def forecast(windows):
        return windows[:, -3:, 1].sum(1) + 0.2 * windows[:, :, 0].mean(1)

    windows = np.random.default_rng(0).normal(size=(50, 10, 2))
    root = show(page, SparxWidget(forecast, windows[0], windows, feature_names=["heat", "wind"]))
    expect(root.locator(".sparx-strips")).to_contain_text("wind")
    expect(root).to_contain_text("in the last three steps")
    root.get_by_role("button", name="Graph", exact=True).click()
    expect(root).to_contain_text("function")
    root.get_by_role("button", name="Reasons").click()
    expect(root.locator("[data-kind=feature]")).to_have_count(2)
