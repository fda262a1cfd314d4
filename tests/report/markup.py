"""Read a page's HTML without a browser, for tests of what it says."""

import re
from html.parser import HTMLParser
from pathlib import Path

_VOID_TAGS = {"br", "input", "link", "meta"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes = tag, dict(attributes)
        self.contents = []  # texts and elements, in order
        self.descendants = []
        classes = self.attributes.get("class", "").split()
        self._selectors = {tag, "#" + self.attributes.get("id", ""), *(f".{name}" for name in classes)}

    @property
    def children(self):
        return [part for part in self.contents if isinstance(part, Element)]

    @property
    def raw_text(self):
        return "".join(part if isinstance(part, str) else part.raw_text for part in self.contents)

    @property
    def text(self):
        """All the text inside, folded away or not, with each run of white space as one space."""
        return " ".join(self.raw_text.split())

    def select(self, selector):
        """Return the elements that match a CSS selector of tags, ids, classes and spaces, such as "#rows td.total"."""
        found = [self]
        for step in selector.split():
            wanted = set(re.findall(r"[#.]?[\w-]+", step))
            found = [each for parent in found for each in parent.descendants if wanted <= each._selectors]
        return list(dict.fromkeys(found))

    def one(self, selector):
        [element] = self.select(selector)
        return element

    def texts(self, selector):
        return [each.text for each in self.select(selector)]


class _TreeBuilder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        self.open[-1].contents.append(element := Element(tag, attrs))
        for ancestor in self.open:
            ancestor.descendants.append(element)
        if tag not in _VOID_TAGS:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        if self.open[-1].tag not in ("script", "style"):
            self.open[-1].contents.append(data)


def read_page(path="page.html"):
    """Return the page's body as it is before its script runs. A tag that is left open fails the test."""
    builder = _TreeBuilder()
    builder.feed(Path(path).read_text("utf-8"))
    [document] = builder.open
    return document.one("body")
