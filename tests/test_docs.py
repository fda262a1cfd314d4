import re
import shutil

import pytest

from engine.version import __version__
from tests.helpers import EXAMPLES, ROOT
from tests.manual import GUIDES, Reader, blocks_of

REFERENCE = sorted(ROOT.glob("docs/*.md"))
PAGES = [*ROOT.glob("*.md"), *REFERENCE, *GUIDES]


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert len(links) > 100 and broken == []


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in [*REFERENCE, *GUIDES] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_sites_menu_lists_every_page():
    menu = (ROOT / "docs/zensical.toml").read_text("utf-8")
    assert [page.name for page in PAGES if f'"{page.relative_to(ROOT).as_posix()}"' not in menu] == []


def test_the_changelog_begins_with_this_version():
    assert re.search(r"^## (.*)", prose(ROOT / "CHANGELOG.md"), re.MULTILINE)[1] == __version__


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in REFERENCE if any(block.language in ("sh", "python") for block in blocks_of(page))],
    ids=lambda page: page.stem,
)
def test_a_reference_page_prints_what_it_shows(page, server):
    shutil.copytree(EXAMPLES, "examples")
    Reader().follow(page)
