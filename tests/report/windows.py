"""The few things that the link tests do with a window, in Chromium and in Firefox."""

import shutil
from contextlib import contextmanager
from urllib.parse import urldefrag

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SIZE = {"width": 1000, "height": 700}
# Waits until every card is filled in, and nothing has moved for three frames: laying out a card can shift the rest.
_SETTLED = """(async () => {
    let last, stillFrames = 0;
    while (stillFrames < 3) {
        await new Promise(requestAnimationFrame);
        const now = `${scrollY} ${document.documentElement.scrollHeight}`;
        stillFrames = now === last && !document.querySelector("article dl:empty") ? stillFrames + 1 : 0;
        last = now;
    }
})()"""


class Window:
    def do(self, act, *arguments):
        """Call the method named `act`, and wait for the report's page to come to rest."""
        getattr(self, act)(*arguments)
        self.wait_until_still()

    def wait_until_still(self):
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
        self.reload, self.back, self.forward = driver.refresh, driver.go_back, driver.go_forward

    def open(self, address):
        """Go to an address. The driver does not wait for a page whose fragment is the same as the last one's."""
        if "#" in address and urldefrag(address).fragment == urldefrag(self._driver.get_url()).fragment:
            self._driver.navigate("about:blank")
        self._driver.navigate(address)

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
