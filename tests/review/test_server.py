"""The command, and what its server refuses."""

import json
import re
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import read, story, write, write_stories
from tests.review.results import unrated_stories

PAGES = ["", "next", "item?id=a", "targets", "rules", "edition", "pulse", "review.css", "review.js"]
ACTIONS = ["name", "preview", "act", "undo", "redo", "trial", "config", "save"]
REQUESTS = [*((page, None) for page in PAGES), *((action, '{"name": "x"}') for action in ACTIONS)]


@pytest.fixture
def running(review):
    return review("--input", unrated_stories("a", "b"))


@pytest.mark.slow
def test_every_request_needs_the_token_and_our_own_host_and_origin(running, review):
    own = f"127.0.0.1:{running.port}"
    assert re.fullmatch(rf"http://{own}/[\w-]{{32}}/", running.address)
    assert review("--input", "stories.json", "--log", "other.jsonl").prefix != running.prefix
    for path, body in REQUESTS:
        for start in ("/", "//", running.prefix[:-2] + "/", running.prefix[:-1] + "x/", "/%C3%A9/"):
            assert running.request(start + path, body)[0] == 403
        for host in (
            "example.com",
            f"example.com:{running.port}",
            "127.0.0.1",
            f"127.0.0.1.example.com:{running.port}",
        ):
            assert running.request(path, body, Host=host)[0] == 403
        for origin in ("https://example.com", "null", "http://127.0.0.1:1", f"https://{own}"):
            assert running.request(path, body, Origin=origin)[0] == 403
        if body is None:
            assert running.request(path, Origin=f"http://{own}")[0] == 200
            assert running.request(path, Host=f"localhost:{running.port}")[0] == 200
            policy = running.headers["content-security-policy"]
            assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    running.stop()
    assert sorted(path.name for path in Path().glob("*")) == [".other.jsonl.lock", "stories.json"]


@pytest.mark.slow
def test_ctrl_c_ends_it_cleanly_and_no_request_puts_the_token_on_the_terminal(review_process):
    running = review_process("--input", unrated_stories("a"))
    for path, body in REQUESTS:
        assert running.request(path, body, Origin="null")[0] == 403
        running.request(path, body and "{}")
    assert running.prefix.strip("/") not in running.stop()
    assert (running.status, [path.name for path in Path().glob("*")]) == (0, ["stories.json"])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_it_listens_on_loopback_only(running):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[1].endswith(f":{running.port:04X}") and row[3] == "0A"] == [
        f"0100007F:{running.port:04X}"
    ]


def test_it_serves_no_file_and_writes_only_new_ones_beside_the_log(running):
    for path in ("stories.json", "../stories.json", "%2e%2e/stories.json", "item.js", "review.css/../frame.html.j2"):
        assert running.request(path)[0] == 404
    for name in ("../out", "/tmp/out", "a\\b", ".hidden", "", "a\0b", "stories.json", "x" * 300):
        assert running.post("save", 422, name=name)["problem"]
    assert running.post("config", 422, name="../out", fields={})["problem"]
    assert [path.name for path in Path().glob("[!.]*")] == ["stories.json"]


@pytest.mark.slow
def test_a_request_that_is_too_large_or_malformed_is_refused(running):
    assert running.request("act", "", **{"Content-Length": str(2**20 + 1)})[0] == 413
    assert running.request("name", iter([b" " * 2**19] * 2 + [b"{}"]))[0] == 413
    for body in ("", "{", "[]", '{"name": 1}', '{"name": "\\ud800"}', b'{"name": "\xff"}', '{"x":' + "[" * 100_000):
        assert running.request("name", body)[0] == 400
    running.act("a", 422, t1=1)  # with no name
    running.post("name", 422, name=" ")
    running.as_("Ann")
    for change in ({"t1": 2}, {"t9": 0}, {"t1": ["0", "1"]}, {"t1": []}, {}, {"decision": "retract"}):
        running.act("a", 422, **change)
    for change in ({"decision": "sign_off"}, {"decision": "restore"}, {"decision": "merge"}):
        running.act("a", 422, reason="Why.", **change)
    for into in ("a", "nowhere"):
        running.act("a", 422, reason="Why.", decision="merge", into=into)
    for texts in (
        {"writer": {"headline": "Unrated"}},
        {"writer": {"nothing": ""}},
        {"relevance": {"relevance_score": "1"}},
    ):
        running.act("a", 422, texts=texts)
    running.undo("a", 1, 409)
    assert not Path("stories.review.jsonl").exists()


@pytest.mark.slow
def test_a_blind_server_sends_nothing_of_others_answers(review, countdown, cli):
    """What it sends for a result is what it sends for the bare stories."""
    Path("bare").mkdir()
    write_stories([record["story"] for record in read(countdown)["stories"]], f"bare/{countdown}")
    servers = review(countdown, "--blind"), review("--input", f"bare/{countdown}", "--blind")
    sent = []
    for running in servers:
        running.as_("Ann")
        paths = [
            "",
            "?search=opinion",
            "?show=failed",
            "?show=band:CRITICAL",
            "next",
            "targets?search=scripted",
            "rules",
        ]
        texts = [running.request(path)[1] for path in [*paths, *(f"item?id={name}" for name in ("big", "off-topic"))]]
        texts.append(
            running.post(
                "preview", author="Ann", address="id=big", version=running.version_of("big"), ratings={"t1": ["0"]}
            )
        )
        texts += [running.post("trial", 422, fields={}), running.post("save", 422, name="peek")]
        texts.append(running.act("big", 422, decision="retract", reason="Why."))
        sent.append(re.sub(r"data-version=\S*", "", json.dumps(texts)))
    assert sent[0] == sent[1]
    assert "payroll" in sent[0]


@pytest.mark.slow
def test_a_blind_review_withholds_columns_that_hold_answers(review):
    write("flaws.csv", "id,text,Exploitation,decision,automatable_rationale\ncve-1,A flaw.,leaked,leaked,leaked\n")
    write_stories([story("a", metadata={"t1": "leaked", "old": {"our_take": "leaked"}, "desk": "shown"})])
    for arguments, name in ((["flaws.csv", "--spec", "ssvc"], "cve-1"), (["stories.json"], "a")):
        running = review("--input", *arguments, "--blind")
        assert "leaked" not in running.get("item", id=name)
        assert "matches" in running.get(search="leaked")
    assert re.search(
        "desk:.*shown.*hold answers: metadata.t1, metadata.old.our_take", running.get("item", id="a"), re.DOTALL
    )


@pytest.mark.slow
def test_it_opens_the_browser_on_the_port_that_it_is_given(review_process, cli, ssvc, monkeypatch):
    opener = write("opener", '#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    opener.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(opener.resolve()))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "Choose another, or 0" in cli("review", ssvc, "--port", port, status=1).output
    running = review_process(ssvc, "--port", port, opens=True)
    for _ in range(1000):
        if Path("opened").exists():
            break
        time.sleep(0.01)
    assert (running.port, Path("opened").read_text().strip()) == (port, running.address)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "either a result or --input"),
        ("x.json --input stories.json", 2, "either a result or --input"),
        ("x.json --skip-invalid", 2, "only with --input"),
        ("x.json --log x.json", 2, "must end in .jsonl"),
        ("missing.json", 1, "cannot be read"),
        ("stories.json", 1, "is not a result"),
        ("--input stories.json --spec fleet", 1, "needs a rubric"),
        ("--input stories.json --log nowhere/x.jsonl", 1, "its folder does not exist"),
        ("--input stories.json --log notes.jsonl", 1, "is not a review log"),
    ],
)
def test_a_bad_start_is_explained(cli, arguments, status, message):
    unrated_stories("a")
    write("notes.jsonl", '{"id": "a"}\n')
    assert message in cli("review", *arguments.split(), "--no-open", status=status).output
