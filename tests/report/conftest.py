from functools import cache
from pathlib import Path

import pytest

from tests.report.pages import IDS, KINDS, PAGE_SIZE, UNRATED, fresh_address, write_page
from tools.browser import CHROMIUM, chromium

_VIEWPORT = {"width": 1280, "height": 720}


@pytest.fixture(scope="package")
def browser():
    """One Chromium for the package. It is closed afterwards, because Playwright keeps an event loop running."""
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def _shared_tab(browser):
    """Opening a tab costs more than most tests do, so they all use this one."""
    return browser.new_page(viewport=_VIEWPORT)


@pytest.fixture
def tab(_shared_tab):
    """A Chromium tab. Any error in a page, or a request for anything but the test's own pages, fails the test."""
    troubles, folder = [], Path.cwd().as_uri()

    def check(request):
        if not (request.is_navigation_request() and request.url.startswith(f"{folder}/")):
            troubles.append(request.url)

    listeners = {
        "request": check,
        "console": lambda message: troubles.append(message.text),
        "pageerror": lambda error: troubles.append(error),
    }
    for event, listener in listeners.items():
        _shared_tab.on(event, listener)
    _shared_tab.emulate_media(media="screen", color_scheme="light")
    yield _shared_tab
    for event, listener in listeners.items():
        _shared_tab.remove_listener(event, listener)
    assert troubles == []


@pytest.fixture
def visit(tab):
    """Open a page in the tab, by default page.html. `ending` is the query and the fragment of its address."""

    def open_page(path="page.html", ending="", viewport=_VIEWPORT, color_scheme="light"):
        if tab.viewport_size != viewport:
            tab.set_viewport_size(viewport)
        tab.emulate_media(color_scheme=color_scheme)
        tab.goto(fresh_address(path) + ending)
        return tab

    return open_page


@pytest.fixture(scope="session")
def paged(tmp_path_factory):
    """Return, by kind, the path of a page that shows its 90 items 30 at a time. Five are not rated."""
    return cache(lambda kind: write_page(tmp_path_factory.mktemp(kind), kind, IDS, UNRATED, page_size=PAGE_SIZE))


@pytest.fixture(params=KINDS)
def each_paged(request, paged):
    return paged(request.param)
