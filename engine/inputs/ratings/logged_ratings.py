"""Read a review's log as a ratings file. Each act in the log becomes a row, so an item may have many rows."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from engine.domain.answers import answer_from_json
from engine.domain.checklists import MAX_ENTRIES, blank_entries
from engine.domain.ratings import Act, Decision
from engine.errors import Notice, RubricateError, first_few, quote
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import ActRow, LoggedRows, RatedRow, RatingsFile
from engine.inputs.ratings.review_log import LoggedAct, LogHeader, ReviewLog, active_acts
from engine.options import Option
from engine.spec.methodology import Methodology

LOST_MERGE = "a merge does not count, since the item that it leads to is gone"


def logged_ratings(path: Path, log: ReviewLog, methodology: Methodology, options: ReadOptions) -> RatingsFile:
    """Return a review's log as a `RatingsFile`, with one summary row for each item, and each act as a row in `log`.

    Undone acts are kept apart, and do not count in the summary. Warn of answers that the spec lacks, and raise if the
    log seems to be for another spec.
    """
    log_name, active = file_name(path), active_acts(log.acts)
    acts = {item_id: [act_as_row(act, log_name) for act in item_acts] for item_id, item_acts in active.items()}
    _check_against_spec(
        path, log.header, [act.row for item_acts in acts.values() for act in item_acts], methodology, options.notice
    )
    undone = {act.undoes for act in log.acts} - {act.act for item_acts in active.values() for act in item_acts}
    undone_rows: dict[str, list[RatedRow]] = {}
    for act in (act for act in log.acts if act.act in undone):
        undone_rows.setdefault(act.id, []).append(act_as_row(act, log_name).row)
    rows = {item_id: _summary_row(item_acts) for item_id, item_acts in acts.items()}
    logged = LoggedRows(
        acts, undone_rows, log.header.blind, log.header.draw, log.header.of, log.acts[0].at if log.acts else ""
    )
    return RatingsFile(path, rows, options, log=logged)


def for_present_items(ratings: RatingsFile, ids: Collection[str]) -> RatingsFile:
    """Return a log without its acts on items that are gone, and without its merges into those, and note each.

    An unknown id that a review wrote is no slip: its row has left the input. A script's acts, which have no `saw`, are
    kept, to be refused like a sheet's rows. A sheet is returned as it is.
    """
    if ratings.log is None:
        return ratings
    logged = ratings.log.by_item
    acts = {
        item_id: [without_lost_merge(act, ids) for act in own]
        for item_id, own in logged.items()
        if item_id in ids or not all(act.saw for act in own)
    }
    if gone := [quote(item_id) for item_id in logged if item_id not in acts]:
        ratings.options.notice(f"{ratings.path}: {gone_items_note(gone)}")
    if unmerged := [quote(item_id) for item_id, own in acts.items() if own != logged[item_id]]:
        ratings.options.notice(f"{ratings.path}: {first_few(unmerged)}: {LOST_MERGE}.")
    rows = {
        item_id: ratings.rows[item_id] if own == logged[item_id] else _summary_row(own) for item_id, own in acts.items()
    }
    return dataclasses.replace(ratings, rows=rows, log=replace(ratings.log, by_item=acts))


def gone_items_note(names: Sequence[str]) -> str:
    """Return sentences that say what becomes of a log's acts on these items, which are no longer there."""
    cause = f"no item has {'that id' if len(names) == 1 else 'those ids'} now"
    return (
        f"the acts on {first_few(names)} do not count, since {cause}. They are kept, and count if an item comes back."
    )


def without_lost_merge(act: ActRow, ids: Collection[str]) -> ActRow:
    """Return a review's act without its decision, if that merges its item into one that is not among these ids."""
    into = act.row.decision.into if act.row.decision else None
    return act if into is None or into in ids or not act.saw else replace(act, row=replace(act.row, decision=None))


def act_as_row(act: LoggedAct, log_name: str) -> ActRow:
    """Return a logged act as a row of ratings.

    The row's place includes the time, so that a result can tell it from the act of that number in any other log.
    """
    scores, kept = ({key: answer_from_json(each) for key, each in own.items()} for own in (act.ratings, act.kept))
    place = f"act {act.act} at {act.at}"
    row = RatedRow(log_name, place, scores, {}, act.author, act.reason, act.asked, texts=act.texts)
    if act.decision:
        row = replace(row, decision=Decision(Act(act.decision), row.rater, act.into))
    return ActRow(row, act.at, act.saw, act.mark, kept, act.showed, act.admits)


def _summary_row(acts: Sequence[ActRow]) -> RatedRow:
    """Merge an item's acts into one row, with the latest answer to each criterion.

    Answers that the reviewer saw and kept count too. The decision is the last one that readers are shown, and the
    author, reason and texts are the last act's.
    """
    total = replace(acts[-1].row, scores={}, rationales={}, asked={}, decision=None)
    for act in acts:
        row = act.row
        total.scores.update(act.kept | row.scores)
        total.rationales.update(dict.fromkeys(row.scores, row.reason or ""))
        total.asked.update(row.asked)
        if row.decision and row.decision.act not in (Act.SIGN_OFF, Act.KEEP_BOTH):
            total = replace(total, decision=row.decision)
    return total


def _check_against_spec(
    path: Path, header: LogHeader, rows: list[RatedRow], methodology: Methodology, notice: Notice
) -> None:
    """Warn of logged answers that the spec does not allow, and of texts for stages that it lacks.

    These are only warnings, because a spec may change after a review. Raise if no answer fits and the log names another
    spec.
    """
    rubric, scoring = methodology.spec, methodology.scoring
    criteria = scoring.with_entries(blank_entries(MAX_ENTRIES if rubric.checklist else 0)).by_key
    given = [(row.place, key, answer) for row in rows for key, answer in row.scores.items()]
    misfits = [f"{place} ({key})" for place, key, answer in given if answer not in criteria.get(key, ())]
    if misfits and len(misfits) == len(given) and header.spec != rubric.name:
        cause = f"was rated by {header.spec}, and none of its answers fits the spec {rubric.name}"
        raise RubricateError(f"{path}: {cause}. Check {Option.SPEC}.")
    if misfits:
        notice(f"{path}: {first_few(misfits)}: the spec has no such answer, so it stays on record but does not count.")
    stages = {stage.name for stage in (rubric.rating_stage, *rubric.later_stages)}
    if unread := [f"{row.place} ({stage})" for row in rows for stage in row.texts if stage not in stages]:
        notice(f"{path}: {first_few(unread)}: the spec has no such stage to edit, so its text is not read.")
