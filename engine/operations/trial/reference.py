"""Gather what people have settled, which a trial takes as right."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.ratings import Act, FileRater, ModelRater, Rating
from engine.errors import Notice, RubricateError, count, first_few
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.operations.compare.sides import RatingsById
from engine.operations.compare.sources import NamedSource, raters_in, scorings_in, was_blind
from engine.operations.last_edition import LastEdition
from engine.options import Option
from engine.scoring.consensus import vote_on


class Reference(Struct, frozen=True):
    """People's ratings of some of a result's items."""

    label: str
    ratings: RatingsById
    excluded: frozenset[str]
    """People say that these items do not belong, so a gate is right to drop them."""
    is_blind: bool | None
    """The people had no model's answers in view. This is None where their file does not tell."""
    has_only_corrections: bool = False
    """People corrected every one of these items, and left others unsettled. So these may be the model's hardest."""

    @property
    def ids(self) -> set[str]:
        return self.ratings.keys() | self.excluded

    def only(self, item_ids: Iterable[str]) -> Self:
        """Return what people have settled about the items with these ids."""
        kept = set(item_ids)
        ratings = {item_id: own for item_id, own in self.ratings.items() if item_id in kept}
        return replace(self, ratings=ratings, excluded=self.excluded & kept)


def settled_in(last: LastEdition, notice: Notice) -> Reference:
    """Return what people have settled in a result, and tell the user of their work that does not count as settled."""
    ratings, excluded, unsettled, from_files = RatingsById(), set[str](), list[str](), list[str]()
    for entry in last.edition.entries:
        item_id, outcome, current = entry.item.id, entry.outcome, entry.outcome.current
        if current.withdrawal:
            excluded |= {item_id} if current.withdrawal.act is Act.EXCLUDE else set()
        elif outcome.is_settled and outcome.is_excluded_by_gate:
            excluded.add(item_id)
        elif outcome.is_settled and outcome.answers:
            ratings[item_id] = {key: current.ratings[key] for key in outcome.answers}
        elif current.is_checked or current.corrections:
            unsettled.append(item_id)
        elif isinstance(current.rated_by, FileRater):
            from_files.append(item_id)
    if unsettled:
        remedy = f"Sign each off, or give the sheet or the review's log as {Option.REFERENCE}."
        notice(
            f"people have worked on these but not settled them, so they do not count: {first_few(unsettled)}. {remedy}"
        )
    if from_files:
        remedy = f"If people made them, give {Option.REFERENCE} {last.label}."
        notice(f"the ratings of {first_few(from_files)} came from a file, so they do not count as settled. {remedy}")
    saw_a_model = any(isinstance(each.rater, ModelRater) for item_id in ratings for each in last.items[item_id].ratings)
    excluded = excluded if last.methodology.spec.has_gate else set()
    is_a_part = 0 < len(ratings) < len(last.edition.scored)
    only_corrections = is_a_part and all(any(each.is_correction for each in own.values()) for own in ratings.values())
    return Reference(last.label, ratings, frozenset(excluded), False if saw_a_model else None, only_corrections)


def reference_from(sources: Sequence[NamedSource], last: LastEdition, notice: Notice) -> Reference:
    """Return the ratings that some files give a result's items. Several people's answers count by their consensus.

    Raise if the files rate none of the result's items.
    """
    label, methodology = first_few([each.label for each in sources]), last.methodology
    scorings, given = scorings_in(last.saved, methodology), defaultdict[tuple[str, str], list[Rating]](list)
    for source in sources:
        for own in raters_in(source.ratings, [last.saved], scorings, by_member=False).values():
            for item_id, by_key in own.items():
                for key in scorings.get(item_id, methodology.scoring).answers_of(by_key):
                    given[item_id, key].append(by_key[key])
    ratings, ties = RatingsById(), list[str]()
    for (item_id, key), opinions in given.items():
        vote = vote_on(scorings.get(item_id, methodology.scoring).by_key[key], [each.answer for each in opinions])
        if vote.is_tie:
            ties.append(f"{item_id} ({key})")
        else:
            winner = next((each for each in opinions if each.answer == vote.answer), opinions[0])
            ratings.setdefault(item_id, {})[key] = replace(winner, answer=vote.answer)
    if ties:
        notice(f"{label}: the people are evenly split on these, so they do not count: {first_few(ties)}.")
    excluded = frozenset(_excluded_in(sources) if methodology.spec.has_gate else ())
    blindness = {was_blind(each.ratings) for each in sources}
    is_blind = False if False in blindness else None if None in blindness else True
    reference = Reference(label, {key: own for key, own in ratings.items() if key not in excluded}, excluded, is_blind)
    unknown = sorted(reference.ids - last.items.keys())
    if len(unknown) == len(reference.ids):
        raise RubricateError(f"{label}: settles no item of {last.label}. Check that both have the same ids.")
    if unknown:
        notice(f"{label}: {last.label} lacks {count(len(unknown), 'item')} to try: {first_few(unknown)}.")
    return reference.only(last.items)


def _excluded_in(sources: Sequence[NamedSource]) -> Iterator[str]:
    """Yield the id of each item that a sheet or a log decides to exclude."""
    for source in sources:
        if isinstance(source.ratings, RatingsFile):
            rows = source.ratings.rows.items()
            yield from (item_id for item_id, row in rows if row.decision and row.decision.act is Act.EXCLUDE)
