import subprocess
from pathlib import Path

import pytest

from engine.version import __version__
from tests.helpers import EXAMPLES, ROOT, needs, read
from tests.review.running import Running

pytestmark = [needs("TEST_INSTALL"), pytest.mark.slow]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_outside_the_checkout(server, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "-q", "--out-dir", "dist", ROOT], check=True)
        [package] = Path("dist").resolve().glob("*.whl")
    subprocess.run(["uv", "venv", "-q", "env"], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", "env", package], check=True)
    subprocess.run(
        ["env/bin/rubricate", "run", "--input", EXAMPLES / "stories.json", "--output", "o.json", "--report", "o.html"],
        check=True,
    )
    subprocess.run(["env/bin/rubricate", "check"], check=True)
    running = Running("o.json", command=["env/bin/rubricate"])
    try:
        running.as_("Ann").act("refund-bot", decision="sign_off")
        assert all(map(running.get, ["", "next", "rules", "edition", "review.css", "review.js"]))
        running.post("save", name="reviewed")
    finally:
        running.stop()
    assert "Signed off by" in Path("reviewed.html").read_text("utf-8")
    result = read("o.json")
    assert subprocess.check_output(["env/bin/rubricate", "--version"], text=True) == f"rubricate {__version__}\n"
    assert (result["complete"], result["methodology_profile"], len(result["stories"])) == (True, "published", 20)
