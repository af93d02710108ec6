"""Questions, what-if, zoom, the offline page and accessibility, in Chromium."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from sparx_widgets import SparxWidget, explain
from tests.browser.bridge import settle, show
from tests.builders import COMPAS_CLASSES, compas, iris, loans, random_network

AXE = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def case():
    model, X, y = compas()
    return explain(
        model, X.iloc[3], X, labels=y, clusters=3, samples=600, class_names=COMPAS_CLASSES
    )


def press(root, name):
    root.get_by_role("button", name=name, exact=True).click()


def told(root):
    return expect(root.locator(".sparx-told p"))


def serious_violations(page):
    page.add_script_tag(path=AXE)
    result = page.evaluate("axe.run('.sparx')")
    assert "color-contrast" in [rule["id"] for rule in result["passes"]]
    serious = [v for v in result["violations"] if v["impact"] in ("serious", "critical")]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in serious]


def test_the_dialogue_goes_deeper_and_back(page, case):
    widget = SparxWidget(case, view="graph")
    root = show(page, widget)
    press(root, "Why?")
    told(root).to_have_text(case.why()["text"])
    press(root, "What speaks against it?")
    told(root).to_have_text(case.against()["text"])
    settle(page)
    assert widget.dialogue == [["why", "outcome"], ["against", "outcome"]]
    press(root, "Back")
    told(root).to_have_text(case.why()["text"])
    press(root, "Back to the story")
    told(root).to_have_text(case.story[0].text)
    press(root, "Why not “does not reoffend”?")
    told(root).to_have_text(case.why_not(0)["text"])
    press(root, "Check the data")
    told(root).to_have_text(case.evidence()["text"])
    press(root, "Show the arithmetic")
    expect(root.locator("tr").last).to_contain_text(f"→ {case.model_output[1]:.0%}")


def test_silence_open_and_rename_an_argument(page, case):
    widget = SparxWidget(case, view="graph")
    root = show(page, widget)
    root.locator("[data-key=A]").click()
    press(root, "Silence it")
    effect = case.silence("A")["model"]
    expect(root.locator("tr").last).to_have_text(
        f"model{effect['before']:.0%}{effect['after']:.0%}"
    )
    press(root, "Open it")
    told(root).to_have_text(case.members("A")["text"])
    root.get_by_label("Name", exact=True).fill("youth")
    root.get_by_label("Name", exact=True).press("Enter")
    expect(root.locator("[data-key=A]")).to_contain_text("youth")
    assert "A (“youth”)" in widget.explanation.text()


def test_what_if_with_locks_suggestions_and_other_rows(page, case):
    widget = SparxWidget(case, view="graph")
    root = show(page, widget)
    model, X, _ = compas()
    press(root, "What if…")
    press(root.locator("[data-key='field priors']"), "0")
    real = model.predict_proba(X[3:4].assign(priors="0"))[0, 1]
    expect(root.locator(".sparx-verdict")).to_contain_text(f"“reoffends” gets {real:.0%}")
    effect = case.with_options(edits={"priors": "0"}).to_frame("arguments").effect["A"]
    expect(root.locator("[data-key=A]")).to_contain_text(f"{100 * abs(effect):.1f}")
    press(root, "Undo edits")
    press(root, "What would change the verdict?")
    first = next(iter(case.counterfactuals()[0]["changes"]))
    root.get_by_label(f"Lock {first}", exact=True).check()
    best = case.counterfactuals(locked=[first])[0]
    expect(root.locator(".sparx-changes li").first).to_contain_text(best["text"])
    root.get_by_role("button", name="Try it").first.click()
    settle(page)
    assert widget.edits == best["changes"] and widget.explanation.model_output.argmax() == 0
    press(root, "Next row")
    expect(root.get_by_text("This is row 0 of the data.")).to_be_visible()
    press(root, "Back to x")
    press(root, "Undo edits")
    expect(root.locator(".sparx-verdict")).to_contain_text(case.presenter.narrative.graph.headline)


def test_a_number_is_edited_in_its_own_units_and_a_bad_one_refused(page):
    model, X, _ = iris()
    widget = SparxWidget(model, X.iloc[0], X, clusters=2, samples=300, panel="what_if")
    root = show(page, widget)
    field = root.locator("[data-key='field petal width (cm)']")
    field.fill("2.5")
    field.press("Enter")
    expect(root.locator(".sparx-canvas")).to_contain_text("petal width (cm) = 2.5")
    expect(field).to_be_focused()
    field.fill("")
    field.press("Enter")
    expect(root.get_by_role("alert")).to_contain_text("missing value")
    expect(field).to_have_value("2.5")


def test_a_lecturer_chooses_the_parts(page, case):
    widget = SparxWidget(case, view="reasons", show=["story"], templates={"ui.next": "Weiter"})
    root = show(page, widget)
    expect(root.locator("button:visible, input:visible, select:visible")).to_have_text(
        ["Back", "Weiter"]
    )
    widget.show = ["view"]
    settle(page)
    expect(root.locator("button:visible")).to_have_text(["Reasons", "Graph", "Weights", "Clouds"])


def test_zoom_and_pan_leave_the_wheel_to_the_page(page, case):
    widget = SparxWidget(case, view="graph")
    canvas = show(page, widget).locator(".sparx-canvas")
    page.evaluate("document.body.style.height = '3000px'")

    def view():
        return [float(number) for number in canvas.get_attribute("viewBox").split()]

    whole = view()
    canvas.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(canvas).to_have_class("sparx-canvas sparx-zoomed")
    zoomed = view()
    assert zoomed[2] < whole[2] and page.evaluate("scrollY") == 0
    box = canvas.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 60, y, steps=3)
    page.mouse.up()
    settle(page)
    assert view()[0] > zoomed[0] and widget.selected is None
    panned = view()
    page.mouse.wheel(0, 40)
    page.wait_for_function("scrollY > 0")
    assert view() == panned
    press(page, "Fit the picture")
    assert view() == whole


def test_views_of_one_widget_follow_it_and_other_widgets_do_not(page, case):
    first, second = SparxWidget(case, view="graph"), SparxWidget(case, view="graph")
    roots = show(page, first, second, views=2)
    roots.nth(1).get_by_label("Arguments per layer").fill("2")
    press(roots.nth(0), "Zoom in")
    for index, count in enumerate([2, 2, 3, 3]):
        expect(roots.nth(index).locator("[data-kind=argument]")).to_have_count(count)
    expect(page.locator(".sparx-zoomed")).to_have_count(1)
    assert second.explanation is case


def test_stepping_through_48_arguments_redraws_no_node(page):
    model, X = random_network(np.random.default_rng(0), [12, 32, 32, 32, 3])
    widget = SparxWidget(model, X[0], X, clusters=16, method="paper", samples=300, links=1)
    root = show(page, widget)
    expect(root.locator("[data-kind=argument]")).to_have_count(48)
    node = root.locator("[data-key=B7]").element_handle()
    node.click()
    expect(root.locator(".sparx-title")).to_have_text("Argument B7")
    press(root, "Show the arithmetic")
    expect(root.locator("table")).to_be_visible()
    assert node.evaluate("node => node.isConnected")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, case, theme):
    widgets = [
        SparxWidget(loans()[0], data=loans()[1], labels=loans()[2], selected="R1", clusters=2),
        SparxWidget(case, selected="feature-1"),
        SparxWidget(case, step=2, view="graph"),
        SparxWidget(case, view="clouds", dialogue=[["members", "A"]]),
        SparxWidget(case, panel="changes", edits={"priors": "0"}, dialogue=[["silence", "A"]]),
        SparxWidget(case, clusters=1),
    ]
    widgets[-1].row = 10**6
    show(page, *widgets, theme=theme)
    assert serious_violations(page) == []


def test_the_saved_page_works_offline_and_says_what_needs_python(page, case, tmp_path):
    case.save_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    root = page.locator(".sparx")
    press(root, "Next")
    told(root).to_have_text(case.story[1].text)
    press(root, "Reasons")
    root.locator("[data-key=feature-1]").click()
    expect(root.locator(".sparx-facts")).to_contain_text("if only age changes")
    press(root, "Graph")
    root.locator("[data-key=B]").click()
    press(root, "Silence it")
    told(root).to_have_text(case.silence("B")["text"])
    root.get_by_label("Links shown").press("End")
    expect(root.get_by_text("hidden")).to_have_count(0)
    press(root, "Clouds")
    expect(root.locator(".sparx-word").first).to_be_visible()
    for name in ("Arguments per layer", "About which outcome"):
        expect(root.get_by_label(name)).to_have_count(0)
    expect(root.get_by_role("button", name="All cases")).to_have_count(0)
    expect(root.get_by_text("need Python")).to_be_visible()
    expect(root).to_have_attribute("aria-busy", "false")
    assert page.blocked == []


def test_names_stay_text_and_long_ones_stay_distinguishable(page, tmp_path):
    model, X = random_network(np.random.default_rng(0), [4, 6, 1])
    long = "the average of the measurements that were taken over the last "
    names = [HOSTILE, "年齢と所得", f"{long}week", f"{long}year"]
    options = {
        "feature_names": names,
        "class_names": ["<b>no", HOSTILE],
        "clusters": 2,
        "samples": 200,
    }
    explanation = explain(model, [1, 1, 1, 1], X, target=1, **options).rename({"A": HOSTILE})
    explanation.save_html(tmp_path / "page.html")
    show(page, SparxWidget(explanation, panel="changes", dialogue=[["arithmetic", "A"]]))
    for _ in ("live", "saved"):
        expect(page.locator(".sparx-verdict")).to_contain_text(HOSTILE)
        nodes = page.locator("[data-kind=feature]").all()
        drawn = ["".join(node.locator("text").all_text_contents()) for node in nodes]
        assert len(set(drawn)) == 4
        press(page, "Clouds")
        expect(page.locator("img")).to_have_count(0)
        page.goto((tmp_path / "page.html").as_uri())
