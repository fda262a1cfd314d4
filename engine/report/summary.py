"""The summary that ends a run."""

from collections import Counter, defaultdict

from engine.editions.edition import Edition
from engine.errors import count, first_few, shorten
from engine.report.reliability import print_reliability
from engine.report.spending import print_usage
from engine.report.terminal import number, one_line, say, table
from engine.report.wording import shows_stale_prose
from engine.scoring.labels import band_label, format_evidence_pressure, format_remaining_time

_ROWS = 25
_CAUSES = 10


def print_summary(edition: Edition) -> None:
    rubric, history = edition.methodology.spec, edition.history
    say(f"{rubric.about.title} {rubric.about.full_version}, {edition.stamp.methodology_profile} profile\n")
    _print_scores(edition)
    statuses = Counter(entry.outcome.status.replace("error", "failed") for entry in edition.entries)
    total = count(len(edition.entries), rubric.items.singular, rubric.items.plural)
    amounts = [f"{statuses[name]:,} {name}" for name in ("assessed", "failed", "excluded", "written") if statuses[name]]
    say(", ".join([total, *amounts]) + ".")
    if reading := edition.clock_reading:
        time = format_remaining_time(reading.remaining_seconds)
        pressure = format_evidence_pressure(reading.evidence_pressure_percent)
        say(f"Clock: {time} remaining ({count(reading.cumulative_points, 'point')}, evidence pressure {pressure}%).")
    if rubric.about.caveat:
        say(rubric.about.caveat)
    if history.usage and not history.rescored_from:
        print_usage(history.usage)
    if edition.reliability:
        print_reliability(edition.reliability)
    if stale := [entry.item.id for entry in edition.entries if shows_stale_prose(entry.outcome, rubric)]:
        say(f"\nStale prose, written for other ratings or another score: {first_few(stale)}.")
    _print_failures(edition)


def _print_scores(edition: Edition) -> None:
    roles, ranked = edition.methodology.spec.items, sorted(edition.scored, key=lambda pair: -pair[1].score)
    if not ranked:
        return
    rows = (
        [
            f"{number(calculation.score)}/{number(edition.methodology.scoring.maximum)}",
            band_label(calculation.band) + (" (review)" if entry.outcome.needs_review else ""),
            shorten(entry.item.id, 40),
            shorten(entry.item.fields[roles.title], 80),
        ]
        for entry, calculation in ranked[:_ROWS]
    )
    table([">Score", "Band", roles.id.capitalize(), roles.title.capitalize()], rows)
    say(f"The top {_ROWS} of {len(ranked):,} are shown.\n" if len(ranked) > _ROWS else "")


def _print_failures(edition: Edition) -> None:
    failed = defaultdict(list)
    for entry in edition.entries:
        if entry.outcome.failure:
            failed[str(entry.outcome.failure)].append(entry.item.id)
    if failed:
        say(f"\nINCOMPLETE: {sum(map(len, failed.values())):,} failed.")
    for error, ids in list(failed.items())[:_CAUSES]:
        say("  " + one_line(f"{first_few(ids)}: {error}"))
    if len(failed) > _CAUSES:
        say(f"  The result lists {count(len(failed) - _CAUSES, 'more cause')}.")
