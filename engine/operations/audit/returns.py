"""Gather the sheets and logs that people hand back, and check that they are still the sample that was drawn."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.events import now
from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.editions.derivation import derive
from engine.editions.recording import broken_rule_fault, first_ratings
from engine.errors import Notice, RubricateError, count, first_few, quote
from engine.inputs.ratings.columns import Columns
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.operations.audit.draws import Draw, Population
from engine.operations.skipped_rows import note_skipped_rows
from engine.options import Option

_BLIND_REVIEW = f"`review {Option.BLIND} {Option.AUDIT}`"
_NEW_DRAW = f"`audit {Option.SAMPLE}`"


class UnratedRowsError(RubricateError):
    """Some of the drawn items are not fully rated."""

    def __init__(self, problem: str, usable_size: int) -> None:
        super().__init__(problem)
        self.usable_size = usable_size
        """The number of items that were drawn before the first gap. They are a random sample by themselves."""


class ReturnedRatings(Struct, frozen=True):
    """People's ratings of a draw, from all of their sheets and logs together."""

    population: Population
    """The items that the draw was made from."""
    labels: list[str]
    """The names of the sheets and logs, for messages."""
    draw: Draw
    drawn: dict[str, Entry]
    """The drawn entries by id, in the order of the draw."""
    rows: dict[str, RatedRow]
    """People's rows by id, for the drawn items that have any rating."""
    listed: set[str]
    """The ids that have a row, even a blank one."""
    is_declared: bool = False
    """The user, and not the engine, drew the sample, and declares that it was random and rated blind."""

    @property
    def order(self) -> list[Entry]:
        """Return the whole population, with the drawn entries first and in their order."""
        rest = (entry for item_id, entry in self.population.entries.items() if item_id not in self.drawn)
        return [*self.drawn.values(), *rest]


def collect_returns(
    population: Population,
    returned: Sequence[RatingsFile],
    seed: int | None,
    notice: Notice,
    *,
    is_declared: bool = False,
) -> ReturnedRatings:
    """Check and merge the sheets and logs of one draw. If `seed` is given, the draw must have that seed.

    If the sample `is_declared`, it is every item that the files list.
    """
    population = _drawn_from(population, returned, notice)
    files = [_validate_file(file, population) for file in returned]
    if is_declared:
        files = _declared_files(files, population, notice)
        # The guarantee needs a random order, which a file that is sorted by anything does not have.
        sample = [entry for entry in population.order(0) if any(entry.item.id in file.rows for file in files)]
        draw = population.draw(0, len(sample))
    else:
        sample = population.drawn(draw := _marked_draw(files, population, seed))
    drawn, rows = {entry.item.id: entry for entry in sample}, dict[str, RatedRow]()
    for file in files:
        rated = {item_id: row for item_id, row in file.rows.items() if row.scores}
        if others := [item_id for item_id in rated if item_id not in drawn]:
            cause = "not drawn, and an audit can use only the items of its random sample"
            remedy = "Remove those rows. If the draw was extended, give the larger sheet too."
            raise RubricateError(f"{file.path}: {first_few(others)}: {cause}. {remedy}")
        rows |= {
            item_id: _merged(rows[item_id], row, item_id) if item_id in rows else row for item_id, row in rated.items()
        }
    if len(rows) < len(drawn) and all(file.log for file in files):
        notice("a review's log holds only the rows that its sheet left blank. If the sheet has ratings, give it too.")
    note_skipped_rows(population.edition, notice)
    listed = {item_id for file in files for item_id in file.rows}
    return ReturnedRatings(population, [str(file.path) for file in files], draw, drawn, rows, listed, is_declared)


def is_fully_rated(row: RatedRow | None, entry: Entry) -> bool:
    """Return whether the row rates every criterion of its item."""
    return row is not None and row.scores.keys() >= entry.outcome.answers.keys()


def peoples_entries(returns: ReturnedRatings) -> list[Entry]:
    """Return the drawn items as people rated them, in the order of the draw.

    Raise if one is not fully rated, or if its ratings cannot be scored.
    """
    drawn, methodology, entries = list(returns.drawn.values()), returns.population.edition.methodology, []
    _require_every_row(drawn, returns)
    for item in (entry.item for entry in drawn):
        row = returns.rows[item.id]
        entry = derive(Item(item.id, item.fields, (first_ratings(row, now()),)), methodology)
        if entry.outcome.calculation is None:
            raise RubricateError(f"{row.file_name}: {row.place}: {broken_rule_fault(entry) or entry.outcome.failure}")
        entries.append(entry)
    return entries


def _drawn_from(population: Population, files: Sequence[RatingsFile], notice: Notice) -> Population:
    """Return the population, or the smaller one of version 0.2.0 with a caution, if the files were drawn from that."""
    drawn_from = {draw.population for file in files for draw in map(Draw.from_mark, _marks(file)) if draw}
    if not drawn_from or population.fingerprint in drawn_from:
        return population
    with suppress(RubricateError):  # it was empty
        old = Population(population.edition, population.label, by_old_rule=True)
        if old.fingerprint in drawn_from:
            roles = population.edition.methodology.spec.items
            left_out = count(len(population.entries.keys() - old.entries.keys()), roles.singular, roles.plural)
            caution = f"this sample was drawn without {left_out} that people had only partly corrected"
            effect = "Those count as they stand, so the range does not cover their other answers."
            notice(f"{caution}. {effect} To cover them, draw again with {_NEW_DRAW}.")
            return old
    return population


def _validate_file(file: RatingsFile, population: Population) -> RatingsFile:
    """Return a sheet or log with its rows validated. Raise if it was not rated blind, or is from another population."""
    methodology, label = population.edition.methodology, file.path
    if file.log and not file.log.is_blind:
        raise RubricateError(f"{label}: was rated with the model's answers in sight. Use {_BLIND_REVIEW}.")
    if any(row.origin and row.origin.was_rated for row in file.rows.values()):
        raise RubricateError(f"{label}: is a sheet of a result's own answers. Draw a blind one with {_NEW_DRAW}.")
    for mark in _marks(file):
        if (draw := Draw.from_mark(mark)) is None:
            raise RubricateError(f"{label}: {quote(mark)} names no draw that this release knows. Restore that cell.")
        if draw.population != population.fingerprint:
            cause = f"was drawn from other items, evidence or ratings than {population.label} has"
            raise RubricateError(f"{label}: {cause}. Give the result that it was drawn from, or draw again.")
    fields = {entry.item.id: entry.item.fields for entry in population.edition.entries}
    return file.only_known_items(fields).only_fitting_rows(
        lambda item_id: methodology.spec.criteria_for(fields[item_id])
    )


def _declared_files(files: Sequence[RatingsFile], population: Population, notice: Notice) -> list[RatingsFile]:
    """Return a declared sample's files with only the population's rows, which are still a random sample of it."""
    for file in (file for file in files if _marks(file)):
        raise RubricateError(f"{file.path}: comes from {_NEW_DRAW}, so it needs no {Option.DECLARED_RANDOM}.")
    if outside := [item_id for file in files for item_id in file.rows if item_id not in population.entries]:
        notice(f"these are settled already, or have no score, so the sample does without them: {first_few(outside)}.")
    return [
        dataclasses.replace(file, rows={key: row for key, row in file.rows.items() if key in population.entries})
        for file in files
    ]


def _marks(file: RatingsFile) -> set[str]:
    """Return each `Draw.mark` in a sheet or log, which names the draw that it came from."""
    marks = {file.log.draw} if file.log else {row.origin.draw for row in file.rows.values() if row.origin}
    return marks - {""}


def _marked_draw(files: Sequence[RatingsFile], population: Population, seed: int | None) -> Draw:
    """Return the draw that the files name, at its largest size. Raise if they name none, or the seeds differ."""
    draws = [draw for file in files for draw in map(Draw.from_mark, _marks(file)) if draw]
    seeds = sorted({draw.seed for draw in draws} | ({seed} if seed is not None else set()))
    labels = first_few([str(file.path) for file in files])
    if not draws:
        column = Columns(population.edition.methodology.spec).draw
        cause = f"has no column {column}, so nothing shows a random, blind sample"
        declaring = f"If you drew one yourself, say so with {Option.DECLARED_RANDOM}."
        raise RubricateError(f"{labels}: {cause}. Give the sheet of {_NEW_DRAW} too, or use `compare`. {declaring}")
    if len(seeds) > 1:
        cause = f"the seeds {first_few(list(map(str, seeds)))} are different draws"
        remedy = f"Keep to one, and extend it with `audit {Option.RATINGS} {Option.SAMPLE}`."
        raise RubricateError(f"{labels}: {cause}. {remedy}")
    return population.draw(seeds[0], max(draw.size for draw in draws))


def _merged(first: RatedRow, second: RatedRow, item_id: str) -> RatedRow:
    """Join two rows for one item. Raise if they rate a criterion differently. Of two rationales, the first is kept."""
    if differing := [key for key, answer in second.scores.items() if first.scores.get(key, answer) != answer]:
        cause = f"{quote(item_id)} has another rating for {first_few(differing)} in {first.file_name}, {first.place}"
        remedy = "An audit takes one rating of each, so clear one of the two, or leave a file out."
        raise RubricateError(f"{second.file_name}: {second.place}: {cause}. {remedy}")
    return replace(first, scores=first.scores | second.scores, rationales=second.rationales | first.rationales)


def _require_every_row(drawn: list[Entry], returns: ReturnedRatings) -> None:
    """Raise unless every drawn item is fully rated, because the items that people skip are seldom typical."""
    gaps = [index for index, entry in enumerate(drawn) if not is_fully_rated(returns.rows.get(entry.item.id), entry)]
    files = first_few(returns.labels)
    if not returns.rows:
        raise RubricateError(f"{files}: holds no rating. Fill it in, or give the log of {_BLIND_REVIEW}.")
    if not gaps:
        return
    cause = f"{len(gaps):,} of the {len(drawn):,} drawn are not fully rated, so the rest are not a random sample"
    unrated = first_few([drawn[index].item.id for index in gaps])
    raise UnratedRowsError(f"{files}: {cause}. Rate {unrated}.", usable_size=0 if returns.is_declared else gaps[0])
