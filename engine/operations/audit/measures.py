"""What an audit adds up over the items: the score or, where there is none, how many get each result or level."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, floor

from msgspec import Struct

from engine.diagrams.store import UnprovedError
from engine.domain.criteria import Answer
from engine.domain.outcomes import Entry, Outcome
from engine.errors import RubricateError
from engine.operations.audit.draws import Population
from engine.scoring.bounds import ScoreBounds
from engine.statistics.sampling import AuditSample, Interval, Number, estimated_sum, guaranteed_interval


class Measure(Struct, frozen=True):
    """A number that each item has: its score, or else 1 or 0 for whether it has a given band, result or level."""

    name: str
    word: str
    """The name is a band's, decision table's or criterion's, and the word is a value of it. The score has neither."""
    value: Callable[[Outcome], Number]
    bounds: Callable[[Entry], tuple[Number, Number]]
    """Returns the lowest and the highest value that an item could have."""
    is_whole: bool
    """Its totals are whole numbers."""


class MeasureTotal(Struct, frozen=True):
    """A measure's total over all items that count: by the model's ratings, and as estimated for people's."""

    measure: Measure
    model: Number
    estimate: Number
    sample: AuditSample

    @property
    def interval(self) -> Interval:
        """Return the guaranteed interval of the total that people would have given.

        It is widened to include the estimate, after clamping that to the possible totals. Widening keeps the guarantee.
        """
        low, high = guaranteed_interval(self.sample)
        ends = (ceil(low), floor(high)) if self.measure.is_whole else (low, high)
        totals = [self.model + end for end in ends]
        totals.append(Interval(*(self.model + end for end in self.sample.possible)).nearest(float(self.estimate)))
        return Interval(float(min(totals)), float(max(totals)))


def measure_totals(population: Population, seed: int, by_people: Sequence[Entry]) -> list[MeasureTotal]:
    """Return each measure's total. `by_people` are the first entries in the seed's order, as people rated them.

    Raise if the lowest and highest possible score cannot be worked out, since the interval needs them.
    """
    order = population.order(seed)
    try:
        return [_measure_total(measure, population, order, by_people) for measure in _measures(population)]
    except UnprovedError as error:
        cause = f"no range can be guaranteed, since the lowest and highest score are unknown: {error}"
        raise RubricateError(f"{population.label}: {cause}. Simplify the score, or use `compare`.") from None


def _measure_total(
    measure: Measure, population: Population, order: list[Entry], by_people: Sequence[Entry]
) -> MeasureTotal:
    """Return a measure's total by the model, and its estimate: that total plus the sample's differences, scaled up."""
    values = [measure.value(entry.outcome) for entry in order]
    differences = [measure.value(entry.outcome) - own for entry, own in zip(by_people, values, strict=False)]
    room = [(low - own, high - own) for (low, high), own in zip(map(measure.bounds, order), values, strict=True)]
    model = sum(measure.value(entry.outcome) for entry, _ in population.edition.scored)
    shift = estimated_sum(differences, len(order)) if differences else 0
    return MeasureTotal(measure, model, model + shift, AuditSample.of(differences, *zip(*room, strict=True)))


def _measures(population: Population) -> Iterator[Measure]:
    """Yield the score alone, if the spec has one.

    Otherwise yield a count for each result of each band and decision table or, with none of those, for each level.
    """
    scoring = population.edition.methodology.scoring
    if scoring.names.value:
        bounds = ScoreBounds(scoring)
        yield Measure("", "", _score, lambda entry: bounds.of(entry.item.fields), is_whole=scoring.clock is not None)
    elif scoring.outcomes:
        yield from (_outcome_count(name, word) for name, words in scoring.outcomes.items() for word in words)
    else:
        yield from (_level_count(each.key, answer) for each in scoring.criteria for answer in each.answers)


def _score(outcome: Outcome) -> Number:
    """Return what an item adds to the total score."""
    return outcome.calculation.exact_points if outcome.calculation else 0


def _outcome_count(name: str, word: str) -> Measure:
    """Return the measure that counts the items to which the band or decision table `name` gives the result `word`."""
    return _count(name, word, lambda outcome: bool(outcome.calculation and outcome.calculation.values[name] == word))


def _level_count(key: str, answer: Answer) -> Measure:
    """Return the measure that counts the items with this answer on the criterion `key`."""

    def has_it(outcome: Outcome) -> bool:
        """Return whether the item's answer is this level or, if several were chosen, includes it."""
        given = outcome.answers[key]
        return answer in given if isinstance(given, tuple) else answer == given

    return _count(key, str(answer), has_it)


def _count(name: str, word: str, holds: Callable[[Outcome], bool]) -> Measure:
    """Return the measure that is 1 for an item of which `holds` is true, and 0 for any other."""
    return Measure(name, word, lambda outcome: int(holds(outcome)), lambda entry: (0, 1), is_whole=True)
