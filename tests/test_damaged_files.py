"""A damaged file is refused with the field at fault, and a harmful one even if it is sealed."""

import copy
import io
import json

import pytest

from sparx_widgets import FileError, SparxWidget, load
from sparx_widgets.storage import archive
from tests.samples import SAMPLES

GONE = object()
BY_KEY = ("activities", "carriers", "names", "templates", "evidence", "columns", "components")
BY_KEY += ("groups", "held", "responses", "other_evidence", "other_evidence[]", "rules")


def sample(name):
    return json.loads((SAMPLES / f"format-{name}.json").read_text())


def paths(part, path=()):
    """Yield the way to each field, through the first entry of each list and mapping."""
    if isinstance(part, dict | list):
        keys = list(part) if isinstance(part, dict) else range(len(part))
        several = isinstance(part, dict) and not (path and path[-1] in BY_KEY)
        for key in keys if several else keys[:1]:
            yield (*path, key)
            yield from paths(part[key], (*path, key))


def damaged(document, path, damage, *, sealed=False):
    *way, last = path
    content = parent = copy.copy(document["content"])
    for key in way:
        parent[key] = copy.copy(parent[key])
        parent = parent[key]
    if damage is GONE:
        del parent[last]
    else:
        parent[last] = damage
    seal = {"sha256": archive.digest(content)} if sealed else {}
    return io.StringIO(json.dumps(document | {"content": content} | seal))


@pytest.mark.parametrize("name", ["1", "2-global", "2-traced", "2-image", "3-forest"])
def test_any_damage_to_an_earlier_version_is_refused(name):
    document = sample(name)
    for path in paths(document["content"]):
        for damage in (GONE, {"x": []}, "other text"):
            with pytest.raises(FileError, match="is damaged"):
                load(damaged(document, path, damage))


@pytest.mark.parametrize("name", ["4-rules", "4-relevance", "4-image"])
def test_a_field_of_the_wrong_type_is_named(name):
    document = sample(name)
    for path in paths(document["content"]):
        if isinstance(path[-1], str) and not {*path[-3:]} & {*BY_KEY, "values"}:
            with pytest.raises(FileError, match=path[-1]):
                load(damaged(document, path, {"x": []}))


@pytest.mark.parametrize(
    ("name", "path", "damage"),
    [
        ("4-image", ["photo"], "https://example.com/photo.jpg"),
        ("4-image", ["grouped", "groups", 0, "icon"], 'data:image/jpeg;base64,"><script>'),
        ("4", ["graph", "clusters", 0, 0], 10**9),
        ("4", ["reasons", "groups", "0", "groups", 0], 10**9),
        ("4", ["schema", "shape"], [10**12]),
        ("4-relevance", ["clusters", 0, 0], 10**9),
        ("2-traced", ["graph", "original", "sizes", 1], 10**12),
    ],
)
def test_a_sealed_file_can_fetch_nothing_and_cannot_ask_for_any_memory(name, path, damage):
    with pytest.raises(FileError, match="is damaged: "):
        load(damaged(sample(name), path, damage, sealed=True))


def test_an_edit_that_is_sealed_again_opens_or_is_refused():
    document, refused = sample("2"), 0
    for key in document["content"]:
        try:
            explanation = load(damaged(document, [key], None, sealed=True))
        except FileError:
            refused += 1
        else:
            assert SparxWidget(explanation).explanation.text()
    assert 0 < refused < len(document["content"])


def keys_in(part, within=""):
    """Yield each field with the one that holds it. The keys of a mapping are no fields."""
    if isinstance(part, dict):
        for key, each in part.items():
            by_key = within in (*BY_KEY, "values", "silenced")
            yield from [] if by_key else [(within, key)]
            yield from keys_in(each, f"{within}[]" if by_key else key)
    elif isinstance(part, list) and part:
        yield from keys_in(part[0], f"{within}[]")


@pytest.mark.parametrize(
    "name", ["", "-global", "-relevance", "-image", "-heads", "-effects", "-rules", "-detector"]
)
def test_the_fields_are_those_of_this_versions_samples(name):
    sample = SAMPLES / f"format-{archive.VERSION}{name}.json"
    load(sample).save(file := io.BytesIO())
    then, now = (json.loads(text)["content"] for text in (sample.read_text(), file.getvalue()))
    assert set(keys_in(now)) == set(keys_in(then))
