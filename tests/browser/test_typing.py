"""What is typed stays as it was typed, whenever Python's replies come."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sparx_widgets import SparxWidget
from tests.browser.bridge import settle, show
from tests.browser.jupyter import ask_kernel, command, until
from tests.inputs.people import QUICK, trained

HOLD = "() => { window.gate = new Promise((open) => { window.release = open; }); }"
SLOW_NOTEBOOK = """
import pathlib, time
import numpy as np, pandas as pd
from sklearn.neural_network import MLPRegressor
from sparx_widgets import SparxWidget

X = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3)), columns=["income", "born", "debt"])
model = MLPRegressor(hidden_layer_sizes=[4], tol=1).fit(X, X["debt"])
widget = SparxWidget(model, X.iloc[0], X, clusters=2, samples=100, panel="what_if")

def wait(change):
    while not pathlib.Path("go").exists():
        time.sleep(0.02)

widget.observe(wait, "edits")
widget
"""


@pytest.fixture
def widget():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10.7, 0.3, 200).round(2),
            "born": rng.integers(1950, 2000, 200),
            "town": rng.choice(["Bern", "Cork", "Graz", "Kobe", "Lima", "Oslo", "Pune"], 200),
        }
    )
    steps = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    model, _ = trained(steps, X=X, y=X["income"] > 45_000)
    return SparxWidget(model, X.iloc[0], X, panel="what_if", **QUICK)


def field(page, name):
    return page.locator(f"[data-key='field {name}']")


def type_in(page, text):
    for key in text:
        page.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key))


@pytest.mark.parametrize("reply_after", range(5))
def test_one_field_after_another_gives_exactly_those_values(page, widget, reply_after):
    show(page, widget)
    page.evaluate(HOLD)
    field(page, "income").select_text()
    type_in(page, "60000\t\t" + "1990"[:reply_after])
    expect(field(page, "income")).to_have_value("60000")
    page.evaluate("() => window.release()")
    settle(page)
    expect(page.get_by_role("button", name="Undo edits")).to_be_visible()
    type_in(page, "1990"[reply_after:] + "\t\t")
    settle(page)
    assert widget.edits == widget.explanation.options["edits"] == {"income": 60000, "born": 1990}
    expect(field(page, "born")).to_have_value("1990")
    expect(field(page, "town")).to_be_focused()


def test_the_caret_and_an_open_dropdown_survive_a_reply(page, widget):
    show(page, widget)
    field(page, "born").select_text()
    type_in(page, "190")
    page.keyboard.press("ArrowLeft")
    widget.clusters = 3
    settle(page)
    page.evaluate(HOLD)
    type_in(page, "8")
    field(page, "town").click()
    expect(page.locator("select:open")).to_have_count(1)
    page.evaluate("() => window.release()")
    settle(page)
    expect(page.get_by_role("button", name="Undo edits")).to_be_visible()
    expect(page.locator("select:open")).to_have_count(1)
    assert widget.edits == {"born": 1980}


def test_the_keyboard_keeps_a_place_when_its_button_goes(page, widget):
    widget.edits = {"born": 1900}
    show(page, widget).get_by_role("button", name="Undo edits").press("Enter")
    expect(page.get_by_role("button", name="What would change the verdict?")).to_be_focused()


def test_without_data_a_level_is_typed_and_no_other_is_listed(page):
    X = pd.DataFrame({"town": ["Lima", "Oslo", "Pune"] * 20, "born": range(1940, 2000)})
    steps = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    model, _ = trained(steps, X=X, y=X["town"] == "Oslo")
    widget = SparxWidget(model, X.iloc[0], panel="what_if", **QUICK)
    show(page, widget)
    expect(field(page, "town")).to_have_value("Lima")
    assert "Oslo" not in page.content()
    field(page, "town").select_text()
    type_in(page, "Oslo\n")
    settle(page)
    own = model.predict_proba(X[:1].assign(town="Oslo"))[0]
    assert widget.explanation.model_output == pytest.approx(own)


def test_typing_ahead_of_a_slow_kernel_in_jupyterlab(lab, page):
    lab.write("slow.ipynb", SLOW_NOTEBOOK)
    lab.open(page, "slow.ipynb")
    command(page, "notebook:run-all-cells")
    field(page, "income").select_text()
    type_in(page, "60000\t\t1990\t\t-2.")
    (lab.root / "go").touch()
    expect(page.locator(".sparx-field[data-edited]")).to_have_count(2)
    type_in(page, "5\n")
    typed = {"income": 60000, "born": 1990, "debt": -2.5}
    until(lambda: ask_kernel(page, "widget.explanation.options['edits']") == typed, "the edits")
    for name, value in typed.items():
        expect(field(page, name)).to_have_value(str(value))
