"""The docs site builds strictly, its gallery draws, and it loads nothing from the network."""

import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlparse

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import sparx_widgets

ROOT = Path(__file__).parents[2]
EXAMPLES = [page.stem for page in sorted(ROOT.glob("docs/gallery/*.md")) if page.stem != "README"]
FITS = """() => {
  const frame = document.querySelector("iframe.live");
  return frame.contentDocument.documentElement.scrollHeight <= frame.clientHeight;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(build, check=True, cwd=ROOT)
    return folder


@pytest.fixture(scope="module")
def address(site):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_every_example_has_a_card_draws_and_answers_a_key(page, site, address):
    cards = [link["href"] for link in parsed(site / "docs/gallery/index.html").select(".cards a")]
    assert cards and sorted(cards) == [f"{name}.html" for name in EXAMPLES]
    for card in cards:
        page.goto(f"{address}/docs/gallery/{card}")
        live = page.frame_locator("iframe.live")
        key = live.locator(".sparx-node[aria-pressed=false]").last.get_attribute("data-key")
        node = live.locator(f".sparx-node[data-key='{key}']")
        node.press("Enter")
        expect(node, card).to_have_attribute("aria-pressed", "true")
        page.wait_for_function(FITS)
    assert page.blocked == []


def test_search_finds_a_docstring_without_the_network(page, address):
    page.goto(address)
    page.get_by_role("textbox", name="Search").press_sequentially("counterfactuals")
    expect(page.locator(".md-search-result a[href*='reference/results']").first).to_be_attached()
    assert page.blocked == []


def test_all_that_a_page_loads_or_links_to_is_in_the_site(site):
    # The page for a missing address can be served from anywhere, so its paths are absolute.
    pages = set(site.rglob("*.html")) - {site / "404.html"}
    assert site / "notebooks/00_index.html" in pages
    for path in pages:
        for tag in parsed(path).select("[src], [href]"):
            url = urlparse(tag.get("src") or tag["href"])
            if url.netloc:
                assert tag.name == "a", f"{path.name} loads {url.geturl()}"
            elif not url.scheme:
                assert (path.parent / unquote(url.path)).exists(), f"{path.name}: {url.path}"


def test_the_reference_has_every_public_name_and_inherited_member(site):
    ids = {tag["id"] for path in site.glob("reference/*") for tag in parsed(path).select("[id]")}
    members = [f"Explanation.{name}" for name in dir(sparx_widgets.Explanation) if name[0] != "_"]
    missing = {f"sparx_widgets.{name}" for name in [*sparx_widgets.__all__, *members]} - ids
    assert missing == {f"sparx_widgets.Explanation.{name}" for name in ("pending", "presenter")}
