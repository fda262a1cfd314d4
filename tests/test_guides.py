"""Every command in the README and the guides is run, and every output that they show is compared."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, ROOT, read_sheet
from tests.manual import GUIDES, Reader, blocks_of, is_shown
from tools.scripted_server import Raw, ScriptedServer


def rate_outage(call):
    """Answer as `ratings.csv` does or, once the prompt has the guide's new wording, as `checked.csv` does."""
    source = "checked.csv" if "rebuilt, replayed or recomputed" in call.instructions else "ratings.csv"
    [row] = [row for row in read_sheet(EXAMPLES / "outages" / source) if row["id"] == call.item]
    known = {key: {"rationale": "Scripted.", "score": row[key]} for key in call.schema["properties"] if key in row}
    return call.reply(call.output() | known)


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_prints_what_it_shows(guide, server):
    if guide.stem == "maintain-a-methodology":
        server.script = rate_outage
    shutil.copytree(EXAMPLES, "examples")
    reader, blocks = Reader(), blocks_of(guide)
    reader.follow(guide)
    assert reader.checked == [block for block in blocks if block.language == "text"]
    for sample in (block for block in blocks if block.language in ("csv", "json") and not block.title):
        assert any(path.read_bytes().startswith(sample.text.encode()) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_has_no_block_that_goes_untested(guide):
    blocks = blocks_of(guide)
    assert {block.language for block in blocks} <= {"sh", "python", "text", "diff", "toml", "csv", "json", "cron"}
    assert all(block.title for block in blocks if block.language in ("diff", "toml"))
    tested = "".join(block.text for block in blocks if block.language == "sh")
    assert all(block.text.split("$PATH ")[1].strip() in tested for block in blocks if block.language == "cron")


@pytest.mark.slow
@pytest.mark.parametrize(("status", "exit_status"), [(200, 0), (500, 1)])
def test_the_fleet_guides_program_posts_the_notice_and_fails_if_that_is_refused(status, exit_status, monkeypatch):
    [program] = [block.text for block in blocks_of(ROOT / "docs/guides/watch-a-fleet.md") if block.title == "notify.py"]
    with ScriptedServer(lambda call: Raw({}, status)) as hook:
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{hook.server_port}/")
        done = subprocess.run([sys.executable, "-c", program, 'From "1" → 2'], capture_output=True, check=False)
    assert (done.returncode, [call.body for call in hook.calls]) == (exit_status, [{"text": 'From "1" → 2'}])


@pytest.mark.parametrize(
    ("shown", "fits"),
    [("a  b\nc\nd\n", True), ("a b\n…\nd\n", True), ("…\nc\n…\n", True), ("a b\nc\n", False), ("…\nd\n…\nc\n", False)],
)
def test_an_output_must_be_shown_whole_or_mark_what_it_leaves_out(shown, fits):
    assert is_shown(shown, "a b\nc\nd\n") is fits


def test_the_readme_shows_its_rubric_and_what_the_first_command_prints(cli):
    rubric, output, *others = blocks_of(ROOT / "README.md")
    assert rubric.text == (EXAMPLES / "help-desk/tone.toml").read_text("utf-8")
    posix, windows = (
        [line.partition(" -m engine ")[2] for line in block.text.splitlines() if " -m engine " in line]
        for block in others
        if " -m engine " in block.text
    )
    Path("examples").symlink_to(EXAMPLES)
    assert posix == windows and is_shown(output.text, cli(*posix[0].split()).output)


@pytest.mark.slow
def test_the_readmes_other_commands_print_what_it_shows(server):
    shutil.copytree(EXAMPLES, "examples")
    assert "Clock: 14:06 remaining" in Reader().follow(ROOT / "README.md")
