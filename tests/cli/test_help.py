import shlex
import shutil

import pytest
from typer.main import get_command

from engine.cli import app
from engine.cli.help import summary_of
from tests.helpers import EXAMPLES, write
from tests.manual import Reader

COMMANDS = get_command(app).commands
RUBRIC = """format = 2
title = "Help desk"
scoring.weight = 2
calculation.score = "scoring.weight * tone"
criteria.tone.levels = ["Curt.", "Polite.", "Warm."]
"""


def test_the_commands_stand_under_their_jobs_with_their_whole_summaries(cli):
    printed = " ".join(cli("--help").stdout.split())
    assert "Check the ratings: compare Show how far" in printed
    assert [name for name, command in COMMANDS.items() if f"{name} {summary_of(command)}" not in printed] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_each_option_under_a_topic_and_ends_with_an_example(cli, name):
    lines = cli(name, "--help").stdout.splitlines()
    options = [option for option in COMMANDS[name].params if option.opts[0].startswith("--")]
    listed = [line.split()[0] for line in lines if line.startswith("  --")]
    assert {option.opts[0] for option in options} <= set(listed)
    assert [option.opts[0] for option in options if not option.rich_help_panel] == []
    assert lines[-2] == "Example:" and shlex.split(lines[-1])[:2] == ["rubricate", name]


@pytest.mark.slow
def test_every_example_runs(cli, server):
    write("rubric.toml", RUBRIC)
    write("reworded.toml", RUBRIC.replace("Warm.", "Friendly."))
    write("weights.toml", "scoring.weight = 3\n")
    write("items.csv", "id,topic,reply\n" + "".join(f"r{number},billing,Reply {number}.\n" for number in range(30)))
    write("people.csv", "id,tone\n" + "".join(f"r{number},1\n" for number in range(30)))
    write("fixes.csv", "id,tone,author,reason\nr1,2,desk,It is warm.\n")
    server.script = lambda call: call.reply({"tone": {"rationale": "Scripted.", "score": 1}})
    cli("run", "--spec", "rubric.toml", "--input", "items.csv", "--index", "index")
    shutil.copytree(EXAMPLES / "fleet" / "ledgers", "ledgers")
    endings = {"review": "  # runs until Ctrl+C", "diff-profile": "  # exits 1"}
    script = "".join(f"{command.epilog}{endings.get(name, '')}\n" for name, command in COMMANDS.items())
    assert "Saved corrected.json" in Reader().follow(write("examples.md", f"```sh\n{script}```\n"))
