"""Carry an index on in its folder, and publish its editions.

Each result in the folder tells what has changed since the last edition that was published, and not since the file
before it, so that work in progress is never news.
"""

import dataclasses
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from engine.editions.acts import count_recorded_acts
from engine.editions.changes import as_next_edition
from engine.editions.edition import Edition
from engine.errors import RubricateError, command_line, count, first_few, ignore
from engine.inputs.ratings.logged_ratings import act_as_row
from engine.inputs.ratings.review_log import active_acts, is_review_log, read_log
from engine.operations.last_edition import LastEdition
from engine.operations.opening import open_result
from engine.options import Option
from engine.results.index_folder import IndexFolder, Publication


class UnfinishedError(RubricateError):
    """An edition is not published, since an editor still has work to do on it."""


def adds_nothing(edition: Edition, last: LastEdition, date: str | None, index: IndexFolder) -> bool:
    """Return whether an edition has just what the index's latest has. A new date counts until that is published."""
    was, now = last.methodology, edition.methodology
    return (
        {entry.item.id: entry.item for entry in edition.entries} == last.items
        and (was.values, was.spec.documents, was.spec.templates) == (now.values, now.spec.documents, now.spec.templates)
        and (date in (None, last.edition.date) or _is_published(last, index))
    )


def for_index(edition: Edition, last: LastEdition | None, date: str | None, index: IndexFolder) -> Edition:
    """Return the edition as the index keeps it after `last`: dated, and with the changes since the last published.

    With no `date`, a correction of an unpublished edition keeps that edition's.
    """
    if date is None and last and len(edition.entries) == len(last.items) and not _is_published(last, index):
        date = last.saved.history.date
    earlier = last.saved.history.editions if last else ()  # from before the index had a folder
    history = replace(edition.history, editions=earlier, changes=None, date=date)
    edition = dataclasses.replace(edition, history=history)
    if not (publications := index.publications()):
        return edition
    is_latest = last is not None and _is_published(last, index)
    return as_next_edition(last.edition if last and is_latest else published_edition(publications[-1], index), edition)


def require_date_in_order(date: str | None, index: IndexFolder) -> None:
    """Raise if an edition of this date would come before one that has been published, or lie in the future."""
    if date and date > (datetime.now(UTC) + timedelta(days=1)).date().isoformat():  # it is tomorrow in some places
        raise RubricateError(f"{Option.DATE} {date} is in the future. Give today or an earlier day.")
    for last in index.publications()[-1:]:
        if date and date < (published := published_edition(last, index).date):
            cause = f"edition {last.number} has been published, and its date is {published}"
            raise RubricateError(f"{index.path}: {cause}. Give that day or a later one as {Option.DATE}.")


def published_edition(publication: Publication, index: IndexFolder) -> Edition:
    """Read an edition that has been published. Raise if another file has taken its place."""
    path = index.path / publication.file
    last = open_result(path)
    if last.saved.stamp.generated_at != publication.generated_at:
        raise RubricateError(f"{path}: is not the file that was published under this name. Restore that one.")
    return last.verified()


def publish_latest(last: LastEdition, index: IndexFolder, *, allows_unfinished: bool) -> bool:
    """Mark the index's latest edition as published, and return whether it was not already.

    Raise UnfinishedError if a review's acts are missing from it or, unless that is allowed, if an item has failed or
    is flagged.
    """
    edition = last.verified()
    if unsaved := unsaved_reviews(edition, index):
        raise UnfinishedError(*unsaved)
    if _is_published(last, index):
        return False
    if not allows_unfinished and (unfinished := _unfinished_items(edition)):
        remedy = f"Deal with them in `{command_line('review', index.path)}`, or give {Option.ALLOW_UNFINISHED}."
        raise UnfinishedError(f"{last.label}: is not published: {unfinished}. {remedy}")
    publications = index.publications()
    if publications and not _follows(edition, published_edition(publications[-1], index)):
        cause = "its changes do not run from the last published edition, as when a file is copied into the folder"
        raise RubricateError(f"{last.label}: {cause}. Remove it, and make the edition with `run {Option.INDEX}`.")
    index.mark_published(
        Publication(len(edition.history.editions) + 1, Path(last.label).name, edition.stamp.generated_at)
    )
    return True


def unsaved_logs(edition: Edition, index: IndexFolder) -> dict[Path, int]:
    """Return each review's log in the folder that has acts which this edition lacks, with the number of those."""
    items, found = {entry.item.id: entry.item for entry in edition.entries}, {}
    for path in filter(is_review_log, sorted(index.path.glob("*.jsonl"))):
        log, missing = read_log(path, ignore), 0
        for item_id, acts in active_acts(() if log.header.blind else log.acts).items():
            rows = [act_as_row(act, path.name).row for act in acts]
            missing += len(rows) - count_recorded_acts(rows, items[item_id]) if item_id in items else 0
        if missing:
            found[path] = missing
    return found


def unsaved_note(log: Path, missing: int, index: IndexFolder) -> str:
    """Return a message that says how many acts of a review's log the index lacks, and how to save or drop them."""
    command = command_line("run", Option.INDEX, index.path, Option.RATINGS, log)
    remedy = f"Save the edition in the review, or run `{command}`. To drop them, move the log elsewhere."
    return f"{log}: has {count(missing, 'act')} that the latest edition lacks. {remedy}"


def unsaved_reviews(edition: Edition, index: IndexFolder) -> list[str]:
    """Return an `unsaved_note` for each of `unsaved_logs`."""
    return [unsaved_note(log, missing, index) for log, missing in unsaved_logs(edition, index).items()]


def _follows(edition: Edition, before: Edition) -> bool:
    """Return whether `before` is the last of an edition's earlier editions."""
    return any(each.generated_at == before.stamp.generated_at for each in edition.history.editions[-1:])


def _is_published(last: LastEdition, index: IndexFolder) -> bool:
    return any(each.generated_at == last.saved.stamp.generated_at for each in index.publications())


def _unfinished_items(edition: Edition) -> str:
    """Return a clause that names the items that failed and those that are flagged, or "" if there are none."""
    kinds = {
        "failed": [entry.item.id for entry in edition.entries if entry.outcome.failure],
        "flagged for review": [entry.item.id for entry in edition.entries if entry.outcome.needs_review],
    }
    return ", and ".join(f"{len(ids):,} {kind} ({first_few(ids)})" for kind, ids in kinds.items() if ids)
