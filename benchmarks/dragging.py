"""How smoothly the screen follows a drag: of a debate's weight, and of a value in what-if.

python -m benchmarks.dragging
"""

import sys
import tempfile
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import problems
from benchmarks.report import print_table
from sparx_widgets import QAF, QAFWidget
from tests.browser.jupyter import command, jupyter_lab
from tests.browser.launch import chromium, watched_page

SHAPES = ((4, 3, 1), (8, 8, 8, 6), (12, 16, 2))
_MOVES = 300
_DRAG = """async ([element, x, moves]) => {
  const times = [];
  for (let move = 0; move < moves; move++) {
    times.push(await new Promise(requestAnimationFrame));
    const clientX = x + 10 + (move % 100);
    element.dispatchEvent(new PointerEvent("pointermove", { clientX, buttons: 1 }));
  }
  return times;
}"""

_NOTEBOOK = """
import sys, warnings
sys.path[:0] = {path!r}
from benchmarks import problems
from sparx_widgets import SparxWidget

with warnings.catch_warnings(action="ignore"):
    problem = problems.train({name!r}, (64, 32), 0, None)
SparxWidget(problem.model, problem.test[:1], problem.train[:3000], view="graph", panel="what_if")
"""
_SECONDS = 5
# The slider goes to and fro. An update is a frame in which its feature's label shows another value.
_SLIDE = """async ([slider, seconds]) => {
  const name = slider.dataset.key.replace("slider ", "");
  const label = () => [...document.querySelectorAll("[data-kind=feature] title")]
    .map((title) => title.textContent).find((text) => text.startsWith(`${name} =`));
  slider.dispatchEvent(new PointerEvent("pointerdown"));
  const [start, low, high] = [performance.now(), Number(slider.min), Number(slider.max)];
  let [updates, last] = [0, label()];
  for (let time = 0; time < seconds; time = (performance.now() - start) / 1000) {
    slider.value = low + (high - low) * Math.abs((time % 2) - 1);
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    if (label() !== last) [updates, last] = [updates + 1, label()];
  }
  return updates / seconds;
}"""
_FINEST = """(all) => all.map((each) => (each.max - each.min) / each.step)"""


def _debate(widths: tuple[int, ...]) -> QAF:
    """Return a debate in which each argument points to all those of the next layer."""
    layers = [[f"{'abcd'[depth]}{i}" for i in range(width)] for depth, width in enumerate(widths)]
    pairs = [pair for both in pairwise(layers) for pair in product(*both)]
    weights = np.random.default_rng(0).normal(size=len(pairs))
    return QAF.from_relations(dict(zip(pairs, weights, strict=True)))


def _frames(page: Any, path: Path) -> dict[str, float]:
    """Move the pointer once in each frame, and return the rate of the frames."""
    page.goto(path.as_uri())
    weight = page.locator('[data-key="a0 → b0"]')
    weight.hover()
    page.mouse.down()
    before = weight.text_content()
    times = page.evaluate(_DRAG, [weight.element_handle(), weight.bounding_box()["x"], _MOVES])
    page.mouse.up()
    assert weight.text_content() != before, "The drag changed nothing."
    gaps = np.diff(times)
    return {"frames a second": 1000 / gaps.mean(), "late frames": float((gaps > 25).mean())}


def weights(browser: Any, folder: Path) -> list[dict[str, Any]]:
    """Drag a weight on a saved page, for debates of three sizes."""
    rows, page = [], browser.new_page(viewport={"width": 1000, "height": 900})
    for qaf in map(_debate, SHAPES):
        QAFWidget(qaf, selected="b0").save_html(folder / "a.html")
        sizes = {"arguments": len(qaf.ids), "relations": len(qaf.relations)}
        rows.append(sizes | _frames(page, folder / "a.html"))
    return rows


def values(browser: Any, folder: Path) -> list[dict[str, Any]]:
    """Drag the number with the most steps in JupyterLab, on tables not used in development."""
    rows, path = [], [str(Path(__file__).parents[1]), *sys.path]
    with jupyter_lab(folder) as lab:
        for name in problems.UNSEEN:
            lab.write(f"{name}.ipynb", _NOTEBOOK.format(path=path, name=name))
            with watched_page(browser, 1200, 1200) as page:
                lab.open(page, f"{name}.ipynb")
                command(page, "notebook:run-all-cells")
                # The curve of sizes and the still are made once the widget is at rest.
                page.locator(".sparx[aria-busy=false] .sparx-curve circle").nth(7).wait_for()
                page.wait_for_timeout(2000)
                sliders = page.locator("[data-key^=slider]")
                slider = sliders.nth(int(np.argmax(sliders.evaluate_all(_FINEST))))
                rate = page.evaluate(_SLIDE, [slider.element_handle(), _SECONDS])
                page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
            rows.append({"Table": name, "Updates a second": rate})
    rates = [row["Updates a second"] for row in rows]
    return [*rows, *({"Table": f.__name__, "Updates a second": f(rates)} for f in (np.median, min))]


def main() -> None:
    """Print the tables."""
    print(problems.hardware())
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        print_table("Dragging a weight", weights(browser, Path(folder)))
        print_table("Dragging a value in what-if", values(browser, Path(folder)))


if __name__ == "__main__":
    main()
