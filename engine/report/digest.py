"""An edition's news as Markdown, for a newsletter."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from engine.domain.changes import Cause, Changes
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import count
from engine.report.change_wording import Grid, cause_grid, edition_grid, item_grid, movement, rules_note
from engine.report.item_views import passages, source_of
from engine.report.terminal import number, one_line
from engine.report.wording import shows_stale_prose
from engine.scoring.labels import band_label, format_remaining_time

_MOST_ITEMS = 50
_MOST_EDITIONS = 12
# Besides markup: what opens a list, and what a renderer would turn into a link, a mention or a merge tag.
_MARKUP = re.compile(r"[\\`*_\[\]|~#!${}@]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=\S)(?!\d\d)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escaped(text: object) -> str:
    """On one line, and nothing in it is markup."""
    return _MARKUP.sub(_with_backslash, one_line(text)).translate(_ENTITIES)


def _with_backslash(found: re.Match[str]) -> str:
    ends_a_sentence = found[0] in ".)" and found.string[found.start() - 1].isdigit()
    return found[0] if ends_a_sentence and not found.string[: found.start()].isdigit() else f"\\{found[0]}"


def digest_text(edition: Edition) -> str:
    return "\n\n".join(filter(None, _blocks(edition))) + "\n"


def _blocks(edition: Edition) -> Iterator[str]:
    rubric, changes, reading = edition.methodology.spec, edition.history.changes, edition.clock_reading
    singular, plural = rubric.items.singular, rubric.items.plural
    time = f": {format_remaining_time(reading.remaining_seconds)} remaining" if reading else ""
    yield f"# {escaped(rubric.about.title)}{time}"
    made = (
        f"{edition.stamp.generated_at[:10]}, methodology {rubric.about.full_version}, {edition.shown_profile} profile."
    )
    yield escaped(f"{made} {count(len(edition.scored), singular, plural)} counted.")
    if failed := sum(bool(entry.outcome.failure) for entry in edition.entries):
        yield f"**Incomplete:** {escaped(count(failed, singular, plural))} failed."
    if changes:
        yield "## What changed"
        yield escaped(f"{movement(changes, rubric)} {rules_note(changes)}")
        yield _table(cause_grid(changes, rubric))
        yield _table(item_grid(changes, rubric, _MOST_ITEMS))
        yield _rest(len(changes.items))
    if news := _news(edition, changes):
        yield f"## {'New' if changes else 'The'} {escaped(plural)}"
        for entry in news[:_MOST_ITEMS]:
            yield from _write_up(entry, edition)
        yield _rest(len(news))
    if changes:
        yield "## Editions"
        yield _table(edition_grid([*edition.history.editions, changes.after], rubric, _MOST_EDITIONS))
    yield escaped(rubric.about.caveat)


def _news(edition: Edition, changes: Changes | None) -> list[Entry]:
    """Highest first. In a first edition, every item is new."""
    added = {change.id for change in changes.items if Cause.ADDED in change.points} if changes else None
    ranked = sorted(edition.scored, key=lambda pair: -edition.methodology.scoring.height(pair[1]))
    return [entry for entry, _ in ranked if added is None or entry.item.id in added]


def _write_up(entry: Entry, edition: Edition) -> Iterator[str]:
    rubric, fields, calculation = edition.methodology.spec, entry.item.fields, entry.outcome.calculation
    prose = [] if shows_stale_prose(entry.outcome, rubric) else passages(entry.outcome, rubric.later_stages, rubric)
    yield f"### {escaped(next((each.text for each in prose if each.is_headline), rubric.items.title_of(fields)))}"
    facts = [fields.get(rubric.items.date)]
    if calculation:
        facts += [calculation.band and band_label(calculation.band)]
        facts += [None if calculation.score is None else f"score {number(calculation.score)}"]
    link = (
        [f"[Source]({quote(url, safe=':/?&=%#@+,;').replace('&', '&amp;')})"]
        if (url := source_of(fields, rubric))
        else []
    )
    yield " · ".join([*map(escaped, filter(None, facts)), *link])
    for passage in (each for each in prose if not each.is_headline):
        yield (f"**{escaped(passage.title)}:** " if passage.title else "") + escaped(passage.text)
    if not prose:
        yield escaped(fields.get(rubric.items.summary) or "")


def _rest(total: int) -> str:
    return f"The first {_MOST_ITEMS} of {total:,} are shown." if total > _MOST_ITEMS else ""


def _table(grid: Grid) -> str:
    headings = [escaped(heading.lstrip(">")) for heading in grid.headings]
    rule = ["--:" if heading.startswith(">") else "---" for heading in grid.headings]
    lines = [headings, rule, *([escaped(cell) for cell in row] for row in grid.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if grid.rows else ""
