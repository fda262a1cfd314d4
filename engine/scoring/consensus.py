"""Which of an item's ratings have the last word."""

from statistics import median_low

from engine.domain.items import Item
from engine.domain.outcomes import Correction, Standing
from engine.domain.ratings import Act, Rater, Rating
from engine.trees import Tree

Sample = dict[str, Rating]
"""By criterion."""


def standing_of(item: Item) -> Standing:
    """The samples' consensus comes first. Each other rating then replaces what stood before it."""
    ratings: dict[str, Rating] = {}
    remarks: Tree = {}
    rated_by: Rater | None = None
    if (
        item.repeats > 1 and len(samples := samples_of(item)) == item.repeats
    ):  # a median of fewer samples would pass for one of all
        ratings, typical = _consensus(samples)
        remarks = next((each.fields for each in item.remarks if each.sample == typical), {})
        rated_by = next(iter(samples[max(samples)].values())).rater
    corrections = []
    for rating in item.ratings:
        if rating.sample is None:
            if rating.is_correction:
                corrections.append(Correction(rating, ratings.get(rating.criterion)))
            elif rated_by is None:
                rated_by = rating.rater
            ratings[rating.criterion] = rating
    for each in item.remarks:
        if each.sample is None:
            remarks = each.fields
    deciders = {decision.act: decision.by for decision in item.decisions}
    return Standing(ratings, remarks, tuple(corrections), deciders.get(Act.ADMIT, rated_by), deciders.get(Act.SIGN_OFF))


def samples_of(item: Item) -> dict[int, Sample]:
    """By number. One that failed is absent."""
    samples: dict[int, Sample] = {}
    for rating in item.ratings:
        if rating.sample is not None:
            samples.setdefault(rating.sample, {})[rating.criterion] = rating
    return samples


def _consensus(samples: dict[int, Sample]) -> tuple[Sample, int]:
    """Each criterion's lower median, in the words of the most typical sample that gave it; and the most typical."""
    by_criterion: dict[str, list[Rating]] = {}
    for sample in samples.values():
        for key, rating in sample.items():
            by_criterion.setdefault(key, []).append(rating)
    medians = {key: median_low(rating.answer for rating in given) for key, given in by_criterion.items()}
    distances = {
        number: sum(abs(rating.answer - medians[key]) for key, rating in sample.items())
        for number, sample in samples.items()
    }
    by_typicality = sorted(samples, key=distances.__getitem__)
    chosen: Sample = {}
    for number in reversed(by_typicality):
        chosen |= {key: rating for key, rating in samples[number].items() if rating.answer == medians[key]}
    return {key: chosen[key] for key in medians}, by_typicality[0]
