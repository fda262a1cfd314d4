"""Time `run` beside release 0.2.0 and the countdown's own scorer, against one scripted server on loopback.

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

from tools.measuring import BASELINE, RUBRICATE, Measurement, measure, median, size_parser, unpack_baseline
from tools.scripted_server import Call, Raw, Script, ScriptedServer, api_error, write_stories

LATENCY = 0.2
CONCURRENCY = 64
RATE_LIMIT = 100


def rate_limited(per_second: int) -> Script:
    """Return a script that answers this many calls a second, and refuses the rest with a 429."""
    lock, admitted = threading.Lock(), dict[int, int]()

    def script(_: Call) -> Raw | None:
        with lock:
            second, fraction = divmod(time.monotonic(), 1)
            admitted[int(second)] = admitted.get(int(second), 0) + 1
            if admitted[int(second)] <= per_second:
                return None
        return api_error(429, "rate_limit_exceeded", retry_after_ms=f"{1000 * (1 - fraction):.0f}")

    return script


def main(folder: Path, server: ScriptedServer, stories: int, peer_stories: int, rounds: int) -> None:
    peer = [os.environ["PEER_PYTHON"], "-m", "skynet_countdown"]
    ours = [*RUBRICATE, "run", "--concurrency", str(CONCURRENCY)]
    earlier = [*unpack_baseline(folder), *ours[len(RUBRICATE) :]]
    (folder / "config.toml").touch()

    def time_run(command: Sequence[str], number: int, *flags: str, stored: bool = False) -> Measurement:
        """Measure a run on `number` stories, from an empty reply store unless `stored` is set.

        Either tool exits 0 only if every story is complete.
        """
        write_stories(folder / "stories.json", number)
        for path in [*folder.glob("out.json"), *([] if stored else folder.glob(".rubricate/*"))]:
            path.unlink()
        server.calls.clear()
        arguments = [*command, "--input", "stories.json", "--output", "out.json", *flags]
        return measure(arguments, folder, {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"})

    for command in (ours, earlier, peer):
        time_run(command, 1)  # a warm-up
    pairs = [[time_run(command, 20, "--validate-only") for command in (ours, peer)] for _ in range(rounds)]
    mine, theirs = (median(side) for side in zip(*pairs, strict=True))
    print(f"--validate-only: Rubricate {mine}; peer {theirs}; {theirs.seconds / mine.seconds:.1f}x the speed")

    theirs = time_run(peer, peer_stories)
    pairs = [[time_run(command, stories) for command in (ours, earlier)] for _ in range(rounds)]
    runs, earlier_runs = zip(*pairs, strict=True)
    mine, before = median(runs), median(earlier_runs)
    limit, speeds = len(server.calls) * LATENCY / CONCURRENCY, (stories / mine.seconds, peer_stories / theirs.seconds)
    share_of_limit = f"{limit / mine.seconds:.0%} of the limit of {limit:.2f} s"
    print(f"{stories:,} stories, {len(server.calls):,} calls: {mine}; {share_of_limit}")
    print("  each run:", ", ".join(f"{limit / each.seconds:.0%}" for each in runs))
    print(f"  {before.seconds / mine.seconds:.2f}x the speed of {BASELINE} ({before}; {limit / before.seconds:.0%})")
    print(f"  {speeds[0]:.1f} stories a second; peer {speeds[1]:.2f} on {peer_stories}; {speeds[0] / speeds[1]:.0f}x")
    time_run(ours, stories)  # so that the store is this release's own
    print(f"The same from the store: {time_run(ours, stories, stored=True)}; {len(server.calls)} calls")

    large = time_run(ours, 10 * stories)
    growth = f"{large.seconds / mine.seconds:.1f}x the time, {large.megabytes / mine.megabytes:.1f}x the memory"
    print(f"{10 * stories:,} stories: {large}; {growth}")

    server.script = rate_limited(RATE_LIMIT)
    limited = time_run(ours, stories)
    replies = json.loads((folder / "out.json").read_bytes())["provenance"]["usage"]["bought"]["replies"]
    share, refused = replies / RATE_LIMIT / limited.seconds, len(server.calls) - replies
    print(f"Limited to {RATE_LIMIT} calls a second: {limited}; {share:.0%} of that rate; {refused} 429s; no story lost")


if __name__ == "__main__":
    sizes = size_parser(__doc__, stories=1000, peer_stories=40, rounds=7).parse_args()
    if "PEER_PYTHON" not in os.environ:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(latency=LATENCY) as scripted:
        main(Path(scratch), scripted, **vars(sizes))
