"""Filters, boolean outcomes, and files that are huge or still growing."""

import json
import threading
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.monitor.folding import fold
from engine.monitor.lines import MAX_LINE_CHARACTERS, whole_lines
from engine.monitor.window import Window
from engine.spec.loading import load_spec
from tests.helpers import edit, write, write_ledgers
from tests.monitor.fleet import ALERTS, FLEET, activity_article, article, notices, tasks, write_activity

FOLDER = Path("memory/agent-first")


def test_each_task_line_counts_and_no_dispatch_line(monitor):
    found = monitor("--spec", "fleet-activity", "--ledger-dir", FLEET / "activity", "--config", ALERTS)
    assert (found["interaction_count"], found["acceptance_rate"], found["alerts"]) == (9, 5 / 9, ["agent_failing"])
    for part in ("| `builder` | 3 | 1 | 0.67 |", "| `fix` | 6 | 4 | 0.33 |", "9 of another type", "a choice of"):
        assert part in activity_article()
    assert "timed out" not in activity_article() + notices()[0][0]


def test_booleans_as_they_are_written(monitor):
    write_activity({"ok": True}, {"ok": "True"}, {"ok": False}, {"ok": "false"}, {"ok": 1}, {"ok": None}, {})
    found = monitor("--spec", "fleet-activity")
    assert (found["interaction_count"], found["acceptance_rate"], found["average_quality"]) == (7, 2 / 7, 0.5)
    assert "3 records with an unknown ok" in monitor.printed


def test_activity_by_week(monitor):
    weeks = [(9, 1, "BOOTSTRAP"), (7, 3, "REGRESSION"), (6, 4, "STABLE"), (1, 9, "REGRESSION"), (0, 9, "REGRESSION")]
    lines = []
    for week, (good, bad, change) in enumerate([*weeks, (1, 9, "IMPROVED")]):
        lines += [{"ts": 1767268800.5 + week * 86400, "ok": ok} for ok in [True] * good + [False] * bad]
        write_activity(*lines)
        assert monitor("--spec", "fleet-activity", "--since", "0d", today=f"2026-01-0{week + 1}")["change"] == change


def test_only_dispatch_lines_and_a_torn_one_are_an_idle_fleet(monitor):
    write_activity({"type": "dispatch"})
    with Path("memory/gitlawb-metrics.jsonl").open("a") as file:
        file.write('{"ts": 17\n')
    assert monitor("--spec", "fleet-activity")["verdict"] == "SSE_EMPTY"
    assert "`where`" in monitor.printed


@pytest.mark.parametrize("status", ["parent.status", "get(parent, 'status', '')"])
def test_a_formula_reads_one_join_of_two(monitor, cli, status):
    cli("init", "mine", "--from", "fleet")
    second_join = 'joins.parent = { source = "tasks", by = "parentId" }'
    edit("mine/sources.toml", 'by = "taskId" }', f'by = "taskId" }}\n{second_join}')
    edit("mine/sources.toml", "decision in scoring.accepted.proofs", f"{status} == 'failed'")
    proofs = [{"taskId": "completed-0", "parentId": "failed-0", "headCommit": commit} for commit in "ab"]
    write_ledgers(tasks(completed=1, failed=1), [*proofs, {"taskId": "failed-0", "parentId": "none"}])
    monitor("--spec", "mine")
    assert '"acceptance_rate": 0.6' in article()  # one task and two proofs, of five records


def test_where_takes_lists_numbers_booleans_and_nested_fields(monitor, cli):
    cli("init", "mine", "--from", "fleet-activity")
    where = 'kind = ["fix", "docs"], "run.number" = 1, live = true'
    edit("mine/sources.toml", 'where = { type = "task" }', f"where = {{ {where} }}")
    edit("mine/sources.toml", 'kind = "kind"', 'ending = "ok"')
    good = {"ok": True, "run": {"number": 1}, "live": True}
    changes = [{}, {"kind": "docs", "ok": False}, {"kind": "other"}, {"run": {"number": 2}}, {"run": 1}, {"live": 0}]
    write_activity(*(good | change for change in changes))
    assert monitor("--spec", "mine")["interaction_count"] == 2
    assert "| `false` | 1 | 1 |" in activity_article()
    edit("mine/sources.toml", 'accepted = "ok"', "accepted = \"ok == 'true'\"")
    assert "is never 'true', but true or false" in cli("check", "--spec", "mine", status=1).output


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("aé😀\u2028 ", max_size=9), min_size=1, max_size=9),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 9),
)
def test_no_block_boundary_changes_a_line(monkeypatch, lines, end, encoding, block):
    monkeypatch.setattr("engine.monitor.lines._BLOCK_BYTES", block)
    lines = ["open", *lines]
    path = write("ledger", "".join(line + end for line in lines).encode(encoding))
    assert "\n".join(whole_lines(path)).split("\n") == lines


@pytest.mark.parametrize(
    "lines", [[b'{"id": "a"},{"id": "b"}\n'], [b'{"id": "a",\n', b'"x": 1}\n'], [b'{"id": "a\n"}\n']]
)
def test_lines_that_only_fit_together_are_skipped(lines):
    write_ledgers([*tasks(completed=1), *lines])
    counts = fold(load_spec("fleet"), FOLDER, Window()).files[0]
    assert (counts.counted, counts.skipped) == (1, b"".join(lines).count(b"\n"))


def test_a_ledger_that_grows_during_the_read_has_no_broken_line():
    write_ledgers(tasks(completed=5000))
    ledger, stop = load_spec("fleet"), threading.Event()

    def write_in_pieces():
        with (FOLDER / "tasks.jsonl").open("ab", buffering=0) as file:
            for byte in "".join(f'{{"id": "é{index}"}}\n' for index in range(100_000)).encode():
                file.write(bytes([byte]))
                if stop.wait(0.0002):
                    return

    writer = threading.Thread(target=write_in_pieces)
    writer.start()
    try:
        reads = [fold(ledger, FOLDER, Window()).files[0] for _ in range(15)]
    finally:
        stop.set()
        writer.join()
    assert {counts.skipped for counts in reads} == {0}
    assert 5000 <= reads[0].counted < reads[-1].counted


@pytest.mark.slow
def test_a_line_over_the_limit_is_named_and_never_held(monitor):
    def line(name, length):
        return json.dumps({"id": name, "title": ""}).replace('""', f'"{"x" * (length - 24)}"').encode() + b"\n"

    write_ledgers([line("a", MAX_LINE_CHARACTERS), line("b", MAX_LINE_CHARACTERS + 1), *tasks(completed=1)])
    assert monitor()["interaction_count"] == 2
    assert "Skipped 1 line of more than 10,000,000 characters: tasks.jsonl:2." in article()

    write_ledgers([line("a", 100_000_000), *tasks(completed=1)])
    ledger = load_spec("fleet")
    tracemalloc.start()
    try:
        counts, (_, peak) = fold(ledger, FOLDER, Window()).files[0], tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (counts.counted, counts.skipped, peak < 25_000_000) == (1, 1, True)
