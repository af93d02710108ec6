"""How many frames a second a debate holds in Chromium while one of its weights is dragged."""

import tempfile
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import problems
from benchmarks.report import print_table
from sparx_widgets import QAF, QAFWidget
from tests.browser.launch import chromium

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


def main() -> None:
    """Print the table."""
    rows = []
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page, path = (
            browser.new_page(viewport={"width": 1000, "height": 900}),
            Path(folder, "a.html"),
        )
        for qaf in map(_debate, SHAPES):
            QAFWidget(qaf, selected="b0").save_html(path)
            sizes = {"arguments": len(qaf.ids), "relations": len(qaf.relations)}
            rows.append(sizes | _frames(page, path))
    print(problems.hardware())
    print_table("Dragging a weight", rows)


if __name__ == "__main__":
    main()
