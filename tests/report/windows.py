"""The few things that the link tests do with a window, in Chromium and in Firefox."""

import shutil
from contextlib import contextmanager

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SIZE = {"width": 1000, "height": 700}
# Long enough for cards near the window to be laid out, and for any drift that this brings.
_SETTLED = """(async () => {
    for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame);
    await new Promise(done => setTimeout(done, 100));
})()"""


class Window:
    def do(self, act, *arguments):
        getattr(self, act)(*arguments)
        self.value(_SETTLED)

    def top_of(self, anchor):
        return self.value(f"document.getElementById({anchor!r}).getBoundingClientRect().top")


class ChromiumWindow(Window):
    def __init__(self, page):
        self.value, self.open, self.click = page.evaluate, page.goto, page.click
        self.reload, self.back, self.forward = page.reload, page.go_back, page.go_forward
        self.type = page.type


class FirefoxWindow(Window):
    def __init__(self, driver):
        self._driver = driver
        self.open, self.reload = driver.navigate, driver.refresh
        self.back, self.forward = driver.go_back, driver.go_forward

    def value(self, expression):
        return self._driver.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def type(self, selector, text):
        self._driver.find_element("css selector", selector).send_keys(text)


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    offline = {"network.dns.disabled": True}
    driver = Marionette(bin=FIREFOX, port=0, headless=True, prefs=offline, gecko_log=str(folder / "firefox.log"))
    try:
        driver.start_session()
        driver.set_window_rect(**SIZE)
        yield driver
    finally:
        driver.cleanup()
        driver.instance = None  # or its profile is cleared away, noisily, while Python shuts down
