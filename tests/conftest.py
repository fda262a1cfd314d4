import gc
import json
import os
import sys
from functools import cache

import pytest
from hypothesis import settings

from engine import load_config
from engine.spec.loading import load_spec
from tests import commands
from tests.helpers import ROOT, read, write, write_stories
from tests.in_memory import InMemoryConnection
from tools.scripted_server import ScriptedServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
if "MUTANT_UNDER_TEST" in os.environ:
    sys.setrecursionlimit(5000)  # mutmut puts frames of its own around each call


def pytest_collection_finish():
    # Otherwise the collector walks every imported library again and again.
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Give each test its own working folder, and no way to reach a real provider."""
    monkeypatch.chdir(tmp_path)
    prefixes = ("OPENAI_", "APPRISE_", "WEBHOOK_")
    for name in [name for name in os.environ if name.startswith(prefixes) or "_API_KEY" in name]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def config():
    return load_config()


@pytest.fixture(scope="session", autouse=True)
def _in_memory():
    """Let in-process runs reach any scripted server without HTTP, in fixtures of every scope."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.judge.backends.connection.Connection", InMemoryConnection)
        yield


@pytest.fixture(scope="session", autouse=True)
def _default_spec_loaded_once():
    """Share the default spec between commands, since loading it is a third of a short one."""
    load_once = cache(load_spec)

    def load(name, **options):
        return (load_once if name == "countdown" else load_spec)(name, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.operations.configuration.load_spec", load)
        patch.setattr("engine.operations.resolve.load_spec", load)
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_wait_for_the_disk():
    """Write real files without waiting for each to reach the disk, which only a power cut could tell."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.fsync", lambda descriptor: None)
        yield


@pytest.fixture
def over_http(monkeypatch):
    """Send this test's requests through the real SDK, over loopback."""
    monkeypatch.setattr(InMemoryConnection, "is_enabled", False)


@pytest.fixture(autouse=True)
def _judge_over_http(request):
    if request.path.is_relative_to(ROOT / "tests" / "judge"):
        request.getfixturevalue("over_http")


@pytest.fixture
def server(monkeypatch):
    """Run a scripted server, and send the test's requests to it."""
    with ScriptedServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    """Retry a failed request, and wait for a server's cache, for milliseconds instead of seconds."""
    monkeypatch.setattr("engine.judge.backends.pacing._FIRST_BACKOFF", 0.001)
    monkeypatch.setattr("engine.judge.backends.pacing._LONGEST_BACKOFF", 0.02)
    monkeypatch.setattr("engine.judge.backends.warm_up._LONGEST_WAIT", 0.02)


@pytest.fixture
def cli():
    """Give a function that runs a command in this process and checks its exit status."""
    return commands.invoke


@pytest.fixture
def run(cli, tmp_path):
    """Give a function that runs on stories or a file, and returns the result or None. See `.output` and `.printed`."""

    def invoke(stories, *flags, config=None, status=0):
        invoke.output = tmp_path / f"result-{len(list(tmp_path.glob('result-*')))}.json"
        source = write_stories(stories) if isinstance(stories, list) else stories
        settings = [] if config is None else ["--config", write("settings.toml", config)]
        outcome = cli("run", "--input", source, "--output", invoke.output, *settings, *flags, status=status)
        invoke.printed = outcome.output
        return read(invoke.output) if invoke.output.exists() else None

    return invoke


@pytest.fixture
def rescore(cli, tmp_path):
    """Give a function that rescores a result file, and returns the new result or None. See `.output` and `.printed`."""

    def invoke(source, *flags, config=None, status=0):
        invoke.output = tmp_path / f"rescored-{len(list(tmp_path.glob('rescored-*')))}.json"
        settings = [] if config is None else ["--config", write("settings.toml", config)]
        invoke.printed = cli("rescore", source, "--output", invoke.output, *settings, *flags, status=status).output
        return read(invoke.output) if invoke.output.exists() else None

    return invoke


@pytest.fixture
def monitor(cli):
    """Give a function that runs `monitor --json` beside a ./notify that records its arguments in notices.jsonl."""
    recorder = "import json, sys; print(json.dumps(sys.argv[1:]), file=open('notices.jsonl', 'a')); print('sent')"
    write("notify", f"#!{sys.executable}\n{recorder}\n").chmod(0o755)

    def invoke(*flags, today="2026-03-01", status=0):
        outcome = cli("monitor", "--json", "--today", today, *flags, status=status)
        invoke.printed = outcome.output
        return json.loads(outcome.stdout) if outcome.stdout else None

    return invoke
