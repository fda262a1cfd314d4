"""The files that are compared, and the raters in each."""

from collections.abc import Sequence
from pathlib import Path

from engine.domain.ratings import Rating
from engine.errors import quote
from engine.inputs.cells.ids import ChangedIds, is_rounded
from engine.inputs.cells.totals import is_totals_label
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.long_ratings import LongFile, LongFileError, read_long_file
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.inputs.ratings.reading import read_ratings
from engine.operations.compare.sides import Given
from engine.operations.saved_rules import refitted_items
from engine.results.reading import SavedResult, read_result_json, result_from
from engine.scoring.consensus import current_ratings, ratings_by_member
from engine.scoring.formulas import Scoring
from engine.spec.base import Spec
from engine.spec.methodology import Methodology

Source = SavedResult | RatingsFile | LongFile

_OF_A_RESULT = {"provenance", "methodology_profile", "prompt_sha256"}


def open_result(path: Path, spec: Spec | None) -> SavedResult | None:
    """None for anything that should be read as a ratings file."""
    if path.suffix.lower() != ".json":
        return None
    document = read_result_json(path)
    is_result = isinstance(document, dict) and "ratings" not in document and document.keys() & _OF_A_RESULT
    return result_from(document, path, spec) if is_result else None


def open_ratings(path: Path, methodology: Methodology, options: ReadOptions) -> RatingsFile | LongFile:
    try:
        ratings = read_ratings(path, methodology, options)
    except LongFileError:
        return read_long_file(path, methodology, options)
    if ratings.log and not ratings.log.is_blind:
        options.notice(f"{path} was not rated with --blind. Any answer that was seen and left counts as agreement.")
    return ratings


def scorings_in(source: Source, methodology: Methodology) -> dict[str, Scoring]:
    """By id, where the items bring criteria. Only a result has those."""
    if not (isinstance(source, SavedResult) and methodology.spec.checklist):
        return {}
    items = refitted_items(source.items, source.methodology, methodology)
    return {item.id: methodology.scoring.for_item(item.fields) for item in items}


def raters_in(
    source: Source, others: Sequence[Source], scorings: dict[str, Scoring], *, by_member: bool
) -> dict[str, Given]:
    """By name, which is empty where the file as a whole is the rater."""
    if isinstance(source, SavedResult):
        return (_members(source) if by_member else {}) or {"": _saved_ratings(source)}
    files = source.by_rater if isinstance(source, LongFile) else {"": source}
    ids = set[str]().union(*map(_ids_in, others))
    return {rater: _file_ratings(_matched(file, ids) if others else file, scorings) for rater, file in files.items()}


def _ids_in(source: Source) -> set[str]:
    if isinstance(source, LongFile):
        return set[str]().union(*map(_ids_in, source.by_rater.values()))
    return {item.id for item in source.items} if isinstance(source, SavedResult) else set(source.rows)


def _matched(source: RatingsFile, ids: set[str]) -> RatingsFile:
    """Any side may have ids of its own, but not a row of totals or an id that a spreadsheet has changed."""
    changed = ChangedIds(ids - source.rows.keys())

    def fault(name: str, _: RatedRow) -> str:
        is_suspect = name not in ids and (is_totals_label(name) or is_rounded(name) or changed.original(name))
        return f"the other side has no id {quote(name)}. {changed.cause(name)}" if is_suspect else ""

    return source.without(fault, may_be_totals=True)


def _members(result: SavedResult) -> dict[str, Given]:
    """Also where their consensus failed or was corrected."""
    members: dict[str, Given] = {}
    for item in result.items:
        for member, ratings in ratings_by_member(item, result.methodology.scoring.for_item(item.fields)).items():
            members.setdefault(member, {})[item.id] = ratings
    return members


def _saved_ratings(result: SavedResult) -> Given:
    """Those that count in the result. One that it only holds, for a criterion of another spec, is left out."""
    counted = {}
    for item in (item for item in result.items if item.id in result.claims):
        scoring = result.methodology.scoring.for_item(item.fields)
        ratings = current_ratings(item, scoring).ratings
        counted[item.id] = {key: ratings[key] for key in scoring.by_key if key in ratings}
    return counted


def _file_ratings(ratings: RatingsFile, scorings: dict[str, Scoring]) -> Given:
    given, criteria = {}, {name: scoring.criteria for name, scoring in scorings.items()}
    for name, row in ratings.fitting(criteria.get, whole=False).rows.items():
        if ratings.log and row.decision and row.decision.act.withdraws:
            continue
        rater, rationales = row.rater, row.rationales
        given[name] = {key: Rating(key, answer, rationales.get(key, ""), rater) for key, answer in row.scores.items()}
    return given
