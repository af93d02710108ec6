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

from benchmarks.timing import seconds
from sparx_widgets import SparxWidget
from sparx_widgets.datasets import load_compas

X, y = load_compas()
network = MLPClassifier([20], early_stopping=True, random_state=0)
model = make_pipeline(OneHotEncoder(sparse_output=False), network).fit(X, y)
encoded = model[0].transform(X)
lime = LimeTabularExplainer(encoded)
"""
CELL = "widget = SparxWidget(model, X.iloc[row], data=X, view='graph')\nwidget"
# The clock stops after the frame in which a new graph of the wanted size is first drawn.
TIMED = """async ([action, wanted]) => {
  const drawn = ".sparx:not([data-old]) [data-kind=argument]";
  const count = () => document.querySelectorAll(drawn).length;
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  if (action === "cell") {
    for (const old of document.querySelectorAll(".sparx")) old.dataset.old = "";
    window.jupyterapp.commands.execute("notebook:run-cell");
  } else {
    const slider = document.querySelector("[aria-label='Arguments per layer']");
    slider.value = wanted;
    for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name));
  }
  while (wanted ? count() !== wanted : !count()) await frame();
  await frame();
  return (performance.now() - start) / 1000;
}"""


def one_round(page: Any, row: int) -> dict[str, float]:
    """Explain a row, then move the slider to a size that is not fitted yet, and back."""
    ask_kernel(page, f"globals().update(row={row})")
    lime = f"seconds(lambda: lime.explain_instance(encoded[{row}], network.predict_proba))"
    times = {"LIME": ask_kernel(page, lime), "Cell": page.evaluate(TIMED, ["cell", 0])}
    wait_for_kernel(page)
    size, fitted = ask_kernel(
        page, "[widget.clusters, list(widget.explanation.presenter.sparsifier.graphs)]"
    )
    new = next(count for count in [*range(size + 1, 9), 1] if [count] not in fitted)
    times["Slider, new size"] = page.evaluate(TIMED, ["slider", new])
    times["Slider, fitted size"] = page.evaluate(TIMED, ["slider", size])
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
    print_table("From the action to the painted graph", rows)
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
