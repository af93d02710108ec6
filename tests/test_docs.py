"""The examples in the manual run."""

import inspect
import re
from pathlib import Path

import pytest

import sparx_widgets

ROOT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def readme():
    names = {}
    exec("\n".join(examples(ROOT / "README.md")), names)
    return names


@pytest.mark.parametrize(
    "page", [p for p in sorted(ROOT.glob("docs/*.md")) if examples(p)], ids=lambda p: p.name
)
def test_examples_run_after_the_readmes(readme, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = dict(readme)
    exec("\n".join(examples(page)), names)
    assert names.keys() > readme.keys()


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/gallery/*.md")]:
        for target, part in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if part:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
                assert part in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_api_page_names_everything_public():
    results = [getattr(sparx_widgets, f"{kind}Explanation") for kind in ("", "Relevance", "Image")]
    members = {name for result in results for name in dir(result) if not name.startswith("_")}
    members -= {"pending", "presenter"}  # These are for the widgets, and not for users.
    options = inspect.signature(sparx_widgets.explain).parameters
    named = re.findall(r"[`(] ?(\w+)|, (\w+)=", (ROOT / "docs/api.md").read_text("utf-8"))
    assert {*sparx_widgets.__all__, *members, *options} <= {a or b for a, b in named}
