import subprocess

import pytest

from tests.helpers import EXAMPLES, RUBRICATE


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["--input", EXAMPLES / "stories.json", "--validate-only"], "Valid: 20 stories"),
        (["--validate-only", f"--input={EXAMPLES / 'stories.json'}"], "Valid: 20 stories"),
        (["--help"], "diff-profile"),
        (["--version"], "rubricate 0."),
    ],
)
def test_options_with_no_command_are_those_of_run(arguments, printed):
    assert printed in subprocess.check_output([*RUBRICATE, *arguments], text=True)
