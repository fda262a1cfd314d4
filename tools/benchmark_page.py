"""Time the page for 5,000 stories in Chromium, beside the page for 100.

uv run python -m tools.benchmark_page
"""

import json
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from tools.browser import chromium
from tools.measuring import RUBRICATE, measure
from tools.scripted_server import Call, ScriptedServer, Tree, write_stories

# Each gives the milliseconds until the next frame is drawn.
_DRAWN = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)));"
_OPEN = f"async () => {{ {_DRAWN} return performance.now(); }}"
_FIRST_PAINT = """new Promise(done => new PerformanceObserver(list => done(list.getEntries().at(-1).startTime))
    .observe({ type: "paint", buffered: true }))"""
_CHANGE = f"""async ([id, value]) => {{
    const start = performance.now(), control = document.getElementById(id);
    control.value = value;
    control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    {_DRAWN} return performance.now() - start; }}"""


def wordy(call: Call) -> Tree:
    """Replies about as long as a model's, with no sentence twice."""
    pieces = json.dumps(call.output()).split("Scripted.")
    length = 75 if call.stage == "writer" else 20
    return call.reply("".join(f"{piece}{f'text{n} ' * length}" for n, piece in enumerate(pieces[:-1])) + pieces[-1])


def time_page(browser: Browser, path: Path) -> dict[str, float]:
    page = browser.new_page()
    page.goto(path.as_uri())
    ready = page.evaluate(_OPEN)
    timings = {"first paint": page.evaluate(_FIRST_PAINT), "ready": ready}
    for control, value in (("band", "band:CRITICAL"), ("search", "case 4"), ("sort", "title")):
        timings[control] = page.evaluate(_CHANGE, [control, value])
    page.close()
    return timings


def main(folder: Path) -> None:
    for stories in (100, 5000):
        write_stories(folder / "stories.json", stories)
        page = folder / f"{stories}.html"
        with ScriptedServer(wordy) as server:
            run = ["run", "--input", "stories.json", "--output", f"{stories}.json", "--no-store"]
            measure([*RUBRICATE, *run], folder, {"OPENAI_BASE_URL": server.url})
        made = measure([*RUBRICATE, "report", f"{stories}.json", "--output", page], folder)
        with chromium() as browser:
            rounds = [time_page(browser, page) for _ in range(5)]
        figures = ", ".join(f"{step} {statistics.median(r[step] for r in rounds):.0f} ms" for step in rounds[0])
        print(f"{stories:,} stories, {page.stat().st_size / 2**20:.1f} MB, made in {made.seconds:.1f} s: {figures}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
