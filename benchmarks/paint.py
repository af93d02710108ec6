"""Time the COMPAS widget in real JupyterLab and Chromium: python -m benchmarks.paint."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.problems import hardware
from benchmarks.report import print_table
from tests.browser.jupyter import ask_kernel, command, jupyter_lab, wait_for_kernel
from tests.browser.launch import chromium, watched_page

ROUNDS = 9
SETUP = """
from lime.lime_tabular import LimeTabularExplainer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.shapley import Coded
from benchmarks.timing import seconds
from sparx_widgets import Explainer, SparxWidget
from sparx_widgets.datasets import load_compas

X, y = load_compas()
network = MLPClassifier([20], early_stopping=True, random_state=0)
model = make_pipeline(OneHotEncoder(sparse_output=False), network).fit(X, y)
coded = Coded(X)
codes, predict = coded.codes(X), coded.predictor(model, 1)
lime = LimeTabularExplainer(codes, "regression", categorical_features=range(X.shape[1]))
explainer = Explainer(model, X)
"""
CELL = "widget = SparxWidget(explainer, X.iloc[row], panel='what_if')\nwidget"
# Each clock stops after the frame in which the reasons are first there, or the debate.
TIMED = """async (action) => {
  const frame = () => new Promise(requestAnimationFrame);
  const find = (part) => document.querySelector(`.sparx:not([data-old]) ${part}`);
  const start = performance.now();
  const until = async (done) => {
    while (!done()) await frame();
    await frame();
    return (performance.now() - start) / 1000;
  };
  if (action === "cell") {
    for (const old of document.querySelectorAll(".sparx")) old.dataset.old = "";
    window.jupyterapp.commands.execute("notebook:run-cell");
  } else {
    find("[aria-label='Next row']").click();
  }
  const told = () => action === "cell" || find(".sparx-footer")?.textContent.includes("is row");
  const answer = await until(() => find("[data-kind=feature]") && told());
  return [answer, await until(() => find("[data-kind=argument]"))];
}"""


def one_round(page: Any, row: int) -> dict[str, float]:
    """Explain a row, and then go on to another."""
    ask_kernel(page, f"globals().update(row={row})")
    times = {
        "LIME": ask_kernel(page, f"seconds(lambda: lime.explain_instance(codes[{row}], predict))")
    }
    for action in ("cell", "row"):
        first, second = page.evaluate(TIMED, action)
        times |= {f"A new {action}: the answer": first, f"A new {action}: the graph": second}
        # The still is drawn once the screen has been at rest.
        page.wait_for_timeout(1000)
        wait_for_kernel(page)
    return times


def main() -> None:
    """Print medians over the first rows of the data, after one to warm up."""
    with (
        tempfile.TemporaryDirectory() as home,
        jupyter_lab(Path(home)) as lab,
        chromium() as browser,
        watched_page(browser, 1200, 1000) as page,
    ):
        root = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})"
        lab.write("paint.ipynb", root + SETUP, CELL)
        lab.open(page, "paint.ipynb")
        command(page, "notebook:run-cell-and-select-next")
        first, *rounds = [one_round(page, row) for row in tqdm(range(ROUNDS + 1))]
    lime = np.median([each["LIME"] for each in rounds])
    rows = [
        {
            "": name,
            "Median": f"{np.median(times) * 1000:.0f} ms",
            "÷ LIME": f"{np.median(times) / lime:.1f}×",
        }
        | {"Slowest": f"{max(times) * 1000:.0f} ms", "First use": f"{first[name] * 1000:.0f} ms"}
        for name in first
        for times in [[each[name] for each in rounds]]
    ]
    print_table("From the action to the painted frame", rows)
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
