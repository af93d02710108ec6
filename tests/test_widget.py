"""The widget's traits, from Python and as the browser writes them."""

import json
import subprocess
import sys
from types import SimpleNamespace

import ipywidgets
import msgspec
import numpy as np
import pytest

from sparx_widgets import ImageWidget, RelevanceWidget, SparxError, SparxWidget, explain, load
from sparx_widgets.frontend.protocol import Traits
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from tests import screen
from tests.builders import COMPAS_CLASSES, compas, iris
from tests.samples import SAMPLES
from tests.screen import receive


@pytest.fixture
def widget():
    model, X, _ = compas()
    return SparxWidget(
        model, X.iloc[0], data=X, clusters=3, samples=500, class_names=COMPAS_CLASSES, view="graph"
    )


@pytest.mark.parametrize("build", [compas, iris])
def test_a_model_and_a_row_are_enough(build):
    model, X, _ = build()
    widget = SparxWidget(model, X.iloc[0])
    np.testing.assert_allclose(widget.explanation.model_output, model.predict_proba(X[:1])[0])
    assert widget.clusters == widget.explanation.network.widths[0]
    assert "follow the pipeline" in screen.payload(widget)["views"]["graph"]["notes"][0]


def test_the_explanation_follows_the_traits(widget):
    widget.clusters, widget.target, widget.scope = 5, "reoffends", "global"
    explanation = widget.explanation
    assert (explanation.network.widths, explanation.target, explanation.scope) == (
        (5,),
        1,
        "global",
    )
    assert explanation.model_output is None
    assert len(screen.payload(widget)["views"]["graph"]["layers"][1]) == 5
    assert repr(widget) == "SparxWidget(global, 'reoffends', 5 arguments)"
    widget.clusters = None
    assert widget.clusters == widget.explanation.network.widths[0]


def test_observe_link_and_vbox(widget):
    slider, seen = ipywidgets.IntSlider(3, min=1, max=8), []
    ipywidgets.link((slider, "value"), (widget, "clusters"))
    widget.observe(lambda change: seen.append(widget.explanation.network.widths), "clusters")
    assert ipywidgets.VBox([slider, widget]).children[1] is widget
    slider.value = 2
    widget.clusters = 4
    assert seen == [(2,), (4,)] and slider.value == 4


def test_selection_and_step_point_at_each_other(widget):
    told = next(step.about for step in widget.explanation.story if step.about in ("A", "B", "C"))
    widget.selected = told
    assert widget.explanation.story[widget.step].about == told
    widget.step = 0
    assert widget.selected is None


@pytest.mark.parametrize(
    ("trait", "value", "message"),
    [
        ("clusters", 0, "at least 1"),
        ("clusters", [2, 2], "1 hidden layer"),
        ("target", "maybe", "'does not reoffend', 'reoffends'"),
        ("scope", "both", "'local' or 'global'"),
        ("links", 2, "from 0 to 1"),
        ("view", "table", "'reasons', 'graph', 'weights', 'clouds'"),
        ("step", 99, "from 0 to"),
        ("selected", "Z", "'A'"),
    ],
)
def test_a_bad_value_is_refused_and_nothing_changes(widget, trait, value, message):
    before, explanation = getattr(widget, trait), widget.explanation
    with pytest.raises(SparxError, match=message):
        setattr(widget, trait, value)
    widget.set_state({trait: value})
    assert message in widget.error
    assert getattr(widget, trait) == before and widget.explanation is explanation


def test_a_failed_recompute_keeps_the_last_picture(widget, monkeypatch):
    explanation, layers = widget.explanation, screen.payload(widget)["views"]["graph"]["layers"]
    with monkeypatch.context() as patch:
        patch.setattr(Sparsifier, "_fit", lambda *_: np.empty(2**59))
        widget.clusters = 7
    assert "MemoryError" in widget.error
    assert (widget.clusters, widget.explanation) == (3, explanation)
    assert screen.payload(widget)["views"]["graph"]["layers"] == layers
    widget.clusters = 4
    assert widget.error == ""


def test_the_global_scope_needs_data():
    model, X, _ = iris()
    widget = SparxWidget(model, X.iloc[0], clusters=2)
    widget.scope = "global"
    assert "data=" in widget.error and widget.scope == "local"


def test_the_browser_cannot_overwrite_the_picture(widget):
    widget.set_state({"_payload": {}})
    assert screen.payload(widget)["story"]


def test_an_explanation_is_shown_as_it_is():
    model, X, _ = iris()
    explanation = explain(model, data=X, clusters=2)
    assert SparxWidget(explanation, view="clouds").explanation is explanation
    with pytest.raises(SparxError, match="already computed"):
        SparxWidget(explanation, seed=1)


def test_an_unknown_keyword_is_a_type_error():
    model, X, _ = iris()
    with pytest.raises(TypeError, match=r"'clusterz'.*'clusters'"):
        SparxWidget(model, X.iloc[0], clusterz=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusters": 2, "compression": 0.5}, "not both"),
        ({"compression": 1}, "below 1"),
        ({"clusters": 2.5}, "whole number"),
        ({"method": "best"}, "'paper'"),
        ({"samples": 3}, "samples"),
        ({"radius": 0}, "radius"),
        ({"seed": None}, "seed"),
        ({"task": "ranking"}, "'regression'"),
        ({"task": "regression"}, "does classification"),
        ({"x": None}, "nothing to explain"),
    ],
)
def test_bad_options_say_what_would_work(options, message):
    model, X, _ = iris()
    with pytest.raises(SparxError, match=message):
        explain(model, **{"x": X.iloc[0]} | options)


def test_the_state_is_strict_json_and_holds_no_rows_of_data():
    model, X, _ = iris()
    state = json.dumps(SparxWidget(model, data=X + 0.0123, clusters=3).get_state(), allow_nan=False)
    assert not any(f"{value:.4f}" in state for value in (X + 0.0123).to_numpy().ravel())


def test_importing_loads_no_optional_library():
    code = "import sys, sparx_widgets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sparx_widgets" in loaded
    assert not {"torch", "sklearn", "matplotlib", "wordcloud", "ipycytoscape", "keras"} & set(
        loaded
    )


def test_what_is_sent_has_the_types_that_the_front_end_is_checked_against():
    model, X, y = iris(8, 8)
    options = {"labels": y, "clusters": 2, "samples": 200, "dialogue": [["arithmetic", "A1"]]}
    sparx = SparxWidget(model, X.iloc[0], X, panel="changes", **options)
    others = RelevanceWidget(model, X[:1]), ImageWidget(load(SAMPLES / "format-1-image.json"))
    for widget in (sparx, SparxWidget(model, data=X, **options), *others):
        state = widget.get_state() | {"_payload": screen.payload(widget)}
        sent = json.loads(
            json.dumps({k: v for k, v in state.items() if k in Traits.__annotations__})
        )
        # Keys that the types lack are dropped, so they would show as a difference.
        assert msgspec.convert(sent, Traits) == sent
    assert screen.sent(sparx, "editor")["changes"] and screen.sent(sparx, "answers")


def test_in_jupyterlite_a_trait_that_returns_to_none_reaches_the_browser(monkeypatch):
    model, X, _ = iris()
    browser = SimpleNamespace(JSON=SimpleNamespace(parse=lambda text: SimpleNamespace(text=text)))
    monkeypatch.setitem(sys.modules, "pyodide_kernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "js", browser)
    widget, messages = SparxWidget(model, X.iloc[0], X, selected="feature-2"), []
    monkeypatch.setattr(widget.comm, "send", lambda data, buffers: messages.append(data.text))
    receive(widget, "shown")
    assert '"_progress"' in messages[0]
    widget.selected = None
    assert any('"selected": null' in each for each in messages)
