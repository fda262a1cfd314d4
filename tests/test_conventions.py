"""Rules for the engine's source that no linter checks."""

import ast
import re
from collections import Counter

import pytest
import typer

from engine.cli import app
from engine.options import Option
from tests.helpers import ROOT

FRONTS = ("cli/", "review/", "report/terminal/")


@pytest.fixture(scope="module")
def sources():
    engine = ROOT / "engine"
    return {path.relative_to(engine).as_posix(): path.read_text("utf-8") for path in engine.rglob("*.py")}


@pytest.fixture(scope="module")
def flags():
    commands = typer.main.get_command(app).commands.values()
    return {flag for command in commands for option in command.params for flag in option.opts if flag[0] == "-"}


def test_each_option_that_a_message_can_name_is_a_flag(flags):
    assert [option for option in Option if str(option) not in flags] == []


def test_only_the_fronts_spell_a_flag(sources, flags):
    spelt = {name: flags.intersection(re.findall(r"--[a-z-]+", text)) for name, text in sources.items()}
    assert spelt["cli/run.py"]
    assert {name: found for name, found in spelt.items() if found and not name.startswith(FRONTS)} == {}


@pytest.mark.slow
def test_no_two_classes_share_a_name(sources):
    modules = map(ast.parse, sources.values())
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert len(names) > 200
    assert [name for name, uses in names.items() if uses > 1] == []
