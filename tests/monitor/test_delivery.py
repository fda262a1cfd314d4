"""A notice goes out once, whatever else fails."""

import subprocess
from pathlib import Path

import pytest

from tests.helpers import RUBRICATE, write, write_ledgers
from tests.monitor.fleet import article, log, notices, tasks
from tools.scripted_server import Raw, ScriptedServer


@pytest.mark.slow
def test_apprise(monitor, monkeypatch):
    write_ledgers(tasks(completed=1))
    Path("notify").unlink()
    with ScriptedServer(lambda call: Raw({})) as hook:
        monkeypatch.setenv("APPRISE_URLS", f"json://127.0.0.1:{hook.server_port}/secret-token")
        monitor()
    assert [call.body["message"][:9] for call in hook.calls] == ["BOOTSTRAP"]
    assert "secret-token" not in log() + monitor.printed


def test_only_the_address_that_failed_is_tried_again(monitor, monkeypatch):
    write_ledgers(tasks(completed=1))
    statuses = [500, 200]
    with (
        ScriptedServer(lambda call: Raw({})) as sound,
        ScriptedServer(lambda call: Raw({}, statuses.pop(0))) as shaky,
    ):
        urls = [f"json://127.0.0.1:{hook.server_port}/secret-token" for hook in (sound, shaky)]
        for order in ([*urls, "nonsense://secret-token"], urls[::-1], urls):
            monkeypatch.setenv("APPRISE_URLS", " ".join(order))
            monitor()
    assert (len(sound.calls), len(shaky.calls), len(notices())) == (1, 2, 1)
    assert (log().count("address 2 in APPRISE_URLS (JSON) refused"), log().count("was not understood")) == (1, 1)
    assert "secret-token" not in log()


# Each run logs its verdict just before it sends, so this is still sending when the other two come to it.
LINGERING_NOTIFY = """#!/bin/sh
echo sent >>sent
for _ in $(seq 400); do
  [ "$(grep -c Verdict: memory/logs/2026-03-01.md)" = 3 ] && break
  sleep 0.1
done
sleep 0.5
"""


@pytest.mark.slow
def test_monitors_at_once_send_one_notice():
    write_ledgers(tasks(completed=1))
    write("notify", LINGERING_NOTIFY).chmod(0o755)
    runs = [subprocess.Popen([*RUBRICATE, "monitor", "--today", "2026-03-01"]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert (Path("sent").read_text(), log().count("sent by command")) == ("sent\n", 1)


def test_an_article_that_cannot_be_written_stops_neither_log_nor_notice(monitor):
    write_ledgers(tasks(completed=1))
    write("articles", "A file is in the way.")
    assert monitor(status=1)["change"] == "BOOTSTRAP"
    assert "Verdict: SSE_OK" in log() and "cannot be written" in log() and "Error: articles/" in monitor.printed
    assert notices()[0][0].endswith("(The article could not be written.)")
    Path("articles").unlink()
    monitor()
    assert ("BOOTSTRAP" in article(), len(notices())) == (True, 1)


def test_a_log_that_cannot_be_written_stops_neither_article_nor_notice(monitor):
    write_ledgers(tasks(completed=1))
    write("memory/logs", "A file is in the way.")
    monitor(status=1)
    assert ("BOOTSTRAP" in article(), len(notices()), monitor.printed.count("Error: memory/logs")) == (True, 1, 1)


@pytest.mark.parametrize("other", ["--print", "--json"])
def test_the_notice_has_the_output_to_itself(cli, other):
    assert "cannot share the output" in cli("monitor", "--print-notice", other, status=2).output
