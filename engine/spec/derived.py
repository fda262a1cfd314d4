"""Read a rubric's derived values, its `[calculation]`, `[bands]`, `[tables]` and `[score]`, into what scoring needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from engine.domain.answers import UNKNOWN
from engine.domain.criteria import Criterion
from engine.scoring.answers import Path
from engine.scoring.definition import ScoreNames
from engine.scoring.derived import Bands, DecisionTable, Derived, Formula
from engine.spec.configs.parts import RuleConfig
from engine.spec.criteria import enclosing, group_label
from engine.spec.formula_words import FormulaWords
from engine.spec.keys.rubric import RubricKeys, TableKeys
from engine.spec.schemas import record
from engine.spec.tables import read_table, with_configured_rows
from engine.trees import Tree

if TYPE_CHECKING:
    from engine.spec.rubric import Rubric


def score_names(keys: RubricKeys, formulas: Iterable[str], tables: Mapping[str, TableKeys]) -> ScoreNames:
    """Return the names of the derived values that are the score, its maximum and its band. Any may be empty.

    Unless `[score]` names it, the score is the formula or decision table called `score`, or else the first one that a
    band reads. There is no such fallback if decision tables read bands of several numbers. A value that gives words
    is taken as the band, with no score. `tables` are those that have a value.

    Unless `[score]` names it, the band is `band` if there are `thresholds`, else the first band of the score, else the
    first decision table of words, or band, that no decision table reads.
    """
    given, bands = keys.score, keys.bands
    scores = [*formulas, *tables]
    tables_of_words = [name for name, table in tables.items() if table.gives_words]
    banded = [each.of for each in bands.values() if each.of in scores]
    table_inputs = {name for table in tables.values() for name in table.inputs}
    if len({each.of for name, each in bands.items() if name in table_inputs}) > 1:
        banded = []  # a table weighs several numbers, so none of them speaks for the whole
    value = given.value or next(iter(["score"] if "score" in scores else banded), "")
    if value in (*bands, *tables_of_words):
        return ScoreNames("", given.maximum, given.band or value)
    of_the_score = [name for name, each in bands.items() if each.of == value]
    final = [name for name in (*tables_of_words, *bands) if name not in table_inputs]
    band = given.band or next(iter(["band"] if given.thresholds else of_the_score or final), "")
    return ScoreNames(value, given.maximum, band)


def subtotal_groups(criteria: Sequence[Criterion]) -> dict[str, str]:
    """Return the dotted name of each group that has a subtotal, by the subtotal's name. Inner groups come first.

    There are subtotals only where groups nest, and only of groups in which every answer that applies has a number.
    """
    if not any("." in criterion.group for criterion in criteria):
        return {}
    can_be_added: dict[str, bool] = {}
    for criterion in criteria:
        for group in reversed(enclosing(criterion.group)):
            is_added = criterion.is_valued and UNKNOWN not in criterion.allow
            can_be_added[group] = can_be_added.pop(group, True) and is_added  # it comes after its last inner group
    return {subtotal_name(group): group for group, can_be in can_be_added.items() if can_be}


def subtotal_name(group: str) -> str:
    return f"{group.replace('.', '_')}_total"


def subtotal_formula(group: str, criteria: Sequence[Criterion], subtotals: Mapping[str, str]) -> str:
    """Return the formula that adds up a group's own criteria and the subtotals of the groups directly within it."""
    inner = [name for name, each in subtotals.items() if each.rpartition(".")[0] == group]
    own = [f"value({each.key})" for each in criteria if each.group == group]
    return f"total([{', '.join([*own, *inner])}])" if inner else f"total(value({group}))"


def plain_subtotals(rubric: Rubric) -> frozenset[str]:
    """Return the subtotals that are plain sums: the spec has no formula for them, or for a group within theirs."""
    replaced = (group for name, group in rubric.subtotals.items() if name in rubric.keys.calculation)
    customised = {outer for group in replaced for outer in enclosing(group)}
    return frozenset(name for name, group in rubric.subtotals.items() if group not in customised)


def labels_of(rubric: Rubric) -> dict[str, str]:
    """Return the labels of the groups, of their subtotals, and of whatever the spec labels itself, by name."""
    groups = {name: group_label(name, rubric.keys.groups) for name in rubric.group_names}
    return groups | {name: groups[group] for name, group in rubric.subtotals.items()} | rubric.keys.labels


def paths_by_name(rubric: Rubric) -> dict[str, set[Path]]:
    """Return the paths that each derived value reads."""
    keys, names = rubric.keys, rubric.score_names
    paths = {name: formula.reads for name, formula in rubric.formulas.items()}
    paths |= {names.band: {(names.value,)}} if keys.score.thresholds else {}
    paths |= {name: {(each.of,)} for name, each in keys.bands.items()}
    return paths | {name: {(each,) for each in table.inputs} for name, table in rubric.reading.valued_tables.items()}


def reads_by_name(rubric: Rubric) -> dict[str, set[str]]:
    """Return the names that each derived value reads."""
    return {name: {str(path[0]) for path in paths} for name, paths in paths_by_name(rubric).items()}


def working_order(reads: dict[str, set[str]]) -> list[str]:
    """Sort names so that each follows those that it reads, otherwise keeping their order.

    A name that is in a cycle, or depends on one, is left out.
    """
    order: list[str] = []
    waiting = dict(reads)
    while ready := next((name for name, read in waiting.items() if not any(each in waiting for each in read)), None):
        order.append(ready)
        del waiting[ready]
    return order


def read_tables(rubric: Rubric, rules: RuleConfig) -> dict[str, DecisionTable]:
    """Return every decision table, with a config's rows."""
    fields = (field.key for criterion in rubric.criteria for field in criterion.fields)
    worded = {*(each.key for each in rubric.criteria), *fields, *rubric.keys.bands, *rubric.keys.tables}
    return {
        name: read_table(with_configured_rows(table, rules.tables[name]), rubric.place(f"tables.{name}"), worded)
        for name, table in rubric.keys.tables.items()
    }


def read_derived(rubric: Rubric, rules: RuleConfig, tables: Mapping[str, DecisionTable]) -> dict[str, Derived]:
    """Return the formulas, bands and decision tables in evaluation order, with a config's thresholds and rows."""
    keys, names, is_text = rubric.keys, rubric.score_names, rubric.dialect.basic_expressions
    derived: dict[str, Derived] = {
        name: Formula(each, name == names.value, is_text, keys.score.direction)
        for name, each in rubric.formulas.items()
    }
    if names.band in rubric.formulas and not keys.score.thresholds:
        derived[names.band] = Formula(
            rubric.formulas[names.band], direction=keys.score.direction, words=FormulaWords(rubric).scale_of(names.band)
        )
    if keys.score.thresholds:
        starts = rules.scoring[keys.score.thresholds]
        derived[names.band] = Bands(rubric.place("score"), names.value, starts, keys.score.lowest_band, is_text=is_text)
    for name, bands in keys.bands.items():
        starts = {word: rules.bands[name].starts[word] for word in sorted(bands.starts, key=bands.starts.__getitem__)}
        derived[name] = Bands(rubric.place(f"bands.{name}"), bands.of, starts, "", bands.direction)
    derived |= {name: tables[name] for name in rubric.reading.valued_tables}
    return {name: derived[name] for name in rubric.working_order}


def overlay_schemas(keys: RubricKeys) -> Tree:
    """Return the schemas of the keys under a config's `bands` and `tables`, which change thresholds and rows."""
    # A threshold has no type here, so that a config can replace an integer with a fraction.
    bands = {
        name: record({"from": record({word: {"default": start} for word, start in each.starts.items()})})
        for name, each in keys.bands.items()
    }
    rows = {"type": "array"}
    tables = {
        name: record({"rows": rows | {"default": each.rows}, "overrides": rows | {"default": each.overrides}})
        for name, each in keys.tables.items()
    }
    return {"bands": bands, "tables": tables}
