"""What changed between two editions, in the words that the summary, the page and the digest share."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from engine.domain.changes import Cause, Changes, EditionSummary, ItemChange, ItemState, RatingChange
from engine.domain.criteria import answer_text
from engine.domain.ratings import FileRater, Rater
from engine.errors import count, first_few
from engine.report.terminal.printing import number
from engine.report.wording.items import decision_notice, rater_name
from engine.scoring.labels import band_label, format_remaining_time
from engine.spec.rubric import Rubric

_LABELS = {
    Cause.ADDED: "Added",
    Cause.WITHDRAWN: "Withdrawn",
    Cause.CORRECTED: "Corrected",
    Cause.RERATED: "Rated again",
    Cause.METHODOLOGY: "Methodology",
}


class Grid(Struct, frozen=True):
    headings: list[str]
    """One that starts with '>' is over figures."""
    rows: list[list[str]]


def signed(amount: float) -> str:
    return f"{'+' if amount > 0 else '−' if amount < 0 else ''}{number(abs(amount))}"


def signed_seconds(seconds: float) -> str:
    return f"{'+' if seconds > 0 else '−'}{abs(seconds):,.2f}" if seconds else "0"


def movement(changes: Changes, rubric: Rubric) -> str:
    """In a sentence."""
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
    return f"The clock {reading}, {_way(moved)}, and the points {points}."


def cause_grid(changes: Changes, rubric: Rubric) -> Grid:
    rows = [
        [label, f"{items:,}", *_figures(changes, rubric, points, seconds)]
        for label, items, points, seconds in _causes(changes)
    ]
    return Grid(["Cause", f">{rubric.items.plural.capitalize()}", *_figure_headings(changes, rubric)], rows)


def causes_in_brief(changes: Changes, rubric: Rubric) -> str:
    """Each with its items, and with what it did to the clock or else to the total."""
    sentences = []
    for label, items, points, seconds in _causes(changes):
        effect = _way(seconds) if seconds else f"{signed(points)} to the total" if points else ""
        touched = count(items, rubric.items.singular, rubric.items.plural) if items else ""
        sentences.append(f"{label}: {', '.join(filter(None, (touched, effect)))}.")
    return " ".join(sentences)


def _causes(changes: Changes) -> Iterator[tuple[str, int, float, float]]:
    """The label, items, points and seconds of each that played a part."""
    for cause, label in _LABELS.items():
        items, points = sum(cause in change.points for change in changes.items), changes.points.get(cause, 0)
        seconds = changes.seconds.get(cause, 0) if changes.seconds else 0
        if items or points or seconds:
            yield label, items, points, seconds


def _way(seconds: float) -> str:
    return f"{abs(seconds):,.2f} seconds {'closer' if seconds < 0 else 'further away'}"


def item_grid(changes: Changes, items: list[ItemChange], rubric: Rubric, *, by_id: bool = False) -> Grid:
    rows = [
        [
            change.id if by_id else change.title,
            *_figures(changes, rubric, sum(change.points.values()), change.seconds or 0),
            account_of(change, rubric, by_key=by_id),
        ]
        for change in items
    ]
    return Grid([rubric.items.singular.capitalize(), *_figure_headings(changes, rubric), "What changed"], rows)


def _figure_headings(changes: Changes, rubric: Rubric) -> list[str]:
    return [*([">Points"] if rubric.score_names.value else []), *([">Seconds left"] if changes.seconds else [])]


def _figures(changes: Changes, rubric: Rubric, points: float, seconds: float) -> list[str]:
    return [signed(points), signed_seconds(seconds)][: len(_figure_headings(changes, rubric))]


def edition_grid(readings: list[EditionSummary], rubric: Rubric, limit: int | None = None) -> Grid:
    """Newest first."""
    columns = {
        ">Edition": [str(position) for position in range(1, len(readings) + 1)],
        "Date": [each.generated_at[:10] + ("" if each.complete else " (incomplete)") for each in readings],
        "Methodology": [f"{each.methodology_version}, {each.methodology_profile}" for each in readings],
        f">{rubric.items.plural.capitalize()} counted": [f"{each.scored:,}" for each in readings],
    }
    if rubric.score_names.value:
        columns[">Points"] = [number(each.points) for each in readings]
    if rubric.has_clock:
        seconds = (each.remaining_seconds for each in readings)
        columns[">Clock"] = ["–" if each is None else format_remaining_time(each) for each in seconds]
    return Grid(list(columns), [list(row) for row in zip(*columns.values(), strict=True)][::-1][:limit])


def rules_note(changes: Changes) -> str:
    return f"The methodology differs in {first_few(changes.rules, 8)}." if changes.rules else ""


def account_of(change: ItemChange, rubric: Rubric, *, by_key: bool = False) -> str:
    """All that happened to one item."""
    labels = {} if by_key else {criterion.key: criterion.label for criterion in rubric.criteria}
    parts = [_placings(change.before, change.after)]
    if change.decision:
        parts.append(decision_notice(change.decision))
    steps: dict[Rater, list[str]] = defaultdict(list)
    for key, rating in change.ratings.items():
        steps[rating.by].append(f"{labels.get(key, key)} {_step(rating)}")
    parts += [f"{', '.join(own)} by {_credit(by)}" for by, own in steps.items()]
    is_scored = change.before and change.after and change.before.status == change.after.status
    if (
        is_scored
        and Cause.METHODOLOGY in change.points
        and None not in (each.before for each in change.ratings.values())
    ):
        parts.append(f"The rules give it {signed(change.points[Cause.METHODOLOGY])}.")
    lists = {"Edited": change.edited, "Levels reworded": change.reworded, "Set by a person": change.rewritten}
    parts += [f"{what}: {first_few([labels.get(n, n) for n in names], 10)}." for what, names in lists.items() if names]
    return " ".join(part if part.endswith(tuple(".!?…")) else f"{part}." for part in parts if part)


def _placings(before: ItemState | None, after: ItemState | None) -> str:
    if after is None:
        return "Left out of the later edition."
    if before is None:
        return f"New: {_placing(after)}."
    return f"Was {_placing(before)}, now {_placing(after)}." if before != after else ""


def _placing(placing: ItemState) -> str:
    if placing.score is None:
        return band_label(placing.band) if placing.band else placing.status.replace("scored", "rated")
    return number(placing.score) + (f" ({band_label(placing.band)})" if placing.band else "")


def _step(change: RatingChange) -> str:
    now = answer_text(change.after)
    return f"rated {now}" if change.before is None else f"{answer_text(change.before)} → {now}"


def _credit(by: Rater) -> str:
    if isinstance(by, FileRater):
        return (by.author or by.file) + (f": {by.reason}" if by.reason else "")
    return rater_name(by)
