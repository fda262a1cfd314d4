"""Score a trial's two sides against the people, and say which does better.

These types are also the layout of the JSON that `trial` prints.
"""

from collections.abc import Sequence

from msgspec import Struct

from engine.domain.checklists import statistics_key
from engine.operations.trial.tried_items import Agreement, TriedItem, mean_agreement
from engine.statistics.differences import (
    CONFIDENCE,
    SampleMean,
    Verdict,
    items_to_decide,
    sample_mean,
    verdict_of,
)

_SMALLEST_GAP = 0.05
"""The number of items that would decide a trial is worked out for a gap in agreement of at least this."""


class CriterionTrial(Struct, frozen=True):
    """How the two sides did on one criterion."""

    items: int
    """People have rated this many of the items on it."""
    baseline: float | None
    """The baseline gave the people's answer on this share of them. Like `candidate`, it is None if there are none."""
    candidate: float | None
    fixed: list[str]
    broke: list[str]
    changed: list[str]
    """The two sides differ on these items, whether or not people have rated them."""


class ItemsNeeded(Struct, frozen=True):
    """About how many settled items, in all, would decide a true gap in agreement of a given size."""

    items: int
    gap: float


class Judgement(Struct, frozen=True):
    """The figures behind a verdict. An item counts once, with the share of these criteria that a side has right."""

    criteria: list[str]
    baseline: float
    candidate: float
    difference: SampleMean
    needed: ItemsNeeded | None
    """This is None unless the verdict is `undecided`."""


def criterion_trials(items: Sequence[TriedItem], keys: Sequence[str]) -> dict[str, CriterionTrial]:
    """Return how the two sides did on each of these criteria."""
    changed = {item.id: set(map(statistics_key, item.changed_criteria())) for item in items}
    trials = {}
    for key, agreements in _by_criterion(items, keys).items():
        shares = list(map(float, mean_agreement(agreements.values()))) if agreements else [None, None]
        trials[key] = CriterionTrial(
            items=len(agreements),
            baseline=shares[0],
            candidate=shares[1],
            fixed=[item_id for item_id, each in agreements.items() if each.gain > 0],
            broke=[item_id for item_id, each in agreements.items() if each.gain < 0],
            changed=[item_id for item_id, own in changed.items() if key in own],
        )
    return trials


def judge_trial(
    items: Sequence[TriedItem], keys: Sequence[str], *, counts_gates: bool
) -> tuple[Verdict, Judgement] | tuple[None, None]:
    """Return the verdict on these criteria with its figures, or two Nones if people have settled nothing that counts.

    With `counts_gates`, an item that people excluded counts too: a side has it right if its gate drops it.
    """
    agreements = []
    for item in items:
        if own := [each for key, each in item.agreement_by_criterion().items() if key in keys]:
            agreements.append(mean_agreement(own))
        elif counts_gates and item.is_excluded_by_people:
            agreements.append(item.agreement_at_gate())
    if not agreements:
        return None, None
    gains = [each.gain for each in agreements]
    verdict, difference = verdict_of(gains), sample_mean(gains)
    gap = max(abs(difference.mean), _SMALLEST_GAP)
    needed = ItemsNeeded(items_to_decide(gains, gap), gap) if verdict is Verdict.UNDECIDED else None
    baseline, candidate = map(float, mean_agreement(agreements))
    return verdict, Judgement(list(keys), baseline, candidate, difference, needed)


def clearly_worse(items: Sequence[TriedItem], keys: Sequence[str]) -> list[str]:
    """Return those of these criteria on which the candidate is worse.

    Each is tested more strictly the more of them there are, so that all together raise no more false alarms than one.
    """
    confidence = 1 - (1 - CONFIDENCE) / max(len(keys), 1)
    return [
        key
        for key, agreements in _by_criterion(items, keys).items()
        if agreements and verdict_of([each.gain for each in agreements.values()], confidence) is Verdict.WORSE
    ]


def are_gates_worse(items: Sequence[TriedItem]) -> bool:
    """Return whether the candidate's gates are clearly worse at keeping what people rated, and dropping the rest."""
    gains = [item.agreement_at_gate().gain for item in items if item.people or item.is_excluded_by_people]
    return bool(gains) and verdict_of(gains) is Verdict.WORSE


def _by_criterion(items: Sequence[TriedItem], keys: Sequence[str]) -> dict[str, dict[str, Agreement]]:
    """Return the agreements by criterion and then by item id."""
    by_item = {item.id: item.agreement_by_criterion() for item in items}
    return {key: {item_id: own[key] for item_id, own in by_item.items() if key in own} for key in keys}
