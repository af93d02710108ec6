"""Programs and files from a release keep working. Anything may be added."""

import json
import subprocess
import sys

import pytest

import sparx_widgets as sx
from tests import interface
from tests.builders import iris
from tests.samples import SAMPLES

RELEASED = json.loads((SAMPLES / "interface-0.1.0.json").read_text())
TRAITS = {
    "SparxWidget": {
        **{"clusters": 3, "target": "virginica", "scope": "local", "row": 4, "links": 0.5},
        **{"edits": {"petal width (cm)": 1.5}, "names": {"A": "size"}, "panel": "changes"},
        "locked": ["petal width (cm)"],
    },
    "RelevanceWidget": {"rule": "epsilon", "grouping": "clusters", "clusters": 2, "links": 1},
}


@pytest.fixture(scope="module")
def today():
    return interface.describe()


def assert_takes_the_same_calls(now, then):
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


def test_templates_keep_their_keys_and_placeholders():
    templates = {
        key: " ".join(f"{{{name}}}" for name in names)
        for key, names in RELEASED["templates"].items()
    }
    model, X, _ = iris()
    widget = sx.SparxWidget(model, X[:1], clusters=2, samples=100, templates=templates)
    assert widget.templates == templates and "model" not in widget.explanation.story[0].text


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


def test_names_import_from_the_modules_that_they_had():
    modules = RELEASED["modules"] | {"TEMPLATES": "sparx_widgets.present.words.templates"}
    lines = [f"from {m} import {n}; import {m}; assert {m}.{n} is {n}" for n, m in modules.items()]
    lines += [f"assert sparx_widgets.{name} is {name}" for name in RELEASED["names"]]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


def holds(now, then):
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("kind", ["", "-global", "-edited", "-relevance", "-image"])
def test_a_file_of_version_1_opens_whole(kind, tmp_path):
    paths = SAMPLES / f"format-1{kind}.json", tmp_path / "again.json"
    loaded = sx.load(paths[0])
    loaded.save(paths[1])
    then, now = (json.loads(path.read_text())["content"] for path in paths)
    assert holds(now, then) and sx.load(paths[1]).text() == loaded.text()
    loaded.save_html(tmp_path / "page.html")
    assert then["outputs"]["names"][0] in (tmp_path / "page.html").read_text("utf-8")
