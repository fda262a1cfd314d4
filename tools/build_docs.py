"""Build the manual as a site with search, in dist/docs. A broken link or anchor fails the build.

uv run --group docs python -m tools.build_docs
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_LOCAL_LINK = re.compile(r"\]\((?!https?:)([^)#]+)")


def files_of_the_manual() -> set[Path]:
    """Return the Markdown pages, and the files that they link to, such as pictures and examples."""
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    linked = [page.parent / link for page in pages for link in _LOCAL_LINK.findall(page.read_text("utf-8"))]
    return {path.resolve() for path in [*pages, *linked] if path.is_file()}


def build(site: Path) -> int:
    """Build the site into this folder, and return Zensical's exit status."""
    with tempfile.TemporaryDirectory() as scratch:
        # Zensical publishes one whole folder. The pages link across the repository, so they get a folder to themselves.
        for path in files_of_the_manual():
            copy = Path(scratch, "docs", path.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            content = path.read_bytes()
            # GitHub needs a bar escaped in a table's code. Zensical does not, and would show the backslash.
            copy.write_bytes(content.replace(rb"\|", b"|") if path.suffix == ".md" else content)
        shutil.copy(ROOT / "docs" / "zensical.toml", scratch)
        status = subprocess.call([sys.executable, "-m", "zensical", "build", "--strict"], cwd=scratch)
        if not status:
            shutil.copytree(Path(scratch, "site"), site, dirs_exist_ok=True)
        return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=Path, default=ROOT / "dist" / "docs", help="the folder to write the site in")
    sys.exit(build(parser.parse_args().site))
