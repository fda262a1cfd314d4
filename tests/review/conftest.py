import pytest

from tests.report.conftest import browser  # noqa: F401
from tests.review.results import checklist, countdown, example, ssvc  # noqa: F401
from tests.review.running import InThread, Running
from tests.review.tabs import Tab


@pytest.fixture
def review():
    """Start the command in a thread. An exception in its server fails the test."""
    started = []

    def start(*arguments):
        started.append(InThread(*arguments))
        return started[-1]

    yield start
    for running in started:
        running.stop()
    assert [error for running in started for error in running.errors] == []


@pytest.fixture
def review_process():
    """Start the command in a process of its own. A traceback on its terminal fails the test."""
    started = []

    def start(*arguments, **options):
        started.append(Running(*arguments, **options))
        return started[-1]

    yield start
    for printed in [running.stop() for running in started]:
        assert "Traceback" not in printed, printed


@pytest.fixture
def tab(browser, review):  # noqa: F811
    """Open a review. A request to any other address, a blocked one, or an error in the page fails the test."""
    troubles, pages = [], []

    def open_tab(running, ending="", *, polls=False, **options):
        pages.append(page := browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options))
        page.on("request", lambda request: request.url.startswith(running.address) or troubles.append(request.url))
        page.on("console", lambda said: said.text.startswith("Failed to load resource") or troubles.append(said.text))
        page.on("pageerror", lambda error: troubles.append(error))
        if polls:
            page.clock.install()
        page.goto(running.address + ending)
        return Tab(page)

    yield open_tab
    for page in pages:
        page.close()
    assert troubles == []
