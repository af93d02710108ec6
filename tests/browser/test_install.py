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

ROOT = Path(__file__).parents[2]
MAIN_JOB = """
import importlib.util, json, sparx_widgets
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sparx_widgets.datasets import load_compas

assert "site-packages" in sparx_widgets.__file__ and not importlib.util.find_spec("torch")
X, y = load_compas()
model = make_pipeline(OneHotEncoder(), MLPClassifier([20], max_iter=20, random_state=0)).fit(X, y)
print(json.dumps(sparx_widgets.SparxWidget(model, X.iloc[0], clusters=3, links=1).get_state()))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder, with_pip=True)
    return folder / "bin" / "python"


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True
    )
    return next(folder.glob("*.whl"))


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_installed_package_draws(page, python, tmp_path, source):
    pip = [python, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "uninstall", "--yes", "sparx_widgets"], check=True, cwd=tmp_path)
    subprocess.run([*pip, "install", "--no-compile", source(tmp_path)], check=True, cwd=tmp_path)
    output = subprocess.check_output([python, "-I", "-c", MAIN_JOB], cwd=tmp_path, env={"PATH": ""})
    subprocess.run([python.with_name("sparx-course"), "mine"], check=True, cwd=tmp_path)
    assert len(list((tmp_path / "mine").glob("0*.ipynb"))) == 7
    stand_in = SimpleNamespace(
        get_state=lambda: json.loads(output), _handle_custom_msg=lambda *_: None
    )
    expect(show(page, stand_in).locator("[data-kind=argument]")).to_have_count(3)
