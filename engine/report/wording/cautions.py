"""Which way an edition's figures may be off, for the items that failed or that need review."""

from engine.domain.outcomes import Outcome
from engine.editions.edition import Edition
from engine.report.terminal.printing import number


def effect_of_failures(edition: Edition) -> str:
    """It ends a sentence that begins with how many failed."""
    rubric = edition.methodology.spec
    failed = [entry.outcome for entry in edition.entries if entry.outcome.failure]
    prose_stages = [stage.name for stage in rubric.later_stages]
    if any(each.calculation and each.failure and each.failure.stage not in prose_stages for each in failed):
        return f"so {_either_way(edition)}."  # its earlier ratings count in the meantime
    if all(each.calculation for each in failed):
        return "but only in the write-up. No figure is affected."
    if rubric.has_clock:
        return "so the time left may be overstated."
    return f"so {_either_way(edition)}." if rubric.score_names.value else "so the counts may be too low."


def effect_of_doubts(edition: Edition) -> str:
    doubted = [entry.outcome for entry, _ in edition.scored if entry.outcome.needs_review]
    if not doubted:
        return "None of them counts at present."
    if not edition.methodology.spec.score_names.value or any(each.is_outdated for each in doubted):
        return f"Until then, {_either_way(edition)}."
    fall, rise = (sum(side) for side in zip(*map(_leeway, doubted), strict=True))
    if not (fall or rise):
        return "Every sample gave the score that counts."
    shifts = [f"{number(amount)} {word}" for amount, word in ((rise, "higher"), (fall, "lower")) if amount]
    if rise and fall:
        way = _either_way(edition)
    elif edition.clock_reading:
        way = f"the time left may be {'overstated' if rise else 'understated'}"
    else:
        way = f"the average may be too {'low' if rise else 'high'}"
    return f"By their samples the total score could be up to {' or '.join(shifts)}, so {way}."


def _leeway(outcome: Outcome) -> tuple[float, float]:
    """How far its samples' scores lie below its own, and above."""
    if not (outcome.calculation and outcome.stability and outcome.stability.score_range):
        return 0, 0
    lowest, highest = outcome.stability.score_range
    return outcome.calculation.points - lowest, highest - outcome.calculation.points


def _either_way(edition: Edition) -> str:
    if edition.clock_reading:
        return "the time left may be overstated or understated"
    return f"the {'average' if edition.methodology.spec.score_names.value else 'counts'} may be too high or too low"
