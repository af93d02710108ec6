"""Exports show what is on the screen, links work as with any widget, and memory is freed."""

import gc
import io
import weakref

import ipywidgets
import pytest
from matplotlib.text import Text

from sparx_widgets import ComparisonWidget, SparxWidget, explain, load
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from tests.builders import COMPAS_CLASSES, compas
from tests.inputs.people import QUICK
from tests.screen import payload, receive


@pytest.fixture(scope="module")
def case():
    model, X, y = compas()
    return explain(model, X.iloc[3], X, labels=y, class_names=COMPAS_CLASSES, **QUICK)


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def test_a_figure_has_the_view_the_links_the_step_and_the_parts(case):
    widget = SparxWidget(
        case, edits={"priors": "0"}, names={"A": "youth"}, title="Slide 3", view="reasons"
    )
    assert "The rest" in words(widget.plot()) and "This case is edited" in words(widget.plot())
    widget.view, widget.links, widget.selected, widget.show = "graph", 1, "A", ["story"]
    drawn, step = words(widget.plot()), widget.explanation.story[widget.step]
    assert all(part in drawn for part in ("youth", step.text, "Slide 3"))
    assert widget.explanation.presenter.narrative.headline not in drawn
    widget.dialogue = [["why", "A"]]
    assert widget.explanation.why("A")["text"] in words(widget.plot())
    assert len(widget.to_cytoscape().graph.edges) == len(payload(widget)["views"]["graph"]["links"])
    assert "is edited" in widget.to_cytoscape().graph.nodes[-1].data["label"]
    assert "This case is edited" in words(widget.plot_wordcloud())


def test_a_pdf_embeds_truetype_fonts(case, tmp_path):
    SparxWidget(case).plot(tmp_path / "a.pdf")
    content = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content


def test_a_file_keeps_its_evidence_for_another_class(case):
    case.save(file := io.BytesIO())
    other = load(io.BytesIO(file.getvalue())).with_options(target=0).evidence()
    assert other == case.with_options(target=0).evidence() != case.evidence()


def test_a_linked_dropdown_of_names_follows_the_browser_without_an_error(case):
    widget, names = SparxWidget(case), ipywidgets.Dropdown(options=COMPAS_CLASSES)
    sizes = ipywidgets.Dropdown(options=[2, 4])
    ipywidgets.link((names, "value"), (widget, "target"))
    ipywidgets.link((sizes, "value"), (widget, "clusters"))
    widget.set_state({"target": payload(widget)["controls"]["targets"][1]["value"]})
    assert (names.value, widget.explanation.target, widget.error) == ("reoffends", 1, "")
    widget.set_state({"clusters": 3})
    assert (widget.explanation.network.widths, widget.error) == ((3,), "")
    widget.row = 0
    assert names.value == COMPAS_CLASSES[widget.explanation.target] == "does not reoffend"


def test_an_interrupt_leaves_the_last_state_and_a_plain_message(case, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    widget = SparxWidget(case, view="graph")
    monkeypatch.setattr(Sparsifier, "_fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        widget.set_state({"clusters": 7})
    assert (widget.clusters, widget.explanation) == (2, case)
    assert widget.error == "It was interrupted, so the last picture stays."


@pytest.mark.parametrize("end", ["dropped", "closed", "cleared"])
def test_a_widget_lives_while_it_is_shown_and_is_then_freed(case, end):
    widget = SparxWidget(case.with_options(target=0))
    alive = weakref.ref(widget.explanation)
    if end != "dropped":
        receive(widget, "shown")
        widget = weakref.proxy(widget)
        gc.collect()
        assert alive() is not None
        widget.close() if end == "closed" else receive(widget, "hidden")
    del widget
    gc.collect()
    assert alive() is None


def test_a_dropped_comparison_is_freed(case):
    alive = weakref.ref(ComparisonWidget(case).sparx)
    gc.collect()
    assert alive() is None
