"""How far the raters in some files agree."""

from collections import ChainMap, Counter
from collections.abc import Sequence
from pathlib import Path

from engine.errors import Notice, RubricateError, count, first_few
from engine.files.reading import read_toml
from engine.inputs.options import ReadOptions
from engine.inputs.routing import for_ratings
from engine.operations.compare.many import ManyRaters, compare_many
from engine.operations.compare.sides import Side, side_of
from engine.operations.compare.sources import Source, open_ratings, open_result, raters_in, scorings_in
from engine.operations.compare.two import TwoRaters, compare_two
from engine.operations.configuration import open_config
from engine.operations.saved_rules import carried_over, check_criteria
from engine.results.reading import SavedResult
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology

MOST_RATERS = 200
_KEYS_NAMED = 20


def compare_files(
    paths: Sequence[Path], *, spec: str | None, config_file: Path | None, reading: ReadOptions, by_member: bool = False
) -> TwoRaters | ManyRaters:
    """The rules are the first result's, unless others are given. Two files with a rater each stand side by side."""
    chosen, notice = load_spec(spec) if spec else None, reading.notice
    results = [open_result(path, chosen) for path in paths]
    if saved := next(filter(None, results), None):
        given, source = read_toml(config_file) if config_file else None, str(config_file or paths[0])
        methodology = carried_over(saved.methodology, chosen or saved.methodology.spec, given, source)
    else:
        methodology = Methodology.require(open_config(config_file, spec, notice))
    for result in filter(None, results):
        check_criteria(result.methodology, methodology, notice)
    reading = for_ratings(reading, methodology, beside_ratings=not saved)
    sources = [result or open_ratings(path, methodology, reading) for path, result in zip(paths, results, strict=True)]
    by_source = _sides(paths, sources, methodology, notice, by_member=by_member)
    sides = [side for own in by_source for side in own]
    if methodology.spec.checklist and (unlike := _with_other_checklists(sides)):
        notice(f"the checklists of {first_few(unlike)} differ, so only the criteria that match are compared.")
    _note_lone_criteria(sides, [result for result, own in zip(results, by_source, strict=True) for _ in own], notice)
    if len(paths) == len(sides) == 2:
        return compare_two(sides[0], sides[1], methodology)
    if len({path.resolve() for path in paths}) < len(paths):
        notice("a file is given twice, so its raters agree with themselves.")
    return compare_many(sides, methodology)


def _sides(
    paths: Sequence[Path], sources: list[Source], methodology: Methodology, notice: Notice, *, by_member: bool
) -> list[list[Side]]:
    """Each source's own. A rater's name has its file's before it only where another file has that name too."""
    known = [scorings_in(source, methodology) for source in sources]
    scorings = [dict(ChainMap(own, *known)) for own in known]
    raters = [
        raters_in(source, sources[:index] + sources[index + 1 :], scorings[index], by_member=by_member)
        for index, source in enumerate(sources)
    ]
    uses = Counter(name for own in raters for name in own)
    _require_some(paths, uses.total())
    if by_member and all("" in own for own, each in zip(raters, sources, strict=True) if isinstance(each, SavedResult)):
        notice("--members changes nothing, since no panel rated any of these.")

    def name_of(rater: str, path: Path) -> str:
        return rater if rater and uses[rater] == 1 else ": ".join(filter(None, [str(path), rater]))

    return [
        [side_of(name_of(rater, path), given, by_id, methodology, notice) for rater, given in own.items()]
        for path, own, by_id in zip(paths, raters, scorings, strict=True)
    ]


def _require_some(paths: Sequence[Path], raters: int) -> None:
    files = first_few(list(map(str, paths)))
    if raters < 2:
        raise RubricateError(f"{files}: has one rater. Give another file too, or --members for a panel's result.")
    if raters > MOST_RATERS:
        raise RubricateError(f"{files}: {count(raters, 'rater')} are over the limit of {MOST_RATERS}. Leave some out.")


def _note_lone_criteria(sides: list[Side], results: list[SavedResult | None], notice: Notice) -> None:
    rated = [_rated_keys(side, result) for side, result in zip(sides, results, strict=True)]
    uses = Counter(key for own in rated for key in own)
    for side, own in zip(sides, rated, strict=True):
        if uses.total() > len(own) and (alone := first_few([key for key in own if uses[key] == 1], _KEYS_NAMED)):
            notice(f"only {side.name} has ratings for {alone}, so the comparison leaves those out.")


def _rated_keys(side: Side, result: SavedResult | None) -> list[str]:
    """A result's are those of its own spec, which may not be the one that all are scored by."""
    if result:
        return [criterion.key for criterion in result.methodology.spec.criteria]
    given = ((name, key) for name, answers in side.answers.items() for key in answers)
    return list(dict.fromkeys(key for name, key in given if not side.criteria[name][key].is_from_item))


def _with_other_checklists(sides: list[Side]) -> list[str]:
    versions: dict[str, set[tuple[str, ...]]] = {}
    for name, criteria in (each for side in sides for each in side.criteria.items()):
        versions.setdefault(name, set()).add(tuple(criterion.label for criterion in criteria.values()))
    return sorted(name for name, seen in versions.items() if len(seen) > 1)
