import pytest
from playwright.sync_api import expect

from tests.browser.jupyter import jupyter_lab
from tests.browser.launch import chromium, watched_page

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page
        # anywidget reports each model that took over two seconds to start, which does no harm.
        assert [error for error in page.errors if "Failed to initialize model" not in error] == []


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    with jupyter_lab(tmp_path_factory.mktemp("lab")) as server:
        yield server
