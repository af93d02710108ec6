"""Run lessons on the site that ./dev lite has built, in Chromium: python -m scripts.try_lite 01 02

The site must carry its own Pyodide, since the browser gets no network.
"""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from time import perf_counter
from typing import Any

import nbformat
from playwright.sync_api import expect

from tests.browser.launch import chromium, watched_page

SITE = Path(__file__).parents[1] / "build" / "lite"
_PATIENCE = 300_000


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        """Log no requests."""


def run_lesson(page: Any, address: str, path: Path) -> None:
    """Run all cells, and expect no error and a live widget for each picture that was stored.

    The first widget that offers a question is asked it.
    """
    cells = [each for each in nbformat.read(path, 4).cells if each.cell_type == "code"]
    outputs = (output for cell in cells for output in cell.outputs)
    pictures = sum("width" in each.get("metadata", {}).get("image/png", {}) for each in outputs)
    page.goto(f"{address}/lab/index.html?path={path.name}")
    page.get_by_text("Python (Pyodide) | Idle").wait_for(timeout=_PATIENCE)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    prompts, errors = page.locator(".jp-InputPrompt"), page.locator("[data-mime-type$=stderr]")
    expect(prompts.filter(has_text="*").first).to_be_attached()
    expect(prompts.filter(has_text="*")).to_have_count(0, timeout=_PATIENCE)
    told = [text for text in errors.all_inner_texts() if "building the font cache" not in text]
    assert not told, told
    expect(page.locator(".sparx .sparx-canvas")).to_have_count(pictures, timeout=60_000)
    expect(page.locator(".sparx[aria-busy=true]")).to_have_count(0, timeout=60_000)
    for widget in page.locator(".sparx:has(button:text-is('Why?'))").all()[:1]:
        widget.get_by_role("button", name="Why?", exact=True).click()
        expect(widget.locator(".sparx-told")).to_have_attribute("data-question", "why")
        expect(widget).to_have_attribute("aria-busy", "false")


def main() -> None:
    """Serve the site on this machine, and run the lessons whose numbers are given."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=SITE))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with chromium() as browser:
        for number in sys.argv[1:]:
            (path,) = SITE.glob(f"files/{number}_*.ipynb")
            # JupyterLab draws only the cells that are in view, so the window is very tall.
            with watched_page(browser, 1300, 20_000) as page:
                start = perf_counter()
                run_lesson(page, f"http://127.0.0.1:{server.server_port}", path)
                print(
                    f"{path.name}: {perf_counter() - start:.0f} s, blocked: {page.blocked}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
