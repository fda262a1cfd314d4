"""`--print`, the skill's scripts, the launcher and the workflow."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import venv
from datetime import date
from pathlib import Path

import pytest

from tests.helpers import ROOT, needs, write, write_ledgers
from tests.manual import blocks_of
from tests.monitor.fleet import FLEET, KEYS, article, files, log, notices, tasks, write_activity

PACKAGES = Path(".tools/rubricate-packages")


def closing_block(card):
    return json.loads(re.fullmatch(r".*\n```json\n(.*)```\n", card, re.DOTALL)[1])


def test_print_writes_and_sends_nothing(cli, monitor):
    def printed(status=0):
        before, outcome = files(), cli("monitor", "--print", "--today", "2026-02-01", status=status)
        assert files() == before
        return outcome.output

    assert re.fullmatch("SSE_EMPTY: .*\n", printed())
    write_ledgers([b"garbage\n"])
    assert "no line could be read" in printed(status=1)
    write_ledgers(tasks(completed=3, failed=1))
    card = printed()
    assert list(closing_block(card)) == KEYS and "Interactions: 4 (collaboration 4)" in card

    Path("articles").mkdir()
    write("articles/swarm-safety-eval-2026-02-01.md", f"A lede by the skill.\n\n{card}")
    write_ledgers(tasks(failed=1))
    assert monitor()["change"] == "REGRESSION"


@pytest.fixture
def helper(monitor, tmp_path_factory):
    """Runs the shipped helper in a fleet's folder. The only program on PATH is a python3 with no packages."""
    shutil.copytree(FLEET / "scripts", "scripts")
    shutil.copytree(FLEET / "ledgers", "memory/agent-first")
    bare = tmp_path_factory.mktemp("python")
    venv.create(bare, symlinks=True)

    def run(*flags, status=0):
        command = ["python3", "scripts/swarm-safety-eval.py", *flags]
        variables = {"PATH": str(bare / "bin"), "PYTHONUTF8": "1"}
        process = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
        assert (process.returncode, "Traceback" in process.stderr) == (status, False), process.stderr
        return process.stdout

    return run


def link_packages():
    """What the prefetch script installs, without the network."""
    PACKAGES.mkdir(parents=True)
    for path in {
        path.name: path for path in [*Path(sysconfig.get_path("purelib")).iterdir(), ROOT / "engine"]
    }.values():
        (PACKAGES / path.name).symlink_to(path)


@pytest.mark.slow
def test_the_helper_with_only_python3(helper):
    assert helper(status=1).startswith("SSE_NO_SWARM") and not Path("memory/logs").exists()
    assert helper("--record", "--print-notice", status=1) == ""
    assert ("SSE_NO_SWARM" in log(date.today()), notices()) == (True, [])

    link_packages()
    assert closing_block(helper("--ledger-dir", "memory/agent-first"))["interaction_count"] == 18
    assert json.loads(helper("--json"))["verdict"] == "SSE_OK"
    assert re.fullmatch("SSE_EMPTY: .*\n", helper("--ledger-dir", "elsewhere"))
    assert not Path("articles").exists()

    assert helper("--record", "--print-notice", "--dry-run", "--today", "2026-03-01") == ""
    handed_over = helper("--record", "--print-notice", "--today", "2026-03-01")
    assert (handed_over[:17], "BOOTSTRAP" in article(), notices()) == ("BOOTSTRAP, SSE_OK", True, [])
    assert helper("--record", "--print-notice", "--today", "2026-03-08") == ""
    write_ledgers(tasks(failed=60))
    helper("--record", "--today", "2026-03-15")
    assert [text.split(", SSE_OK")[0] for [text] in notices()] == [
        "Outage. Nothing was accepted, of 60 interactions. REGRESSION"
    ]


@pytest.mark.slow
@needs("TEST_INSTALL")
def test_the_prefetch_script_is_all_that_the_helper_needs(helper, tmp_path_factory):
    with_pip = tmp_path_factory.mktemp("pip")
    venv.create(with_pip, symlinks=True, with_pip=True)
    variables = os.environ | {"PATH": f"{with_pip / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    variables["PIP_COMPILE"] = "false"  # or pip compiles thousands of modules that the helper never imports
    for source, is_refused in ((ROOT, False), ("./no/such/folder", True)):
        variables["RUBRICATE_SOURCE"] = str(source)
        process = subprocess.run(["scripts/prefetch-rubricate.sh"], env=variables, capture_output=True, check=True)
        assert (b"was not installed" in process.stderr) == is_refused, process.stderr
        assert closing_block(helper())["interaction_count"] == 18


@pytest.mark.slow
def test_the_launcher(monitor):
    write_ledgers(tasks(completed=1), folder="my ledgers")
    subprocess.run([ROOT / "tools/swarm-safety-eval", "dry-run ledger=my ledgers"], check=True)
    assert (len(list(Path("articles").iterdir())), notices()) == (1, [])

    shutil.copytree(ROOT / "tools", "bare/tools")
    write("python3", "#!/bin/sh\nexit 127\n").chmod(0o755)
    assert subprocess.run(["bare/tools/swarm-safety-eval"], env=os.environ | {"PATH": str(Path.cwd())}).returncode == 1
    assert "SSE_NO_PYTHON" in next(Path("memory/logs").iterdir()).read_text("utf-8")


def run_workflow(spec=""):
    """Run the workflow's step that evaluates, with this value of FLEET_SPEC."""
    if not Path(".tools").exists():
        Path(".tools").mkdir()
        Path(".tools/rubricate").symlink_to(ROOT)
    step = re.search(r"run: >-\n(.*?)\n +env:", (FLEET / "weekly.yml").read_text("utf-8"), re.DOTALL)[1]
    variables = os.environ | {"OPTIONS": "", "FLEET_SPEC": spec}
    return subprocess.run(" ".join(step.split()), shell=True, env=variables, capture_output=True, text=True)


@pytest.mark.slow
def test_the_workflow_fails_on_a_fleet_with_no_ledgers_until_it_has_the_right_spec():
    write_activity({"ts": str(date.today()), "ok": True})
    wrong = run_workflow()
    assert wrong.returncode == 1 and "--spec fleet-activity" in wrong.stdout + wrong.stderr
    assert run_workflow("fleet-activity").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("statuses", "status"), [({"completed": 9}, 0), ({"failed": 9}, 1), ({"completed": 2}, 1)])
def test_the_workflow_fails_on_bad_news_with_no_channel(cli, statuses, status):
    write_ledgers(tasks(completed=20))
    cli("monitor", "--dry-run", "--today", "2026-01-01")
    write_ledgers([task | {"createdAt": str(date.today())} for task in tasks(**statuses)])
    assert run_workflow().returncode == status
    assert "Change vs prior" in log(date.today())


def test_the_manuals_alerts(monitor):
    [alerts] = [block.text for block in blocks_of(ROOT / "docs/fleet.md") if block.title == "my-alerts.toml"]
    write_ledgers([task | {"repo": "rough"} for task in tasks(claimed=10)])
    assert monitor("--config", write("c.toml", alerts))["alerts"] == ["rough_repo"]
