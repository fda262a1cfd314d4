import subprocess
from pathlib import Path

import pytest

from engine.version import __version__
from tests.helpers import EXAMPLES, ROOT, needs, read, write
from tests.manual import Reader, blocks_of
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

    reader = Reader(scripts="env/bin")
    reader.follow(ROOT / "docs/guides/keep-an-index.md")
    assert len(reader.checked) > 5 and Path("site/editions/2/index.html").exists()


def test_the_python_api_runs_from_a_wheel_with_no_dataframe_library_and_ships_its_types(server):
    subprocess.run(["uv", "build", "-q", "--wheel", "--out-dir", "dist", ROOT], check=True)
    subprocess.run(["uv", "venv", "-q", "env"], check=True)
    install = ["uv", "pip", "install", "-q", "-p", "env"]
    subprocess.run([*install, *Path("dist").glob("*.whl")], check=True)

    def python(*arguments):
        return subprocess.run(["env/bin/python", *arguments], capture_output=True, text=True)

    rating = 'import rubricate\nrated = rubricate.load("ssvc").rate([{"text": "A flaw."}])\n'
    bare = python("-c", f"{rating}print(rated[0].status)\nrated.to_pandas()")
    assert bare.stdout == "assessed\n" and "to_pandas() needs pandas" in bare.stderr
    assert "its parquet extra" in python("-c", f"{rating}rated.report('rows.parquet')").stderr

    subprocess.run([*install, "mypy", "pandas", "polars", "pytest"], check=True)
    write("typo.py", f"{rating}rated[0].scor\n")
    assert '"Row" has no attribute "scor"' in python("-m", "mypy", "typo.py").stdout
    examples = "\n".join(block.text for block in blocks_of(ROOT / "docs" / "api.md") if block.language == "pycon")
    outcome = python("-m", "doctest", "-v", "-o", "NORMALIZE_WHITESPACE", write("examples.txt", examples))
    assert outcome.returncode == 0 and outcome.stdout.count("ok\n") > 50, outcome.stdout[-3000:]
