"""Start Chromium, with nothing but loopback in reach."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlparse

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def chromium():
    """Use $CHROMIUM, or the one on the PATH, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, width=940, height=900, **options):
    """Yield a page whose `errors` and `blocked` list what went wrong and what tried to leave."""
    # Cards that glide would be measured on their way.
    options = {"reduced_motion": "reduce"} | options
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    page = context.new_page()
    page.errors, page.blocked = [], []
    page.on("pageerror", lambda error: page.errors.append(error.stack or str(error)))

    def block(route):
        page.blocked.append(route.request.url)
        route.abort()

    def remote(url):
        parts = urlparse(url)
        return parts.scheme.startswith("http") and parts.hostname not in ("127.0.0.1", "localhost")

    context.route(remote, block)
    page.set_default_timeout(60_000)
    try:
        yield page
    finally:
        context.close()
