"""Programs and files from a release keep working. Anything may be added."""

import json
import re
import warnings
from pathlib import Path

import pytest

import sparx_widgets as sx
from sparx_widgets.storage.migration import content_of_version_4
from tests import interface
from tests.builders import iris
from tests.samples import SAMPLES

RELEASED = json.loads((SAMPLES / "interface.json").read_text())
FILES = sorted(path for path in SAMPLES.glob("format-*.json") if "expected" not in path.name)
KINDS = json.loads((SAMPLES / "format-2-kinds.expected.json").read_text("utf-8"))
LATEST = json.loads((SAMPLES / "format-3-kinds.expected.json").read_text("utf-8"))
TRAITS = {
    "SparxWidget": {
        **{"clusters": 3, "target": "virginica", "scope": "local", "row": 4, "links": 0.5},
        **{"edits": {"petal width (cm)": 1.5}, "names": {"A": "size"}, "panel": "changes"},
        "locked": ["petal width (cm)"],
    },
    "RelevanceWidget": {"rule": "paper", "grouping": "clusters", "clusters": 2, "links": 1},
}


@pytest.fixture(scope="module")
def today():
    return interface.describe()


def assert_takes_the_same_calls(now, then):
    # An argument that was required may have gained a default.
    defaults = {name: own for name, _, own in now}
    then = [[name, kind, defaults.get(name) if own is None else own] for name, kind, own in then]
    positional = [p for p in then if p[1] == "POSITIONAL_OR_KEYWORD"]
    assert now[: len(positional)] == positional
    assert [p for p in then if p not in now] == []
    assert [p for p in now if p not in then and p[2] is None and "VAR" not in p[1]] == []


@pytest.mark.parametrize("part", ["names", "show"])
def test_no_name_is_gone(today, part):
    assert set(RELEASED[part]) <= set(today[part])


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_functions_and_widgets_take_the_same_calls(today, name):
    assert_takes_the_same_calls(today["signatures"][name], RELEASED["signatures"][name])


@pytest.mark.parametrize("name", RELEASED["members"])
def test_methods_attributes_and_traits_stay(today, name):
    then, now = RELEASED["members"][name], today["members"][name]
    assert then.keys() <= now.keys()
    for member, parameters in then.items():
        assert_takes_the_same_calls(now[member] or [], parameters or [])


@pytest.mark.parametrize("name", RELEASED["fields"])
def test_tables_keep_their_columns_and_answers_their_keys(today, name):
    assert set(RELEASED["fields"][name]) <= set(today["fields"][name])


def test_templates_keep_their_placeholders_and_the_changelog_lists_those_that_went():
    templates = {
        key: " ".join(f"{{{name}}}" for name in names)
        for key, names in RELEASED["templates"].items()
    }
    model, X, _ = iris()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UserWarning)
        widget = sx.SparxWidget(model, X[:1], clusters=2, samples=100, templates=templates)
    for key in widget.templates:
        assert set(re.findall(r"{(\w+)}", sx.TEMPLATES[key])) == set(RELEASED["templates"][key])
    gone = templates.keys() - widget.templates.keys()
    assert sum("There is no template" in str(each.message) for each in warned) == len(gone)
    assert "model" not in widget.explanation.story[0].text
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text("utf-8")
    assert [key for key in sorted(gone) if f"`{key}`" not in changelog] == []


def test_copied_lessons_keep_their_checks(today):
    assert RELEASED["checks"].items() <= today["checks"].items()


@pytest.mark.parametrize("name", TRAITS)
def test_traits_can_be_given_and_set(name):
    model, X, _ = iris()
    traits = TRAITS[name] | {"view": "clouds", "show": ("story",), "dialogue": [["why", "A"]]}
    given, later = getattr(sx, name)(model, X[:1], X, **traits), getattr(sx, name)(model, X[:1], X)
    for trait, value in traits.items():
        setattr(later, trait, value)
    for widget in (given, later):
        assert {trait: getattr(widget, trait) for trait in traits} == traits and not widget.error


def holds(now, then):
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def as_in_version_4(content):
    """Spell the content of any version as the newest does, less what only restated other fields."""
    content = content_of_version_4(content)
    for key in ("say", "model"):
        content.pop(key, None)
    for flows in (content.get("reasons") or {}).get("rules", {}).values():
        flows["rules"].pop("alone", None)
    for finding in content.get("findings", []):
        if finding["key"] in ("forecast", "outlier", "outliers"):
            finding |= {"key": "saved", "values": {}}
    return content


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_saved_file_opens_whole(path, tmp_path):
    loaded = sx.load(path)
    loaded.save(again := tmp_path / "again.json")
    then, now = (json.loads(each.read_text())["content"] for each in (path, again))
    then = as_in_version_4(then)
    assert holds(now, then) and sx.load(again).text() == loaded.text()
    loaded.save_html(tmp_path / "page.html")
    assert then["outputs"]["names"][0] in (tmp_path / "page.html").read_text("utf-8")
    assert loaded._display_().explanation.text() == loaded.text()


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_version_2_gives_what_it_gave(kind):
    loaded, then = sx.load(SAMPLES / f"format-2-{kind}.json"), KINDS[kind]
    assert (loaded.target, loaded.warnings) == (then["target"], then["warnings"])
    for name in ("model_output", "graph_output", "typical"):
        assert getattr(loaded, name) == pytest.approx(then[name])
    assert loaded.reasons()["effect"].to_dict() == pytest.approx(then["effects"])
    assert loaded.silence("A")["model"] == pytest.approx(then["silence"])


@pytest.mark.parametrize("kind", LATEST)
def test_a_file_of_version_3_gives_what_it_gave(kind):
    loaded, then = sx.load(SAMPLES / f"format-3-{kind}.json"), LATEST[kind]
    assert (loaded.target, loaded.method) == (then["target"], then["method"])
    assert len(loaded.warnings) == then["warnings"]
    assert loaded.model_output == pytest.approx(then["model_output"])
    assert loaded.typical == pytest.approx(then["typical"])
    assert loaded.reasons()["effect"].to_dict() == pytest.approx(then["effects"])
    assert list(loaded.rules().index) == then["rules"]
    if loaded.method != "none":
        assert loaded.graph_output == pytest.approx(then["graph_output"])
