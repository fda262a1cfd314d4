"""Time `run` beside the first release and the countdown's own scorer, against one scripted server on loopback.

PEER_PYTHON=<a Python with the peer installed> uv run python -m tools.benchmark_run
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from tools.measuring import BASELINE, RUBRICATE, Measure, baseline, measure, median
from tools.scripted_server import Call, Raw, Script, ScriptedServer, api_error, write_stories

LATENCY = 0.2
CONCURRENCY = 64
PEER_STORIES = 40
RATE_LIMIT = 100


def rate_limited(per_second: int) -> Script:
    lock, admitted = threading.Lock(), dict[int, int]()

    def script(_: Call) -> Raw | None:
        with lock:
            second, fraction = divmod(time.monotonic(), 1)
            admitted[int(second)] = admitted.get(int(second), 0) + 1
            if admitted[int(second)] <= per_second:
                return None
        return api_error(429, "rate_limit_exceeded", retry_after_ms=f"{1000 * (1 - fraction):.0f}")

    return script


def main(folder: Path, server: ScriptedServer) -> None:
    peer = [os.environ["PEER_PYTHON"], "-m", "skynet_countdown"]
    ours = [*RUBRICATE, "run", "--concurrency", str(CONCURRENCY)]
    earlier = [*baseline(folder), *ours[len(RUBRICATE) :]]
    (folder / "config.toml").touch()

    def timed(command: Sequence[str], stories: int, *flags: str, stored: bool = False) -> Measure:
        """Either tool exits 0 only if every story is complete."""
        write_stories(folder / "stories.json", stories)
        for path in [*folder.glob("out.json"), *([] if stored else folder.glob(".rubricate/*"))]:
            path.unlink()
        server.calls.clear()
        arguments = [*command, "--input", "stories.json", "--output", "out.json", *flags]
        return measure(arguments, folder, {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"})

    for command in (ours, earlier, peer):
        timed(command, 1)  # a warm-up
    rounds = [[timed(command, 20, "--validate-only") for command in (ours, peer)] for _ in range(7)]
    mine, theirs = (median(side) for side in zip(*rounds, strict=True))
    print(f"--validate-only: Rubricate {mine}; peer {theirs}; {theirs.seconds / mine.seconds:.1f}x the speed")

    theirs = timed(peer, PEER_STORIES)
    runs, earlier_runs = zip(*([timed(command, 1000) for command in (ours, earlier)] for _ in range(7)), strict=True)
    mine, before = median(runs), median(earlier_runs)
    limit, speeds = len(server.calls) * LATENCY / CONCURRENCY, (1000 / mine.seconds, PEER_STORIES / theirs.seconds)
    print(
        f"1,000 stories, {len(server.calls):,} calls: {mine}; {limit / mine.seconds:.0%} of the limit of {limit:.2f} s"
    )
    print("  each run:", ", ".join(f"{limit / each.seconds:.0%}" for each in runs))
    print(f"  {before.seconds / mine.seconds:.2f}x the speed of {BASELINE} ({before}; {limit / before.seconds:.0%})")
    print(f"  {speeds[0]:.1f} stories a second; peer {speeds[1]:.2f} on {PEER_STORIES}; {speeds[0] / speeds[1]:.0f}x")
    timed(ours, 1000)  # the first release's replies answered other prompts
    print(f"The same from the store: {timed(ours, 1000, stored=True)}; {len(server.calls)} calls")

    large = timed(ours, 10_000)
    growth = f"{large.seconds / mine.seconds:.1f}x the time, {large.megabytes / mine.megabytes:.1f}x the memory"
    print(f"10,000 stories: {large}; {growth}")

    server.script = rate_limited(RATE_LIMIT)
    limited = timed(ours, 1000)
    replies = json.loads((folder / "out.json").read_bytes())["provenance"]["usage"]["bought"]["replies"]
    share, refused = replies / RATE_LIMIT / limited.seconds, len(server.calls) - replies
    print(f"Limited to {RATE_LIMIT} calls a second: {limited}; {share:.0%} of that rate; {refused} 429s; no story lost")


if __name__ == "__main__":
    if "PEER_PYTHON" not in os.environ:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(latency=LATENCY) as scripted:
        main(Path(scratch), scripted)
