"""A browser's tab, driven from the keyboard."""

from playwright.sync_api import expect

expect.set_options(timeout=15_000)

# Lets a test run at once what the page has put off for a second, which is its poll of the review's version.
POLL_HOOK = """{
    const later = setTimeout;
    window.setTimeout = (task, delay, ...rest) => {
        const timer = later(task, delay, ...rest);
        if (delay === 1000) window.pollNow = () => { clearTimeout(timer); task(...rest); };
        return timer;
    };
}"""
_UNTIL_SETTLED = """new Promise((done, fail) => {
    const check = () => "busy" in document.body.dataset || done();
    new MutationObserver(check).observe(document.body, { attributeFilter: ["data-busy"] });
    setTimeout(fail, 30_000, new Error("The page is still busy."));
    check();
})"""


class Tab:
    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        """Press the keys as fast as can be, and then wait for the page."""
        for key in keys:
            self.page.keyboard.press(key)
        return self.settled()

    def type(self, text):
        self.page.keyboard.type(text)
        return self.settled()

    def settled(self):
        self.page.evaluate(_UNTIL_SETTLED)
        return self

    def poll(self):
        """Skip ahead to the page's next look at the review's version."""
        self.page.evaluate("pollNow()")
        return self

    def shows(self, selector, *texts):
        for text in texts:
            expect(self[selector]).to_contain_text(text)
        return self

    def is_at(self, title):
        expect(self["h1"]).to_have_text(title)
        return self

    def texts(self, selector):
        return [" ".join(text.split()) for text in self[selector].all_text_contents()]

    def lists(self, *titles):
        expect(self[".places a"]).to_have_text(list(titles))
        return self

    def rule(self, name):
        return self[f'[data-rule="{name}"]']

    def chosen(self, key):
        return self[f"#ask-{key} :checked"].evaluate_all("all => all.map(each => each.value)")
