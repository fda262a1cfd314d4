import subprocess
from pathlib import Path

import pytest

from engine.version import __version__
from tests.helpers import EXAMPLES, ROOT, needs, read

pytestmark = needs("TEST_INSTALL")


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
    result = read("o.json")
    assert subprocess.check_output(["env/bin/rubricate", "--version"], text=True) == f"rubricate {__version__}\n"
    assert (result["complete"], result["methodology_profile"], len(result["stories"])) == (True, "published", 20)
