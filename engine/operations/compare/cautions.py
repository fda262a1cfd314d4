"""Find the reasons why a comparison's figures could mislead. Each function yields notes for the user."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from engine.domain.answers import Answer, answer_text
from engine.domain.checklists import statistics_key
from engine.domain.criteria import Criterion, Scale
from engine.domain.ratings import FileRater, ModelRater
from engine.errors import count, first_few
from engine.operations.compare.sides import Side
from engine.operations.compare.sources import NamedSource
from engine.options import Option
from engine.results.reading import SavedResult
from engine.statistics.agreement import categories_of

_NEARLY_ALL = 0.9
_FEWEST_RATINGS = 20
_FEWEST_TELLING = 5
"""With fewer ratings than this, that all of them match, or that none does, may well be chance."""
_KEYS_NAMED = 12


def ratings_from_the_other(result: Side, other: Side) -> Iterator[str]:
    """Yield a note for each file of corrections or ratings that a result counts, and that the other side is or holds.

    The file is known by its name if most of its answers still match. Under another name, all of them must.
    """
    matches, same_name = defaultdict[str, list[bool]](list), set[str]()
    for item_id in result.answers.keys() & other.answers.keys():
        for key in result.answers[item_id].keys() & other.answers[item_id].keys():
            ours, theirs = result.ratings[item_id][key], other.ratings[item_id][key]
            if isinstance(ours.rater, FileRater) and isinstance(theirs.rater, FileRater):
                matches[ours.rater.file].append(ours.answer == theirs.answer)
                same_name |= {ours.rater.file} & {theirs.rater.file}
    for file, equal in sorted(matches.items()):
        if (file in same_name and 2 * sum(equal) > len(equal)) or (all(equal) and len(equal) >= _FEWEST_TELLING):
            cause = f"the result took {count(sum(equal), 'rating')} from {file}, and the other side has the same"
            remedy = "To measure the model, compare the result from before that file was applied."
            yield f"{result.name} and {other.name} are not independent: {cause}. {remedy}"


def shared_replies(a: NamedSource, b: NamedSource) -> Iterator[str]:
    """Yield a note if two results hold the very same replies of a model, as when one was made from the other."""
    if not (isinstance(a.ratings, SavedResult) and isinstance(b.ratings, SavedResult)):
        return
    theirs = {item.id: item.events for item in b.ratings.items}
    shared = sum(
        any(
            each.ratings and isinstance(each.by, ModelRater) and each in theirs.get(item.id, ()) for each in item.events
        )
        for item in a.ratings.items
    )
    if shared:
        cause = f"both hold the same replies for {count(shared, 'item')}, since one result was made from the other"
        yield f"{a.label} and {b.label} are not independent: {cause}. A rating that nobody changed counts as agreement."


def corrections_in(side: Side) -> Iterator[str]:
    """Yield a note if people's corrections are among a side's ratings."""
    if corrected := sum(rating.is_correction for own in side.ratings.values() for rating in own.values()):
        yield f"{side.name} counts {count(corrected, 'correction')} by people, so its figures are not a model's alone."


def lopsided_criteria(sides: Sequence[Side]) -> Iterator[str]:
    """Yield a note on the criteria for which nearly all ratings are one answer, on the items that raters share."""
    raters = Counter(item_id for side in sides for item_id in side.answers)
    tallies = defaultdict[str, Counter[Answer]](Counter)
    for side in sides:
        for item_id in (each for each in side.answers if raters[each] > 1):
            for key, answer in side.answers[item_id].items():
                tallies[statistics_key(side.criteria[item_id][key])][answer] += 1
    lopsided = [
        f"{key} is {answer_text(answer)} in {times:,} of {tally.total():,}"
        for key, tally in tallies.items()
        for answer, times in tally.most_common(1)
        if tally.total() >= _FEWEST_RATINGS and times >= _NEARLY_ALL * tally.total()
    ]
    if lopsided:
        effect = "Agreement is then high by chance alone, and kappa and alpha rest on the few other ratings."
        yield f"one level is nearly all of the ratings: {first_few(lopsided, _KEYS_NAMED)}. {effect}"


def levels_never_found(finder: Side, other: Side) -> Iterator[str]:
    """Yield a note on the levels of multi-selects that `other` chose often, and `finder` never, on shared items."""
    chosen, found = Counter[tuple[str, str]](), set[tuple[str, str]]()
    for item_id in sorted(finder.answers.keys() & other.answers.keys()):
        for key, answer in finder.answers[item_id].items():
            if finder.criteria[item_id][key].scale is Scale.MULTI and key in other.answers[item_id]:
                found.update((key, level) for level in categories_of(answer))
                chosen.update((key, level) for level in categories_of(other.answers[item_id][key]))
    missed = [".".join(level) for level, times in chosen.items() if times >= _FEWEST_TELLING and level not in found]
    if missed:
        cause = f"{finder.name} never chose {first_few(missed, _KEYS_NAMED)}, though {other.name} did"
        yield f"{cause}. A high kappa can hide that. To score each level, give one side as {Option.REFERENCE}."


def totals_compared(criteria: Iterable[Criterion]) -> Iterator[str]:
    """Yield a note on the criteria whose findings are compared by their totals."""
    if keys := [criterion.key for criterion in criteria if criterion.fields]:
        effect = "Two answers count as equal only if the score and the outcomes cannot tell them apart either"
        yield f"kappa, alpha and bias for {first_few(keys)} go by the totals of the findings. {effect}."


def absent_scores(sides: Sequence[Side]) -> Iterator[str]:
    """Yield a note on the items to which a side's ratings give no score. The spec must have a score."""
    absent = {item_id for side in sides for item_id, each in side.calculations.items() if each.score is None}
    if absent:
        yield f"a side's score is absent for {first_few(sorted(absent))}, so no figure on scores compares it there."
