"""The installed package, outside the checkout and with neither Node nor torch."""

import json
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser.bridge import show
from tests.test_docs import examples

ROOT = Path(__file__).parents[2]
MAIN_JOB = """
import ast, importlib.util, json, sys, sparx_widgets

assert "site-packages" in sparx_widgets.__file__ and not importlib.util.find_spec("torch")
*steps, last = ast.parse(sys.argv[1]).body
exec(ast.unparse(steps))
widget = eval(ast.unparse(last))
widget.save_html("page.html")
print(json.dumps(widget.get_state()))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder, with_pip=True)
    return folder / "bin" / "python"


def wheel(folder):
    """Return what to install, and the lessons that it must hold."""
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True
    )
    return next(folder.glob("*.whl")), {path.name for path in ROOT.glob("notebooks/*.ipynb")}


def git(_):
    listed = ["git", "ls-tree", "--name-only", "HEAD:notebooks"]
    names = subprocess.check_output(listed, cwd=ROOT, text=True).split()
    return f"git+{ROOT.as_uri()}", {name for name in names if name.endswith(".ipynb")}


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [wheel, git])
def test_the_readmes_example_draws(page, python, tmp_path, source):
    package, lessons = source(tmp_path)
    pip = [python, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "uninstall", "--yes", "sparx_widgets"], check=True, cwd=tmp_path)
    install = ["install", "--no-compile", "--constraint", ROOT / "constraints.txt", package]
    subprocess.run([*pip, *install], check=True, cwd=tmp_path)

    subprocess.run([python.with_name("sparx-course"), "mine"], check=True, cwd=tmp_path)
    assert {path.name for path in tmp_path.glob("mine/*.ipynb")} == lessons

    job = [python, "-I", "-c", MAIN_JOB, examples(ROOT / "README.md")[0]]
    output = subprocess.check_output(job, cwd=tmp_path, env={"PATH": ""})
    stand_in = SimpleNamespace(
        get_state=lambda: json.loads(output), _handle_custom_msg=lambda *_: None
    )
    expect(show(page, stand_in)).to_contain_text("sex = male and married = yes")
    page.goto((tmp_path / "page.html").as_uri())
    page.get_by_text("Graph", exact=True).click()
    expect(page.locator("[data-kind=argument]").first).to_be_visible()
