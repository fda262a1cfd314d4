"""Print the summary that ends a run."""

from collections import Counter, defaultdict

from engine.editions.edition import Edition
from engine.errors import count, first_few, ignore, shorten
from engine.expressions.functions import plain
from engine.operations.grouping.variables import EditionVariables
from engine.report.skipped import print_skipped
from engine.report.subtotals import leading_subtotals, subtotal_means
from engine.report.tallies import average_score, level_tallies, outcome_tallies, without_a_score
from engine.report.terminal.changes import print_history
from engine.report.terminal.printing import number, one_line, say, table
from engine.report.terminal.reliability import print_reliability
from engine.report.terminal.same_events import print_same_events
from engine.report.terminal.spending import print_usage
from engine.report.wording.items import (
    band_heading,
    conflict_note,
    outdated_note,
    shows_stale_prose,
    value_text,
)
from engine.scoring.labels import format_evidence_pressure, format_remaining_time

_STATUSES = ("assessed", "failed", "excluded", "withdrawn", "written")
_MOST_ROWS = 25
_MOST_CAUSES = 10
_MOST_VALUE_COLUMNS = 4


def print_summary(edition: Edition) -> None:
    """Print an edition's worst scores, counts, clock, cost and changes, and then whatever needs attention."""
    rubric, history = edition.methodology.spec, edition.history
    say(f"{rubric.about.title} {rubric.about.full_version}, {edition.shown_profile} profile\n")
    _print_scores(edition)
    _print_subtotals(edition)
    if not rubric.score_names.value:
        _print_tallies(edition)
    statuses = Counter(
        "withdrawn" if entry.outcome.current.withdrawal else entry.outcome.status.replace("error", "failed")
        for entry in edition.entries
    )
    total = count(len(edition.entries), rubric.items.singular, rubric.items.plural)
    amounts = [f"{statuses[name]:,} {name}" for name in _STATUSES if statuses[name]]
    say(", ".join([total, *amounts]) + ".")
    _print_mean(edition)
    if reading := edition.clock_reading:
        time = format_remaining_time(reading.remaining_seconds)
        pressure = format_evidence_pressure(reading.evidence_pressure_percent)
        say(f"Clock: {time} remaining ({count(reading.cumulative_points, 'point')}, evidence pressure {pressure}%).")
    if rubric.about.caveat:
        say(rubric.about.caveat)
    if history.usage and not history.rescored_from:
        print_usage(history.usage)
    print_history(history, rubric)
    if edition.reliability:
        print_reliability(edition.reliability, edition.methodology.scoring)
    if stale := [entry.item.id for entry in edition.entries if shows_stale_prose(entry.outcome, rubric)]:
        say(f"\nStale prose, written for other ratings or another score: {first_few(stale)}.")
    print_skipped(history.skipped)
    print_same_events(edition.entries, rubric.items, _MOST_ROWS)
    _print_disputed(edition)
    _print_outdated(edition)
    _print_failures(edition)


def _print_scores(edition: Edition) -> None:
    """Print up to `_MOST_ROWS` items with their main derived values: the worst by score, or else the top by band."""
    rubric, scoring = edition.methodology.spec, edition.methodology.scoring
    roles, names = rubric.items, scoring.names
    lists_lowest = bool(names.value) and rubric.better == "higher"
    rank = scoring.ranking(highest_first=not lists_lowest)
    ranked = sorted(edition.scored, key=lambda pair: rank(pair[1]))
    others = [name for name in scoring.outcomes if name != names.band] if names.value else scoring.value_names
    columns = list(dict.fromkeys(filter(None, [names.value, names.band, *others])))[:_MOST_VALUE_COLUMNS]
    if not (ranked and columns):
        return
    has_titles = any(roles.title_of(entry.item.fields) != entry.item.id for entry, _ in ranked[:_MOST_ROWS])
    out_of = "" if scoring.out_of is None else f"/{number(plain(scoring.out_of))}"
    rows = []
    for entry, calculation in ranked[:_MOST_ROWS]:
        cells = [
            value_text(calculation.values[name])
            + (out_of if name == names.value and calculation.score is not None else "")
            for name in columns
        ]
        cells[-1] += " (review)" if entry.outcome.needs_review else ""
        title = [shorten(roles.title_of(entry.item.fields), 80)] if has_titles else []
        rows.append([*cells, shorten(entry.item.id, 40), *title])
    headings = {names.value: f">{scoring.labels.get(names.value, 'Score')}", names.band: band_heading(scoring)}
    title_heading = [roles.title.capitalize()] if has_titles else []
    table(
        [*(headings.get(name) or scoring.label(name) for name in columns), roles.id.capitalize(), *title_heading], rows
    )
    which = "lowest" if lists_lowest else "top" if names.value or names.band else "first"
    say(f"The {which} {_MOST_ROWS} of {len(ranked):,} are shown.\n" if len(ranked) > _MOST_ROWS else "")


def _print_mean(edition: Edition) -> None:
    """Print the mean score of the items that count, if they have scores."""
    absent = without_a_score(edition)
    if (average := average_score(edition)) is not None:
        maximum = edition.methodology.scoring.out_of
        out_of = "" if maximum is None else f" of {number(plain(maximum))}"
        say(f"Mean score: {number(average)}{out_of}, over the {len(edition.scored) - len(absent):,} with a score.")
    if absent:
        say(
            one_line(
                f"The score is absent for {first_few(absent)}, so no mean has {'it' if len(absent) == 1 else 'them'}."
            )
        )


def _print_subtotals(edition: Edition) -> None:
    """Print the mean of each group's subtotal, where those stand in for many criteria."""
    if means := subtotal_means(edition):
        cells = ([each.label, number(each.mean), number(each.possible) if each.possible else ""] for each in means)
        table(["", ">Mean subtotal", ">Of"], cells)
        say()


def _print_tallies(edition: Edition) -> None:
    """Print how many items have each value of a derived category such as a band, and each level of each criterion."""
    variables = EditionVariables(edition, ignore)
    if tallies := [
        *outcome_tallies(variables),
        *([] if leading_subtotals(edition.methodology.scoring) else level_tallies(variables)),
    ]:
        rows = (
            [tally.label if index == 0 else "", value.label, f"{len(value.item_ids):,}"]
            for tally in tallies
            for index, value in enumerate(tally.values)
        )
        table(["", "Level", f">{edition.methodology.spec.items.plural.capitalize()}"], rows)
        say()


def _print_disputed(edition: Edition) -> None:
    """Print up to `_MOST_ROWS` items on which editors disagree, with each editor's answer."""
    disputed = [entry for entry in edition.entries if entry.outcome.is_disputed]
    if disputed:
        say("\nTo review: editors changed these in different ways, and neither saw the other's change.")
        say("To settle one, change the answer or sign it off, in a sheet or a review of this result.")
    for entry in disputed[:_MOST_ROWS]:
        say("  " + one_line(f"{entry.item.id}: {conflict_note(entry.outcome)}"))
    if len(disputed) > _MOST_ROWS:
        say(f"  The result's sheet flags {len(disputed) - _MOST_ROWS:,} more.")


def _print_outdated(edition: Edition) -> None:
    """Print the items whose evidence or criteria have changed since they were judged, grouped by what changed."""
    outdated = defaultdict(list)
    for entry in (entry for entry in edition.entries if entry.outcome.is_outdated):
        outdated[outdated_note(entry)].append(entry.item.id)
    if outdated:
        say("\nTo review: these were judged on evidence or wording that has since changed. Their ratings are kept.")
        say("Sign each off in the review or a sheet, or continue the result with --rerate or --rerate-criterion.")
    for note, item_ids in outdated.items():
        say("  " + one_line(f"{first_few(item_ids, _MOST_ROWS)}: {note}"))


def _print_failures(edition: Edition) -> None:
    """Print the items that failed, grouped by cause, for up to `_MOST_CAUSES` causes."""
    if failed := edition.failed_ids:
        say(f"\nINCOMPLETE: {sum(map(len, failed.values())):,} failed.")
    for error, item_ids in list(failed.items())[:_MOST_CAUSES]:
        say("  " + one_line(f"{first_few(item_ids)}: {error}"))
    if len(failed) > _MOST_CAUSES:
        say(f"  The result lists {count(len(failed) - _MOST_CAUSES, 'more cause')}.")
