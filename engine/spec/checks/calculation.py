"""Faults in a rubric's criteria and derived values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from engine.domain.checklists import POINTS_MET, POINTS_POSSIBLE
from engine.domain.criteria import Criterion, Scale
from engine.errors import suggest
from engine.expressions.names import Choices, RankedChoices
from engine.expressions.tree import VALUE_OF
from engine.scoring.answers import by_group
from engine.scoring.derived import cell_key
from engine.spec.criteria import choices_of, criterion_problems, has_values
from engine.spec.derived import reads_by_name
from engine.spec.keys.rubric import RubricKeys
from engine.spec.tables import row_problems
from engine.trees import Tree

if TYPE_CHECKING:
    from engine.spec.rubric import Rubric


def calculation_problems(rubric: Rubric) -> Iterator[str]:
    """Yield the faults in a rubric's criteria, bands, tables, formulas, constraints, invariants and score."""
    if not rubric.dialect.numbered_levels:
        yield from _criteria_problems(rubric)
    yield from _band_and_table_problems(rubric)
    names, derived = _given_names(rubric), calculation_names(rubric)
    for rule in rubric.constraints:
        yield from rule.check.problems(rubric.defaults | names)
    readable = {name: known for name, known in derived.items() if name != rubric.score_names.maximum}
    faults = []
    for name, formula in rubric.formulas.items():
        faults += formula.problems(names if rubric.dialect.basic_expressions else names | readable)
        names[name] = None
    yield from faults or _cycle_problem(rubric)
    for invariant in rubric.invariants:
        for expression in (invariant.when, invariant.check):
            yield from expression.problems(names | derived)
    yield from _score_problems(rubric)


def calculation_names(rubric: Rubric) -> Tree:
    """Return the names that an expression may read in a result's `calculation`.

    A band or a decision table maps to its possible results, and any other name to None.
    """
    keys, score = rubric.keys, rubric.score_names
    points = [POINTS_MET, POINTS_POSSIBLE] if rubric.checklist else []
    names: Tree = dict.fromkeys(filter(None, [*points, *rubric.formulas, score.maximum]))
    if keys.score.has_thresholds:
        names[score.band] = frozenset(_threshold_bands(rubric))
    names |= {name: RankedChoices(each.starts) for name, each in keys.bands.items()}
    outcomes: dict[str, list[Any]] = {name: each.outcomes for name, each in keys.tables.items()}
    return names | {name: RankedChoices(each) for name, each in outcomes.items()}


def _given_names(rubric: Rubric) -> Tree:
    """Return the names that a formula may read, other than derived values: the criteria and the `scoring` constants."""
    criteria = rubric.criteria
    if rubric.dialect.basic_expressions:
        return {"scoring": rubric.keys.scoring} | by_group(criteria, dict.fromkeys(each.key for each in criteria))
    valued = {each.key for each in criteria if each.is_numbered or has_values(each)}
    valued |= {group.key for group in rubric.groups if all(each.key in valued for each in group.criteria)}
    return {"scoring": rubric.keys.scoring, VALUE_OF: valued} | _criterion_names(criteria)


def _criterion_names(criteria: list[Criterion]) -> Tree:
    """Return each criterion's possible answers, under both names that an expression may use: `group.key` and `key`."""
    choices = {criterion.key: choices_of(criterion) for criterion in criteria}
    return by_group(criteria, choices) | choices


def _criteria_problems(rubric: Rubric) -> Iterator[str]:
    """Yield the faults in the criteria: none defined, bad levels, or a `when` that reads a name that it may not."""
    if not rubric.criteria and not rubric.checklist:
        yield f"{rubric.place('criteria')}: is missing. Add a [criteria.NAME] with its levels."
    for index, criterion in enumerate(rubric.criteria):
        yield from (f"{rubric.place(key)}: {problem}" for key, problem in criterion_problems(criterion))
        if condition := rubric.conditions.get(criterion.key):
            if faults := condition.problems(_criterion_names(rubric.criteria)):
                yield from faults
                continue
            unanswered = rubric.criteria[index:]
            whole = {path[0] for path in condition.reads if len(path) == 1}
            steps = {step for path in condition.reads for step in path[:2]}
            for later in (each for each in unanswered if each.key in steps or each.group in whole):
                yield f"{condition.place}: reads {later.key}, which is not answered before it. Move that above it."


def section_of(name: str, keys: RubricKeys, otherwise: str) -> str:
    """Return the spec's section that defines a name, for an error: `tables`, `bands`, or else `otherwise`."""
    return "tables" if name in keys.tables else "bands" if name in keys.bands else otherwise


def known_choices(rubric: Rubric) -> dict[str, Choices]:
    """Return the possible values of each criterion, band and decision table, by name."""
    known = _criterion_names(rubric.criteria) | calculation_names(rubric)
    return {name: Choices(choices) for name, choices in known.items() if isinstance(choices, frozenset)}


def _band_and_table_problems(rubric: Rubric) -> Iterator[str]:
    keys, choices = rubric.keys, known_choices(rubric)
    single = [criterion.key for criterion in rubric.criteria if criterion.scale is not Scale.MULTI]
    readable = [*single, *(name for name in calculation_names(rubric) if name != rubric.score_names.maximum)]
    numeric = [
        name for name in readable if name not in choices or not all(isinstance(each, str) for each in choices[name])
    ]
    for name, entry in keys.bands.items():
        if entry.of not in numeric:
            cause = f"'{entry.of}' is not a formula or a criterion that gives a number"
            yield f"{rubric.place(f'bands.{name}.of')}: {cause}. {suggest(entry.of, numeric)}"
        yield from _repeated_words(rubric.place(f"bands.{name}.from"), list(entry.starts))
    for name, table in keys.tables.items():
        place = rubric.place(f"tables.{name}")
        for unknown in (each for each in table.inputs if each not in readable):
            is_multi = any(criterion.key == unknown for criterion in rubric.criteria)
            remedy = f"Use a formula such as \"'key' in {unknown}\"." if is_multi else suggest(unknown, readable)
            yield f"{place}.inputs: '{unknown}' is {'a multi-select' if is_multi else 'unknown'}. {remedy}"
        if len({isinstance(outcome, str) for outcome in table.outcomes}) > 1:
            yield f"{place}.outcomes: mixes words and numbers. Use one kind."
        yield from _repeated_words(f"{place}.outcomes", table.outcomes)
        if isinstance(table.rows, list):
            yield from (f"{place}.{problem}" for problem in row_problems(table, choices))
        else:  # only in a copy that someone has edited, since a file's rows are read into it
            yield f"{place}.rows: is not a list of rows. Restore it."


def _repeated_words(place: str, words: Sequence[object]) -> Iterator[str]:
    """Yield a problem for each word that is in the list more than once, ignoring case."""
    for word in (word for word, uses in Counter(map(cell_key, words)).items() if uses > 1):
        yield f"{place}: '{word}' is there twice, since case does not count. Rename one."


def _cycle_problem(rubric: Rubric) -> Iterator[str]:
    """Yield a problem if a derived value depends on itself."""
    try:
        TopologicalSorter({} if rubric.dialect.basic_expressions else reads_by_name(rubric)).prepare()
    except CycleError as error:
        cycle = list(reversed(error.args[1]))
        key = section_of(cycle[0], rubric.keys, "calculation")
        yield f"{rubric.place(f'{key}.{cycle[0]}')}: depends on itself: {' reads '.join(cycle)}. Break the cycle."


def _threshold_bands(rubric: Rubric) -> list[str]:
    """Return `score.lowest_band`, then the bands that the `score.thresholds` table names, in their written order."""
    score = rubric.keys.score
    thresholds = rubric.keys.scoring.get(score.thresholds)
    return [score.lowest_band, *(thresholds if isinstance(thresholds, dict) else [])]


def _score_problems(rubric: Rubric) -> Iterator[str]:
    keys, names = rubric.keys, rubric.score_names
    scores = [*rubric.formulas, *keys.tables]
    if names.value and names.value not in scores:
        yield f"{rubric.place('score.value')}: is not a formula. {suggest(names.value, scores)}"
    needs = {"clock": rubric.has_clock, "score.maximum": names.maximum, "score.thresholds": keys.score.thresholds}
    for key in (key for key, is_needed in needs.items() if is_needed and not names.value):
        yield f"{rubric.place(key)}: needs a score. Name a formula `score`, or name one in score.value."
    if names.maximum and rubric.checklist:
        yield f"{rubric.place('score.maximum')}: there is none, since each item has its own criteria. Remove it."
    if keys.score.has_thresholds:
        yield from _threshold_problems(rubric)
        return
    worded = [*keys.bands, *(name for name, each in keys.tables.items() if each.gives_words)]
    if names.band and names.band not in worded:
        yield f"{rubric.place('score.band')}: is not a band or a table of words. {suggest(names.band, worded)}"


def _threshold_problems(rubric: Rubric) -> Iterator[str]:
    thresholds = rubric.keys.score.thresholds
    tables = [
        name
        for name, table in rubric.keys.scoring.items()
        if isinstance(table, dict) and all(type(value) in (int, float) for value in table.values())
    ]
    if thresholds not in tables:
        cause = "is not a table of numbers under [scoring]"
        yield f"{rubric.place('score.thresholds')}: {cause}. {suggest(thresholds, tables)}"
    elif (bands := _threshold_bands(rubric))[0] in bands[1:]:
        yield f"{rubric.place('score.lowest_band')}: '{bands[0]}' also has a threshold. Remove that."
