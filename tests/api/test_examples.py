"""The examples and the package itself, each in a process of its own."""

import shutil
import subprocess
import sys
import time

import pytest

from tests.helpers import EXAMPLES, ROOT, write
from tests.manual import blocks_of

pytestmark = pytest.mark.slow


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def test_the_notebook_codes_validates_and_tabulates_in_15_lines(server):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    server.script = lambda call: time.sleep(0.7)  # the run is then long enough for a progress bar
    shutil.copytree(EXAMPLES / "notebook", ".", dirs_exist_ok=True)
    notebook = nbformat.read("code_texts.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(len(cell.source.splitlines()) for cell in cells) <= 15 and not any(cell.outputs for cell in cells)

    nbclient.NotebookClient(notebook, timeout=120).execute()

    rated, joined, compared, table = (cell.outputs[-1].data for cell in cells)
    assert "18/18 reviews" in "".join(output.get("text", "") for output in cells[0].outputs)
    assert "18 reviews by Restaurant reviews" in rated["text/html"] and "aspect_reference" in joined["text/html"]
    assert "on the 12 items that it shares" in compared["text/plain"] and "mean" in table["text/html"]
    assert len(server.calls) == 18 and not any("Northby" in call.turns[0]["content"] for call in server.calls)


@pytest.mark.parametrize(("level", "status"), [(2, 0), (1, 1)])
def test_the_pytest_example_fails_when_quality_drops(server, level, status):
    server.script = lambda call: call.reply({"helpfulness": {"score": level, "rationale": "Scripted."}})
    outcome = python("-m", "pytest", shutil.copy(EXAMPLES / "pytest" / "test_replies.py", "."))
    assert (outcome.returncode, "Not met for all: mean >= 1.5" in outcome.stdout) == (status, bool(status)), (
        outcome.stdout
    )


def test_importing_it_imports_no_library_and_rating_rows_imports_no_dataframe(server):
    server.script = lambda call: None
    code = """
import sys, rubricate
heavy = {"msgspec", "narwhals", "openai", "pandas", "polars", "pyarrow", "pydantic"}
print(sorted(heavy & sys.modules.keys()))
rubricate.load("ssvc").rate([{"text": "A flaw."}])
print(sorted(heavy & sys.modules.keys()))
"""
    assert python("-c", code).stdout == "[]\n['msgspec', 'openai', 'pydantic']\n"


def test_a_note_is_printed_when_logging_is_not_set_up():
    printed = python("-c", 'import rubricate; rubricate.load("ssvc").rate([{"text": "A flaw."}], offline=True)').stderr
    assert printed.startswith("Note: 1 of 1 row failed.")


def test_mypy_accepts_right_use_and_catches_each_misspelling(monkeypatch):
    right = """
import polars, rubricate
rubric = rubricate.load({"title": "T"})
rated = rubric.rate(polars.DataFrame(), show=["text"], max_cost=5)
async def rationale() -> str | None:
    return (await rubric.arate([{"reply": "a"}]))[0].ratings["tone"].rationale
recall: float | None = rated.compare(reference="people.csv").criteria["tone"].levels["2"].recall
mean: float | None = rated.table(by="topic").rows[0].mean
fixed: list[str] = rated.trial(model="m").criteria["tone"].fixed
calls: int = rated.trial(estimate=True).calls + len(rated.audit(sample=3).ids) + rated.audit(ratings="s.csv").sample
"""
    wrong = [
        "rubricate.lod",
        "rubric.rate([], max_costs=5)",
        "rated.to_panda()",
        "rated[0].scor",
        "rated[0].ratings['tone'].levl",
        "rated.table().all.maen",
        "rated.compare(reference='p.csv').criteria['tone'].kapa",
        "rated.trial().verdikt",
        "rubric.check().pased",
    ]
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    printed = python("-m", "mypy", "--follow-imports=silent", write("use.py", right + "\n".join(wrong))).stdout
    lines = {int(line.split(":")[1]) for line in printed.splitlines() if ": error:" in line}
    assert sorted(lines) == [right.count("\n") + number for number in range(1, len(wrong) + 1)], printed


def test_the_manuals_examples_keep_every_row_and_pay_once_for_each(server):
    server.script = lambda call: None
    shutil.copytree(EXAMPLES / "notebook", "examples/notebook")
    code = "".join(block.text for block in blocks_of(ROOT / "docs" / "python.md") if block.language == "python")
    outcome = python("-c", code + "print(len(coded), len(same), corrected[3].score, len(scores))")
    assert (outcome.stdout.splitlines()[-1:], len(server.calls)) == (["18 18 1 2"], 20), outcome.stderr
