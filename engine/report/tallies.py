"""Count how many items have each level of a criterion, and each value of a derived category such as a band."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import cast

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion
from engine.editions.edition import Edition
from engine.report.wording.items import answer_name, value_label, value_text

_MOST_WORDS = 12
_LONGEST_WORD = 30


class Distribution(Struct, frozen=True):
    """How many items have each value of one criterion or derived value."""

    label: str
    counts: list[tuple[str, int]]
    """Each value's name comes with its count, in the order of the scale, with counts of zero included.

    A formula has no scale, so only the values that occur are listed, alphabetically.
    """


def level_tallies(edition: Edition) -> list[Distribution]:
    """Return the distribution of each criterion's answers among the scored items."""
    answers = [entry.outcome.answers for entry, _ in edition.scored]
    criteria = edition.methodology.spec.criteria if answers else []
    return [_level_tally(criterion, (each[criterion.key] for each in answers)) for criterion in criteria]


def _level_tally(criterion: Criterion, answers: Iterable[Answer]) -> Distribution:
    """Count one criterion's answers. A multi-select answer counts once under each level that it has."""
    counts = Counter[Answer]()
    for answer in answers:
        counts.update(answer if isinstance(answer, tuple) and answer else [answer])
    shown: Sequence[Answer] = [*criterion.answers, *([()] if counts[()] else [])]
    return Distribution(criterion.label, [(answer_name(criterion, answer), counts[answer]) for answer in shown])


def outcome_tallies(edition: Edition) -> dict[str, Distribution]:
    """Return the distribution of each derived value that is a category, by its name.

    Those are the bands, the decision tables that give words, and the formulas that gave only a few short words or truth
    values. The result is empty for a format 1 spec, and if no item is scored.
    """
    scoring, tallies = edition.methodology.scoring, {}
    for name in [] if scoring.dialect.brief_output or not edition.scored else scoring.value_names:
        counts = Counter(calculation.values[name] for _, calculation in edition.scored)
        is_worded = all(isinstance(value, str | bool) and len(str(value)) <= _LONGEST_WORD for value in counts)
        # A text that is put together from the answers, such as a vector, is no category.
        if name in scoring.outcomes or (is_worded and len(counts) <= _MOST_WORDS):
            words = scoring.outcomes.get(name) or sorted(counts, key=str)
            tallies[name] = Distribution(value_label(name), [(value_text(word), counts[word]) for word in words])
    return tallies


def average_answers(edition: Edition) -> dict[str, float]:
    """Return the mean answer to each criterion among the scored items, by its key.

    The result is empty unless the spec has a score, an item is scored, and every criterion takes only numbers from 0
    up.
    """
    scoring, answers = edition.methodology.scoring, [entry.outcome.answers for entry, _ in edition.scored]
    has_mean = all(each.is_numeric and int(each.levels[0].key) >= 0 for each in scoring.criteria)
    if not (answers and has_mean and scoring.names.value):
        return {}
    return {key: sum(cast(int, each[key]) for each in answers) / len(answers) for key in scoring.by_key}
