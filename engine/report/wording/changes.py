"""Put the changes between two editions into words and tables, for the summary, the page and the digest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from engine.domain.changes import Cause, Changes, EditionSummary, ItemChange, ItemState, RatingChange
from engine.domain.outcomes import Entry
from engine.domain.ratings import FileRater, Rater
from engine.editions.edition import Edition
from engine.errors import count, first_few
from engine.report.terminal.printing import number
from engine.report.wording.items import BY_KEY, Naming, decision_notice, rater_name
from engine.scoring.labels import band_label, format_remaining_time
from engine.spec.rubric import Rubric

_CAUSE_LABELS = {
    Cause.ADDED: "Added",
    Cause.WITHDRAWN: "Withdrawn",
    Cause.CORRECTED: "Corrected",
    Cause.RERATED: "Rated again",
    Cause.METHODOLOGY: "Methodology",
}


class Grid(Struct, frozen=True):
    """A table of text, which the terminal, the page and the digest each draw in their own way."""

    headings: list[str]
    """A heading that starts with '>' marks a column of figures. The mark itself is not shown."""
    rows: list[list[str]]


class _CauseTotal(NamedTuple):
    """How many items one `Cause` of change touched, and what it did to the total and to the time left."""

    label: str
    items: int
    points: float
    seconds: float


def signed(amount: float) -> str:
    """Return a number with a plus or a typographic minus in front of it. Zero has no sign."""
    return f"{'+' if amount > 0 else '−' if amount < 0 else ''}{number(abs(amount))}"


def signed_seconds(seconds: float) -> str:
    """Return seconds with their sign and two decimal places, or "0"."""
    return f"{'+' if seconds > 0 else '−'}{abs(seconds):,.2f}" if seconds else "0"


def describe_movement(changes: Changes, rubric: Rubric) -> str:
    """Say in a sentence or two how the clock, the total score or the count of items moved between the editions."""
    before, after = changes.before, changes.after
    points = f"from {number(before.points)} to {number(after.points)}"
    points = f"went {points}" if before.points != after.points else f"stayed at {number(after.points)}"
    if before.remaining_seconds is None or after.remaining_seconds is None:
        counted = f"{rubric.items.plural.capitalize()} counted: {before.scored:,} then, {after.scored:,} now."
        return f"The total score {points}. {counted}" if rubric.score_names.value else counted
    start, end = map(format_remaining_time, (before.remaining_seconds, after.remaining_seconds))
    if not (moved := after.remaining_seconds - before.remaining_seconds):
        return f"The clock stayed at {end}, and the points {points}."
    reading = f"still reads {end}" if start == end else f"went from {start} to {end}"
    return f"The clock {reading}, {_seconds_and_direction(moved)}, and the points {points}."


def cause_grid(changes: Changes, rubric: Rubric) -> Grid:
    """Return a row for each cause of change, such as "Corrected": its item count, and any points and seconds."""
    rows = [
        [label, f"{items:,}", *_figure_cells(changes, rubric, points, seconds)]
        for label, items, points, seconds in _cause_totals(changes)
    ]
    return Grid(["Cause", f">{rubric.items.plural.capitalize()}", *_figure_headings(changes, rubric)], rows)


def causes_in_brief(changes: Changes, rubric: Rubric) -> str:
    """Return a short sentence for each cause of change: its items, and its effect on the clock or else the total."""
    sentences = []
    for label, items, points, seconds in _cause_totals(changes):
        effect = _seconds_and_direction(seconds) if seconds else f"{signed(points)} to the total" if points else ""
        touched = count(items, rubric.items.singular, rubric.items.plural) if items else ""
        sentences.append(f"{label}: {', '.join(filter(None, (touched, effect)))}.")
    return " ".join(sentences)


def _cause_totals(changes: Changes) -> Iterator[_CauseTotal]:
    """Yield the item count, points and seconds of each `Cause`, unless all three are zero."""
    uncounted = sum(
        not each.before and each.after is not None and each.after.status != "scored" for each in changes.items
    )
    for cause, label in _CAUSE_LABELS.items():
        items, points = (
            sum(cause in change.points for change in changes.items) - uncounted * (cause is Cause.ADDED),
            changes.points.get(cause, 0),
        )
        seconds = changes.seconds.get(cause, 0) if changes.seconds else 0
        if items or points or seconds:
            yield _CauseTotal(label, items, points, seconds)
    if uncounted:
        yield _CauseTotal("New, but not counted", uncounted, 0, 0)


def _seconds_and_direction(seconds: float) -> str:
    """Return a change in the time left, such as "4.36 seconds closer"."""
    return f"{abs(seconds):,.2f} seconds {'closer' if seconds < 0 else 'further away'}"


def titles_in(edition: Edition) -> dict[str, str]:
    """Return the title of each of an edition's items, by its id."""
    return {entry.item.id: edition.methodology.spec.items.title_of(entry.item.fields) for entry in edition.entries}


def item_grid(changes: Changes, items: list[ItemChange], rubric: Rubric, titles: Mapping[str, str] | None) -> Grid:
    """Return a table that says what changed for each of these items.

    Given the later edition's `titles`, it names items by title and criteria by label. Otherwise it gives ids and keys.
    """
    naming = BY_KEY if titles is None else Naming(rubric)
    rows = [
        [
            change.id if titles is None else change.title,
            *_figure_cells(changes, rubric, sum(change.points.values()), change.seconds or 0),
            _describe_change(change, rubric, naming, titles or {}),
        ]
        for change in items
    ]
    return Grid([rubric.items.singular.capitalize(), *_figure_headings(changes, rubric), "What changed"], rows)


def _figure_headings(changes: Changes, rubric: Rubric) -> list[str]:
    """Return the headings for points, if the spec has a score, and for seconds, if both editions have a clock."""
    return [*([">Points"] if rubric.score_names.value else []), *([">Seconds left"] if changes.seconds else [])]


def _figure_cells(changes: Changes, rubric: Rubric, points: float, seconds: float) -> list[str]:
    """Return the cells that go under `_figure_headings`."""
    return [signed(points), signed_seconds(seconds)][: len(_figure_headings(changes, rubric))]


def edition_grid(editions: list[EditionSummary], rubric: Rubric, limit: int | None = None) -> Grid:
    """Return a table of the editions, newest first. With a limit, it has only that many."""
    columns = {
        ">Edition": [str(position) for position in range(1, len(editions) + 1)],
        "Date": [each.day + ("" if each.complete else " (incomplete)") for each in editions],
        "Methodology": [f"{each.methodology_version}, {each.methodology_profile}" for each in editions],
        f">{rubric.items.plural.capitalize()} counted": [f"{each.scored:,}" for each in editions],
    }
    if rubric.score_names.value:
        columns[">Points"] = [number(each.points) for each in editions]
    if rubric.has_clock:
        seconds = (each.remaining_seconds for each in editions)
        columns[">Clock"] = ["–" if each is None else format_remaining_time(each) for each in seconds]
    return Grid(list(columns), [list(row) for row in zip(*columns.values(), strict=True)][::-1][:limit])


def is_by_an_editor(change: ItemChange) -> bool:
    """Return whether an editor has decided on, corrected or rewritten an item that readers had already seen."""
    return bool(change.before and (change.decision or change.rewritten or Cause.CORRECTED in change.points))


def listed_changes(changes: Sequence[ItemChange], most_others: int) -> list[ItemChange]:
    """Return every change by an editor, however small, and then up to `most_others` other changes."""
    others = [change for change in changes if not is_by_an_editor(change)]
    return [*filter(is_by_an_editor, changes), *others[:most_others]]


def new_entries(edition: Edition) -> list[Entry]:
    """Return the scored entries that an edition added, highest first. In a first edition, every item is new.

    An item that was added by an editor's decision, such as a restored one, does not count as new.
    """
    changes = edition.history.changes
    added = {each.id for each in changes.items if Cause.ADDED in each.points and not each.decision} if changes else None
    rank = edition.methodology.scoring.ranking(highest_first=True)
    ranked = sorted(edition.scored, key=lambda pair: rank(pair[1]))
    return [entry for entry, _ in ranked if added is None or entry.item.id in added]


def seconds_note(changes: Changes, rubric: Rubric) -> str:
    """Return sentences on why an item's seconds here differ from its own step of the clock, or "" if it has none."""
    if not any(change.seconds for change in changes.items):
        return ""
    singular = rubric.items.singular
    return (
        f"These seconds share out the clock's whole move, with every point worth the same. A {singular}'s own entry "
        f"gives its step along the clock's path, which depends on the {rubric.items.plural} before it. So the two can "
        "differ, and so can its step in another edition."
    )


def _describe_change(change: ItemChange, rubric: Rubric, naming: Naming, titles: Mapping[str, str]) -> str:
    """Return sentences that tell all that happened to one item."""
    parts = [_state_change(change.before, change.after, rubric)]
    if change.decision:
        parts.append(decision_notice(change.decision, titles.get(change.decision.into or "")))
    steps: dict[Rater, list[str]] = defaultdict(list)
    for key, rating in change.ratings.items():
        steps[rating.by].append(f"{naming.of(key)} {_rating_change(key, rating, naming)}")
    parts += [f"{', '.join(own)} by {_rater_and_reason(by)}" for by, own in steps.items()]
    kept_its_status = change.before and change.after and change.before.status == change.after.status
    has_first_rating = any(rating.before is None for rating in change.ratings.values())
    if kept_its_status and Cause.METHODOLOGY in change.points and not has_first_rating:
        parts.append(f"The rules give it {signed(change.points[Cause.METHODOLOGY])}.")
    lists = {
        "Edited": list(map(naming.field, change.edited)),
        "Levels reworded": list(map(naming.of, change.reworded)),
        "Set by a person": list(map(naming.of, change.rewritten)),
    }
    parts += [f"{what}: {first_few(names, 10)}." for what, names in lists.items() if names]
    return " ".join(part if part.endswith(tuple(".!?…")) else f"{part}." for part in parts if part)


def _state_change(before: ItemState | None, after: ItemState | None, rubric: Rubric) -> str:
    """Say that an item is new, is gone, or has another score, band or status, or else return an empty string."""
    if after is None:
        return "Left out of the later edition."
    if before is None:
        return f"New: {_state_text(after, rubric)}."
    return f"Was {_state_text(before, rubric)}, now {_state_text(after, rubric)}." if before != after else ""


def _state_text(state: ItemState, rubric: Rubric) -> str:
    """Return an item's score and band, or its status if it has neither."""
    if state.score is None:
        rated = "rated with no score" if rubric.score_names.value else "rated"
        return band_label(state.band) if state.band else state.status.replace("scored", rated)
    return number(state.score) + (f" ({band_label(state.band)})" if state.band else "")


def _rating_change(key: str, change: RatingChange, naming: Naming) -> str:
    """Return a change of answer, such as "1 → 2", or "rated 2" if there was no earlier answer."""
    now = naming.answer(key, change.after)
    return f"rated {now}" if change.before is None else f"{naming.answer(key, change.before)} → {now}"


def _rater_and_reason(by: Rater) -> str:
    """Return who changed a rating: a person, or else their file, with any reason given; or a model or a panel."""
    if isinstance(by, FileRater):
        return (by.author or by.file) + (f": {by.reason}" if by.reason else "")
    return rater_name(by)
