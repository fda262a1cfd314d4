"""Write the digest: an edition's new items and changes as Markdown, for a newsletter."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from engine.domain.changes import Changes
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import count
from engine.report.links import safe_source_url
from engine.report.published import without_hidden_fields
from engine.report.skipped import skipped_note
from engine.report.stage_fields import stage_field_views
from engine.report.terminal.printing import number, one_line
from engine.report.wording.changes import (
    Grid,
    cause_grid,
    describe_movement,
    edition_grid,
    item_grid,
    listed_changes,
    new_entries,
    seconds_note,
    titles_in,
)
from engine.report.wording.failures import failure_verb
from engine.report.wording.items import shows_stale_prose
from engine.report.wording.method_changes import method_changes
from engine.scoring.labels import band_label, format_remaining_time

if TYPE_CHECKING:
    from engine.report.audit import AuditView

_MOST_ITEMS = 50
_MOST_EDITIONS = 12
# Besides markup: what a renderer would turn into a link, a mention or a merge tag.
_MARKUP = re.compile(r"[\\`*_\[\]|~#${}@]|:(?=//|[a-z])|(?<=www)\.", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?!\d)))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape_markdown(text: object) -> str:
    """Return the text on one line, escaped so that a Markdown renderer takes none of it for markup."""
    inline = _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return _OPENS_A_BLOCK.sub(r"\1\\", inline)


def digest_text(edition: Edition, audit: "AuditView | None" = None) -> str:
    """Return an edition's digest as Markdown, with the audit's figures if there is one."""
    return "\n\n".join(filter(None, _blocks(without_hidden_fields(edition), audit))) + "\n"


def _blocks(edition: Edition, audit: "AuditView | None") -> Iterator[str]:
    """Yield the digest's headings, paragraphs and tables in order. Some of them may be empty."""
    rubric, changes, reading = edition.methodology.spec, edition.history.changes, edition.clock_reading
    singular, plural = rubric.items.singular, rubric.items.plural
    time = f": {format_remaining_time(reading.remaining_seconds)} remaining" if reading else ""
    yield f"# {escape_markdown(rubric.about.title)}{time}"
    made = f"{edition.date}, methodology {rubric.about.full_version}, {edition.shown_profile} profile."
    yield escape_markdown(f"{made} {count(len(edition.scored), singular, plural)} counted.")
    if audit:
        yield f"**Audit:** {escape_markdown(audit.meaning)}"
        yield markdown_table(audit.figures)
    if failed := [entry.outcome for entry in edition.entries if entry.outcome.failure]:
        yield f"**Incomplete:** {escape_markdown(count(len(failed), singular, plural))} {failure_verb(failed)}."
    if edition.history.skipped:
        yield escape_markdown(skipped_note(edition.history.skipped))
    if changes:
        yield "## What changed"
        yield escape_markdown(describe_movement(changes, rubric))
        yield "\n".join(f"- {escape_markdown(sentence)}" for sentence in method_changes(changes, rubric))
        yield markdown_table(cause_grid(changes, rubric))
        yield from _changed_item_blocks(changes, edition)
        yield escape_markdown(seconds_note(changes, rubric))
    if added := new_entries(edition):
        yield f"## {'New' if changes else 'The'} {escape_markdown(plural)}"
        for entry in added[:_MOST_ITEMS]:
            yield from _item_blocks(entry, edition)
        if len(added) > _MOST_ITEMS:
            yield f"The top {_MOST_ITEMS} of {len(added):,} are shown."
    if changes:
        yield "## Editions"
        yield markdown_table(edition_grid([*edition.history.editions, changes.after], rubric, _MOST_EDITIONS))
    yield escape_markdown(rubric.about.caveat)


def _changed_item_blocks(changes: Changes, edition: Edition) -> Iterator[str]:
    """Yield the Markdown table of the changes other than new items, and a note if some are left out."""
    changed = [change for change in changes.items if change.before]
    listed = listed_changes(changed, _MOST_ITEMS)
    yield markdown_table(item_grid(changes, listed, edition.methodology.spec, titles_in(edition)))
    if len(changed) > len(listed):
        yield f"{len(changed) - len(listed):,} smaller changes are not shown."


def _item_blocks(entry: Entry, edition: Edition) -> Iterator[str]:
    """Yield one item's heading, a line with its date, band, score and source link, and its write-up.

    The answers stand in for a band and a score if it has neither. Its title and summary stand in for a write-up that is
    missing or stale.
    """
    rubric, fields, calculation = edition.methodology.spec, entry.item.fields, entry.outcome.calculation
    prose = (
        []
        if shows_stale_prose(entry.outcome, rubric)
        else stage_field_views(entry.outcome, rubric.later_stages, rubric)
    )
    headline = next((each.text for each in prose if each.is_headline), rubric.items.title_of(fields))
    yield f"### {escape_markdown(headline)}"
    facts = [fields.get(rubric.items.date)]
    if calculation:
        facts += [calculation.band and band_label(calculation.band)]
        facts += [None if calculation.score is None else f"score {number(calculation.score)}"]
    if not (calculation and (calculation.band or calculation.score is not None)):
        facts += [f"{each.label}: {each.name_of(entry.outcome.answers[each.key])}" for each in rubric.criteria]
    url = safe_source_url(fields, rubric)
    link = [_source_link(url)] if url else []
    yield " · ".join([*map(escape_markdown, filter(None, facts)), *link])
    for passage in (each for each in prose if not each.is_headline):
        yield (f"**{escape_markdown(passage.title)}:** " if passage.title else "") + escape_markdown(passage.text)
    if not prose:
        yield escape_markdown(fields.get(rubric.items.summary) or "")


def _source_link(url: str) -> str:
    """Return a Markdown link to an item's source, with the address quoted so that it cannot end the link."""
    address = quote(url, safe=":/?&=%#@+,;").replace("&", "&amp;")
    return f"[Source]({address})"


def markdown_table(grid: Grid) -> str:
    """Return a grid as a Markdown table, or an empty string if it has no rows."""
    headings = [escape_markdown(heading.lstrip(">")) for heading in grid.headings]
    rule = ["--:" if heading.startswith(">") else "---" for heading in grid.headings]
    lines = [headings, rule, *([escape_markdown(cell) for cell in row] for row in grid.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if grid.rows else ""
