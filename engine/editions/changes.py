"""Why the total and the clock differ between two editions, item by item."""

import dataclasses
import math
from collections.abc import Mapping
from fractions import Fraction

from msgspec.structs import replace

from engine.domain.changes import Cause, Changes, EditionSummary, ItemChange, ItemState, Parts, RatingChange
from engine.domain.criteria import Answer
from engine.domain.outcomes import Entry, Score
from engine.domain.ratings import FileRater
from engine.editions.edition import Edition
from engine.editions.staleness import reworded_keys
from engine.errors import ExpressionError
from engine.expressions.functions import plain
from engine.scoring.clock import Clock, remaining_seconds
from engine.scoring.formulas import Scoring
from engine.spec.changes import changes_between
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric

_Exact = dict[Cause, Score]


def as_next_edition(before: Edition, after: Edition) -> Edition:
    """`after` as the next edition of a running index."""
    changes = changes_from(before, after)
    history = replace(after.history, editions=(*before.history.editions, changes.before), changes=changes)
    return dataclasses.replace(after, history=history)


def changes_from(before: Edition, after: Edition) -> Changes:
    old, new = ({entry.item.id: entry for entry in each.entries} for each in (before, after))
    first, last = edition_summary(before), edition_summary(after)
    clocks = before.methodology.clock, after.methodology.clock
    rate = _seconds_a_point(int(first.points), int(last.points), clocks[1]) if clocks[0] and clocks[1] else None
    totals: _Exact = dict.fromkeys(Cause, 0)
    totals[Cause.METHODOLOGY] = _carried_over(after) - _carried_over(before)
    items, earlier, rubric = [], before.methodology.spec, after.methodology.spec
    for name in new | old:
        points = _points(old.get(name), new.get(name), after.methodology)
        change = _described(old.get(name), new[name], earlier, rubric) if name in new else _dropped(old[name], earlier)
        for cause, amount in points.items():
            totals[cause] += amount
        told = change.ratings, change.decision, change.edited, change.reworded, change.rewritten
        if points or any(told) or change.before != change.after:
            seconds = None if rate is None else rate * float(sum(points.values())) + 0.0
            items.append(replace(change, points=plain(points), seconds=seconds))
    items.sort(key=lambda change: -abs(sum(change.points.values())))
    rules = [change.key for change in changes_between(before.methodology.rules, after.methodology.rules)]
    if _carried_over(after) != _carried_over(before):
        rules.append("clock.initial_evidence_points")
    parts = _seconds(totals, rate, first, last, clocks[1]) if rate is not None and clocks[1] else None
    return Changes(first, last, plain(totals), parts, rules, items)


def edition_summary(edition: Edition) -> EditionSummary:
    clock = edition.clock_reading
    points = clock.cumulative_points if clock else sum(calculation.exact_points for _, calculation in edition.scored)
    return EditionSummary(
        generated_at=edition.stamp.generated_at,
        methodology_version=edition.methodology.spec.about.full_version,
        methodology_profile=edition.shown_profile,
        items=len(edition.entries),
        scored=len(edition.scored),
        complete=edition.complete,
        points=plain(points),
        remaining_seconds=clock.remaining_seconds if clock else None,
    )


def _carried_over(edition: Edition) -> int:
    clock = edition.methodology.clock
    return clock.initial_evidence_points if clock else 0


def _points(old: Entry | None, new: Entry | None, methodology: Methodology) -> _Exact:
    was, now = (each.outcome.calculation if each else None for each in (old, new))
    if old and new and was and now:
        return _points_of_a_scored_item(old, new, was.exact_points, now.exact_points, methodology.scoring)
    difference = (now.exact_points if now else 0) - (was.exact_points if was else 0)
    if old is None:
        return {Cause.ADDED: difference}
    if new is None or (new.outcome.current.withdrawal and not old.outcome.current.withdrawal):
        return {Cause.WITHDRAWN: difference}
    return {_cause_of_standing(old, new, methodology.spec): difference} if was or now else {}


def _cause_of_standing(old: Entry, new: Entry, rubric: Rubric) -> Cause:
    """Why an item that both editions hold has a score in only one."""
    was, now = old.outcome, new.outcome
    if was.current.withdrawal or (was.failure and not was.current.ratings):
        return Cause.ADDED
    if now.current.is_admitted and was.is_shut_out:
        return Cause.CORRECTED if isinstance(now.current.rated_by, FileRater) else Cause.ADDED
    changed = [
        rating
        for key, rating in now.current.ratings.items()
        if old.outcome.current.answer(key) not in (None, rating.answer)
    ]
    if changed:
        return Cause.CORRECTED if any(isinstance(rating.rater, FileRater) for rating in changed) else Cause.RERATED
    verdicts = (stage.output for stage in rubric.earlier_stages if stage.output in was.outputs)
    gates_differ = any(old.item.outputs[name] != new.item.outputs.get(name) for name in verdicts)
    is_judged_anew = gates_differ and (was.is_shut_out or now.is_shut_out)
    return Cause.RERATED if is_judged_anew or (was.current.ratings and not now.current.ratings) else Cause.METHODOLOGY


def _points_of_a_scored_item(old: Entry, new: Entry, start: Score, end: Score, scoring: Scoring) -> _Exact:
    """In three steps: the new rules on the old answers, then models' new answers, then people's.

    The answer to a new criterion belongs to the first, whoever gave it.
    """
    scoring, answers, ratings = scoring.for_item(new.item.fields), new.outcome.answers, new.outcome.current.ratings
    earlier = {
        key: answer
        for key, answer in old.outcome.answers.items()
        if key in answers and answer != answers[key] and answer in scoring.by_key[key]
    }
    by_people = {key: answer for key, answer in earlier.items() if isinstance(ratings[key].rater, FileRater)}
    under_new_rules = _score({**answers, **earlier}, scoring, start) if earlier else end
    before_people = _score({**answers, **by_people}, scoring, under_new_rules) if by_people else end
    points: _Exact = {Cause.METHODOLOGY: under_new_rules - start} if under_new_rules != start else {}
    if len(earlier) > len(by_people):
        points[Cause.RERATED] = before_people - under_new_rules
    if by_people:
        points[Cause.CORRECTED] = end - before_people
    return points


def _score(answers: Mapping[str, Answer], scoring: Scoring, otherwise: Score) -> Score:
    """Half of a change may be no legal set of ratings. Its step then goes with the next."""
    try:
        return scoring.score(answers) if scoring.names.value and scoring.allows(answers) else otherwise
    except ExpressionError:
        return otherwise


def _dropped(old: Entry, earlier: Rubric) -> ItemChange:
    return ItemChange(old.item.id, earlier.items.title_of(old.item.fields), _placing(old), None, {}, None)


def _described(old: Entry | None, new: Entry, earlier: Rubric, rubric: Rubric) -> ItemChange:
    """All but the points."""
    change = ItemChange(new.item.id, rubric.items.title_of(new.item.fields), _placing(old), _placing(new), {}, None)
    if old is None:
        return replace(change, decision=new.outcome.current.withdrawal)
    if old.item == new.item and earlier.criteria == rubric.criteria:
        return change
    was, now, standing = old.item.fields, new.item.fields, new.outcome.current
    acts = new.item.editorial_decisions[len(old.item.editorial_decisions) :]
    reworded = reworded_keys(earlier.criteria_for(was), rubric.criteria_for(now))
    return replace(
        change,
        ratings={
            key: RatingChange(old.outcome.current.answer(key), answer, standing.ratings[key].rater)
            for key, answer in new.outcome.answers.items()
            if old.outcome.current.ratings and old.outcome.current.answer(key) != answer
        },
        decision=acts[-1] if acts else None,
        edited=tuple(name for name in was | now if was.get(name) != now.get(name)),
        reworded=tuple(key for key in reworded if key in old.outcome.answers),
        rewritten=tuple(dict.fromkeys(name for edit in new.item.edits[len(old.item.edits) :] for name in edit.fields)),
    )


def _placing(entry: Entry | None) -> ItemState | None:
    if entry is None:
        return None
    outcome = entry.outcome
    if outcome.calculation:
        return ItemState("scored", outcome.calculation.score, outcome.calculation.band)
    return ItemState(
        "withdrawn" if outcome.current.withdrawal else "failed" if outcome.failure else "excluded", None, None
    )


def _seconds_a_point(first: int, last: int, clock: Clock) -> float:
    """One rate for every point, so that no cause's share depends on the order in which they are taken."""
    low, high = sorted((first, last)) if first != last else (max(first, 1) - 1, max(first, 1))
    return (remaining_seconds(high, clock) - remaining_seconds(low, clock)) / (high - low)


def _seconds(points: _Exact, rate: float, first: EditionSummary, last: EditionSummary, clock: Clock) -> Parts:
    start, end = first.remaining_seconds or 0.0, last.remaining_seconds or 0.0
    parts = {cause: rate * float(amount) for cause, amount in points.items()}
    parts[Cause.METHODOLOGY] += remaining_seconds(int(first.points), clock) - start  # the clock's own constants
    # Multiples of one small power of two add up without rounding, in any order. The largest takes what is left over.
    unit = math.ulp(sum(map(abs, parts.values())))
    rounded = {cause: round(Fraction(amount) / Fraction(unit)) * unit for cause, amount in parts.items()}
    largest = max(rounded, key=lambda cause: abs(rounded[cause]))
    others = sum(amount for cause, amount in rounded.items() if cause is not largest)
    return {**rounded, largest: (end - start) - others}
