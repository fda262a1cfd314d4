"""Time `review` in Chromium on 5,000 stories, in turns with the same steps on 50, and with release 0.2.0.

uv run python -m tools.benchmark_review
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from engine.domain.answers import Answer
from engine.operations.review.composing import ProposedChange
from engine.operations.review.opened import Review
from engine.operations.review.session import Session
from engine.operations.review.subjects import ResultSubject
from tools.benchmark_page import wordy_reply
from tools.browser import chromium
from tools.measuring import BASELINE, RUBRICATE, environment, measure, size_parser, unpack_baseline
from tools.scripted_server import ScriptedServer, write_stories

WEIGHT = '[data-rule="scoring.trifecta_points[3]"]'
# Times from the next key or edit until an element has changed, nothing is pending, and a frame has been drawn.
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


def time_action(page: Page, selector: str, *, key: str = "", weight: int = 0) -> float:
    """Press a key, or else type a weight. Return the milliseconds until the selected element has been redrawn."""
    page.wait_for_selector("body:not([data-busy])")
    page.evaluate(_STOPWATCH, selector)
    if key:
        page.keyboard.press(key)
    else:
        page.fill(WEIGHT, str(weight))
    return float(page.evaluate("stopwatch"))


def time_steps(page: Page, steps: int) -> dict[str, list[float]]:
    """Correct `steps` stories and try as many weights. Return the milliseconds of each action, by its kind."""
    timings: dict[str, list[float]] = {"move on": [], "choose a level": [], "save an answer": []}
    page.keyboard.press("n")
    page.fill("#name-form input", "benchmark")
    page.keyboard.press("Enter")
    page.wait_for_selector("#name-dialog", state="hidden")
    for _ in range(steps):
        timings["move on"].append(time_action(page, "#screen", key="j"))
        level = page.locator(".question.current input:not(:checked)").first
        other = level.get_attribute("data-digits") or level.get_attribute("data-digit") or ""  # as in 0.2.0
        timings["choose a level"].append(time_action(page, "#outcome", key=other))
        page.fill("#reason", "A timed correction.")
        timings["save an answer"].append(time_action(page, "#screen", key="Enter"))
    page.click("#to-rules")
    page.wait_for_selector(WEIGHT)
    return timings | {"try a weight": [time_action(page, "#effects", weight=8 + step) for step in range(steps)]}


def write_full_log(result: Path) -> None:
    """Write a log that corrects and signs off every story, which is the most that a review replays as it starts."""
    with closing(
        Review(ResultSubject(result, None, None), result.with_suffix(".full.jsonl"), print, is_blind=False)
    ) as review:
        session = Session(review, "benchmark")
        for item_id, entry in session.state.entries.items():
            flipped: dict[str, Answer] = {"t1": int(not entry.outcome.answers["t1"])}
            session.record(item_id, ProposedChange(flipped, {}, "Timed.", "sign_off"))


def time_review(browser: Browser, program: list[str], result: Path, steps: int) -> dict[str, list[float]]:
    """Time a review of a result that has no log, and then the start of one with a full log, if there is one."""
    result.with_suffix(".review.jsonl").unlink(missing_ok=True)
    with first_screen(browser, program, result) as (page, ready):
        timings = {"first screen": [ready]} | time_steps(page, steps)
    if (full_log := result.with_suffix(".full.jsonl")).exists():
        with first_screen(browser, program, result, "--log", full_log) as (_, ready):
            timings["first screen, with an act on every story"] = [ready]
    return timings


@contextmanager
def first_screen(browser: Browser, program: list[str], result: Path, *flags: object) -> Iterator[tuple[Page, float]]:
    """Start a review, and yield its page with the milliseconds from the command until that page was drawn."""
    page, start = browser.new_page(), time.perf_counter()
    command = [*program, "review", str(result), *map(str, flags), "--no-open"]
    with subprocess.Popen(
        command, cwd=result.parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment()
    ) as server:
        try:
            page.goto(next(iter(server.stdout or ())).strip())
            page.wait_for_selector(".places li")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            yield page, 1000 * (time.perf_counter() - start)
        finally:
            page.close()
            server.terminate()


def main(folder: Path, stories: int, few_stories: int, rounds: int, steps: int) -> None:
    sides = {
        "large": (RUBRICATE, stories),
        "small": (RUBRICATE, few_stories),
        BASELINE: (unpack_baseline(folder), stories),
    }
    results = {side: folder / f"{side}.json" for side in sides}
    with ScriptedServer(wordy_reply) as server:
        for side, (program, size) in sides.items():
            write_stories(folder / "stories.json", size)
            run = [*program, "run", "--input", "stories.json", "--no-store", "--output", results[side]]
            measure(run, folder, {"OPENAI_BASE_URL": server.url})
            if side != BASELINE:  # it cannot read this release's logs
                write_full_log(results[side])
    print(f"The large result is {results['large'].stat().st_size / 2**20:.0f} MB.")
    with chromium() as browser:
        time_review(browser, RUBRICATE, results["small"], steps)  # a warm-up
        timings = [
            {side: time_review(browser, program, results[side], steps) for side, (program, _) in sides.items()}
            for _ in range(rounds)
        ]
    for step in timings[0]["large"]:
        taken = {side: [timing for each in timings for timing in each[side].get(step, [])] for side in sides}
        large = taken.pop("large")
        mine, others = statistics.median(large), {side: statistics.median(own) for side, own in taken.items() if own}
        beside = "; ".join(f"{side} {other:.0f} ms, {mine / other:.2f} times that" for side, other in others.items())
        print(f"{step}: {mine:.0f} ms, slowest {max(large):.0f}; {beside}")


if __name__ == "__main__":
    arguments = size_parser(__doc__, stories=5000, few_stories=50, rounds=5, steps=10).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(arguments))
