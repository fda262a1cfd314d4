"""Time many single `arate` calls at once beside one `rate` of the same rows, against a scripted server on loopback.

uv run python -m tools.benchmark_api
"""

import asyncio
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import rubricate
from tools.measuring import size_parser
from tools.scripted_server import ScriptedServer

SETTINGS = [(0.2, 64), (0.05, 16), (0.0, 16)]
"""These are the server's latency in seconds, and the concurrency. With no latency, only our own work counts."""
SPEC = {
    "title": "Help desk",
    "criteria": {key: {"levels": ["Poor.", "Fair.", "Good."]} for key in ("tone", "answer", "clarity")},
    "calculation": {"score": "tone + answer + clarity"},
}


def time_both(url: str, concurrency: int, size: int, rounds: int) -> tuple[float, float]:
    """Return the median seconds of one `rate` and of the single calls. They take turns, each with an empty store."""
    os.environ |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
    rubric, rows = rubricate.load(SPEC), [{"reply": f"Reply {number}. " + "Words. " * 50} for number in range(size)]

    def together(store: Path) -> list[rubricate.Rated]:
        return [rubric.rate(rows, concurrency=concurrency, store=store)]

    async def singly(store: Path) -> list[rubricate.Rated]:
        return await asyncio.gather(*(rubric.arate([row], concurrency=concurrency, store=store) for row in rows))

    def seconds(is_single: bool) -> float:
        with tempfile.TemporaryDirectory() as folder:
            store, start = Path(folder, "replies.sqlite"), time.perf_counter()
            results = asyncio.run(singly(store)) if is_single else together(store)
            elapsed = time.perf_counter() - start
        assert sum(row.score is not None for result in results for row in result) == size
        return elapsed

    rubric.rate(rows[:1], store=None)  # imports the SDK and the prices
    pairs = [(seconds(False), seconds(True)) for _ in range(rounds)]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def main(rows: int, rounds: int) -> None:
    for latency, concurrency in SETTINGS:
        # In a process of its own, the client does not share the server's interpreter.
        with ScriptedServer(latency=latency) as server, ProcessPoolExecutor(1, get_context("spawn")) as client:
            one, many = client.submit(time_both, server.url, concurrency, rows, rounds).result()
            assert len(server.calls) == 2 * rows * rounds + 1
        setting = f"{latency * 1000:.0f} ms a reply, {concurrency} at once"
        print(f"{setting}: one rate {one:.2f} s; {rows:,} arate calls {many:.2f} s; {many / one:.2f} times as long")


if __name__ == "__main__":
    main(**vars(size_parser(__doc__, rows=1000, rounds=5).parse_args()))
