"""Measure how far the raters in some results and ratings files agree."""

from collections import ChainMap, Counter
from collections.abc import Sequence

from engine.errors import Notice, RubricateError, count, first_few
from engine.operations.compare.many import ManyRaters, compare_many
from engine.operations.compare.sides import Side, side_of
from engine.operations.compare.sources import RatingSource, raters_in, scorings_in
from engine.operations.compare.two import TwoRaters, compare_two
from engine.operations.refitting import check_criteria
from engine.operations.resolve import MethodChanges, Policy, resolve
from engine.options import Option
from engine.results.reading import SavedResult
from engine.spec.base import Spec
from engine.spec.config import ConfigFile
from engine.spec.methodology import Methodology

MOST_RATERS = 200
_KEYS_NAMED = 20


def shared_rules(
    results: Sequence[SavedResult], spec: Spec | None, config: ConfigFile | None, label: str, notice: Notice
) -> Methodology:
    """Return the methodology that scores every rater: the first result's, unless a spec or a config is given.

    `check_criteria` warns of each result whose levels differ under it, and raises for one that cannot fit. `label`
    names the first result in errors.
    """
    first = results[0].methodology
    methodology = resolve(first, MethodChanges(spec or first.spec, config), Policy.RESCORE, label).methodology
    for result in results:
        check_criteria(result.methodology, methodology, notice)
    return methodology


def compare(
    sources: Sequence[RatingSource],
    labels: Sequence[str],
    methodology: Methodology,
    notice: Notice,
    *,
    by_member: bool = False,
) -> TwoRaters | ManyRaters:
    """Return how far the raters in the sources agree: `TwoRaters` for two sources of one rater each, else `ManyRaters`.

    There is a label for each source. With `by_member`, each member of a result's panel is a rater.
    """
    by_source = _sides_by_source(sources, labels, methodology, notice, by_member=by_member)
    sides = [side for own in by_source for side in own]
    if methodology.spec.checklist and (unlike := _ids_with_differing_checklists(sides)):
        notice(f"the checklists of {first_few(unlike)} differ, so only the criteria that match are compared.")
    _note_lone_criteria(sides, [source for source, own in zip(sources, by_source, strict=True) for _ in own], notice)
    if len(sources) == len(sides) == 2:
        return compare_two(sides[0], sides[1], methodology)
    return compare_many(sides, methodology)


def _sides_by_source(
    sources: Sequence[RatingSource], labels: Sequence[str], methodology: Methodology, notice: Notice, *, by_member: bool
) -> list[list[Side]]:
    """Return a `Side` (one rater's scored ratings) for each rater in each source. Raise for too few or too many.

    With `by_member`, each member of a result's panel is a rater.
    """
    known = [scorings_in(source, methodology) for source in sources]
    scorings = [dict(ChainMap(own, *known)) for own in known]
    raters = [
        raters_in(source, [*sources[:index], *sources[index + 1 :]], scorings[index], by_member=by_member)
        for index, source in enumerate(sources)
    ]
    uses = Counter(name for own in raters for name in own)
    _check_rater_count(uses.total(), labels)
    if by_member and all("" in own for own, each in zip(raters, sources, strict=True) if isinstance(each, SavedResult)):
        notice(f"{Option.MEMBERS} changes nothing, since no panel rated any of these files.")

    def name_of(rater: str, label: str) -> str:
        """Return the rater's name if it is unique, "label: name" if it is not, and the label alone if it is empty."""
        return rater if rater and uses[rater] == 1 else ": ".join(filter(None, [label, rater]))

    return [
        [side_of(name_of(rater, label), given, by_id, methodology, notice) for rater, given in own.items()]
        for label, own, by_id in zip(labels, raters, scorings, strict=True)
    ]


def _check_rater_count(raters: int, labels: Sequence[str]) -> None:
    """Raise if there are too few raters to compare, or too many."""
    files = first_few(labels)
    if raters < 2:
        remedy = f"Give another file too, or {Option.MEMBERS} for a panel's result."
        raise RubricateError(f"{files}: has one rater. {remedy}")
    if raters > MOST_RATERS:
        raise RubricateError(f"{files}: {count(raters, 'rater')} are over the limit of {MOST_RATERS}. Leave some out.")


def _note_lone_criteria(sides: list[Side], sources: list[RatingSource], notice: Notice) -> None:
    """Tell the user of criteria that only one side rates. `sources` holds each side's source, in the same order."""
    rated = [_rated_keys(side, source) for side, source in zip(sides, sources, strict=True)]
    uses = Counter(key for own in rated for key in own)
    for side, own in zip(sides, rated, strict=True):
        if uses.total() > len(own) and (alone := first_few([key for key in own if uses[key] == 1], _KEYS_NAMED)):
            notice(f"only {side.name} has ratings for {alone}, so the comparison leaves those out.")


def _rated_keys(side: Side, source: RatingSource) -> list[str]:
    """Return the keys of the criteria that a side rates, apart from those of an item's checklist.

    For a result they are all the criteria of the spec that it was made with, which may not be the one that scores the
    sides.
    """
    if isinstance(source, SavedResult):
        return [criterion.key for criterion in source.methodology.spec.criteria]
    given = ((item_id, key) for item_id, answers in side.answers.items() for key in answers)
    return list(dict.fromkeys(key for item_id, key in given if not side.criteria[item_id][key].is_from_item))


def _ids_with_differing_checklists(sides: list[Side]) -> list[str]:
    """Return the ids of the items whose checklist is not worded alike on every side."""
    versions: dict[str, set[tuple[str, ...]]] = {}
    for item_id, criteria in (each for side in sides for each in side.criteria.items()):
        versions.setdefault(item_id, set()).add(tuple(criterion.label for criterion in criteria.values()))
    return sorted(item_id for item_id, seen in versions.items() if len(seen) > 1)
