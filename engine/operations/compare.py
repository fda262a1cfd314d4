"""Compare two results or ratings files. Both are scored by one methodology, so that only the ratings differ.

These types are also the layout of `compare --json`.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from engine.domain.checklists import CHECKLIST, MAX_ENTRIES, blank_entries
from engine.domain.criteria import Answer, Criterion
from engine.domain.outcomes import Calculation, Score
from engine.domain.ratings import Rating
from engine.editions.derivation import assessment_of, broken_rules
from engine.errors import Notice, RubricateError, first_few, quote
from engine.files.reading import read_toml
from engine.inputs.ids import ChangedIds, is_rounded
from engine.inputs.options import ReadOptions
from engine.inputs.rated_rows import RatedRow, RatingsFile
from engine.inputs.ratings import read_ratings
from engine.inputs.routing import for_ratings
from engine.inputs.totals import is_totals_label
from engine.operations.configuration import open_config
from engine.operations.saved_rules import carried_over, check_criteria, refitted_items
from engine.results.reading import SavedResult, read_result_json, result_from
from engine.scoring.answers import Answers
from engine.scoring.clock import Clock, remaining_seconds
from engine.scoring.consensus import distance, standing_of
from engine.scoring.formulas import Scoring
from engine.spec.base import Spec
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.statistics.comparison import (
    CriterionAgreement,
    ScoreAgreement,
    criteria_agreement,
    score_agreement,
)

_DISAGREEMENTS_LISTED = 10
_KEYS_NAMED = 20
_OF_A_RESULT = {"provenance", "methodology_profile", "prompt_sha256"}
_Source = SavedResult | RatingsFile


class Coverage(Struct, frozen=True):
    rated_in_a: int
    rated_in_b: int
    rated_in_both: int
    only_in_a: list[str]
    only_in_b: list[str]


class ClockTotal(Struct, frozen=True):
    items: int
    cumulative_points: int
    remaining_seconds: float


class SideClocks(Struct, frozen=True):
    shared: ClockTotal | None
    all: ClockTotal | None


class Opinion(Struct, frozen=True):
    score: Answer
    rationale: str | None


class Opinions(Struct, frozen=True):
    a: Opinion
    b: Opinion


class Disagreement(Struct, frozen=True):
    id: str
    score_a: float | None
    score_b: float | None
    criteria: dict[str, Opinions]


class Comparison(Struct, frozen=True):
    a: str
    b: str
    methodology_profile: str
    coverage: Coverage
    criteria: dict[str, CriterionAgreement]
    scores: ScoreAgreement
    clocks: dict[str, SideClocks] | None
    disagreements: list[Disagreement]


class Side(Struct, frozen=True):
    name: str
    answers: dict[str, dict[str, Answer]]
    """By id and then by criterion, for the items that have any."""
    ratings: dict[str, Mapping[str, Rating]]
    """The records behind those answers."""
    calculations: dict[str, Calculation]
    """By id, for those that can be scored."""
    criteria: dict[str, Mapping[str, Criterion]]
    """By id: those that the item has."""


def compare_files(a: Path, b: Path, *, spec: str | None, config_file: Path | None, reading: ReadOptions) -> Comparison:
    """The rules are the first result's, unless others are given."""
    chosen, notice = load_spec(spec) if spec else None, reading.notice
    results = [_open_result(path, chosen) for path in (a, b)]
    if saved := results[0] or results[1]:
        given = read_toml(config_file) if config_file else None
        methodology = carried_over(saved.methodology, chosen or saved.methodology.spec, given, str(config_file or a))
    else:
        methodology = Methodology.require(open_config(config_file, spec, notice))
    for result in filter(None, results):
        check_criteria(result.methodology, methodology, notice)
    reading = for_ratings(reading, methodology, beside_ratings=not saved)
    sources = [result or read_ratings(path, methodology, reading) for path, result in zip((a, b), results, strict=True)]
    for log in (each for each in sources if isinstance(each, RatingsFile) and each.log and not each.log.is_blind):
        notice(f"{log.path} was not rated with --blind. Any answer that was seen and left counts as agreement.")
    sides = [
        _side(
            path, _matched(own, other), _scorings(methodology, other) | _scorings(methodology, own), methodology, notice
        )
        for path, own, other in zip((a, b), sources, reversed(sources), strict=True)
    ]
    first, second = sides
    if methodology.spec.checklist and (unlike := _with_other_checklists(first, second)):
        notice(f"the checklists of {first_few(unlike)} differ, so only the criteria that match are compared.")
    rated = [_rated_keys(side, result) for side, result in zip(sides, results, strict=True)]
    for path, own, other in zip((a, b), rated, reversed(rated), strict=True):
        if other and (alone := [key for key in own if key not in other]):
            notice(f"only {path} has ratings for {first_few(alone, _KEYS_NAMED)}, so the comparison leaves those out.")
    return compare(first, second, methodology)


def _rated_keys(side: Side, result: SavedResult | None) -> list[str]:
    """A result's are those of its own spec, which may not be the one that both are scored by."""
    if result:
        return [criterion.key for criterion in result.methodology.spec.criteria]
    given = ((name, key) for name, answers in side.answers.items() for key in answers)
    return list(dict.fromkeys(key for name, key in given if not side.criteria[name][key].is_from_item))


def _with_other_checklists(a: Side, b: Side) -> list[str]:
    shared = sorted(a.criteria.keys() & b.criteria.keys())
    return [name for name in shared if _labels(a.criteria[name]) != _labels(b.criteria[name])]


def _labels(criteria: Mapping[str, Criterion]) -> list[str]:
    return [criterion.label for criterion in criteria.values()]


def compare(a: Side, b: Side, methodology: Methodology) -> Comparison:
    shared = sorted(a.answers.keys() & b.answers.keys())
    scored = {
        name: (a.calculations[name], b.calculations[name])
        for name in shared
        if name in a.calculations and name in b.calculations
    }
    measured = methodology.scoring.measured
    both = {
        name: _comparable(a, b, name) if methodology.spec.checklist else (a.answers[name], b.answers[name])
        for name in shared
    }
    keys = {key: [key] for key in methodology.scoring.by_key}
    if methodology.spec.checklist:
        keys[CHECKLIST] = [entry.key for entry in blank_entries(MAX_ENTRIES)]
    pairs = {
        pooled: [
            (first[key], second[key])
            for key in own
            for first, second in both.values()
            if key in first and key in second
        ]
        for pooled, own in keys.items()
    }
    only_in_a, only_in_b = sorted(a.answers.keys() - b.answers.keys()), sorted(b.answers.keys() - a.answers.keys())
    clock = methodology.clock
    return Comparison(
        a=a.name,
        b=b.name,
        methodology_profile=methodology.profile,
        coverage=Coverage(len(a.answers), len(b.answers), len(shared), only_in_a, only_in_b),
        criteria=criteria_agreement(pairs, measured),
        scores=score_agreement(
            len(scored),
            [(first.exact_points, second.exact_points) for first, second in scored.values() if first.score is not None],
            [(first.band, second.band) for first, second in scored.values() if first.band and second.band],
            methodology.scoring.bands,
        ),
        clocks={"a": _clocks(a, scored, clock), "b": _clocks(b, scored, clock)} if clock else None,
        disagreements=_disagreements(a, b, both, scored),
    )


def _comparable(a: Side, b: Side, name: str) -> tuple[Answers, Answers]:
    """An item's own criterion is the same on both sides only if it has the same words."""
    ours, theirs = a.criteria[name], b.criteria[name]
    alike = {key for key in ours.keys() & theirs.keys() if ours[key].label == theirs[key].label}
    return {key: answer for key, answer in a.answers[name].items() if key in alike}, b.answers[name]


def _scorings(methodology: Methodology, result: _Source) -> dict[str, Scoring]:
    """By id, where the items bring criteria. Only a result has those."""
    if not (isinstance(result, SavedResult) and methodology.spec.checklist):
        return {}
    items = refitted_items(result.items, result.methodology, methodology)
    return {item.id: methodology.scoring.for_item(item.fields) for item in items}


def _open_result(path: Path, spec: Spec | None) -> SavedResult | None:
    """None for anything that should be read as a ratings file."""
    if path.suffix.lower() != ".json":
        return None
    document = read_result_json(path)
    is_result = isinstance(document, dict) and "ratings" not in document and document.keys() & _OF_A_RESULT
    return result_from(document, path, spec) if is_result else None


def _matched(source: _Source, other: _Source) -> _Source:
    """Either side may have ids of its own, but not a row of totals or an id that a spreadsheet has changed."""
    if isinstance(source, SavedResult):
        return source
    ids = {item.id for item in other.items} if isinstance(other, SavedResult) else other.rows.keys()
    changed = ChangedIds(ids - source.rows.keys())

    def fault(name: str, _: RatedRow) -> str:
        is_suspect = name not in ids and (is_totals_label(name) or is_rounded(name) or changed.original(name))
        return f"the other side has no id {quote(name)}. {changed.cause(name)}" if is_suspect else ""

    return source.without(fault, may_be_totals=True)


def _side(path: Path, source: _Source, scorings: dict[str, Scoring], methodology: Methodology, notice: Notice) -> Side:
    given = _saved_ratings(source) if isinstance(source, SavedResult) else _file_ratings(source, scorings)
    side, illegal = Side(str(path), {}, {}, {}, {}), []
    has_checklist = methodology.spec.checklist is not None
    general = methodology.scoring.with_entries(blank_entries(MAX_ENTRIES)) if has_checklist else methodology.scoring
    for name, ratings in given.items():
        scoring = scorings.get(name, general)
        # A result made on other scales may hold ratings that mean nothing on these.
        if answers := scoring.answers_of(ratings):
            side.answers[name], side.ratings[name], side.criteria[name] = answers, ratings, scoring.by_key
        if len(answers) < len(scoring.criteria) or (has_checklist and name not in scorings):
            continue
        if _breaks_a_rule(ratings, scoring, methodology):
            illegal.append(name)
            continue
        try:
            side.calculations[name] = scoring.calculate(answers)
        except ValueError as error:
            raise RubricateError(
                f"{path}: {name}: its score cannot go on the clock: {error}. Correct the formula."
            ) from None
    if illegal:
        notice(f"{path}: the ratings of {first_few(illegal)} break a rule of the spec, so they get no score.")
    return side


def _saved_ratings(result: SavedResult) -> dict[str, dict[str, Rating]]:
    """Those that count in the result. One that it only holds, for a criterion of another spec, is left out."""
    counted = {}
    for item in (item for item in result.items if item.id in result.claims):
        scoring = result.methodology.scoring.for_item(item.fields)
        ratings = standing_of(item, scoring).ratings
        counted[item.id] = {key: ratings[key] for key in scoring.by_key if key in ratings}
    return counted


def _file_ratings(ratings: RatingsFile, scorings: dict[str, Scoring]) -> dict[str, dict[str, Rating]]:
    given, criteria = {}, {name: scoring.criteria for name, scoring in scorings.items()}
    for name, row in ratings.fitting(criteria.get, whole=False).rows.items():
        if ratings.log and row.decision and row.decision.act.withdraws:
            continue
        rater, rationales = row.rater, row.rationales
        given[name] = {key: Rating(key, answer, rationales.get(key, ""), rater) for key, answer in row.scores.items()}
    return given


def _breaks_a_rule(ratings: Mapping[str, Rating], scoring: Scoring, methodology: Methodology) -> bool:
    rubric = methodology.spec
    return bool(
        rubric.limits_ratings
        and broken_rules(rubric, scoring, assessment_of(scoring.criteria, ratings), methodology.values)
    )


def _clocks(side: Side, shared: Collection[str], clock: Clock) -> SideClocks:
    return SideClocks(_clock_total(side, shared, clock), _clock_total(side, side.calculations, clock))


def _clock_total(side: Side, names: Collection[str], clock: Clock) -> ClockTotal | None:
    if not names:
        return None
    points = sum((side.calculations[name].points for name in names), start=clock.initial_evidence_points)
    try:
        return ClockTotal(len(names), int(points), remaining_seconds(points, clock))
    except ValueError as error:
        raise RubricateError(f"the clock cannot be read: {error}. Lower the starting points.") from None


def _disagreements(
    a: Side, b: Side, both: dict[str, tuple[Answers, Answers]], scored: dict[str, tuple[Calculation, Calculation]]
) -> list[Disagreement]:
    """Largest first: by the gap in score, and then by the gaps in ratings."""

    def gaps(name: str) -> dict[str, int]:
        (ours, theirs), criteria = both[name], a.criteria[name]
        return {
            key: distance(criteria[key], own, theirs[key]) for key, own in ours.items() if theirs.get(key, own) != own
        }

    def size(name: str) -> tuple[Score, int]:
        gap = scored[name][0].exact_points - scored[name][1].exact_points if name in scored else 0
        return max(gap, -gap), sum(differing[name].values())

    differing = {name: found for name in both if (found := gaps(name))}
    return [
        Disagreement(
            id=name,
            score_a=scored[name][0].score if name in scored else None,
            score_b=scored[name][1].score if name in scored else None,
            criteria={key: Opinions(_opinion(a, name, key), _opinion(b, name, key)) for key in differing[name]},
        )
        for name in sorted(differing, key=size, reverse=True)[:_DISAGREEMENTS_LISTED]
    ]


def _opinion(side: Side, name: str, key: str) -> Opinion:
    rating = side.ratings[name][key]
    return Opinion(rating.answer, rating.rationale or None)
