"""Whatever field of a file is missing or of the wrong type, the error names it."""

import copy
import io
import json

import pytest

from sparx_widgets import FileError, SparxWidget, load
from sparx_widgets.storage import archive
from tests.samples import SAMPLES

GONE = object()
BY_KEY = (
    "activities",
    "carriers",
    "names",
    "overrides",
    "evidence",
    "columns",
    "components",
    "groups",
)
BY_KEY += ("held", "responses", "other_evidence", "other_evidence[]", "rules")


def paths(part, path=()):
    # The evidence for other classes has the fields of that for the target.
    if isinstance(part, dict | list) and path != ("other_evidence",):
        for key in list(part) if isinstance(part, dict) else range(min(len(part), 1)):
            if not (
                path and path[-1] in BY_KEY and isinstance(part, dict) and key != next(iter(part))
            ):
                yield (*path, key)
                yield from paths(part[key], (*path, key))


@pytest.mark.parametrize("name", ["1", "2", "2-global", "2-relevance", "2-image", "3-rules"])
def test_a_damaged_field_is_named(name):
    document = json.loads((SAMPLES / f"format-{name}.json").read_text())
    refused = 0
    for *way, last in paths(document["content"]):
        for damage in (GONE, {"x": []}, "text"):
            content = parent = copy.copy(document["content"])
            for key in way:
                parent[key] = copy.copy(parent[key])
                parent = parent[key]
            if damage is GONE:
                del parent[last]
            else:
                parent[last] = damage
            file = io.StringIO(json.dumps(document | {"content": content}))
            with pytest.raises(FileError, match="the field ") as error:
                load(file)
            # The keys of a mapping are no fields.
            steps = zip((None, *way), (*way, last), strict=True)
            field = [
                key for up, key in steps if isinstance(key, str) and up not in (*BY_KEY, "values")
            ][-1]
            refused += "sha256" not in str(error.value)
            if isinstance(damage, dict) and last not in BY_KEY:
                assert field in str(error.value), (way, last)
    assert refused > 40


def test_an_edit_that_is_sealed_again_opens_or_is_refused():
    document = json.loads((SAMPLES / "format-2.json").read_text())
    for key in document["content"]:
        content = document["content"] | {key: None}
        text = json.dumps(document | {"content": content, "sha256": archive._digest(content)})
        try:
            assert SparxWidget(load(io.StringIO(text)))._payload["story"]
        except FileError as error:
            assert "the field content." in str(error)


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
    "name", ["", "-global", "-relevance", "-image", "-heads", "-rules", "-detector"]
)
def test_the_fields_are_those_of_this_versions_samples(name):
    sample = SAMPLES / f"format-{archive.VERSION}{name}.json"
    load(sample).save(file := io.BytesIO())
    then, now = (json.loads(text)["content"] for text in (sample.read_text(), file.getvalue()))
    assert set(keys_in(now)) == set(keys_in(then))
