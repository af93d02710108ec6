"""The answer comes first, and the graph is fitted in steps once something needs it."""

import io

import numpy as np
import pytest

from sparx_widgets import TEMPLATES, Explainer, ImageWidget, SparxWidget
from sparx_widgets.methods.reasons import text_games as words
from sparx_widgets.methods.sparx import opening
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.widgets import jobs
from tests.builders import iris, random_network, sentiment
from tests.cnns import PHOTO, cnn, preprocess
from tests.screen import payload, receive, sent


@pytest.fixture
def fits(monkeypatch):
    """The sizes that are fitted, for a widget that a reader waits for, one step a turn."""
    sizes, graph = [], Sparsifier.graph

    def counted(self, size):
        if self.local and size not in self.graphs:
            sizes.append(size)
        return graph(self, size)

    monkeypatch.setattr(Sparsifier, "graph", counted)
    monkeypatch.setattr(jobs, "reader_waits", lambda: True)
    monkeypatch.setattr(jobs, "_TURN", -1)
    return sizes


@pytest.fixture
def large(monkeypatch):
    """Every network counts as one whose first graph takes long, and so opens on its reasons."""
    monkeypatch.setattr(opening, "_MOST_WEIGHTS", 0)


def shown(**options):
    model, X, _ = iris()
    widget = SparxWidget(model, X[:1], X, samples=300, **options)
    receive(widget, "shown")
    return widget


def drive(widget):
    """Ask for steps as the browser does, and return the progress that it is told."""
    told = []
    while (done := widget.get_state()["_progress"]) is not None:
        told.append(done)
        receive(widget, "advance")
    assert not widget.error and told == sorted(set(told))
    return told


def first_view(widget):
    reasons = payload(widget)["views"]["reasons"]
    return [reasons[key] for key in ("headline", "layers", "links", "notes")]


def test_the_reasons_paint_first_and_the_debate_follows_unasked(fits):
    widget = shown()
    first = payload(widget)
    assert widget.view == "graph" and "graph" not in first["views"] and not fits
    drive(widget)
    rows, facts = (
        first["views"]["reasons"]["layers"][0],
        payload(widget)["views"]["graph"]["layers"][0],
    )
    assert [(n["id"], n["effect"]["amount"]) for n in rows] == [
        (n["id"], n["effect"]["amount"]) for n in facts
    ]
    assert (
        widget.view == "graph"
        and payload(widget)["story"][0]["spans"] == first["story"][0]["spans"]
    )


@pytest.mark.parametrize(("asked", "view"), [({}, "reasons"), ({"view": "graph"}, "graph")])
def test_a_poor_graph_gives_way_to_the_reasons_unless_it_was_asked_for(fits, asked, view):
    model, X = random_network(np.random.default_rng(0), [12, 40, 40, 6], "tanh")
    receive(widget := SparxWidget(model, X[0], X, clusters=1, **asked), "shown")
    assert widget.view == "graph"
    drive(widget)
    assert widget.view == view and not widget.explanation.faithfulness.useful
    assert "less than a useful sketch" in payload(widget)["views"]["reasons"]["notes"][-1]
    widget.set_state({"view": "graph", "row": 3})
    drive(widget)
    assert widget.view == "graph"


def test_a_large_networks_first_view_needs_no_graph_and_stays_as_it_is(fits, large):
    widget = shown()
    rows = payload(widget)["views"]["reasons"]["layers"][0]
    assert "Looking for rules" in payload(widget)["views"]["reasons"]["headings"][0]
    receive(widget, "advance")
    assert "Looking" not in payload(widget)["views"]["reasons"]["headings"][0]
    assert payload(widget)["views"]["reasons"]["layers"][0] == rows
    before, node = first_view(widget), payload(widget)["views"]["reasons"]["layers"][0][0]["id"]
    widget.set_state({"selected": node, "dialogue": [["why", "outcome"]], "panel": "what_if"})
    assert (
        sent(widget, "details")[node]["chart"]
        and sent(widget, "answers")
        and sent(widget, "editor")["fields"]
    )
    assert "image/png" in widget._still.output(drawn=True)[0]
    assert not drive(widget) and "graph" not in payload(widget)["views"] and not fits
    widget.set_state({"view": "graph"})
    assert len(drive(widget)) > 2
    widget.set_state({"view": "reasons", "selected": node})
    assert first_view(widget) == before and widget.selected == node
    assert (
        payload(widget)["views"]["graph"]["layers"]
        == payload(shown(view="graph", clusters=None))["views"]["graph"]["layers"]
    )


@pytest.mark.parametrize(
    "use",
    [
        lambda widget: widget.clusters,
        lambda widget: setattr(widget, "step", 4),
        lambda widget: setattr(widget, "view", "weights"),
        lambda widget: setattr(widget, "selected", "A"),
        lambda widget: setattr(widget, "dialogue", [["why", "A"]]),
        lambda widget: setattr(widget, "names", {"A": "petals"}),
        lambda widget: widget.save_html(io.BytesIO()),
    ],
)
def test_python_never_sees_the_graph_missing(fits, large, use):
    use(widget := shown())
    assert "graph" in payload(widget)["views"] and widget.get_state()["clusters"] >= 2
    assert sent(widget, "progress") is None and not widget.error


@pytest.mark.parametrize("waits", [True, False])
def test_no_graph_is_fitted_until_something_needs_it(fits, large, monkeypatch, waits):
    monkeypatch.setattr(jobs, "reader_waits", lambda: waits)
    model, X, y = iris()
    widget = SparxWidget(model, X[:1], X, labels=y)
    widget.row, widget.edits, widget.panel, widget.step = 70, {X.columns[0]: 5}, "changes", 1
    assert sent(widget, "editor")["changes"] and widget.plot().axes and repr(widget)
    widget.scope, widget.target = "global", "virginica"
    reasons = payload(widget)["views"]["reasons"]
    assert "evidence" in reasons["topics"]["outcome"]["questions"]
    assert "Looking" not in reasons["headings"][0] and not fits


def test_a_newer_row_replaces_an_older_one(fits):
    drive(widget := shown(clusters=3, view="graph"))
    for row in (20, 70, 120):
        widget.set_state({"row": row})
    drive(widget)
    assert fits == [(3,), (3,)]
    direct = shown(clusters=3, view="graph")
    direct.row = 120
    assert payload(widget) == payload(direct)


def test_a_size_keeps_the_last_picture_until_it_is_fitted_or_called_off(fits):
    widget = shown(clusters=3, view="graph")
    before = payload(widget)["views"]["graph"]["layers"]
    widget.set_state({"clusters": 5})
    assert (
        payload(widget)["views"]["graph"]["layers"] == before
        and sent(widget, "progress") is not None
    )
    receive(widget, "cancel")
    assert widget.get_state()["clusters"] == 3 and sent(widget, "progress") is None
    for size in (5, 3):
        widget.set_state({"clusters": size})
    assert sent(widget, "progress") is None
    for size in (6, 4):
        widget.set_state({"clusters": size})
    assert widget.explanation.network.widths == (4,)
    drive(widget)
    assert fits == [(3,), (4,)] and len(payload(widget)["views"]["graph"]["layers"][1]) == 4


def test_work_that_was_called_off_or_failed_can_go_on(fits, large, monkeypatch):
    drive(widget := shown())
    widget.set_state({"view": "graph"})
    receive(widget, "cancel")
    assert "graph" not in payload(widget)["views"] and sent(widget, "progress") is None
    assert widget.view == "reasons"
    with monkeypatch.context() as broken:
        broken.setattr(Sparsifier, "_fit", lambda *_: 1 / 0)
        widget.set_state({"view": "graph"})
        for _ in range(3):
            receive(widget, "advance")
    assert "ZeroDivision" in widget.error and payload(widget)["views"]["reasons"]
    widget.set_state({"row": 999})
    assert "from 0 to" in widget.error and widget.get_state()["row"] is None
    widget.set_state({"view": "graph"})
    drive(widget)
    assert "graph" in payload(widget)["views"]


def test_an_edited_text_is_answered_before_its_graph(fits):
    widget = SparxWidget(sentiment(), "very good", samples=100, clusters=2, panel="what_if")
    receive(widget, "shown")
    widget.set_state({"edits": {"text": "not good"}})
    assert sent(widget, "editor")["result"] and not fits
    widget.set_state({"view": "graph"})
    drive(widget)
    assert fits == [(2,)] and widget.edits == {"text": "not good"}


def slow_text(monkeypatch):
    monkeypatch.setattr(words, "_STAGE_WORK", 0)
    text = "the acting was very good but the plot was dull and not very good at all"
    widget = SparxWidget(sentiment(), text, samples=400)
    receive(widget, "shown")
    return widget, Explainer(sentiment()).explain(text, samples=400)


def test_a_slow_text_is_shaded_at_once_and_sharpens_to_its_final_reasons(fits, monkeypatch):
    widget, whole = slow_text(monkeypatch)
    early = str(TEMPLATES["note.early"])[:20]
    assert early in str(first_view(widget)) and payload(widget)["views"]["reasons"]["source"]
    assert len(drive(widget)) > 2 and early not in str(first_view(widget)) and not fits
    assert widget.explanation.reasons().equals(whole.reasons())


def test_cancel_keeps_the_early_shading_and_python_still_gets_the_final_reasons(fits, monkeypatch):
    widget, whole = slow_text(monkeypatch)
    before = first_view(widget)
    receive(widget, "cancel")
    assert not drive(widget) and first_view(widget) == before
    assert widget.explanation.reasons().equals(whole.reasons())


def test_a_result_is_the_same_whichever_part_is_asked_for_first(fits):
    model, X, _ = iris()
    eager, lazy = (Explainer(model, X).explain(X[:1], samples=300) for _ in range(2))
    assert lazy.with_options(row=80).reasons().size and not fits
    for options in ({"target": "virginica"}, {"row": 80}, {"scope": "global"}, {"clusters": 4}):
        eager.text()
        eager, lazy = eager.with_options(**options), lazy.with_options(**options)
    assert eager.text() == lazy.text() and eager.flows().equals(lazy.flows())


def test_the_first_state_is_whole(fits, monkeypatch):
    first = []
    monkeypatch.setattr(SparxWidget, "open", lambda self: first.append(self.get_state()))
    shown()
    assert (
        len(first) == 1 and len(first[0]["_payload"]) > 1000 and first[0]["_progress"] is not None
    )


def test_cancel_stops_the_pictures_of_a_photo(fits):
    widget = ImageWidget(cnn("pooled"), PHOTO, preprocess=preprocess)
    receive(widget, "shown")
    widget.set_state({"pictures": "icons"})
    receive(widget, "advance")
    assert 0 < sent(widget, "progress") < 1
    receive(widget, "cancel")
    assert sent(widget, "progress") is None and widget.pictures == "masks"
