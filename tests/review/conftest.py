import pytest

from tests.report.conftest import browser  # noqa: F401
from tests.review.results import checklist, countdown, example, ssvc  # noqa: F401
from tests.review.running import InThread, Running
from tests.review.tabs import POLL_HOOK, Tab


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


@pytest.fixture(scope="package")
def _shared_page(browser):  # noqa: F811
    """Opening a page costs more than most tests do, so they all use this one."""
    context = browser.new_context()
    context.add_init_script(POLL_HOOK)
    yield context.new_page()
    context.close()


@pytest.fixture
def tab(_shared_page, review, review_process):
    """Show a review in the test's tab or, with `beside`, in one more tab. It has the name that `running` has given.
    With `apart`, the tab is another browser's, and has no name.

    A request to any other address, a blocked one, or an error in a page fails the test.
    """
    context, others, addresses, troubles = _shared_page.context, [], [], []
    listeners = {
        "request": lambda request: request.url.startswith(tuple(addresses)) or troubles.append(request.url),
        "console": lambda said: said.text.startswith("Failed to load resource") or troubles.append(said.text),
        "weberror": lambda raised: troubles.append(raised.error),
    }

    def open_tab(running, ending="", *, beside=False, apart=False, color_scheme="light", viewport=None):
        if apart:
            others.append(context.browser.new_context())
            others[-1].add_init_script(POLL_HOOK)
            for event, listener in listeners.items():
                others[-1].on(event, listener)
        page = others[-1].new_page() if apart else context.new_page() if beside else _shared_page
        page.set_viewport_size(viewport or {"width": 1280, "height": 800})
        page.emulate_media(color_scheme=color_scheme)
        addresses.append(running.address)
        scope = {"domain": "127.0.0.1", "path": running.prefix.rstrip("/")}
        context.add_cookies([{"name": name, "value": each.value, **scope} for name, each in running.cookies.items()])
        page.goto(running.address + ending)
        return Tab(page)

    for event, listener in listeners.items():
        context.on(event, listener)
    yield open_tab
    for other in others:
        other.close()
    context.clear_cookies()
    for page in context.pages[1:]:
        page.close()
    # The page must not poll a port that its server has given up. Leaving for about:blank would cost a new process.
    _shared_page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert troubles == []
