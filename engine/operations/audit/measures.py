"""What an audit adds up over the items: the score or, where there is none, how many have each outcome."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, floor

from msgspec import Struct

from engine.diagrams.store import UnprovedError
from engine.domain.criteria import Answer
from engine.domain.outcomes import Entry, Outcome
from engine.errors import RubricateError
from engine.operations.audit.draws import Population
from engine.scoring.bounds import ScoreBounds
from engine.statistics.sampling import Interval, Number, Sample, estimated_sum, guaranteed_interval


class Measure(Struct, frozen=True):
    name: str
    word: str
    """Both are empty for the score. Otherwise a band, table or criterion, and one of its words."""
    value: Callable[[Outcome], Number]
    bounds: Callable[[Entry], tuple[Number, Number]]
    is_whole: bool


class MeasureTotal(Struct, frozen=True):
    """Over all items that count."""

    measure: Measure
    model: Number
    estimate: Number
    sample: Sample

    @property
    def interval(self) -> Interval:
        """Widened to take in the estimate, as far as that is possible. This costs nothing of the guarantee."""
        low, high = guaranteed_interval(self.sample)
        ends = (ceil(low), floor(high)) if self.measure.is_whole else (low, high)
        totals = [self.model + end for end in ends]
        totals.append(Interval(*(self.model + end for end in self.sample.possible)).nearest(float(self.estimate)))
        return Interval(float(min(totals)), float(max(totals)))


def sums_of(population: Population, seed: int, by_people: Sequence[Entry]) -> list[MeasureTotal]:
    """`by_people` are the first in that seed's order."""
    order = population.order(seed)
    try:
        return [_summed(measure, population, order, by_people) for measure in _measures(population)]
    except UnprovedError as error:
        cause = f"no range can be guaranteed, since the lowest and highest score are unknown: {error}"
        raise RubricateError(f"{population.path}: {cause}. Simplify the score, or use `compare`.") from None


def _summed(measure: Measure, population: Population, order: list[Entry], by_people: Sequence[Entry]) -> MeasureTotal:
    values = [measure.value(entry.outcome) for entry in order]
    differences = [measure.value(entry.outcome) - own for entry, own in zip(by_people, values, strict=False)]
    room = [(low - own, high - own) for (low, high), own in zip(map(measure.bounds, order), values, strict=True)]
    model = sum(measure.value(entry.outcome) for entry, _ in population.edition.scored)
    shift = estimated_sum(differences, len(order)) if differences else 0
    return MeasureTotal(measure, model, model + shift, Sample.of(differences, *zip(*room, strict=True)))


def _measures(population: Population) -> Iterator[Measure]:
    scoring = population.edition.methodology.scoring
    if scoring.names.value:
        bounds = ScoreBounds(scoring)
        yield Measure("", "", _score, lambda entry: bounds.of(entry.item.fields), is_whole=scoring.clock is not None)
    elif scoring.outcomes:
        yield from (_outcome(name, word) for name, words in scoring.outcomes.items() for word in words)
    else:
        yield from (_level(each.key, answer) for each in scoring.criteria for answer in each.answers)


def _score(outcome: Outcome) -> Number:
    return outcome.calculation.exact_points if outcome.calculation else 0


def _outcome(name: str, word: str) -> Measure:
    return _count(name, word, lambda outcome: bool(outcome.calculation and outcome.calculation.values[name] == word))


def _level(key: str, answer: Answer) -> Measure:
    def has_it(outcome: Outcome) -> bool:
        given = outcome.answers[key]
        return answer in given if isinstance(given, tuple) else answer == given

    return _count(key, str(answer), has_it)


def _count(name: str, word: str, holds: Callable[[Outcome], bool]) -> Measure:
    return Measure(name, word, lambda outcome: int(holds(outcome)), lambda entry: (0, 1), is_whole=True)
