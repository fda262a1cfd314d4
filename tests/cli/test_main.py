import subprocess

import pytest

from engine.cli import main
from tests.helpers import EXAMPLES, RUBRICATE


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
