"""Time `review` in Chromium on 5,000 stories, in turns with the same steps on 50.

uv run python -m tools.benchmark_review
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from engine.operations.review.composing import ProposedChange
from engine.operations.review.session import Review
from engine.operations.review.subjects import ResultSubject
from tools.benchmark_page import wordy
from tools.browser import chromium
from tools.measuring import RUBRICATE, measure
from tools.scripted_server import ScriptedServer, write_stories

SIZES = (5000, 50)
ROUNDS = 5
STEPS = 10
WEIGHT = '[data-rule="scoring.trifecta_points[3]"]'
# From the next key or edit until an element has changed, nothing is pending, and a frame has been drawn.
_STOPWATCH = """(selector) => {
    const before = document.querySelector(selector).firstElementChild;
    window.stopwatch = new Promise(done => {
        let start;
        for (const kind of ["keydown", "input"]) addEventListener(kind, () => start ??= performance.now(), true);
        const watcher = new MutationObserver(() => {
            if (document.querySelector(selector).firstElementChild === before) return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
        });
        watcher.observe(document.body, { childList: true, subtree: true });
    });
}"""


def milliseconds(page: Page, selector: str, *, key: str = "", weight: int = 0) -> float:
    page.wait_for_selector("body:not([data-busy])")
    page.evaluate(_STOPWATCH, selector)
    if key:
        page.keyboard.press(key)
    else:
        page.fill(WEIGHT, str(weight))
    return float(page.evaluate("stopwatch"))


def time_steps(page: Page) -> dict[str, list[float]]:
    timings: dict[str, list[float]] = {"move on": [], "choose a level": [], "save an answer": []}
    page.keyboard.press("n")
    page.fill("#name-form input", "benchmark")
    page.keyboard.press("Enter")
    page.wait_for_selector("#name-dialog", state="hidden")
    for _ in range(STEPS):
        timings["move on"].append(milliseconds(page, "#screen", key="j"))
        other = page.get_attribute(".question.current input:not(:checked)", "data-digit") or ""
        timings["choose a level"].append(milliseconds(page, "#outcome", key=other))
        page.fill("#reason", "A timed correction.")
        timings["save an answer"].append(milliseconds(page, "#screen", key="Enter"))
    page.click("#to-rules")
    page.wait_for_selector(WEIGHT)
    return timings | {"try a weight": [milliseconds(page, "#effects", weight=8 + step) for step in range(STEPS)]}


def write_full_log(result: Path) -> None:
    """Every story corrected and signed off, which is the most that a start has to go through."""
    with closing(
        Review(ResultSubject(result, None, None), result.with_suffix(".full.jsonl"), print, is_blind=False)
    ) as review:
        review.sign_in("benchmark")
        for name, entry in review.state.entries.items():
            review.record(name, ProposedChange({"t1": int(not entry.outcome.answers["t1"])}, {}, "Timed.", "sign_off"))


def time_review(browser: Browser, result: Path) -> dict[str, list[float]]:
    result.with_suffix(".review.jsonl").unlink(missing_ok=True)
    with first_screen(browser, result) as (page, ready):
        timings = {"first screen": [ready]} | time_steps(page)
    with first_screen(browser, result, "--log", result.with_suffix(".full.jsonl")) as (_, ready):
        return timings | {"first screen, with an act on every story": [ready]}


@contextmanager
def first_screen(browser: Browser, *arguments: object) -> Iterator[tuple[Page, float]]:
    """With the milliseconds from the command until it is drawn."""
    page, start = browser.new_page(), time.perf_counter()
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [*RUBRICATE, "review", *map(str, arguments), "--no-open"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=variables
    ) as server:
        try:
            page.goto(next(iter(server.stdout or ())).strip())
            page.wait_for_selector(".places li")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            yield page, 1000 * (time.perf_counter() - start)
        finally:
            page.close()
            server.terminate()


def main(folder: Path) -> None:
    results = {size: folder / f"{size}.json" for size in SIZES}
    with ScriptedServer(wordy) as server:
        for size, result in results.items():
            write_stories(folder / "stories.json", size)
            run = [*RUBRICATE, "run", "--input", "stories.json", "--no-store", "--output", result]
            measure(run, folder, {"OPENAI_BASE_URL": server.url})
            write_full_log(result)
    print(f"The large result is {results[SIZES[0]].stat().st_size / 2**20:.0f} MB.")
    with chromium() as browser:
        time_review(browser, results[SIZES[1]])  # a warm-up
        rounds = [{size: time_review(browser, result) for size, result in results.items()} for _ in range(ROUNDS)]
    for step in rounds[0][SIZES[0]]:
        large, small = ([timing for each in rounds for timing in each[size][step]] for size in SIZES)
        mine, other = statistics.median(large), statistics.median(small)
        print(
            f"{step}: {mine:.0f} ms, slowest {max(large):.0f}; on {SIZES[1]}, {other:.0f} ms; {mine / other:.1f} times"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
