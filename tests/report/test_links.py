"""A link opens on its item and stays there; reload and Back return to the reader's place."""

from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from engine.report.links import anchor_of
from tests.helpers import write
from tests.report.pages import (
    IDS,
    MANY_IDS,
    ODD_IDS,
    PAGE_SIZE,
    UNRATED,
    anchors,
    fresh_address,
    listed_anchors,
    write_page,
)
from tests.report.windows import FIREFOX, SIZE, ChromiumWindow, FirefoxWindow, firefox

pytestmark = pytest.mark.slow

LAST = "item-n080"  # it failed, so it is listed at the end
CONTROLS = "[search.value, band.value, sort.value]"


@pytest.fixture(scope="module")
def firefox_driver(tmp_path_factory):
    pytest.importorskip("marionette_driver", reason="the firefox group is not installed; see CONTRIBUTING.md")
    if not FIREFOX:
        pytest.skip("no Firefox on PATH")
    with firefox(tmp_path_factory.mktemp("firefox")) as driver:
        yield driver


@pytest.fixture(params=["chromium", "firefox"])
def window(request):
    write("elsewhere.html", "<!doctype html><title>Elsewhere</title>")
    if request.param == "firefox":
        return FirefoxWindow(request.getfixturevalue("firefox_driver"))
    tab = request.getfixturevalue("tab")
    tab.set_viewport_size(SIZE)
    return ChromiumWindow(tab)


def elsewhere():
    return Path("elsewhere.html").resolve().as_uri()


def assert_opens_on(window, anchor):
    """Check that the item has the focus, and is just below the banner."""
    assert 0 <= window.top_of(anchor) - window.value("window.banner?.offsetHeight ?? 0") <= 12
    assert window.value("document.activeElement.id") == anchor


def assert_link_opens_and_survives_a_reload(window, path, anchor):
    window.do("open", f"{fresh_address(path)}#{anchor}")
    assert_opens_on(window, anchor)
    landed = window.top_of(anchor)
    window.do("reload")
    assert window.top_of(anchor) == pytest.approx(landed, abs=1)


def test_a_link_opens_on_its_item_wherever_that_is_listed(window, each_paged):
    listed = listed_anchors(each_paged)
    for anchor in (listed[20], listed[PAGE_SIZE + 20], LAST):
        assert_link_opens_and_survives_a_reload(window, each_paged, anchor)
    assert window.value("count.textContent") == "Showing 61 to 90 of 90."


def test_a_link_opens_on_its_item_at_the_foot_of_a_hundred_cards(window, tmp_path):
    assert_link_opens_and_survives_a_reload(window, write_page(tmp_path, "countdown", MANY_IDS, UNRATED), LAST)
    assert window.value("count.textContent") == "Showing 201 to 300 of 300."


def test_any_id_makes_a_link(window, paged):
    address = fresh_address(paged("countdown"))
    typed = {"a b": "item-a b", "naïve/日本語": "item-naïve/日本語", "50%": "item-50%", "v1.": "item-v1."}
    for name, fragment in [*((name, anchor_of(name)) for name in ODD_IDS), *typed.items()]:
        window.do("open", f"{address}#{fragment}")
        assert_opens_on(window, anchor_of(name))
        assert window.value("document.activeElement.querySelector('.facts bdi').textContent") == name
        assert window.value("document.activeElement.querySelector('[rel=bookmark]').hash") == f"#{anchor_of(name)}"


def test_back_forward_and_reload_return_to_the_place(window, each_paged):
    window.do("open", fresh_address(each_paged))
    window.do("click", "#grid .more")
    link = "#rows tr:nth-child(48) a"
    window.value(f"document.querySelector('{link}').scrollIntoView({{ block: 'center' }})")
    in_grid = window.value("scrollY + scroller.scrollTop")
    window.do("click", link)
    assert_opens_on(window, anchor := window.value("location.hash.slice(1)"))
    window.do("click", f"[id='{anchor}'] details:last-of-type summary")
    window.do("value", "scrollBy(0, 1500)")
    reading = window.value("[...cards.children].find(card => card.getBoundingClientRect().top > 0).id")
    place = window.top_of(reading), window.top_of(anchor)

    def assert_returned():
        assert (window.top_of(reading), window.top_of(anchor)) == pytest.approx(place, abs=1)
        assert window.value("cards.children.length") == 2 * PAGE_SIZE

    window.do("reload")
    assert_returned()
    window.do("back")
    assert window.value("scrollY + scroller.scrollTop") == pytest.approx(in_grid, abs=1)
    window.do("forward")
    assert_returned()
    window.open(elsewhere())
    window.do("back")
    assert_returned()


def test_the_address_holds_the_search_the_filter_and_the_order(window, each_paged):
    window.do("open", f"{fresh_address(each_paged)}?from=mail&sort=title#item-n020")
    window.do("type", "#search", "Kilo report")
    window.do("click", "#rows tr:nth-child(12) a")
    address, listed = window.value("location.href"), window.value("rows.textContent")
    assert "?from=mail&sort=title&search=Kilo+report#item-" in address
    window.do("click", "#banner a")
    assert window.value(CONTROLS)[:2] == ["", "error"] and window.value("cards.children.length") == 5
    window.do("back")
    assert window.value(CONTROLS) == ["Kilo report", "", "title"]
    window.open(elsewhere())
    window.do("open", address)
    assert (window.value(CONTROLS), window.value("rows.textContent")) == (["Kilo report", "", "title"], listed)
    assert_opens_on(window, address.partition("#")[2])


def test_a_link_wins_over_a_filter_that_hides_its_item(window, paged):
    window.do("open", f"{fresh_address(paged('countdown'))}?show=band:CANARY&search=nothing&sort=title#{LAST}")
    assert_opens_on(window, LAST)
    assert window.value("location.search") == "?sort=title"


def test_a_link_and_a_readers_place_outlast_an_edition(window, tmp_path):
    (tmp_path / "later").mkdir()
    earlier = write_page(tmp_path, "countdown", IDS[45:], page_size=PAGE_SIZE)
    later = write_page(tmp_path / "later", "countdown", IDS, page_size=PAGE_SIZE)
    window.do("open", f"{earlier.as_uri()}#item-n050")
    title = window.value("document.activeElement.querySelector('h3').textContent")
    earlier.write_bytes(later.read_bytes())
    window.do("reload")
    assert window.value("count.textContent").endswith(" of 90.") and 0 <= window.top_of("item-n050") <= 12
    assert window.value("document.querySelector('#item-n050 h3').textContent") == title


def test_every_item_has_an_anchor_of_its_own_and_links_to_it(visit, each_paged):
    page = visit(each_paged, f"#{LAST}")
    for _ in range(2):
        page.locator("#items .earlier").click()
    expect(page.locator("article").nth(PAGE_SIZE - 1)).to_be_focused()
    assert sorted(anchors(page)) == sorted(map(anchor_of, IDS)) and len(set(anchors(page))) == len(IDS)
    for links in ("#rows a", "[rel=bookmark]"):
        assert page.eval_on_selector_all(links, "all => all.map(link => link.hash.slice(1))") == anchors(page)


def test_a_phone_that_is_turned_stays_on_its_item(visit, each_paged):
    anchor = listed_anchors(each_paged)[PAGE_SIZE + 20]
    window = ChromiumWindow(page := visit(each_paged, f"#{anchor}", viewport={"width": 390, "height": 844}))
    landed = window.top_of(anchor)
    for width, height in ((844, 390), (390, 844)):
        window.wait_until_still()
        page.evaluate("keepPlace()")  # as the page does by itself a moment after each scroll
        page.set_viewport_size({"width": width, "height": height})
        window.wait_until_still()
        assert window.top_of(anchor) == pytest.approx(landed, abs=2)


def test_a_link_to_what_is_not_there_says_so(visit, paged):
    page = visit(paged("countdown"), f"?show=nonsense&sort=constructor#item-{quote('<b>35')}")
    expect(page.locator("#missing")).to_have_text("The link names the story “<b>35”, which is not in this edition.")
    expect(page.locator("#missing")).to_be_in_viewport()
    assert page.evaluate(CONTROLS) == ["", "", "highest"]


def test_without_a_script_a_link_reaches_the_first_page(browser, paged):
    anchor = listed_anchors(paged("countdown"))[24]
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(f"{paged('countdown').as_uri()}#{anchor}")
        assert 40 <= page.locator(f"[id='{anchor}']").bounding_box()["y"] <= 80


def test_a_frame_with_no_address_still_follows_links(visit, paged):
    page = visit(write("host.html", '<iframe sandbox="allow-scripts" style="width:900px;height:600px"></iframe>'))
    page.eval_on_selector("iframe", "(frame, text) => frame.srcdoc = text", paged("countdown").read_text("utf-8"))
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("search")).to_be_visible()
    frame.locator("#banner a").click()
    expect(frame.locator("article")).to_have_count(5)
