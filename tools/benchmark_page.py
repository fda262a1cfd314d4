"""Time the page for 5,000 stories in Chromium, in turns with an earlier release's page for the same result.

uv run python -m tools.benchmark_page [--baseline COMMIT]
"""

import json
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from tools.browser import chromium
from tools.measuring import BASELINE, RUBRICATE, measure, size_parser, unpack_baseline
from tools.scripted_server import Call, ScriptedServer, Tree, write_stories

# Each script gives the milliseconds until the next frame is drawn.
_DRAWN = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)));"
_OPEN = f"async () => {{ {_DRAWN} return performance.now(); }}"
_FIRST_PAINT = """new Promise(done => new PerformanceObserver(list => done(list.getEntries().at(-1).startTime))
    .observe({ type: "paint", buffered: true }))"""
_CHANGE = f"""async ([id, value]) => {{
    const start = performance.now(), control = document.getElementById(id);
    control.value = value;
    control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    {_DRAWN} return performance.now() - start; }}"""
_MORE = f"""async () => {{
    const start = performance.now();
    document.querySelector(".more").click();
    {_DRAWN} return performance.now() - start; }}"""


def wordy_reply(call: Call) -> Tree:
    """Return a reply about as long as a model's, with no sentence twice."""
    pieces = json.dumps(call.output()).replace("scripted headline", f"headline for {call.item}").split("Scripted.")
    length = 75 if call.stage == "writer" else 20
    return call.reply("".join(f"{piece}{f'text{n} ' * length}" for n, piece in enumerate(pieces[:-1])) + pieces[-1])


def time_page(browser: Browser, path: Path) -> dict[str, float]:
    """Open a page and use each of its controls. Return the milliseconds that each step took."""
    page = browser.new_page()
    page.goto(path.as_uri())
    ready = page.evaluate(_OPEN)
    timings = {"first paint": page.evaluate(_FIRST_PAINT), "ready": ready}
    page.evaluate("document.getElementById('controls').scrollIntoView()")
    page.evaluate(_OPEN)
    # Each of these brings other stories into the list.
    for control, value in (("band", "band:CRITICAL"), ("search", "case s4"), ("sort", "title")):
        timings[control] = page.evaluate(_CHANGE, [control, value])
    timings["show more"] = page.evaluate(_MORE)
    page.close()
    return timings


def main(folder: Path, stories: int, rounds: int, baseline: str) -> None:
    commands = {"now": RUBRICATE, baseline: unpack_baseline(folder, baseline)}
    write_stories(folder / "stories.json", stories)
    with ScriptedServer(wordy_reply) as server:
        run = "run --input stories.json --output result.json --no-store".split()
        measure([*commands[baseline], *run], folder, {"OPENAI_BASE_URL": server.url})
    pages = {side: folder / f"{side}.html" for side in commands}
    for side, command in commands.items():
        made = measure([*command, "report", "result.json", "--output", pages[side]], folder)
        print(f"{side}: {pages[side].stat().st_size / 2**20:.1f} MB, made in {made.seconds:.1f} s")
    with chromium() as browser:
        time_page(browser, pages["now"])  # a warm-up
        timings = [{side: time_page(browser, page) for side, page in pages.items()} for _ in range(rounds)]
    for step in timings[0]["now"]:
        mine, theirs = (statistics.median(each[side][step] for each in timings) for side in pages)
        print(f"{step}: {mine:.0f} ms; {baseline} {theirs:.0f} ms; {mine / theirs:.2f} of its time")


if __name__ == "__main__":
    parser = size_parser(__doc__, stories=5000, rounds=11)
    parser.add_argument("--baseline", default=BASELINE, metavar="COMMIT", help="default: release 0.2.0")
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(sizes))
