"""Editing a debate in the browser, whose numbers must be Python's."""

import io

import numpy as np
import pytest
from playwright.sync_api import expect

from sparx_widgets import QAF, QAFWidget, SparxWidget, explain, load
from sparx_widgets.narration.numbers import amount
from sparx_widgets.neurons.activations import FAMILIES
from tests.browser.bridge import settle, show
from tests.browser.test_arguing import click
from tests.builders import iris
from tests.debates import X, picnic, random_debate
from tests.test_agreement import texts_of


def card(page, key):
    return page.locator(f'[data-key="{key}"]')


def strengths(page):
    """The browser's own strengths, unrounded."""
    found = page.locator(".sparx-debate .sparx-node").evaluate_all(
        "nodes => nodes.map(({ dataset }) => [dataset.key, Number(dataset.strength)])"
    )
    return dict(found)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def weight(widget, source, target):
    return {(r.source, r.target): r.weight for r in widget.qaf.relations}[source, target]


def test_the_browser_gives_pythons_numbers_for_every_activation_and_update(page):
    widget = QAFWidget(picnic(), X)
    show(page, widget)
    model, rows, _ = iris()
    explanation = explain(model, rows.iloc[60], rows, clusters=3, samples=150)
    debates = [random_debate(seed, (name, 0.5))[:1:-1] for seed, name in enumerate(FAMILIES)]
    for qaf, x in [*debates, (explanation.qaf, explanation.encoded)]:
        widget.qaf, widget.x = qaf, x
        for step, layers in enumerate(qaf.iterations(x)):
            widget.step = step
            settle(page)
            expect(page.locator(".sparx-progress [data-read]")).to_have_count(step + 1)
            wanted = dict(zip(qaf.ids, np.concatenate(layers), strict=True))
            assert strengths(page) == pytest.approx(wanted, abs=1e-6)
        widget.step, widget.selected = None, qaf.ids[-1]
        settle(page)
        enter(page, "Base score", "0.3")
        assert widget.qaf.arguments[-1].base_score == pytest.approx(0.3, abs=1e-6)
        widget.selected = None


def test_the_browsers_contest_changes_as_little_as_pythons(page):
    widget = QAFWidget(picnic(), X, selected="good day")
    show(page, widget)
    enter(page, "Find weights for a strength of", "0.5")
    assert widget.strengths["good day"] == pytest.approx(0.5)
    ours, theirs = (q.to_frame().weight for q in (widget.qaf, picnic().contest(X, "good day", 0.5)))
    assert list(ours) == pytest.approx(list(theirs), abs=0.01)
    expect(page.locator(".sparx-changed")).to_have_count(7)
    expect(page.locator(".sparx-changes")).to_contain_text("work → good day from −1.00 to −1.58")


def test_dragging_keys_and_typing_change_the_trait_and_are_undone(page):
    widget = QAFWidget(picnic(), X)
    show(page, widget)
    box = card(page, "sun → picnic").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 55, box["y"] + 5, steps=5)
    page.mouse.up()
    settle(page)
    assert weight(widget, "sun", "picnic") == 3
    page.keyboard.press("ArrowLeft")
    settle(page)
    assert weight(widget, "sun", "picnic") == 2.9
    card(page, "rain").click()
    enter(page, "Strength", "0.9")
    enter(page, "Strength", "0,5")
    expect(page.locator(".sparx-error")).to_contain_text("decimal point")
    card(page, "wasps").click()
    enter(page, "Base score", "1.5")
    expect(page.locator(".sparx-error")).to_contain_text("wasps cannot have 1.50")
    assert widget.x["rain"] == 0.9 and strengths(page) == pytest.approx(widget.strengths)
    for _ in range(3):
        click(page, "Undo")
    assert widget.x == X and widget.strengths == pytest.approx(picnic().evaluate(X))


def test_arguments_and_relations_are_added_and_removed_but_never_a_cycle(page):
    widget, name = QAFWidget(picnic(), X), "<b>{ants}</b>"
    root = show(page, widget)
    enter(page, "New argument", name)
    click(page, "Add attack")
    assert weight(widget, name, "good day") == -1
    expect(root.locator(".sparx-title")).to_have_text(f"{name} attacks good day")
    root.get_by_label("From").select_option(label="good day")
    root.locator(".sparx-tools select").last.select_option(label="wasps")
    click(page, "Add support")
    expect(root.locator(".sparx-error")).to_contain_text("good day → wasps → picnic → good day")
    card(page, "picnic").click()
    click(page, "Remove")
    assert "picnic" not in widget.qaf.ids and strengths(page) == pytest.approx(widget.strengths)
    click(page, "Start again")
    assert widget.strengths == pytest.approx(picnic().evaluate(X))


def test_the_saved_page_can_be_edited_and_stepped_through_offline(page, tmp_path):
    qaf = QAF.from_relations({("</script>", "b"): 2}, biases={"b": -1})
    QAFWidget(qaf, [1]).save_html(tmp_path / "handout.html")
    page.goto((tmp_path / "handout.html").as_uri())
    card(page, "</script> → b").press("ArrowUp")
    card(page, "b").click()
    expect(page.locator(".sparx-update")).to_contain_text("logistic(−1.00 + 2.10) = 0.75")
    page.get_by_role("button", name="Next").click()
    expect(card(page, "b")).to_contain_text("0.27")
    page.get_by_role("button", name="Undo").click()
    expect(card(page, "</script> → b")).to_have_text("+2.00")


def test_a_graphs_debate_opens_in_its_own_names_and_says_when_it_is_no_longer_the_models(page):
    model, rows, _ = iris()
    widget = SparxWidget(model, rows.iloc[60], rows, clusters=3, samples=150, view="graph")
    root, own = show(page, widget), widget.explanation.graph_output
    click(page, "Edit this debate")
    found = strengths(page)
    assert set(rows.columns) < set(found)
    assert sorted(list(found.values())[-3:]) == pytest.approx(sorted(own))
    card(page, "A").click()
    expect(root.locator(".sparx-debate .sparx-warning")).to_have_count(0)
    enter(page, "Bias", "3")
    expect(root.locator(".sparx-debate .sparx-warning")).to_contain_text("no longer the model’s")
    assert widget.qaf.evaluate() == pytest.approx(strengths(page))
    assert (widget.explanation.graph_output == own).all()


def test_the_pick_and_the_update_in_weights_reach_figures_and_pages(page, tmp_path):
    model, rows, _ = iris()
    widget = SparxWidget(model, rows.iloc[60], rows, clusters=3, samples=150, view="weights")
    show(page, widget)
    final = texts_of(widget.plot())
    page.get_by_role("button", name="Next").click()
    card(page, "A").click()
    settle(page)
    on_screen, drawn = strengths(page), texts_of(widget.plot())
    assert "Base scores" in " ".join(drawn) and "Base scores" not in " ".join(final)
    assert {amount(on_screen[key]) for key in "ABC"} <= set(drawn)
    widget.save_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator(".sparx-node.sparx-picked")).to_have_attribute("data-key", "A")
    assert strengths(page) == pytest.approx(on_screen)


WEIGHTS = """(all) => all.filter((label) => {
  const { left, right, top, bottom } = label.getBoundingClientRect();
  const points = [left + 2, right - 2].flatMap((x) => [top + 2, bottom - 2].map((y) => [x, y]));
  return points.some(([x, y]) => !label.contains(document.elementFromPoint(x, y)));
}).map((label) => label.dataset.key)"""


@pytest.mark.parametrize("picked", [None, "A", "petal width (cm)"])
def test_no_weight_lies_under_another(page, picked):
    page.set_viewport_size({"width": 940, "height": 1400})
    model, rows, _ = iris()
    show(page, QAFWidget(explain(model, rows.iloc[60], rows, clusters=3).qaf, selected=picked))
    assert page.locator(".sparx-weight").count() >= 9
    assert page.locator(".sparx-weight").evaluate_all(WEIGHTS) == []


def test_a_changed_input_is_marked_and_undo_and_the_file_keep_it(page):
    model, rows, _ = iris()
    widget = SparxWidget(model, rows.iloc[60], rows, clusters=3, samples=150, view="weights")
    root, status = show(page, widget), page.locator(".sparx-debate > [role=status]")
    expect(status).to_contain_text("own debate")
    card(page, "petal width (cm)").click()
    enter(page, "Strength", "2")
    expect(status).to_contain_text("no longer the model’s case")
    expect(root.locator(".sparx-trust")).to_be_hidden()
    widget.save(file := io.BytesIO())
    reopened = SparxWidget(load(io.BytesIO(file.getvalue())), view="weights")
    assert reopened.qaf.evaluate() == pytest.approx(strengths(page))
    click(page, "Graph")
    click(page, "Weights")
    card(page, "A").press("Control+z")
    expect(status).to_contain_text("own debate")
    widget.edits = {"petal width (cm)": 0.3}
    settle(page)
    expect(status).to_contain_text("With petal width (cm) = 0.3")


def test_a_function_is_chosen_for_one_argument_and_then_for_all(page):
    widget = QAFWidget(picnic(), X, selected="picnic")
    show(page, widget)
    scores = [each.base_score for each in widget.qaf.arguments if each.layer]
    page.get_by_label("Function").select_option("tanh")
    click(page, "Use it for all")
    assert strengths(page) == pytest.approx(widget.strengths)
    assert widget.strengths != pytest.approx(picnic().evaluate(X))
    assert [a.base_score for a in widget.qaf.arguments if a.layer] == pytest.approx(scores)
