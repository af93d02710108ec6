"""The examples in the manual run."""

import re
from pathlib import Path

import pytest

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
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
