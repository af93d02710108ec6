"""The debate as it arrives, and as it follows a drag or another row."""

import numpy as np
import pytest
from playwright.sync_api import expect

from sparx_widgets import Explainer, SparxWidget
from sparx_widgets.narration.numbers import probability
from sparx_widgets.widgets import jobs
from tests.browser.bridge import settle, show
from tests.browser.launch import watched_page
from tests.browser.test_screen import COLLISIONS
from tests.browser.test_typing import HOLD
from tests.builders import compas, loans, random_network

PLACES = """(nodes) => Object.fromEntries(nodes.map((node) => {
  const { x, y } = node.getBoundingClientRect();
  return [node.dataset.key ?? node.className, [Math.round(x + scrollX), Math.round(y + scrollY)]];
}))"""


def places(page, selector):
    return page.locator(selector).evaluate_all(PLACES)


def ranking(page):
    cards = places(page, "[data-kind=argument]")
    return sorted(cards, key=lambda key: cards[key][1])


@pytest.fixture
def older_man():
    model, X, _ = loans()
    x = X[(X.sex == "male") & (X.age > 62) & X.income.between(50, 58)].iloc[0]
    return SparxWidget(model, x, X, clusters=3, panel="what_if")


@pytest.mark.parametrize("width", [640, 940])
@pytest.mark.parametrize("build", [loans, lambda: compas(16, 8)])
def test_nothing_moves_when_the_cards_arrive(page, monkeypatch, build, width):
    monkeypatch.setattr(jobs, "reader_waits", lambda: True)
    page.set_viewport_size({"width": width, "height": 900})
    model, X, _ = build()
    widget = SparxWidget(model, X.iloc[3], X)
    page.evaluate(HOLD)
    root, still = show(page, widget), "[data-kind=feature], .sparx-verdict, .sparx-stage"
    expect(root.get_by_text("Fitting the graph")).to_be_visible()
    before = places(page, still)
    page.evaluate("() => window.release()")
    expect(root.locator("[data-kind=argument]").first).to_be_visible()
    assert len(before) > 5 and before.items() <= places(page, still).items()


def test_cards_stay_put_in_a_drag_and_then_take_their_new_rank(page, older_man):
    root, (model, X, _) = show(page, older_man), loans()
    cards, before = places(page, "[data-kind=argument]"), ranking(page)
    box = root.get_by_label("Drag income").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.42, box["y"] + box["height"] / 2, steps=6)
    income = float(root.get_by_label("Drag income").input_value())
    expect(root.locator("[data-key=feature-1]")).to_contain_text(f"income = {income:g}")
    row = X[(X.sex == "male") & (X.age > 62) & X.income.between(50, 58)][:1].assign(income=income)
    expect(root.locator("[data-kind=outcome]")).to_contain_text(
        probability(model.predict_proba(row)[0, 1])
    )
    effects = older_man.explanation.to_frame("arguments").effect.dropna().abs()
    wanted = list(effects.sort_values(ascending=False).index)
    assert places(page, "[data-kind=argument]") == cards and wanted != before
    page.mouse.up()
    expect(root.locator("[data-kind=argument]").first).to_have_attribute("data-key", wanted[0])
    assert ranking(page) == wanted and older_man.edits == {"income": income}


def test_a_drag_sends_its_latest_value_once_python_has_answered(page, older_man):
    root, seen = show(page, older_man), []
    older_man.observe(lambda change: seen.append(change.new["age"]), "edits")
    page.evaluate(HOLD)
    for age in (30, 35, 40, 45):
        root.get_by_label("Drag age").fill(str(age))
    page.evaluate("() => window.release()")
    expect(root.locator("[data-key=feature-0]")).to_contain_text("age = 45")
    assert seen[-1] == 45 and len(seen) <= 2


def test_a_click_on_a_level_wakes_an_argument_which_glides_to_the_top(browser, older_man):
    with watched_page(browser, reduced_motion="no-preference") as page:
        page.clock.install(time=0)
        root = show(page, older_man)
        key = root.locator("[data-kind=argument]", has_text="defeated").get_attribute("data-key")
        card, top = root.locator(f"[data-key={key}]"), places(page, "[data-kind=argument]")
        page.clock.pause_at(3600)
        root.get_by_role("button", name="female", exact=True).click()
        expect(card).to_contain_text("stronger than usual")
        heights = []
        for _ in range(8):
            heights.append(places(page, f"[data-key={key}]")[key][1])
            page.clock.run_for(50)
        assert heights == sorted(heights, reverse=True) and len(set(heights)) > 3
        assert ranking(page)[0] == key != min(top, key=lambda each: top[each][1])


def test_any_feature_of_a_wide_table_gets_a_field_on_request(page):
    model, X = random_network(np.random.default_rng(0), [30, 8, 1])
    widget = SparxWidget(model, X[0], X, clusters=2, panel="what_if")
    root, least = show(page, widget), widget.explanation.reasons().index[-1]
    root.get_by_label("Edit another").select_option(least)
    root.locator(f"[data-key='field {least}']").fill("2")
    page.keyboard.press("Enter")
    expect(root.locator(".sparx-canvas")).to_contain_text(f"{least} = 2")
    settle(page)
    assert widget.edits == {least: 2}


def test_on_a_phone_nothing_is_cut(page, older_man):
    page.set_viewport_size({"width": 415, "height": 900})
    root = show(page, older_man)
    assert root.locator(".sparx-canvas").evaluate(COLLISIONS) == []
    expect(root.locator(".sparx-scrolls")).to_have_count(0)


def test_the_next_row_has_the_same_cards(page):
    model, X, _ = loans()
    root = show(page, SparxWidget(Explainer(model, X), row=0, clusters=3, panel="what_if"))
    titles = "(cards) => cards.map((card) => card.querySelector('title').textContent.split('.')[0])"
    before = root.locator("[data-kind=argument]").evaluate_all(titles)
    root.get_by_role("button", name="Next row").click()
    expect(root.get_by_text("This is row 1 of the data.")).to_be_visible()
    assert sorted(root.locator("[data-kind=argument]").evaluate_all(titles)) == sorted(before)
