import json
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from engine.judge.backends.store import ReplyStore, StoredBatch, sqlite_address
from engine.judge.exchange import RawReply, RequestId
from tests.helpers import RUBRICATE, read, stories, story, substance, write, write_ratings, write_stories
from tests.processes import Command, fill_the_disk, obey_permissions

pytestmark = pytest.mark.usefixtures("in_memory")

STORE = Path(".rubricate/replies.sqlite")


def stages(server):
    """The calls since the last look."""
    counted = Counter(call.stage for call in server.calls)
    server.calls.clear()
    return counted


def start(output, *flags, before=None):
    return Command("run", "--input", "stories.json", "--output", output, *flags, before=before)


def needs_corrections(call):
    return call.reply("{}") if call.item.endswith("3") and len(call.turns) == 1 else None


def test_a_rerun_pays_only_for_what_is_new(run, server):
    server.script = needs_corrections
    first = run(stories(5))
    assert stages(server).total() == 18
    assert (substance(run(stories(5))), stages(server)) == (substance(first), {})
    assert "Reused from the store: 18 replies" in run.printed and "That was not paid again." in run.printed
    assert substance(run(stories(5), "--offline")) == substance(first)

    run([story("first", published_date="2020-01-01"), *stories(5)])
    assert stages(server) == {"relevance": 1, "scorer": 1, "writer": 1}
    run(stories(5), "--ratings", write_ratings({"s000": "11122222"}))
    assert stages(server) == {"writer": 1}
    run(stories(5), config="service_tier = 'flex'\n[scoring]\ntrifecta_points = [0, 2, 4, 9]")
    assert set(stages(server)) == {"writer"}
    run(stories(1), config="[relevance]\nmodel = 'other'")
    assert stages(server) == {"relevance": 1}
    run(stories(1), config=f"base_url = '{server.url}/elsewhere'")
    assert stages(server).total() == 3
    run(stories(1), "--no-store")
    assert stages(server).total() == 3


def test_a_failed_stage_is_asked_again_and_its_replies_are_kept(run, server):
    server.script = lambda call: call.reply("wrong") if call.stage == "scorer" else None
    run(stories(1), status=1)
    server.calls.clear()
    server.script = lambda call: None
    assert (run(stories(1))["complete"], stages(server)) == (True, {"scorer": 1, "writer": 1})
    with closing(sqlite3.connect(STORE)) as store:
        assert store.execute("SELECT count(*) FROM replies WHERE body LIKE '%wrong%'").fetchone() == (2,)


def test_a_stored_reply_is_validated_again(run, server):
    first = run(stories(1))
    with closing(sqlite3.connect(STORE)) as store, store:
        store.execute("UPDATE replies SET body = x'ff00' WHERE stage = 'scorer'")
    server.calls.clear()
    assert (substance(run(stories(1))), stages(server)) == (substance(first), {"scorer": 1})


@pytest.mark.parametrize("damage", ["text", "pages", "foreign", "newer"])
def test_a_damaged_store_is_named_and_left_alone(run, server, damage):
    run(stories(3))
    if damage in ("text", "pages"):
        write(STORE, b"my notes" * 100 if damage == "text" else STORE.read_bytes()[:4096] + b"\xff" * 20_000)
    else:
        with closing(sqlite3.connect(STORE)) as store:
            store.execute("PRAGMA application_id = 7" if damage == "foreign" else "PRAGMA user_version = 2")
    before = STORE.read_bytes()
    server.calls.clear()
    assert run(stories(4), status=1) is None
    assert (str(STORE) in run.printed, STORE.read_bytes() == before, server.calls) == (True, True, [])


@pytest.mark.slow
def test_two_runs_share_a_store(run, server):
    write_stories(stories(30))
    assert [process.wait() for process in [start("a.json"), start("b.json")]] == [0, 0]
    server.calls.clear()
    assert (substance(run(stories(30))), server.calls) == (substance(read("a.json")), [])


def test_a_reply_is_found_at_once_after_a_miss(tmp_path):
    replies = [
        (RequestId(f"{number:03}" * 8, "item", "stage", 0), RawReply(str(number), reused=True)) for number in range(251)
    ]
    batch = StoredBatch("file", "batch", {})
    with (
        closing(ReplyStore(tmp_path / "s", create=True)) as one,
        closing(ReplyStore(tmp_path / "s", create=True)) as other,
    ):
        assert one.find(replies[0][0].key) == []
        one.add(replies[1:])
        assert [one.find(request_id.key) for request_id, _ in replies[1:]] == [[answer] for _, answer in replies[1:]]
        one.save_batch(batch, "endpoint")
        for store in (other, one):
            store.close_batch(batch, replies[:1])
        assert one.find(replies[0][0].key) == [replies[0][1]]


@pytest.mark.slow
def test_killed_at_random_moments(run, server):
    concurrency, chance = 4, random.Random(5)
    server.script = needs_corrections
    undisturbed = run(stories(40), "--no-store")
    needed = stages(server).total()
    signals = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]
    for number in signals:
        moment, reached = len(server.calls) + chance.randint(1, 14), threading.Event()

        def watch(call, moment=moment, reached=reached):
            if len(server.calls) >= moment:
                reached.set()
            return needs_corrections(call)

        server.script, server.latency = watch, 0.05
        process = start("final.json", "--concurrency", str(concurrency))
        assert reached.wait(60)
        threading.Event().wait(chance.uniform(0, 0.06))
        process.send_signal(number)
        assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
        assert not Path("final.json").exists()
    server.latency = 0
    assert start("final.json").wait() == 0
    final = read("final.json")
    assert (substance(final), final["provenance"]["items"]) == (
        substance(undisturbed),
        undisturbed["provenance"]["items"],
    )
    # An orderly stop waits for what is in flight, so only the kills repeat anything.
    assert len({json.dumps(call.body) for call in server.calls}) == needed
    assert len(server.calls) - needed <= concurrency * signals.count(signal.SIGKILL)


@pytest.mark.slow
def test_a_stored_rerun_does_not_import_the_sdk(run, server):
    run(stories(2))
    command = [
        sys.executable,
        "-X",
        "importtime",
        *RUBRICATE[1:],
        "run",
        "--input",
        "stories.json",
        "--output",
        "o.json",
    ]
    imported = [
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    ]
    assert ("engine.operations.run" in imported, "openai" in imported, len(server.calls)) == (True, False, 6)


@pytest.mark.slow
@pytest.mark.parametrize("locked", [[STORE], [STORE.parent], [STORE, STORE.parent]], ids=["file", "folder", "both"])
def test_a_read_only_store_is_read_but_buys_nothing(run, server, locked):
    first = run(stories(2))
    server.calls.clear()
    for path in locked:
        path.chmod(0o555)
    for name, flags in (("offline.json", ["--offline"]), ("live.json", [])):
        assert start(name, *flags, before=obey_permissions).wait() == 0
        assert substance(read(name)) == substance(first)
    write_stories(stories(20))
    for flags in ([], ["--batch"]):
        assert start("more.json", *flags, before=obey_permissions).wait() == 1
    assert (server.calls, list(STORE.parent.iterdir()), Path("more.json").exists()) == ([], [STORE], False)


def test_a_disk_that_fills_during_a_run_is_named_and_the_run_resumes(run, server, monkeypatch):
    connect = sqlite3.connect

    def with_little_room(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 10")  # past this, SQLite fails as it does on a full disk
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", with_little_room)
        assert run(stories(20), "--concurrency", 1, status=1) is None
    assert "the reply store's disk is full. Free some space" in run.printed
    assert run(stories(20))["provenance"]["usage"]["reused"]["replies"] > 0


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\server\share\my replies.sqlite"), "file:////server/share/my%20replies.sqlite"),
        (PureWindowsPath(r"C:\work\#1.sqlite"), "file:///C:/work/%231.sqlite"),
        (PurePosixPath("/work/what?.sqlite"), "file:///work/what%3F.sqlite"),
    ],
)
def test_a_stores_address_names_no_host(path, address):
    assert sqlite_address(path) == address


def test_sqlite_opens_an_address_in_the_form_of_a_network_path(tmp_path):
    # On POSIX, two leading slashes name the root. So SQLite parses what Windows would give it, and finds a real folder.
    path = PureWindowsPath(f"/{tmp_path}/replies.sqlite")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(path.as_uri(), uri=True)
    with closing(sqlite3.connect(sqlite_address(path), uri=True)) as database:
        database.execute("CREATE TABLE any (thing)")
    assert (tmp_path / "replies.sqlite").exists()


@pytest.mark.slow
def test_a_store_on_a_full_disk_buys_nothing(run, server):
    run(stories(1))
    server.calls.clear()
    write_stories(stories(20))
    assert (start("more.json", before=fill_the_disk).wait(), server.calls) == (1, [])
