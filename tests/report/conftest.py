from functools import cache
from pathlib import Path

import pytest

from tests.report.pages import KINDS, UNRATED, write_page
from tools.browser import CHROMIUM, chromium


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a page, by default page.html. A request for anything else, or any error in the page, fails the test."""
    troubles, pages = [], []

    def open_page(path="page.html", ending="", **options):
        address = Path(path).resolve().as_uri()
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda request: request.url.split("?")[0] == address or troubles.append(request.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.goto(address + ending)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """By kind, the path of a page of 300 items, of which five failed."""
    return cache(lambda kind: write_page(tmp_path_factory.mktemp(kind), kind, unrated=UNRATED))


@pytest.fixture(params=KINDS)
def each_large(request, large):
    return large(request.param)
