"""The sheets and logs that people hand back, and whether they are still the sample that was drawn."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.editions.derivation import derive
from engine.editions.supplied import row_fault, supplied_ratings
from engine.errors import RubricateError, command_line, first_few, quote
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.columns import Columns
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.routing import for_ratings
from engine.operations.audit.draws import Draw, Population


class ReturnedRatings(Struct, frozen=True):
    paths: Sequence[Path]
    draw: Draw
    drawn: dict[str, Entry]
    """By id, in the order of the draw."""
    rows: dict[str, RatedRow]
    """By id: those of the drawn that have any rating."""
    listed: set[str]
    """The ids that have a row, even a blank one."""


def read_returns(
    population: Population, paths: Sequence[Path], seed: int | None, options: ReadOptions
) -> ReturnedRatings:
    """`seed`, if it is given, must be theirs."""
    files = [_read(path, population, options) for path in paths]
    draw = _marked_draw(files, population, seed)
    drawn, rows = {entry.item.id: entry for entry in population.drawn(draw)}, dict[str, RatedRow]()
    for file in files:
        rated = {name: row for name, row in file.rows.items() if row.scores}
        if others := [name for name in rated if name not in drawn]:
            cause = "not drawn, and only a random sample tells of the rest"
            remedy = "Remove those rows. If the draw was extended, give the larger sheet too."
            raise RubricateError(f"{file.path}: {first_few(others)}: {cause}. {remedy}")
        rows |= {name: _merged(rows[name], row, name) if name in rows else row for name, row in rated.items()}
    if len(rows) < len(drawn) and all(file.log for file in files):
        options.notice("a log has only what its sheet left blank. If that sheet has any ratings, give it too.")
    return ReturnedRatings(paths, draw, drawn, rows, {name for file in files for name in file.rows})


def audit_command(result: Path, sheets: Sequence[Path], *, new_size: int | None = None) -> str:
    """The one that reads these sheets or, with `new_size`, makes their draw that large."""
    ratings = (word for path in sheets for word in ("--ratings", path))
    resizing = ("--sample", new_size, "--output", "NEW.csv") if new_size else ()
    return command_line("audit", result, *ratings, *resizing)


def is_whole(row: RatedRow | None, entry: Entry) -> bool:
    return row is not None and row.scores.keys() >= entry.outcome.answers.keys()


def peoples_entries(population: Population, returns: ReturnedRatings) -> list[Entry]:
    """The drawn items as people rated them, in the order of the draw. None may be missing."""
    drawn, entries = list(returns.drawn.values()), []
    _require_every_row(drawn, returns, population.path)
    for item in (entry.item for entry in drawn):
        row = returns.rows[item.id]
        entries.append(
            entry := derive(Item(item.id, item.fields, supplied_ratings(row)), population.edition.methodology)
        )
        if entry.outcome.calculation is None:
            raise RubricateError(f"{row.file_name}: {row.place}: {row_fault(entry) or entry.outcome.failure}")
    return entries


def _read(path: Path, population: Population, options: ReadOptions) -> RatingsFile:
    methodology = population.edition.methodology
    file = read_corrections(path, methodology, for_ratings(options, methodology))
    if file.log and not file.log.is_blind:
        raise RubricateError(f"{path}: was rated with the model's answers in sight. Use `review --blind --audit`.")
    if any(row.origin and row.origin.was_rated for row in file.rows.values()):
        raise RubricateError(f"{path}: is a sheet of a result's own answers. Draw a blind one with `audit --sample`.")
    for mark in _marks(file):
        if (draw := Draw.marked(mark)) is None:
            raise RubricateError(f"{path}: {quote(mark)} names no draw that this release knows. Restore that cell.")
        if draw.population != population.fingerprint:
            cause = f"was drawn from other items, evidence or ratings than {population.path} has"
            raise RubricateError(f"{path}: {cause}. Give the result that it was drawn from, or draw again.")
    fields = {entry.item.id: entry.item.fields for entry in population.edition.entries}
    return file.of_known(fields).fitting(lambda name: methodology.spec.criteria_for(fields[name]), whole=False)


def _marks(file: RatingsFile) -> set[str]:
    marks = {file.log.draw} if file.log else {row.origin.draw for row in file.rows.values() if row.origin}
    return marks - {""}


def _marked_draw(files: Sequence[RatingsFile], population: Population, seed: int | None) -> Draw:
    """The largest, where a draw has been extended."""
    draws = [draw for file in files for draw in map(Draw.marked, _marks(file)) if draw]
    seeds = sorted({draw.seed for draw in draws} | ({seed} if seed is not None else set()))
    names = first_few([str(file.path) for file in files])
    if not draws:
        column = Columns(population.edition.methodology.spec).draw
        cause = f"has no column {column}, so nothing shows a random, blind sample"
        raise RubricateError(f"{names}: {cause}. Give the sheet of `audit --sample` too, or else use `compare`.")
    if len(seeds) > 1:
        cause = f"the seeds {first_few(list(map(str, seeds)))} are different draws"
        raise RubricateError(f"{names}: {cause}. Keep to one, and extend it with `audit --ratings --sample`.")
    return population.draw(seeds[0], max(draw.size for draw in draws))


def _merged(first: RatedRow, second: RatedRow, name: str) -> RatedRow:
    if differing := [key for key, answer in second.scores.items() if first.scores.get(key, answer) != answer]:
        cause = f"{quote(name)} has another rating for {first_few(differing)} in {first.file_name}, {first.place}"
        raise RubricateError(
            f"{second.file_name}: {second.place}: {cause}. An audit takes one: clear either, or leave a file out."
        )
    return replace(first, scores=first.scores | second.scores, rationales=second.rationales | first.rationales)


def _require_every_row(drawn: list[Entry], returns: ReturnedRatings, result: Path) -> None:
    """What people skip is seldom typical. What comes before the first gap is a random sample all the same."""
    gaps = [index for index, entry in enumerate(drawn) if not is_whole(returns.rows.get(entry.item.id), entry)]
    files = first_few(list(map(str, returns.paths)))
    if not returns.rows:
        raise RubricateError(f"{files}: holds no rating. Fill it in, or give the log of `review --blind --audit`.")
    if not gaps:
        return
    names = first_few([drawn[index].item.id for index in gaps])
    problem = (
        f"{files}: {len(gaps):,} of the {len(drawn):,} drawn are not fully rated, so the rest are no random sample"
    )
    remedy = f"Rate {names}."
    if gaps[0]:
        command = audit_command(result, returns.paths, new_size=gaps[0])
        remedy += f" Or keep only the first {gaps[0]:,} drawn: {command}"
    raise RubricateError(f"{problem}. {remedy}")
