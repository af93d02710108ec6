"""Take the README's pictures of the real widget in Chromium: python -m scripts.screenshot."""

import re
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from tests.browser.bridge import show
from tests.browser.launch import chromium, watched_page

ROOT = Path(__file__).parents[1]


def main() -> None:
    """Run the README's first example, whose last line is the widget."""
    example = re.findall(r"```python\n(.*?)\n```", (ROOT / "README.md").read_text("utf-8"), re.S)[0]
    setup, _, last = example.rpartition("\n")
    names: dict[str, Any] = {}
    exec(setup, names)
    with chromium() as browser, watched_page(browser, 980, device_scale_factor=2) as page:
        root = show(page, eval(last, names))
        expect(root.locator("[data-kind=argument]").first).to_be_visible()
        root.screenshot(path=ROOT / "docs" / "widget.png", animations="disabled")
    with chromium() as browser, watched_page(browser, 620) as page:
        widget = eval(last, names)
        widget.view, widget.show = "clouds", []
        root = show(page, widget)
        expect(root.locator(".sparx-word").first).to_be_visible()
        root.screenshot(path=ROOT / "docs" / "clouds.png", animations="disabled")


if __name__ == "__main__":
    main()
