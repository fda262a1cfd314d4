"""The summary that ends a run."""

from collections import Counter, defaultdict

from engine.errors import count, first_few, shorten
from engine.report.agreement import print_reliability
from engine.report.spending import print_usage
from engine.report.terminal import number, one_line, say, table
from engine.results.assembly import Result
from engine.scoring.labels import band_label, format_evidence_pressure, format_remaining_time

_ROWS = 25
_CAUSES = 10


def print_summary(result: Result) -> None:
    rubric = result.config.rubric
    say(f"{rubric.data['title']} {rubric.data['version']}, {result.profile} profile\n")
    _print_scores(result)
    statuses = Counter(entry.status(rubric) for entry in result.entries)
    total = count(len(result.entries), rubric.items.singular, rubric.items.plural)
    say(
        ", ".join(
            [total, *(f"{amount:,} {status.replace('error', 'failed')}" for status, amount in sorted(statuses.items()))]
        )
        + "."
    )
    if reading := result.clock_reading():
        time = format_remaining_time(reading["remaining_seconds"])
        pressure = format_evidence_pressure(reading["evidence_pressure_percent"])
        say(f"Clock: {time} remaining ({count(reading['cumulative_points'], 'point')}, evidence pressure {pressure}%).")
    if caveat := rubric.data.get("caveat"):
        say(caveat)
    if "usage" in result.notes and "rescored_from" not in result.notes:
        print_usage(result.notes["usage"])
    if "reliability" in result.notes:
        print_reliability(result.notes["reliability"])
    if stale := [result.id_of(entry) for entry in result.entries if entry.stale(rubric)]:
        say(f"\nStale prose, written for other ratings or another score: {first_few(stale)}.")
    _print_failures(result)


def _print_scores(result: Result) -> None:
    scoring, items = result.config.scoring, result.config.rubric.items
    ranked = sorted(result.scored, key=lambda pair: -pair[1][scoring.score_field])
    if not ranked:
        return
    rows = (
        [
            f"{number(calculation[scoring.score_field])}/{number(calculation[scoring.maximum_field])}",
            band_label(calculation[scoring.band_field]) + (" (review)" if entry.needs_review else ""),
            shorten(result.id_of(entry), 40),
            shorten(entry.item[items.title], 80),
        ]
        for entry, calculation in ranked[:_ROWS]
    )
    table([">Score", "Band", items.id.capitalize(), items.title.capitalize()], rows)
    say(f"The top {_ROWS} of {len(ranked):,} are shown.\n" if len(ranked) > _ROWS else "")


def _print_failures(result: Result) -> None:
    failed = defaultdict(list)
    for entry in result.entries:
        if entry.error:
            failed[entry.error].append(result.id_of(entry))
    if failed:
        say(f"\nINCOMPLETE: {sum(map(len, failed.values())):,} failed.")
    for error, ids in list(failed.items())[:_CAUSES]:
        say("  " + one_line(f"{first_few(ids)}: {error}"))
    if len(failed) > _CAUSES:
        say(f"  The result lists {count(len(failed) - _CAUSES, 'more cause')}.")
