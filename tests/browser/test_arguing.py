"""Following a rule into the graph, and rejecting it, with the mouse."""

from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier

from sparx_widgets import SparxWidget
from tests.browser.bridge import settle, show
from tests.builders import iris, loans
from tests.test_graph import overall
from tests.test_repair import biased


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def test_a_rule_lights_its_arguments_and_all_layers_are_one_click_away(page):
    widget = SparxWidget(overall(), view="reasons")
    root, carriers = show(page, widget), overall().members("R1")["arguments"]
    root.locator("[data-key=R1]").click()
    click(page, "Graph")
    lit = root.locator("[data-kind=argument]:not(.sparx-dim)")
    expect(lit).to_have_count(len(carriers))
    assert {each.get_attribute("data-key") for each in lit.all()} == set(carriers)
    one = widget.clusters
    click(page, "All layers")
    expect(root.locator("[data-key=B1]")).to_be_visible()
    click(page, "One layer")
    expect(root.locator("[data-key=B1]")).to_have_count(0)
    assert widget.clusters == one
    root.get_by_label("Arguments per layer").fill("2")
    expect(root.locator("[data-kind=argument]")).to_have_count(2)
    assert widget.clusters == [2, 0]
    click(page, "All layers")
    expect(root.locator("[data-key=B1]")).to_be_visible()
    click(page, "One layer")
    expect(root.locator("[data-kind=argument]")).to_have_count(2)


def test_a_rule_and_a_feature_are_rejected_and_undone(page):
    widget = SparxWidget(biased(), view="reasons")
    root, title = show(page, widget), page.locator(".sparx-repair strong")
    root.locator("[data-key=R1]").click()
    click(page, "Reject")
    expect(title).to_contain_text("Corrected without the rule")
    expect(root.locator(".sparx-verdict")).to_contain_text("The model says “yes”")
    root.locator("[data-key=feature-2]").click()
    click(page, "Reject")
    expect(root.locator("code")).to_contain_text(".reject('R1').reject('savings')")
    click(page, "Original")
    expect(root.locator(".sparx-verdict")).to_contain_text("The model says “no”")
    click(page, "Undo")
    expect(title).not_to_contain_text("savings")
    click(page, "Undo")
    expect(title).to_have_count(0)
    assert widget.repair is None and not widget.error


def test_a_rule_has_no_name_field_and_is_rejected_from_the_argument_that_carries_it(page):
    model, X, _ = loans()
    widget = SparxWidget(model, data=X, clusters=3)
    root = show(page, widget)
    root.locator("[data-key=R1]").click()
    click(page, "Open it")
    expect(root.locator(".sparx-told")).to_have_attribute("data-question", "members")
    expect(root.get_by_label("Name", exact=True)).to_have_count(0)
    click(page, "Graph")
    root.locator("[data-kind=argument]").filter(has_text="carries R1").first.click()
    click(page, "Reject R1")
    expect(root.locator("code")).to_contain_text(".reject('R1')")


def test_reject_says_why_it_is_off(page):
    _, X, y = iris()
    widget = SparxWidget(RandomForestClassifier(5, random_state=0).fit(X, y), X.iloc[0], X)
    root = show(page, widget)
    root.locator("[data-kind=feature]").first.click()
    expect(root.get_by_role("button", name="Why?")).to_be_visible()
    expect(root.get_by_role("button", name="What speaks against it?")).to_have_count(0)
    expect(reject := root.get_by_role("button", name="Reject")).to_be_disabled()
    reject.press("Enter")
    expect(root.locator(".sparx-why-off")).to_contain_text("needs a network's neurons")
    settle(page)
    assert widget.rejected == []


def test_a_direction_is_taught_from_a_features_chart_and_undone(page):
    model, X, _ = loans()
    widget = SparxWidget(model, data=X, view="reasons")
    root, title = show(page, widget), page.locator(".sparx-repair strong")
    root.locator("[data-key=feature-3]").click()
    expect(root.get_by_role("button", name="Reject")).to_be_visible()
    expect(root.get_by_role("button", name="Always raises")).to_have_count(0)
    root.locator("[data-key=feature-0]").click()
    expect(root.locator(".sparx-facts")).to_contain_text("a rise in age lowers “yes”")
    click(page, "Always lowers")
    expect(title).to_have_text("Taught that a rise in age never raises “yes”")
    expect(root.locator("code")).to_contain_text(".teach(falling=['age'])")
    root.locator("[data-key=feature-0]").click()
    click(page, "Always raises")
    expect(root).to_contain_text("Two lessons conflict")
    assert widget.rejected == [[{"falling": "age"}]]
    click(page, "Undo")
    expect(title).to_have_count(0)
