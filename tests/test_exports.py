"""Files, tables and figures."""

import json
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from numpy.testing import assert_allclose
from sklearn.preprocessing import OneHotEncoder

from sparx_widgets import FileError, SparxError, SparxWidget, explain, load
from sparx_widgets.figures.clouds import lay_out
from sparx_widgets.narration.clouds import word_cloud
from sparx_widgets.qaf.nodes import Term
from sparx_widgets.storage import archive
from tests.builders import COMPAS_CLASSES, compas, diabetes, iris, random_network
from tests.inputs.people import QUICK, people, trained
from tests.samples import SAMPLES
from tests.screen import payload

HOSTILE = ["</script><img src=x onerror=alert(1)>", r"$\frac{$ & $x^2$", "Ünḯcödé Ωμέγα"]


@pytest.fixture(scope="module")
def case():
    model, X, y = compas()
    options = {"labels": y, "clusters": 3, "samples": 1000, "class_names": COMPAS_CLASSES}
    return explain(model, X.iloc[3], X, **options).rename({"A": "youth"})


def others():
    model, X, y = iris(8, 8)
    yield explain(model, data=X, labels=y, clusters=3, method="paper")
    model, X, y = diabetes()
    yield explain(model, X.iloc[0], X, labels=y, **QUICK).with_options(
        row=4, edits={"age": 30}, templates={"sides.title": "Pro et contra"}
    )
    model, X = trained()
    yield explain(model, {**X.iloc[0], "age": None}, **QUICK)


def test_a_saved_explanation_comes_back_whole(case, tmp_path):
    for explanation in (case, *others()):
        explanation.save(tmp_path / "saved.json")
        loaded = load(tmp_path / "saved.json")
        assert loaded.story == explanation.story and loaded.faithfulness == explanation.faithfulness
        assert loaded.qaf.supports == explanation.qaf.supports
        assert all(map(np.array_equal, loaded.original.weights, explanation.original.weights))
        assert loaded.members(loaded.ids[0][0]) == explanation.members(loaded.ids[0][0])
        assert (
            payload(SparxWidget(loaded))["views"]["graph"]["layers"]
            == payload(SparxWidget(explanation))["views"]["graph"]["layers"]
        )


def test_a_loaded_explanation_changes_class_but_needs_the_model_to_refit(case, tmp_path):
    case.save(tmp_path / "saved.json")
    widget = SparxWidget(load(tmp_path / "saved.json"))
    widget.target = 0
    assert widget.explanation.silence("A") == case.with_options(target=0).silence("A")
    widget.clusters = 2
    assert "loaded from a file" in widget.error and widget.clusters == 3


@pytest.mark.parametrize("version", range(1, archive.VERSION + 1))
def test_the_sample_of_each_format_version_opens(version):
    loaded = load(SAMPLES / f"format-{version}.json")
    expected = json.loads((SAMPLES / f"format-{version}.expected.json").read_text())
    assert_allclose(loaded.model_output, expected["model_output"])
    assert_allclose(loaded.graph_output, expected["graph_output"])
    assert loaded.evidence()["cases"] == expected["cases"]
    assert "“youth”" in loaded.text() and "Pro et contra" in [s.title for s in loaded.story]
    if version > 1:
        assert_allclose(loaded.reasons()["effect"], expected["effects"])
        assert_allclose(loaded.flows(), expected["flows"])
        overall = load(SAMPLES / f"format-{version}-global.json")
        assert overall.reasons()["trend"].tolist() == expected["trends"]
    for kind in ("relevance", "image"):
        other = load(SAMPLES / f"format-{version}-{kind}.json")
        assert_allclose(other.to_frame()["contribution"], expected[kind])


def resealed(text, change):
    document = json.loads(text)
    change(document["content"])
    return json.dumps(document | {"sha256": archive.digest(document["content"])})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not a saved explanation"),
        (lambda text: text.replace('"target":1', '"target":0'), "checksum"),
        (
            lambda text: text.replace(f'"version":{archive.VERSION}', '"version":99'),
            "version 99.*Upgrade",
        ),
        (lambda text: resealed(text, lambda c: c.pop("naming")), "missing.*naming"),
        (
            lambda text: resealed(text, lambda c: c["graph"]["network"]["weights"][0].pop()),
            "its fields do not fit",
        ),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(case, tmp_path, damage, message):
    path = tmp_path / "saved.json"
    case.save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(FileError, match=message):
        load(path)


def test_a_file_that_an_editor_laid_out_again_still_opens(case, tmp_path):
    path = tmp_path / "saved.json"
    case.save(path)
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load(path).text() == case.text()


@pytest.mark.parametrize(
    ("method", "name"), [("save", "a.json"), ("save_html", "a.html"), ("plot", "a.svg")]
)
def test_a_failed_write_leaves_the_old_file(case, tmp_path, monkeypatch, method, name):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(FileError, match="No space left"):
        getattr(case, method)(tmp_path / name)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_missing_files_and_folders(case, tmp_path):
    with pytest.raises(FileError, match="Cannot read"):
        load(tmp_path / "none.json")
    with pytest.raises(FileError, match="Cannot write"):
        case.save(tmp_path / "none" / "a.json")


def test_no_rows_of_data_reach_a_file_or_the_notebook(tmp_path):
    X, y = people()
    model, X = trained(OneHotEncoder(), X=X[["id", "city"]], y=y)
    for x in (X.iloc[0], None):
        explanation = explain(model, x, X, labels=y, **QUICK)
        explanation.save(tmp_path / "a.json")
        explanation.save_html(tmp_path / "a.html")
        state = str(SparxWidget(explanation, panel="what_if").get_state())
        everything = state + "".join(file.read_text() for file in tmp_path.iterdir())
        assert not any(name in everything for name in X["id"][1:])
        assert load(tmp_path / "a.json").text() == explanation.text()


def test_the_page_is_small(case, tmp_path):
    case.with_options(clusters=8).save_html(tmp_path / "a.html")
    assert (tmp_path / "a.html").stat().st_size < 300_000


def test_frames_hold_the_whole_graph(case):
    links, arguments = case.to_frame(), case.to_frame("arguments")
    assert len(links) == 10 * 3 + 3 and arguments.loc["A", "name"] == "youth"
    sums = links[links["layer"] == 1].groupby("target")["contribution"].sum()
    pd.testing.assert_series_equal(
        (sums + arguments["base"]).dropna().clip(0),
        arguments["strength"][sums.index],
        check_names=False,
    )
    with pytest.raises(SparxError, match="'links'"):
        case.to_frame("edges")


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_plot_formats(case, tmp_path, suffix, start):
    case.plot(tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_no_text_of_a_plot_overlaps_or_is_cut(case):
    model, X = random_network(np.random.default_rng(0), [2, 4, 2])
    wordy = {"trust.baseline": "a guess that ignores the case, " * 4 + "gets {baseline}"}
    narrow = explain(model, data=X, clusters=4, method="paper").with_options(templates=wordy)
    for explanation in (case, case.with_options(clusters=16), narrow, *others()):
        figure = explanation.plot()
        figure.draw_without_rendering()
        boxes = [
            text.get_window_extent() for text in figure.axes[0].texts if text.get_text().strip()
        ]
        assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
        assert all(box.padded(-1).count_overlaps(boxes) == 1 for box in boxes)


def test_names_stay_text_in_figures(tmp_path):
    model, X = random_network(np.random.default_rng(0), [3, 6, 3])
    explanation = explain(model, X[0], X, feature_names=HOSTILE, class_names=HOSTILE, **QUICK)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        explanation.plot(tmp_path / "a.svg")
    explanation.plot_wordcloud(tmp_path / "b.png")
    tree = ElementTree.parse(tmp_path / "a.svg")
    assert not any(element.tag.endswith(("img", "script")) for element in tree.iter())
    assert all(name[:15] in "".join(tree.getroot().itertext()) for name in HOSTILE)


@pytest.mark.parametrize("values", [[1, -0.99, 0.98], [-1, -0.5, -0.1], [1] * 8])
def test_the_wordcloud_package_keeps_every_phrase_at_its_size(case, values):
    terms = [
        Term("", v, None, f"{'a very long name ' * 3}{i}{' again' * 9}")
        for i, v in enumerate(values)
    ]
    laid = lay_out(word_cloud(case.presenter.narrative.graph.drawn, terms, 8)).layout_
    sizes = np.array([size for _, size, *_ in laid])
    assert [word[0] for (word, _), *_ in laid] == ["+" if v > 0 else "−" for v in values]
    assert_allclose(sizes / sizes[0], 0.35 + 0.65 * np.abs(values), atol=0.07)


def test_clouds_of_a_network_that_says_nothing():
    model, X = random_network(np.random.default_rng(0), [3, 4, 1])
    model.coefs_[0][:] = 0
    figure = explain(model, X[0], X, **QUICK).plot_wordcloud()
    assert [axes.get_xlabel() for axes in figure.axes] == ["nothing stands out"] * 3


@pytest.mark.parametrize(
    ("method", "package"), [("plot_wordcloud", "wordcloud"), ("to_cytoscape", "ipycytoscape")]
)
def test_a_missing_extra_gives_the_install_line(case, monkeypatch, method, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=f"pip install {package}"):
        getattr(case, method)()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_control_characters_leave_the_svg_valid(tmp_path):
    model, X = random_network(np.random.default_rng(0), [2, 3, 1])
    explanation = explain(model, X[0], X, feature_names=["a\x00\x0b", "b\x1b"], **QUICK)
    explanation.plot(tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_a_cloud_says_which_letters_its_font_lacks():
    model, X = random_network(np.random.default_rng(0), [2, 3, 1])
    explanation = explain(model, X[0], X, feature_names=["年齢", "所得"], **QUICK)
    with pytest.warns(UserWarning, match="lacks.*font=.*Noto Sans CJK"):
        explanation.plot_wordcloud(about="outcome", font=font_manager.findfont("DejaVu Sans"))
