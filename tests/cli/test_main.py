import os
import subprocess
from pathlib import Path

import pytest

from engine.cli import main
from tests.helpers import EXAMPLES, RUBRICATE, example_run, write


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["--input", EXAMPLES / "stories.json", "--validate-only"], "Valid: 20 stories"),
        (["--validate-only", f"--input={EXAMPLES / 'stories.json'}"], "Valid: 20 stories"),
        (["--help"], "diff-profile"),
    ],
)
def test_options_with_no_command_are_those_of_run(monkeypatch, capsys, arguments, printed):
    monkeypatch.setattr("sys.argv", ["rubricate", *map(str, arguments)])
    with pytest.raises(SystemExit) as ending:
        main()
    assert not ending.value.code and printed in capsys.readouterr().out


def test_the_package_runs_as_a_program():
    assert "rubricate 0." in subprocess.check_output([*RUBRICATE, "--version"], text=True)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "rescore"])
def test_every_file_is_written_though_nobody_reads_what_is_printed(run, command):
    example_run(run)
    source = ["--offline", "--from", run.output] if command == "run" else [run.output]
    fixes = write("fixes.csv", "id,t1\nrefund-bot,1\n")
    flags = [*source, "--ratings", fixes, "--output", "next.json", "--report", "page.html", "--report", "sheet.csv"]
    reading, writing = os.pipe()
    os.close(reading)
    subprocess.run([*RUBRICATE, command, *flags], stdout=writing, stderr=writing, timeout=60)
    os.close(writing)
    assert all(Path(name).exists() for name in ("next.json", "page.html", "sheet.csv"))
