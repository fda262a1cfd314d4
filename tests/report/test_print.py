"""A page as Chromium prints it."""

import io

import pytest
from pypdf import PdfReader

from engine import load_config
from tests.report.shipped import RUBRICS, write_shipped_page

pytestmark = pytest.mark.slow

MARGIN = 54
"""In points. It is wider than any browser's default."""
# Returns the elements that reach past the page's edge, or that cut off or spill what they hold.
OVERFLOWING = """[...document.querySelectorAll("main *")]
    .filter(each => each.getBoundingClientRect().right > innerWidth + 1
        || ((each.matches(".margin") || getComputedStyle(each).overflowX !== "visible")
            && each.scrollWidth > each.clientWidth + 1))
    .map(each => each.outerHTML.slice(0, 80))"""


def printed_sizes(pdf):
    """Return the size in points of each piece of text in a PDF, and all of that text."""
    sizes = []

    def note(text, page_matrix, text_matrix, _font, size):
        scale = max(map(abs, page_matrix[:2])) * max(map(abs, text_matrix[:2]))
        sizes.extend([size * scale] if text.strip() else [])

    return sizes, "".join([page.extract_text(visitor_text=note) for page in PdfReader(io.BytesIO(pdf)).pages])


@pytest.mark.parametrize(("paper", "width"), [("A4", 595), ("Letter", 612)])
@pytest.mark.parametrize("name", RUBRICS)
def test_each_shipped_spec_prints_whole_at_nine_points_or_more(visit, name, paper, width):
    page = visit(write_shipped_page(name), viewport={"width": (width - 2 * MARGIN) * 4 // 3, "height": 900})
    page.emulate_media(media="print")
    margins = dict.fromkeys(("left", "right", "top", "bottom"), f"{MARGIN / 72}in")
    sizes, text = printed_sizes(page.pdf(format=paper, margin=margins))
    assert 8.99 <= min(sizes) < 9.1
    letters = "".join(text.split()).replace("ﬁ", "fi").replace("ﬀ", "ff").replace("ﬂ", "fl")
    assert all("".join(each.label.split()) in letters for each in load_config(spec=name).spec.criteria)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(OVERFLOWING) == []
